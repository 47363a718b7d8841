//! Waiting for conditions of the test's own.

use std::fmt::Debug;
use std::panic::Location;
use std::pin::Pin;
use std::time::{Duration, Instant};

use super::Test;
use crate::context::TestContext;
use crate::context::action::Span;
use crate::context::pending::Pending;
use crate::error::{Error, ErrorKind, Result, excerpt};
use crate::wait::{Deadline, Seen};

/// Slower than our own looks: a test's may start a program, and each is written to the journal.
const INTERVAL: Duration = Duration::from_millis(25);

type Borrowing<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// A wait that happens when it is awaited. Its error names the line of the test that made it.
///
/// Unlike an [`Action`](crate::Action) it runs on the test's own thread, so its closures can
/// borrow from the test.
#[must_use = "nothing happens until this is awaited"]
pub struct Wait<'a, T> {
    context: TestContext,
    what: String,
    at: &'static Location<'static>,
    timeout: Duration,
    pending: Pending,
    work: Box<dyn FnOnce(Duration) -> Borrowing<'a, Result<T, Error>> + 'a>,
}

impl<'a, T: 'a> Wait<'a, T> {
    /// `judge` gets what each look found, and when that look began. The time-out is on top of
    /// `period`, which the wait takes in any case.
    #[track_caller]
    pub(super) fn new<V>(
        context: &TestContext,
        what: String,
        period: Duration,
        look: impl AsyncFnMut() -> Result<V> + 'a,
        judge: impl FnMut(Result<V>, Instant) -> Result<Seen<T>, Error> + 'a,
    ) -> Self {
        let own_context = context.clone();
        let work = move |timeout: Duration| -> Borrowing<'a, _> {
            Box::pin(async move {
                // The loop's closure cannot lend these to its futures, so each takes a turn at them.
                let shared = tokio::sync::Mutex::new((look, judge));
                let look_once = || async {
                    let (look, judge) = &mut *shared.lock().await;
                    let began = Instant::now();
                    judge(unless_hopeless(look().await)?, began)
                };
                let (context, allowed) = (own_context, timeout.saturating_add(period));
                let wait = || Deadline::after(allowed).poll_every(INTERVAL, look_once);
                let had_wanted_the_app = context.has_wanted_pair();
                let outcome = wait().await;
                let is_late = |error: &Error| matches!(error.kind(), ErrorKind::Timeout { .. });
                if had_wanted_the_app == context.has_wanted_pair()
                    || !outcome.as_ref().is_err_and(is_late)
                {
                    return outcome;
                }
                // A look had the app built, and that is off the clock.
                context.pair().await;
                wait().await
            })
        };
        Self {
            context: context.clone(),
            pending: context.pending.add(&what, "awaited"),
            what,
            at: Location::caller(),
            timeout: context.settings.limits.action_timeout.0,
            work: Box::new(work),
        }
    }

    /// Gives this one wait more or less time than `[run] action-timeout`. For `consistently` and
    /// `settled` that is on top of their period.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # use std::time::Duration;
    /// # async fn example(t: &Test) -> Result {
    /// let export = t.home().file("Downloads/export.zip");
    /// t.eventually(async || export.bytes(), |zip| zip.starts_with(b"PK"))
    ///     .timeout(Duration::from_secs(30))
    ///     .await?;
    /// # Ok(()) }
    /// ```
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }
}

impl<'a, T: 'a> IntoFuture for Wait<'a, T> {
    type Output = Result<T>;
    type IntoFuture = Borrowing<'a, Result<T>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { context, what, at, timeout, mut pending, work } = self;
        pending.start(false);
        Box::pin(async move {
            let span = Span::begin(&context.sandbox.journal, &what, at);
            let result = span.end(work(timeout).await);
            let result = result.map_err(|error| error.blocked_by(|| context.obstacles()));
            // If the first look ended this at once, `select!` would leave its other calls unstarted.
            tokio::task::yield_now().await;
            Ok(result.map_err(|error| context.hand_over(error, what, at))?)
        })
    }
}

/// Takes out the errors that no waiting mends. A call that meets a crash has told the test of it,
/// so nothing else would report one that was taken for "not yet".
fn unless_hopeless<V>(found: Result<V>) -> Result<Result<V>, Error> {
    let is_hopeless = |error: &Error| {
        matches!(
            error.kind(),
            ErrorKind::AppExited { .. }
                | ErrorKind::AppForked { .. }
                | ErrorKind::ServiceDied { .. }
                | ErrorKind::ActionInterrupted { .. }
                | ErrorKind::AppPanicked { .. }
                | ErrorKind::PageCrashed { .. }
                | ErrorKind::Forbidden { .. }
                | ErrorKind::UnknownCommand { .. }
                | ErrorKind::MissingProgram { .. }
                | ErrorKind::Misuse { .. }
        )
    };
    match found {
        Err(error) if error.downcast_ref().is_some_and(is_hopeless) => {
            Err(error.downcast().expect("it has just been seen to be ours"))
        }
        found => Ok(found),
    }
}

