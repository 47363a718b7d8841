//! What a body's ending means, given what the test's attributes expect.

use std::process::ExitStatus;
use std::time::Duration;

use super::definition::Entry;
use super::link::Ending;
use crate::error::{hint, note};
use crate::journal::{self, Event};
use crate::secrets::Secrets;

pub(super) enum Verdict {
    Passed,
    /// It failed, as `fails(…)` said that it would.
    KnownFailure {
        because: &'static str,
        message: String,
    },
    Failed(String),
    /// Its preflight passed, and that was all that the run asked for.
    Spared,
}

impl Verdict {
    pub(super) fn hiding(mut self, secrets: &Secrets) -> Self {
        if let Self::Failed(message) | Self::KnownFailure { message, .. } = &mut self {
            secrets.hide(message);
        }
        self
    }

    /// No attribute excuses what went wrong after the body, and that hides no earlier failure.
    pub(super) fn and(self, afterwards: Vec<String>) -> Self {
        afterwards.into_iter().fold(self, |verdict, problem| match verdict {
            Self::Failed(first) => Self::Failed(first + &note("and then", problem)),
            _ => Self::Failed(problem),
        })
    }
}

pub(super) fn judge(
    test: &Entry,
    ending: Option<Ending>,
    status: ExitStatus,
    timeout: Duration,
    journal: &[journal::Entry],
) -> Verdict {
    let definition = test.definition;
    let here = format!("{}:{}", definition.file, definition.line);
    let failure = match (ending, definition.should_panic) {
        (Some(Ending::Unequipped(message)), _) => return Verdict::Failed(message),
        (Some(Ending::Returned), None) => None,
        (Some(Ending::Returned), Some(_)) => {
            Some(format!("{here}: the test did not panic, as `#[should_panic]` expects"))
        }
        (Some(Ending::Panicked { message, .. }), Some(expected)) if message.contains(expected) => {
            None
        }
        (Some(Ending::Panicked { message, at }), expected) => Some(format!(
            "{at}: {message}{}",
            note(
                "expected",
                expected.map(|text| format!("a panic with {text:?}")).unwrap_or_default()
            )
        )),
        (Some(Ending::Failed(message)), _) => Some(message),
        (Some(Ending::Interrupted(message)), _) => Some(format!("{here}: {message}")),
        (Some(Ending::TimedOut), _) => Some(format!(
            "{here}: the test timed out after {}{}",
            humantime::format_duration(timeout),
            note("during", unfinished_calls(journal).join("\n"))
        )),
        (None, _) => Some(format!(
            "{here}: the test's process ended ({status}) before its function returned"
        )),
    };
    match (failure, test.case.fails) {
        (None, None) => Verdict::Passed,
        (Some(message), None) => Verdict::Failed(message),
        (Some(message), Some(because)) => Verdict::KnownFailure { because, message },
        (None, Some(because)) => Verdict::Failed(format!(
            "{here}: the test passed, but is marked as a known failure{}{}",
            note("because", because),
            hint("remove its `fails(…)`")
        )),
    }
}

fn unfinished_calls(journal: &[journal::Entry]) -> Vec<String> {
    let mut open = std::collections::BTreeMap::new();
    for entry in journal {
        match &entry.event {
            Event::Action { id, what, at } => drop(open.insert(id, format!("{what} ({at})"))),
            Event::Done { id, .. } => drop(open.remove(id)),
            _ => {}
        }
    }
    open.into_values().collect()
}
