//! What building and freezing need from Windows.
#![allow(unsafe_code)]

use std::fs::{File, Metadata};
use std::io;
use std::os::windows::fs::MetadataExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::process::ExitStatus;

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::Storage::FileSystem as sys;

use crate::os::{FileIdentity, check};

/// Windows goes by a file's name and first bytes, and has no such mode.
pub(crate) fn is_executable(_: &Metadata) -> bool {
    true
}

/// Says only whether the file is read-only. On a folder that flag forbids nothing.
pub(crate) fn mode(file: &Metadata) -> u32 {
    if file.is_file() && file.permissions().readonly() { 0o555 } else { 0o755 }
}

pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    std::fs::set_permissions(path, permissions)
}

/// Owners are not looked at here.
pub(crate) fn owner(_: &Metadata) -> String {
    String::new()
}

/// Leaves the file as it is. The read-only flag would also keep it from being replaced. A frozen
/// file that changes is found by its digest.
pub(crate) fn set_access(_: &File, _executable: bool, _writable: bool) -> io::Result<()> {
    Ok(())
}

/// Text that changes whenever the file's bytes may have.
pub(crate) fn stamp(path: &Path, file: &Metadata, is_frozen: bool) -> String {
    // The change time also catches a write that puts the modification time back. But it moves with
    // every new hard link, which Cargo gives its outputs, and frozen folders the files they share.
    let unlinked = links_and_change_time(path).ok().filter(|(links, _)| *links == 1);
    let changed = unlinked.filter(|_| !is_frozen);
    let place = FileIdentity::behind(path).map(FileIdentity::place).ok();
    format!("{place:?} {} {} {changed:?}", file.file_size(), file.last_write_time())
}

/// What tells the file from others, and when its bytes and its metadata changed, in nanoseconds.
pub(crate) fn number_and_times(path: &Path, file: &Metadata) -> (u64, i64, i64) {
    /// Windows counts tenths of a microsecond from 1601.
    const YEAR_1970: i64 = 116_444_736_000_000_000;
    let time = |ticks: i64| (ticks - YEAR_1970).saturating_mul(100);
    let modified = file.last_write_time() as i64;
    let changed = links_and_change_time(path).map_or(modified, |(_, changed)| changed);
    (file.creation_time(), time(modified), time(changed))
}

fn links_and_change_time(path: &Path) -> io::Result<(u32, i64)> {
    let file = File::open(path)?;
    let mut counts = sys::BY_HANDLE_FILE_INFORMATION::default();
    let mut times = sys::FILE_BASIC_INFO::default();
    let (raw, into, size) = (file.as_raw_handle(), (&raw mut times).cast(), size_of_val(&times));
    // SAFETY: the handle is open, and each structure is the one that its call writes.
    unsafe {
        check(sys::GetFileInformationByHandle(raw, &mut counts))?;
        check(sys::GetFileInformationByHandleEx(raw, sys::FileBasicInfo, into, size as u32))?;
    }
    Ok((counts.nNumberOfLinks, times.ChangeTime))
}

/// Closes a file that we wrote. No child has inherited it, so it can be executed at once.
pub(crate) fn close_for_exec(_: File, _: &Path) -> io::Result<()> {
    Ok(())
}

/// Whether someone ended the program, as against its failing or crashing.
pub(crate) fn was_interrupted(status: ExitStatus) -> bool {
    status.code() == Some(STATUS_CONTROL_C_EXIT)
}
