//! The system calls that have no safe form. [`super::records`] reads what they answer.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::ptr::{null, null_mut};
use std::time::Duration;

/// From `<sys/proc_info.h>`.
const PROC_PIDFDSOCKETINFO: c_int = 3;

/// Asks with `call` for the size of an answer, and then for the answer.
fn sized(call: impl Fn(Option<&mut [u8]>, &mut usize) -> c_int) -> io::Result<Vec<u8>> {
    loop {
        let mut size = 0;
        if call(None, &mut size) != 0 {
            return Err(io::Error::last_os_error());
        }
        // It may grow meanwhile.
        size += size / 8 + 4096;
        let mut answer = vec![0; size];
        if call(Some(&mut answer), &mut size) == 0 {
            answer.truncate(size);
            return Ok(answer);
        }
        match io::Error::last_os_error() {
            error if error.raw_os_error() == Some(libc::ENOMEM) => {}
            error => return Err(error),
        }
    }
}

pub(super) fn sysctl(name: &[c_int]) -> io::Result<Vec<u8>> {
    sized(|buffer, size| {
        let buffer = buffer.map_or(null_mut(), |it| it.as_mut_ptr().cast());
        let (parts, count) = (name.as_ptr().cast_mut(), name.len() as _);
        // SAFETY: the name is only read, and the buffer is null or has `size` bytes.
        unsafe { libc::sysctl(parts, count, buffer, size, null_mut(), 0) }
    })
}

/// What `sysctl -n` prints for a name whose value is text.
pub(crate) fn setting(name: &CStr) -> String {
    let answer = sized(|buffer, size| {
        let buffer = buffer.map_or(null_mut(), |it| it.as_mut_ptr().cast());
        // SAFETY: the name ends in a NUL, and the buffer is null or has `size` bytes.
        unsafe { libc::sysctlbyname(name.as_ptr(), buffer, size, null_mut(), 0) }
    });
    super::records::text(&answer.unwrap_or_default())
}

pub(crate) fn load_average() -> f64 {
    let mut load = 0.0;
    // SAFETY: there is room for the one number that is asked for.
    unsafe { libc::getloadavg(&mut load, 1) };
    load
}

/// Empty if the process has gone, or is another user's.
fn about(pid: u32, what: c_int, room: usize) -> Vec<u8> {
    let mut answer = vec![0_u8; room];
    let buffer = if room == 0 { null_mut() } else { answer.as_mut_ptr().cast() };
    // SAFETY: the buffer has `room` bytes. With none, the call only tells the size.
    let size = unsafe { libc::proc_pidinfo(pid as _, what, 0, buffer, room as _) };
    answer.resize(size.try_into().unwrap_or(0), 0);
    answer
}

pub(crate) fn resident_bytes(pid: u32) -> u64 {
    let task = about(pid, libc::PROC_PIDTASKINFO, size_of::<libc::proc_taskinfo>());
    let at = std::mem::offset_of!(libc::proc_taskinfo, pti_resident_size);
    super::records::field(&task, at).map_or(0, u64::from_ne_bytes)
}

/// One `proc_fdinfo` for each open file.
pub(super) fn open_files(pid: u32) -> Vec<u8> {
    // The size that it tells has room for some more.
    about(pid, libc::PROC_PIDLISTFDS, about(pid, libc::PROC_PIDLISTFDS, 0).len())
}

/// A `socket_fdinfo`.
pub(super) fn socket(pid: u32, descriptor: u32) -> Vec<u8> {
    let mut answer = vec![0_u8; 2048];
    let (buffer, room) = (answer.as_mut_ptr().cast(), answer.len() as _);
    // SAFETY: the buffer has `room` bytes.
    let size = unsafe {
        libc::proc_pidfdinfo(pid as _, descriptor as _, PROC_PIDFDSOCKETINFO, buffer, room)
    };
    answer.truncate(size.try_into().unwrap_or(0));
    answer
}

/// Hears of the end of our standard input without reading from it, which `poll` cannot here.
pub(super) struct LinkWatch(OwnedFd);

impl LinkWatch {
    /// It also wakes when a child of ours exits.
    pub(super) fn new() -> io::Result<Self> {
        // SAFETY: it takes no arguments.
        let queue = unsafe { libc::kqueue() };
        if queue < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new, and nothing else owns it.
        let watch = Self(unsafe { OwnedFd::from_raw_fd(queue) });
        let wanted = [
            event(libc::STDIN_FILENO, libc::EVFILT_READ),
            event(libc::SIGCHLD, libc::EVFILT_SIGNAL),
        ];
        // SAFETY: there are two changes, and no event is asked for.
        match unsafe { libc::kevent(queue, wanted.as_ptr(), 2, null_mut(), 0, null()) } {
            0 => Ok(watch),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// Waits for at most `time`. The link's end is told once.
    pub(super) fn hears_the_end(&self, time: Duration) -> bool {
        let time =
            libc::timespec { tv_sec: time.as_secs() as _, tv_nsec: time.subsec_nanos() as _ };
        let mut events = [event(0, 0); 2];
        // SAFETY: there is no change, and room for two events.
        let count =
            unsafe { libc::kevent(self.0.as_raw_fd(), null(), 0, events.as_mut_ptr(), 2, &time) };
        let mut heard = events.into_iter().take(count.try_into().unwrap_or(0));
        heard.any(|event| event.filter == libc::EVFILT_READ && event.flags & libc::EV_EOF != 0)
    }
}

fn event(of: c_int, filter: i16) -> libc::kevent {
    // Cleared, or a message that the program has yet to read would wake us without end.
    let flags = libc::EV_ADD | libc::EV_CLEAR;
    libc::kevent { ident: of as _, filter, flags, fflags: 0, data: 0, udata: null_mut() }
}
