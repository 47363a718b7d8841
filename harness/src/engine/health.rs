//! What can happen to a running app, and whether the test knows of it.
//!
//! A call that meets a fault returns it, and the test may handle that. A fault that no call has
//! met ends the test, since it would otherwise pass, or wait out its time.

use std::process::ExitStatus;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::watch;

use super::forks;
use crate::error::{Error, ErrorKind};
use crate::os::{self, Process, ProcessId};
use crate::process::Child;

/// A lost connection, or a panic's text, comes a moment before the exit that explains it.
const EXIT_NOTICE: Duration = Duration::from_millis(300);

/// How long the test has to meet a fault by itself.
const TIME_TO_NOTICE: Duration = Duration::from_millis(500);

/// How long after a panic an exit may come that the test waits for.
const TIME_TO_ABORT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Default)]
struct Expected {
    /// No exit would be a surprise.
    exit: bool,
    /// An exit with success would be no surprise.
    success: bool,
    /// How many calls wait for the exit status. A failing one stands for whatever led to it.
    waits: usize,
    crash: bool,
    panics: usize,
}

pub(crate) struct Health {
    app: Child,
    /// The process that has the webviews, once the launch has found it.
    owner: OnceLock<Process>,
    page_crashed: watch::Sender<bool>,
    expected: watch::Sender<Expected>,
}

/// While this lives, an exit is left for its holder to report.
#[must_use]
pub(crate) struct ExitWait(Arc<Health>);

impl Drop for ExitWait {
    fn drop(&mut self) {
        self.0.expected.send_modify(|expected| expected.waits -= 1);
    }
}

impl Health {
    pub(super) fn of(app: &Child) -> Self {
        let (owner, page_crashed, expected) = Default::default();
        Self { app: app.clone(), owner, page_crashed, expected }
    }

    pub(crate) fn attached_to(&self, owner: ProcessId) {
        if let Some(owner) = os::process(owner.pid) {
            self.owner.get_or_init(|| owner);
        }
    }

    fn expected(&self) -> Expected {
        *self.expected.borrow()
    }

    /// The test ends the app by force, so its exit is no fault.
    pub(crate) fn allow_exit(&self) {
        self.expected.send_modify(|expected| expected.exit = true);
    }

    /// A call waits for the exit status, whatever that is.
    pub(crate) fn await_exit(self: &Arc<Self>) -> ExitWait {
        self.expected.send_modify(|expected| expected.waits += 1);
        ExitWait(self.clone())
    }

    /// The test has done something after which many apps quit.
    pub(crate) fn allow_success(&self) {
        self.expected.send_modify(|expected| expected.success = true);
    }

    pub(crate) fn allows_success(&self) -> bool {
        self.expected().success
    }

    /// The test has the exit status, which stands for whatever led to it.
    pub(crate) fn accept_exit(&self) {
        self.expected.send_modify(|expected| {
            *expected = Expected {
                exit: true,
                success: true,
                crash: true,
                panics: usize::MAX,
                ..*expected
            };
        });
    }

    /// Gives an exit that may be under way the time to show.
    pub(super) async fn exits_now(&self) -> bool {
        tokio::time::timeout(EXIT_NOTICE, self.app.exited()).await.is_ok()
    }

    /// A web process has gone. That is a crash, unless the whole app is exiting.
    pub(super) async fn lost_session(&self) {
        if !self.exits_now().await {
            self.page_crashed.send_replace(true);
        }
    }

