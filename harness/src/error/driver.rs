//! What a WebDriver server says when a command fails.

use std::fmt::{self, Display};

/// Why a command to the driver failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DriverError {
    /// WebDriver's name for the error, such as `no such window`. There is none if the driver could
    /// not be reached, or answered with something else.
    pub code: Option<String>,
    /// The driver's own words, which may be none, or else ours.
    pub message: String,
}

impl DriverError {
    pub(crate) fn broken(why: impl Display) -> Self {
        Self { code: None, message: why.to_string() }
    }
}

impl Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.code {
            Some(code) if self.message.is_empty() => f.write_str(code),
            Some(code) => write!(f, "{code}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for DriverError {}
