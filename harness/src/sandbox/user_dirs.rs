//! `Documents`, `Downloads` and a desktop's other folders, as a new account has them.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use crate::config::system::System;
use crate::error::{Error, IoContext};
use crate::os::Environment;

/// Each folder, with its names in `user-dirs.dirs` and in Tauri's configuration.
const FOLDERS: [(&str, &str, &str); 8] = [
    ("Desktop", "DESKTOP", "$DESKTOP"),
    ("Documents", "DOCUMENTS", "$DOCUMENT"),
    ("Downloads", "DOWNLOAD", "$DOWNLOAD"),
    ("Music", "MUSIC", "$AUDIO"),
    ("Pictures", "PICTURES", "$PICTURE"),
    ("Public", "PUBLICSHARE", "$PUBLIC"),
    ("Templates", "TEMPLATES", "$TEMPLATE"),
    ("Videos", "VIDEOS", "$VIDEO"),
];

pub(crate) fn create(system: System, home: &Path, env: &Environment) -> Result<(), Error> {
    // Programs count on these, and fail where they are missing.
    let systems_own: &[&str] = match system {
        System::Linux => &[],
        System::MacOs => &["Library/Application Support", "Library/Caches", "Library/Preferences"],
        System::Windows => &["AppData/Roaming", "AppData/Local/Temp", ".codex"],
    };
    let folders = FOLDERS.iter().filter_map(|(.., name)| named_by_tauri(system, name));
    for folder in folders.chain(systems_own.iter().copied()) {
        fs::create_dir_all(home.join(folder)).could_not("create", home.join(folder))?;
    }
    if system == System::Linux { write_list(home, env) } else { Ok(()) }
}

/// On Linux, Tauri and GTK know the folders only from this file.
fn write_list(home: &Path, env: &Environment) -> Result<(), Error> {
    let mut list = String::new();
    for (folder, name, _) in FOLDERS {
        list += &format!("XDG_{name}_DIR=\"$HOME/{folder}\"\n");
    }
    // `[env] set` can move it, even to a folder that is not ours to write in.
    let moved = env.get(OsStr::new("XDG_CONFIG_HOME")).map(Path::new);
    let ours = moved.filter(|dir| dir.starts_with(home) && dir.iter().all(|part| part != ".."));
    let config = ours.map_or_else(|| home.join(".config"), Path::to_owned);
    // A home that a session reuses keeps its own.
    if config.join("user-dirs.dirs").symlink_metadata().is_ok() {
        return Ok(());
    }
    fs::create_dir_all(&config)
        .and_then(|()| fs::write(config.join("user-dirs.dirs"), list))
        .could_not("write in", &config)
}

pub(crate) fn named_by_tauri(system: System, variable: &str) -> Option<&'static str> {
    match (system, variable) {
        (System::MacOs, "$VIDEO") => Some("Movies"),
        (System::MacOs, "$TEMPLATE") => None,
        _ => FOLDERS.iter().find(|(.., name)| *name == variable).map(|(folder, ..)| *folder),
    }
}
