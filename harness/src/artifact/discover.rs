//! Finds the app, and the folder of its frontend, with no configuration.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::error::PathProblem;
use super::{ArtifactError, Result, tauri};
use crate::config::Config;

/// Enough for `apps/desktop/shell/src-tauri`.
const APP_DEPTH: usize = 4;

/// As far as the Tauri CLI looks for a `package.json`.
const FRONTEND_DEPTH: usize = 2;

/// The app's `Cargo.toml`.
#[cfg(any(test, feature = "cli"))]
pub(crate) fn find_app(config: &Config) -> Result<PathBuf> {
    find_app_of(config, None)
}

pub(super) fn find_app_of(config: &Config, variant: Option<&str>) -> Result<PathBuf> {
    if let Some(named) = &config.app(variant).manifest {
        let path = config.dir.join(named);
        return match dunce::canonicalize(&path) {
            Ok(found) if found.is_file() => Ok(found),
            Ok(_) => Err(PathProblem::Directory.at("`[app] manifest`", path)),
            Err(_) => Err(PathProblem::Missing.at("`[app] manifest`", path)),
        };
    }
    for ancestor in up_to(&config.dir, &config.root) {
        let mut manifests: Vec<_> = folders(ancestor, APP_DEPTH)
            .filter(|dir| tauri::is_configured_in(dir))
            .map(|dir| dir.join("Cargo.toml"))
            .filter(|manifest| manifest.is_file())
            .collect();
        match manifests.len() {
            0 => {}
            1 => return Ok(manifests.remove(0)),
            _ => return Err(ArtifactError::SeveralApps { manifests }),
        }
    }
    Err(ArtifactError::NoApp { root: config.root.clone() })
}

/// Where Tauri's hooks run. The Tauri CLI takes the first `package.json` at or below the folder
/// that it was started in, or else the app's parent; this tries the folders that people start it in.
pub(super) fn frontend_dir(app_dir: &Path, root: &Path) -> PathBuf {
    let project = app_dir.parent().filter(|_| app_dir != root).unwrap_or(app_dir);
    [project, app_dir]
        .map(Path::to_owned)
        .into_iter()
        .chain(folders(project, FRONTEND_DEPTH))
        .chain(up_to(project, root).map(Path::to_owned))
        .find(|dir| dir.join("package.json").is_file())
        .unwrap_or_else(|| project.to_owned())
}

/// `dir` and its ancestors, as far as `root`.
pub(crate) fn up_to<'a>(dir: &'a Path, root: &'a Path) -> impl Iterator<Item = &'a Path> {
    dir.ancestors().take_while(move |ancestor| ancestor.starts_with(root))
}

/// `top` and the folders below it that may hold sources.
pub(crate) fn folders(top: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let holds_sources = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.file_type().is_dir()
            && !(name.starts_with('.') || name == "target" || name == "node_modules")
            // A target directory under any other name.
            && !entry.path().join("CACHEDIR.TAG").exists()
    };
    WalkDir::new(top)
        .max_depth(depth)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(move |entry| entry.depth() == 0 || holds_sources(entry))
        .flatten()
        .map(DirEntry::into_path)
}
