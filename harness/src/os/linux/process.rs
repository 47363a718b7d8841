//! Processes, from `/proc`.

use std::fs;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::process::{self as sys, PidfdFlags, Signal};

use crate::os::{Process, ProcessId, as_pid};

/// This program, even if a later build has replaced its file.
pub(crate) fn own_program() -> &'static Path {
    Path::new("/proc/self/exe")
}

pub(crate) fn process(pid: u32) -> Option<Process> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The name is free text, so only the last bracket can be trusted.
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<_> = rest.trim_start().splitn(21, ' ').collect();
    Some(Process {
        id: ProcessId { pid, start: fields.get(19)?.parse().ok()? },
        parent: fields.get(1)?.parse().ok()?,
        name: name.to_owned(),
        ended: matches!(fields[0], "Z" | "X"),
    })
}

pub(crate) fn processes() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| process(entry.file_name().to_str()?.parse().ok()?)).collect()
}

/// With spaces between its words. Empty if the process has gone.
pub(crate) fn command_line(pid: u32) -> String {
    let words = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&words).replace('\0', " ")
}

/// By a signal, and not by a debugger.
pub(crate) fn is_stopped(pid: u32) -> bool {
    let stat = fs::read(format!("/proc/{pid}/stat")).unwrap_or_default();
    String::from_utf8_lossy(&stat).rsplit_once(')').is_some_and(|(_, rest)| rest.starts_with(" T"))
}

/// The file name of the first library in a process whose name begins with `start`.
pub(crate) fn loaded_library(pid: u32, start: &str) -> Option<String> {
    let maps = fs::read_to_string(format!("/proc/{pid}/maps")).ok()?;
    let mut names = maps.lines().filter_map(|line| Some(line.rsplit_once('/')?.1));
    names.find(|name| name.starts_with(start)).map(str::to_owned)
}

/// Much cheaper than [`super::descendants`], which reads every process of the machine. The list
/// can miss one while another exits.
pub(crate) fn children_of_main_thread(ProcessId { pid, .. }: ProcessId) -> Vec<Process> {
    let list = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
    list.split_whitespace().filter_map(|child| process(child.parse().ok()?)).collect()
}

/// A pidfd, which cannot come to mean another process between the check and its use.
pub(super) fn handle(id: ProcessId) -> Option<OwnedFd> {
    let handle = sys::pidfd_open(as_pid(id.pid)?, PidfdFlags::empty()).ok()?;
    process(id.pid).is_some_and(|now| now.id == id).then_some(handle)
}

pub(crate) fn signal(id: ProcessId, signal: Signal) {
    if let Some(handle) = handle(id) {
        let _ = sys::pidfd_send_signal(handle, signal);
    }
}

pub(crate) fn is_being_debugged() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let tracer =
        status.lines().find_map(|line| line.strip_prefix("TracerPid:")?.trim().parse().ok());
    // strace and coverage tools trace too, and their runs must keep their isolation.
    tracer.and_then(process).is_some_and(|tracer| {
        ["gdb", "lldb", "rr"].iter().any(|debugger| tracer.name.starts_with(debugger))
    })
}
