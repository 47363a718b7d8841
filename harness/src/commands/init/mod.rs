//! `native-e2e init`.

mod place;
mod source;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use toml::Value;

use self::place::{NewCrate, Place};
use self::source::Source;
use super::paths::relative;
use super::{project, shell_word};
use crate::config;
use crate::config::system::System;
use crate::engine::webview2::profile::plain;
use crate::error::{Error, IoContext, Result, note};

/// Add a crate with one test to a Tauri project, in `e2e` if that is free. Nothing is overwritten
///
/// The crate goes beside the app's folder, in `e2e`, `native-e2e`, `native-e2e-2` and so on. It is
/// named after the app's package, or after the project's folder if that package is called `app`.
///
/// If `--dir` is a new or empty folder, the crate goes there, even if the app has another. The
/// other commands must be able to find it, so it cannot be hidden, in `target` or `node_modules`,
/// or more than four levels down. If `--dir` is the app's folder or one above it, it chooses that
/// app.
///
/// If this program was installed from git, the crate depends on that commit, by a URL without
/// credentials. From a checkout it gets the absolute path, and from Cargo's default registry the
/// version. A relative `--path` starts at the current folder, and stays relative.
///
/// The dependency has no default features. A crate that is its own workspace builds its
/// dependencies without debug information, which shortens its first build.
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    source: Source,
}

impl Args {
    pub(super) fn run(self, dir: &Path) -> Result<ExitCode> {
        let crates = match place::choose(dir)? {
            Place::New(new) => self.create(&new).map(|()| vec![new.dir])?,
            Place::Existing(crates) => {
                for dir in &crates {
                    println!(
                        "The app's tests are already in {}; nothing was written",
                        dir.display()
                    );
                }
                crates
            }
        };
        let current = dunce::canonicalize(".")?;
        // The PowerShell that Windows comes with has no `&&`.
        let then = if System::HOST == System::Windows { "\n  " } else { " && " };
        let way = relative(&crates[0], &current).to_string_lossy().into_owned();
        let go = (!way.is_empty()).then(|| format!("cd {}{then}", shell_word(&way)));
        println!("\nNext:\n  native-e2e setup\n  {}cargo test", go.unwrap_or_default());
        Ok(ExitCode::SUCCESS)
    }

    fn create(&self, new: &NewCrate) -> Result {
        let NewCrate { app, dir, name, .. } = new;
        let source = self.source.keys(dir)?;
        let settings = format!(
            "# Paths are relative to this file.\n\n[app]\nmanifest = {}\n",
            quoted_path(&relative(app, dir))?
        );
        let files = [
            ("Cargo.toml", manifest(name, &source, is_claimed_by_a_workspace(dir))),
            (config::FILE_NAME, settings),
            // In a folder, where Cargo does not take a module beside it for a target of its own.
            (&format!("tests/{name}/main.rs"), include_str!("main.rs.txt").to_owned()),
            (".cargo/config.toml", include_str!("cargo_config.toml.txt").to_owned()),
            (".gitignore", "/target/\n".to_owned()),
        ];
        write(new, &files)?;
        println!(
            "Created {}{}{}{}",
            dir.display(),
            note("package", name),
            note("files", files.map(|(name, _)| name).join(", ")),
            note("uses", format_args!("native-e2e, from {source}")),
        );
        Ok(())
    }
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

fn manifest(name: &str, source: &str, is_member: bool) -> String {
    let workspace = "\n# To join a workspace above, list this folder in its `members` and remove these tables.\n\
                     [workspace]\n\n[profile.dev]\ndebug = \"line-tables-only\"\n\n\
                     [profile.dev.package.\"*\"]\ndebug = false\n";
    format!(
        "[package]\nname = \"{name}\"\nedition = \"2024\"\npublish = false\n\n\
         [dev-dependencies]\n\
         # To add when a test needs them: devtools, http, pause, raw, sqlite and terminal.\n\
         native-e2e = {{ {source}, default-features = false, features = [] }}\n\n\
         [[test]]\nname = \"{name}\"\nharness = false\n{}",
        if is_member { "" } else { workspace }
    )
}

/// The crate's folder is missing or empty, so all that comes to be in it is ours to take back.
fn write(new: &NewCrate, files: &[(&str, String)]) -> Result<(), Error> {
    let dir = &new.dir;
    let missing: Vec<_> = dir.ancestors().take_while(|it| !it.exists()).collect();
    let write_all = || {
        for (name, text) in files {
            let path = dir.join(name);
            fs::create_dir_all(path.parent().unwrap_or(dir))
                .and_then(|()| fs::write(&path, text))
                .could_not("write", &path)?;
        }
        let problem = format!("the other commands would not find a crate in {}", dir.display());
        let fix = "choose a folder of the repository near the app, outside hidden folders, \
                   `target` and `node_modules`";
        if new.is_found() { Ok(()) } else { Err(Error::misuse(problem, fix)) }
    };
    write_all().inspect_err(|_| {
        for top in files.iter().filter_map(|(name, _)| Path::new(name).iter().next()) {
            let _ = fs::remove_file(dir.join(top)).or_else(|_| fs::remove_dir_all(dir.join(top)));
        }
        missing.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    })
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
            let text = manifest("a-e2e", &format!("git = {}", quoted(&url)), false);
            let read: toml::Table = text.parse().unwrap();
            prop_assert_eq!(read["dev-dependencies"]["native-e2e"]["git"].as_str(), Some(&*url));
        }
    }
}
