//! Files' identities, links, locks and removal.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::time::Duration;

use windows_sys::Win32::Foundation as base;
use windows_sys::Win32::Storage::FileSystem as sys;
use windows_sys::Win32::System::Com::CoTaskMemFree;
use windows_sys::Win32::UI::Shell::{FOLDERID_LocalAppData, SHGetKnownFolderPath};

use super::access::text_at;
use super::{check, is_code};
use crate::os::FileIdentity;
use crate::wait::{self, Deadline};

/// How long a virus scanner, an indexer or a process on its way out may hold a file.
const STILL_HELD: Duration = Duration::from_secs(5);

/// Opens a file or a folder for no more than `access`.
pub(super) fn open_for(path: &Path, access: u32, flags: u32) -> io::Result<File> {
    let flags = flags | sys::FILE_FLAG_BACKUP_SEMANTICS;
    File::options().access_mode(access).custom_flags(flags).open(path)
}

/// A lock that all of this user's runs share, whatever their checkout and `TEMP`.
pub(crate) fn own_lock_path(name: &str) -> PathBuf {
    let mut found = null_mut();
    // SAFETY: on success it leads to a path. It is ours to free in either case.
    let local = unsafe {
        let result = SHGetKnownFolderPath(&FOLDERID_LocalAppData, 0, null_mut(), &mut found);
        let local = (result >= 0).then(|| text_at(found));
        CoTaskMemFree(found.cast());
        local
    };
    // A service's account may have no profile.
    let temp = local.map_or_else(std::env::temp_dir, |local| Path::new(&local).join("Temp"));
    temp.join(format!(".native-e2e-{name}.lock"))
}

/// Opens what is locked to lock a folder. It leaves no file in it, and knows it under any name.
pub(crate) fn open_to_lock(folder: &Path) -> io::Result<File> {
    // Windows locks only files.
    let (volume, index) = FileIdentity::behind(folder)?.place();
    let path = own_lock_path(&format!("folder-{volume:x}-{index:x}"));
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::options().create(true).read(true).append(true).open(path)
}

/// Only to a file: a link to a folder cannot be given a second name, as a login's must.
pub(crate) fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    if target.is_dir() {
        let problem = format!("{} is a folder: on Windows, name its files", target.display());
        return Err(io::Error::other(problem));
    }
    std::os::windows::fs::symlink_file(target, link).map_err(|error| {
        match is_code(&error, base::ERROR_PRIVILEGE_NOT_HELD) {
            true => io::Error::other("Windows allows links only in Developer Mode: turn that on"),
            false => error,
        }
    })
}

impl FileIdentity {
    /// Follows no link at the end of `path`.
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        Self::read(path, sys::FILE_FLAG_OPEN_REPARSE_POINT)
    }

    /// Follows every link.
    pub(crate) fn behind(path: &Path) -> io::Result<Self> {
        Self::read(path, 0)
    }

    fn read(path: &Path, flags: u32) -> io::Result<Self> {
        let file = open_for(path, sys::FILE_READ_ATTRIBUTES, flags)?;
        let mut it = sys::BY_HANDLE_FILE_INFORMATION::default();
        // SAFETY: the handle is open, and the structure is there to be written.
        check(unsafe { sys::GetFileInformationByHandle(file.as_raw_handle(), &mut it) })?;
        let written = it.ftLastWriteTime;
        Ok(Self {
            device: it.dwVolumeSerialNumber.into(),
            inode: u64::from(it.nFileIndexHigh) << 32 | u64::from(it.nFileIndexLow),
            made: (written.dwHighDateTime.into(), written.dwLowDateTime.into()),
        })
    }

    /// The same for two paths only if they are one file.
    pub(crate) fn place(self) -> (u64, u64) {
        (self.device, self.inode)
    }
}

/// Removes a tree, also one with read-only files, or files that are held for a while yet. It
/// removes a junction, and nothing behind it.
pub(crate) fn remove_tree(path: &Path) -> io::Result<()> {
    let deadline = Deadline::after(STILL_HELD);
    let held =
        [base::ERROR_SHARING_VIOLATION, base::ERROR_DIR_NOT_EMPTY, base::ERROR_DELETE_PENDING];
    wait::block_until(|| match fs::remove_dir_all(path) {
        Ok(()) => Ok(Some(())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Some(())),
        Err(error) if deadline.remaining().is_zero() => Err(error),
        Err(error) if held.iter().any(|code| is_code(&error, *code)) => Ok(None),
        // Also the answer for a program that still runs.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            open_up(path);
            Ok(None)
        }
        Err(error) => Err(error),
    })
}

fn open_up(tree: &Path) {
    let entries = walkdir::WalkDir::new(tree).follow_root_links(false).into_iter().flatten();
    for entry in entries.filter(|entry| !entry.path_is_symlink()) {
        if entry.metadata().is_ok_and(|found| found.permissions().readonly()) {
            let _ = super::metadata::set_mode(entry.path(), 0o755);
        }
    }
}
