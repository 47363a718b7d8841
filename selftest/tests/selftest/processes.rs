//! A run ends what it started, however it ends itself, and nothing else.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::background::{Background, signal, wait_for};
use crate::support::{Project, Ran, RunToEnd};

/// What the docs promise.
const ALL_GONE_WITHIN: Duration = Duration::from_secs(2);

#[test]
fn a_daemon_is_ended_after_a_pass_a_panic_and_a_time_out() {
    for (ending, outcome) in
        [("pass", "1 passed"), ("panic", "with the daemon running"), ("time_out", "timed out")]
    {
        let project = Project::new();
        project.run(&["--exact", &format!("ownership::leaks::{ending}")]).says(outcome);
        assert!(project.mailbox().join("daemon").exists());
        assert_eq!(project.processes(), [""; 0], "after a {ending}");
    }
}

fn interrupt(name: &str, whole_group: bool) {
    let project = Project::with_desk();
    let mut run = Background::start(&mut project.probe(&["stays_with_an_app"]));
    let home = run.up(&project)["home"].as_str().unwrap().to_owned();
    // It names the sandbox in every way that a careless search would go by.
    let mut bystander = Command::new("sh");
    let mut bystander = bystander
        .args(["-c", "read line", "Xvfb", "WebKitWebDriver", &home])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let running = project.processes().join("\n");
    assert!(
        ["Xvfb", "WebKitWebProcess", "dbus-daemon", "trap"]
            .iter()
            .all(|name| running.contains(name)),
        "{running}"
    );

    signal(name, &format!("{}{}", if whole_group { "-" } else { "" }, run.pid()));
    wait_for(ALL_GONE_WITHIN, || project.processes().is_empty().then_some(()));
    project.assert_nothing_is_left();
    assert_eq!(run.finish().code, None);
    assert_eq!(bystander.try_wait().unwrap(), None);
    drop(bystander.stdin.take());
    bystander.wait().unwrap();
}

#[test]
fn ctrl_c_leaves_nothing() {
    interrupt("INT", true);
}

#[test]
fn terminating_the_runner_leaves_nothing() {
    interrupt("TERM", false);
}

#[test]
fn killing_the_runner_leaves_nothing() {
    interrupt("KILL", false);
}

#[test]
fn killing_the_runners_whole_group_leaves_nothing() {
    interrupt("KILL", true);
}

#[test]
fn killing_the_supervisor_alone_fails_the_test_and_leaves_no_process() {
    let project = Project::with_desk();
    let mut run = Background::start(&mut project.probe(&["stays_with_an_app"]));
    signal("KILL", &run.up(&project)["supervisor"].to_string());
    run.finish().fails().says("SIGKILL");
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn the_socket_of_a_killed_display_is_removed() {
    let project = Project::with_desk();
    project.run(&["loses_its_display"]).passes();
    let display = fs::read_to_string(project.mailbox().join("display")).unwrap();
    assert!(!Path::new(&display.replace(':', "/tmp/.X11-unix/X")).exists());
}

#[test]
fn a_signal_that_the_runner_ignores_still_reaches_a_tests_programs() {
    let project = Project::new();
    let probe = project.probe(&[]);
    let mut shell = project.command("sh");
    shell.args(["-c", r#"trap "" HUP INT TERM; exec "$0" signals_end_a_program"#]);
    shell.arg(probe.get_program()).env("CARGO_MANIFEST_DIR", probe.get_current_dir().unwrap());
    shell.ran().passes().says("1 passed");
}

#[test]
fn arguments_reach_a_child_exactly() {
    let project = Project::new();
    let echo = project.mailbox().join("echo.sh");
    fs::write(&echo, "for word; do printf '%s\\0' \"$word\"; done").unwrap();

    let lists = prop::collection::vec(r#"([ "'\\$*;\n\t%-]|--|é|🦀|[a-z]){0,6}"#, 0..6);
    let mut seeded = TestRunner::deterministic();
    let mut lists: Vec<_> =
        (0..60).map(|_| lists.new_tree(&mut seeded).unwrap().current()).collect();
    let edges: [&[&str]; 5] =
        [&[], &[""], &["", ""], &["C:\\a b\\", "\\\""], &["--native-e2e-supervisor", "--help"]];
    lists.extend(edges.map(|list| list.iter().map(|word| word.to_string()).collect()));
    lists.push((0..2000).map(|number| number.to_string()).collect());

    for list in &lists {
        let mut supervisor =
            project.probe(&["--native-e2e-supervisor", r#"{"is_worker":false}"#, "sh"]);
        let mut supervisor = supervisor
            .arg(&echo)
            .args(list)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        // Its standard input stands for the runner, which has to stay alive.
        let _runner = supervisor.stdin.take();
        let ran = Ran::from(supervisor.wait_with_output().unwrap());
        assert_eq!(&ran.passes().stdout.split_terminator('\0').collect::<Vec<_>>(), list);
    }
    fs::write(project.mailbox().join("arguments.json"), serde_json::to_vec(&lists).unwrap())
        .unwrap();
    project.run(&["echoes_arguments"]).passes().says("1 passed");
}

#[test]
fn a_process_out_of_reach_that_holds_the_output_does_not_hang_the_run() {
    let project = Project::new();
    let mut run = Background::start(&mut project.probe(&["stays_alone"]));
    let output = format!("/proc/{}/fd/1", run.up(&project)["supervisor"]);
    let _held = std::fs::File::options().write(true).open(output).unwrap();
    run.let_go(&project).passes();
}
