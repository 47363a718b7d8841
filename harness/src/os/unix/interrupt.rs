//! Hearing Ctrl-C.
#![allow(unsafe_code)]

use std::io::{self, Read};
use std::sync::Arc;

use signal_hook::consts::SIGINT;
use signal_hook::{flag, low_level};

use super::Duplex;

/// Has the first Ctrl-C call `wind_down` on a thread of its own, before it ends this process. A
/// second ends it at once.
pub(crate) fn on_interrupt(wind_down: fn()) -> io::Result<()> {
    // A shell's `&` has us ignore the key, which is then meant for someone else.
    if is_ignored() {
        return Ok(());
    }
    let (mut heard, tell) = Duplex::pair()?;
    std::thread::Builder::new().spawn(move || {
        if heard.read_exact(&mut [0]).is_ok() {
            let _ = std::panic::catch_unwind(wind_down);
            // A shell stops its script only for a program that died of the signal.
            let _ = low_level::emulate_default_handler(SIGINT);
        }
    })?;
    // Handlers run in this order, so the first finds the flag set only the second time.
    let was_pressed = Arc::default();
    flag::register_conditional_default(SIGINT, Arc::clone(&was_pressed))?;
    flag::register(SIGINT, was_pressed)?;
    low_level::pipe::register(SIGINT, tell).map(drop)
}

fn is_ignored() -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGINT, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
