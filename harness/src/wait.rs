//! The one polling loop.

use std::time::{Duration, Instant};

use crate::error::{Error, ErrorKind};

/// Short enough to notice a change within a frame, long enough to leave the app the processor.
const INTERVAL: Duration = Duration::from_millis(8);

/// How long a look that began in time may still take. Without it a loaded machine would turn the
/// last look, and a time-out of zero, into "no answer".
const LAST_LOOK: Duration = Duration::from_secs(1);

/// What was last seen if not even the first look came back.
pub(crate) const NO_ANSWER: &str = "no answer";

/// What one look at a condition found.
pub(crate) enum Seen<T> {
    Ready(T),
    /// Not yet; the text is reported if time runs out.
    Waiting(String),
}

/// A moment by which something must have happened.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline {
    start: Instant,
    allowed: Duration,
}

impl Deadline {
    pub(crate) fn after(allowed: Duration) -> Self {
        Self { start: Instant::now(), allowed }
    }

    /// The same time again, from now.
    pub(crate) fn restarted(self) -> Self {
        Self::after(self.allowed)
    }

    /// For input that has been sent, and takes a moment to reach the page however late it is.
    pub(crate) fn with_time_to_arrive(self) -> Self {
        if self.remaining() < LAST_LOOK { Self::after(LAST_LOOK) } else { self }
    }

    #[cfg(feature = "terminal")]
    pub(crate) fn allowed(self) -> Duration {
        self.allowed
    }

    pub(crate) fn remaining(self) -> Duration {
        self.allowed.saturating_sub(self.start.elapsed())
    }

    pub(crate) fn missed(self, last_seen: impl Into<String>) -> Error {
        ErrorKind::Timeout { after: self.allowed, last_seen: last_seen.into() }.into()
    }

    /// Runs `work` once. `silence` says what it means if it never finishes.
    pub(crate) async fn limit<T>(
        self,
        silence: &str,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let allowed = self.remaining().max(LAST_LOOK);
        tokio::time::timeout(allowed, work).await.map_err(|_| self.missed(silence))?
    }

    /// Looks until `look` is ready or fails. It must have no effect, because it is repeated.
    pub(crate) async fn poll<T, F>(self, look: impl FnMut() -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<Seen<T>, Error>>,
    {
        self.poll_every(INTERVAL, look).await
    }

    pub(crate) async fn poll_every<T, F>(
        self,
        interval: Duration,
        mut look: impl FnMut() -> F,
    ) -> Result<T, Error>
    where
        F: Future<Output = Result<Seen<T>, Error>>,
    {
        let mut silence = String::from(NO_ANSWER);
        loop {
            match self.limit(&silence, look()).await? {
                Seen::Ready(value) => return Ok(value),
                Seen::Waiting(seen) if self.remaining().is_zero() => return Err(self.missed(seen)),
                Seen::Waiting(seen) => silence = format!("{seen}; then no answer"),
            }
            tokio::time::sleep(interval.min(self.remaining())).await;
        }
    }
}

/// The loop for code outside a runtime, with no deadline: waiting for a turn is off the clock.
pub(crate) fn block_until<T, E>(mut look: impl FnMut() -> Result<Option<T>, E>) -> Result<T, E> {
    loop {
        if let Some(value) = look()? {
            return Ok(value);
        }
        std::thread::sleep(INTERVAL);
    }
}
