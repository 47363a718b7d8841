//! One thing that went wrong in a test, and whether a known failure names it.

use serde::{Deserialize, Serialize};

use crate::context::TestContext;
use crate::context::incidents::{Incident, escaped, first_line};
use crate::error::{Error, ErrorKind};
use crate::secrets::Secrets;

/// How many characters of a message are offered for pasting into a test.
const LONGEST_QUOTE: usize = 120;

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Problem {
    pub message: String,
    /// What `with` is looked for in: one text for each failure that the message tells of. There
    /// is none if nothing excuses it.
    causes: Vec<String>,
}

impl Problem {
    pub(super) fn inexcusable(message: String) -> Self {
        Self { message, causes: Vec::new() }
    }

    /// For a text of our own, which quotes no error.
    pub(super) fn plain(message: String) -> Self {
        Self { causes: vec![essence(&message)], message }
    }

    /// For a text that may quote the errors of the test's calls.
    pub(super) fn traced(message: String, context: &TestContext) -> Self {
        let mut cause = message.clone();
        for incident in context.incidents.behind(&message) {
            match incident {
                Incident::Setup => return Self::inexcusable(message),
                // Or naming what a call expects would excuse a crash during that call.
                Incident::Fault { call: None } => {}
                Incident::Fault { call: Some(call) } => {
                    cause = cause.replace(&format!("{call} failed: "), "");
                    cause = cause.replace(&format!("{} failed: ", escaped(&call)), "");
                }
            }
        }
        Self { causes: vec![essence(&cause)], message }
    }

    pub(super) fn of(error: &Error, context: &TestContext) -> Self {
        let message = error.to_string();
        if let ErrorKind::Uncaught { errors, .. } = error.kind() {
            return Self { causes: errors.iter().map(|it| essence(it)).collect(), message };
        }
        context.incidents.note(None, error.kind());
        Self::traced(message, context)
    }

    /// Puts text around the message, which `with` is not looked for in.
    pub(super) fn framed(self, before: &str, after: &str) -> Self {
        Self { message: format!("{before}{}{after}", self.message), ..self }
    }

    pub(super) fn is_excusable(&self) -> bool {
        !self.causes.is_empty()
    }

    pub(super) fn is_named_by(&self, with: &str) -> bool {
        let with = single_spaced(with);
        self.is_excusable() && self.causes.iter().all(|cause| cause.contains(&with))
    }

    /// A `with` that names it.
    pub(super) fn name(&self, secrets: &Secrets) -> &str {
        self.causes.first().map_or("", |cause| quote(cause, secrets))
    }
}

/// The start of a message, short enough for a line of a test.
pub(super) fn quote<'a>(message: &'a str, secrets: &Secrets) -> &'a str {
    let line = secrets.quotable(first_line(message));
    line.char_indices().nth(LONGEST_QUOTE).map_or(line, |(end, _)| &line[..end])
}

/// A message without the parts that are the same however the test fails: the `file.rs:12:` of its
/// calls, and the backtrace that `unwrap` prints with an error. It is single-spaced, since nobody
/// should have to copy the padding of its notes.
fn essence(message: &str) -> String {
    let is_a_place = |word: &&str| {
        let line = word.strip_suffix(':').and_then(|place| place.rsplit_once(".rs:"));
        line.is_some_and(|(_, line)| line.parse::<u32>().is_ok())
    };
    let lines = message.lines().take_while(|line| *line != "Stack backtrace:");
    let words = lines.flat_map(str::split_whitespace).filter(|word| !is_a_place(word));
    words.collect::<Vec<_>>().join(" ")
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
