//! Our side of the channel: the commands that wait for the page, and the answers to its requests.
//!
//! | Request | Answer |
//! |---|---|
//! | `POST /ready` | the document's number and the monitor's settings; 409 to another window |
//! | `GET /commands?NUMBER` | the oldest that has not started; 204 at once if none; 409 to an old document |
//! | `GET /control-tick` | 204, after a short pause that a new command ends |
//! | `POST /started` | 204 if the command may run; 410 if its caller has given up |
//! | `POST /results` | the same |
//! | `POST /console` | 204 |
//! | `POST /dialog` | the test's reply; 204 after a while with none, and the page asks again |

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{Request, StatusCode};
use hyper::body::Bytes;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::{Notify, oneshot};

use super::dialogs::Dialogs;
use crate::engine::init::InitScripts;
use crate::error::{Error, ErrorKind, excerpt, hint};
use crate::protocol::json;
use crate::protocol::server::{self, Reply};
use crate::wait::Seen;

/// The page's own timers would crawl in a hidden window.
const TICK: Duration = Duration::from_millis(50);

type Listener = Box<dyn FnMut(&str, &Value) + Send>;

pub(crate) struct Exchange {
    /// The label of the one window that is driven.
    window: String,
    state: Mutex<State>,
    queued: Notify,
    listener: Mutex<Option<Listener>>,
    pub(super) dialogs: Dialogs,
}

#[derive(Default)]
struct State {
    /// The current document's. The first has 1.
    number: u64,
    document: Document,
    other_windows: BTreeSet<String>,
    monitor: Value,
    last_id: u64,
    waiting: BTreeMap<u64, Waiting>,
    closed: bool,
}

struct Waiting {
    command: Value,
    has_started: bool,
    /// Dropped unanswered if its document goes.
    answer: oneshot::Sender<Value>,
}

#[derive(Clone, Default, Deserialize)]
pub(super) struct Document {
    label: String,
    pub href: String,
    pub agent: String,
}

#[derive(Deserialize)]
struct Report {
    document: u64,
    id: u64,
    #[serde(default)]
    answer: Value,
}

impl Exchange {
    pub(super) fn new(window: &str) -> Self {
        let (state, queued, listener, dialogs) = Default::default();
        Self { window: window.to_owned(), state, queued, listener, dialogs }
    }

    pub(in crate::engine) fn hear_console(&self, listener: Listener) {
        *self.listener.lock().unwrap() = Some(listener);
    }

    /// For every later document.
    pub(in crate::engine) fn keep_monitor(&self, settings: Value) {
        self.state.lock().unwrap().monitor = settings;
    }

    pub(super) fn document(&self) -> Document {
        self.state.lock().unwrap().document.clone()
    }

    pub(super) fn joined(&self, variable: &str, init: &InitScripts) -> Seen<()> {
        let or_else =
            if init.is_empty() { "" } else { "; an init script with a syntax error stops it too" };
        let State { number, other_windows, .. } = &*self.state.lock().unwrap();
        Seen::Waiting(match (number, other_windows.is_empty()) {
            (1.., _) => return Seen::Ready(()),
            (_, true) => format!(
                "the app runs, but no page has called{}",
                hint(format_args!(
                    "each page must run the script in the file that {variable} names, and its CSP must allow `connect-src http://127.0.0.1:*`{or_else}"
                ))
            ),
            (_, false) => format!(
                "no window is labelled {:?}; there are {}{}",
                self.window,
                excerpt(format_args!("{:?}", Vec::from_iter(other_windows))),
                hint("name one in `[app] window`")
            ),
        })
    }

    /// The app has exited.
    pub(super) fn close(&self) {
        let state = &mut *self.state.lock().unwrap();
        state.closed = true;
        state.waiting.clear();
    }

