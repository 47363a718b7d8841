//! A terminal in a page, reached through an expression and read through an adapter.

use std::sync::LazyLock;

use std::sync::Mutex;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::handle::{Place, Terminal};
use super::screen::{Detail, Reading, Screen};
use crate::app::window::{Window, enclosed};
use crate::engine::pristine;
use crate::engine::session::page_is_changing;
use crate::error::{Error, ErrorKind, excerpt};
use crate::wait::{Deadline, Seen};

/// One scope, in this order.
const SOURCES: &str = concat!(
    include_str!("adapters/xterm.js"),
    include_str!("adapters/wterm.js"),
    include_str!("adapters/drawn.js"),
    include_str!("adapters/use.js"),
);

#[derive(Clone)]
pub(super) struct Hook {
    pub window: Window,
    pub expression: String,
    adapter: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Answer<T> {
    Value(T),
    /// The expression gives no terminal. With why.
    Missing(String),
    Misuse(String),
}

impl<T> Answer<T> {
    pub(super) fn map<U>(self, change: impl FnOnce(T) -> U) -> Answer<U> {
        match self {
            Self::Value(value) => Answer::Value(change(value)),
            Self::Missing(why) => Answer::Missing(why),
            Self::Misuse(problem) => Answer::Misuse(problem),
        }
    }
}

impl Window {
    /// The xterm.js `Terminal` or the `WTerm` that the JavaScript expression `hook` gives in this
    /// page. It is evaluated at each use, and calls wait until it gives one. Needs the feature
    /// `terminal`.
    ///
    /// Neither library can be found from its element, so the app must expose it, as a rule only
    /// in a test build: `if (import.meta.env.VITE_TERMINAL_DEBUG) window.debugTerminal = term`.
    ///
    /// A call fails with [`MissingHook`](crate::ErrorKind::MissingHook) if no terminal appears in
    /// time. The size of a cell is read from a private field of the library.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let terminal = app.terminal("window.debugTerminal");
    /// assert_eq!(terminal.run("echo $TERM").await?.output, "xterm-256color");
    /// # Ok(()) }
    /// ```
    pub fn terminal(&self, hook: &str) -> Terminal {
        Hook { window: self.clone(), expression: hook.into(), adapter: None }.into()
    }

    /// As [`terminal`](Self::terminal), for another library. `adapter` is a JavaScript function
    /// that takes what `hook` gives, and describes it.
    ///
    /// It is called at each use, and returns `null` while the terminal is not open. Otherwise it
    /// returns an object with these keys:
    ///
    /// | Key | Value |
    /// |---|---|
    /// | `element` | The terminal's element |
    /// | `cols`, `rows`, `scrollback` | Numbers |
    /// | `cells(row)` | A list of `{ text, width, color, background, style }` |
    /// | `cursor` | `{ row, col, visible }`, and optionally `shape` and `blinking` |
    /// | `text(row)` | Optional: the row's text, if that is quicker than its cells |
    /// | `wraps(row)` | Optional: whether the row's line continues in the next |
    /// | `modes` | Optional: the fields of [`Modes`](crate::terminal::Modes), in camel case |
    /// | `focus()`, `paste(text)` | Needed to press keys, and for `paste` and `run` |
    /// | `view()` | For `drawn` and the lab: `{ rows, scrolled, cellWidth, cellHeight }` |
    /// | `scroll(rows)` | For the lab: scrolls to so many rows above the bottom |
    ///
    /// The scrollback's rows are numbered below zero. A cell's colours and style are optional. A
    /// colour is a palette index or `[r, g, b]`, and a style looks like `{ bold: true }`. In a
    /// view, `rows` are the elements in sight. A renderer without such elements gives `null` there,
    /// and adds its `grid` element.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App, adapter: &str) -> Result {
    /// app.terminal_with("window.console2", adapter).expect_text("ready").await
    /// # }
    /// ```
    pub fn terminal_with(&self, hook: &str, adapter: &str) -> Terminal {
        Hook { window: self.clone(), expression: hook.into(), adapter: Some(adapter.into()) }.into()
    }
}

impl From<Hook> for Terminal {
    fn from(hook: Hook) -> Self {
        Self { context: hook.window.context.clone(), place: Place::Page(Box::new(hook)) }
    }
}

static USE_TERMINAL: LazyLock<String> =
    LazyLock::new(|| pristine::script("", &[SOURCES], "return useTerminal;"));

/// An expression for `value`. Nothing of it is read as code.
pub(super) fn literal(value: &Value) -> String {
    format!("JSON.parse({})", Value::from(value.to_string()))
}

impl Hook {
    async fn ask<T: DeserializeOwned>(
        &self,
        request: Value,
        deadline: Deadline,
    ) -> Result<Answer<T>, Error> {
        let (hook, adapter) = (enclosed(&self.expression), self.adapter.as_deref().map(enclosed));
        let code = format!(
            "{}({}, async () => {hook}, {})",
            *USE_TERMINAL,
            literal(&request),
            adapter.as_deref().unwrap_or("null"),
        );
        match self.window.evaluate(&code, deadline).await {
            Err(error) if page_is_changing(&error) => {
                Ok(Answer::Missing("the page is loading".into()))
            }
            answer => answer,
        }
    }

    pub(super) async fn read(
        &self,
        detail: Detail,
        deadline: Deadline,
    ) -> Result<Answer<Screen>, Error> {
        Ok(self.ask::<Reading>(json!({ "read": detail }), deadline).await?.map(Screen::from))
    }

    /// Looks until the terminal is there and `look` is ready.
    pub(super) async fn until<T, F>(
        &self,
        deadline: Deadline,
        look: impl Fn() -> F,
    ) -> Result<T, Error>
    where
        F: Future<Output = Result<Answer<Seen<T>>, Error>>,
    {
        let missing = Mutex::new(None);
        let look = || async {
            let answer = look().await?;
            let mut missing = missing.lock().unwrap();
            *missing = None;
            match answer {
                Answer::Value(seen) => Ok(seen),
                Answer::Misuse(problem) => {
                    Err(Error::misuse(problem, "`terminal_with` takes an adapter"))
                }
                Answer::Missing(why) => {
                    *missing = Some(format!("`{}`: {why}", excerpt(&self.expression)));
                    Ok(Seen::Waiting(why))
                }
            }
        };
        let result = deadline.poll(look).await;
        result.map_err(|error| match (error.kind(), missing.into_inner().unwrap()) {
            (ErrorKind::Timeout { .. }, Some(seen)) => ErrorKind::MissingHook { seen }.into(),
            _ => error,
        })
    }

    /// Once: a terminal that is missing has not been told.
    async fn tell(&self, request: Value, deadline: Deadline) -> Result<(), Error> {
        let look = || async { Ok(self.ask(request.clone(), deadline).await?.map(Seen::Ready)) };
        self.until(deadline, look).await
    }

    pub(super) async fn focused(&self, deadline: Deadline) -> Result<&Window, Error> {
        self.tell(json!({ "focus": true }), deadline).await.map(|()| &self.window)
    }

    pub(super) async fn paste(&self, text: &str, deadline: Deadline) -> Result<(), Error> {
        self.tell(json!({ "paste": text }), deadline).await
    }

    /// To so many rows above the bottom.
    pub(super) async fn scroll(&self, rows: usize, deadline: Deadline) -> Result<(), Error> {
        self.tell(json!({ "scroll": rows }), deadline).await
    }
}
