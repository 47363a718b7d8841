//! Refusing a main window that does not show the frozen app's own page.

use url::Url;

use crate::app::window::finding::PageState;
use crate::context::TestContext;
use crate::engine::capability::Capability;
use crate::engine::session::Page;
use crate::error::{Error, ErrorKind};
use crate::process::port;

/// A dev server that happens to run would serve a frontend that nobody froze; one that does not
/// leaves an error page, on which a careless test passes.
pub(crate) async fn refuse(
    context: &TestContext,
    page: &Page,
    state: &PageState,
) -> Result<(), Error> {
    let url = match &state.error_page {
        Some(_) => page.url().await?,
        None => state.href.clone(),
    };
    let is_tauri = page.session.engine.has(Capability::TauriIpc);
    let pair = if is_tauri { Some(context.pair().await) } else { None };
    let from_dev_server = pair.zip(Origin::of(&url)).is_some_and(|(pair, server)| {
        let is_suspect = match pair.dev_url() {
            Some(dev_url) => may_be(&server, dev_url),
            // With no configuration at hand, any server on this machine may be the one.
            None => pair.identifier().is_none() && server.is_local(),
        };
        // Some apps serve their own files over HTTP, as with `tauri-plugin-localhost`.
        is_suspect && !port::is_served_by(server.port, &page.session.app)
    });
    match &state.error_page {
        _ if from_dev_server => Err(ErrorKind::DevServerBuild { url }.into()),
        Some(shown) => Err(ErrorKind::PageFailed { url, shown: shown.clone() }.into()),
        None => Ok(()),
    }
}

/// The server in an HTTP address.
struct Origin {
    host: String,
    port: u16,
}

impl Origin {
    /// None for any other scheme, such as that of an app's own files at `tauri://localhost`.
    fn of(url: &str) -> Option<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        Some(Self { host: url.host_str()?.into(), port: url.port_or_known_default()? })
    }

    fn is_local(&self) -> bool {
        matches!(&*self.host, "localhost" | "127.0.0.1" | "0.0.0.0" | "[::1]")
    }
}

/// A browser shows an address in its normal form, and this machine has many names.
fn may_be(server: &Origin, dev_url: &str) -> bool {
    match Origin::of(dev_url.trim()) {
        Some(dev) => dev.port == server.port && (dev.host == server.host || server.is_local()),
        None => server.is_local(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dev_server_is_known_however_its_address_is_written() {
        let may_be = |configured, shown| may_be(&Origin::of(shown).unwrap(), configured);
        assert!(may_be(" HTTP://Dev.Example:1420", "http://dev.example:1420/a b/<é>?{}#/`"));
        assert!(may_be("http://127.1:80/app", "http://me:pw@127.0.0.1?x=/"));
        assert!(may_be("https://[0:0:0:0:0:0:0:1]", "https://[::1]:443#"));
        assert!(!may_be("http://localhost:1420", "http://localhost:1421"));
        assert!(!may_be("http://localhost", "http://tauri.localhost/"));
    }
}
