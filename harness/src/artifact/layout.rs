//! Where apps keep their files on each platform, and where a frozen one does. No disk is read.

use std::path::{Component, Path, PathBuf};

use crate::config::system::System;

/// Cargo leaves this file in its output folders, and Tauri looks for it.
pub(super) const CARGO_MARKER: &str = ".cargo-lock";

/// A frozen app's folder, which also holds its resources and sidecars.
///
/// On every platform, Tauri takes the executable's own folder for the resources if that holds
/// [`CARGO_MARKER`] and its parent is named `target`. Of its rules, only this one needs no product
/// name and cannot fall through to an installed copy.
pub(super) const APP_DIR: &str = "target/app";

/// The folder of a frozen CLI that the app does not package.
pub(super) const CLI_DIR: &str = "cli";

/// At the start of a place, stands for `..`: a run path can lead out of the frozen folder.
pub(super) const UP: &str = "_up_";

/// How many folders above the frozen one `place` starts.
pub(super) fn height(place: &Path) -> usize {
    place.iter().take_while(|part| *part == UP).count()
}

/// Where a test finds `place`, in a tree that is deep enough for places of the height `room`.
pub(super) fn lowered(place: &Path, room: usize) -> PathBuf {
    let height = height(place);
    std::iter::repeat_n("_".as_ref(), room - height).chain(place.iter().skip(height)).collect()
}

/// In a `.app`: the app and its sidecars.
pub(super) const BUNDLE_PROGRAMS: &str = "Contents/MacOS";

impl System {
    /// As in `tauri.linux.conf.json`.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Linux => "linux",
            Self::MacOs => "macos",
            Self::Windows => "windows",
        }
    }

    /// The file name of a program, whether or not `name` has an extension already.
    pub(super) fn executable(self, name: &str) -> String {
        let stem = name.strip_suffix(".exe").unwrap_or(name);
        if self == Self::Windows { format!("{stem}.exe") } else { stem.to_owned() }
    }

    /// The command line that the Tauri CLI runs a hook with.
    pub(super) fn shell(self, script: &str) -> Vec<&str> {
        match self {
            Self::Windows => vec!["cmd", "/S", "/C", script],
            Self::Linux | Self::MacOs => vec!["sh", "-c", script],
        }
    }
}

/// Where an executable that we did not lay out has its resources.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Layout {
    /// In its own folder, among files that are not the app's.
    Beside,
    /// In one of this folder's folders, named after the product.
    Prefix(PathBuf),
}

pub(super) fn of(system: System, dir: &Path, is_cargo_output: bool) -> Layout {
    match system {
        _ if is_cargo_output => Layout::Beside,
        System::Linux if dir.ends_with("bin") => Layout::Prefix(dir.with_file_name("lib")),
        _ => Layout::Beside,
    }
}

/// The `.app` that has `program` among its programs.
pub(super) fn bundle_of(program: &Path) -> Option<&Path> {
    program.parent().filter(|dir| dir.ends_with(BUNDLE_PROGRAMS))?.ancestors().nth(2)
}

/// What Tauri's build script may put beside the app, which then does not start without it.
pub(super) fn libraries(system: System) -> &'static [&'static str] {
    if system == System::Windows { &["WebView2Loader.dll"] } else { &[] }
}

/// Where a frozen app has its resources.
pub(super) fn frozen_resources(app: &Path) -> PathBuf {
    bundle_of(app).map_or_else(|| APP_DIR.into(), |bundle| bundle.join("Contents/Resources"))
}

/// Whether a link at `place` in a folder leads to something in that folder. A `..` after a name
/// could lead anywhere, since that name may be a link too.
pub(super) fn link_stays_inside(place: &Path, target: &Path) -> bool {
    let parts = || target.components().filter(|part| *part != Component::CurDir);
    let ups = parts().take_while(|part| *part == Component::ParentDir).count();
    ups < place.components().count()
        && parts().skip(ups).all(|part| matches!(part, Component::Normal(_)))
}

/// Where an app looks for its CLI among its resources, in that order.
pub(super) fn cli_places(name: &str) -> [PathBuf; 2] {
    ["bin", "resources/bin"].map(|dir| Path::new(dir).join(name))
}

/// Whether an entry of a Cargo output folder is the compiler's. `exists` tells of its neighbours.
pub(super) fn is_compiler_output(name: &str, exists: impl Fn(&str) -> bool) -> bool {
    const FOLDERS: [&str; 6] =
        [".fingerprint", "build", "bundle", "deps", "examples", "incremental"];
    const ENDINGS: [&str; 10] =
        ["a", "d", "dSYM", "dwp", "exp", "lib", "o", "pdb", "rlib", "rmeta"];
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    FOLDERS.contains(&name)
        || ENDINGS.contains(&ending)
        || name.starts_with(".cargo-")
        // Cargo writes a list of inputs beside each program and library. A sidecar has none.
        || ["", "dll", "dylib", "exe", "so"].contains(&ending) && exists(&format!("{stem}.d"))
}

/// Whether two spellings name one product, as `My App` and `my-app` do.
pub(super) fn same_product(a: &str, b: &str) -> bool {
    let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    letters(a) == letters(b)
}
