//! Supervision. A supervisor is in its own Job object, so whatever it starts is born there: there
//! is no moment at which a child runs outside it, or waits suspended for a supervisor that has died.

use std::collections::BTreeSet;
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::time::Instant;

use windows_sys::Win32::Foundation::{STATUS_CONTROL_C_EXIT, WAIT_FAILED, WAIT_OBJECT_0};
use windows_sys::Win32::System::{Console as console, JobObjects as jobs, Threading as sys};
use windows_sys::core::BOOL;

use super::link::{close_inherited_files, stdin_is_broken};
use super::process::{Opened, descendants};
use super::{check, owned, wide};
use crate::os::{GIVE_UP, ProcessId, this_process};

/// The status of a program that was asked to end: what Ctrl-C leaves.
const INTERRUPTED: u32 = STATUS_CONTROL_C_EXIT as u32;

const JOB_OBJECT_QUERY: u32 = 4;

/// This process's own. No child inherits it, so it closes when we die, however we die.
static JOB: Mutex<Option<OwnedHandle>> = Mutex::new(None);

fn name(kind: &str, ProcessId { pid, start }: ProcessId) -> Vec<u16> {
    wide(&format!("native-e2e-{kind}-{pid}-{start}"))
}

/// Keeps all that this process starts from now on in a Job, so that none can slip out of its tree.
pub(crate) fn adopt_orphans() -> io::Result<()> {
    let mut own = JOB.lock().unwrap();
    if own.is_none() {
        let name = name("job", this_process().id);
        // SAFETY: the name ends with a zero, and the handle is new.
        unsafe {
            let job = owned(jobs::CreateJobObjectW(null(), name.as_ptr()))?;
            check(jobs::AssignProcessToJobObject(job.as_raw_handle(), sys::GetCurrentProcess()))?;
            *own = Some(job);
        }
    }
    Ok(())
}

