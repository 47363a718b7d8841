//! What `doctor`, `verify start` and `terminal` have done in a sandbox, each as a test of ours.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::app::launch::{self, Options};
use crate::app::monitor;
use crate::config::file::Engine;
use crate::context::Boxed;
use crate::engine;
use crate::error::Result;
use crate::runner::builtin::{Builtin, Kind};
use crate::test::Test;
use crate::verify::started::Started;
use crate::wait::Deadline;

#[derive(Deserialize, Serialize)]
pub(super) enum Job {
    Bus,
    Display,
    Driver(Engine, PathBuf),
    /// A launch, up to the moment before the app starts.
    DryRun,
    Launch,
    Session(Box<Started>),
    #[cfg(feature = "terminal")]
    Terminal(crate::terminal::job::Job),
}

impl Job {
    /// As the doctor runs it. The other commands replace what differs.
    pub(super) fn builtin(self) -> Builtin {
        Builtin {
            name: "doctor".into(),
            command_line: "native-e2e doctor".into(),
            kind: if matches!(self, Self::Launch) { Kind::Test } else { Kind::Probe },
            job: serde_json::to_value(self).unwrap_or_default(),
            ..Builtin::default()
        }
    }
}

pub(super) fn perform(job: Value, test: Test) -> Boxed<Result> {
    Box::pin(async move {
        let context = test.context.clone();
        let (sandbox, deadline) = (&context.sandbox, Deadline::after(context.launch_timeout()));
        let done = match serde_json::from_value(job)? {
            Job::Session(started) => {
                let ended = started.run(test).await;
                // It is no test: whoever drives it judges, and has `verify console` for that.
                monitor::excuse_uncaught(&context);
                return ended;
            }
            #[cfg(feature = "terminal")]
            Job::Terminal(job) => return job.perform(test).await,
            Job::Bus => sandbox.bus(deadline).await,
            Job::Display => sandbox.display(1, deadline).await.map(drop),
            Job::Driver(engine, path) => engine::try_driver(engine, sandbox, &path, deadline).await,
            Job::DryRun => launch::prepare(&context, &Options::default(), deadline).await.map(drop),
            Job::Launch => {
                let app = launch::launch(context.clone(), Arc::default(), deadline).await?;
                app.draws_something(deadline.restarted()).await
            }
        };
        Ok(done?)
    })
}
