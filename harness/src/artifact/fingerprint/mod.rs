//! Decides by content whether a frozen app is still what a build would make.
//!
//! A fingerprint is the contents of all the files that a build can read, and the variables and
//! programs that it can use. Most runs find every file's stamp as it was, and hash nothing.
//!
//! # What counts
//!
//! - The contents and modes of the repository's files, including `node_modules`, linked folders,
//!   and files that Git ignores.
//! - The project that the hook runs in or that holds `frontendDist`, and without Git, the npm or
//!   pnpm workspace around the app.
//! - Path dependencies, resources and every input that Cargo lists, wherever they are.
//! - `[build]`, `[cli]`, Cargo's settings, rustup's toolchains, and programs on `PATH` such as
//!   `cargo`, `node` and the hook's.
//! - Variables that a known tool reads (`RUSTFLAGS`, `VITE_*`), that a build script watches, that
//!   are named like an installed package, or that a project file mentions.
//! - The commit, if a project file asks Git for it.
//!
//! It leaves out the build's own output, target directories, caches such as `.vite`, test crates'
//! sources, a `*.log` at the top of a package or in its `logs`, other worktrees, and the folders of
//! Git and editors. It also leaves out the terminal's and the session's variables.
//!
//! A file is not read again if its size, times and inode are unchanged, and a file over 256 MiB is
//! judged by those alone. A project with over a million files is built on every run.
//!
//! # During a build
//!
//! If only Rust changed, the hook is skipped on Linux, provided that it opened no Rust file or
//! Cargo manifest last time, no other file names the changed one, and its output is still there.
//!
//! So that Cargo is not misled, we touch a changed file that has an old time, files behind a link
//! that was redirected, and the app's sources after another checkout built into the same target
//! directory. We force a compile when a frontend file is added, and restore the time of one that
//! the bundler rewrote unchanged.
//!
//! A file that changes during a build makes the next run build again, unless it is clearly output.
//! That means the frontend's folder, a well-known cache such as `.next`, or a hidden folder that
//! Git ignores. It also means an ignored file that changed while two hooks in a row ran, first
//! appeared while the hook ran, or was removed during the build. Another generated file costs one
//! extra build if its bytes stay the same.

mod history;
mod hook;
mod learning;
mod outputs;
#[cfg_attr(target_os = "linux", path = "reads/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "reads/none.rs")]
mod reads;
mod recorder;
mod roots;
mod scope;
mod snapshot;
mod times;
mod variables;
mod walk;

use std::path::{Path, PathBuf};

use self::history::{History, Paths, VariantWrites, Writes};
pub(super) use self::recorder::{Made, Recorder};
use self::scope::{Scope, Trees};
use self::snapshot::{Entry, Row, Stamp, Table, UNKNOWN};
use self::variables::{Readers, Variables};
use super::recipe::Recipe;
use super::tauri::{Hook, Tauri};
use super::{Result, environment, record};
use crate::config::Config;
use crate::run::Run;

/// A build's inputs as they are now, and what is known of its earlier builds.
pub(super) struct Fingerprint<'a> {
    config: &'a Config,
    recipe: &'a Recipe,
    paths: Paths,
    history: History,
    variants: VariantWrites,
    /// Without what `history` and `variants` add.
    given_scope: Scope,
    /// `None` if there are too many.
    entries: Option<Vec<Entry>>,
    variables: Variables,
}

pub(super) enum Decision<'a, T> {
    Reused(T),
    Build(Box<Recorder<'a>>),
}

impl<'a> Fingerprint<'a> {
    pub(super) fn take(config: &'a Config, run: &Run, recipe: &'a Recipe) -> Result<Self> {
        let paths = Paths::new(&run.state, config, recipe)?;
        let mut variants: VariantWrites = record::read(&paths.variants).unwrap_or_default();
        variants
            .by_name
            .retain(|name, _| name.is_empty() || config.file.variant.contains_key(name));
        variants.by_name.remove(recipe.variant.as_deref().unwrap_or_default());
        // A broken configuration is for the build to report.
        let tauri = recipe.tauri(config).ok().flatten();
        let mut taken = Self {
            history: record::read(&paths.history).unwrap_or_default(),
            given_scope: Scope::new(config, recipe, tauri.as_ref(), run.target_dir())?,
            entries: None,
            variables: Variables::new(),
            config,
            recipe,
            paths,
            variants,
        };
        let (scope, env) =
            (taken.scope(), environment::for_build(config, run.target_dir(), recipe));
        let root = scope.roots.first().map(PathBuf::as_path);
        (taken.entries, taken.variables) = std::thread::scope(|threads| {
            let variables =
                threads.spawn(|| variables::current(recipe, &env, &scripts(recipe, tauri), root));
            (walk::walk(&scope), variables.join().expect("it does not panic"))
        });
        Ok(taken)
    }

    fn scope(&self) -> Scope {
        let mut scope = self.given_scope.clone();
        scope.roots.extend_from_slice(&self.history.roots);
        scope.read.extend_from_slice(&self.history.read);
        scope.own_outputs = Trees::of(&self.history.writes.outputs);
        scope.other_outputs = Trees::of(self.other_writes().flat_map(|writes| &writes.outputs));
        scope
    }

    fn other_writes(&self) -> impl Iterator<Item = &Writes> {
        self.variants.by_name.values()
    }

