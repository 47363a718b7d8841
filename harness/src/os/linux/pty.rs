//! Waiting for a PTY on Linux.

use std::os::fd::BorrowedFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// Which of `files` can be read without waiting, once one can or `time` has passed.
pub(crate) fn readable<const N: usize>(
    files: [BorrowedFd; N],
    time: Option<&Timespec>,
) -> rustix::io::Result<[bool; N]> {
    let mut watched = files.map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN));
    poll(&mut watched, time)?;
    Ok(watched.map(|file| !file.revents().is_empty()))
}
