//! Joins a PTY to the emulator, the journal and perhaps a tape.

use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use super::device::{Device, Transcript};
use super::keys;
use crate::engine::keys::Chord;
use crate::error::{Error, ErrorKind, IoContext};
use crate::os::pty::PtyEvent;
use crate::sandbox::Sandbox;
use crate::terminal::emulator::Emulator;
use crate::terminal::recording::tape::Tape;
use crate::terminal::screen::{Detail, Screen, Size};
use crate::wait::Deadline;

pub(in crate::terminal) struct Running {
    pub program: String,
    pub device: Device,
    /// One lock, so that the tape has everything in the order in which the emulator got it.
    pub state: Mutex<(Emulator, Option<Tape>)>,
    exit: watch::Sender<Option<ExitStatus>>,
    is_closed: AtomicBool,
}

impl Running {
    pub(super) fn start(
        sandbox: &Sandbox,
        command: &Command,
        size: Size,
        tape: Option<Tape>,
    ) -> Result<Arc<Self>, Error> {
        let (device, output) = Device::start(command, size)?;
        let program = Path::new(command.get_program()).file_name().unwrap_or_default();
        let running = Arc::new(Self {
            program: program.display().to_string(),
            device,
            state: Mutex::new((Emulator::new(size), tape)),
            exit: watch::Sender::new(None),
            is_closed: AtomicBool::new(false),
        });
        let (own, mut transcript) = (running.clone(), Transcript::new(sandbox, "terminal"));
        std::thread::spawn(move || {
            output.pump(|event| {
                match event {
                    PtyEvent::Output(bytes) => {
                        transcript.write(bytes);
                        own.take(bytes);
                    }
                    PtyEvent::Exit(status) => drop(own.exit.send_replace(Some(status))),
                }
                ControlFlow::Continue(())
            });
            own.is_closed.store(true, Ordering::Release);
        });
        Ok(running)
    }

    fn take(&self, bytes: &[u8]) {
        let (emulator, tape) = &mut *self.state.lock().unwrap();
        tape.iter_mut().for_each(|tape| tape.output(bytes));
        let replies = emulator.write(bytes);
        if !replies.is_empty() {
            // A program that asks and asks, and never reads, loses its answers.
            drop(self.device.send(replies.into()));
        }
    }

    pub(in crate::terminal) fn screen(&self, detail: Detail) -> Screen {
        self.state.lock().unwrap().0.screen(detail)
    }

    /// The program's status, if it has exited and nothing else has the terminal open.
    pub(in crate::terminal) fn closed(&self) -> Option<ExitStatus> {
        self.is_closed.load(Ordering::Acquire).then(|| *self.exit.borrow()).flatten()
    }

    pub(super) async fn exited(&self, deadline: Deadline) -> Result<ExitStatus, Error> {
        let mut exit = self.exit.subscribe();
        let status = async { Ok(exit.wait_for(Option::is_some).await.ok().and_then(|it| *it)) };
        match deadline.limit("", status).await {
            Ok(Some(status)) => Ok(status),
            _ => Err(deadline.missed(format!("it still runs\n{}", self.screen(Detail::Text)))),
        }
    }

    pub(super) fn resize(&self, size: Size) -> Result<(), Error> {
        let (emulator, tape) = &mut *self.state.lock().unwrap();
        tape.iter_mut().for_each(|tape| tape.resize(size));
        emulator.resize(size);
        self.device.resize(size)
    }

    pub(super) async fn send(&self, bytes: Vec<u8>, deadline: Deadline) -> Result<(), Error> {
        if let Some(status) = self.closed() {
            let (program, output) = (self.program.clone(), self.screen(Detail::Text).to_string());
            return Err(ErrorKind::ProgramExited { program, status, output }.into());
        }
        self.state.lock().unwrap().1.iter_mut().for_each(|tape| tape.input(&bytes));
        let written = async { self.device.send(bytes)?.await.map_err(std::io::Error::other)? };
        let written = async { written.await.could_not("write to", &self.program) };
        deadline.limit("the program does not read its input", written).await
    }

    pub(in crate::terminal) async fn press(
        &self,
        chords: &[Chord],
        deadline: Deadline,
    ) -> Result<(), Error> {
        let modes = self.state.lock().unwrap().0.modes();
        let keys = chords.iter().map(|chord| keys::encode(chord, modes.cursor_keys_app));
        self.send(keys.collect::<Result<String, _>>()?.into(), deadline).await
    }

    pub(in crate::terminal) async fn paste(
        &self,
        text: &str,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let is_bracketed = self.state.lock().unwrap().0.modes().bracketed_paste;
        let text = if is_bracketed { format!("\x1b[200~{text}\x1b[201~") } else { text.into() };
        self.send(text.into(), deadline).await
    }
}
