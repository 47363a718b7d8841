//! The Chrome DevTools Protocol, for a whole browser. Its pages and workers are flat sessions on
//! the one connection.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::{Value, json};

use super::connection::{Answer, Connection, Incoming, Protocol, read};
use super::socket::End;
use super::unread::{self, ConsoleEvent};
use crate::error::{Error, decode};
use crate::process::port::OwnedPort;
use crate::wait::Deadline;

type Listener = Box<dyn FnMut(Option<&str>, &str, &Value) + Send>;

/// The sessions that a console takes in besides its own, each with the console's.
type Children = Arc<Mutex<BTreeMap<String, String>>>;

/// Where a method takes a `session`, `None` is the browser itself.
#[derive(Clone)]
pub(crate) struct Cdp {
    connection: Connection<Sessions>,
    children: Children,
}

/// A `Target.TargetInfo`.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Target {
    #[serde(rename = "targetId")]
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub url: String,
}

impl Cdp {
    /// `path` is that of the `webSocketDebuggerUrl` in `/json/version`.
    pub(crate) fn open(port: OwnedPort, path: String) -> Self {
        let sessions = Sessions::default();
        Self {
            children: sessions.children.clone(),
            connection: Connection::open(port, path, sessions),
        }
    }

    /// Has `listener` called with the session, the method and the parameters of each event from
    /// now on. It is dropped when the connection ends.
    pub(crate) fn subscribe(
        &self,
        listener: impl FnMut(Option<&str>, &str, &Value) + Send + 'static,
    ) {
        self.connection.with(|it| it.listeners.push(Box::new(listener)));
    }

    /// Has `listener` told of each event of `session` and of the sessions that it attaches. What
    /// their pages log is left unparsed, and goes to no other listener.
    pub(crate) fn hear_console(
        &self,
        session: &str,
        listener: impl Fn(ConsoleEvent) + Send + 'static,
    ) {
        let session = session.to_owned();
        self.connection.with(|it| drop(it.consoles.insert(session, Box::new(listener))));
    }

    /// The sessions whose events go to the console of `session`, besides that one.
    pub(crate) fn children_of(&self, session: &str) -> Vec<String> {
        let children = self.children.lock().unwrap();
        children.iter().filter(|(_, root)| *root == session).map(|it| it.0.clone()).collect()
    }

    /// Sends a command, whether or not its reply is awaited.
    pub(crate) fn send(
        &self,
        session: Option<&str>,
        method: &str,
        params: Value,
        deadline: Deadline,
    ) -> impl Future<Output = Result<Value, Error>> + use<> {
        let session = session.map(Into::into);
        self.connection.command(method, deadline, |it, method, answer| {
            it.send(session, &method, params, answer)
        })
    }

    /// Every page and worker, in no order.
    pub(crate) async fn targets(&self, deadline: Deadline) -> Result<Vec<Target>, Error> {
        let reply = self.send(None, "Target.getTargets", json!({}), deadline).await?;
        decode(&reply["targetInfos"].to_string())
    }
}

#[derive(Default)]
struct Sessions {
    outgoing: Vec<String>,
    last_id: u64,
    /// By id, each with its session.
    unanswered: BTreeMap<u64, (Option<String>, Answer)>,
    listeners: Vec<Listener>,
    /// By session.
    consoles: BTreeMap<String, unread::Listener>,
    children: Children,
}

impl Sessions {
    fn send(&mut self, session: Option<String>, method: &str, params: Value, answer: Answer) {
        self.last_id += 1;
        let mut message = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = &session {
            message["sessionId"] = session.as_str().into();
        }
        self.unanswered.insert(self.last_id, (session, answer));
        self.outgoing.push(message.to_string());
    }

    /// The console that `session` belongs to, with that one's own session.
    fn console_of(&self, session: &str) -> Option<(&String, &unread::Listener)> {
        let of_its_root =
            || self.consoles.get_key_value(self.children.lock().unwrap().get(session)?);
        self.consoles.get_key_value(session).or_else(of_its_root)
    }
}

impl Protocol for Sessions {
    fn outgoing(&mut self) -> Vec<String> {
        std::mem::take(&mut self.outgoing)
    }

    fn receive(&mut self, message: &str) -> Result<(), End> {
        if let Some((session, unread)) = unread::of_cdp(message)
            && let Some((_, console)) = self.console_of(session)
        {
            console(ConsoleEvent::Unread(unread));
            return Ok(());
        }
        let Incoming { id, session, error, result, method, mut params } = read(message)?;
        if let Some(id) = id {
            let Some((asked, answer)) = self.unanswered.remove(&id) else { return Ok(()) };
            const NO_SUCH_SESSION: i64 = -32001;
            let _ = match error {
                Some(error) if asked.is_some() && error["code"] == NO_SUCH_SESSION => Ok(()),
                Some(error) => answer.send(Err(refusal(&error))),
                None => answer.send(Ok(result)),
            };
            return Ok(());
        }
        if let ("Target.detachedFromTarget", Some(gone)) = (&*method, params["sessionId"].as_str())
        {
            self.unanswered.retain(|_, (asked, _)| asked.as_deref() != Some(gone));
            self.children.lock().unwrap().remove(gone);
        }
        // These must be answered in the session that they came from, which may be a frame's.
        if ["Fetch.requestPaused", "Target.attachedToTarget"].contains(&&*method) {
            params["owner"] = session.clone().into();
        }
        if let Some((root, console)) = session.as_deref().and_then(|it| self.console_of(it)) {
            if let ("Target.attachedToTarget", Some(child)) =
                (&*method, params["sessionId"].as_str())
                && params["targetInfo"]["type"] == "iframe"
            {
                self.children.lock().unwrap().insert(child.into(), root.clone());
            }
            console(ConsoleEvent::Event(&method, &params));
        }
        self.listeners.iter_mut().for_each(|listen| listen(session.as_deref(), &method, &params));
        Ok(())
    }
}

/// Which parameter is wrong is only in the `data`. Firefox's BiDi gives a text.
fn refusal(error: &Value) -> String {
    let parts = [error, &error["message"], &error["data"]].map(Value::as_str);
    parts.into_iter().flatten().collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;
    use tokio::sync::oneshot::error::TryRecvError::{Closed, Empty};

    use super::*;

    #[test]
    fn a_session_that_goes_takes_only_its_own_commands_with_it() {
        let mut exchange = Sessions::default();
        let [mut page, mut worker, mut browser] = [Some("page"), Some("worker"), None].map(|it| {
            let ((answer, reply), session) = (oneshot::channel(), it.map(Into::into));
            exchange.send(session, "A.b", json!({}), answer);
            let sent: Value = exchange.outgoing()[0].parse().unwrap();
            assert_eq!(sent["sessionId"].as_str(), it);
            reply
        });
        let mut hear = |message: Value| exchange.receive(&message.to_string()).unwrap();
        hear(json!({ "method": "Target.detachedFromTarget", "params": { "sessionId": "worker" } }));
        assert_eq!((worker.try_recv(), page.try_recv()), (Err(Closed), Err(Empty)));
        hear(json!({ "id": 3, "error": { "message": "Invalid parameters", "data": "no url" } }));
        hear(json!({ "id": 1, "sessionId": "page", "result": { "n": 1 } }));
        assert_eq!(browser.try_recv(), Ok(Err("Invalid parameters: no url".into())));
        assert_eq!(page.try_recv(), Ok(Ok(json!({ "n": 1 }))));
    }
}
