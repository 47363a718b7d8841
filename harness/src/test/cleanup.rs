//! What runs after a test's body, however that ended.

use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use tokio::runtime::{Builder, Runtime};
use tokio::sync::{oneshot, watch};

use super::Test;
use crate::context::TestContext;
use crate::context::action::Span;
use crate::error::{Error, ErrorKind, Result, panic_text};
use crate::wait::Deadline;

/// What the journal calls one.
pub(crate) const WHAT: &str = "the cleanup";

struct Cleanup {
    at: &'static Location<'static>,
    deferred_by: ThreadId,
    work: Box<dyn FnOnce(&Runtime) -> Result + Send>,
}

type Expectation = Box<dyn FnOnce() -> Vec<Error> + Send>;

#[derive(Default)]
struct Shared {
    deferred: Mutex<Vec<Cleanup>>,
    expectations: Mutex<Vec<Expectation>>,
    state: watch::Sender<State>,
    have_begun: AtomicBool,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
enum State {
    #[default]
    Empty,
    Due,
    Done,
}

#[derive(Clone, Default)]
pub(crate) struct Cleanups(Arc<Shared>);

impl Cleanups {
    /// `unmet` is asked only if the body ended as it should: one that failed had no chance to meet anything.
    #[cfg(feature = "http")]
    pub(super) fn expect(&self, unmet: impl FnOnce() -> Vec<Error> + Send + 'static) {
        self.0.expectations.lock().unwrap().push(Box::new(unmet));
    }

    /// What the test's fixtures expected, and did not get.
    pub(crate) fn unmet(&self) -> Vec<Error> {
        let expectations = std::mem::take(&mut *self.0.expectations.lock().unwrap());
        expectations.into_iter().flat_map(|unmet| unmet()).collect()
    }

    pub(crate) fn have_begun(&self) -> bool {
        self.0.have_begun.load(Ordering::Relaxed)
    }

    /// Runs them all, last first, and returns their failures. `starting` is called before each.
    pub(crate) async fn run(&self, context: &TestContext, starting: impl Fn()) -> Vec<Error> {
        self.0.have_begun.store(true, Ordering::Relaxed);
        let mut due = std::mem::take(&mut *self.0.deferred.lock().unwrap());
        let mut failures = Vec::new();
        while let Some(Cleanup { at, work, .. }) = due.pop() {
            starting();
            let span = Span::begin(&context.sandbox.journal, WHAT, at);
            let (done, outcome) = oneshot::channel();
            // The body's thread may be stuck, and ours must not become so.
            let thread = thread::spawn(|| drop(done.send(attempt(work)))).thread().id();
            let outcome = async { outcome.await.expect("the thread catches its panics") };
            let result = Deadline::after(context.launch_timeout()).limit("it still runs", outcome);
            failures.extend(span.end(result.await).err().map(|error| error.during(WHAT, at)));
            // Only this cleanup's own: a body that has timed out may go on deferring for ever.
            let mut late = self.0.deferred.lock().unwrap();
            due.extend(late.extract_if(.., |cleanup| cleanup.deferred_by == thread));
        }
        self.0.state.send_replace(State::Done);
        failures
    }

    /// Returns once nothing is left to run. Awaiting this in the body's runtime keeps that going,
    /// for the cleanups that use a connection or a task which the body made.
    pub(crate) async fn finished(&self) {
        let _ = self.0.state.subscribe().wait_for(|state| *state != State::Due).await;
    }
}

fn attempt(work: Box<dyn FnOnce(&Runtime) -> Result + Send>) -> Result<(), Error> {
    let in_runtime = || {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let result = work(&runtime);
        runtime.shutdown_background();
        result
    };
    let problem = match catch_unwind(AssertUnwindSafe(in_runtime)) {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(error)) => format!("{error:#}"),
        Err(payload) => format!("it panicked: {}", panic_text(&*payload)),
    };
    Err(ErrorKind::Callback { problem }.into())
}

impl Test {
    /// Runs `cleanup` after the test's body: also after a failure, a panic, a crash of the app or
    /// a time-out. The last that was deferred runs first. After Ctrl-C they have five seconds in all.
    ///
    /// The app, the home and the test's programs and servers are still there. Each cleanup has as
    /// long as a launch. One that fails, panics or takes longer fails the test, and the others
    /// still run. It is for what lies outside the sandbox, since all that is inside goes anyway.
    ///
    /// Cleanups also run after a failed build, but not if the test's own process aborts or the run
    /// is killed. After a time-out, the body may still be running beside them. Neither `fails(…)`
    /// nor `#[should_panic]` excuses a cleanup's failure.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// t.command("createdb").args(["scratch"]).success().await?;
    /// let remove = t.command("dropdb").args(["scratch"]);
    /// t.defer(async move || remove.success().await);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn defer<T>(&self, cleanup: impl AsyncFnOnce() -> Result<T> + Send + 'static) {
        let shared = &self.cleanups.0;
        shared.deferred.lock().unwrap().push(Cleanup {
            at: Location::caller(),
            deferred_by: thread::current().id(),
            work: Box::new(|runtime| runtime.block_on(async { cleanup().await.map(drop) })),
        });
        shared.state.send_modify(|state| *state = State::Due.max(*state));
    }
}
