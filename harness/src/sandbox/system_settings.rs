//! What a Linux desktop tells an app about its colours, language, time zone and scale.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::Sandbox;
use crate::desktop::service::Host;
use crate::error::{Error, IoContext, excerpt};
use crate::os;
use crate::process::tools::Tool;
use crate::wait::Deadline;

/// The display's memory grows with its square.
const LARGEST_SCALE: u32 = 3;

const ZONES: &str = "/usr/share/zoneinfo";

/// The data of `C.UTF-8`, the locale that has no language.
const NEUTRAL: &str = "/usr/lib/locale/C.utf8";
const ENGLISH: &str = "en_US.UTF-8";

/// What is `None` stays as the sandbox has it.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct SystemSettings {
    pub is_dark: bool,
    /// As in `de-DE`.
    pub locale: Option<String>,
    pub timezone: Option<String>,
    pub scale: Option<u32>,
}

impl SystemSettings {
    /// Each of these would otherwise be taken for a default, with no word.
    pub(crate) fn check(&self) -> Result<(), Error> {
        if let Some(tag) = self.locale.as_deref().filter(|tag| !is_a_locale(tag)) {
            let problem = format_args!("{:?} is not a language with a region", excerpt(tag));
            return Err(Error::misuse(problem, "write it like de-DE"));
        }
        if let Some(name) = self.timezone.as_deref().filter(|name| !is_a_zone(name)) {
            let problem = format_args!("{ZONES} has no time zone {:?}", excerpt(name));
            let fix = "write it like Asia/Tokyo; the zones are in the package `tzdata`";
            return Err(Error::misuse(problem, fix));
        }
        match self.scale.filter(|scale| !(1..=LARGEST_SCALE).contains(scale)) {
            Some(scale) => Err(Error::misuse(
                format_args!("the scale cannot be {scale}"),
                format_args!("give one from 1 to {LARGEST_SCALE}"),
            )),
            None => Ok(()),
        }
    }

    /// Makes the files that the [variables](Self::variables) lead to.
    pub(super) async fn provide(&self, sandbox: &Sandbox, deadline: Deadline) -> Result<(), Error> {
        // Not `GTK_THEME`, with which an app could no longer choose for itself.
        let settings = format!(
            "[Settings]\ngtk-theme-name=Adwaita\ngtk-application-prefer-dark-theme={}\n",
            self.is_dark
        );
        let folder = self.theme(sandbox).join("gtk-3.0");
        if !folder.exists() {
            fs::create_dir_all(&folder)
                .and_then(|()| fs::write(folder.join("settings.ini"), settings))
                .could_not("write in", &folder)?;
        }
        match self.language() {
            Some(language) => provide_locale(sandbox, &language, deadline).await,
            None => Ok(()),
        }
    }

    pub(crate) fn variables(&self, sandbox: &Sandbox) -> Vec<(&'static str, OsString)> {
        let mut variables = Vec::new();
        if let Some(others) = sandbox.variable("XDG_CONFIG_DIRS") {
            // The first of these should count most, but in GTK 3 the last does.
            let theme = self.theme(sandbox);
            let all = [theme.as_os_str(), others, theme.as_os_str()];
            variables.push(("XDG_CONFIG_DIRS", all.join(":".as_ref())));
        }
        if let Some(language) = self.language() {
            let name = format!("{language}.UTF-8");
            if locales(sandbox).join(&name).exists() {
                variables.push(("LOCPATH", locales(sandbox).into()));
            }
            variables.extend(["LANG", "LC_ALL"].map(|variable| (variable, name.clone().into())));
            variables.push(("LANGUAGE", language.into()));
        }
        variables.extend(self.timezone.iter().map(|name| ("TZ", name.into())));
        variables.extend(self.scale.map(|scale| ("GDK_SCALE", scale.to_string().into())));
        variables
    }

    fn theme(&self, sandbox: &Sandbox) -> PathBuf {
        sandbox.dirs.runtime().join(if self.is_dark { "dark" } else { "light" })
    }

    /// As in `de_DE`.
    fn language(&self) -> Option<String> {
        self.locale.as_ref().map(|tag| tag.replace('-', "_"))
    }
}

pub(crate) fn is_about_the_locale(variable: &OsStr) -> bool {
    variable == "LANG" || variable == "LOCPATH" || variable.as_encoded_bytes().starts_with(b"LC_")
}

