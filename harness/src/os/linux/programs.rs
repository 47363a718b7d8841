//! What fixtures need from Linux, beyond what it shares with macOS.

pub(crate) use crate::os::unix::programs::*;

/// The first line of a script that this very program runs, even if a later build replaces its file.
/// The program's own path could be too long for that line, or have a space.
pub(crate) fn interpreter_line(flag: &str) -> String {
    format!("#!/proc/{}/exe {flag}\n", std::process::id())
}
