//! Mocks whose answers a closure gives.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use native_e2e::prelude::*;
use tokio::sync::Notify;

use crate::Pages;
use crate::table::Cell;

const HELPERS: &str = "<script>
    const { invoke, Channel } = window.__TAURI__?.core ?? {};
    const shown = (value) => (value instanceof ArrayBuffer ? `bytes ${new Uint8Array(value)}` : value);
    call = (...values) => invoke(...values).then(shown, (error) => ({ error }));
    channel = (heard) => Object.assign(new Channel(), { onmessage: (message) => heard(shown(message)) });
</script>";

pub async fn cases(t: &Test, pages: &Pages) -> Result {
    let app = pages.show(HELPERS).await?;
    let mocked = app.mock_invoke_with("search", |call| Ok(json!([call.args["query"]])));
    if Cell::at("Tauri IPC", pages.engine).judge(mocked.await)?.is_none() {
        return Ok(());
    }

    t.step("by argument, for the page and for the test, and through a navigation");
    let app = pages.show(HELPERS).await?;
    let both = "Promise.all(['a', '\\');é'].map((query) => call('search', { query })))";
    assert_eq!(app.eval::<Value>(both).await?, json!([["a"], ["');é"]]));
    assert_eq!(app.invoke::<Value>("search", json!({ "query": 1 })).await?, json!([1]));
    let last = app.ipc_calls().await?.pop().unwrap();
    assert!(last.mocked && last.answer == Some(Ok(json!(["');é"]))), "{last:?}");

    t.step("in turn");
    let mut answers = [Err(json!("busy")), Ok(json!(1))].into_iter();
    app.mock_invoke_with("save", move |_| answers.next().unwrap_or(Ok(json!(2)))).await?;
    let thrice = "Promise.all([call('save'), call('save'), call('save')])";
    assert_eq!(app.eval::<Value>(thrice).await?, json!([{ "error": "busy" }, 1, 2]));

    t.step("with raw bytes");
    app.mock_invoke_with("read", |call| Ok(call.bytes([0, 128, 255]))).await?;
    assert_eq!(app.eval::<String>("call('read')").await?, "bytes 0,128,255");
    assert_eq!(app.invoke::<Vec<u8>>("read", ()).await?, [0, 128, 255]);

    t.step("with arguments that are too long to be listed");
    app.mock_invoke_with("write", |call| {
        let (text, bytes) = (call.args["text"].as_str(), call.args["bytes"].as_array());
        Ok(json!(text.map(str::len).or(bytes.map(Vec::len))))
    })
    .await?;
    let long = "Promise.all([{ text: 'a'.repeat(11e5) }, new Uint8Array(6e5).fill(97), new Uint8Array(14e4)]
        .map((body) => call('write', body, { headers: { path: 'a' } })))";
    assert_eq!(app.eval::<Value>(long).await?, json!([1_100_000, 600_000, 140_000]));

    t.step("late");
    late(app).await?;
    t.step("over a channel");
    over_a_channel(t, app).await
}

async fn late(app: &App) -> Result {
    let (delay, gate) = (Duration::from_millis(200), Arc::new(Notify::new()));
    let held = gate.clone();
    app.mock_invoke_with("slow", move |call| {
        match call.args["how"].as_str() {
            Some("held") => call.hold_until(held.clone().notified_owned()),
            _ => call.delay(delay),
        }
        Ok(call.args["how"].clone())
    })
    .await?;
    let start = Instant::now();
    let race =
        "Promise.race([(held = call('slow', { how: 'held' })), call('slow', { how: 'delayed' })])";
    assert_eq!(app.eval::<String>(race).await?, "delayed");
    assert!(start.elapsed() >= delay);
    gate.notify_one();
    assert_eq!(app.eval::<String>("held").await?, "held");
    Ok(())
}

async fn over_a_channel(t: &Test, app: &App) -> Result {
    let kept = Arc::new(Mutex::new(None));
    let keep = kept.clone();
    app.mock_invoke_with("download", move |call| {
        let channel = call.channel("onEvent");
        channel.send(json!({ "percent": 50 }));
        channel.send(call.bytes([7]));
        *keep.lock().unwrap() = Some(channel);
        Ok(json!("done"))
    })
    .await?;
    let start = "call('download', { onEvent: channel((it) => (window.heard ??= []).push(it)) }).then((end) => [...heard, end])";
    assert_eq!(app.eval::<Value>(start).await?, json!([{ "percent": 50 }, "bytes 7", "done"]));
    kept.lock().unwrap().take().unwrap().send("afterwards");
    t.eventually(|| app.eval::<Value>("heard.at(-1)"), |last| last == "afterwards").await.map(drop)
}
