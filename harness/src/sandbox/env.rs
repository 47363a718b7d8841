//! The environment inside a sandbox: nothing of the person's gets in unless it is named here.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::dirs::SandboxDirs;
use crate::config::Config;
use crate::config::system::System;
use crate::config::vars::Vars;
use crate::desktop::bus;
use crate::os::Environment;
use crate::run::state_dir;

/// What every program gets. A `*` at the end stands for any rest.
const FOR_ALL: &[&str] = &[
    "PATH",
    "USER",
    "LOGNAME",
    "SHELL",
    "TERM",
    "TZ",
    "LANG",
    "LANGUAGE",
    "LC_*",
    "RUST_BACKTRACE",
    // Nix, Guix and self-built WebKits find libraries, modules and fonts only through these.
    "LD_LIBRARY_PATH",
    "GIO_MODULE_DIR",
    "GDK_PIXBUF_MODULE_FILE",
    "FONTCONFIG_FILE",
    "LOCALE_ARCHIVE",
    // An instrumented app counts towards coverage too.
    "LLVM_PROFILE_FILE",
];

/// Without these, Windows programs cannot load Winsock, run a script, or find WebView2.
const FOR_WINDOWS: &[&str] = &[
    "SystemRoot",
    "SystemDrive",
    "windir",
    "ComSpec",
    "PATHEXT",
    "OS",
    "ProgramData",
    "ALLUSERSPROFILE",
    "ProgramFiles*",
    "ProgramW6432",
    "CommonProgram*",
    "PROCESSOR_*",
    "NUMBER_OF_PROCESSORS",
    "COMPUTERNAME",
    "USERNAME",
    "USERDOMAIN",
];

/// `git`, `python3` and `cc` in `/usr/bin` only hand over to the tools that the first two name.
const FOR_MACOS: &[&str] = &["DEVELOPER_DIR", "SDKROOT", "DYLD_FALLBACK_LIBRARY_PATH"];

/// What the test's own code gets besides, for Cargo, nextest, insta and coverage tools.
/// Not `CARGO_*`: that would let `CARGO_REGISTRY_TOKEN` in.
const FOR_THE_BODY: &[&str] = &[
    "CARGO",
    "CARGO_HOME",
    "CARGO_MANIFEST_*",
    "CARGO_PKG_*",
    "CARGO_BIN_EXE_*",
    "CARGO_TARGET_DIR",
    "CARGO_TARGET_TMPDIR",
    "CARGO_LLVM_COV*",
    "OUT_DIR",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "RUST_LIB_BACKTRACE",
    "RUST_MIN_STACK",
    "NEXTEST",
    "NEXTEST_*",
    "INSTA_*",
    "CI",
    "NO_COLOR",
];

/// The variable that Cargo and nextest extend, so that a test finds its dynamic libraries.
fn library_path(system: System) -> &'static str {
    match system {
        System::Linux => "LD_LIBRARY_PATH",
        System::MacOs => "DYLD_FALLBACK_LIBRARY_PATH",
        System::Windows => "PATH",
    }
}

/// Whether this is some provider's variable, in any spelling that the system takes for it.
pub(crate) fn is_secret(system: System, config: &Config, name: &OsStr) -> bool {
    let mut secrets = config.file.provider.values().flat_map(|provider| provider.secrets());
    secrets.any(|secret| system.variable(secret) == system.variable(name))
}

/// The person's variables that `list` names.
fn ambient(system: System, vars: &Vars, list: &[&str]) -> Environment {
    let list: Vec<_> = list.iter().map(|entry| system.variable(entry)).collect();
    let is_listed = |name: &[u8]| {
        list.iter().any(|entry| match entry.as_encoded_bytes() {
            [start @ .., b'*'] => name.starts_with(start),
            entry => name == entry,
        })
    };
    let all = vars.ambient.iter().map(|(name, value)| (system.variable(name), value));
    let listed = all.filter(|(name, _)| is_listed(name.as_encoded_bytes()));
    listed.map(|(name, value)| (name, value.clone())).collect()
}

