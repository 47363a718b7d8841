//! Refusing a main window that does not show the frozen app's own page.

use http::Uri;

use super::stage::Stage;
use super::windows::PageState;
use crate::engine::capability::Capability;
use crate::engine::session::Page;
use crate::error::{Error, ErrorKind};
use crate::sandbox::port;

/// A dev server that happens to run would serve a frontend that nobody froze; one that does not
/// leaves an error page, on which a careless test passes.
pub(super) async fn refuse(stage: &Stage, page: &Page, state: &PageState) -> Result<(), Error> {
    let url = match &state.error_page {
        Some(_) => page.url().await?,
        None => state.href.clone(),
    };
    let is_tauri = page.session.engine.has(Capability::TauriIpc);
    let pair = if is_tauri { Some(stage.pair().await) } else { None };
    let from_dev_server = pair.zip(Server::of(&url)).is_some_and(|(pair, server)| {
        let is_suspect = match pair.dev_url() {
            Some(dev_url) => Server::of(dev_url).as_ref() == Some(&server),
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

#[derive(Debug, PartialEq)]
struct Server {
    host: String,
    port: u16,
}

impl Server {
    /// None for an app's own files, which are at `tauri://localhost`.
    fn of(url: &str) -> Option<Self> {
        // A browser allows more in the rest than `Uri` does.
        let start = url.find("://")? + "://".len();
        let end = url[start..].find(['/', '?', '#']).map_or(url.len(), |length| start + length);
        let origin: Uri = url[..end].to_ascii_lowercase().parse().ok()?;
        let usual = match origin.scheme_str()? {
            "http" => 80,
            "https" => 443,
            _ => return None,
        };
        Some(Self { host: origin.host()?.into(), port: origin.port_u16().unwrap_or(usual) })
    }

    fn is_local(&self) -> bool {
        matches!(&*self.host, "localhost" | "127.0.0.1" | "0.0.0.0" | "[::1]")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_known_however_its_address_is_written() {
        for (configured, shown) in [
            ("HTTP://LocalHost:1420", "http://localhost:1420/a b/<é>?{}#/`"),
            ("http://127.0.0.1:80/app", "http://me:pw@127.0.0.1?x=/"),
            ("https://[::1]", "https://[::1]:443#"),
        ] {
            assert_eq!(Server::of(configured), Server::of(shown));
            assert!(Server::of(shown).unwrap().is_local());
        }
        assert_ne!(Server::of("http://localhost:1420"), Server::of("http://localhost:1421"));
        assert!(!Server::of("http://tauri.localhost/").unwrap().is_local());
        for url in ["tauri://localhost", "about:blank", "data:text/html,http://localhost"] {
            assert_eq!(Server::of(url), None);
        }
    }
}
