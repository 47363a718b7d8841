//! A window's size and state.

use std::sync::Mutex;

use serde_json::json;

use super::Window;
use crate::app::page;
use crate::context::action::Action;
use crate::desktop::x11::Surface;
use crate::engine::capability::Capability;
use crate::error::Error;
use crate::wait::{Deadline, Seen};

/// Far more than any screen, and far less than the system would try to find memory for.
const LARGEST: u32 = 8192;

pub(super) const SILENT: &str = "the window does not answer";

/// Where a window is, and how large its page is.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct WindowRect {
    /// From the left of the desktop to the window's frame.
    pub x: i32,
    /// From the top of the desktop to the window's frame.
    pub y: i32,
    /// The page's inner width, in CSS pixels.
    pub width: u32,
    /// The page's inner height, in CSS pixels.
    pub height: u32,
}

impl Window {
    /// Gives the page this inner size in CSS pixels, and returns once it has it. A maximized or
    /// minimized window is restored first.
    ///
    /// Each side may be from 1 to 8,192 pixels.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.resize(480, 720).await?;
    /// assert_eq!(app.eval::<u32>("innerWidth").await?, 480);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn resize(&self, width: u32, height: u32) -> Action<()> {
        let window = self.clone();
        let what = format!("resize {self} to {width} by {height}");
        self.context.action(what, move |deadline| async move {
            window.set_inner_size(width, height, deadline).await
        })
    }

    /// The window's place on the desktop, and the size that [`resize`](Self::resize) sets.
    ///
    /// A test's private desktop is 1920 by 1080 pixels.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let before = app.rect().await?;
    /// assert_eq!(app.relaunch().await?.rect().await?, before);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn rect(&self) -> Action<WindowRect> {
        let window = self.clone();
        self.context.action(format!("measure {self}"), move |deadline| async move {
            let (width, height) = window.steady_size(deadline).await?;
            let frame = deadline.limit(SILENT, window.page.frame()).await?;
            Ok(WindowRect { x: frame.x, y: frame.y, width, height })
        })
    }

    /// Maximizes the window, and returns once the page has its new size.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.maximize().await?;
    /// assert_eq!(app.rect().await?.width, 1920);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn maximize(&self) -> Action<()> {
        let window = self.clone();
        self.context.action(format!("maximize {self}"), move |deadline| async move {
            window.page.require(Capability::WindowGeometry)?;
            if let Some(remote) = window.remote(deadline) {
                return remote.maximize().await;
            }
            window.set_maximized(window.shown(deadline).await?, true, deadline).await?;
            match window.shown(deadline).await?.maximized {
                true => Ok(()),
                false => {
                    Err(Error::unexpected("the app does not let this window be maximized", ""))
                }
            }
        })
    }

    /// Minimizes the window, and returns once the page knows that it is hidden.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.minimize().await?;
    /// assert!(app.eval::<bool>("document.hidden").await?);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn minimize(&self) -> Action<()> {
        let window = self.clone();
        self.context.action(format!("minimize {self}"), move |deadline| async move {
            window.page.require(Capability::WindowGeometry)?;
            if let Some(remote) = window.remote(deadline) {
                return remote.minimize().await;
            }
            let id = window.shown(deadline).await?.id;
            window.context.sandbox.desktop().minimize(id, deadline).await?;
            if !window.shown(deadline).await?.minimized {
                return Err(Error::unexpected("the app does not let this window be minimized", ""));
            }
            page::until(&window.page, "windowIsHidden", json!(true), deadline).await
        })
    }

    /// Makes the window neither minimized, maximized nor full-screen, and returns once the page is
    /// visible at its former size.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.minimize().await?;
    /// app.restore().await
    /// # }
    /// ```
    #[track_caller]
    pub fn restore(&self) -> Action<()> {
        let window = self.clone();
        self.context.action(format!("restore {self}"), move |deadline| async move {
            window.page.require(Capability::WindowGeometry)?;
            if let Some(remote) = window.remote(deadline) {
                return remote.restore().await;
            }
            window.set_maximized(window.shown(deadline).await?, false, deadline).await
        })
    }

    /// Also ends the other states: minimized, and full-screen.
    async fn set_maximized(
        &self,
        surface: Surface,
        maximized: bool,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let (desktop, id) = (self.context.sandbox.desktop(), surface.id);
        if surface.minimized {
            let _turn = self.context.sandbox.turn.lock().await;
            desktop.activate(id, deadline).await?;
            page::until::<()>(&self.page, "windowIsHidden", json!(false), deadline).await?;
        }
        if surface.fullscreen {
            self.follow(desktop.leave_fullscreen(id, deadline), deadline).await?;
        }
        if surface.fullscreen || surface.maximized != maximized {
            self.follow(desktop.set_maximized(id, maximized, deadline), deadline).await?;
        }
        Ok(())
    }

    /// Makes a change to the window, and waits for the page's size to follow the window's.
    async fn follow(
        &self,
        change: impl Future<Output = Result<(), Error>>,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let inner = self.steady_size(deadline).await?;
        let outer = || async { Ok(deadline.limit(SILENT, self.page.frame()).await?.size) };
        let before: Result<_, Error> = outer().await;
        change.await?;
        if before? != outer().await? {
            page::until::<(u32, u32)>(&self.page, "steadySize", json!(inner), deadline).await?;
        }
        Ok(())
    }

    pub(super) async fn steady_size(&self, deadline: Deadline) -> Result<(u32, u32), Error> {
        page::until(&self.page, "steadySize", json!(null), deadline).await
    }

    pub(in crate::app) async fn set_inner_size(
        &self,
        width: u32,
        height: u32,
        deadline: Deadline,
    ) -> Result<(), Error> {
        if ![width, height].iter().all(|length| (1..=LARGEST).contains(length)) {
            let problem = format_args!("a page cannot be {width} by {height}").to_string();
            return Err(Error::misuse(problem, format!("give lengths from 1 to {LARGEST}")));
        }
        self.page.require(Capability::WindowGeometry)?;
        if let Some(remote) = self.remote(deadline) {
            remote.restore_if_allowed().await?;
        } else if let Some(surface) = deadline.limit(SILENT, self.surface()).await? {
            self.set_maximized(surface, false, deadline).await?;
        }
        // The driver sizes the window, which also holds the menu bar and may zoom the page. So the
        // window changes by what the page lacks, and again only after the page has followed.
        let corrected = Mutex::new(None);
        let look = || async {
            let inner = self.steady_size(deadline).await?;
            if inner == (width, height) {
                return Ok(Seen::Ready(()));
            }
            if corrected.lock().unwrap().replace(inner) != Some(inner) {
                let outer = self.page.frame().await?.size;
                let zoom = f64::from(outer.0) / f64::from(inner.0.max(1));
                let fit = |outer: u32, inner: u32, wanted: u32| {
                    let lacking = (f64::from(wanted) - f64::from(inner)) * zoom;
                    (f64::from(outer) + lacking).round().clamp(1.0, f64::from(2 * LARGEST)) as u32
                };
                let size = (fit(outer.0, inner.0, width), fit(outer.1, inner.1, height));
                self.page.set_frame_size(self.desktop(), size, deadline).await?;
            }
            Ok(Seen::Waiting(format!("the page is {} by {}", inner.0, inner.1)))
        };
        deadline.poll(look).await
    }
}
