//! The browsers that a test can open a page in. They are the system's own, and are not frozen.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::config::file::Engine;
use crate::config::spelling::choose;
use crate::config::system::System;
use crate::error::Error;
use crate::process::tools::{Tool, find_program};

pub(crate) const NAMES: [&str; 3] = ["chromium", "firefox", "webkit"];

/// Debian's folder for WebKit's programs, and Fedora's and Arch's.
const WEBKIT_FOLDERS: [&str; 3] =
    ["/usr/lib/*/webkit2gtk-4.1", "/usr/libexec/webkit2gtk-4.1", "/usr/lib/webkit2gtk-4.1"];

/// A browser that is installed.
#[derive(Clone, Debug)]
pub(crate) struct Browser {
    pub engine: Engine,
    pub program: PathBuf,
    pub driver: PathBuf,
    /// Those that open the page.
    pub args: Vec<OsString>,
}

impl Browser {
    pub(crate) fn find(name: &str, url: &str, path: Option<&OsStr>) -> Result<Self, Error> {
        // With a scheme at its start, it cannot pass for a switch.
        if !is_an_address(url) {
            let fix = "write it like `http://127.0.0.1:8080/page` or `file:///page.html`";
            return Err(Error::misuse(format_args!("{url:?} is not an address"), fix));
        }
        let (engine, program, driver, args) = match choose("browser", name, &NAMES)? {
            "chromium" => {
                let args = [
                    &format!("--app={url}"),
                    // Its services look up Google's hosts whatever else it is told.
                    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
                    "--no-proxy-server",
                    "--disable-quic",
                    "--disable-gpu",
                    "--disable-popup-blocking",
                    // Hides its warning about these switches, which would take room from the page.
                    "--test-type",
                    "--window-size=1000,680",
                ];
                let driver = Tool::CHROMIUM_DRIVER.find(path)?;
                (Engine::Chromium, Tool::CHROMIUM.find(path)?, driver, args.map(Into::into).into())
            }
            "firefox" => {
                let fix = "install it: `cargo install --locked geckodriver`, or from conda-forge";
                let driver = find_program("geckodriver".as_ref(), path, Path::new("/"), fix)?;
                (Engine::Firefox, Tool::FIREFOX.find(path)?, driver, vec![url.into()])
            }
            _ if !Engine::WebKit.runs_on(System::HOST) => {
                let problem = "the browser `webkit` is WebKitGTK's, and runs only on Linux";
                return Err(Error::misuse(problem, "use `chromium` or `firefox` here"));
            }
            _ => {
                let folders = WEBKIT_FOLDERS.into_iter().flat_map(glob::glob).flatten().flatten();
                let wider = std::env::split_paths(path.unwrap_or_default()).chain(folders);
                let wider = std::env::join_paths(wider).unwrap_or_default();
                let (program, driver) =
                    (Tool::WEBKIT_BROWSER.find(Some(&wider))?, Tool::WEBKIT_DRIVER.find(path)?);
                (Engine::WebKit, program, driver, vec![url.into()])
            }
        };
        Ok(Self { engine, program, driver, args })
    }
}

fn is_an_address(url: &str) -> bool {
    url::Url::parse(url).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_switch_nor_a_broken_address_reaches_a_browser() {
        for url in ["http://127.0.0.1:8080/a b", "file:///é.html", "about:blank"] {
            assert!(is_an_address(url), "{url}");
        }
        for url in ["", "page.html", "--app=http://localhost", "-a:b", "http://localhost:{port}"] {
            assert!(!is_an_address(url), "{url}");
        }
    }
}
