//! `native-e2e setup`.

use std::path::Path;
use std::process::{Command, ExitCode};

use super::needs;
use super::packages::Install;
use super::project::{self, Project};
use crate::error::{Error, IoContext, Result};

/// Install the system packages that this machine lacks
#[derive(clap::Args)]
pub(super) struct Args {}

impl Args {
    pub(super) fn run(self, dir: &Path) -> Result<ExitCode> {
        // A machine can be set up before there is one test crate to choose.
        let config = Project::find(dir).map(|it| it.config).or_else(|_| project::load(dir))?;
        let missing = needs::missing(&config);
        if missing.is_empty() {
            println!("No package is missing.");
        } else {
            println!("Missing: {}", needs::names(&missing));
            install(&Install::here(&missing).ok_or_else(|| {
                Error::misuse(
                    "native-e2e does not know this system's package manager",
                    "install them yourself, then run `native-e2e doctor`",
                )
            })?)?;
            let left = needs::missing(&config);
            if !left.is_empty() {
                let problem = format!("installed, but still not found: {}", needs::names(&left));
                return Err(Error::misuse(problem, "check PATH and PKG_CONFIG_PATH").into());
            }
            println!("Installed. `native-e2e doctor` tries it all out.");
        }
        if needs::prebuilt_by(&config).is_none() {
            needs::cargo_version(&config)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// With the person's terminal and under no supervisor: `sudo` asks for a password there, and a
/// package manager must not be killed halfway.
fn install(install: &Install) -> Result<(), Error> {
    println!("$ {}", install.line());
    for words in &install.0 {
        let status = Command::new(&words[0]).args(&words[1..]).status();
        let status = status.could_not("start", &words[0])?;
        if !status.success() {
            let problem = format!("`{}` failed ({status})", words.join(" "));
            return Err(Error::misuse(problem, "mend what it reports above, and run setup again"));
        }
    }
    Ok(())
}
