//! What the native driver starts in the app's place: this very program, which reports the settings
//! that were meant for the webview, and then lives for as long as the driver must see it live.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use tempfile::TempDir;

use crate::config::system::System;
use crate::error::{Error, IoContext, decode};
use crate::run::files::replace;
use crate::wait::{Deadline, Seen};

/// Names its folder. Not an argument, since msedgedriver reads those as Chromium's switches.
const VARIABLE: &str = "NATIVE_E2E_STAND_IN";

pub(super) const WEBKIT_ADDRESS: &str = "WEBKIT_INSPECTOR_SERVER";

const SETTINGS: &str = "settings.json";

/// Ours while the stand-in is to live. The system lets go of it however we end.
const LOCK: &str = "lock";

/// Variables, by name.
pub(in crate::engine) type Settings = BTreeMap<String, String>;

/// Dropping it ends the stand-in.
pub(super) struct StandIn {
    _lock: File,
    folder: TempDir,
}

impl StandIn {
    pub(super) fn new(parent: &Path) -> Result<Self, Error> {
        let make = || {
            let folder = tempfile::tempdir_in(parent)?;
            let lock = File::create(folder.path().join(LOCK))?;
            lock.lock()?;
            Ok::<_, io::Error>(Self { _lock: lock, folder })
        };
        make().could_not("create a folder in", parent)
    }

    /// For the drivers, which hand it down.
    pub(super) fn variable(&self) -> (&'static str, OsString) {
        (VARIABLE, self.folder.path().into())
    }

    /// Waits until the driver has started it.
    pub(super) async fn settings(&self, deadline: Deadline) -> Result<Settings, Error> {
        let look = || async {
            Ok(match fs::read_to_string(self.folder.path().join(SETTINGS)) {
                Ok(text) => Seen::Ready(decode(&text)?),
                Err(_) => Seen::Waiting("the driver answers, but starts no app".into()),
            })
        };
        deadline.poll(look).await
    }
}

/// This program, for another process to start.
pub(super) fn program(system: System) -> Result<PathBuf, Error> {
    match system {
        // Even if a later build has replaced its file, which Windows does not allow.
        System::Linux => Ok(format!("/proc/{}/exe", std::process::id()).into()),
        _ => std::env::current_exe().could_not("find", "this program"),
    }
}

/// Stands in, if that is what this process was started for.
pub(crate) fn run_if_asked() -> Option<ExitCode> {
    let folder = PathBuf::from(std::env::var_os(VARIABLE)?);
    let stood = stand_in(&folder).could_not("stand in for the app in", &folder);
    Some(stood.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| 0.into()))
}

fn stand_in(folder: &Path) -> io::Result<()> {
    let as_text = |(name, value): (OsString, OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    // No others, which may be secrets.
    let is_wanted = |name: &str| name == WEBKIT_ADDRESS || name.starts_with("WEBVIEW2_");
    let settings: Settings =
        std::env::vars_os().filter_map(as_text).filter(|(name, _)| is_wanted(name)).collect();
    let lock = File::open(folder.join(LOCK))?;
    replace(&folder.join(SETTINGS), |file| file.write_all(&serde_json::to_vec(&settings)?))?;
    lock.lock_shared()
}
