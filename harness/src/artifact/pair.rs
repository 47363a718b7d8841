//! Makes sure that the CLI that tests run is the one that the app packages.

use std::path::{Path, PathBuf};

use super::digest::Hashed;
use super::error::PathProblem;
use super::freeze::Plan;
use super::layout::{self, CLI_DIR};
use super::{ArtifactError, Result};
use crate::config::file::Cli;
use crate::config::system::System;
use crate::config::vars::Setting;

/// How messages speak of a packaged copy.
pub(super) const PACKAGED: &str = "the app's CLI resource";

/// The CLI's file name, as far as it can be known without Cargo.
pub(super) fn name(system: System, cli: &Cli) -> String {
    let staged = cli.stage.as_ref().and_then(|stage| stage.file_name()?.to_str());
    // A sidecar is staged as `name-<target triple>`, and packaged as `name`.
    let triple = format!("-{}-", std::env::consts::ARCH);
    system.executable(staged.and_then(|name| name.split(&triple).next()).unwrap_or(&cli.package))
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn check_name(
    system: System,
    cli: Option<&Cli>,
    given: &Setting<PathBuf>,
) -> Result<()> {
    let found = file_name(&given.value);
    let name = cli.map_or_else(|| system.executable(&found), |cli| name(system, cli));
    if found == name {
        return Ok(());
    }
    Err(ArtifactError::CliName {
        variable: given.variable.clone(),
        path: given.value.clone(),
        name,
    })
}

/// The place of the CLI that the plan's app packages, if it does. All its copies must agree.
pub(super) fn packaged(plan: &Plan, name: &str, stage: Option<&Path>) -> Result<Option<PathBuf>> {
    let resources = layout::frozen_resources(&plan.manifest.app);
    let as_sidecar = plan.manifest.app.with_file_name(name);
    let usual =
        layout::cli_places(name).map(|it| resources.join(it)).into_iter().chain([as_sidecar]);
    // Wherever else the configuration puts the staged file.
    let is_staged = |place: &Path, source: &Hashed| {
        let Some((stage, place)) = stage.zip(place.strip_prefix(&resources).ok()) else {
            return false;
        };
        let tail: PathBuf = place.iter().skip_while(|part| *part == "_up_").collect();
        stage.ends_with(tail)
            || source.path.file_name() == stage.file_name()
                && source.path.canonicalize().ok() == stage.canonicalize().ok()
    };
    let staged = plan.sources.iter().filter(|(place, source)| is_staged(place, source));
    let mut copies = usual
        .chain(staged.map(|(place, _)| place.clone()))
        .filter(|place| *place != plan.manifest.app)
        .filter_map(|place| plan.sources.get_key_value(&place));

    let Some((place, first)) = copies.next() else { return Ok(None) };
    if let Some((_, other)) = copies.find(|(_, other)| other.sha256 != first.sha256) {
        return Err(ArtifactError::CliConflict {
            copies: [first.path.clone(), other.path.clone()],
        });
    }
    match &plan.manifest.files[place] {
        entry if entry.size == 0 => Err(PathProblem::Empty.at(PACKAGED, &first.path)),
        entry if !entry.executable => Err(PathProblem::NotExecutable.at(PACKAGED, &first.path)),
        _ => Ok(Some(place.clone())),
    }
}

/// Makes `cli` the plan's CLI. Where the app packages one, the two must be the same, and tests run
/// the app's copy. Otherwise that one file is added.
pub(super) fn attach(
    plan: &mut Plan,
    packaged: Option<PathBuf>,
    name: &str,
    setting: &str,
    cli: Hashed,
) -> Result<()> {
    let place = match packaged {
        Some(place) if plan.sources[&place].sha256 == cli.sha256 => place,
        Some(place) => {
            return Err(ArtifactError::CliMismatch {
                setting: setting.to_owned(),
                cli: cli.path,
                packaged: plan.sources[&place].path.clone(),
            });
        }
        None => {
            let place = Path::new(CLI_DIR).join(name);
            plan.add(place.clone(), cli);
            place
        }
    };
    plan.manifest.cli = Some(place);
    Ok(())
}
