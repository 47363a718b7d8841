//! Drivers that fail at input.

use crate::support::{Project, Ran, RunToEnd, repository};

fn run_with_fault(fault: &str, test: &str) -> Ran {
    let project = Project::with_desk();
    let relay = repository().join("selftest/tests/selftest/faulty_driver.js");
    let source =
        project.write("driver.sh", &format!("#!/bin/sh\nexec node {relay:?} {fault} \"$@\"\n"));
    // Made by another process, for the reason given at `copy_program`.
    project.command("install").arg(source).arg("driver").ran().passes();
    project.probe(&["--exact", test]).env("NATIVE_E2E_WEBDRIVER", "driver").ran()
}

#[test]
fn a_driver_that_refuses_clicks_is_named_and_no_script_clicks_instead() {
    run_with_fault("refuse", "input::clicks")
        .fails()
        .says(r#"click on role=button "List" failed: the driver refused real input"#)
        .says(r#"unsupported operation "no native events here""#);
}

#[test]
fn a_click_that_the_driver_only_claims_does_not_pass() {
    run_with_fault("ignore", "input::clicks")
        .fails()
        .says("the button was pressed, but the page did not see it");
}

#[test]
fn a_modifier_is_let_go_after_the_driver_broke_off() {
    run_with_fault("break-off", "input::clicks_after_a_shortcut_broke_off").passes();
}
