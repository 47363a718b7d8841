//! Finding what webviews have stored in a home. It lies among the app's own files, in a folder that
//! the app may choose, so each webview's is known by a file that it always makes.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::dirs::create_numbered;
use crate::error::{Error, IoContext};

const OLD: &str = ".old-web-storage";

/// What marks a profile, and the patterns of what holds web storage there.
const PROFILES: &[(&str, &[&str])] = &[
    // WebKit. An app may have a `storage` of its own. The origins' folders there are named after
    // the salt, so with a new salt none of them is found again.
    (
        "storage/salt",
        &[
            "storage/salt",
            "CacheStorage/salt",
            "localstorage/*.localstorage*",
            "databases/indexeddb",
            "serviceworkers",
            "cookies",
        ],
    ),
    // Chromium.
    (
        "Local Storage/leveldb",
        &[
            "Local Storage",
            "Session Storage",
            "IndexedDB",
            "WebStorage",
            "Service Worker",
            "File System",
            "Cookies*",
            "Network/Cookies*",
        ],
    ),
    // Firefox.
    (
        "compatibility.ini",
        &[
            "storage",
            "storage.sqlite*",
            "webappsstore.sqlite*",
            "cookies.sqlite*",
            "serviceworker.txt",
        ],
    ),
];

/// Nothing is deleted, because the home of a session may be the person's to keep. `others` are
/// homes that may be inside this one, and are left alone.
pub(crate) fn move_aside(home: &Path, others: &[PathBuf]) -> Result<(), Error> {
    let found = find(home, others);
    if found.is_empty() {
        return Ok(());
    }
    let old = create_numbered(home, OLD)?;
    found.iter().try_for_each(|path| {
        let to = old.join(path.strip_prefix(home).expect("it was found there"));
        fs::create_dir_all(to.parent().expect("it is in a folder"))
            .and_then(|()| fs::rename(path, &to))
            .could_not("move", path)
    })
}

fn find(home: &Path, others: &[PathBuf]) -> Vec<PathBuf> {
    let folders = WalkDir::new(home).into_iter().filter_entry(|entry| {
        let is_old = entry.file_name().as_encoded_bytes().starts_with(OLD.as_bytes());
        let is_anothers = others.iter().any(|other| other == entry.path());
        entry.depth() == 0 || (entry.file_type().is_dir() && !is_old && !is_anothers)
    });
    let mut found = Vec::new();
    for folder in folders.flatten().map(walkdir::DirEntry::into_path) {
        let profiles = PROFILES.iter().filter(|(mark, _)| folder.join(mark).exists());
        for pattern in profiles.flat_map(|(_, patterns)| *patterns) {
            let (parent, name) = pattern.rsplit_once('/').unwrap_or((".", pattern));
            let parent = folder.join(parent);
            // A link may lead out of the home.
            if parent.is_symlink() {
                continue;
            }
            let name = glob::Pattern::new(name).expect("it is ours");
            let entries = fs::read_dir(&parent).into_iter().flatten().flatten();
            let entries = entries.filter(|it| name.matches_path(it.file_name().as_ref()));
            found.extend(entries.map(|it| it.path()));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_webviews_files_are_moved_and_only_in_this_home() {
        let home = tempfile::tempdir().unwrap();
        let stored = ["app/storage/salt", "app/cookies", "shell/Local Storage/leveldb/LOG"];
        let kept = ["app/storage/mine", "app/notes.json", "jar/cookies", "other/storage/salt"];
        for path in stored.iter().chain(&kept).map(|path| home.path().join(path)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        for _ in 0..2 {
            move_aside(home.path(), &[home.path().join("other")]).unwrap();
        }
        let has = |path: &str| home.path().join(path).exists();
        assert!(kept.into_iter().all(has) && !stored.into_iter().any(has));
        assert!(stored.iter().all(|path| has(&format!("{OLD}/{path}"))));
    }
}
