//! The windows on the display, and what a person does to them through the window manager.

use std::fmt;

use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, MapState, PropMode, Window};
use x11rb::wrapper::ConnectionExt as _;

use super::{Desktop, Refusal, ask};
use crate::error::{Error, excerpt};
use crate::wait::Deadline;

/// Marks a request as a taskbar's, which the window manager does not second-guess.
const FROM_A_PERSON: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WindowId(pub(super) Window);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Window,
    Dialog,
    Menu,
}

/// Something that a program has put on the display. It may be minimized.
#[derive(Clone, Debug)]
pub(crate) struct Surface {
    pub id: WindowId,
    pub kind: Kind,
    pub pid: Option<u32>,
    pub title: String,
    /// It takes all of its program's input.
    pub modal: bool,
    pub minimized: bool,
    pub maximized: bool,
    pub fullscreen: bool,
}

impl fmt::Display for Surface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Window => write!(f, "the window {:?}", excerpt(&self.title)),
            Kind::Dialog if self.title.is_empty() => f.write_str("a native dialog with no title"),
            Kind::Dialog => write!(f, "the native dialog {:?}", excerpt(&self.title)),
            Kind::Menu => f.write_str("a native menu"),
        }
    }
}

impl Desktop {
    /// From the bottom to the top.
    pub(crate) fn surfaces(&self) -> Result<Vec<Surface>, Error> {
        ask(|| {
            let mut windows = self.numbers(self.root, self.atoms._NET_CLIENT_LIST_STACKING)?;
            for popup in self.popups()? {
                windows.extend((self.kind(popup)? == Kind::Menu).then_some(popup));
            }
            windows.into_iter().map(|window| self.describe(window)).collect()
        })
    }

    pub(crate) fn surfaces_of(&self, pid: u32) -> Result<Vec<Surface>, Error> {
        Ok(self.surfaces()?.into_iter().filter(|surface| surface.pid == Some(pid)).collect())
    }

    /// `None` if it is hidden or closed.
    pub(crate) fn surface(&self, id: WindowId) -> Result<Option<Surface>, Error> {
        Ok(self.surfaces()?.into_iter().find(|surface| surface.id == id))
    }

    /// Whether the picture of something that was dragged is on the display.
    pub(crate) fn shows_a_drag_icon(&self) -> Result<bool, Error> {
        ask(|| {
            let kinds = |popup| self.numbers(popup, self.atoms._NET_WM_WINDOW_TYPE);
            let kinds = self.popups()?.into_iter().map(kinds).collect::<Result<Vec<_>, _>>()?;
            Ok(kinds.concat().contains(&self.atoms._NET_WM_WINDOW_TYPE_DND))
        })
    }

    /// They bypass the window manager, so it does not list them.
    fn popups(&self) -> Result<Vec<Window>, Refusal> {
        let all = self.connection.query_tree(self.root)?.reply()?.children;
        let asked = all.iter().map(|&window| self.connection.get_window_attributes(window));
        let mut popups = Vec::new();
        for (&window, answer) in all.iter().zip(asked.collect::<Result<Vec<_>, _>>()?) {
            let is_popup = answer
                .reply()
                .is_ok_and(|it| it.override_redirect && it.map_state == MapState::VIEWABLE);
            popups.extend(is_popup.then_some(window));
        }
        Ok(popups)
    }

    fn kind(&self, window: Window) -> Result<Kind, Refusal> {
        let atoms = &self.atoms;
        let menus = [atoms._NET_WM_WINDOW_TYPE_POPUP_MENU, atoms._NET_WM_WINDOW_TYPE_DROPDOWN_MENU];
        Ok(match self.numbers(window, atoms._NET_WM_WINDOW_TYPE)?.first() {
            Some(&kind) if kind == atoms._NET_WM_WINDOW_TYPE_DIALOG => Kind::Dialog,
            Some(kind) if menus.contains(kind) => Kind::Menu,
            _ => Kind::Window,
        })
    }

    fn describe(&self, window: Window) -> Result<Surface, Refusal> {
        let atoms = &self.atoms;
        let title = self.connection.get_property(
            false,
            window,
            atoms._NET_WM_NAME,
            AtomEnum::ANY,
            0,
            4096,
        )?;
        let (kind, state) = (self.kind(window)?, self.numbers(window, atoms._NET_WM_STATE)?);
        Ok(Surface {
            id: WindowId(window),
            kind,
            pid: self.numbers(window, atoms._NET_WM_PID)?.first().copied(),
            title: title
                .reply()
                .map(|title| String::from_utf8_lossy(&title.value).into_owned())
                .unwrap_or_default(),
            modal: kind == Kind::Menu || state.contains(&atoms._NET_WM_STATE_MODAL),
            minimized: state.contains(&atoms._NET_WM_STATE_HIDDEN),
            maximized: state.contains(&atoms._NET_WM_STATE_MAXIMIZED_VERT),
            fullscreen: state.contains(&atoms._NET_WM_STATE_FULLSCREEN),
        })
    }

