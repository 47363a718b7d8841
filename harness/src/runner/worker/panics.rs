//! Hears of every panic in a test's process. One in a thread or a task leaves no other trace.

use std::panic;
use std::sync::{Arc, Mutex};
use std::thread;

use crate::error::panic_text;

/// One that was not the body's own.
pub(super) struct Panic {
    pub message: String,
    pub at: String,
    pub in_a_task: bool,
}

#[derive(Default)]
struct State {
    place: String,
    aside: Vec<Panic>,
}

#[derive(Clone, Default)]
pub(super) struct Panics(Arc<Mutex<State>>);

impl Panics {
    /// Must be called on the thread that runs the body. Listens until `work` returns.
    pub(super) fn listen_during(&self, work: impl FnOnce()) {
        let (body_thread, usual_hook, heard) =
            (thread::current().id(), panic::take_hook(), self.0.clone());
        panic::set_hook(Box::new(move |panic| {
            let at = panic.location().map(|at| format!("{}:{}", at.file(), at.line()));
            let at = at.unwrap_or_default();
            let on_its_thread = thread::current().id() == body_thread;
            if on_its_thread {
                heard.lock().unwrap().place.clone_from(&at);
            }
            // The body's tasks share its thread.
            let in_a_task = tokio::task::try_id().is_some();
            let in_body = on_its_thread && !in_a_task;
            if !in_body {
                // `allow_error` could not name an empty text.
                let text = Some(panic_text(panic.payload())).filter(|it| !it.trim().is_empty());
                let message = text.unwrap_or("(no message)").to_owned();
                heard.lock().unwrap().aside.push(Panic { message, at, in_a_task });
            }
            // The body's panic becomes the failure's headline; printing it too adds only a backtrace.
            if !in_body || std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
                usual_hook(panic);
            }
        }));
        work();
        // Under a debugger this process runs the next test too.
        drop(panic::take_hook());
    }

    /// Where the body's thread panicked last.
    pub(super) fn place(&self) -> String {
        self.0.lock().unwrap().place.clone()
    }

    /// Those of tasks and other threads, since this was last asked.
    pub(super) fn take_aside(&self) -> Vec<Panic> {
        std::mem::take(&mut self.0.lock().unwrap().aside)
    }
}
