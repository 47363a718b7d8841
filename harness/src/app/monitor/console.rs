//! What a page has logged, and what it has thrown and not caught.

use std::fmt::{self, Display};

use crate::app::window::Window;
use crate::context::action::Action;
use crate::engine::capability::Capability;

/// How grave a [`ConsoleMessage`] is, from the least to the most.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum ConsoleLevel {
    /// `console.debug`.
    Debug,
    /// `console.log`.
    Log,
    /// `console.info`.
    Info,
    /// `console.warn`.
    Warning,
    /// `console.error`, an uncaught exception, an unhandled rejection or a file that failed to load.
    Error,
}

/// One line of a window's console. [`Window::console`] gives them.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct ConsoleMessage {
    /// How grave it is.
    pub level: ConsoleLevel,
    /// All the arguments, as a browser's console would show them. At most 64 KiB.
    pub text: String,
    /// The file and line that it came from, such as `main.js:88`.
    pub source: Option<String>,
}

impl Window {
    /// This window's console so far, from the first moment of its first page and through reloads.
    /// It can still be read after the window has closed.
    ///
    /// An uncaught exception or an unhandled rejection fails the test at its end, unless it was
    /// among the messages that this gave, or [`Test::allow_error`](crate::Test::allow_error) covers it.
    ///
    /// Of a flood, the start and the end are kept, and a message between them states the cut.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, ConsoleLevel};
    /// # async fn example(app: App) -> Result {
    /// let mut messages = app.console().await?;
    /// messages.retain(|message| message.level >= ConsoleLevel::Warning);
    /// assert_eq!(messages, []);
    /// # Ok(()) }
    /// ```
    ///
    /// Objects are shown by their first few properties, and source maps are not applied. The
    /// harness's own calls add no messages.
    ///
    /// # Uncaught errors
    ///
    /// The check at a test's end covers every window, frame and document of every launch, including
    /// those that have gone. An error that the page throws again after you have read it is a new
    /// error. An error does not count if the page called `preventDefault()` on its event, or gave
    /// the rejected promise a handler later. Nor do the browser's notice about a `ResizeObserver`
    /// loop, `console.error`, a file that fails to load, or an exception in your own `eval`.
    ///
    /// Before the check, each page runs the tasks that it has queued, and a command that it has
    /// just called gets 100 ms to answer. To catch a later error, wait for what the action leads
    /// to.
    ///
    /// - No engine sees a rejection inside a web worker, or an error in the moment before a `kill`.
    /// - On `channel` and `embedded`, a frame is watched only if it has the page's origin, and only
    ///   once it has loaded.
    /// - On `firefox`, errors are read from the browser's output, so only allowing them excuses
    ///   them. A rejection counts even if the page prevents its event or handles it late. Errors in
    ///   web workers are not seen, nor are those in the middle of more than 2 MiB of output.
    ///
    /// # Limits
    ///
    /// A window keeps the first and the last MiB of its console. If more than 20,000 messages
    /// arrive between two calls, only about the first and the last thousand are kept. The message
    /// that states a cut is an error if errors were cut, and an uncaught error that was cut still
    /// fails the test.
    ///
    /// The report takes about 1,000 messages in five seconds, and as many errors. Of the rest, it
    /// has the count and the last 50.
    ///
    /// If the inspector reaches a window of a release build only after its page has started, the
    /// earlier messages are missing.
    #[track_caller]
    pub fn console(&self) -> Action<Vec<ConsoleMessage>> {
        let window = self.clone();
        self.context.action("read the console", move |deadline| async move {
            window.page.require(Capability::Console)?;
            Ok(window.monitor_up_to_date(deadline).await?.record().messages.read())
        })
    }
}

impl Display for ConsoleLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Debug => "debug",
            Self::Log => "log",
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

impl Display for ConsoleMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.level, self.text)?;
        self.source.iter().try_for_each(|source| write!(f, " ({source})"))
    }
}
