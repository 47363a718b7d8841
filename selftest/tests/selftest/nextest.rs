//! The probe under the real cargo-nextest.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::json;

use crate::support::{Project, RunToEnd, desk_config, repository};
use crate::tools::{Live, wait_for};

/// Offers the probe to nextest as a test binary that is already built, with our own profile.
pub fn nextest(project: &Project, args: &[&str]) -> Command {
    let manifest =
        "[package]\nname = 'selftest'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]";
    project.write("e2e/Cargo.toml", manifest);
    project.write("e2e/lib.rs", "");
    let profile = fs::read_to_string(repository().join(".config/nextest.toml")).unwrap();
    project.write("e2e/.config/nextest.toml", &profile);
    let cargo = |args: &[&str]| {
        let mut command = project.command(env!("CARGO"));
        command.args(args).current_dir(project.root.join("e2e")).env_remove("CARGO_TARGET_DIR");
        command
    };
    let metadata: serde_json::Value =
        cargo(&["metadata", "--format-version=1"]).ran().passes().stdout.parse().unwrap();
    let binaries = json!({
        "rust-build-meta": {
            "target-directory": metadata["target_directory"],
            "base-output-directories": [],
            "non-test-binaries": {},
            "linked-paths": [],
        },
        "rust-binaries": { "selftest::probe": {
            "binary-id": "selftest::probe",
            "binary-name": "probe",
            "package-id": metadata["packages"][0]["id"],
            "kind": "test",
            "binary-path": project.probe(&[]).get_program().to_str(),
            "build-platform": "target",
        } },
    });
    project.write("e2e/binaries.json", &binaries.to_string());
    let mut command = cargo(&["nextest", "run", "--binaries-metadata=binaries.json"]);
    command.args(["--color=never", "--test-threads=2", "--no-fail-fast"]).args(args);
    command
}

#[test]
fn listing_leaves_nothing() {
    let project = Project::new();
    let mut list = project.command(nextest(&project, &[]).get_program());
    list.args(["nextest", "list", "--binaries-metadata=binaries.json"]);
    list.current_dir(project.root.join("e2e")).env_remove("CARGO_TARGET_DIR");
    list.ran().passes().says("apps::launches");
    assert!(!project.root.join("target").exists());
}

#[test]
fn one_build_serves_every_process_of_a_run() {
    let project = Project::new();
    // What stands in for the app exits at once, which shows that each test reached it.
    project.configure(
        "[build]\ncommand = ['sh', '-c', 'echo >> builds; cp /bin/true app']\nartifact = 'app'",
    );
    for run in 1..=2 {
        let ran = nextest(&project, &["runners::needs_the_build"]).ran();
        assert_eq!(
            ran.fails().text().matches("the app exited (exit status: 0)").count(),
            2,
            "{}",
            ran.text()
        );
        assert_eq!(fs::read(project.root.join("e2e/builds")).unwrap().len(), run);
    }
}

#[test]
fn a_serial_group_holds_across_processes() {
    let project = Project::new();
    let run = Live::start(nextest(&project, &["runners::in_series"]));
    let arrived =
        || ["left", "right"].iter().filter(|side| project.mailbox().join(side).exists()).count();
    let someone_queues = || {
        let table = fs::read_to_string("/proc/locks").unwrap();
        let locks = fs::read_dir(project.root.join("target/native-e2e/locks")).unwrap();
        locks.flatten().any(|lock| {
            let inode = format!(":{} ", lock.metadata().unwrap().ino());
            lock.file_name().to_string_lossy().starts_with("serial")
                && table.lines().any(|line| line.contains("->") && line.contains(&inode))
        })
    };
    wait_for("one test to run while the other queues", || arrived() == 1 && someone_queues());
    fs::write(project.mailbox().join("go"), "").unwrap();
    run.finish().passes().says("2 passed");
    project.assert_nothing_is_left();
}

#[test]
fn max_apps_holds_across_processes() {
    let project = Project::with_desk();
    project.configure(&format!("{}[run]\nmax-apps = 1", desk_config()));
    nextest(&project, &["runners::one_app"]).ran().passes().says("2 passed");
    project.assert_nothing_is_left();
}

#[test]
fn a_run_shares_one_claim_and_the_next_takes_it_over_quietly() {
    let project = Project::new();
    let home = project.temp().join("native-e2e-home");
    let run = |filters: &[&str]| {
        let mut command = nextest(&project, filters);
        command.arg("--success-output=immediate").env("NATIVE_E2E_HOME", &home);
        command.ran().passes().says("test result: ok").omits("stale").omits("left in place");
        ["options.meet.left", "options.meet.right", "flags.apple_pie"]
            .map(|name| home.join(name).is_dir())
    };
    // The two that meet hold the claim at the same time.
    assert_eq!(run(&["options::meet", "flags::apple_pie"]), [true, true, true]);
    assert_eq!(run(&["flags::apple_pie"]), [false, false, true]);
}

#[test]
fn a_gated_test_is_skipped_and_fails_if_forced_without_its_opt_in() {
    let project = Project::new();
    let ran = nextest(&project, &["gated::", "--status-level=skip"]).ran();
    ran.passes().says("1 test run: 1 passed");
    assert!(
        ran.stderr.lines().any(|line| line.contains("SKIP") && line.ends_with("gated::gate_below"))
    );

    let forced = ["gated::two", "--run-ignored=all"];
    let ran = nextest(&project, &forced).ran();
    ran.fails().says("0 passed, 2 failed").says("needs NATIVE_E2E_REAL_ACME=1").omits("ran with");
    let ran = nextest(&project, &forced).env("NATIVE_E2E_REAL_ACME", "1").ran();
    ran.fails().says("1 passed, 1 failed").says("needs NATIVE_E2E_REAL_OPEN_AI=1");
}

#[test]
fn a_forced_test_runs_if_its_opt_in_comes_after_the_listing() {
    let project = Project::new();
    let mut run = nextest(&project, &["gate_below", "--run-ignored=all", "--no-capture"]);
    project.write(
        "e2e/.config/nextest.toml",
        r#"experimental = ["setup-scripts"]
        scripts.setup.opt-in.command = ["sh", "-c", 'echo NATIVE_E2E_REAL_ACME=1 >> "$NEXTEST_ENV"']
        profile.default.scripts = [{ filter = "all()", setup = "opt-in" }]"#,
    );
    run.ran().passes().says(r#"ran with Some("acme")"#);
}

#[test]
fn the_ci_profile_writes_junit_with_the_failure_text() {
    let project = Project::new();
    nextest(&project, &["--profile=ci", "outcomes::passes", "outcomes::panics"]).ran().fails();
    let junit = fs::read_to_string(project.root.join("e2e/target/nextest/ci/junit.xml")).unwrap();
    for text in [
        r#"tests="2""#,
        r#"failures="1""#,
        r#"<testcase name="outcomes::passes""#,
        ": on purpose",
        "watch it:",
    ] {
        assert!(junit.contains(text), "expected {text:?} in:\n{junit}");
    }
}
