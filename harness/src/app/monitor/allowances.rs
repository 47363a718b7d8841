//! The texts with which an exported test allows the errors that its session's pages threw.

use std::time::Duration;

use futures_util::future::join_all;

use super::console::ConsoleMessage;
use super::log::PageLog;
use super::uncaught::{NO_TEXT, QUOTED, is_allowed};
use crate::app::window::Window;
use crate::context::TestContext;
use crate::context::action::Action;
use crate::engine::capability::Capability;
use crate::wait::Deadline;

/// A page that is frozen, or shows a dialog, may never answer.
const PATIENCE: Duration = Duration::from_secs(1);

/// As far as the apps have told.
pub(crate) fn so_far(context: &TestContext) -> Vec<String> {
    let monitors = context.apps().into_iter().flat_map(|app| app.monitors.all());
    monitors.flat_map(|monitor| of(context, &mut monitor.record())).collect()
}

/// Waits for what the pages have thrown and not yet told.
pub(crate) async fn catch_up(context: &TestContext) {
    let mut monitors: Vec<_> =
        context.running_apps().iter().flat_map(|app| app.monitors.all()).collect();
    monitors.retain(|monitor| !monitor.inspector.has_closed());
    join_all(monitors.iter().map(|monitor| monitor.inspector.catch_up(Deadline::after(PATIENCE))))
        .await;
}

impl Window {
    /// The console, and the texts for its errors, which count as caught once they have been read.
    pub(crate) fn console_and_allowances(&self) -> Action<(Vec<ConsoleMessage>, Vec<String>)> {
        let window = self.clone();
        self.context.action("read the console", move |deadline| async move {
            window.page.require(Capability::Console)?;
            let monitor = window.monitor_up_to_date(deadline).await?;
            let mut record = monitor.record();
            let allowances = of(&window.context, &mut record);
            Ok((record.messages.read(), allowances))
        })
    }
}

fn of(context: &TestContext, record: &mut PageLog) -> Vec<String> {
    let (mut errors, _) = record.messages.uncaught();
    errors.dedup_by(|a, b| a.text == b.text);
    errors.retain(|error| !is_allowed(context, &error.text));
    errors.into_iter().filter_map(|error| lasting_part(context, error.text)).collect()
}

/// The first part that has no secret in it, and that another run would word in the same way.
fn lasting_part(context: &TestContext, text: String) -> Option<String> {
    if text.trim().is_empty() {
        return Some(NO_TEXT.into());
    }
    let sandbox = &context.sandbox;
    let parts = text.replace(&*sandbox.dirs.home.to_string_lossy(), "\n");
    let mut parts = parts.lines().map(|line| sandbox.journal.secrets().quotable(line));
    let first = parts.find(|part| !part.is_empty())?;
    Some(first[..first.floor_char_boundary(QUOTED)].trim_end().to_owned())
}
