//! Pictures of the app, kept with the test's evidence.

pub(crate) mod expect;
mod judge;
pub(crate) mod pixels;
pub(crate) mod private;
pub(crate) mod shot;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;

use self::expect::without_secrets;
use super::window::Window;
use super::{native, page};
use crate::context::TestContext;
use crate::context::action::Action;
use crate::engine::capability::Capability;
use crate::engine::session::{Page, Session, page_is_changing};
use crate::error::Error;
use crate::secrets::Secrets;
use crate::wait::Deadline;

pub(crate) const NO_PICTURE: &str = "the page gives no picture";

/// A page that is stuck gives no picture, and must not hold up the failure that says so.
const EVIDENCE_TIME: Duration = Duration::from_secs(4);

/// A PNG picture. It is in the run's report, whether the test passes or fails.
#[derive(Clone)]
pub struct Screenshot {
    path: PathBuf,
    png: Vec<u8>,
}

impl Screenshot {
    pub(super) fn keep(context: &TestContext, name: &str, png: Vec<u8>) -> Result<Self, Error> {
        let file = format!("{}.png", name.trim_end_matches(".png"));
        Ok(Self { path: context.sandbox.journal.attach(&file, &png)?, png })
    }

    /// Where the file is.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// println!("{}", app.screenshot("desk").await?.path().display());
    /// # Ok(()) }
    /// ```
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's bytes.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// assert!(app.screenshot("desk").await?.png().starts_with(b"\x89PNG"));
    /// # Ok(()) }
    /// ```
    pub fn png(&self) -> &[u8] {
        &self.png
    }
}

debug_by!(Screenshot, path);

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
        let (window, name) = (self.clone(), name.to_owned());
        self.context.action(format!("screenshot {name:?}"), move |deadline| async move {
            let png = deadline.limit(NO_PICTURE, capture(&window.page)).await?;
            Screenshot::keep(&window.context, &name, png)
        })
    }
}

/// For the test itself, which may be about a password that the page shows.
pub(super) async fn capture(page: &Page) -> Result<Vec<u8>, Error> {
    capture_without(page, &page.session.app.secrets().keys()).await
}

/// The driver gives the last frame that was drawn, which may be from before the latest change.
async fn capture_without(page: &Page, secrets: &Secrets) -> Result<Vec<u8>, Error> {
    match page::call(page, "drawn", json!(null)).await {
        Err(error) if !page_is_changing(&error) => Err(error),
        Ok(()) | Err(_) => without_secrets(page, secrets).await,
    }
}

/// Keeps the picture and the DOM of every window of every app that still runs.
pub(crate) async fn keep_all_evidence(context: &TestContext) {
    let apps = context.running_apps();
    let pages = join_all(apps.iter().map(|app| keep_evidence(context, &app.page.session)));
    tokio::join!(native::keep_evidence(context), pages);
}

pub(super) async fn keep_evidence(context: &TestContext, session: &Arc<Session>) {
    let (journal, deadline) = (&context.sandbox.journal, Deadline::after(EVIDENCE_TIME));
    let every_window = async {
        for page in session.pages().await? {
            let label = Some(page.label()).filter(|label| !label.is_empty()).unwrap_or("a window");
            let picture = match session.engine.has(Capability::Screenshots) {
                true => capture_without(&page, journal.secrets()).await,
                false => native::picture(context).await,
            };
            if let Err(error) =
                picture.and_then(|png| journal.attach(&format!("{label}.png"), &png))
            {
                journal.note(format!("no picture of {label} was kept: {error}"));
            }
            let markup = page::call(&page, "markup", json!(null)).await;
            // Not `.html`: whoever opened the file would run what the app's page held.
            let keep = |(label, markup): (String, String)| {
                journal.attach(&format!("DOM of {label}.txt"), markup.as_bytes())
            };
            if let Err(error) = markup.and_then(keep) {
                journal.note(format!("no DOM of {label} was kept: {error}"));
            }
        }
        Ok(())
    };
    if let Err(error) = deadline.limit(NO_PICTURE, every_window).await {
        journal.note(format!("no picture was kept: {error}"));
    }
}
