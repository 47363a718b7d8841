//! Refuses to start a program whose data would land in the person's real profile.
//!
//! On Linux the environment moves everything. Windows names a profile's folders itself, and on macOS
//! the cookies of WebKit's default store are written by a service that launchd starts.

pub(crate) mod single_instance;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::dirs::{SandboxDirs, units};
use crate::config::file;
use crate::config::system::System;
use crate::error::{Error, ErrorKind};
use crate::paths::stays_inside;

/// `GetTempPath` gives no more than this, with the separator that it adds.
const LONGEST_WINDOWS_TEMP: usize = 259;

const WEBVIEW2_FOLDER: &str = "WEBVIEW2_USER_DATA_FOLDER";

/// What a build did for the data that no variable moves.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Confinement {
    /// It was built elsewhere, is no Tauri app, or needs nothing.
    #[default]
    Untried,
    /// Our change to Tauri's configuration was found in the executable.
    Holds,
    /// It was asked for, and is not in the executable.
    Lost,
    /// This version has no `appDirectoriesOverride`.
    OldTauri(String),
    /// The configuration has no window to change.
    NoWindows,
    /// This file of the app makes webviews that the configuration does not describe.
    OwnWebviews(String),
}

impl Confinement {
    pub(crate) fn is_untried(&self) -> bool {
        *self == Self::Untried
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Program<'a> {
    App(&'a Confinement),
    Cli,
}

/// `command` has all the variables that the program will get.
pub(crate) fn check(
    system: System,
    program: Program,
    app: &file::App,
    command: &Command,
    dirs: &SandboxDirs,
) -> Result<(), Error> {
    let moved = |name: &str| folder_of_the_test(system, name, command, dirs);
    let has_own_home = app.home_variable.as_ref().map(|name| moved(&name.0)).transpose()?.is_some();
    let refuse = |problem: String, fix: String| Err(ErrorKind::NotIsolated { problem, fix }.into());
    let declare = "name the variable that moves all its data as `[app] home-variable`, and give \
                   that a folder in `{home}` under `[env] set`";
    // A Chromium shell is given its profile's folder, below `HOME`, as a switch.
    let has_a_profile = app.engine.runs_packaged_apps();
    match (system, program) {
        (System::Linux, _) => Ok(()),
        (System::Windows, Program::App(Confinement::Holds)) => {
            // WebView2 prefers this to the folder that the override gives it.
            if value_of(system, WEBVIEW2_FOLDER, command).is_some() {
                moved(WEBVIEW2_FOLDER)?;
            }
            // The override starts at `$TEMP`, for which Windows asks this variable first.
            let length = units(moved("TMP")?);
            if length <= LONGEST_WINDOWS_TEMP {
                return Ok(());
            }
            refuse(
                format!("TMP has {length} characters, and Windows takes {LONGEST_WINDOWS_TEMP}"),
                "give the test a shorter home".into(),
            )
        }
        (System::Windows, Program::App(_)) if has_a_profile => moved("HOME").map(drop),
        (System::Windows, Program::Cli) if has_own_home => Ok(()),
        // The app's own variable does not move its web storage.
        (System::Windows, Program::App(_)) if has_own_home => moved(WEBVIEW2_FOLDER).map(drop),
        (System::Windows, Program::App(built)) => {
            let (cause, fix) = explain(built);
            refuse(
                format!("on Windows no variable moves an app's data folders, and {cause}"),
                format!("{fix}; or {declare}"),
            )
        }
        (System::Windows, Program::Cli) => refuse(
            "on Windows no variable moves the folders in which the CLI may keep data".into(),
            declare.into(),
        ),
        (System::MacOs, _) => {
            moved("HOME").and(moved("CFFIXED_USER_HOME"))?;
            let Program::App(built) = program else { return Ok(()) };
            if *built == Confinement::Holds || app.own_data_store || has_a_profile {
                return Ok(());
            }
            let (cause, fix) = explain(built);
            refuse(
                format!("on macOS no variable is known to move a webview's cookies, and {cause}"),
                format!(
                    "{fix}; or give every webview `incognito` or a data store identifier in the \
                     app's code, and set `[app] own-data-store = true`"
                ),
            )
        }
    }
}

/// Where only WebView2's variable keeps web storage from the real profile, it must be obeyed.
/// `tauri-driver` has a closer check of its own.
pub(crate) fn check_elevated(
    system: System,
    program: Program,
    engine: file::Engine,
    is_elevated: bool,
) -> Result<(), Error> {
    let rests_on_it = matches!(program, Program::App(built) if *built != Confinement::Holds)
        && !(engine.runs_packaged_apps() || engine == file::Engine::TauriDriver);
    if system == System::Windows && is_elevated && rests_on_it {
        return Err(ErrorKind::Elevated { runtime: "of an unknown version".into() }.into());
    }
    Ok(())
}

fn explain(built: &Confinement) -> (String, &'static str) {
    match built {
        Confinement::OldTauri(version) => (
            format!("Tauri {version} has no `appDirectoriesOverride`"),
            "update to Tauri 2.12 or later",
        ),
        Confinement::NoWindows => (
            "Tauri's configuration has no window to make `incognito`".into(),
            "declare the app's windows in `app.windows`",
        ),
        Confinement::OwnWebviews(file) => (
            format!("the app's {file} makes webviews that the build cannot make `incognito`"),
            "declare all of the app's windows in `app.windows`",
        ),
        Confinement::Lost => (
            "the build did not take the settings that native-e2e gave it in TAURI_CONFIG".into(),
            "have `[build] command` leave that variable as it is",
        ),
        Confinement::Untried | Confinement::Holds => (
            "this is not a Tauri app that native-e2e built".into(),
            "let the tests build it, or make it with `native-e2e freeze`",
        ),
    }
}

fn value_of<'a>(system: System, name: &str, command: &'a Command) -> Option<&'a OsStr> {
    let is_it = |other: &OsStr| system.variable(other) == system.variable(name);
    command.get_envs().find(|(other, _)| is_it(other)).and_then(|(_, value)| value)
}

