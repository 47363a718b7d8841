//! A run: one `cargo test` or nextest invocation, however many processes it starts.

pub(crate) mod files;
pub(crate) mod lock;

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::files::{read_json, short_hash, write_json};
use self::lock::Lock;
use crate::config::vars::Vars;
use crate::error::{Error, IoContext};
use crate::os::{self, Process, ProcessId};

/// How many finished runs keep their evidence.
const KEPT_RUNS: usize = 10;

const OWNER_FILE: &str = "owner.json";

/// Who a run belongs to. It is live for as long as that process is.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
pub(crate) struct Owner {
    pub run: String,
    #[serde(flatten)]
    pub process: ProcessId,
}

impl Owner {
    /// The run that this test binary is a part of.
    pub(crate) fn of_test_binary(vars: &Vars) -> Self {
        let me = os::this_process();
        if let Some(id) = vars.ambient("NEXTEST_RUN_ID") {
            let nextest = nextest_above(&me).or(parent(&me));
            return Self::new(id.as_encoded_bytes(), nextest.unwrap_or(me).id);
        }
        Self::of_process(parent(&me).filter(|parent| parent.name == "cargo").unwrap_or(me).id)
    }

    /// The nextest that has started this test binary, to list it or to run it.
    pub(crate) fn nextest(vars: &Vars) -> Option<ProcessId> {
        vars.ambient("NEXTEST")?;
        Some(nextest_above(&os::this_process())?.id)
    }

    pub(crate) fn of_process(process: ProcessId) -> Self {
        Self::new(format!("{process:?}").as_bytes(), process)
    }

    fn new(identity: &[u8], process: ProcessId) -> Self {
        Self { run: short_hash(identity), process }
    }
}

fn parent(child: &Process) -> Option<Process> {
    os::process(child.parent)
}

/// A wrapper script may stand between nextest and us.
fn nextest_above(me: &Process) -> Option<Process> {
    std::iter::successors(parent(me), parent).find(|process| process.name == "cargo-nextest")
}

/// Makes a folder for evidence, which only this user can enter and git does not see.
pub(crate) fn create_for_evidence(dir: &Path) -> Result<(), Error> {
    let created = os::create_private_dir(dir).and_then(|()| os::make_private(dir));
    created.and_then(|()| fs::write(dir.join(".gitignore"), "*\n")).could_not("create", dir)
}

type Cleanup = fn(&Path, &Owner, bool);

#[derive(Debug)]
pub(crate) struct Run {
    pub owner: Owner,
    /// `target/native-e2e`, shared by all runs.
    pub state: PathBuf,
    /// `state/runs/<id>`.
    pub dir: PathBuf,
    /// Whether this process began it.
    pub is_new: bool,
    in_use: Option<Lock>,
}

impl Run {
    /// Joins the owner's run. The first process to do so makes its folder and prunes old ones.
    /// `tidy` is told each finished run's folder and owner, and whether that is about to be removed.
    pub(crate) fn join(owner: Owner, target_dir: &Path, tidy: Cleanup) -> Result<Self, Error> {
        let state = state_dir(target_dir);
        let dir = state.join("runs").join(&owner.run);
        let mut run = Self { dir, state, owner, is_new: false, in_use: None };
        let owner_file = run.dir.join(OWNER_FILE);
        if !owner_file.exists() {
            let _lock = run.lock("runs")?;
            if !owner_file.exists() {
                create_for_evidence(&run.dir)?;
                write_json(&owner_file, &run.owner)?;
                run.prune(tidy);
                run.is_new = true;
            }
        }
        run.in_use = Some(Lock::share(&owner_file)?);
        Ok(run)
    }

    /// That of the tests.
    pub(crate) fn target_dir(&self) -> &Path {
        self.state.parent().expect("the state lies in it")
    }

    /// The path of a lock that all runs of this target directory share.
    pub(crate) fn lock_path(&self, name: &str) -> PathBuf {
        self.state.join("locks").join(name)
    }

    pub(crate) fn lock(&self, name: &str) -> Result<Lock, Error> {
        Lock::acquire(&self.lock_path(name))
    }

    /// The folders of the runs that are still going, this one among them.
    pub(crate) fn live_dirs(&self) -> Vec<PathBuf> {
        self.all().filter(is_live).map(|(dir, _)| dir).collect()
    }

    /// A folder with no readable owner is not provably ours, and is left out.
    fn all(&self) -> impl Iterator<Item = (PathBuf, Owner)> {
        fs::read_dir(self.state.join("runs")).into_iter().flatten().filter_map(|entry| {
            let dir = entry.ok()?.path();
            let owner = owner_of(&dir)?;
            Some((dir, owner))
        })
    }

    /// Failing to tidy up is no reason to fail a run: the next one tries again.
    fn prune(&self, tidy: Cleanup) {
        let mut finished: Vec<_> = self.all().filter(|run| !is_live(run)).collect();
        finished.sort_by_cached_key(|(dir, _)| {
            dir.join(OWNER_FILE).metadata().and_then(|file| file.modified()).ok()
        });
        for (age, (dir, owner)) in finished.iter().rev().enumerate() {
            tidy(dir, owner, age >= KEPT_RUNS);
            if age >= KEPT_RUNS {
                let _ = os::remove_tree(dir);
            }
        }
    }
}

fn is_live((dir, owner): &(PathBuf, Owner)) -> bool {
    owner.process.is_alive() || Lock::is_shared(&dir.join(OWNER_FILE))
}

pub(crate) fn state_dir(target_dir: &Path) -> PathBuf {
    target_dir.join("native-e2e")
}

/// Where session files go.
pub(crate) fn sessions_dir(state: &Path) -> PathBuf {
    state.join("sessions")
}

pub(crate) fn has_begun(state: &Path, owner: &Owner) -> bool {
    state.join("runs").join(&owner.run).join(OWNER_FILE).exists()
}

/// Whether the run in `dir` is still going.
#[cfg(feature = "cli")]
pub(crate) fn is_live_in(dir: &Path) -> bool {
    owner_of(dir).is_some_and(|owner| is_live(&(dir.to_owned(), owner)))
}

fn owner_of(dir: &Path) -> Option<Owner> {
    read_json(&dir.join(OWNER_FILE))
}
