//! One window's own session with the plugin, for our calls, its console and its monitor.
//!
//! Only scripts that return at once are sent. The plugin would wait half a minute for one whose
//! page has gone, and hold up every later command. Each answer brings what the page has logged.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, UNIX_EPOCH};

use serde::Deserialize;
use serde_json::{Value, json};

use super::Plugin;
use crate::engine::backend::Call;
use crate::engine::session::window_is_gone;
use crate::engine::webdriver::status;
use crate::error::{Error, ErrorKind};
use crate::protocol;
use crate::protocol::webdriver::Client;
use crate::wait::{Deadline, Seen};

const HANDLE: &str = "window['native-e2e embedded']";

/// The plugin's server takes no larger body.
const LARGEST_REQUEST: usize = 2 << 20;

/// Most calls have ended by the next request, and the others wait for a frame.
const ANSWER_INTERVAL: Duration = Duration::from_millis(2);

/// How long a page may wait until we hear that it needs a mock's or a route's answer.
const QUESTION_INTERVAL: Duration = Duration::from_millis(20);

type Listener = Box<dyn FnMut(&str, &Value) + Send>;

#[derive(Default)]
pub(crate) struct Wire {
    /// The first is made before its app starts, and before anyone knows which window it is for.
    window: OnceLock<(Arc<Plugin>, String)>,
    listener: Mutex<Option<Listener>>,
    /// The monitor's settings, and how often they have changed.
    monitor: Mutex<(Value, u64)>,
    line: tokio::sync::Mutex<Line>,
    tickets: AtomicU64,
    is_polled: AtomicBool,
}

#[derive(Default)]
struct Line {
    client: Option<Client>,
    stream: String,
    heard: usize,
}

/// What `link.js` answers.
#[derive(Deserialize)]
struct Reply {
    stream: String,
    first: usize,
    messages: Vec<Value>,
    /// If not, it lacks the monitor's settings or was behind a dialog, and has started no call.
    is_current: bool,
    has_call: bool,
    answer: Option<String>,
}

impl Wire {
    pub(super) fn connect_to(&self, plugin: Arc<Plugin>, label: String) {
        self.window.get_or_init(|| (plugin, label));
    }

    pub(in crate::engine) fn hear_console(&self, listener: Listener) {
        *self.listener.lock().unwrap() = Some(listener);
    }

    /// The page gets them with the next request.
    pub(in crate::engine) fn keep_monitor(&self, settings: Value) {
        let monitor = &mut *self.monitor.lock().unwrap();
        *monitor = (settings, monitor.1 + 1);
    }

    pub(super) fn monitor(&self) -> Value {
        self.monitor.lock().unwrap().0.clone()
    }

    /// Returns once the page has the monitor's settings, and the listener all that it has logged.
    pub(in crate::engine) async fn catch_up(&self) -> Result<(), Error> {
        self.exchange(None, None).await.map(drop)
    }

    /// Hears the page until its window or its app has gone. The page cannot call us.
    pub(in crate::engine) fn keep_polling(self: &Arc<Self>) {
        if self.is_polled.swap(true, Ordering::Relaxed) {
            return;
        }
        let wire = self.clone();
        tokio::spawn(async move {
            while wire.window.get().is_none_or(|(plugin, _)| plugin.still_runs().is_ok())
                && !wire.catch_up().await.is_err_and(|error| window_is_gone(&error))
            {
                tokio::time::sleep(QUESTION_INTERVAL).await;
            }
        });
    }

    /// Starts a call whose answer nobody needs.
    pub(in crate::engine) async fn tell(&self, call: Call<'_>) -> Result<(), Error> {
        self.exchange(Some(&call), None).await.map(drop)
    }

    pub(super) async fn ask(&self, call: Call<'_>) -> Result<String, Error> {
        let ticket = Some(self.tickets.fetch_add(1, Ordering::Relaxed));
        self.exchange(Some(&call), ticket).await?;
        let look = || async {
            match self.exchange(None, ticket).await? {
                Reply { answer: Some(answer), .. } => Ok(Seen::Ready(answer)),
                Reply { has_call: true, .. } => Ok(Seen::Waiting(String::new())),
                _ => Err(ErrorKind::PageGone.into()),
            }
        };
        // Every caller has a deadline of its own.
        Deadline::after(Duration::MAX).poll_every(ANSWER_INTERVAL, look).await
    }

