//! Pictures of the app, kept with the test's evidence.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::action::Action;
use super::stage::Stage;
use super::window::Window;
use crate::engine::session::Session;
use crate::error::Error;
use crate::wait::Deadline;

/// The name under which the journal knows the picture of a failure.
pub(crate) const AT_FAILURE: &str = "failure.png";

/// A page that is stuck gives no picture, and must not hold up the failure that says so.
const EVIDENCE_TIME: Duration = Duration::from_secs(2);

/// A PNG picture. Its file stays with the run's evidence, whether the test passes or fails.
#[derive(Clone)]
pub struct Screenshot {
    path: PathBuf,
    png: Vec<u8>,
}

impl Screenshot {
    pub(super) fn keep(stage: &Stage, name: &str, png: Vec<u8>) -> Result<Self, Error> {
        let file = format!("{}.png", name.trim_end_matches(".png"));
        Ok(Self { path: stage.sandbox.journal.attach(&file, &png)?, png })
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's bytes.
    pub fn png(&self) -> &[u8] {
        &self.png
    }
}

impl std::fmt::Debug for Screenshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Screenshot").field(&self.path).finish()
    }
}

impl Window {
    /// Takes a picture of the page, and keeps it under `name`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let picture = app.screenshot("empty desk").await?;
    /// println!("{}", picture.path().display());
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn screenshot(&self, name: &str) -> Action<Screenshot> {
        let (window, file) = (self.clone(), format!("{}.png", name.trim_end_matches(".png")));
        self.stage.action(format!("screenshot {name:?}"), move |deadline| async move {
            let png = deadline.limit("the page gives no picture", window.page.screenshot()).await?;
            Ok(Screenshot { path: window.stage.sandbox.journal.attach(&file, &png)?, png })
        })
    }
}

/// Pictures every window of every app that still runs.
pub(crate) async fn keep_all_evidence(stage: &Stage) {
    for app in stage.running_apps() {
        keep_evidence(stage, &app.page.session).await;
    }
}

pub(super) async fn keep_evidence(stage: &Stage, session: &Arc<Session>) {
    let pictures = async {
        for page in session.pages().await? {
            stage.sandbox.journal.attach(AT_FAILURE, &page.screenshot().await?)?;
        }
        Ok::<_, Error>(())
    };
    let _ = Deadline::after(EVIDENCE_TIME).limit("", pictures).await;
}