fn allowed(system: System, config: &Config, list: &[&str]) -> Environment {
    let mut found = ambient(system, &config.vars, list);
    found.retain(|name, _| !is_secret(system, config, name));
    found
}

/// For the app and every other program. `target_dir` is that of the tests, and `provider` is the
/// one that this test was opted in to.
pub(crate) fn for_programs(
    system: System,
    config: &Config,
    target_dir: &Path,
    dirs: &SandboxDirs,
    provider: Option<&str>,
) -> Environment {
    let (language, for_the_system) = match system {
        System::Linux => ("C.UTF-8", &[][..]),
        // macOS 14 and earlier have no `C.UTF-8`.
        System::MacOs => ("en_US.UTF-8", FOR_MACOS),
        System::Windows => ("C.UTF-8", FOR_WINDOWS),
    };
    let mut env = Environment::from([("LANG".into(), language.into())]);
    env.extend(allowed(system, config, &[FOR_ALL, for_the_system].concat()));
    // A library in the tests' target directory is not frozen, and the app's users do not have it.
    restore_library_path(system, &mut env, &config.vars, target_dir);

    let passed: Vec<_> = config.file.env.pass.iter().map(|name| name.0.as_str()).collect();
    env.extend(allowed(system, config, &passed));
    let provider = provider.and_then(|name| config.file.provider.get(name));
    let secrets: Vec<_> = provider.iter().flat_map(|provider| provider.secrets()).collect();
    let secrets = ambient(system, &config.vars, &secrets);
    env.extend(secrets.clone());

    // After what is passed, so that naming `HOME` there cannot bring the person's own back.
    env.extend(folders(system, dirs).into_iter().map(|(name, dir)| (name.into(), dir.into())));
    if system == System::Linux {
        env.extend(linux_desktop(config, dirs).map(|(name, value)| (name.into(), value)));
        // Software GL compiles the same shaders in every new home, which was a quarter of a launch.
        // They are stored by the hash of their source, so no test can tell who compiled them.
        env.insert("MESA_SHADER_CACHE_DIR".into(), state_dir(target_dir).join("shaders").into());
    }

    // Other tests may be set a dummy in place of a provider's key.
    let settings = config.file.env.set.iter().chain(provider.iter().flat_map(|it| &it.set));
    let settings = settings
        .map(|(name, value)| (system.variable(&name.0), dirs.expand(value, &config.root).into()));
    env.extend(settings.filter(|(name, _)| !secrets.contains_key(name)));
    // From the start, so that a fake program reaches an app that already runs. With no `PATH`,
    // programs would have searched the usual folders.
    let usual = if system == System::Windows { "" } else { "/usr/bin:/bin" };
    let rest = env.remove(OsStr::new("PATH")).unwrap_or_else(|| usual.into());
    let rest = std::env::split_paths(&rest).filter(|_| !rest.is_empty());
    let path = std::env::join_paths(std::iter::once(dirs.bin()).chain(rest));
    env.insert("PATH".into(), path.expect("a sandbox's root has no separator in it"));
    env
}

/// The variables that lead programs to the test's folders.
fn folders(system: System, dirs: &SandboxDirs) -> Vec<(&'static str, PathBuf)> {
    let in_home = |path: &str| path.split('/').fold(dirs.home.clone(), |dir, it| dir.join(it));
    // Git, and much else that came from Unix, takes `HOME` on Windows too.
    let mut folders = vec![("HOME", dirs.home.clone())];
    // tmux ignores `TMPDIR`, and would join the person's own server.
    let unix = [("TMPDIR", dirs.temp()), ("TMUX_TMPDIR", dirs.runtime())];
    match system {
        System::Linux => {
            folders.extend(unix);
            folders.extend([
                ("XDG_CONFIG_HOME", in_home(".config")),
                ("XDG_CACHE_HOME", in_home(".cache")),
                ("XDG_DATA_HOME", in_home(".local/share")),
                ("XDG_STATE_HOME", in_home(".local/state")),
                ("XDG_BIN_HOME", in_home(".local/bin")),
                ("XDG_RUNTIME_DIR", dirs.runtime()),
            ]);
        }
        System::MacOs => {
            folders.extend(unix);
            // Foundation asks this, then the user database, and only then `HOME`. WebKit has its
            // folders from Foundation.
            folders.push(("CFFIXED_USER_HOME", dirs.home.clone()));
        }
        System::Windows => folders.extend([
            ("USERPROFILE", dirs.home.clone()),
            ("APPDATA", in_home("AppData/Roaming")),
            ("LOCALAPPDATA", in_home("AppData/Local")),
            // In the home, because an app that we build has its own folders below it.
            ("TEMP", in_home("AppData/Local/Temp")),
            ("TMP", in_home("AppData/Local/Temp")),
            // Codex asks Windows for the profile, and would find the person's own login.
            ("CODEX_HOME", in_home(".codex")),
            // For a second instance, and for an engine that makes no profile of its own.
            ("WEBVIEW2_USER_DATA_FOLDER", in_home(".webview2-shared")),
        ]),
    }
    folders
}

