//! Paths of files that are yet to be written.

use std::path::{Component, Path, PathBuf};

use crate::error::{Error, IoContext};

/// The nearest folder that exists, and the whole path, both absolute and with no links.
pub(super) fn resolve(dir: &Path) -> Result<(PathBuf, PathBuf), Error> {
    let dir = std::path::absolute(dir).could_not("find", dir)?;
    let existing = dir.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap_or(&dir);
    let rest = dir.components().skip(existing.components().count());
    if rest.clone().any(|part| part == Component::ParentDir) {
        let problem = format!("{} has `..` after a folder that is not there", dir.display());
        return Err(Error::misuse(problem, "write the path without it"));
    }
    let existing = dunce::canonicalize(existing).could_not("find", existing)?;
    Ok((existing.clone(), existing.components().chain(rest).collect()))
}

/// The way to `path` from `base`. Both are absolute, and have no links.
pub(super) fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path.iter().zip(base).take_while(|(a, b)| a == b).count();
    base.iter().skip(shared).map(|_| "..".as_ref()).chain(path.iter().skip(shared)).collect()
}
