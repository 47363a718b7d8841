//! Answering a page's commands in the backend's place.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use serde_json::{Value, json};

use super::handler::{Handler, News};
use super::ipc::Answer;
use crate::app::launch::Launch;
use crate::app::monitor::reply;
use crate::app::window::Window;
use crate::context::TestContext;
use crate::context::action::Action;
use crate::engine::inspected::Inspected;
use crate::error::{Error, ErrorKind};
use crate::protocol;
use crate::wait::Deadline;

/// How many bytes of JSON an answer may have. Every document gets a copy.
pub(super) const LARGEST: usize = 4 << 20;

#[derive(Debug)]
pub(in crate::app) struct Mock {
    command: String,
    ok: bool,
    json: serde_json::Result<String>,
    /// It answers in place of `json`.
    handler: Option<Handler>,
    at: &'static Location<'static>,
    used: AtomicBool,
}

impl Mock {
    #[track_caller]
    fn new(command: &str, ok: bool, answer: impl Serialize) -> Arc<Self> {
        let (command, json) = (command.to_owned(), serde_json::to_string(&answer));
        let (at, used) = (Location::caller(), AtomicBool::new(false));
        Arc::new(Self { command, ok, json, handler: None, at, used })
    }

    #[track_caller]
    pub(super) fn with_handler(command: &str, handler: Handler) -> Arc<Self> {
        let (command, json, handler) = (command.to_owned(), Ok(String::new()), Some(handler));
        let (at, used) = (Location::caller(), AtomicBool::new(false));
        Arc::new(Self { command, ok: true, json, handler, at, used })
    }

    /// A page has called it, with `args` as JSON text.
    pub(in crate::app) fn take_call(
        &self,
        context: &TestContext,
        page: &Inspected,
        id: u64,
        args: &str,
    ) {
        self.mark_used();
        let Some(handler) = &self.handler else { return };
        let mut replies = handler.call(protocol::json::parse(args).unwrap_or_else(|_| args.into()));
        let (context, page) = (context.clone(), page.clone());
        tokio::spawn(async move {
            while let Some(news) = replies.next().await {
                let news = match news {
                    News::Message { channel, json } => json!({ "channel": channel, "json": json }),
                    News::Answer(Ok(json)) => json!({ "to": id, "ok": true, "json": json }),
                    News::Answer(Err(json)) => json!({ "to": id, "ok": false, "json": json }),
                };
                reply(&context, &page, news).await;
            }
        });
    }

    pub(in crate::app) fn answer(&self) -> Result<Answer, Error> {
        let problem = match &self.json {
            Ok(json) if json.len() > LARGEST => format!("is over {} MiB", LARGEST >> 20),
            Ok(json) if self.ok => return Ok(Ok(json.clone())),
            Ok(json) => return Ok(Err(json.clone())),
            Err(error) => format!("is not JSON: {error}"),
        };
        Err(self.blame(Error::misuse(format_args!("its answer {problem}"), "")))
    }

    fn mark_used(&self) {
        self.used.store(true, Ordering::Relaxed);
    }

    pub(in crate::app) fn was_used(&self) -> bool {
        self.used.load(Ordering::Relaxed)
    }

    pub(in crate::app) fn unused(&self, called: BTreeSet<String>) -> Error {
        let (command, called) = (self.command.clone(), called.into_iter().collect());
        self.blame(ErrorKind::UnusedMock { command, called }.into())
    }

    pub(in crate::app) fn too_late(&self, window: &str) -> Error {
        self.blame(ErrorKind::MockTooLate { window: window.to_owned() }.into())
    }

    fn blame(&self, error: Error) -> Error {
        error.during(format_args!("mock {:?}", self.command), self.at)
    }
}

/// One window's.
#[derive(Default)]
pub(in crate::app) struct Mocks {
    /// The page knows each by its place here.
    pub ever: Vec<Arc<Mock>>,
    in_force: BTreeMap<String, usize>,
}

impl Mocks {
    pub(in crate::app) fn set(&mut self, mock: Arc<Mock>) {
        self.in_force.insert(mock.command.clone(), self.ever.len());
        self.ever.push(mock);
    }

    pub(in crate::app) fn any_in_force(&self) -> Option<&Mock> {
        self.in_force.values().next().map(|&id| &*self.ever[id])
    }

    pub(in crate::app) fn any_has_a_handler(&self) -> bool {
        self.ever.iter().any(|mock| mock.handler.is_some())
    }

    pub(crate) fn find(&self, command: &str) -> Option<Arc<Mock>> {
        self.in_force.get(command).map(|&id| self.ever[id].clone())
    }

    pub(in crate::app) fn for_page(&self) -> Vec<Value> {
        let describe = |(command, &id): (&String, &usize)| {
            let Mock { ok, json, handler, .. } = &*self.ever[id];
            let json = json.as_ref().ok().filter(|_| handler.is_none());
            json!({ "id": id, "command": command, "ok": ok, "json": json })
        };
        self.in_force.iter().map(describe).collect()
    }
}

