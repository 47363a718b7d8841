//! The `native-e2e` program, run as a person runs it.

mod doctor;
mod exporting;
mod freeze;
mod init;
mod installing;
mod manners;
mod setup;
mod shared_target;
mod unprivileged;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Project, RunToEnd, repository};

/// Ours is the workspace's, and so the program's.
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a launch starts, and what those programs start in turn.
const TO_LAUNCH: [&str; 6] = ["WebKitWebDriver", "Xvfb", "openbox", "dbus-daemon", "sh", "echo"];
const TO_BUILD: [&str; 3] = ["cargo", "cc", "pkg-config"];

/// Bodies of pages, each with what a failure says of it.
const THROWS_AT_START: &str =
    "<div id=root></div><script>setTimeout(() => { throw new TypeError('no root') })</script>";
const THROWN: &str = "uncaught: TypeError: no root";
const DRAWS_NOTHING: &str = "<div id=root style='height: 100vh'></div>";
const BLANK: &str = "the page is blank";

fn installed(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let mut places = std::env::split_paths(&path).map(|dir| dir.join(name));
    places.find(|place| place.is_file()).unwrap_or_else(|| panic!("{name} is not installed"))
}

impl Project {
    pub fn program(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_program"));
        command.args(args);
        command
    }

    /// A folder that holds these programs and no others, to be all of `PATH`.
    pub fn path_with<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> PathBuf {
        let dir = self.root.join("bin");
        fs::create_dir_all(&dir).unwrap();
        for name in names {
            symlink(installed(name), dir.join(name)).unwrap();
        }
        dir
    }

    /// Makes the app a Chromium shell that shows a page with this body.
    pub fn show_in_shell(&self, body: &str) {
        let shell = repository().join("fixtures/shell/shell");
        let page = self.mailbox().join("index.html");
        fs::write(&page, format!("<!doctype html><body>{body}")).unwrap();
        // A blank page has all of this time to draw.
        let timeout = if body == DRAWS_NOTHING { "12s" } else { "60s" };
        let args = [format!("--app=file://{}", page.display())];
        self.configure(&format!(
            "[app]\nengine = 'chromium'\nargs = {args:?}\n[build]\nartifact = {shell:?}\n\
             [run]\nlaunch-timeout = {timeout:?}"
        ));
    }

    fn path_without(&self, absent: &[&str]) -> PathBuf {
        self.path_with(TO_LAUNCH.into_iter().chain(TO_BUILD).filter(|name| !absent.contains(name)))
    }

    /// Made by `install`, for the reason that `copy_program` gives.
    pub fn script(&self, place: &str, body: &str) -> PathBuf {
        let draft = self.write(&format!("{place}.txt"), &format!("#!/bin/sh\n{body}\n"));
        let path = self.root.join(place);
        Command::new("install").arg(draft).arg(&path).ran().passes();
        path
    }
}

/// What leads a package manager's command for whoever runs these tests.
fn sudo() -> &'static str {
    if Command::new("id").arg("-u").ran().stdout.trim() == "0" { "" } else { "sudo " }
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}
