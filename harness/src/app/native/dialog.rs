//! The system's message dialogs and file pickers, and the page's `alert`, `confirm` and `prompt`.

use std::fmt;
use std::path::Path;

use futures_util::future::{FutureExt, select_ok};

use crate::app::App;
use crate::app::window::closing::has_quit;
use crate::context::action::Action;
use crate::desktop::gtk::dialog::Dialog;
use crate::desktop::gtk::labelled;
use crate::engine::capability::Capability;
use crate::engine::dialog::{PageDialog, Reply, dialog_is_open};
use crate::engine::session::{page_is_changing, window_is_gone};
use crate::error::{Error, excerpt};
use crate::matcher::Matcher;
use crate::secrets::Secret;
use crate::secrets::sources::names_a_secret;
use crate::wait::{Deadline, Seen};

/// Each engine words them in its own way, and WebDriver does not tell an alert from a question.
const PAGES_BUTTONS: [(&str, Reply); 2] = [("Cancel", Reply::Dismiss), ("OK", Reply::Accept)];

/// A message dialog, a file picker, or a page's `alert`, `confirm` or `prompt`, as it was when
/// [`App::native_dialog`] found it. Each answer returns once the dialog has closed.
#[derive(Clone)]
pub struct NativeDialog {
    app: App,
    dialog: Source,
}

#[derive(Clone)]
enum Source {
    System(Dialog),
    Page(PageDialog),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System(dialog) => dialog.surface.fmt(f),
            Self::Page(dialog) => dialog.fmt(f),
        }
    }
}

impl App {
    /// Waits for the app to show a native dialog, or for the page in any of its windows to call
    /// `alert`, `confirm` or `prompt`. Of several native dialogs, it gives the one on top.
    ///
    /// A dialog that is still open at the test's end fails the test.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Import…").click().await?;
    /// app.native_dialog().await?.choose("Documents/résumé.txt").await
    /// # }
    /// ```
    ///
    /// # The page's dialogs
    ///
    /// These work on every engine, and only the test answers them. Until it does, every call that
    /// needs that page fails with [`DialogOpen`](crate::ErrorKind::DialogOpen), and so do `close`
    /// and `quit`. Calls to another window fail too if the dialog holds that window up.
    ///
    /// - A click or a key that opens a dialog succeeds, and whatever is still held down is released
    ///   after the answer. `type_keys` fails if a dialog opens before its last key, unless the
    ///   engine's input is scripted. An `eval` that opens one fails, because it has no value to
    ///   give.
    /// - If the first page opens a dialog as it loads, the launch returns early so that the test
    ///   can answer. On `chromium` and `embedded`, a dialog that opens before the harness has
    ///   attached cannot be reached, and the launch times out.
    /// - A page's `beforeunload` handlers run, and the page is then left without a question.
    ///
    /// # The system's dialogs
    ///
    /// `tauri-plugin-dialog` replaces `alert` and `confirm` with the system's message dialogs,
    /// which do not stop the page. On an engine without native dialogs, mock
    /// `plugin:dialog|message` instead. A dialog that the page has only just asked that plugin for
    /// also counts as open at the test's end.
    ///
    /// Native dialogs and menus must be GTK 3's, shown by the app's own process. They are read over
    /// AT-SPI, so `NO_AT_BRIDGE` must not be set. There is no desktop portal, and so no picker for
    /// the plugin's `xdg-portal` feature. `<input type="file">` opens no picker, because WebKit
    /// suppresses it under automation.
    ///
    /// GTK's own buttons are in the language of your `LANG`. To pin them, put `LANGUAGE = "en"` in
    /// `[env] set`. While a modal dialog is open, input to the app's pages waits, and any time-out
    /// names the dialog.
    #[track_caller]
    pub fn native_dialog(&self) -> Action<NativeDialog> {
        let app = self.clone();
        self.context.action("wait for a native dialog", move |deadline| async move {
            let dialog = app.session().health.guard(app.find_dialog(deadline)).await?;
            Ok(NativeDialog { app, dialog })
        })
    }

    async fn find_dialog(&self, deadline: Deadline) -> Result<Source, Error> {
        let session = &self.page.session;
        let sees_the_systems = session.engine.has(Capability::NativeDialogs);
        let none = match sees_the_systems {
            true => "the app shows no native dialog".into(),
            false => format!(
                "the app shows no native dialog; the `{}` engine sees only the page's `alert`, `confirm` and `prompt`",
                session.engine.name()
            ),
        };
        let look = || async {
            let dialog = session.dialog().await?.map(Source::Page);
            Ok(dialog.map_or_else(|| Seen::Waiting(none.clone()), Seen::Ready))
        };
        if !sees_the_systems {
            return deadline.poll(look).await;
        }
        // Side by side, since the driver may be held up by what the other is about to find.
        let failure = std::sync::OnceLock::new();
        let of_system = async {
            let found = self.toolkit().dialog(deadline).await;
            found.map(Source::System).map_err(|error| drop(failure.set(error)))
        };
        let of_page = async { deadline.poll(look).await.map_err(drop) };
        let found = select_ok([of_system.boxed(), of_page.boxed()]).await.map(|(first, _)| first);
        found.map_err(|()| failure.into_inner().expect("both have failed"))
    }