fn set_limits(flags: u32) -> io::Result<()> {
    let job = JOB.lock().unwrap();
    let job = job.as_ref().ok_or(io::ErrorKind::NotFound)?.as_raw_handle();
    let mut limits = jobs::JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = flags;
    let (class, size) = (jobs::JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the handle is open, and the structure is the one of that class.
    check(unsafe { jobs::SetInformationJobObject(job, class, (&raw const limits).cast(), size) })
}

/// The processes in the Job of `root`, if it has one. It is among them.
pub(super) fn members(root: ProcessId) -> Vec<u32> {
    /// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room. A longer list is cut short.
    #[repr(C)]
    struct List {
        assigned: u32,
        listed: u32,
        pids: [usize; 4096],
    }
    let mut list = List { assigned: 0, listed: 0, pids: [0; _] };
    let (class, size) = (jobs::JobObjectBasicProcessIdList, size_of::<List>() as u32);
    let (name, into) = (name("job", root), (&raw mut list).cast());
    // SAFETY: the name ends with a zero, the handle is new, and the list has that layout and size.
    unsafe {
        if let Ok(job) = owned(jobs::OpenJobObjectW(JOB_OBJECT_QUERY, 0, name.as_ptr())) {
            jobs::QueryInformationJobObject(job.as_raw_handle(), class, into, size, null_mut());
        }
    }
    list.pids.iter().take(list.listed as usize).map(|pid| *pid as u32).collect()
}

/// Ends everything below this process but the `spared`. Needs [`adopt_orphans`].
pub(crate) fn end_descendants(spared: &BTreeSet<u32>) {
    let (me, started) = (this_process().id, Instant::now());
    // Only those in the Job: the host of our own console may be our child too, and is older.
    let others = || BTreeSet::from_iter(members(me).into_iter().filter(|pid| *pid != me.pid));
    loop {
        let inside = others();
        if inside.is_empty() || started.elapsed() > GIVE_UP {
            return;
        }
        let mut tree = descendants(me.pid, spared);
        tree.retain(|process| !process.ended && inside.contains(&process.id.pid));
        // One may have started another and exited, while we looked.
        if tree.is_empty() && others().is_subset(&inside) {
            return;
        }
        let open = |id| Opened::exactly(id, sys::PROCESS_TERMINATE);
        let ending: Vec<_> = tree.into_iter().filter_map(|process| open(process.id)).collect();
        ending.iter().for_each(|process| process.end(1));
        // Its files stay locked until it has quite gone.
        for process in ending {
            process.ends_within(GIVE_UP.saturating_sub(started.elapsed()).as_millis() as u32);
        }
    }
}

/// Asks a supervisor to end. Windows has no way to ask any other process, which ends at once.
pub(crate) fn terminate(id: ProcessId) {
    let name = name("stop", id);
    // SAFETY: the name ends with a zero, and the handle is new.
    let asked = unsafe {
        owned(sys::OpenEventW(sys::EVENT_MODIFY_STATE, 0, name.as_ptr()))
            .and_then(|stop| check(sys::SetEvent(stop.as_raw_handle())))
    };
    if asked.is_err() {
        Opened::exactly(id, sys::PROCESS_TERMINATE).inspect(|process| process.end(INTERRUPTED));
    }
}

/// Puts this process out of the reach of a Ctrl-C in its console.
pub(crate) fn leave_session() -> io::Result<()> {
    // A handler, because children inherit the other way to ignore it, and a PTY's must not.
    extern "system" fn ignore(_event: u32) -> BOOL {
        1
    }
    // SAFETY: the handler does nothing, and lasts as long as the process.
    check(unsafe { console::SetConsoleCtrlHandler(Some(ignore), 1) })
}

/// Closing a console ends all who use it, so the child gets a hidden one of its own.
#[cfg(feature = "cli")]
pub(crate) fn outlive_the_terminal(command: &mut Command) -> &mut Command {
    // Or the child would hold our output open, and whoever reads that would wait for it.
    let _ = close_inherited_files();
    command.creation_flags(sys::CREATE_NO_WINDOW)
}

/// The supervisor's Job does this here, and under a debugger the janitor.
pub(crate) fn end_with_this_thread(_: &mut Command) {}

/// Keeps a Ctrl-C from passing between us and the child. It does not hide an app's own windows.
pub(crate) fn start_a_group(command: &mut Command) {
    command.creation_flags(sys::CREATE_NO_WINDOW);
}

fn parent() -> Option<Opened> {
    Opened::new(std::process::id(), 0)?.parent()
}

/// Runs `command` until it exits, our parent does, or we are told to end; then ends everything
/// below. A command that was cut short counts as interrupted.
pub(crate) fn supervise(mut command: Command) -> io::Result<ExitStatus> {
    // A Ctrl-C that ends the runner must leave someone to clean up.
    leave_session()?;
    close_inherited_files()?;
    adopt_orphans()?;
    // Without the second, a program that crashes waits behind a dialog.
    set_limits(
        jobs::JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            | jobs::JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    )?;
    let me = this_process().id;
    let name = name("stop", me);
    // SAFETY: the name ends with a zero, and the handle is new.
    let stop = unsafe { owned(sys::CreateEventW(null(), 1, 0, name.as_ptr())) }?;
    let Some(parent) = parent() else { return Ok(ExitStatus::from_raw(INTERRUPTED)) };

    let mut child = command.spawn()?;
    let watched = [child.as_raw_handle(), stop.as_raw_handle(), parent.raw()];
    // SAFETY: there are three handles, and their owners outlast the call.
    let woken = unsafe { sys::WaitForMultipleObjects(3, watched.as_ptr(), 0, sys::INFINITE) };
    let status = match woken {
        WAIT_OBJECT_0 => child.wait(),
        WAIT_FAILED => Err(io::Error::last_os_error()),
        _ => Ok(ExitStatus::from_raw(INTERRUPTED)),
    };
    end_descendants(&BTreeSet::new());
    if members(me) == [me.pid] {
        // We are all that the Job's closing would end, and we have a status to give.
        set_limits(0)?;
    }
    // To the end, or a late request would cut our cleaning up short.
    std::mem::forget(stop);
    status
}

/// Whether the other end of our standard input has closed.
pub(crate) fn link_is_closed() -> bool {
    // A pipe does not count as broken while it has something to read.
    stdin_is_broken() || parent().is_none_or(|parent| parent.ends_within(0))
}

/// The status as one byte, in which no failure becomes a success.
#[cfg(feature = "terminal")]
pub(crate) fn exit_code(status: ExitStatus) -> u8 {
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX)
}

/// How a supervisor passes its program's status on. An `ExitCode` would keep 8 of the 32 bits.
pub(crate) fn exit_as(status: ExitStatus) -> ExitCode {
    std::process::exit(status.code().unwrap_or(1))
}

/// The reverse of [`exit_as`].
pub(crate) fn status_from_supervisor(status: ExitStatus) -> ExitStatus {
    status
}
