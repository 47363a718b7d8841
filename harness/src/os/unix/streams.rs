//! The standard streams, the link to a supervisor, and sockets.
#![allow(unsafe_code)]

use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

use rustix::io::{Errno, FdFlags, fcntl_setfd};
use x11rb::rust_connection::DefaultStream;

use crate::os::OWN_FILES;

/// The two-way connection between a process and what it supervises.
pub(crate) type Duplex = std::os::unix::net::UnixStream;

/// A file that discards what is written to it.
pub(crate) const NOWHERE: &str = "/dev/null";

pub(crate) fn link_as_stdin(link: Duplex) -> Stdio {
    OwnedFd::from(link).into()
}

/// Moves the link out of standard input, where the test or its children could read from it.
pub(crate) fn take_link() -> io::Result<Duplex> {
    let link = io::stdin().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(fs::File::open(NOWHERE)?)?;
    Ok(link.into())
}

/// Closes what our parent left open beyond the standard streams, such as a pipe whose reader would
/// otherwise wait for as long as we run. Only for the first lines of a `main`.
#[cfg(feature = "cli")]
pub(crate) fn close_inherited_files() -> io::Result<()> {
    let names = fs::read_dir(OWN_FILES)?.flatten().map(|entry| entry.file_name());
    let numbers: Vec<i32> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    // The listing's own descriptor is among them, and is closed by now.
    let is_open = |number: &i32| fs::symlink_metadata(format!("{OWN_FILES}/{number}")).is_ok();
    for number in numbers.into_iter().filter(|number| *number > 2).filter(is_open) {
        // SAFETY: this process has opened no file yet and has no other thread, so nothing owns it.
        unsafe { rustix::io::close(number) };
    }
    Ok(())
}

#[cfg(feature = "cli")]
pub(crate) fn discard_stderr() -> io::Result<()> {
    Ok(rustix::stdio::dup2_stderr(fs::File::options().write(true).open(NOWHERE)?)?)
}

/// Our standard error, for a child whose own is a pipe that dies with us.
pub(crate) struct LentStderr(OwnedFd);

impl LentStderr {
    pub(crate) fn new() -> Option<Self> {
        io::stderr().as_fd().try_clone_to_owned().ok().map(Self)
    }

    /// What the child must be told, to [take](Self::take) it.
    pub(crate) fn number(&self) -> i32 {
        self.0.as_raw_fd()
    }

    pub(crate) fn pass_to(self, command: &mut Command) {
        // SAFETY: between fork and exec the closure makes one system call, and neither allocates nor
        // takes a lock.
        unsafe { command.pre_exec(move || Ok(fcntl_setfd(&self.0, FdFlags::empty())?)) };
    }

    /// No program that this process starts will get it. Only for the first lines of a `main`.
    pub(crate) fn take(number: i32) -> Option<Self> {
        fs::symlink_metadata(format!("{OWN_FILES}/{number}")).ok().filter(|_| number > 2)?;
        // SAFETY: it is open, and this process has opened no file yet, so nothing else owns it.
        let lent = unsafe { OwnedFd::from_raw_fd(number) };
        fcntl_setfd(&lent, FdFlags::CLOEXEC).ok().map(|()| Self(lent))
    }

    pub(crate) fn make_own(&self) {
        let _ = rustix::stdio::dup2_stderr(&self.0);
    }
}

/// Whether a process has the stream socket at this path. Asking with another kind of socket tells
/// that from a file that was left behind, and its holder hears nothing of it.
pub(crate) fn is_name_held(path: &str) -> bool {
    let asked = std::os::unix::net::UnixDatagram::unbound().and_then(|socket| socket.connect(path));
    asked.is_err_and(|error| Errno::from_io_error(&error) == Some(Errno::PROTOTYPE))
}

pub(crate) fn connect_to_display(socket: &Path) -> io::Result<DefaultStream> {
    Ok(DefaultStream::from_unix_stream(Duplex::connect(socket)?)?.0)
}
