//! Tauri's commands and events.

pub(crate) mod events;
pub(crate) mod handler;
pub(crate) mod ipc;
pub(super) mod mock;
