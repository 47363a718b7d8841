//! WebKit gives a page one connection, which the monitor, a recording and the user's commands must
//! share. So what the user switches on and off is kept apart from what the other two need.

mod record;
mod samples;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use self::record::Capture;
use super::maps::Scripts;
use super::{IsTheMonitors, Target, Watch, text};
use crate::engine::webkit::inspector::Inspector;
use crate::error::{Error, ErrorKind};
use crate::protocol::json;
use crate::wait::Deadline;

/// Domains that are always on.
const FOR_THE_MONITOR: [&str; 2] = ["Console", "Page"];
/// Domains that a recording switches on, and can share.
const FOR_RECORDING: [&str; 2] = ["Debugger", "Network"];
/// Domains that have one user at a time.
const INSTRUMENTS: [&str; 3] = ["Memory", "ScriptProfiler", "Timeline"];

/// The ends of the methods that switch something on, each with its opposite.
const SWITCHES: [(&str, &str); 3] =
    [("enable", "disable"), ("startTracking", "stopTracking"), ("start", "stop")];

pub(super) struct WebKitTools {
    pub inspector: Inspector,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// The user's methods that have switched something on, each with the one that undoes it.
    switched: BTreeMap<String, String>,
    /// By id, with the worker that was asked.
    unanswered: BTreeMap<u64, (String, oneshot::Sender<Value>)>,
    last_id: u64,
    workers: BTreeSet<String>,
    /// WebKit lists the scripts only when the debugger is switched on, whoever does that.
    scripts: Scripts,
    capture: Option<Capture>,
}

impl State {
    fn user_has(&self, domain: &str) -> bool {
        self.switched.keys().any(|method| domain_of(method) == domain)
    }
}

impl Target {
    pub(crate) fn webkit(inspector: Inspector, is_the_monitors: IsTheMonitors) -> Self {
        Self::new(|watch| {
            let link = WebKitTools { inspector, state: Arc::default() };
            let listener =
                WebKitTools { inspector: link.inspector.clone(), state: link.state.clone() };
            link.inspector.subscribe(move |method, params| {
                if listener.hear(method, params, &watch) && !is_the_monitors(method, params) {
                    watch.lock().unwrap().hear(None, method, params);
                }
            });
            super::Tools::WebKit(link)
        })
    }
}

impl WebKitTools {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Says whether the event is one for the user.
    fn hear(&self, method: &str, params: &Value, watch: &Mutex<Watch>) -> bool {
        let mut state = self.state();
        state.capture.iter_mut().for_each(|capture| capture.hear(method, params));
        let worker = text(&params["workerId"]);
        match method {
            "Debugger.scriptParsed" => state.scripts.add(params),
            "Worker.workerCreated" => {
                state.workers.insert(worker.into());
                // With this domain on, a new worker waits for the word.
                self.tell("Worker.initialized", json!({ "workerId": worker }));
            }
            "Worker.workerTerminated" => {
                state.workers.remove(worker);
                state.unanswered.retain(|_, (asked, _)| asked != worker);
            }
            "Worker.dispatchMessageFromWorker" => {
                let inner: Value = json::message(text(&params["message"])).unwrap_or_default();
                match (inner["id"].as_u64(), inner["method"].as_str()) {
                    (Some(id), _) => {
                        let _ = state.unanswered.remove(&id).map(|(_, answer)| answer.send(inner));
                    }
                    (_, Some(method)) => {
                        watch.lock().unwrap().hear(Some(worker), method, &inner["params"]);
                    }
                    _ => {}
                }
                return false;
            }
            _ => {}
        }
        let domain = domain_of(method);
        let mut shared = FOR_THE_MONITOR.iter().chain(&FOR_RECORDING).chain(&INSTRUMENTS);
        shared.all(|shared| *shared != domain) || state.user_has(domain)
    }

    /// Sends a command whose answer does not matter.
    fn tell(&self, method: &str, params: Value) {
        drop(self.inspector.send(method, params, Deadline::after(Duration::ZERO)));
    }

