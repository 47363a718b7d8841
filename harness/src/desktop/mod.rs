//! A test's own desktop: its display and its bus, and the windows, dialogs and menus on them.

pub(crate) mod bus;
pub(crate) mod display;
pub(crate) mod gtk;
#[cfg_attr(target_os = "linux", path = "quit/linux.rs")]
#[cfg_attr(target_os = "macos", path = "quit/macos.rs")]
#[cfg_attr(windows, path = "quit/windows.rs")]
pub(crate) mod quit;
pub(crate) mod service;
pub(crate) mod x11;
