//! One window of the app, and the page in it.

mod blank;
pub(super) mod closing;
pub(super) mod departure;
pub(super) mod finding;
pub(super) mod focus;
pub(crate) mod geometry;
mod reload;
pub(super) mod shared_desktop;
pub(super) mod shown;

use std::fmt;

use serde::de::DeserializeOwned;
use serde_json::json;

use super::page;
use crate::context::TestContext;
use crate::context::action::Action;
use crate::engine::session::Page;
use crate::error::{Error, excerpt};
use crate::wait::Deadline;

/// One window of the app. An [`App`](crate::App) is its own main window.
///
/// Windows can be used in any order, and at the same time. Using one that has closed fails with
/// [`WindowClosed`](crate::ErrorKind::WindowClosed), even if a new window has taken its label.
///
/// A page that gives no answer for `[run] action-timeout` at the test's end fails the test with
/// [`PageFrozen`](crate::ErrorKind::PageFrozen). That does not apply to a page that is paused in
/// the debugger, to one whose crash the test has already met, or after a `kill`.
#[derive(Clone)]
pub struct Window {
    pub(crate) context: TestContext,
    pub(crate) page: Page,
}

impl Window {
    /// Evaluates a JavaScript expression in the page, awaits it if it is a promise, and
    /// deserializes its value. `undefined` reads as `null`. To pass it values, use
    /// [`eval_with`](Self::eval_with).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let title: String = app.eval("document.title").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn eval<T: DeserializeOwned + Send + 'static>(&self, expression: &str) -> Action<T> {
        let (window, code) = (self.clone(), expression.to_owned());
        self.context.action(format!("eval {:?}", excerpt(expression)), move |deadline| async move {
            window.evaluate(&code, deadline).await
        })
    }

    pub(crate) async fn evaluate<T: DeserializeOwned>(
        &self,
        expression: &str,
        deadline: Deadline,
    ) -> Result<T, Error> {
        let code = format!("async () => {}", enclosed(expression));
        page::settle(&self.page, "evaluate", json!(null), &code, deadline).await?.of_a_script()
    }

    /// The label that the app gave this window.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(app: App) {
    /// assert_eq!(app.name(), "main");
    /// # }
    /// ```
    pub fn name(&self) -> &str {
        self.page.label()
    }

    /// The [`fantoccini`] client that drives this app, switched to this window, for whatever we
    /// lack. Needs the feature `raw`.
    ///
    /// Our own calls share it, so keep these things in mind:
    ///
    /// - Any other call may take it to that call's window, and out of a frame that you have entered.
    ///   Call `raw` again afterwards, and enter the frame again.
    /// - Its `goto` and `refresh` do not wait for the page to load. [`Window::reload`] does.
    /// - It takes one command at a time, so one that you give up on holds back your next call until
    ///   it has ended.
    /// - Do not `close` it, because clicks and keys then fail until the app is relaunched.
    /// - It belongs to one launch. After a relaunch, get another from the new app.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let source = app.raw().await?.source().await?;
    /// # Ok(()) }
    /// ```
    #[cfg(feature = "raw")]
    #[track_caller]
    pub fn raw(&self) -> Action<fantoccini::Client> {
        let page = self.page.clone();
        self.context.action("raw", move |deadline| async move {
            deadline.limit("the driver does not answer", page.client()).await
        })
    }
}

/// A test's own expression, fit to stand inside a script. It may end in a comment.
pub(crate) fn enclosed(expression: &str) -> String {
    format!("(\n{}\n)", expression.trim_end().trim_end_matches(';'))
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the window {:?}", self.name())
    }
}

debug_by!(Window, name());
