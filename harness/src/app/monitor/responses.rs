//! Which marked responses a page has received.

use serde_json::json;

use crate::app::page;
use crate::app::window::Window;
use crate::engine::capability::Capability;
use crate::error::Error;
use crate::wait::Deadline;

impl Window {
    /// Waits for the end of a response that has a `Server-Timing` entry named `marker`.
    pub(crate) async fn received(&self, marker: &str, deadline: Deadline) -> Result<(), Error> {
        self.page.require(Capability::Markers)?;
        page::until(&self.page, "receivedMarker", json!(marker), deadline).await
    }
}
