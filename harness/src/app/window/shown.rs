//! Whether a person could see a window.

use serde_json::json;

use super::Window;
use crate::app::page;
use crate::context::action::Action;
use crate::error::Error;
use crate::wait::{Deadline, Seen};

impl Window {
    /// Waits until the window is neither hidden nor minimized. Others may cover it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Settings").click().await?;
    /// app.window("settings").await?.expect_shown().await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_shown(&self) -> Action<()> {
        let window = self.clone();
        self.context.action(format!("expect {self} to be shown"), move |deadline| async move {
            let look = || async {
                let obstacle = window.why_unseen(deadline).await?;
                Ok(if obstacle.is_empty() { Seen::Ready(()) } else { Seen::Waiting(obstacle) })
            };
            deadline.poll(look).await
        })
    }

    /// Waits until the window is hidden or minimized. One that has closed is an error: for that
    /// there is [`wait_closed`](Self::wait_closed).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Close to the tray").click().await?;
    /// app.expect_hidden().await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_hidden(&self) -> Action<()> {
        let window = self.clone();
        self.context.action(format!("expect {self} to be hidden"), move |deadline| async move {
            let look = || async {
                Ok(match window.why_unseen(deadline).await?.is_empty() {
                    true => Seen::Waiting("the window is shown".into()),
                    false => Seen::Ready(()),
                })
            };
            deadline.poll(look).await
        })
    }

    /// Empty if it is shown.
    async fn why_unseen(&self, deadline: Deadline) -> Result<String, Error> {
        let outside = self.obstacle_outside_the_page(deadline).await?;
        page::until(&self.page, "windowObstacle", json!(outside), deadline).await
    }

    /// What Tauri says, where the page cannot be believed: WebView2 tells it nothing, and to
    /// WKWebView a window behind another is hidden too. Empty if the window is shown.
    pub(in crate::app) async fn obstacle_outside_the_page(
        &self,
        deadline: Deadline,
    ) -> Result<Option<String>, Error> {
        match self.remote(deadline) {
            Some(remote) => Ok(remote.obstacle().await?.map(String::from)),
            None => Ok(None),
        }
    }
}
