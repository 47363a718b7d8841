//! The two ends of a pseudoconsole on Windows.

use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::os::windows::process::ExitStatusExt;
use std::process::ExitStatus;
use std::thread::JoinHandle;

use portable_pty::Child;

use crate::os::pty::{Master, PtyEvent};

pub(crate) struct Output {
    screen: Box<dyn Read + Send>,
    status: JoinHandle<ExitStatus>,
}

/// A pseudoconsole draws some time after its program writes, and keeps its pipe open whoever
/// exits. Only closing it tells that all has been drawn, so it is closed when the program exits.
pub(crate) fn ends(
    master: &Master,
    mut child: Box<dyn Child + Send + Sync>,
) -> io::Result<(Box<dyn Write + Send>, Output)> {
    let open = master.lock().unwrap();
    let open = open.as_ref().ok_or(io::ErrorKind::NotConnected)?;
    let keyboard = open.take_writer().map_err(io::Error::other)?;
    let screen = open.try_clone_reader().map_err(io::Error::other)?;
    let master = master.clone();
    let status = std::thread::spawn(move || {
        let code = child.wait().map_or(1, |status| status.exit_code());
        // Closing waits for the reader, who may be waiting for someone who wants this lock.
        let console = master.lock().unwrap().take();
        drop(console);
        ExitStatus::from_raw(code)
    });
    Ok((keyboard, Output { screen, status }))
}

impl Output {
    /// Blocks until the program has exited, or `take` has had enough.
    pub(crate) fn pump(mut self, mut take: impl FnMut(PtyEvent) -> ControlFlow<()>) {
        let mut buffer = vec![0; 16 << 10];
        while let Ok(count @ 1..) = self.screen.read(&mut buffer) {
            if take(PtyEvent::Output(&buffer[..count])).is_break() {
                return;
            }
        }
        let _ = take(PtyEvent::Exit(self.status.join().unwrap_or_default()));
    }
}
