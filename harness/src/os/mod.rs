//! Each system's calls, behind one set of names. `unix` has what Linux and macOS share.

mod common;
pub(crate) mod free_port;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
/// The parts that make no system call are tested on Linux too.
#[cfg(all(test, target_os = "linux"))]
mod macos {
    mod lineage;
    mod programs;
    mod records;
}
#[cfg(not(target_os = "linux"))]
mod not_linux;
#[cfg(feature = "terminal")]
pub(crate) mod pty;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub(crate) use self::common::*;
#[cfg(target_os = "linux")]
pub(crate) use self::linux::*;
#[cfg(target_os = "macos")]
pub(crate) use self::macos::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use self::not_linux::*;
#[cfg(windows)]
pub(crate) use self::windows::*;
