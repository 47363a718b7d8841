//! Clients for the protocols that drivers and a webview's developer tools speak, and our own server.

pub(crate) mod cdp;
pub(crate) mod connection;
pub(crate) mod http;
pub(crate) mod json;
pub(crate) mod pipe;
pub(crate) mod server;
pub(crate) mod socket;
pub(crate) mod unread;
pub(crate) mod webdriver;
