//! A mock that did not do its job fails the test.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Project, RunToEnd};

#[test]
fn an_unused_mock_fails_its_test_and_the_journal_shows_what_was_called() {
    let ran = Project::with_desk().run(&["leaves_a_mock_unused"]);
    ran.fails().says(r#"probe/mocks.rs:7: mock "spwan_agent" failed: it was never called"#);
    assert!(ran.note("called").contains("list_agents"));

    let journal = Path::new(ran.note("report")).with_file_name("journal.jsonl");
    let journal = fs::read_to_string(journal).unwrap();
    let entries: Vec<Value> = journal.lines().map(|line| line.parse().unwrap()).collect();
    for expected in [
        json!({ "event": "ipc", "window": "main", "command": "list_agents", "answer": "[]", "mocked": false }),
        json!({ "event": "ipc", "command": "remove_agent", "args": "{}", "ok": true, "mocked": true }),
        json!({ "event": "console", "window": "main", "level": "error", "text": "gone" }),
    ] {
        let fields = expected.as_object().unwrap();
        let matches = |entry: &Value| fields.iter().all(|(name, value)| entry[name] == *value);
        assert!(entries.iter().any(matches), "no {expected} in {journal}");
    }
}

#[test]
fn a_start_up_mock_that_the_page_outran_fails_even_a_test_that_ignores_errors() {
    // The app gets ahead by stopping the test, whose answer a guarded port would wait for.
    let project = Project::with_desk();
    let ran = project.probe(&["ignores_a_late_mock"]).env("NATIVE_E2E_OPEN_PORTS", "1").ran();
    ran.fails().says(r#"probe/mocks.rs:15: mock "note" failed: the window "main" started before"#);
}

#[test]
fn an_unused_mock_fails_an_expected_panic_and_not_a_known_failure_that_came_first() {
    let ran = Project::with_desk().run(&["panics_beside_a_mock", "never_gets_to_its_mock"]);
    ran.says("panics_beside_a_mock ... FAILED").says(r#""spwan_agent" failed: it was never"#);
    ran.says("never_gets_to_its_mock ... ignored (known failure");
}
