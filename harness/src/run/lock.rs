//! Turn-taking between processes. The kernel frees a lock when its holder dies, so none goes stale.

use std::fs::{self, File, TryLockError};
use std::num::NonZeroUsize;
use std::path::Path;

use crate::error::{Error, IoContext};
use crate::wait;

/// Held until dropped.
#[must_use]
#[derive(Debug)]
pub(crate) struct Lock(File);

impl Lock {
    /// Waits until no other thread or process holds `path`.
    pub(crate) fn acquire(path: &Path) -> Result<Self, Error> {
        let file = open(path)?;
        file.lock().could_not("lock", path)?;
        Ok(Self(file))
    }

    pub(crate) fn try_acquire(path: &Path) -> Result<Option<Self>, Error> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).could_not("lock", path),
        }
    }

    /// Marks an existing file as in use. Unlike a pid, that can be seen from another container.
    pub(crate) fn share(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).could_not("open", path)?;
        file.lock_shared().could_not("lock", path)?;
        Ok(Self(file))
    }

    pub(crate) fn is_shared(path: &Path) -> bool {
        let taken = |file| matches!(Self(file).0.try_lock(), Err(TryLockError::WouldBlock));
        File::open(path).is_ok_and(taken)
    }

    /// Waits for any one of `count` places in `folder`.
    pub(crate) fn one_of(folder: &Path, count: NonZeroUsize) -> Result<Self, Error> {
        wait::block_until(|| {
            (0..count.get())
                .find_map(|place| Self::try_acquire(&folder.join(place.to_string())).transpose())
                .transpose()
        })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread is starting holds a copy until it execs.
        let _ = self.0.unlock();
    }
}

fn open(path: &Path) -> Result<File, Error> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).could_not("create", folder)?;
    }
    // Windows locks no file that is open only for appending.
    File::options().create(true).append(true).read(true).open(path).could_not("open", path)
}
