//! What we need from Linux and macOS alike.

mod files;
mod interrupt;
pub(super) mod machine;
pub(crate) mod metadata;
mod process;
pub(super) mod programs;
#[cfg(feature = "terminal")]
pub(super) mod pty;
mod streams;

pub(crate) use self::files::*;
pub(crate) use self::interrupt::*;
pub(crate) use self::process::*;
pub(crate) use self::streams::*;
