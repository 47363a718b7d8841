//! The developer tools on both engines. The pages are Desk's `lab/profile`, made from `fixtures/hotspot`.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use native_e2e::ErrorKind::{Inspector, Io};
use native_e2e::axum::extract::Path as Route;
use native_e2e::axum::http::StatusCode;
use native_e2e::axum::response::{Html, Redirect};
use native_e2e::axum::{Router, routing::get};
use native_e2e::performance::{Place, Report};
use native_e2e::prelude::*;

use crate::support::{assert_fails, assert_refused, assert_waits, lab};

const SLOW: Duration = Duration::from_millis(250);

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("fixtures")
}

fn page(name: &str) -> PathBuf {
    fixtures().join("desk/ui/lab/profile").join(name)
}

/// The pages with their maps under `/mapped`, and without under `/unmapped`.
fn site() -> Router {
    let file = async |Route((folder, name)): Route<(String, String)>| {
        let is_there = folder == "mapped" || !name.ends_with(".map");
        let text = std::fs::read_to_string(page(&name)).ok().filter(|_| is_there);
        let kind = if name.ends_with(".html") { "text/html" } else { "text/javascript" };
        text.map(|text| ([("content-type", kind)], Html(text))).ok_or(StatusCode::NOT_FOUND)
    };
    Router::new()
        .route("/{folder}/{name}", get(file))
        .route("/favicon.ico", get(async || StatusCode::NO_CONTENT))
        .route("/moved", get(async || Redirect::temporary("/slow")))
        .route("/slow", get(async || tokio::time::sleep(SLOW).await))
        .route("/never", get(std::future::pending::<()>))
}

async fn cursor(app: &App) -> Result<u64> {
    Ok(app.devtools().events(0, 0).await?.latest)
}

async fn send(app: &App, method: &str) -> Result<Value> {
    app.devtools().command(method, json!({})).await
}

async fn evaluate(app: &App, expression: &str) -> Result<Value> {
    let reply = app.devtools().command("Runtime.evaluate", json!({ "expression": expression }));
    Ok(reply.await?["result"]["value"].take())
}

async fn open(app: &App, url: String) -> Result {
    send(app, "Page.enable").await?;
    let before = cursor(app).await?;
    app.devtools().command("Page.navigate", json!({ "url": url })).await?;
    app.devtools().wait_event("Page.loadEventFired", before).await.map(drop)
}

async fn work(app: &App) -> Result {
    app.role("button", "Work").click().await?;
    app.css("output").expect_text("done").await
}

async fn record_work(app: &App) -> Result<Report> {
    app.devtools().performance_start().await?;
    work(app).await?;
    app.devtools().performance_stop("work.json").await
}

/// Checks that `place` is the line of `fixtures/hotspot/FILE` that has `code`.
#[track_caller]
fn assert_at(place: &Option<Place>, file: &str, code: &str) {
    let source = std::fs::read_to_string(fixtures().join("hotspot").join(file)).unwrap();
    let line = 1 + source.lines().position(|line| line.contains(code)).unwrap();
    let place = place.as_ref().expect("it has a place");
    assert!(place.to_string().ends_with(&format!("hotspot/{file}:{line}")), "{place:?}");
}

#[track_caller]
fn assert_names_the_hotspot(report: &Report) {
    let cpu = report.cpu.as_ref().unwrap();
    assert_eq!(cpu.functions[0].name, "countPrimes", "{report}");
    assert_at(&cpu.functions[0].place, "primes.js", "function countPrimes");
    assert!(report.to_string().contains("hotspot/primes.js:"), "{report}");
}

