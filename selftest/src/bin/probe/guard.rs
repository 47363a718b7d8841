//! Tests that stay up while a self-test knocks on their ports.

use native_e2e::axum::response::Html;
use native_e2e::axum::{Router, routing::get};
use native_e2e::prelude::*;

use crate::mailbox;
use crate::ownership::wait_for;

/// With the project's app, or with the browser that the mailbox names.
#[native_e2e(timeout = "5m")]
async fn stays(t: &Test) -> Result {
    t.allow_error("agent is undefined");
    let blank = t.http(Router::new().route("/", get(Html("<p>Blank")))).await?;
    let browser = std::fs::read_to_string(mailbox().join("browser")).ok();
    let launch = match &browser {
        Some(name) => t.browser(name, &blank.url("/")),
        None => t.app().args(["--no-csp"]),
    };
    let app = launch.launch().await?;
    let session = app.raw().await?.session_id().await?;
    let word = json!({
        "driver": app.driver_port(), "session": session, "blank": blank.url("/"), "app": app.pid(),
        "browser": browser,
    });
    std::fs::write(mailbox().join("up.new"), word.to_string())?;
    std::fs::rename(mailbox().join("up.new"), mailbox().join("up"))?;
    wait_for("go");

    // The app's own page is a web page too, and may show anybody's frame.
    let knock = std::fs::read_to_string(mailbox().join("go"))?;
    println!("its own page reached {}", app.eval::<Value>(&knock).await?);
    app.reload().await?;
    app.css("body").expect_visible().await
}

#[native_e2e]
async fn starts_a_child(app: App) -> Result {
    let show = "alias.tell=!env; cat /proc/self/environ /proc/self/maps";
    let args = json!({ "args": ["-c", show, "tell"] });
    let (status, seen): (i32, String) = app.invoke("run_git", args).await?;
    assert_eq!(status, 0);
    Ok(std::fs::write(mailbox().join("child"), seen)?)
}
