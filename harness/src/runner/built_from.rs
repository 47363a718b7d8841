//! Refuses to run a test binary for other sources than its own.
//!
//! Cargo knows a package by its name and its place in the workspace, and a file by its time. So in
//! a shared target directory it takes another project's test binary, or another checkout's, for fresh.

use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use crate::error::{Error, note};

/// What `main!()` knows of its test target. Public for the macros alone.
#[allow(missing_docs)]
pub struct BuiltFrom {
    pub package: &'static str,
    pub dir: &'static str,
    /// Each with its path from `dir`.
    pub sources: &'static [(&'static str, &'static [u8])],
}

impl BuiltFrom {
    /// `dir` is the test crate's folder in this run.
    pub(super) fn check(&self, dir: &Path) -> Result<(), Error> {
        let program = std::env::current_exe().unwrap_or_default();
        let is_moved = dunce::canonicalize(self.dir).ok().as_deref() != Some(dir);
        let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        // A person may go on editing while nextest starts one test after another.
        let is_edited_since = |path: &Path| !is_moved && modified(path) >= modified(&program);
        // A missing file says nothing: Cargo would have rebuilt, and an archive needs no sources.
        let differs = |path: &Path, ours| fs::read(path).is_ok_and(|it| !is_same_text(&it, ours));
        let sources = self.sources.iter().map(|(path, ours)| (dir.join(path), *ours));
        let others = sources.filter(|(path, ours)| differs(path, ours) && !is_edited_since(path));
        let others: Vec<_> = others.map(|(path, _)| path).collect();
        let Some(first) = others.first() else { return Ok(()) };

        let mut problem = format!("this test binary was not built from {}", first.display());
        if is_moved {
            problem += &note("built in", self.dir);
        }
        // Cargo lists a binary's sources beside it. One without that list is a copy.
        if !program.with_extension("d").is_file() {
            let fix = "check out the sources that it was built from, or build it from these";
            return Err(Error::misuse(problem, fix));
        }
        let why = match is_moved {
            true => {
                "Cargo took it for fresh, because the two packages have one name and one target directory"
            }
            false => "Cargo took it for fresh, because that file is older than the binary",
        };
        let touch = |path| File::options().write(true).open(path)?.set_modified(SystemTime::now());
        let mut fix = match others.iter().try_for_each(touch) {
            Ok(()) => "run the command again: the files that differ now have a new time, so Cargo will rebuild".into(),
            Err(_) => format!("run `cargo clean -p {}`, and then the command again", self.package),
        };
        if is_moved {
            fix += ". To avoid this, give each its own package name or CARGO_TARGET_DIR";
        }
        Err(Error::misuse(problem + &note("why", why), fix))
    }
}

/// Git gives checkouts of one commit different line endings.
fn is_same_text(one: &[u8], other: &[u8]) -> bool {
    let counts = |byte: &&u8| **byte != b'\r';
    one == other || one.iter().filter(counts).eq(other.iter().filter(counts))
}
