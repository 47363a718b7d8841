//! `NATIVE_E2E_HOME`: the guard on where it may be, and a run's claim on it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use once_cell::sync::OnceCell;
use serde::{Deserialize, Serialize};

use super::dirs::{self, MARKER};
use super::login;
use crate::config::Config;
use crate::config::system::System;
use crate::config::vars::Setting;
use crate::error::{Error, IoContext, hint};
use crate::os::{self, ProcessId};
use crate::run::files::write_json;
use crate::run::lock::Lock;
use crate::run::{Owner, create_for_evidence};

const LOCK_FILE: &str = ".native-e2e-lock.json";
const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ClaimError {
    #[error(
        "{variable} leads to {}, where a run may not keep homes{}",
        path.display(),
        hint(format_args!("use {}, or a folder under {}", temp.join("native-e2e-NAME").display(), in_repository.display()))
    )]
    Unsafe { variable: String, path: PathBuf, temp: PathBuf, in_repository: PathBuf },
    #[error("{variable} leads to {}, which {problem}", path.display())]
    Unusable { variable: String, path: PathBuf, problem: String },
    #[error(
        "{variable} leads to {}, which run {} (pid {}) is using{}",
        path.display(), owner.run, owner.process.pid,
        hint("wait for that run, or give this one another folder")
    )]
    InUse { variable: String, path: PathBuf, owner: Owner },
    #[error(
        "the lock {} is not one that this release wrote: {problem}{}",
        path.display(),
        hint("if no run is using that folder, delete the file")
    )]
    Malformed { path: PathBuf, problem: String },
    #[error(transparent)]
    System(#[from] Error),
}

/// A folder in which a run may keep homes. Only the guard makes one.
#[derive(Debug)]
pub(crate) struct SafeHome {
    variable: String,
    path: PathBuf,
}

impl SafeHome {
    /// Changes nothing on disk.
    pub(crate) fn guard(setting: &Setting<PathBuf>, config: &Config) -> Result<Self, ClaimError> {
        Self::within(setting, &dirs::temp_dir(&config.vars), &config.root)
    }

    fn within(setting: &Setting<PathBuf>, temp: &Path, root: &Path) -> Result<Self, ClaimError> {
        let variable = setting.variable.clone();
        let unusable = |path: &Path, problem: String| ClaimError::Unusable {
            variable: variable.clone(),
            path: path.to_owned(),
            problem,
        };
        let path = resolve(&setting.value)
            .map_err(|error| unusable(&setting.value, format!("cannot be resolved: {error}")))?;
        let temp = temp.canonicalize().could_not("use the temporary folder", temp)?;
        // Not resolved: if `.tmp` is a link, what it leads to is not the repository's.
        let in_repository = resolve(root).could_not("find", root)?.join(".tmp").join("native-e2e");

        let is_allowed = is_allowed(System::HOST, &path, &temp, &in_repository);
        // Many programs cannot use the `\\?\` form, which only a long or odd path needs.
        let [path, temp, in_repository] =
            [path, temp, in_repository].map(|path| dunce::simplified(&path).to_owned());
        if !is_allowed {
            return Err(ClaimError::Unsafe { variable, path, temp, in_repository });
        }
        match path.metadata() {
            _ if path.to_str().is_none() => Err(unusable(&path, "is not UTF-8".into())),
            Ok(found) if !found.is_dir() => Err(unusable(&path, "is not a folder".into())),
            Ok(_) if !os::is_own_file(&path) => {
                Err(unusable(&path, "belongs to another user".into()))
            }
            _ => Ok(Self { variable, path }),
        }
    }

    /// Removes the homes of earlier runs, and nothing that a person put beside them.
    fn reset(&self) -> Result<(), Error> {
        for entry in fs::read_dir(&self.path).could_not("read", &self.path)? {
            let path = entry.could_not("read", &self.path)?.path();
            if !path.is_symlink()
                && path.join(MARKER).is_file()
                && !login::release_below(&path, usize::MAX).iter().any(|it| it.lies_in(&path))
            {
                os::remove_tree(&path).could_not("remove", &path)?;
            }
        }
        Ok(())
    }

    /// Whether a test process still has a home here, also one whose pid we cannot see.
    fn has_a_home_in_use(&self) -> bool {
        let mut homes = fs::read_dir(&self.path).into_iter().flatten().flatten();
        homes.any(|home| Lock::is_shared(&home.path().join(MARKER)))
    }

    /// Makes reading and replacing the lock file one step.
    fn exclusively(&self) -> Result<File, Error> {
        let folder = os::open_to_lock(&self.path).could_not("open", &self.path)?;
        folder.lock().could_not("lock", &self.path)?;
        Ok(folder)
    }

    fn read_lock(&self) -> Result<Option<LockFile>, ClaimError> {
        let path = self.path.join(LOCK_FILE);
        let malformed = |problem: String| ClaimError::Malformed { path: path.clone(), problem };
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(|error| malformed(error.to_string()))?,
        };
        match serde_json::from_slice::<LockFile>(&bytes)
            .map_err(|error| malformed(error.to_string()))?
        {
            record if record.version == VERSION => Ok(Some(record)),
            record => Err(malformed(format!("it has version {}", record.version))),
        }
    }
}

