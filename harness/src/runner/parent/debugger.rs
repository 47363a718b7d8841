//! A test under a debugger runs in the launched process, so no supervisor stands above it. Stopping
//! the debugger kills that process outright; a janitor beside it then does the supervisor's job.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::ffi::OsString;
use std::io::Read;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use crate::error::{Error, IoContext};
use crate::os::{self, ProcessId};
use crate::sandbox::dirs;
use crate::wait;

const FLAG: &str = "--native-e2e-janitor";

/// Each look reads all of `/proc`, for as long as a person sits at a breakpoint.
const BETWEEN_LOOKS: Duration = Duration::from_millis(40);

/// The janitor is one of our descendants, and so is ended with the rest when a test ends in order.
pub(in crate::runner) fn start_janitor(scratch: &Path) -> Result<(), Error> {
    let start = || {
        let mut command = Command::new(os::own_program());
        command.arg(FLAG).arg(serde_json::to_string(&os::this_process().id)?).arg(scratch);
        let janitor = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
        janitor.stdout.expect("it is piped").read_exact(&mut [0])
    };
    start().could_not("start a janitor from", os::own_program())
}

/// Does the janitor's job, if that is what this process was started for.
pub(in crate::runner) fn run_if_asked(args: &[OsString]) -> Option<ExitCode> {
    let [_, flag, debugged, scratch] = args else { return None };
    if flag != FLAG {
        return None;
    }
    let debugged: ProcessId = serde_json::from_slice(debugged.as_encoded_bytes()).ok()?;
    // An IDE may kill the whole group.
    os::leave_session().ok()?;
    println!();

    // Orphans go to init, so what belongs to the test has to be learnt while it is alive.
    let me = BTreeSet::from([std::process::id()]);
    let mut known = BTreeSet::new();
    while debugged.is_alive() {
        known.extend(below(debugged, &me));
        known.retain(|process: &ProcessId| process.is_alive());
        std::thread::sleep(BETWEEN_LOOKS);
    }
    end_all(known);
    Some(if dirs::remove(scratch.as_ref()).is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn below(root: ProcessId, spared: &BTreeSet<u32>) -> Vec<ProcessId> {
    let found = os::descendants(root.pid, spared);
    // Had it died meanwhile, its number could by now be a stranger's.
    if root.is_alive() { found.iter().map(|process| process.id).collect() } else { Vec::new() }
}

/// TERM first, so that the X server removes its socket.
fn end_all(mut known: BTreeSet<ProcessId>) {
    let late: Vec<_> = known.iter().flat_map(|root| below(*root, &BTreeSet::new())).collect();
    known.extend(late);
    for end in [os::terminate, os::kill] {
        known.iter().copied().for_each(end);
        let grace = wait::Deadline::after(Duration::from_secs(1));
        let Ok(()) = wait::block_until(|| {
            known.retain(|process| process.is_alive());
            Ok::<_, Infallible>((known.is_empty() || grace.remaining().is_zero()).then_some(()))
        });
    }
}
