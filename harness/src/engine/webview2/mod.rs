//! WebView2, Tauri's webview on Windows. It is a Chromium whose browser process is a child of the app.

mod command_line;
pub(crate) mod profile;
pub(crate) mod runtime;
#[cfg(all(test, target_os = "linux"))]
pub(crate) mod tests;

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;

use self::command_line::Switches;
use self::profile::Profile;
use super::OnPage;
use super::chromium::{self, Attached};
use super::health::Health;
use crate::error::Error;
use crate::os::{self, Process};
use crate::process::Child;
use crate::process::port::{self, OwnedPort};
use crate::wait::{Deadline, Seen};

/// Every process of WebView2's has this switch, but for the one that reports crashes.
const EMBEDDED: &str = "embedded-browser-webview";

pub(super) fn is_helper(process: &Process) -> bool {
    Switches::of(&os::command_line(process.id.pid)).has(EMBEDDED)
}

/// Waits for the app's browser process, shows that it uses `profile`, and attaches to its pages.
/// That is as early as can be, and not through the session, so that the monitor may be first.
pub(super) async fn attach(
    app: &Child,
    profile: &Profile,
    on_page: OnPage,
    health: &Arc<Health>,
    deadline: Deadline,
) -> Result<Attached, Error> {
    let port = deadline.poll(|| async { debugging_port(app, profile) }).await?;
    chromium::attach(port, on_page, health, deadline).await
}

fn debugging_port(app: &Child, profile: &Profile) -> Result<Seen<OwnedPort>, Error> {
    let mut browsers = Vec::new();
    for id in app.family() {
        let switches = Switches::of(&os::command_line(id.pid));
        if switches.has(EMBEDDED) && !switches.has("type") {
            browsers.push((id, profile.check(&switches)?.to_owned()));
        }
    }
    let Some((holder, folder)) = browsers.pop() else {
        return Ok(Seen::Waiting("the app runs, but has started no WebView2".into()));
    };
    // msedgedriver reads the port there too. The first line is whole once the second has begun.
    let text = std::fs::read_to_string(Path::new(&folder).join("DevToolsActivePort"));
    let number = text.ok().and_then(|text| text.split_once('\n')?.0.trim().parse().ok());
    Ok(match number.filter(|&number| port::is_served_by(number, app)) {
        Some(number) => {
            Seen::Ready(OwnedPort { address: (Ipv4Addr::LOCALHOST, number).into(), holder })
        }
        None => Seen::Waiting("WebView2 runs, but has opened no debugging port".into()),
    })
}
