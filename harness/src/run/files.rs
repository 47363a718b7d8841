//! Naming, writing and reading the files that a run's processes share.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use ring::digest::{SHA256, digest};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, IoContext};
use crate::paths::put_in_place;

/// In lower-case hex.
pub(crate) fn sha256(bytes: impl AsRef<[u8]>) -> String {
    in_hex(digest(&SHA256, bytes.as_ref()))
}

pub(crate) fn in_hex(bytes: impl AsRef<[u8]>) -> String {
    bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Eight characters that stand for `bytes` in a file name.
pub(crate) fn short_hash(bytes: &[u8]) -> String {
    sha256(bytes)[..8].to_owned()
}

/// Replaces a file in one step, so that a reader or a crash never meets half of it. The new one is
/// for its owner alone, whatever the old one allowed.
pub(crate) fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut file = BufWriter::new(tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?);
    write(&mut file)?;
    put_in_place(file.into_inner()?.into_temp_path(), path)
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    replace(path, |file| file.write_all(&serde_json::to_vec_pretty(value)?))
        .could_not("write", path)
}

/// A file that is absent or damaged reads as none.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
