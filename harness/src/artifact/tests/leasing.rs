//! Each test's own copy: its modes, what is repaired in it, and what is not copied again.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use walkdir::WalkDir;

use super::support::{APP, Repo, text};
use crate::artifact::{Lease, export, manifest, prepare};
use crate::os::metadata::{mode, set_mode};
use crate::os::{ProcessId, remove_tree, this_process};

const PREBUILT: [(&str, &str); 1] = [(APP, "usr/bin/desk")];

const MODES: [(&str, u32); 6] = [
    ("samples/a.txt", 0o664),
    ("samples/deep/key", 0o400),
    ("samples/deep", 0o555),
    ("samples", 0o770),
    ("tool", 0o750),
    ("plain", 0o644),
];

fn prebuilt() -> Repo {
    let repo = Repo::new();
    repo.program("usr/bin/desk", "app");
    for file in ["samples/a.txt", "samples/deep/key", "tool", "plain"] {
        repo.file(&format!("usr/lib/Desk/{file}"), file);
    }
    for (path, mode) in MODES {
        set_mode(&repo.path("usr/lib/Desk").join(path), mode).unwrap();
    }
    repo
}

fn at(lease: &Lease, path: &str) -> PathBuf {
    lease.pair.app.path.parent().unwrap().join(path)
}

fn mode_at(lease: &Lease, path: &str) -> u32 {
    mode(&at(lease, path).metadata().unwrap())
}

/// All that a test can see in its copy.
fn seen(lease: &Lease) -> Vec<(PathBuf, u32, Option<Vec<u8>>)> {
    let top = lease.pair.app.path.ancestors().nth(3).unwrap();
    let describe = |entry: walkdir::DirEntry| {
        let bytes = fs::read(entry.path()).ok();
        (entry.path().strip_prefix(top).unwrap().into(), entry.metadata().unwrap().mode(), bytes)
    };
    WalkDir::new(top).sort_by_file_name().into_iter().map(|it| describe(it.unwrap())).collect()
}

/// Whether `path` is still the file that was opened. Held open, its number cannot be reused.
fn is_still(file: &File, path: &Path) -> bool {
    file.metadata().unwrap().ino() == path.metadata().unwrap().ino()
}

#[test]
fn a_test_sees_the_modes_of_the_sources_also_through_an_export() {
    let repo = prebuilt();
    let pair = repo.prepare(&PREBUILT).unwrap();
    export(&pair, &repo.path("out")).unwrap();
    let other = Repo::new();
    let exported = other.prepare(&[(APP, repo.path("out").to_str().unwrap())]).unwrap();
    for pair in [&pair, &exported, &pair] {
        let lease = pair.lease().unwrap();
        assert_eq!(MODES.map(|(path, _)| (path, mode_at(&lease, path))), MODES);
        let read_only = at(&lease, "samples/deep");
        drop(lease);
        assert_eq!(mode(&read_only.metadata().unwrap()), 0o755, "`cargo clean` must get in");
    }
}

#[test]
fn an_export_without_modes_gives_files_that_can_be_written() {
    let repo = Repo::new();
    let abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let entry =
        |executable| serde_json::json!({ "sha256": abc, "size": 3, "executable": executable });
    let old = serde_json::json!({
        "version": 1,
        "app": "target/app/desk",
        "files": { "target/app/desk": entry(true), "target/app/a/b": entry(false) },
    });
    repo.file(&format!("out/{}", manifest::FILE_NAME), &old.to_string());
    set_mode(&repo.file("out/target/app/desk", "abc"), 0o555).unwrap();
    set_mode(&repo.file("out/target/app/a/b", "abc"), 0o444).unwrap();
    let pair = repo.prepare(&[(APP, "out")]).unwrap();
    // As 0.1.0 leaves it after a kill.
    let linked = pair.dir.join("in-use/0/target/app/desk");
    fs::create_dir_all(linked.parent().unwrap()).unwrap();
    fs::hard_link(&pair.app.path, linked).unwrap();

    let lease = pair.lease().unwrap();
    assert_eq!(["desk", "a", "a/b"].map(|path| mode_at(&lease, path)), [0o755, 0o755, 0o644]);
    assert_eq!(lease.pair.app.path.metadata().unwrap().nlink(), 1);
}

