//! `native-e2e init`.

mod source;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use toml::Value;

use self::source::Source;
use super::{project, shell_word};
use crate::artifact::{self, ArtifactError};
use crate::config::system::System;
use crate::config::{self, Config};
use crate::engine::webview2::profile::plain;
use crate::error::{Error, IoContext, Result, note};

/// Of the crate, and of its folder.
const NAME: &str = "e2e";

/// Add an `e2e` crate with one test to a Tauri project. Nothing is overwritten
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    source: Source,
}

impl Args {
    pub(super) fn run(self, dir: &Path) -> Result<ExitCode> {
        let here = project::load(dir)?;
        let app = find_app(&here)?;
        let app_dir = app.parent().unwrap_or(&app);
        let parent = app_dir.parent().filter(|it| it.starts_with(&here.root)).unwrap_or(app_dir);
        let new = parent.join(NAME);
        if new.symlink_metadata().is_ok() {
            let problem = format!("{} is already there; nothing was written", new.display());
            let fix = "rename it; you can rename the new crate's folder afterwards";
            return Err(Error::misuse(problem, fix).into());
        }

        let source = self.source.keys(&new)?;
        let settings = format!(
            "# Paths are relative to this file.\n\n[app]\nmanifest = {}\n",
            quoted_path(&relative(&app, &new))?
        );
        let files = [
            ("Cargo.toml", manifest(&source, is_claimed_by_a_workspace(&new))),
            (config::FILE_NAME, settings),
            ("tests/app.rs", include_str!("app.rs.txt").to_owned()),
            (".gitignore", "/target/\n".to_owned()),
        ];
        write(&new, &files)?;

        let from_here = relative(&new, &std::env::current_dir()?);
        // The PowerShell that Windows comes with has no `&&`.
        let then = if System::HOST == System::Windows { "\n  " } else { " && " };
        println!(
            "Created {}{}{}\n\nNext:\n  native-e2e setup\n  cd {}{then}cargo test",
            new.display(),
            note("files", files.map(|(name, _)| name).join(", ")),
            note("uses", format_args!("native-e2e, from {source}")),
            shell_word(&from_here.to_string_lossy())
        );
        Ok(ExitCode::SUCCESS)
    }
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

/// Whether a pattern in `members` above makes `dir` a member. Cargo then refuses it a `[workspace]`
/// of its own, which it needs in every other case if no file of the project is to be edited.
fn is_claimed_by_a_workspace(dir: &Path) -> bool {
    let workspace = |root| Some((root, project::manifest(root)?.get("workspace")?.clone()));
    let Some((root, workspace)) = dir.ancestors().find_map(workspace) else { return false };
    let list = |key| {
        let items = workspace.get(key).and_then(Value::as_array).into_iter().flatten();
        items.filter_map(Value::as_str).map(|it| it.trim_start_matches("./").trim_end_matches('/'))
    };
    let place = relative(dir, root);
    let options =
        glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    let matches = |it| glob::Pattern::new(it).is_ok_and(|it| it.matches_path_with(&place, options));
    list("members").any(matches) && !list("exclude").any(|it| place.starts_with(it))
}

fn manifest(source: &str, is_member: bool) -> String {
    let workspace = "\n# To join a workspace above, list this folder in its `members` and remove these tables.\n\
                     [workspace]\n\n[profile.dev]\ndebug = \"line-tables-only\"\n\n\
                     [profile.dev.package.\"*\"]\ndebug = false\n";
    format!(
        "[package]\nname = \"{NAME}\"\nedition = \"2024\"\npublish = false\n\n\
         [dev-dependencies]\n\
         # To add when a test needs them: devtools, http, pause, raw, sqlite and terminal.\n\
         native-e2e = {{ {source}, default-features = false, features = [] }}\n\n\
         [[test]]\nname = \"app\"\nharness = false\n{}",
        if is_member { "" } else { workspace }
    )
}

/// Making the folder fails if it is there, so all that is in it is ours to take back.
fn write(dir: &Path, files: &[(&str, String)]) -> Result<(), Error> {
    fs::create_dir(dir).could_not("create", dir)?;
    let written = files.iter().try_for_each(|(name, text)| {
        let path = dir.join(name);
        fs::create_dir_all(path.parent().unwrap_or(dir))
            .and_then(|()| fs::write(&path, text))
            .could_not("write", &path)
    });
    written.inspect_err(|_| drop(fs::remove_dir_all(dir)))
}

/// The way to `path` from `base`. Both are absolute, and have no links.
fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path.iter().zip(base).take_while(|(a, b)| a == b).count();
    base.iter().skip(shared).map(|_| "..".as_ref()).chain(path.iter().skip(shared)).collect()
}

/// A TOML string. It has JSON's escapes, and forbids one more character.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}

/// These files are committed, and then read on the other systems too.
fn portable(system: System, path: &str) -> String {
    if system == System::Windows { plain(path).replace('\\', "/") } else { path.into() }
}

fn quoted_path(path: &Path) -> Result<String, Error> {
    path.to_str().map(|path| quoted(&portable(System::HOST, path))).ok_or_else(|| {
        Error::misuse(format_args!("{} is not UTF-8, as TOML must be", path.display()), "rename it")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_windows_path_is_written_as_every_system_reads_it() {
        assert_eq!(
            portable(System::Windows, r"..\src-tauri\Cargo.toml"),
            "../src-tauri/Cargo.toml"
        );
        assert_eq!(portable(System::Windows, r"\\?\C:\kit\harness"), "C:/kit/harness");
        assert_eq!(portable(System::Linux, r"odd\name"), r"odd\name");
    }

    proptest! {
        #![proptest_config(crate::commands::tests::seeded())]

        #[test]
        fn any_url_stays_one_string_in_the_manifest(url in r#"([\x00-\x7f]|["\\\n\x7f}]|\PC){0,40}"#) {
            let text = manifest(&format!("git = {}", quoted(&url)), false);
            let read: toml::Table = text.parse().unwrap();
            prop_assert_eq!(read["dev-dependencies"]["native-e2e"]["git"].as_str(), Some(&*url));
        }
    }
}
