//! What a machine needs for a project's tests, and whether it has it.

use std::process::{Command, Stdio};

use cargo_metadata::semver::Version;

use crate::config::Config;
use crate::error::{Error, ErrorKind, IoContext, Result, last_lines};
use crate::sandbox::tools::{Tool, find_program};

/// The library that Tauri 2 links on Linux, as pkg-config knows it.
pub(super) const WEBKIT: &str = "webkit2gtk-4.1";

/// Something that the system's package manager installs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Need {
    Tool(Tool),
    Linker,
    PkgConfig,
    WebKit,
}

impl Need {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Tool(tool) => tool.program,
            Self::Linker => "cc",
            Self::PkgConfig => "pkg-config",
            Self::WebKit => WEBKIT,
        }
    }

    pub(super) fn is_met(self, config: &Config) -> bool {
        match self {
            Self::WebKit => webkit_version(config).is_ok(),
            _ => which::which_in(self.name(), config.vars.ambient("PATH"), "/").is_ok(),
        }
    }
}

pub(super) const TO_BUILD: [Need; 3] = [Need::Linker, Need::PkgConfig, Need::WebKit];

/// The variable that turns building off, if one is set.
pub(super) fn prebuilt_by(config: &Config) -> Option<&str> {
    let vars = &config.vars;
    vars.app.as_ref().map(|app| app.variable.as_str()).or(vars.skip_build.as_deref())
}

pub(super) fn builds_tauri(config: &Config) -> bool {
    config.engines().into_iter().any(|engine| !engine.runs_packaged_apps())
}

pub(super) fn missing(config: &Config) -> Vec<Need> {
    let to_build = TO_BUILD.into_iter().filter(|&need| {
        prebuilt_by(config).is_none() && (need == Need::Linker || builds_tauri(config))
    });
    let is_named = |engine| config.vars.webdriver.is_some() && engine == config.file.app.engine;
    let engines = config.engines().into_iter().filter(|&engine| !is_named(engine));
    let drivers = engines.filter_map(|engine| engine.spec().driver);
    let tools = drivers.chain(Tool::for_a_launch(config.vars.watch.is_some()));
    to_build.chain(tools.map(Need::Tool)).filter(|need| !need.is_met(config)).collect()
}

pub(super) fn names(needs: &[Need]) -> String {
    needs.iter().map(|need| need.name()).collect::<Vec<_>>().join(", ")
}

pub(super) fn webkit_version(config: &Config) -> Result<String> {
    ask(config, "pkg-config", &["--modversion", WEBKIT], "run `native-e2e setup`")
}

/// Cargo is no [`Need`]: most systems' own is older than Tauri needs.
pub(super) fn cargo_version(config: &Config) -> Result<String> {
    const OLDEST: &str = env!("CARGO_PKG_RUST_VERSION");
    let said = ask(config, "cargo", &["--version"], "install Rust from https://rustup.rs")?;
    let oldest = Version::parse(&format!("{OLDEST}.0")).or_else(|_| Version::parse(OLDEST))?;
    let found = said.split(' ').find_map(|word| Version::parse(word).ok());
    if found.is_some_and(|found| (found.major, found.minor) < (oldest.major, oldest.minor)) {
        let problem = format!("{said} is older than {OLDEST}");
        return Err(Error::misuse(problem, "run `rustup update`").into());
    }
    Ok(said)
}

/// In the project's folder, where its toolchain file counts.
fn ask(config: &Config, program: &str, args: &[&str], fix: &str) -> Result<String> {
    let path = find_program(program.as_ref(), config.vars.ambient("PATH"), &config.dir, fix)?;
    let mut command = Command::new(&path);
    command.args(args).current_dir(&config.dir).stdin(Stdio::null());
    let said = command.output().could_not("start", &path)?;
    if !said.status.success() {
        let output = last_lines(&String::from_utf8_lossy(&said.stderr), 5);
        let program = format!("{program} {}", args.join(" "));
        return Err(
            Error::from(ErrorKind::ProgramExited { program, status: said.status, output }).into()
        );
    }
    Ok(String::from_utf8_lossy(&said.stdout).trim().to_owned())
}
