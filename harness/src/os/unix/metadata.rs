//! What building and freezing need from Linux and macOS.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};

pub(crate) fn is_executable(file: &Metadata) -> bool {
    file.mode() & 0o111 != 0
}

/// Without the bits for setuid and the like, since a copy has another owner.
pub(crate) fn mode(file: &Metadata) -> u32 {
    file.mode() & 0o777
}

pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode & 0o777))
}

/// Text that changes with the owner.
pub(crate) fn owner(file: &Metadata) -> String {
    format!("{} {}", file.uid(), file.gid())
}

pub(crate) fn set_access(file: &File, executable: bool, writable: bool) -> io::Result<()> {
    let mode = if executable { 0o555 } else { 0o444 } | if writable { 0o200 } else { 0 };
    file.set_permissions(Permissions::from_mode(mode))
}

/// Text that changes whenever the file's bytes may have.
pub(crate) fn stamp(_: &Path, file: &Metadata, is_frozen: bool) -> String {
    // The change time also catches a write that puts the modification time back. But it moves with
    // every new hard link. Cargo links an output anew whenever another variant took its place, and
    // frozen folders share the files that they have in common.
    let is_linked = file.nlink() > 1 || is_frozen;
    let changed = (!is_linked).then(|| (file.ctime(), file.ctime_nsec()));
    let modified = (file.mtime(), file.mtime_nsec());
    format!("{:?} {modified:?} {changed:?}", (file.dev(), file.ino(), file.size(), file.mode()))
}

/// What tells the file from others, and when its bytes and its metadata changed, in nanoseconds.
pub(crate) fn number_and_times(_: &Path, file: &Metadata) -> (u64, i64, i64) {
    let time = |seconds: i64, more| seconds.saturating_mul(1_000_000_000).saturating_add(more);
    (file.ino(), time(file.mtime(), file.mtime_nsec()), time(file.ctime(), file.ctime_nsec()))
}

/// Closes a file that we wrote, and returns once it can be executed.
///
/// A child that another thread forked meanwhile holds our descriptor until it execs, and until
/// then the kernel answers "text file busy". The lock lasts as long as any copy of the descriptor.
pub(crate) fn close_for_exec(file: File, path: &Path) -> io::Result<()> {
    // A file system without locks is no reason to refuse the copy.
    let locked = file.lock().is_ok();
    drop(file);
    if locked { File::open(path)?.lock_shared() } else { Ok(()) }
}

/// Whether someone ended the program, as against its failing or crashing.
pub(crate) fn was_interrupted(status: ExitStatus) -> bool {
    matches!(status.signal(), Some(SIGHUP | SIGINT | SIGKILL | SIGTERM))
}
