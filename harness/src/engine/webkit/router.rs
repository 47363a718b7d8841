//! The `Target` domain. To WebKit a window is a series of targets, one for each web process that
//! its page lives in, and the page's own messages travel inside messages to and from those.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::protocol::connection::{Answer, Incoming, Protocol, read};
use crate::protocol::socket::End;
use crate::protocol::unread::{self, ConsoleEvent};

pub(super) struct Command {
    pub method: String,
    pub params: Value,
}

type Listener = Box<dyn FnMut(&str, &Value) + Send>;

#[derive(Default)]
pub(super) struct Router {
    current: Option<String>,
    /// Targets that load the next page while the current one still shows.
    provisional: Vec<String>,
    kept: Vec<Command>,
    /// Commands that came while there was no current target.
    held: Vec<(Command, Answer)>,
    /// By id, each with its target.
    unanswered: BTreeMap<u64, (String, Answer)>,
    pub listeners: Vec<Listener>,
    pub console: Option<unread::Listener>,
    last_id: u64,
    /// The last of the commands that the first target got.
    last_of_set_up: Option<u64>,
    /// Whether the app has taken those.
    pub is_set_up: Arc<AtomicBool>,
    outgoing: Vec<String>,
}

impl Router {
    pub(crate) fn new() -> Self {
        let mut router = Self::default();
        router.tell_window("Target.setPauseOnStart", json!({ "pauseOnStart": true }));
        router
    }

    /// Routes then need the domain `Network`, whoever else is done with it.
    fn pauses_requests(&self) -> bool {
        self.kept.iter().any(|kept| kept.method == "Network.addInterception")
    }

    pub(super) fn send(&mut self, command: Command, answer: Answer) {
        if command.method == "Network.disable" && self.pauses_requests() {
            return drop(answer.send(Ok(json!({}))));
        }
        match self.current.clone() {
            Some(target) => {
                self.tell_target(&target, &command);
                self.unanswered.insert(self.last_id, (target, answer));
            }
            None => self.held.push((command, answer)),
        }
    }

    pub(super) fn keep(&mut self, command: Command) {
        let live: Vec<_> = self.current.iter().chain(&self.provisional).cloned().collect();
        live.iter().for_each(|target| self.tell_target(target, &command));
        match self.kept.iter_mut().find(|kept| kept.method == command.method) {
            Some(kept) => *kept = command,
            None => self.kept.push(command),
        }
    }

    pub(super) fn keep_for_later(&mut self, method: String, is_kept: bool) {
        let is_kept = is_kept || (method == "Network.enable" && self.pauses_requests());
        match self.kept.iter().position(|kept| kept.method == method) {
            Some(index) if !is_kept => drop(self.kept.remove(index)),
            None if is_kept => self.kept.push(Command { method, params: json!({}) }),
            _ => {}
        }
    }

    fn answer(&mut self, Incoming { id, error, result, .. }: Incoming) {
        if let Some((_, answer)) = id.and_then(|id| self.unanswered.remove(&id)) {
            let refusal = |error: Value| error["message"].as_str().unwrap_or_default().to_owned();
            let _ = answer.send(error.map(refusal).map_or(Ok(result), Err));
        }
    }

    fn welcome(&mut self, info: &Value) {
        let target = info["targetId"].as_str().unwrap_or_default();
        if info["type"] == "page" {
            let kept = std::mem::take(&mut self.kept);
            kept.iter().for_each(|command| self.tell_target(target, command));
            self.kept = kept;
            self.last_of_set_up.get_or_insert(self.last_id);
            match info["isProvisional"] == true {
                true => self.provisional.push(target.to_owned()),
                false => self.move_to(target),
            }
        }
        if info["isPaused"] == true {
            self.tell_window("Target.resume", json!({ "targetId": target }));
        }
    }

    fn move_to(&mut self, target: &str) {
        self.provisional.retain(|other| other != target);
        self.current = Some(target.to_owned());
        self.unanswered.retain(|_, (asked, _)| asked == target);
        for (command, answer) in std::mem::take(&mut self.held) {
            self.send(command, answer);
        }
    }

    fn forget(&mut self, target: &str) {
        self.provisional.retain(|other| other != target);
        self.current.take_if(|current| current == target);
        self.unanswered.retain(|_, (asked, _)| asked != target);
    }

    pub(super) fn tell_target(&mut self, target: &str, Command { method, params }: &Command) {
        let message = json!({ "id": self.last_id + 1, "method": method, "params": params });
        let envelope = json!({ "targetId": target, "message": message.to_string() });
        self.tell_window("Target.sendMessageToTarget", envelope);
    }