fn show(value: &impl Debug) -> String {
    excerpt(format_args!("{value:?}"))
}

/// A look that fails must not hide the last value that one gave.
pub(super) fn show_error(earlier: Option<&str>, error: &anyhow::Error) -> String {
    let earlier = earlier.map(|value| format!("{value}\nand then ")).unwrap_or_default();
    format!("{earlier}an error: {}", excerpt(format_args!("{error:#}")))
}

impl Test {
    /// Calls `look` until `accept` takes its value, and returns that value.
    ///
    /// An error from `look` means "not yet", unless it is a crash of the app, an unknown or
    /// forbidden command, a missing program or a misuse. A time-out shows the last value and the
    /// last error. `look` is repeated, so it should change nothing.
    ///
    /// The calls are 25 ms apart, and go on for `[run] action-timeout`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let list = || t.cli(["agent", "list"]).json::<Vec<Value>>();
    /// let agents = t.eventually(list, |agents| agents.len() == 2).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn eventually<'a, T: Debug + 'a>(
        &self,
        look: impl AsyncFnMut() -> Result<T> + 'a,
        mut accept: impl FnMut(&T) -> bool + 'a,
    ) -> Wait<'a, T> {
        let mut last = None;
        Wait::new(&self.context, "eventually".into(), Duration::ZERO, look, move |found, _| {
            Ok(match found {
                Ok(value) if accept(&value) => Seen::Ready(value),
                Ok(value) => Seen::Waiting(last.insert(show(&value)).clone()),
                Err(error) => Seen::Waiting(show_error(last.as_deref(), &error)),
            })
        })
    }

    /// Calls `look` for all of `period`, and fails as soon as `accept` refuses a value or `look`
    /// fails. It returns the last value. This is how to show that something does not happen.
    ///
    /// The calls are 25 ms apart, so a shorter lapse can go unseen.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # use std::time::Duration;
    /// # async fn example(t: &Test, app: App) -> Result {
    /// let title = || app.eval::<String>("document.title");
    /// t.consistently(Duration::from_millis(300), title, |title| title == "Desk").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn consistently<'a, T: Debug + 'a>(
        &self,
        period: Duration,
        look: impl AsyncFnMut() -> Result<T> + 'a,
        mut accept: impl FnMut(&T) -> bool + 'a,
    ) -> Wait<'a, T> {
        let (mut since, mut last) = (None::<Instant>, None);
        Wait::new(&self.context, "consistently".into(), period, look, move |found, began| {
            // From the end of the first look to the start of the last, so that one slow look on a
            // loaded machine cannot stand for the whole period.
            let held = began.saturating_duration_since(*since.get_or_insert_with(Instant::now));
            let last_seen = match found {
                Ok(value) if !accept(&value) => show(&value),
                Ok(value) if held >= period => return Ok(Seen::Ready(value)),
                Ok(value) => return Ok(Seen::Waiting(last.insert(show(&value)).clone())),
                Err(error) => show_error(last.as_deref(), &error),
            };
            let after = Duration::from_millis(held.as_millis() as u64);
            Err(ErrorKind::DidNotHold { after, last_seen }.into())
        })
    }

    /// Calls `look` until its value has stayed the same for `period`, and returns that value.
    ///
    /// An error from `look` starts the period again, with the exceptions that
    /// [`eventually`](Self::eventually) has.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # use std::time::Duration;
    /// # async fn example(t: &Test, app: App) -> Result {
    /// let height = || app.eval::<u32>("document.body.scrollHeight");
    /// let height = t.settled(Duration::from_millis(200), height).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn settled<'a, T: Debug + PartialEq + 'a>(
        &self,
        period: Duration,
        look: impl AsyncFnMut() -> Result<T> + 'a,
    ) -> Wait<'a, T> {
        let (mut steady, mut seen) = (None::<(T, Instant)>, None::<String>);
        let mut before = String::new();
        Wait::new(&self.context, "settled".into(), period, look, move |found, began| {
            match (found, steady.take()) {
                (Err(error), _) => return Ok(Seen::Waiting(show_error(seen.as_deref(), &error))),
                (Ok(value), Some((same, since))) if value == same => {
                    if began.saturating_duration_since(since) >= period {
                        return Ok(Seen::Ready(value));
                    }
                    steady = Some((value, since));
                }
                (Ok(value), _) => {
                    let earlier = seen.replace(show(&value));
                    before =
                        earlier.map(|it| format!("\nand before that {it}")).unwrap_or_default();
                    steady = Some((value, Instant::now()));
                }
            }
            Ok(Seen::Waiting(format!("{}{before}", seen.as_deref().unwrap_or_default())))
        })
    }
}
