//! Routes that do not do their job, and an app that is offline.

use native_e2e::prelude::*;

async fn launch(t: &Test) -> Result<App> {
    t.app().args(["--no-csp"]).route("**/rates", Route::status(200)).launch().await
}

#[native_e2e]
async fn leaves_a_route_unmet(t: &Test) -> Result {
    launch(t).await?.eval("void fetch('/rates?key=hunter2')").await
}

#[native_e2e]
async fn is_offline_by_its_configuration(t: &Test) -> Result {
    let app = launch(t).await?;
    // It is refused only if the app is offline, so the request below is never really made.
    assert!(app.route("/a", Route::to("http://far.shop.test")).await.is_err());
    let ask = "fetch('https://far.shop.test/news?key=hunter2').catch((error) => error.name)";
    assert_eq!(app.eval::<String>(ask).await?, "TypeError");
    panic!("on purpose");
}

#[native_e2e]
async fn loses_a_routes_file(t: &Test) -> Result {
    let (app, file) = (t.app().args(["--no-csp"]).launch().await?, t.home().file("rates.json"));
    file.write("{}")?;
    app.route("/rates", Route::file(file.path())).await?;
    file.remove()?;
    app.eval("fetch('/rates').catch(() => null)").await
}

#[native_e2e]
async fn opens_a_window_that_outruns_its_route(t: &Test) -> Result {
    let server = t.http(native_e2e::axum::Router::new()).await?;
    let ask = format!("if (window === top) fetch({:?} + location.pathname)", server.url(""));
    let app = t.app().init_script(ask).launch().await?;
    app.route("**/side.html", Route::status(200)).await?;
    app.role("button", "Open").click().await?;
    app.window("side").await?.label("Remember").click().await
}

#[native_e2e]
async fn has_an_image_get_past_a_route(t: &Test) -> Result {
    use native_e2e::axum::{Router, response::Redirect, routing::get};
    let moved = Router::new().route("/old.png", get(async || Redirect::to("/new.png")));
    let (server, app) = (t.http(moved).await?, t.app().args(["--no-csp"]).launch().await?);
    // Where there is an inspector, only the one that is redirected gets past it.
    let load = "async (url) => {
        await fetch(url + 'new.png');
        for (const name of ['old.png', 'new.png']) {
            await new Promise((onerror) => Object.assign(new Image(), { onerror, src: url + name }));
        }
    }";
    app.route("**/new.png", Route::status(200)).await?;
    app.eval_with(load, (server.url("/"),)).await
}

#[native_e2e]
async fn asks_for_bytes_inside_an_answer(app: App) -> Result {
    app.mock_invoke_with("note", |call| Ok(json!({ "file": call.bytes("a") }))).await?;
    app.eval("__TAURI__.core.invoke('note', { text: 'a' }).catch(() => null)").await
}

#[native_e2e]
async fn asks_a_call_for_no_channel(app: App) -> Result {
    app.mock_invoke_with("note", |call| {
        call.channel("onEvent").send(());
        Ok(json!(null))
    })
    .await?;
    app.eval("__TAURI__.core.invoke('note', { text: 'a' }).catch(() => null)").await
}