/// The variable's value, if that is in the test's folders.
fn folder_of_the_test<'a>(
    system: System,
    name: &str,
    command: &'a Command,
    dirs: &SandboxDirs,
) -> Result<&'a Path, Error> {
    let is_in = |path: &Path, top: &Path| path.strip_prefix(top).is_ok_and(stays_inside);
    let problem = match value_of(system, name, command).map(Path::new) {
        Some(path) if is_in(path, &dirs.home) || is_in(path, &dirs.root) => return Ok(path),
        Some(path) => format!("{name} is {path:?}, which is outside the test's home"),
        None => format!("{name} is not set"),
    };
    let fix = format!("point {name} at a folder in `{{home}}` or `t.home()`");
    Err(ErrorKind::NotIsolated { problem, fix }.into())
}

#[cfg(test)]
mod tests {
    use super::Confinement::{Holds, Lost, NoWindows, OldTauri, Untried};
    use super::Program::{App, Cli};
    use super::System::{Linux, MacOs, Windows};
    use super::*;

    const OWN_HOME: &str = "home-variable = 'DESK_HOME'";

    /// The refusal, or nothing.
    fn said(system: System, program: Program, settings: &str, env: &[(&str, &str)]) -> String {
        let dirs = SandboxDirs { root: "/w".into(), home: "/kept/home".into() };
        let mut command = Command::new("app");
        command.envs(
            ["HOME", "CFFIXED_USER_HOME", "TMP", WEBVIEW2_FOLDER].map(|name| (name, &dirs.home)),
        );
        command.envs(env.iter().copied());
        let checked = check(system, program, &toml::from_str(settings).unwrap(), &command, &dirs);
        checked.err().map(|error| error.to_string()).unwrap_or_default()
    }

