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
use tokio::sync::watch;
use tokio::task::JoinHandle;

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

/// A program whose output goes to the journal.
#[derive(Clone)]
pub(crate) struct Child {
    pub id: ProcessId,
    pub program: String,
    /// Its lane in the journal.
    pub source: String,
    journal: Journal,
    exit: watch::Receiver<Option<ExitStatus>>,
    pub panics: Panics,
}

/// Starts `command` with its output piped. Must be called on the I/O thread, which outlives it.
pub(crate) fn start(mut command: Command) -> Result<(tokio::process::Child, ProcessId), Error> {
    os::end_with_this_thread(&mut command);
    os::start_a_group(&mut command);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let program = command.get_program().to_owned();
    let child = tokio::process::Command::from(command).spawn().could_not("start", &program)?;
    // Not yet reaped, so it is there even if it has already exited.
    let found = child.id().and_then(os::process).ok_or(std::io::ErrorKind::NotFound);
    Ok((child, found.could_not("find the process of", &program)?.id))
}

impl Child {
    pub(super) fn spawn(
        source: String,
        command: Command,
        journal: &Journal,
    ) -> Result<Self, Error> {
        let program =
            Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
        let (mut child, id) = start(command)?;
        let panics = Panics::default();
        // A logger may write the app's panics to either.
        let [out, err] = [Stream::Out, Stream::Err].map(|stream| panics.reader(stream));
        let pumps = [
            tokio::spawn(pump(child.stdout.take(), source.clone(), journal.clone(), out)),
            tokio::spawn(pump(child.stderr.take(), source.clone(), journal.clone(), err)),
        ];
        let (exited, exit) = watch::channel(None);
        tokio::spawn(async move {
            let status = child.wait().await.unwrap_or_default();
            drain(pumps).await;
            exited.send_replace(Some(status));
        });
        Ok(Self { id, program, source, journal: journal.clone(), exit, panics })
    }

    pub(crate) fn status(&self) -> Option<ExitStatus> {
        *self.exit.borrow()
    }

    pub(crate) async fn exited(&self) -> ExitStatus {
        let mut exit = self.exit.clone();
        exit.wait_for(Option::is_some).await.ok().and_then(|status| *status).unwrap_or_default()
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
        KillOnDrop::new(self.id)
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
    pub(crate) fn new(id: ProcessId) -> Self {
        Self(Some(id))
    }

    pub(crate) fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        self.0.into_iter().for_each(os::kill);
    }
}

/// Gives the readers of an exited program's pipes their last turn. They keep running after it.
pub(crate) async fn drain<const N: usize>(readers: [JoinHandle<()>; N]) {
    let all = async {
        for reader in readers {
            let _ = reader.await;
        }
    };
    let _ = tokio::time::timeout(DRAIN, all).await;
}

async fn pump(
    pipe: Option<impl AsyncRead + Unpin>,
    source: String,
    journal: Journal,
    mut panics: panics::Reader,
) {
    let Some(pipe) = pipe else { return };
    read_text(pipe, |text| {
        panics.read(&text);
        journal.print(&source, text);
    })
    .await;
}

/// By the block, not by the line, so that a flood costs no more than copying it.
pub(crate) async fn read_text(mut pipe: impl AsyncRead + Unpin, mut take: impl FnMut(String)) {
    let mut pending = Vec::with_capacity(64 << 10);
    loop {
        let open = pipe.read_buf(&mut pending).await.is_ok_and(|count| count > 0);
        if let Some(text) = take_text(&mut pending, open) {
            take(text);
        }
        if !open {
            return;
        }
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
