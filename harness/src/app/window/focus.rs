//! The native window around a page, and bringing it to the front for input.

use serde_json::json;
use tokio::sync::OwnedMutexGuard;

use super::Window;
use super::shared_desktop::Remote;
use crate::app::page;
use crate::config::system::System;
use crate::context::action::Action;
use crate::desktop::x11::{Desktop, Kind, Surface};
use crate::engine::capability::Capability;
use crate::error::Error;
use crate::wait::{Deadline, Seen};

const HIDDEN: &str = "the window is hidden";

/// What a call needs of its window before it sends input.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::app) enum Needs {
    /// The driver's input reaches a page even if its window refuses the keyboard.
    Front,
    Keyboard,
}

impl Window {
    /// Brings the window to the front, and returns once its page has the keyboard. On a display of
    /// the test's own, every call that sends input does this by itself.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let popup = app.window("closes-on-blur").await?;
    /// app.focus().await?;
    /// popup.wait_closed().await
    /// # }
    /// ```
    #[track_caller]
    pub fn focus(&self) -> Action<()> {
        let window = self.clone();
        self.context.action(format!("focus {self}"), move |deadline| async move {
            window.page.require(Capability::Windows)?;
            let _turn = window.take_turn(Needs::Keyboard, deadline).await?;
            match window.remote(deadline) {
                Some(remote) => deadline.limit("the page does not answer", remote.focus()).await,
                None => Ok(()),
            }
        })
    }

    /// Our display, if this window is worked through it.
    pub(crate) fn desktop(&self) -> Option<&Desktop> {
        let is_worked = self.page.session.engine.works_our_display(System::HOST);
        is_worked.then(|| self.context.sandbox.desktop())
    }

    /// What stands in for [`Self::desktop`] where there is none.
    pub(super) fn remote(&self, deadline: Deadline) -> Option<Remote<'_>> {
        self.desktop().is_none().then_some(Remote { window: self, deadline })
    }

    /// Waits until a person could use the window, and brings it to the front. No other call moves
    /// the focus while the result is kept.
    pub(super) async fn take_turn(
        &self,
        needs: Needs,
        deadline: Deadline,
    ) -> Result<OwnedMutexGuard<()>, Error> {
        deadline.poll(|| self.try_turn(needs, deadline)).await
    }

    /// One look of [`Self::take_turn`], for a call that has more to wait for.
    pub(in crate::app) async fn try_turn(
        &self,
        needs: Needs,
        deadline: Deadline,
    ) -> Result<Seen<OwnedMutexGuard<()>>, Error> {
        let turn = self.context.sandbox.turn.clone().lock_owned().await;
        Ok(match self.try_front(needs, deadline).await? {
            Seen::Ready(()) => Seen::Ready(turn),
            Seen::Waiting(why) => Seen::Waiting(why),
        })
    }

    /// The same, for a call that has the turn.
    pub(in crate::app) async fn try_front(
        &self,
        needs: Needs,
        deadline: Deadline,
    ) -> Result<Seen<()>, Error> {
        // Input reaches a page that is behind others, so the person may keep the focus.
        let Some(desktop) = self.desktop() else { return Ok(Seen::Ready(())) };
        let is_scripted = self.page.session.engine.has_scripted_input();
        let surface = if is_scripted { None } else { self.surface().await? };
        if self.own_surfaces()?.iter().any(|surface| surface.modal) {
            return Ok(Seen::Waiting("the window takes no input for now".into()));
        }
        let lacking = match surface {
            None if is_scripted => return Ok(Seen::Ready(())),
            None => return Ok(Seen::Waiting(HIDDEN.into())),
            Some(Surface { id, .. }) if desktop.has_focus(id)? => return Ok(Seen::Ready(())),
            Some(Surface { id, .. }) => {
                desktop.activate(id, deadline).await?;
                if desktop.has_focus(id)? {
                    page::until::<()>(&self.page, "windowHasFocus", json!(null), deadline).await?;
                    return Ok(Seen::Ready(()));
                }
                "the window does not take the keyboard"
            }
        };
        Ok(if needs == Needs::Front { Seen::Ready(()) } else { Seen::Waiting(lacking.into()) })
    }

    /// Waits until the window is not hidden. It may be minimized. It fails if the page shows a
    /// dialog, which the display's keys or the close button would answer.
    pub(in crate::app) async fn shown(&self, deadline: Deadline) -> Result<Surface, Error> {
        let look = || async {
            self.page.refuse_dialog().await?;
            Ok(self.surface().await?.map_or_else(|| Seen::Waiting(HIDDEN.into()), Seen::Ready))
        };
        deadline.poll(look).await
    }

    /// `None` while the window is hidden, and an error once it has closed.
    pub(in crate::app) async fn surface(&self) -> Result<Option<Surface>, Error> {
        let (desktop, known) = (self.context.sandbox.desktop(), &self.page.known.surface);
        for surface in self.own_surfaces()? {
            let is_ours = match known.get() {
                Some(&id) => id == surface.id,
                None if surface.kind == Kind::Menu => false,
                None => self.page.is_in(desktop, surface.id).await?,
            };
            if is_ours {
                known.get_or_init(|| surface.id);
                return Ok(Some(surface));
            }
        }
        self.page.frame().await.map(|_| None)
    }

    fn own_surfaces(&self) -> Result<Vec<Surface>, Error> {
        self.context.sandbox.desktop().surfaces_of(self.page.session.owner.pid)
    }
}
