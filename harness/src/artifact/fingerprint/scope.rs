//! Which files a build can read.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::roots;
use crate::artifact::error::PathProblem;
use crate::artifact::recipe::{Recipe, resolve};
use crate::artifact::tauri::Tauri;
use crate::artifact::{Result, manifest, resources};
use crate::config::file::Selector;
use crate::config::system::System;
use crate::config::{Config, FILE_NAME};

/// Version control's and editors' own folders, and files that a desktop leaves.
const NEVER_READ: [&str; 9] =
    [".git", ".hg", ".jj", ".svn", ".idea", ".vscode", ".direnv", ".DS_Store", "Thumbs.db"];

/// A folder with one of these is a cache, Cargo's output, or an export of ours.
const MARKS: [&str; 3] = ["CACHEDIR.TAG", ".rustc_info.json", manifest::FILE_NAME];

const OF_A_TEST_CRATE: [&str; 6] =
    [FILE_NAME, "tests", "benches", "src", "Cargo.toml", "Cargo.lock"];

const AS_IN_A_SHELL: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// Paths, each with all that is below it. They compare as bytes, which is many times faster.
#[derive(Clone, Default)]
pub(super) struct Trees(BTreeSet<OsString>);

impl Trees {
    pub(super) fn of<P: AsRef<Path>>(tops: impl IntoIterator<Item = P>) -> Self {
        Self(tops.into_iter().map(|top| top.as_ref().into()).collect())
    }

    pub(super) fn extend<P: AsRef<Path>>(&mut self, tops: impl IntoIterator<Item = P>) {
        self.0.append(&mut Self::of(tops).0);
    }

    pub(super) fn has_top(&self, path: &Path) -> bool {
        self.0.contains(path.as_os_str())
    }

    pub(super) fn contains(&self, path: &Path) -> bool {
        !self.0.is_empty() && path.ancestors().any(|top| self.has_top(top))
    }
}

#[derive(Clone)]
pub(super) struct Scope {
    /// Folders that may hold anything of the build's.
    pub roots: Vec<PathBuf>,
    /// What the build is known to read. Only its own outputs and `[build] ignore` hide these.
    pub read: Vec<PathBuf>,
    /// `[build] inputs`, each with the folder to search. Nothing hides these.
    pub inputs: Vec<(PathBuf, Pattern)>,
    pub own_outputs: Trees,
    /// The other variants' outputs.
    pub other_outputs: Trees,
    app_dir: Option<PathBuf>,
    tests: Trees,
    /// What we write.
    generated: Trees,
    ignored: Vec<Pattern>,
}

impl Scope {
    /// As far as the settings tell it.
    pub(super) fn new(
        config: &Config,
        recipe: &Recipe,
        tauri: Option<&Tauri>,
        tests_target: &Path,
    ) -> Result<Self> {
        let roots = roots::of(config, recipe, tauri);
        let read = around(config, &roots);
        let generated =
            Trees::of([config.root.join(".tmp/native-e2e")].iter().chain(&recipe.stage));
        let app_dir = recipe.app_dir().map(Path::to_owned);
        let tests = of_the_tests(&config.dir, recipe.app_dir());
        let mut tests = Trees::of(tests.iter().map(|it| config.dir.join(it)));
        tests.extend(dunce::canonicalize(tests_target));

        let globs = |list: &Option<Vec<Selector>>| -> Vec<_> {
            list.iter().flatten().filter_map(|it| Some(glob(&config.dir, it.glob()?))).collect()
        };
        let mut inputs = Vec::new();
        for (top, pattern) in globs(&recipe.build.inputs) {
            // A file may be yet to come, but a misspelt folder would leave the app stale unseen.
            let folder = top.parent().filter(|_| pattern.matches_path(&top)).unwrap_or(&top);
            if !folder.is_dir() {
                return Err(PathProblem::Missing.at("`[build] inputs`", folder));
            }
            inputs.push((top, pattern));
        }
        let anywhere = recipe.build.ignore.iter().flatten().filter_map(Selector::glob);
        let anywhere = anywhere.filter(|it| it.starts_with("**/")).flat_map(Pattern::new);
        let ignored =
            globs(&recipe.build.ignore).into_iter().map(|it| it.1).chain(anywhere).collect();

        let (own_outputs, other_outputs) = Default::default();
        let roots = roots.into_iter().collect();
        let mut scope = Self {
            roots,
            read,
            inputs,
            own_outputs,
            other_outputs,
            app_dir,
            tests,
            generated,
            ignored,
        };
        // The last build's list of resources cannot show that one was added.
        if let Some(tauri) = tauri {
            let is_apart = |top: &Path| !scope.reaches(&real_path(top.into()).join("*"));
            let apart: Vec<_> = resources::sources_below(tauri, is_apart).map(real_path).collect();
            scope.read.extend(apart);
        }
        Ok(scope)
    }

