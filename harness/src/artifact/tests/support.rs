use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::artifact::manifest::Manifest;
use crate::artifact::{FrozenPair, Result, prepare};
use crate::config::Config;
use crate::os::{ProcessId, metadata, this_process};
use crate::run::{Owner, Run};

/// A repository with a test crate in `e2e`, at a path that trips globs and careless quoting.
pub(super) struct Repo {
    pub root: PathBuf,
    _temp: TempDir,
}

impl Repo {
    pub(super) fn new() -> Self {
        let temp = TempDir::new().unwrap();
        let repo = Self {
            root: dunce::canonicalize(temp.path()).unwrap().join("my [répo]"),
            _temp: temp,
        };
        repo.file(".git/HEAD", "");
        repo.file("e2e/Cargo.toml", "");
        repo
    }

    pub(super) fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub(super) fn file(&self, path: &str, text: &str) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&path);
        fs::write(&path, text).unwrap();
        path
    }

    pub(super) fn files(&self, paths: &[&str]) {
        for path in paths {
            self.file(path, path);
        }
    }

    pub(super) fn program(&self, path: &str, text: &str) -> PathBuf {
        let path = self.file(path, text);
        metadata::set_access(&fs::File::open(&path).unwrap(), true, true).unwrap();
        path
    }

    /// A Tauri app's sources. Returns its manifest.
    pub(super) fn app(&self, dir: &str, tauri_config: &str) -> PathBuf {
        self.file(&format!("{dir}/tauri.conf.json"), tauri_config);
        self.file(&format!("{dir}/Cargo.toml"), "")
    }

    pub(super) fn config(&self, vars: &[(&str, &str)]) -> Config {
        let ambient = vars.iter().map(|(name, value)| (name.into(), value.into())).collect();
        Config::load(&self.path("e2e"), ambient).unwrap()
    }

    /// A new run that lasts as long as this process.
    pub(super) fn live_run(&self) -> Run {
        self.run(this_process().id)
    }

    pub(super) fn run(&self, process: ProcessId) -> Run {
        let run = format!("{:x}", getrandom::u64().unwrap());
        Run::join(Owner { run, process }, &self.path("state"), crate::sandbox::dirs::tidy).unwrap()
    }

    /// Prepares the default variant in a new run.
    pub(super) fn prepare(&self, vars: &[(&str, &str)]) -> Result<FrozenPair> {
        prepare(&self.config(vars), &self.live_run(), None)
    }
}

pub(super) const APP: &str = "NATIVE_E2E_APP";
pub(super) const CLI: &str = "NATIVE_E2E_CLI";

/// The pair's files, with those in the app's folder named from there.
pub(super) fn listing(pair: &FrozenPair) -> Vec<String> {
    let files = Manifest::read(&pair.dir).unwrap().files.into_keys();
    files.map(|file| file.display().to_string().replace("target/app/", "")).collect()
}

pub(super) fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

macro_rules! assert_refused {
    ($result:expr, $cause:pat) => {
        let result = $result;
        assert!(matches!(result, Err($cause)), "{result:?}");
    };
}
pub(super) use assert_refused;
