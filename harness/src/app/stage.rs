//! What all of one test's handles share: the sandbox, the settings, and the thread that does our I/O.

use std::fmt::Display;
use std::ops::Deref;
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tokio::sync::{Notify, OnceCell};

use super::App;
use super::action::Action;
use super::mishaps::Mishaps;
use super::pending::PendingCalls;
use super::picture::References;
use crate::artifact::FrozenPair;
use crate::config::file::{self, AllowedError, Limits};
use crate::config::system::System;
use crate::error::Error;
use crate::sandbox::Sandbox;
use crate::sandbox::isolation::{self, Program};
use crate::sandbox::platform;
use crate::wait::Deadline;

pub(crate) type Boxed<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// The part of the configuration that says how to drive the app.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Settings {
    pub app: file::App,
    pub limits: Limits,
    pub references: References,
    /// Where the paths of a test's own files start.
    pub crate_dir: PathBuf,
    /// The repository's, which `{root}` stands for.
    pub root: PathBuf,
    /// The person's name and folders, which no public picture may show.
    pub private: Vec<String>,
    /// Where session files go.
    pub sessions: PathBuf,
}

/// Leave to launch, and what to launch.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Permit {
    pub pair: FrozenPair,
    pub driver: Option<PathBuf>,
}

/// Whoever is outside the sandbox, with the person's environment to build in. If it cannot supply
/// something it ends the test itself, so that no `should_panic` can take that for a pass.
pub(crate) trait Host: Send + Sync {
    fn pair(&self) -> Boxed<FrozenPair>;
    /// Also waits for a turn among the apps that may run at once.
    fn permit(&self) -> Boxed<Permit>;
    /// Only that turn, for a browser.
    fn turn(&self) -> Boxed<()>;
    /// A controller serves this session file. The test's clock stands until it has `resumed`.
    fn paused(&self, session: &Path);
    fn resumed(&self);
}

pub(crate) struct Shared {
    pub sandbox: Sandbox,
    pub settings: Settings,
    /// Runs on a thread of its own, so that a test that blocks stalls nothing of ours.
    pub io: Handle,
    /// A launch has failed for a cause that no `fails(…)` or `should_panic` excuses.
    pub unequipped: AtomicBool,
    pub host: Box<dyn Host>,
    pub pending: PendingCalls,
    pub mishaps: Mishaps,
    wants_pair: AtomicBool,
    pair: OnceCell<FrozenPair>,
    permit: OnceCell<Permit>,
    apps: Mutex<Vec<App>>,
    fault: Mutex<Option<Error>>,
    faulted: Notify,
    allowed_errors: Mutex<Vec<AllowedError>>,
}

#[derive(Clone)]
pub(crate) struct Stage(Arc<Shared>);

impl Stage {
    pub(crate) fn new(
        sandbox: Sandbox,
        settings: Settings,
        io: Handle,
        host: impl Host + 'static,
    ) -> Self {
        let (pair, permit, apps, fault, faulted, pending, mishaps) = Default::default();
        Self(Arc::new(Shared {
            allowed_errors: Mutex::new(settings.limits.allow_errors.clone()),
            sandbox,
            settings,
            io,
            unequipped: AtomicBool::new(false),
            host: Box::new(host),
            pending,
            mishaps,
            wants_pair: AtomicBool::new(false),
            pair,
            permit,
            apps,
            fault,
            faulted,
        }))
    }

    pub(crate) fn has_wanted_pair(&self) -> bool {
        self.wants_pair.load(Ordering::Relaxed)
    }

    pub(crate) async fn pair(&self) -> &FrozenPair {
        self.wants_pair.store(true, Ordering::Relaxed);
        match self.permit.get() {
            Some(permit) => &permit.pair,
            None => self.0.pair.get_or_init(|| self.host.pair()).await,
        }
    }

    pub(crate) async fn permit(&self) -> &Permit {
        self.0.permit.get_or_init(|| self.host.permit()).await
    }

    /// Refuses a command of the app's or the CLI's that could write outside the test's folders.
    pub(crate) fn check_isolation(&self, program: Program, command: &Command) -> Result<(), Error> {
        let (app, world) = (&self.settings.app, &self.sandbox.world);
        isolation::check_elevated(System::HOST, program, app.engine, platform::is_elevated())
            .and_then(|()| isolation::check(System::HOST, program, app, command, world))
            .inspect_err(|_| self.unequipped.store(true, Ordering::Relaxed))
    }

