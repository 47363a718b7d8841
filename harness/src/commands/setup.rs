//! `native-e2e setup`.

use std::env::consts::ARCH;
use std::path::Path;
use std::process::{Command, ExitCode};

use super::edge_driver;
use super::needs::{self, Need};
use super::packages::{Install, can_be_set_up};
use super::project::{self, Project};
use crate::engine::webview2::runtime;
use crate::error::{Error, IoContext, Result};

/// Install the system packages and drivers that this machine lacks
///
/// It prints the command, and runs it without asking, with sudo unless you are root. It chooses
/// apt-get, dnf, pacman or zypper by ID and ID_LIKE in /etc/os-release. It fails if it knows no way
/// to install something, or if Cargo is missing or too old.
///
/// With NATIVE_E2E_APP or NATIVE_E2E_SKIP_BUILD, it leaves out what only a build needs. With
/// NATIVE_E2E_WATCH=1, it installs Xephyr in place of Xvfb.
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
            if let Some(commands) = Install::here(&missing) {
                install(&commands)?;
            }
            if missing.contains(&Need::EdgeDriver) {
                let runtime = runtime::installed(&config.vars)?;
                let address = edge_driver::address(edge_driver::SOURCE, runtime, ARCH);
                println!("Fetching {address}");
                let kept = edge_driver::fetch(&config.vars, runtime, &address)?;
                println!("Kept as {}", kept.display());
            }
            let (left, unknown): (Vec<_>, Vec<_>) =
                needs::missing(&config).into_iter().partition(|&need| can_be_set_up(need));
            if !unknown.is_empty() {
                let names = needs::names(&unknown);
                return Err(Error::misuse(
                    "native-e2e does not know this system's package manager",
                    format_args!("install {names} yourself, then run `native-e2e doctor`"),
                )
                .into());
            }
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
