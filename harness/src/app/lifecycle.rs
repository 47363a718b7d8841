//! Ending the app, and starting it again.

use std::process::ExitStatus;

use super::action::Action;
use super::{App, launch};
use crate::engine::session::Session;
use crate::error::Error;
use crate::sandbox::platform;
use crate::wait::{Deadline, Seen};

impl App {
    /// Closes the app's windows as a person would, and returns once it has exited and its web
    /// storage is on disk. It fails if the app exits with anything but success.
    ///
    /// An app that lives on without its windows, as in a tray, needs its own way to quit and
    /// [`wait_exit`](Self::wait_exit), or [`kill`](Self::kill).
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

    /// Ends the app and its web processes at once, as a crash or a power cut would. Programs that
    /// the app started live on until the test ends.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.kill().await?;
    /// app.relaunch().await?.test_id("agent-count").expect_text("1 agent").await
    /// # }
    /// ```
    #[track_caller]
    pub fn kill(&self) -> Action<()> {
        let app = self.clone();
        self.stage.slow_action("kill", move |deadline| async move {
            let session = app.session();
            session.health.expect_exit();
            let helpers = session.webview_processes();
            [session.app.id, session.owner].into_iter().chain(helpers).for_each(platform::kill);
            app.ended("the app was killed, but still runs", deadline).await.map(drop)
        })
    }

    /// Waits for the app to exit by itself, and gives its status.
    ///
    /// An exit that a test does not expect fails it after half a second. This call expects one
    /// from the moment that it is made, so it can be made first and awaited later. A panic that
    /// the status would hide, because the app exits with success all the same, is an error.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let exit = app.wait_exit();
    /// app.role("button", "Quit").click().await?;
    /// assert!(exit.await?.success());
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_exit(&self) -> Action<ExitStatus> {
        self.session().health.expect_any_exit();
        let app = self.clone();
        self.stage.slow_action("wait for the app to exit", move |deadline| async move {
            let status = app.ended("it still runs", deadline).await?;
            app.session().health.untold(|_| false).map_or(Ok(status), Err)
        })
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
            } else if let Some(fault) = app.session().health.untold(|status| !status.success()) {
                return Err(fault);
            } else {
                app.session().health.accept_exit();
                app.ended("", deadline).await?;
            }
            launch::launch(app.stage.clone(), app.options.clone(), deadline).await
        })
    }

    async fn close(&self, deadline: Deadline) -> Result<(), Error> {
        let session = self.session();
        session.health.expect_exit();
        session.webview_processes();
        let pids: Vec<_> = session.app.family().iter().map(|id| id.pid).collect();
        self.stage.sandbox.display(deadline).await?.desktop.close_windows_of(&pids)?;
        match self
            .ended("the app's windows were asked to close, but it still runs", deadline)
            .await?
        {
            status if status.success() => Ok(()),
            status => Err(session.health.exited(status)),
        }
    }

    async fn ended(&self, otherwise: &str, deadline: Deadline) -> Result<ExitStatus, Error> {
        let session @ Session { app, driver, .. } = self.session();
        let helpers = session.webview_processes();
        let status = deadline.limit(otherwise, async { Ok(app.exited().await) }).await?;
        // They write localStorage out only after the app has gone.
        let settled = || async {
            Ok(match helpers.iter().any(|id| id.is_alive()) {
                true => Seen::Waiting("the app has exited, but its web processes still run".into()),
                false => Seen::Ready(()),
            })
        };
        deadline.poll(settled).await?;
        platform::kill(driver.id);
        Ok(status)
    }
}
