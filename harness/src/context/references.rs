//! Where one test's stored pictures are, and whether it may replace them.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::config::file::Engine;
use crate::config::vars::UPDATE_SCREENSHOTS;
use crate::error::{Error, IoContext};
use crate::journal::{self, Event, Journal};
use crate::paths::put_in_place;

const LONGEST_NAME: usize = 100;
const LARGEST_FILE: u64 = 64 << 20;

/// How the journal's note of a written picture begins.
const STORED: &str = "stored ";
const REPLACED: &str = "replaced ";

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct References {
    dir: PathBuf,
    /// That of the project's app.
    engine: Engine,
    update: bool,
    /// What this project calls the switch for that.
    pub(crate) variable: String,
    #[serde(skip)]
    used: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl References {
    pub(crate) fn of(config: &Config, variant: Option<&str>, target: &str, test: &str) -> Self {
        let mut dir = config.dir.join("tests/screenshots").join(target);
        dir.extend(test.split("::"));
        Self {
            dir,
            engine: config.app(variant).engine,
            update: config.vars.update_screenshots,
            variable: config.vars.name(UPDATE_SCREENSHOTS).to_owned(),
            used: Arc::default(),
        }
    }

    /// The file for a page that `engine` draws. A name is never mended, since two could then come
    /// to mean one file.
    pub(crate) fn path(&self, name: &str, engine: Engine) -> Result<PathBuf, Error> {
        let is_plain = |c: char| c.is_alphanumeric() || " -_.".contains(c);
        if !(1..=LONGEST_NAME).contains(&name.len()) || !name.chars().all(is_plain) {
            return Err(Error::misuse(
                "that name cannot be a file's",
                format_args!(
                    "use letters, digits, spaces, `-`, `_` and `.`, up to {LONGEST_NAME} bytes"
                ),
            ));
        }
        // Each system and each engine draws in its own way.
        let file = |engine: Engine| {
            self.dir.join(format!("{name}.{}-{}.png", env::consts::OS, engine.name()))
        };
        // 0.1.0 stored a browser's picture under the app's engine. It counts until an update.
        let (own, earlier) = (file(engine), file(self.engine));
        Ok(if !self.update && !own.exists() && earlier.exists() { earlier } else { own })
    }

    /// A line for each picture that the test with this `evidence` has written.
    pub(crate) fn changes(&self, evidence: &Path) -> Vec<String> {
        let entries = if self.update { journal::read(evidence) } else { Vec::new() };
        let notes = entries.into_iter().filter_map(|entry| match entry.event {
            Event::Note { text } => Some(text),
            _ => None,
        });
        notes.filter(|text| text.starts_with(STORED) || text.starts_with(REPLACED)).collect()
    }

    /// Only at its first use: a second one checks that the page looks the same again.
    pub(crate) fn may_replace(&self, path: &Path) -> bool {
        self.update && self.used.lock().unwrap().insert(path.to_owned())
    }
}

pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(file) if file.len() > LARGEST_FILE => {
            Err(io::Error::other("it is over 64 MiB")).could_not("read", path)
        }
        _ => fs::read(path).map(Some).could_not("read", path),
    }
}

/// In one step, so that a test that is ended meanwhile leaves the old picture whole.
pub(crate) fn write(path: &Path, png: &[u8], journal: &Journal) -> Result<(), Error> {
    let change = if path.exists() { REPLACED } else { STORED };
    let dir = path.parent().unwrap_or(path);
    let write = || {
        fs::create_dir_all(dir)?;
        // Not the usual temporary file, which only its owner may read.
        let mut draft = tempfile::Builder::new().make_in(dir, |path| fs::File::create_new(path))?;
        draft.write_all(png)?;
        put_in_place(draft.into_temp_path(), path)
    };
    write().could_not("write", path)?;
    journal.note(format!("{change}{}", path.display()));
    Ok(())
}