    async fn reply(
        &self,
        dialog: &PageDialog,
        reply: &Reply,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let answer = async {
            dialog.answer(reply).await?;
            let go_on = async {
                dialog.page.release().await?;
                self.finish_launch(deadline).await
            };
            match go_on.await {
                // These are what an answer leads to.
                Err(error)
                    if dialog_is_open(&error)
                        || page_is_changing(&error)
                        || window_is_gone(&error)
                        || has_quit(&error) =>
                {
                    Ok(())
                }
                result => result,
            }
        };
        self.answering(deadline, deadline.limit("the app does not answer", answer)).await
    }
}

impl NativeDialog {
    /// The dialog's title. A page's has none.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// assert_eq!(app.native_dialog().await?.title(), "Remove agent");
    /// # Ok(()) }
    /// ```
    pub fn title(&self) -> &str {
        match &self.dialog {
            Source::System(dialog) => &dialog.surface.title,
            Source::Page(_) => "",
        }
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
        match &self.dialog {
            Source::System(dialog) => &dialog.message,
            Source::Page(dialog) => &dialog.message,
        }
    }

    /// The labels of its buttons, from the left. A page's dialog has `Cancel` and `OK` on every
    /// engine, and either closes an `alert`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// assert_eq!(app.native_dialog().await?.buttons(), ["No", "Yes"]);
    /// # Ok(()) }
    /// ```
    pub fn buttons(&self) -> Vec<&str> {
        match &self.dialog {
            Source::System(dialog) => dialog.buttons(),
            Source::Page(_) => PAGES_BUTTONS.map(|(label, _)| label).into(),
        }
    }

    /// Presses the button that has exactly this label.
    ///
    /// `OK` on a page's `prompt` answers with the text that the prompt suggests.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.native_dialog().await?.click("Yes").await
    /// # }
    /// ```
    #[track_caller]
    pub fn click(&self, button: impl Into<Matcher>) -> Action<()> {
        let (Self { app, dialog }, button) = (self.clone(), button.into());
        let what = format!("click on {button:?} in {dialog}");
        self.app.context.action(what, move |deadline| async move {
            match &dialog {
                Source::System(dialog) => {
                    app.answering(deadline, app.toolkit().click(dialog, &button, deadline)).await
                }
                Source::Page(dialog) => {
                    let (_, reply) =
                        labelled(&PAGES_BUTTONS, |it| it.0, &button, "button")?.clone();
                    app.reply(dialog, &reply, deadline).await
                }
            }
        })
    }

    /// Types `text` into a page's `prompt`, in place of what that suggests, and presses OK.
    ///
    /// The text must be one line.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Rename").click().await?;
    /// app.native_dialog().await?.answer("Ada").await
    /// # }
    /// ```
    #[track_caller]
    pub fn answer(&self, text: &str) -> Action<()> {
        let (Self { app, dialog }, text) = (self.clone(), text.to_owned());
        // A prompt has no type to say that it takes a password.
        if names_a_secret(self.message()) {
            app.context.sandbox.journal.secrets().add(Secret::Text(text.clone()));
        }
        self.app.context.action(format!("answer {dialog}"), move |deadline| async move {
            let Source::Page(prompt) = &dialog else {
                let fix = "`click` one of its buttons, or `choose` a picker's path";
                return Err(Error::misuse(format_args!("{dialog} is not a prompt"), fix));
            };
            if text.contains(['\n', '\r', '\0']) {
                return Err(Error::misuse("a prompt takes one line of text, with no NUL", ""));
            }
            app.reply(prompt, &Reply::Text(text), deadline).await
        })
    }

    /// Gives a file picker the file to open, the file to save to, or the folder. A relative path
    /// starts at the test's home. If the picker asks whether to replace a file, the answer is yes.
    ///
    /// If the picker refuses the path, the call fails with the picker's message. A picker is given
    /// one path, even if it allows several.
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
        let path = app.context.sandbox.dirs.home.join(path);
        let what = format!("choose {:?} in {dialog}", excerpt(path.display()));
        self.app.context.action(what, move |deadline| async move {
            const LONGEST: usize = 4095;
            let Source::System(picker) = &dialog else {
                let fix = "use `click`, `answer` or `cancel`";
                return Err(Error::misuse(format_args!("{dialog} is not a file picker"), fix));
            };
            let typable = |path: &&str| !path.contains('\0') && path.len() <= LONGEST;
            let path = path.to_str().filter(typable).ok_or_else(|| {
                Error::misuse("a picker takes a path of UTF-8, with no NUL and under 4 KiB", "")
            })?;
            app.answering(deadline, app.toolkit().choose_path(picker, path, deadline)).await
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
        self.app.context.action(format!("cancel {dialog}"), move |deadline| async move {
            match &dialog {
                Source::System(dialog) => {
                    app.answering(deadline, app.toolkit().dismiss(dialog, deadline)).await
                }
                Source::Page(dialog) => app.reply(dialog, &Reply::Dismiss, deadline).await,
            }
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
