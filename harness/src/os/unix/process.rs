//! Process identity, ancestry, signals and exit statuses.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{self as sys, Pid, Signal, WaitOptions};

use crate::os::{Environment, GIVE_UP, Process, ProcessId, process, processes, signal};

/// How long a process has between TERM and KILL.
const GRACE: Duration = Duration::from_millis(500);

impl ProcessId {
    pub(crate) fn is_alive(self) -> bool {
        process(self.pid).is_some_and(|found| found.id == self && !found.ended)
    }
}

/// Everything below `root`, parents first, leaving out the `spared` and what is below them.
pub(crate) fn descendants(root: u32, spared: &BTreeSet<u32>) -> Vec<Process> {
    let mut children = BTreeMap::<u32, Vec<Process>>::new();
    for found in processes().into_iter().filter(|found| !spared.contains(&found.id.pid)) {
        children.entry(found.parent).or_default().push(found);
    }
    let mut found = Vec::new();
    let mut next = children.remove(&root).unwrap_or_default();
    while let Some(process) = next.pop() {
        next.extend(children.remove(&process.id.pid).unwrap_or_default());
        found.push(process);
    }
    found
}

pub(crate) fn as_pid(pid: u32) -> Option<Pid> {
    Pid::from_raw(pid.try_into().ok()?)
}

/// Asks a process to end.
pub(crate) fn terminate(id: ProcessId) {
    signal(id, Signal::TERM);
}

/// Stops a process until it is [resumed](resume).
pub(crate) fn suspend(id: ProcessId) {
    signal(id, Signal::STOP);
}

pub(crate) fn resume(id: ProcessId) {
    signal(id, Signal::CONT);
}

/// Ends a process at once.
pub(crate) fn kill(id: ProcessId) {
    signal(id, Signal::KILL);
}

/// Ends and reaps what `find` finds, until it finds nothing.
pub(crate) fn end_all(mut find: impl FnMut() -> Vec<Process>) {
    let me = std::process::id();
    let started = Instant::now();
    let mut asked = BTreeSet::new();
    loop {
        let tree = find();
        if tree.is_empty() || started.elapsed() > GIVE_UP {
            return;
        }
        for process in tree {
            if started.elapsed() > GRACE {
                kill(process.id);
            } else if asked.insert(process.id) {
                terminate(process.id);
            }
            if process.parent == me {
                let _ = sys::waitpid(as_pid(process.id.pid), WaitOptions::NOHANG);
            }
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Puts this process out of the reach of signals to its parent's group and terminal.
pub(crate) fn leave_session() -> io::Result<()> {
    Ok(sys::setsid().map(drop)?)
}

/// For a child that will [leave the session](leave_session), which is all that it takes here.
#[cfg(feature = "cli")]
pub(crate) fn outlive_the_terminal(command: &mut Command) -> &mut Command {
    command
}

/// Keeps a `kill 0` in the child from reaching us, and a Ctrl-C in a debugger from reaching it.
pub(crate) fn start_a_group(command: &mut Command) {
    command.process_group(0);
}

/// The status as one number, with a signal as shells give it.
pub(crate) fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// How a supervisor passes its program's status on.
pub(crate) fn exit_as(status: ExitStatus) -> ExitCode {
    exit_code(status).into()
}

/// The reverse of [`exit_as`].
pub(crate) fn status_from_supervisor(status: ExitStatus) -> ExitStatus {
    match status.code() {
        Some(code @ 129..=159) => ExitStatus::from_raw(code - 128),
        _ => status,
    }
}

pub(crate) fn is_root() -> bool {
    sys::geteuid().is_root()
}

/// Whether this process runs with an administrator's rights.
pub(crate) fn is_elevated() -> bool {
    is_root()
}

/// Replaces this process's own environment. Only for a test under a debugger, whose body has no
/// process of its own and must still not see the person's home.
pub(crate) fn replace_environment(env: &Environment) {
    // SAFETY: under a debugger tests run one at a time on the main thread, which calls this before
    // it starts the test's other threads, and after those of the last test have been joined.
    unsafe {
        std::env::vars_os().for_each(|(name, _)| std::env::remove_var(name));
        env.iter().for_each(|(name, value)| std::env::set_var(name, value));
    }
}
