//! The commands that install something on this system.

use std::fs;

use super::needs::{self, Need};
use super::shell_word;
use crate::config::system::System;
use crate::engine::tauri_driver;
use crate::os;
use crate::process::tools::Tool;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Family {
    Debian,
    Fedora,
    Arch,
    Suse,
}

/// Commands, to be run in order.
pub(super) struct Install(pub Vec<Vec<String>>);

impl Install {
    /// `None` if there is no command for any of them.
    pub(super) fn here(missing: &[Need]) -> Option<Self> {
        let read = |path| fs::read_to_string(path).ok();
        let release = read("/etc/os-release").or_else(|| read("/usr/lib/os-release"));
        let family = Family::of(&release.unwrap_or_default());
        Self::with(family.filter(|_| System::HOST == System::Linux), missing, os::is_root())
    }

    fn with(family: Option<Family>, missing: &[Need], is_root: bool) -> Option<Self> {
        let mut commands = family.map_or(Vec::new(), |family| family.install(missing, is_root));
        // After the linker, which it needs.
        if missing.contains(&Need::TauriDriver) {
            commands.push(tauri_driver::INSTALL.map(String::from).into());
        }
        (!commands.is_empty()).then_some(Self(commands))
    }

    pub(super) fn line(&self) -> String {
        let line = |words: &Vec<String>| {
            words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
        };
        self.0.iter().map(line).collect::<Vec<_>>().join(" && ")
    }
}

/// Whether `setup` has a way to get it here.
pub(super) fn can_be_set_up(need: Need) -> bool {
    need == Need::EdgeDriver || Install::here(&[need]).is_some()
}

impl Family {
    /// By the system's own name, and then by those that it says it is like.
    fn of(os_release: &str) -> Option<Self> {
        let field = |key| os_release.lines().find_map(|line| line.trim().strip_prefix(key));
        let values = ["ID=", "ID_LIKE="].into_iter().filter_map(field);
        values.flat_map(|value| value.split([' ', '"', '\''])).find_map(|id| match id {
            "debian" | "ubuntu" => Some(Self::Debian),
            "fedora" => Some(Self::Fedora),
            "arch" => Some(Self::Arch),
            "suse" | "opensuse" => Some(Self::Suse),
            _ => None,
        })
    }

    fn install(self, missing: &[Need], is_root: bool) -> Vec<Vec<String>> {
        let packages: Vec<_> = missing.iter().filter_map(|need| self.package(*need)).collect();
        if packages.is_empty() {
            return Vec::new();
        }
        let lines: &[&str] = match self {
            // A fresh container has no package lists.
            Self::Debian => &["apt-get update", "apt-get install -y --no-install-recommends"],
            Self::Fedora => &["dnf install -y"],
            Self::Arch => &["pacman -S --needed --noconfirm"],
            Self::Suse => &["zypper --non-interactive install"],
        };
        let sudo = (!is_root).then_some("sudo");
        let words =
            |line: &&str| sudo.into_iter().chain(line.split(' ')).map(String::from).collect();
        let mut commands: Vec<Vec<_>> = lines.iter().map(words).collect();
        if let Some(last) = commands.last_mut() {
            last.extend(packages);
        }
        commands
    }

    fn package(self, need: Need) -> Option<String> {
        let name = match (self, need) {
            (_, Need::TauriDriver | Need::EdgeDriver) => return None,

            (Self::Debian, Need::Tool(tool)) => tool.package,
            (Self::Debian, Need::Linker) => "build-essential",
            (Self::Debian, Need::PkgConfig) => "pkg-config",
            (Self::Debian, Need::WebKit) => "libwebkit2gtk-4.1-dev",

            (Self::Arch, Need::Tool(Tool::BUS)) => "dbus",
            (Self::Arch, Need::Tool(Tool::HIDDEN_DISPLAY)) => "xorg-server-xvfb",
            (Self::Arch, Need::Tool(Tool::VISIBLE_DISPLAY)) => "xorg-server-xephyr",
            // One driver serves every version of the library, and this package has it.
            (Self::Arch, Need::Tool(Tool::WEBKIT_DRIVER)) => "webkitgtk-6.0",
            (Self::Arch, Need::Tool(Tool::CHROMIUM_DRIVER)) => "chromium",
            (Self::Arch, Need::Linker) => "base-devel",
            (Self::Arch, Need::PkgConfig) => "pkgconf",
            (Self::Arch, Need::Tool(_) | Need::WebKit) => need.name(),

            // RPM finds a package by what it provides, which outlasts the package's name.
            (_, Need::Linker) => "gcc",
            (_, Need::WebKit) => return Some(format!("pkgconfig({})", needs::WEBKIT)),
            (_, Need::Tool(_) | Need::PkgConfig) => {
                return Some(format!("/usr/bin/{}", need.name()));
            }
        };
        Some(name.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(os_release: &str, is_root: bool) -> Option<String> {
        let missing = [Need::WebKit, Need::Tool(Tool::HIDDEN_DISPLAY)];
        Some(Install::with(Family::of(os_release), &missing, is_root)?.line())
    }

    #[test]
    fn each_family_gets_its_own_line_with_sudo_unless_root() {
        assert_eq!(
            line("VERSION_ID=22\nID=linuxmint\nID_LIKE=\"ubuntu debian\"\n", false).unwrap(),
            "sudo apt-get update && \
             sudo apt-get install -y --no-install-recommends libwebkit2gtk-4.1-dev xvfb"
        );
        assert_eq!(
            line("ID=fedora\r\n", true).unwrap(),
            "dnf install -y 'pkgconfig(webkit2gtk-4.1)' /usr/bin/Xvfb"
        );
        assert_eq!(
            line("ID_LIKE='arch'\nID=manjaro", false).unwrap(),
            "sudo pacman -S --needed --noconfirm webkit2gtk-4.1 xorg-server-xvfb"
        );
        assert_eq!(
            line("ID=\"opensuse-tumbleweed\"\nID_LIKE=\"opensuse suse\"", true).unwrap(),
            "zypper --non-interactive install 'pkgconfig(webkit2gtk-4.1)' /usr/bin/Xvfb"
        );
    }

    #[test]
    fn cargo_installs_tauri_driver_on_any_system_last_and_without_sudo() {
        let line = |family, missing| Install::with(family, missing, false).map(|it| it.line());
        let cargo = "cargo install --locked tauri-driver@2.1.0";
        assert_eq!(line(None, &[Need::EdgeDriver, Need::TauriDriver]).unwrap(), cargo);
        assert_eq!(line(Some(Family::Debian), &[Need::TauriDriver]).unwrap(), cargo);
        assert_eq!(
            line(Some(Family::Fedora), &[Need::TauriDriver, Need::Linker]).unwrap(),
            format!("sudo dnf install -y gcc && {cargo}")
        );
        assert_eq!(line(None, &[Need::EdgeDriver]), None);
    }

    #[test]
    fn an_unknown_system_gets_no_line() {
        assert_eq!(line("ID=alpine\n#ID_LIKE=debian\nNAME=\"not debian\"", true), None);
    }
}
