//! What happens after a body, and what fixtures do to a test from outside it.

use std::fs;

use crate::background::Background;
use crate::support::Project;

#[test]
fn cleanups_run_last_first_however_the_body_ends() {
    let project = Project::new();
    let ran = project.run(&["cleans_up_after"]);
    ran.fails().says("1 passed; 4 failed").says("timed out after 2s").omits("and then");
    for ending in ["pass", "error", "panic", "spin", "no_app"] {
        let words = fs::read_to_string(project.mailbox().join(ending)).unwrap_or_default();
        assert_eq!(words, "last nested first ", "{ending}\n{}", ran.text());
    }
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn a_failed_cleanup_fails_the_test_and_hides_nothing() {
    let project = Project::new();
    project.configure("[run]\nlaunch-timeout = '1s'");
    let ran = project.run(&["cleans_up_badly"]);
    ran.fails().says("0 passed; 3 failed");
    for said in
        ["failed: invalid digit", "failed: it panicked: in the cleanup", "timed out after 1s"]
    {
        assert_eq!(ran.text().matches(&format!("the cleanup {said}")).count(), 3, "{}", ran.text());
    }
    ran.says("in the body").says("and then: selftest/src/bin/probe/fixtures.rs:");
    assert!(project.mailbox().join("went-on").exists());
}

#[test]
fn a_cleanup_has_time_of_its_own_and_the_tasks_of_the_body() {
    Project::new().run(&["cleans_up_slowly"]).passes();
}

#[test]
fn a_handler_that_panics_and_a_fault_that_is_never_met_fail_the_test() {
    let project = Project::new();
    let ran = project.run(&["serves_a_panic", "leaves_a_fault_unmet"]);
    ran.fails().says("0 passed; 2 failed").says("the handler of GET /a panicked: assertion");
    ran.says("hold /typo failed: no request met this fault");
    assert!(project.mailbox().join("interrupted").exists());
}

#[test]
fn a_free_port_is_kept_from_a_test_in_another_run() {
    let project = Project::new();
    let mut keeper = Background::start(&mut project.probe(&["keeps_a_port"]));
    keeper.word(&project, "port");
    project.run(&["wants_that_port"]).fails().says("in use or excluded");
    keeper.let_go(&project).passes();
}

#[test]
fn a_fault_with_no_response_to_befall_fails_the_test() {
    let ran = Project::new().run(&["drops_what_never_came"]);
    ran.fails().says("drop /a failed: the upstream").says("gave no response");
}
