//! Ctrl-C gives deferred cleanups a short time, and leaves nothing.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::background::{Background, signal};
use crate::nextest::nextest;
use crate::support::{Project, Ran};
use crate::tools::wait_for;

/// What the docs promise.
const GRACE: Duration = Duration::from_secs(5);

fn has(project: &Project, word: &str) -> bool {
    project.mailbox().join(word).exists()
}

fn press(run: &Background) {
    signal("INT", &format!("-{}", run.pid()));
}

fn pressed_at(word: &str, project: &Project, mut command: Command) -> Background {
    let mut run = Background::start(&mut command);
    run.word(project, word);
    press(&run);
    run
}

#[track_caller]
fn ended(project: &Project, mut run: Background) -> Ran {
    let ran = run.finish();
    wait_for("its processes to end", || project.processes().is_empty());
    project.assert_nothing_is_left();
    ran
}

/// The real `cargo test`, which is told to run the probe in place of an empty test binary.
fn cargo_test(project: &Project, args: &[&str]) -> Command {
    let package = "[package]\nname = 'selftest'\nedition = '2024'\n[workspace]";
    project.write("e2e/Cargo.toml", &format!("{package}\n[lib]\npath = 'lib.rs'\nharness = false"));
    project.write("e2e/lib.rs", "fn main() {}");
    let runner = r#"target.'cfg(all())'.runner = ["sh", "-c", 'exec "$PROBE" "$@"']"#;
    project.write("e2e/.cargo/config.toml", runner);
    let mut cargo = project.command(env!("CARGO"));
    cargo.args(["test", "--lib", "--"]).args(args).env("PROBE", project.probe(&[]).get_program());
    cargo.current_dir(project.root.join("e2e")).env_remove("CARGO_TARGET_DIR");
    cargo
}

fn cleans_up_with_the_app(runner: fn(&Project, &[&str]) -> Command) {
    let project = Project::with_desk();
    let command = runner(&project, &["interrupted::a_", "interrupted::b_"]);
    let ran = ended(&project, pressed_at("waiting", &project, command));
    assert_ne!(ran.code, Some(0));
    ran.says("the cleanup failed: it panicked: on purpose");
    let words =
        ["the app answered", "the bus answered", "the body went on", "another test started"];
    assert_eq!(words.map(|word| has(&project, word)), [true, true, false, false], "{}", ran.text());
}

#[test]
fn cleanups_have_the_app_and_the_bus_under_cargo_which_dies_at_once() {
    cleans_up_with_the_app(|project, tests| {
        cargo_test(project, &[tests, &["--test-threads=1"]].concat())
    });
}

#[test]
fn cleanups_have_the_app_and_the_bus_under_nextest() {
    // It has no capture and one thread.
    cleans_up_with_the_app(|project, tests| nextest(project, &[tests, &["--no-capture"]].concat()));
}

#[test]
fn cleanups_that_have_begun_go_on() {
    let project = Project::new();
    let mut run = pressed_at("cleaning", &project, project.probe(&["slow::cleanup"]));
    run.read_until("cleanups have 5 seconds");
    fs::write(project.mailbox().join("go"), "").unwrap();
    assert_eq!(ended(&project, run).omits("warning").code, None);
    assert!(has(&project, "the last one ran"));
}

#[test]
fn a_cleanup_that_hangs_is_cut_short_and_named() {
    let project = Project::new();
    let run = pressed_at("waiting", &project, project.probe(&["slow::body"]));
    let pressed = Instant::now();
    ended(&project, run).says("interrupted.rs:").says("the cleanup was cut short");
    assert!((GRACE / 2..GRACE * 2).contains(&pressed.elapsed()), "{:?}", pressed.elapsed());
}

#[test]
fn a_second_ctrl_c_ends_at_once() {
    for runner in [cargo_test, nextest] {
        let project = Project::new();
        let run = pressed_at("waiting", &project, runner(&project, &["slow::body"]));
        let pressed = Instant::now();
        wait_for("the cleanup to begin", || has(&project, "cleaning"));
        press(&run);
        ended(&project, run).omits("cut short");
        assert!(pressed.elapsed() < GRACE, "{:?}", pressed.elapsed());
    }
}

#[test]
fn a_build_does_not_hold_ctrl_c_up() {
    let project = Project::new();
    let build = r#"['sh', '-c', ': > "$PROBE_MAILBOX/building"; sleep 600']"#;
    project.configure(&format!("[build]\ncommand = {build}\nartifact = 'app'"));
    let run = pressed_at("building", &project, project.probe(&["interrupted::builds"]));
    let pressed = Instant::now();
    assert_eq!(ended(&project, run).code, None);
    assert!(has(&project, "the last one ran") && pressed.elapsed() < GRACE);
}

#[test]
fn a_run_that_was_started_to_ignore_ctrl_c_goes_on() {
    let project = Project::new();
    let mut shell = crate::tools::around_the_probe(&project, "sh");
    shell.args(["-c", r#"trap "" INT; exec "$PROBE" slow::cleanup"#]);
    pressed_at("cleaning", &project, shell).let_go(&project).passes();
}
