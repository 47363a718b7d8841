use std::fs;

use serde_json::{Value, json};

use super::{BLANK, DRAWS_NOTHING, THROWN, THROWS_AT_START, read, sudo};
use crate::support::{Project, Ran, RunToEnd};

fn report(ran: &Ran) -> Value {
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.text()))
}

/// The names of the checks that ended so.
fn named(report: &Value, status: &str) -> String {
    let checks = report["checks"].as_array().unwrap().iter();
    let checks = checks.filter(|check| check["status"] == status);
    checks.map(|check| check["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn launches_the_real_app_and_leaves_nothing() {
    let project = Project::with_desk();
    let report = report(project.program(&["doctor", "--json"]).ran().passes());
    assert_eq!(named(&report, "ok"), "project cargo libraries driver display bus launch");
    assert_eq!(
        [&report["version"], &report["ok"], &report["install"]],
        [&json!(1), &json!(true), &Value::Null]
    );
    project.assert_nothing_is_left();
}

#[test]
fn an_app_that_throws_at_start_or_draws_nothing_fails_the_launch() {
    let project = Project::new();
    let draws_and_throws = format!("<h1>Notes</h1>{THROWS_AT_START}");
    for (body, said) in
        [(THROWS_AT_START, THROWN), (&draws_and_throws, THROWN), (DRAWS_NOTHING, BLANK)]
    {
        project.show_in_shell(body);
        project.program(&["doctor"]).ran().fails().says("FAILED launch").says(said);
    }
}

#[test]
fn a_dry_run_builds_and_freezes_but_only_a_real_one_starts_the_app() {
    let project = Project::new();
    project
        .script("e2e/source", "echo no window today >&2; : > \"$PROBE_MAILBOX/started\"; exit 3");
    project.configure("[build]\ncommand = ['cp', 'source', 'built']\nartifact = 'built'");
    let started = project.mailbox().join("started");

    let frozen = project.root.join("target/native-e2e/frozen");
    let ran = project.program(&["doctor", "--dry-run"]).ran();
    ran.passes().says(&format!("ok launch dry run, stopped before starting {}", frozen.display()));
    assert!(!started.exists());
    project.assert_nothing_is_left();

    let ran = project.program(&["doctor"]).ran();
    ran.fails().says("FAILED launch the app exited (exit status: 3)").says("no window today");
    assert!(started.exists());
}

#[test]
fn a_dry_run_starts_a_display_for_its_launch() {
    let project = Project::new();
    let path = project.path_without(&["Xvfb"]);
    let real = super::installed("Xvfb");
    project.script(
        "bin/Xvfb",
        &format!("echo start >> {:?}; exec {real:?} \"$@\"", project.mailbox().join("log")),
    );
    let mut doctor = project.program(&["doctor", "--dry-run"]);
    doctor.env("PATH", path).env("NATIVE_E2E_APP", project.script("app", "exit 3"));
    doctor.ran().passes().says("skipped cargo NATIVE_E2E_APP is set");
    assert_eq!(read(project.mailbox().join("log")), "start\nstart\n");
}

#[test]
fn all_that_is_missing_is_in_one_install_line() {
    let project = Project::with_desk();
    let path = project.path_without(&["Xvfb", "WebKitWebDriver"]);
    let doctor = |args| {
        let mut doctor = project.program(args);
        doctor
            .env("PATH", &path)
            .env("PKG_CONFIG_LIBDIR", &path)
            .env_remove("PKG_CONFIG_PATH")
            .ran()
    };
    let line = format!(
        "{0}apt-get update && {0}apt-get install -y --no-install-recommends \
         libwebkit2gtk-4.1-dev webkit2gtk-driver xvfb",
        sudo()
    );
    doctor(&["doctor"]).fails().says("FAILED display not found: Xvfb").says(&line);

    let report = report(doctor(&["doctor", "--json"]).fails());
    assert_eq!(named(&report, "failed"), "libraries driver display");
    assert_eq!(named(&report, "skipped"), "launch");
    assert_eq!(report["install"], line);
}

#[test]
fn programs_that_are_there_but_do_not_work_fail_with_their_own_words() {
    let project = Project::new();
    let broken = ["WebKitWebDriver", "openbox", "dbus-daemon"];
    let path = project.path_without(&[&broken[..], &["cargo"]].concat());
    for name in broken {
        project.script(&format!("bin/{name}"), &format!("echo {name} is broken >&2; exit 1"));
    }
    project.script("bin/cargo", "echo cargo 1.63.0");
    let ran = project.program(&["doctor"]).env("PATH", path).ran();
    ran.fails().says("cargo 1.63.0 is older than").omits("apt-get");
    for name in broken {
        ran.says(&format!("{name} is broken"));
    }
    project.assert_nothing_is_left();
}

#[test]
fn outside_a_project_the_machine_is_checked_and_nothing_is_written() {
    let project = Project::new();
    let ran = project.program(&["doctor", "--json"]).current_dir(project.mailbox()).ran();
    assert_eq!(named(&report(ran.passes()), "skipped"), "project launch");
    assert_eq!(fs::read_dir(project.mailbox()).unwrap().count(), 0);
    project.assert_nothing_is_left();
}

#[test]
fn a_wrong_setting_is_a_failed_check_in_json_too() {
    let project = Project::new();
    project.configure("[app]\nredy = 'main'");
    let ran = project.program(&["doctor", "--json"]).ran();
    assert_eq!(named(&report(ran.fails().says("native-e2e.toml:4:1")), "failed"), "project");
}

#[test]
fn of_several_test_crates_one_must_be_chosen() {
    let project = Project::new();
    project.write("more/Cargo.toml", "[dev-dependencies]\nharness = { package = 'native-e2e' }");
    project.write("more/tests/app.rs", "");
    project.write("Cargo.toml", "[workspace.dependencies]\nnative-e2e = '0.1'");
    project.program(&["doctor"]).ran().fails().says("found 2 test crates").says("`--dir`");

    let chosen = format!("tests in {}\n", project.root.join("more").display());
    project.program(&["doctor", "--dir", "more"]).ran().passes().says(&chosen);
    project.program(&["doctor"]).current_dir(project.root.join("more/tests")).ran().says(&chosen);
}

#[test]
fn leaves_the_homes_that_tests_have_kept() {
    let project = Project::new();
    project.probe(&["outcomes::passes"]).env("NATIVE_E2E_HOME", ".tmp/native-e2e").ran().passes();
    project.program(&["doctor", "--dry-run"]).env("NATIVE_E2E_HOME", ".tmp/native-e2e").ran();
    assert!(project.root.join(".tmp/native-e2e/outcomes.passes/home").is_dir());
}
