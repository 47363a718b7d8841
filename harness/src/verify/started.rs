//! The body of the test that `verify start` runs: launch, serve, quit.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::controller::{self, Opening};
use super::export;
use crate::error::{Error, ErrorKind, Result};
use crate::sandbox::platform::ProcessId;
use crate::test::Test;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Started {
    pub keeper: ProcessId,
    pub home: Option<PathBuf>,
    pub variant: Option<String>,
    pub provider: Option<String>,
    /// With an app or an engine that a test would not get by itself.
    pub overrides_the_project: bool,
    pub env: Vec<(String, String)>,
    pub args: Vec<String>,
    pub ready: Option<String>,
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
        let launch = test.app().args(&self.args);
        let launch = self.env.iter().fold(launch, |launch, (name, value)| launch.env(name, value));
        let app = self.ready.iter().fold(launch, |launch, it| launch.ready(it)).launch().await?;

        let (keeper, launch) = (Some(self.keeper), export::launch(self));
        controller::serve(
            test,
            Opening {
                keeper,
                variant: self.variant.clone(),
                paused_at: None,
                launch,
                idle: self.idle,
            },
        )
        .await?;

        // Only an app that quits writes out all that a reused home should hold.
        let quit = app.quit().timeout(test.stage.settings.limits.action_timeout.0).await;
        match quit.as_ref().err().and_then(|error| error.downcast_ref::<Error>()).map(Error::kind) {
            // One that stays in the tray, or asks first, is ended with the rest.
            Some(ErrorKind::Timeout { .. }) => Ok(()),
            _ => quit,
        }
    }
}