    /// Has the page run `command`. If this is dropped before the page has begun, it never will.
    pub(in crate::engine) async fn ask(&self, command: Value) -> Result<Value, Error> {
        struct Withdraw<'a>(&'a Exchange, u64);
        impl Drop for Withdraw<'_> {
            fn drop(&mut self) {
                self.0.state.lock().unwrap().waiting.remove(&self.1);
            }
        }

        let (answer, answered) = oneshot::channel();
        let _if_abandoned = {
            let state = &mut *self.state.lock().unwrap();
            if state.closed {
                return Err(ErrorKind::PageGone.into());
            }
            state.last_id += 1;
            state.waiting.insert(state.last_id, Waiting { command, has_started: false, answer });
            Withdraw(self, state.last_id)
        };
        self.queued.notify_waiters();
        answered.await.map_err(|_| ErrorKind::PageGone.into())
    }

    pub(super) async fn answer(self: Arc<Self>, request: Request<Bytes>) -> Reply {
        let reply = match (request.method().as_str(), request.uri().path()) {
            ("POST", "/ready") => read(&request).map(|document| self.ready(document)),
            ("GET", "/commands") => {
                request.uri().query().and_then(|it| it.parse().ok()).map(|it| self.next(it))
            }
            ("GET", "/control-tick") => {
                let queued = self.queued.notified();
                if self.state.lock().unwrap().waiting.values().all(|it| it.has_started) {
                    let _ = tokio::time::timeout(TICK, queued).await;
                }
                Some(server::empty(StatusCode::NO_CONTENT))
            }
            ("POST", "/started") => read(&request).map(|report| granted(self.start(&report))),
            ("POST", "/results") => read(&request).map(|report| granted(self.finish(report))),
            ("POST", "/console") => read::<Vec<Value>>(&request).map(|messages| {
                if let Some(listener) = &mut *self.listener.lock().unwrap() {
                    for message in messages {
                        listener("Console.messageAdded", &json!({ "message": message }));
                    }
                }
                granted(true)
            }),
            ("POST", "/dialog") => match read(&request) {
                Some(question) => Some(match self.dialogs.hold(question).await {
                    Some(reply) => server::json(StatusCode::OK, &reply),
                    None => server::empty(StatusCode::NO_CONTENT),
                }),
                None => None,
            },
            _ => Some(server::empty(StatusCode::NOT_FOUND)),
        };
        reply.unwrap_or_else(|| server::empty(StatusCode::BAD_REQUEST))
    }

    fn ready(&self, document: Document) -> Reply {
        let state = &mut *self.state.lock().unwrap();
        if document.label != self.window {
            if state.number == 0 {
                state.other_windows.insert(document.label);
            }
            return server::empty(StatusCode::CONFLICT);
        }
        // What the old document began may have had its effect, and must not run again.
        state.waiting.retain(|_, waiting| !waiting.has_started);
        (state.number, state.document) = (state.number + 1, document);
        server::json(StatusCode::OK, &json!({ "document": state.number, "monitor": state.monitor }))
    }

    /// It stays in the queue until it starts, because this answer may meet an unloading page.
    fn next(&self, document: u64) -> Reply {
        let state = self.state.lock().unwrap();
        match state.waiting.iter().find(|(_, waiting)| !waiting.has_started) {
            _ if document != state.number => server::empty(StatusCode::CONFLICT),
            Some((id, Waiting { command, .. })) => {
                server::json(StatusCode::OK, &json!({ "id": id, "command": command }))
            }
            None => server::empty(StatusCode::NO_CONTENT),
        }
    }

    fn start(&self, report: &Report) -> bool {
        let state = &mut *self.state.lock().unwrap();
        let waiting = state.waiting.get_mut(&report.id).filter(|_| report.document == state.number);
        waiting.is_some_and(|waiting| !std::mem::replace(&mut waiting.has_started, true))
    }

    fn finish(&self, Report { document, id, answer }: Report) -> bool {
        let state = &mut *self.state.lock().unwrap();
        let waiting = (document == state.number).then(|| state.waiting.remove(&id)).flatten();
        waiting.is_some_and(|waiting| waiting.answer.send(answer).is_ok())
    }
}

fn read<T: DeserializeOwned>(request: &Request<Bytes>) -> Option<T> {
    json::parse(str::from_utf8(request.body()).ok()?).ok()
}

fn granted(yes: bool) -> Reply {
    server::empty(if yes { StatusCode::NO_CONTENT } else { StatusCode::GONE })
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    /// Each is answered at once, or this panics.
    fn call(exchange: &Arc<Exchange>, line: &str, body: Value) -> (u16, Value) {
        let (method, path) = line.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(path).body(body.to_string().into());
        let reply = exchange.clone().answer(request.unwrap()).now_or_never().unwrap();
        (reply.status().as_u16(), serde_json::from_slice(reply.body()).unwrap_or_default())
    }

    fn ready(exchange: &Arc<Exchange>, label: &str) -> u16 {
        call(exchange, "POST /ready", json!({ "label": label, "href": "", "agent": "" })).0
    }

    #[test]
    fn a_command_that_was_given_up_on_may_not_start_even_if_the_page_has_fetched_it() {
        let exchange = Arc::new(Exchange::new("main"));
        assert_eq!((ready(&exchange, "side"), ready(&exchange, "main")), (409, 200));
        assert_eq!(call(&exchange, "GET /commands?1", json!(null)).0, 204);
        let mut asked = Box::pin(exchange.ask(json!("late")));
        assert!((&mut asked).now_or_never().is_none());
        assert_eq!(call(&exchange, "GET /control-tick", json!(null)).0, 204);
        assert_eq!(call(&exchange, "GET /commands?1", json!(null)).1["command"], "late");
        drop(asked);
        assert_eq!(call(&exchange, "POST /started", json!({ "document": 1, "id": 1 })).0, 410);
        assert_eq!(call(&exchange, "GET /commands?1", json!(null)).0, 204);
        assert_eq!(call(&exchange, "POST /started", json!({ "id": "1" })).0, 400);
    }

    #[test]
    fn a_new_document_gets_what_had_not_started_and_nothing_runs_twice() {
        let exchange = Arc::new(Exchange::new("main"));
        ready(&exchange, "main");
        let [mut first, mut second] = ["a", "b"].map(|name| Box::pin(exchange.ask(json!(name))));
        assert!((&mut first).now_or_never().is_none() && (&mut second).now_or_never().is_none());
        let report = |path, document: u64, id: u64| {
            call(&exchange, path, json!({ "document": document, "id": id, "answer": "done" })).0
        };
        assert_eq!([report("POST /started", 1, 1), report("POST /started", 1, 1)], [204, 410]);

        ready(&exchange, "main");
        assert!(matches!(first.now_or_never().unwrap().unwrap_err().kind(), ErrorKind::PageGone));
        assert_eq!(call(&exchange, "GET /commands?1", json!(null)).0, 409);
        assert_eq!(report("POST /started", 1, 2), 410);
        assert_eq!(call(&exchange, "GET /commands?2", json!(null)).1["command"], "b");
        assert_eq!([report("POST /started", 2, 2), report("POST /results", 2, 2)], [204, 204]);
        assert_eq!(second.now_or_never().unwrap().unwrap(), "done");
    }
}
