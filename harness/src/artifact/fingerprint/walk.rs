//! Lists a scope's files with their stamps. It opens none of them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use walkdir::{DirEntry, WalkDir};

use super::scope::{self, Scope};
use super::snapshot::{Entry, Kind, Stamp, short_digest};

/// Past this a walk gives up, and every run builds.
pub(super) const MOST_FILES: usize = 1_000_000;

/// `None` if there are too many. A file may be listed twice.
pub(super) fn walk(scope: &Scope) -> Option<Vec<Entry>> {
    let mut walk = Walk { entries: Vec::new(), linked: Vec::new() };
    let skips = |entry: &DirEntry| scope.skips(entry.path(), entry.file_type().is_dir());
    for (top, _) in &scope.inputs {
        walk.tree(top, |entry| skips(entry) && !scope.is_named(entry.path()))?;
    }
    walk.entries.retain(|entry| scope.is_named(&entry.path));
    walk.linked.retain(|(link, _)| scope.is_named(link));
    for top in scope.read.iter().filter(|top| !top.ancestors().any(|it| scope.hides(it))) {
        let is_dir = |entry: &DirEntry| entry.file_type().is_dir();
        walk.tree(
            top,
            |entry| if is_dir(entry) { skips(entry) } else { scope.hides(entry.path()) },
        )?;
    }

    // Links lead to more roots, and so do the links in those.
    let (mut scope, mut walked, mut stamped) = (scope.clone(), 0, 0);
    loop {
        for root in &scope.roots[walked..] {
            walk.tree(root, |entry| skips(entry) || scope.other_outputs.has_top(entry.path()))?;
        }
        walk.stamp_packages(stamped);
        (walked, stamped) = (scope.roots.len(), walk.entries.len());
        // pnpm has thousands, and all lead into one package.
        let package = |(_, target): (_, PathBuf)| {
            target
                .ancestors()
                .filter(|it| scope::is_a_package(it))
                .last()
                .filter(|it| it.ends_with(".pnpm"))
                .unwrap_or(&target)
                .to_owned()
        };
        for target in walk.linked.drain(..).map(package).collect::<BTreeSet<_>>() {
            if !scope.reaches(&target) && !scope.skips(&target, true) {
                scope.roots.push(target);
            }
        }
        if walked == scope.roots.len() {
            return Some(walk.entries);
        }
    }
}

/// Every file below `tops`, whatever its name.
pub(super) fn files(tops: &[PathBuf]) -> Vec<Entry> {
    let all = tops.iter().flat_map(|top| WalkDir::new(top).follow_links(true)).flatten();
    all.filter_map(|found| entry(found, &mut Vec::new())).collect()
}

/// Links to folders, each with that folder.
type Links = Vec<(PathBuf, PathBuf)>;

struct Walk {
    entries: Vec<Entry>,
    linked: Links,
}

impl Walk {
    fn tree(&mut self, top: &Path, skips: impl Fn(&DirEntry) -> bool) -> Option<()> {
        let mut all =
            WalkDir::new(top).into_iter().filter_entry(|it| it.depth() == 0 || !skips(it));
        while let Some(found) = all.next() {
            // What we cannot list, the build cannot either.
            let Ok(found) = found else { continue };
            if found.file_type().is_dir() && scope::is_a_package(found.path()) {
                all.skip_current_dir();
                self.entries.push(Entry::new(found.into_path(), Kind::Package, Stamp::default()));
            } else {
                self.entries.extend(entry(found, &mut self.linked));
            }
            (self.entries.len() <= MOST_FILES).then_some(())?;
        }
        Some(())
    }

    /// Most of a project's files are in these, so each is one entry, with one stamp for all its files.
    fn stamp_packages(&mut self, from: usize) {
        let linked = Mutex::new(Vec::new());
        let packages = self.entries[from..].iter_mut().filter(|it| it.kind == Kind::Package);
        in_parallel(packages, |package| {
            let (mut all, mut links) = (Vec::new(), Vec::new());
            for file in files_of_package(&package.path, &mut links) {
                all.extend_from_slice(file.path.as_os_str().as_encoded_bytes());
                all.extend_from_slice(&file.stamp.to_bytes());
                package.stamp.changed = package.stamp.changed.max(file.stamp.changed);
            }
            package.stamp.identity = u128::from_le_bytes(short_digest(&all));
            linked.lock().unwrap().extend(links);
        });
        self.linked.extend(linked.into_inner().unwrap());
    }
}

pub(super) fn files_of_package(package: &Path, linked: &mut Links) -> impl Iterator<Item = Entry> {
    WalkDir::new(package).into_iter().filter_map(|found| entry(found.ok()?, linked))
}

/// A link to a file counts as that file. Folders, pipes and sockets have no entry.
fn entry(found: DirEntry, linked: &mut Links) -> Option<Entry> {
    if found.file_type().is_dir() {
        return None;
    }
    let path = found.into_path();
    let (kind, metadata) = match path.metadata() {
        Ok(file) if file.is_file() => (Kind::File, file),
        target => {
            if target.is_ok_and(|it| it.is_dir()) {
                linked.extend(dunce::canonicalize(&path).map(|folder| (path.clone(), folder)));
            }
            (Kind::Link, path.symlink_metadata().ok().filter(|it| it.is_symlink())?)
        }
    };
    let stamp = Stamp::of(&path, &metadata);
    Some(Entry::new(path, kind, stamp))
}

pub(super) fn in_parallel<T>(items: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    /// More gain nothing on one disk.
    const MOST_THREADS: usize = 8;
    let items = Mutex::new(items);
    let next = || items.lock().unwrap().next();
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| std::iter::from_fn(next).for_each(&work));
        }
    });
}
