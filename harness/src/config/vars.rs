//! The `NATIVE_E2E_*` variables, under their own names or the ones that `[rename]` gives them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ConfigError;
use super::file::File;
use super::spelling::{did_you_mean, nearest};
use super::system::System;

const PREFIX: &str = "NATIVE_E2E_";

pub(crate) const UPDATE_SCREENSHOTS: &str = "NATIVE_E2E_UPDATE_SCREENSHOTS";

/// How every opt-in begins.
pub(crate) const OPT_IN: &str = "NATIVE_E2E_REAL_";

pub(crate) const PREFLIGHT_ONLY: &str = "NATIVE_E2E_PREFLIGHT_ONLY";
pub(crate) const ALLOW_PARTIAL: &str = "NATIVE_E2E_ALLOW_PARTIAL";

pub(crate) const OPEN_PORTS: &str = "NATIVE_E2E_OPEN_PORTS";

pub(super) const NAMES: [&str; 14] = [
    "NATIVE_E2E_APP",
    "NATIVE_E2E_CLI",
    "NATIVE_E2E_SKIP_BUILD",
    "NATIVE_E2E_HOME",
    "NATIVE_E2E_WEBDRIVER",
    "NATIVE_E2E_WATCH",
    "NATIVE_E2E_STEP_DELAY_MS",
    "NATIVE_E2E_KEEP_OPEN",
    "NATIVE_E2E_WORKSPACE",
    // Read by `main!()`, as it is compiled.
    "NATIVE_E2E_CRATE_DIR",
    UPDATE_SCREENSHOTS,
    PREFLIGHT_ONLY,
    ALLOW_PARTIAL,
    OPEN_PORTS,
];

pub(super) fn is_ours(name: &str) -> bool {
    NAMES.contains(&name)
        || name
            .strip_prefix(PREFIX)
            .is_some_and(|rest| rest.starts_with("REAL_") || rest.ends_with("_MODEL"))
}

/// The variable that holds one setting of one provider, such as `NATIVE_E2E_REAL_OPEN_CODE`.
pub(crate) fn provider_variable(before: &str, provider: &str, after: &str) -> String {
    format!("{PREFIX}{before}{}{after}", provider.to_ascii_uppercase().replace('-', "_"))
}