fn linux_desktop(config: &Config, dirs: &SandboxDirs) -> [(&'static str, OsString); 7] {
    [
        ("XDG_DATA_DIRS", system_dirs(config, "XDG_DATA_DIRS", "/usr/local/share:/usr/share")),
        ("XDG_CONFIG_DIRS", system_dirs(config, "XDG_CONFIG_DIRS", "/etc/xdg")),
        // Set before the bus exists: with no address, D-Bus clients go and find or start another.
        ("DBUS_SESSION_BUS_ADDRESS", bus::address(&dirs.runtime()).into()),
        // GTK describes its dialogs and menus to us here. We read pages by script, so WebKit need not.
        ("AT_SPI_BUS_ADDRESS", bus::address(&dirs.runtime()).into()),
        ("WEBKIT_A11Y_BUS_ADDRESS", "".into()),
        // Our bus starts no services, so GTK must not wait for dconf or gvfs.
        ("GSETTINGS_BACKEND", "keyfile".into()),
        ("GIO_USE_VFS", "local".into()),
    ]
}

/// For the process that runs the test's function.
pub(crate) fn for_body(system: System, config: &Config, programs: &Environment) -> Environment {
    let mut env = allowed(system, config, FOR_THE_BODY);
    env.extend(programs.clone());
    for (name, libraries) in allowed(system, config, &[library_path(system)]) {
        // Where that is `PATH`, the test's fake programs stay first.
        let fakes = programs.get(&name).filter(|_| system == System::Windows);
        let first = fakes.and_then(|path| std::env::split_paths(path).next());
        let both = std::env::join_paths(first.into_iter().chain(std::env::split_paths(&libraries)));
        env.insert(name, both.unwrap_or(libraries));
    }
    env
}

/// Takes out of the library path what Cargo, rustup and nextest have put there for the tests.
pub(crate) fn restore_library_path(
    system: System,
    env: &mut Environment,
    vars: &Vars,
    target_dir: &Path,
) {
    let name = library_path(system);
    let Some(path) = env.remove(OsStr::new(name)) else { return };
    let is_added = |dir: &Path| {
        dir.starts_with(target_dir)
            || dir.iter().any(|part| part == "rustlib")
            || vars.ambient("RUSTUP_HOME").is_some_and(|home| dir.starts_with(home))
    };
    let own = std::env::join_paths(std::env::split_paths(&path).filter(|dir| !is_added(dir)));
    env.extend(own.ok().filter(|own| !own.is_empty()).map(|own| (name.into(), own)));
}

/// A search path without the entries in the person's home, such as Flatpak's exports.
fn system_dirs(config: &Config, name: &str, default: &str) -> OsString {
    let home = config.vars.ambient("HOME").map(Path::new).filter(|home| home.parent().is_some());
    let dirs = std::env::split_paths(config.vars.ambient(name).unwrap_or_default())
        .filter(|dir| dir.is_absolute() && !home.is_some_and(|home| dir.starts_with(home)));
    std::env::join_paths(dirs)
        .ok()
        .filter(|dirs| !dirs.is_empty())
        .unwrap_or_else(|| default.into())
}

#[cfg(test)]
mod tests;
