use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use super::{Session, all_in, answer, assert_export_passes, assert_fails, desk_project, ref_on};
use crate::background::{Background, signal, wait_for};
use crate::support::RunToEnd;

const PASSWORD: &str = "hunter\"2 x";

/// The probe suite has what was exported as a module, which proves that it compiles.
#[test]
fn a_session_exports_a_test_that_passes_and_keeps_its_secrets() {
    let project = desk_project();
    let session = Session::start(
        &project,
        &[
            "--env=DESK_MOCK_DELAY_MS=1",
            "--init-script=window.early = \"yes\"",
            "--clock=now",
            "--dark",
            "--locale=de-DE",
            "--timezone=Asia/Tokyo",
            "--scale=2",
            "--fresh-profile",
        ],
    );
    session.ok(&["clock", "--pause"]);
    session.ok(&["clock", "--set-fixed", "2030-01-01T00:00:00Z"]);
    session.ok(&["clock", "--set", "2031-12-24T17:00:00Z"]);
    session.ok(&["clock", "--advance", "1h"]);
    session.ok(&["clock", "--jump", "1h"]);
    let around = "[early, new Date().toLocaleString(), devicePixelRatio, matchMedia('(prefers-color-scheme: dark)').matches]";
    assert_eq!(session.eval(around), json!(["yes", "25.12.2031, 04:00:00", 2, true]));
    assert_fails(&session.ask(&["clock", "--set", "noon"]), "usage", "is not a time");
    session.ok(&["clock", "--resume"]);
    let (name, spawn) = (session.find(r#"textbox "Agent name""#), session.find(r#""Spawn""#));
    for (agent, count) in [("Ada", "1"), ("-\"#\\ é\u{202e}", "2")] {
        session.ok(&["fill", "--selector", &name, "--value", agent]);
        session.ok(&["click", "--selector", &spawn]);
        session.ok(&["wait-for", "--selector", "test_id=agent-card", "--count", count]);
    }
    let prompt = "test_id=agent-card > with_text=Ada > role=textbox";
    let file = project.write("prompt.txt", "\u{feff}say \"hi\"\r\n");
    session.ok(&["fill", "--selector", prompt, "--file", file.to_str().unwrap()]);
    assert_eq!(session.ok(&["text", "--selector", prompt])["value"], "say \"hi\"");
    session.ok(&["press", "--value", "Enter"]);
    session.ok(&["wait-for", "--selector", "test_id=reply"]);
    session.ok(&["wait-for", "--selector", &session.find("test_id=reply"), "--text", "hi"]);

    // What fails is no step.
    let missing = session.ask(&["click", "--selector", "#nothing", "--timeout", "50"]);
    assert_fails(&missing, "timeout", "click on css=#nothing timed out after 50ms");
    let wrong = ["--selector", "test_id=agent-card > nth=last", "--count", "2", "--timeout", "50"];
    let printed = "test_id=agent-card > last";
    assert_fails(&session.ask(&[&["wait-for"], &wrong[..]].concat()), "timeout", printed);
    assert!(session.ok(&["text", "--selector", printed])["text"].to_string().contains('é'));
    assert_fails(&session.ask(&["click", "--selector", "button"]), "ambiguous", "Toggle sidebar");
    assert_fails(&session.ask(&["click", "--selector", "testid=x"]), "usage", "no kind `testid`");
    assert_fails(&session.ask(&["eval", "--value", "nope()"]), "script", "ReferenceError");
    let refused = session.ask(&["cli", "--", "agent", "remove", "nobody"]);
    assert_fails(&refused, "exit", "exit status: 1");
    let twin = session.ask(&["invoke", "--command", "spawn_agent", "--value", r#"{"name":"Ada"}"#]);
    assert!(twin["error"]["kind"] == "rejected" && twin["error"]["value"].is_object(), "{twin}");

    let remove = session.find(r#""Remove Ada""#);
    session.ok(&["click", "--selector", &remove]);
    session.ok(&["wait-for", "--selector", r#"role=heading "Ada""#, "--state", "hidden"]);
    assert_fails(&session.ask(&["click", "--selector", &remove]), "stale-ref", "is stale");
    let args = r#"{"name": "Bob\u00e9", "unused": 5000000000}"#;
    let bob = session.ok(&["invoke", "--command", "spawn_agent", "--value", args]);
    assert_eq!(bob["value"]["name"], "Bobé");
    assert!(session.ok(&["cli", "--", "agent", "list"])["stdout"].to_string().contains("Bobé"));
    session.ok(&["reload"]);
    session.find("Spawn");
    assert_fails(&session.ask(&["text", "--selector", &spawn]), "stale-ref", "no such element");

    session.eval(
        "void (document.body.innerHTML = '<input type=password aria-label=PIN><select><option>a<option>b</select>'\n\
         + ['x', 'y'].map((it) => `<section data-testid=row><h2>${it}</h2><button>Go</button></section>`).join(''),\n\
         oninput = ({ target: { value } }) => console.log(JSON.stringify({ value }), value))",
    );
    session.ok(&["fill", "--selector", &session.find("PIN"), "--value", PASSWORD]);
    session.ok(&["wait-for", "--selector", "label=PIN", "--value", PASSWORD]);
    session.ok(&["select", "--selector", &session.find("combobox"), "--value", "b"]);
    session.ok(&["click", "--selector", &session.find(r#"button "Go""#)]);
    session.ok(&["hover", "--selector", "text=x"]);
    let rows = r#"test_id=row > has=(role=heading pattern("X|Y").any_case() > level=2) > visible"#;
    session.ok(&["wait-for", "--selector", rows, "--texts", "x Go", "--texts", "y Go"]);
    session.ok(&["wait-for", "--no-text", "^x$", "--match", "pattern"]);
    session.ok(&["wait-for", "--snapshot", "- heading \"x\"\n- heading \"y\""]);
    session.ok(&["wait-for", "--title", "DESK", "--any-case"]);
    session.ok(&["wait-for", "--url", "localhost", "--match", "containing"]);
    let late = session.ask(&["wait-for", "--url", "/nowhere", "--timeout", "50"]);
    assert_fails(&late, "timeout", r#"the route "/""#);
    let script = ["eval", "--selector", &session.find(r#"heading "y""#), "--value"];
    assert_eq!(session.ok(&[&script[..], &["(it) => it.tagName"]].concat())["value"], "H2");
    let with = ["(it, more) => it.innerText + more[0]", "--args", "[[1]]"];
    assert_eq!(session.ok(&[&script[..], &with].concat())["value"], "y1");
    session.ok(&["click", "--selector", "text=x", "--double"]);

    let side = r#"{"config": {"label": "side", "url": "lab/windows.html"}}"#;
    session.ok(&["invoke", "--command", "open_window", "--value", side]);
    let button = session.ok(&["snapshot", "--window", "side", "--selector", "#count"]);
    let button = ref_on(button["outline"][0].as_str().unwrap());
    assert_fails(&session.ask(&["click", "--selector", &button]), "stale-ref", "`--window`");
    session.ok(&["click", "--window", "side", "--selector", &button]);
    session.ok(&["wait-for", "--window", "side", "--text", "clicked with focus"]);
    assert_eq!(session.ok(&["status"])["windows"][1]["route"], "/lab/windows.html");

    let console = session.ok(&["console"]);
    assert_eq!(console["messages"][0]["text"], r#"{"value":"[redacted]"} [redacted]"#);

    let token = session.file()["token"].as_str().unwrap().to_owned();
    assert!(!format!("{:?}{}", project.processes(), session.told).contains(&token));
    for _ in 0..2 {
        assert_eq!(session.ok(&["stop"])["state"], "stopped");
        project.assert_nothing_is_left();
    }
    assert_fails(&session.ask(&["status"]), "unavailable", "it was stopped");
    assert!(all_in(&session.path("logs")).contains("spawn_agent"));
    let kept = all_in(&session.path("logs")) + &all_in(session.path("session").parent().unwrap());
    assert!(!kept.contains("hunter") && !kept.contains(&token));

    assert_fails(&session.ask(&["export", "--name", "fn"]), "usage", "cannot be the name");
    let export = ["export", "--name", "replays", "--output", "exported.rs"];
    session.ok(&export);
    assert_fails(&session.ask(&export), "failed", "exists");
    assert_export_passes(&project, "exported", PASSWORD);
}

#[test]
fn a_controller_guards_its_port_bounds_its_work_and_leaves_nothing_when_killed() {
    let project = desk_project();
    // Reading to the end of this also waits for a pipe that the session might have inherited.
    let mut start = project.command("sh");
    start.args(["-c", "\"$0\" verify start 3>&1", env!("CARGO_BIN_EXE_program")]);
    let session = Session::of(&project, answer(&mut start));
    let file = session.path("session");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let git = |args: &[&str]| Command::new("git").current_dir(&project.root).args(args).ran();
    git(&["init"]).passes();
    git(&["check-ignore", file.to_str().unwrap()]).passes();

    let address = session.told["url"].as_str().unwrap().strip_prefix("http://").unwrap();
    let status = |headers: String| {
        let body = r#"{"operation":"status"}"#;
        let head = format!("POST /command HTTP/1.1\r\nConnection: close\r\n{headers}\r\n");
        let (mut socket, mut reply) = (TcpStream::connect(address).unwrap(), [0; 12]);
        socket
            .write_all(format!("{head}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .unwrap();
        socket.read_exact(&mut reply).unwrap();
        String::from_utf8_lossy(&reply[9..]).into_owned()
    };
    let token = format!("Authorization: Bearer {}", session.file()["token"].as_str().unwrap());
    assert_eq!(status(format!("Host: {address}\r\n{token}")), "200");
    assert_eq!(status(format!("Host: {address}")), "401");
    assert_eq!(status(format!("Host: localhost\r\n{token}")), "403");
    assert_eq!(status(format!("Host: {address}\r\n{token}\r\nOrigin: http://{address}")), "403");
    let large = project.write("large.js", &" ".repeat(9 << 20));
    assert_fails(&session.ask(&["eval", "--file", large.to_str().unwrap()]), "usage", "over 8 MiB");

    // A command that waits holds up no other.
    let waiting = ["eval", "--value", "new Promise((go) => (window.go = go))", "--timeout", "5m"];
    let mut waiting = Background::start(&mut session.command(&waiting));
    wait_for(Duration::MAX, || {
        session.eval("window.go?.(7) ?? typeof go").eq("function").then_some(())
    });
    waiting.finish().passes().says("\"value\": 7");

    // A page that is stuck is sent nothing that it could run later.
    let app = session.ok(&["status"])["app_pid"].to_string();
    let children = fs::read_to_string(format!("/proc/{app}/task/{app}/children")).unwrap();
    session.eval("void (window.late = [], onkeydown = onclick = ({ type }) => late.push(type))");
    children.split_whitespace().for_each(|child| signal("STOP", child));
    let late: [&[&str]; 3] = [
        &["eval", "--value", "late.push(1)"],
        &["press", "--value", "a"],
        &["click", "--selector", "h1"],
    ];
    let late = late.map(|words| session.ask(&[words, &["--timeout", "1ms"]].concat()));
    session.ok(&["log"]);
    children.split_whitespace().for_each(|child| signal("CONT", child));
    late.iter().for_each(|answer| assert_fails(answer, "timeout", "after 1ms"));
    assert_eq!(session.eval("late"), json!([]));

    let list = session.find(r#"button "List""#);
    session.eval("void (document.querySelector('[value=list]').textContent = 'Erase')");
    assert_fails(&session.ask(&["click", "--selector", &list]), "stale-ref", "is now \"Erase\"");

    let page = "`<ul>${'<li><a href=#>x</a>'.repeat(50)}</ul>`.repeat(500)";
    session.eval(&format!("void (location.hash = '/big', document.body.innerHTML = {page})"));
    let snapshot = session.ok(&["snapshot"]);
    let lines = snapshot["outline"].as_array().unwrap().iter();
    let shown = lines.filter(|line| !line.to_string().contains("left out")).count() as u64;
    assert_eq!([shown, shown + snapshot["left_out"].as_u64().unwrap()], [1000, 50_500]);
    assert_eq!(snapshot["route"], "/#/big");
    assert_eq!(session.ok(&["text"])["left_out"], 29_999);

    signal("KILL", &session.told["pid"].to_string());
    assert_fails(&session.ask(&["snapshot"]), "unavailable", "the controller ended (signal: 9");
    assert_eq!(project.processes(), [""; 0]);
    assert_eq!(session.ok(&["stop"])["state"], "failed");
    assert!(session.path("logs").join("app.log").exists());
    assert!(all_in(&session.path("logs")).contains("location.hash"));
}
