//! What a PTY's master is on every system.

use std::process::ExitStatus;
use std::sync::{Arc, Mutex};

use portable_pty::MasterPty;

#[cfg(unix)]
pub(crate) use super::unix::pty::*;
#[cfg(windows)]
pub(crate) use super::windows::pty::*;

/// Empty once it has been closed.
pub(crate) type Master = Arc<Mutex<Option<Box<dyn MasterPty + Send>>>>;

pub(crate) enum PtyEvent<'a> {
    Output(&'a [u8]),
    /// After all that the program wrote. Its children may write more.
    Exit(ExitStatus),
}
