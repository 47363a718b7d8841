//! The two ends of a PTY's master on Linux and macOS.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::ops::ControlFlow;
use std::os::fd::{AsFd, BorrowedFd};
use std::process::ExitStatus;
use std::thread::JoinHandle;

use portable_pty::Child;
use rustix::event::Timespec;

use crate::os::pty::{Master, PtyEvent};
use crate::os::readable;

/// More than the kernel holds for one PTY. What comes after so much is a living child's.
const LARGEST_BACKLOG: usize = 256 << 10;

pub(crate) struct Output {
    master: File,
    /// Closes when the program exits.
    exit: PipeReader,
    status: JoinHandle<ExitStatus>,
}

/// Not portable-pty's own: its reader cannot be polled, and its writer presses Enter when it is
/// dropped, which would run a half-typed command.
pub(crate) fn ends(
    master: &Master,
    child: Box<dyn Child + Send + Sync>,
) -> io::Result<(File, Output)> {
    let master = master.lock().unwrap();
    let number = master.as_ref().and_then(|it| it.as_raw_fd()).ok_or(io::ErrorKind::Unsupported)?;
    // SAFETY: `master` owns that descriptor, and is locked for longer than this borrow lasts.
    let master = File::from(unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned()?);
    // Its own status has the signal only as a phrase.
    let child: Box<dyn Child> = child;
    let mut child =
        child.downcast::<std::process::Child>().map_err(|_| io::ErrorKind::Unsupported)?;
    let (exit, alive) = io::pipe()?;
    let status = std::thread::spawn(move || {
        let _alive = alive;
        std::process::Child::wait(&mut child).unwrap_or_default()
    });
    Ok((master.try_clone()?, Output { master, exit, status }))
}

impl Output {
    /// Blocks until the program has exited and nobody has the PTY open, or `take` has had enough.
    pub(crate) fn pump(self, mut take: impl FnMut(PtyEvent) -> ControlFlow<()>) {
        let Self { master, exit, status } = self;
        let mut buffer = vec![0; 16 << 10];
        // Gives the count, which is zero once the last writer has gone.
        let mut read = |take: &mut dyn FnMut(PtyEvent) -> ControlFlow<()>| loop {
            match (&master).read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return ControlFlow::Continue(0),
                Ok(count) => {
                    return take(PtyEvent::Output(&buffer[..count])).map_continue(|()| count);
                }
            }
        };
        let all = || {
            loop {
                if let Ok([_, has_exited]) = readable([master.as_fd(), exit.as_fd()], None)
                    && (has_exited || read(&mut take)? == 0)
                {
                    break;
                }
            }
            let mut backlog = 0;
            let now = Timespec::default();
            while backlog < LARGEST_BACKLOG && readable([master.as_fd()], Some(&now)) != Ok([false])
            {
                match read(&mut take)? {
                    0 => break,
                    count => backlog += count,
                }
            }
            take(PtyEvent::Exit(status.join().unwrap_or_default()))?;
            while read(&mut take)? > 0 {}
            ControlFlow::Continue(())
        };
        let _: ControlFlow<()> = all();
    }
}
