//! What we need from Linux, beyond what it shares with macOS.

pub(crate) mod machine;
mod peer;
mod process;
pub(crate) mod programs;
#[cfg(feature = "terminal")]
mod pty;
mod sockets;
mod supervise;

pub(crate) use self::peer::Peer;
pub(crate) use self::process::*;
#[cfg(feature = "terminal")]
pub(super) use self::pty::*;
pub(crate) use self::sockets::*;
pub(crate) use self::supervise::*;
pub(crate) use super::unix::*;

/// Has an entry for each file that this process has open.
pub(super) const OWN_FILES: &str = "/proc/self/fd";
