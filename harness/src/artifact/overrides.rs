//! What can be said against the variables that replace the build, without reading a file.

use std::path::Path;

use serde::Serialize;

use super::error::PathProblem;
use super::{ArtifactError, Result, bundle, export, pair};
use crate::config::Config;
use crate::config::system::System;
use crate::os::metadata;

/// Refuses prebuilt artifacts that cannot be run. It starts nothing and changes nothing.
pub(crate) fn check_overrides(config: &Config) -> Result<()> {
    let vars = &config.vars;
    if let Some(app) = vars.app.as_ref().filter(|app| !export::is_export(&app.value)) {
        check_program(&app.variable, &bundle::executable(&app.value)?)?;
    }
    let Some(cli) = &vars.cli else { return Ok(()) };
    check_program(&cli.variable, &cli.value)?;
    pair::check_name(System::HOST, config.file.cli.as_ref(), cli)?;
    if vars.app.is_none() && vars.skip_build.is_none() {
        return Err(ArtifactError::CliAlone {
            variable: cli.variable.clone(),
            app: vars.name("NATIVE_E2E_APP").to_owned(),
            skip_build: vars.name("NATIVE_E2E_SKIP_BUILD").to_owned(),
        });
    }
    Ok(())
}

/// Links are followed.
pub(super) fn check_program(setting: &str, path: &Path) -> Result<()> {
    let flaw = match path.metadata() {
        Err(_) => PathProblem::Missing,
        Ok(found) if found.is_dir() => PathProblem::Directory,
        Ok(found) if !found.is_file() => PathProblem::NotRegular,
        Ok(found) if found.len() == 0 => PathProblem::Empty,
        Ok(found) if !metadata::is_executable(&found) => PathProblem::NotExecutable,
        Ok(_) => return Ok(()),
    };
    Err(flaw.at(setting, path))
}

/// Equal for two processes whose variables ask for the same thing.
pub(super) fn identity(config: &Config) -> impl Serialize {
    let vars = &config.vars;
    let paths = [&vars.app, &vars.cli].map(|set| set.as_ref().map(|set| set.value.as_os_str()));
    (paths, vars.skip_build.is_some())
}
