//! Closing one window.

use super::Window;
use super::focus::Needs;
use super::shared_desktop::Remote;
use crate::context::action::Action;
use crate::desktop::x11::WindowId;
use crate::engine::capability::Capability;
use crate::error::{Error, ErrorKind, hint};
use crate::wait::{Deadline, Seen};

impl Window {
    /// Presses the window's close button, and returns once the app has closed or hidden it. If
    /// it is the main window or the last, the app may then exit with success.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.window("settings").await?.close().await?;
    /// assert_eq!(app.windows().await?.len(), 1);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn close(&self) -> Action<()> {
        let window = self.clone();
        self.context.action(format!("close {self}"), move |deadline| async move {
            let id = window.press_close(deadline).await?;
            let look = || async {
                let is_shown = match id {
                    Some(id) => window.context.sandbox.desktop().surface(id)?.is_some(),
                    None => Remote { window: &window, deadline }.is_shown().await?,
                };
                // Asked second, so that an app that is destroying the window has finished.
                Ok(match window.is_open().await? && is_shown {
                    true => Seen::Waiting(format!(
                        "the close button was pressed, but the window stays{}",
                        hint("if the app asks first, use `request_close`")
                    )),
                    false => Seen::Ready(()),
                })
            };
            deadline.poll(look).await
        })
    }

    /// Presses the window's close button, for an app that may ask first, or refuse.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let editor = app.window("editor").await?;
    /// editor.request_close().await?;
    /// app.native_dialog().await?.click("Discard").await?;
    /// editor.wait_closed().await
    /// # }
    /// ```
    #[track_caller]
    pub fn request_close(&self) -> Action<()> {
        let window = self.clone();
        self.context.action(format!("ask {self} to close"), move |deadline| async move {
            window.press_close(deadline).await.map(drop)
        })
    }

    /// Waits until the window has closed. One that is only hidden has not. If it is the main
    /// window or the last, the app may then exit with success.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let settings = app.window("settings").await?;
    /// settings.role("button", "Done").click().await?;
    /// settings.wait_closed().await
    /// # }
    /// ```
    #[track_caller]
    pub fn wait_closed(&self) -> Action<()> {
        let window = self.clone();
        self.context.action(format!("wait for {self} to close"), move |deadline| async move {
            let look = || async {
                Ok(match window.is_open().await? {
                    true => Seen::Waiting("it is still open".into()),
                    false => Seen::Ready(()),
                })
            };
            deadline.poll(look).await
        })
    }

    /// Gives the window's id on our display, if it is worked through that.
    async fn press_close(&self, deadline: Deadline) -> Result<Option<WindowId>, Error> {
        self.page.require(Capability::Windows)?;
        if let Some(remote) = self.remote(deadline) {
            if !deadline.limit("the app does not answer", self.is_open()).await? {
                return Err(ErrorKind::WindowClosed { label: self.name().into() }.into());
            }
            return remote.request_close().await.map(|()| None);
        }
        let id = self.shown(deadline).await?.id;
        let _turn = self.take_turn(Needs::Front, deadline).await?;
        deadline.limit("the app does not answer", self.is_open()).await?;
        self.context.sandbox.desktop().close(id)?;
        Ok(Some(id))
    }

    /// For a test that wants the window closed, and so must expect what follows from that.
    async fn is_open(&self) -> Result<bool, Error> {
        self.page.require(Capability::Windows)?;
        let session = &self.page.session;
        let is_main = self.context.app_of(self).page == self.page;
        let may_quit = is_main || session.health.allows_success();
        let pages = match session.pages().await {
            Err(error) if may_quit && has_quit(&error) => return Ok(false),
            pages => pages?,
        };
        if is_main || pages.iter().all(|page| *page == self.page) {
            session.health.allow_success();
        }
        Ok(pages.contains(&self.page))
    }
}

pub(in crate::app) fn has_quit(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::AppExited { status, panic, .. } => status.success() && panic.is_empty(),
        // As an app does that restarts itself.
        ErrorKind::AppForked { .. } => true,
        _ => false,
    }
}