    fn tell_window(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        let message = json!({ "id": self.last_id, "method": method, "params": params });
        self.outgoing.push(message.to_string());
    }
}

impl Protocol for Router {
    fn outgoing(&mut self) -> Vec<String> {
        std::mem::take(&mut self.outgoing)
    }

    fn receive(&mut self, message: &str) -> Result<(), End> {
        if let (Some(console), []) = (&self.console, &*self.listeners)
            && let Some(heard) = unread::of_webkit(message)
        {
            console(heard);
            return Ok(());
        }
        let message = read(message)?;
        let text = |name: &str| message.params[name].as_str().unwrap_or_default();
        match message.method.as_str() {
            "Target.dispatchMessageFromTarget" => match read(text("message"))? {
                reply @ Incoming { id: Some(_), .. } => self.answer(reply),
                Incoming { method, mut params, .. } => {
                    if method == "Network.requestIntercepted" {
                        params["owner"] = text("targetId").into();
                    }
                    self.console
                        .iter()
                        .for_each(|console| console(ConsoleEvent::Event(&method, &params)));
                    self.listeners.iter_mut().for_each(|listener| listener(&method, &params));
                }
            },
            "Target.targetCreated" => self.welcome(&message.params["targetInfo"]),
            "Target.didCommitProvisionalTarget" => self.move_to(text("newTargetId")),
            "Target.targetDestroyed" => self.forget(text("targetId")),
            _ => {
                if self.last_of_set_up.is_some_and(|last| message.id >= Some(last)) {
                    self.is_set_up.store(true, Ordering::Relaxed);
                }
                // A command and its envelope share an id. Only the envelope's failure is an answer.
                if message.error.is_some() {
                    self.answer(message);
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;

    use super::*;

    fn command(method: &str, params: Value) -> Command {
        Command { method: method.into(), params }
    }

    fn hear(router: &mut Router, method: &str, params: Value) {
        router.receive(&json!({ "method": method, "params": params }).to_string()).unwrap();
    }

    /// Each as its target, method and parameters.
    fn sent(router: &mut Router) -> Vec<String> {
        let show = |message: String| {
            let outer = read(&message).unwrap();
            let inner = outer.params["message"].as_str().map(|inner| read(inner).unwrap());
            let Incoming { method, params, .. } = inner.as_ref().unwrap_or(&outer);
            format!("{} {method} {}", outer.params["targetId"].as_str().unwrap(), params["n"])
        };
        router.outgoing().into_iter().map(show).collect()
    }

    #[test]
    fn a_new_web_process_is_set_up_before_it_runs_and_then_gets_the_commands() {
        let mut router = Router::default();
        let (first, mut first_reply) = oneshot::channel();
        router.keep(command("Page.enable", json!({ "n": 1 })));
        router.send(command("Runtime.evaluate", json!({ "n": 2 })), first);
        let old = json!({ "targetInfo": { "targetId": "old", "type": "page" } });
        hear(&mut router, "Target.targetCreated", old);
        router.keep(command("Page.enable", json!({ "n": 3 })));
        assert_eq!(
            sent(&mut router),
            ["old Page.enable 1", "old Runtime.evaluate 2", "old Page.enable 3"]
        );

        let new =
            json!({ "targetId": "new", "type": "page", "isProvisional": true, "isPaused": true });
        hear(&mut router, "Target.targetCreated", json!({ "targetInfo": new }));
        assert_eq!(sent(&mut router), ["new Page.enable 3", "new Target.resume null"]);
        hear(&mut router, "Target.didCommitProvisionalTarget", json!({ "newTargetId": "new" }));
        hear(&mut router, "Target.targetDestroyed", json!({ "targetId": "old" }));
        assert_eq!(first_reply.try_recv(), Err(oneshot::error::TryRecvError::Closed));

        let (second, mut second_reply) = oneshot::channel();
        router.send(command("No.such", json!({ "n": 4 })), second);
        assert_eq!(sent(&mut router), ["new No.such 4"]);
        let id = router.last_id;
        router.receive(&json!({ "id": id, "result": {} }).to_string()).unwrap();
        let refusal = json!({ "id": id, "error": { "message": "no such domain" } }).to_string();
        hear(&mut router, "Target.dispatchMessageFromTarget", json!({ "message": refusal }));
        assert_eq!(second_reply.try_recv(), Ok(Err("no such domain".into())));
    }
}
