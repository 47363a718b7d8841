//! Removes the frozen copies that nobody needs.

use std::cmp::Reverse;
use std::fs;

use super::freeze::FROZEN_DIR;
use super::{FrozenPair, manifest, record};
use crate::os::remove_tree;
use crate::run::Run;

/// Copies kept beyond the needed ones, so that going back to a prebuilt app copies nothing.
const SPARE: usize = 2;

/// Call it under the lock of the frozen copies, so that no copy is being made or is yet to be recorded.
/// Failing to tidy up is no reason to fail a run: the next one tries again.
pub(super) fn old_copies(run: &Run, newest: &FrozenPair) {
    let Some(needed) = record::needed_copies(run) else { return };
    let mut unneeded = Vec::new();
    for entry in fs::read_dir(run.state.join(FROZEN_DIR)).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_ours = name.len() == record::KEY_LENGTH
            && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit);
        // By name, since another run may have reached this folder through a link.
        if is_ours && !needed.iter().any(|dir| dir.ends_with(&name)) {
            // Each freeze writes the manifest anew, and an interrupted one has none.
            let manifest = entry.path().join(manifest::FILE_NAME);
            unneeded.push((manifest.metadata().and_then(|it| it.modified()).ok(), entry.path()));
        }
    }
    unneeded.sort_by_key(|(used, _)| Reverse(*used));
    newest.inherit_slots(unneeded.iter().map(|(_, dir)| dir.as_path()));
    for (rank, (used, dir)) in unneeded.iter().enumerate() {
        if rank >= SPARE || used.is_none() {
            let _ = remove_tree(dir);
        }
    }
}
