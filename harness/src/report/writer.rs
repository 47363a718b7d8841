//! Keeps a run's `run.json` and `index.html` whole and true after every test.
//!
//! No process of a run knows that it is the last, and any may be killed, so nothing can wait for
//! the end. Each file is the tests that are settled, which are never touched again, and then a
//! short tail that every change rewrites. So a test costs the same however many came before it.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::matrix::Cell;
use super::model::{Artifact, Outcome, Report, Test, VERSION};
use super::trace::Trace;
use super::{JSON, LAST, PAGE, html, origin};
use crate::config::Config;
use crate::error::{Error, IoContext};
use crate::os::machine;
use crate::run::Run;

const STATE: &str = "ledger.json";

/// How a test stands now.
pub(crate) struct TestUpdate {
    pub test: Test,
    pub may_be_retried: bool,
    pub artifacts: Vec<Artifact>,
    pub engines: Vec<String>,
    pub cells: Vec<Cell>,
}

/// Written last, so that the next change mends whatever a killed process left half done.
#[derive(Deserialize, Serialize)]
struct State {
    /// Where the tails begin.
    json_settled: u64,
    page_settled: u64,
    /// Its tests are those that may yet change; its totals count all.
    tail: Report,
}

struct Files {
    /// Its lock stands for all three.
    json: File,
    page: File,
    state: File,
}

pub(crate) struct ReportWriter {
    dir: PathBuf,
    /// A file's lock does not keep our own threads apart.
    files: Mutex<Files>,
}

impl ReportWriter {
    /// The run's first process begins the files. Each adds the `cells` that it knows of, which
    /// have not run until a test says otherwise.
    pub(crate) fn join(run: &Run, config: &Config, cells: Vec<Cell>) -> Result<Self, Error> {
        let open = |name| {
            let (path, mut options) = (run.dir.join(name), File::options());
            options.read(true).write(true).create(true).open(&path).could_not("open", &path)
        };
        let files = Files { json: open(JSON)?, page: open(PAGE)?, state: open(STATE)? };
        let writer = Self { dir: run.dir.clone(), files: Mutex::new(files) };
        writer.alone(|files| {
            if files.state.metadata()?.len() > 0 {
                if cells.is_empty() {
                    return Ok(());
                }
                let mut state = files.read()?;
                state.tail.matrix.enter(cells, |_, _| false);
                state.tail.write_matrix(&run.dir)?;
                return files.write(state, String::new(), String::new());
            }
            let mut tail = Report::new(vec![origin::describe(&run.owner.run, config)]);
            tail.matrix.enter(cells, |_, _| false);
            tail.write_matrix(&run.dir)?;
            let state = State { json_settled: 0, page_settled: 0, tail };
            files.write(state, json_head(), html::head())?;
            // Relative, so that it holds wherever the target directory is moved.
            let target = run.dir.strip_prefix(&run.state).unwrap_or(&run.dir);
            machine::relink(&run.state.join(LAST), target)
        })?;
        Ok(writer)
    }