/// What a recording shows on any engine, of a page that may fetch from `site`.
async fn check_a_whole_report(t: &Test, app: &App, site: &str) -> Result<Report> {
    t.allow_error("RangeError: planted");
    let devtools = app.devtools();
    app.eval::<()>("console.log('too early')").await?;
    devtools.performance_start().await?;
    assert_refused(devtools.performance_start().await, &["under way"]);
    work(app).await?;
    app.role("button", "Throw").click().await?;
    app.role("button", "Grow").click().await?;
    let fetch = |path: &str| format!("fetch('{site}/{path}').then(response => response.text())");
    app.eval::<()>(&format!("void {}.catch(() => {{}})", fetch("never"))).await?;
    app.eval::<String>(&fetch("moved")).await?;
    app.eval::<String>(&fetch("missing")).await?;
    // Longer than the page's own work, and none of the page's.
    app.eval::<()>("(() => { for (const end = Date.now() + 400; Date.now() < end;); })()").await?;
    let report = devtools.performance_stop("out/report.json").await?;

    t.step("the costs");
    assert_names_the_hotspot(&report);
    let cpu = report.cpu.as_ref().unwrap();
    let named = |name| cpu.functions.iter().find(|function| function.name == name).unwrap();
    let (hot, busy, recursive) = (&cpu.functions[0], named("keepBusy"), named("descend"));
    assert_at(&busy.place, "main.js", "const keepBusy");
    assert!(hot.self_ms <= busy.inclusive_ms && busy.inclusive_ms <= recursive.inclusive_ms);
    assert!(recursive.inclusive_ms <= cpu.total_ms && cpu.injected_ms > 0.0, "{cpu:?}");
    let tasks = report.long_tasks.as_ref().unwrap();
    let task = tasks.iter().find(|task| task.function.as_deref() == Some("countPrimes"));
    assert!(task.is_some_and(|task| task.duration_ms >= 299.0), "{tasks:?}");

    t.step("the requests, the console and the metrics");
    let requests = &report.requests;
    let slow = requests.slow.iter().find(|request| request.url.ends_with("/moved")).unwrap();
    assert_eq!((&slow.redirects[..], slow.status), (&[format!("{site}/slow")][..], Some(200)));
    let failed: Vec<_> = requests.failed.iter().map(|it| (it.url.clone(), it.status)).collect();
    assert_eq!(failed, [(format!("{site}/missing"), Some(404))]);
    let pending: Vec<_> =
        requests.pending.iter().map(|it| (it.url.clone(), it.duration_ms)).collect();
    assert_eq!(pending, [(format!("{site}/never"), None)]);
    assert_eq!(report.console[0].text, "about to throw 7");
    assert_at(&report.console[0].place, "main.js", "console.warn");
    let [exception] = &report.exceptions[..] else { panic!("{:?}", report.exceptions) };
    assert_eq!(exception.text, "RangeError: planted");
    assert_at(&exception.place, "main.js", "throw new");
    assert_eq!(report.after.elements, report.before.elements.map(|count| count + 100));
    assert!(report.before.js_heap_bytes > Some(0) && report.after.js_heap_bytes > Some(0));
    assert_eq!((report.lost_events, &report.notes[..]), (0, &[][..]));

    t.step("the files");
    let read = |name: &str| -> Result<Value> {
        let path = t.home().path().join("out").join(name);
        assert_eq!(path.metadata()?.permissions().mode() & 0o777, 0o600);
        t.home().file(format!("out/{name}")).json()
    };
    assert_eq!(read("report.json")?, json!(report));
    assert_eq!(read("report.json")?["version"], 1);
    assert!(read("report.evidence.json")?["events"].to_string().contains("/never"));
    let profile = read("report.cpuprofile")?;
    let list = |name: &str| profile[name].as_array().unwrap();
    assert_eq!(list("samples").len(), list("timeDeltas").len());
    let node = |id: &Value| list("nodes").iter().find(|node| node["id"] == *id).unwrap();
    assert!(
        list("samples").iter().any(|id| node(id)["callFrame"]["functionName"] == "countPrimes")
    );
    Ok(report)
}

async fn check_maps_and_recovery(t: &Test, app: &App, site: &str) -> Result {
    let devtools = app.devtools();
    t.step("a failed write, and a detach, leave room for a new recording");
    assert_refused(devtools.performance_stop("none.json").await, &["not being recorded"]);
    devtools.performance_start().await?;
    t.home().file("taken").write("")?;
    let stopped = devtools.performance_stop("taken/report.json").await;
    assert_fails(stopped, |cause| matches!(cause, Io { .. }), &["taken/report.json"]);
    devtools.performance_start().await?;
    devtools.detach().await?;

    t.step("an inline map");
    open(app, format!("{site}/unmapped/inline.html")).await?;
    assert_names_the_hotspot(&record_work(app).await?);

    t.step("a map on the network");
    open(app, format!("{site}/mapped/index.html")).await?;
    assert_names_the_hotspot(&record_work(app).await?);

    t.step("a map that is missing");
    open(app, format!("{site}/unmapped/index.html")).await?;
    let report = record_work(app).await?;
    let place = report.cpu.as_ref().unwrap().functions[0].place.as_ref().unwrap();
    assert_eq!((&place.file, place.line), (&format!("{site}/unmapped/linked.min.js"), 1));
    assert!(place.map_error.as_ref().unwrap().contains("404"), "{place:?}");
    assert!(report.to_string().contains("linked.min.js is not mapped"), "{report}");
    Ok(())
}

