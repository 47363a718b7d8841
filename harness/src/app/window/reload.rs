//! Loading a window's page again.

use serde_json::json;

use super::Window;
use crate::app::page;
use crate::context::action::Action;
use crate::engine::dialog::dialog_is_open;
use crate::engine::session::page_is_changing;
use crate::error::ErrorKind;

impl Window {
    /// Reloads the page, and returns once the new one has loaded. The main window must also show
    /// what the launch waited for. Mocks and listeners stay in place.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.reload().await?;
    /// app.test_id("agent-card").expect_text("Ada").await
    /// # }
    /// ```
    #[track_caller]
    pub fn reload(&self) -> Action<()> {
        let window = self.clone();
        self.context.slow_action("reload", move |deadline| async move {
            let Window { context, page, .. } = &window;
            let begin = page::call::<()>(page, "reload", json!(null));
            match deadline.limit("the page does not answer", begin).await {
                Err(error) if !page_is_changing(&error) => return Err(error),
                _ => {}
            }
            let app = context.app_of(&window);
            let ready = app.options.ready(context).filter(|_| app.page == *page);
            match page::until(page, "reloaded", json!({ "ready": ready }), deadline).await {
                Ok(Some(shown)) => {
                    Err(ErrorKind::PageFailed { url: page.url().await?, shown }.into())
                }
                // The new page has opened it, and goes on loading after the answer.
                Err(error) if dialog_is_open(&error) => Ok(()),
                loaded => loaded.map(drop),
            }
        })
    }
}
