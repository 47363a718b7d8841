//! Outcomes, captured output, and the attribute's options.

use std::fs;

use crate::support::{Project, RunToEnd};

#[test]
fn a_test_that_launches_nothing_needs_no_program_and_leaves_nothing() {
    let project = Project::new();
    let ran = project.probe(&["outcomes::passes"]).env("PATH", "").ran();
    ran.passes().says("1 passed").omits("printed by the pass");
    project.assert_nothing_is_left();
}

#[test]
fn a_failure_shows_its_own_output_and_keeps_its_home() {
    let project = Project::new();
    let ran = project.run(&["outcomes::panics", "outcomes::passes"]);
    ran.fails().says("1 passed; 1 failed").says("probe/outcomes.rs:15: on purpose");
    ran.says("printed by the panic").omits("printed by the pass");
    assert_eq!(ran.note("step"), "the second half");
    assert_eq!(
        ran.note("watch it"),
        "NATIVE_E2E_WATCH=1 cargo test -p selftest -- --exact outcomes::panics"
    );
    assert_eq!(fs::read_to_string(ran.home().join("clue.txt")).unwrap(), "left behind");
    assert_eq!(project.sandboxes().len(), 1);
}

#[test]
fn any_error_fails_the_test() {
    let ran = Project::new().run(&["outcomes::returns_"]);
    ran.fails()
        .says("2 failed")
        .says("outcomes.rs:19: invalid digit found in string")
        .says(": of its own");
}

#[test]
fn a_process_that_ends_early_is_no_pass_and_harms_no_other_test() {
    let ran = Project::new().run(&["exits_with_success", "aborts", "outcomes::passes"]);
    ran.fails()
        .says("1 passed; 2 failed")
        .says("(exit status: 0) before its function returned")
        .says("SIGABRT");
}

#[test]
fn a_time_out_ends_a_busy_loop() {
    let project = Project::new();
    project.run(&["spins"]).fails().says("the test timed out after 300ms");
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn a_time_out_names_the_call_that_was_under_way() {
    let project = Project::new();
    let ran = project.run(&["waits_for_a_program"]);
    assert!(
        ran.fails()
            .note("during")
            .starts_with(r#"run sleep ["600"] (selftest/src/bin/probe/outcomes.rs:"#)
    );
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn captured_output_is_bounded_and_states_its_cut() {
    let ran = Project::new().run(&["floods"]);
    assert!(ran.stdout.len() < 3 << 20);
    assert!(
        ["first line", "bytes cut here", "last line"].iter().all(|text| ran.stdout.contains(text))
    );
}

#[test]
fn tests_run_side_by_side_in_processes_of_their_own() {
    let project = Project::new();
    project.run(&["options::meet", "--test-threads", "2"]).passes().says("2 passed");
    let pid = |side| fs::read_to_string(project.mailbox().join(side)).unwrap();
    assert_ne!(pid("left"), pid("right"));
}

#[test]
fn ignore_and_cfg_work_as_in_libtest() {
    let project = Project::new();
    project.run(&["options::ignored"]).passes().says("ignored (too slow)").says("0 passed");
    project
        .run(&["options::", "--ignored", "--nocapture"])
        .passes()
        .says("the ignored test ran")
        .says("1 passed");
    project.run(&["--list"]).says("options::ignored: test").omits("configured_away");
}

#[test]
fn should_panic_wants_that_very_panic() {
    let ran = Project::new().run(&["should_panic"]);
    ran.says("the_text ... ok")
        .says("other_text ... FAILED")
        .says("nothing ... FAILED")
        .says("did not panic");
}

#[test]
fn each_makes_one_test_for_each_combination() {
    let ran = Project::new().run(&["matrix", "one_case", "--show-output"]);
    ran.passes().says("5 passed").says("test options::one_case ... ok");
    ran.says("---- options::matrix::chromium_1024 stdout ----\nChromium at 1024\n");
}

#[test]
fn a_known_failure_is_reported_as_one_and_must_fail() {
    let ran = Project::new().run(&["options::known"]);
    ran.fails()
        .says("sound ... ok")
        .says("broken ... ignored (known failure: it drops wide cells)");
    ran.says("mended ... FAILED").says("the test passed, but is marked as a known failure");
}

#[test]
fn a_missing_requirement_fails_and_is_named() {
    let project = Project::new();
    let ran = project.run(&["needs_a_"]);
    ran.fails()
        .says("1 passed; 1 failed")
        .says("`no-such-editor` was not found")
        .omits("the body ran");
    project.assert_nothing_is_left();
}

#[test]
fn an_unknown_variant_gets_the_nearest_name() {
    let project = Project::new();
    project.configure("[variant.terminal]\n[variant.release]");
    project
        .run(&["unknown_variant"])
        .fails()
        .says("has no [variant.termnal]")
        .says("did you mean `terminal`?");
}
