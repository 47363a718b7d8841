//! Mocks whose answers a closure of the test's gives.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::ipc::Answer;
use super::mock::{LARGEST, Mock};
use crate::app::launch::Launch;
use crate::app::window::Window;
use crate::context::Boxed;
use crate::context::action::Action;
use crate::error::excerpt;

/// The one field of an object that stands for raw bytes. `page/monitor.js` knows it too.
const BYTES: &str = "native-e2e bytes";

/// One call of a command that [`Window::mock_invoke_with`] answers.
#[non_exhaustive]
pub struct MockCall {
    /// As [`IpcCall::args`](crate::IpcCall::args) has them, but whole however large they are.
    pub args: Value,
    steps: UnboundedSender<Step>,
}

/// A Tauri `Channel` among a call's arguments. [`MockCall::channel`] gives it.
///
/// It can be kept, to send more after the call has been answered.
#[derive(Clone)]
pub struct MockChannel {
    id: u64,
    steps: UnboundedSender<Step>,
}

/// What a closure does for one call, in order.
enum Step {
    Wait(Boxed<()>),
    Tell(News),
}

/// Values are JSON text.
pub(super) enum News {
    Message { channel: u64, json: String },
    Answer(Answer),
}

impl MockCall {
    /// The channel that the page passed as the argument `name`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.mock_invoke_with("download", |call| {
    ///     call.channel("onEvent").send(json!({ "percent": 100 }));
    ///     Ok(json!(null))
    /// })
    /// .await
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// If that argument is no channel.
    #[track_caller]
    pub fn channel(&self, name: &str) -> MockChannel {
        let id =
            self.args[name].as_str().and_then(|it| it.strip_prefix("__CHANNEL__:")?.parse().ok());
        let Some(id) = id else {
            panic!("the argument {name:?} is no channel; the call has {}", excerpt(&self.args))
        };
        MockChannel { id, steps: self.steps.clone() }
    }

    /// A value that reaches the page as an `ArrayBuffer`, as a `tauri::ipc::Response` does. It must
    /// be a whole answer or a whole message, and not a part of one.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.mock_invoke_with("plugin:fs|read_text_file", |call| Ok(call.bytes("# Title"))).await
    /// # }
    /// ```
    pub fn bytes(&self, bytes: impl AsRef<[u8]>) -> Value {
        json!({ BYTES: BASE64_STANDARD.encode(bytes) })
    }

    /// Puts off this call's later messages and its answer by so much real time. It returns at once,
    /// so other calls do not wait.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.mock_invoke_with("search", |call| {
    ///     call.delay(std::time::Duration::from_millis(300));
    ///     Ok(json!([]))
    /// })
    /// .await
    /// # }
    /// ```
    pub fn delay(&self, delay: Duration) {
        self.hold_until(async move { tokio::time::sleep(delay).await });
    }

    /// Like [`delay`](Self::delay), but until `future` has ended. With it a test can look at the
    /// page while the call is under way.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let saved = std::sync::Arc::new(tokio::sync::Notify::new());
    /// let waiting = saved.clone();
    /// app.mock_invoke_with("save", move |call| {
    ///     call.hold_until(waiting.clone().notified_owned());
    ///     Ok(json!(null))
    /// })
    /// .await?;
    /// app.role("button", "Save").click().await?;
    /// app.test_id("status").expect_text("Saving").await?;
    /// saved.notify_one();
    /// # Ok(()) }
    /// ```
    pub fn hold_until(&self, future: impl Future + Send + 'static) {
        let _ = self.steps.send(Step::Wait(Box::pin(async move { drop(future.await) })));
    }
}

impl MockChannel {
    /// Sends the page a message. Messages arrive in order, and are lost once the page has gone.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(channel: native_e2e::MockChannel) -> Result {
    /// channel.send(json!({ "percent": 50 }));
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If the message is not JSON, is over 4 MiB, or has [`bytes`](MockCall::bytes) as a part.
    #[track_caller]
    pub fn send(&self, message: impl Serialize) {
        let json = as_json(message).unwrap_or_else(|problem| panic!("the message {problem}"));
        let _ = self.steps.send(Step::Tell(News::Message { channel: self.id, json }));
    }
}

impl fmt::Debug for MockCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MockCall").field("args", &self.args).finish_non_exhaustive()
    }
}

