//! Windows and macOS have no guard: the ports of a webview and its driver serve anyone.

use std::net::SocketAddr;
use std::process::Command;

use super::platform::ProcessId;
use super::world::World;
use crate::error::Error;
use crate::journal::Journal;

#[derive(Clone)]
pub(crate) enum Guard {}

impl Guard {
    pub(super) fn new(_: &World, _: &Journal) -> Option<Self> {
        None
    }

    pub(super) fn preload(&self, _: &mut Command, _: &[u16]) -> Result<(), Error> {
        match *self {}
    }

    pub(super) fn trust(&self, _: ProcessId) {
        match *self {}
    }

    pub(super) fn covers(&self, _: u16) -> bool {
        match *self {}
    }

    pub(crate) fn admits(&self, _: SocketAddr, _: SocketAddr) -> bool {
        match *self {}
    }
}

pub(crate) fn is_same_user(_: SocketAddr, _: SocketAddr) -> bool {
    true
}
