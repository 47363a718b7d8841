//! The folders that one test lives in.

use std::fs;
use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::login;
use crate::config::placeholders;
use crate::config::system::System;
use crate::config::vars::Vars;
use crate::error::{Error, IoContext};
use crate::os::{self, ProcessId};
use crate::run::files::{read_json, write_json};
use crate::run::lock::Lock;
use crate::run::{Owner, Run};

/// Holds the id of the run that made the folder it is in. Nothing is removed later without it.
pub(super) const MARKER: &str = ".native-e2e-run";

/// Of a root's name, before six random characters.
pub(super) const PREFIX: &str = "native-e2e-";

/// In a sandbox's root.
pub(super) const ORIGIN: &str = ".origin.json";

/// In a test's evidence: where its sandbox is.
const POINTER: &str = "sandbox.txt";

/// In a sandbox's root: the one file outside it that goes with it.
const ADOPTED: &str = ".adopted.json";

/// A socket's path has about 104 bytes, and must fit our 23, and the app's own name for it.
const LONGEST_TEMP_DIR: usize = 48;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct SandboxDirs {
    /// Short, and ours alone.
    pub root: PathBuf,
    /// In the root, unless `NATIVE_E2E_HOME` puts it elsewhere.
    pub home: PathBuf,
}

/// Where a sandbox came from, for when its run's folder is no longer there to tell.
#[derive(Deserialize, Serialize)]
pub(super) struct Origin {
    version: u32,
    /// A copy that a person has made is somewhere else.
    pub root: PathBuf,
    pub run_dir: PathBuf,
    pub target_dir: PathBuf,
    pub owner: Owner,
    runner: ProcessId,
}

impl Origin {
    const VERSION: u32 = 1;

    pub(crate) fn of(root: &Path) -> Option<Self> {
        read_json::<Self>(&root.join(ORIGIN)).filter(|it| it.version == Self::VERSION)
    }
}

/// Marks a sandbox as in use for as long as its programs may run, which is a little longer than a
/// runner that is killed.
pub(crate) fn hold(root: &Path) -> Result<Lock, Error> {
    Lock::share(&root.join(MARKER))
}

/// Whether its runner or its supervisor is still there to look after it.
pub(super) fn is_in_use(root: &Path) -> bool {
    Origin::of(root).is_some_and(|it| it.runner.is_alive()) || Lock::is_shared(&root.join(MARKER))
}

/// The folder in which this person's sandboxes are made.
pub(crate) fn parent(vars: &Vars) -> Result<PathBuf, Error> {
    let temp = temp_dir(vars);
    let temp = dunce::canonicalize(&temp).could_not("use the temporary folder", &temp)?;
    Ok(parent_of_sandboxes(System::HOST, &temp).to_owned())
}

/// The person's folder for temporary files.
pub(super) fn temp_dir(vars: &Vars) -> PathBuf {
    let (names, usual): (&[&str], _) = match System::HOST {
        System::Windows => (&["TMP", "TEMP"], r"C:\Windows\Temp"),
        System::Linux | System::MacOs => (&["TMPDIR"], "/tmp"),
    };
    let set = names.iter().find_map(|name| vars.ambient(name).filter(|dir| !dir.is_empty()));
    set.unwrap_or(usual.as_ref()).into()
}

/// Where a sandbox goes, given the person's temporary folder with its links resolved.
fn parent_of_sandboxes(system: System, temp: &Path) -> &Path {
    // A folder in it goes on `PATH`, which on Unix has no way to escape its separator.
    let fits = temp.to_str().is_some_and(|it| it.len() <= LONGEST_TEMP_DIR && !it.contains(':'));
    match system {
        System::Linux if !fits => "/tmp".as_ref(),
        // The usual one never fits. `/tmp` is a link there, and programs report where it leads.
        System::MacOs if !fits => "/private/tmp".as_ref(),
        _ => temp,
    }
}

impl SandboxDirs {
    pub(crate) fn create(
        vars: &Vars,
        run: &Run,
        evidence: &Path,
        home: Option<PathBuf>,
    ) -> Result<Self, Error> {
        let short = &parent(vars)?;
        let root = tempfile::Builder::new()
            .prefix(PREFIX)
            .tempdir_in(short)
            .could_not("create a folder in", short)?;

        let dirs = Self {
            home: home.unwrap_or_else(|| root.path().join("home")),
            root: root.path().to_owned(),
        };
        let absolute = |path| std::path::absolute(path).could_not("find", path);
        let origin = Origin {
            version: Origin::VERSION,
            root: dirs.root.clone(),
            run_dir: absolute(&*run.dir)?,
            target_dir: absolute(run.target_dir())?,
            owner: run.owner.clone(),
            runner: os::this_process().id,
        };
        os::make_private(&dirs.root)
            .and_then(|()| fs::write(dirs.root.join(ORIGIN), serde_json::to_vec(&origin)?))
            .and_then(|()| fs::write(dirs.root.join(MARKER), &run.owner.run))
            .could_not("prepare", &dirs.root)?;
        // The evidence and the home can each be on another disk than the root.
        fs::write(evidence.join(POINTER), dirs.root.as_os_str().as_encoded_bytes())
            .could_not("write in", evidence)?;
        for dir in [&dirs.home, &dirs.temp(), &dirs.runtime(), &dirs.bin()] {
            os::create_private_dir(dir).could_not("create", dir)?;
        }
        let _ = root.keep();
        Ok(dirs)
    }

