//! Processes, from `sysctl`: libproc tells nothing of one that has ended or is another user's.

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libc::{CTL_KERN, KERN_PROC};
use rustix::process::{self as sys, Signal};

use super::records::{self, Entry, Strings};
use super::{as_pid, kernel};
use crate::os::{Process, ProcessId};

/// This program's file. Nothing here names the program itself once a build has replaced that.
pub(crate) fn own_program() -> &'static Path {
    // The path may be relative, and children start in other folders.
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        std::env::current_exe().and_then(|path| path.canonicalize()).unwrap_or_default()
    });
    &PATH
}

fn entry(pid: u32) -> Option<Entry> {
    let name = [CTL_KERN, KERN_PROC, libc::KERN_PROC_PID, pid.try_into().ok()?];
    records::processes(&kernel::sysctl(&name).ok()?).next()
}

pub(crate) fn process(pid: u32) -> Option<Process> {
    entry(pid).map(|entry| entry.process)
}

pub(crate) fn processes() -> Vec<Process> {
    let table = kernel::sysctl(&[CTL_KERN, KERN_PROC, libc::KERN_PROC_ALL]).unwrap_or_default();
    records::processes(&table).map(|entry| entry.process).collect()
}

pub(super) fn strings(pid: u32) -> Strings {
    let answer = kernel::sysctl(&[CTL_KERN, libc::KERN_PROCARGS2, pid as c_int]);
    answer.ok().and_then(|answer| records::strings(&answer)).unwrap_or_default()
}

/// With a space after each of its words. Empty if the process has gone.
pub(crate) fn command_line(pid: u32) -> String {
    strings(pid).arguments.into_iter().map(|word| word + " ").collect()
}

pub(crate) fn is_stopped(pid: u32) -> bool {
    entry(pid).is_some_and(|entry| entry.is_stopped)
}

/// Numbers are given out in turn, so one cannot come round between the check and the signal.
pub(crate) fn signal(id: ProcessId, signal: Signal) {
    if let Some(pid) = as_pid(id.pid).filter(|_| process(id.pid).is_some_and(|now| now.id == id)) {
        let _ = sys::kill_process(pid, signal);
    }
}

/// Only debuggers trace here. DTrace and Instruments do not.
pub(crate) fn is_being_debugged() -> bool {
    entry(std::process::id()).is_some_and(|entry| entry.is_traced)
}
