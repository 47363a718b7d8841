//! What IDEs rely on: timely JSON events, rust-analyzer's runnables, and a debugger.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Project, Ran, RunToEnd, repository};
use crate::tools::{Live, SAME_BUILD, around_the_probe, cargo_test, wait_for};

#[test]
fn json_events_come_in_time_and_carry_the_failure() {
    let project = Project::new();
    let tests = ["runners::fails_when_told", "flags::apple_pie", "options::ignored"];
    let mut command = project.probe(&tests);
    command.args(["-Z", "unstable-options", "--format=json", "--test-threads=3"]);
    let mut run = Live::start(command);
    // The test cannot end before it is told to.
    assert!(run.line_with(tests[0]).contains(r#""started""#));
    fs::write(project.mailbox().join("go"), "").unwrap();

    let ran = run.finish();
    let events: Vec<Value> = ran.fails().stdout.lines().map(|line| line.parse().unwrap()).collect();
    let [failed, passed, ignored] =
        tests.map(|name| events.iter().rfind(|event| event["name"] == name).unwrap());
    assert_eq!(
        [&failed["event"], &passed["event"], &ignored["event"]],
        ["failed", "ok", "ignored"]
    );
    let text = failed["stdout"].as_str().unwrap();
    assert!(text.contains("a \"quoted\" <end>\nover two lines"), "{text}");
    assert!(text.contains("printed before the end"), "{text}");
    assert_eq!([&passed["stdout"], &ignored["message"]], ["printed by apple_pie\n", "too slow"]);
    assert_eq!(events[0]["test_count"], 3);
    let last = events.last().unwrap();
    assert_eq!([&last["passed"], &last["failed"], &last["ignored"]], [1, 1, 1]);
}

struct Analyzer {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Analyzer {
    /// Returns once the workspace is loaded. It is told to compile nothing that is not already built.
    fn start(project: &Project) -> Self {
        // Where rustup lacks the component, its stand-in hides Debian's program.
        let runs = |program: &&str| {
            Command::new(program).arg("--version").output().is_ok_and(|ran| ran.status.success())
        };
        let program = ["rust-analyzer", "/usr/bin/rust-analyzer"].into_iter().find(runs);
        let program = program.expect("rust-analyzer is missing: `./dev check` installs it");
        let mut command = project.command(program);
        command.current_dir(repository()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(Stdio::null()).spawn().unwrap();
        let mut analyzer = Self { output: BufReader::new(process.stdout.take().unwrap()), process };

        let build = ["cargo", "test", "--test=shapes", "--no-run", "--message-format=json"];
        let build = [&build[..], &SAME_BUILD].concat();
        let debian_source = program.starts_with('/').then_some("/usr/lib/rustlib/src/rust/library");
        let settings = json!({
            "cargo": { "buildScripts": { "overrideCommand": build }, "sysrootSrc": debian_source },
            "runnables": { "extraArgs": SAME_BUILD },
            "cachePriming": { "enable": false },
            "checkOnSave": false,
        });
        let capabilities = json!({ "experimental": { "serverStatusNotification": true } });
        analyzer.request(
            "initialize",
            &json!({ "rootUri": uri(""), "capabilities": capabilities, "initializationOptions": settings }),
        );
        analyzer.send(json!({ "method": "initialized", "params": {} }));
        analyzer.receive(|message| message["params"]["quiescent"] == true);
        analyzer
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        let input = self.process.stdin.as_mut().unwrap();
        write!(input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut header = String::new();
            while !header.ends_with("\r\n\r\n") {
                assert!(self.output.read_line(&mut header).unwrap() > 0, "rust-analyzer has ended");
            }
            let mut body = vec![0; header.split_whitespace().nth(1).unwrap().parse().unwrap()];
            self.output.read_exact(&mut body).unwrap();
            let message = serde_json::from_slice(&body).unwrap();
            if wanted(&message) {
                return message;
            }
        }
    }

    fn request(&mut self, method: &str, params: &Value) -> Value {
        /// The protocol's way to say "ask again".
        const CONTENT_MODIFIED: i32 = -32801;
        loop {
            self.send(json!({ "id": method, "method": method, "params": params }));
            let mut answer = self.receive(|message| message["id"] == method);
            if answer["error"]["code"] != CONTENT_MODIFIED {
                assert!(answer["error"].is_null(), "{answer}");
                return answer["result"].take();
            }
        }
    }
}

impl Drop for Analyzer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn uri(path: &str) -> String {
    let path = repository().join(path).display().to_string();
    let encode = |byte: u8| if byte == b'/' { "/".to_owned() } else { format!("%{byte:02X}") };
    format!("file://{}", path.bytes().map(encode).collect::<String>())
}

#[test]
fn rust_analyzer_has_a_runnable_for_each_test_and_its_command_passes() {
    let project = Project::new();
    let listed = cargo_test(&project, &["--test=shapes", "--", "--list"]).ran();
    let names: BTreeSet<_> =
        listed.passes().stdout.lines().filter_map(|line| line.strip_suffix(": test")).collect();
    assert_eq!(names.len(), 8, "{names:?}");

    let file = json!({ "textDocument": { "uri": uri("selftest/sample/tests/shapes.rs") } });
    let runnables = Analyzer::start(&project).request("experimental/runnables", &file);
    let (mut tests, mut modules) = (BTreeSet::new(), BTreeSet::new());
    for runnable in runnables.as_array().unwrap() {
        let (label, given) = (runnable["label"].as_str().unwrap(), &runnable["args"]);
        let (kind, path) = label.split_once(' ').unwrap_or((label, ""));
        let count = match kind {
            "test" if tests.insert(path) => 1,
            "test-mod" if modules.insert(path) => {
                names.iter().filter(|name| name.starts_with(path)).count()
            }
            _ => continue,
        };
        let words =
            |key: &str| given[key].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
        let mut command = project.command(env!("CARGO"));
        command.current_dir(given["cwd"].as_str().unwrap());
        command.args(words("cargoArgs")).arg("--").args(words("executableArgs"));
        command.env("NATIVE_E2E_REAL_ACME", "1").env("NATIVE_E2E_REAL_OPEN_AI", "1");
        // Only a single test's command includes the ignored.
        let ignored = usize::from(path.is_empty());
        command
            .ran()
            .passes()
            .says(&format!("ok. {} passed; 0 failed; {ignored} ignored", count - ignored));
    }
    assert_eq!(tests, names);
    assert_eq!(modules, ["", "outer", "outer::cases", "outer::providers"].into());
}

/// Runs `tests` under gdb, which does `then` at the marked line and kills what is left at the end.
fn debug(project: &Project, tests: &[&str], then: &[&str], path: Option<&str>) -> Ran {
    let source = include_str!("../../src/bin/probe/runners.rs");
    let line = source.lines().position(|line| line.ends_with("// The breakpoint.")).unwrap() + 1;
    let mut gdb = around_the_probe(project, "gdb");
    gdb.args(["-batch", "-nx", "-iex", "set debuginfod enabled off"]);
    gdb.args(path.map(|path| format!("-ex=set environment PATH={path}")));
    gdb.arg(format!("-ex=tbreak probe/runners.rs:{line}")).arg("-ex=run");
    gdb.args(then.iter().map(|order| format!("-ex={order}")));
    gdb.arg("--args").arg(project.probe(&[]).get_program()).args(tests).ran()
}

#[test]
fn a_breakpoint_in_a_body_is_hit_inside_the_sandbox_and_off_the_clock() {
    let project = Project::with_desk();
    let ran = debug(&project, &["runners::debugged", "apps::launches"], &["continue"], None);
    ran.says("hit Temporary breakpoint 1").says("2 passed").says("exited normally");
    ran.says(&format!("the body's HOME is {}/native-e2e-", project.temp().display()));
    project.assert_nothing_is_left();
}

#[test]
fn nothing_is_left_when_the_debugger_kills_the_test() {
    let project = Project::with_desk();
    let ran = debug(&project, &["runners::debugged"], &["kill"], None);
    ran.says("hit Temporary breakpoint 1").says("killed]").omits("test result");
    wait_for("the test's processes to end", || project.processes().is_empty());
    project.assert_nothing_is_left();
}

#[test]
fn a_launch_that_is_refused_under_the_debugger_says_why() {
    let project = Project::with_desk();
    let ran = debug(&project, &["apps::launches"], &[], Some("/nowhere"));
    ran.says("`WebKitWebDriver` was not found").says("1 failed");
    project.assert_nothing_is_left();
}
