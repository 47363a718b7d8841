//! The system's message dialogs and file pickers.

use std::fmt;
use std::path::Path;

use crate::app::App;
use crate::app::action::Action;
use crate::engine::capability::Capability;
use crate::error::{Error, excerpt};
use crate::sandbox::gtk::dialog::Dialog;

/// A message dialog or a file picker, as it was when [`App::native_dialog`] found it. Each answer
/// returns once the dialog has closed.
#[derive(Clone)]
pub struct NativeDialog {
    app: App,
    dialog: Dialog,
}

impl App {
    /// Waits for the app to show a native dialog. Of several, it gives the one on top.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Import…").click().await?;
    /// app.native_dialog().await?.choose("Documents/résumé.txt").await
    /// # }
    /// ```
    #[track_caller]
    pub fn native_dialog(&self) -> Action<NativeDialog> {
        let app = self.clone();
        self.stage.action("wait for a native dialog", move |deadline| async move {
            app.page.require(Capability::NativeDialogs)?;
            let dialog = app.session().health.guard(app.toolkit().dialog(deadline)).await?;
            Ok(NativeDialog { app, dialog })
        })
    }
}

impl NativeDialog {
    /// The dialog's title.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// assert_eq!(app.native_dialog().await?.title(), "Remove agent");
    /// # Ok(()) }
    /// ```
    pub fn title(&self) -> &str {
        &self.dialog.surface.title
    }

    /// What a message dialog says under its title. A file picker says nothing.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// assert_eq!(app.native_dialog().await?.message(), "Remove Ada?");
    /// # Ok(()) }
    /// ```
    pub fn message(&self) -> &str {
        &self.dialog.message
    }

    /// The labels of its buttons, from the left.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// assert_eq!(app.native_dialog().await?.buttons(), ["No", "Yes"]);
    /// # Ok(()) }
    /// ```
    pub fn buttons(&self) -> Vec<&str> {
        self.dialog.buttons()
    }

    /// Presses the button that has exactly this label.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.native_dialog().await?.click("Yes").await
    /// # }
    /// ```
    #[track_caller]
    pub fn click(&self, button: &str) -> Action<()> {
        let (Self { app, dialog }, button) = (self.clone(), button.to_owned());
        let what = format!("click on {:?} in {}", excerpt(&button), dialog.surface);
        self.app.stage.action(what, move |deadline| async move {
            app.answering(deadline, app.toolkit().click(&dialog, &button, deadline)).await
        })
    }

    /// Gives a file picker the file to open, the file to save to, or the folder. A relative path
    /// starts at the test's home. If the picker asks whether to replace a file, the answer is yes.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test, app: App) -> Result {
    /// let export = t.home().file("export.json");
    /// app.native_dialog().await?.choose(export.path()).await
    /// # }
    /// ```
    #[track_caller]
    pub fn choose(&self, path: impl AsRef<Path>) -> Action<()> {
        let Self { app, dialog } = self.clone();
        let path = app.stage.sandbox.world.home.join(path);
        let what = format!("choose {:?} in {}", excerpt(path.display()), dialog.surface);
        self.app.stage.action(what, move |deadline| async move {
            const LONGEST: usize = 4095;
            let typable = |path: &&str| !path.contains('\0') && path.len() <= LONGEST;
            let path = path.to_str().filter(typable).ok_or_else(|| {
                Error::misuse("a picker takes a path of UTF-8, with no NUL and under 4 KiB", "")
            })?;
            app.answering(deadline, app.toolkit().choose_path(&dialog, path, deadline)).await
        })
    }

    /// Closes the dialog with no answer, as Escape would.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.native_dialog().await?.cancel().await
    /// # }
    /// ```
    #[track_caller]
    pub fn cancel(&self) -> Action<()> {
        let Self { app, dialog } = self.clone();
        self.app.stage.action(format!("cancel {}", dialog.surface), move |deadline| async move {
            app.answering(deadline, app.toolkit().dismiss(&dialog, deadline)).await
        })
    }
}

impl fmt::Debug for NativeDialog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NativeDialog")
            .field("title", &self.title())
            .field("message", &self.message())
            .field("buttons", &self.buttons())
            .finish()
    }
}
