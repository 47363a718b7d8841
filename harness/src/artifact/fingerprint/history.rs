//! What is remembered of one recipe's builds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::variables::Variables;
use crate::artifact::recipe::Recipe;
use crate::artifact::{Result, record};
use crate::config::Config;

/// Enough for a terminal and an IDE on a few branches. Their frozen copies may be pruned sooner.
pub(super) const KEPT_BUILDS: usize = 8;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct History {
    /// Newest first.
    pub builds: Vec<Build>,
    /// The folders of path dependencies.
    pub roots: Vec<PathBuf>,
    /// What the latest build read, and a walk of the roots might leave out.
    pub read: Vec<PathBuf>,
    pub writes: Writes,
    /// The variables that its build scripts had Cargo watch.
    pub watched: BTreeSet<String>,
    /// What its hook made, if that read no Rust.
    pub products: Option<String>,
    /// The folders of Rust that became known only after that hook had run.
    #[serde(default)]
    pub unwatched: BTreeSet<PathBuf>,
}

/// One fingerprint, and the frozen app that has it.
#[derive(Deserialize, Serialize)]
pub(super) struct Build {
    pub dir: PathBuf,
    /// `None` if a file may have changed while it was built.
    pub contents: Option<String>,
    /// The files' stamps when they last had those contents.
    pub stamps: Option<String>,
    pub variables: Variables,
    /// Those that were looked for in these contents, and are not there.
    pub unread: BTreeSet<String>,
}

/// What changed while a build ran.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(super) struct Writes {
    pub outputs: Vec<PathBuf>,
    pub others: Vec<PathBuf>,
}

/// The same for each of a test crate's variants, which share the project's folder.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct VariantWrites {
    pub by_name: BTreeMap<String, Writes>,
}

/// Where all that is kept.
pub(super) struct Paths {
    pub history: PathBuf,
    /// The files of the recipe's latest build.
    pub built: PathBuf,
    /// The app's files when they were last hashed.
    pub hashed: PathBuf,
    pub last_seen: PathBuf,
    pub variants: PathBuf,
}

impl Paths {
    pub(super) fn new(state: &Path, config: &Config, recipe: &Recipe) -> Result<Self> {
        let folder = state.join("inputs");
        let of_app = folder.join(record::key(&recipe.app_dir().unwrap_or(&config.dir))?);
        Ok(Self {
            history: record::beside_last_build(state, recipe, record::HISTORY)?,
            built: record::beside_last_build(state, recipe, record::FILES)?,
            hashed: of_app.with_extension("hashed"),
            last_seen: of_app.with_extension("seen"),
            variants: of_app.with_extension("variants"),
        })
    }
}
