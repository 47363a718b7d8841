//! Supervision as a subreaper, to which every orphan below it falls.
#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{self as sys, Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};

use crate::os::{
    Duplex, GIVE_UP, Process, ProcessId, as_pid, children_of_main_thread, descendants, end_all,
    leave_session, start_a_group, this_process,
};

/// A tree that takes longer to end may hide a process from the cheap list, which must get its TERM too.
const USUAL_END: Duration = Duration::from_millis(100);

/// Makes orphans below this process become its children, so that none can slip out of its tree.
pub(crate) fn adopt_orphans() -> io::Result<()> {
    Ok(sys::set_child_subreaper(Some(sys::getpid()))?)
}

/// Ends and reaps everything below this process but the `spared`. Needs [`adopt_orphans`].
pub(crate) fn end_descendants(spared: &BTreeSet<u32>) {
    end_all(|| descendants(std::process::id(), spared));
}

/// Has the child told to end when the thread that starts it is gone. It covers the cases that
/// have no supervisor: a test under a debugger, and a supervisor that was itself killed.
pub(crate) fn end_with_this_thread(command: &mut Command) {
    // SAFETY: between fork and exec the closure makes one system call, and neither allocates nor
    // takes a lock.
    unsafe {
        command.pre_exec(|| Ok(sys::set_parent_process_death_signal(Some(Signal::TERM))?));
    }
}

/// Runs `command` until it exits, the other end of our standard input closes, or we are told to
/// end; then ends everything below. A command that was cut short counts as terminated.
pub(crate) fn supervise(mut command: Command) -> io::Result<ExitStatus> {
    take_charge()?;
    let signals = Signals::hear()?;
    end_with_this_thread(&mut command);
    start_a_group(&mut command);
    Ok(watch(as_pid(command.spawn()?.id()), signals))
}

/// The same for a command of this very program, whose start is a sixth of what a test that launches
/// nothing costs. So a copy of this process stands in for it, and in that this gives `None`. Only
/// for the first lines of a `main`.
pub(crate) fn supervise_own(_: Command) -> io::Result<Option<ExitStatus>> {
    take_charge()?;
    let supervisor = sys::getpid();
    // SAFETY: this process has no other thread yet, so the copy lacks none, and finds no lock held.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            // What `nohup` or a shell's `&` has us ignore must still reach the test's programs.
            for signal in [SIGTERM, SIGINT, SIGHUP, SIGCHLD] {
                // SAFETY: the default action runs no code of ours.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            sys::setpgid(None, None)?;
            sys::set_parent_process_death_signal(Some(Signal::TERM))?;
            // That signal is not sent for a parent that has gone already.
            let is_supervised = sys::getppid() == Some(supervisor);
            if is_supervised { Ok(None) } else { Err(io::Error::other("its supervisor has gone")) }
        }
        // Only now, or the copy would have our handlers.
        copy => Ok(Some(watch(Pid::from_raw(copy), Signals::hear()?))),
    }
}

fn take_charge() -> io::Result<()> {
    // A signal to the runner's whole group must leave someone to clean up.
    leave_session()?;
    // If a signal has stopped us, nobody else would have us go on once the runner has died.
    sys::set_parent_process_death_signal(Some(Signal::CONT))?;
    adopt_orphans()
}

/// Each can be read from once its signal has come.
struct Signals {
    stop: Duplex,
    exits: Duplex,
}

impl Signals {
    fn hear() -> io::Result<Self> {
        let (stop, stop_writer) = Duplex::pair()?;
        for signal in [SIGTERM, SIGINT, SIGHUP] {
            signal_hook::low_level::pipe::register(signal, stop_writer.try_clone()?)?;
        }
        let (exits, mut exits_writer) = Duplex::pair()?;
        // A child may have exited already.
        exits_writer.write_all(&[0])?;
        signal_hook::low_level::pipe::register(SIGCHLD, exits_writer)?;
        Ok(Self { stop, exits })
    }
}

fn watch(child: Option<Pid>, Signals { stop, mut exits }: Signals) -> ExitStatus {
    let stdin = io::stdin();
    let mut status = None;
    while status.is_none() {
        let mut watched = [
            PollFd::new(&stdin, PollFlags::RDHUP),
            PollFd::new(&stop, PollFlags::IN),
            PollFd::new(&exits, PollFlags::IN),
        ];
        if rustix::event::poll(&mut watched, None).is_err() {
            continue;
        }
        if watched[..2].iter().any(|fd| !fd.revents().is_empty()) {
            break;
        }
        let _ = exits.read(&mut [0; 64]);
        while let Ok(Some((pid, exit))) = sys::wait(WaitOptions::NOHANG) {
            if Some(pid) == child {
                status = Some(ExitStatus::from_raw(exit.as_raw()));
            }
        }
    }
    // Any list can miss a process that forks and exits meanwhile; only `wait` knows for sure.
    let started = Instant::now();
    let some_are_left = || sys::wait(WaitOptions::NOHANG).is_ok() && started.elapsed() < GIVE_UP;
    if some_are_left() {
        end_all(|| match started.elapsed() < USUAL_END {
            true => started_by_main_threads(this_process().id),
            false => descendants(std::process::id(), &BTreeSet::new()),
        });
    }
    while some_are_left() {
        end_descendants(&BTreeSet::new());
    }
    status.unwrap_or(ExitStatus::from_raw(SIGTERM))
}

/// Usually all that is below `root`, at a cost that the machine's other processes do not raise.
fn started_by_main_threads(root: ProcessId) -> Vec<Process> {
    let (mut found, mut next) = (Vec::new(), children_of_main_thread(root));
    while let Some(process) = next.pop() {
        next.extend(children_of_main_thread(process.id));
        found.push(process);
    }
    found
}

/// Whether the other end of our standard input has closed.
pub(crate) fn link_is_closed() -> bool {
    let stdin = io::stdin();
    let mut watched = [PollFd::new(&stdin, PollFlags::RDHUP)];
    rustix::event::poll(&mut watched, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
}
