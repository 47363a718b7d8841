//! Windows and macOS have no guard: the ports of a webview and its driver serve anyone.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use futures_util::future::BoxFuture;

use crate::error::Error;
use crate::journal::Journal;
use crate::os::ProcessId;

#[derive(Clone)]
pub(crate) enum Guard {}

impl Guard {
    pub(crate) fn new(_: &Path, _: &Journal) -> Option<Self> {
        None
    }

    pub(crate) fn preload(&self, _: &mut Command, _: &[u16]) -> Result<(), Error> {
        match *self {}
    }

    pub(crate) fn offer_schemes(
        &self,
        _: u16,
        _: impl Fn(&str) -> Option<BoxFuture<'static, Vec<u8>>>,
    ) -> Result<(), Error> {
        match *self {}
    }

    pub(crate) fn trust(&self, _: ProcessId) {
        match *self {}
    }

    pub(crate) fn covers(&self, _: u16) -> bool {
        match *self {}
    }

    pub(crate) fn admits(&self, _: SocketAddr, _: SocketAddr) -> bool {
        match *self {}
    }
}

pub(crate) fn is_same_user(_: SocketAddr, _: SocketAddr) -> bool {
    true
}
