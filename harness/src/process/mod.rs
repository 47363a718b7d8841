//! The programs that we start: their output, their ports, and the supervisor that ends them.

#[cfg_attr(target_os = "linux", path = "guard/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "guard/none.rs")]
pub(crate) mod guard;
pub(crate) mod panics;
pub(crate) mod port;
pub(crate) mod supervisor;
pub(crate) mod tools;

use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::ChildStdin;
use tokio::sync::watch;

use self::panics::{Panics, Stream};
use crate::error::{Error, ErrorKind, IoContext, last_lines};
use crate::journal::Journal;
use crate::os::{self, Process, ProcessId};
use crate::secrets::Secrets;
use crate::wait::{Deadline, Seen};

/// What a program printed is in its pipes by the time it exits, but a child of its own may hold
/// them open for ever. This is how long their end is awaited.
const DRAIN: Duration = Duration::from_millis(100);

/// How much of a program's output an error shows.
const SHOWN_LINES: usize = 15;

pub(crate) type Pipe = Box<dyn AsyncRead + Send + Unpin>;

/// A program whose output goes to the journal.
#[derive(Clone)]
pub(crate) struct Child {
    pub id: ProcessId,
    pub program: String,
    /// Its lane in the journal.
    pub source: String,
    journal: Journal,
    /// Set once it has ended, to its status if the system gave one.
    exit: watch::Receiver<Option<Option<ExitStatus>>>,
    pub panics: Panics,
}

pub(crate) fn program_name(command: &Command) -> String {
    Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string()
}

impl Child {
    /// Has `read` read each of its two pipes. Must be called on the I/O thread, which outlives it.
    pub(crate) fn start<F: Future<Output = ()> + Send + 'static>(
        source: String,
        mut command: Command,
        journal: &Journal,
        read: impl Fn(Self, Stream, Pipe) -> F,
    ) -> Result<(Self, Option<ChildStdin>), Error> {
        os::end_with_this_thread(&mut command);
        os::start_a_group(&mut command);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let (path, program) = (command.get_program().to_owned(), program_name(&command));
        let mut child = tokio::process::Command::from(command).spawn().could_not("start", &path)?;
        // Not yet reaped, so it is there even if it has already exited.
        let found = child.id().and_then(os::process).ok_or(std::io::ErrorKind::NotFound);
        let id = found.could_not("find the process of", &path)?.id;
        let (exited, exit) = watch::channel(None);
        let (journal, panics, stdin) = (journal.clone(), Panics::default(), child.stdin.take());
        let this = Self { id, program, source, journal, exit, panics };
        let reader = |stream, pipe: Pipe| tokio::spawn(read(this.clone(), stream, pipe));
        let out = reader(Stream::Out, Box::new(child.stdout.take().expect("it was piped")));
        let err = reader(Stream::Err, Box::new(child.stderr.take().expect("it was piped")));
        tokio::spawn(async move {
            let status = child.wait().await.ok();
            // The readers keep running after this.
            let _ = tokio::time::timeout(DRAIN, async { (out.await, err.await) }).await;
            exited.send_replace(Some(status));
        });
        Ok((this, stdin))
    }

    pub(super) fn spawn(
        source: String,
        command: Command,
        journal: &Journal,
    ) -> Result<Self, Error> {
        let read = |child: Self, stream, pipe| {
            // A logger may write the app's panics to either.
            let mut panics = child.panics.reader(stream);
            async move { child.read(pipe, |text| panics.read(text)).await }
        };
        Ok(Self::start(source, command, journal, read)?.0)
    }

    /// Copies `pipe` to the journal, and shows it to `see`. By the block, not by the line, so that
    /// a flood costs no more than copying it.
    pub(crate) async fn read(&self, mut pipe: impl AsyncRead + Unpin, mut see: impl FnMut(&str)) {
        let (mut pending, mut open) = (Vec::with_capacity(64 << 10), true);
        while open {
            open = pipe.read_buf(&mut pending).await.is_ok_and(|count| count > 0);
            if let Some(text) = take_text(&mut pending, open) {
                see(&text);
                self.journal.print(&self.source, text);
            }
        }
    }

    pub(crate) fn status(&self) -> Option<ExitStatus> {
        self.exit.borrow().map(Option::unwrap_or_default)
    }

    /// `None` if the system gave no status.
    pub(crate) async fn wait(&self) -> Option<ExitStatus> {
        self.exit.clone().wait_for(Option::is_some).await.ok()?.flatten()
    }

    pub(crate) async fn exited(&self) -> ExitStatus {
        self.wait().await.unwrap_or_default()
    }

    /// What it may have been given, and nobody may be shown.
    pub(crate) fn secrets(&self) -> &Secrets {
        self.journal.secrets()
    }

    pub(crate) fn output(&self) -> String {
        self.journal.output(&self.source)
    }

    pub(crate) fn last_output(&self) -> String {
        last_lines(&panics::without_backtraces(&self.output()), SHOWN_LINES)
    }

    /// Fails, with the program's last words, if it has ended.
    pub(crate) fn still_runs(&self) -> Result<(), Error> {
        let Some(status) = self.status() else { return Ok(()) };
        Err(ErrorKind::ProgramExited {
            program: self.program.clone(),
            status,
            output: self.last_output(),
        }
        .into())
    }

    /// Waits for the line by which a service says that it is ready.
    pub(crate) async fn printed(
        &self,
        deadline: Deadline,
        is_ready: impl Fn(&str) -> bool,
    ) -> Result<(), Error> {
        let look = || async {
            self.still_runs()?;
            Ok(match self.output().lines().any(&is_ready) {
                true => Seen::Ready(()),
                false => Seen::Waiting(format!(
                    "`{}` is not ready\n{}",
                    self.program,
                    self.last_output()
                )),
            })
        };
        deadline.poll(look).await
    }

    /// For a launch that may yet fail or be cancelled: the test could go on to launch again.
    pub(crate) fn kill_on_drop(&self) -> KillOnDrop {
        KillOnDrop(Some(self.id))
    }

    /// What may have been started by this process, which has exited, and still runs. Only on Linux
    /// do orphans fall to our supervisor, among whose processes they are found.
    pub(crate) fn orphans(&self) -> Vec<Process> {
        let me = os::this_process();
        let mut found = os::descendants(me.parent, &[me.id.pid].into());
        found.retain(|process| !process.ended && process.id.start >= self.id.start);
        found
    }

    /// This process and everything below it.
    pub(crate) fn family(&self) -> Vec<ProcessId> {
        if !self.id.is_alive() {
            return Vec::new();
        }
        let below = os::descendants(self.id.pid, &Default::default());
        std::iter::once(self.id).chain(below.into_iter().map(|process| process.id)).collect()
    }
}

#[must_use]
pub(crate) struct KillOnDrop(Option<ProcessId>);

impl KillOnDrop {
    pub(crate) fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        self.0.into_iter().for_each(os::kill);
    }
}

/// A read can end inside a character. If there is `more` to come, its first bytes stay.
pub(crate) fn take_text(pending: &mut Vec<u8>, more: bool) -> Option<String> {
    let (whole, text) = match str::from_utf8(pending) {
        // Many times faster than the way below.
        Ok(text) => (pending.len(), text.to_owned()),
        Err(_) => {
            let last = pending.utf8_chunks().last().filter(|_| more);
            let whole = pending.len() - last.map_or(0, |chunk| chunk.invalid().len());
            (whole, String::from_utf8_lossy(&pending[..whole]).into_owned())
        }
    };
    pending.drain(..whole);
    (whole > 0).then_some(text)
}