/// Under `C.UTF-8`, WebKitGTK tells pages that their language is `C`, which makes `Intl` throw. A link
/// gives the same data an English name, and takes none of the time that compiling a locale does.
pub(crate) fn name_a_language(sandbox: &Sandbox, command: &mut Command) -> Result<(), Error> {
    let (names, values): (Vec<_>, Vec<_>) = command
        .get_envs()
        .filter(|(name, _)| is_about_the_locale(name))
        .filter_map(|(name, value)| Some((name.to_owned(), value.filter(|it| !it.is_empty())?)))
        .unzip();
    // `LOCPATH` hides the system's archive, which any other locale may need.
    let is_neutral =
        |value: &&OsStr| ["C.UTF-8", "C.utf8"].iter().any(|it| value.eq_ignore_ascii_case(it));
    if names.is_empty() || !values.iter().all(is_neutral) || !Path::new(NEUTRAL).is_dir() {
        return Ok(());
    }
    let folder = sandbox.dirs.runtime().join("neutral-locale");
    match fs::create_dir_all(&folder)
        .and_then(|()| os::symlink(NEUTRAL.as_ref(), &folder.join(ENGLISH)))
    {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        linked => linked.could_not("write in", &folder)?,
    }
    command.envs(names.into_iter().map(|name| (name, ENGLISH))).env("LOCPATH", folder);
    Ok(())
}

fn is_a_locale(tag: &str) -> bool {
    tag.split_once('-').is_some_and(|(language, region)| {
        (2..=3).contains(&language.len())
            && language.bytes().all(|it| it.is_ascii_lowercase())
            && region.len() == 2
            && region.bytes().all(|it| it.is_ascii_uppercase())
    })
}

fn is_a_zone(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/_+-".contains(c);
    name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(is_plain)
        && fs::read(Path::new(ZONES).join(name)).is_ok_and(|zone| zone.starts_with(b"TZif"))
}

fn locales(sandbox: &Sandbox) -> PathBuf {
    sandbox.dirs.runtime().join("locales")
}

/// GTK and WebKit take their language from the C library, which knows only compiled locales.
async fn provide_locale(
    sandbox: &Sandbox,
    language: &str,
    deadline: Deadline,
) -> Result<(), Error> {
    let (folder, name) = (locales(sandbox), format!("{language}.UTF-8"));
    let run = async |tool: Tool, args: &[&str]| {
        let mut command = sandbox.service(tool)?;
        command.args(args).current_dir(&folder).env("LANG", "C");
        command.envs(sandbox.variable("LOCALE_ARCHIVE").map(|path| ("LOCALE_ARCHIVE", path)));
        let child = sandbox.spawn(tool.program, command)?;
        let _if_abandoned = child.kill_on_drop();
        let silence = format!("`{}` still runs", tool.program);
        let status = deadline.limit(&silence, async { Ok(child.exited().await) }).await?;
        Ok::<_, Error>((status.success(), child.output()))
    };
    if folder.join(&name).exists() {
        return Ok(());
    }
    fs::create_dir_all(&folder).could_not("create", &folder)?;
    let (_, installed) = run(Tool::LOCALE, &["-a"]).await?;
    if installed.lines().any(|line| line.strip_suffix(".utf8") == Some(language)) {
        return Ok(());
    }
    // A name with a slash is a folder to write, and not an entry in the system's archive.
    let unfinished = tempfile::tempdir_in(&folder).could_not("write in", &folder)?;
    let target = unfinished.path().join(&name);
    let (is_made, said) =
        run(Tool::LOCALE_COMPILER, &["-i", language, "-f", "UTF-8", &target.to_string_lossy()])
            .await?;
    if !is_made {
        let said = excerpt(said.lines().last().unwrap_or_default());
        let problem =
            format!("this system has no locale {language}, and could not compile it: {said}");
        let fix = "check the name, and install the locales' sources; on Debian and Ubuntu: sudo apt-get install locales";
        return Err(Error::misuse(problem, fix));
    }
    // Another launch of this test may have been faster.
    let placed = fs::rename(&target, folder.join(&name));
    placed
        .or_else(|error| if folder.join(&name).exists() { Ok(()) } else { Err(error) })
        .could_not("write in", &folder)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_name_that_passes_leads_out_or_is_a_switch(name in r"(\.\./|/|-|_|de|DE|UTC|etc/localtime){0,4}") {
            prop_assert_eq!(is_a_locale(&name), name == "de-DE");
            prop_assert!(!is_a_zone(&name) || name == "UTC");
        }
    }
}
