//! Decides whether the steps ahead of Cargo can be left out, when only Rust has changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::outputs::is_a_hidden_folder;
use super::snapshot::{self, Entry, Table};
use super::{variables, walk};

pub(super) fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "rs")
        || path.ends_with("Cargo.toml")
        || path.ends_with("Cargo.lock")
}

pub(super) fn folders_of_rust(files: &Table) -> BTreeSet<PathBuf> {
    let rust = files.0.keys().filter(|path| path.ends_with(".rs") || path.ends_with("Cargo.toml"));
    rust.filter_map(|path| Some(Path::new(path).parent()?.into())).collect()
}

/// Whether steps that opened no Rust among the files of `last` would open none of `changed` now.
pub(super) fn is_unaffected_by(
    changed: &[PathBuf],
    last: &Table,
    unwatched: &BTreeSet<PathBuf>,
    entries: &[Entry],
) -> bool {
    let watched = &folders_of_rust(last) - unwatched;
    let was_watched =
        |path: &PathBuf| is_rust(path) && path.parent().is_some_and(|it| watched.contains(it));
    let names: BTreeSet<_> = changed.iter().filter_map(|path| path.file_name()?.to_str()).collect();
    // Make and caches open a file only once its time has changed, but something must name it.
    let others = entries.iter().filter(|entry| !is_rust(&entry.path));
    changed.iter().all(was_watched)
        && variables::mentioned(others, &Vec::from_iter(names)).is_none()
}

/// Stands for the contents of what the steps have made. Another variant's may have replaced it.
pub(super) fn products_digest(frontend: &[PathBuf], outputs: &[PathBuf]) -> String {
    let tops: BTreeSet<_> =
        frontend.iter().chain(outputs.iter().filter(|it| !is_a_hidden_folder(it))).collect();
    let mut files = walk::files(&tops.into_iter().cloned().collect::<Vec<_>>());
    snapshot::hash(&mut files, &Table::default());
    Table::of(&files).digest()
}
