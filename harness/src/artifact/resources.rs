//! Which files Tauri's configuration packages, and under which names.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::tauri::{Resources, Tauri};
use super::{ArtifactError, Result};
use crate::config::system::System;
use crate::error::IoContext;

/// Each file's place in the app's folder, and where it is now.
pub(super) type Files = BTreeMap<PathBuf, PathBuf>;

/// The declared resources, from the app's sources. Cargo's output folder has copies, but keeps
/// those of deleted files and of other apps.
pub(super) fn from_sources(tauri: &Tauri) -> Result<Files> {
    let mut files = Files::new();
    for (pattern, place) in declared(tauri) {
        let source = tauri.dir.join(pattern);
        let found = matches(&tauri.dir, Path::new(pattern))?;
        if found.is_empty() && !source.is_dir() {
            return Err(missing(pattern, &tauri.dir));
        }
        for file in found {
            let name = file.file_name().unwrap_or_default();
            let place = match &place {
                None if Path::new(pattern).is_absolute() => packaged_path(&file),
                None => packaged_path(below(&file, &tauri.dir)),
                Some(folder) if pattern.contains('*') => folder.join(name),
                Some(folder) if source.is_dir() => folder.join(below(&file, &source)),
                Some(top) if top.as_os_str().is_empty() => name.into(),
                Some(exact) => exact.clone(),
            };
            files.insert(place, file);
        }
    }
    Ok(files)
}

/// The sources of the resources whose patterns begin in a folder that `is_wanted`.
pub(super) fn sources_below(
    tauri: &Tauri,
    is_wanted: impl Fn(&Path) -> bool,
) -> impl Iterator<Item = PathBuf> {
    let patterns = declared(tauri).into_iter().map(|(pattern, _)| Path::new(pattern));
    let wanted = patterns.filter(move |pattern| {
        let plain = pattern.iter().take_while(|part| !part.to_string_lossy().contains('*'));
        is_wanted(&tauri.dir.join(plain.collect::<PathBuf>()))
    });
    wanted.flat_map(|pattern| matches(&tauri.dir, pattern).unwrap_or_default())
}

/// The declared sidecars, from the app's sources, for the first of `triples` that each exists for.
pub(super) fn sidecars(tauri: &Tauri, system: System, triples: &[&str]) -> Result<Files> {
    let mut files = Files::new();
    for (path, name) in sidecar_names(tauri, system) {
        let spelt = |triple: &&str| system.executable(&format!("{path}-{triple}"));
        let source =
            triples.iter().map(|triple| tauri.dir.join(spelt(triple))).find(|at| at.is_file());
        let wanted = triples.last().map(spelt).unwrap_or_default();
        files.insert(name, source.ok_or_else(|| missing(&wanted, &tauri.dir))?);
    }
    Ok(files)
}

/// Each sidecar as it is declared, and its name beside the app.
pub(super) fn sidecar_names(
    tauri: &Tauri,
    system: System,
) -> impl Iterator<Item = (&str, PathBuf)> {
    tauri.bundle.external_bin.iter().flatten().map(move |path| {
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        (path.as_str(), system.executable(name).into())
    })
}

/// The declared resources as a build left them in `dir`, and the patterns that it left nothing
/// for. The sources may be those of a fresh checkout, without the generated files.
pub(super) fn from_output<'a>(tauri: &'a Tauri, dir: &Path) -> Result<(Files, Vec<&'a str>)> {
    let (mut files, mut absent) = (Files::new(), Vec::new());
    for (pattern, place) in declared(tauri) {
        let name = Path::new(pattern).file_name().unwrap_or_default();
        let patterns = match place {
            None => vec![packaged_path(Path::new(pattern))],
            Some(folder) if pattern.contains('*') => vec![folder.join(name)],
            Some(place) if !place.as_os_str().is_empty() => vec![place],
            // Mapped to the top, where only the sources can tell which names are the app's.
            Some(_) => match fs::read_dir(tauri.dir.join(pattern)) {
                Ok(entries) => entries.flatten().map(|entry| entry.file_name().into()).collect(),
                Err(_) => vec![name.into()],
            },
        };
        let mut found = Vec::new();
        for pattern in patterns {
            found.extend(matches(dir, &pattern)?);
        }
        if found.is_empty() {
            absent.push(pattern);
        }
        files.extend(found.into_iter().map(|file| (below(&file, dir).to_owned(), file)));
    }
    Ok((files, absent))
}

/// The files at or below `dir/path`, by their places in `dir`.
pub(super) fn tree(dir: &Path, path: impl AsRef<Path>) -> Result<Files> {
    let found = walk(&dir.join(path))?;
    Ok(found.into_iter().map(|file| (below(&file, dir).to_owned(), file)).collect())
}

/// Each pattern, with the place that a map gives it.
fn declared(tauri: &Tauri) -> Vec<(&str, Option<PathBuf>)> {
    match &tauri.bundle.resources {
        None => Vec::new(),
        Some(Resources::List(list)) => list.iter().map(|pattern| (&**pattern, None)).collect(),
        Some(Resources::Map(map)) => {
            map.iter().map(|(from, to)| (&**from, Some(packaged_path(Path::new(to))))).collect()
        }
    }
}

/// As in Tauri, only a `*` makes a glob, and a glob does not descend into the folders it matches.
fn matches(dir: &Path, pattern: &Path) -> Result<Vec<PathBuf>> {
    if !pattern.to_string_lossy().contains('*') {
        return walk(&dir.join(pattern));
    }
    let whole = Path::new(&glob::Pattern::escape(&dir.to_string_lossy())).join(pattern);
    let found =
        glob::glob(&whole.to_string_lossy()).map_err(|error| ArtifactError::TauriConfig {
            origin: format!("the resource `{}`", pattern.display()),
            problem: error.msg.to_owned(),
        })?;
    let mut files = Vec::new();
    for path in found {
        files.push(path.map_err(std::io::Error::other).could_not("search", dir)?);
    }
    files.retain(|path| path.is_file());
    Ok(files)
}

/// As in Tauri, a link to a file counts as that file, and a link to a folder is not entered.
fn walk(top: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    if top.exists() {
        for entry in WalkDir::new(top) {
            files.push(entry.could_not("list", top)?.into_path());
        }
    }
    files.retain(|path| path.is_file());
    Ok(files)
}

/// Tauri's names for the parts of a path that would lead out of the resources.
fn packaged_path(path: &Path) -> PathBuf {
    let rename = |part| match part {
        Component::Normal(name) => Some(name),
        Component::ParentDir => Some("_up_".as_ref()),
        Component::RootDir => Some("_root_".as_ref()),
        Component::CurDir | Component::Prefix(_) => None,
    };
    path.components().filter_map(rename).collect()
}

fn below<'a>(file: &'a Path, dir: &Path) -> &'a Path {
    file.strip_prefix(dir).unwrap_or(file)
}

fn missing(pattern: &str, dir: &Path) -> ArtifactError {
    ArtifactError::MissingResource { pattern: pattern.to_owned(), dir: dir.to_owned() }
}
