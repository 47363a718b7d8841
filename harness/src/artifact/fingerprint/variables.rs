//! What a build takes from outside the project's files: variables, programs and the commit.
//!
//! Shells and IDEs set many variables of their own, and no list can name them all. So one that
//! differs counts if a tool is known to read it, or if the project's files mention it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use memchr::memmem::Finder;

use super::snapshot::{Entry, Kind};
use crate::artifact::environment::Environment;
use crate::artifact::recipe::Recipe;
use crate::config::file::Selector;
use crate::run::files::short_hash;

/// Each with a hash of its value, which is too short to give a secret away.
pub(super) type Variables = BTreeMap<String, String>;

/// They tell where and how a command was typed. A `*` at the end stands for any rest.
#[rustfmt::skip]
const OF_THE_SESSION: &[&str] = &[
    "_", "PWD", "OLDPWD", "SHLVL", "SHELL", "PS1", "COLUMNS", "LINES", "COLORTERM",
    "TERM", "TERM_*", "TERMCAP", "TERMINFO*", "TERMINAL_EMULATOR",
    "NO_COLOR", "FORCE_COLOR", "CLICOLOR*", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_*",
    "DBUS_*", "SSH_*", "TMUX*", "TMP", "TEMP", "TMPDIR", "VSCODE_*", "EDITOR", "PAGER", "INSTA_*",
    "NATIVE_E2E_*", "RUST_LOG", "RUST_BACKTRACE", "RUST_LIB_BACKTRACE", "RUST_TEST_*",
    "CARGO_TERM_*", "CARGO_BUILD_JOBS", "INIT_CWD", "npm_lifecycle_*", "npm_command",
    // Cargo sets these for what it runs.
    "SSL_CERT_*",
    // The programs and files that they lead to count in their place.
    "PATH", "CARGO_HOME", "RUSTUP_HOME",
];

#[rustfmt::skip]
const OF_TOOLS: &[&str] = &[
    "CARGO_*", "RUST*", "TAURI_*", "DEP_*", "CC", "CC_*", "CXX*", "CFLAGS*", "CPPFLAGS", "LDFLAGS", "AR",
    "LD_*", "LIBRARY_PATH", "PKG_CONFIG*", "SDKROOT", "MACOSX_*", "SOURCE_DATE_EPOCH", "CI", "NODE_*",
    "npm_config_*", "NPM_CONFIG_*", "VITE_*", "PUBLIC_*", "REACT_APP_*", "GENERATE_SOURCEMAP",
    "TRUNK_*", "GOFLAGS", "GOOS", "GOARCH", "CGO_*", "PYTHON*", "VIRTUAL_ENV",
];

/// What a hook may run without naming it.
#[rustfmt::skip]
const PROGRAMS: [&str; 16] = [
    "cargo", "rustc", "cc", "node", "npm", "pnpm", "yarn", "bun", "deno", "trunk", "wasm-pack",
    "wasm-bindgen", "dx", "go", "python3", "protoc",
];

const PROGRAM: &str = "the program ";
const COMMIT: &str = "the commit";
const RELEASE: &str = "native-e2e";

/// How a script asks for the commit.
const ASKS_GIT: [&str; 5] = ["rev-parse", "rev-list", "git describe", "git log", "git show"];

/// A larger file is a picture or a bundle.
const LARGEST_SEARCHED: u64 = 1 << 20;

fn is_in(list: &[&str], name: &str) -> bool {
    list.iter().any(|it| it.strip_suffix('*').map_or(name == *it, |start| name.starts_with(start)))
}

fn is_selected(list: &Option<Vec<Selector>>, name: &str) -> bool {
    list.iter().flatten().filter_map(Selector::variable).any(|it| is_in(&[it], name))
}

