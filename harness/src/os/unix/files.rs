//! Private folders, locks, links and file identity.

use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;
use std::{fs, io};

use rustix::process as sys;

use crate::os::FileIdentity;

/// Creates a folder, and any parents, that only this user can enter.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub(crate) fn make_private(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

pub(crate) fn is_own_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.uid() == sys::geteuid().as_raw())
}

/// A lock that all of this user's runs share, whatever their checkout, `HOME` and `TMPDIR`.
pub(crate) fn own_lock_path(name: &str) -> std::path::PathBuf {
    format!("/tmp/.native-e2e-{name}-{}.lock", sys::geteuid().as_raw()).into()
}

/// Opens what is locked to lock a folder. It leaves no file in it, and knows it under any name.
pub(crate) fn open_to_lock(folder: &Path) -> io::Result<fs::File> {
    fs::File::open(folder)
}

pub(crate) fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

impl FileIdentity {
    /// Follows no link at the end of `path`.
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        let it = path.symlink_metadata()?;
        Ok(Self { device: it.dev(), inode: it.ino(), made: (it.mtime(), it.mtime_nsec()) })
    }
}

/// Removes a tree, also one in which the app left folders read-only.
pub(crate) fn remove_tree(path: &Path) -> io::Result<()> {
    fn open_up(folder: &Path) -> io::Result<()> {
        make_private(folder)?;
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                open_up(&entry.path())?;
            }
        }
        Ok(())
    }
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied && !path.is_symlink() => {
            open_up(path).and_then(|()| fs::remove_dir_all(path))
        }
        result => result,
    }
}