    /// The frozen app that has this fingerprint, if the stamps alone show that. It writes nothing.
    pub(super) fn at_a_glance(&self) -> Option<&Path> {
        let stamps = Some(snapshot::stamps_digest(self.entries.as_ref()?));
        let mut same = self.history.builds.iter().filter(|build| build.stamps == stamps);
        let build = same.find(|build| {
            let mut differing = variables::differing(&build.variables, &self.variables).into_iter();
            differing.all(|name| build.unread.contains(name))
        })?;
        Some(&build.dir)
    }

    /// Call it under the build lock. `reuse` is offered the folder of each frozen app that has this
    /// fingerprint, until it takes one.
    pub(super) fn decide<T>(
        mut self,
        mut reuse: impl FnMut(&Path) -> Option<T>,
    ) -> Result<Decision<'a, T>> {
        if let Some(taken) = self.at_a_glance().and_then(&mut reuse) {
            return Ok(Decision::Reused(taken));
        }
        let Some(mut entries) = self.entries.take() else {
            let reason = format!("it has over {} files to compare", walk::MOST_FILES);
            return Ok(Decision::Build(Box::new(Recorder::new(self, None, reason))));
        };
        snapshot::hash(&mut entries, &Table::read(&self.paths.hashed));
        let now = Table::of(&entries);
        now.write(&self.paths.hashed)?;

        let built = Table::read(&self.paths.built);
        let changed = self.changed(&built, &now);
        let (contents, stamps) = (Some(now.digest()), Some(snapshot::stamps_digest(&entries)));
        let History { builds, watched, .. } = &mut self.history;
        let readers = Readers { recipe: self.recipe, entries: &entries, watched };
        // For each build of these contents: in how many variables it differs, and one that counts.
        let mut near_misses = Vec::new();
        for (age, build) in builds.iter_mut().enumerate() {
            if build.contents != contents && (age > 0 || !changed.is_empty()) {
                continue;
            }
            let mut differing = variables::differing(&build.variables, &self.variables);
            differing.retain(|name| !build.unread.contains(*name));
            if let Some(read) = readers.first(differing.iter().copied()) {
                near_misses.push((differing.len(), read));
            } else if let Some(taken) = reuse(&build.dir) {
                let differing: Vec<_> = differing.into_iter().map(str::to_owned).collect();
                build.unread.extend(differing);
                build.stamps = stamps;
                record::write(&self.paths.history, &self.history)?;
                return Ok(Decision::Reused(taken));
            }
        }

        let is_only_rust = self.history.products.is_some()
            && !changed.is_empty()
            && hook::is_unaffected_by(&changed, &built, &self.history.unwatched, &entries)
            && self.history.builds.first().is_some_and(|latest| {
                let readers = Readers {
                    recipe: self.recipe,
                    entries: &entries,
                    watched: &self.history.watched,
                };
                readers
                    .first(variables::differing(&latest.variables, &self.variables).iter().copied())
                    .is_none()
            });
        let reason = match near_misses.into_iter().min() {
            Some((_, variable)) => format!("{variable} changed"),
            None => self.reason(&changed, &built, &now),
        };
        let may_lock =
            self.history.builds.is_empty() || changed.iter().any(|it| it.ends_with("Cargo.toml"));
        let mut recorder = Recorder::new(self, Some(entries), reason);
        (recorder.is_only_rust, recorder.may_write_lock_file) = (is_only_rust, may_lock);
        Ok(Decision::Build(Box::new(recorder)))
    }

    /// What was edited, added or removed since `built`. A file that has proved an output was not.
    fn changed(&self, built: &Table, now: &Table) -> Vec<PathBuf> {
        let differs = |(path, row): &(&String, &Row)| {
            built.0.get(*path).is_none_or(|old| old.hash != row.hash)
        };
        let (others, read) = (self.scope().other_outputs, Trees::of(&self.history.read));
        // A file can also leave the scope and stay as it is.
        let is_hidden = |path: &PathBuf| {
            let stamp = path.metadata().ok().map(|file| Stamp::of(path, &file));
            others.contains(path) && !read.contains(path)
                || stamp == built.get(path).map(|row| row.stamp)
        };
        let gone = built.0.keys().filter(|path| !now.0.contains_key(*path)).map(PathBuf::from);
        let there = now.0.iter().filter(differs).map(|(path, _)| path.into());
        there.chain(gone.filter(|path| !is_hidden(path))).collect()
    }

    fn reason(&self, changed: &[PathBuf], built: &Table, now: &Table) -> String {
        if self.history.builds.is_empty() {
            return "it has not been built with these settings".into();
        }
        let Some(path) = changed.first() else {
            return "its frozen copy is gone, or has been altered".into();
        };
        let how = match (built.get(path), now.get(path)) {
            (Some(old), _) if old.hash == UNKNOWN => "changed during the last build",
            (Some(_), Some(_)) => "changed",
            (Some(_), None) => "was removed",
            (None, _) => "is new",
        };
        let more = match changed.len() - 1 {
            0 => String::new(),
            count => format!(" (and {count} more)"),
        };
        format!("{} {how}{more}", path.strip_prefix(&self.config.root).unwrap_or(path).display())
    }
}

/// The project's own commands, as one text.
fn scripts(recipe: &Recipe, tauri: Option<Tauri>) -> String {
    let steps =
        recipe.build.before.iter().flatten().map(|step| &step.run).chain(&recipe.build.command);
    let mut words: Vec<_> = steps.flat_map(|run| run.0.clone()).collect();
    let hook = tauri.and_then(|it| it.build.before_build_command);
    words.extend(hook.map(|(Hook::Script(script) | Hook::Placed { script, .. })| script));
    words.join(" ")
}
