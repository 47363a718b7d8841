//! Asking an app to quit, as its Quit item does. Closing its windows would leave most apps running.

use std::process::{Command, Stdio};

use crate::error::{Error, ErrorKind, IoContext};

/// Through AppKit's bridge, so that no test binary has to load AppKit. It names one process, and
/// so cannot reach the person's own copy of the app. The bridge calls a method that is only named.
const SCRIPT: &str = "function run([pid]) {
    ObjC.import('AppKit');
    $.NSRunningApplication.runningApplicationWithProcessIdentifier(Number(pid)).terminate;
}";

const PROGRAM: &str = "/usr/bin/osascript";

pub(crate) async fn ask_to_quit(owner: u32) -> Result<(), Error> {
    let mut command = Command::new(PROGRAM);
    command.args(["-l", "JavaScript", "-e", SCRIPT, &owner.to_string()]).stdin(Stdio::null());
    let ran = tokio::process::Command::from(command).output().await.could_not("run", PROGRAM)?;
    if ran.status.success() {
        return Ok(());
    }
    let output = String::from_utf8_lossy(&ran.stderr).into_owned();
    Err(ErrorKind::ProgramExited { program: PROGRAM.into(), status: ran.status, output }.into())
}
