//! Launching a browser in place of the app.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::Launch;
use crate::context::TestContext;
use crate::engine::browser::Browser;
use crate::error::{Error, IoContext};
use crate::os;

#[derive(Debug)]
pub(super) struct BrowserLaunch {
    name: String,
    url: String,
    found: OnceLock<Browser>,
    /// Its own, so that two browsers can run at once, and a relaunch finds its storage.
    pub home: PathBuf,
}

impl Launch {
    #[track_caller]
    pub(crate) fn of_browser(context: &TestContext, name: &str, url: &str) -> Self {
        let folder = format!(".browser-{}", context.sandbox.journal.next_id());
        let home = context.sandbox.dirs.home.join(folder);
        let mut launch = Self::new(context);
        launch.options.browser = Some(BrowserLaunch {
            name: name.into(),
            url: url.into(),
            found: OnceLock::new(),
            home,
        });
        launch
    }
}

impl BrowserLaunch {
    pub(crate) fn browser(&self, context: &TestContext) -> Result<Browser, Error> {
        if let Some(found) = self.found.get() {
            return Ok(found.clone());
        }
        let found = Browser::find(&self.name, &self.url, context.sandbox.search_path())?;
        Ok(self.found.get_or_init(|| found).clone())
    }

    pub(super) async fn wait_for_turn(&self, context: &TestContext) -> Result<(), Error> {
        os::create_private_dir(&self.home).could_not("create", &self.home)?;
        context.host.turn().await;
        Ok(())
    }
}
