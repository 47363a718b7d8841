//! Ending the app, and starting it again.

use std::ffi::OsStr;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::app::{App, launch};
use crate::config::file::Engine;
use crate::context::action::Action;
use crate::desktop::quit;
use crate::engine::embedded;
use crate::engine::session::Session;
use crate::error::{Error, excerpt};
use crate::os;
use crate::wait::{Deadline, Seen};

/// How the process that [`App::second_instance`] started has ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SecondInstance {
    /// Its exit status.
    pub status: ExitStatus,
    /// What it printed, on both streams.
    pub output: String,
}

impl App {
    /// Closes the app's windows as a person would, and returns once it has exited and its web
    /// storage is on disk. It fails if the app exits with anything but success.
    /// On macOS the app is asked to quit, as its Quit menu item would do.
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
        self.context
            .slow_action("quit", move |deadline| async move { app.close_all(deadline).await })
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
        self.context.slow_action("kill", move |deadline| async move {
            let session = app.session();
            app.check_before_ending().await?;
            session.health.allow_exit();
            let helpers = session.webview_processes();
            [session.app.id, session.owner].into_iter().chain(helpers).for_each(os::kill);
            app.ended("the app was killed, but still runs", deadline).await.map(drop)
        })
    }

    /// Waits for the app to exit by itself, and gives its status.
    ///
    /// An exit that a test does not expect fails it after half a second. This call expects one
    /// from the moment that it is made, so it can be made first and awaited later. If it times
    /// out or is dropped, the app must go on running. A panic that the status would hide, because
    /// the app exits with success all the same, is an error.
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
        let health = self.session().health.clone();
        let (wait, has_status) = (health.await_exit(), Arc::new(AtomicBool::new(false)));
        let (app, gives_status) = (self.clone(), has_status.clone());
        let exit =
            self.context.slow_action("wait for the app to exit", move |deadline| async move {
                let session = app.session();
                deadline.limit("it still runs", async { Ok(session.app.exited().await) }).await?;
                // At once, or it would count as a fault that no call has met.
                let fault = session.health.unawaited(|_| false);
                let status = app.ended("", deadline).await?;
                gives_status.store(true, Ordering::Relaxed);
                fault.map_or(Ok(status), Err)
            });
        // A status that the test never gets excuses nothing.
        exit.on_receipt(move || {
            if has_status.load(Ordering::Relaxed) {
                health.accept_exit();
            }
            drop(wait);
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
        self.context.slow_action("relaunch", move |deadline| async move {
            if app.session().app.status().is_none() {
                app.close_all(deadline).await?;
            } else if let Some(fault) = app.session().health.unawaited(|status| !status.success()) {
                return Err(fault);
            } else {
                app.session().health.accept_exit();
                app.ended("", deadline).await?;
            }
            launch::launch(app.context.clone(), app.options.clone(), deadline).await
        })
    }

    /// Starts the app once more, with these arguments and the first one's environment and working
    /// directory, and waits for that process to exit. An app that allows a single instance hands
    /// the arguments over, and exits. For two that both stay, launch twice.
    ///
    /// On Linux each test has a session bus of its own, so such apps can be tested in parallel.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// assert!(app.second_instance(["notes.md"]).await?.status.success());
    /// app.role("tab", "notes.md").click().await
    /// # }
    /// ```
    #[track_caller]
    pub fn second_instance(
        &self,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Action<SecondInstance> {
        let args: Vec<_> = args.into_iter().map(|arg| arg.as_ref().to_owned()).collect();
        let (app, what) = (self.clone(), excerpt(format_args!("start a second instance {args:?}")));
        self.context.slow_action(what, move |deadline| async move {
            let run = async {
                let (mut command, args) = app.options.command(&app.context, &args).await?;
                command.args(args);
                let _port = (app.session().engine == Engine::Embedded)
                    .then(|| embedded::give_port(&app.context.sandbox, &mut command))
                    .transpose()?;
                let second = app.context.sandbox.spawn("second instance", command)?;
                let _if_abandoned = second.kill_on_drop();
                let stays = "it still runs, as an app does that allows several instances";
                let status = deadline.limit(stays, async { Ok(second.exited().await) }).await?;
                Ok(SecondInstance { status, output: second.output() })
            };
            app.session().health.guard(run).await
        })
    }

    /// Fails if something befell the app a moment ago, which ending it would hide.
    async fn check_before_ending(&self) -> Result<(), Error> {
        let session = self.session();
        session.take_pulse().await;
        session.health.unawaited(|status| !status.success()).map_or(Ok(()), Err)
    }

    async fn close_all(&self, deadline: Deadline) -> Result<(), Error> {
        let session = self.session();
        self.refuse_dialogs().await?;
        self.check_before_ending().await?;
        // An app that asks first may still quit after this call has given up.
        session.health.allow_success();
        let _wait = session.health.await_exit();
        session.webview_processes();
        let pids: Vec<_> = session.app.family().iter().map(|id| id.pid).collect();
        let ask = quit::ask(self.context.sandbox.started_desktop(), session.owner.pid, &pids);
        deadline.limit("the app could not be asked to quit", ask).await?;
        match self
            .ended("the app's windows were asked to close, but it still runs", deadline)
            .await?
        {
            status if status.success() => Ok(()),
            status => Err(session.health.exited(status)),
        }
    }

    async fn ended(&self, otherwise: &str, deadline: Deadline) -> Result<ExitStatus, Error> {
        let session @ Session { app, .. } = self.session();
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
        session.driver().into_iter().for_each(|driver| os::kill(driver.process.id));
        Ok(status)
    }
}
