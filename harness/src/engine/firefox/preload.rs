//! Init scripts in Firefox. Marionette has none, so they go over WebDriver BiDi, whose commands have
//! the shape of CDP's.

use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::engine::init::InitScripts;
use crate::engine::webdriver::WebDriver;
use crate::error::{Error, ErrorKind};
use crate::process::port::OwnedPort;
use crate::protocol::cdp::Cdp;
use crate::wait::Deadline;

/// The capability that asks for BiDi, and then holds its address.
pub(super) const ADDRESS: &str = "webSocketUrl";

pub(super) struct Preload {
    bidi: Cdp,
    /// Firefox's name for the script that it has.
    name: Mutex<Option<Value>>,
}

impl Preload {
    pub(super) fn open(port: OwnedPort, driver: &WebDriver) -> Result<Self, Error> {
        let address = driver.client.capability(ADDRESS).unwrap_or_default();
        let path = address.find("/session/").map(|start| address[start..].to_owned());
        let problem = "Firefox offers no WebDriver BiDi, which init scripts and the clock need";
        let path = path.ok_or_else(|| ErrorKind::Inspector { problem: problem.into() })?;
        Ok(Self { bidi: Cdp::open(port, path), name: Mutex::default() })
    }

    /// The earlier script goes afterwards, so that no document is left with none.
    pub(super) async fn keep(&self, init: &InitScripts, deadline: Deadline) -> Result<(), Error> {
        let mut name = self.name.lock().await;
        let script = json!({ "functionDeclaration": format!("() => {{ {} }}", init.around("")) });
        let mut added = self.bidi.send(None, "script.addPreloadScript", script, deadline).await?;
        if let Some(earlier) = name.replace(added["script"].take()) {
            let earlier = json!({ "script": earlier });
            self.bidi.send(None, "script.removePreloadScript", earlier, deadline).await?;
        }
        Ok(())
    }
}
