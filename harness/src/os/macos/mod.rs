//! What we need from macOS, beyond what it shares with Linux.

mod kernel;
mod lineage;
pub(crate) mod machine;
mod process;
pub(crate) mod programs;
#[cfg(feature = "terminal")]
mod pty;
mod quit;
mod records;
mod sockets;
mod supervise;

pub(crate) use self::kernel::{load_average, resident_bytes, setting};
pub(crate) use self::process::*;
#[cfg(feature = "terminal")]
pub(super) use self::pty::*;
pub(crate) use self::quit::*;
pub(crate) use self::sockets::*;
pub(crate) use self::supervise::*;
pub(crate) use super::unix::*;

/// Has an entry for each file that this process has open.
pub(super) const OWN_FILES: &str = "/dev/fd";
