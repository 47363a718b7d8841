//! A test's own desktop: its display and its bus, and the windows, dialogs and menus on them.

pub(crate) mod bus;
pub(crate) mod display;
pub(crate) mod gtk;
pub(crate) mod quit;
pub(crate) mod service;
pub(crate) mod x11;