    /// Returns the test's own page, which one has that failed and left evidence.
    pub(crate) fn enter(&self, update: &TestUpdate) -> Result<Option<PathBuf>, Error> {
        let test = &update.test;
        let trace = (test.outcome != Outcome::Unfinished).then(|| Trace::read(&self.dir, test));
        let details = trace.map(|trace| html::details(test, Some(&trace)));
        let run = self.alone(|files| {
            let mut state = files.read()?;
            let mut settled = Vec::new();
            for retried in state.make_way_for(test) {
                let details = html::details(&retried, Some(&Trace::read(&self.dir, &retried)));
                settled.push((html::row(&retried, None, &details), retried));
            }
            let may_be_retried = update.may_be_retried && test.outcome == Outcome::Failed;
            match details.as_ref().filter(|_| !may_be_retried) {
                Some(details) => settled.push((html::row(test, None, details), test.clone())),
                None => state.tail.tests.push(test.clone()),
            }
            state.tail.totals.add(test.outcome, 1);
            if !update.cells.is_empty() {
                state.tail.matrix.enter(update.cells.iter().cloned(), |_, _| true);
                state.tail.write_matrix(&self.dir)?;
            }
            let run = state.tail.runs.first_mut().ok_or(io::ErrorKind::InvalidData)?;
            run.artifacts.extend(update.artifacts.iter().cloned());
            run.engines.extend(update.engines.iter().cloned());
            let run = run.clone();

            let (mut json, mut page) = (String::new(), String::new());
            for (row, test) in settled {
                json += state.separator(&json);
                json += &serde_json::to_string(&test)?;
                page += &row;
            }
            files.write(state, json, page).map(|()| run)
        })?;

        let evidence = test.evidence.as_ref().filter(|_| test.outcome == Outcome::Failed);
        let Some((evidence, details)) = evidence.zip(details) else { return Ok(None) };
        let path = self.dir.join(evidence).join(PAGE);
        fs::write(&path, html::test_page(test, &details, &run)).could_not("write", &path)?;
        Ok(Some(path))
    }

    fn alone<T>(&self, work: impl FnOnce(&mut Files) -> io::Result<T>) -> Result<T, Error> {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        let result = files.json.lock().and_then(|()| work(&mut files));
        let _ = files.json.unlock();
        result.could_not("write the report in", &self.dir)
    }
}

impl State {
    /// Drops what was known of this attempt, and gives back the earlier ones, which it replaces.
    fn make_way_for(&mut self, test: &Test) -> Vec<Test> {
        let is_replaced = |open: &mut Test| {
            open.identity() == test.identity()
                && (open.attempt < test.attempt || open.started == test.started)
        };
        let mut replaced: Vec<_> = self.tail.tests.extract_if(.., is_replaced).collect();
        replaced.iter().for_each(|open| self.tail.totals.add(open.outcome, -1));
        replaced.retain(|open| open.attempt < test.attempt);
        for earlier in &mut replaced {
            earlier.outcome = Outcome::Retried;
            self.tail.totals.add(Outcome::Retried, 1);
        }
        replaced
    }

    /// What leads the next test in `run.json`, once `more` has been added to what is settled.
    fn separator(&self, more: &str) -> &'static str {
        let is_first = self.json_settled + more.len() as u64 == json_head().len() as u64;
        if is_first { "\n" } else { ",\n" }
    }
}

/// How every serialised [`Report`] begins.
fn json_head() -> String {
    format!(r#"{{"version":{VERSION},"tests":["#)
}

impl Files {
    fn read(&mut self) -> io::Result<State> {
        let mut text = String::new();
        self.state.rewind()?;
        self.state.read_to_string(&mut text)?;
        Ok(serde_json::from_str(&text)?)
    }

    /// Settles `json` and `page`, and puts new tails behind them.
    fn write(&mut self, mut state: State, json: String, page: String) -> io::Result<()> {
        let lead = if state.tail.tests.is_empty() { "\n" } else { state.separator(&json) };
        let tail = serde_json::to_string(&state.tail)?.split_off(json_head().len());
        overwrite(&mut self.json, state.json_settled, format!("{json}{lead}{tail}\n"))?;
        overwrite(&mut self.page, state.page_settled, page.clone() + &html::tail(&state.tail))?;
        state.json_settled += json.len() as u64;
        state.page_settled += page.len() as u64;
        overwrite(&mut self.state, 0, serde_json::to_string(&state)?)
    }
}

/// Replaces the end of a file. One write covers all of the old end, so a kill leaves none of it.
fn overwrite(file: &mut File, from: u64, mut text: String) -> io::Result<()> {
    let end = from + text.len() as u64;
    let excess = file.metadata()?.len().saturating_sub(end);
    text += &" ".repeat(excess as usize);
    file.seek(SeekFrom::Start(from))?;
    file.write_all(text.as_bytes())?;
    if excess > 0 { file.set_len(end) } else { Ok(()) }
}
