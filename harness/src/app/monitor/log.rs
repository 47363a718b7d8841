//! What one window has said and asked for, kept as its inspector reports it.

use std::sync::Arc;
use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};

use super::calls::{Call, Calls, Waiting};
use super::console::ConsoleMessage;
use super::messages::{Line, LoggedMessage, Messages};
use super::pace::RateLimiter;
use super::thrown::{self, Thrown};
use super::{PageMonitors, overdue, uncaught, wording};
use crate::app::network::traffic::{self, Traffic};
use crate::app::tauri::events::Listeners;
use crate::app::tauri::mock::{Mock, Mocks};
use crate::config::file::Engine;
use crate::context::TestContext;
use crate::engine::inspected::{Inspected, console_message};
use crate::engine::interception::{Headers, network_event};
use crate::error::{Error, excerpt};
use crate::journal::{Console, Event, Ipc};
use crate::protocol::json;
use crate::protocol::unread::{ConsoleEvent, Unread};

/// More than WebKit replays of the messages from before we came.
const MOST_UNLABELLED: usize = 128;

/// How the commands begin through which a page has Tauri make a request.
const HTTP_PLUGIN: &str = "plugin:http|";

const NO_ANSWER: &str = "(no answer)";

/// What `page/monitor.js` writes. Values are JSON text.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Report {
    Document,
    /// The document lacks the init scripts and the clock.
    MissedInit,
    Window {
        label: String,
        is_whole: bool,
    },
    Call {
        id: u64,
        command: String,
        json: String,
        /// For a mock's closure, if `json` leaves something out.
        whole: Option<String>,
        mock: Option<usize>,
        /// Those of a call with a raw body, which are among its arguments.
        #[serde(default)]
        headers: Headers,
    },
    Answer {
        id: u64,
        ok: bool,
        json: String,
    },
    Event {
        name: String,
        json: String,
    },
    Request(traffic::Report),
    Thrown(Thrown),
    /// The id of a rejection that has got a handler after all.
    Handled(String),
}

/// The JSON of a [`Report`], if this console message is the monitor's.
pub(super) fn monitor_report(message: &Value) -> Option<&str> {
    let is_ours = message["type"] == "dirxml" && message["text"] == "native-e2e";
    is_ours.then(|| message["parameters"][1]["value"].as_str().unwrap_or_default())
}

pub(crate) struct PageLog {
    context: TestContext,
    id: usize,
    inspector: Inspected,
    traffic: Arc<Traffic>,
    pub label: Option<String>,
    /// Whether the monitor came after the current document's first script.
    pub is_late: bool,
    pub has_missed_init: bool,
    pub messages: Messages,
    pub calls: Calls,
    pub mocks: Mocks,
    pub listeners: Listeners,
    start_up_mock: Option<Arc<Mock>>,
    /// For the journal, which needs the label.
    unlabelled: Vec<ConsoleMessage>,
    /// WebKit only counts the repeats of a message.
    repeatable: Option<Line>,
    announced: Option<Thrown>,
    pace: RateLimiter,
    /// Whether someone will call [`Self::journal_overdue`].
    is_timed: bool,
}

impl PageLog {
    pub(super) fn new(launch: &PageMonitors, id: usize, inspector: &Inspected) -> Self {
        let PageMonitors { context, start_up, traffic, .. } = launch;
        let mut mocks = Mocks::default();
        start_up.iter().for_each(|mock| mocks.set(mock.clone()));
        Self {
            context: context.clone(),
            id,
            inspector: inspector.clone(),
            traffic: traffic.clone(),
            label: None,
            is_late: false,
            has_missed_init: false,
            messages: Messages::default(),
            calls: Calls::default(),
            mocks,
            listeners: Listeners::default(),
            start_up_mock: start_up.first().cloned(),
            unlabelled: Vec::new(),
            repeatable: None,
            announced: None,
            pace: RateLimiter::new(),
            is_timed: false,
        }
    }