    /// Runs `work`, but fails as soon as something befalls the app.
    pub(crate) async fn guard<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let panics = self.expected().panics;
        let mut crashed = self.page_crashed.subscribe();
        tokio::select! {
            biased;
            _ = self.app.exited() => {}
            _ = crashed.wait_for(|crashed| *crashed) => {}
            () = self.app.panics.more_than(panics) => {}
            result = work => return result,
        }
        Err(self.tell(panics).await)
    }

    /// The error for the worst that has happened, after the first `known` panics.
    async fn tell(&self, known: usize) -> Error {
        let crashed = *self.page_crashed.borrow();
        self.expected.send_modify(|expected| {
            (expected.panics, expected.crash) =
                (expected.panics.max(self.app.panics.count()), crashed);
        });
        if !crashed {
            self.exits_now().await;
        }
        match self.app.status() {
            Some(status) => self.exited_after(known, status),
            None if crashed => ErrorKind::PageCrashed { output: self.app.last_output() }.into(),
            None => ErrorKind::AppPanicked { panic: self.app.panics.text(known) }.into(),
        }
    }

    /// The error for an exit that is under way.
    pub(super) async fn exit(&self) -> Error {
        self.exited(self.app.exited().await)
    }

    pub(crate) fn exited(&self, status: ExitStatus) -> Error {
        self.exited_after(self.expected().panics, status)
    }

    fn exited_after(&self, known: usize, status: ExitStatus) -> Error {
        let Expected { success, waits, .. } = self.expected();
        self.accept_exit();
        let panic = self.app.panics.text(known);
        let is_a_surprise = !success && waits == 0;
        if is_a_surprise
            && status.success()
            && panic.is_empty()
            && let Some(forked) = forks::of(&self.app, self.owner.get())
        {
            return forked;
        }
        let output = if panic.is_empty() { self.app.last_output() } else { String::new() };
        ErrorKind::AppExited { status, panic, output }.into()
    }

    /// Returns once there is a fault that no call has met in time.
    pub(crate) async fn unnoticed_fault(&self) -> Error {
        let (mut crashed, mut changes) = (self.page_crashed.subscribe(), self.expected.subscribe());
        loop {
            let Expected { exit, waits, crash, panics, .. } = *changes.borrow_and_update();
            let must_live = !exit && waits == 0;
            tokio::select! {
                biased;
                _ = self.app.exited(), if must_live => {}
                _ = crashed.wait_for(|crashed| *crashed), if must_live && !crash => {}
                () = self.app.panics.more_than(panics) => {}
                _ = changes.changed() => continue,
            }
            tokio::time::sleep(TIME_TO_NOTICE).await;
            // Only the status can tell whether this panic is the end that the test waits for.
            if self.expected().waits > 0 {
                let _ = tokio::time::timeout(TIME_TO_ABORT, self.app.exited()).await;
                tokio::time::sleep(TIME_TO_NOTICE).await;
            }
            if let Some(fault) = self.unawaited(|_| true) {
                return fault;
            }
        }
    }

    /// A fault that has happened and that the test does not know of. An exit is one if it `counts`.
    pub(crate) fn untold(&self, counts: fn(ExitStatus) -> bool) -> Option<Error> {
        self.fault(counts, false)
    }

    /// The same, unless a call that waits for the exit will yet tell the test of it.
    pub(crate) fn unawaited(&self, counts: fn(ExitStatus) -> bool) -> Option<Error> {
        self.fault(counts, self.expected().waits > 0)
    }

    fn fault(&self, counts: fn(ExitStatus) -> bool, is_awaited: bool) -> Option<Error> {
        let Expected { exit, success, crash, panics, .. } = self.expected();
        let must_live = !exit && !is_awaited;
        let counts = |status: ExitStatus| counts(status) && !(success && status.success());
        let panicked = self.app.panics.count() > panics;
        match self.app.status() {
            Some(status) if is_awaited && !status.success() => None,
            Some(status) if panicked || (must_live && counts(status)) => Some(self.exited(status)),
            None if panicked => {
                Some(ErrorKind::AppPanicked { panic: self.app.panics.text(panics) }.into())
            }
            None if must_live && !crash && *self.page_crashed.borrow() => {
                Some(ErrorKind::PageCrashed { output: self.app.last_output() }.into())
            }
            _ => None,
        }
    }
}
