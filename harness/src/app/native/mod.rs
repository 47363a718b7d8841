//! What no WebDriver reaches: dialogs, menus, the clipboard and the desktop.

pub(crate) mod dialog;
pub(super) mod keys;
mod leftovers;
pub(crate) mod menu;

use std::time::Duration;

pub(crate) use self::leftovers::check;
use super::App;
use super::screenshot::Screenshot;
use crate::context::TestContext;
use crate::context::action::Action;
use crate::desktop::gtk::Toolkit;
use crate::engine::capability::Capability;
use crate::error::Error;
use crate::journal::Event;
use crate::wait::Deadline;

impl App {
    /// The text on the test's own clipboard. It is empty if that holds none.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Copy link").click().await?;
    /// app.test_id("toast").expect_text("Copied").await?;
    /// assert_eq!(app.clipboard().await?, "https://example.com/ada");
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn clipboard(&self) -> Action<String> {
        let app = self.clone();
        self.context.action("read the clipboard", move |deadline| async move {
            app.page.require(Capability::Desktop)?;
            app.context.sandbox.desktop().clipboard(deadline).await
        })
    }

    /// Puts text on the test's own clipboard, as another program would. At most 64 MiB.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.set_clipboard("Zoë 🦀").await?;
    /// app.role("button", "Paste").click().await
    /// # }
    /// ```
    #[track_caller]
    pub fn set_clipboard(&self, text: impl Into<String>) -> Action<()> {
        let (app, text) = (self.clone(), text.into());
        self.context.action("set the clipboard", move |_| async move {
            app.page.require(Capability::Desktop)?;
            app.context.sandbox.desktop().set_clipboard(text)
        })
    }

    /// Takes a picture of the whole display, with its frames, menus and dialogs, and keeps it
    /// under `name`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.native_dialog().await?;
    /// app.desktop_screenshot("the question").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn desktop_screenshot(&self, name: &str) -> Action<Screenshot> {
        let (app, name) = (self.clone(), name.to_owned());
        self.context.action(format!("screenshot {name:?} of the desktop"), move |_| async move {
            app.page.require(Capability::Desktop)?;
            Screenshot::keep(&app.context, &name, picture(&app.context).await?)
        })
    }

    fn toolkit(&self) -> Toolkit<'_> {
        self.context.sandbox.toolkit(self.session().owner.pid)
    }

    /// Works a dialog or a menu, with no other call moving the focus.
    async fn answering<T>(
        &self,
        deadline: Deadline,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let turn = async { Ok(self.context.sandbox.turn.lock().await) };
        let _turn = deadline.limit("another call has the keyboard", turn).await?;
        // An answer that ends the app has still been given. A fault only explains a failure.
        match work.await {
            Ok(value) => Ok(value),
            failed => self.session().health.guard(async { failed }).await,
        }
    }
}

pub(crate) async fn picture(context: &TestContext) -> Result<Vec<u8>, Error> {
    if !context.sandbox.journal.secrets().keys().is_empty() {
        let problem = "it could show a provider's secret, which only a page's picture can hide";
        return Err(Error::misuse(problem, ""));
    }
    match context.sandbox.started_desktop() {
        Some(desktop) => desktop.picture().await,
        None => Err(Error::misuse("the desktop is the person's own", "")),
    }
}

/// Notes the dialogs and menus that are open, and pictures them: no page's picture shows them.
pub(super) async fn keep_evidence(context: &TestContext) {
    for app in context.running_apps() {
        // One may have opened since the last call.
        let _ = Deadline::after(Duration::ZERO).limit("", app.page.session.dialog()).await;
    }
    let (journal, what) = (&context.sandbox.journal, context.obstacles());
    if what.is_empty() {
        return;
    }
    journal.record(Event::Blocking { what });
    let picture = picture(context).await;
    if let Err(error) = picture.and_then(|png| journal.attach("desktop.png", &png)) {
        journal.note(format!("no picture of the desktop was kept: {error}"));
    }
}
