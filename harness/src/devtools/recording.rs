//! What a recording has gathered, in the same terms for every engine, and the report made of it.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::Value;

use super::log::DevToolsEvent;
use super::maps::{Maps, Scripts};
use super::profile::{Charge, Cost, Costs, Frame, Profile};
use super::report::{
    self, Call, Cpu, Files, Function, LongTask, Message, Metrics, Report, rounded,
};
use super::{list, requests, text};

/// In microseconds, like all of an engine's times here.
pub(super) const LONG_TASK: i64 = 50_000;

/// What the page or the monitor has said through the console.
pub(crate) enum Said {
    Message {
        level: String,
        text: String,
        is_exception: bool,
    },
    /// The last message has now come this often.
    Repeated(u64),
    Call {
        id: u64,
        command: String,
        mocked: bool,
    },
    Answer {
        id: u64,
        ok: bool,
    },
    /// No earlier call will be answered.
    NewDocument,
}

/// Reads the console's events as the monitor does, which owns their wording.
pub(crate) type Hear = fn(&[DevToolsEvent]) -> Vec<(&DevToolsEvent, Said)>;

pub(super) struct Recording {
    pub engine: &'static str,
    pub began: SystemTime,
    pub duration: Duration,
    /// On the engine's clock.
    pub start: i64,
    pub profile: Option<Profile>,
    pub long_tasks: Option<Vec<Range<i64>>>,
    pub has_ipc: bool,
    pub events: Vec<DevToolsEvent>,
    pub lost: u64,
    pub scripts: Scripts,
    pub before: Metrics,
    pub after: Metrics,
    pub notes: Vec<String>,
    /// What else the engine gave, untouched.
    pub raw: Value,
}

impl Recording {
    /// Every place that the report may name.
    pub(super) fn frames(&self) -> Vec<Frame> {
        let nodes = self.profile.iter().flat_map(|profile| &profile.nodes);
        let sampled = nodes.map(|node| node.call_frame.clone());
        sampled.chain(self.events.iter().filter_map(caller)).collect()
    }

    pub(super) fn report(&self, maps: &Maps, hear: Hear, files: Files) -> Report {
        let costs = self.profile.as_ref().map(Costs::of);
        let long_tasks = |spans| self.long_tasks(spans, costs.as_ref(), maps);
        let mut report = Report {
            format: report::FORMAT.into(),
            version: report::VERSION,
            engine: self.engine.into(),
            duration_ms: rounded(self.duration.as_secs_f64() * 1e3),
            cpu: costs.as_ref().map(|costs| cpu(costs, maps)),
            long_tasks: self.long_tasks.as_deref().map(long_tasks),
            requests: requests::read(&self.events, self.start, maps),
            ipc: None,
            console: Vec::new(),
            exceptions: Vec::new(),
            before: self.before.clone(),
            after: self.after.clone(),
            lost_events: self.lost,
            notes: self.notes.iter().cloned().chain(maps.failures()).collect(),
            files,
        };
        self.add_what_was_said(&mut report, hear(&self.events), maps);
        report
    }

    fn long_tasks(
        &self,
        spans: &[Range<i64>],
        costs: Option<&Costs>,
        maps: &Maps,
    ) -> Vec<LongTask> {
        let task = |span: &Range<i64>| {
            let length = span.end - span.start;
            let frame = match costs.and_then(|costs| Some((costs, costs.hottest(span.clone())?))) {
                Some((_, (Charge::Injected, time))) if 2 * time > length => return None,
                Some((costs, (Charge::Function(index), _))) => Some(&costs.functions[index].frame),
                _ => None,
            };
            Some(LongTask {
                start_ms: millis(span.start - self.start),
                duration_ms: millis(length),
                function: frame.map(|frame| maps.name(frame)),
                place: frame.and_then(|frame| maps.place(frame)),
            })
        };
        let mut tasks: Vec<_> = spans.iter().filter_map(task).collect();
        tasks.sort_by(|one, other| other.duration_ms.total_cmp(&one.duration_ms));
        tasks
    }

