//! A copy of a report that is fit to publish.
//!
//! Every value is built here field by field, with no `..`, so a new field does not compile until
//! someone has decided whether it may go out.

use std::path::Path;

use super::JSON;
use super::matrix::{Cell, Matrix};
use super::merge::refuse_to_overwrite;
use super::model::{Artifact, Commit, Host, Report, Run, Test, Totals, VERSION};
use super::stored::Stored;
use crate::error::{Error, IoContext};
use crate::journal::{self, Event, Journal, file_in};
use crate::paths::stays_inside;
use crate::provider::turn_log::{Folder, Turn};
use crate::run::files::{sha256, write_json};
use crate::secrets::Secrets;

const LARGEST_JSON: usize = 16 << 20;
const ALL_PICTURES: u64 = 32 << 20;

/// Of a name. A longer one is hashed.
const LONGEST_NAME: usize = 200;

/// Writes the copy into `out`, where it is a run like any other.
pub(crate) fn publish(private: &Stored, out: &Path) -> Result<Stored, Error> {
    publish_within(private, out, LARGEST_JSON, ALL_PICTURES)
}

fn publish_within(
    private: &Stored,
    out: &Path,
    largest_json: usize,
    all_pictures: u64,
) -> Result<Stored, Error> {
    refuse_to_overwrite(out)?;
    let Report { tests, runs, matrix, .. } = &private.report;
    let mut report = Report {
        version: VERSION,
        tests: tests.iter().map(test).collect(),
        totals: Totals::of(tests),
        runs: runs.iter().map(run).collect(),
        warnings: Vec::new(),
        matrix: Matrix(matrix.0.iter().map(cell).collect()),
    };
    if serde_json::to_vec(&report).could_not("write in", out)?.len() > largest_json {
        let problem = format!("the public copy would be over {} MiB", largest_json >> 20);
        return Err(Error::misuse(problem, "publish each shard by itself"));
    }

    std::fs::create_dir_all(out).could_not("create", out)?;
    let (mut room, mut left_out) = (all_pictures, 0);
    for (index, (test, copy)) in tests.iter().zip(&mut report.tests).enumerate() {
        let Some(evidence) = test.evidence.as_ref().map(|it| private.dir.join(it)) else {
            continue;
        };
        let mut pictures = Vec::new();
        for entry in journal::read(&evidence) {
            let Event::Masked { file, sha256: taken } = entry.event else { continue };
            let found = file_in(&evidence, &file).filter(|(_, size)| *size <= room);
            // The test could have written over it.
            let png = found.and_then(|(path, _)| std::fs::read(path).ok());
            match png.filter(|png| sha256(png) == taken) {
                Some(png) => {
                    room = room.saturating_sub(png.len() as u64);
                    pictures.push(png);
                }
                None => left_out += 1,
            }
        }
        if !pictures.is_empty() {
            let folder = copy.evidence.insert(format!("test-{}", index + 1));
            keep(&out.join(folder), &pictures)?;
        }
    }
    if left_out > 0 {
        let why = format!("missing, changed, or past {} MiB in all", all_pictures >> 20);
        report.warnings.push(format!("{left_out} of the screenshots were left out: {why}"));
    }
    write_json(&out.join(JSON), &report)?;
    Ok(Stored { dir: dunce::canonicalize(out).could_not("find", out)?, report })
}

/// Without the names that the test gave them, which are made while it runs.
fn keep(dir: &Path, pictures: &[Vec<u8>]) -> Result<(), Error> {
    std::fs::create_dir(dir).could_not("create", dir)?;
    let journal = Journal::create(dir, &Secrets::default())?;
    pictures.iter().try_for_each(|png| journal.attach("screenshot.png", png).map(drop))?;
    journal.close();
    Ok(())
}

fn hashed(text: &str) -> String {
    format!("sha256:{}", sha256(text))
}

/// For what stands in the tests' source, or comes from native-e2e itself.
fn named(text: &str) -> String {
    if text.len() > LONGEST_NAME { hashed(text) } else { text.to_owned() }
}

