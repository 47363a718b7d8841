//! What a report needs from Linux and macOS alike.

use std::io;
use std::path::Path;

/// Makes `link` lead to `target`, in one step.
pub(crate) fn relink(link: &Path, target: &Path) -> io::Result<()> {
    let draft = tempfile::Builder::new()
        .make_in(link.parent().unwrap_or(link), |path| std::os::unix::fs::symlink(target, path))?;
    draft.persist(link).map_err(|failed| failed.error)
}
