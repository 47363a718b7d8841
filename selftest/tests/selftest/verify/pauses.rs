use std::time::Duration;

use super::{Session, answer, desk_project};
use crate::background::{Background, wait_for};
use crate::support::Project;

#[test]
fn a_paused_test_is_driven_from_outside_and_gets_its_turn_beside_a_session() {
    let project = desk_project();
    let other = Session::start(&project, &[]);
    let mut test = Background::start(&mut project.probe(&["pauses::waits_for_a_name"]));
    let paused = wait_for(Duration::from_secs(300), || {
        let mut listed = answer(&mut project.program(&["verify", "list"]));
        listed["sessions"].get_mut(1).map(serde_json::Value::take)
    });
    let paused = Session::of(&project, paused.expect("the test never paused"));
    assert!(paused.told["paused_at"].as_str().unwrap().contains("pauses.rs:"));

    let view = ["text", "--selector", "test_id=view"];
    paused.ok(&["wait-for", "--selector", "test_id=view", "--text", "list"]);
    assert_eq!(other.ok(&view)["text"], "grid");
    paused.ok(&["fill", "--selector", "#name", "--value", "from outside"]);
    paused.ok(&["stop"]);
    test.finish().passes().says(&format!("session: {}", paused.path("session").display()));
    other.ok(&["stop"]);
    project.assert_nothing_is_left();
}

#[test]
fn a_forgotten_pause_is_off_the_clock_and_fails_the_test_by_itself() {
    let ran = Project::new().run(&["pauses::is_forgotten"]);
    ran.fails().says("pause timed out after 5s").says("left in by mistake");
}
