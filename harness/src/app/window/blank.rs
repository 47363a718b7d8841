//! Whether a page shows anything at all.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use serde_json::json;

use super::Window;
use crate::app::{monitor, page};
use crate::context::action::Action;
use crate::engine::session::page_is_changing;
use crate::error::Error;
use crate::wait::{Deadline, Seen};

/// How long a page that has thrown may stay blank. The test would fail at its end anyway.
const TIME_TO_RECOVER: Duration = Duration::from_secs(1);

/// Each look walks the whole page.
const INTERVAL: Duration = Duration::from_millis(30);

impl Window {
    /// Waits until the page draws some text, a picture, a canvas or a control. A background colour
    /// or an empty `<div id="root">` is not enough. It waits as long as a launch may take, and it
    /// does not matter if the window is hidden.
    ///
    /// If the page stays blank for a second after an uncaught error, this fails with that error.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.expect_not_blank().await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_not_blank(&self) -> Action<()> {
        let window = self.clone();
        self.context
            .slow_action(format!("expect {self} not to be blank"), move |deadline| async move {
                window.draws_something(deadline).await
            })
    }

    pub(crate) async fn draws_something(&self, deadline: Deadline) -> Result<(), Error> {
        let thrown_at = OnceLock::new();
        let look = || async {
            let seen = match page::call(&self.page, "whyBlank", json!(null)).await {
                Ok(None) => return Ok(Seen::Ready(())),
                Ok(Some(seen)) => seen,
                Err(error) if page_is_changing(&error) => "the page is loading".into(),
                Err(error) => return Err(error),
            };
            match monitor::uncaught(&self.context) {
                Err(error) if thrown_at.get_or_init(Instant::now).elapsed() > TIME_TO_RECOVER => {
                    Err(error)
                }
                _ => Ok(Seen::Waiting(seen)),
            }
        };
        deadline.poll_every(INTERVAL, look).await
    }
}
