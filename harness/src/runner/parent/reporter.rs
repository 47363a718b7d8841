//! One test's entry in the run's report, from its start to its verdict.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::suite::Suite;
use super::verdict::Verdict;
use crate::artifact::FrozenPair;
use crate::error::{Error, note};
use crate::journal::{self, Event};
use crate::provider::turn_log::TurnLog;
use crate::report::matrix::TestFacts;
use crate::report::model::{self, Artifact, Outcome, Test};
use crate::report::writer::TestUpdate;
use crate::run::Run;
use crate::runner::builtin::Kind;
use crate::runner::definition::Entry;
use crate::runner::providers::cells::cell;
use crate::sandbox::dirs;

pub(in crate::runner) struct TestReporter<'a> {
    /// `None` for a check that is no test.
    suite: Option<&'a Suite>,
    entry: &'a Entry,
    update: TestUpdate,
    circumstances: TestFacts,
    began: Instant,
    keeps_evidence: bool,
    watch: String,
}

impl<'a> TestReporter<'a> {
    pub(in crate::runner) fn new(suite: &'a Suite, entry: &'a Entry) -> Self {
        let number = |name| suite.config.vars.ambient(name)?.to_str()?.parse().ok();
        let attempt = number("NEXTEST_ATTEMPT").unwrap_or(1);
        let test = Test {
            package: suite.package.to_owned(),
            target: entry.target().to_owned(),
            name: entry.name.clone(),
            at: format!("{}:{}", entry.definition.file, entry.definition.line),
            variant: entry.definition.variant.map(str::to_owned),
            attempt,
            started: model::now(),
            ..Test::default()
        };
        let may_be_retried = number("NEXTEST_TOTAL_ATTEMPTS").is_some_and(|all| attempt < all);
        let real = entry.case.provider.map(|name| cell(suite.package, entry, name, true));
        let (artifacts, engines, cells) = (Vec::new(), Vec::new(), Vec::from_iter(real));
        let should_panic = entry.definition.should_panic.is_some();
        Self {
            entry,
            circumstances: TestFacts { is_blocked: true, has_mocks: false, should_panic },
            suite: (entry.kind() == Kind::Test).then_some(suite),
            update: TestUpdate { test, may_be_retried, artifacts, engines, cells },
            began: Instant::now(),
            keeps_evidence: false,
            watch: watch_command(suite, entry),
        }
    }

    pub(in crate::runner) fn attempt(&self) -> u32 {
        self.update.test.attempt
    }

    /// Makes the folder for the test's evidence. From here until its verdict it is unfinished.
    pub(in crate::runner) fn start(&mut self, run: &Run, name: &str) -> Result<PathBuf, Error> {
        // First, or the folder of a test named `run::json` would take that file's place.
        self.suite.and_then(Suite::report);
        let evidence = dirs::create_numbered(&run.dir, name)?;
        self.began = Instant::now();
        self.update.test.started = model::now();
        self.update.test.evidence = evidence.file_name().map(|name| name.display().to_string());
        self.write();
        Ok(evidence)
    }

    /// Takes time that was not the test's own off what is reported.
    pub(in crate::runner) fn leave_out(&mut self, waited: Duration) {
        self.began += waited;
    }

    pub(in crate::runner) fn took(&self) -> Duration {
        self.began.elapsed()
    }

    /// What the test did with providers. It `is_blocked` if it lacked something to try with.
    pub(in crate::runner) fn spoke(&mut self, turn_log: &TurnLog, home: &Path, is_blocked: bool) {
        let (units, TestUpdate { test, cells, .. }) = (Some(dirs::units(home)), &mut self.update);
        test.home_length = self.entry.definition.home_length.and(units);
        self.circumstances.is_blocked = is_blocked;
        self.circumstances.has_mocks = !turn_log.mocks.is_empty();
        if let Some(real) = cells.first_mut() {
            (real.turns, real.home_length) = (turn_log.turns.clone(), units);
        }
        cells
            .extend(turn_log.mocks.iter().map(|name| cell(&test.package, self.entry, name, false)));
    }

