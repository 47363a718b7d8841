//! A PTY and the program in it, with nothing at the other end yet.

use std::io::{self, Write};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use portable_pty::{CommandBuilder, PtySize, native_pty_system};
use tokio::sync::oneshot;

use crate::error::{Error, IoContext};
use crate::journal::Journal;
use crate::os::pty::{self, Master, Output};
use crate::os::{self, ProcessId};
use crate::process;
use crate::sandbox::Sandbox;
use crate::terminal::screen::Size;

/// How much input may wait for a program that does not read it.
const MOST_WAITING: usize = 1 << 20;

type Written = oneshot::Sender<io::Result<()>>;

pub(in crate::terminal) struct Device {
    pub id: ProcessId,
    master: Master,
    input: mpsc::Sender<(Vec<u8>, Written)>,
    waiting: Arc<AtomicUsize>,
}

impl From<Size> for PtySize {
    fn from(Size { cols, rows }: Size) -> Self {
        Self { cols, rows, ..Self::default() }
    }
}

impl Device {
    /// The program gets only the variables that `command` sets.
    pub(in crate::terminal) fn start(
        command: &Command,
        size: Size,
    ) -> Result<(Self, Output), Error> {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.env_clear();
        for (name, value) in command.get_envs() {
            value.into_iter().for_each(|value| builder.env(name, value));
        }
        command.get_current_dir().into_iter().for_each(|dir| builder.cwd(dir));
        let start = || {
            let pair = native_pty_system().openpty(size.into()).map_err(io::Error::other)?;
            let child = pair.slave.spawn_command(builder).map_err(io::Error::other)?;
            // Not yet reaped, so it is there even if it has already exited.
            let found = child.process_id().and_then(os::process);
            let id = found.ok_or(io::ErrorKind::NotFound)?.id;
            drop(pair.slave);
            let master = Arc::new(Mutex::new(Some(pair.master)));
            let (keyboard, output) = pty::ends(&master, child)?;
            let (input, waiting) = feed(keyboard);
            io::Result::Ok((Self { id, master, input, waiting }, output))
        };
        start().could_not("start", command.get_program())
    }

    /// Queues input. The receiver hears when the PTY has taken it.
    pub(in crate::terminal) fn send(
        &self,
        bytes: Vec<u8>,
    ) -> io::Result<oneshot::Receiver<io::Result<()>>> {
        if self.waiting.load(Ordering::Relaxed) > MOST_WAITING {
            return Err(io::Error::other("over 1 MiB of input waits for the program to read it"));
        }
        self.waiting.fetch_add(bytes.len(), Ordering::Relaxed);
        let (written, receiver) = oneshot::channel();
        self.input.send((bytes, written)).map_err(io::Error::other).map(|()| receiver)
    }

    pub(in crate::terminal) fn resize(&self, size: Size) -> Result<(), Error> {
        let resized = self.master.lock().unwrap().iter().try_for_each(|it| it.resize(size.into()));
        resized.map_err(io::Error::other).could_not("resize", "the PTY")
    }

    /// Ends the program, and all that is below it.
    pub(in crate::terminal) fn kill(&self) {
        if self.id.is_alive() {
            // Or it could start another child after we have looked.
            os::suspend(self.id);
            let below = os::descendants(self.id.pid, &Default::default());
            below.into_iter().map(|it| it.id).chain([self.id]).for_each(os::kill);
        }
    }
}

/// On a thread of its own, since a write blocks for as long as the program does not read.
fn feed(
    mut keyboard: impl Write + Send + 'static,
) -> (mpsc::Sender<(Vec<u8>, Written)>, Arc<AtomicUsize>) {
    let (sender, queue) = mpsc::channel::<(Vec<u8>, Written)>();
    let waiting = Arc::new(AtomicUsize::new(0));
    let counter = waiting.clone();
    std::thread::spawn(move || {
        for (bytes, written) in queue {
            let result = keyboard.write_all(&bytes);
            counter.fetch_sub(bytes.len(), Ordering::Relaxed);
            let _ = written.send(result);
        }
    });
    (sender, waiting)
}

/// A PTY's output on its way into the journal.
pub(in crate::terminal) struct Transcript {
    journal: Journal,
    source: String,
    pending: Vec<u8>,
}

impl Transcript {
    pub(in crate::terminal) fn new(sandbox: &Sandbox, name: &str) -> Self {
        Self {
            journal: sandbox.journal.clone(),
            source: sandbox.next_source(name),
            pending: Vec::new(),
        }
    }

    pub(in crate::terminal) fn write(&mut self, bytes: &[u8]) {
        self.pending.extend_from_slice(bytes);
        if let Some(text) = process::take_text(&mut self.pending, true) {
            self.journal.print(&self.source, text);
        }
    }
}