impl Window {
    /// Answers each call of `command` from this window with `value`, until the app ends. The
    /// backend never sees those calls. The mock survives a reload, and replaces an earlier one.
    ///
    /// A mock that is never called fails the test when that ends. For a command that the page
    /// calls as it starts, or that any window may call, see [`Launch::mock_invoke`].
    ///
    /// A mock that you replace or remove before its first call also counts as never called. The
    /// test's own `invoke` gets the mock too. A plugin's commands have names such as
    /// `plugin:dialog|open`. The answer may be up to 4 MiB of JSON. For answers that differ or
    /// are not JSON, see [`mock_invoke_with`](Self::mock_invoke_with).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.mock_invoke("check_for_update", json!({ "version": "9.0" })).await?;
    /// app.role("button", "Check now").click().await?;
    /// app.test_id("update").expect_text("9.0").await
    /// # }
    /// ```
    #[track_caller]
    pub fn mock_invoke(&self, command: &str, value: impl Serialize) -> Action<()> {
        self.set_mock(Mock::new(command, true, value))
    }

    /// Like [`mock_invoke`](Self::mock_invoke), but the page's call is rejected with `error`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.mock_invoke_error("save", json!({ "message": "The disk is full" })).await?;
    /// app.role("button", "Save").click().await?;
    /// app.test_id("error").expect_text("The disk is full").await
    /// # }
    /// ```
    #[track_caller]
    pub fn mock_invoke_error(&self, command: &str, error: impl Serialize) -> Action<()> {
        self.set_mock(Mock::new(command, false, error))
    }

    /// Lets this window's calls of `command` reach the backend again. It fails if there is no mock.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.unmock_invoke("save").await?;
    /// app.role("button", "Try again").click().await
    /// # }
    /// ```
    #[track_caller]
    pub fn unmock_invoke(&self, command: &str) -> Action<()> {
        let (window, command) = (self.clone(), command.to_owned());
        self.context.action(format!("remove the mock of {command:?}"), move |deadline| async move {
            let monitor = window.monitor(deadline).await?;
            if monitor.record().mocks.in_force.remove(&command).is_none() {
                return Err(Error::misuse("this window has no such mock", ""));
            }
            window.page.session.health.guard(monitor.install(deadline)).await
        })
    }

    #[track_caller]
    pub(super) fn set_mock(&self, mock: Arc<Mock>) -> Action<()> {
        let window = self.clone();
        self.context.action(format!("mock {:?}", mock.command), move |deadline| async move {
            drop(mock.answer()?);
            let monitor = window.monitor(deadline).await?;
            monitor.record().mocks.set(mock);
            window.page.session.health.guard(monitor.install(deadline)).await
        })
    }

    /// What the page would get for `command`, if that is mocked.
    pub(super) async fn mocked_answer(
        &self,
        command: &str,
        args: &Value,
        deadline: Deadline,
    ) -> Result<Option<Answer>, Error> {
        // A test without mocks must not need the inspector.
        if !self.context.app_of(self).monitors.may_mock(command) {
            return Ok(None);
        }
        let monitor = self.monitor(deadline).await?;
        let Some(mock) = monitor.record().mocks.find(command) else { return Ok(None) };
        mock.mark_used();
        let Some(handler) = &mock.handler else { return mock.answer().map(Some) };
        // The page makes the same of no arguments.
        let replies = handler.call(if args.is_null() { json!({}) } else { args.clone() });
        deadline.limit("its mock has not answered", async { Ok(replies.answer().await) }).await
    }
}

impl Launch {
    /// Answers each call of `command` with `value`, in every window and from before its first
    /// script, also after a relaunch. Otherwise like [`Window::mock_invoke`].
    ///
    /// If a window starts before the mock is in place, the real command may have run, so the test
    /// fails with [`MockTooLate`](crate::ErrorKind::MockTooLate).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().mock_invoke("load_licence", json!({ "days_left": 0 })).launch().await?;
    /// app.test_id("banner").expect_text("Your trial has ended").await
    /// # }
    /// ```
    #[track_caller]
    pub fn mock_invoke(mut self, command: &str, value: impl Serialize) -> Self {
        self.options.mocks.push(Mock::new(command, true, value));
        self
    }

    /// Like [`mock_invoke`](Self::mock_invoke), but the page's call is rejected with `error`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().mock_invoke_error("load_licence", "offline").launch().await?;
    /// app.test_id("banner").expect_text("offline").await
    /// # }
    /// ```
    #[track_caller]
    pub fn mock_invoke_error(mut self, command: &str, error: impl Serialize) -> Self {
        self.options.mocks.push(Mock::new(command, false, error));
        self
    }
}
