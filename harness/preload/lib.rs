//! The library that apps and drivers are started with on Linux, through `LD_PRELOAD`.
//!
//! It makes a webview's and a driver's ports ask the test before they serve a connection. The test's
//! side is `src/process/guard`. `build.rs` compiles this crate, which can therefore use only `std`.
//!
//! It also offers the test each request on a scheme that a WebKitGTK app serves itself, once the app
//! has a route.
//!
//! It needs no privileges. It follows a launcher script to the real app, and an app that restarts
//! itself, but no other child of the app. A launcher that calls `execl` is followed only on x86-64.
//! While a debugger holds the test, a new connection holds the app.
#![cfg(target_os = "linux")]

mod guard;
mod linux;
mod protocol;

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;

/// Set before the program's own code runs.
static SETTINGS: OnceLock<Settings> = OnceLock::new();

struct Settings {
    /// The whole entry of the environment, to hand on.
    entry: CString,
    /// As `LD_PRELOAD` names this library.
    library: CString,
    ports: Vec<u16>,
    /// Where the test answers.
    socket: PathBuf,
    /// Whether this program has no windows, and so may be there to start the real one.
    may_be_a_launcher: bool,
}

impl Settings {
    fn read(entry: CString, may_be_a_launcher: bool) -> Option<Self> {
        let value = entry.as_bytes().get(protocol::VARIABLE.len() + 1..)?;
        let mut parts = value.splitn(3, |&byte| byte == b':');
        let library = CString::new(parts.next()?).ok()?;
        let ports = str::from_utf8(parts.next()?).ok()?.split(',').flat_map(str::parse).collect();
        let socket = OsStr::from_bytes(parts.next()?).into();
        Some(Self { entry, library, ports, socket, may_be_a_launcher })
    }
}
