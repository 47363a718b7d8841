//! Tests that the `native-e2e` program hands to the runner. They take the same way as a user's, and
//! are in no list.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::definition::{Case, Definition, Entry};
use super::parent::execute::execute;
use super::parent::reporter::TestReporter;
use super::parent::suite::Suite;
use super::parent::verdict::Verdict;
use crate::artifact::FrozenPair;
use crate::config::Config;
use crate::context::Boxed;
use crate::error::{Result, note};
use crate::sandbox::claim::SafeHome;
use crate::test::Test;

/// Does a [`Builtin::job`], on the worker's I/O thread.
pub(crate) type Perform = fn(Value, Test) -> Boxed<Result>;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Builtin {
    pub name: String,
    /// What a person types to have it done.
    pub command_line: String,
    pub kind: Kind,
    pub timeout: Option<Duration>,
    pub variant: Option<String>,
    /// The real provider that it is for.
    pub provider: Option<String>,
    /// The home that the person named for it.
    pub home: Option<PathBuf>,
    pub job: Value,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub(crate) enum Kind {
    /// It starts no app, so it is not reported, and its sandbox holds nothing worth keeping.
    #[default]
    Probe,
    Test,
    /// It may stay for hours, so no test waits for it, and it has no budget and no verdict.
    Session,
}

static DEFINITION: Definition = Definition {
    module: module_path!(),
    name: "",
    file: file!(),
    line: line!(),
    timeout: None,
    variant: None,
    serial: None,
    home_length: None,
    requires: &[],
    ignore: None,
    should_panic: None,
    cases: &[Case { name: None, values: &[], provider: None, fails: None }],
    // Not through an `Action`, whose errors would point the person at a line of ours.
    body: |invocation| {
        let (perform, job) = invocation.builtin.clone().expect("only a builtin has this body");
        let test = &invocation.test;
        invocation.block_on(test.context.io.spawn(perform(job, test.clone())))?
    },
};

impl Builtin {
    pub(super) fn entry(self) -> Entry {
        // A process runs a few of these, and keeps their definitions to its end.
        let (name, variant) =
            (self.name.clone().leak(), self.variant.clone().map(|it| &*it.leak()));
        let definition = &*Box::leak(Box::new(Definition {
            name,
            variant,
            timeout: self.timeout,
            ..DEFINITION
        }));
        Entry {
            name: self.name.clone(),
            definition,
            case: &definition.cases[0],
            builtin: Some(self),
        }
    }
}

impl Entry {
    pub(super) fn kind(&self) -> Kind {
        self.builtin.as_ref().map_or(Kind::Test, |builtin| builtin.kind)
    }

    /// The real provider that it is for.
    pub(super) fn provider(&self) -> Option<&str> {
        self.builtin.as_ref().map_or(self.case.provider, |builtin| builtin.provider.as_deref())
    }
}

/// Runs builtins as one run. The program's `main` must call [`work_if_asked`](super::work_if_asked).
pub(crate) struct BuiltinRunner(Suite);

#[cfg_attr(not(feature = "cli"), expect(dead_code))]
impl BuiltinRunner {
    /// With `capture`, what they print is kept from our own output.
    pub(crate) fn new(mut config: Config, target_dir: PathBuf, capture: bool) -> Result<Self> {
        // Claiming it would remove the homes of the very failures that brought the person here.
        if let Some(home) = config.vars.home.take() {
            SafeHome::guard(&home, &config)?;
        }
        let mut suite = Suite::new(config, env!("CARGO_PKG_NAME"), capture, false);
        suite.given_target_dir = Some(target_dir);
        suite.joined()?;
        Ok(Self(suite))
    }

    /// Has `tell` told of a session file, in place of the person.
    pub(crate) fn on_session(mut self, tell: impl Fn(&Path) + Send + Sync + 'static) -> Self {
        self.0.on_session = Some(Box::new(tell));
        self
    }

    pub(crate) fn config(&self) -> &Config {
        &self.0.config
    }

    /// What a launch of the default variant starts.
    pub(crate) fn pair(&self) -> Result<FrozenPair> {
        self.0.pair(None)
    }

    /// Each builtin keeps its evidence there, under its name.
    pub(crate) fn run_dir(&self) -> Result<&Path> {
        Ok(&self.0.joined()?.run.dir)
    }

    pub(crate) fn run(&self, builtin: Builtin) -> Result {
        let entry = builtin.entry();
        let finished = execute(&self.0, &entry, TestReporter::new(&self.0, &entry));
        let Verdict::Failed(message) = finished.verdict else { return Ok(()) };
        anyhow::bail!(message.replacen(&entry.place(), "", 1) + &note("output", finished.output))
    }
}
