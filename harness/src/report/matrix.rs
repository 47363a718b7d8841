//! The provider matrix: what each case has shown of each provider.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::MATRIX;
use super::model::{Outcome, Report};
use crate::config::spelling::nearest;
use crate::provider::opt_in;
use crate::provider::turn_log::{State, Turn};
use crate::run::files;

/// Where two runs differ, the later in this list stands.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    #[default]
    NotRun,
    PassedForReal,
    FixtureOnly,
    Blocked,
    Failed,
    Uncertain,
}

impl Status {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::NotRun => "not run",
            Self::PassedForReal => "passed for real",
            Self::FixtureOnly => "fixture only",
            Self::Blocked => "blocked",
            Self::Failed => "failed",
            Self::Uncertain => "uncertain",
        }
    }
}

/// One test, for one provider.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Cell {
    pub package: String,
    pub target: String,
    /// The test's.
    pub name: String,
    /// The same for all providers of one function and one combination of its `each(…)`.
    pub case: String,
    pub provider: String,
    /// Not so for a mock.
    pub real: bool,
    pub status: Status,
    pub reason: Option<String>,
    /// In UTF-16 units.
    pub home_length: Option<usize>,
    pub turns: Vec<Turn>,
}

/// What is known of a test apart from its outcome.
#[derive(Clone, Copy, Default)]
pub(crate) struct TestFacts {
    /// It never got to try what it is about.
    pub is_blocked: bool,
    pub has_mocks: bool,
    pub should_panic: bool,
}

impl Cell {
    fn identity(&self) -> [&str; 4] {
        [&self.package, &self.target, &self.name, &self.provider]
    }

    /// `said` is the test's own reason or message.
    pub(crate) fn settle(&mut self, outcome: Outcome, said: Option<&str>, how: TestFacts) {
        let has = |state| self.turns.iter().any(|turn| turn.state == state);
        let (status, reason) = match outcome {
            Outcome::Ignored => (Status::NotRun, said),
            Outcome::Unfinished => (Status::Uncertain, Some("it was killed, or is still running")),
            _ if has(State::Failed) => (Status::Failed, said),
            _ if has(State::Sent) || has(State::Unanswered) => (Status::Uncertain, said),
            Outcome::Passed if how.has_mocks => (Status::FixtureOnly, Some("it used a mock")),
            Outcome::Passed if self.turns.is_empty() => {
                (Status::FixtureOnly, Some("it passed without a proven reply"))
            }
            Outcome::Passed if how.should_panic => {
                (Status::Failed, Some("it panicked, as expected"))
            }
            Outcome::Passed => (Status::PassedForReal, None),
            _ if how.is_blocked && self.turns.is_empty() => (Status::Blocked, said),
            _ => (Status::Failed, said),
        };
        (self.status, self.reason) = (status, reason.map(crate::error::excerpt));
    }
}

#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Matrix(pub(super) Vec<Cell>);

impl Matrix {
    /// Adds `cells`, and keeps each in place of one that is there if `replaces(old, new)`.
    pub(super) fn enter(
        &mut self,
        cells: impl IntoIterator<Item = Cell>,
        replaces: impl Fn(Status, Status) -> bool,
    ) {
        for cell in cells {
            match self.0.binary_search_by(|known| known.identity().cmp(&cell.identity())) {
                Ok(place) if replaces(self.0[place].status, cell.status) => self.0[place] = cell,
                Ok(_) => {}
                Err(place) => self.0.insert(place, cell),
            }
        }
    }

    /// Real ones first. Each is a name, and whether it is real.
    pub(super) fn columns(&self) -> Vec<(&str, bool)> {
        let all: BTreeSet<_> = self.0.iter().map(|it| (!it.real, it.provider.as_str())).collect();
        all.into_iter().map(|(is_mock, name)| (name, !is_mock)).collect()
    }

    /// Each has its label, and a place for every column.
    pub(super) fn rows(&self) -> BTreeMap<String, Vec<Option<&Cell>>> {
        let (columns, mut rows) = (self.columns(), BTreeMap::new());
        for cell in &self.0 {
            let label = format!("{}/{} {}", cell.package, cell.target, cell.case);
            let row = rows.entry(label).or_insert_with(|| vec![None; columns.len()]);
            let column = columns.iter().position(|it| *it == (&cell.provider, cell.real));
            row[column.expect("the columns are those of the cells")] = Some(cell);
        }
        rows
    }
}

