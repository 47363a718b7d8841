//! What a flood of console messages costs the test's process, against the page's.

use std::fs;
use std::time::{Duration, Instant};

use native_e2e::prelude::*;

use crate::measure::{Limit, judge};

/// In a task of its own, since a driver has a limit for one script.
const FLOOD: &str = "void setTimeout(() => {
    for (let i = 0; i < 100000; i++) console.log('line', i);
    document.body.id = 'done';
}, 100)";

/// A process's parent, and its seconds of CPU so far.
fn stat(process: &str) -> Option<(String, f64)> {
    const TICKS_A_SECOND: f64 = 100.0;
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
    let ticks = fields[11].parse::<f64>().ok()? + fields[12].parse::<f64>().ok()?;
    Some((fields[1].to_owned(), ticks / TICKS_A_SECOND))
}

/// Of the processes below the app that run pages.
fn page_seconds(app: &App) -> f64 {
    let runs_pages = |process: &String| {
        let line = fs::read_to_string(format!("/proc/{process}/cmdline")).unwrap_or_default();
        let mut lineage = std::iter::successors(Some(process.clone()), |it| Some(stat(it)?.0));
        (line.contains("WebKitWebProcess") || line.contains("--type=renderer"))
            && lineage.any(|it| it == app.pid().to_string())
    };
    let all = fs::read_dir("/proc").unwrap().flatten();
    let all = all.map(|entry| entry.file_name().display().to_string());
    all.filter(runs_pages).filter_map(|process| Some(stat(&process)?.1)).sum()
}

async fn flood(t: &Test, app: &App) -> Result {
    t.allow_error("agent is undefined");
    // The first page's policy forbids `eval` on one engine.
    let page = native_e2e::axum::routing::get(async || native_e2e::axum::response::Html("<hr>"));
    let server = t.http(native_e2e::axum::Router::new().route("/", page)).await?;
    app.label("Name").fill(&server.url("/")).await?;
    app.role("button", "Visit").click().await?;
    app.css("hr").expect_count(1).await?;

    let patient = Duration::from_secs(300);
    let seconds = || [stat("self").unwrap().1, page_seconds(app)];
    let before = seconds();
    app.eval::<()>(FLOOD).await?;
    app.css("#done").expect_count(1).timeout(patient).await?;
    let logged = Instant::now();
    app.css("hr").expect_count(1).timeout(patient).await?;
    let next_call = logged.elapsed();
    let messages = app.console().timeout(patient).await?;
    let reading = logged.elapsed() - next_call;
    assert_eq!(messages.last().unwrap().text, "line 99999");
    let after = seconds();
    let [worker, page] = [0, 1].map(|index| after[index] - before[index]);
    println!();
    judge(&[
        ("the worker's CPU, s", worker, Limit::None),
        ("the page's CPU, s", page, Limit::None),
        ("the next call, s", next_call.as_secs_f64(), Limit::None),
        ("then reading the console, s", reading.as_secs_f64(), Limit::None),
        ("worker / page", worker / page, Limit::AtMost(1.0)),
    ]);
    Ok(())
}

macro_rules! engines {
    ($($name:ident = $variant:literal),*) => {
        $(#[native_e2e(variant = $variant, timeout = "10m")]
        async fn $name(t: &Test, app: App) -> Result {
            flood(t, &app).await
        })*
    };
}
engines!(
    webkitgtk = "webkitgtk",
    chromium = "chromium",
    channel = "channel",
    embedded = "embedded"
);
