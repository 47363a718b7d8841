//! `native-e2e report`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::project::Project;
use super::warn;
use crate::config::vars::ALLOW_PARTIAL;
use crate::error::{Error, Result};
use crate::report::matrix::MatrixStatus;
use crate::report::model::Report;
use crate::report::stored::Stored;
use crate::report::{LAST, merge, public};
use crate::run::state_dir;

/// Open the report of the last run, or merge the reports of several
///
/// It prints the page's path, and opens the page if there is a desktop. The page of a run that is
/// over is drawn again first, which adds the timelines of tests that were killed.
///
/// When runs are merged, a pass in the provider matrix never replaces a worse result.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Folders that hold a run.json. With none, that of the last run
    #[arg(value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Write one report of the runs into this new folder, and open nothing
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the provider matrix, and fail unless every real cell of it passed for real
    #[arg(long)]
    accept: bool,
    /// Write a copy that is fit to publish into this new folder, and open nothing
    ///
    /// The copy has the tests' names, outcomes and times, the matrix's statuses, the commit,
    /// versions, the system and the app's hash. Requests, markers, replies and sessions become
    /// SHA-256 hashes, and paths become relative.
    ///
    /// It has no messages, journals, logs, DOM, attachments, host name or branch. Its only pictures
    /// are those from `public_screenshot`, without their names and up to 32 MiB in all. A run.json
    /// that would be over 16 MiB is refused.
    #[arg(long, value_name = "DIR")]
    public: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, dir: &Path) -> Result<ExitCode> {
        let runs = if self.runs.is_empty() { vec![last_run(dir)?] } else { self.runs };
        let stored = match (&runs[..], &self.out) {
            ([only], None) => Stored::read(only)?,
            (_, None) => {
                let problem = format!("{} runs make a new report", runs.len());
                return Err(Error::misuse(problem, "say where, with `--out DIR`").into());
            }
            (_, Some(out)) => {
                let shards = runs.iter().map(|run| Stored::read(run)).collect::<Result<_, _>>()?;
                let merged = merge::merge(shards, out)?;
                merged.report.warnings.iter().for_each(warn);
                merged
            }
        };
        let mut page = stored.page()?;
        if let Some(out) = &self.public {
            let copy = public::publish(&stored, out)?;
            copy.report.warnings.iter().for_each(warn);
            page = copy.page()?;
        }
        eprintln!("{}", stored.report.totals);
        if self.accept {
            return accept(&stored.report, dir);
        }
        println!("{}", page.display());
        // With no desktop, the system's opener would start a text browser in this terminal.
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        if self.out.or(self.public).is_none()
            && ["DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(is_set)
            && let Err(error) = open::that_detached(&page)
        {
            warn(format_args!("could not open a browser: {error}"));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn accept(report: &Report, dir: &Path) -> Result<ExitCode> {
    print!("{}", report.matrix_in_markdown());
    let vars = Project::find(dir)?.config.vars;
    let refusal = match report.standing().0 {
        MatrixStatus::Failed => {
            Error::misuse("not accepted: a case has failed, or is uncertain", "")
        }
        MatrixStatus::Partial if !vars.allow_partial => Error::misuse(
            "not accepted: the matrix is incomplete",
            format_args!("mend that, or accept a part with {}=1", vars.name(ALLOW_PARTIAL)),
        ),
        standing => {
            eprintln!(
                "accepted{}",
                if standing == MatrixStatus::Partial { " as partial" } else { "" }
            );
            return Ok(ExitCode::SUCCESS);
        }
    };
    Err(refusal.into())
}

fn last_run(dir: &Path) -> Result<PathBuf> {
    let state = state_dir(&Project::find(dir)?.target_dir()?);
    let problem = format!("no run has left a report in {}", state.display());
    let last = Some(state.join(LAST)).filter(|last| last.exists());
    Ok(last.ok_or_else(|| Error::misuse(problem, "run the tests first, or name a run's folder"))?)
}
