//! A page's `alert`, `confirm` and `prompt`. The page runs nothing until one has its answer, so a
//! call that meets one fails, and only the test gives that answer.

use std::fmt;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::session::{Page, Session, window_is_gone};
use crate::error::{Error, ErrorKind, excerpt};

/// How often a call that has no answer yet looks for a dialog.
const INTERVAL: Duration = Duration::from_millis(100);

/// A dialog holds up other windows only if they share its process, which silence alone shows.
const LONG_SILENCE: Duration = Duration::from_secs(1);

/// Input that opened the dialog is about to say that it has ended.
const TIME_TO_END: Duration = Duration::from_millis(250);

/// What a test says to a dialog.
#[derive(Clone, Debug)]
pub(crate) enum Reply {
    /// A prompt then gives the text that it suggested.
    Accept,
    Dismiss,
    /// Only a prompt takes it.
    Text(String),
}

/// Whose commands get no answer while a dialog is open. Unless that is nobody's,
/// [`Backend::dialog`](super::backend::Backend::dialog) must work while a command is under way.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blocks {
    /// The driver refuses them, or ends them.
    Nothing,
    /// Its own window's, and those of any that shares its web process.
    ItsProcess,
    TheApp,
}

/// What is known of one window's dialogs.
#[derive(Default)]
pub(crate) struct History {
    /// The message of the one that was open at the last look.
    open: Mutex<Option<String>>,
    answered: AtomicU64,
}

#[derive(Clone)]
pub(crate) struct PageDialog {
    pub page: Page,
    pub message: String,
    /// How many came before it. The next may have the same message.
    number: u64,
}

impl PageDialog {
    /// Returns once it has closed.
    pub(crate) async fn answer(&self, reply: &Reply) -> Result<(), Error> {
        let Self { page, message, number } = self;
        let now = page.dialog().await?;
        if now.is_none_or(|now| (now.number, &now.message) != (*number, message)) {
            return Err(Error::misuse(format_args!("{self} was open, but has closed"), ""));
        }
        match page.session.backend.answer_dialog(page, reply).await {
            Ok(true) => {}
            // The page may act on the answer before the engine reports it.
            Err(error) if window_is_gone(&error) => {}
            Err(error) => return Err(error),
            Ok(false) => {
                let fix = r#"use `click("OK")` or `cancel()`"#;
                return Err(Error::misuse(format_args!("{self} is not a prompt"), fix));
            }
        }
        page.known.dialogs.answered.fetch_add(1, Ordering::Relaxed);
        page.note_dialog(None);
        Ok(())
    }

    pub(crate) fn in_the_way(&self) -> Error {
        let fix = r#"answer it with `app.native_dialog().await?.click("OK").await?`, or with `cancel()` or `answer(text)`"#;
        ErrorKind::DialogOpen { dialog: self.to_string(), fix: fix.into() }.into()
    }
}

impl fmt::Display for PageDialog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the page's dialog {:?}", excerpt(&self.message))?;
        match self.page.label() {
            "" => Ok(()),
            label => write!(f, " in the window {label:?}"),
        }
    }
}

/// A call failed because a page shows a dialog.
pub(crate) fn dialog_is_open(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::DialogOpen { .. })
}

impl Session {
    /// The dialog of the oldest window that shows one.
    pub(crate) async fn dialog(self: &Arc<Self>) -> Result<Option<PageDialog>, Error> {
        for page in self.pages().await? {
            match page.dialog().await {
                Ok(None) => {}
                Err(error) if window_is_gone(&error) => {}
                found => return found,
            }
        }
        Ok(None)
    }

    /// Those that were open at the last look. It asks nothing of the app.
    pub(crate) fn dialogs_seen(self: &Arc<Self>) -> Vec<PageDialog> {
        self.pages_seen().iter().filter_map(Page::dialog_seen).collect()
    }
}

impl Page {
    /// The one that this window shows, whichever frame has opened it.
    async fn dialog(&self) -> Result<Option<PageDialog>, Error> {
        let message = self.session.backend.dialog(self).await;
        let dialog = self.note_dialog(message.as_ref().ok().cloned().flatten());
        message.map(|_| dialog)
    }

    /// For what would reach the dialog in the page's place, as the display's keys would.
    pub(crate) async fn refuse_dialog(&self) -> Result<(), Error> {
        self.dialog().await?.map_or(Ok(()), |dialog| Err(dialog.in_the_way()))
    }

    /// The error for a command that the driver has refused, or cut short, for a dialog's sake.
    pub(super) async fn interruption(&self) -> Error {
        let found = match self.dialog().await {
            // WebKit cuts short the scripts of every window.
            Ok(None) => self.session.dialog().await,
            found => found,
        };
        match found {
            Ok(Some(dialog)) => dialog.in_the_way(),
            Ok(None) => ErrorKind::PageGone.into(),
            Err(error) => error,
        }
    }

    /// Runs `work`, unless a dialog keeps that from ending.
    pub(super) async fn unless_blocked<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        if !self.session.dialogs_seen().is_empty()
            && let Some(dialog) = self.blocking_dialog(false).await
        {
            return Err(dialog.in_the_way());
        }
        let (mut work, start) = (pin!(work), Instant::now());
        loop {
            if let Ok(result) = tokio::time::timeout(INTERVAL, &mut work).await {
                return result;
            }
            if let Some(dialog) = self.blocking_dialog(start.elapsed() >= LONG_SILENCE).await {
                let ended = tokio::time::timeout(TIME_TO_END, work).await;
                return ended.unwrap_or_else(|_| Err(dialog.in_the_way()));
            }
        }
    }

    async fn blocking_dialog(&self, anywhere: bool) -> Option<PageDialog> {
        let found = match self.session.backend.dialog_blocks() {
            Blocks::Nothing => return None,
            Blocks::ItsProcess if !anywhere => self.dialog().await,
            Blocks::ItsProcess | Blocks::TheApp => self.session.dialog().await,
        };
        // Whatever else is wrong, the call itself will meet it.
        found.ok()?
    }

    pub(super) fn note_dialog(&self, message: Option<String>) -> Option<PageDialog> {
        *self.known.dialogs.open.lock().unwrap() = message;
        self.dialog_seen()
    }

    fn dialog_seen(&self) -> Option<PageDialog> {
        let History { open, answered } = &self.known.dialogs;
        let message = open.lock().unwrap().clone()?;
        let page = Self { frames: Vec::new(), ..self.clone() };
        Some(PageDialog { page, message, number: answered.load(Ordering::Relaxed) })
    }
}
