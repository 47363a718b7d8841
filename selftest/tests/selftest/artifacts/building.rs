//! Building with the real Cargo.

use std::fs;
use std::time::Duration;

use serde_json::json;

use super::stand_in::{self, CLI_TABLE, SOURCE, builds, cargo_build};
use super::{answer, edit, entries, files, frozen_dir, probe, script};
use crate::background::{Background, wait_for};
use crate::support::RunToEnd;

#[test]
fn the_output_comes_from_where_cargo_says_and_never_from_a_stale_target() {
    let project = stand_in::project();
    for stale in ["target/debug", "src-tauri/target/debug"] {
        script(&project, &format!("{stale}/app"), "stale");
        script(&project, &format!("{stale}/tool"), "stale");
    }
    let built_in = |dir: &str, source: &str| {
        let said = answer(&project, "plain");
        assert_eq!([&said["source"], &said["cli"]], [source; 2]);
        assert_eq!(said["embeds"], true);
        assert!(project.root.join(dir).join("debug/app").is_file());
    };
    project.write("src-tauri/.cargo/config.toml", "[build]\ntarget-dir = '../by config'");
    probe(&project, &["plain"]).ran().passes();
    built_in("by config", "first");

    project.write(SOURCE, "second");
    let mut relative = probe(&project, &["plain"]);
    relative.env("CARGO_TARGET_DIR", "by variable").env("PWD", &project.root).ran().passes();
    built_in("by variable", "second");
}

#[test]
fn variants_are_built_one_after_another_and_frozen_apart() {
    let project = stand_in::project();
    // The step fails if it meets another build's, and each leaves its colour as a resource.
    let step =
        "mkdir turn && mkdir -p bin && echo $COLOUR > bin/colour && cargo check -q && rmdir turn";
    project.configure(&format!(
        "{CLI_TABLE}[build]\nbefore = [{{ run = ['sh', '-c', '{step}'], cwd = '../src-tauri' }}]\n\
         [variant.red]\nenv = {{ COLOUR = 'red' }}\n\
         [variant.blue]\nenv = {{ COLOUR = 'blue' }}\nfeatures = ['extra']"
    ));
    let mut other_run = Background::start(&mut probe(&project, &["blue"]));
    probe(&project, &["plain", "red"]).arg("--test-threads=2").ran().passes();
    other_run.finish().passes();

    for (test, colour, resource) in
        [("plain", "none", ""), ("red", "red", "red"), ("blue", "blue", "blue")]
    {
        let said = answer(&project, test);
        assert_eq!([&said["colour"], &said["extra"]], [&json!(colour), &json!(test == "blue")]);
        let frozen = fs::read_to_string(frozen_dir(&said).join("target/app/bin/colour"));
        assert_eq!(frozen.unwrap().trim(), resource);
    }
}

#[test]
fn switching_between_terminal_nextest_and_ide_compiles_nothing() {
    let project = stand_in::project();
    probe(&project, &["plain"]).ran().passes().says("Compiling app");
    let first = answer(&project, "plain");
    let runners = |run| {
        [
            [("CARGO_PKG_NAME", "selftest"), ("OUT_DIR", "/out")],
            [("NEXTEST", "1"), ("NEXTEST_RUN_ID", run)],
            [("RUSTC_BOOTSTRAP", "1"), ("VSCODE_PID", "1")],
        ]
    };
    for (unchanged, edited) in runners("one").into_iter().zip(runners("two")) {
        probe(&project, &["plain"]).envs(unchanged).ran().passes().omits("building");
        project.write("README.md", edited[0].0);
        let ran = probe(&project, &["plain"]).envs(edited).ran();
        ran.passes().says("building src-tauri").omits("Compiling");
        assert_eq!(answer(&project, "plain"), first);
    }
}

#[test]
fn a_run_builds_once_and_remembers_a_failure_in_all_its_processes() {
    let project = stand_in::project();
    let run = |id: &str| {
        let start = |test| Background::start(probe(&project, &[test]).env("NEXTEST_RUN_ID", id));
        ["plain", "again"].map(start).map(|mut process| process.finish())
    };
    edit(&project, "src-tauri/src/main.rs", "tauri::EMBEDS", "tauri::MISSPELT");
    for ran in run("broken") {
        ran.fails().says("cannot find value `MISSPELT`");
        assert!(fs::read_to_string(ran.note("log")).unwrap().contains("MISSPELT"));
    }
    assert_eq!(builds(&project), 1);

    edit(&project, "src-tauri/src/main.rs", "tauri::MISSPELT", "tauri::EMBEDS");
    for ran in run("mended") {
        ran.passes();
    }
    assert_eq!(builds(&project), 2);

    // Nor does a failure fall back on the build that worked.
    edit(&project, "src-tauri/tauri.conf.json", "builds.log", "builds.log; exit 7");
    probe(&project, &["plain", "again"]).ran().fails().says("exit status: 7").says("2 failed");
    assert_eq!(builds(&project), 3);
    project.assert_nothing_is_left();
}

