//! `NATIVE_E2E_HOME`: where it may be, and who has it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::background::{Background, signal};
use crate::support::{Project, RunToEnd};

const LOCK: &str = ".native-e2e-lock.json";

fn in_home(project: &Project, test: &str, home: &Path) -> Command {
    let mut probe = project.probe(&[test]);
    probe.env("NATIVE_E2E_HOME", home);
    probe
}

/// Every name, size and modification time in the project and its temporary folder.
fn snapshot(project: &Project) -> String {
    let mut find = project.command("find");
    find.arg(&project.root).arg(project.temp()).args(["-printf", "%p %s %T@\n"]).ran().stdout
}

fn staying(project: &Project) -> (Background, PathBuf, PathBuf) {
    let home = project.temp().join("native-e2e-kept");
    let mut run = Background::start(&mut in_home(project, "stays_alone", &home));
    let state = Path::new(run.up(project)["home"].as_str().unwrap()).join("state.txt");
    (run, home, state)
}

#[test]
fn homes_stay_after_a_pass_until_the_next_run_and_nothing_else_is_removed() {
    let project = Project::new();
    for given in [
        project.temp().join("native-e2e-look/deeper"),
        ".tmp/native-e2e".into(),
        "e2e/../.tmp/native-e2e/a".into(),
    ] {
        let home = project.root.join(&given);
        in_home(&project, "outcomes::passes", &given).ran().passes();
        assert!(home.join("outcomes.passes/home").is_dir() && !home.join(LOCK).exists());

        fs::create_dir(home.join("my notes")).unwrap();
        in_home(&project, "one_case", &given).ran().passes().omits("stale");
        assert!(!home.join("outcomes.passes").exists() && home.join("my notes").exists());
    }
}

#[test]
fn an_unsafe_home_is_refused_and_nothing_on_disk_changes() {
    let project = Project::new();
    let (temp, precious) = (project.temp(), project.root.join("precious"));
    project.write("precious/thesis/.native-e2e-run", "looks like ours");
    project.write(".tmp/other/file", "");
    symlink(&precious, temp.join("native-e2e-link")).unwrap();
    symlink(&precious, project.root.join(".tmp/native-e2e")).unwrap();
    symlink(temp.join("not yet"), temp.join("native-e2e-dangling")).unwrap();
    fs::write(temp.join("native-e2e-file"), "").unwrap();

    let before = snapshot(&project);
    let in_temp = [
        "",
        "other",
        "other/native-e2e-x",
        "native-e2e-x/..",
        "native-e2e-x/../other",
        "native-e2e-link",
        "native-e2e-link/new",
        "missing/../native-e2e-link",
        "native-e2e-dangling",
        "native-e2e-file",
    ];
    let in_root = [".", "precious", ".tmp", ".tmp/native-e2e", ".tmp/native-e2e-not", "native-e2e"];
    for home in in_temp.map(|name| temp.join(name)).into_iter().chain(in_root.map(PathBuf::from)) {
        in_home(&project, "outcomes::passes", &home).ran().fails().says("NATIVE_E2E_HOME leads to");
        assert_eq!(snapshot(&project), before, "{home:?}");
    }
}

#[test]
fn second_run_on_the_same_home_is_refused() {
    let project = Project::new();
    let (mut first, home, state) = staying(&project);
    let lock: Value = serde_json::from_slice(&fs::read(home.join(LOCK)).unwrap()).unwrap();
    assert_eq!(lock["pid"], first.pid());
    assert!(lock["run"].is_string() && lock["start"].is_u64(), "{lock}");

    let before = snapshot(&project);
    in_home(&project, "outcomes::passes", &home)
        .ran()
        .fails()
        .says(&format!("(pid {}) is using", first.pid()));
    assert_eq!(snapshot(&project), before);
    first.let_go(&project).passes();
    assert!(state.exists());
}

#[test]
fn a_stale_lock_is_reported_and_taken_over() {
    let project = Project::new();
    let (mut crashed, home, state) = staying(&project);
    signal("KILL", &crashed.pid().to_string());
    crashed.finish();

    // The number now belongs to a live process, but one that started at another time.
    let mut lock: Value = serde_json::from_slice(&fs::read(home.join(LOCK)).unwrap()).unwrap();
    (lock["pid"], lock["start"]) = (std::process::id().into(), 1.into());
    fs::write(home.join(LOCK), lock.to_string()).unwrap();

    in_home(&project, "outcomes::passes", &home).ran().passes().says("from a stale lock");
    assert!(!state.exists() && !home.join(LOCK).exists());
}

#[test]
fn a_malformed_lock_stops_the_run_and_stays() {
    let project = Project::new();
    for text in ["", "{ \"pid\": ", r#"{"version":2,"run":"a","pid":1,"start":1,"idle":true}"#] {
        project.write(&format!(".tmp/native-e2e/{LOCK}"), text);
        let before = snapshot(&project);
        in_home(&project, "outcomes::passes", ".tmp/native-e2e".as_ref())
            .ran()
            .fails()
            .says("is not one that this release wrote");
        assert_eq!(snapshot(&project), before);
    }
}

#[test]
fn a_lock_that_became_someone_elses_is_not_released() {
    let project = Project::new();
    let (mut run, home, _) = staying(&project);
    let foreign = r#"{"version":1,"run":"theirs","pid":1,"start":1}"#;
    fs::write(home.join(LOCK), foreign).unwrap();
    run.let_go(&project).says("was left in place");
    assert_eq!(fs::read_to_string(home.join(LOCK)).unwrap(), foreign);
}

#[test]
fn a_run_whose_pid_cannot_be_seen_from_here_keeps_its_home() {
    let project = Project::new();
    let (_running, home, state) = staying(&project);
    // As the lock of a run in another container looks.
    fs::write(home.join(LOCK), r#"{"version":1,"run":"theirs","pid":7,"start":1}"#).unwrap();
    in_home(&project, "outcomes::passes", &home).ran().fails().says("run theirs (pid 7) is using");
    assert!(state.exists());
}
