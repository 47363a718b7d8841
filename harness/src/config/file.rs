//! The shape of `native-e2e.toml`, and reading it.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::ConfigError;
use super::spelling::{did_you_mean, nearest};
use super::system::System;
use super::{provider, vars};

/// The format that this release reads. A file with no `version` has this one.
const VERSION: u32 = 1;

/// No hand-written file comes near this, and a wrong file is refused before it is parsed.
const LARGEST: u64 = 1 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct File {
    #[serde(rename = "version")]
    _version: u32,
    pub app: App,
    pub build: Build,
    pub variant: BTreeMap<String, Build>,
    pub cli: Option<Cli>,
    pub run: Limits,
    pub env: Env,
    pub home: Home,
    pub provider: BTreeMap<provider::Name, provider::Provider>,
    pub rename: BTreeMap<Spanned<String>, VariableName>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct App {
    pub manifest: Option<PathBuf>,
    pub engine: Engine,
    /// Ahead of those that a test gives. `{home}` and `{root}` are replaced.
    pub args: Vec<String>,
    pub window: Option<String>,
    pub ready: Option<String>,
    pub test_id: Option<AttributeName>,
    pub logs: Vec<String>,
    pub offline: bool,
    /// The app and its CLI keep all their data in the folder that this names.
    pub home_variable: Option<VariableName>,
    /// The app's code keeps every webview out of WKWebView's default store.
    pub own_data_store: bool,
}

/// `[variant.*.app]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct AppOverrides {
    pub manifest: Option<PathBuf>,
    pub engine: Option<Engine>,
    pub args: Option<Vec<String>>,
    pub window: Option<String>,
    pub ready: Option<String>,
    pub test_id: Option<AttributeName>,
    pub offline: Option<bool>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Engine {
    WebKitGtk,
    #[serde(rename = "tauri-driver")]
    TauriDriver,
    Embedded,
    Chromium,
    Channel,
    /// These two are browsers, which `Test::browser` starts. No app has them.
    #[serde(skip_deserializing)]
    Firefox,
    #[serde(skip_deserializing)]
    WebKit,
}

impl Default for Engine {
    fn default() -> Self {
        Self::default_on(System::HOST)
    }
}

impl Engine {
    pub(crate) fn default_on(system: System) -> Self {
        match system {
            System::Linux => Self::WebKitGtk,
            System::MacOs => Self::Embedded,
            System::Windows => Self::TauriDriver,
        }
    }

    pub(crate) fn runs_on(self, system: System) -> bool {
        match self {
            Self::WebKitGtk | Self::WebKit => system == System::Linux,
            Self::TauriDriver => system != System::MacOs,
            _ => true,
        }
    }

    /// As the file spells it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::WebKitGtk => "webkitgtk",
            Self::TauriDriver => "tauri-driver",
            Self::Embedded => "embedded",
            Self::Chromium => "chromium",
            Self::Channel => "channel",
            Self::Firefox => "firefox",
            Self::WebKit => "webkit",
        }
    }

    /// Whether its apps are folders that something other than Cargo has made.
    pub(crate) fn runs_packaged_apps(self) -> bool {
        self == Self::Chromium
    }
}

/// `[build]`, or a `[variant.*]` that overrides it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Build {
    pub before: Option<Vec<Step>>,
    pub features: Option<Vec<String>>,
    pub profile: Option<String>,
    pub env: BTreeMap<VariableName, String>,
    pub tauri_config: Option<serde_json::Map<String, serde_json::Value>>,
    pub command: Option<CommandLine>,
    pub artifact: Option<PathBuf>,
    /// These two decide whether to build, and not what.
    #[serde(skip_serializing)]
    pub inputs: Option<Vec<Selector>>,
    #[serde(skip_serializing)]
    pub ignore: Option<Vec<Selector>>,
    /// Only in a variant.
    #[serde(skip_serializing)]
    pub app: Option<Spanned<AppOverrides>>,
}

