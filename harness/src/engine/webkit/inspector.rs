//! WebKit's inspector, for the page in one window.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::router::{Command, Router};
use crate::error::{Error, ErrorKind};
use crate::process::port::OwnedPort;
use crate::protocol::connection::Connection;
use crate::protocol::unread::ConsoleEvent;
use crate::wait::Deadline;

/// A page's last events take a longer way than the news that it has closed, and nothing ends them.
const LAST_EVENTS: Duration = Duration::from_millis(500);

/// WebKit never answers for a promise whose document has gone, so we ask this often whether it has.
const STILL_THERE: Duration = Duration::from_millis(50);

/// It follows the page through reloads, and from one web process to the next.
///
/// It can be used before it has connected. Everything takes effect in the order of the calls, and
/// a reply comes after all the events that the page sent before it.
#[derive(Clone)]
pub(crate) struct Inspector {
    connection: Connection<Router>,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    is_set_up: Arc<AtomicBool>,
    has_closed: AtomicBool,
    /// The id of the page's `window`, which may be of an earlier document.
    global: Mutex<Value>,
}

impl Inspector {
    pub(crate) fn open(port: OwnedPort, path: String) -> Self {
        let router = Router::new();
        let state = Arc::new(State { is_set_up: router.is_set_up.clone(), ..State::default() });
        Self { connection: Connection::open(port, path, router), state }
    }

    /// Has `listener` called with the method and the parameters of each event from now on. It is
    /// dropped when the connection ends.
    #[cfg(feature = "devtools")]
    pub(crate) fn subscribe(&self, listener: impl FnMut(&str, &Value) + Send + 'static) {
        self.connection.with(|it| it.listeners.push(Box::new(listener)));
    }

    /// Has `listener` told of each event from now on, with what the page logs left unparsed.
    pub(crate) fn hear_console(&self, listener: impl Fn(ConsoleEvent) + Send + 'static) {
        self.connection.with(|it| it.console = Some(Box::new(listener)));
    }

    /// Sends a command that sets something up, now and to each later web process before the page
    /// runs there. It takes the place of an earlier one with the same method.
    pub(crate) fn keep(&self, method: &str, params: Value) {
        let command = Command { method: method.to_owned(), params };
        self.connection.with(|it| it.keep(command));
    }

    /// Says whether later web processes get `method`, and sends nothing now.
    #[cfg_attr(not(feature = "devtools"), expect(dead_code))]
    pub(crate) fn keep_for_later(&self, method: &str, is_kept: bool) {
        let method = method.to_owned();
        self.connection.with(move |it| it.keep_for_later(method, is_kept));
    }

    /// Sends a command, whether or not its reply is awaited.
    pub(crate) fn send(
        &self,
        method: &str,
        params: Value,
        deadline: Deadline,
    ) -> impl Future<Output = Result<Value, Error>> + use<> {
        self.connection.command(method, deadline, |it, method, answer| {
            it.send(Command { method, params }, answer)
        })
    }

    /// Sends a command to one web process, which may still be loading its page, and ignores the reply.
    pub(crate) fn tell_target(&self, target: String, method: &str, params: Value) {
        let command = Command { method: method.to_owned(), params };
        self.connection.with(move |it| it.tell_target(&target, &command));
    }

    /// Evaluates `promise` once, and gives the reply with its value. It has no time limit.
    ///
    /// `Runtime.evaluate` cannot await, and a second command might find the page in a dialog.
    pub(crate) async fn await_value(&self, promise: &str) -> Result<Value, Error> {
        let ask = |method, params| self.send(method, params, Deadline::after(Duration::MAX));
        // A new web process numbers its objects from the start, so an old id may name anything.
        let function =
            format!("async function () {{ return this === top ? await {promise} : null }}");
        let mut global = self.state.global.lock().unwrap().clone();
        for is_fresh in [false, true] {
            if is_fresh {
                let mut found = ask("Runtime.evaluate", json!({ "expression": "window" })).await?;
                global = found["result"]["objectId"].take();
                self.state.global.lock().unwrap().clone_from(&global);
            }
            let call = |function: &str| {
                let call = json!({
                    "objectId": global, "functionDeclaration": function, "awaitPromise": true,
                    "returnByValue": true,
                });
                ask("Runtime.callFunctionOn", call)
            };
            let mut answer = pin!(call(&function));
            let answer = loop {
                let is_there = async {
                    tokio::time::sleep(STILL_THERE).await;
                    call("async () => {}").await
                };
                tokio::select! {
                    biased;
                    answer = &mut answer => break answer,
                    is_there = is_there => drop(is_there?),
                }
            };
            match answer {
                // It was not run.
                Err(error) if matches!(error.kind(), ErrorKind::Inspector { .. }) => {}
                Ok(reply) if reply["result"]["subtype"] == "null" => {}
                answer => return answer,
            }
        }
        Err(ErrorKind::PageGone.into())
    }

    /// Whether the app has queued the first commands for the web process, or never will.
    pub(super) fn is_set_up(&self) -> bool {
        self.state.is_set_up.load(Ordering::Relaxed) || self.connection.has_ended()
    }

    /// For a window that has closed. WebKit leaves its socket open.
    pub(crate) fn close(self) {
        self.state.has_closed.store(true, Ordering::Relaxed);
        tokio::spawn(async move {
            tokio::time::sleep(LAST_EVENTS).await;
            self.hang_up();
        });
    }

    pub(crate) fn is_working(&self) -> bool {
        !self.has_closed() && !self.connection.has_ended()
    }

    /// Whether its window has closed.
    pub(crate) fn has_closed(&self) -> bool {
        self.state.has_closed.load(Ordering::Relaxed)
    }

    /// Ends the connection after the events that have arrived.
    pub(crate) fn hang_up(&self) {
        self.connection.hang_up();
    }
}
