//! The folder in the person's own home that knows of every login that is lent, and keeps those that
//! were renewed. No `cargo clean`, restart or upload of evidence reaches it, and all checkouts share it.
//!
//! Each loan has a folder, named by its nonce. We never remove a file that is kept there: the
//! person's command does, and that is how we know that the login works again.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Replaced;
use crate::error::{Error, IoContext};
use crate::os::{self, FileIdentity};
use crate::run::files::{self, read_json, write_json};
use crate::sandbox::dirs::{self, SandboxDirs};

const RECORD: &str = "loan.json";

const VERSION: u32 = 1;

fn store(own_home: &Path) -> PathBuf {
    [".local", "state", "native-e2e", "logins"].iter().fold(own_home.into(), |dir, it| dir.join(it))
}

pub(super) fn kept_path(own_home: &Path, nonce: &str, place: &Path) -> PathBuf {
    store(own_home).join(nonce).join("renewed").join(place)
}

/// Two runs may find one abandoned loan at the same time.
pub(super) fn take_turn(own_home: &Path) -> Option<File> {
    os::open_to_lock(&store(own_home)).ok().filter(|folder| folder.lock().is_ok())
}

#[derive(Deserialize, Serialize)]
pub(super) struct Loan {
    version: u32,
    #[serde(skip)]
    dir: PathBuf,
    dirs: SandboxDirs,
    places: BTreeSet<PathBuf>,
}

impl Loan {
    pub(super) fn new(own_home: &Path, nonce: &str, dirs: &SandboxDirs) -> Self {
        let dir = store(own_home).join(nonce);
        Self { version: VERSION, dir, dirs: dirs.clone(), places: BTreeSet::new() }
    }

    fn read(dir: &Path) -> Option<Self> {
        let loan = read_json::<Self>(&dir.join(RECORD)).filter(|it| it.version == VERSION)?;
        Some(Self { dir: dir.to_owned(), ..loan })
    }

    /// Comes before the link, so that nothing is lent whose renewal would have nowhere to go.
    pub(super) fn add(&mut self, place: &Path) -> Result<(), Error> {
        let created = os::create_private_dir(&self.dir);
        created.could_not("make room for a renewed login in", &self.dir)?;
        self.places.insert(place.to_owned());
        write_json(&self.dir.join(RECORD), self)
    }
}

/// Moves what has taken the `place` of a link in `home` to the store, if it is anything new.
pub(super) fn rescue(own_home: &Path, nonce: &str, home: &Path, place: &Path) -> Option<Replaced> {
    let (source, path) = (own_home.join(place), home.join(place));
    let file = new_file(&path, &source)?;
    // Whatever lies elsewhere may be another of the person's logins, which we do not read.
    if !dunce::canonicalize(home).is_ok_and(|home| file.starts_with(home)) {
        return Some(Replaced::Unknown(path));
    }
    let kept = kept_path(own_home, nonce, place);
    Some(match copy_privately(&file, &kept) {
        Ok(0) => return None,
        Ok(_) => {
            // A run in another container cannot see this home, and takes the loan for ended.
            let dirs = SandboxDirs { root: home.into(), home: home.into() };
            let mut loan = Loan::read(&store(own_home).join(nonce))
                .unwrap_or_else(|| Loan::new(own_home, nonce, &dirs));
            let _ = loan.add(place);
            // A copy in a home that is used again could be renewed there, and kill this one.
            let _ = fs::remove_file(&file);
            let _ = fs::remove_file(&path).or_else(|_| os::remove_tree(&path));
            Replaced::Kept { source, file: kept }
        }
        Err(error) => {
            let _ = os::remove_tree(&kept);
            let problem = format!("could not write {}: {error}", kept.display());
            Replaced::Stuck { source, file: path, problem }
        }
    })
}

