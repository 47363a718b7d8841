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

#[test]
fn a_launcher_that_leaves_the_app_running_is_said_to_have_forked() {
    let project = Project::new();
    project.script("e2e/launcher", "setsid sleep 600 >/dev/null 2>&1 &");
    project.configure("[build]\ncommand = ['true']\nartifact = 'launcher'");
    project.run(&["apps::launches"]).fails().says("launch failed: the app forked");
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn a_browsers_picture_is_named_for_it_and_an_update_lists_what_it_writes() {
    let project = Project::new();
    project.configure("[run]\nlaunch-timeout = '2m'\ntest-timeout = '3m'");
    let folder = project.root.join("e2e/tests/screenshots/probe/apps/pictures_a_browser");
    let [own, of_the_app] =
        ["firefox", "webkitgtk"].map(|engine| folder.join(format!("square.linux-{engine}.png")));
    let run = |colour, update| {
        fs::write(project.mailbox().join("colour"), colour).unwrap();
        project.probe(&["pictures_a_browser"]).env("NATIVE_E2E_UPDATE_SCREENSHOTS", update).ran()
    };
    run("blue", "1").passes().says(&format!("native-e2e: stored {}\n", own.display()));

    // Where 0.1.0 stored it.
    fs::rename(&own, &of_the_app).unwrap();
    run("blue", "0").passes().omits("native-e2e: stored");

    // The browser's own picture comes first, and the other is left as it is.
    fs::copy(&of_the_app, &own).unwrap();
    run("red", "1").passes().says(&format!("native-e2e: replaced {}\n", own.display()));
    assert_ne!(fs::read(&own).unwrap(), fs::read(&of_the_app).unwrap());
    run("red", "1").passes().omits("native-e2e: replaced");
}
