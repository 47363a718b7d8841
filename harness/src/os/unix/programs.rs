//! What fixtures need from Linux and macOS.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

pub(crate) fn write_program(path: &Path, text: &str) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(text.as_bytes())?;
    file.set_permissions(Permissions::from_mode(0o755))?;
    super::metadata::close_for_exec(file, path)
}

/// The text that [`write_program`] was given.
pub(crate) fn read_program(path: &Path) -> io::Result<String> {
    fs::read_to_string(path)
}

/// This process's arguments. In a script of ours, its flag and its path follow the first.
pub(crate) fn arguments() -> Vec<OsString> {
    std::env::args_os().collect()
}

/// Copies a file with its permissions, and lets its owner change the copy.
pub(crate) fn copy_writable(from: &Path, to: &Path) -> io::Result<()> {
    let source = from.metadata()?;
    if to.metadata().is_ok_and(|copy| identity(&copy) == identity(&source)) {
        return Err(io::Error::other("it is the source itself"));
    }
    fs::copy(from, to)?;
    fs::set_permissions(to, Permissions::from_mode(source.mode() | 0o200))
}

/// Makes a folder with the permissions of `source`, and lets its owner work in it.
pub(crate) fn create_dir_like(source: &Path, path: &Path) -> io::Result<()> {
    fs::create_dir(path)?;
    fs::set_permissions(path, Permissions::from_mode(source.metadata()?.mode() | 0o700))
}

/// Closing a file ends every POSIX lock that this process has on it, and the test may have a
/// connection of its own. So a database stays open once it has been read.
#[cfg(feature = "sqlite")]
pub(crate) fn with_database<T>(path: &Path, read: fn(&File) -> io::Result<T>) -> io::Result<T> {
    use std::collections::BTreeMap;
    use std::io::Seek;
    use std::sync::Mutex;

    static OPEN: Mutex<BTreeMap<(u64, u64), File>> = Mutex::new(BTreeMap::new());
    let mut open = OPEN.lock().unwrap();
    let mut file = match open.get(&identity(&path.metadata()?)) {
        Some(file) => file,
        None => {
            let file = File::open(path)?;
            // The app may have replaced it meanwhile.
            open.entry(identity(&file.metadata()?)).or_insert(file)
        }
    };
    file.rewind()?;
    read(file)
}

/// The same for two paths only if they are one file.
fn identity(file: &fs::Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}
