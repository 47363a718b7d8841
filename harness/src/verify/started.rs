//! The body of the test that `verify start` runs: launch, serve, quit.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::answers::Answers;
use super::controller::{self, Controller, Options};
use super::export;
use super::surroundings::Surroundings;
use crate::app::App;
use crate::error::{Error, ErrorKind, Result};
use crate::os::ProcessId;
use crate::test::Test;
use crate::wait::Deadline;

/// Less than `verify stop` waits before it kills the controller.
const LONGEST_QUIT: Duration = Duration::from_secs(20);

/// A page may ask again for ever.
const MOST_DIALOGS: usize = 10;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Started {
    pub daemon: ProcessId,
    pub home: Option<PathBuf>,
    pub variant: Option<String>,
    pub provider: Option<String>,
    /// With an app or an engine that a test would not get by itself.
    pub overrides_the_project: bool,
    pub answers: Answers,
    pub env: Vec<(String, String)>,
    pub args: Vec<String>,
    pub ready: Option<String>,
    pub surroundings: Surroundings,
    pub idle: Duration,
}

impl Started {
    /// Must be called on the I/O thread.
    pub(crate) async fn run(self, test: Test) -> Result {
        self.see_through(&test).await.map_err(|error| match error.downcast_ref::<Error>() {
            Some(ours) => anyhow::anyhow!(ours.without_place()),
            None => error,
        })
    }

    async fn see_through(&self, test: &Test) -> Result {
        let launch = self.surroundings.apply(test.app().args(&self.args));
        let launch = self.env.iter().fold(launch, |launch, (name, value)| launch.env(name, value));
        let (launch, answers) = self.answers.apply(launch, &test.context.sandbox.dirs.home)?;
        let app = self.ready.iter().fold(launch, |launch, it| launch.ready(it)).launch().await?;

        let (daemon, launch) = (Some(self.daemon), export::launch(self, answers));
        let (_, controller) = controller::serve(
            test,
            Options {
                daemon,
                variant: self.variant.clone(),
                paused_at: None,
                launch,
                idle: self.idle,
            },
        )
        .await?;
        quit(&app, &controller).await
    }
}

/// Only an app that quits writes out all that a reused home should hold. One that stays in the
/// tray, asks first or is frozen is ended with the rest.
async fn quit(app: &App, controller: &Controller) -> Result {
    let limits = &controller.test.context.settings.limits;
    let deadline = Deadline::after(limits.action_timeout.0.min(LONGEST_QUIT));
    for _ in 0..=MOST_DIALOGS {
        let Err(error) = app.quit().timeout(deadline.remaining()).await else { break };
        match error.downcast_ref().map(Error::kind) {
            Some(ErrorKind::DialogOpen { .. }) => {}
            Some(ErrorKind::Timeout { .. }) => break,
            _ => return Err(error),
        }
        let cancel = async {
            let dialog = app.native_dialog().timeout(deadline.remaining()).await?;
            dialog.cancel().timeout(deadline.remaining()).await
        };
        // Not every engine can answer every dialog.
        if cancel.await.is_err() {
            break;
        }
        // An exported test may not leave it open either.
        controller.steps.lock().unwrap().add_answer("cancel()", None)?;
        controller.flush().await?;
    }
    Ok(())
}
