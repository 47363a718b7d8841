//! Follows one build, and records the fingerprint of what it really read.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::history::{Build, KEPT_BUILDS};
use super::scope::{Trees, real_path};
use super::snapshot::{self, Entry, Row, Table, UNKNOWN, nanoseconds};
use super::times::LastSeen;
use super::{Fingerprint, hook, reads, walk};
use crate::artifact::cargo::Trace;
use crate::artifact::{Result, record};
use crate::error::IoContext;

pub(in crate::artifact) struct Recorder<'a> {
    /// As in "src/main.ts changed".
    pub reason: String,
    pub(super) is_only_rust: bool,
    /// Cargo may have to bring `Cargo.lock` up to date, and then builds from what it wrote.
    pub(super) may_write_lock_file: bool,
    pub(super) of: Fingerprint<'a>,
    /// As the build began. `None` if there are too many.
    before: Option<Vec<Entry>>,
    pub(super) began: i64,
    /// From then on only Cargo ran, unless there is a `[build] command`.
    pub(super) steps_ended: i64,
    last_seen: LastSeen,
    pub(super) frontend: Vec<PathBuf>,
    pub(super) hook: HookRun,
}

#[derive(PartialEq)]
pub(super) enum HookRun {
    None,
    Skipped,
    ReadNoRust,
    MayHaveReadRust,
}

/// What a finished build tells of its inputs.
pub(in crate::artifact) struct Made {
    pub trace: Trace,
    /// The files that were frozen beside the app, at their sources.
    pub resources: Vec<PathBuf>,
    /// `[build] artifact`, or the folder of a packaged app.
    pub artifact: Option<PathBuf>,
    /// Cargo's.
    pub target_dir: Option<PathBuf>,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(of: Fingerprint<'a>, before: Option<Vec<Entry>>, reason: String) -> Self {
        Self {
            last_seen: LastSeen::read(of.paths.last_seen.clone()),
            is_only_rust: false,
            may_write_lock_file: false,
            began: 0,
            steps_ended: 0,
            frontend: Vec::new(),
            hook: HookRun::None,
            reason,
            of,
            before,
        }
    }

    /// Corrects the times that would make a tool miss a change. `mark` is a file in Cargo's target
    /// directory, in which the last checkout to build this package has left its path.
    pub(in crate::artifact) fn begin(
        &mut self,
        frontend: Vec<PathBuf>,
        mark: Option<PathBuf>,
    ) -> Result<()> {
        let app_dir = self.of.recipe.app_dir();
        let here = app_dir.unwrap_or(Path::new("")).as_os_str().as_encoded_bytes();
        self.last_seen.is_overwritten = mark.iter().flat_map(fs::read).any(|last| last != here);

        self.frontend = frontend.into_iter().map(real_path).collect();
        let scope = self.of.scope();
        let cargos = Trees::of(self.frontend.iter().map(PathBuf::as_path).chain(app_dir));
        let is_cargos = |path: &Path| hook::is_rust(path) || cargos.contains(path);
        self.last_seen.correct(self.before.as_deref_mut().unwrap_or_default(), is_cargos)?;
        let mut embedded = walk::files(&self.frontend);
        embedded.retain(|file| scope.own_outputs.contains(&file.path));
        self.last_seen.correct(&mut embedded, |_| true)?;
        // A build that is killed has no later chance.
        self.last_seen.save()?;

        if let Some(mark) = mark {
            record::create_parent(&mark)?;
            fs::write(&mark, here).could_not("write", &mark)?;
        }
        self.began = nanoseconds(SystemTime::now());
        self.steps_ended = self.began;
        Ok(())
    }

    /// Calls `steps`, unless they would make just what is there. Returns whether it did.
    pub(in crate::artifact) fn hook(&mut self, steps: impl FnOnce() -> Result<()>) -> Result<bool> {
        if self.is_only_rust && self.of.history.products == Some(self.products()) {
            self.hook = HookRun::Skipped;
            return Ok(false);
        }
        let rust = self.before.iter().flatten().map(|it| &*it.path).filter(|it| hook::is_rust(it));
        let watch = reads::Watch::start(rust);
        steps()?;
        self.steps_ended = nanoseconds(SystemTime::now());
        let has_read_none = watch.is_some_and(|watch| !watch.saw_rust_read());
        self.hook = if has_read_none { HookRun::ReadNoRust } else { HookRun::MayHaveReadRust };
        Ok(true)
    }

    fn products(&self) -> String {
        hook::products_digest(&self.frontend, &self.of.history.writes.outputs)
    }

