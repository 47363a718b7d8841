//! macOS's `.app` folders, which are frozen whole: a signature covers every file and link in one.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::digest::Digests;
use super::freeze::Plan;
use super::layout::{self, APP_DIR};
use super::tauri::Tauri;
use super::{ArtifactError, Result};
use crate::config::system::System;
use crate::error::IoContext;

const INFO: &str = "Contents/Info.plist";

pub(super) fn is_bundle(dir: &Path) -> bool {
    dir.extension().is_some_and(|ending| ending == "app") && dir.join(INFO).is_file()
}

/// The bundle that `path` is, or is a program of.
pub(super) fn around(path: &Path) -> Option<&Path> {
    Some(layout::bundle_of(path).unwrap_or(path)).filter(|dir| is_bundle(dir))
}

/// The program that `path` stands for: itself, or the one that a bundle names.
pub(super) fn executable(path: &Path) -> Result<PathBuf> {
    if !is_bundle(path) {
        return Ok(path.to_owned());
    }
    Ok(path.join(layout::BUNDLE_PROGRAMS).join(program_name(path)?))
}

#[cfg(any(test, target_os = "macos"))]
fn program_name(bundle: &Path) -> Result<String> {
    let bad = |problem| ArtifactError::BadBundle { path: bundle.to_owned(), problem };
    let info = plist::Value::from_file(bundle.join(INFO))
        .map_err(|error| bad(format!("its {INFO} cannot be read: {error}")))?;
    let name = info.as_dictionary().and_then(|keys| keys.get("CFBundleExecutable")?.as_string());
    match name.filter(|name| Path::new(name).file_name() == Some(name.as_ref())) {
        Some(name) => Ok(name.to_owned()),
        None => Err(bad(format!("its {INFO} has no file's name as `CFBundleExecutable`"))),
    }
}

#[cfg(not(any(test, target_os = "macos")))]
fn program_name(bundle: &Path) -> Result<String> {
    Err(ArtifactError::ForeignBundle { path: bundle.to_owned() })
}

/// All of `bundle`, with `app` in it as the program to run. Neither path has a link.
pub(super) fn plan(bundle: &Path, app: &Path, digests: &mut Digests) -> Result<Plan> {
    let parent = bundle.parent().unwrap_or(bundle);
    let name = app.strip_prefix(parent).expect("a bundle is found from its program");
    let mut plan = Plan::new(app, name, Default::default(), digests)?;
    add_whole(&mut plan, bundle, APP_DIR.as_ref(), digests)?;
    Ok(plan)
}

/// Tauri's build script copies the declared frameworks to `../Frameworks`, and links the app to them
/// by that path.
pub(super) fn add_frameworks(
    plan: &mut Plan,
    system: System,
    app: &Path,
    tauri: Option<&Tauri>,
    digests: &mut Digests,
) -> Result<()> {
    let declared = tauri.and_then(|tauri| tauri.bundle.macos.frameworks.as_ref());
    let frameworks = app.parent().unwrap_or(app).with_file_name("Frameworks");
    if system == System::MacOs && declared.is_some_and(|it| !it.is_empty()) && frameworks.is_dir() {
        add_whole(
            plan,
            &frameworks,
            Path::new(APP_DIR).parent().expect("it has two parts"),
            digests,
        )?;
    }
    Ok(())
}

/// Puts the folder `top` into `into`, with its links as links and its empty folders.
pub(super) fn add_whole(
    plan: &mut Plan,
    top: &Path,
    into: &Path,
    digests: &mut Digests,
) -> Result<()> {
    for entry in WalkDir::new(top) {
        let entry = entry.could_not("list", top)?;
        let path = entry.path();
        let inside = path.strip_prefix(top).expect("the walk stays below its start");
        let place = into.join(top.file_name().unwrap_or_default()).join(inside);
        if entry.file_type().is_symlink() {
            let target = fs::read_link(path).could_not("read", path)?;
            if !layout::link_stays_inside(inside, &target) {
                let problem = format!(
                    "its link {} leads out of it, to {}",
                    inside.display(),
                    target.display()
                );
                return Err(ArtifactError::BadBundle { path: top.to_owned(), problem });
            }
            plan.manifest.links.insert(place, target);
        } else if !entry.file_type().is_dir() {
            if place != plan.manifest.app {
                plan.add(place, digests.hash_to_freeze(path)?);
            }
        } else if fs::read_dir(path).could_not("list", path)?.next().is_none() {
            plan.note_folder_mode(&place, path);
            plan.manifest.folders.insert(place.components().collect());
        }
    }
    Ok(())
}
