//! What we need from Windows: process identity and ancestry, listeners, and supervision.
#![allow(unsafe_code)]

mod access;
mod files;
mod interrupt;
mod job;
mod link;
pub(crate) mod machine;
pub(crate) mod metadata;
mod process;
pub(crate) mod programs;
#[cfg(feature = "terminal")]
pub(super) mod pty;
mod quit;
mod sockets;
#[cfg(test)]
mod tests;

use std::io;
use std::os::windows::io::{FromRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::core::BOOL;

pub(crate) use self::access::*;
pub(crate) use self::files::*;
pub(crate) use self::interrupt::*;
pub(crate) use self::job::*;
pub(crate) use self::link::*;
pub(crate) use self::process::*;
pub(crate) use self::quit::*;
pub(crate) use self::sockets::*;

/// A file that discards what is written to it.
pub(crate) const NOWHERE: &str = "NUL";

/// Replaces this process's own environment. Only for a test under a debugger, whose body has no
/// process of its own and must still not see the person's home.
pub(crate) fn replace_environment(env: &super::Environment) {
    // Such names as `=C:` are each drive's working directory, and cannot be removed.
    let names = std::env::vars_os().map(|(name, _)| name);
    let names = names.filter(|name| !name.as_encoded_bytes().starts_with(b"="));
    // SAFETY: Windows guards the environment with a lock of its own.
    unsafe {
        names.for_each(|name| std::env::remove_var(name));
        env.iter().for_each(|(name, value)| std::env::set_var(name, value));
    }
}

pub(crate) fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// For the calls that return their error's number.
fn check_code(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code as i32)) }
}

fn is_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code as i32)
}

/// # Safety
///
/// `handle` is what a call that makes a handle has just returned.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: it is open, and nothing else has it yet.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}