    fn add_what_was_said(
        &self,
        report: &mut Report,
        said: Vec<(&DevToolsEvent, Said)>,
        maps: &Maps,
    ) {
        let began = self.began.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let (mut calls, mut open, mut messages) = (Vec::<Call>::new(), HashMap::new(), Vec::new());
        for (event, said) in said {
            // Stamped in the page's process, so that our own delays are not in it.
            let now = event.params["message"]["timestamp"].as_f64().map(|now| (now - began) * 1e3);
            match said {
                Said::Message { level, text, is_exception } => {
                    let place = caller(event).and_then(|frame| maps.place(&frame));
                    messages.push((is_exception, Message { level, text, count: 1, place }));
                }
                Said::Repeated(count) => {
                    messages.last_mut().into_iter().for_each(|(_, last)| last.count = count);
                }
                Said::Call { id, command, mocked } => {
                    open.insert(id, calls.len());
                    let start_ms = rounded(now.unwrap_or(0.0));
                    calls.push(Call { command, start_ms, duration_ms: None, ok: None, mocked });
                }
                Said::Answer { id, ok } => {
                    let Some(call) = open.remove(&id).map(|index| &mut calls[index]) else {
                        continue;
                    };
                    call.ok = Some(ok);
                    call.duration_ms = now.map(|now| rounded(now - call.start_ms));
                }
                Said::NewDocument => open.clear(),
            }
        }
        report.ipc = self.has_ipc.then_some(calls);
        for (is_exception, message) in messages {
            if is_exception { &mut report.exceptions } else { &mut report.console }.push(message);
        }
    }
}

fn cpu(costs: &Costs, maps: &Maps) -> Cpu {
    let mut sampled: Vec<_> = costs.functions.iter().filter(|cost| cost.inclusive > 0).collect();
    sampled.sort_by_key(|cost| (-cost.own, -cost.inclusive));
    let function = |Cost { frame, own, inclusive }: &Cost| Function {
        name: maps.name(frame),
        place: maps.place(frame),
        self_ms: millis(*own),
        inclusive_ms: millis(*inclusive),
    };
    Cpu {
        total_ms: millis(sampled.iter().map(|cost| cost.own).sum()),
        injected_ms: millis(costs.injected),
        functions: sampled.into_iter().map(function).collect(),
    }
}

fn millis(micros: i64) -> f64 {
    rounded(micros as f64 / 1e3)
}

/// The innermost of the page's own frames that led to a message or a request.
pub(super) fn caller(event: &DevToolsEvent) -> Option<Frame> {
    let params = &event.params;
    // WebKit counts from 1, and Chromium from 0.
    let (stack, first) = match event.method.as_str() {
        "Console.messageAdded" => (&params["message"]["stackTrace"], 1),
        "Runtime.consoleAPICalled" => (&params["stackTrace"], 0),
        "Runtime.exceptionThrown" => (&params["exceptionDetails"]["stackTrace"], 0),
        "Network.requestWillBeSent" => match params["initiator"].get("stackTrace") {
            Some(stack) => (stack, 1),
            None => (&params["initiator"]["stack"], 0),
        },
        _ => return None,
    };
    // WebKit places a throw just past its end, which a map gives to whatever follows.
    let past = i64::from(params["message"]["source"] == "javascript");
    let frame = |frame: &Value| {
        Some(Frame {
            url: text(&frame["url"]).into(),
            line_number: Some(frame["lineNumber"].as_i64()? - first).filter(|line| *line >= 0)?,
            column_number: (frame["columnNumber"].as_i64()? - first - past).max(0),
            ..Frame::of_engine("")
        })
    };
    list(&stack["callFrames"]).iter().filter_map(frame).find(Frame::is_in_a_file)
}
