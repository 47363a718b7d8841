//! Tauri commands: calling them, watching the page's calls, and mocking them.

use std::collections::BTreeMap;

use native_e2e::ErrorKind::{Decode, Forbidden, Misuse, Rejected, UnknownCommand};
use native_e2e::prelude::*;
use native_e2e::{Launch, Window};
use serde::Deserialize;

use crate::support::assert_fails;

#[derive(Debug, Deserialize)]
struct Agent {
    name: String,
}

#[derive(Debug, Deserialize)]
struct Refusal {
    code: String,
}

/// The IPC page, over this case's transport.
pub fn lab(t: &Test) -> Launch {
    let policy = (t.case("transport") == "post_message").then_some("--csp-without-ipc");
    t.app().args(["--lab", "ipc"]).args(policy).ready("[data-testid=start]:not(:empty)")
}

/// The page's calls of `note`: the text, the answer, and whether a mock gave it.
async fn calls(window: &Window) -> Result<Vec<String>> {
    let notes = window.ipc_calls().await?.into_iter().filter(|call| call.command == "note");
    let show = |call: native_e2e::IpcCall| {
        let answer =
            call.answer.unwrap().map_or_else(|error| format!("!{error}"), |v| v.to_string());
        let by = if call.mocked { "mock" } else { "backend" };
        format!("{} {answer} {by}", call.args["text"].as_str().unwrap())
    };
    Ok(notes.map(show).collect())
}

async fn notes(app: &App) -> Result<Vec<String>> {
    app.invoke("notes", ()).await
}

#[native_e2e]
async fn answers_and_errors_keep_their_types_and_mistakes_are_named(t: &Test) -> Result {
    let app =
        t.app().args(["--csp-without-ipc", "--lab", "console"]).ready("body").launch().await?;
    let logged = app.console().await?;
    let ada = || json!({ "name": "ada" });
    assert_eq!(app.try_invoke::<Agent, Refusal>("spawn_agent", ada()).await?.unwrap().name, "ada");
    let again = app.try_invoke::<Agent, Refusal>("spawn_agent", ada()).await?;
    assert_eq!(again.unwrap_err().code, "duplicate_name");
    let again = app.invoke::<Agent>("spawn_agent", ada()).await;
    assert_fails(again, |cause| matches!(cause, Rejected { .. }), &["duplicate_name", "ipc.rs:"]);
    assert_eq!(app.invoke::<Vec<u8>>("raw_bytes", ()).await?, [0, 127, 255]);

    t.step("the wrong type");
    let wrong = app.invoke::<u32>("list_agents", ()).await;
    assert_fails(wrong, |cause| matches!(cause, Decode { .. }), &["u32", "ada"]);
    let wrong = app.try_invoke::<Agent, String>("spawn_agent", json!({ "Name": "bo" })).await;
    assert_fails(wrong, |cause| matches!(cause, Misuse { .. }), &["missing required key name"]);
    let wrong = app.invoke::<()>("note", BTreeMap::from([((1, 2), 3)])).await;
    assert_fails(wrong, |cause| matches!(cause, Misuse { .. }), &["not JSON"]);

    t.step("Tauri's own refusals are never the error that a test expects");
    for command in ["spwan_agent", "plugin:event|shout", "plugin:nothing|at_all", "a b/é?#"] {
        let unknown = app.try_invoke::<Value, String>(command, ()).await;
        assert_fails(unknown, |cause| matches!(cause, UnknownCommand { .. }), &[command]);
    }
    for (command, permission) in [
        ("plugin:window|set_skip_taskbar", "`core:window:allow-set-skip-taskbar`"),
        ("plugin:app|set_app_theme", "`core:app:allow-set-app-theme`"),
    ] {
        let forbidden = app.try_invoke::<Value, String>(command, ()).await;
        assert_fails(forbidden, |cause| matches!(cause, Forbidden { .. }), &[permission]);
    }

    t.step("none of this was the app's doing, not even the fetch that its policy blocked");
    assert_eq!(app.ipc_calls().await?, []);
    assert_eq!(app.console().await?, logged);
    Ok(())
}

