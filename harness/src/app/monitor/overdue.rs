//! How the journal shows a command that is slow to answer. Such a call has an entry when it becomes
//! overdue, so that a failure can name it whatever has become of the test, and another at its end.

use std::time::Duration;

use crate::journal::{Entry, Event, Ipc};

pub(super) const OVERDUE: Duration = Duration::from_millis(500);

/// In place of the answer, in the first entry.
pub(super) const NOT_YET: &str = "(no answer yet)";

/// Ahead of the answer, in the second.
pub(super) const LATE: &str = "(after a wait) ";

/// The overdue calls that `entries` have no end for, oldest first, each with the time of its start.
pub(crate) fn pending(entries: &[Entry]) -> Vec<(u64, &Ipc)> {
    let mut pending = Vec::<(u64, &Ipc)>::new();
    for Entry { micros, event } in entries {
        let Event::Ipc(call) = event else { continue };
        let is_the_same = |(_, other): &(u64, &Ipc)| {
            (&other.window, &other.command, &other.args)
                == (&call.window, &call.command, &call.args)
        };
        if call.answer == NOT_YET {
            pending.push((micros.saturating_sub(OVERDUE.as_micros() as u64), call));
        } else if call.answer.starts_with(LATE)
            && let Some(index) = pending.iter().position(is_the_same)
        {
            pending.remove(index);
        }
    }
    pending
}
