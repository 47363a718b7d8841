//! `listen` and `accept`.

use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::net::TcpStream;
use std::os::fd::FromRawFd;

use crate::guard;

stand_in_for! {
    fn listen(socket: c_int, backlog: c_int) -> c_int {
        show(socket, guard::before_listening);
        listen::next()(socket, backlog)
    }

    fn accept(listener: c_int, peer: *mut c_void, length: *mut u32) -> c_int {
        show(accept::next()(listener, peer, length), guard::after_accepting)
    }

    fn accept4(listener: c_int, peer: *mut c_void, length: *mut u32, flags: c_int) -> c_int {
        show(accept4::next()(listener, peer, length, flags), guard::after_accepting)
    }
}

/// Gives `socket` back. A negative one is an error, whose `errno` must stay as it is.
fn show(socket: c_int, to: fn(&TcpStream)) -> c_int {
    if socket >= 0 {
        // SAFETY: it is only borrowed, and never closed. On another kind of file the calls fail.
        to(&ManuallyDrop::new(unsafe { TcpStream::from_raw_fd(socket) }));
    }
    socket
}
