//! Supervision with no subreaper: a supervisor keeps looking, and remembers what it has seen.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::kernel::LinkWatch;
use super::lineage::{self, Lineage};
use super::{as_pid, end_all, leave_session, process, processes, start_a_group, strings};
use crate::os::{Process, this_process};

/// Each look reads the table of all processes. Only one that begins a session and loses its parent
/// between two looks has to be found by its mark.
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

fn table() -> Vec<(Process, Option<u32>)> {
    let with_session = |process: Process| {
        // With no number, the call would answer for this process.
        let session =
            as_pid(process.id.pid).and_then(|pid| rustix::process::getsid(Some(pid)).ok());
        (process, session.map(|leader| leader.as_raw_pid().unsigned_abs()))
    };
    processes().into_iter().map(with_session).collect()
}

/// Orphans go to launchd whatever we do. [`end_descendants`] finds them there.
pub(crate) fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

/// Ends everything that this process started but the `spared`, and what a killed supervisor of ours
/// has left.
pub(crate) fn end_descendants(spared: &BTreeSet<u32>) {
    end_lineage(Lineage::new(this_process().id), spared);
}

fn end_lineage(mut lineage: Lineage, spared: &BTreeSet<u32>) {
    end_all(|| lineage.look(&table(), spared, |pid| strings(pid).variables));
}

/// No signal tells a child here that its parent has gone. So it gets our mark, and those of the
/// processes above us, and whichever of them is left ends it.
pub(crate) fn end_with_this_thread(command: &mut Command) {
    let me = this_process();
    let inherited = strings(me.id.pid).variables;
    let marks = inherited.iter().filter_map(|variable| lineage::read_mark(variable));
    let own = [me.id, process(me.parent).map_or(me.id, |parent| parent.id)];
    command.envs(marks.chain([own]).map(|[owner, heir]| lineage::mark(owner, heir)));
}

/// Runs `command` until it exits, the other end of our standard input closes, or we are told to
/// end; then ends everything below. A command that was cut short counts as terminated.
pub(crate) fn supervise(mut command: Command) -> io::Result<ExitStatus> {
    // A signal to the runner's whole group must leave someone to clean up.
    leave_session()?;
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGTERM, SIGINT, SIGHUP] {
        signal_hook::flag::register(signal, stop.clone())?;
    }
    let link = LinkWatch::new()?;

    end_with_this_thread(&mut command);
    start_a_group(&mut command);
    let mut lineage = Lineage::new(this_process().id);
    let mut child = command.spawn()?;
    let status = loop {
        lineage.look(&table(), &BTreeSet::new(), |_| Vec::new());
        if let Ok(Some(status)) = child.try_wait() {
            break status;
        }
        if link.hears_the_end(BETWEEN_LOOKS) || stop.load(Ordering::Relaxed) {
            break ExitStatus::from_raw(SIGTERM);
        }
    };
    end_lineage(lineage, &BTreeSet::new());
    Ok(status)
}

/// Whether the other end of our standard input has closed.
pub(crate) fn link_is_closed() -> bool {
    LinkWatch::new().is_ok_and(|link| link.hears_the_end(Duration::ZERO))
}
