//! `system` and `popen`, whose shell the C library starts without calling any of our stand-ins.

use std::ffi::{CStr, CString, c_int, c_void};

use super::exec::{Name, settings_for};

stand_in_for! {
    fn system(command: Name) -> c_int {
        system::next()(with_library(command).as_deref().map_or(command, CStr::as_ptr))
    }

    fn popen(command: Name, mode: Name) -> *mut c_void {
        popen::next()(with_library(command).as_deref().map_or(command, CStr::as_ptr), mode)
    }
}

/// A command that has another shell, with the library in it, run this one.
///
/// # Safety
///
/// `command` is null or a C string.
unsafe fn with_library(command: Name) -> Option<CString> {
    let settings = settings_for(c"/bin/sh").filter(|_| !command.is_null())?;
    let quoted = |word: &CStr| {
        let parts: Vec<_> = word.to_bytes().split(|&byte| byte == b'\'').collect();
        [b"'", &parts.join(&br"'\''"[..])[..], b"'"].concat()
    };
    let parts: [&[u8]; 7] = [
        br#"export LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}""#,
        &quoted(&settings.library),
        b" ",
        &quoted(&settings.entry),
        b"; exec /bin/sh -c ",
        // SAFETY: the caller vouches for it.
        &quoted(unsafe { CStr::from_ptr(command) }),
        b" sh",
    ];
    CString::new(parts.concat()).ok()
}