    pub(super) fn check_launch(&self, pair: &FrozenPair, command: &Command) -> Result<(), Error> {
        self.check_isolation(Program::App(pair.confinement()), command)?;
        let Some(identifier) = pair.identifier().filter(|_| self.apps().is_empty()) else {
            return Ok(());
        };
        isolation::single_instance::check(System::HOST, identifier, &pair.app().path)
            .inspect_err(|_| self.unequipped.store(true, Ordering::Relaxed))
    }

    pub(super) fn remember(&self, app: &App) {
        self.apps.lock().unwrap().push(app.clone());
        app.session().webview_processes();
        let (stage, health) = (self.clone(), app.session().health.clone());
        self.io.spawn(async move { stage.fail(health.unnoticed_fault().await) });
    }

    /// The apps that this test launched, in order.
    pub(crate) fn apps(&self) -> Vec<App> {
        self.apps.lock().unwrap().clone()
    }

    pub(super) fn app_of(&self, window: &super::Window) -> App {
        let is_its = |app: &App| Arc::ptr_eq(&app.page.session, &window.page.session);
        self.apps().into_iter().find(is_its).expect("a test gets a window only from a launched app")
    }

    pub(crate) fn allow_error(&self, allowed: AllowedError) {
        self.allowed_errors.lock().unwrap().push(allowed);
    }

    /// Whether the test or the configuration has allowed an error with this message.
    pub(crate) fn allows(&self, message: &str) -> bool {
        self.allows_by(|text| message.contains(text))
    }

    /// Whether any text that is allowed `fits`.
    pub(crate) fn allows_by(&self, fits: impl Fn(&str) -> bool) -> bool {
        self.allowed_errors.lock().unwrap().iter().any(|allowed| fits(&allowed.0))
    }

    /// Makes an error ready for the test, whose call `what` was made `at`.
    pub(crate) fn hand_over(
        &self,
        error: Error,
        what: impl Display,
        at: &'static Location<'static>,
    ) -> Error {
        let what = what.to_string();
        self.mishaps.note(Some(&what), error.kind());
        error.during(what, at)
    }

    /// Ends a call that cannot work, and has no `Result` to say so.
    #[track_caller]
    pub(crate) fn refuse(&self, problem: impl Display) -> ! {
        let error = Error::misuse(problem, "");
        self.mishaps.note(None, error.kind());
        panic!("{error}")
    }

    /// Fails the test from outside its body, whatever that is doing.
    pub(crate) fn fail(&self, error: Error) {
        self.fault.lock().unwrap().get_or_insert(error);
        self.faulted.notify_one();
    }

    /// Returns once something has called [`Self::fail`].
    pub(crate) async fn failed(&self) -> Error {
        loop {
            self.faulted.notified().await;
            if let Some(error) = self.fault.lock().unwrap().take() {
                return error;
            }
        }
    }

    /// What went wrong so late that the body has returned without knowing. A successful exit does
    /// not count: whether it came before the body's end or after it is chance.
    pub(crate) async fn last_fault(&self) -> Option<Error> {
        // First, because all else that went wrong follows from it.
        if let Err(died) = self.sandbox.check_services().await {
            return Some(died);
        }
        for app in self.running_apps() {
            app.session().take_pulse().await;
        }
        let apps = self.apps.lock().unwrap();
        let untold =
            || apps.iter().find_map(|app| app.session().health.untold(|status| !status.success()));
        self.fault.lock().unwrap().take().or_else(untold)
    }

    /// The apps that this test launched and that have not exited.
    pub(crate) fn running_apps(&self) -> Vec<App> {
        let apps = self.apps.lock().unwrap();
        apps.iter().filter(|app| app.session().app.status().is_none()).cloned().collect()
    }

    /// A call that gets the action time-out.
    #[track_caller]
    pub(crate) fn action<T, F>(
        &self,
        what: impl Into<String>,
        work: impl FnOnce(Deadline) -> F + Send + 'static,
    ) -> Action<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        Action::new(self, what.into(), self.settings.limits.action_timeout.0, work)
    }

    /// A call that starts or ends the app, and gets the launch time-out.
    #[track_caller]
    pub(crate) fn slow_action<T, F>(
        &self,
        what: impl Into<String>,
        work: impl FnOnce(Deadline) -> F + Send + 'static,
    ) -> Action<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        self.action(what, work).timeout(self.launch_timeout())
    }

    pub(crate) fn launch_timeout(&self) -> Duration {
        self.settings.limits.launch_timeout.0
    }
}

impl Deref for Stage {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}