pub(super) fn heading((name, real): (&str, bool)) -> String {
    if real { name.to_owned() } else { format!("{name} (mock)") }
}

/// What a matrix comes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MatrixStatus {
    Complete,
    Partial,
    /// No allowance makes up for it.
    Failed,
}

impl Report {
    /// The standing, and one line that says it.
    pub(crate) fn standing(&self) -> (MatrixStatus, String) {
        let real = || self.matrix.0.iter().filter(|cell| cell.real);
        let passed = real().filter(|cell| cell.status == Status::PassedForReal).count();
        let has_failures = self.matrix.0.iter().any(|cell| cell.status >= Status::Failed);
        // Cargo then starts no later test binary, whose cells would be in no row.
        let is_cut_short = self
            .tests
            .iter()
            .any(|test| matches!(test.outcome, Outcome::Failed | Outcome::Unfinished));
        let doubt = match () {
            () if is_cut_short => {
                ", and a test that did not pass may have kept others from running"
            }
            () if !self.stray_opt_ins().is_empty() => ", and an opt-in is for no test",
            () => "",
        };
        let (standing, word) = match real().count() {
            _ if has_failures => (MatrixStatus::Failed, "failed"),
            all @ 1.. if all == passed && doubt.is_empty() => (MatrixStatus::Complete, "complete"),
            _ => (MatrixStatus::Partial, "partial"),
        };
        let doubt = if standing == MatrixStatus::Partial { doubt } else { "" };
        (standing, format!("{word}: {passed} of {} passed for real{doubt}", real().count()))
    }

    /// Only the whole run knows that an opt-in is no binary's.
    pub(super) fn stray_opt_ins(&self) -> Vec<String> {
        let real = self.matrix.0.iter().filter(|cell| cell.real);
        let valid: BTreeSet<_> = real.map(|cell| opt_in::variable(&cell.provider)).collect();
        let set: BTreeSet<_> = self.runs.iter().flat_map(|run| &run.opt_ins).collect();
        let describe = |stray: &String| {
            let near = nearest(stray, valid.iter().map(String::as_str));
            let near = near.map(|name| format!("; did you mean {name}?")).unwrap_or_default();
            format!("{stray} opts in to no provider of this run{near}")
        };
        set.into_iter().filter(|name| !valid.contains(*name)).map(describe).collect()
    }

    pub(crate) fn has_a_matrix(&self) -> bool {
        !self.matrix.0.is_empty() || !self.stray_opt_ins().is_empty()
    }

    pub(super) fn write_matrix(&self, dir: &Path) -> io::Result<()> {
        if !self.has_a_matrix() {
            return Ok(());
        }
        files::replace(&dir.join(MATRIX), |file| {
            file.write_all(self.matrix_in_markdown().as_bytes())
        })
    }

    pub(crate) fn matrix_in_markdown(&self) -> String {
        let line = |first: &str, rest: Vec<String>| {
            rest.iter().fold(format!("| {first} |"), |line, cell| format!("{line} {cell} |")) + "\n"
        };
        let columns = self.matrix.columns();
        let mut text = line("Case", columns.iter().map(|it| literal(&heading(*it))).collect());
        text += &line("---", vec!["---".into(); columns.len()]);
        for (label, cells) in self.matrix.rows() {
            let word = |cell: Option<&Cell>| cell.map_or("", |it| it.status.word()).to_owned();
            text += &line(&literal(&label), cells.into_iter().map(word).collect());
        }
        let remarks = self.stray_opt_ins().into_iter().chain([self.standing().1]);
        remarks.fold(text, |text, remark| format!("{text}\n{}\n", literal(&remark)))
    }
}

/// Markdown that shows `text` as it is. An `_` inside a word means nothing there.
fn literal(text: &str) -> String {
    let (mut shown, mut in_a_word) = (String::new(), false);
    for c in text.chars() {
        if "\\`*[]<>|&~#$@".contains(c) || (c == '_' && !in_a_word) {
            shown.push('\\');
        }
        shown.push(if c.is_control() { ' ' } else { c });
        in_a_word = c.is_alphanumeric();
    }
    shown
}
