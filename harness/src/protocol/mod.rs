//! Clients for the protocols that drivers and a webview's developer tools speak, and our own server.

pub(crate) mod cdp;
pub(crate) mod http;
pub(crate) mod inspector;
pub(crate) mod json;
mod message;
pub(crate) mod origin;
pub(crate) mod pages;
pub(crate) mod relay;
mod router;
pub(crate) mod server;
mod socket;
pub(crate) mod unread;
pub(crate) mod webdriver;
