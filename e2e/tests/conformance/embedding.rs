//! What holds for the engine `embedded` alone.

use std::time::Duration;

use native_e2e::prelude::*;
use native_e2e::{Error, ErrorKind};

use crate::told;

#[native_e2e(variant = "without-the-plugin")]
async fn an_app_without_the_plugin_is_told_what_to_add(t: &Test) -> Result {
    let error = t.launch().await.unwrap_err().downcast::<Error>()?;
    let ErrorKind::MissingPlugin { seen } = error.kind() else { return Err(error.into()) };
    assert!(seen.contains("does not contain"), "{error}");
    for line in ["optional = true", "dep:tauri", "webdriver::init()", "[build]"] {
        assert!(error.to_string().contains(line), "{error}");
    }
    Ok(())
}

#[native_e2e(variant = "embedded")]
async fn the_script_brings_start_up_mocks_and_leaves_no_trace(t: &Test) -> Result {
    let app = t.app().mock_invoke("notes", ["early"]).launch().await?;
    told(&app, r#"notes ["early"]"#).await?;
    app.reload().await?;
    told(&app, r#"notes ["early"]"#).await?;
    assert_eq!(app.eval::<u32>("sessionStorage.length").await?, 0);

    t.step("bad calls cost nothing");
    let error = app.eval::<()>("1 +").await.unwrap_err().to_string();
    assert!(error.contains("SyntaxError"), "{error}");
    let large = json!({ "text": "a".repeat(2 << 20) });
    let error = app.invoke::<usize>("note", large).await.unwrap_err().to_string();
    assert!(error.contains("2 MiB"), "{error}");

    t.step("a permission that the app has not granted");
    app.raw().await?.fullscreen_window().await?;
    let is_full = || app.invoke::<bool>("plugin:window|is_fullscreen", ());
    t.eventually(is_full, |&is_full| is_full).await?;
    let error = app.restore().await.unwrap_err().to_string();
    assert!(error.contains("`core:window:allow-set-fullscreen`"), "{error}");

    t.step("closing the main window ends the app");
    app.close().await?;
    assert!(app.wait_exit().await?.success());
    Ok(())
}

#[native_e2e(variant = "embedded")]
async fn the_plugin_alone_serves_all_but_a_pages_first_moment(t: &Test) -> Result {
    let app = t.app().args(["--plugin-only"]).launch().await?;
    let events = app.listen::<String>("noted").await?;
    app.invoke::<usize>("note", json!({ "text": "hello" })).await?;
    assert_eq!(events.next().await?, "hello");
    app.label("Name").fill("Ada").await?;
    app.role("button", "Save").click().await?;
    assert!(app.console().await?.iter().any(|message| message.text.starts_with("saved Ada")));
    app.mock_invoke("notes", ["mocked"]).await?;
    assert_eq!(app.eval::<Value>("__TAURI__.core.invoke('notes')").await?, json!(["mocked"]));

    t.step("the page's first call is listed, or none is");
    assert_eq!(app.requests().await.is_ok(), app.ipc_calls().await.is_ok());
    match app.ipc_calls().await {
        Ok(calls) => assert_eq!(calls.len(), 2, "{calls:?}"),
        Err(error) => assert!(error.to_string().contains("NATIVE_E2E_CHANNEL"), "{error}"),
    }
    Ok(())
}

#[native_e2e(variant = "embedded", timeout = "2m")]
async fn a_dialog_outlasts_the_plugins_own_answer(t: &Test) -> Result {
    crate::dialogs::waits_for_the_test(t, "embedded", Duration::from_secs(32)).await
}
