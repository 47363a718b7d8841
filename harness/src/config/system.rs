//! The operating system as a value. Decisions take it as a parameter, so that each system's can be
//! tested on any.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum System {
    Linux,
    MacOs,
    Windows,
}

impl System {
    pub(crate) const HOST: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Linux
    };

    /// A variable's name in the one spelling that we keep it under. To Windows, `Path` is `PATH`.
    pub(crate) fn variable(self, name: impl AsRef<OsStr>) -> OsString {
        match self {
            Self::Windows => name.as_ref().to_ascii_uppercase(),
            Self::Linux | Self::MacOs => name.as_ref().to_owned(),
        }
    }

    /// One word of a line that a person may paste into a shell. On Windows that is PowerShell.
    pub(crate) fn shell_word(self, word: &str) -> Cow<'_, str> {
        let is_windows = self == Self::Windows;
        let plain = if is_windows { r"+-./:=@\_" } else { "+,-./:=@_" };
        let is_plain = word.chars().all(|c| c.is_alphanumeric() || plain.contains(c));
        if is_plain && !word.is_empty() && !(is_windows && word.starts_with('@')) {
            return word.into();
        }
        // PowerShell takes the typographic ones for quotes too.
        let escaped = |c| match c {
            '\'' | '‘'..='‛' if is_windows => format!("{c}{c}"),
            '\'' => r"'\''".into(),
            _ => c.into(),
        };
        format!("'{}'", word.chars().map(escaped).collect::<String>()).into()
    }
}
