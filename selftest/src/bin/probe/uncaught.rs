//! Pages that throw or wait, behind tests that do not look.

use std::time::Duration;

use native_e2e::axum::response::Html;
use native_e2e::axum::{Router, routing::get};
use native_e2e::prelude::*;

const FIRST: &str = r#"<!doctype html><a href=/second>Next</a>
<button onclick="throw new Error('in an earlier document')">Throw</button>"#;

const SECOND: &str = r#"<!doctype html>
<iframe id=own src=/frame></iframe><iframe sandbox=allow-scripts src=/foreign></iframe>
<button onclick="save()">Save</button>
<script>
  const source = URL.createObjectURL(new Blob(["throw new Error('in a worker')"]));
  onload = () => new Worker(source).addEventListener("error", () => (document.body.id = "loaded"));
  async function save() {
    setTimeout(() => { throw new Error("in a timer of the last click"); });
    await null;
    throw new RangeError('the "last" click\\');
  }
</script>"#;

const FRAME: &str = r#"<button onclick="throw new Error('in a frame')">Inside</button>"#;
const FOREIGN: &str = "<script>throw new Error('in a foreign frame')</script>";

/// In the browser that the mailbox names, or else in the project's app, on `lab/engines`.
#[native_e2e]
async fn throws_in_many_places(t: &Test) -> Result {
    let pages = [("/first", FIRST), ("/second", SECOND), ("/frame", FRAME), ("/foreign", FOREIGN)];
    let serve = |all: Router, (path, page)| all.route(path, get(move || async move { Html(page) }));
    let server = t.http(pages.into_iter().fold(Router::new(), serve)).await?;
    let app = match std::fs::read_to_string(crate::mailbox().join("browser")) {
        Ok(browser) => t.browser(&browser, &server.url("/first")).launch().await?,
        Err(_) => {
            t.allow_error("agent is undefined");
            let app = t.app().launch().await?;
            app.label("Name").fill(&server.url("/first")).await?;
            app.role("button", "Visit").click().await?;
            app
        }
    };
    app.role("button", "Throw").click().await?;
    app.role("link", "Next").click().await?;
    app.css("#loaded").expect_count(1).await?;
    app.css("#own").role("button", "Inside").click().await?;
    app.role("button", "Save").click().await
}

async fn throw(window: &native_e2e::Window, thrown: &str) -> Result {
    window.eval(&format!("queueMicrotask(() => {{ throw {thrown} }})")).await
}

#[native_e2e]
async fn throws_where_nobody_can_look_any_more(app: App) -> Result {
    throw(&app, "new Error('twice')").await?;
    app.console().await?;
    throw(&app, "new Error('twice')").await?;
    throw(&app, "{ code: 7 }").await?;
    let app = app.relaunch().await?;

    let flood = "for (let i = 0; i < 400; i++)
        queueMicrotask(() => { if (i == 200) throw 'in a flood'; console.log(i, '#'.repeat(1e4)) })";
    let patient = Duration::from_secs(40);
    app.eval::<()>(&format!("(() => {{ {flood} }})()")).timeout(patient).await?;
    app.console().timeout(patient).await?;

    app.invoke::<()>("open_guest", json!({ "page": "ipc" })).await?;
    let guest = app.window("guest").await?;
    throw(&guest, "new Error('in a closed window')").await?;
    guest.close().await
}

#[native_e2e]
async fn ends_before_a_command_is_refused(app: App) -> Result {
    app.eval("void __TAURI__.core.invoke('spawn_agent', { name: '' })").await
}

/// An expression that calls a command which takes this long.
fn slow_call(seconds: u32) -> String {
    let args = json!({ "args": ["-c", format!("alias.wait=!sleep {seconds}"), "wait"] });
    format!("__TAURI__.core.invoke('run_git', {args})")
}

#[native_e2e]
async fn waits_for_a_command_that_never_answers(app: App) -> Result {
    app.eval::<()>("console.error('an old complaint')").await?;
    app.eval::<Value>(&slow_call(1)).timeout(Duration::from_secs(30)).await?;
    app.eval::<()>(&format!("void {}", slow_call(600))).await?;
    app.eval::<()>("console.error('a new complaint')").await?;
    app.text("Saved").expect_visible().timeout(Duration::from_secs(1)).await
}
