//! What one test has to itself: its folders, its environment and its logins.
//!
//! The test's own code gets the variables of Cargo, nextest, insta and cargo-llvm-cov, but no Cargo
//! token. The seeded files of a home keep their modes, except that their owner can always write to
//! them. A new run removes homes whose run was deleted, but waits 14 days if the whole project is
//! gone or 0.1.0 made the home.
//!
//! If a signal stops one of a test's processes, the test ends at `test-timeout` and names it. A
//! call that waits for a stopped display server can outlast its own timeout.

pub(crate) mod claim;
pub(crate) mod dirs;
pub(crate) mod env;
pub(crate) mod isolation;
pub(crate) mod login;
pub(crate) mod orphans;
#[cfg(feature = "cli")]
pub(crate) mod reused_home;
mod services;
pub(crate) mod system_settings;
pub(crate) mod user_dirs;
pub(crate) mod web_storage;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use self::dirs::SandboxDirs;
use self::system_settings::SystemSettings;
use crate::config::system::System;
use crate::desktop::bus;
use crate::desktop::display::{Display, HostDisplay};
use crate::desktop::gtk::{Registry, Toolkit};
use crate::desktop::service::Service;
use crate::desktop::x11::Desktop;
use crate::error::{Error, IoContext};
use crate::journal::Journal;
use crate::os::Environment;
use crate::process::Child;
use crate::process::guard::Guard;
use crate::process::port::Port;
use crate::wait::Deadline;

impl System {
    /// Whether each test gets a display and a bus of its own. Elsewhere apps open on the person's.
    pub(crate) fn has_private_desktop(self) -> bool {
        self == Self::Linux
    }
}

/// The inside of a sandbox. The bus and the display start on first need.
pub(crate) struct Sandbox {
    pub dirs: SandboxDirs,
    pub journal: Journal,
    /// There is one focus and one keyboard. Whoever uses them holds this.
    pub turn: Arc<tokio::sync::Mutex<()>>,
    env: Environment,
    host_display: Option<HostDisplay>,
    /// `None` where ports are open to everyone.
    pub guard: Option<Guard>,
    bus: OnceCell<Service>,
    display: OnceCell<Display>,
    registry: OnceCell<Registry>,
    started: Mutex<BTreeMap<String, usize>>,
}

impl Sandbox {
    pub(crate) fn new(
        dirs: SandboxDirs,
        env: Environment,
        host_display: Option<HostDisplay>,
        open_ports: bool,
        journal: Journal,
    ) -> Self {
        Self {
            guard: Guard::new(&dirs.runtime(), &journal).filter(|_| !open_ports),
            dirs,
            journal,
            turn: Arc::default(),
            env,
            host_display,
            bus: OnceCell::new(),
            display: OnceCell::new(),
            registry: OnceCell::new(),
            started: Mutex::default(),
        }
    }

    pub(crate) async fn bus(&self, deadline: Deadline) -> Result<(), Error> {
        if !System::HOST.has_private_desktop() {
            return Ok(());
        }
        self.bus.get_or_try_init(|| bus::start(self, deadline)).await?.check().await
    }

    /// `scale` counts only if this starts it.
    pub(crate) async fn display(&self, scale: u32, deadline: Deadline) -> Result<&Display, Error> {
        self.display
            .get_or_try_init(|| Display::start(self, self.host_display.as_ref(), scale, deadline))
            .await
    }

    /// Starts all that an app with windows needs.
    pub(crate) async fn start_desktop(
        &self,
        settings: &SystemSettings,
        deadline: Deadline,
    ) -> Result<(), Error> {
        if !System::HOST.has_private_desktop() {
            return Ok(());
        }
        let registry = || async {
            self.bus(deadline).await?;
            deadline
                .limit(
                    "the bus does not answer",
                    Registry::open(&bus::socket(&self.dirs.runtime())),
                )
                .await
        };
        let (registry, ..) = tokio::try_join!(
            self.registry.get_or_try_init(registry),
            self.display(settings.scale.unwrap_or(1), deadline),
            settings.provide(self, deadline)
        )?;
        deadline.limit("the bus does not answer", registry.prefer_dark(settings.is_dark)).await
    }

    pub(crate) fn started_desktop(&self) -> Option<&Desktop> {
        self.display.get().map(|display| &display.desktop)
    }

    /// For those who have an app whose engine works our display.
    pub(crate) fn desktop(&self) -> &Desktop {
        self.started_desktop().expect("it starts before any app")
    }

    pub(crate) fn toolkit(&self, pid: u32) -> Toolkit<'_> {
        let registry = self.registry.get().expect("it starts before any app");
        Toolkit { desktop: self.desktop(), registry, pid }
    }

    pub(crate) fn search_path(&self) -> Option<&OsStr> {
        self.variable("PATH")
    }

    /// As this sandbox's programs see it.
    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.env.get(OsStr::new(name)).map(|value| value.as_os_str())
    }

    /// A command that sees this sandbox only, and its display if that has started.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.env)
            .envs(self.display.get().into_iter().flat_map(|display| &display.env));
        command.current_dir(&self.dirs.home).stdin(Stdio::null());
        command
    }

    /// Checked here because a failed start would blame the program for a missing folder.
    pub(crate) fn working_dir(&self, dir: Option<&Path>) -> Result<PathBuf, Error> {
        let dir = dir.map_or_else(|| self.dirs.home.clone(), |dir| self.dirs.home.join(dir));
        dir.read_dir().could_not("work in", &dir)?;
        Ok(dir)
    }

    pub(crate) fn spawn(&self, name: &str, command: Command) -> Result<Child, Error> {
        Child::spawn(self.next_source(name), command, &self.journal)
    }

    /// Ports for `command` to listen on, which will serve only this process and its drivers.
    pub(crate) fn private_ports<const N: usize>(
        &self,
        command: &mut Command,
    ) -> Result<[Port; N], Error> {
        let ports = (0..N).map(|_| Port::reserve_behind(self.guard.clone()));
        let ports = ports.collect::<Result<Vec<_>, _>>()?;
        let numbers: Vec<_> = ports.iter().map(|port| port.number).collect();
        self.guard.iter().try_for_each(|guard| guard.preload(command, &numbers))?;
        Ok(ports.try_into().ok().expect("there are N"))
    }

    /// It and its children are served on the [private ports](Self::private_ports).
    pub(crate) fn spawn_driver(&self, command: Command) -> Result<Child, Error> {
        let driver = self.spawn("driver", command)?;
        self.guard.iter().for_each(|guard| guard.trust(driver.id));
        Ok(driver)
    }

    /// What the journal knows a program's output as: `name`, then `name 2`, and so on.
    pub(crate) fn next_source(&self, name: &str) -> String {
        match *self
            .started
            .lock()
            .unwrap()
            .entry(name.to_owned())
            .and_modify(|count| *count += 1)
            .or_insert(1)
        {
            1 => name.to_owned(),
            count => format!("{name} {count}"),
        }
    }
}
