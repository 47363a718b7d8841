//! Where a run comes from: its commit, its machine and its tools.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use super::model::{self, Commit, Host, Run};
use crate::config::Config;
use crate::os::machine;

pub(crate) fn describe(id: &str, config: &Config) -> Run {
    let mut versions = BTreeMap::from([("native-e2e".into(), env!("CARGO_PKG_VERSION").into())]);
    let nextest = config.vars.ambient("NEXTEST_VERSION");
    versions.extend(nextest.map(|version| ("nextest".into(), version.display().to_string())));
    let host = Host {
        name: machine::host_name(),
        system: machine::system(),
        kernel: machine::kernel(),
        arch: std::env::consts::ARCH.into(),
        cores: std::thread::available_parallelism().map_or(1, usize::from),
        ci: config.vars.ambient("CI").is_some_and(|value| !value.is_empty() && value != "false"),
    };
    let (engines, artifacts) = Default::default();
    let (commit, opt_ins) = (commit(config), config.vars.opt_ins());
    Run {
        id: id.into(),
        started: model::now(),
        commit,
        host,
        versions,
        engines,
        artifacts,
        opt_ins,
    }
}

/// `None` wherever git does not say.
fn commit(config: &Config) -> Option<Commit> {
    let mut git = Command::new("git");
    // Without the first, a commit that the person makes just now could find the index locked.
    git.args(["--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]);
    git.current_dir(&config.root).env_clear().envs(&config.vars.ambient).stdin(Stdio::null());
    let said = git.output().ok().filter(|said| said.status.success())?.stdout;
    let said = String::from_utf8_lossy(&said);
    // Where there is no commit or no branch, git has a word in brackets.
    let header = |key| {
        let value = said.lines().find_map(|line| line.strip_prefix(key))?;
        (!value.starts_with('(')).then(|| value.to_owned())
    };
    Some(Commit {
        id: header("# branch.oid ")?,
        branch: header("# branch.head "),
        dirty: said.lines().any(|line| !line.starts_with('#')),
    })
}
