//! What fixtures need from Windows.
//!
//! Windows runs no script by its first line, and a batch file's arguments pass through `cmd`. So a
//! script of ours is a copy of this program with the text at its end, which the loader ignores.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use crate::os::{FileIdentity, own_program};

/// A script's last bytes. Before them are its text, and that text's length in four bytes.
const ENDING: &[u8; 20] = b"native-e2e-script-v1";

/// The first line of a script that this very program runs.
pub(crate) fn interpreter_line(flag: &str) -> String {
    format!("{flag}\n")
}

pub(crate) fn write_program(path: &Path, text: &str) -> io::Result<()> {
    let mut file = File::create(path)?;
    io::copy(&mut File::open(own_program())?, &mut file)?;
    file.write_all(&[text.as_bytes(), &(text.len() as u32).to_le_bytes(), ENDING].concat())
}

/// The text that [`write_program`] was given.
pub(crate) fn read_program(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let (mut length, mut ending) = ([0; 4], [0; ENDING.len()]);
    let end = file.seek(SeekFrom::End(-((length.len() + ending.len()) as i64)))?;
    file.read_exact(&mut length)?;
    file.read_exact(&mut ending)?;
    let length = u32::from_le_bytes(length).into();
    let start = end.checked_sub(length).filter(|_| ending == *ENDING);
    file.seek(SeekFrom::Start(start.ok_or(io::ErrorKind::InvalidData)?))?;
    io::read_to_string(file.take(length))
}

/// This process's arguments. In a script of ours, its flag and its path follow the first.
pub(crate) fn arguments() -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().collect();
    if let Some((flag, _)) = read_program(own_program()).unwrap_or_default().split_once('\n') {
        words.splice(1..1, [flag.into(), own_program().into()]);
    }
    words
}

/// Copies a file, and lets its owner change the copy.
pub(crate) fn copy_writable(from: &Path, to: &Path) -> io::Result<()> {
    let source = FileIdentity::behind(from)?.place();
    if FileIdentity::behind(to).is_ok_and(|copy| copy.place() == source) {
        return Err(io::Error::other("it is the source itself"));
    }
    fs::copy(from, to)?;
    super::metadata::set_mode(to, 0o755)
}

/// A folder has its permissions from the one above it.
pub(crate) fn create_dir_like(_source: &Path, path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

/// SQLite locks only bytes past the first GiB, which is more than we read.
#[cfg(feature = "sqlite")]
pub(crate) fn with_database<T>(path: &Path, read: fn(&File) -> io::Result<T>) -> io::Result<T> {
    read(&File::open(path)?)
}
