//! WebDriver's commands for the window around a page.

use serde_json::{Value, json};

use super::session::{Bounds, Page};
use crate::error::Error;

impl Page {
    pub(super) async fn window_rect(&self) -> Result<Bounds, Error> {
        Ok(Bounds::of(&self.send(|client| client.get("window/rect")).await?))
    }

    pub(super) async fn set_window_size(&self, (width, height): (u32, u32)) -> Result<(), Error> {
        self.change("window/rect", json!({ "width": width, "height": height })).await
    }

    pub(crate) async fn maximize(&self) -> Result<(), Error> {
        self.change("window/maximize", json!({})).await
    }

    pub(crate) async fn minimize(&self) -> Result<(), Error> {
        self.change("window/minimize", json!({})).await
    }

    /// Setting a rectangle restores the window first, and an empty one does no more.
    pub(crate) async fn restore(&self) -> Result<(), Error> {
        self.change("window/rect", json!({})).await
    }

    pub(crate) async fn close(&self) -> Result<(), Error> {
        self.send(|client| client.close_window()).await
    }

    /// Even if it is the session's current window, since that also brings it to the front.
    pub(crate) async fn switch_to(&self) -> Result<(), Error> {
        self.send(|client| client.switch_to(&self.handle)).await
    }

    async fn change(&self, path: &'static str, body: Value) -> Result<(), Error> {
        self.post(path, body).await.map(drop)
    }
}
