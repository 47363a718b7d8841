//! What a machine needs for a project's tests, and whether it has it.

use std::path::Path;
use std::process::{Command, Stdio};

use cargo_metadata::semver::Version;

use crate::config::Config;
use crate::config::file::Engine;
use crate::config::system::System;
use crate::engine::tauri_driver;
use crate::engine::webview2::runtime;
use crate::error::{Error, ErrorKind, IoContext, Result, last_lines};
use crate::process::tools::{Tool, find_program};

/// The library that Tauri 2 links on Linux, as pkg-config knows it.
pub(super) const WEBKIT: &str = "webkit2gtk-4.1";

/// Something that `setup` installs: all but the last two with the system's package manager.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Need {
    Tool(Tool),
    Linker,
    PkgConfig,
    WebKit,
    TauriDriver,
    EdgeDriver,
}

impl Need {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Tool(tool) => tool.program,
            Self::Linker => "cc",
            Self::PkgConfig => "pkg-config",
            Self::WebKit => WEBKIT,
            Self::TauriDriver => tauri_driver::PROGRAM,
            Self::EdgeDriver => "msedgedriver",
        }
    }

    pub(super) fn is_met(self, config: &Config) -> bool {
        match self {
            Self::WebKit => webkit_version(config).is_ok(),
            Self::EdgeDriver => runtime::driver(&config.vars).is_ok(),
            _ => which::which_in(self.name(), config.vars.ambient("PATH"), "/").is_ok(),
        }
    }
}

/// On Linux. Elsewhere the webview is the system's own, and Cargo finds the linker off `PATH`.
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
    all(System::HOST, config).into_iter().filter(|need| !need.is_met(config)).collect()
}

fn all(system: System, config: &Config) -> Vec<Need> {
    let is_linux = system == System::Linux;
    let to_build = TO_BUILD.into_iter().filter(|&need| {
        is_linux && prebuilt_by(config).is_none() && (need == Need::Linker || builds_tauri(config))
    });
    let drivers = config.engines().into_iter().flat_map(|engine| drivers(system, config, engine));
    let desktop = Tool::for_a_launch(config.vars.watch.is_some()).map(Need::Tool);
    let mut all = Vec::new();
    for need in to_build.chain(drivers).chain(desktop.into_iter().filter(|_| is_linux)) {
        if !all.contains(&need) {
            all.push(need);
        }
    }
    all
}

/// But for the one that the person has named.
pub(super) fn drivers(system: System, config: &Config, engine: Engine) -> Vec<Need> {
    let is_named = config.vars.webdriver.is_some() && engine == config.file.app.engine;
    let native = match engine.uses_msedgedriver(system) {
        true => Some(Need::EdgeDriver),
        false => engine.spec().driver.map(Need::Tool),
    };
    let front = (engine == Engine::TauriDriver).then_some(Need::TauriDriver);
    let both = native.filter(|_| !is_named).into_iter().chain(front);
    both.filter(|_| engine.runs_on(system)).collect()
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
    Ok(output_of(Command::new(path).args(args).current_dir(&config.dir))?)
}

/// What a program prints if it succeeds.
pub(super) fn output_of(command: &mut Command) -> Result<String, Error> {
    let said = command.stdin(Stdio::null()).output().could_not("start", command.get_program())?;
    if !said.status.success() {
        let output = last_lines(&String::from_utf8_lossy(&said.stderr), 5);
        let name = Path::new(command.get_program()).file_name().into_iter();
        let words: Vec<_> = name.chain(command.get_args()).map(|it| it.to_string_lossy()).collect();
        let program = words.join(" ");
        return Err(ErrorKind::ProgramExited { program, status: said.status, output }.into());
    }
    Ok(String::from_utf8_lossy(&said.stdout).trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn needed(system: System, engine: Engine, driver: Option<&str>) -> String {
        let dir = tempfile::tempdir().unwrap();
        let vars = driver.map(|path| ("NATIVE_E2E_WEBDRIVER".into(), path.into()));
        let mut config = Config::load(dir.path(), vars.into_iter().collect()).unwrap();
        config.file.app.engine = engine;
        names(&all(system, &config))
    }

    #[test]
    fn only_linux_needs_libraries_a_display_and_a_bus() {
        let by_default = |system| needed(system, Engine::default_on(system), None);
        assert_eq!(by_default(System::Windows), "msedgedriver, tauri-driver");
        assert_eq!(by_default(System::MacOs), "");
        #[cfg(target_os = "linux")]
        assert_eq!(
            needed(System::Linux, Engine::TauriDriver, None),
            "cc, pkg-config, webkit2gtk-4.1, WebKitWebDriver, tauri-driver, dbus-daemon, Xvfb, openbox"
        );
    }

    #[test]
    fn nothing_is_installed_for_a_named_driver_or_an_engine_that_cannot_run() {
        assert_eq!(needed(System::Windows, Engine::TauriDriver, Some("own.exe")), "tauri-driver");
        assert_eq!(needed(System::MacOs, Engine::TauriDriver, None), "");
        assert_eq!(needed(System::Windows, Engine::WebKitGtk, None), "");
    }
}
