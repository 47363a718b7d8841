//! Makes one report of the shards of a suite.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::model::{Outcome, Report, Run, Totals};
use super::stored::Stored;
use super::{JSON, PAGE};
use crate::error::{Error, IoContext, printable};
use crate::journal::{file_in, file_name};
use crate::run::create_for_evidence;
use crate::run::files::write_json;

/// Writes `run.json` and copies the evidence into `out`, which is then a shard like any other.
pub(crate) fn merge(shards: Vec<Stored>, out: &Path) -> Result<Stored, Error> {
    refuse_repeats(&shards)?;
    refuse_to_overwrite(out)?;
    create_for_evidence(out)?;

    let mut merged = Report::new(Vec::new());
    for Stored { dir, report } in shards {
        for mut test in report.tests {
            test.run += merged.runs.len();
            if let Some(evidence) = &mut test.evidence {
                let name = format!("{}-{}", merged.tests.len() + 1, file_name(&test.name));
                copy_evidence(&dir.join(&*evidence), &out.join(&name))?;
                *evidence = name;
            }
            merged.tests.push(test);
        }
        merged.runs.extend(report.runs);
        merged.matrix.enter(report.matrix.0, |old, new| new > old);
    }
    merged.totals = Totals::of(&merged.tests);
    merged.warnings = oddities(&merged);
    write_json(&out.join(JSON), &merged)?;
    Ok(Stored { dir: dunce::canonicalize(out).could_not("find", out)?, report: merged })
}

pub(super) fn refuse_to_overwrite(out: &Path) -> Result<(), Error> {
    if out.exists() && out.read_dir().could_not("write in", out)?.next().is_some() {
        let problem = format!("{} is not empty; nothing was written", out.display());
        return Err(Error::misuse(problem, "name a new folder"));
    }
    Ok(())
}

/// Every test of such a run would count twice.
fn refuse_repeats(shards: &[Stored]) -> Result<(), Error> {
    let mut seen = BTreeMap::new();
    for Stored { dir, report } in shards {
        for Run { id, started, host, .. } in &report.runs {
            if let Some(other) = seen.insert((id, started, &host.name), dir) {
                let (other, dir) = (other.display(), dir.display());
                let problem = format!("{other} and {dir} both hold run {id:?}");
                return Err(Error::misuse(problem, "name each run once"));
            }
        }
    }
    Ok(())
}

/// Evidence that was not brought along is no error: the page says that it is missing.
fn copy_evidence(from: &Path, to: &Path) -> Result<(), Error> {
    let names = fs::read_dir(from).into_iter().flatten().flatten().map(|entry| entry.file_name());
    for name in names.filter(|name| name != PAGE) {
        if let Some((file, _)) = name.to_str().and_then(|name| file_in(from, name)) {
            fs::create_dir_all(to).could_not("create", to)?;
            fs::copy(&file, to.join(name)).could_not("copy", &file)?;
        }
    }
    Ok(())
}

/// What shards of one suite, on one build, would not show.
fn oddities(report: &Report) -> Vec<String> {
    let mut builds = BTreeMap::<String, BTreeMap<&str, Vec<&str>>>::new();
    for run in &report.runs {
        let commit = run.commit.iter().map(|commit| ("commit".to_owned(), &commit.id));
        let programs = run.artifacts.iter().map(|it| (it.purpose(), &it.sha256));
        for (what, hash) in commit.chain(programs) {
            builds.entry(what).or_default().entry(hash).or_default().push(&run.id);
        }
    }
    let conflicts = builds.iter().filter(|(_, hashes)| hashes.len() > 1).map(|(what, hashes)| {
        let each = hashes.iter().map(|(hash, runs)| format!("{hash:.12} in {}", runs.join(", ")));
        format!("the runs differ in the {what}: {}", each.collect::<Vec<_>>().join("; "))
    });

    let mut runs_of = BTreeMap::<_, BTreeSet<_>>::new();
    for test in report.tests.iter().filter(|test| test.outcome != Outcome::Ignored) {
        runs_of.entry(test.identity()).or_default().insert(test.run);
    }
    let repeats = runs_of.iter().filter(|(_, runs)| runs.len() > 1).map(|(test, runs)| {
        let [package, target, name] = test;
        let ids: Vec<_> = runs.iter().map(|run| report.runs[*run].id.as_str()).collect();
        format!("{name} of {package}/{target} is in more than one run: {}", ids.join(", "))
    });
    conflicts.chain(repeats).map(|text| printable(&text).into_owned()).collect()
}