#[test]
fn only_what_a_test_or_a_build_changed_is_copied_again() {
    let repo = prebuilt();
    let ended = ProcessId { start: 0, ..this_process().id };
    let freeze = || prepare(&repo.config(&PREBUILT), &repo.run(ended), None).unwrap();
    let pair = freeze();
    let frozen = File::open(pair.app.path.with_file_name("tool")).unwrap();
    let lease = pair.lease().unwrap();
    let [app, tool] = ["desk", "tool"].map(|path| File::open(at(&lease, path)).unwrap());
    fs::write(at(&lease, "plain"), "PLAIN").unwrap();
    drop(lease);

    let lease = freeze().lease().unwrap();
    assert!(is_still(&app, &at(&lease, "desk")) && text(at(&lease, "plain")) == "plain");
    drop(lease);

    repo.program("usr/bin/desk", "new");
    fs::remove_file(repo.path("usr/lib/Desk/plain")).unwrap();
    set_mode(&repo.path("usr/lib/Desk/samples/a.txt"), 0o600).unwrap();
    let pair = freeze();
    let lease = pair.lease().unwrap();
    assert!(is_still(&frozen, &pair.app.path.with_file_name("tool")));
    assert!(is_still(&tool, &at(&lease, "tool")) && text(at(&lease, "desk")) == "new");
    assert!(!at(&lease, "plain").exists() && mode_at(&lease, "samples/a.txt") == 0o600);
}

const TARGETS: [&str; 9] = [
    "desk",
    ".cargo-lock",
    "plain",
    "samples",
    "samples/a.txt",
    "samples/deep",
    "new",
    ".",
    "../..",
];

/// One thing that an app can do to `path`. Many do not apply to a given one.
fn damage(how: u8, path: &Path, outside: &Path) -> std::io::Result<()> {
    let remove = || fs::remove_file(path).or_else(|_| remove_tree(path));
    match how {
        0 => {
            let before = path.metadata()?;
            fs::write(path, "x".repeat(before.len() as usize))?;
            File::open(path)?.set_modified(before.modified()?)
        }
        1 => File::create(path).map(drop),
        2 => set_mode(path, 0o700),
        3 => set_mode(path, 0),
        4 => remove(),
        5 => remove().and_then(|()| fs::write(path, "replaced")),
        6 => remove().and_then(|()| fs::create_dir(path)),
        7 => remove().and_then(|()| symlink(outside, path)),
        _ => fs::rename(path, path.with_extension("moved")),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, ..crate::seeded() })]

    #[test]
    fn nothing_that_a_test_does_reaches_another(
        tests in prop::collection::vec(prop::collection::vec((0..9_u8, 0..TARGETS.len()), 1..4), 6),
    ) {
        let repo = prebuilt();
        let outside = repo.file("outside/a.txt", "theirs");
        let pair = repo.prepare(&PREBUILT).unwrap();
        let beside = pair.lease().unwrap();
        let fresh = seen(&beside);
        for acts in tests {
            let lease = pair.lease().unwrap();
            prop_assert_eq!(&seen(&lease), &fresh);
            let paths = TARGETS.map(|target| match at(&lease, target) {
                path if target == "new" => path,
                path => path.canonicalize().unwrap(),
            });
            for (how, target) in acts {
                let _ = damage(how, &paths[target], outside.parent().unwrap());
                // The next act would go through that link.
                if how == 7 {
                    break;
                }
            }
        }
        prop_assert_eq!(&seen(&pair.lease().unwrap()), &fresh);
        prop_assert_eq!(&seen(&beside), &fresh);
        prop_assert_eq!(text(outside), "theirs");
    }
}