/// For a page that shows `lab/profile`, and has the debugger on.
async fn check_raw_commands(t: &Test, app: &App) -> Result {
    let devtools = app.devtools();
    t.step("bad commands");
    let refused = send(app, "No.such").await;
    assert_fails(refused, |cause| matches!(cause, Inspector { .. }), &["No.such"]);
    let refused = devtools.command("Runtime.evaluate", json!({ "expression": 1 })).await;
    assert_fails(refused, |cause| matches!(cause, Inspector { .. }), &["Runtime.evaluate"]);
    assert_refused(send(app, "").await, &["not the name of a method"]);
    assert_refused(devtools.command("Runtime.evaluate", json!([1])).await, &["not an object"]);
    assert_refused(devtools.target("nope").detach().await, &["no target \"nope\""]);
    assert_refused(devtools.session("nope").command("A.b", json!({})).await, &["no session"]);

    let deep = "Array(140).fill().reduce(inner => [inner], 0)";
    let deep =
        devtools.command("Runtime.evaluate", json!({ "expression": deep, "returnByValue": true }));
    assert!(deep.await?.to_string().contains("[nested too deeply]"));

    for way_out in ["Debugger.resume", "detach"] {
        t.step(format!("a pause, until {way_out}"));
        let before = cursor(app).await?;
        evaluate(app, "window.stage = 0, setTimeout(() => { stage = 1; debugger; stage = 2; })")
            .await?;
        let paused = devtools.wait_event("Debugger.paused", before).await?;
        assert_eq!(evaluate(app, "stage").await?, 1);
        let targets = devtools.targets().await?;
        assert_eq!((&*targets[0].kind, targets[0].window.as_deref()), ("page", Some("main")));
        let by_id = devtools.target(&targets[0].id).events(paused.number - 1, 1).await?;
        assert_eq!(
            (&by_id.events[..], by_id.next, by_id.lost),
            (&[paused.clone()][..], paused.number, 0)
        );
        assert_waits(devtools.wait_event("No.such", 0), &["paused in the debugger"]).await;
        match way_out {
            "detach" => devtools.detach().await?,
            command => drop(send(app, command).await?),
        }
        t.eventually(async || app.eval::<u32>("stage").await, |stage| *stage == 2).await?;
        assert_eq!(devtools.events(paused.number - 1, 1).await?.events, [paused]);
    }
    app.eval::<()>("(() => { debugger; })()").await
}

async fn check_a_worker(app: &App, created: &str, id: &str) -> Result {
    let (devtools, before) = (app.devtools(), cursor(app).await?);
    let start =
        "new Promise(up => { (window.worker = new Worker('worker.js')).onmessage = () => up(); })";
    app.eval::<()>(start).await?;
    let id = devtools.wait_event(created, before).await?.params[id].take();
    let worker = devtools.session(id.as_str().unwrap());
    let reply = worker.command("Runtime.evaluate", json!({ "expression": "self.answer" })).await?;
    assert_eq!(reply["result"]["value"], 42);
    let refused = worker.command("No.such", json!({})).await;
    assert_fails(refused, |cause| matches!(cause, Inspector { .. }), &["No.such"]);
    let before = cursor(app).await?;
    worker.command("Debugger.enable", json!({})).await?;
    worker.command("Runtime.evaluate", json!({ "expression": "self.ask = () => answer" })).await?;
    let parsed = devtools.wait_event("Debugger.scriptParsed", before).await?;
    assert_eq!(parsed.session.as_deref(), id.as_str());
    Ok(())
}

#[native_e2e(timeout = "3m")]
async fn a_report_names_the_hotspot_of_a_tauri_app(t: &Test) -> Result {
    let (server, app) = (t.http(site()).await?, lab(t, "profile/index").await?);
    let report = check_a_whole_report(t, &app, &server.url("")).await?;
    assert_eq!((report.before.nodes, report.after.layouts), (None, None));

    t.step("IPC calls, with a reload and the user's own debugger in between");
    app.mock_invoke("about", json!("mocked")).await?;
    app.devtools().performance_start().await?;
    assert_refused(send(&app, "ScriptProfiler.stopTracking").await, &["recording"]);
    for method in ["Debugger.enable", "Debugger.disable", "Network.enable", "Network.disable"] {
        send(&app, method).await?;
    }
    app.reload().await?;
    for command in ["notes", "about", "no_such"] {
        app.eval::<Value>(&format!("__TAURI__.core.invoke('{command}').catch(() => 0)")).await?;
    }
    work(&app).await?;
    let report = app.devtools().performance_stop("ipc.json").await?;
    assert_names_the_hotspot(&report);
    let calls = report.ipc.unwrap();
    assert!(calls.iter().all(|call| call.duration_ms > Some(0.0)), "{calls:?}");
    let calls: Vec<_> = calls.iter().map(|call| (&*call.command, call.ok, call.mocked)).collect();
    let expected = [("notes", true, false), ("about", true, true), ("no_such", false, false)];
    assert_eq!(calls, expected.map(|(command, ok, mocked)| (command, Some(ok), mocked)));
    assert_eq!(report.requests.count, 2, "the page and its script");

    check_maps_and_recovery(t, &app, &server.url("")).await
}

