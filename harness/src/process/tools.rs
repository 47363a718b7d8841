//! The programs that a sandbox and its engine run.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tool {
    pub program: &'static str,
    /// The Debian and Ubuntu package that has it.
    pub package: &'static str,
}

impl Tool {
    pub(crate) const BUS: Self = Self { program: "dbus-daemon", package: "dbus" };
    pub(crate) const HIDDEN_DISPLAY: Self = Self { program: "Xvfb", package: "xvfb" };
    pub(crate) const VISIBLE_DISPLAY: Self = Self { program: "Xephyr", package: "xserver-xephyr" };
    pub(crate) const WINDOW_MANAGER: Self = Self { program: "openbox", package: "openbox" };
    pub(crate) const WEBKIT_DRIVER: Self =
        Self { program: "WebKitWebDriver", package: "webkit2gtk-driver" };
    pub(crate) const CHROMIUM_DRIVER: Self =
        Self { program: "chromedriver", package: "chromium-driver" };
    pub(crate) const LOCALE: Self = Self { program: "locale", package: "libc-bin" };
    pub(crate) const LOCALE_COMPILER: Self = Self { program: "localedef", package: "libc-bin" };

    pub(crate) const CHROMIUM: Self = Self { program: "chromium", package: "chromium" };
    pub(crate) const FIREFOX: Self = Self { program: "firefox", package: "firefox-esr" };
    pub(crate) const WEBKIT_BROWSER: Self =
        Self { program: "MiniBrowser", package: "webkit2gtk-driver" };

    /// What a sandbox runs before it can start an app.
    pub(crate) fn for_a_launch(visible: bool) -> [Self; 3] {
        let display = if visible { Self::VISIBLE_DISPLAY } else { Self::HIDDEN_DISPLAY };
        [Self::BUS, display, Self::WINDOW_MANAGER]
    }

    pub(crate) fn find(self, path: Option<&OsStr>) -> Result<PathBuf, Error> {
        let fix =
            format!("install it; on Debian and Ubuntu: sudo apt-get install {}", self.package);
        find_program(self.program.as_ref(), path, Path::new("/"), &fix)
    }
}

/// Looks `program` up as a shell in `cwd` would.
pub(crate) fn find_program(
    program: &OsStr,
    path: Option<&OsStr>,
    cwd: &Path,
    fix: &str,
) -> Result<PathBuf, Error> {
    which::which_in(program, path, cwd).map_err(|_| {
        ErrorKind::MissingProgram { program: program.display().to_string(), fix: fix.to_owned() }
            .into()
    })
}