    /// `MonitorSettings`, in `page/monitor.js`.
    pub(super) fn settings(&self) -> Value {
        json!({
            "id": self.id, "mocks": self.mocks.for_page(), "listeners": self.listeners.for_page(),
            "network": self.traffic.for_page(&self.inspector),
        })
    }

    pub(super) fn check_start_up_mocks(&self) -> Result<(), Error> {
        match (&self.start_up_mock, &self.label) {
            (Some(mock), Some(label)) if self.is_late => Err(mock.too_late(label)),
            _ => Ok(()),
        }
    }

    pub(super) fn hear(&mut self, heard: ConsoleEvent) {
        match heard {
            ConsoleEvent::Unread(unread) => self.logged(unread),
            ConsoleEvent::Event("Console.messageRepeatCountUpdated", _) => {
                match self.repeatable.clone() {
                    Some(Line::Read(said)) => self.say(said),
                    Some(Line::Unread(unread)) => self.logged(unread),
                    None => {}
                }
            }
            ConsoleEvent::Event("Runtime.exceptionRevoked", params) => {
                self.messages.revoke(&params["exceptionId"].to_string());
            }
            ConsoleEvent::Event(method, params) => match network_event(method, params) {
                Some(event) => self.traffic.hear_inspector(self.id, &self.inspector, event),
                None => self.event(method, params),
            },
        }
    }

    fn logged(&mut self, unread: Unread) {
        if self.pace.renew() {
            self.journal_the_flood();
        }
        if !self.pace.admits(&unread) {
            self.messages.push(Line::Unread(unread.clone()));
        } else if let Some((method, params)) = unread.parse() {
            self.event(&method, &params);
        }
        self.repeatable = Some(Line::Unread(unread));
    }

    fn event(&mut self, method: &str, params: &Value) {
        let Some(message) = console_message(method, params) else { return };
        self.repeatable = None;
        if let Some(report) = monitor_report(&message) {
            return json::parse(report).into_iter().for_each(|report| self.report(report));
        }
        let Some(mut said) = thrown::read(&message, &mut self.announced) else { return };
        // With no call of the app's under way, it was one of ours that found the fetch blocked.
        if wording::is_about_blocked_ipc(&said.message.text) && !self.calls.any_unanswered() {
            return;
        }
        // Now as well as at the end, so that a flood of allowed errors takes no room.
        said.is_uncaught &= !uncaught::is_allowed(&self.context, &said.message.text);
        // More than one only when WebKit replays what came before we did.
        let count = message["repeatCount"].as_u64().unwrap_or(1);
        (0..count).for_each(|_| self.say(said.clone()));
        self.repeatable = Some(Line::Read(said));
    }

    fn report(&mut self, report: Report) {
        match report {
            Report::Document => {
                self.traffic.forget_document(self.id);
                self.give_up_on_answers();
            }
            Report::MissedInit => self.has_missed_init = true,
            Report::Window { label, is_whole } => {
                // A window's first document can have had only the launch's mocks.
                if !is_whole
                    && self.label.is_some()
                    && let Some(mock) = self.mocks.any_in_force()
                {
                    self.context.fail(mock.too_late(&label));
                }
                if !is_whole && self.context.settings.app.engine == Engine::Embedded {
                    self.traffic.came_late(&label);
                    let missed = "started before it was watched: its first messages may be missing";
                    self.context.sandbox.journal.note(format!("the window {label:?} {missed}"));
                }
                // Where a label comes from the address, a window keeps its first.
                (self.label, self.is_late) = (self.label.take().or(Some(label)), !is_whole);
                self.journal_messages();
                if let Err(error) = self.check_start_up_mocks() {
                    self.context.fail(error);
                }
            }
            Report::Call { id, command, json, whole, mock, headers } => {
                if let Some(mock) = mock.and_then(|mock| self.mocks.ever.get(mock)) {
                    mock.take_call(
                        &self.context,
                        &self.inspector,
                        id,
                        whole.as_ref().unwrap_or(&json),
                    );
                }
                for (name, value) in headers {
                    self.context.sandbox.journal.secrets().add_header(&name, &value);
                }
                self.note_headers(&command, &json);
                let call = Call { command, args: json, answer: None, mocked: mock.is_some() };
                self.calls.begin(id, call);
            }
            Report::Answer { id, ok, json } => {
                let answer = excerpt(&json);
                if self.calls.unanswered(HTTP_PLUGIN).is_some() {
                    self.note_headers(HTTP_PLUGIN, &json);
                }
                if let Some(call) = self.calls.end(id, if ok { Ok(json) } else { Err(json) }) {
                    self.journal_end(call, answer, ok);
                }
            }
            Report::Event { name, json } => self.listeners.deliver(&name, &json),
            Report::Request(report) => self.traffic.hear_page(self.id, &self.inspector, report),
            Report::Thrown(thrown) => self.announced = Some(thrown),
            Report::Handled(rejection) => self.messages.revoke(&rejection),
        }
    }

