//! The names that only a real provider may have.

use std::collections::BTreeSet;
use std::path::Path;

use crate::config::Config;
use crate::error::Error;
use crate::fixture::script::RealNames;
use crate::sandbox::dirs::SandboxDirs;

/// Those of the `known` providers, and of their programs.
pub(crate) fn of(known: &BTreeSet<&str>, config: &Config) -> RealNames {
    let programs = config.file.provider.values().filter_map(|table| table.program.as_ref());
    let programs = programs.filter_map(|program| Path::new(program).file_name()?.to_str());
    RealNames::new(known.iter().copied().chain(programs))
}

/// Fails if a test has put a program of such a name first on `PATH`, by whatever means.
pub(crate) fn refuse_impostors(names: &RealNames, dirs: &SandboxDirs) -> Result<(), Error> {
    let mut programs = std::fs::read_dir(dirs.bin()).into_iter().flatten().flatten();
    programs.try_for_each(|program| names.refuse(&program.file_name().to_string_lossy()))
}
