//! What a test may not leave behind: a dialog that is open, and a page that is frozen.

use std::sync::Mutex;
use std::time::Duration;

use futures_util::future::try_join_all;

use crate::app::App;
use crate::app::window::Window;
use crate::app::window::closing::has_quit;
use crate::app::window::finding::{CHANGING, PageState};
use crate::context::TestContext;
use crate::desktop::x11::Kind;
use crate::engine::capability::Capability;
use crate::error::{Error, ErrorKind, excerpt};
use crate::wait::{Deadline, Seen};

/// Fails if a test that has otherwise passed left a dialog open, or a page frozen.
pub(crate) async fn check(context: &TestContext) -> Result<(), Error> {
    let deadline = Deadline::after(context.settings.limits.action_timeout.0);
    try_join_all(context.running_apps().iter().map(|app| app.check_leftovers(deadline))).await?;
    Ok(())
}

impl App {
    /// For what would take a dialog away unanswered, as quitting does.
    pub(in crate::app) async fn refuse_dialogs(&self) -> Result<(), Error> {
        // An app that is too busy to say may still be able to quit.
        let asked = Deadline::after(Duration::ZERO).limit("", self.page.session.dialog());
        match asked.await {
            Ok(Some(dialog)) => Err(dialog.in_the_way()),
            Err(error) if is_a_fault(&error) => Err(error),
            _ => self.refuse_native_dialog().await,
        }
    }

    async fn check_leftovers(&self, deadline: Deadline) -> Result<(), Error> {
        let session = &self.page.session;
        // A crash that the test has not met has failed it by now.
        if session.health.guard(async { Ok(()) }).await.is_err() || session.has_lost_a_page() {
            return Ok(());
        }
        let asked = Mutex::new(session.silent_page().unwrap_or_else(|| self.page.clone()));
        let look = || async {
            if self.is_paused() {
                return Ok(Seen::Ready(None));
            }
            let mut pages = session.pages().await?;
            // A command that such a page has not answered holds up the driver for all of them.
            pages.sort_by_key(|page| !page.is_silent());
            let mut pending = None;
            for page in pages {
                *asked.lock().unwrap() = page.clone();
                let Some(state) = PageState::of(&page, None).await? else {
                    return Ok(Seen::Waiting(CHANGING.into()));
                };
                if pending.is_none() && state.monitor.is_some() {
                    let window = Window { context: self.context.clone(), page };
                    pending = window.plugins_dialog(deadline).await?;
                }
            }
            // It may not show yet, or may have been answered a moment ago.
            if pending.is_some() && !deadline.remaining().is_zero() && self.on_top().is_none() {
                return Ok(Seen::Waiting(String::new()));
            }
            Ok(Seen::Ready(pending))
        };
        match deadline.poll(look).await {
            Ok(pending) => {
                self.refuse_native_dialog().await?;
                pending.map_or(Ok(()), |dialog| Err(self.left_open(dialog, "OK")))
            }
            Err(error) => match error.kind() {
                ErrorKind::DialogOpen { .. } => Err(error),
                ErrorKind::Timeout { .. } if self.is_paused() => Ok(()),
                ErrorKind::Timeout { after, .. } => {
                    self.refuse_dialogs().await?;
                    let label = asked.lock().unwrap().label().to_owned();
                    let after = humantime::format_duration(*after);
                    let seen = format!("no answer for {after} after the test's last line");
                    Err(ErrorKind::PageFrozen { label, seen }.into())
                }
                _ if is_a_fault(&error) => Err(error),
                // The test has ended the driver or its session, and so nothing can be asked.
                _ => self.refuse_native_dialog().await,
            },
        }
    }

    fn is_paused(&self) -> bool {
        #[cfg(feature = "devtools")]
        return self.devtools.lock().unwrap().values().any(|target| target.is_paused());
        #[cfg(not(feature = "devtools"))]
        false
    }

    /// The system's dialog on top, as far as the display describes it.
    fn on_top(&self) -> Option<String> {
        let desktop = self.context.sandbox.started_desktop()?;
        let mut open = desktop.surfaces_of(self.session().owner.pid).ok()?.into_iter();
        open.rfind(|surface| surface.kind == Kind::Dialog).map(|surface| surface.to_string())
    }

    async fn refuse_native_dialog(&self) -> Result<(), Error> {
        let Some(name) = self.on_top() else { return Ok(()) };
        let read = match self.session().engine.has(Capability::NativeDialogs) {
            true => self.toolkit().dialog(Deadline::after(Duration::from_secs(2))).await.ok(),
            false => None,
        };
        Err(match read {
            // It was closing.
            None if self.on_top().is_none() => return Ok(()),
            None => self.left_open(name, "OK"),
            Some(dialog) => {
                let name = match dialog.message.as_str() {
                    "" => name,
                    message => format!("{name}, which says {:?},", excerpt(message)),
                };
                self.left_open(name, dialog.buttons().last().unwrap_or(&"OK"))
            }
        })
    }

    fn left_open(&self, dialog: String, button: &str) -> Error {
        let fix = match self.session().engine.has(Capability::NativeDialogs) {
            true => format!(
                "answer it with `app.native_dialog().await?.click({button:?}).await?`, or with `cancel()`"
            ),
            false => "this engine cannot answer it, so mock the command that opens it, as in `app.mock_invoke(\"plugin:dialog|message\", \"Ok\")`".into(),
        };
        ErrorKind::DialogOpen { dialog, fix }.into()
    }
}

impl Window {
    /// A dialog that the page has asked `tauri-plugin-dialog` for, and that has had no answer. The
    /// plugin turns `alert` and `confirm` into such commands, which do not hold the page up.
    async fn plugins_dialog(&self, deadline: Deadline) -> Result<Option<String>, Error> {
        if !self.page.session.engine.has(Capability::TauriIpc) {
            return Ok(None);
        }
        let monitor = self.monitor_up_to_date(deadline).await?;
        let record = monitor.record();
        let call = record.calls.unanswered("plugin:dialog|");
        Ok(call.map(|call| format!("the native dialog of `{}` with {}", call.command, call.args)))
    }
}

/// Meeting one counts as telling the test, so it must not be dropped.
fn is_a_fault(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::AppExited { .. } => !has_quit(error),
        kind => matches!(kind, ErrorKind::AppPanicked { .. } | ErrorKind::PageCrashed { .. }),
    }
}
