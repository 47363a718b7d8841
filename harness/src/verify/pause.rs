//! A test as a session.

use std::panic::Location;
use std::time::Duration;

use super::controller::{self, Options};
use super::session::State;
use crate::context::action::Action;
use crate::test::Test;

const IDLE: Duration = Duration::from_secs(10 * 60);

impl Test {
    /// Prints a session file, and waits while `native-e2e verify` commands inspect and drive the
    /// app that this test launched last. `verify stop` lets the test go on. Its clock stands still
    /// meanwhile. Needs the feature `pause`.
    ///
    /// It fails after ten minutes with no command, or after its [`timeout`](Action::timeout), so a
    /// pause that was left in by mistake cannot hang a run or pass.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test, app: App) -> Result {
    /// app.role("button", "Spawn").click().await?;
    /// t.pause().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn pause(&self) -> Action<()> {
        let (test, at) = (self.clone(), Location::caller());
        let pause = self.context.action("pause", move |deadline| async move {
            let options = Options {
                daemon: None,
                variant: None,
                paused_at: Some(format!("{}:{}", at.file(), at.line())),
                launch: vec![
                    "// The steps began in a paused test: add what that had done until then."
                        .into(),
                    "let app = t.launch().await?;".into(),
                ],
                idle: deadline.remaining(),
            };
            match controller::serve(&test, options).await? {
                (State::Idle, _) => {
                    Err(deadline.missed("no command; was `t.pause()` left in by mistake?"))
                }
                _ => Ok(()),
            }
        });
        pause.timeout(IDLE)
    }
}
