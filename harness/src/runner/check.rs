//! Tests of our own, for `native-e2e doctor`, `verify start` and `terminal`. They take the same way
//! as a user's, and are in no list.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::definition::{Case, Definition, Entry, Invocation};
use super::execute::execute;
use super::reporter::TestReporter;
use super::suite::Suite;
use super::verdict::Verdict;
use crate::app::launch::{self, Options};
use crate::artifact::FrozenPair;
use crate::config::Config;
use crate::config::file::Engine;
use crate::engine;
use crate::error::{Result, note};
use crate::sandbox::claim::SafeHome;
use crate::test::Test;
#[cfg(feature = "cli")]
use crate::verify::started::Started;
use crate::wait::Deadline;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) enum Check {
    Bus,
    Display,
    Driver(Engine, PathBuf),
    /// A launch, up to the moment before the app starts.
    DryRun,
    Launch,
    #[cfg(feature = "cli")]
    Session(Started),
    #[cfg(feature = "terminal")]
    Terminal(crate::terminal::job::Order),
}

const SESSION: &str = "session";

#[cfg(feature = "terminal")]
const FOR_EVER: std::time::Duration = std::time::Duration::from_secs(u32::MAX as u64);

static DEFINITION: Definition = Definition {
    module: module_path!(),
    name: "doctor",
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
    body,
};

/// Not through an `Action`, whose errors would point the person at a line of ours.
fn body(invocation: &Invocation) -> Result {
    let check = invocation.check.clone().expect("only a check has this body");
    let test = &invocation.test;
    invocation.block_on(test.context.io.spawn(check.perform(test.clone())))?
}

impl Entry {
    /// The real provider that it is for.
    pub(super) fn provider(&self) -> Option<&str> {
        match &self.check {
            #[cfg(feature = "cli")]
            Some(Check::Session(started)) => started.provider.as_deref(),
            _ => self.case.provider,
        }
    }

    /// The home that the person named for it.
    pub(super) fn given_home(&self) -> Option<PathBuf> {
        match &self.check {
            #[cfg(feature = "cli")]
            Some(Check::Session(started)) => started.home.clone(),
            _ => None,
        }
    }

    /// A session may stay for hours, so no test waits for it, and it has no budget.
    pub(super) fn takes_turns(&self) -> bool {
        !self.is_a_session()
    }

    pub(super) fn is_reported(&self) -> bool {
        self.may_leave_a_home() && !self.is_a_session()
    }

    pub(super) fn may_leave_a_home(&self) -> bool {
        self.check.as_ref().is_none_or(Check::starts_the_app)
    }

    /// Whether its evidence stays even when all goes well.
    pub(super) fn leaves_logs(&self) -> bool {
        self.is_a_session()
    }

    fn is_a_session(&self) -> bool {
        match &self.check {
            #[cfg(feature = "cli")]
            Some(Check::Session(_)) => true,
            _ => false,
        }
    }
}

impl Check {
    pub(super) fn entry(self) -> Entry {
        let definition = match &self {
            #[cfg(feature = "cli")]
            // A process runs one session, and keeps its definition to the end.
            Self::Session(Started { variant, .. }) => {
                let variant = variant.clone().map(|name| &*name.leak());
                Box::leak(Box::new(Definition { name: SESSION, variant, ..DEFINITION }))
            }
            // Each of its steps has a limit of its own, and a server has none.
            #[cfg(feature = "terminal")]
            Self::Terminal(order) => {
                let (name, timeout) = (order.name.clone().leak(), Some(FOR_EVER));
                Box::leak(Box::new(Definition { name, timeout, ..DEFINITION }))
            }
            _ => &DEFINITION,
        };
        Entry {
            name: definition.name.to_owned(),
            definition,
            case: &definition.cases[0],
            check: Some(self),
        }
    }

    /// The others leave nothing in their sandbox that is worth keeping.
    fn starts_the_app(&self) -> bool {
        match self {
            #[cfg(feature = "terminal")]
            Self::Terminal(order) => order.job.opens_a_browser(),
            #[cfg(feature = "cli")]
            Self::Session(_) => true,
            other => matches!(other, Self::Launch),
        }
    }

    /// What a person types to have this done.
    pub(super) fn command_line(&self) -> &str {
        match self {
            #[cfg(feature = "terminal")]
            Self::Terminal(order) => &order.command_line,
            _ => "native-e2e doctor",
        }
    }

    async fn perform(self, test: Test) -> Result {
        let context = test.context.clone();
        let (sandbox, deadline) = (&context.sandbox, Deadline::after(context.launch_timeout()));
        let done = match self {
            #[cfg(feature = "cli")]
            Self::Session(started) => {
                let ended = started.run(test).await;
                // It is no test: whoever drives it judges, and has `verify console` for that.
                crate::app::monitor::excuse_uncaught(&context);
                return ended;
            }
            #[cfg(feature = "terminal")]
            Self::Terminal(order) => return order.job.perform(test).await,
            Self::Bus => sandbox.bus(deadline).await,
            Self::Display => sandbox.display(deadline).await.map(drop),
            Self::Driver(engine, path) => {
                engine::try_driver(engine, sandbox, &path, deadline).await
            }
            Self::DryRun => {
                launch::prepare(&context, &Options::default(), deadline).await.map(drop)
            }
            Self::Launch => {
                let app = launch::launch(context.clone(), Arc::default(), deadline).await?;
                app.draws_something(deadline.restarted()).await
            }
        };
        Ok(done?)
    }
}

/// Runs checks as one run. The program's `main` must call [`work_if_asked`](super::work_if_asked).
pub(crate) struct Checker(Suite);

impl Checker {
    pub(crate) fn new(mut config: Config, target_dir: PathBuf) -> Result<Self> {
        // Claiming it would remove the homes of the very failures that brought the person here.
        if let Some(home) = config.vars.home.take() {
            SafeHome::guard(&home, &config)?;
        }
        let mut suite = Suite::new(config, env!("CARGO_PKG_NAME"), true, false);
        suite.given_target_dir = Some(target_dir);
        suite.joined()?;
        Ok(Self(suite))
    }

    /// Lets the checks print to our own output.
    #[cfg(feature = "terminal")]
    pub(crate) fn aloud(mut self) -> Self {
        self.0.capture = false;
        self
    }

    pub(crate) fn config(&self) -> &Config {
        &self.0.config
    }

    /// What [`Check::Launch`] starts.
    pub(crate) fn pair(&self) -> Result<FrozenPair> {
        self.0.pair(None)
    }

    /// Runs a session to its end. Returns the folder of its logs, and how it went.
    #[cfg(feature = "cli")]
    pub(crate) fn run_session(
        mut self,
        started: Started,
        on_ready: impl Fn(&Path) + Send + Sync + 'static,
    ) -> Result<(PathBuf, Result)> {
        self.0.on_session = Some(Box::new(on_ready));
        let outcome = self.run(Check::Session(started)).map_err(|error| {
            anyhow::anyhow!(error.to_string().replacen("the test's process", "the controller", 1))
        });
        Ok((self.0.joined()?.run.dir.join(SESSION), outcome))
    }

    pub(crate) fn run(&self, check: Check) -> Result {
        let entry = check.entry();
        let finished = execute(&self.0, &entry, TestReporter::new(&self.0, &entry));
        match finished.verdict {
            Verdict::Failed(message) => {
                let ours = format!("{}:{}: ", DEFINITION.file, DEFINITION.line);
                Err(anyhow::anyhow!(
                    message.replacen(&ours, "", 1) + &note("output", finished.output)
                ))
            }
            _ => Ok(()),
        }
    }
}
