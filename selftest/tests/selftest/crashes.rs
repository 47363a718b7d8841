//! A fault that no call meets ends the test by itself.

use crate::support::Project;

#[test]
fn a_fault_ends_a_body_that_is_blocked_and_is_no_expected_panic() {
    let project = Project::with_desk();
    let ran = project.run(&["while_blocked"]);
    ran.fails().says("0 passed; 2 failed").omits("timed out");
    ran.says("the app panicked").says("a background thread went wrong");
    ran.says("the app exited (exit status: 0)").says("desk: leaving with 0");
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn an_app_that_died_just_before_the_body_returned_fails_it() {
    let ran = Project::with_desk().run(&["at_the_last_moment"]);
    ran.fails().says("0 passed; 2 failed").says("never saved");
    assert_eq!(ran.stdout.matches("the app exited (signal: 9").count(), 2, "{}", ran.text());
}

#[test]
fn a_dead_web_process_ends_a_body_that_is_blocked_and_nothing_is_left() {
    let project = Project::with_desk();
    project.run(&["loses_its_page"]).fails().says("web process crashed");
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn a_crash_fails_a_test_that_has_given_up_waiting_for_an_exit() {
    let ran = Project::with_desk().run(&["crashes::after_giving_up"]);
    ran.fails().says("0 passed; 4 failed");
    assert_eq!(ran.stdout.matches("the app exited (signal: 9").count(), 4, "{}", ran.text());
}

#[test]
fn a_crash_ends_a_blocked_body_that_has_given_up_waiting_for_an_exit() {
    let ran = Project::with_desk().run(&["blocked_after_giving_up"]);
    ran.fails().says("the app exited (signal: 9").says("web process crashed").omits("timed out");
}

#[test]
fn a_panic_that_only_the_apps_own_hook_logs_fails_the_test() {
    let ran = Project::with_desk().run(&["logs_a_panic_of_a_side_thread"]);
    ran.fails().says("the app panicked").says("[ERROR] panicked at");
}
