//! Tests on whichever engine the project names.

use std::time::Duration;

use native_e2e::Window;
use native_e2e::axum::{Router, routing::get};
use native_e2e::prelude::*;

#[native_e2e]
async fn misses_an_element(app: App) -> Result {
    app.css("#absent").click().timeout(Duration::ZERO).await
}

#[native_e2e]
async fn loses_a_mock_between_documents(app: App) -> Result {
    app.mock_invoke("notes", ["mocked"]).await?;
    app.eval::<()>("void (Storage.prototype.setItem = () => {})").await?;
    app.reload().await?;
    app.css("#news").expect_text("mocked").await
}

/// The test's last act is a click that runs `code`.
async fn click_to(window: &Window, code: &str) -> Result {
    let button = "Object.assign(document.createElement('button'), { textContent: 'Last' })";
    window.eval::<()>(&format!("document.body.replaceChildren({button})")).await?;
    window.eval::<()>(&format!("void (document.body.onclick = () => {{ {code} }})")).await?;
    window.role("button", "Last").click().await
}

/// Returns once the page is in a loop, which it learns without asking the page.
async fn freeze(t: &Test, window: &Window, goes_on_while: &str) -> Result {
    let (began, has_begun) = std::sync::mpsc::channel();
    let tell = async move || began.send(()).unwrap();
    let server = t.http(Router::new().route("/began", get(tell))).await?;
    let code = format!(
        "setTimeout(() => {{
            const request = new XMLHttpRequest();
            request.open('GET', {:?}, false);
            try {{ request.send(); }} catch {{}}
            for (const start = Date.now(); {goes_on_while}; );
        }}, 300)",
        server.url("/began")
    );
    window.eval::<()>(&format!("void {code}")).await?;
    Ok(tokio::task::spawn_blocking(move || has_begun.recv()).await??)
}

/// On a page with no policy, which would forbid `eval` or a request.
async fn launch(t: &Test) -> Result<App> {
    t.app().args(["--no-csp"]).launch().await
}

#[native_e2e]
async fn ends_behind_a_prompt(t: &Test) -> Result {
    click_to(&*launch(t).await?, "prompt('Save failed')").await
}

#[native_e2e]
async fn ends_frozen(t: &Test) -> Result {
    freeze(t, &*launch(t).await?, "true").await
}

#[native_e2e]
async fn is_busy_for_a_moment(t: &Test) -> Result {
    freeze(t, &*launch(t).await?, "Date.now() < start + 700").await
}

async fn side_window(t: &Test) -> Result<(App, Window)> {
    let app = launch(t).await?;
    let config = json!({ "label": "side", "url": "lab/engines/side.html" });
    app.invoke::<()>("open_window", json!({ "config": config })).await?;
    let side = app.window("side").await?;
    Ok((app, side))
}

#[native_e2e]
async fn leaves_a_prompt_in_another_window(t: &Test) -> Result {
    click_to(&side_window(t).await?.1, "prompt('Save failed')").await
}

#[native_e2e]
async fn leaves_another_window_frozen(t: &Test) -> Result {
    let (app, side) = side_window(t).await?;
    freeze(t, &side, "true").await?;
    app.css("body").expect_count(1).await
}

#[native_e2e]
async fn leaves_a_native_dialog(t: &Test) -> Result {
    let app = launch(t).await?;
    app.invoke::<()>("ask", json!({ "buttons": "YesNo" })).await?;
    app.native_dialog().await.map(drop)
}

/// `tauri-plugin-dialog` makes this a command, whose dialog takes a while to show.
#[native_e2e]
async fn leaves_the_plugins_alert(t: &Test) -> Result {
    let windows = json!([{ "label": "alerting" }]).to_string();
    let app =
        t.app().args(["--no-csp"]).env("DESK_WINDOWS", windows).ready("body").launch().await?;
    click_to(&app, "alert('Save failed')").await
}

#[native_e2e]
async fn stays_at_a_breakpoint(t: &Test) -> Result {
    let app = launch(t).await?;
    let tools = app.devtools();
    tools.command("Debugger.enable", json!({})).await?;
    tools.command("Debugger.setBreakpointsActive", json!({ "active": true })).await?;
    tools.command("Debugger.setPauseOnDebuggerStatements", json!({ "enabled": true })).await?;
    let pause = json!({ "expression": "setTimeout(() => { debugger; })" });
    tools.command("Runtime.evaluate", pause).await?;
    tools.wait_event("Debugger.paused", 0).await.map(drop)
}

#[native_e2e]
async fn quits_behind_a_prompt(t: &Test) -> Result {
    let app = launch(t).await?;
    click_to(&app, "prompt('Save failed')").await?;
    app.quit().await
}
