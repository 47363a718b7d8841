//! The calls that a test has made and not yet awaited. `#[must_use]` is only a warning, and
//! `let _ =` silences it.

use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

/// A call that did not happen, or whose outcome nobody waited for.
#[derive(Clone)]
pub(crate) struct Unawaited {
    pub what: String,
    pub at: &'static Location<'static>,
    /// What the test never did to it.
    pub verb: &'static str,
    /// The test went on to another call after dropping this one, so no early return dropped it.
    pub was_passed_over: bool,
}

struct Held {
    call: Unawaited,
    /// Starting it is not enough: the test must see it end, or cancel it.
    must_end: bool,
}

#[derive(Default)]
struct State {
    next_id: u64,
    held: BTreeMap<u64, Held>,
    dropped: Vec<Unawaited>,
    io_thread: Option<ThreadId>,
}

#[derive(Clone, Default)]
pub(crate) struct PendingCalls(Arc<Mutex<State>>);

impl PendingCalls {
    /// The calls that this thread makes are parts of our own, and none of the test's business.
    pub(crate) fn ignore_this_thread(&self) {
        self.0.lock().unwrap().io_thread = Some(thread::current().id());
    }

    #[track_caller]
    pub(crate) fn add(&self, what: &str, verb: &'static str) -> Pending {
        let mut state = self.0.lock().unwrap();
        let id = state.next_id;
        state.next_id += 1;
        if state.io_thread != Some(thread::current().id()) {
            let at = Location::caller();
            let call = Unawaited { what: what.to_owned(), at, verb, was_passed_over: false };
            state.held.insert(id, Held { call, must_end: false });
        }
        Pending { calls: self.clone(), id, has_started: false }
    }

    /// A call that has not started by now may still be awaited by a cleanup.
    pub(crate) fn body_has_ended(&self) {
        self.0.lock().unwrap().held.values_mut().for_each(|held| held.must_end = true);
    }

    /// Those that were dropped without being started, since this was last asked.
    pub(crate) fn take_dropped(&self) -> Vec<Unawaited> {
        std::mem::take(&mut self.0.lock().unwrap().dropped)
    }

    /// Those that the body left behind, in a task or a leak, and that have not ended since.
    pub(crate) fn abandoned(&self) -> Vec<Unawaited> {
        let state = self.0.lock().unwrap();
        state.held.values().filter(|held| held.must_end).map(|held| held.call.clone()).collect()
    }
}

/// One call's entry among the [`PendingCalls`].
pub(crate) struct Pending {
    calls: PendingCalls,
    id: u64,
    has_started: bool,
}

impl Pending {
    /// The test has awaited the call, which may now stay in the background for good. An
    /// `is_expectation` may not: its outcome is all that it is for.
    pub(crate) fn start(&mut self, is_expectation: bool) {
        self.has_started = true;
        let mut state = self.calls.0.lock().unwrap();
        let Some(held) = state.held.get(&self.id) else { return };
        if !held.must_end && !is_expectation {
            state.held.remove(&self.id);
        }
        let newest_first = state.dropped.iter_mut().rev();
        newest_first.take_while(|call| !call.was_passed_over).for_each(|call| {
            call.was_passed_over = true;
        });
    }

    /// The call has ended, or a builder has been put to its use.
    pub(crate) fn settle(&mut self) {
        self.has_started = true;
        self.calls.0.lock().unwrap().held.remove(&self.id);
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        let mut state = self.calls.0.lock().unwrap();
        // A panic drops all that the test was still going to await.
        let is_neglected = !self.has_started && !thread::panicking();
        let held = state.held.remove(&self.id).filter(|_| is_neglected);
        state.dropped.extend(held.map(|held| held.call));
    }
}
