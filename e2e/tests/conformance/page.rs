//! What happens inside one page.

use native_e2e::axum::Router;
use native_e2e::axum::routing::get;
use native_e2e::prelude::*;

use crate::table::Cell;
use crate::{leave, told};

pub async fn locators(_: &Test, app: &mut App, cell: Cell) -> Result {
    cell.always();
    assert_eq!(app.name(), "main");
    app.label("Name").fill("Zoë 🦀").await?;
    app.label("Colour").select("Green").await?;
    assert_eq!(app.label("Colour").value().await?, "Green");
    app.role("checkbox", "Agree").click().await?;
    app.role("checkbox", "Agree").expect_checked(true).await?;
    app.role("button", "Save").click().await?;
    app.css("#saved").expect_text("Zoë 🦀").await?;
    let outline = app.css("form").snapshot().await?;
    assert!(outline.contains(r#"button "Save""#), "{outline}");
    let inside = app.css("#own").label("Remember");
    inside.click().await?;
    inside.expect_checked(true).await
}

pub async fn console(t: &Test, app: &mut App, cell: Cell) -> Result {
    if cell.judge(app.console().await)?.is_none() {
        return Ok(());
    }
    let lines = || async {
        let all = app.console().await?;
        // Each engine has a folder of its own, and complaints of its own about the frames.
        let short = |message: native_e2e::ConsoleMessage| {
            let line = message.source?.rsplit_once("/page.js:")?.1.to_owned();
            Some(format!("{line} {}: {}", message.level, message.text))
        };
        Result::Ok(all.into_iter().filter_map(short).collect::<Vec<_>>())
    };
    let lines = t.eventually(lines, |lines| lines.len() >= 3).await?;
    assert_eq!(
        lines,
        [
            "1 log: first 1",
            "2 error: TypeError: agent is undefined",
            "30 warning: saved Zoë 🦀 {list: [true, null]}",
        ]
        // Chromium previews one level of an object.
        .map(|line| match cell.engine {
            "chromium" => line.replace("[true, null]", "Array(2)"),
            _ => line.into(),
        })
    );
    Ok(())
}

pub async fn foreign_frames(_: &Test, app: &mut App, cell: Cell) -> Result {
    let inside = app.css("#foreign").label("Remember");
    cell.judge(inside.click().await)?;
    cell.judge(inside.expect_checked(true).await).map(drop)
}

/// Desk's policy, and the one that the shell's page is given here, lack `'unsafe-eval'`.
pub async fn eval(_: &Test, app: &mut App, cell: Cell) -> Result {
    let forbid = r#"new Promise((done) => {
        const policy = { httpEquiv: "Content-Security-Policy", content: "script-src 'self'" };
        document.head.append(Object.assign(document.createElement("meta"), policy));
        done(null);
    })"#;
    cell.judge(app.eval::<()>(forbid).await)?;
    let answer =
        cell.judge(app.eval::<Value>("Promise.resolve({ title: document.title })").await)?;
    assert!(answer.is_none_or(|answer| answer == json!({ "title": "Engines" })));
    Ok(())
}

pub async fn markers(t: &Test, app: &mut App, cell: Cell) -> Result {
    let server = t
        .http(
            Router::new()
                .route("/late", get(async || ([("access-control-allow-origin", "*")], "late"))),
        )
        .await?;
    let proxy = t.fault_proxy(server.url("")).await?;
    let marked = proxy.next("/late").mark();
    app.label("Name").fill(&proxy.url("/late")).await?;
    app.role("button", "Fetch").click().await?;
    cell.judge(marked.consumed_by(app).await).map(drop)
}

pub async fn ipc(t: &Test, app: &mut App, cell: Cell) -> Result {
    let events = cell.judge(app.listen::<String>("noted").await)?;
    let count = cell.judge(app.invoke::<usize>("note", json!({ "text": "hello" })).await)?;
    cell.judge(app.emit("noted", "again").await)?;
    cell.judge(app.mock_invoke("notes", ["mocked"]).await)?;
    let calls = cell.judge(app.ipc_calls().await)?;
    let (Some(events), Some(calls)) = (events, calls) else {
        let launch = crate::launcher(t, cell.engine).await?;
        return cell.judge(launch.mock_invoke("notes", ()).launch().await).map(drop);
    };
    assert_eq!(count, Some(1));
    assert_eq!([events.next().await?, events.next().await?], ["hello", "again"]);
    assert!(matches!(&calls[..], [call] if call.command == "notes" && !call.mocked), "{calls:?}");
    app.reload().await?;
    told(app, r#"notes ["mocked"]"#).await
}

pub async fn reloading(_: &Test, app: &mut App, cell: Cell) -> Result {
    cell.always();
    let starts = async || {
        let messages = Cell::at("console", cell.engine).judge(app.console().await)?;
        Result::<_>::Ok(messages.map(|all| all.iter().filter(|it| it.text == "first 1").count()))
    };
    let before = starts().await?;
    app.label("Name").fill("unsaved").await?;
    app.reload().await?;
    assert_eq!(app.label("Name").value().await?, "");
    leave(app).await?;
    app.role("link", "Back").click().await?;
    app.css("#saved").expect_text("Zoë & -A").await?;
    assert_eq!(starts().await?, before.map(|count| count + 2));
    Ok(())
}

pub async fn raw(_: &Test, app: &mut App, cell: Cell) -> Result {
    if let Some(client) = cell.judge(app.raw().await)? {
        assert_eq!(client.title().await?, "Engines");
        std::net::TcpStream::connect(("127.0.0.1", app.driver_port()))?;
    }
    Ok(())
}

pub async fn devtools(_: &Test, app: &mut App, cell: Cell) -> Result {
    let asked =
        app.devtools().command("Runtime.evaluate", json!({ "expression": "document.title" }));
    if let Some(reply) = cell.judge(asked.await)? {
        assert_eq!(reply["result"]["value"], "Engines");
    }
    Ok(())
}
