//! What has taken the place of a login's link, and what the person can do about it.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::config::system::System;
use crate::error::{hint, note};

#[derive(Debug, PartialEq)]
pub(crate) enum Replaced {
    /// The new `file` is in the store.
    Kept { source: PathBuf, file: PathBuf },
    /// It could not be moved there, and is still in the test's home.
    Stuck { source: PathBuf, file: PathBuf, problem: String },
    /// A test or session is still using it.
    InUse { source: PathBuf, file: PathBuf },
    /// We cannot tell whose it is, and leave it where it is.
    Unknown(PathBuf),
}

impl Replaced {
    pub(crate) fn lies_in(&self, folder: &Path) -> bool {
        match self {
            Self::Kept { .. } => false,
            Self::Stuck { file, .. } | Self::InUse { file, .. } | Self::Unknown(file) => {
                file.starts_with(folder)
            }
        }
    }
}

impl fmt::Display for Replaced {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (source, rest) = match self {
            Self::Unknown(path) => {
                let fix =
                    hint("it may be a renewed login; its home stays until you move or delete it");
                return write!(
                    out,
                    "{} is not the login's link that was made{fix}",
                    path.display()
                );
            }
            Self::Kept { source, file } => (source, advice(file, source)),
            Self::Stuck { source, file, problem } => {
                (source, note("not moved", problem) + &advice(file, source))
            }
            Self::InUse { source, file } => {
                let fix = "end the test or session that has it, which then says how to put it back";
                (source, note("new file", file.display()) + &hint(fix))
            }
        };
        let source = source.display();
        write!(out, "the login {source} was replaced in a test's home, so yours may be dead{rest}")
    }
}

fn advice(file: &Path, source: &Path) -> String {
    // If the person's file is a link, as a dotfile manager makes them, it should stay one.
    let source = dunce::canonicalize(source).unwrap_or_else(|_| source.to_owned());
    let [put_back, discard] = commands(System::HOST, file, &source);
    let fix = "put the new one back, unless it is no login or you have logged in again since";
    hint(fix) + &note("put back", put_back) + &note("discard", discard)
}

/// To put `file` in the place of `source`, and to discard it. Either leaves nothing at `file`.
pub(super) fn commands(system: System, file: &Path, source: &Path) -> [String; 2] {
    let [from, to] = [file, source].map(|it| system.shell_word(&it.to_string_lossy()).into_owned());
    match system {
        System::Windows => [
            format!("Move-Item -Force -LiteralPath {from} -Destination {to}"),
            format!("Remove-Item -LiteralPath {from}"),
        ],
        // The person's folder may hold more than the new one does.
        _ if file.is_dir() => {
            [format!("cp -R {from}/. {to} && rm -r {from}"), format!("rm -r {from}")]
        }
        _ => [format!("mv -f {from} {to}"), format!("rm {from}")],
    }
}