    /// Whether a walk leaves this out, and all below it.
    pub(super) fn skips(&self, path: &Path, is_dir: bool) -> bool {
        let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
        NEVER_READ.contains(&name)
            || name.starts_with('.') && is_a_scratch_file(name, path)
            || !is_dir && (name.ends_with(".log") && self.is_a_place_for_logs(path) || name.ends_with(".tsbuildinfo"))
            // Tauri writes them, for any app of the repository.
            || is_dir && path.ends_with("gen/schemas") && path.ancestors().nth(2).is_some_and(|it| it.join("Cargo.toml").exists())
            || self.tests.has_top(path)
            || self.is_another_test_crates(name, path)
            || self.hides(path)
            || is_dir && (MARKS.iter().any(|mark| path.join(mark).exists()) || is_a_worktree(path))
    }

    /// A log among the sources may be a sample that the app ships.
    fn is_a_place_for_logs(&self, log: &Path) -> bool {
        let is_a_top = |dir: &Path| {
            self.roots.iter().any(|root| root == dir)
                || ["package.json", "Cargo.toml", FILE_NAME].iter().any(|it| dir.join(it).exists())
        };
        let folders = log.ancestors().skip(1).take_while(|it| !is_a_top(it));
        folders.last().and_then(Path::file_name).is_none_or(|first| {
            first == "logs" || first == "log" || first.as_encoded_bytes().starts_with(b".")
        })
    }

    fn is_another_test_crates(&self, name: &str, path: &Path) -> bool {
        OF_A_TEST_CRATE.contains(&name)
            && path.parent().is_some_and(|dir| {
                dir.join(FILE_NAME).exists()
                    && of_the_tests(dir, self.app_dir.as_deref()).contains(&name)
            })
    }

    /// Whether a walk leaves this out even of what the build is known to read.
    pub(super) fn hides(&self, path: &Path) -> bool {
        self.own_outputs.has_top(path)
            || self.generated.has_top(path)
            || self.ignored.iter().any(|it| matches(it, path))
    }

    /// Whether `[build] inputs` names it.
    pub(super) fn is_named(&self, path: &Path) -> bool {
        self.inputs.iter().any(|(_, pattern)| path.ancestors().any(|it| matches(pattern, it)))
    }

    /// Whether walking the roots comes to this path.
    pub(super) fn reaches(&self, path: &Path) -> bool {
        let is_open = |at: &Path| !self.skips(at, at != path);
        let is_an_output = self.own_outputs.contains(path) || self.other_outputs.contains(path);
        let is_below = |root: &PathBuf| {
            path.starts_with(root) && path.ancestors().take_while(|at| at != root).all(is_open)
        };
        !is_an_output && self.roots.iter().any(is_below)
    }
}

