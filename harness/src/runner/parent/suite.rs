//! What the tests of one binary share. Nothing here touches the machine until a test runs.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use once_cell::sync::OnceCell;

use crate::artifact::{self, FrozenPair};
use crate::config::Config;
use crate::config::system::System;
use crate::desktop::display::HostDisplay;
use crate::engine;
use crate::error::Result;
use crate::process::tools::Tool;
use crate::report::writer::ReportWriter;
use crate::run::lock::Lock;
use crate::run::{Owner, Run, state_dir};
use crate::runner::providers::cells;
use crate::sandbox::claim::{Claim, SafeHome};
use crate::sandbox::{dirs, login, orphans};

type OnSession = Box<dyn Fn(&Path) + Send + Sync>;

pub(in crate::runner) struct Suite {
    pub config: Config,
    /// The test crate's package, for the commands that a failure suggests.
    pub package: &'static str,
    pub capture: bool,
    pub debugged: bool,
    /// For a program that does not lie in the target directory, as a test binary does.
    pub given_target_dir: Option<PathBuf>,
    /// Told of a session file, in place of the person.
    pub on_session: Option<OnSession>,
    run: OnceCell<Run>,
    /// A refusal is kept too, since a refused run gets no report.
    joined: OnceCell<Result<Joined, String>>,
    report: OnceCell<Option<ReportWriter>>,
}

/// This process's part in the run.
pub(in crate::runner) struct Joined {
    pub run: Run,
    pub claim: Option<Claim>,
    pub host_display: Option<HostDisplay>,
}

impl Suite {
    pub(in crate::runner) fn new(
        config: Config,
        package: &'static str,
        capture: bool,
        debugged: bool,
    ) -> Self {
        let (run, joined, report) = Default::default();
        Self {
            config,
            package,
            capture,
            debugged,
            given_target_dir: None,
            on_session: None,
            run,
            joined,
            report,
        }
    }

    pub(in crate::runner) fn joined(&self) -> Result<&Joined> {
        let joined = self.joined.get_or_init(|| self.join().map_err(|error| error.to_string()));
        joined.as_ref().map_err(|error| anyhow::anyhow!("{error}"))
    }

    /// Every check comes before the first change on disk.
    fn join(&self) -> Result<Joined> {
        let config = &self.config;
        artifact::check_overrides(config)?;
        // Elsewhere an app is on the person's desktop anyway.
        let nested = config.vars.watch.filter(|_| System::HOST.has_private_desktop());
        let host_display = nested.map(|_| HostDisplay::find(&config.vars)).transpose()?;
        let home =
            config.vars.home.as_ref().map(|home| SafeHome::guard(home, config)).transpose()?;
        let owner = Owner::of_test_binary(&config.vars);
        let claim = home.map(|home| Claim::take(home, &owner)).transpose()?;
        Ok(Joined { run: self.join_run(owner)?, claim, host_display })
    }

    /// Whoever begins a run sees to what earlier ones left outside the target directory.
    fn join_run(&self, owner: Owner) -> Result<Run> {
        let (run, vars) = (Run::join(owner, &self.target_dir(), dirs::tidy)?, &self.config.vars);
        if run.is_new {
            login::remind(&login::own_home(vars));
            orphans::prune(vars, &run);
        }
        Ok(run)
    }

    /// Freezes an app that needs no build, so that a wrong one is refused before there is a home.
    pub(in crate::runner) fn check_prebuilt(&self, variant: Option<&str>) -> Result<()> {
        let config = &self.config;
        if config.vars.app.is_none() && config.vars.skip_build.is_none() {
            return Ok(());
        }
        artifact::prepare(config, self.without_a_claim()?, variant)?;
        Ok(())
    }

    fn without_a_claim(&self) -> Result<&Run> {
        let config = &self.config;
        self.run.get_or_try_init(|| {
            artifact::check_overrides(config)?;
            config.vars.home.as_ref().map(|home| SafeHome::guard(home, config)).transpose()?;
            self.join_run(Owner::of_test_binary(&config.vars))
        })
    }

    /// Where results go. A run whose settings are refused changes nothing on disk, and has none.
    pub(in crate::runner) fn report(&self) -> Option<&ReportWriter> {
        let join = || {
            if self.joined.get().is_some_and(Result::is_err) {
                return None;
            }
            let run = self.without_a_claim().ok()?;
            let report =
                ReportWriter::join(run, &self.config, cells::of_the_run(self.package, run));
            report.inspect_err(|error| eprintln!("warning: this run has no report: {error}")).ok()
        };
        self.report.get_or_init(join).as_ref()
    }

    pub(in crate::runner) fn state_dir(&self) -> PathBuf {
        state_dir(&self.target_dir())
    }

    /// Found from this executable, since asking Cargo would cost every test a process, and a
    /// nextest archive has no Cargo to ask.
    fn target_dir(&self) -> PathBuf {
        if let Some(given) = &self.given_target_dir {
            return given.clone();
        }
        let program = std::env::current_exe().unwrap_or_default();
        let target = program.ancestors().find(|dir| dir.join(".rustc_info.json").is_file());
        // Cargo can be told to write no such file. A test binary is `<profile>/deps/<name>` in it.
        let tagged = || program.ancestors().nth(3).filter(|dir| dir.join("CACHEDIR.TAG").is_file());
        let target = target.or_else(tagged);
        target.map_or_else(|| self.config.root.join("target"), PathBuf::from)
    }

    pub(in crate::runner) fn pair(&self, variant: Option<&str>) -> Result<FrozenPair> {
        Ok(artifact::prepare(&self.config, &self.joined()?.run, variant)?)
    }

    /// The driver, if all else that a launch runs is there too.
    pub(in crate::runner) fn driver(&self, variant: Option<&str>) -> Result<Option<PathBuf>> {
        let driver = engine::find_driver(&self.config, self.config.app(variant).engine)?;
        if System::HOST.has_private_desktop() {
            for tool in Tool::for_a_launch(self.config.vars.watch.is_some()) {
                tool.find(self.config.vars.ambient("PATH"))?;
            }
        }
        Ok(driver)
    }

    /// A place among the tests that may have apps running at once.
    pub(in crate::runner) fn turn_to_launch(&self) -> Result<Lock> {
        let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let places = self.config.file.run.max_apps.unwrap_or(apps_at_once(System::HOST, cores));
        Ok(Lock::one_of(&self.joined()?.run.lock_path("apps"), places)?)
    }
}

/// Apps on one desktop take the focus from each other, and a covered window stops drawing.
fn apps_at_once(system: System, cores: NonZeroUsize) -> NonZeroUsize {
    if system.has_private_desktop() { cores } else { NonZeroUsize::MIN }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn apps_that_would_share_a_desktop_take_turns() {
        let places = [System::Linux, System::MacOs, System::Windows]
            .map(|system| apps_at_once(system, NonZeroUsize::new(8).unwrap()).get());
        assert_eq!(places, [8, 1, 1]);
    }
}
