//! What a report needs from Linux.

use std::fs;

use crate::os::Activity;
pub(crate) use crate::os::unix::machine::*;

fn read(path: &str) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).trim().to_owned()
}

/// What follows `key` on the line that begins with it.
fn field<'a>(text: &'a str, key: &str) -> &'a str {
    text.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default().trim()
}

fn mebibytes(text: &str, key: &str) -> u64 {
    field(text, key).trim_end_matches(" kB").parse::<u64>().unwrap_or(0) >> 10
}

pub(crate) fn host_name() -> String {
    read("/proc/sys/kernel/hostname")
}

pub(crate) fn system() -> String {
    field(&read("/etc/os-release"), "PRETTY_NAME=").trim_matches(['"', '\'']).to_owned()
}

pub(crate) fn kernel() -> String {
    format!("Linux {}", read("/proc/sys/kernel/osrelease"))
}

/// How busy the machine is.
pub(crate) fn pressure() -> String {
    let load = read("/proc/loadavg");
    let free = mebibytes(&read("/proc/meminfo"), "MemAvailable:");
    format!("load {}, {free} MiB of memory available", load.split(' ').next().unwrap_or_default())
}

pub(crate) fn activity(pid: u32) -> Activity {
    let status = read(&format!("/proc/{pid}/status"));
    let state = field(&status, "State:").split(['(', ')']).nth(1).unwrap_or("gone");
    let line = read(&format!("/proc/{pid}/cmdline"));
    // A line of its own for each process, and the name where the path would hide it.
    let arguments = line.split('\0').skip(1).collect::<Vec<_>>().join(" ").replace('\n', " ");
    let program = fs::read_link(format!("/proc/{pid}/exe")).unwrap_or_default();
    let name = program.file_name().and_then(|name| name.to_str());
    Activity {
        state: state.to_owned(),
        mebibytes: mebibytes(&status, "VmRSS:"),
        command: format!("{} {arguments}", name.unwrap_or(field(&status, "Name:"))),
    }
}