/// Of paths that are resolved. A part that does not exist yet has the case that it was given in.
fn is_allowed(system: System, path: &Path, temp: &Path, in_repository: &Path) -> bool {
    let [path, temp, in_repository] = [path, temp, in_repository].map(|path| match system {
        System::Windows => path.as_os_str().to_ascii_lowercase().into(),
        System::Linux | System::MacOs => path.to_owned(),
    });
    let top = path.strip_prefix(&temp).ok().and_then(|inside| inside.iter().next());
    top.is_some_and(|top| top.as_encoded_bytes().starts_with(b"native-e2e"))
        || path.starts_with(in_repository)
}

/// Follows links and `..` as the system would, in a path whose end need not exist yet.
///
/// Windows takes `..` and a name's last dots out before it looks at the disk. There, what exists
/// also gets its one spelling: the `\\?\` form, with its true case and no short names.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = if cfg!(windows) { std::path::absolute(path)? } else { path.to_owned() };
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            // In the `\\?\` form it is one name. Pushing would split it, and hide a link in it.
            Component::Normal(name) if name.as_encoded_bytes().contains(&b'/') => {
                return Err(io::ErrorKind::InvalidFilename.into());
            }
            _ => resolved.push(component),
        }
        let is_a_place = !matches!(component, Component::Prefix(_));
        if is_a_place && (resolved.is_symlink() || (cfg!(windows) && resolved.exists())) {
            resolved = resolved.canonicalize()?;
        }
    }
    Ok(resolved)
}

#[derive(Debug, Deserialize, Serialize)]
struct LockFile {
    version: u32,
    #[serde(flatten)]
    owner: Owner,
    /// The run's test processes that are using the folder now.
    #[serde(default)]
    holders: BTreeSet<ProcessId>,
    /// Cargo and nextest do not tell a process that it is their last, so the lock outlasts them.
    /// This tells a run that ended in order from one that crashed.
    #[serde(default)]
    idle: bool,
}

/// This process's share in its run's claim.
#[derive(Debug)]
pub(crate) struct Claim {
    home: SafeHome,
    owner: Owner,
    me: ProcessId,
    /// On the marker of this process's first home.
    in_use: OnceCell<Lock>,
}

impl Claim {
    pub(crate) fn take(home: SafeHome, owner: &Owner) -> Result<Self, ClaimError> {
        os::create_private_dir(&home.path).could_not("create", &home.path)?;
        let _turn = home.exclusively()?;
        let mut holders = match home.read_lock()? {
            Some(record) if record.owner == *owner => record.holders,
            Some(record)
                if record.owner.process.is_alive()
                    || record.holders.iter().any(|holder| holder.is_alive())
                    || home.has_a_home_in_use() =>
            {
                return Err(ClaimError::InUse {
                    variable: home.variable,
                    path: home.path,
                    owner: record.owner,
                });
            }
            earlier => {
                if let Some(LockFile { owner, .. }) = earlier.filter(|record| !record.idle) {
                    let (path, run, pid) = (home.path.display(), owner.run, owner.process.pid);
                    eprintln!(
                        "warning: taking over {path} from a stale lock: run {run} (pid {pid}) is gone"
                    );
                }
                home.reset()?;
                BTreeSet::new()
            }
        };
        let me = os::this_process().id;
        holders.insert(me);
        write_json(
            &home.path.join(LOCK_FILE),
            &LockFile { version: VERSION, owner: owner.clone(), holders, idle: false },
        )?;
        Ok(Self { home, owner: owner.clone(), me, in_use: OnceCell::new() })
    }

    /// Where one test's home goes. It stays until another run claims the folder.
    pub(crate) fn home_for(&self, name: &str) -> Result<PathBuf, Error> {
        let folder = dirs::create_numbered(&self.home.path, name)?;
        create_for_evidence(&folder)?;
        fs::write(folder.join(MARKER), &self.owner.run).could_not("write in", &folder)?;
        self.in_use.get_or_try_init(|| Lock::share(&folder.join(MARKER)))?;
        Ok(folder.join("home"))
    }

    fn release(&self) -> Result<(), ClaimError> {
        let _turn = self.home.exclusively()?;
        let path = self.home.path.join(LOCK_FILE);
        let Some(mut record) = self.home.read_lock()?.filter(|record| record.owner == self.owner)
        else {
            return Err(ClaimError::Malformed {
                path,
                problem: "it is no longer this run's".into(),
            });
        };
        if self.owner.process == self.me {
            return Ok(fs::remove_file(&path).could_not("remove", &path)?);
        }
        record.holders.remove(&self.me);
        record.idle = record.holders.is_empty();
        Ok(write_json(&path, &record)?)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Err(error) = self.release() {
            eprintln!(
                "warning: the lock on {} was left in place: {error}",
                self.home.path.display()
            );
        }
    }
}

#[cfg(test)]
#[path = "claim_tests.rs"]
mod tests;
