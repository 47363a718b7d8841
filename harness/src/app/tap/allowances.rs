//! The texts with which an exported test allows the errors that its session's pages threw.

use std::time::Duration;

use futures_util::future::join_all;

use super::console::ConsoleMessage;
use super::record::Record;
use super::uncaught::{NO_TEXT, QUOTED, is_allowed};
use crate::app::window::Window;
use crate::context::Stage;
use crate::context::action::Action;
use crate::engine::capability::Capability;
use crate::wait::Deadline;

/// A page that is frozen, or shows a dialog, may never answer.
const PATIENCE: Duration = Duration::from_secs(1);

/// As far as the apps have told.
pub(crate) fn so_far(stage: &Stage) -> Vec<String> {
    let taps = stage.apps().into_iter().flat_map(|app| app.taps.all());
    taps.flat_map(|tap| of(stage, &mut tap.record())).collect()
}

/// Waits for what the pages have thrown and not yet told.
pub(crate) async fn catch_up(stage: &Stage) {
    let mut taps: Vec<_> = stage.running_apps().iter().flat_map(|app| app.taps.all()).collect();
    taps.retain(|tap| !tap.inspector.has_closed());
    join_all(taps.iter().map(|tap| tap.inspector.catch_up(Deadline::after(PATIENCE)))).await;
}

impl Window {
    /// The console, and the texts for its errors, which count as caught once they have been read.
    pub(crate) fn console_and_allowances(&self) -> Action<(Vec<ConsoleMessage>, Vec<String>)> {
        let window = self.clone();
        self.stage.action("read the console", move |deadline| async move {
            window.page.require(Capability::Console)?;
            let tap = window.tap_up_to_date(deadline).await?;
            let mut record = tap.record();
            let allowances = of(&window.stage, &mut record);
            Ok((record.messages.read(), allowances))
        })
    }
}

fn of(stage: &Stage, record: &mut Record) -> Vec<String> {
    let (mut errors, _) = record.messages.uncaught();
    errors.dedup_by(|a, b| a.text == b.text);
    errors.retain(|error| !is_allowed(stage, &error.text));
    errors.into_iter().filter_map(|error| lasting_part(stage, error.text)).collect()
}

/// The first part that has no secret in it, and that another run would word in the same way.
fn lasting_part(stage: &Stage, text: String) -> Option<String> {
    if text.trim().is_empty() {
        return Some(NO_TEXT.into());
    }
    let sandbox = &stage.sandbox;
    let parts = text.replace(&*sandbox.world.home.to_string_lossy(), "\n");
    let mut parts = parts.lines().map(|line| sandbox.journal.secrets().quotable(line));
    let first = parts.find(|part| !part.is_empty())?;
    Some(first[..first.floor_char_boundary(QUOTED)].trim_end().to_owned())
}
