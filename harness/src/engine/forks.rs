//! Tells an app that has exited from one that lives on as another process.

use super::channel;
use crate::error::{Error, ErrorKind};
use crate::os::{self, Process};
use crate::process::Child;

const FIX: &str = "keep the app in the foreground, in the process that the test starts: \
    a launcher script must `exec` it, and in place of a restart the test can call `relaunch`";

/// The error for an `app` that has exited with success, if it has left itself running. `owner` had
/// its webviews, if it got that far.
pub(super) fn of(app: &Child, owner: Option<&Process>) -> Option<Error> {
    let is_the_app = |process: &Process| {
        // The channel's spec knows the helpers of every webview. One that is exiting has no words.
        !(channel::SPEC.is_helper)(process)
            && !os::command_line(process.id.pid).is_empty()
            // An app that has run may leave other programs. A launcher leaves only the app.
            && owner.is_none_or(|owner| owner.name == process.name)
    };
    let running = app.orphans().into_iter().filter(is_the_app);
    let running: Vec<_> = running.map(|it| format!("{} (pid {})", it.name, it.id.pid)).collect();
    (!running.is_empty())
        .then(|| ErrorKind::AppForked { running: running.join("\n"), fix: FIX.into() }.into())
}
