//! What counts as proof, and what the matrix then says.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use super::{acme, cell, report};
use crate::nextest::nextest;
use crate::support::{Project, RunToEnd, copy_program};
use crate::tools::{around_the_probe, cargo_test};

#[test]
fn only_a_proven_reply_passes_for_real() {
    let project = acme("turns-per-run = 50\n");
    let left_out = ["greedy", "stays", "shows", "spills", "renews", "too_short"];
    let ran = project.paid(&["paid::"]).args(left_out.map(|name| format!("--skip={name}"))).ran();
    ran.fails().says("turn 1 has no proven reply, and is not replayed");
    let run = project.last_run();
    for (name, status, reason) in [
        ("replies::acme", "passed_for_real", ""),
        ("replies::open_ai", "not_run", "needs NATIVE_E2E_REAL_OPEN_AI=1"),
        ("greedy::acme_a", "not_run", ""),
        ("unproven::acme_echo", "failed", "a reply with no marker of its own: > Repeat"),
        ("unproven::acme_receipt", "uncertain", "has not replied"),
        ("unproven::acme_earlier", "uncertain", "has not replied"),
        ("unproven::acme_error", "failed", "over quota"),
        ("unproven::acme_twice", "failed", "got it 2 times"),
        ("unproven::acme_other_model", "failed", "\"acme-large-1\" replied"),
        ("tries_again", "uncertain", "turn 1 of acme has no proven reply"),
        ("drops_its_turn", "uncertain", "is not replayed"),
        ("excused_by_a_panic", "failed", "turn 1 of acme has no proven reply"),
        ("excused_as_known", "failed", "over quota"),
        ("asks_nothing", "fixture_only", "without a proven reply"),
        ("beside_a_mock", "fixture_only", "it used a mock"),
        ("impostor", "failed", "`acme-cli` is a real provider's name"),
    ] {
        let cell = cell(&run, name);
        assert_eq!(cell["status"], status, "{cell:#}");
        assert!(cell["reason"].as_str().unwrap_or_default().contains(reason), "{cell:#}");
    }

    let proven = cell(&run, "replies::acme");
    let text = |key: &str| proven["turns"][0][key].as_str().unwrap();
    assert!(text("request").contains(text("marker")) && text("session").contains("-session-"));
    assert_eq!(text("reply"), format!("CANARY-reply {}", text("marker")));
    assert_eq!(text("model"), "acme-small-1");
    assert_eq!(proven["home_length"], 240);
    assert_eq!(proven["turns"][0]["cwd"], json!({ "path": "{home}/project", "units": 248 }));

    let markdown = fs::read_to_string(run.join("matrix.md")).unwrap();
    for line in [
        "| Case | acme | open-ai | parrot (mock) |",
        "| selftest/probe paid::replies | passed for real | not run |  |",
        "| selftest/probe paid::beside_a_mock | fixture only |  | fixture only |",
        "| selftest/probe paid::unproven how=receipt | uncertain |  |  |",
    ] {
        assert!(markdown.lines().any(|it| it == line), "{markdown}");
    }
    let page = fs::read_to_string(run.join("index.html")).unwrap();
    assert!(page.contains(r#"data-status="passed for real""#) && page.contains(text("reply")));
}

#[test]
fn a_matrix_is_accepted_whole_or_said_to_be_partial() {
    let project = acme("");
    let accept = |args: &[&str], partial| {
        let mut command = project.program(&["report", "--accept"]);
        command.args(args).env("NATIVE_E2E_ALLOW_PARTIAL", partial).ran()
    };
    // Each shard knows of these two cases alone, as a suite would that has no others.
    let shard = |name: &str, test: &str| {
        project.paid(&[test]).ran();
        let (run, mut json) = (project.root.join(name), report(&project.last_run()));
        let is_kept = |cell: &Value| {
            ["paid::replies::acme", "paid::stays"].iter().any(|name| cell["name"] == *name)
        };
        json["matrix"].as_array_mut().unwrap().retain(is_kept);
        fs::rename(project.last_run(), &run).unwrap();
        fs::write(run.join("run.json"), json.to_string()).unwrap();
    };
    fs::write(project.mailbox().join("go"), "").unwrap();
    shard("one", "replies::acme");
    shard("two", "paid::stays");
    accept(&["one"], "0").fails().says("incomplete").says("NATIVE_E2E_ALLOW_PARTIAL=1");
    accept(&["one"], "1").passes().says("partial: 1 of 2 passed for real").says("as partial");
    let both = accept(&["one", "two", "--out", "both"], "0");
    both.passes().says("complete: 2 of 2 passed for real").omits("partial");

    shard("cut", "artifacts::keeps_its_home");
    accept(&["both", "cut", "--out", "short"], "0")
        .fails()
        .says("2 of 2 passed for real, and a test");

    // A pass in one run does not undo a failure in another.
    project.script("bin/acme-cli", "exit 1");
    shard("three", "paid::stays");
    accept(&["three", "both", "--out", "all"], "1").fails().says("| uncertain |");

    let empty = crate::support::repository().join("selftest/report-v1/run.json");
    fs::copy(empty, project.root.join("one/run.json")).unwrap();
    accept(&["one"], "0").fails().says("0 of 0");
}

/// A test binary that has no provider, and takes the project for its own.
fn second_binary(project: &Project) -> PathBuf {
    let built = cargo_test(project, &["--test=second", "--no-run", "--message-format=json"]).ran();
    let mut messages = built.passes().stdout.lines().map(|line| line.parse::<Value>().unwrap());
    let second = messages.rfind(|it| it["target"]["name"] == "second").unwrap();
    copy_program(second["executable"].as_str().unwrap().as_ref(), &project.root.join("second"));
    project.script("wrapper", r#"unset CARGO_PKG_NAME; exec "${0%/*}/second" "$@""#)
}

#[test]
fn under_nextest_a_binary_that_was_only_listed_is_in_the_matrix() {
    let project = Project::new();
    let mut command = nextest(&project, &["-E", "test(=plain)"]);
    let list = project.root.join("e2e/binaries.json");
    let mut binaries: Value = fs::read_to_string(&list).unwrap().parse().unwrap();
    let mut entry = binaries["rust-binaries"]["selftest::probe"].clone();
    (entry["binary-id"], entry["binary-name"]) = ("selftest::second".into(), "second".into());
    entry["binary-path"] = json!(second_binary(&project));
    binaries["rust-binaries"]["selftest::second"] = entry;
    fs::write(list, binaries.to_string()).unwrap();

    command.ran().passes();
    assert_eq!(cell(&project.last_run(), "replies::open_ai")["status"], "not_run");
}

#[test]
fn under_cargo_so_is_one_whose_tests_were_all_filtered_out() {
    let project = Project::new();
    // Whatever is named `cargo` owns the run of the binaries that it starts.
    let cargo = project.root.join("cargo");
    copy_program(&fs::canonicalize("/bin/sh").unwrap(), &cargo);
    let second = second_binary(&project);
    for script in [r#""$PROBE" no_such_test; "$0" plain; :"#, r#""$0" plain; "$PROBE" no_such; :"#]
    {
        let mut command = around_the_probe(&project, cargo.to_str().unwrap());
        command.args(["-c", script]).arg(&second).ran().passes().says("1 passed");
        assert_eq!(cell(&project.last_run(), "replies::open_ai")["status"], "not_run");
    }
}

#[test]
fn evidence_is_private_and_git_does_not_see_it() {
    let project = acme("");
    let git = |args: &[&str]| Command::new("git").current_dir(&project.root).args(args).ran();
    git(&["init", "--quiet"]).passes();
    let mut command = project.paid(&["replies::acme"]);
    command.env("NATIVE_E2E_HOME", ".tmp/native-e2e").ran().passes();
    project.program(&["report", "target/native-e2e/last", "--out", "merged"]).ran().passes();
    for folder in [project.last_run(), project.root.join("merged")] {
        assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    }
    let status = git(&["status", "--porcelain", "--untracked-files=all"]);
    status.says("e2e/native-e2e.toml").omits("/runs/").omits("merged").omits("chats");
}

#[test]
fn a_home_cannot_be_shorter_than_its_folder() {
    let project = Project::new();
    project.run(&["too_short_a_home"]).fails().says("`home_length` is 5, and");
    project.assert_nothing_is_left();
}
