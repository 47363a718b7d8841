//! `native-e2e terminal`.

mod bench;

use std::path::{Path, PathBuf, absolute};
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;

use super::project::{self, Project};
use super::shell_word;
use crate::engine::browser;
use crate::error::{Error, IoContext, Result};
use crate::runner::builtin::{Builtin, BuiltinRunner, Kind};
use crate::terminal::job::Job;
use crate::terminal::live::packages::{CORES, Packages};
use crate::terminal::recording::Recording;
use crate::terminal::recording::script::Script;

/// Try terminals in a browser, record and replay their output, and measure them under load
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Serve a page that joins a terminal to /bin/sh, and print its address
    ///
    /// Anyone on this machine who has the address can run commands as you. No browser is opened,
    /// because that would put the address's token on a command line.
    ///
    /// Each connection gets a shell in an empty folder. When the connection closes, the shell and
    /// its descendants are killed and the folder is removed. Nothing that you do there is logged.
    Serve {
        /// The terminal that the page starts with [default: the first that is installed]
        #[arg(long, value_parser = cores())]
        core: Option<String>,
    },
    /// Follow a script with a program in a PTY, and write down its output
    ///
    /// The program runs in a test's sandbox, so it reads none of your configuration. Each step may
    /// take as long as a launch. A failure leaves an older recording as it was, and a file that is
    /// not a recording is never replaced.
    Record {
        /// A TOML file; the manual's page "Formats" describes it
        script: PathBuf,
        /// The recording to write, or to replace [default: the script's name, with .json]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Check a recording on the emulator, or with either option, in a browser
    Replay {
        /// A recording, in JSON
        file: PathBuf,
        /// The terminal in the page [default with --browser: xterm]
        #[arg(long, value_parser = cores())]
        core: Option<String>,
        /// The browser [default with --core: chromium]
        #[arg(long, value_parser = browsers())]
        browser: Option<String>,
    },
    Bench(bench::Args),
}

fn cores() -> PossibleValuesParser {
    CORES.into()
}

fn browsers() -> PossibleValuesParser {
    browser::NAMES.into()
}

impl Args {
    pub(super) fn run(self, dir: &Path) -> Result<ExitCode> {
        match self.command {
            Command::Serve { core } => {
                let core = installed(dir, Vec::from_iter(core))?.swap_remove(0);
                perform(&runner(dir)?, "serve", Job::Serve { core })?;
            }
            Command::Record { script, out } => {
                let out = out.unwrap_or_else(|| script.with_extension("json"));
                record(dir, &script, &out)?;
                println!("Recorded {}", out.display());
            }
            Command::Replay { file, core: None, browser: None } => {
                print!("{}", Recording::read(&file)?.replay_on_emulator()?);
            }
            Command::Replay { file, core, browser } => {
                // Before a browser is started for it.
                Recording::read(&file)?;
                let core = installed(dir, vec![core.unwrap_or(CORES[0].into())])?.swap_remove(0);
                let browser = browser.unwrap_or(browser::NAMES[0].into());
                perform(
                    &runner(dir)?,
                    "replay",
                    Job::Replay { file: absolute(file)?, core, browser },
                )?;
            }
            Command::Bench(args) => return args.run(dir),
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn record(dir: &Path, script: &Path, out: &Path) -> Result {
    Script::read(script)?;
    if out.exists() && Recording::read(out).is_err() {
        let problem = format!("{} is there, and is not a recording", out.display());
        return Err(Error::misuse(problem, "move it, or give another --out").into());
    }
    let (script, out) = (absolute(script)?, absolute(out)?);
    // Beside it, so that a failure leaves the old recording whole.
    let folder = out.parent().unwrap_or(&out);
    let scratch = tempfile::tempdir_in(folder).could_not("write in", folder)?;
    let fresh = scratch.path().join("recording.json");
    perform(&runner(dir)?, "record", Job::Record { script, out: fresh.clone() })?;
    Ok(std::fs::rename(fresh, &out).could_not("write", &out)?)
}

/// The `chosen` cores if all are installed, or with none chosen, all that are. Never empty.
fn installed(dir: &Path, chosen: Vec<String>) -> Result<Vec<String>> {
    let packages = Packages::find(&project::load(dir)?.dir);
    let all = CORES.into_iter().filter(|core| packages.require(core).is_ok()).map(Into::into);
    let cores = if chosen.is_empty() { all.collect() } else { chosen };
    if cores.is_empty() {
        packages.require(CORES[0])?;
    }
    cores.iter().try_for_each(|core| packages.require(core).map(drop))?;
    Ok(cores)
}

/// No app is needed, so no test crate is looked for.
fn runner(dir: &Path) -> Result<BuiltinRunner> {
    let project = Project { config: project::load(dir)?, has_tests: true };
    let target_dir = project.target_dir()?;
    BuiltinRunner::new(project.config, target_dir, false)
}

fn perform(runner: &BuiltinRunner, name: &str, job: Job) -> Result {
    let words =
        std::env::args_os().skip(1).map(|word| shell_word(&word.to_string_lossy()).into_owned());
    let command_line = format!("native-e2e {}", words.collect::<Vec<_>>().join(" "));
    let kind = if job.opens_a_browser() { Kind::Test } else { Kind::Probe };
    // Each of its steps has a limit of its own, and a server has none.
    let timeout = Some(std::time::Duration::from_secs(u32::MAX.into()));
    let job = super::jobs::Job::Terminal(job).builtin();
    runner.run(Builtin { name: name.into(), command_line, kind, timeout, ..job })
}