#[native_e2e(each(transport = ["fetch", "post_message"]))]
async fn the_page_s_calls_are_seen_and_a_mock_keeps_them_from_the_backend(t: &Test) -> Result {
    let app = lab(t).launch().await?;
    let fell_back = app.console().await?.iter().any(|said| said.text.contains("postMessage"));
    assert_eq!(fell_back, t.case("transport") == "post_message");
    let click = async |shown| {
        app.role("button", "Note").click().await?;
        app.test_id("click").expect_text(shown).await
    };
    click("value 2").await?;

    t.step("a value, then an error");
    app.mock_invoke("note", "');</script>${1}\\").await?;
    click(r#"value "');</script>${1}\\""#).await?;
    app.mock_invoke_error("note", json!({ "code": "full" })).await?;
    click(r#"error {"code":"full"}"#).await?;
    let own = app.try_invoke::<(), Refusal>("note", json!({ "text": "ours" })).await?;
    assert_eq!(own.unwrap_err().code, "full");

    t.step("through a reload");
    app.reload().await?;
    app.test_id("start").expect_text(r#"error {"code":"full"}"#).await?;
    assert_eq!(notes(&app).await?, ["start", "click"]);

    t.step("the backend again");
    app.unmock_invoke("note").await?;
    click("value 3").await?;
    assert_eq!(
        calls(&app).await?,
        [
            "start 1 backend",
            "click 2 backend",
            r#"click "');</script>${1}\\" mock"#,
            r#"click !{"code":"full"} mock"#,
            r#"start !{"code":"full"} mock"#,
            "click 3 backend",
        ]
    );
    let misuse = |cause: &_| matches!(cause, Misuse { .. });
    assert_fails(app.unmock_invoke("note").await, misuse, &["no such mock"]);

    t.step("large values");
    assert_fails(app.mock_invoke("large", "x".repeat(5 << 20)).await, misuse, &["over 4 MiB"]);
    app.mock_invoke("plugin:store|get", "é".repeat(200_000)).await?;
    let get = |args| format!("__TAURI__.core.invoke('plugin:store|get', {args})");
    assert_eq!(app.eval::<String>(&get("new Uint8Array(2)")).await?, "é".repeat(200_000));
    assert_eq!(app.ipc_calls().await?.pop().unwrap().args, json!([0, 0]));
    app.mock_invoke("plugin:store|get", ()).await?;
    app.eval::<()>(&get("{ key: 'k'.repeat(2 ** 21) }")).await?;
    assert_eq!(app.ipc_calls().await?.pop().unwrap().args, "[over 1 MiB, and not kept]");
    Ok(())
}

#[native_e2e(each(transport = ["fetch", "post_message"]))]
async fn a_raw_body_is_listed_readably_and_a_closure_gets_the_same(t: &Test) -> Result {
    let app = lab(t).mock_invoke_with("note", |call| Ok(call.args.clone())).launch().await?;
    app.test_id("start").expect_text(r#"value {"text":"start"}"#).await?;
    let send =
        "(bytes, headers) => __TAURI__.core.invoke('note', new Uint8Array(bytes), { headers })";
    let headers = json!({ "path": "%2Fa%20b.txt", "options": r#"{"append":true}"# });
    for (bytes, headers, listed) in [
        (
            "é\n".as_bytes(),
            headers,
            json!({ "path": "/a b.txt", "options": { "append": true }, "text": "é\n" }),
        ),
        (&[0, 255], json!({ "path": "a" }), json!({ "path": "a", "bytes": [0, 255] })),
        (&[0, 255], json!({}), json!([0, 255])),
    ] {
        assert_eq!(app.eval_with::<Value>(send, (json!(bytes), headers)).await?, listed);
        assert_eq!(app.ipc_calls().await?.pop().unwrap().args, listed);
    }
    Ok(())
}

#[native_e2e(each(transport = ["fetch", "post_message"]))]
async fn a_mock_on_the_launch_answers_the_first_script_of_every_window(t: &Test) -> Result {
    let launch = lab(t).mock_invoke("note", 42).mock_invoke_error("plugin:event|listen", "deaf");
    // A slow set-up lets the web process get ready before anything can attach to it.
    let app = launch.env("DESK_LAB_SETUP_MS", "600").launch().await?;
    app.test_id("start").expect_text("value 42").await?;
    app.test_id("heard").expect_text("deaf").await?;
    assert_eq!(calls(&app).await?, ["start 42 mock"]);

    t.step("the test's own listener is not mocked");
    let ticks = app.listen::<u32>("tick").await?;
    app.emit("tick", 7).await?;
    assert_eq!(ticks.next().await?, 7);

    t.step("a later window");
    app.invoke::<()>("open_guest", json!({ "page": "ipc" })).await?;
    let guest = app.window("guest").await?;
    guest.test_id("start").expect_text("value 42").await?;
    assert_eq!(calls(&guest).await?, ["start 42 mock"]);
    assert_eq!(notes(&app).await?, [""; 0]);
    if t.case("transport") == "fetch" {
        app.relaunch().await?.test_id("start").expect_text("value 42").await?;
    }
    Ok(())
}
