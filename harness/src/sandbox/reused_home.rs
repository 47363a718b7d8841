//! A home that a person lends to a session. Nothing in it is ever reset or removed.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use super::dirs::MARKER;
use super::login;
use crate::error::{Error, IoContext};
use crate::os;

/// No other session can take it until this is dropped, or its process dies.
pub(crate) struct ReusedHome {
    pub path: PathBuf,
    _locked: File,
}

impl ReusedHome {
    pub(crate) fn take(given: &Path) -> Result<Self, Error> {
        let refuse = |problem: &str, fix: &str| {
            Err(Error::misuse(format_args!("the home {} {problem}", given.display()), fix))
        };
        if !given.is_absolute() {
            return refuse("is not an absolute path", "");
        }
        os::create_private_dir(given).could_not("create", given)?;
        let path = given.canonicalize().could_not("find", given)?;
        let own = std::env::home_dir().and_then(|own| own.canonicalize().ok());
        if own.is_some_and(|own| own.starts_with(&path)) {
            let fix = "give an empty folder, and copy into it what the app needs";
            return refuse("is or holds your own, where your everyday app keeps its data", fix);
        }
        if path.ancestors().any(|folder| folder.join(MARKER).exists()) {
            return refuse("belongs to a test run, and is removed with it", "use a copy");
        }
        let folder = os::open_to_lock(&path).could_not("open", &path)?;
        match folder.try_lock() {
            Ok(()) => {
                // What a crash left must not reach a session that was not opted in.
                login::release_below(&path, 0);
                Ok(Self { path: dunce::simplified(&path).to_owned(), _locked: folder })
            }
            Err(TryLockError::WouldBlock) => {
                refuse("is in use by another session", "stop that one; `verify list` shows it")
            }
            Err(TryLockError::Error(error)) => Err(error).could_not("lock", &path),
        }
    }
}
