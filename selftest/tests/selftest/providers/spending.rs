//! Nothing is spent by accident, past a budget, or twice.

use std::fs;

use super::{acme, assert_no_key_in, cell};
use crate::background::Background;
use crate::nextest::nextest;
use crate::support::RunToEnd;
use crate::tools::Live;

#[test]
fn with_something_missing_a_test_is_blocked_before_any_prompt() {
    let project = acme("pass-if-set = ['ACME_EXTRA']\n");
    project.reconfigure("['model']", "['model', 'workspace']");
    let mut bare = project.probe(&["paid::replies::acme", "paid::excused"]);
    let ran = bare.env("NATIVE_E2E_REAL_ACME", "1").env("HOME", project.temp()).ran();
    ran.fails().says("0 passed; 3 failed").says("`acme` is blocked").omits("ACME_EXTRA");
    for missing in ["`acme-cli`", "ACME_KEY", "no default model", "_WORKSPACE", ".acme/auth.json"] {
        ran.says(missing);
    }
    for name in ["replies::acme", "excused_by_a_panic", "excused_as_known"] {
        assert_eq!(cell(&project.last_run(), name)["status"], "blocked");
    }
    let with = |folder| project.paid(&["replies::acme"]).env("NATIVE_E2E_WORKSPACE", folder).ran();
    with("nowhere").fails().says("nowhere is not a folder");
    assert_eq!(project.calls(), [""; 0]);
    with("e2e").passes();
}

#[test]
fn a_preflight_comes_first_and_can_be_all() {
    let project = acme("preflight = ['acme-cli', 'status', '{model}']\n");
    let status = |code| fs::write(project.mailbox().join("status"), code).unwrap();
    status("1");
    let ran = project.paid(&["replies::acme"]).ran();
    assert_no_key_in(&ran.fails().says("logged in to small? [redacted]").text());
    assert_eq!(cell(&project.last_run(), "replies::acme")["status"], "blocked");

    status("0");
    let mut only = project.paid(&["replies::acme", "paid::excused"]);
    let ran = only.env("NATIVE_E2E_PREFLIGHT_ONLY", "1").ran();
    ran.passes().says("0 passed; 0 failed; 3 ignored").says("preflight passed");
    assert_eq!(cell(&project.last_run(), "replies::acme")["status"], "not_run");
    assert_eq!(project.calls(), ["status"; 4]);

    project.paid(&["replies::acme"]).ran().passes();
    assert_eq!(project.calls()[4..], ["status", "answer"]);
}

#[test]
fn nextest_shows_no_pass_for_a_test_that_had_only_its_preflight() {
    let project = acme("preflight = ['acme-cli', 'status']\n");
    fs::write(project.mailbox().join("status"), "0").unwrap();
    let mut only = project.equip(nextest(&project, &["replies::acme"]));
    let ran = only.env("NATIVE_E2E_PREFLIGHT_ONLY", "1").ran();
    ran.fails().says("0 passed, 1 failed").says("preflight passed").says("`cargo test`");
    assert_eq!(cell(&project.last_run(), "replies::acme")["status"], "not_run");
    assert_eq!(project.calls(), ["status"]);
}

#[test]
fn a_misspelt_opt_in_is_pointed_out() {
    let project = acme("");
    let run = |variable| project.probe(&["paid::outsider"]).env(variable, "1").ran();
    run("NATIVE_E2E_REAL_ACEM").fails().says("did you mean `NATIVE_E2E_REAL_ACME`?");
    run("NATIVE_E2E_REAL_OPENAI").fails().says("did you mean `NATIVE_E2E_REAL_OPEN_AI`?");
    // This one may be another binary's, so only the report can be sure.
    run("NATIVE_E2E_REAL_GEMINI").passes().says("warning: NATIVE_E2E_REAL_GEMINI opts in to no");
    let matrix = fs::read_to_string(project.last_run().join("matrix.md")).unwrap();
    assert!(matrix.contains("NATIVE_E2E_REAL_GEMINI opts in to no provider of this run"));

    project.configure("[provider.acem]");
    run("NATIVE_E2E_REAL_ACEM").passes().omits("warning");
}

#[test]
fn budgets_hold_for_a_test_and_across_the_processes_of_a_run() {
    let project = acme("turns-per-run = 4\n");
    let ran = project.equip(nextest(&project, &["paid::greedy"])).ran();
    ran.fails().says("turns-per-test`, which is 3").says("turns-per-run`, which is 4");
    assert_eq!(project.calls().len(), 4);
    let mut cells = ["a", "b", "c"].map(|nth| {
        let cell = cell(&project.last_run(), &format!("greedy::acme_{nth}"));
        format!("{} {}", cell["turns"].as_array().unwrap().len(), cell["status"].as_str().unwrap())
    });
    cells.sort();
    assert_eq!(cells, ["0 blocked", "1 failed", "3 failed"]);
}

#[test]
fn nextest_replays_nothing_and_a_new_run_may() {
    let project = acme("");
    let run = |args: &[&str]| project.equip(nextest(&project, args)).ran();
    for count in 1..=2 {
        run(&["acme_receipt", "--retries=2"]).fails().says("is not run twice in one run");
        assert_eq!(project.calls().len(), count);
        assert_eq!(cell(&project.last_run(), "unproven::acme_receipt")["status"], "uncertain");
    }
    run(&["replies::acme", "--stress-count=2"]).fails().says("is not run twice in one run");
    assert_eq!(project.calls().len(), 3);
}

#[test]
fn paid_tests_of_two_checkouts_take_turns() {
    let (one, other) = (acme(""), acme(""));
    let mut first = Background::start(&mut one.paid(&["paid::stays"]));
    first.up(&one);
    let mut second = Live::start(other.paid(&["replies::acme"]));
    second.line_with("waits for another real-provider test");
    other.run(&["paid::outsider"]).passes();
    assert_eq!(other.calls(), [""; 0]);
    first.let_go(&one).passes();
    second.finish().passes();
    assert_eq!(other.calls(), ["answer"]);
}
