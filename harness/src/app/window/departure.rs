//! A page that has begun to go to another. `page/leaving.js` notices that, but is never told when
//! no page comes, as for a download.

use std::time::Duration;

use serde::Deserialize;

use crate::config::file::Engine;
use crate::engine::session::Page;
use crate::error::Error;

/// The address does not show a page that is being loaded again, so that gets this long.
const TIME_TO_RELOAD: Duration = Duration::from_secs(1);

/// Where nothing tells. It leaves a call with the usual time-out some time for its own work.
const TIME_TO_ARRIVE: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
pub(in crate::app) struct Departure {
    /// The page's address, unless it is one of its frames that is being left.
    from: Option<String>,
    /// Since it began.
    millis: f64,
}

impl Departure {
    pub(in crate::app) async fn has_come_to_nothing(&self, page: &Page) -> Result<bool, Error> {
        let waited = Duration::from_millis(self.millis as u64);
        // WebKit's driver gives the address that is being loaded, and Chromium holds calls back.
        let tells = matches!(
            page.session.engine,
            Engine::WebKitGtk | Engine::WebKit | Engine::TauriDriver | Engine::Chromium
        );
        Ok(match &self.from {
            Some(from) if tells => waited > TIME_TO_RELOAD && page.url().await? == *from,
            _ => waited > TIME_TO_ARRIVE,
        })
    }
}