#[test]
fn a_secret_that_a_build_prints_is_in_no_file_of_the_run() {
    let project = stand_in::project();
    edit(
        &project,
        "src-tauri/tauri.conf.json",
        "echo >> builds.log",
        "echo with $NPM_TOKEN; exit 1",
    );
    let ran = probe(&project, &["plain"]).env("NPM_TOKEN", "Canary4711xyz").ran();
    ran.fails().says("with [redacted]").omits("Canary");
    let search = |text| project.command("grep").args(["-rl", text, "target"]).ran().stdout;
    assert!(search("with .redacted").contains("build-"));
    assert_eq!(search("Canary"), "");
}

#[test]
fn a_test_that_needs_no_app_builds_none() {
    let project = stand_in::project();
    probe(&project, &["needs_nothing"]).ran().passes().says("1 passed");
    assert_eq!(builds(&project), 0);
}

#[test]
fn a_cargo_build_during_the_run_changes_only_the_next_run() {
    let project = stand_in::project();
    let mut running = Background::start(probe(&project, &["lingers"]).env("NEXTEST_RUN_ID", "one"));
    let before = super::parse(&running.word(&project, "before"));
    assert_eq!(before["source"], "first");

    project.write(SOURCE, "second");
    cargo_build(&project).ran().passes().says("Compiling app");
    probe(&project, &["plain"]).ran().passes();
    assert_eq!(answer(&project, "plain")["source"], "second");

    probe(&project, &["again"]).env("NEXTEST_RUN_ID", "one").ran().passes();
    assert_eq!(answer(&project, "again"), before);
    running.let_go(&project).passes();
    assert_eq!(answer(&project, "after"), before);
}

#[test]
fn skipping_the_build_runs_the_last_one_with_the_same_settings() {
    let project = stand_in::project();
    probe(&project, &["plain"]).ran().passes();
    let built = answer(&project, "plain");
    project.write(SOURCE, "second");
    cargo_build(&project).ran().passes();

    let skipping = |test| {
        let mut command = probe(&project, &[test]);
        command.env("NATIVE_E2E_SKIP_BUILD", "1");
        command
    };
    skipping("plain").ran().passes();
    assert_eq!(answer(&project, "plain"), built);
    let mut newer_cli = skipping("plain");
    newer_cli.env("NATIVE_E2E_CLI", "src-tauri/target/debug/tool");
    newer_cli.ran().fails().says("the CLI is not the one that the app packages");

    project.configure(&format!("{CLI_TABLE}[variant.red]"));
    skipping("red").ran().fails().says("no earlier build of variant `red`");
    fs::remove_file(frozen_dir(&built).join("target/app/app")).unwrap();
    skipping("plain").ran().fails().says("has changed since it was frozen");
    project.configure(&format!("{CLI_TABLE}[build]\nfeatures = ['extra']"));
    skipping("plain").ran().fails().says("no earlier build of the default variant");
    assert_eq!(builds(&project), 1);
}

#[test]
fn a_built_cli_must_be_the_one_that_the_app_packages() {
    let project = stand_in::project();
    project.configure("[cli]\npackage = 'tool'");
    script(&project, "src-tauri/bin/tool", "stale");
    probe(&project, &["plain"]).ran().fails().says("the CLI is not the one that the app packages");
    assert_eq!(entries(&project.root.join("target/native-e2e/frozen")).len(), 0);

    project.configure(CLI_TABLE);
    probe(&project, &["plain"]).ran().passes();
    assert_eq!(
        files(&frozen_dir(&answer(&project, "plain"))),
        ["native-e2e-pair.json", "target/app/.cargo-lock", "target/app/app", "target/app/bin/tool"]
    );
}

#[test]
fn killing_the_runner_during_a_build_leaves_no_process_and_no_lock() {
    let project = stand_in::project();
    let stuck = r#"fn main() {
        let daemon = "trap '' TERM; touch \"$PROBE_MAILBOX/building\"; exec sleep 600";
        std::process::Command::new("setsid").args(["sh", "-c", daemon]).status().unwrap();
    }"#;
    project.write("src-tauri/build.rs", stuck);
    let start = || {
        let mut command = probe(&project, &["plain"]);
        Background::start(command.env("NEXTEST_RUN_ID", "one"))
    };
    let mut runner = start();
    runner.word(&project, "building");
    assert!(project.processes().iter().any(|line| line.contains("build --package app")));
    drop(runner);
    wait_for(Duration::from_secs(30), || project.processes().is_empty().then_some(()));
    project.assert_nothing_is_left();

    project.write("src-tauri/build.rs", "fn main() {}");
    start().finish().passes();
}

#[test]
fn a_build_is_off_the_clock_of_a_wait() {
    let project = stand_in::project();
    edit(&project, "src-tauri/tauri.conf.json", "echo", "sleep 3; echo");
    let mut waits = project.probe(&["waits_for_a_cli_that_is_not_built_yet"]);
    waits.env_remove("CARGO_TARGET_DIR").ran().passes();
}
