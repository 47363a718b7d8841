//! Keeps a new page from starting before its inspector is set up. WebKit has no way to ask for that.
//!
//! A web process usually takes longer to start than we take to attach. But while the app's main
//! thread is busy, as in a slow `setup`, the process gets ready and we cannot begin. So one that is
//! about to win is stopped, and goes on once our commands wait for it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::pages::Pages;
use crate::os::{self, ProcessId};
use crate::wait::{Deadline, Seen};

/// How long the first web process may run before its page is listed, and in all. An app that
/// starts promptly stays within both, and loses no time.
const HEAD_START_UNLISTED: Duration = Duration::from_millis(30);
const HEAD_START: Duration = Duration::from_millis(120);

/// An inspector that never gets ready must not keep a later window from working.
const LONGEST_HOLD: Duration = Duration::from_secs(3);

struct Stopped(ProcessId);

impl Drop for Stopped {
    fn drop(&mut self) {
        os::resume(self.0);
    }
}

/// Never returns: drop it when the app has exited.
pub(super) async fn new_pages(app: ProcessId, pages: Arc<Pages>, launch: Deadline) {
    let mut known = BTreeSet::new();
    let mut deadline = launch;
    loop {
        let (mut first_seen, mut stopped) = (BTreeMap::new(), BTreeMap::new());
        let look = || {
            let head_start = match (known.is_empty(), pages.are_listed()) {
                (true, false) => HEAD_START_UNLISTED,
                (true, true) => HEAD_START,
                // We hear of a later window only when its process has had a start already.
                (false, _) => Duration::ZERO,
            };
            let is_done = pages.are_listed() && pages.are_set_up();
            let (old, new): (Vec<_>, Vec<_>) =
                web_processes(app).partition(|it| known.contains(it));
            // A popup has its opener's process.
            for process in if new.is_empty() { old } else { new } {
                let seen = first_seen.entry(process).or_insert_with(Instant::now);
                if !is_done && seen.elapsed() >= head_start {
                    stopped.entry(process).or_insert_with(|| {
                        os::suspend(process);
                        Stopped(process)
                    });
                }
            }
            std::future::ready(Ok(if is_done { Seen::Ready(()) } else { Seen::Waiting("".into()) }))
        };
        let _ = deadline.poll(look).await;
        drop(stopped);
        known.extend(first_seen.into_keys());
        pages.one_more().await;
        deadline = Deadline::after(LONGEST_HOLD);
    }
}

fn web_processes(app: ProcessId) -> impl Iterator<Item = ProcessId> {
    let children = os::children_of_main_thread(app).into_iter();
    children.filter(|child| child.name.starts_with("WebKitWeb")).map(|child| child.id)
}
