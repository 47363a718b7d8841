//! What macOS and Windows both do where only Linux has a better way.

use std::collections::BTreeSet;
use std::io;
use std::process::{Command, ExitStatus};

use super::{Process, ProcessId, descendants, free_port, supervise};

/// A name, and no socket, because a child could not bind a port that we held. On macOS
/// `SO_REUSEADDR` does not allow that. On Windows it lets a program take a port from its listener,
/// so no server sets it.
pub(crate) type Reservation = Box<dyn Send + Sync>;

pub(crate) fn reserve_port() -> io::Result<(u16, Reservation)> {
    let (port, name) = free_port::find(&BTreeSet::new())?.ok_or(io::ErrorKind::AddrInUse)?;
    Ok((port, Box::new(name)))
}

/// Binding the port to find out could take it from the child that is about to.
pub(crate) fn may_have_a_listener(_port: u16) -> bool {
    true
}

/// Only WebKitGTK needs it.
pub(crate) fn send_at_once(_: ProcessId, _: &[std::net::SocketAddr]) {}

/// Only WebKitGTK's version is told by its library's name.
pub(crate) fn loaded_library(_pid: u32, _start: &str) -> Option<String> {
    None
}

/// The system does not say which thread started a child, so these are all of them.
pub(crate) fn children_of_main_thread(ProcessId { pid, .. }: ProcessId) -> Vec<Process> {
    descendants(pid, &BTreeSet::new()).into_iter().filter(|child| child.parent == pid).collect()
}

/// For a command of this very program.
pub(crate) fn supervise_own(command: Command) -> io::Result<Option<ExitStatus>> {
    supervise(command).map(Some)
}