    /// Moves the new and empty home to a path of exactly `length` UTF-16 units.
    pub(crate) fn lengthen_home(&mut self, length: usize) -> Result<(), Error> {
        /// A name has at most 255 bytes.
        const PART: usize = 100;
        let Some(more) = length.checked_sub(units(&self.home)) else {
            let (home, has) = (self.home.display(), units(&self.home));
            let problem = format!("`home_length` is {length}, and {home} already has {has} units");
            return Err(Error::misuse(problem, "ask for more, or keep homes in a shorter folder"));
        };
        fs::remove_dir(&self.home).could_not("remove", &self.home)?;
        // Counted from the end, which must not be a separator.
        let padding =
            (0..more).rev().map(|left| if left % PART == PART - 1 { MAIN_SEPARATOR } else { '_' });
        self.home.as_mut_os_string().push(padding.collect::<String>());
        os::create_private_dir(&self.home).could_not("create", &self.home)
    }

    pub(crate) fn temp(&self) -> PathBuf {
        self.root.join("tmp")
    }

    /// The test's fake programs.
    pub(crate) fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    /// Sockets and cookies.
    pub(crate) fn runtime(&self) -> PathBuf {
        self.root.join("run")
    }

    /// Replaces `{home}` in a setting, and `{root}` with `repository`.
    pub(crate) fn expand(&self, text: &str, repository: &Path) -> String {
        placeholders::fill(text, &[("home", &self.home), ("root", repository)])
    }

    /// Has a file of ours that must lie elsewhere removed with the sandbox. An X server's socket
    /// has a fixed place, and stays there if the server is killed.
    pub(crate) fn adopt(&self, path: &Path) -> Result<(), Error> {
        let made = modified(path).could_not("find", path)?;
        write_json(&self.root.join(ADOPTED), &(path, made))
    }

    /// Leaves the home and the temporary files for a person to look at.
    pub(crate) fn keep(self) -> Result<(), Error> {
        remove_adopted(&self.root);
        os::remove_tree(&self.runtime()).could_not("remove", self.runtime())
    }

    pub(crate) fn remove(self) -> Result<(), Error> {
        remove(&self.root).could_not("remove", &self.root)
    }
}

/// A path's length as Windows counts it.
pub(crate) fn units(path: &Path) -> usize {
    path.to_string_lossy().encode_utf16().count()
}

/// A home stays if it holds what may be a renewed login, which could not be moved to safety.
pub(crate) fn remove(root: &Path) -> io::Result<()> {
    remove_adopted(root);
    if login::release(root).iter().any(|login| login.lies_in(root)) {
        return Ok(());
    }
    os::remove_tree(root)
}

/// The time tells our file from a later one of the same name.
fn remove_adopted(root: &Path) {
    let record = fs::read(root.join(ADOPTED)).unwrap_or_default();
    if let Ok((path, made)) = serde_json::from_slice::<(PathBuf, SystemTime)>(&record)
        && modified(&path).is_ok_and(|now| now == made)
    {
        let _ = fs::remove_file(path);
    }
}

fn modified(path: &Path) -> io::Result<SystemTime> {
    path.symlink_metadata()?.modified()
}

/// For [`Run::join`]: what a finished run has left in the temporary folder goes with that run.
pub(crate) fn tidy(run_dir: &Path, owner: &Owner, is_pruned: bool) {
    for root in kept(run_dir, owner) {
        // A run that was killed together with its supervisor had nobody to do this.
        drop(login::release(&root));
        if is_pruned {
            let _ = remove(&root);
        }
    }
}

/// The roots of the sandboxes that a finished run's failures and crashes left.
fn kept(run_dir: &Path, owner: &Owner) -> impl Iterator<Item = PathBuf> {
    let tests = fs::read_dir(run_dir).into_iter().flatten().flatten();
    let roots = tests.flat_map(|test| fs::read_to_string(test.path().join(POINTER)));
    let is_its =
        |root: &PathBuf| fs::read_to_string(root.join(MARKER)).is_ok_and(|run| run == owner.run);
    roots.map(PathBuf::from).filter(is_its).filter(|root| !is_in_use(root))
}

/// Makes `parent/name`, or `name-2` and so on where that is taken: test binaries can share a
/// test's name, and nextest can run one test twice.
pub(crate) fn create_numbered(parent: &Path, name: &str) -> Result<PathBuf, Error> {
    let mut path = parent.join(name);
    for number in 2.. {
        match fs::create_dir(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                path = parent.join(format!("{name}-{number}"));
            }
            other => {
                other.could_not("create", &path)?;
                break;
            }
        }
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sandbox_leaves_room_for_sockets_where_there_are_any() {
        let on_macos = "/private/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T";
        let on_windows = r"C:\Users\someone with a long name\AppData\Local\Temp";
        for (system, temp, parent) in [
            (System::Linux, "/var/tmp", "/var/tmp"),
            (System::Linux, "/a:b", "/tmp"),
            (System::MacOs, on_macos, "/private/tmp"),
            (System::Windows, on_windows, on_windows),
        ] {
            assert_eq!(parent_of_sandboxes(system, temp.as_ref()), Path::new(parent));
        }
    }
}
