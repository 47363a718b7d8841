//! libtest's JSON events, which IDEs read.

use std::time::Duration;

use libtest_mimic::Conclusion;
use serde_json::{Value, json};

use super::{Entry, Finished, Printer, Verdict, print};

pub(super) struct Json;

fn emit(event: &Value) {
    print(&format!("{event}\n"));
}

impl Printer for Json {
    fn list(&self, entries: &[Entry], ignored: &dyn Fn(&Entry) -> Option<String>) {
        emit(&json!({ "type": "suite", "event": "discovery" }));
        for entry in entries {
            emit(&json!({
                "type": "test",
                "event": "discovered",
                "name": entry.name,
                "ignore": ignored(entry).is_some(),
                "ignore_message": ignored(entry).unwrap_or_default(),
                "source_path": entry.definition.file,
                "start_line": entry.definition.line,
            }));
        }
        emit(&json!({
            "type": "suite",
            "event": "completed",
            "tests": entries.len(),
            "benchmarks": 0,
            "total": entries.len(),
            "ignored": entries.iter().filter_map(ignored).count(),
        }));
    }

    fn suite_started(&self, count: usize) {
        emit(&json!({ "type": "suite", "event": "started", "test_count": count }));
    }

    fn started(&self, name: &str) {
        emit(&json!({ "type": "test", "event": "started", "name": name }));
    }

    fn ended(&self, name: &str, finished: &Finished) {
        let (event, key) = match finished.verdict {
            Verdict::Passed => ("ok", "stdout"),
            Verdict::Failed(_) => ("failed", "stdout"),
            Verdict::Ignored(_) | Verdict::KnownFailure { .. } => ("ignored", "message"),
        };
        let (text, took) = (finished.details(), finished.took.as_secs_f64());
        emit(
            &json!({ "type": "test", "event": event, "name": name, key: text, "exec_time": took }),
        );
    }

    fn suite_ended(&self, conclusion: &Conclusion, took: Duration) {
        emit(&json!({
            "type": "suite",
            "event": if conclusion.has_failed() { "failed" } else { "ok" },
            "passed": conclusion.num_passed,
            "failed": conclusion.num_failed,
            "ignored": conclusion.num_ignored,
            "measured": conclusion.num_measured,
            "filtered_out": conclusion.num_filtered_out,
            "exec_time": took.as_secs_f64(),
        }));
    }
}
