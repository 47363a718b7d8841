//! Launching the real app, and what its failures leave.

use std::fs;

use crate::support::{Project, RunToEnd};

#[test]
fn a_launch_leaves_nothing_behind() {
    let project = Project::with_desk();
    project.run(&["apps::launches"]).passes().says("1 passed");
    project.assert_nothing_is_left();
}

#[test]
fn a_failure_says_what_it_saw_and_keeps_a_picture_and_the_output() {
    let project = Project::with_desk();
    let ran = project.run(&["clicks_what_is_covered"]);
    ran.fails().says(r#"probe/apps.rs:25: click on role=button "Spawn" timed out after 300ms"#);
    assert_eq!(
        ran.note("last seen"),
        r#"1 match, visible, enabled, covered by <div class="modal-backdrop">"#
    );
    let report = fs::read_to_string(ran.note("report")).unwrap();
    assert!(report.contains("data:image/png;base64,") && report.contains("the app's last words"));
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn an_app_that_exits_at_once_is_reported_with_its_output() {
    let ran = Project::with_desk().run(&["fails_to_start"]);
    ran.fails().says("launch failed: the app exited (exit status: 1)").says("DESK_MOCK_DELAY_MS");
}

#[test]
fn building_is_off_the_clock() {
    let project = Project::new();
    project.configure("[build]\ncommand = ['sh', '-c', 'sleep 4; cp /bin/true app']\nartifact = 'app'\n[run]\ntest-timeout = '3s'\nlaunch-timeout = '3s'");
    // What stands in for the app exits at once, so reaching it is all that this launch can do.
    project
        .run(&["apps::launches"])
        .fails()
        .says("the app exited (exit status: 0)")
        .omits("timed out");
}

#[test]
fn a_missing_driver_fails_even_a_test_that_expects_to_panic() {
    let project = Project::with_desk();
    let ran = project.probe(&["expects_a_panic"]).env("PATH", "").ran();
    ran.fails().says("`WebKitWebDriver` was not found").says("apt-get install webkit2gtk-driver");
    project.assert_nothing_is_left();
}

#[test]
fn a_driver_that_cannot_start_fails_even_a_test_that_expects_to_panic() {
    let project = Project::with_desk();
    let ran = project.probe(&["expects_a_panic"]).env("NATIVE_E2E_WEBDRIVER", "/bin/false").ran();
    ran.fails().says("`false` exited");
}
