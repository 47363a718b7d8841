//! Homes that were kept for a run whose folder has since gone, as it does with `cargo clean`.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::dirs::{self, MARKER, ORIGIN, Origin, SandboxDirs};
use crate::config::vars::Vars;
use crate::os;
use crate::run::Run;

/// How long a home stays if we cannot see whether its run does.
const IN_DOUBT: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// Failing to tidy up is no reason to fail a run: the next one tries again.
pub(crate) fn prune(vars: &Vars, run: &Run) {
    let entries = dirs::parent(vars).ok().and_then(|parent| fs::read_dir(parent).ok());
    for entry in entries.into_iter().flatten().flatten() {
        // The listing tells this much, so other programs' entries cost no system call.
        let name = entry.file_name();
        let random = name.as_encoded_bytes().strip_prefix(dirs::PREFIX.as_bytes());
        if random.is_some_and(|it| it.len() == 6 && it.iter().all(u8::is_ascii_alphanumeric))
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && is_an_orphan(&entry.path(), run)
        {
            let _ = dirs::remove(&entry.path());
        }
    }
}

fn is_an_orphan(root: &Path, run: &Run) -> bool {
    let is_own = |name| {
        let file = root.join(name);
        file.symlink_metadata().is_ok_and(|it| it.is_file()) && os::is_own_file(&file)
    };
    if !os::is_own_file(root) || !is_own(MARKER) {
        return false;
    }
    let Ok(id) = fs::read_to_string(root.join(MARKER)) else { return false };
    let is_gone = |path: &Path| matches!(path.try_exists(), Ok(false));
    let is_old = || {
        let changed = root.metadata().and_then(|it| it.modified()).ok();
        changed.and_then(|time| time.elapsed().ok()).is_some_and(|age| age > IN_DOUBT)
    };
    let has_no_run = match is_own(ORIGIN).then(|| Origin::of(root)).flatten() {
        Some(origin) => {
            // Otherwise the project may be on a disk that is away, or in another container.
            let is_in_sight = || origin.target_dir.parent().is_some_and(Path::is_dir);
            (origin.root == root && origin.owner.run == id)
                && is_gone(&origin.run_dir)
                && !origin.owner.process.is_alive()
                && (is_in_sight() || is_old())
        }
        // 0.1.0 noted only the run's id, so the run may be another project's. It removed the
        // folder for sockets when the test had ended.
        None => {
            let sockets = SandboxDirs { root: root.into(), home: root.into() }.runtime();
            (id.len() == 8 && id.bytes().all(|digit| digit.is_ascii_hexdigit()))
                && [root.join(ORIGIN), sockets, run.dir.with_file_name(id)]
                    .iter()
                    .all(|it| is_gone(it))
                && is_old()
        }
    };
    has_no_run && !dirs::is_in_use(root)
}
