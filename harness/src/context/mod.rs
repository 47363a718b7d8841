//! What all of one test's handles share: the sandbox, the settings, and the thread that does our I/O.

pub(crate) mod action;
pub(crate) mod incidents;
pub(crate) mod options;
pub(crate) mod pending;
pub(crate) mod references;

use std::any::Any;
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

use self::action::Action;
use self::incidents::Incidents;
use self::pending::PendingCalls;
use self::references::References;
use crate::artifact::FrozenPair;
use crate::config::file::{self, Limits};
use crate::config::system::System;
use crate::desktop::x11::Kind;
use crate::error::Error;
use crate::matcher::Search;
use crate::os;
use crate::sandbox::Sandbox;
use crate::sandbox::isolation::{self, Program};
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
    #[cfg_attr(not(feature = "pause"), expect(dead_code))]
    fn paused(&self, session: &Path);
    #[cfg_attr(not(feature = "pause"), expect(dead_code))]
    fn resumed(&self);
}

/// An app, as far as a call that knows of no app needs it.
pub(crate) trait Launched: Any + Send + Sync {
    /// What in its pages may be holding a call up, one a line.
    fn obstacles(&self) -> Vec<String>;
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
    pub incidents: Incidents,
    wants_pair: AtomicBool,
    pair: OnceCell<FrozenPair>,
    permit: OnceCell<Permit>,
    launched: Mutex<Vec<Arc<dyn Launched>>>,
    fault: Mutex<Option<Error>>,
    faulted: Notify,
    allowed_errors: Mutex<Vec<Search>>,
}

#[derive(Clone)]
pub(crate) struct TestContext(Arc<Shared>);

impl TestContext {
    pub(crate) fn new(
        sandbox: Sandbox,
        settings: Settings,
        io: Handle,
        host: impl Host + 'static,
    ) -> Self {
        let (pair, permit, launched, fault, faulted, pending, incidents) = Default::default();
        Self(Arc::new(Shared {
            allowed_errors: Mutex::new(
                settings.limits.allow_errors.iter().map(|it| Search::containing(&it.0)).collect(),
            ),
            sandbox,
            settings,
            io,
            unequipped: AtomicBool::new(false),
            host: Box::new(host),
            pending,
            incidents,
            wants_pair: AtomicBool::new(false),
            pair,
            permit,
            launched,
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
        let (app, dirs) = (&self.settings.app, &self.sandbox.dirs);
        isolation::check_elevated(System::HOST, program, app.engine, os::is_elevated())
            .and_then(|()| isolation::check(System::HOST, program, app, command, dirs))
            .inspect_err(|_| self.unequipped.store(true, Ordering::Relaxed))
    }

    /// Keeps an app that the test has launched.
    pub(crate) fn add_launched(&self, app: Arc<dyn Launched>) {
        self.launched.lock().unwrap().push(app);
    }

    /// Oldest first.
    pub(crate) fn launched(&self) -> Vec<Arc<dyn Launched>> {
        self.launched.lock().unwrap().clone()
    }

    /// The open dialogs and menus, and what is paused, one a line. It needs no answer from the app.
    pub(crate) fn obstacles(&self) -> String {
        let open = self.sandbox.started_desktop().and_then(|desktop| desktop.surfaces().ok());
        let native = open.into_iter().flatten().filter(|surface| surface.kind != Kind::Window);
        let mut lines: Vec<_> = native.map(|surface| surface.to_string()).collect();
        // A submenu is a window of its own.
        lines.dedup();
        lines.extend(self.launched().iter().flat_map(|app| app.obstacles()));
        lines.join("\n")
    }

    pub(crate) fn allow_error(&self, allowed: Search) {
        self.allowed_errors.lock().unwrap().push(allowed);
    }

    /// Whether the test or the configuration has allowed an error with this message.
    pub(crate) fn allows(&self, message: &str) -> bool {
        self.allows_by(|allowed| allowed.matches(message))
    }

    /// Whether any text that is allowed `fits`.
    pub(crate) fn allows_by(&self, fits: impl Fn(&Search) -> bool) -> bool {
        self.allowed_errors.lock().unwrap().iter().any(fits)
    }

    /// Makes an error ready for the test, whose call `what` was made `at`.
    pub(crate) fn hand_over(
        &self,
        error: Error,
        what: impl Display,
        at: &'static Location<'static>,
    ) -> Error {
        let what = what.to_string();
        self.incidents.note(Some(&what), error.kind());
        error.during(what, at)
    }

    /// Ends a call that cannot work, and has no `Result` to say so.
    #[track_caller]
    pub(crate) fn refuse(&self, problem: impl Display) -> ! {
        let error = Error::misuse(problem, "");
        self.incidents.note(None, error.kind());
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

    /// The fault that [`Self::failed`] has not yet given.
    pub(crate) fn take_fault(&self) -> Option<Error> {
        self.fault.lock().unwrap().take()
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

impl Deref for TestContext {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}
