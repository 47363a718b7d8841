//! Asking an app to quit. On Linux its windows get the message that their close buttons send.

use super::x11::Desktop;
use crate::error::Error;

#[cfg(target_os = "linux")]
pub(crate) async fn ask(desktop: Option<&Desktop>, _: u32, family: &[u32]) -> Result<(), Error> {
    desktop.expect("it starts before any app").close_windows_of(family)
}

#[cfg(not(target_os = "linux"))]
pub(crate) async fn ask(_: Option<&Desktop>, owner: u32, _: &[u32]) -> Result<(), Error> {
    crate::os::ask_to_quit(owner).await
}
