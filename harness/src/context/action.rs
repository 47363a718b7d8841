//! The future behind every call that a test awaits.

use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::task::JoinHandle;

use super::options::{Choices, Options};
use super::pending::Pending;
use super::{Boxed, TestContext};
use crate::error::{Error, Result};
use crate::journal::{Event, Journal};
use crate::wait::Deadline;

type Work<T> = Box<dyn FnOnce(Deadline) -> Boxed<Result<T, Error>> + Send>;

/// A call that happens when it is awaited. Its error names the line of the test that made it.
///
/// One that is never awaited fails the test at its end.
///
/// It counts as awaited once it has started, so it may lose a `select!` or be cancelled, and a
/// deferred cleanup may await it. But `select!` may never start it if another branch, which is not
/// a call of this crate, is ready at once. An expectation that is still running in a spawned task
/// also fails the test, so join the task or abort it.
#[must_use = "nothing happens until this is awaited"]
pub struct Action<T> {
    context: TestContext,
    what: String,
    at: &'static Location<'static>,
    timeout: Duration,
    pending: Pending,
    work: Option<Work<T>>,
    running: Option<JoinHandle<Result<T, Error>>>,
    on_receipt: Option<Box<dyn FnOnce() + Send>>,
    choices: Option<Choices>,
}

impl<T: Send + 'static> Action<T> {
    /// Not `async`, or it could not know its caller.
    #[track_caller]
    pub(crate) fn new<F>(
        context: &TestContext,
        what: String,
        timeout: Duration,
        work: impl FnOnce(Deadline) -> F + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let work: Work<T> = Box::new(|deadline| Box::pin(work(deadline)));
        Self {
            context: context.clone(),
            pending: context.pending.add(&what, "awaited"),
            what,
            at: Location::caller(),
            timeout,
            work: Some(work),
            running: None,
            on_receipt: None,
            choices: None,
        }
    }

    /// Lets the test set the options that its work will read from `choices`.
    pub(crate) fn offering(mut self, choices: Choices) -> Self {
        self.choices = Some(choices);
        self
    }

    /// Sets the option `name`. If the call has no such option, it will fail and do nothing.
    pub(super) fn with(
        mut self,
        name: &str,
        in_words: std::fmt::Arguments<'_>,
        set: impl FnOnce(&mut Options) -> Result<(), Error>,
    ) -> Self {
        assert!(self.work.is_some(), "`.{name}(…)` must come before the call is awaited");
        self.what = format!("{} {in_words}", self.what);
        if let Err(refusal) = Choices::set(self.choices.as_ref(), name, set) {
            self.work = Some(Box::new(|_| Box::pin(async { Err(refusal) })));
        }
        self
    }

    /// Runs when the test gets the result. One that it drops may have been done all the same.
    pub(crate) fn on_receipt(mut self, then: impl FnOnce() + Send + 'static) -> Self {
        self.on_receipt = Some(Box::new(then));
        self
    }

    /// Gives this one call more or less time than the configuration does.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # use std::time::Duration;
    /// # async fn example(app: App) -> Result {
    /// app.test_id("reply").expect_text("Done").timeout(Duration::from_secs(30)).await
    /// # }
    /// ```
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Awaits this as a part of the call that the test made `at`.
    #[cfg(feature = "terminal")]
    pub(crate) async fn within(mut self, at: &'static Location<'static>) -> Result<T, Error> {
        self.at = at;
        self.await
            .map_err(|error| error.downcast().unwrap_or_else(|other| Error::unexpected(other, "")))
    }

    fn start(&mut self, work: Work<T>) -> JoinHandle<Result<T, Error>> {
        let (what, at) = (std::mem::take(&mut self.what), self.at);
        self.pending.start(what.starts_with("expect "));
        let span = Span::begin(&self.context.sandbox.journal, &what, at);
        let work = work(Deadline::after(self.timeout));
        let context = self.context.clone();
        self.context.io.spawn(async move {
            let result = span.end(work.await);
            let result = result.map_err(|error| error.blocked_by(|| context.obstacles()));
            result.map_err(|error| context.hand_over(error, what, at))
        })
    }
}

impl<T: Send + 'static> Future for Action<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<T>> {
        if let Some(work) = self.work.take() {
            self.running = Some(self.start(work));
            // Even if it is done already: `select!` would then leave its other calls unstarted.
            task.waker().wake_by_ref();
            return Poll::Pending;
        }
        let running = self.running.as_mut().expect("the first poll has started it");
        let result = ready!(Pin::new(running).poll(task));
        self.pending.settle();
        self.on_receipt.take().into_iter().for_each(|then| then());
        Poll::Ready(match result {
            Ok(result) => result.map_err(Into::into),
            Err(stopped) => Err(stopped.into()),
        })
    }
}

impl<T> Drop for Action<T> {
    fn drop(&mut self) {
        // A call that the test has given up on must not happen later.
        self.running.iter().for_each(JoinHandle::abort);
    }
}

/// A call's two entries in the journal. The second is written even if the call is cancelled.
pub(crate) struct Span {
    journal: Journal,
    id: u64,
    error: Option<String>,
}

impl Span {
    pub(crate) fn begin(journal: &Journal, what: &str, at: &Location) -> Self {
        let id = journal.next_id();
        journal.record(Event::Action {
            id,
            what: what.to_owned(),
            at: format!("{}:{}", at.file(), at.line()),
        });
        Self { journal: journal.clone(), id, error: Some("cancelled".into()) }
    }

    pub(crate) fn end<T>(mut self, result: Result<T, Error>) -> Result<T, Error> {
        self.error = result.as_ref().err().map(|error| error.kind().to_string());
        result
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        self.journal.record(Event::Done { id: self.id, error: self.error.take() });
    }
}
