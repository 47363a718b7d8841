//! `native-e2e report`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::{last_run, outcomes, page, run_json};
use crate::background::wait_for;
use crate::support::{Project, RunToEnd, repository};

/// A copy of a report in version 1 of the formats, which every release must open.
fn sample(project: &Project, name: &str) -> PathBuf {
    let (from, to) = (repository().join("selftest/report-v1"), project.root.join(name));
    Command::new("cp").arg("-r").arg(from).arg(&to).ran().passes();
    to
}

fn edit(path: PathBuf, change: impl Fn(String) -> String) {
    let before = fs::read_to_string(&path).unwrap();
    let after = change(before.clone());
    assert_ne!(before, after);
    fs::write(path, after).unwrap();
}

#[test]
fn the_last_run_is_printed_and_opened_only_on_a_desktop() {
    let project = Project::new();
    let path = project.path_with(["mv"]);
    // An opener that stays, as a browser does, until the test's folder goes.
    let opener = r#"cd "$PROBE_MAILBOX"; echo "$1" >> draft; mv draft opened; read -r _ < hold"#;
    project.script("bin/xdg-open", opener);
    Command::new("mkfifo").arg(project.mailbox().join("hold")).ran().passes();
    let report = || {
        let mut command = project.program(&["report"]);
        command.env("PATH", &path);
        command
    };
    report().ran().fails().says("no run has left a report").says("run the tests first");

    project.run(&["outcomes::passes"]).passes();
    report().ran().passes().says("1 passed");
    project.run(&["outcomes::panics"]).fails();
    let expected = format!("{}\n", last_run(&project).join("index.html").display());
    let ran = report().env("DISPLAY", "only its presence matters").ran();
    assert_eq!(ran.passes().says("1 failed").stdout, expected);
    let opened = || fs::read_to_string(project.mailbox().join("opened")).ok();
    assert_eq!(wait_for(Duration::from_secs(60), opened), Some(expected));
    fs::write(project.mailbox().join("hold"), "\n").unwrap();
}

#[test]
fn shards_merge_with_their_evidence_and_merge_again() {
    let project = Project::new();
    for (shard, test) in [("one", "outcomes::panics"), ("two", "outcomes::passes")] {
        project.run(&[test]);
        fs::rename(last_run(&project), project.root.join(shard)).unwrap();
    }
    let merge = |args: &[&str]| project.program(&["report"]).args(args).ran();
    merge(&["one", "two"]).fails().says("say where, with `--out DIR`");
    merge(&["one", "two", "--out", "one"]).fails().says("one is not empty; nothing was written");
    merge(&["one", "one/run.json", "--out", "both"]).fails().says("both hold run");
    merge(&["one", "two", "--out", "both"]).passes().says("1 failed, 1 passed").omits("warning");
    fs::remove_dir_all(project.root.join("one")).unwrap();

    project.run(&["options::ignored"]).passes();
    merge(&["target/native-e2e/last", "both", "--out", "all"]).passes();
    let all = project.root.join("all");
    let report = run_json(&all);
    assert_eq!(
        outcomes(&report),
        ["options::ignored ignored", "outcomes::panics failed", "outcomes::passes passed"]
    );
    assert_eq!([0, 1, 2].map(|index| &report["tests"][index]["run"]), [0, 1, 2]);
    assert!(page(&all).contains("printed by the panic"));
}

#[test]
fn shards_that_ran_other_builds_or_the_same_test_are_pointed_out() {
    let project = Project::new();
    let hash = run_json(&sample(&project, "one"))["runs"][0]["artifacts"][0]["sha256"].clone();
    edit(sample(&project, "two").join("run.json"), |text| {
        text.replace("5a3b1c00", "77777777").replace(hash.as_str().unwrap(), &"f".repeat(64))
    });
    let ran = project.program(&["report", "one", "two", "--out", "both"]).ran();
    let page = page(&project.root.join("both"));
    for text in [
        "the runs differ in the app of e2e: ",
        "ffffffffffff in 77777777",
        "agents::spawns of e2e/desk is in more than one run: 5a3b1c00, 77777777",
    ] {
        ran.passes().says(text);
        assert!(page.contains(text));
    }
    ran.omits("cli of e2e").omits("claude_replies");
}

#[test]
fn a_version_1_report_opens_also_as_windows_saves_it() {
    let project = Project::new();
    let (clean, saved) = (sample(&project, "clean"), sample(&project, "saved"));
    for file in ["run.json", "agents.spawns/journal.jsonl"] {
        edit(saved.join(file), |text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    for name in ["clean", "saved"] {
        let ran = project.program(&["report", name]).ran();
        ran.passes()
            .says("1 failed, 1 unfinished, 1 retried, 1 known failure, 1 passed, 1 ignored");
    }
    let shown = page(&clean);
    assert_eq!(shown, page(&saved));
    for text in [
        "spawn an agent",
        "spawn_agent",
        "agent is undefined",
        "4096 bytes from `app`",
        "modal-backdrop",
    ] {
        assert!(shown.contains(text), "no {text}");
    }
    assert!(!shown.contains("could not be read"));
}

#[test]
fn a_broken_or_newer_report_is_refused_and_nothing_is_written() {
    let project = Project::new();
    let (run, journal) = ("run.json", "agents.spawns/journal.jsonl");
    let cases = [
        (
            run,
            r#""version": 1"#,
            r#""version": 2"#,
            "run.json has version 2, and this release reads version 1",
        ),
        (run, r#""totals""#, "", "run.json is not a whole report: key must be a string at line"),
        (run, r#""passed","#, r#""fine","#, "unknown variant `fine`"),
        (run, r#""run": 0"#, r#""run": 1"#, "is of a run that is not listed"),
        (run, r#""agents.spawns""#, r#""../e2e""#, r#"the evidence "../e2e" is not in its folder"#),
        (journal, r#""version":1"#, r#""version":7"#, "journal.jsonl has version 7"),
        (journal, "begin", "", "journal.jsonl is not a journal"),
    ];
    for (number, (file, from, to, problem)) in cases.into_iter().enumerate() {
        let name = number.to_string();
        edit(sample(&project, &name).join(file), |text| text.replace(from, to));
        project.program(&["report", &name, "--out", "out"]).ran().fails().says(problem);
    }
    project
        .program(&["report", "e2e", "--out", "out"])
        .ran()
        .fails()
        .says("e2e/run.json is not there");
    assert!(!project.root.join("out").exists());
}

#[test]
fn a_shard_cannot_bring_a_file_of_this_machine_into_the_report() {
    let project = Project::new();
    let private = project.write("private.txt", "not for the report");
    let evidence = sample(&project, "shard").join("agents.spawns");
    symlink(&private, evidence.join("link")).unwrap();
    edit(evidence.join("journal.jsonl"), |text| {
        let files = ["link", "../../private.txt", private.to_str().unwrap()];
        let entry =
            |file| format!(r#"{{"micros":1,"event":"attachment","name":"n","file":"{file}"}}"#);
        text + &files.map(entry).join("\n")
    });
    project.program(&["report", "shard", "--out", "out"]).ran().passes();
    project.program(&["report", "shard"]).ran().passes();
    for dir in ["shard", "out"] {
        let page = page(&project.root.join(dir));
        assert!(
            !page.contains("not for the report")
                && page.matches("is missing</span></p>").count() == 3
        );
    }
}