/// A path that begins or leads outside keeps only its last part.
fn relative(path: &str) -> String {
    named(if stays_inside(path) { path } else { path.rsplit('/').next().unwrap_or_default() })
}

/// A model may be named by a path, or by an address with an account in it.
fn model(name: &str) -> String {
    let last = name.rsplit('/').next().unwrap_or_default();
    let is_plain = last.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if is_plain { named(last) } else { hashed(name) }
}

fn test(test: &Test) -> Test {
    Test {
        package: named(&test.package),
        target: named(&test.target),
        name: named(&test.name),
        outcome: test.outcome,
        at: relative(&test.at),
        variant: test.variant.as_deref().map(named),
        run: test.run,
        attempt: test.attempt,
        started: named(&test.started),
        millis: test.millis,
        reason: None,
        message: None,
        evidence: None,
        home: None,
        home_length: test.home_length,
        watch: None,
        terminals: Vec::new(),
    }
}

fn run(run: &Run) -> Run {
    let artifact = |it: &Artifact| Artifact {
        package: named(&it.package),
        variant: it.variant.as_deref().map(named),
        role: named(&it.role),
        file: relative(&it.file),
        sha256: named(&it.sha256),
        size: it.size,
    };
    let commit = |it: &Commit| Commit { id: named(&it.id), branch: None, dirty: it.dirty };
    Run {
        id: named(&run.id),
        started: named(&run.started),
        commit: run.commit.as_ref().map(commit),
        host: Host {
            // Not hashed: anyone could try the likely names.
            name: "private".into(),
            system: named(&run.host.system),
            kernel: named(run.host.kernel.split(['-', '+']).next().unwrap_or_default()),
            arch: named(&run.host.arch),
            cores: run.host.cores,
            ci: run.host.ci,
        },
        versions: run.versions.iter().map(|(name, it)| (named(name), named(it))).collect(),
        engines: run.engines.iter().map(|engine| named(engine)).collect(),
        artifacts: run.artifacts.iter().map(artifact).collect(),
        opt_ins: run.opt_ins.iter().map(|name| named(name)).collect(),
    }
}

fn cell(cell: &Cell) -> Cell {
    Cell {
        package: named(&cell.package),
        target: named(&cell.target),
        name: named(&cell.name),
        case: named(&cell.case),
        provider: named(&cell.provider),
        real: cell.real,
        status: cell.status,
        reason: None,
        home_length: cell.home_length,
        turns: cell.turns.iter().map(turn).collect(),
    }
}

fn turn(turn: &Turn) -> Turn {
    let folder = |it: &Folder| {
        let is_inside = it.path.starts_with("{home}") || it.path.starts_with("{workspace}");
        let path = if is_inside { relative(&it.path) } else { "{elsewhere}".into() };
        Folder { path, units: it.units }
    };
    Turn {
        provider: named(&turn.provider),
        number: turn.number,
        began: named(&turn.began),
        state: turn.state,
        marker: hashed(&turn.marker),
        request: hashed(&turn.request),
        problem: None,
        session: turn.session.as_deref().map(hashed),
        model: turn.model.as_deref().map(model),
        reply: turn.reply.as_deref().map(hashed),
        cwd: turn.cwd.as_ref().map(folder),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_stays_within_its_bounds() {
        let folder = tempfile::tempdir().unwrap();
        let private =
            Stored { dir: folder.path().to_owned(), report: Report::with_evidence("pictures") };
        let evidence = private.dir.join("pictures");
        std::fs::create_dir(&evidence).unwrap();
        let journal = Journal::create(&evidence, &Secrets::default()).unwrap();
        for file in ["one.png", "two.png"] {
            std::fs::write(evidence.join(file), file).unwrap();
            journal.record(Event::Masked { file: file.into(), sha256: sha256(file) });
        }

        let out = folder.path().join("out");
        assert!(publish_within(&private, &out, 100, 10).is_err() && !out.exists());
        let copy = publish_within(&private, &out, LARGEST_JSON, 10).unwrap();
        assert!(copy.report.warnings[0].starts_with("1 of the screenshots"));
    }
}