    fn note_headers(&self, command: &str, json: &str) {
        if command.starts_with(HTTP_PLUGIN)
            && json.starts_with('{')
            && let Ok(mut message) = json::parse(json)
        {
            self.context.sandbox.journal.secrets().take_headers(&mut message);
        }
    }

    /// Whether the caller must begin to call [`Self::journal_overdue`].
    pub(super) fn needs_timer(&mut self) -> bool {
        self.calls.any_unanswered() && !std::mem::replace(&mut self.is_timed, true)
    }

    /// A call that hangs is often the cause of a failure. Returns when to look again, if at all.
    pub(super) fn journal_overdue(&mut self) -> Option<Instant> {
        let (calls, next) = self.calls.newly_overdue();
        calls.into_iter().for_each(|call| self.journal_call(call, overdue::NOT_YET.into(), false));
        self.is_timed = next.is_some();
        next
    }

    /// For a page that has gone.
    pub(super) fn give_up_on_answers(&mut self) {
        self.calls
            .abandon()
            .into_iter()
            .for_each(|it| self.journal_end(it, NO_ANSWER.into(), false));
    }

    /// For a test that has failed. The calls that are overdue stay so in the journal.
    pub(super) fn journal_unanswered(&mut self) {
        self.journal_overdue();
        for waiting in self.calls.abandon().into_iter().filter(|waiting| !waiting.is_overdue) {
            self.journal_end(waiting, NO_ANSWER.into(), false);
        }
    }

    /// Gives the journal the end of what came too fast for it.
    pub(super) fn journal_the_flood(&mut self) {
        self.pace.missed().into_iter().for_each(|message| self.journal_message(message));
    }

    fn say(&mut self, said: LoggedMessage) {
        self.journal_message(said.message.clone());
        self.messages.push(Line::Read(said));
    }

    fn journal_message(&mut self, message: ConsoleMessage) {
        self.unlabelled.push(message);
        if self.label.is_some() || self.unlabelled.len() > MOST_UNLABELLED {
            self.journal_messages();
        }
    }

    fn journal_messages(&mut self) {
        for ConsoleMessage { level, text, source } in std::mem::take(&mut self.unlabelled) {
            let (window, level) = (self.window(), level.to_string());
            let message = Console { window, level, text, at: source };
            self.context.sandbox.journal.record(Event::Console(message));
        }
    }

    fn journal_end(&self, Waiting { call, is_overdue, .. }: Waiting, answer: String, ok: bool) {
        let late = if is_overdue { overdue::LATE } else { "" };
        self.journal_call(call, format!("{late}{answer}"), ok);
    }

    fn journal_call(&self, Call { command, args, mocked, .. }: Call, answer: String, ok: bool) {
        let call = Ipc { window: self.window(), command, args, answer, ok, mocked };
        self.context.sandbox.journal.record(Event::Ipc(call));
    }

    pub(super) fn window(&self) -> String {
        self.label.clone().unwrap_or_default()
    }
}