/// `scripts` are the build's own commands, and `root` is where its sources are.
pub(super) fn current(
    recipe: &Recipe,
    env: &Environment,
    scripts: &str,
    root: Option<&Path>,
) -> Variables {
    let mut all = Variables::from([(RELEASE.into(), env!("CARGO_PKG_VERSION").into())]);
    for (name, value) in env {
        let name = name.to_string_lossy();
        let is_left_out = is_in(OF_THE_SESSION, &name) || is_selected(&recipe.build.ignore, &name);
        if !is_left_out || is_selected(&recipe.build.inputs, &name) {
            all.insert(name.into(), short_hash(value.as_encoded_bytes()));
        }
    }

    let words = scripts.split(|it: char| !it.is_alphanumeric() && !"-_.".contains(it));
    let path = env.get(OsStr::new("PATH"));
    for name in words.chain(PROGRAMS).collect::<BTreeSet<_>>() {
        let Some(found) = which::which_in_global(name, path).ok().and_then(|mut it| it.next())
        else {
            continue;
        };
        let file = found.metadata().ok().map(|it| (it.len(), it.modified().ok()));
        let value = format!("{:?} {file:?}", found.canonicalize().ok());
        all.insert(format!("{PROGRAM}`{name}`"), short_hash(value.as_bytes()));
    }

    let commit = root.filter(|root| root.join(".git").exists()).and_then(|root| {
        let mut git = Command::new("git");
        // With its tags and branches, which `git describe` and the like put into a version.
        git.args(["log", "-1", "--no-show-signature", "--format=%H %D"])
            .current_dir(root)
            .stdin(Stdio::null())
            .output()
            .ok()
    });
    all.extend(commit.map(|said| (COMMIT.into(), short_hash(&said.stdout))));
    all
}

pub(super) fn differing<'a>(old: &'a Variables, new: &'a Variables) -> BTreeSet<&'a str> {
    let names = old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name));
    names.map(String::as_str).collect()
}

/// Says which variables a build reads.
pub(super) struct Readers<'a> {
    pub recipe: &'a Recipe,
    pub entries: &'a [Entry],
    /// Those that build scripts have had Cargo watch.
    pub watched: &'a BTreeSet<String>,
}

impl Readers<'_> {
    /// The first of `names` that the build may read, as a message speaks of it.
    pub(super) fn first<'n>(&self, names: impl Iterator<Item = &'n str> + Clone) -> Option<String> {
        let steps = serde_json::to_string(&self.recipe.build);
        let is_known = |name: &&str| {
            name.starts_with(PROGRAM)
                || *name == RELEASE
                || is_in(OF_TOOLS, name)
                || self.watched.contains(*name)
                || is_selected(&self.recipe.build.inputs, name)
                || signs(name).any(|sign| steps.as_ref().is_ok_and(|steps| steps.contains(sign)))
                || self.is_a_packages(name)
        };
        let name = names.clone().find(is_known).or_else(|| {
            let signs: Vec<_> = names.clone().flat_map(signs).collect();
            let sign = mentioned(self.entries.iter(), &signs)?;
            names.clone().find(|name| self::signs(name).any(|it| it == sign))
        })?;
        Some(match name {
            _ if name.starts_with(PROGRAM) || [COMMIT, RELEASE].contains(&name) => name.into(),
            _ => format!("${name}"),
        })
    }

    /// As `SENTRY_RELEASE` is `@sentry`'s. Searching the packages themselves would take too long.
    fn is_a_packages(&self, name: &str) -> bool {
        let first_word = name.split('_').next().unwrap_or(name).to_lowercase();
        let packages = self.entries.iter().filter(|it| it.kind != Kind::File);
        let mut names = packages.filter_map(|it| it.path.file_name()?.to_str());
        first_word.len() > 3 && names.any(|it| it.trim_start_matches('@').starts_with(&first_word))
    }
}

fn signs(name: &str) -> impl Iterator<Item = &str> {
    if name == COMMIT { ASKS_GIT.to_vec() } else { vec![name] }.into_iter()
}

/// One of `texts` that one of these files has in it. Prose does not count.
pub(super) fn mentioned<'e, 't>(
    entries: impl Iterator<Item = &'e Entry>,
    texts: &[&'t str],
) -> Option<&'t str> {
    let finders: Vec<_> = texts.iter().map(|text| (*text, Finder::new(text))).collect();
    let is_code = |entry: &&Entry| {
        entry.kind == Kind::File
            && entry.path.extension().is_none_or(|it| it != "md")
            && entry.path.metadata().is_ok_and(|it| it.len() <= LARGEST_SEARCHED)
    };
    entries.take_while(|_| !texts.is_empty()).filter(is_code).find_map(|entry| {
        let bytes = fs::read(&entry.path).ok()?;
        finders.iter().find_map(|(text, finder)| finder.find(&bytes).map(|_| *text))
    })
}
