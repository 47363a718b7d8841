//! What a report needs from macOS.

pub(crate) use crate::os::unix::machine::*;
use crate::os::{
    Activity, command_line, is_stopped, load_average, process, resident_bytes, setting,
};

pub(crate) fn host_name() -> String {
    setting(c"kern.hostname")
}

pub(crate) fn system() -> String {
    format!("macOS {}", setting(c"kern.osproductversion"))
}

pub(crate) fn kernel() -> String {
    format!("Darwin {}", setting(c"kern.osrelease"))
}

/// How busy the machine is.
pub(crate) fn pressure() -> String {
    format!("load {:.2}", load_average())
}

pub(crate) fn activity(pid: u32) -> Activity {
    // Only threads sleep or run here.
    let state = match process(pid) {
        None => "gone",
        Some(found) if found.ended => "zombie",
        Some(_) if is_stopped(pid) => "stopped",
        Some(_) => "alive",
    };
    Activity {
        state: state.to_owned(),
        mebibytes: resident_bytes(pid) >> 20,
        // A line of its own for each process.
        command: command_line(pid).replace('\n', " "),
    }
}