    /// A failure before the test began, which leaves its place in the matrix as it stands.
    pub(in crate::runner) fn refused(mut self, message: String) -> String {
        self.update.cells.clear();
        self.failed(message)
    }

    pub(in crate::runner) fn used(&mut self, pair: Option<FrozenPair>, entries: &[journal::Entry]) {
        let Test { package, variant, .. } = &self.update.test;
        let programs =
            pair.iter().flat_map(|pair| [("app", Some(pair.app())), ("cli", pair.cli())]);
        let artifacts = programs.filter_map(|(role, frozen)| {
            Some(Artifact {
                package: package.clone(),
                variant: variant.clone(),
                role: role.to_owned(),
                file: frozen?.path.file_name()?.display().to_string(),
                sha256: frozen?.sha256.clone(),
                size: frozen?.size,
            })
        });
        self.update.artifacts = artifacts.collect();
        let engines = entries.iter().filter_map(|entry| match &entry.event {
            Event::Engine { version } => Some(version.clone()),
            _ => None,
        });
        self.update.engines = engines.collect();
        let terminals = entries.iter().filter_map(|entry| match &entry.event {
            Event::Timings(timings) => Some(*timings.clone()),
            _ => None,
        });
        self.update.test.terminals = terminals.collect();
    }

    /// The test's evidence stays, and perhaps its `home`.
    pub(in crate::runner) fn keeps(&mut self, home: Option<&Path>) {
        self.keeps_evidence = true;
        self.update.test.home = home.map(|home| home.display().to_string());
    }

    /// Gives `message` back, with where to go from there.
    fn failed(mut self, message: String) -> String {
        self.update.test.watch = self.keeps_evidence.then(|| self.watch.clone());
        let page = self.end(Outcome::Failed, Some(&message));
        message
            + &note("report", page)
            + &note("watch it", self.update.test.watch.unwrap_or_default())
    }

    pub(in crate::runner) fn judged(mut self, verdict: Verdict) -> Verdict {
        match verdict {
            Verdict::Failed(message) => return Verdict::Failed(self.failed(message)),
            Verdict::Passed => self.end(Outcome::Passed, None),
            Verdict::Ignored(ref reason) => {
                self.update.test.reason = Some(reason.clone()).filter(|reason| !reason.is_empty());
                self.end(Outcome::Ignored, None)
            }
            Verdict::KnownFailure { because, ref message } => {
                self.update.test.reason = Some(because.to_owned());
                self.end(Outcome::KnownFailure, Some(message))
            }
        };
        verdict
    }

    fn end(&mut self, outcome: Outcome, message: Option<&str>) -> String {
        let millis = self.took().as_millis() as u64;
        let test = &mut self.update.test;
        (test.outcome, test.millis) = (outcome, Some(millis));
        test.evidence.take_if(|_| !self.keeps_evidence);
        test.message = message.map(str::to_owned);
        test.message.iter_mut().for_each(journal::clip);
        self.write()
    }

    /// Returns the path of the test's own page, if it has one. It is absolute, because Cargo runs
    /// us in another folder than the one that the person is in.
    fn write(&mut self) -> String {
        let TestUpdate { test, cells, .. } = &mut self.update;
        let said = test.message.as_deref().or(test.reason.as_deref());
        cells.iter_mut().for_each(|cell| cell.settle(test.outcome, said, self.circumstances));
        let page = self.suite.and_then(Suite::report).and_then(|report| {
            // The test stays unfinished in the report, which is no reason to fail it.
            let warn = |error: &_| eprintln!("warning: the report is incomplete: {error}");
            report.enter(&self.update).inspect_err(warn).ok()?
        });
        page.map(|page| page.display().to_string()).unwrap_or_default()
    }
}

fn watch_command(suite: &Suite, entry: &Entry) -> String {
    let variable = suite.config.vars.name("NATIVE_E2E_WATCH");
    if let Some(builtin) = &entry.builtin {
        return format!("{variable}=1 {}", builtin.command_line);
    }
    let ignored = if entry.definition.ignore.is_some() { " --include-ignored" } else { "" };
    format!("{variable}=1 cargo test -p {} -- --exact {}{ignored}", suite.package, entry.name)
}