/// Where `path` leads, unless that is nowhere, or the `source` after all.
fn new_file(path: &Path, source: &Path) -> Option<PathBuf> {
    let [file, source] = [path, source].map(|path| dunce::canonicalize(path).ok());
    let is_new = |file: &PathBuf| {
        let [new, old] = [Some(file), source.as_ref()].map(|it| FileIdentity::of(it?).ok());
        Some(file) != source.as_ref() && new != old
    };
    file.filter(is_new)
}

/// Copies a file, or the files of a folder, and counts them. They are on the disk by then.
fn copy_privately(from: &Path, to: &Path) -> io::Result<usize> {
    let mut count = 0;
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let below = entry.path().strip_prefix(from).map_err(io::Error::other)?;
            let copy = PathBuf::from_iter(to.iter().chain(below));
            copy.parent().map_or(Ok(()), os::create_private_dir)?;
            files::replace(&copy, |copy| io::copy(&mut File::open(entry.path())?, copy).map(drop))?;
            File::options().write(true).open(&copy)?.sync_all()?;
            count += 1;
        }
    }
    Ok(count)
}

/// Forgets a loan that has ended, unless it `is_owed` or has a file that waits to be put back.
pub(super) fn tidy(own_home: &Path, nonce: &str, is_owed: bool) {
    let dir = store(own_home).join(nonce);
    let mut kept = walkdir::WalkDir::new(&dir).min_depth(2).into_iter();
    if !is_owed && kept.all(|entry| entry.is_ok_and(|it| it.file_type().is_dir())) {
        let _ = os::remove_tree(&dir);
    }
}

/// The renewals that have not been put back, of the places that are `wanted`, oldest first. On the
/// way it ends the loans of tests that were killed together with their supervisors.
fn renewals(own_home: &Path, wanted: impl Fn(&Path) -> bool) -> Vec<Replaced> {
    let loans = fs::read_dir(store(own_home)).ok().filter(|_| own_home.is_absolute());
    let mut found = Vec::new();
    for entry in loans.into_iter().flatten().flatten() {
        let Some(Loan { dirs, places, .. }) = Loan::read(&entry.path()) else { continue };
        let nonce = entry.file_name().display().to_string();
        let is_lent = super::marker_path(&dirs.home, &nonce).exists();
        let is_in_use = dirs::is_in_use(&dirs.root);
        let mut stuck = if is_in_use { Vec::new() } else { super::release_in(&dirs.home, &nonce) };
        if !is_in_use && !is_lent {
            let _turn = take_turn(own_home);
            tidy(own_home, &nonce, false);
        }
        for place in places.iter().filter(|place| wanted(place)) {
            let (source, path) = (own_home.join(place), dirs.home.join(place));
            let kept = kept_path(own_home, &nonce, place);
            // The home first: a file that is being moved is in the store before it leaves there.
            let is_renewed = is_in_use && is_lent && new_file(&path, &source).is_some();
            if kept.exists() {
                found.push(Replaced::Kept { source, file: kept });
            } else if is_renewed {
                found.push(Replaced::InUse { source, file: path });
            } else {
                found.extend(stuck.extract_if(.., |login| login.lies_in(&path)));
            }
        }
    }
    found.sort_by_cached_key(|login| match login {
        Replaced::Kept { file, .. } => file.metadata().and_then(|it| it.modified()).ok(),
        _ => None,
    });
    found
}

/// Those that may have left the login at `place` dead, under whichever name it was linked.
pub(crate) fn renewals_of(own_home: &Path, place: &Path) -> Vec<Replaced> {
    let real = |place: &Path| own_home.join(place).canonicalize().unwrap_or(own_home.join(place));
    let ours = real(place);
    renewals(own_home, |other| real(other).starts_with(&ours) || ours.starts_with(real(other)))
}

/// For the start of a run: whoever had the login renewed may have had nobody to tell.
pub(crate) fn remind(own_home: &Path) {
    super::told(renewals(own_home, |_| true));
}
