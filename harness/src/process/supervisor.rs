//! Runs a program under a process that ends everything below it, whatever becomes of us.
//!
//! The supervisor is this same executable. It holds one end of a link as its standard input. The
//! kernel closes the other end when we die, however we die, and that is its cue.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Error, IoContext};
use crate::os::{self, Duplex, LentStderr, Process};

const FLAG: &str = "--native-e2e-supervisor";

/// How long the end of a supervised program's output is awaited after its supervisor has exited.
/// A process that it could not end, such as one started through sudo, holds the pipe for ever.
pub(crate) const LAST_OUTPUT: Duration = Duration::from_secs(3);

/// Our children that have a supervisor's job. Process-wide, because being a parent is.
static SUPERVISORS: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Options {
    /// The program is this one, as a test's process. It gets the link as its standard input,
    /// instead of nothing.
    pub is_worker: bool,
    /// A sandbox's root. Removed if we vanish, since nobody else is left to do it.
    pub scratch: Option<PathBuf>,
    /// The number of a [`LentStderr`], for what there is to say about that.
    pub stderr: Option<i32>,
}

/// A command that runs `program` under a supervisor. Arguments, environment, working directory
/// and output streams that are added to it reach `program`. Start it with [`Supervised::spawn`].
pub(crate) fn command(program: impl AsRef<OsStr>, options: &Options) -> Command {
    let mut command = Command::new(os::own_program());
    command
        .arg(FLAG)
        .arg(serde_json::to_string(options).expect("sandbox paths are UTF-8"))
        .arg(program);
    command
}

/// A running supervisor. Dropping it ends its whole tree, and waits for that.
pub(crate) struct Supervised {
    pub child: Child,
    pub link: Duplex,
    status: Option<ExitStatus>,
}

impl Supervised {
    /// Takes the command, so that the pipe ends in it close and their readers see the end.
    pub(crate) fn spawn(mut command: Command) -> Result<Self, Error> {
        let mut start = || {
            os::adopt_orphans()?;
            // First: macOS takes two steps to make a link that no other supervisor inherits.
            let mut supervisors = SUPERVISORS.lock().unwrap();
            let (link, theirs) = Duplex::pair()?;
            let child = command.stdin(os::link_as_stdin(theirs)).spawn()?;
            supervisors.insert(child.id());
            Ok::<_, std::io::Error>(Self { child, link, status: None })
        };
        start().could_not("start a supervisor from", os::own_program())
    }

    /// Ends the program and everything below it, without waiting.
    pub(crate) fn stop(&self) {
        if let Some(supervisor) = os::process(self.child.id()).filter(|_| self.status.is_none()) {
            os::terminate(supervisor.id);
            // One that a signal has stopped would never hear that.
            os::resume(supervisor.id);
        }
    }

    /// Has every process of its tree go on that a signal has stopped. Gives what to call them.
    pub(crate) fn resume_stopped(&self) -> Vec<String> {
        let Some(supervisor) = os::process(self.child.id()) else { return Vec::new() };
        let mut tree = os::descendants(supervisor.id.pid, &BTreeSet::new());
        tree.push(supervisor.clone());
        tree.retain(|process| os::is_stopped(process.id.pid));
        tree.iter().for_each(|process| os::resume(process.id));
        let name = |process: Process| match process {
            _ if process.id == supervisor.id => "the test's supervisor".into(),
            _ if (process.parent, &process.name) == (supervisor.id.pid, &supervisor.name) => {
                "the test's own process".into()
            }
            _ => format!("`{}`", process.name),
        };
        tree.into_iter().map(name).collect()
    }

    /// For a program that has said its last word and should be exiting.
    pub(crate) fn stop_unless_ended_within(&self, time: Duration) {
        let ended =
            self.link.set_read_timeout(Some(time)).and_then(|()| (&self.link).read(&mut [0]));
        if !matches!(ended, Ok(0)) {
            self.stop();
        }
    }

    /// The program's status, once it and everything that it started have ended.
    pub(crate) fn wait(&mut self) -> Result<ExitStatus, Error> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        let status = self.child.wait().could_not("wait for", os::own_program())?;
        SUPERVISORS.lock().unwrap().remove(&self.child.id());
        if status.code().is_none() {
            // The supervisor itself was killed, and its tree has fallen to us.
            end_unsupervised();
        }
        Ok(*self.status.insert(os::status_from_supervisor(status)))
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.stop();
        let _ = self.wait();
    }
}

/// Ends every process below this one that no supervisor looks after.
pub(crate) fn end_unsupervised() {
    os::end_descendants(&SUPERVISORS.lock().unwrap());
}

/// Does the supervisor's job, if that is what this process was started for. Every `main` that
/// can reach [`command`] calls this first. `work` is what that `main` does with a worker's words.
/// `hold` marks the scratch folder as in use, and `remove` removes it.
pub(crate) fn run_if_asked<Held>(
    words: &[OsString],
    work: fn(&[OsString]) -> Option<ExitCode>,
    hold: fn(&Path) -> Held,
    remove: fn(&Path) -> std::io::Result<()>,
) -> Option<ExitCode> {
    let [_, flag, options, its_words @ ..] = words else { return None };
    let (program, args) = its_words.split_first().filter(|_| flag == FLAG)?;
    let options: Options = serde_json::from_slice(options.as_encoded_bytes()).ok()?;
    let stderr = options.stderr.and_then(LentStderr::take);
    let in_use = options.scratch.as_deref().map(hold);
    let mut command = Command::new(program);
    command.args(args);
    let outcome = if options.is_worker {
        let Some(outcome) = os::supervise_own(command).transpose() else {
            #[cfg_attr(windows, allow(clippy::drop_non_drop))]
            drop(stderr);
            // This copy of the supervisor shares its lock, and would unlock it for both.
            std::mem::forget(in_use);
            return work(its_words);
        };
        outcome
    } else {
        command.stdin(Stdio::null());
        os::supervise(command)
    };
    if let Some(scratch) = options.scratch.filter(|_| os::link_is_closed()) {
        stderr.inspect(LentStderr::make_own);
        let _ = remove(&scratch);
    }
    drop(in_use);
    Some(match outcome {
        Ok(status) => os::exit_as(status),
        Err(error) => {
            eprintln!("could not start {}: {error}", program.display());
            ExitCode::from(127)
        }
    })
}
