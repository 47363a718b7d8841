//! Hearing Ctrl-C.

use std::io;
use std::sync::Mutex;

use windows_sys::Win32::System::Console::{CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::core::BOOL;

use super::check;

/// Has the first Ctrl-C call `wind_down` on a thread of its own, before it ends this process. A
/// second ends it at once.
pub(crate) fn on_interrupt(wind_down: fn()) -> io::Result<()> {
    static FIRST: Mutex<Option<fn()>> = Mutex::new(None);
    // Windows starts a thread for each event, and ends the process if no handler claims it.
    extern "system" fn hear(event: u32) -> BOOL {
        let first = FIRST.lock().ok().and_then(|mut first| first.take());
        if let Some(wind_down) = first.filter(|_| event == CTRL_C_EVENT) {
            let _ = std::panic::catch_unwind(wind_down);
        }
        0
    }
    *FIRST.lock().unwrap() = Some(wind_down);
    // SAFETY: the handler does not unwind, and lasts as long as the process.
    check(unsafe { SetConsoleCtrlHandler(Some(hear), 1) })
}
