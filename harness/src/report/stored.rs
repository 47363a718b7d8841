//! Reading a `run.json` back, and drawing its page anew.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::matrix::Status;
use super::model::{Report, Totals, VERSION};
use super::trace::Trace;
use super::{JSON, PAGE, html};
use crate::error::{Error, IoContext};
use crate::journal;
use crate::provider::turn_log::TurnLog;
use crate::run::{self, files};

/// Room for half a million tests.
const LARGEST: u64 = 256 << 20;

/// A report, and the folder that holds its evidence.
pub(crate) struct Stored {
    pub dir: PathBuf,
    pub report: Report,
}

impl Stored {
    /// `path` is a `run.json`, or its folder.
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let path = if path.is_dir() { path.join(JSON) } else { path.to_owned() };
        let refuse =
            |problem: String, fix| Error::misuse(format_args!("{} {problem}", path.display()), fix);
        if !path.is_file() {
            let fix = "name a run's folder, such as target/native-e2e/last";
            return Err(refuse("is not there, or is not a file".into(), fix));
        }
        let mut file = File::open(&path).could_not("open", &path)?;
        // A run that still goes holds the lock while it writes. Where there are no locks, none goes.
        let _ = file.lock_shared();
        if file.metadata().could_not("read", &path)?.len() > LARGEST {
            return Err(refuse(format!("is over {} MiB", LARGEST >> 20), ""));
        }
        let mut text = String::new();
        file.read_to_string(&mut text).could_not("read", &path)?;
        drop(file);
        let mut report = parse(&text).map_err(|(problem, fix)| refuse(problem, fix))?;

        let path = std::path::absolute(&path).could_not("find", &path)?;
        let dir = path.parent().unwrap_or(&path);
        let dir = dunce::canonicalize(dir).could_not("find", dir)?;
        for evidence in report.tests.iter().filter_map(|test| test.evidence.as_ref()) {
            journal::check(&dir.join(evidence))?;
        }
        // A test that was killed has told the writer nothing of its turns.
        for cell in report.matrix.0.iter_mut().filter(|cell| cell.status == Status::Uncertain) {
            let mut its = report.tests.iter().filter(|test| {
                test.identity() == [&cell.package, &cell.target, &cell.name].map(String::as_str)
            });
            if let Some(evidence) = its.find_map(|test| test.evidence.as_ref())
                && cell.turns.is_empty()
            {
                cell.turns = TurnLog::read(&dir.join(evidence)).turns;
            }
        }
        Ok(Self { dir, report })
    }

    /// The page, with what unfinished tests left. That of a live run is its writer's, and stays.
    pub(crate) fn page(&self) -> Result<PathBuf, Error> {
        let path = self.dir.join(PAGE);
        if !run::is_live_in(&self.dir) {
            files::replace(&path, |page| self.draw(page)).could_not("write", &path)?;
            self.report.write_matrix(&self.dir).could_not("write in", &self.dir)?;
        }
        Ok(path)
    }

    /// Test by test, so that only one's evidence is in memory.
    fn draw(&self, page: &mut dyn Write) -> io::Result<()> {
        let mut tests: Vec<_> = self.report.tests.iter().collect();
        tests.sort_by_key(|test| (test.outcome, test.identity(), test.run, test.attempt));
        page.write_all(html::head().as_bytes())?;
        for test in tests {
            let details = html::details(test, Some(&Trace::read(&self.dir, test)));
            let shard = self.report.runs.get(test.run).filter(|_| self.report.runs.len() > 1);
            page.write_all(html::row(test, shard, &details).as_bytes())?;
        }
        page.write_all(html::summary(&self.report).as_bytes())
    }
}

/// The error is what is wrong, and what to do about it.
fn parse(text: &str) -> Result<Report, (String, &'static str)> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let broken =
        |problem: &dyn std::fmt::Display| (format!("is not a whole report: {problem}"), "");
    let text = text.trim_start_matches('\u{feff}');
    let Header { version } = serde_json::from_str(text).map_err(|error| broken(&error))?;
    if version != VERSION {
        let problem = format!("has version {version}, and this release reads version {VERSION}");
        return Err((problem, "use the release of native-e2e that ran the tests"));
    }
    let mut report: Report = serde_json::from_str(text).map_err(|error| broken(&error))?;
    for test in &report.tests {
        if test.run >= report.runs.len() {
            return Err(broken(&format_args!("{:?} is of a run that is not listed", test.name)));
        }
        let leads_away =
            |name: &&String| Path::new(name).file_name().is_none_or(|it| it != &***name);
        if let Some(name) = test.evidence.as_ref().filter(leads_away) {
            return Err(broken(&format_args!("the evidence {name:?} is not in its folder")));
        }
    }
    report.totals = Totals::of(&report.tests);
    Ok(report)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn evidence_is_accepted_only_directly_beside_the_file(name in "[./a]{0,6}") {
            let report = Report::with_evidence(&name);
            let is_plain = !name.contains('/') && !["", ".", ".."].contains(&name.as_str());
            prop_assert_eq!(parse(&serde_json::to_string(&report).unwrap()).is_ok(), is_plain);
        }
    }
}
