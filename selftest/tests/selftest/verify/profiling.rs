use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{Session, answer, assert_fails, desk_project};

#[test]
fn an_agent_finds_a_hotspot_and_resumes_a_paused_page() {
    let project = desk_project();
    let session = Session::start(&project, &["--ready", "#work", "--", "--lab", "profile/index"]);
    let devtools = |ask: Value| session.ask(&["devtools", "--value", &ask.to_string()]);
    let send = |method: &str, params: Value| {
        let answer = devtools(json!({ "action": "command", "method": method, "params": params }));
        assert_eq!(answer["ok"], true, "{answer:#}");
        answer["result"].clone()
    };
    let file = project.write("ask.json", "\u{feff}{\"action\":\r\n\"targets\"}\r\n");
    let targets = session.ok(&["devtools", "--file", file.to_str().unwrap()]);
    let target = targets["targets"][0]["id"].as_str().unwrap();

    session.ok(&["performance-start", "--target", target]);
    assert_fails(&session.ask(&["performance-start"]), "usage", "under way");
    assert_fails(
        &session.ask(&["performance-stop", "--output", "."]),
        "failed",
        "not a plain file",
    );
    session.ok(&["performance-start"]);
    session.ok(&["click", "--selector", "#work"]);
    session.ok(&["wait-for", "--text", "done"]);
    // A relative path starts at the caller's folder, which the controller does not share.
    let here = file.with_file_name("here");
    fs::create_dir(&here).unwrap();
    let in_here = |words: &[&str]| answer(session.command(words).current_dir(&here));
    let stopped = in_here(&["performance-stop", "--output", "report.json"]);
    let top = stopped["summary"][1].as_str().unwrap_or_default();
    assert!(top.ends_with("countPrimes (hotspot/primes.js:3)"), "{stopped:#}");
    let read = |name: &str| -> Value {
        assert_eq!(here.join(name).metadata().unwrap().permissions().mode() & 0o777, 0o600);
        fs::read_to_string(here.join(name)).unwrap().parse().unwrap()
    };
    assert_eq!(read("report.json")["cpu"]["functions"][0]["place"]["line"], 3);
    assert!(stopped["cpu_profile"].as_str().unwrap().ends_with("here/report.cpuprofile"));

    assert_fails(&devtools(json!({ "action": "event" })), "usage", "`events`");
    assert_fails(&devtools(json!({ "action": "events", "since": 1 })), "usage", "`since`");
    assert_fails(
        &devtools(json!({ "action": "command", "method": "No.such" })),
        "failed",
        "No.such",
    );
    let pause = || {
        send("Debugger.enable", json!({}));
        send("Debugger.setBreakpointsActive", json!({ "active": true }));
        let url = "tauri://localhost/lab/profile/linked.min.js";
        send(
            "Debugger.setBreakpointByUrl",
            json!({ "url": url, "lineNumber": 0, "columnNumber": 20 }),
        );
        send("Runtime.evaluate", json!({ "expression": "setTimeout(() => work.click())" }));
    };
    pause();
    let paused = devtools(json!({ "action": "wait-event", "method": "Debugger.paused" }));
    let blocked = session.ask(&["snapshot", "--timeout", "50"]);
    assert_fails(&blocked, "timeout", "paused in the debugger");
    let ask = json!({ "action": "events", "target": target, "limit": 1000 }).to_string();
    let cursor = in_here(&["devtools", "--value", &ask, "--output", "events.json"]);
    assert_eq!((&cursor["next"], &cursor["lost"]), (&cursor["latest"], &json!(0)));
    assert!(cursor["events"].is_null());
    assert!(read("events.json")["events"].as_array().unwrap().contains(&paused["event"]));
    assert_eq!(devtools(json!({ "action": "detach" }))["ok"], true);
    assert_eq!(session.eval("6 * 7"), 42);

    // A session that is left at a breakpoint still ends.
    let after = devtools(json!({ "action": "events", "limit": 0 }))["latest"].take();
    pause();
    let again = json!({ "action": "wait-event", "method": "Debugger.paused", "after": after });
    assert_eq!(devtools(again)["ok"], true);
    session.ok(&["stop"]);
    project.assert_nothing_is_left();
}
