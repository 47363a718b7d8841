//! Which app the new crate tests, where it goes, and what it is called.

use std::fs;
use std::path::{Path, PathBuf};

use crate::artifact::{self, ArtifactError};
use crate::commands::paths::resolve;
use crate::commands::project;
use crate::config::Config;
use crate::error::{Error, IoContext, Result, note};

pub(super) enum Place {
    /// The test crates that are there already.
    Existing(Vec<PathBuf>),
    New(NewCrate),
}

pub(super) struct NewCrate {
    /// The app's `Cargo.toml`.
    pub app: PathBuf,
    pub root: PathBuf,
    /// Missing or empty.
    pub dir: PathBuf,
    /// Of the package, and of its test target.
    pub name: String,
}

/// `given` is `--dir`: the crate's folder if that is free, and otherwise the project's.
pub(super) fn choose(given: &Path) -> Result<Place> {
    let current = dunce::canonicalize(".").could_not("find", ".")?;
    if given != Path::new(".") && is_free(given) {
        let (existing, dir) = resolve(given)?;
        // The app is the one that the person is in, or else the one beside the new folder.
        let (here, there) = (project::load(&current)?, project::load(&existing)?);
        let near = dir.starts_with(&here.root).then(|| find_app(&here).ok()).flatten();
        let (app, root) = match near {
            Some(app) => (app, here.root),
            None => (find_app(&there)?, there.root),
        };
        return Ok(Place::New(NewCrate::new(app, root, dir)));
    }

    let here = project::load(given)?;
    if project::has_tests_in(&here.dir) {
        return Ok(Place::Existing(vec![here.dir]));
    }
    let app = find_app(&here)?;
    let app_dir = app.parent().unwrap_or(&app);
    if here.dir != current && !app.starts_with(&here.dir) && !here.dir.starts_with(app_dir) {
        let problem = format!("{} is taken; nothing was written", here.dir.display());
        let fix = "give `--dir` a new or empty folder, or leave it out to have one chosen";
        return Err(Error::misuse(problem, fix).into());
    }
    let mut existing = test_crates(&app, &here.root);
    existing.retain(|dir| !project::tests_another_app(dir, &app));
    if !existing.is_empty() {
        return Ok(Place::Existing(existing));
    }
    let parent = app_dir.parent().filter(|it| it.starts_with(&here.root)).unwrap_or(app_dir);
    let names = std::iter::once("e2e".into()).chain(numbered("native-e2e"));
    let dir = names.map(|name| parent.join(name)).find(|dir| dir.symlink_metadata().is_err());
    Ok(Place::New(NewCrate::new(app, here.root, dir.expect("the names never run out"))))
}

impl NewCrate {
    fn new(app: PathBuf, root: PathBuf, dir: PathBuf) -> Self {
        let app_dir = app.parent().unwrap_or(&app);
        let folders = artifact::up_to(app_dir, &root).filter_map(|dir| dir.file_name()?.to_str());
        let name = name_after(package_name(app_dir).as_deref().into_iter().chain(folders));
        let taken: Vec<_> =
            test_crates(&app, &root).iter().filter_map(|dir| package_name(dir)).collect();
        let name = numbered(&name).find(|name| !taken.contains(name));
        Self { app, root, dir, name: name.expect("the names never run out") }
    }

    /// Whether the other commands will find it, once it is written.
    pub(super) fn is_found(&self) -> bool {
        test_crates(&self.app, &self.root).contains(&self.dir)
    }
}

fn test_crates(app: &Path, root: &Path) -> Vec<PathBuf> {
    let tops = artifact::up_to(app.parent().unwrap_or(app), root);
    let mut crates: Vec<_> = tops.flat_map(project::test_crates_below).collect();
    crates.retain(|dir| project::has_tests_in(dir));
    crates.sort();
    crates.dedup();
    crates
}

fn package_name(dir: &Path) -> Option<String> {
    Some(project::manifest(dir)?.get("package")?.get("name")?.as_str()?.to_owned())
}

/// From the first of `names` that tells this app from others. Whatever that is, the ending keeps
/// the result from being a keyword, or a name that Cargo or Windows reserves.
fn name_after<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    // `tauri init` calls every package `app`, and `native` would give our own name.
    const UNFIT: [&str; 4] = ["", "app", "src-tauri", "native"];
    let in_ascii = |name: &str| {
        let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        words.collect::<Vec<_>>().join("-").to_lowercase()
    };
    match names.into_iter().map(in_ascii).find(|name| !UNFIT.contains(&name.as_str())) {
        Some(name) if name.starts_with(|it: char| it.is_ascii_digit()) => format!("app-{name}-e2e"),
        Some(name) => format!("{name}-e2e"),
        None => "app-e2e".into(),
    }
}

/// `name`, `name-2` and so on.
fn numbered(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(name.to_owned()).chain((2..).map(move |number| format!("{name}-{number}")))
}

fn is_free(dir: &Path) -> bool {
    dir.symlink_metadata().is_err() || fs::read_dir(dir).is_ok_and(|mut it| it.next().is_none())
}

/// With hints of its own: the usual ones name a file that is not there yet.
fn find_app(here: &Config) -> Result<PathBuf> {
    let problem = match project::is_in_a_project(here).then(|| artifact::find_app(here)) {
        None | Some(Err(ArtifactError::NoApp { .. })) => {
            format!("found no Tauri app in {}", here.root.display())
        }
        Some(Err(ArtifactError::SeveralApps { manifests })) => {
            let apps: Vec<_> = manifests.iter().map(|it| it.display().to_string()).collect();
            format!("found {} Tauri apps{}", apps.len(), note("apps", apps.join("\n")))
        }
        Some(found) => return Ok(found?),
    };
    Err(Error::misuse(problem, "run this in the app's folder, or name that with `--dir`").into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_name_is_the_first_that_tells_the_app_from_others() {
        for (names, wanted) in [
            (&["Wardian", "src-tauri"][..], "wardian-e2e"),
            (&["app", "src-tauri", "My Notes!"], "my-notes-e2e"),
            (&["メモ", "2048"], "app-2048-e2e"),
            (&["Native"], "app-e2e"),
        ] {
            assert_eq!(name_after(names.iter().copied()), wanted);
        }
    }

    proptest! {
        #![proptest_config(crate::commands::tests::seeded())]

        #[test]
        fn any_name_gives_one_that_cargo_takes(name in r"([ -~]|\PC|native|_){0,6}") {
            let name = name_after([name.as_str()]);
            prop_assert!(name.starts_with(|it: char| it.is_ascii_lowercase()));
            prop_assert!(name.chars().all(|it| matches!(it, 'a'..='z' | '0'..='9' | '-')));
            prop_assert_ne!(name, env!("CARGO_PKG_NAME"));
        }
    }
}
