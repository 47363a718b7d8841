//! Tells the provider matrix of every real-provider test, also of one that the run never starts.

use std::fs;
use std::path::PathBuf;

use crate::error::{Error, IoContext};
use crate::os::{self, ProcessId};
use crate::report::matrix::Cell;
use crate::run::files::write_json;
use crate::run::{self, Owner, Run};
use crate::runner::definition::{self, Entry};
use crate::runner::parent::suite::Suite;

/// A cell that has not run, for the test's real provider or for one of its mocks.
pub(in crate::runner) fn cell(package: &str, entry: &Entry, provider: &str, real: bool) -> Cell {
    let function = entry.case.name.and_then(|_| entry.name.rsplit_once("::"));
    let others = entry.case.values.iter().skip(usize::from(entry.case.provider.is_some()));
    let case = function.map_or(entry.name.as_str(), |(function, _)| function).to_owned();
    Cell {
        package: package.to_owned(),
        target: entry.target().to_owned(),
        name: entry.name.clone(),
        case: others.fold(case, |case, (key, value)| format!("{case} {key}={value}")),
        provider: provider.to_owned(),
        real,
        ..Cell::default()
    }
}

/// One for each of this binary's real-provider tests, whether or not the run selects it.
fn own_cells(package: &str) -> Vec<Cell> {
    let paid = |entry: Entry| Some(cell(package, &entry, entry.case.provider?, true));
    definition::paid_entries().filter_map(paid).collect()
}

/// Where the binaries of one Cargo or nextest that run no test leave their cells.
fn listed_dir(state: PathBuf, ProcessId { pid, start }: ProcessId) -> PathBuf {
    state.join("listed.v1").join(format!("{pid}-{start}"))
}

/// nextest starts a binary whose tests are all ignored only to list them, so that is the one
/// chance to tell the matrix of them. A listing that is no part of a run leaves nothing.
pub(in crate::runner) fn after_listing(suite: &Suite) {
    let runs = |nextest: &ProcessId| {
        let words = os::command_line(nextest.pid);
        words.split(' ').find(|word| ["list", "run", "r"].contains(word)) != Some("list")
    };
    if let Some(nextest) = Owner::nextest(&suite.config.vars).filter(runs) {
        leave_cells(suite, nextest);
    }
}

/// The matrix needs this binary's cells even so. But a run begins only with a test, so that a
/// mistyped filter does not take the last report's place.
pub(in crate::runner) fn after_choosing_nothing(suite: &Suite) {
    let owner = Owner::of_test_binary(&suite.config.vars);
    if run::has_begun(&suite.state_dir(), &owner) {
        suite.report();
    } else if owner.process != os::this_process().id {
        leave_cells(suite, owner.process);
    }
}

fn leave_cells(suite: &Suite, owner: ProcessId) {
    if let Err(error) = write_cells(own_cells(suite.package), listed_dir(suite.state_dir(), owner))
    {
        eprintln!("warning: the provider matrix may be incomplete: {error}");
    }
}

fn write_cells(cells: Vec<Cell>, dir: PathBuf) -> Result<(), Error> {
    let Some(first) = cells.first() else { return Ok(()) };
    for old in dir.parent().into_iter().flat_map(fs::read_dir).flatten().flatten() {
        let name = old.file_name().display().to_string();
        let id = |(pid, start): (&str, &str)| {
            Some(ProcessId { pid: pid.parse().ok()?, start: start.parse().ok()? })
        };
        if name.split_once('-').and_then(id).is_some_and(|owner| !owner.is_alive()) {
            let _ = os::remove_tree(&old.path());
        }
    }
    fs::create_dir_all(&dir).could_not("create", &dir)?;
    write_json(&dir.join(format!("{}.{}.json", first.package, first.target)), &cells)
}

/// Those that this process can know of.
pub(in crate::runner) fn of_the_run(package: &str, run: &Run) -> Vec<Cell> {
    let files = fs::read_dir(listed_dir(run.state.clone(), run.owner.process));
    let texts = files.into_iter().flatten().flatten().flat_map(|file| fs::read(file.path()));
    let listed = texts.flat_map(|text| serde_json::from_slice::<Vec<Cell>>(&text));
    listed.flatten().chain(own_cells(package)).collect()
}
