//! What a finished build shows of the files that it reads and writes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::history::Writes;
use super::outputs::{Change, FileRole, Ignores, Judge};
use super::recorder::{HookRun, Made, Recorder};
use super::scope::{Scope, Trees, real_path};
use super::snapshot::{self, Entry, Stamp, Table};

impl Recorder<'_> {
    /// What has happened to the files since the build began, which had `old_scope`.
    pub(super) fn changes(
        &self,
        [before, there]: [&Table; 2],
        after: &[Entry],
        old_scope: &Scope,
    ) -> BTreeMap<PathBuf, Change> {
        let is_written = |entry: &Entry| match before.get(&entry.path) {
            Some(old) => old.stamp != entry.stamp,
            // One that is moved in keeps its times.
            None => entry.stamp.changed >= self.began || old_scope.reaches(&entry.path),
        };
        let mut written: Vec<_> = after.iter().filter(|it| is_written(it)).cloned().collect();
        let was_there = written.iter().filter(|it| before.get(&it.path).is_some());
        let mut was_there: Vec<_> = was_there.cloned().collect();
        snapshot::hash(&mut was_there, before);
        written.retain(|it| before.get(&it.path).is_none());
        let mut changes: BTreeMap<_, _> =
            written.into_iter().map(|it| (it.path, Change::Created)).collect();
        for entry in was_there {
            let is_same = before.get(&entry.path).is_some_and(|old| old.hash == entry.hash);
            changes
                .insert(entry.path, if is_same { Change::SameBytes } else { Change::OtherBytes });
        }
        let gone = before.0.keys().filter(|path| !there.0.contains_key(*path)).map(PathBuf::from);
        changes.extend(
            gone.filter(|it| it.symlink_metadata().is_err()).map(|it| (it, Change::Removed)),
        );
        changes
    }

    pub(super) fn learn_reads(&mut self, made: &Made) {
        let mut scope = self.of.given_scope.clone();
        let given = scope.roots.len();
        let packages: BTreeSet<_> = made.trace.packages.keys().cloned().map(real_path).collect();
        let mut read = BTreeSet::new();
        for package in packages {
            if !scope.reaches(&package) {
                // It may take settings from its workspace.
                let above = package.ancestors().skip(1);
                read.extend(
                    above.flat_map(|dir| ["Cargo.toml", "Cargo.lock"].map(|it| dir.join(it))),
                );
                scope.roots.push(package);
            }
        }
        read.extend(self.frontend.iter().chain(&made.artifact).cloned());

        let frontend = Trees::of(&self.frontend);
        let generated = Trees::of(made.target_dir.iter().cloned().map(real_path));
        let compiled = made
            .trace
            .files
            .iter()
            .filter(|it| it.is_absolute())
            .cloned()
            .map(real_path)
            .filter(|it| !generated.contains(it));
        let mut ignores = Ignores::new(&scope.roots);
        // A link counts too, since it can be pointed at another file.
        let links = made.resources.iter().filter(|it| it.is_symlink());
        let links =
            links.filter_map(|it| Some(real_path(it.parent()?.into()).join(it.file_name()?)));
        for file in compiled.chain(made.resources.iter().cloned().map(real_path)).chain(links) {
            // Another variant may write what Git ignores, which would hide it from a walk.
            if !frontend.contains(&file) && (!scope.reaches(&file) || ignores.top(&file).is_some())
            {
                read.insert(file);
            }
        }
        // Outside the roots no walk meets a link, so what is behind one also counts by that name.
        for spelt in
            made.trace.files.iter().filter(|it| it.is_absolute()).map(|it| without_dots(it))
        {
            let is_linked = dunce::canonicalize(&spelt).is_ok_and(|real| {
                real != spelt
                    && real.is_file()
                    && !generated.contains(&real)
                    && !frontend.contains(&real)
            });
            if is_linked && !scope.reaches(&spelt) {
                read.insert(spelt);
            }
        }
        read.retain(|path| !(Some(path) == made.artifact.as_ref() && generated.contains(path)));
        let history = &mut self.of.history;
        (history.roots, history.read) = (scope.roots.split_off(given), read.into_iter().collect());
        history.watched = made.trace.variables.clone();
    }

    /// Returns the files that the build may have read with other bytes than they now have.
    pub(super) fn learn_writes(
        &mut self,
        made: &Made,
        scope: &Scope,
        changes: &BTreeMap<PathBuf, Change>,
        [before, after]: [&Table; 2],
    ) -> BTreeSet<PathBuf> {
        let has_steps = self.hook != HookRun::None || self.of.recipe.build.command.is_some();
        let products = self.frontend.iter().chain(&made.artifact).filter(|_| has_steps);
        let products: Vec<_> = products.cloned().collect();
        let earlier = self.of.other_writes().chain([&self.of.history.writes]);
        let written_before =
            earlier.flat_map(|it| it.outputs.iter().chain(&it.others)).cloned().collect();
        let mut judge = Judge {
            products: &products,
            written_before: &written_before,
            ignores: Ignores::new(&scope.roots),
        };

        // Those of steps that did not run are still theirs.
        let kept = Some(self.of.history.writes.clone()).filter(|_| self.hook == HookRun::Skipped);
        let Writes { mut outputs, mut others } = kept.unwrap_or_default();
        for product in &products {
            let mut files = after.below(product).peekable();
            if files.peek().is_some()
                && files.all(|file| changes.contains_key(file))
                && judge.is_output(product, before.below(product).next().is_none())
            {
                outputs.push(product.clone());
            }
        }
        let (mut settled, mut doubts) = (Trees::of(&outputs), BTreeSet::new());
        let generated = Trees::of(made.target_dir.iter().cloned().map(real_path));
        // Once the steps have ended, only build scripts write, and they keep to their packages.
        let packages = Trees::of(made.trace.packages.keys().cloned().map(real_path));
        let is_late = |path: &Path| {
            let stamp = |at: &Path| Some(Stamp::of(at, &at.symlink_metadata().ok()?));
            self.of.recipe.build.command.is_none()
                && !packages.contains(path)
                && stamp(path).is_some_and(|it| it.changed > self.steps_ended)
        };
        for (path, change) in changes {
            let verdict = match path {
                _ if settled.contains(path) => continue,
                _ if generated.contains(path) => FileRole::Output(path.clone()),
                _ if path.ends_with("Cargo.lock")
                    && (self.may_write_lock_file || *change == Change::Created) =>
                {
                    FileRole::Input
                }
                _ => judge.verdict(path, *change, is_late(path)),
            };
            match verdict {
                FileRole::Output(top) => {
                    settled.extend([&top]);
                    outputs.push(top);
                    continue;
                }
                FileRole::Input => {}
                FileRole::Doubt => drop(doubts.insert(path.clone())),
            }
            others.push(path.clone());
        }
        others.sort();
        others.dedup();
        self.of.history.writes = Writes { outputs, others };
        doubts
    }
}

/// As Cargo shortens a path, without asking where its links lead.
fn without_dots(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path {
        if part == ".." {
            short.pop();
        } else {
            short.push(part);
        }
    }
    short
}
