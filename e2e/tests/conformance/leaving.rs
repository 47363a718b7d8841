//! The moment between two pages.

use std::time::Duration;

use native_e2e::axum::http::StatusCode;
use native_e2e::axum::response::Html;
use native_e2e::axum::{Router, routing::any};
use native_e2e::prelude::*;

use crate::Pages;

pub async fn cases(t: &Test, pages: &Pages) -> Result {
    let slow = async || {
        tokio::time::sleep(Duration::from_millis(300)).await;
        Html("<!doctype html><h1>Notes</h1><p>new</p>")
    };
    let routes = Router::new().route("/slow", any(slow));
    let server = t.http(routes.route("/none", any(async || StatusCode::NO_CONTENT))).await?;
    let (slow, none) = (server.url("/slow"), server.url("/none"));

    t.step("what both pages meet waits for the new one");
    for way in [
        format!("<a id=go href={slow}>Go</a>"),
        format!("<form method=post action={slow}><button id=go>Go</button></form>"),
        format!("<button id=go onclick='location.href = `{slow}`'>Go</button>"),
    ] {
        let app = pages.show(&format!("<h1>Notes</h1><p>old</p>{way}")).await?;
        app.css("#go").click().await?;
        app.role("heading", "Notes").expect_visible().await?;
        assert_eq!(app.css("p").text_content().await?, "new", "{way}");
    }
    let app = pages.show(&format!("<form action={slow}><input></form>")).await?;
    app.css("input").press("Enter").await?;
    assert_eq!(app.eval::<String>("location.pathname").await?, "/slow");

    t.step("a link that leads to no page leaves the old one in use");
    for way in [
        "<a href=#part>Go</a>".to_owned(),
        format!("<a href={slow} onclick='event.preventDefault()'>Go</a>"),
        format!("<a href={none}>Go</a>"),
    ] {
        let app = pages.show(&format!("<p>old</p>{way}")).await?;
        app.role("link", "Go").click().await?;
        app.css("p").expect_text("old").await?;
    }

    t.step("a page that comes between the aim and the press is not clicked");
    let cover = "position: fixed; inset: 0; width: 100%; height: 100%";
    let record = "<script>for (const type of ['click', 'dblclick', 'contextmenu']) addEventListener(type, (event) => {
          event.preventDefault();
          sessionStorage.seen += `[${type} ${event.target.id}]`;
        })</script>";
    let next = pages.url(&format!(
        "{record}<button id=trap style='{cover}'></button>
         <button id=it style='position: fixed; top: 300px'>Go</button>"
    ));
    // It stalls, so that the press is already on its way when the next page comes.
    let first = format!(
        "{record}<button id=it>Go</button><script>sessionStorage.seen = ''; it.onpointermove = () => {{
           it.onpointermove = null; location.replace('{next}');
           setTimeout(() => {{ for (const end = Date.now() + 100; Date.now() < end; ); }});
         }}</script>"
    );
    let it = pages.app.css("#it");
    for (action, wanted) in [
        (it.click(), "[click it]"),
        (it.right_click(), "[contextmenu it]"),
        (it.double_click(), "[click it][click it][dblclick it]"),
    ] {
        let app = pages.show(&first).await?;
        action.await?;
        app.css("#trap").expect_count(1).await?;
        assert_eq!(app.eval::<String>("sessionStorage.seen").await?, wanted);
    }
    Ok(())
}