#[native_e2e]
async fn commands_pause_a_tauri_app_and_leave_its_mocks_alone(t: &Test) -> Result {
    let app = lab(t, "profile/index").await?;
    let devtools = app.devtools();
    app.mock_invoke("about", json!("mocked")).await?;
    let call = || app.eval::<String>("__TAURI__.core.invoke('about')");

    t.step("the monitor's reports are not among the events");
    send(&app, "Console.enable").await?;
    call().await?;
    evaluate(&app, "console.log('mine')").await?;
    let events = devtools.events(0, 100).await?.events;
    assert_eq!(Vec::from_iter(events.iter().map(|it| &it.params["message"]["text"])), ["mine"]);

    t.step("switching the console off is for the events alone");
    for method in ["Console.disable", "Page.disable"] {
        send(&app, method).await?;
    }
    assert_refused(send(&app, "Page.setBootstrapScript").await, &["mocks"]);
    evaluate(&app, "console.log('unseen')").await?;
    assert_eq!(devtools.events(0, 100).await?.events, events);
    assert_eq!(app.console().await?.pop().unwrap().text, "unseen");

    t.step("a worker");
    send(&app, "Worker.enable").await?;
    check_a_worker(&app, "Worker.workerCreated", "workerId").await?;

    for method in ["Console.enable", "Page.enable", "Debugger.enable"] {
        send(&app, method).await?;
    }
    devtools.command("Debugger.setBreakpointsActive", json!({ "active": true })).await?;
    devtools.command("Debugger.setPauseOnDebuggerStatements", json!({ "enabled": true })).await?;
    check_raw_commands(t, &app).await?;

    t.step("after the detach");
    app.reload().await?;
    assert_eq!(call().await?, "mocked");
    assert_eq!(app.ipc_calls().await?.len(), 2);
    Ok(())
}

#[native_e2e(variant = "chromium", timeout = "3m")]
async fn a_report_names_the_hotspot_on_chromium(t: &Test) -> Result {
    let (server, app) = (t.http(site()).await?, t.launch().await?);
    t.allow_error("agent is undefined");
    open(&app, server.url("/mapped/index.html")).await?;
    let report = check_a_whole_report(t, &app, &server.url("")).await?;
    assert!(
        report.ipc.is_none() && report.after.nodes > Some(100) && report.after.layouts > Some(0)
    );
    check_maps_and_recovery(t, &app, &server.url("")).await?;

    t.step("a map in a file");
    open(&app, format!("file://{}", page("index.html").display())).await?;
    assert_names_the_hotspot(&record_work(&app).await?);
    Ok(())
}

#[native_e2e(variant = "chromium")]
async fn commands_reach_a_worker_and_resume_a_paused_page_on_chromium(t: &Test) -> Result {
    let (server, app) = (t.http(site()).await?, t.launch().await?);
    let devtools = app.devtools();
    send(&app, "Runtime.enable").await?;
    open(&app, server.url("/mapped/index.html")).await?;
    assert!(!json!(devtools.events(0, 1000).await?).to_string().contains("dirxml"));

    t.step("a worker");
    let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true });
    devtools.command("Target.setAutoAttach", attach).await?;
    check_a_worker(&app, "Target.attachedToTarget", "sessionId").await?;
    let worker = devtools.targets().await?.into_iter().find(|target| target.kind == "worker");
    let worker = devtools.target(&worker.unwrap().id);
    worker.performance_start().await?;
    let report = worker.performance_stop("worker.json").await?;
    assert!(report.cpu.is_some() && report.long_tasks.is_none() && report.after.elements.is_none());

    send(&app, "Debugger.enable").await?;
    check_raw_commands(t, &app).await?;
    app.eval::<()>("console.log('still heard')").await?;
    assert_eq!(app.console().await?.pop().unwrap().text, "still heard");
    Ok(())
}
