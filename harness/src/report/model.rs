//! A run's results, as `run.json` holds them. A field may be added with a default; any other
//! change needs a new version.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::matrix::Matrix;
use crate::journal::timings::Timings;

pub(super) const VERSION: u32 = 1;

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Report {
    // The writer appends to `tests`, and rewrites all that follows it.
    pub version: u32,
    pub tests: Vec<Test>,
    pub totals: Totals,
    /// One, unless the report was merged from shards.
    pub runs: Vec<Run>,
    /// What is odd about those shards.
    pub warnings: Vec<String>,
    #[serde(default)]
    pub matrix: Matrix,
}

impl Report {
    pub(super) fn new(runs: Vec<Run>) -> Self {
        let (tests, warnings, matrix) = Default::default();
        Self { version: VERSION, tests, totals: Totals::of(&[]), runs, warnings, matrix }
    }
}

/// One attempt at one test.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Test {
    pub package: String,
    pub target: String,
    pub name: String,
    pub outcome: Outcome,
    /// Its file and line.
    pub at: String,
    pub variant: Option<String>,
    /// Its place in `runs`.
    pub run: usize,
    pub attempt: u32,
    pub started: String,
    pub millis: Option<u64>,
    /// Why it is ignored, or known to fail.
    pub reason: Option<String>,
    pub message: Option<String>,
    /// The folder beside `run.json` that holds its journal and attachments.
    pub evidence: Option<String>,
    pub home: Option<String>,
    /// In UTF-16 units, if the test asked for a length.
    pub home_length: Option<usize>,
    /// The command that shows it in a window.
    pub watch: Option<String>,
    /// Of its terminal pages.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub terminals: Vec<Timings>,
}

impl Test {
    /// The same for all attempts at a test.
    pub(super) fn identity(&self) -> [&str; 3] {
        [&self.package, &self.target, &self.name]
    }
}

/// In the order in which a person wants to hear of them.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Failed,
    /// It began, and still runs or was killed.
    #[default]
    Unfinished,
    /// It did not pass, and a later attempt counts in its place.
    Retried,
    KnownFailure,
    Passed,
    Ignored,
}

impl Outcome {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Unfinished => "unfinished",
            Self::Retried => "retried",
            Self::KnownFailure => "known failure",
            Self::Passed => "passed",
            Self::Ignored => "ignored",
        }
    }
}

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Totals(BTreeMap<Outcome, u64>);

impl Totals {
    pub(super) fn of(tests: &[Test]) -> Self {
        use Outcome::*;
        let all = [Failed, Unfinished, Retried, KnownFailure, Passed, Ignored];
        let mut totals = Self(all.map(|outcome| (outcome, 0)).into());
        tests.iter().for_each(|test| totals.add(test.outcome, 1));
        totals
    }

    pub(super) fn add(&mut self, outcome: Outcome, change: i64) {
        let count = self.0.entry(outcome).or_default();
        *count = count.saturating_add_signed(change);
    }

    /// The outcomes that some test had, worst first.
    pub(super) fn found(&self) -> impl Iterator<Item = (Outcome, u64)> {
        self.0.iter().map(|(outcome, count)| (*outcome, *count)).filter(|(_, count)| *count > 0)
    }
}

impl std::fmt::Display for Totals {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let part = |(outcome, count): (Outcome, u64)| {
            let plural = if outcome == Outcome::KnownFailure && count > 1 { "s" } else { "" };
            format!("{count} {}{plural}", outcome.word())
        };
        let parts: Vec<_> = self.found().map(part).collect();
        f.write_str(&if parts.is_empty() { "no tests".into() } else { parts.join(", ") })
    }
}

/// One `cargo test` or nextest invocation.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Run {
    pub id: String,
    pub started: String,
    pub commit: Option<Commit>,
    pub host: Host,
    /// Of native-e2e, and of nextest if that ran it.
    pub versions: BTreeMap<String, String>,
    pub engines: BTreeSet<String>,
    pub artifacts: BTreeSet<Artifact>,
    /// The `NATIVE_E2E_REAL_*` variables that were on.
    #[serde(default)]
    pub opt_ins: BTreeSet<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Commit {
    pub id: String,
    pub branch: Option<String>,
    /// Whether a tracked file differs from the commit.
    pub dirty: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Host {
    pub name: String,
    pub system: String,
    pub kernel: String,
    pub arch: String,
    pub cores: usize,
    pub ci: bool,
}

/// A frozen program that some test was given.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Artifact {
    /// Of the tests.
    pub package: String,
    pub variant: Option<String>,
    /// `app` or `cli`.
    pub role: String,
    pub file: String,
    pub sha256: String,
    pub size: u64,
}

impl Artifact {
    /// What it is to the tests, whichever build it came from.
    pub(super) fn purpose(&self) -> String {
        let variant = self.variant.as_ref().map(|name| format!(" (variant {name})"));
        format!("{} of {}{}", self.role, self.package, variant.unwrap_or_default())
    }
}

pub(crate) fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}

#[cfg(test)]
impl Report {
    /// Of one run with one test.
    pub(super) fn with_evidence(name: &str) -> Self {
        let host = r#"{"name":"","system":"","kernel":"","arch":"","cores":1,"ci":false}"#;
        let run = format!(
            r#"{{"id":"","started":"","host":{host},"versions":{{}},"engines":[],"artifacts":[]}}"#
        );
        let mut report = Self::new(vec![serde_json::from_str(&run).unwrap()]);
        report.tests.push(Test { evidence: Some(name.into()), ..Test::default() });
        report
    }
}