    async fn exchange(&self, call: Option<&Call<'_>>, ticket: Option<u64>) -> Result<Reply, Error> {
        let (plugin, label) = self.window.get().ok_or(ErrorKind::PageGone)?;
        let line = &mut *self.line.lock().await;
        let code = call.map_or("undefined", |call| call.code);
        let call =
            call.map(|call| json!({ "name": call.function, "input": call.input.to_string() }));
        let (mut needs_monitor, mut needs_scripts) = (false, false);
        loop {
            let (monitor, revision) = {
                let (monitor, revision) = &*self.monitor.lock().unwrap();
                (needs_monitor.then(|| monitor.clone()), *revision)
            };
            let sent = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() * 1000.0;
            let request = json!({
                "stream": line.stream, "heard": line.heard, "revision": revision, "monitor": monitor,
                "call": call, "ticket": ticket, "sent": sent,
            });
            let join = needs_scripts.then(|| {
                "const $request = arguments[0];".to_owned()
                    + &plugin.script("JSON.parse($request).monitor")
            });
            let script = join.unwrap_or_default()
                + &format!("return {HANDLE} ? {HANDLE}(arguments[0], {code}) : null");
            let reply = match line.execute(plugin, label, &script, request.to_string()).await {
                Ok(Value::String(reply)) => reply,
                Ok(_) => {
                    (needs_monitor, needs_scripts) = (true, true);
                    continue;
                }
                Err(error) => return Err(explain(error, plugin, label).await),
            };
            let mut reply: Reply = protocol::json::parse(&reply)
                .map_err(|error| ErrorKind::Inspector { problem: error.to_string() })?;
            self.hear(line, &mut reply);
            // An answer is given only once.
            if reply.is_current || reply.answer.is_some() {
                return Ok(reply);
            }
            needs_monitor = true;
        }
    }

    /// The page keeps each message until we say that it has arrived, so a request can be given up.
    fn hear(&self, line: &mut Line, reply: &mut Reply) {
        if line.stream != reply.stream {
            (line.stream, line.heard) = (reply.stream.clone(), reply.first);
        }
        let known = line.heard.saturating_sub(reply.first);
        line.heard = line.heard.max(reply.first + reply.messages.len());
        if let Some(listener) = &mut *self.listener.lock().unwrap() {
            for message in reply.messages.drain(..).skip(known) {
                listener("Console.messageAdded", &json!({ "message": message }));
            }
        }
    }
}

impl Line {
    async fn execute(
        &mut self,
        plugin: &Plugin,
        label: &str,
        script: &str,
        request: String,
    ) -> Result<Value, Error> {
        plugin.still_runs()?;
        let body = json!({ "script": script, "args": [request] });
        if body.to_string().len() > LARGEST_REQUEST {
            let problem = "the app's WebDriver plugin takes at most 2 MiB in one request";
            return Err(Error::misuse(problem, "send less at once, or use smaller mocks"));
        }
        let client = match &self.client {
            Some(client) => client.clone(),
            None => {
                let client = plugin.open_session(Deadline::after(Duration::MAX)).await?.client;
                client.switch_to(label).await?;
                self.client.insert(client).clone()
            }
        };
        Ok(client.post("execute/sync", body).await?)
    }
}

/// The plugin calls all that befalls a script an error in it.
async fn explain(error: Error, plugin: &Plugin, label: &str) -> Error {
    let closed = || ErrorKind::WindowClosed { label: label.into() }.into();
    // Ours catch what they throw, so this is a test's own code that does not parse. WKWebView
    // does not say more than the second.
    let message = error.to_string();
    let at = message.find("SyntaxError").or_else(|| message.find("A JavaScript exception"));
    match (status(&error), at) {
        (Some("no such window"), _) => closed(),
        (Some("javascript error"), Some(at)) => {
            ErrorKind::Script { message: message[at..].into() }.into()
        }
        (Some(_), _) => match plugin.labels().await {
            Ok(open) if !open.iter().any(|open| open == label) => closed(),
            _ => ErrorKind::PageGone.into(),
        },
        (None, _) => plugin.or_its_exit(error).await,
    }
}
