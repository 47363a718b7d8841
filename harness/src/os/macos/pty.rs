//! Waiting for a PTY on macOS, whose `poll` does not take devices.
#![allow(unsafe_code)]

use std::os::fd::{AsRawFd, BorrowedFd};

use rustix::event::{
    FdSetElement, FdSetIter, Timespec, fd_set_insert, fd_set_num_elements, select,
};

/// Which of `files` can be read without waiting, once one can or `time` has passed.
pub(crate) fn readable<const N: usize>(
    files: [BorrowedFd; N],
    time: Option<&Timespec>,
) -> rustix::io::Result<[bool; N]> {
    let numbers = files.map(|file| file.as_raw_fd());
    let bound = numbers.into_iter().max().unwrap_or(0) + 1;
    let mut set = vec![FdSetElement::default(); fd_set_num_elements(N, bound)];
    numbers.into_iter().for_each(|number| fd_set_insert(&mut set, number));
    // SAFETY: every descriptor in the set is borrowed, and so is open.
    unsafe { select(bound, Some(&mut set), None, None, time) }?;
    Ok(numbers.map(|number| FdSetIter::new(&set).any(|ready| ready == number)))
}
