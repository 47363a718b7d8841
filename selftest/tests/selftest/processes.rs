//! A run ends what it started, however it ends itself, and nothing else.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::background::{Background, signal, wait_for};
use crate::support::{Project, Ran, RunToEnd, desk_config};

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

/// Runs a test that sends a signal to one of its services. None can tidy up after a KILL.
fn signal_a_service(project: &Project, order: &str) -> Ran {
    fs::write(project.mailbox().join("order"), order).unwrap();
    let ran = project.run(&["signals_a_service"]);
    assert_eq!(project.processes(), [""; 0]);
    let display = fs::read_to_string(project.mailbox().join("display")).unwrap();
    assert!(!Path::new(&display.replace(':', "/tmp/.X11-unix/X")).exists());
    ran
}

#[track_caller]
fn assert_named(order: &str, death: &str) {
    let ran = signal_a_service(&Project::with_desk(), order);
    let headline = ran.fails().stdout.split("----\n").nth(1).and_then(|text| text.lines().next());
    assert!(headline.unwrap().contains(death), "{}", ran.text());
}

#[test]
fn a_window_manager_that_dies_is_named() {
    assert_named("KILL openbox", "the test's window manager died (signal: 9");
}

#[test]
fn a_bus_that_dies_is_named() {
    assert_named("KILL dbus-daemon", "the test's session bus died (signal: 9");
    assert_named("TERM dbus-daemon", "the test's session bus died (exit status: 0");
}

#[test]
fn a_display_server_that_dies_is_named_and_not_what_it_takes_along() {
    assert_named("KILL Xvfb", "the test's display server died (signal: 9");
    assert_named("TERM Xvfb", "the test's display server died (exit status: 0");
}

#[test]
fn a_stopped_display_server_is_named_at_the_tests_limit() {
    let project = Project::with_desk();
    project.configure(&(desk_config() + "[run]\ntest-timeout = '20s'\naction-timeout = '1m'"));
    let ran = signal_a_service(&project, "STOP Xvfb");
    ran.fails().says("timed out after 20s").says("`Xvfb` was stopped by a signal");
    // The test's process was not left to wait for the display until it was killed.
    assert!(fs::read_to_string(ran.note("report")).unwrap().contains("processes.txt"));
}

/// Fails, where a run that waits for ever would hang the suite.
fn finish_soon(project: &Project, mut run: Background) -> Ran {
    wait_for(Duration::from_secs(60), || project.processes().is_empty().then_some(()));
    assert_eq!(project.processes(), [""; 0]);
    run.finish()
}

#[test]
fn a_test_whose_supervisor_or_own_process_is_stopped_ends_at_its_limit() {
    let project = Project::new();
    let run = Background::start(&mut project.probe(&["ownership::stops"]));
    let ran = finish_soon(&project, run);
    ran.fails().says("0 passed; 2 failed").says("the test timed out after 3s");
    ran.says("the test's supervisor was stopped by a signal");
    ran.says("the test's own process was stopped by a signal");
}

#[test]
fn a_stopped_supervisor_leaves_nothing_after_a_pass_or_a_kill_of_the_runner() {
    for is_killed in [false, true] {
        let project = Project::new();
        let mut run = Background::start(&mut project.probe(&["stays_alone"]));
        signal("STOP", &run.up(&project)["supervisor"].to_string());
        match is_killed {
            true => signal("KILL", &run.pid().to_string()),
            false => fs::write(project.mailbox().join("go"), "").unwrap(),
        }
        assert_eq!(finish_soon(&project, run).code, (!is_killed).then_some(0));
        project.assert_nothing_is_left();
    }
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
