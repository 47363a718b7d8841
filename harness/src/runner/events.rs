//! libtest's JSON events, which IDEs read. libtest-mimic's own say that a test has started only
//! once it has ended, and carry neither its output nor the reason for ignoring it.

use std::io::Write;
use std::time::Duration;

use libtest_mimic::Conclusion;
use serde_json::{Value, json};

fn emit(event: &Value) {
    // An IDE that has stopped listening is about to kill us.
    let _ = writeln!(std::io::stdout().lock(), "{event}");
}

pub(super) fn suite_started(count: usize) {
    emit(&json!({ "type": "suite", "event": "started", "test_count": count }));
}

pub(super) fn started(name: &str) {
    emit(&json!({ "type": "test", "event": "started", "name": name }));
}

pub(super) fn ignored(name: &str, reason: &str) {
    emit(&json!({ "type": "test", "event": "ignored", "name": name, "message": reason }));
}

pub(super) fn ended(name: &str, passed: bool, text: &str) {
    emit(&json!({ "type": "test", "event": outcome(passed), "name": name, "stdout": text }));
}

pub(super) fn suite_ended(conclusion: &Conclusion, took: Duration) {
    emit(&json!({
        "type": "suite",
        "event": outcome(!conclusion.has_failed()),
        "passed": conclusion.num_passed,
        "failed": conclusion.num_failed,
        "ignored": conclusion.num_ignored,
        "measured": conclusion.num_measured,
        "filtered_out": conclusion.num_filtered_out,
        "exec_time": took.as_secs_f64(),
    }));
}

fn outcome(passed: bool) -> &'static str {
    if passed { "ok" } else { "failed" }
}