    /// Whether keys go to this window now.
    pub(crate) fn has_focus(&self, WindowId(window): WindowId) -> Result<bool, Error> {
        ask(|| {
            // GTK gives the focus to a child of the window.
            let focus = self.connection.get_input_focus()?.reply()?.focus;
            let tree = self.connection.query_tree(focus)?.reply();
            Ok(focus == window || tree.is_ok_and(|tree| tree.parent == window))
        })
    }

    /// Brings a window to the front, even a minimized one, and offers it the keyboard.
    pub(crate) async fn activate(&self, id: WindowId, deadline: Deadline) -> Result<(), Error> {
        self.request(id, self.atoms._NET_ACTIVE_WINDOW, [FROM_A_PERSON, 0, 0, 0, 0], deadline).await
    }

    pub(crate) async fn minimize(&self, id: WindowId, deadline: Deadline) -> Result<(), Error> {
        const ICONIC: u32 = 3;
        self.request(id, self.atoms.WM_CHANGE_STATE, [ICONIC, 0, 0, 0, 0], deadline).await
    }

    pub(crate) async fn set_maximized(
        &self,
        id: WindowId,
        maximized: bool,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let atoms = &self.atoms;
        let (across, down) =
            (atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT);
        let change = [maximized.into(), across, down, FROM_A_PERSON, 0];
        self.request(id, atoms._NET_WM_STATE, change, deadline).await
    }

    pub(crate) async fn leave_fullscreen(
        &self,
        id: WindowId,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let change = [0, self.atoms._NET_WM_STATE_FULLSCREEN, 0, FROM_A_PERSON, 0];
        self.request(id, self.atoms._NET_WM_STATE, change, deadline).await
    }

    /// Returns once the window manager has granted or refused it, and the program knows.
    async fn request(
        &self,
        id: WindowId,
        request: u32,
        data: [u32; 5],
        deadline: Deadline,
    ) -> Result<(), Error> {
        ask(|| self.tell_manager(id.0, request, data))?;
        self.manager_caught_up(deadline).await?;
        self.program_caught_up(id, deadline).await
    }

    /// Presses a window's close button.
    pub(crate) fn close(&self, WindowId(window): WindowId) -> Result<(), Error> {
        ask(|| self.tell_program(window, self.atoms.WM_DELETE_WINDOW, x11rb::CURRENT_TIME))
    }

    /// Presses the close button of every window of these processes, hidden ones too.
    #[cfg(target_os = "linux")]
    pub(crate) fn close_windows_of(&self, pids: &[u32]) -> Result<(), Error> {
        let atoms = &self.atoms;
        ask(|| {
            let mut unvisited = vec![self.root];
            while let Some(window) = unvisited.pop() {
                if !self.numbers(window, atoms._NET_WM_PID)?.iter().any(|pid| pids.contains(pid)) {
                    let tree = self.connection.query_tree(window)?.reply();
                    unvisited.extend(tree.map(|tree| tree.children).unwrap_or_default());
                } else if self
                    .numbers(window, atoms.WM_PROTOCOLS)?
                    .contains(&atoms.WM_DELETE_WINDOW)
                {
                    self.close(WindowId(window))?;
                }
            }
            Ok(())
        })
    }

    /// Whether `id` is the window whose left edge `left_edge` asks its program for.
    ///
    /// No driver tells which native window a page is in, and two can have one title, place and
    /// size. But a program works its place out from the width of the frame that the window manager
    /// has noted on the window, so changing that note changes the answer, and moves nothing.
    pub(crate) async fn is_window_at<F>(
        &self,
        WindowId(window): WindowId,
        left_edge: impl Fn() -> F,
    ) -> Result<bool, Error>
    where
        F: Future<Output = Result<i32, Error>>,
    {
        struct Frame<'a>(&'a Desktop, Window, Vec<u32>);
        impl Frame<'_> {
            fn widen(&self, by: u32) -> Result<(), Refusal> {
                let Self(Desktop { connection, atoms, .. }, window, widths) = self;
                let mut widths = widths.clone();
                widths.iter_mut().take(1).for_each(|left| *left += by);
                let (name, kind) = (atoms._NET_FRAME_EXTENTS, AtomEnum::CARDINAL);
                // The window may have gone.
                let _ = connection
                    .change_property32(PropMode::REPLACE, *window, name, kind, &widths)?
                    .check();
                Ok(())
            }
        }
        impl Drop for Frame<'_> {
            fn drop(&mut self) {
                let _ = self.widen(0);
            }
        }

        let _alone = self.probing.lock().await;
        let before = left_edge().await?;
        let frame =
            Frame(self, window, ask(|| self.numbers(window, self.atoms._NET_FRAME_EXTENTS))?);
        // Enough to show at any scale factor.
        ask(|| frame.widen(4))?;
        let during = left_edge().await?;
        drop(frame);
        // A window that is on the move does not come back.
        Ok(during < before && left_edge().await? == before)
    }
}
