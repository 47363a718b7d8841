//! The shape of `[provider.*]`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file::{CommandLine, VariableName};
use crate::paths::stays_inside;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Provider {
    pub program: Option<String>,
    pub pass: Vec<Secret>,
    pub pass_if_set: Vec<Secret>,
    pub set: BTreeMap<VariableName, String>,
    pub login: Vec<Login>,
    pub needs: Vec<Need>,
    pub preflight: Option<CommandLine>,
    pub turns_per_test: NonZeroUsize,
    pub turns_per_run: NonZeroUsize,
    pub transcript: Option<Format>,
}

impl Default for Provider {
    fn default() -> Self {
        let (pass, pass_if_set, set, login, needs) = Default::default();
        let [turns_per_test, turns_per_run] =
            [3, 10].map(|count| NonZeroUsize::new(count).expect("it is above zero"));
        Self {
            program: None,
            pass,
            pass_if_set,
            set,
            login,
            needs,
            preflight: None,
            turns_per_test,
            turns_per_run,
            transcript: None,
        }
    }
}

impl Provider {
    /// The variables that are this provider's alone.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        self.pass.iter().chain(&self.pass_if_set).map(|name| name.0.as_str())
    }
}

/// As `#[real_provider]` allows it.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
pub(crate) struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_plain = |c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_');
        if name.is_empty() || !name.chars().all(is_plain) {
            return Err(format!("{name:?} is not a provider's name: use a-z, 0-9, `-` and `_`"));
        }
        Ok(Self(name))
    }
}

impl std::borrow::Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// The name of a variable that only one provider's tests get.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "VariableName")]
pub(crate) struct Secret(pub String);

impl TryFrom<VariableName> for Secret {
    type Error = String;

    fn try_from(VariableName(name): VariableName) -> Result<Self, String> {
        if ["PATH", "HOME", "TMPDIR"].contains(&name.as_str()) {
            return Err(format!("{name} cannot be one provider's: every test and build needs it"));
        }
        Ok(Self(name))
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Need {
    Model,
    Workspace,
}

/// A place below the person's home, which is also its place below a test's.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Login(pub PathBuf);

impl TryFrom<String> for Login {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let wrong = || format!("{text:?} is not a path below `~/`, such as \"~/.acme/auth.json\"");
        below(&text, "~/").map(Self).ok_or_else(wrong)
    }
}

impl From<Login> for String {
    fn from(login: Login) -> Self {
        format!("~/{}", login.0.display())
    }
}

fn below(text: &str, start: &str) -> Option<PathBuf> {
    let path: PathBuf = Path::new(text.strip_prefix(start)?).components().collect();
    (stays_inside(&path) && path.file_name().is_some()).then_some(path)
}

/// How to read a provider's transcripts, in which each line is a JSON value.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Format {
    pub files: Pattern,
    pub request: Pick,
    pub reply: Pick,
    pub error: Option<Pick>,
    pub session: Pick,
    pub model: Pick,
    pub cwd: Option<Pick>,
}

/// A glob, below the test's home.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Pattern(pub PathBuf);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        glob::Pattern::new(&text).map_err(|error| format!("{text:?} is no pattern: {error}"))?;
        let wrong = || format!("{text:?} is not below `{{home}}/`");
        below(&text, "{home}/").map(Self).ok_or_else(wrong)
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        format!("{{home}}/{}", pattern.0.display())
    }
}

/// The texts `at` some places, in the lines that have the values of `when`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pick {
    #[serde(default)]
    pub when: BTreeMap<Pointer, Value>,
    pub at: Vec<Pointer>,
}

/// A JSON pointer, in which `*` stands for every item of an array.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
pub(crate) struct Pointer(pub String);

impl TryFrom<String> for Pointer {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if !text.starts_with('/') {
            return Err(format!("{text:?} is not a JSON pointer, such as \"/message/text\""));
        }
        Ok(Self(text))
    }
}