    /// Corrects the times in the packages and files that only Cargo could tell of, and that it found fresh.
    /// Returns a file for which it must build again.
    pub(in crate::artifact) fn correct_new_packages(
        &mut self,
        trace: &Trace,
        target_dir: Option<&Path>,
    ) -> Result<Option<PathBuf>> {
        let known = self.of.scope();
        let mut scope = known.clone();
        let fresh = trace.packages.iter().filter(|(_, is_fresh)| **is_fresh);
        scope.roots =
            fresh.map(|(dir, _)| real_path(dir.clone())).filter(|it| !known.reaches(it)).collect();
        scope.inputs.clear();
        let listed = Table::of(self.before.as_deref().unwrap_or_default());
        let generated = Trees::of(target_dir.map(|it| real_path(it.into())));
        let files = trace.files.iter().filter(|it| it.is_absolute()).cloned().map(real_path);
        let is_new = |file: &PathBuf| {
            listed.get(file).is_none()
                && !generated.contains(file)
                && !known.roots.iter().any(|root| file.starts_with(root))
                && file.is_file()
        };
        scope.read = files.filter(is_new).collect();
        let mut entries = walk::walk(&scope).unwrap_or_default();
        snapshot::hash(&mut entries, &Table::default());
        let touched = self.last_seen.correct(&mut entries, hook::is_rust)?;
        if let Some(before) = self.before.as_mut().filter(|_| touched.is_some()) {
            before.append(&mut entries);
        }
        Ok(touched)
    }

    /// Records that the frozen app in `dir` has the fingerprint of what this build read.
    pub(in crate::artifact) fn finish(mut self, made: Made, dir: &Path) -> Result<()> {
        let Some(before) = self.before.as_deref().map(Table::of) else { return Ok(()) };
        let old_scope = self.of.scope();
        self.learn_reads(&made);
        let mut scope = self.of.scope();
        (scope.own_outputs, scope.other_outputs) = Default::default();
        let Some(mut after) = walk::walk(&scope) else { return Ok(()) };

        let there = Table::of(&after);
        let changes = self.changes([&before, &there], &after, &old_scope);
        let doubts = self.learn_writes(&made, &scope, &changes, [&before, &there]);

        // As the next run's walk will have them. A walk of its own would miss what changed since.
        let scope = self.of.scope();
        let read = Trees::of(&scope.read);
        let frontend = Trees::of(&self.frontend);
        let embedded = after
            .iter()
            .filter(|it| frontend.contains(&it.path) && scope.own_outputs.contains(&it.path));
        self.last_seen.note(&embedded.cloned().collect::<Vec<_>>());
        after.retain(|it| {
            let is_output = scope.own_outputs.contains(&it.path)
                || scope.other_outputs.contains(&it.path) && !read.contains(&it.path);
            !is_output || scope.is_named(&it.path)
        });
        snapshot::hash(&mut after, &before);
        let mut built = Table::of(&after);
        built.write(&self.of.paths.hashed)?;
        self.last_seen.keep_only(&there);
        self.last_seen.note(
            &after.iter().filter(|it| !doubts.contains(&it.path)).cloned().collect::<Vec<_>>(),
        );
        let is_sure = doubts.is_empty();
        let unknown = Row { stamp: Default::default(), hash: UNKNOWN };
        built.0.extend(doubts.iter().map(|path| (path.to_string_lossy().into_owned(), unknown)));

        let products = match self.hook {
            HookRun::Skipped | HookRun::ReadNoRust if is_sure => Some(self.products()),
            _ => None,
        };
        let Fingerprint { history, paths, variants, recipe, variables, .. } = &mut self.of;
        let build = Build {
            dir: dir.into(),
            contents: is_sure.then(|| built.digest()),
            stamps: is_sure.then(|| snapshot::stamps_digest(&after)),
            variables: variables.clone(),
            unread: BTreeSet::new(),
        };
        history.builds.insert(0, build);
        history.builds.truncate(KEPT_BUILDS);
        history.products = products;
        if self.hook != HookRun::Skipped {
            history.unwatched.clear();
        }
        history.unwatched.extend(&hook::folders_of_rust(&built) - &hook::folders_of_rust(&before));
        variants.by_name.insert(recipe.variant.clone().unwrap_or_default(), history.writes.clone());
        record::write(&paths.variants, variants)?;
        // The table says what the newest build read, so it must never stand beside an older history.
        let _ = fs::remove_file(&paths.history);
        built.write(&paths.built)?;
        record::write(&paths.history, history)
    }
}
