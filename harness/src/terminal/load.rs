//! One case of `native-e2e terminal bench`. `live/page/load.js` makes the output and measures.

use std::sync::Mutex;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::live::TerminalPage;
use super::screen::{Detail, Size};
use crate::error::{Error, ErrorKind};
use crate::wait::{Deadline, Seen};

#[cfg(feature = "cli")]
pub(crate) const WORKLOADS: [&str; 3] = ["plain", "ansi", "redraw"];

/// Each look is a task in the page, and so a part of what is measured.
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

const FILLER: &str = "the quick brown fox jumps over the lazy dog 0123456789";

#[derive(Deserialize)]
struct Progress {
    bytes: u64,
    result: Option<Value>,
    error: Option<String>,
}

impl TerminalPage {
    /// Gives the measurement. It may take any time, as long as it keeps moving.
    pub(super) async fn load(&self, workload: &str, bytes: u64) -> Result<Value, Error> {
        let patience = Deadline::after(self.context.launch_timeout());
        self.call::<()>("startLoad", json!({ "workload": workload, "bytes": bytes }), patience)
            .await?;
        let latest = Mutex::new((0, patience));
        let look = || async {
            let progress: Progress =
                self.call("loadProgress", json!(null), patience.restarted()).await?;
            let (before, stall) = &mut *latest.lock().unwrap();
            match progress {
                Progress { error: Some(message), .. } => {
                    return Err(ErrorKind::Script { message }.into());
                }
                Progress { result: Some(result), .. } => return Ok(Seen::Ready(result)),
                Progress { bytes, .. } if bytes > *before => {
                    (*before, *stall) = (bytes, patience.restarted())
                }
                _ if stall.remaining().is_zero() => {
                    return Err(stall.missed(format!("it stands at {before} bytes")));
                }
                _ => {}
            }
            Ok(Seen::Waiting(String::new()))
        };
        Deadline::after(Duration::MAX).poll_every(BETWEEN_LOOKS, look).await
    }

    /// Fails unless the cells and the DOM both end as `measured` says that the output did.
    pub(super) async fn check_load(
        &self,
        workload: &str,
        bytes: u64,
        measured: &Value,
    ) -> Result<(), Error> {
        let count = |name: &str| measured[name].as_u64().unwrap_or_default();
        let (last, height) = (count("records"), u64::from(Size::USUAL.rows));
        let row = |row: u64| match workload {
            "redraw" => format!("{last:08}/{row} {FILLER}"),
            _ if row == height - 1 => String::new(),
            _ => format!("{:08} {FILLER}", (last + row + 2).saturating_sub(height)),
        };
        let deadline = Deadline::after(self.context.launch_timeout());
        let screen = self.until(Detail::Drawn, deadline, Seen::Ready).await?;
        let drawn = screen.drawn.and_then(|drawn| drawn.rows).unwrap_or_default();
        let mut differences = Vec::new();
        if count("bytes") < bytes || count("chunks") != count("bytes").div_ceil(16 << 10) {
            differences.push(format!(
                "{} bytes were written, in {} chunks",
                count("bytes"),
                count("chunks")
            ));
        }
        for (what, found) in [("row", screen.rows), ("rendered row", drawn)] {
            let differs = |index: &u64| found.get(*index as usize) != Some(&row(*index));
            differences.extend((0..height).find(differs).map(|index| {
                format!(
                    "{what} {index}\n  - {:?}\n  + {:?}",
                    row(index),
                    found.get(index as usize).map_or("", String::as_str)
                )
            }));
        }
        match differences.is_empty() {
            true => Ok(()),
            false => {
                Err(ErrorKind::CheckpointMissed { name: "the final rows".into(), differences }
                    .into())
            }
        }
    }
}
