//! Runs the suites of `fixtures/bench` as a person would, from outside any sandbox's settings.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use native_e2e::Result;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// `./dev bench` builds it. Every contender is given it, so that none spends time on a build.
pub fn stock_app() -> PathBuf {
    let target = std::env::var_os("CARGO_TARGET_DIR");
    target.map_or(repository().join("fixtures/target"), PathBuf::from).join("debug/stock-app")
}

/// `./dev bench` builds it there, above the folder of this executable.
pub fn program() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.ancestors().nth(2).unwrap().join("native-e2e"))
}

/// With the benchmark's home, and nothing of the harness's tuning.
pub fn plain(program: impl AsRef<OsStr>) -> Command {
    let kept = ["PATH", "HOME", "LANG", "CARGO_HOME", "CARGO_TARGET_DIR", "RUSTUP_HOME"];
    let kept = |name: &str| kept.contains(&name) || name == "RUSTUP_TOOLCHAIN";
    let mut command = Command::new(program);
    command.env_clear().envs(std::env::vars().filter(|(name, _)| kept(name)));
    command.current_dir(repository()).stdin(Stdio::null());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// `runner` is `["test"]` or `["nextest", "run"]`.
pub fn cargo(runner: &[&str], suite: &str, filter: &str) -> Command {
    let mut command = plain("cargo");
    command.args(runner).args(["--frozen", "-p", "timed", "--bench", suite, filter]);
    command.env("NATIVE_E2E_APP", stock_app());
    command
}

/// A contender counts only if it `says` that all of its tests passed.
pub fn run(command: &mut Command, says: &str) -> Result {
    check(&command.output()?, says);
    Ok(())
}

pub fn check(output: &Output, says: &str) {
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && said.contains(says),
        "{}, and not {says:?}:\n{said}",
        output.status
    );
}
