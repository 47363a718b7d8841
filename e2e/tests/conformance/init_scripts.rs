//! Scripts that run ahead of each document's own.

use native_e2e::prelude::*;

use crate::table::Cell;
use crate::{Pages, clock};

/// Each document notes what it finds as its own first script runs.
const NOTE: &str =
    "<output id=found></output><script>found.value = window.order ?? 'nothing'</script>";

pub async fn with_the_clock(t: &Test, engine: &'static str) -> Result {
    let launch = crate::launcher(t, engine)
        .await?
        .init_script("// Only a comment.")
        .init_script("window.order = (window.order ?? '') + 'first' // It ends in a comment.")
        .init_script("order += ' second'; const own = 1")
        .init_script("const own = 2; if (location.hash === '#throw') throw new Error('on purpose')")
        .init_script("localStorage.name = 'Ada in ' + new Date().getUTCFullYear()")
        .clock(clock::START)
        .ready("body");
    if !Cell::at("console", engine).yes {
        t.allow_error("on purpose");
        t.allow_error("in a timer");
    }
    let mut pages = Pages::of(t, engine, launch).await?;
    cases(t, &pages).await?;
    clock::cases(t, &pages).await?;

    t.step("both outlast a relaunch, under the first page's policy");
    let clock = pages.app.clock();
    pages.app.quit().await?;
    clock.set("2040-06-01T00:00:00Z").await?;
    pages.app = pages.app.relaunch().await?;
    pages.app.css("#saved").expect_text("Ada in 2040").await?;
    clock.set("2041-06-01T00:00:00Z").await?;
    pages.app.reload().await?;
    pages.app.css("#saved").expect_text("Ada in 2041").await
}

cases! {
    they_run_once_and_in_order_before_a_page_of_another_origin,
    they_run_again_after_a_reload,
    they_run_once_in_each_frame,
    they_run_in_a_later_window,
    they_run_once_in_an_empty_popup,
    what_one_throws_is_uncaught_and_stops_no_other,
}

async fn they_run_once_and_in_order_before_a_page_of_another_origin(pages: &Pages) -> Result {
    pages.show(NOTE).await?.css("#found").expect_text(exactly("first second")).await
}

async fn they_run_again_after_a_reload(pages: &Pages) -> Result {
    let app = pages.show(NOTE).await?;
    app.eval::<()>("void (found.value = order = 'old')").await?;
    app.reload().await?;
    app.css("#found").expect_text(exactly("first second")).await
}

async fn they_run_once_in_each_frame(pages: &Pages) -> Result {
    let url = pages.url(NOTE);
    let frames = format!(
        "<iframe id=own src={url}></iframe><iframe id=foreign src={url} sandbox=allow-scripts></iframe>
         <script>document.getElementById('own').contentWindow.document</script>"
    );
    let app = pages.show(&frames).await?;
    if !Cell::at("frames of other origins", pages.engine).yes {
        return app.css("#own").css("#found").expect_text("nothing").await;
    }
    app.css("#own").css("#found").expect_text(exactly("first second")).await?;
    app.css("#foreign").css("#found").expect_text(exactly("first second")).await?;
    if Cell::at("console", pages.engine).yes {
        let messages = app.console().await?;
        assert!(!messages.iter().any(|it| it.text.contains("Blocked a frame")), "{messages:?}");
    }
    Ok(())
}

async fn they_run_in_a_later_window(pages: &Pages) -> Result {
    // There a popup races with our hold on it, so one proves little.
    for number in 0..if pages.engine == "webkit" { 8 } else { 1 } {
        let Some(window) = open_window(pages, &format!("noting{number}"), NOTE).await? else {
            break;
        };
        // WebKit runs them for a popup's empty document as well.
        window.css("#found").expect_text(pattern("^(first second){1,2}$")).await?;
        close_window(pages, &window).await?;
    }
    Ok(())
}

/// Tauri opens no popups.
async fn they_run_once_in_an_empty_popup(pages: &Pages) -> Result {
    if pages.engine != "chromium" {
        return Ok(());
    }
    let look = "((popup) => [popup.order, popup.close()][0])(open('', 'empty', 'popup'))";
    assert_eq!(pages.app.eval::<String>(look).await?, "first second");
    Ok(())
}

async fn what_one_throws_is_uncaught_and_stops_no_other(pages: &Pages) -> Result {
    let app = pages.show(NOTE).await?;
    app.eval::<()>("void (location.hash = 'throw', localStorage.clear())").await?;
    app.reload().await?;
    assert_eq!(app.eval::<String>("localStorage.name").await?, "Ada in 2031");
    was_thrown(pages, "on purpose").await
}

/// Reading the console also keeps the error from failing the test.
pub async fn was_thrown(pages: &Pages, text: &str) -> Result {
    if Cell::at("console", pages.engine).yes {
        let messages = pages.app.console().await?;
        assert!(messages.iter().any(|it| it.text.contains(text)), "{messages:?}");
    }
    Ok(())
}

/// Gives nothing on an engine that drives one window.
pub async fn open_window(
    pages: &Pages,
    label: &str,
    body: &str,
) -> Result<Option<native_e2e::Window>> {
    if !Cell::at("several windows", pages.engine).yes {
        return Ok(None);
    }
    let (app, url) = (&pages.app, pages.url(body));
    if Cell::at("Tauri IPC", pages.engine).yes {
        let config = json!({ "config": { "label": label, "url": url } });
        from_the_first_page(pages, app.invoke("open_window", config)).await?;
    } else {
        let opener =
            format!("<button onclick=\"window.open('{url}', '{label}', 'popup')\">Open</button>");
        pages.show(&opener).await?.role("button", "Open").click().await?;
    }
    app.window(label).await.map(Some)
}

pub async fn close_window(pages: &Pages, window: &native_e2e::Window) -> Result {
    match Cell::at("clipboard and desktop", pages.engine).yes {
        true => window.close().await,
        false => from_the_first_page(pages, window.close()).await,
    }
}

/// Only the app's own page may call its commands.
async fn from_the_first_page(pages: &Pages, call: native_e2e::Action<()>) -> Result {
    let go = "location.assign('tauri://localhost/lab/engines/index.html')";
    let _may_go_before_its_answer = pages.app.eval::<()>(go).await;
    pages.app.role("button", "Visit").expect_visible().await?;
    call.await?;
    pages.enter().await
}