impl fmt::Debug for MockChannel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MockChannel").field(&self.id).finish()
    }
}

fn as_json(value: impl Serialize) -> Result<String, String> {
    match serde_json::to_string(&value) {
        Ok(json) if json.len() > LARGEST => Err(format!("is over {} MiB", LARGEST >> 20)),
        Ok(json) if json.rfind(&format!("{{\"{BYTES}\":")).is_some_and(|at| at > 0) => {
            Err("has raw bytes inside it, which Tauri sends only by themselves".into())
        }
        json => json.map_err(|error| format!("is not JSON: {error}")),
    }
}

/// The closure, on a thread of its own: it gets the calls in order, and stalls nothing if it blocks.
#[derive(Debug)]
pub(super) struct Handler(mpsc::Sender<MockCall>);

impl Handler {
    fn start(
        command: &str,
        mut answer: impl FnMut(&MockCall) -> Result<Value, Value> + Send + 'static,
    ) -> Self {
        let (calls, inbox) = mpsc::channel::<MockCall>();
        let serve = move || {
            for call in inbox {
                let written = |value| as_json(value).unwrap_or_else(|it| panic!("the answer {it}"));
                // The worker's hook has heard a panic, and fails the test with it.
                let given =
                    catch_unwind(AssertUnwindSafe(|| answer(&call).map(written).map_err(written)));
                let given = given.unwrap_or_else(|_| Err(r#""the mock has panicked""#.into()));
                let _ = call.steps.send(Step::Tell(News::Answer(given)));
            }
        };
        let thread = std::thread::Builder::new().name(format!("mock {command:?}"));
        thread.spawn(serve).expect("a thread can be started");
        Self(calls)
    }

    pub(super) fn call(&self, args: Value) -> Replies {
        let (steps, replies) = unbounded_channel();
        let _ = self.0.send(MockCall { args, steps });
        Replies(replies)
    }
}

/// What the page is to hear of one call.
pub(super) struct Replies(UnboundedReceiver<Step>);

impl Replies {
    pub(super) async fn next(&mut self) -> Option<News> {
        loop {
            match self.0.recv().await? {
                Step::Wait(wait) => wait.await,
                Step::Tell(news) => return Some(news),
            }
        }
    }

    /// For the test's own `invoke`, which reads raw bytes as numbers.
    pub(super) async fn answer(mut self) -> Option<Answer> {
        let numbers = |json: String| {
            let value = json.contains(BYTES).then(|| json.parse::<Value>().ok()).flatten();
            let bytes = value.and_then(|it| BASE64_STANDARD.decode(it[BYTES].as_str()?).ok());
            bytes.map_or(json, |bytes| json!(bytes).to_string())
        };
        loop {
            if let News::Answer(answer) = self.next().await? {
                return Some(answer.map(numbers));
            }
        }
    }
}

impl Window {
    /// Like [`mock_invoke`](Self::mock_invoke), but `answer` is asked for each call. An `Err` rejects
    /// the call. The [`MockCall`] has the arguments, and can answer late, with raw bytes or over a
    /// channel.
    ///
    /// The closure gets one call at a time, in order, on a thread of its own. If it panics, the call
    /// is rejected and the test fails.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let mut attempts = 0;
    /// app.mock_invoke_with("search", move |call| {
    ///     attempts += 1;
    ///     if attempts == 1 { Err(json!("busy")) } else { Ok(json!([call.args["query"]])) }
    /// })
    /// .await
    /// # }
    /// ```
    #[track_caller]
    pub fn mock_invoke_with(
        &self,
        command: &str,
        answer: impl FnMut(&MockCall) -> Result<Value, Value> + Send + 'static,
    ) -> Action<()> {
        self.set_mock(Mock::with_handler(command, Handler::start(command, answer)))
    }
}

impl Launch {
    /// Like [`mock_invoke`](Self::mock_invoke), but `answer` is asked for each call, as in
    /// [`Window::mock_invoke_with`].
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let launch = t.app().mock_invoke_with("setting", |call| Ok(json!(call.args["name"] == "dark")));
    /// let app = launch.launch().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn mock_invoke_with(
        mut self,
        command: &str,
        answer: impl FnMut(&MockCall) -> Result<Value, Value> + Send + 'static,
    ) -> Self {
        self.options.mocks.push(Mock::with_handler(command, Handler::start(command, answer)));
        self
    }
}
