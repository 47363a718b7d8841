//! The failure for the errors that pages threw, and that the test neither read nor allowed.

use std::sync::atomic::Ordering;

use super::PageMonitors;
use super::console::{ConsoleLevel, ConsoleMessage};
use crate::app::App;
use crate::config::file::Engine;
use crate::context::TestContext;
use crate::engine::capability::Capability;
use crate::error::{Error, ErrorKind, excerpt, printable};
use crate::journal::{Entry, Event};

/// A browser says this when it puts observers off until the next frame, which does no harm.
const HARMLESS: &str = "ResizeObserver loop ";

/// How many different errors the failure shows.
const SHOWN: usize = 8;

/// How many bytes of an error's text go into the line that allows it.
pub(super) const QUOTED: usize = 100;

/// Stands for an empty text, which `allow_error` could not name.
pub(super) const NO_TEXT: &str = "(no message)";

pub(super) fn is_allowed(context: &TestContext, text: &str) -> bool {
    text.starts_with(HARMLESS)
        || context.allows(if text.trim().is_empty() { NO_TEXT } else { text })
}

/// For the apps that have been launched so far.
#[cfg(feature = "cli")]
pub(crate) fn excuse_uncaught(context: &TestContext) {
    context.apps().iter().for_each(|app| app.monitors.is_excused.store(true, Ordering::Relaxed));
}

/// As far as the apps have told.
pub(in crate::app) fn uncaught(context: &TestContext) -> Result<(), Error> {
    let (mut different, mut more) = (Vec::<(ConsoleMessage, String, usize)>::new(), 0);
    let mut add = |error: ConsoleMessage, window: String| {
        let is_full = different.len() == SHOWN;
        match different.iter_mut().find(|it| it.0 == error && it.1 == window) {
            _ if is_allowed(context, &error.text) || is_the_tests(context, &error.text) => {}
            Some((_, _, count)) => *count += 1,
            None if is_full => more += 1,
            None => different.push((error, window, 1)),
        }
    };
    let mut only_counted = 0;
    for app in context.apps().iter().filter(|app| !app.monitors.is_excused.load(Ordering::Relaxed))
    {
        only_counted += app.monitors.each_uncaught(&mut add);
        printed_by(app).into_iter().for_each(|error| add(error, String::new()));
    }
    more += only_counted;
    if different.is_empty() && more == 0 {
        return Ok(());
    }

    let (mut errors, mut calls) = (Vec::new(), Vec::new());
    for (ConsoleMessage { text, source, .. }, window, count) in different {
        let first = text.trim().lines().next().unwrap_or(NO_TEXT);
        let name = context.sandbox.journal.secrets().quotable(first);
        let call = format!("t.allow_error({:?});", &name[..name.floor_char_boundary(QUOTED)]);
        calls.extend((!calls.contains(&call)).then_some(call));

        let mut line = excerpt(first);
        line.extend(source.map(|source| format!(" ({})", excerpt(source))));
        line.extend(
            (!["", "main"].contains(&&*window)).then(|| format!(", in the window {window:?}")),
        );
        line.extend((count > 1).then(|| format!(", {count} times")));
        errors.push(printable(&line).into_owned());
    }
    errors.extend((more > 0).then(|| format!("and {more} more")));
    let fix = match calls.join("\n") {
        calls if calls.is_empty() => "call `t.allow_error` before the page throws so many".into(),
        calls => format!(
            "to let this pass, put its text in `[run] allow-errors`, or add to the test:\n{calls}"
        ),
    };
    Err(ErrorKind::Uncaught { errors, fix }.into())
}

/// The plugin of the engine `embedded` has the page throw when a test's `eval` does not parse.
/// That call has failed with the same words, or on WKWebView with no more than the second.
fn is_the_tests(context: &TestContext, text: &str) -> bool {
    let failed_so = |entry: &Entry| match &entry.event {
        Event::Done { error: Some(error), .. } => {
            [text, "A JavaScript exception"].iter().any(|it| error.contains(&format!("threw {it}")))
        }
        _ => false,
    };
    context.settings.app.engine == Engine::Embedded
        && text.starts_with("SyntaxError")
        && context.sandbox.journal.lane("calls").iter().any(failed_so)
}

impl PageMonitors {
    /// Gives each with its window's label, and returns how many more were only counted.
    fn each_uncaught(&self, mut take: impl FnMut(ConsoleMessage, String)) -> usize {
        let mut only_counted = 0;
        for monitor in self.all() {
            let mut record = monitor.record();
            let (errors, more) = record.messages.uncaught();
            errors.into_iter().for_each(|error| take(error, record.window()));
            only_counted += more;
        }
        only_counted
    }
}

/// Firefox has no console for us, and prints a line for each.
fn printed_by(app: &App) -> Vec<ConsoleMessage> {
    if app.session().engine.has(Capability::Console) {
        return Vec::new();
    }
    app.session().app.output().lines().filter_map(printed).collect()
}

fn printed(line: &str) -> Option<ConsoleMessage> {
    let (url, rest) = line.strip_prefix("JavaScript error: ")?.split_once(", line ")?;
    let (line, text) = rest.split_once(": ")?;
    // The browser's own scripts throw too.
    let is_a_pages = ["http:", "https:", "file:", "blob:", "data:", "about:srcdoc"];
    is_a_pages.iter().any(|start| url.starts_with(start)).then(|| ConsoleMessage {
        level: ConsoleLevel::Error,
        text: text.into(),
        source: Some(format!("{url}:{line}")),
    })
}
