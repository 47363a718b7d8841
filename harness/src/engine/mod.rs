//! How each kind of webview is started and reached.
//!
//! An engine is a [`Spec`], which starts it, and a [`Backend`](backend::Backend), which says where
//! it differs from a plain WebDriver.

mod backend;
pub(crate) mod browser;
pub(crate) mod capability;
mod channel;
pub(crate) mod chromium;
pub(crate) mod dialog;
pub(crate) mod embedded;
mod evaluate;
mod files;
mod firefox;
mod forks;
mod gateway;
pub(crate) mod health;
pub(crate) mod init;
pub(crate) mod input;
pub(crate) mod inspected;
pub(crate) mod interception;
pub(crate) mod keys;
pub(crate) mod pristine;
pub(crate) mod session;
pub(crate) mod tauri_driver;
mod webdriver;
pub(crate) mod webkit;
pub(crate) mod webview2;
mod window;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use futures_util::future::BoxFuture;

use self::capability::Capability;
use self::init::InitScripts;
use self::inspected::Inspected;
use self::session::Session;
use crate::config::Config;
use crate::config::file::Engine;
use crate::config::system::System;
use crate::error::Error;
use crate::os::{self, Process};
use crate::process::tools::{Tool, find_program};
use crate::sandbox::Sandbox;
use crate::sandbox::system_settings::SystemSettings;
use crate::wait::Deadline;

pub(crate) struct Spec {
    pub driver: Option<Tool>,
    /// Besides `--port`.
    driver_flags: &'static [&'static str],
    lacks: &'static [Capability],
    pub input: Input,
    /// Where there is a display of ours. See [`Engine::works_our_display`].
    works_our_display: bool,
    /// A second press within this makes a double click.
    pub double_click_time: Duration,
    /// Whether a process below the app is the webview's own.
    is_helper: fn(&Process) -> bool,
    /// What every start of the app needs ahead of its own arguments, a second instance's too.
    pub switches: fn(&Command) -> Vec<OsString>,
    pub prepare: Prepare,
}

/// Takes the app with its environment and switches, and then its own arguments.
type Prepare = fn(&Sandbox, Command, &[OsString]) -> Result<Box<dyn Prepared>, Error>;

/// What works the mouse and the keyboard. With no display of ours, a script stands in for its mouse,
/// and the driver for its keyboard.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Input {
    /// Only a drag takes the display's own mouse.
    Driver,
    /// So do right and double clicks, and shortcuts take its keyboard, so that menus get them.
    DriverAndDisplay,
    /// A script in the page makes the events.
    Scripted,
}

impl Engine {
    /// Which `setup` keeps, and is no [`Tool`] on `PATH`.
    pub(crate) fn uses_msedgedriver(self, system: System) -> bool {
        (self, system) == (Self::TauriDriver, System::Windows)
    }

    pub(crate) fn spec(self) -> &'static Spec {
        match self {
            Self::WebKitGtk => &webkit::SPEC,
            Self::TauriDriver => &tauri_driver::SPEC,
            Self::Embedded => &embedded::SPEC,
            Self::Chromium => &chromium::SPEC,
            Self::Channel => &channel::SPEC,
            Self::Firefox => &firefox::SPEC,
            Self::WebKit => &webkit::BROWSER,
        }
    }
}

/// An app that has its ports and its environment, and has not been started.
pub(crate) trait Prepared: Send {
    fn launch(self: Box<Self>, start: Start<'_>) -> Pending<'_, Session>;
}

pub(crate) type Pending<'a, T> = BoxFuture<'a, Result<T, Error>>;

pub(crate) struct Start<'a> {
    pub sandbox: &'a Sandbox,
    /// What [`find_driver`] gave.
    pub driver: Option<&'a Path>,
    pub on_page: OnPage,
    /// For WebKitGTK to call with its inspector's port before the app starts. Routes find the app's
    /// own schemes by that.
    pub on_webkit_port: &'a (dyn Fn(u16) -> Result<(), Error> + Sync),
    /// The main window's label, if one was given.
    pub window: Option<&'a str>,
    /// The page functions and the monitor, for an engine that cannot send code to a page.
    pub page_scripts: [&'static str; 2],
    /// For such an engine too, and for one that has no monitor.
    pub init: &'a InitScripts,
    /// For a browser that does not take them all from its environment.
    pub system: &'a SystemSettings,
    pub deadline: Deadline,
    /// For an engine that can keep more on this machine than routes see.
    pub is_offline: bool,
}

/// Called once for each window. It races the page's first script, so it must not wait.
pub(crate) type OnPage = Box<dyn Fn(Inspected) + Send + Sync>;

/// The `HOME` that `app` will see.
fn home_of(app: &Command) -> &Path {
    let home = app.get_envs().find_map(|(name, value)| value.filter(|_| name == "HOME"));
    Path::new(home.expect("no app starts without one"))
}

/// The driver that a launch will use: the one that the person named, or the engine's own.
pub(crate) fn find_driver(config: &Config, engine: Engine) -> Result<Option<PathBuf>, Error> {
    let (system, path) = (System::HOST, config.vars.ambient("PATH"));
    if !engine.runs_on(system) {
        let usual = Engine::default_on(system).name();
        return Err(Error::misuse(
            format_args!("the `{}` engine does not run on this system", engine.name()),
            format_args!("name no engine, and each system takes its own: here `{usual}`"),
        ));
    }
    let uses_webview2 = engine.uses_msedgedriver(system);
    if uses_webview2 {
        webview2::runtime::refuse_elevated(&config.vars, os::is_elevated())?;
    }
    if engine == Engine::TauriDriver {
        tauri_driver::find(path)?;
    }
    let tool = engine.spec().driver;
    if tool.is_none() && !uses_webview2 {
        return Ok(None);
    }
    // A variant with another engine cannot share the driver.
    let Some(named) = config.vars.webdriver.as_ref().filter(|_| engine == config.file.app.engine)
    else {
        return tool
            .map_or_else(|| webview2::runtime::driver(&config.vars), |tool| tool.find(path))
            .map(Some);
    };
    find_program(named.value.as_os_str(), None, &config.root, "").map(Some).map_err(|_| {
        Error::misuse(
            format_args!(
                "{} names {}, which is not an executable file",
                named.variable,
                named.value.display()
            ),
            "give the driver's path, or unset the variable",
        )
    })
}

/// Starts `driver` with no app, and waits until it listens.
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub(crate) async fn try_driver(
    engine: Engine,
    sandbox: &Sandbox,
    driver: &Path,
    deadline: Deadline,
) -> Result<(), Error> {
    if engine == Engine::TauriDriver {
        return tauri_driver::Drivers::start(sandbox, driver, &[], deadline).await.map(drop);
    }
    webdriver::start(engine, sandbox, Some(driver), &[], deadline).await.map(drop)
}
