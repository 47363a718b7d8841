//! The operation `clock`.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::export;
use super::perform::Command;
use crate::error::Result;

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", group(required = true, multiple = false))]
pub(crate) struct ClockChange {
    /// Let this much time pass, such as 90s or 1h, and fire the timers that fall due
    #[cfg_attr(feature = "cli", arg(long, value_name = "DURATION", value_parser = humantime::parse_duration))]
    advance: Option<Duration>,
    /// Skip this much time, and fire each timer that fell due once
    #[cfg_attr(feature = "cli", arg(long, value_name = "DURATION", value_parser = humantime::parse_duration))]
    jump: Option<Duration>,
    /// Stop the time
    #[cfg_attr(feature = "cli", arg(long))]
    pause: bool,
    /// Let the time run again
    #[cfg_attr(feature = "cli", arg(long))]
    resume: bool,
    /// Change the date to one such as 2031-12-24T18:00:00Z, and fire no timer
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME"))]
    set: Option<String>,
    /// Keep the date at this one until the next --set, while timers go on
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME"))]
    set_fixed: Option<String>,
}

impl Command<'_> {
    pub(super) async fn clock(&self, change: &ClockChange) -> Result<Value> {
        let clock = self.app()?.clock();
        let written = |by: &Duration| export::millis(by.as_nanos().div_ceil(1_000_000));
        let (action, call) = match change {
            ClockChange { advance: Some(by), .. } => {
                (clock.advance(*by), format!("advance({})", written(by)))
            }
            ClockChange { jump: Some(by), .. } => {
                (clock.jump(*by), format!("jump({})", written(by)))
            }
            ClockChange { set_fixed: Some(time), .. } => {
                (clock.set_fixed(time), format!("set_fixed({})", export::text(time)))
            }
            ClockChange { set: Some(time), .. } => {
                (clock.set(time), format!("set({})", export::text(time)))
            }
            ClockChange { pause: true, .. } => (clock.pause(), "pause()".into()),
            ClockChange { .. } => (clock.resume(), "resume()".into()),
        };
        self.run(action).await?;
        self.record_whole(&format!("app.clock().{call}"))?;
        Ok(json!({}))
    }
}