    #[test]
    fn off_linux_only_an_app_that_our_build_confined_starts() {
        for system in [Linux, MacOs, Windows] {
            assert_eq!(said(system, App(&Holds), "", &[]), "");
            assert_eq!(said(system, App(&Untried), "engine = 'chromium'", &[]), "");
        }
        assert_eq!(said(Linux, App(&Untried), "", &[]), "");
        for (system, built, wanted) in [
            (Windows, Untried, "native-e2e freeze"),
            (Windows, OldTauri("2.11.5".into()), "Tauri 2.11.5 has no"),
            (Windows, Lost, "TAURI_CONFIG"),
            (MacOs, Untried, "own-data-store"),
            (MacOs, NoWindows, "app.windows"),
            (MacOs, Lost, "TAURI_CONFIG"),
        ] {
            let message = said(system, App(&built), "", &[]);
            assert!(message.contains("real profile") && message.contains(wanted), "{message}");
        }
    }

    #[test]
    fn each_declaration_counts_only_for_what_it_can_move() {
        let (set, store) = ([("DESK_HOME", "/kept/home/desk")], "own-data-store = true");
        assert_eq!(said(Windows, App(&Untried), OWN_HOME, &set), "");
        assert_eq!(said(MacOs, App(&Untried), store, &[]), "");
        assert!(said(MacOs, App(&Untried), OWN_HOME, &set).contains("cookies"));
        assert!(said(Windows, App(&Untried), store, &set).contains("home-variable"));
    }

    #[test]
    fn an_elevated_app_needs_our_build_on_windows_alone() {
        let starts = |system, built, is_elevated| {
            check_elevated(system, App(built), file::Engine::Channel, is_elevated).is_ok()
        };
        assert!(!starts(Windows, &Untried, true));
        assert!(starts(Windows, &Holds, true) && starts(Windows, &Untried, false));
        assert!(starts(Linux, &Untried, true));
    }

    #[test]
    fn a_cli_needs_its_own_variable_on_windows_alone() {
        assert_eq!(said(Linux, Cli, "", &[]) + &said(MacOs, Cli, "", &[]), "");
        assert!(said(Windows, Cli, "", &[]).contains("home-variable"));
        assert_eq!(said(Windows, Cli, OWN_HOME, &[("Desk_Home", "/w/tmp/desk")]), "");
        let other_name = said(MacOs, Cli, OWN_HOME, &[("Desk_Home", "/w/tmp/desk")]);
        assert!(other_name.contains("DESK_HOME is not set"));
    }

    #[test]
    fn the_variables_that_the_proof_rests_on_must_stay_in_the_home() {
        for (system, name) in [
            (Windows, "TMP"),
            (Windows, WEBVIEW2_FOLDER),
            (MacOs, "HOME"),
            (MacOs, "CFFIXED_USER_HOME"),
        ] {
            let message = said(system, App(&Holds), "", &[(name, "/Users/ada")]);
            assert!(message.contains(&format!("{name} is \"/Users/ada\"")), "{message}");
        }
        let strayed = [("DESK_HOME", "/w/desk"), (WEBVIEW2_FOLDER, "/Users/ada")];
        assert!(said(Windows, App(&Untried), OWN_HOME, &strayed).contains(WEBVIEW2_FOLDER));
        let shell = said(Windows, App(&Untried), "engine = 'chromium'", &[("HOME", "/Users/ada")]);
        assert!(shell.contains("HOME is \"/Users/ada\""), "{shell}");
        let long = format!("/w/{}", "x".repeat(257));
        assert_eq!(said(Windows, App(&Holds), "", &[("TMP", &long[..259])]), "");
        assert!(said(Windows, App(&Holds), "", &[("TMP", &long)]).contains("260 characters"));
    }

    // To Windows, a path that starts with two slashes is a share's.
    #[cfg(unix)]
    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_home_variable_leads_inside_or_is_refused(path in r"(/w|/w2|/|\.|\.\.|a){0,6}") {
            let parts: Vec<_> = path.split('/').filter(|part| !["", "."].contains(part)).collect();
            let stays = path.starts_with('/') && parts.first() == Some(&"w") && !parts.contains(&"..");
            proptest::prop_assert_eq!(said(Windows, Cli, OWN_HOME, &[("DESK_HOME", &path)]).is_empty(), stays);
        }
    }
}
