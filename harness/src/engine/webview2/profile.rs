//! The folder that WebView2 keeps web storage in: a new one for each launch, and never the person's.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::command_line::Switches;
use crate::engine::tauri_driver::stand_in::Settings;
use crate::error::{Error, ErrorKind};
use crate::sandbox::dirs::create_numbered;

/// It overrides the folder that the app asks for.
const FOLDER: &str = "WEBVIEW2_USER_DATA_FOLDER";

const ARGUMENTS: &str = "WEBVIEW2_ADDITIONAL_BROWSER_ARGUMENTS";

pub(in crate::engine) struct Profile(String);

impl Profile {
    /// A browser that is still on its way out would take an app that came back to its profile
    /// for its own, and open no new port.
    pub(in crate::engine) fn fresh(home: &Path) -> Result<Self, Error> {
        Ok(Self(plain(&create_numbered(home, ".webview2")?.to_string_lossy())))
    }

    pub(in crate::engine) fn folder(&self) -> &str {
        &self.0
    }

    pub(in crate::engine) fn variable(&self) -> (&'static str, OsString) {
        (FOLDER, self.0.clone().into())
    }

    /// Gives `app` the driver's settings, unless they would take it to another profile.
    pub(in crate::engine) fn apply(
        &self,
        settings: &Settings,
        app: &mut Command,
    ) -> Result<(), Error> {
        self.holding(settings.get(FOLDER).map(String::as_str))?;
        for (name, drivers) in settings {
            let own = app.get_envs().find(|(own, _)| own.eq_ignore_ascii_case(name));
            let value = match (name.as_str(), own.and_then(|(_, value)| value)) {
                (FOLDER, _) | (_, None) => drivers.clone(),
                // The driver's come last, and so count where both have a switch.
                (ARGUMENTS, Some(own)) => format!("{} {drivers}", own.display()),
                (_, Some(_)) => continue,
            };
            app.env(name, value);
        }
        Ok(())
    }

    /// The folder that a browser process really uses, if that is in this profile.
    pub(super) fn check<'a>(&self, browser: &'a Switches) -> Result<&'a str, Error> {
        self.holding(browser.value("user-data-dir"))
    }

    fn holding<'a>(&self, found: Option<&'a str>) -> Result<&'a str, Error> {
        found.filter(|found| is_within(found, &self.0)).ok_or_else(|| {
            let found = found.unwrap_or("its default").to_owned();
            ErrorKind::WrongProfile { expected: self.0.clone(), found }.into()
        })
    }
}

/// A Windows path without the prefix that `canonicalize` gives it, which many programs do not read.
pub(crate) fn plain(path: &str) -> String {
    match path.strip_prefix(r"\\?\") {
        Some(rest) => rest.strip_prefix(r"UNC\").map_or(rest.into(), |share| format!(r"\\{share}")),
        None => path.into(),
    }
}

/// By the text of two Windows paths. Another name for the same folder is refused.
fn is_within(path: &str, folder: &str) -> bool {
    let [path, folder] = [path, folder].map(|it| plain(it).replace('/', r"\").to_ascii_lowercase());
    // Windows drops the dots and spaces at the end of a name.
    let goes_down = |name: &str| !name.trim_end_matches(['.', ' ']).is_empty();
    let below = path.trim_end_matches('\\').strip_prefix(&folder);
    below.is_some_and(|below| {
        below.is_empty() || below.strip_prefix('\\').is_some_and(|it| it.split('\\').all(goes_down))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const OURS: &str = r"C:\Users\Zoë B\home\.webview2";

    fn check(switches: &str) -> Result<String, String> {
        let switches = Switches::of(&format!(r#""C:\Edge Web\msedgewebview2.exe" {switches}"#));
        Profile(OURS.into()).check(&switches).map(Into::into).map_err(|error| error.to_string())
    }

    #[test]
    fn a_browser_passes_only_if_its_last_folder_is_in_the_profile() {
        for folder in [
            format!(r"{OURS}\EBWebView"),
            format!(r"\\?\{OURS}\EBWebView"),
            OURS.replace('\\', "/").replace("C:", "c:") + "/",
        ] {
            assert_eq!(check(&format!(r#"--user-data-dir="{folder}" --lang=en"#)), Ok(folder));
        }
        let real = r"C:\Users\Zoe\AppData\Local\app\EBWebView";
        let message = check(&format!(r#"--user-data-dir="{OURS}" /User-Data-Dir={real}"#));
        let message = message.unwrap_err();
        assert!(message.contains(real) && message.contains(OURS), "{message}");
        assert!(check("--lang=en").unwrap_err().contains("its default"));
        for rest in [r"-2\EBWebView", r"\..\x", r"\a\.. \.. \x"] {
            assert!(check(&format!(r#"--user-data-dir="{OURS}{rest}""#)).is_err(), "{rest}");
        }
    }

    #[test]
    fn each_launch_gets_an_empty_folder_of_its_own() {
        let home = tempfile::tempdir().unwrap();
        let [first, second] = [(); 2].map(|()| Profile::fresh(home.path()).unwrap());
        assert!(!is_within(second.folder(), first.folder()));
        assert_eq!(Path::new(second.folder()).parent(), Some(home.path()));
        assert_eq!(std::fs::read_dir(second.folder()).unwrap().count(), 0);
    }

    #[test]
    fn the_app_gets_the_drivers_settings_only_if_they_name_the_profile() {
        let apply = |folder: &str| {
            let mut app = Command::new("app");
            app.env(FOLDER, r"C:\elsewhere").env(ARGUMENTS, "--lang=de");
            let settings = [(FOLDER, folder), (ARGUMENTS, "--remote-debugging-port=0")];
            let settings = settings.map(|(name, value)| (name.into(), value.into())).into();
            Profile(OURS.into()).apply(&settings, &mut app).ok()?;
            app.get_envs()
                .map(|(_, value)| Some(value?.to_str()?.to_owned()))
                .collect::<Option<Vec<_>>>()
        };
        assert_eq!(
            apply(OURS),
            Some(vec!["--lang=de --remote-debugging-port=0".into(), OURS.into()])
        );
        assert_eq!(apply(r"C:\Temp\scoped_dir1"), None);
    }

    #[test]
    fn a_share_loses_its_prefix_too() {
        assert_eq!(plain(r"\\?\UNC\host\share\a"), r"\\host\share\a");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_path_that_passes_leads_out(rest in r"(\\|/|\.\.|\.| |a){0,8}") {
            if is_within(&format!("{OURS}{rest}"), OURS) {
                prop_assert!(rest.is_empty() || rest.starts_with(['\\', '/']));
                prop_assert!(rest.split(['\\', '/']).all(|name| name.trim_end() != ".."));
            }
        }
    }
}
