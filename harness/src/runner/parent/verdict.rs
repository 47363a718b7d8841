//! What a body's ending means, given what the test's attributes expect.

use std::process::ExitStatus;
use std::time::Duration;

use crate::error::{hint, note};
use crate::journal::{self, Event};
use crate::runner::definition::{Entry, KnownFailure};
use crate::runner::messages::Ending;
use crate::runner::problem::Problem;
use crate::secrets::Secrets;

pub(in crate::runner) enum Verdict {
    Passed,
    /// It failed, as `fails(…)` said that it would.
    KnownFailure {
        because: &'static str,
        message: String,
    },
    Failed(String),
    /// With the reason, which may be empty.
    Ignored(String),
}

impl Verdict {
    pub(in crate::runner) fn hiding(mut self, secrets: &Secrets) -> Self {
        if let Self::Failed(message) | Self::KnownFailure { message, .. } = &mut self {
            secrets.hide(message);
        }
        self
    }

    /// No attribute excuses what went wrong after the body, and that hides no earlier failure.
    pub(in crate::runner) fn and(self, afterwards: Vec<String>) -> Self {
        afterwards.into_iter().fold(self, |verdict, problem| match verdict {
            Self::Failed(first) => Self::Failed(first + &note("and then", problem)),
            _ => Self::Failed(problem),
        })
    }
}

impl KnownFailure {
    pub(in crate::runner) fn names(&self, problem: &Problem) -> bool {
        self.with.is_some_and(|with| problem.is_named_by(with))
    }

    /// Why this is no excuse for a problem that it does not name.
    fn objection(&self, problem: &Problem, secrets: &Secrets) -> String {
        match self.with {
            _ if !problem.is_excusable() => hint(
                "`fails(…)` never excuses a misuse, an abort, a hang or a fault of the machine",
            ),
            Some(with) => {
                note("expected", format_args!("a failure with {with:?}, because {}", self.because))
            }
            None => hint(format_args!(
                "`fails(…)` excuses only the failure that it names; if this is the one, add `with = {:?}`",
                problem.name(secrets)
            )),
        }
    }
}

impl Entry {
    pub(in crate::runner) fn place(&self) -> String {
        format!("{}:{}: ", self.definition.file, self.definition.line)
    }

    /// What is wrong with this ending, before any `fails(…)` is considered.
    pub(in crate::runner) fn problem_with(&self, ending: &Ending) -> Option<Problem> {
        let here = self.place();
        Some(match (ending, self.definition.should_panic) {
            (Ending::Returned, None) => return None,
            (Ending::Returned, Some(_)) => {
                let message = "the test did not panic, as `#[should_panic]` expects";
                Problem::plain(message.into()).framed(&here, "")
            }
            (Ending::Panicked { panic, at }, expected) => {
                let wanted = match expected {
                    None => String::new(),
                    // Only a test that spells a misuse out can be about it.
                    Some("") if !panic.is_excusable() => {
                        "a panic, but not over a misuse or a fault of the machine".into()
                    }
                    Some(text) if panic.message.contains(text) => return None,
                    Some(text) => format!("a panic with {text:?}"),
                };
                panic.clone().framed(&format!("{at}: "), &note("expected", wanted))
            }
            (Ending::Failed(problem), _) => problem.clone(),
            (Ending::Interrupted(problem), _) => problem.clone().framed(&here, ""),
            (Ending::Unequipped(message), _) => Problem::inexcusable(message.clone()),
            (Ending::TimedOut, _) => Problem::inexcusable(format!("{here}the test timed out")),
        })
    }
}

pub(in crate::runner) fn judge(
    test: &Entry,
    ending: Option<Ending>,
    status: ExitStatus,
    timeout: Duration,
    journal: &[journal::Entry],
    secrets: &Secrets,
) -> Verdict {
    let here = test.place();
    let problem = match &ending {
        Some(ending @ Ending::TimedOut) => {
            let during = note("during", unfinished_calls(journal).join("\n"));
            let details = format!(" after {}{during}", humantime::format_duration(timeout));
            test.problem_with(ending).map(|problem| problem.framed("", &details))
        }
        Some(ending) => test.problem_with(ending),
        None => Some(Problem::inexcusable(format!(
            "{here}the test's process ended ({status}) before its function returned"
        ))),
    };
    match (problem, test.case.fails) {
        (None, None) => Verdict::Passed,
        (Some(problem), None) => Verdict::Failed(problem.message),
        (Some(problem), Some(known)) if known.names(&problem) => {
            Verdict::KnownFailure { because: known.because, message: problem.message }
        }
        (Some(problem), Some(known)) => {
            Verdict::Failed(format!("{}{}", problem.message, known.objection(&problem, secrets)))
        }
        (None, Some(known)) => Verdict::Failed(format!(
            "{here}the test passed, but is marked as a known failure{}{}",
            note("because", known.because),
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
