//! A window that no display of ours reaches. Tauri is asked to work it, or else the driver.
//!
//! A Tauri app's driver would not do: one destroys a window without asking the app, another leaves
//! it open, and neither can bring it to the front.

use serde::de::DeserializeOwned;
use serde_json::json;

use super::Window;
use super::closing::has_quit;
use super::geometry::SILENT;
use crate::app::page;
use crate::app::tauri::ipc::accept;
use crate::engine::capability::Capability;
use crate::engine::session::{page_is_changing, window_is_gone};
use crate::error::{Error, ErrorKind};
use crate::wait::{Deadline, Seen};

/// What is done to a window from outside its page.
pub(super) struct Remote<'a> {
    pub window: &'a Window,
    pub deadline: Deadline,
}

impl Remote<'_> {
    pub(in crate::app) async fn focus(&self) -> Result<(), Error> {
        let page = &self.window.page;
        if page::call(page, "hasFocus", json!(null)).await? {
            return Ok(());
        }
        if self.is_tauri() {
            self.unminimize().await?;
            self.tauri::<()>("set_focus").await?;
        } else {
            self.deadline.limit(SILENT, page.switch_to()).await?;
        }
        page::until(page, "windowHasFocus", json!(null), self.deadline).await
    }

    pub(super) async fn request_close(&self) -> Result<(), Error> {
        let Self { window, deadline } = *self;
        if window.page.session.engine.has(Capability::Console) {
            // Some engines have to fetch what a page logs, and cannot once it has gone.
            window.monitor_up_to_date(deadline).await?;
        }
        let asked = match self.is_tauri() {
            true => self.tauri("close").await,
            false => deadline.limit(SILENT, window.page.close()).await,
        };
        match asked {
            Err(error) if is_over(&error) => Ok(()),
            asked => asked,
        }
    }

    /// Only Tauri can hide a window.
    pub(super) async fn is_shown(&self) -> Result<bool, Error> {
        if !self.is_tauri() {
            return Ok(true);
        }
        match self.tauri("is_visible").await {
            // It is on its way out, and the next look finds it closed.
            Err(error) if is_over(&error) || matches!(error.kind(), ErrorKind::Rejected { .. }) => {
                Ok(true)
            }
            shown => shown,
        }
    }

    /// What keeps the window from sight, or an empty text. Nothing, if Tauri does not say.
    pub(super) async fn obstacle(&self) -> Result<Option<&'static str>, Error> {
        if !self.is_tauri() {
            return Ok(None);
        }
        for (state, bad, obstacle) in [
            ("is_visible", false, "the window is hidden"),
            ("is_minimized", true, "the window is minimized"),
        ] {
            match self.tauri::<bool>(state).await {
                Ok(is) if is == bad => return Ok(Some(obstacle)),
                Ok(_) => {}
                Err(error) if page_is_changing(&error) || is_refusal(&error) => return Ok(None),
                Err(error) => return Err(error),
            }
        }
        Ok(Some(""))
    }

    pub(super) async fn maximize(&self) -> Result<(), Error> {
        if !self.is_tauri() {
            return self.deadline.limit(SILENT, self.window.page.maximize()).await;
        }
        self.unminimize().await?;
        self.reshape("is_maximized", true, "maximize").await
    }

    pub(super) async fn minimize(&self) -> Result<(), Error> {
        if self.is_tauri() {
            // WebView2 does not tell a page that its window is minimized.
            self.tauri::<()>("minimize").await?;
            return self.until("is_minimized", true).await;
        }
        self.deadline.limit(SILENT, self.window.page.minimize()).await?;
        page::until(&self.window.page, "windowIsHidden", json!(true), self.deadline).await
    }

    pub(in crate::app) async fn restore(&self) -> Result<(), Error> {
        let Self { window, deadline } = *self;
        if !self.is_tauri() {
            deadline.limit(SILENT, window.page.restore()).await?;
            return page::until(&window.page, "windowIsHidden", json!(false), deadline).await;
        }
        self.unminimize().await?;
        self.reshape("is_fullscreen", false, "set_fullscreen").await?;
        self.reshape("is_maximized", false, "unmaximize").await
    }

    /// A driver that sizes a window restores it too, though less surely. So this needs no permission.
    pub(super) async fn restore_if_allowed(&self) -> Result<(), Error> {
        match self.restore().await {
            Err(error) if is_forbidden(&error) => Ok(()),
            restored => restored,
        }
    }

    async fn unminimize(&self) -> Result<(), Error> {
        if !self.tauri::<bool>("is_minimized").await? {
            return Ok(());
        }
        self.tauri::<()>("unminimize").await?;
        self.until("is_minimized", false).await?;
        page::until(&self.window.page, "windowIsHidden", json!(false), self.deadline).await
    }

    /// Brings `state` to `wanted` with `command`, and waits for the page's size to follow.
    async fn reshape(&self, state: &str, wanted: bool, command: &str) -> Result<(), Error> {
        let Self { window, deadline } = *self;
        if self.tauri::<bool>(state).await? == wanted {
            return Ok(());
        }
        let before = window.steady_size(deadline).await?;
        self.tauri::<()>(command).await?;
        self.until(state, wanted).await?;
        // The state changes before the size does, so only time tells that a size stays the same.
        match page::until::<(u32, u32)>(&window.page, "steadySize", json!(before), deadline).await {
            Err(error) if !matches!(error.kind(), ErrorKind::Timeout { .. }) => Err(error),
            Err(_) => window.steady_size(deadline).await.map(drop),
            Ok(_) => Ok(()),
        }
    }

    async fn until(&self, state: &str, wanted: bool) -> Result<(), Error> {
        let look = || async {
            Ok(match self.tauri::<bool>(state).await? == wanted {
                true => Seen::Ready(()),
                false => Seen::Waiting(format!("Tauri's `{state}` is still {}", !wanted)),
            })
        };
        self.deadline.poll(look).await
    }

    fn is_tauri(&self) -> bool {
        self.window.page.session.engine.has(Capability::TauriIpc)
    }

    /// A permission belongs to the page that asks, and the main one may ask for any window.
    async fn tauri<T: DeserializeOwned>(&self, command: &str) -> Result<T, Error> {
        let Self { window, deadline } = *self;
        let command = format!("plugin:window|{command}");
        // Of the commands used here, only the one that leaves full screen takes a value.
        let args = || json!({ "label": window.name(), "value": false });
        let answer = match window.ask_backend("invoke", &command, args(), deadline).await {
            Err(refusal) if is_forbidden(&refusal) => {
                let main = window.context.app_of(window);
                match main.ask_backend("invoke", &command, args(), deadline).await {
                    Err(error) if window_is_gone(&error) => Err(refusal),
                    answer => answer,
                }
            }
            answer => answer,
        };
        accept(answer?)
    }
}

fn is_forbidden(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Forbidden { .. })
}

fn is_over(error: &Error) -> bool {
    window_is_gone(error) || page_is_changing(error) || has_quit(error)
}

/// The page may not ask, or is none of Tauri's.
fn is_refusal(error: &Error) -> bool {
    use ErrorKind::{Forbidden, Misuse, Rejected, Unexpected};
    matches!(error.kind(), Forbidden { .. } | Rejected { .. } | Misuse { .. } | Unexpected { .. })
}
