//! What stands between a test and a real provider, outside the test's own process.

use std::collections::BTreeSet;
use std::fs::File;

use crate::config::Config;
use crate::error::{Error, IoContext, Result, hint, note};
use crate::os;
use crate::provider::grant::Grant;
use crate::provider::turn_log::{self, State, TurnLog};
use crate::run::Run;
use crate::run::files::short_hash;
use crate::run::lock::Lock;
use crate::runner::definition::{self, Entry};
use crate::runner::parent::suite::Suite;
use crate::runner::parent::verdict::Verdict;

pub(in crate::runner) const SPARED: &str = "preflight passed; the body was not run";

/// The providers of this binary's tests, and those that have a table.
pub(in crate::runner) fn known(config: &Config) -> BTreeSet<&str> {
    let tables = config.file.provider.keys().map(|name| name.0.as_str());
    definition::paid_entries().filter_map(|entry| entry.case.provider).chain(tables).collect()
}

/// Why a test may not begin, if it has had its one go in this run. A retry asks for another, and
/// so does a stress run.
pub(in crate::runner) fn repeat(suite: &Suite, entry: &Entry, attempt: u32) -> Option<String> {
    let identity = format!("{} {} {}", suite.package, entry.target(), entry.name);
    // A run that cannot be joined fails the test by itself.
    let run = &suite.joined().ok()?.run;
    let mark = run.dir.join(format!(".began-{}", short_hash(identity.as_bytes())));
    if attempt > 1 || mark.exists() {
        let fix = hint("its first attempt stands; a new run may run it again");
        return Some(format!(
            "this test uses a real provider, and is not run twice in one run{fix}"
        ));
    }
    File::create_new(&mark).could_not("create", &mark).err().map(|error| error.to_string())
}

/// Waits until no other paid test of this user runs, in any checkout, and then counts what the
/// run has spent. The count holds for as long as the lock does.
pub(in crate::runner) fn wait_for_turn(
    entry: &Entry,
    grant: &mut Grant,
    run: &Run,
) -> Result<Lock, Error> {
    let path = os::own_lock_path("paid");
    let lock = Lock::try_acquire(&path)?.map(Ok).unwrap_or_else(|| {
        eprintln!("native-e2e: {} waits for another real-provider test", entry.name);
        Lock::acquire(&path)
    })?;
    grant.spent = turn_log::spent(&run.dir, &grant.name)?;
    grant.afford(0)?;
    Ok(lock)
}

impl Verdict {
    /// A test cannot pass over a turn that has no proven reply, whatever it caught or expected.
    pub(in crate::runner) fn given(self, turn_log: &TurnLog) -> Self {
        let open = turn_log.turns.iter().find(|turn| turn.state != State::Proven);
        let (Self::Passed | Self::KnownFailure { .. }, Some(turn)) = (&self, open) else {
            return self;
        };
        Self::Failed(format!(
            "turn {} of {} has no proven reply{}",
            turn.number,
            turn.provider,
            turn.problem
                .as_ref()
                .map_or_else(|| hint("await its `reply`"), |it| note("because", it))
        ))
    }
}
