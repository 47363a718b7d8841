//! What the sandbox needs from Linux and macOS alike.

mod files;
mod interrupt;
mod process;
mod streams;

pub(crate) use self::files::*;
pub(crate) use self::interrupt::*;
pub(crate) use self::process::*;
pub(crate) use self::streams::*;
