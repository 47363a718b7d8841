//! A person's login, linked into a sandbox's home. It is never opened.
//!
//! A link is removed only if the sandbox's nonce is in the home's marker, and the link is still the
//! very file that the marker describes. All of that is on disk before the link is, so whoever
//! cleans up after a crash can go by it.
//!
//! A provider that renews a login by renaming a new file over the link leaves the only working
//! copy in the test's home. That is moved to the [`store`], for the person to put back.

mod replaced;
mod store;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use self::replaced::Replaced;
use self::store::Loan;
pub(crate) use self::store::{remind, renewals_of};
use super::dirs::SandboxDirs;
use crate::config::vars::Vars;
use crate::error::{Error, IoContext};
use crate::os::{self, FileIdentity};
use crate::run::files::{read_json, write_json};

/// In a sandbox's root.
const RECEIPT: &str = ".login.json";

/// Of a marker's name, before its nonce.
const PREFIX: &str = ".native-e2e-login-";

const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
struct Receipt {
    version: u32,
    nonce: String,
    home: PathBuf,
}

#[derive(Deserialize, Serialize)]
struct Marker {
    version: u32,
    nonce: String,
    /// With their places below the home.
    links: Vec<(PathBuf, FileIdentity)>,
    /// Where they lead. 0.1.0 did not note it.
    own_home: Option<PathBuf>,
}

pub(crate) fn own_home(vars: &Vars) -> PathBuf {
    vars.ambient(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).unwrap_or_default().into()
}

/// A link has this name in the home until the marker knows it.
fn draft(home: &Path, nonce: &str) -> PathBuf {
    home.join(format!("{PREFIX}{nonce}"))
}

fn marker_path(home: &Path, nonce: &str) -> PathBuf {
    draft(home, nonce).with_extension("json")
}

/// Makes each of `places` below the sandbox's home lead to the same place below `own_home`. A
/// reused home keeps a login that it already has.
pub(crate) fn link(dirs: &SandboxDirs, own_home: &Path, places: &[&Path]) -> Result<(), Error> {
    if places.is_empty() {
        return Ok(());
    }
    let home = &dirs.home;
    let random = getrandom::u64().map_err(std::io::Error::other);
    let nonce = format!("{:016x}", random.could_not("make a nonce for", home)?);
    let receipt = Receipt { version: VERSION, nonce: nonce.clone(), home: home.clone() };
    write_json(&dirs.root.join(RECEIPT), &receipt)?;

    let draft = draft(home, &nonce);
    let mut loan = Loan::new(own_home, &nonce, dirs);
    let own = Some(own_home.to_owned());
    let mut marker = Marker { version: VERSION, nonce, links: Vec::new(), own_home: own };
    for place in places {
        let path = home.join(place);
        if is_behind_a_link(home, place) {
            let problem = format!("the login ~/{} is inside a link", place.display());
            return Err(Error::misuse(problem, "name the folder or the files in it, not both"));
        }
        if path.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
            continue;
        }
        loan.add(place)?;
        let folder = path.parent().unwrap_or(home);
        os::create_private_dir(folder).could_not("create", folder)?;
        os::symlink(&own_home.join(place), &draft).could_not("create", &draft)?;
        marker.links.push((place.into(), FileIdentity::of(&draft).could_not("find", &draft)?));
        write_json(&marker_path(home, &marker.nonce), &marker)?;
        // Unlike renaming, this replaces nothing.
        fs::hard_link(&draft, &path).could_not("link the login to", &path)?;
        fs::remove_file(&draft).could_not("remove", &draft)?;
    }
    Ok(())
}

fn is_behind_a_link(home: &Path, place: &Path) -> bool {
    let mut folders = place.ancestors().skip(1).filter(|folder| folder.file_name().is_some());
    folders.any(|folder| home.join(folder).is_symlink())
}

/// Removes the links of the sandbox at `root`. Returns what had taken their places, and tells the
/// person of it. A home in which such a thing still [lies](Replaced::lies_in) must stay.
pub(crate) fn release(root: &Path) -> Vec<Replaced> {
    let receipt = read_json::<Receipt>(&root.join(RECEIPT)).filter(|it| it.version == VERSION);
    let Some(Receipt { nonce, home, .. }) = receipt else { return Vec::new() };
    let replaced = told(release_in(&home, &nonce));
    if !replaced.iter().any(|login| login.lies_in(&home)) {
        let _ = fs::remove_file(root.join(RECEIPT));
    }
    replaced
}

/// The same for the homes down to `depth` below a `folder` that nobody is using. It needs no
/// receipt, which a restart of the machine takes away with the temporary folder.
pub(crate) fn release_below(folder: &Path, depth: usize) -> Vec<Replaced> {
    let release = |entry: walkdir::DirEntry| {
        let nonce = entry.file_name().to_str()?.strip_prefix(PREFIX)?.strip_suffix(".json")?;
        Some(release_in(entry.path().parent()?, nonce))
    };
    let entries = walkdir::WalkDir::new(folder).max_depth(depth.saturating_add(1));
    told(entries.into_iter().flatten().filter_map(release).flatten().collect())
}

/// At once, since a failure's message is printed only when the run ends, if it gets that far.
fn told(replaced: Vec<Replaced>) -> Vec<Replaced> {
    replaced.iter().for_each(|login| eprintln!("warning: {login}"));
    replaced
}

/// The marker stays for as long as anything else does, and so goes on protecting that.
fn release_in(home: &Path, nonce: &str) -> Vec<Replaced> {
    let _ = fs::remove_file(draft(home, nonce));
    let marker = marker_path(home, nonce);
    let ours = read_json::<Marker>(&marker).filter(|it| it.version == VERSION && it.nonce == nonce);
    let Some(Marker { links, own_home, .. }) = ours else {
        return Vec::from_iter(marker.exists().then_some(Replaced::Unknown(marker)));
    };
    let _turn = own_home.as_deref().and_then(store::take_turn);
    let mut replaced = Vec::new();
    for (place, made) in links {
        let path = home.join(&place);
        let Ok(found) = FileIdentity::of(&path) else { continue };
        let is_ours = found == made && !is_behind_a_link(home, &place);
        if is_ours && path.is_symlink() && fs::remove_file(&path).is_ok() {
            continue;
        }
        replaced.extend(match &own_home {
            Some(own_home) => store::rescue(own_home, nonce, home, &place),
            None => Some(Replaced::Unknown(path)),
        });
    }
    if !replaced.iter().any(|login| login.lies_in(home)) {
        let _ = fs::remove_file(marker);
    }
    own_home.inspect(|own_home| store::tidy(own_home, nonce, !replaced.is_empty()));
    replaced
}
