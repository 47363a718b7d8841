//! Asking an app to quit: its windows get the message that their close buttons send.

use super::x11::Desktop;
use crate::error::Error;

pub(crate) async fn ask(
    desktop: Option<&Desktop>,
    _owner: u32,
    family: &[u32],
) -> Result<(), Error> {
    desktop.expect("it starts before any app").close_windows_of(family)
}
