//! How long a terminal in a page took, as the journal and the run's report keep it.

use serde::{Deserialize, Serialize};

/// What a terminal page measured for the output of one source.
///
/// A frame is an animation callback, which is a chance to draw and not the moment when a screen lit
/// up. A replay's samples are of tiny chunks, and leave out the PTY and the program.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Timings {
    /// `pty` for a live shell's output, and `replay` for what the test wrote or replayed.
    pub source: String,
    /// `xterm`, `wterm` or `ghostty`.
    pub core: String,
    /// `chromium`, `firefox` or `webkit`.
    pub browser: String,
    /// How much was written to the terminal.
    pub bytes: u64,
    /// Each call of the terminal's `write`. xterm.js only queues its input there.
    pub write: Samples,
    /// From output's arrival to the first animation callback after the terminal has parsed it.
    pub receive_to_frame: Samples,
    /// From sending a command to that callback for its answer.
    pub round_trip_to_frame: Samples,
}

/// Durations in milliseconds, by the browser's clock. With no sample, each figure is `None`.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Samples {
    /// How many there were. The mean and the maximum are of all.
    pub count: u64,
    /// How many of the latest the percentiles are of, which is 16,384 at most.
    pub retained: u64,
    /// The mean.
    pub mean: Option<f64>,
    /// The longest.
    pub max: Option<f64>,
    /// The median.
    pub p50: Option<f64>,
    /// The 95th percentile.
    pub p95: Option<f64>,
    /// The 99th percentile.
    pub p99: Option<f64>,
}

impl std::fmt::Display for Samples {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let both = self.p50.zip(self.p95).map(|(p50, p95)| format!("{p50:.1} / {p95:.1}"));
        f.pad(both.as_deref().unwrap_or("–"))
    }
}