impl Build {
    pub(super) fn is_empty(&self) -> bool {
        let Self {
            before,
            features,
            profile,
            env,
            tauri_config,
            command,
            artifact,
            inputs,
            ignore,
            app: _,
        } = self;
        (before.is_none() && features.is_none() && profile.is_none() && env.is_empty())
            && (tauri_config.is_none() && command.is_none() && artifact.is_none())
            && (inputs.is_none() && ignore.is_none())
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Step {
    pub run: CommandLine,
    pub cwd: Option<PathBuf>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cli {
    pub package: String,
    pub stage: Option<PathBuf>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Limits {
    pub action_timeout: Period,
    pub launch_timeout: Period,
    pub test_timeout: Period,
    pub max_apps: Option<NonZeroUsize>,
    pub allow_errors: Vec<AllowedError>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            action_timeout: Period(Duration::from_secs(5)),
            launch_timeout: Period(Duration::from_secs(30)),
            test_timeout: Period(Duration::from_secs(60)),
            max_apps: None,
            allow_errors: Vec::new(),
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Env {
    pub set: BTreeMap<VariableName, String>,
    pub pass: Vec<VariableName>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Home {
    /// A folder whose contents every home starts with.
    pub copy: Option<PathBuf>,
}

/// A duration as people write it: `"500ms"`, `"2m"`.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Period(pub Duration);

impl TryFrom<String> for Period {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match humantime::parse_duration(&text) {
            Ok(duration) if !duration.is_zero() => Ok(Self(duration)),
            _ => Err(format!("{text:?} is not a duration above zero, such as \"500ms\" or \"2m\"")),
        }
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        humantime::format_duration(period.0).to_string()
    }
}

/// A part of the message of an error that does not fail a test. Never blank.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub(crate) struct AllowedError(pub String);

impl TryFrom<String> for AllowedError {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim().is_empty() {
            true => {
                Err("an empty text would allow every error; give a part of the error's message")
            }
            false => Ok(Self(text)),
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub(crate) struct AttributeName(pub String);

impl TryFrom<String> for AttributeName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.:".contains(c)) {
            true => Ok(Self(name)),
            false => Err(format!("{name:?} is not an attribute's name, such as \"data-test\"")),
        }
    }
}

/// A glob of files, or with `$` before it, of variables.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Selector(String);

impl Selector {
    pub(crate) fn variable(&self) -> Option<&str> {
        self.0.strip_prefix('$')
    }

    pub(crate) fn glob(&self) -> Option<&str> {
        self.variable().is_none().then_some(&self.0)
    }
}

impl TryFrom<String> for Selector {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let problem = match glob::Pattern::new(&text) {
            _ if text.trim_start_matches('$').trim().is_empty() => "it is empty",
            _ if text.starts_with('!') => {
                "`!` means nothing here; `inputs` adds and `ignore` leaves out"
            }
            _ if text.contains('{') && text.contains(',') => {
                "write each choice in `{…}` as an entry of its own"
            }
            Err(error) => error.msg,
            Ok(_) => return Ok(Self(text)),
        };
        Err(format!("{text:?} is not a glob: {problem}"))
    }
}

/// A program and its arguments, which no shell reads. Never empty.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "Vec<String>")]
pub(crate) struct CommandLine(pub Vec<String>);

impl TryFrom<Vec<String>> for CommandLine {
    type Error = &'static str;

    fn try_from(words: Vec<String>) -> Result<Self, Self::Error> {
        match words.first() {
            Some(program) if !program.is_empty() => Ok(Self(words)),
            _ => Err("a command needs a program, as in [\"npm\", \"run\", \"build\"]"),
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
pub(crate) struct VariableName(pub String);

impl TryFrom<String> for VariableName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name.is_empty() || name.contains(['=', '\0', '*', '$', ' ']) {
            return Err(format!("{name:?} is not the name of one environment variable"));
        }
        Ok(Self(name))
    }
}

impl File {
    /// Whether this variable is some provider's, and so for no other test and no build.
    pub(crate) fn is_secret(&self, name: &str) -> bool {
        self.provider.values().any(|provider| provider.secrets().any(|secret| secret == name))
    }

    /// A file that is not there reads as all defaults.
    pub(super) fn read(path: &Path) -> Result<Self, ConfigError> {
        let unreadable = |source| ConfigError::Unreadable { path: path.to_owned(), source };
        match path.metadata() {
            Err(_) if !path.is_symlink() => return Ok(Self::default()),
            Ok(found) if found.len() > LARGEST => {
                return Err(unreadable(std::io::Error::other("it is larger than 1 MiB")));
            }
            _ => {}
        }
        Self::parse(path, &std::fs::read_to_string(path).map_err(unreadable)?)
    }

    pub(super) fn parse(path: &Path, text: &str) -> Result<Self, ConfigError> {
        #[derive(Deserialize)]
        struct Header {
            version: Option<Spanned<u32>>,
        }

        let text = text.trim_start_matches('\u{feff}');
        let wrong = |offset: usize, problem: String| {
            let before = &text[..text.floor_char_boundary(offset)];
            let line = before.rsplit('\n').next().unwrap_or_default();
            ConfigError::File {
                path: path.to_owned(),
                line: before.matches('\n').count() + 1,
                column: line.chars().count() + 1,
                problem,
            }
        };
        let refused = |error: toml::de::Error| {
            wrong(error.span().map_or(0, |span| span.start), with_suggestion(error.message()))
        };

        // First, or a newer file would be blamed for its new keys.
        let header: Header = toml::from_str(text).map_err(refused)?;
        if let Some(version) = header.version.filter(|version| *version.get_ref() != VERSION) {
            let problem = format!(
                "this release of native-e2e reads version {VERSION} of the file, not {}",
                version.get_ref()
            );
            return Err(wrong(version.span().start, problem));
        }

        let file: Self = toml::from_str(text).map_err(refused)?;
        if let Some(app) = &file.build.app {
            return Err(wrong(app.span().start, "only a variant takes the key `app`".into()));
        }
        if let Some(name) = file.rename.keys().find(|name| !vars::is_ours(name.get_ref())) {
            let problem = format!(
                "native-e2e reads no variable `{}`{}",
                name.get_ref(),
                did_you_mean(nearest(name.get_ref(), vars::NAMES))
            );
            return Err(wrong(name.span().start, problem));
        }
        Ok(file)
    }
}

/// Serde reports a wrong name as "unknown field `x`, expected one of `a`, `b`", and offers the
/// names in no other form.
fn with_suggestion(message: &str) -> String {
    let (what, rest) = match message.split_once(" `") {
        Some(("unknown field", rest)) => ("key", rest),
        Some(("unknown variant", rest)) => ("value", rest),
        _ => return message.to_owned(),
    };
    let mut names = rest.split('`').step_by(2);
    let wrong = names.next().unwrap_or_default();
    format!("unknown {what} `{rest}{}", did_you_mean(nearest(wrong, names)))
}
