//! The errors that a test has been handed and that are no fault of the behaviour under test.
//! `unwrap` and `to_string` lose an error's type, so a failure is traced back to one by its text.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::error::ErrorKind;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Incident {
    /// The test asked for what cannot work, or its machine let it down.
    Setup,
    /// It befell this call, and would have failed any other.
    Fault { call: Option<String> },
}

/// Each with the first line of its cause.
#[derive(Default)]
pub(crate) struct Incidents(Mutex<BTreeSet<(String, Incident)>>);

impl Incidents {
    pub(crate) fn note(&self, call: Option<&str>, cause: &ErrorKind) {
        use ErrorKind::*;
        let incident = match cause {
            Misuse { .. } | MissingProgram { .. } | ServiceDied { .. } => Incident::Setup,
            AppExited { .. }
            | AppForked { .. }
            | AppPanicked { .. }
            | PageCrashed { .. }
            | PageFrozen { .. }
            | PageGone
            | WindowClosed { .. }
            | DialogOpen { .. }
            | Driver(_)
            | InputRefused { .. }
            | Inspector { .. }
            | Display(_) => Incident::Fault { call: call.map(str::to_owned) },
            _ => return,
        };
        self.0.lock().unwrap().insert((first_line(&cause.to_string()).to_owned(), incident));
    }

    /// Those that `message` tells of.
    pub(crate) fn behind(&self, message: &str) -> Vec<Incident> {
        let all = self.0.lock().unwrap();
        all.iter().filter(|(cause, _)| quotes(message, cause)).map(|(_, it)| it.clone()).collect()
    }
}

pub(crate) fn first_line(text: &str) -> &str {
    text.trim().lines().next().unwrap_or_default()
}

/// Whether `message` holds `text`, as it is or as `Debug` writes a string.
pub(crate) fn quotes(message: &str, text: &str) -> bool {
    !text.is_empty() && (message.contains(text) || message.contains(&escaped(text)))
}

pub(crate) fn escaped(text: &str) -> String {
    let quoted = format!("{text:?}");
    quoted[1..quoted.len() - 1].to_owned()
}
