//! `native-e2e doctor`.

use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;

use super::jobs::Job;
use super::needs::{self, Need};
use super::packages::{Install, can_be_set_up};
use super::project::Project;
use super::{BAD, DOUBTFUL, GOOD};
use crate::config::Config;
use crate::config::file::Engine;
use crate::config::system::System;
use crate::engine;
use crate::error::{IoContext, Result};
use crate::process::tools::Tool;
use crate::runner::builtin::BuiltinRunner;

/// Of what `--json` prints.
const VERSION: u32 = 1;

/// Check that tests can run here, by starting all that they start
///
/// The driver, the display, the bus and the app each start in a sandbox, as they do in a test. The
/// app is launched only if no other check has failed. An error that its page throws fails the
/// check, unless `[run] allow-errors` covers it.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Take every step of a launch, and stop just before the app starts
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    version: u32,
    ok: bool,
    dry_run: bool,
    checks: Vec<Finding>,
    missing: Vec<&'static str>,
    install: Option<String>,
    /// Whether findings are printed as they come. A build can take minutes.
    #[serde(skip)]
    aloud: bool,
    /// What is `missing`.
    #[serde(skip)]
    needs: Vec<Need>,
}

#[derive(Serialize)]
struct Finding {
    name: &'static str,
    status: Status,
    detail: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Failed,
    Skipped,
}