    pub(super) async fn command(
        &self,
        worker: Option<&str>,
        method: &str,
        params: Value,
        deadline: Deadline,
    ) -> Result<Value, Error> {
        if let Some(worker) = worker {
            return self.ask_worker(worker, method, params, deadline).await;
        }
        let (domain, name) = method.split_once('.').unwrap_or_default();
        if method == "Page.setBootstrapScript" {
            let problem = "a page has one bootstrap script, and mocks and listeners depend on ours";
            return Err(Error::misuse(problem, "run your script with `Runtime.evaluate`"));
        }
        if INSTRUMENTS.contains(&domain) && self.is_recording() {
            let problem = format!("the recording that is under way needs the {domain} domain");
            return Err(Error::misuse(problem, "stop the recording first"));
        }
        let Some((on, off)) = SWITCHES.into_iter().find(|(on, off)| name == *on || name == *off)
        else {
            return self.inspector.send(method, params, deadline).await;
        };

        let switch = format!("{domain}.{on}");
        // Before the command, whose first events come ahead of its reply.
        let is_new = name == on
            && self.state().switched.insert(switch.clone(), format!("{domain}.{off}")).is_none();
        let is_shared = on == "enable" && FOR_RECORDING.contains(&domain) && self.is_recording();
        let result = if on == "enable" && FOR_THE_MONITOR.contains(&domain) {
            // Whatever the page has sent so far belongs before this.
            self.inspector.send("Console.enable", json!({}), deadline).await
        } else if is_shared && (is_new || name == off) {
            // That clears the user's breakpoints and lists the scripts anew, and the recording goes on.
            self.tell(&format!("{domain}.disable"), json!({}));
            self.inspector.send(&switch, json!({}), deadline).await
        } else {
            self.inspector.send(method, params, deadline).await
        };
        let is_refused = result.as_ref().is_err_and(|error| !is_late(error));
        if (is_new && is_refused) || name == off {
            self.state().switched.remove(&switch);
        }
        if on == "enable" {
            self.keep_if_needed(domain);
        }
        result
    }

    /// Has a domain on in the page's later web processes for as long as anyone uses it.
    fn keep_if_needed(&self, domain: &str) {
        let (state, method) = (self.state(), format!("{domain}.enable"));
        let is_needed = FOR_THE_MONITOR.contains(&domain)
            || (FOR_RECORDING.contains(&domain) && state.capture.is_some())
            || state.switched.contains_key(&method);
        self.inspector.keep_for_later(&method, is_needed);
    }

    async fn ask_worker(
        &self,
        worker: &str,
        method: &str,
        params: Value,
        deadline: Deadline,
    ) -> Result<Value, Error> {
        let (answer, reply) = oneshot::channel();
        let id = {
            let state = &mut *self.state();
            if !state.workers.contains(worker) {
                let fix =
                    "send `Worker.enable`, and take the `workerId` of a `Worker.workerCreated`";
                return Err(Error::misuse(format_args!("there is no session {worker:?}"), fix));
            }
            state.last_id += 1;
            state.unanswered.insert(state.last_id, (worker.into(), answer));
            state.last_id
        };
        let message = json!({ "id": id, "method": method, "params": params }).to_string();
        let envelope = json!({ "workerId": worker, "message": message });
        self.inspector.send("Worker.sendMessageToWorker", envelope, deadline).await?;
        let reply = async { reply.await.map_err(|_| ErrorKind::PageGone.into()) };
        let mut reply = deadline.limit("the worker does not answer", reply).await?;
        match reply["error"]["message"].as_str() {
            Some(refusal) => {
                Err(ErrorKind::Inspector { problem: format!("it refused {method}: {refusal}") }
                    .into())
            }
            None => Ok(reply["result"].take()),
        }
    }

    pub(super) async fn detach(&self, deadline: Deadline) -> Result<(), Error> {
        self.release();
        let switched = std::mem::take(&mut self.state().switched);
        self.state().workers.clear();
        // In reverse, so that an instrument stops before its domain is switched off.
        let undo = switched.values().rev().filter(|off| !FOR_THE_MONITOR.contains(&domain_of(off)));
        let undo = undo.map(|off| {
            self.keep_if_needed(domain_of(off));
            self.inspector.send(off, json!({}), deadline)
        });
        let replies = join_all(undo.collect::<Vec<_>>()).await;
        // A refusal says that it was off already, and a page that has gone has nothing on.
        replies.into_iter().filter_map(Result::err).find(is_late).map_or(Ok(()), Err)
    }
}

/// The command is still on its way, and will take effect.
fn is_late(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Timeout { .. })
}

fn domain_of(method: &str) -> &str {
    method.split('.').next().unwrap_or_default()
}

/// WebKit's times are seconds.
fn micros(seconds: &Value) -> i64 {
    (seconds.as_f64().unwrap_or(0.0) * 1e6) as i64
}
