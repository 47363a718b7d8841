//! The world that one test lives in: folders, environment, bus, display, ports and processes.

mod bus;
pub(crate) mod claim;
pub(crate) mod display;
pub(crate) mod env;
pub(crate) mod files;
pub(crate) mod free_port;
pub(crate) mod gtk;
#[cfg_attr(target_os = "linux", path = "guard/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "guard/none.rs")]
pub(crate) mod guard;
pub(crate) mod isolation;
pub(crate) mod lock;
pub(crate) mod login;
/// The parts that make no system call are tested on Linux too.
#[cfg(all(test, target_os = "linux"))]
mod macos {
    mod lineage;
    mod records;
}
pub(crate) mod orphans;
pub(crate) mod panics;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
pub(crate) mod platform;
pub(crate) mod port;
pub(crate) mod process;
#[cfg_attr(target_os = "linux", path = "quit/linux.rs")]
#[cfg_attr(target_os = "macos", path = "quit/macos.rs")]
#[cfg_attr(windows, path = "quit/windows.rs")]
pub(crate) mod quit;
#[cfg(feature = "cli")]
pub(crate) mod reused_home;
pub(crate) mod run;
mod service;
pub(crate) mod supervisor;
pub(crate) mod tools;
#[cfg(unix)]
mod unix;
pub(crate) mod user_dirs;
pub(crate) mod world;
pub(crate) mod x11;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use self::display::{Display, HostDisplay};
use self::env::Environment;
use self::gtk::{Registry, Toolkit};
use self::guard::Guard;
use self::port::Port;
use self::process::Child;
use self::service::Service;
use self::tools::Tool;
use self::world::World;
use self::x11::Desktop;
use crate::config::system::System;
use crate::error::{Error, IoContext};
use crate::journal::Journal;
use crate::wait::Deadline;

impl System {
    /// Whether each test gets a display and a bus of its own. Elsewhere apps open on the person's.
    pub(crate) fn has_private_desktop(self) -> bool {
        self == Self::Linux
    }
}

/// The inside of a world. The bus and the display start on first need.
pub(crate) struct Sandbox {
    pub world: World,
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
        world: World,
        env: Environment,
        host_display: Option<HostDisplay>,
        open_ports: bool,
        journal: Journal,
    ) -> Self {
        Self {
            guard: Guard::new(&world, &journal).filter(|_| !open_ports),
            world,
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

    pub(crate) async fn display(&self, deadline: Deadline) -> Result<&Display, Error> {
        self.display.get_or_try_init(|| Display::start(self, deadline)).await
    }

    /// Starts all that an app with windows needs.
    pub(crate) async fn start_desktop(&self, deadline: Deadline) -> Result<(), Error> {
        if !System::HOST.has_private_desktop() {
            return Ok(());
        }
        let registry = || async {
            self.bus(deadline).await?;
            deadline
                .limit("the bus does not answer", Registry::open(&bus::socket(&self.world)))
                .await
        };
        tokio::try_join!(self.registry.get_or_try_init(registry), self.display(deadline)).map(drop)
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

    /// As this world's programs see it.
    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.env.get(OsStr::new(name)).map(|value| value.as_os_str())
    }

    /// A command that sees this world only, and its display if that has started.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.env)
            .envs(self.display.get().into_iter().flat_map(|display| &display.env));
        command.current_dir(&self.world.home).stdin(Stdio::null());
        command
    }

    /// Checked here because a failed start would blame the program for a missing folder.
    pub(crate) fn working_dir(&self, dir: Option<&Path>) -> Result<PathBuf, Error> {
        let dir = dir.map_or_else(|| self.world.home.clone(), |dir| self.world.home.join(dir));
        dir.read_dir().could_not("work in", &dir)?;
        Ok(dir)
    }

    /// A command for one of our own programs. It gets no secrets, and leaves nothing in the home.
    fn service(&self, tool: Tool) -> Result<Command, Error> {
        // The first folder has the test's fake programs.
        let real = std::env::split_paths(self.search_path().unwrap_or_default()).skip(1);
        let mut command = Command::new(tool.find(std::env::join_paths(real).ok().as_deref())?);
        let needed = ["PATH", "LANG", "LD_LIBRARY_PATH", "XDG_DATA_DIRS", "FONTCONFIG_FILE"];
        command
            .env_clear()
            .envs(self.env.iter().filter(|(name, _)| needed.iter().any(|needed| name == needed)));
        command
            .env("HOME", self.world.runtime())
            .current_dir(self.world.runtime())
            .stdin(Stdio::null());
        Ok(command)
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