impl Args {
    pub(super) fn run(self, dir: &Path) -> Result<ExitCode> {
        let Self { dry_run, json } = self;
        let mut report =
            Report { version: VERSION, ok: true, dry_run, aloud: !json, ..Report::default() };
        if let Err(error) = report.examine(dir) {
            report.judge("project", Err(error));
        }
        if json {
            println!("{}", serde_json::to_string_pretty(&report)?);
        } else {
            report.advise();
        }
        Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

impl Report {
    /// An error is about the project or its settings, and nothing can be tried with those.
    fn examine(&mut self, dir: &Path) -> Result {
        let project = Project::find(dir)?;
        let has_app = project.has_app()?;
        // Checking a machine leaves no `target` in whatever folder the person is in.
        let scratch = tempfile::tempdir().could_not("create a folder in", std::env::temp_dir())?;
        let target_dir = if has_app { project.target_dir()? } else { scratch.path().to_owned() };
        let runner = BuiltinRunner::new(project.config, target_dir, true)?;
        let config = runner.config();
        match (project.has_tests, has_app) {
            (true, _) => {
                self.add("project", Status::Ok, format!("tests in {}", config.dir.display()))
            }
            (_, true) => {
                self.add("project", Status::Ok, "no test crate yet; `native-e2e init` adds one")
            }
            _ => self.add("project", Status::Skipped, format!("none in {}", config.dir.display())),
        }

        let missing = needs::missing(config);
        self.missing = missing.iter().map(|need| need.name()).collect();
        self.install = Install::here(&missing).map(|install| install.line());
        self.needs = missing.clone();
        self.build_tools(config, &missing);
        self.services(&runner, &missing);

        if !has_app {
            self.add("launch", Status::Skipped, "found no Tauri app");
        } else if !self.ok {
            self.add("launch", Status::Skipped, "it needs what failed above");
        } else {
            self.judge("launch", launch(&runner, self.dry_run));
        }
        Ok(())
    }

    fn advise(&self) {
        match &self.install {
            // No line fetches that one.
            _ if self.needs.contains(&Need::EdgeDriver) => {
                println!("\nTo install what is missing, run `native-e2e setup`.");
            }
            Some(line) => {
                println!("\nTo install what is missing, run `native-e2e setup`, or:\n  {line}");
            }
            None => {}
        }
        let others: Vec<_> = self.needs.iter().copied().filter(|&it| !can_be_set_up(it)).collect();
        if !others.is_empty() {
            println!("\nInstall these with your package manager: {}", needs::names(&others));
        }
    }

    fn build_tools(&mut self, config: &Config, missing: &[Need]) {
        if let Some(variable) = needs::prebuilt_by(config) {
            for name in ["cargo", "libraries"] {
                self.add(name, Status::Skipped, format!("{variable} is set, so nothing is built"));
            }
            return;
        }
        self.judge("cargo", needs::cargo_version(config));
        if !needs::builds_tauri(config) {
            return self.add("libraries", Status::Skipped, "no Tauri app is built");
        }
        if System::HOST != System::Linux {
            return self.add("libraries", Status::Skipped, "this system has its own webview");
        }
        let version =
            present(&needs::TO_BUILD, missing).and_then(|()| needs::webkit_version(config));
        self.judge("libraries", version.map(|version| format!("WebKitGTK {version}")));
    }

    /// Each by itself, so that one run tells of all that is wrong.
    fn services(&mut self, runner: &BuiltinRunner, missing: &[Need]) {
        let config = runner.config();
        for engine in config.engines() {
            let mut drivers = needs::drivers(System::HOST, config, engine);
            // Looking for it says more: which runtime lacks it.
            drivers.retain(|&need| need != Need::EdgeDriver);
            let started = present(&drivers, missing).and_then(|()| {
                let Some(path) = engine::find_driver(config, engine)? else { return Ok(None) };
                runner.run(Job::Driver(engine, path.clone()).builtin())?;
                let front = if engine == Engine::TauriDriver { " behind tauri-driver" } else { "" };
                Ok(Some(format!("started {}{front}", path.display())))
            });
            match started.transpose() {
                Some(outcome) => self.judge("driver", outcome),
                None => {
                    self.add("driver", Status::Skipped, format!("`{}` needs none", engine.name()))
                }
            }
        }
        if System::HOST != System::Linux {
            self.add("display", Status::Skipped, "apps open on your own desktop");
            return self.add("bus", Status::Skipped, "only Linux has one");
        }

        let start = |check, tools: &[Need]| {
            present(tools, missing)?;
            runner.run(check)?;
            Ok(format!("started {}", needs::names(tools)))
        };
        let [bus, server, manager] =
            Tool::for_a_launch(config.vars.watch.is_some()).map(Need::Tool);
        self.judge("display", start(Job::Display.builtin(), &[server, manager]));
        self.judge("bus", start(Job::Bus.builtin(), &[bus]));
    }

    fn judge(&mut self, name: &'static str, outcome: Result<String>) {
        match outcome {
            Ok(detail) => self.add(name, Status::Ok, detail),
            Err(error) => self.add(name, Status::Failed, error.to_string()),
        }
    }

    fn add(&mut self, name: &'static str, status: Status, detail: impl Into<String>) {
        let detail = detail.into();
        if self.aloud {
            let (word, style) = match status {
                Status::Ok => ("ok", GOOD),
                Status::Failed => ("FAILED", BAD),
                Status::Skipped => ("skipped", DOUBTFUL),
            };
            let detail = detail.replace('\n', &format!("\n{:20}", ""));
            anstream::println!("{style}{word:<8}{style:#} {name:<10} {detail}");
        }
        self.ok &= status != Status::Failed;
        self.checks.push(Finding { name, status, detail });
    }
}

fn present(wanted: &[Need], missing: &[Need]) -> Result {
    let absent: Vec<_> = wanted.iter().copied().filter(|need| missing.contains(need)).collect();
    anyhow::ensure!(absent.is_empty(), "not found: {}", needs::names(&absent));
    Ok(())
}

fn launch(runner: &BuiltinRunner, dry_run: bool) -> Result<String> {
    runner.run(if dry_run { Job::DryRun } else { Job::Launch }.builtin())?;
    let pair = runner.pair()?;
    let done = if dry_run { "dry run, stopped before starting" } else { "reached the page of" };
    Ok(format!("{done} {}", pair.app().path.display()))
}
