//! Asking an app to quit: its windows get the message that their close buttons send.

use windows_sys::Win32::Foundation::{HWND, LPARAM};
use windows_sys::Win32::UI::WindowsAndMessaging::{
    EnumWindows, GW_OWNER, GWL_EXSTYLE, GetWindow, GetWindowLongW, GetWindowTextLengthW,
    GetWindowThreadProcessId, IsWindowVisible, PostMessageW, WM_CLOSE, WS_EX_TOOLWINDOW,
};
use windows_sys::core::BOOL;

use crate::error::{Error, IoContext};

pub(crate) async fn ask_to_quit(owner: u32) -> Result<(), Error> {
    // SAFETY: the callback has the signature that is asked for, and takes its argument as a number.
    match unsafe { EnumWindows(Some(close_if_owned), owner as LPARAM) } {
        0 => Err(std::io::Error::last_os_error()).could_not("list", "the desktop's windows"),
        _ => Ok(()),
    }
}

extern "system" fn close_if_owned(window: HWND, owner: LPARAM) -> BOOL {
    // SAFETY: each call checks the handle itself, and the one pointer is to a live local.
    unsafe {
        let mut pid = 0;
        GetWindowThreadProcessId(window, &mut pid);
        // Toolkits have windows only to get messages, and stop working without them. Tao's is a
        // visible tool window; the others are hidden, and have an owner or no title.
        let is_a_persons = || {
            let is_a_tool = GetWindowLongW(window, GWL_EXSTYLE) as u32 & WS_EX_TOOLWINDOW != 0;
            let is_put_away =
                GetWindow(window, GW_OWNER).is_null() && GetWindowTextLengthW(window) > 0;
            !is_a_tool && (IsWindowVisible(window) != 0 || is_put_away)
        };
        if pid == owner as u32 && is_a_persons() {
            PostMessageW(window, WM_CLOSE, 0, 0);
        }
    }
    1
}