/// A value, with the name that the person set it under: errors must use that one.
#[derive(Clone, Debug)]
pub(crate) struct Setting<T> {
    pub variable: String,
    pub value: T,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(crate) struct Watch {
    pub step_delay: Duration,
    pub keep_open: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Vars {
    /// The person's whole environment. Nothing else in the crate reads the process's own.
    pub ambient: BTreeMap<OsString, OsString>,
    renamed: BTreeMap<String, String>,
    /// Paths are absolute, and not yet checked against the disk.
    pub app: Option<Setting<PathBuf>>,
    pub cli: Option<Setting<PathBuf>>,
    pub home: Option<Setting<PathBuf>>,
    pub webdriver: Option<Setting<PathBuf>>,
    pub workspace: Option<Setting<PathBuf>>,
    /// The name that it was switched on under.
    pub skip_build: Option<String>,
    pub watch: Option<Watch>,
    pub update_screenshots: bool,
    pub preflight_only: bool,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub allow_partial: bool,
    pub open_ports: bool,
}

impl Vars {
    pub(super) fn read(
        ambient: BTreeMap<OsString, OsString>,
        file: &File,
        root: &Path,
    ) -> Result<Self, ConfigError> {
        let renamed =
            file.rename.iter().map(|(ours, theirs)| (ours.get_ref().clone(), theirs.0.clone()));
        let raw = Self { ambient, renamed: renamed.collect(), ..Self::default() };
        raw.refuse_unknown(file)?;
        raw.refuse_disagreement()?;

        let watch = Watch {
            step_delay: raw
                .milliseconds("NATIVE_E2E_STEP_DELAY_MS")?
                .unwrap_or(Duration::from_millis(500)),
            keep_open: raw.switch("NATIVE_E2E_KEEP_OPEN")?.is_none_or(|switch| switch.value),
        };
        Ok(Self {
            app: raw.path("NATIVE_E2E_APP", root)?,
            cli: raw.path("NATIVE_E2E_CLI", root)?,
            home: raw.path("NATIVE_E2E_HOME", root)?,
            webdriver: raw.path("NATIVE_E2E_WEBDRIVER", root)?,
            workspace: raw.path("NATIVE_E2E_WORKSPACE", root)?,
            skip_build: raw
                .switch("NATIVE_E2E_SKIP_BUILD")?
                .filter(|switch| switch.value)
                .map(|switch| switch.variable),
            watch: raw.switch("NATIVE_E2E_WATCH")?.filter(|switch| switch.value).map(|_| watch),
            update_screenshots: raw.switch(UPDATE_SCREENSHOTS)?.is_some_and(|switch| switch.value),
            preflight_only: raw.switch(PREFLIGHT_ONLY)?.is_some_and(|switch| switch.value),
            allow_partial: raw.switch(ALLOW_PARTIAL)?.is_some_and(|switch| switch.value),
            open_ports: raw.switch(OPEN_PORTS)?.is_some_and(|switch| switch.value),
            ..raw
        })
    }

    /// Any variable of the person's environment.
    pub(crate) fn ambient(&self, name: &str) -> Option<&OsStr> {
        let value = match System::HOST {
            // It writes `Path` itself.
            System::Windows => self
                .ambient
                .iter()
                .find(|(it, _)| it.eq_ignore_ascii_case(name))
                .map(|(_, value)| value),
            System::Linux | System::MacOs => self.ambient.get(OsStr::new(name)),
        };
        value.map(OsString::as_os_str)
    }

    /// What this project calls one of our variables.
    pub(crate) fn name<'a>(&'a self, ours: &'a str) -> &'a str {
        self.renamed.get(ours).map_or(ours, String::as_str)
    }

    /// One of our variables, under either name.
    pub(crate) fn get(&self, ours: &str) -> Option<Setting<&OsStr>> {
        [self.name(ours), ours].into_iter().find_map(|name| {
            Some(Setting { variable: name.to_owned(), value: self.ambient(name)? })
        })
    }

    /// The opt-ins that are on, by our names for them.
    pub(crate) fn opt_ins(&self) -> BTreeSet<String> {
        let is_theirs = |name: &&str| self.renamed.values().any(|theirs| theirs == name);
        let set = self.ambient.keys().filter_map(|name| name.to_str()).filter(|it| !is_theirs(it));
        let names = set.chain(self.renamed.keys().map(String::as_str));
        let is_on = |name: &str| self.get(name).is_some_and(|set| set.value == "1");
        names.filter(|name| name.starts_with(OPT_IN) && is_on(name)).map(str::to_owned).collect()
    }

    fn refuse_unknown(&self, file: &File) -> Result<(), ConfigError> {
        let declared = |name: &str| {
            self.renamed.values().any(|theirs| theirs == name)
                || file.is_secret(name)
                || (file.env.pass.iter()).chain(file.env.set.keys()).any(|known| known.0 == name)
        };
        let mut names = self.ambient.keys().filter_map(|name| name.to_str());
        match names.find(|name| name.starts_with(PREFIX) && !is_ours(name) && !declared(name)) {
            Some(name) => Err(wrong(
                name,
                format!(
                    "is not a variable that native-e2e reads{}",
                    did_you_mean(nearest(name, NAMES))
                ),
            )),
            None => Ok(()),
        }
    }

    fn refuse_disagreement(&self) -> Result<(), ConfigError> {
        for (ours, theirs) in &self.renamed {
            if self.ambient(ours).zip(self.ambient(theirs)).is_some_and(|(a, b)| a != b) {
                return Err(wrong(
                    theirs,
                    format!("and {ours} are one setting, but have different values"),
                ));
            }
        }
        Ok(())
    }

    /// An empty value is usually a script's unset variable. Reading it as "not set" would quietly
    /// build or run something other than what the script meant.
    fn filled(&self, ours: &str) -> Result<Option<Setting<&OsStr>>, ConfigError> {
        match self.get(ours) {
            Some(set) if set.value.is_empty() => {
                Err(wrong(&set.variable, "is empty: give it a value, or unset it"))
            }
            found => Ok(found),
        }
    }

    fn path(&self, ours: &str, root: &Path) -> Result<Option<Setting<PathBuf>>, ConfigError> {
        Ok(self
            .filled(ours)?
            .map(|set| Setting { variable: set.variable, value: root.join(set.value) }))
    }

    fn switch(&self, ours: &str) -> Result<Option<Setting<bool>>, ConfigError> {
        let Some(Setting { variable, value }) = self.filled(ours)? else { return Ok(None) };
        match value.to_str() {
            Some("1" | "true") => Ok(Some(Setting { variable, value: true })),
            Some("0" | "false") => Ok(Some(Setting { variable, value: false })),
            _ => Err(wrong(&variable, format!("is {value:?}, but must be `1` or `0`"))),
        }
    }

    fn milliseconds(&self, ours: &str) -> Result<Option<Duration>, ConfigError> {
        let Some(Setting { variable, value }) = self.filled(ours)? else { return Ok(None) };
        match value.to_string_lossy().parse::<u32>() {
            Ok(count) => Ok(Some(Duration::from_millis(count.into()))),
            Err(_) => Err(wrong(
                &variable,
                format!("is {value:?}, but must be a whole number of milliseconds"),
            )),
        }
    }
}

fn wrong(variable: &str, problem: impl Into<String>) -> ConfigError {
    ConfigError::Variable { variable: variable.to_owned(), problem: problem.into() }
}
