//! A path that stays in the test's home.

use std::fmt;
use std::panic::Location;
use std::path::{Path, PathBuf};

use crate::context::TestContext;
use crate::error::{Error, IoContext, Result};
use crate::paths::stays_inside;

#[derive(Clone)]
pub(super) struct Place {
    pub context: TestContext,
    path: PathBuf,
}

impl Place {
    pub(super) fn home(context: &TestContext) -> Self {
        Self { context: context.clone(), path: context.sandbox.dirs.home.clone() }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn try_join(&self, path: &Path) -> Option<Self> {
        let path = join_inside(&self.context.sandbox.dirs.home, &self.path, path)?;
        Some(Self { context: self.context.clone(), path })
    }

    #[track_caller]
    pub(super) fn join(&self, path: &Path) -> Self {
        let Some(place) = self.try_join(path) else {
            self.context.refuse(format_args!(
                "{} is outside the test's home; give a relative path with no `..`",
                path.display()
            ))
        };
        place
    }

    /// The path, for use now. Links come and go, and one may lead to the person's own files.
    pub(super) fn confined(&self) -> Result<&Path, Error> {
        let home = &self.context.sandbox.dirs.home;
        let below_home = self.path.ancestors().take_while(|path| path != home);
        for link in below_home.filter(|path| path.is_symlink()) {
            let target = link.canonicalize().could_not("follow the link", link)?;
            if !target.starts_with(home.canonicalize().could_not("find", home)?) {
                return Err(Error::misuse(
                    format_args!("{} is a link that leads out of the test's home", link.display()),
                    "use `std::fs` for files outside it",
                ));
            }
        }
        Ok(&self.path)
    }

    /// `verb` and the path, as a failure names the call.
    pub(super) fn describe(&self, verb: &str) -> String {
        format!("{verb} {}", self.path.file_name().unwrap_or_default().display())
    }

    /// Does `work` on the path. Its error names the test's line.
    #[track_caller]
    pub(super) fn with<T>(
        &self,
        verb: &str,
        work: impl FnOnce(&Path) -> Result<T, Error>,
    ) -> Result<T> {
        let at = Location::caller();
        let result = self.confined().and_then(work);
        Ok(result.map_err(|error| self.context.hand_over(error, self.describe(verb), at))?)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

fn join_inside(home: &Path, base: &Path, path: &Path) -> Option<PathBuf> {
    // Collected from its parts, because `link/` and `link/.` do not show as the link that they are.
    let whole: PathBuf = base.join(path).components().collect();
    whole.strip_prefix(home).is_ok_and(stays_inside).then_some(whole)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_path_is_inside_the_home_or_refused(path in r"(/h|/h2|/|\.|\.\.|a|é ){0,7}") {
            let joined = join_inside("/h".as_ref(), "/h/in".as_ref(), path.as_ref());
            let parts: Vec<_> = path.split('/').filter(|part| !["", "."].contains(part)).collect();
            let leaves =
                parts.contains(&"..") || (path.starts_with('/') && parts.first() != Some(&"h"));
            prop_assert_eq!(joined.is_none(), leaves);
            prop_assert!(joined.is_none_or(|joined| joined.starts_with("/h")));
        }
    }
}
