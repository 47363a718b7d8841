//! The running app: launching and ending it, its windows, and the elements in them.

pub(crate) mod action;
pub(crate) mod launch;
pub(crate) mod locator;
pub(crate) mod screenshot;
mod script;
pub(crate) mod stage;
pub(crate) mod window;

use std::ops::Deref;
use std::process::ExitStatus;
use std::sync::Arc;

use self::action::Action;
use self::launch::Options;
use self::window::Window;
use crate::engine::session::Session;
use crate::error::{Error, ErrorKind};
use crate::sandbox::platform::{self, ProcessId};
use crate::wait::{Deadline, Seen};

/// A running app. It is also its main [`Window`], and has all of that type's methods.
///
/// A test that takes an `App` as a parameter gets one that is freshly launched. The app runs until
/// it is told to quit or the test ends, whether or not this value is dropped.
#[derive(Clone)]
pub struct App {
    main: Window,
    options: Arc<Options>,
}

impl App {
    /// The app's process id.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(app: App) {
    /// let status = std::fs::read_to_string(format!("/proc/{}/status", app.pid()));
    /// # }
    /// ```
    pub fn pid(&self) -> u32 {
        self.session().app.id.pid
    }

    /// The loopback port of this app's WebDriver server.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(app: App) {
    /// let status_url = format!("http://127.0.0.1:{}/status", app.driver_port());
    /// # }
    /// ```
    pub fn driver_port(&self) -> u16 {
        self.session().driver_port
    }

    /// Closes the app's windows as a person would, and returns once it has exited and its web
    /// storage is on disk. It fails if the app exits with anything but success.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test, app: App) -> Result {
    /// app.quit().await?;
    /// assert!(t.home().file("desk/layout.json").path().exists());
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn quit(&self) -> Action<()> {
        let app = self.clone();
        self.stage.slow_action("quit", move |deadline| async move { app.close(deadline).await })
    }

    /// Quits the app if it still runs, and launches it again in the same way, on the same home.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let app = app.relaunch().await?;
    /// app.test_id("agent-count").expect_text("1 agent").await
    /// # }
    /// ```
    #[track_caller]
    pub fn relaunch(&self) -> Action<App> {
        let app = self.clone();
        self.stage.slow_action("relaunch", move |deadline| async move {
            if app.session().app.status().is_none() {
                app.close(deadline).await?;
            }
            launch::launch(app.stage.clone(), app.options.clone(), deadline).await
        })
    }

    fn session(&self) -> &Session {
        &self.main.page.session
    }

    async fn close(&self, deadline: Deadline) -> Result<(), Error> {
        let process = &self.session().app;
        let family = process.family();
        let pids: Vec<_> = family.iter().map(|id| id.pid).collect();
        self.stage.sandbox.display(deadline).await?.desktop.close_windows_of(&pids)?;
        let status = self.ended(&family, deadline).await?;
        if !status.success() {
            return Err(ErrorKind::AppExited { status, output: process.last_output() }.into());
        }
        Ok(())
    }

    async fn ended(&self, family: &[ProcessId], deadline: Deadline) -> Result<ExitStatus, Error> {
        let Session { app, driver, .. } = self.session();
        let still_runs = "the app's windows were asked to close, but it still runs";
        let status = deadline.limit(still_runs, async { Ok(app.exited().await) }).await?;
        // WebKit's processes write localStorage out only after the app has gone. The app's other
        // children may be meant to outlive it.
        let writing = |id: &ProcessId| {
            id.is_alive()
                && platform::process(id.pid).is_some_and(|found| found.name.starts_with("WebKit"))
        };
        let settled = || async {
            Ok(match family.iter().any(writing) {
                true => {
                    Seen::Waiting("the app has exited, but WebKit's processes still run".into())
                }
                false => Seen::Ready(()),
            })
        };
        deadline.poll(settled).await?;
        platform::kill(driver.id);
        Ok(status)
    }
}

impl Deref for App {
    type Target = Window;

    fn deref(&self) -> &Window {
        &self.main
    }
}

impl std::fmt::Debug for App {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("App").field("pid", &self.pid()).finish_non_exhaustive()
    }
}
