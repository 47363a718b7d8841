//! `tauri-driver` and the native driver below it, each on a port that is shown to be its own.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::engine::chromium::get;
use crate::error::{Error, ErrorKind};
use crate::os::{self, ProcessId};
use crate::process::Child;
use crate::process::port::{OwnedPort, Port};
use crate::process::tools::find_program;
use crate::sandbox::Sandbox;
use crate::wait::{Deadline, Seen};

pub(crate) const PROGRAM: &str = "tauri-driver";

/// With no version Cargo may choose one for Tauri 3.
pub(crate) const INSTALL: [&str; 4] = ["cargo", "install", "--locked", "tauri-driver@2.1.0"];

pub(in crate::engine) fn find(path: Option<&OsStr>) -> Result<PathBuf, Error> {
    let fix = format!("run `native-e2e setup`, or `{}`", INSTALL.join(" "));
    find_program(PROGRAM.as_ref(), path, Path::new("/"), &fix)
}

/// Dropping it ends both.
pub(in crate::engine) struct Drivers {
    /// `tauri-driver`.
    pub(super) front: Child,
    pub(super) port: OwnedPort,
    /// What the native driver says of itself, if anything.
    pub(super) version: String,
    _family: Family,
    /// `tauri-driver` goes on sending there after the native driver has died.
    _native_port: Port,
}

/// On Linux, a `tauri-driver` that is killed leaves its native driver running.
struct Family {
    front: Child,
    native: Option<ProcessId>,
}

impl Drop for Family {
    fn drop(&mut self) {
        self.front.family().into_iter().chain(self.native).for_each(os::kill);
    }
}

impl Drivers {
    /// Returns once the native driver has answered through `tauri-driver`, which listens earlier.
    pub(in crate::engine) async fn start(
        sandbox: &Sandbox,
        native: &Path,
        variables: &[(&str, OsString)],
        deadline: Deadline,
    ) -> Result<Self, Error> {
        let mut command = sandbox.command(find(sandbox.search_path())?);
        let [port, native_port] = sandbox.private_ports(&mut command)?;
        // As separate words, which every 2.x reads.
        command.args(["--port", &port.number.to_string()]);
        command.args(["--native-port", &native_port.number.to_string()]);
        command.arg("--native-driver").arg(native).envs(variables.iter().cloned());
        let front = sandbox.spawn_driver(command)?;
        let mut family = Family { front: front.clone(), native: None };

        let port = port.taken_by(&front, deadline).await?;
        let behind = tokio::select! {
            biased;
            behind = native_port.taken_by(&front, deadline) => behind?,
            () = is_left_alone(&front) => {
                front.still_runs()?;
                let (program, output) = (native.to_owned(), front.last_output());
                return Err(ErrorKind::NativeDriverExited { program, output }.into());
            }
        };
        family.native = Some(behind.holder);
        let status = get(port, "/status", deadline).await?;
        let version = status["value"]["build"]["version"].as_str().unwrap_or_default().to_owned();
        Ok(Self { front, port, version, _family: family, _native_port: native_port })
    }
}

/// Returns once nothing runs below `front`, which takes no notice of that itself. It has started
/// the native driver by the time that it listens.
async fn is_left_alone(front: &Child) {
    /// Finding the family takes a look at every process of the machine.
    const INTERVAL: Duration = Duration::from_millis(100);
    // Two looks in a row, so that its last words have reached us.
    let mut was_alone = false;
    let look = || {
        let mut others = front.family().into_iter().skip(1).filter_map(|id| os::process(id.pid));
        // Windows keeps a program's console in a child of it.
        let is_alone = others.all(|other| other.ended || other.name.starts_with("conhost"));
        let is_sure = std::mem::replace(&mut was_alone, is_alone) && is_alone;
        std::future::ready(Ok(if is_sure { Seen::Ready(()) } else { Seen::Waiting(String::new()) }))
    };
    let _ = Deadline::after(Duration::MAX).poll_every(INTERVAL, look).await;
}
