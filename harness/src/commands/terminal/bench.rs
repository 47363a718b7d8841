//! `native-e2e terminal bench`.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use serde_json::{Value, json};

use super::{browsers, cores, installed, perform, runner};
use crate::error::{Error, IoContext, Result};
use crate::journal::timings::Samples;
use crate::report::origin;
use crate::run::files::write_json;
use crate::terminal::job::Job;
use crate::terminal::live::packages::Packages;
use crate::terminal::load::WORKLOADS;

/// Of the report.
const VERSION: u32 = 1;

const TIMINGS: [&str; 5] = ["write", "core", "render", "frame_interval", "task_delay"];

/// Feed terminals generated output in a browser, and report how they keep up
///
/// Each case has a fresh browser and a terminal of 80 by 24. The workloads `plain` and `ansi`
/// scroll numbered lines, and `redraw` repaints every row. Output is written in chunks of 16 KiB
/// with a zero timer between them, which browsers hold to about 4 ms. A case passes if the cells
/// and the DOM both end with the right rows.
///
/// The report has `version`, `profile`, `commit`, `host`, the versions of the `packages`, and
/// `cases`. Each case has `passed`, an `error`, and what was `measured`: `bytes`, `chunks`,
/// `records`, `elapsed_ms`, `mib_per_second`, `timings`, `resources` and the `page`.
///
/// The timings are in milliseconds. `write` is each call of the terminal's write, `core` of its
/// parser (which in wterm is a part of `write`), and `render` of its renderer, without the
/// browser's painting. `frame_interval` is the time between animation callbacks, and `task_delay`
/// is how late a timer of 16 ms is.
///
/// The resources are sampled at the start, after every 64 chunks and at the end: `wasm_bytes` (the
/// memory's size, not its use), `js_heap_bytes` (Chromium's estimate), `dom_elements`, `dom_rows`
/// and `scrollback_rows`. Whatever cannot be measured is null.
#[derive(clap::Args)]
pub(super) struct Args {
    /// How much each case writes
    #[arg(long, value_enum, default_value = "smoke")]
    profile: Profile,
    /// The terminals [default: all that are installed]
    #[arg(long, value_parser = cores(), value_delimiter = ',')]
    core: Vec<String>,
    /// The browsers
    #[arg(long, value_parser = browsers(), value_delimiter = ',', default_value = "chromium")]
    browser: Vec<String>,
    /// The kinds of output
    #[arg(long, value_parser = PossibleValuesParser::new(WORKLOADS), value_delimiter = ',', default_values = WORKLOADS)]
    workload: Vec<String>,
    /// How often to run each case
    #[arg(long, default_value = "1")]
    repeat: NonZeroU16,
    /// The report to write. Only an earlier report is replaced
    #[arg(long, value_name = "FILE", default_value = "terminal-bench.json")]
    out: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Profile {
    /// 1 MiB
    Smoke = 1,
    /// 100 MiB
    Stress = 100,
}

impl Args {
    pub(super) fn run(self, dir: &Path) -> Result<ExitCode> {
        let read = |path: &Path| serde_json::from_slice::<Value>(&std::fs::read(path).ok()?).ok();
        if self.out.exists()
            && read(&self.out)
                .is_none_or(|old| !old["cases"].is_array() || !old["packages"].is_object())
        {
            let problem =
                format!("{} is there, and is not a report of this command", self.out.display());
            return Err(Error::misuse(problem, "move it, or give another --out").into());
        }
        let (cores, runner, path) =
            (installed(dir, self.core)?, runner(dir)?, std::path::absolute(&self.out)?);
        let origin = origin::describe("", runner.config());
        let mut report = json!({
            "version": VERSION,
            "profile": self.profile,
            "started": origin.started,
            "commit": origin.commit,
            "host": origin.host,
            "versions": origin.versions,
            "packages": Packages::find(&runner.config().dir).versions(),
            "cases": [],
        });
        // Now, to learn that it cannot be written before anything is measured.
        write_json(&path, &report)?;
        let scratch = tempfile::tempdir().could_not("create a folder in", std::env::temp_dir())?;

        let mut cases = Vec::new();
        for browser in &self.browser {
            for core in &cores {
                cases.extend(self.workload.iter().map(|workload| (browser, core, workload)));
            }
        }
        println!("{:<28}{:>7}{}", "", "MiB/s", columns(TIMINGS));
        let (mut done, mut failed) = (Vec::new(), 0);
        // Each repeat goes through all cases, so that a change in the machine's load reaches them alike.
        for (repeat, &(browser, core, workload)) in
            (1..=self.repeat.get()).flat_map(|it| cases.iter().map(move |case| (it, case)))
        {
            let (name, out) = (
                format!("{browser} {core} {workload} {repeat}"),
                scratch.path().join(done.len().to_string()),
            );
            let (bytes, [browser, core, workload]) =
                ((self.profile as u64) << 20, [browser, core, workload].map(String::clone));
            let mut case =
                json!({ "browser": browser, "core": core, "workload": workload, "repeat": repeat });
            let job = Job::Load { core, browser, workload, bytes, out: out.clone() };
            let error = perform(&runner, &name, job).err().map(|error| error.to_string());
            let measured = read(&out).unwrap_or_default();
            match &error {
                Some(error) => println!("{name:<28}FAILED: {error}"),
                None => println!(
                    "{name:<28}{:>7.2}{}",
                    measured["mib_per_second"].as_f64().unwrap_or_default(),
                    figures(&measured)
                ),
            }
            failed += usize::from(error.is_some());
            (case["passed"], case["error"], case["measured"]) =
                (error.is_none().into(), error.into(), measured);
            done.push(case);
            report["cases"] = json!(done);
            write_json(&path, &report)?;
        }
        println!("\nTimes are the median / the 95th percentile, in milliseconds.");
        println!(
            "{} of {} cases passed. The report is {}",
            done.len() - failed,
            done.len(),
            self.out.display()
        );
        Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn figures(measured: &Value) -> String {
    let shown = |name| serde_json::from_value::<Samples>(measured["timings"][name].clone());
    columns(TIMINGS.map(|name| shown(name).map_or("–".into(), |samples| samples.to_string())))
}

fn columns(texts: [impl std::fmt::Display; 5]) -> String {
    texts.iter().map(|text| format!("{text:>16}")).collect()
}