/// The toolchains, and what tools look for in the folders above a project.
fn around(config: &Config, roots: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    const SEARCHED_UPWARDS: [&str; 5] = [
        ".cargo/config.toml",
        ".cargo/config",
        "rust-toolchain.toml",
        "rust-toolchain",
        "node_modules",
    ];
    let above = roots.iter().flat_map(|root| root.ancestors().skip(1));
    let mut all: Vec<_> = above.flat_map(|dir| SEARCHED_UPWARDS.map(|it| dir.join(it))).collect();

    let home = config.vars.ambient("HOME").or(config.vars.ambient("USERPROFILE"));
    let in_home = |name| Some(Path::new(home?).join(name));
    let home_of = |name, usual| config.vars.ambient(name).map(PathBuf::from).or(in_home(usual));
    all.extend(home_of("CARGO_HOME", ".cargo").map(|it| it.join("config.toml")));
    if let Some(rustup) = home_of("RUSTUP_HOME", ".rustup") {
        // It has the default and the overrides. To ask which toolchain they choose takes a process.
        all.push(rustup.join("settings.toml"));
        let toolchains =
            std::fs::read_dir(rustup.join("toolchains")).into_iter().flatten().flatten();
        let rustc = Path::new("bin").join(System::HOST.executable("rustc"));
        all.extend(toolchains.map(|toolchain| toolchain.path().join(&rustc)));
    }
    all
}

/// What in a configuration's folder is the tests' alone. Never all of it, since a step may run a
/// script that lies there.
fn of_the_tests(dir: &Path, app_dir: Option<&Path>) -> &'static [&'static str] {
    let manifest = std::fs::read_to_string(dir.join("Cargo.toml")).unwrap_or_default();
    let has_the_app = app_dir.is_some_and(|app| app.starts_with(dir));
    let has_a_frontend = ["package.json", "index.html"].iter().any(|it| dir.join(it).exists());
    match manifest.contains("native-e2e") {
        false => &[FILE_NAME],
        true if has_the_app || has_a_frontend => &[FILE_NAME, "tests"],
        true => &OF_A_TEST_CRATE,
    }
}

fn matches(pattern: &Pattern, path: &Path) -> bool {
    pattern.matches_path_with(path, AS_IN_A_SHELL)
}

/// The part ahead of the first wildcard, and the whole, both from `dir`.
fn glob(dir: &Path, text: &str) -> (PathBuf, Pattern) {
    let is_plain = |part: &&OsStr| !part.to_string_lossy().contains(['*', '?', '[']);
    let parts = || Path::new(text).iter();
    let top = resolve(dir, &parts().take_while(is_plain).collect::<PathBuf>());
    let top = dunce::canonicalize(&top).unwrap_or(top);
    let mut whole = PathBuf::from(Pattern::escape(&top.to_string_lossy()));
    whole.extend(parts().skip_while(is_plain));
    (top, Pattern::new(&whole.to_string_lossy()).expect("it was checked when it was read"))
}

/// Vim's and Emacs's marks on an open file, and the caches that tools keep among packages.
fn is_a_scratch_file(name: &str, path: &Path) -> bool {
    let is_a_cache = name.starts_with(".vite") || [".cache", ".tmp", ".astro"].contains(&name);
    name.ends_with(".swp") || name.starts_with(".#") || is_a_cache && is_a_package(path)
}

pub(super) fn is_a_package(path: &Path) -> bool {
    path.parent().and_then(Path::file_name).is_some_and(|folder| folder == "node_modules")
}

/// Another checkout of the repository. A submodule has such a file too, and is read.
fn is_a_worktree(dir: &Path) -> bool {
    let is_one = |link: &str| link.rsplit('/').nth(1) == Some("worktrees");
    std::fs::read_to_string(dir.join(".git")).is_ok_and(|link| is_one(&link))
}

/// As a walk spells it. One that is not there yet has the path that it will have.
pub(super) fn real_path(path: PathBuf) -> PathBuf {
    dunce::canonicalize(&path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => real_path(folder.into()).join(name),
        _ => path,
    })
}
