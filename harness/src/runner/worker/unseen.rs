//! The checks at a test's end, for what went wrong without the body's knowing.

use std::collections::BTreeSet;

use super::panics::{Panic, Panics};
use crate::app::{monitor, native};
use crate::context::TestContext;
use crate::context::incidents::quotes;
use crate::context::pending::Unawaited;
use crate::error::{Error, ErrorKind, hint};
use crate::runner::builtin::Kind;
use crate::runner::definition::{Entry, KnownFailure};
use crate::runner::messages::Ending;
use crate::runner::problem::{Problem, quote};
use crate::test::cleanup::Cleanups;

/// All that a panic says when it passes on that of a thread.
const JOINED: [&str; 2] = ["Any { .. }", "a scoped thread panicked"];

pub(super) struct Checks<'a> {
    context: &'a TestContext,
    panics: &'a Panics,
    known: Option<KnownFailure>,
    /// Its known failure has ended the body, so what it left undone is not held against it.
    was_cut_short: bool,
    /// An early return drops the calls that were still to be awaited, and nothing tells us so.
    returned_early: bool,
    /// What the body ended with.
    last_words: String,
}

impl<'a> Checks<'a> {
    /// There are none for a test that has failed already: they would find mostly consequences.
    pub(super) fn after(
        ending: &Ending,
        entry: &Entry,
        context: &'a TestContext,
        panics: &'a Panics,
    ) -> Option<Self> {
        // A session has no verdict, and the person has seen its app for themselves.
        if entry.kind() == Kind::Session {
            return None;
        }
        let (known, problem) = (entry.case.fails, entry.problem_with(ending));
        if problem.as_ref().is_some_and(|problem| !known.is_some_and(|it| it.names(problem))) {
            return None;
        }
        let was_cut_short = problem.is_some();
        let returned_early = matches!(ending, Ending::Failed(_) | Ending::Interrupted(_));
        let last_words = ending.problem().unwrap_or_default();
        Some(Self { context, panics, known, was_cut_short, returned_early, last_words })
    }

    /// While the apps are as the body left them.
    pub(super) async fn before_cleanups(&self, cleanups: &Cleanups) -> Vec<Problem> {
        let mut dropped = self.context.pending.take_dropped();
        dropped.retain(|call| call.was_passed_over || !self.returned_early);
        let mut panics = self.panics.take_aside();
        if JOINED.iter().any(|words| self.last_words.contains(words)) {
            panics.pop();
        }
        let mut found = self.in_the_test(panics, dropped);

        let counts = |error: &Error| {
            !self.was_cut_short
                || matches!(error.kind(), ErrorKind::Uncaught { .. } | ErrorKind::PageFrozen { .. })
        };
        let in_apps = check_apps(self.context).await.err().filter(counts);
        let unmet = if self.was_cut_short { Vec::new() } else { cleanups.unmet() };
        found.extend(in_apps.iter().chain(&unmet).map(|error| Problem::of(error, self.context)));
        found
    }

    /// A cleanup may await what the body did not, and can go wrong unseen too.
    pub(super) fn after_cleanups(&self) -> Vec<Problem> {
        let pending = &self.context.pending;
        let mut calls = pending.take_dropped();
        calls.extend(pending.abandoned());
        calls.retain(|_| !self.was_cut_short);
        self.in_the_test(self.panics.take_aside(), calls)
    }

    /// One for each line that is to blame, since a loop may repeat it without end.
    fn in_the_test(&self, panics: Vec<Panic>, calls: Vec<Unawaited>) -> Vec<Problem> {
        let panics = panics.into_iter().filter_map(|panic| self.panicked(panic));
        let calls = calls.into_iter().filter_map(|call| self.unawaited(call));
        let mut blamed = BTreeSet::new();
        let first_at_its_line = |(at, problem): (String, Problem)| {
            let is_named = self.known.is_some_and(|known| known.names(&problem));
            blamed.insert((at.clone(), is_named)).then(|| problem.framed(&(at + ": "), ""))
        };
        panics.chain(calls).filter_map(first_at_its_line).collect()
    }

    fn panicked(&self, Panic { message, at, in_a_task }: Panic) -> Option<(String, Problem)> {
        if self.context.allows(&message) || quotes(&self.last_words, &message) {
            return None;
        }
        let who = if in_a_task { "a task" } else { "another thread" };
        let fix = allowing(quote(&message, self.context.sandbox.journal.secrets()));
        let problem =
            Problem::traced(format!("{who} of the test panicked: {message}"), self.context);
        Some((at, problem.framed("", &fix)))
    }

    fn unawaited(&self, Unawaited { what, at, verb, .. }: Unawaited) -> Option<(String, Problem)> {
        let neglect = format!("never {verb}");
        let message = format!("{what} was {neglect}");
        // A page's error that is allowed must not pardon an expectation that has the same text.
        if self.context.allows_by(|it| it.text.contains(&neglect) && it.matches(&message)) {
            return None;
        }
        let fix = allowing(&message);
        Some((format!("{}:{}", at.file(), at.line()), Problem::inexcusable(message + &fix)))
    }
}

fn allowing(text: &str) -> String {
    hint(format_args!("if that is meant, add `t.allow_error({text:?});`"))
}

async fn check_apps(context: &TestContext) -> Result<(), Error> {
    // First, because a page that shows a dialog or is frozen answers no other question.
    native::check(context).await?;
    monitor::check(context).await
}
