//! The commands that install something on this system.

use std::fs;

use super::needs::{self, Need};
use super::shell_word;
use crate::sandbox::platform;
use crate::sandbox::tools::Tool;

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
    /// `None` if nothing is missing, or we do not know this system's package manager.
    pub(super) fn here(missing: &[Need]) -> Option<Self> {
        let read = |path| fs::read_to_string(path).ok();
        let release = read("/etc/os-release").or_else(|| read("/usr/lib/os-release"))?;
        let family = Family::of(&release).filter(|_| !missing.is_empty())?;
        Some(family.install(missing, platform::is_root()))
    }

    pub(super) fn line(&self) -> String {
        let line = |words: &Vec<String>| {
            words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
        };
        self.0.iter().map(line).collect::<Vec<_>>().join(" && ")
    }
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

    fn install(self, missing: &[Need], is_root: bool) -> Install {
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
            last.extend(missing.iter().map(|need| self.package(*need)));
        }
        Install(commands)
    }

    fn package(self, need: Need) -> String {
        let name = match (self, need) {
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
            (_, Need::WebKit) => return format!("pkgconfig({})", needs::WEBKIT),
            (_, Need::Tool(_) | Need::PkgConfig) => return format!("/usr/bin/{}", need.name()),
        };
        name.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(os_release: &str, is_root: bool) -> Option<String> {
        let missing = [Need::WebKit, Need::Tool(Tool::HIDDEN_DISPLAY)];
        Some(Family::of(os_release)?.install(&missing, is_root).line())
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
    fn an_unknown_system_gets_no_line() {
        assert_eq!(line("ID=alpine\n#ID_LIKE=debian\nNAME=\"not debian\"", true), None);
    }
}
