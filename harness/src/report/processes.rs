//! What was running when a test failed.

use std::collections::BTreeMap;

use crate::error::excerpt;
use crate::journal::Journal;
use crate::os::{Activity, machine};
use crate::os::{descendants, this_process};

/// Keeps the tree of this test's processes, and of no others. Called in the test's own.
pub(crate) fn keep(journal: &Journal, supervised: bool) {
    let me = this_process();
    // Orphans fall to the supervisor, or with none, to us.
    let root = if supervised { me.parent } else { me.id.pid };
    let mut text = format!("{}\n\n    PID  STATE       MEMORY  COMMAND\n", machine::pressure());
    let mut depths = BTreeMap::new();
    for process in descendants(root, &Default::default()) {
        let (pid, depth) = (process.id.pid, depths.get(&process.parent).map_or(0, |up| up + 1));
        depths.insert(pid, depth);
        let Activity { state, mebibytes, command } = machine::activity(pid);
        // On Linux it has its supervisor's words.
        let command = if pid == me.id.pid { "(this test)".into() } else { command };
        let (indent, command) = ("  ".repeat(depth), excerpt(command.trim_end()));
        text += &format!("{pid:>7}  {state:<9}{mebibytes:>5} MiB  {indent}{command}\n");
    }
    let _ = journal.attach("processes.txt", text.as_bytes());
}
