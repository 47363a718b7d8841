//! What is remembered: each outcome for the length of its run, and the last build for later ones.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::recipe::Recipe;
use super::{ArtifactError, FrozenPair, Result};
use crate::config::Config;
use crate::error::IoContext;
use crate::run::Run;
use crate::run::files::{read_json, sha256, write_json};

const VERSION: u32 = 1;

pub(super) const KEY_LENGTH: usize = 16;

/// In a run's folder.
const OUTCOMES: &str = "artifacts";

/// In the folder that all runs share.
const LAST_BUILDS: &str = "last-builds";

#[derive(Deserialize, Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    value: T,
}

/// A record that is absent, damaged or of another version reads as none: all can be made again.
pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let record: Versioned<T> = read_json(path)?;
    (record.version == VERSION).then_some(record.value)
}

pub(super) fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    create_parent(path)?;
    Ok(write_json(path, &Versioned { version: VERSION, value })?)
}

pub(super) fn create_parent(path: &Path) -> Result<&Path> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).could_not("create", parent)?;
    Ok(parent)
}

/// A file name that stands for `value`.
pub(super) fn key(value: &impl Serialize) -> Result<String> {
    let json =
        serde_json::to_vec(value).map_err(|source| ArtifactError::Unrecordable { source })?;
    Ok(sha256(json)[..KEY_LENGTH].to_owned())
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum BuildResult {
    Frozen(Box<FrozenPair>),
    Failed(String),
}

impl BuildResult {
    pub(super) fn of(result: &Result<FrozenPair>) -> Self {
        match result {
            Ok(pair) => Self::Frozen(Box::new(pair.clone())),
            Err(error) => Self::Failed(error.to_string()),
        }
    }

    pub(super) fn read(run: &Run, key: &str) -> Option<Self> {
        read(&file(&run.dir.join(OUTCOMES), key))
    }

    pub(super) fn write(&self, run: &Run, key: &str) -> Result<()> {
        write(&file(&run.dir.join(OUTCOMES), key), self)
    }

    pub(super) fn into_result(self) -> Result<FrozenPair> {
        match self {
            Self::Frozen(pair) => Ok(*pair),
            Self::Failed(message) => Err(ArtifactError::Remembered { message }),
        }
    }
}

/// The endings of the files that lie beside a recipe's last build, and go with it.
pub(super) const HISTORY: &str = "history";
pub(super) const FILES: &str = "files";

pub(super) fn beside_last_build(state: &Path, recipe: &Recipe, ending: &str) -> Result<PathBuf> {
    Ok(state.join(LAST_BUILDS).join(key(recipe)?).with_extension(ending))
}

/// The build of one recipe that the latest run used.
#[derive(Deserialize, Serialize)]
pub(super) struct LastBuild {
    pub dir: PathBuf,
    /// Stands for the test crate and the variant's name, which outlast a change of settings.
    slot: String,
}

impl LastBuild {
    pub(super) fn read(run: &Run, recipe: &Recipe) -> Option<Self> {
        read::<Self>(&file(&run.state.join(LAST_BUILDS), &key(recipe).ok()?))
            .filter(|last| last.dir.is_dir())
    }

    pub(super) fn write(
        run: &Run,
        config: &Config,
        recipe: &Recipe,
        pair: &FrozenPair,
    ) -> Result<()> {
        let folder = run.state.join(LAST_BUILDS);
        let path = file(&folder, &key(recipe)?);
        let slot = key(&(&config.dir, &recipe.variant))?;
        // Or every edit to `[build]` would keep one more copy of the app for ever.
        for other in files(&folder).filter(|other| *other != path) {
            if read::<Self>(&other).is_some_and(|other| other.slot == slot) {
                for ending in ["json", HISTORY, FILES] {
                    let _ = fs::remove_file(other.with_extension(ending));
                }
            }
        }
        write(&path, &Self { dir: pair.dir.clone(), slot })
    }
}

/// The frozen folders of live runs and last builds. Unknown, if another release wrote a record.
pub(super) fn needed_copies(run: &Run) -> Option<Vec<PathBuf>> {
    let mut needed = Vec::new();
    for path in run.live_dirs().iter().flat_map(|dir| files(&dir.join(OUTCOMES))) {
        if let BuildResult::Frozen(pair) = read(&path)? {
            needed.push(pair.dir);
        }
    }
    let last = files(&run.state.join(LAST_BUILDS)).filter_map(|path| read::<LastBuild>(&path));
    needed.extend(last.map(|last| last.dir));
    Some(needed)
}

fn file(folder: &Path, key: &str) -> PathBuf {
    folder.join(format!("{key}.json"))
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|it| it == "json"))
}
