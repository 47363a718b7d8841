//! Keeping a path inside its folder, and replacing a file in one step.

use std::path::{Component, Path};
use std::{fs, io};

/// Whether `path` stays inside any folder that it is joined to. Links are not looked at.
pub(crate) fn stays_inside(path: impl AsRef<Path>) -> bool {
    path.as_ref().components().all(|part| matches!(part, Component::Normal(_)))
}

/// Not `persist`, which on Windows fails while anyone has the old file open.
pub(crate) fn put_in_place(draft: tempfile::TempPath, path: &Path) -> io::Result<()> {
    let draft = draft.keep()?;
    fs::rename(&draft, path).inspect_err(|_| drop(fs::remove_file(&draft)))
}
