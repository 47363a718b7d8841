//! What is the same on every system.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::net::SocketAddrV4;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A process that we may not end, such as one started through sudo, must not hang us.
pub(super) const GIVE_UP: Duration = Duration::from_secs(5);

/// Its names are spelt by [`System::variable`](crate::config::system::System::variable).
pub(crate) type Environment = BTreeMap<OsString, OsString>;

/// One process. The start time tells it from a later one that is given the same number.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ProcessId {
    pub pid: u32,
    pub start: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Process {
    pub id: ProcessId,
    /// On Windows, this is zero once the parent has gone.
    pub parent: u32,
    /// For messages and for recognising our own parents, never for ending. Linux and macOS keep at
    /// most 16 bytes of it, and on Windows it has no `.exe`.
    pub name: String,
    pub ended: bool,
}

pub(crate) fn this_process() -> Process {
    super::process(std::process::id()).expect("the system lists this process")
}

/// What a report says of one process.
pub(crate) struct Activity {
    pub state: String,
    pub mebibytes: u64,
    pub command: String,
}

/// One file or link. The time tells it from a later one that is given the same inode.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
pub(crate) struct FileIdentity {
    pub(super) device: u64,
    pub(super) inode: u64,
    pub(super) made: (i64, i64),
}

/// One TCP socket on this machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Socket {
    pub local: SocketAddrV4,
    pub remote: SocketAddrV4,
    pub listening: bool,
    /// Among the [`open_sockets`](super::open_sockets) of whoever holds it.
    pub key: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct OpenSocket {
    pub descriptor: u32,
    pub key: u64,
}
