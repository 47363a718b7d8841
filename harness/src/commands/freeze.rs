//! `native-e2e freeze`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::project::Project;
use super::shell_word;
use crate::artifact::{self, ArtifactError};
use crate::error::{Error, IoContext, Result, note};
use crate::os;
use crate::run::{Owner, Run};
use crate::sandbox::dirs;

/// Build the app, its CLI and every variant into a folder that tests can run from anywhere
///
/// If a build fails, nothing is written. To run the tests from the folder, set NATIVE_E2E_APP to
/// its path.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder to write. Only unchanged files of an earlier freeze are replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Args {
    pub(super) fn run(self, dir: &Path) -> Result<ExitCode> {
        // Before the build, which may take minutes.
        if self.out.ancestors().any(Path::is_file) {
            let problem = format!("a file is in the way of --out {}", self.out.display());
            return Err(Error::misuse(problem, "name a folder").into());
        }
        let project = Project::find(dir)?;
        let config = &project.config;
        if !project.has_app()? {
            return Err(ArtifactError::NoApp { root: config.root.clone() }.into());
        }
        artifact::check_overrides(config)?;
        let given = config.vars.app.as_ref();
        // That is where our own advice leads, and it would pass an old app off as a new one.
        if let (Some(app), Ok(out)) = (given, self.out.canonicalize())
            && app.value.canonicalize().is_ok_and(|app| app.starts_with(out))
        {
            let problem = format!("{} names what --out holds already", app.variable);
            return Err(Error::misuse(problem, "unset it, to build the app anew").into());
        }
        let owner = Owner::of_process(os::this_process().id);
        let run = Run::join(owner, &project.target_dir()?, dirs::tidy)?;

        // All are built first, so that a failure leaves no mix of old and new in the folder.
        let named = config.file.variant.keys().map(|name| Some(name.as_str()));
        let pairs = std::iter::once(None)
            .chain(named)
            .map(|variant| Ok((variant, artifact::prepare(config, &run, variant)?)))
            .collect::<Result<Vec<_>>>()?;
        for (variant, pair) in pairs {
            let pair = artifact::export(&pair, &self.out)?;
            println!(
                "Froze {}{}{}",
                variant.map_or("the default build".into(), |name| format!("variant `{name}`")),
                note("app", pair.app().path.display()),
                pair.cli().map(|cli| note("CLI", cli.path.display())).unwrap_or_default()
            );
        }
        if let Some(variable) = given.map(|app| &app.variable).or(config.vars.skip_build.as_ref()) {
            println!("Nothing was built, because {variable} is set.");
        }
        let out = dunce::canonicalize(&self.out).could_not("find", &self.out)?;
        println!(
            "\nTo run the tests from that folder, with no build:\n  export {}={}",
            config.vars.name("NATIVE_E2E_APP"),
            shell_word(&out.to_string_lossy())
        );
        Ok(ExitCode::SUCCESS)
    }
}
