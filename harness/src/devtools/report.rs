//! The report of a recording, as it is stored. A change that old readers would misread raises
//! [`VERSION`].
#![allow(missing_docs, reason = "the other fields are named for what they hold")]

use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub(super) const FORMAT: &str = "native-e2e-performance";
pub(super) const VERSION: u32 = 1;

/// What a page did between the start of a recording and its stop. Each `start_ms` counts from that
/// start. `None` stands for what could not be measured. It displays as a short summary.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub format: String,
    pub version: u32,
    pub engine: String,
    pub duration_ms: f64,
    pub cpu: Option<Cpu>,
    /// Those of 50 ms or more, longest first, without those that mostly ran injected code.
    /// A worker has `None`.
    pub long_tasks: Option<Vec<LongTask>>,
    pub requests: Requests,
    /// The Tauri commands that the page called, in order. Chromium has `None`.
    pub ipc: Option<Vec<Call>>,
    pub console: Vec<Message>,
    /// Uncaught exceptions and unhandled rejections.
    pub exceptions: Vec<Message>,
    pub before: Metrics,
    pub after: Metrics,
    /// Events that there was no room for. Unless this is 0, the lists may lack entries.
    pub lost_events: u64,
    /// Why something is missing or incomplete.
    pub notes: Vec<String>,
    pub files: Files,
}

/// Where the main thread's time went, by sampling.
///
/// WebKitGTK 2.50 gives most samples no time, so they are spread in order over the time in which
/// scripts ran. When the machine's load changes, time therefore shifts between neighbouring tasks.
/// A long task's own duration is measured.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Cpu {
    /// The sum of every function's `self_ms`.
    pub total_ms: f64,
    /// Spent in scripts that are not the page's: the harness's and the driver's.
    /// No other figure includes it. Code that has no URL counts as injected, unless the page's own
    /// code called it. A function of the page's is still the page's when `eval` calls it.
    pub injected_ms: f64,
    /// The highest `self_ms` first.
    pub functions: Vec<Function>,
}

/// One function's cost.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Function {
    pub name: String,
    /// Where it begins. The engine's own functions have none.
    pub place: Option<Place>,
    pub self_ms: f64,
    /// With all that it called. Recursion counts once.
    pub inclusive_ms: f64,
}

/// A place in the original source if a source map gives one, and else in the script that ran.
///
/// A map may have up to 128 MiB. A `file:` map is read only from inside the project or the frozen
/// app, a `data:` map is decoded, and the engine fetches any other on the page's behalf.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Place {
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1.
    pub column: u32,
    /// If it was mapped, the place in the script that ran, as `url:line:column`.
    pub generated: Option<String>,
    /// If the script names a map and that gave no place, why.
    pub map_error: Option<String>,
}

/// A stretch in which the main thread could not answer input.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct LongTask {
    pub start_ms: f64,
    pub duration_ms: f64,
    /// The function with the most self time in it, if any was sampled.
    pub function: Option<String>,
    pub place: Option<Place>,
}

/// The requests that began during the recording.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Requests {
    pub count: usize,
    /// Those that ended after 200 ms or more, slowest first.
    pub slow: Vec<Request>,
    /// Those that broke off, or got a status of 400 or more.
    pub failed: Vec<Request>,
    /// Those that had not ended at the stop.
    pub pending: Vec<Request>,
}

/// One request, with its redirects.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Request {
    pub method: String,
    pub url: String,
    /// The addresses that it was sent on to, in order.
    pub redirects: Vec<String>,
    pub status: Option<u64>,
    pub error: Option<String>,
    pub start_ms: f64,
    pub duration_ms: Option<f64>,
    /// The code that made it.
    pub place: Option<Place>,
}

/// One call of a Tauri command. Without an answer it has no duration and no `ok`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Call {
    pub command: String,
    pub start_ms: f64,
    pub duration_ms: Option<f64>,
    pub ok: Option<bool>,
    pub mocked: bool,
}

/// A line of the console, or an exception.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Message {
    pub level: String,
    pub text: String,
    /// How often it came in a row, where the engine folds repeats.
    pub count: u64,
    pub place: Option<Place>,
}

/// The page's size at one moment. WebKit measures only `js_heap_bytes` and `elements`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    pub js_heap_bytes: Option<u64>,
    /// In the top document.
    pub elements: Option<u64>,
    /// All that are alive, detached ones too.
    pub nodes: Option<u64>,
    pub event_listeners: Option<u64>,
    /// Counted from the start of the recording, like `style_recalculations`.
    pub layouts: Option<u64>,
    pub style_recalculations: Option<u64>,
}

/// Where the report and its evidence were written.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Files {
    pub report: PathBuf,
    pub evidence: PathBuf,
    pub cpu_profile: Option<PathBuf>,
}

/// To a hundredth, which is finer than any engine's samples.
pub(super) fn rounded(millis: f64) -> f64 {
    // Adding zero turns the negative zero of an empty sum into a plain one.
    (millis * 100.0).round() / 100.0 + 0.0
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        // In a minified script the line alone says nothing.
        if self.generated.is_none() { write!(f, ":{}", self.column) } else { Ok(()) }
    }
}
