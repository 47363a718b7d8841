//! Ctrl-C: the running tests get a short time for their cleanups, and then the runner dies of it.
//!
//! A thread of its own sees to this, since a test's thread may be deep in a build or a queue. From
//! the key on, those threads stop for good at their next [`Shield`].

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

use crate::error::note;
use crate::journal::{self, Event};
use crate::os::{self, Duplex, ProcessId};
use crate::process::supervisor::Supervised;
use crate::runner::messages::{self, Plan, ToTest};
use crate::sandbox::dirs::SandboxDirs;
use crate::test::cleanup;
use crate::wait;

/// For all of a test's cleanups together. nextest kills a test ten seconds after a Ctrl-C.
const GRACE: Duration = Duration::from_secs(5);

/// A test with nothing to clean up is gone by then, and needs no word.
const NOTICEABLE: Duration = Duration::from_secs(1);

/// Both are process-wide, because a signal is.
static SHIELDS: RwLock<()> = RwLock::new(());
static RUNNING: Mutex<BTreeMap<ProcessId, Running>> = Mutex::new(BTreeMap::new());

struct Running {
    name: String,
    link: Duplex,
    dirs: SandboxDirs,
    evidence: PathBuf,
}

/// Holds a first Ctrl-C off while a test has a sandbox and no supervisor, who would remove that.
pub(in crate::runner) struct Shield(Option<RwLockReadGuard<'static, ()>>);

impl Shield {
    /// Never returns after a Ctrl-C.
    pub(in crate::runner) fn raise() -> Self {
        Self(Some(SHIELDS.read().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Lets a Ctrl-C reach the test while `run` sees its `process` to the end. Never returns if
    /// one does.
    pub(in crate::runner) fn lowered<T>(
        &mut self,
        plan: &Plan,
        process: &mut Supervised,
        run: impl FnOnce(&mut Supervised) -> T,
    ) -> io::Result<T> {
        let supervisor = os::process(process.child.id()).map(|found| found.id);
        let running = Running {
            name: plan.name.clone(),
            link: process.link.try_clone()?,
            dirs: plan.dirs.clone(),
            evidence: plan.evidence.clone(),
        };
        RUNNING.lock().unwrap().extend(supervisor.map(|id| (id, running)));
        self.0 = None;
        let outcome = run(process);
        *self = Self::raise();
        supervisor.and_then(|id| RUNNING.lock().unwrap().remove(&id));
        Ok(outcome)
    }
}

pub(in crate::runner) fn listen() -> io::Result<()> {
    os::on_interrupt(wind_down)
}

fn wind_down() {
    std::mem::forget(SHIELDS.write());
    let mut tests = std::mem::take(&mut *RUNNING.lock().unwrap());
    for test in tests.values() {
        let _ = messages::send(&test.link, &ToTest::Interrupt);
    }
    let began = Instant::now();
    let mut wait_until = |time: Duration| {
        let Ok(()) = wait::block_until(|| {
            let ended = tests.extract_if(.., |supervisor, _| !supervisor.is_alive());
            ended.for_each(|(_, test)| test.tidy_up());
            Ok::<_, Infallible>((tests.is_empty() || began.elapsed() > time).then_some(()))
        });
        Vec::from_iter(tests.keys().copied())
    };
    if !wait_until(NOTICEABLE).is_empty() {
        eprintln!("native-e2e: interrupted; cleanups have {} seconds", GRACE.as_secs());
    }
    for supervisor in wait_until(GRACE) {
        os::terminate(supervisor);
        os::resume(supervisor);
    }
    wait_until(Duration::MAX);
}

impl Running {
    fn tidy_up(self) {
        for problem in spoilt_cleanups(journal::read(&self.evidence)) {
            eprintln!("warning: {} was interrupted{}", self.name, note("and then", problem));
        }
        if let Err(error) = self.dirs.remove() {
            eprintln!("warning: {error}");
        }
    }
}

/// What they were to remove is still out there, and there will be no verdict to say so.
fn spoilt_cleanups(journal: Vec<journal::Entry>) -> Vec<String> {
    let (mut open, mut problems) = (BTreeMap::new(), Vec::new());
    for entry in journal {
        match entry.event {
            Event::Action { id, what, at } if what == cleanup::WHAT => {
                open.insert(id, format!("{at}: {what}"));
            }
            Event::Done { id, error } => {
                let failed = open.remove(&id).zip(error);
                problems.extend(failed.map(|(what, error)| format!("{what} failed: {error}")));
            }
            _ => {}
        }
    }
    let cut_short = |what| format!("{what} was cut short, and any deferred before it did not run");
    problems.extend(open.into_values().map(cut_short));
    problems
}
