//! The frozen copy, and the pruning of old copies and runs.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::{answer, entries, files, frozen_dir, probe, script, set_mode};
use crate::background::Background;
use crate::support::{Project, RunToEnd};

const MANIFEST: &str = "native-e2e-pair.json";

fn package() -> Project {
    let project = Project::new();
    project.configure("[cli]\npackage = 'tool'");
    script(&project, "usr/bin/app", "app");
    script(&project, "usr/lib/app/bin/tool", "first");
    project.write("usr/lib/app/data.txt", "data");
    project
}

fn prebuilt(project: &Project, test: &str) -> Command {
    let mut command = probe(project, &[test]);
    command.env("NATIVE_E2E_APP", "usr/bin/app");
    command
}

#[track_caller]
fn freeze(project: &Project) -> PathBuf {
    prebuilt(project, "plain").ran().passes();
    frozen_dir(&answer(project, "plain"))
}

#[test]
fn frozen_files_are_read_only_copies_with_their_hash_and_size_on_record() {
    let project = package();
    let dir = freeze(&project);
    let manifest: Value = serde_json::from_slice(&fs::read(dir.join(MANIFEST)).unwrap()).unwrap();
    for (place, source, mode) in [
        ("target/app/app", "usr/bin/app", 0o555),
        ("target/app/bin/tool", "usr/lib/app/bin/tool", 0o555),
        ("target/app/data.txt", "usr/lib/app/data.txt", 0o444),
    ] {
        let (copy, source) = (dir.join(place), project.root.join(source));
        let (found, entry) = (copy.symlink_metadata().unwrap(), &manifest["files"][place]);
        assert_eq!((found.mode() & 0o777, found.nlink()), (mode, 1));
        assert_eq!(fs::read(&copy).unwrap(), fs::read(&source).unwrap());
        assert_eq!(entry["size"], found.len());
        assert_eq!(entry["sha256"], Command::new("sha256sum").arg(source).ran().stdout[..64]);
    }
}

#[test]
fn freezing_again_keeps_what_is_right_and_mends_what_is_missing_or_altered() {
    let project = package();
    let dir = freeze(&project);
    let [app, cli, data] =
        ["app", "bin/tool", "data.txt"].map(|it| dir.join("target/app").join(it));
    // Held open, so that a new file cannot be given its number.
    let kept = fs::File::open(&app).unwrap();
    fs::remove_file(cli).unwrap();
    let modified = data.metadata().unwrap().modified().unwrap();
    set_mode(&data, 0o644);
    fs::write(&data, "DATA").unwrap();
    fs::File::open(&data).unwrap().set_modified(modified).unwrap();

    assert_eq!(freeze(&project), dir);
    assert_eq!(app.metadata().unwrap().ino(), kept.metadata().unwrap().ino());
    assert_eq!(fs::read_to_string(data).unwrap(), "data");
}

#[test]
fn an_interrupted_freeze_is_never_used_and_leaves_nothing_in_the_next() {
    let project = package();
    let large = "x".repeat(1 << 20);
    project.write("usr/lib/app/large", &large);
    // The system kills a process that writes past this limit, which the large file's copy does.
    let mut limited = project.command("sh");
    let whole = prebuilt(&project, "plain");
    limited.args(["-c", "ulimit -c 0; ulimit -f 128; exec \"$@\"", "sh"]);
    limited.arg(whole.get_program()).args(whole.get_args());
    limited.envs(whole.get_envs().filter_map(|(name, value)| Some((name, value?))));
    assert_eq!(limited.ran().code, None);

    let [half] = &entries(&project.root.join("target/native-e2e/frozen"))[..] else { panic!() };
    assert!(half.join("target/app/app").exists() && !half.join(MANIFEST).exists());
    probe(&project, &["plain"]).env("NATIVE_E2E_APP", half).ran().fails().says("is a directory");
    let by_its_app =
        probe(&project, &["plain"]).env("NATIVE_E2E_APP", half.join("target/app/app")).ran();
    by_its_app.fails().says("interrupted");

    assert_eq!(&freeze(&project), half);
    let app_dir = half.join("target/app");
    assert_eq!(files(&app_dir), [".cargo-lock", "app", "bin/tool", "data.txt", "large"]);
    assert!(fs::read_to_string(app_dir.join("large")).unwrap() == large);
}

#[test]
fn a_copy_that_differs_from_its_source_is_refused() {
    let project = package();
    // Reads differently each time, as a file does that another build is writing.
    symlink("/proc/sys/kernel/random/uuid", project.root.join("usr/lib/app/restless")).unwrap();
    prebuilt(&project, "plain").ran().fails().says("restless changed while it was being frozen");
    let frozen = files(&project.root.join("target/native-e2e/frozen"));
    assert!(!frozen.iter().any(|file| file.ends_with(MANIFEST) || file.ends_with("restless")));
    project.assert_nothing_is_left();
}

#[test]
fn old_copies_and_runs_go_with_their_kept_homes_but_never_one_in_use() {
    let project = package();
    let mut oldest = Background::start(&mut prebuilt(&project, "lingers"));
    let in_use = super::parse(&oldest.word(&project, "before"));
    let state = project.root.join("target/native-e2e");
    let [live_run] = &entries(&state.join("runs"))[..] else { panic!() };
    let strangers = ["runs/notes/x", "frozen/notes/x"]
        .map(|path| project.write(&format!("target/native-e2e/{path}"), ""));

    let fail = |number: usize| {
        script(&project, "usr/lib/app/bin/tool", &number.to_string());
        prebuilt(&project, "keeps_its_home").ran().fails().home()
    };
    let homes: Vec<_> = (0..13).map(fail).collect();

    // The last run, and the ten that had finished when it began.
    let kept: Vec<_> = homes.iter().map(|home| home.exists()).collect();
    assert_eq!(kept, [[false; 2].as_slice(), &[true; 11]].concat());
    let count = |dir: &Path| entries(dir).iter().filter(|it| !it.ends_with("notes")).count();
    assert_eq!(count(&state.join("runs")), 1 + 11);
    // The one in use, the last run's, and two spares.
    assert_eq!(count(&state.join("frozen")), 4);
    assert!(live_run.exists() && strangers.iter().all(|file| file.exists()));
    oldest.let_go(&project).passes();
    assert_eq!(answer(&project, "after"), in_use);
}

#[test]
fn what_a_test_leaves_beside_the_programs_reaches_no_other() {
    let project = package();
    let untidy = "#!/bin/sh\nmkdir \"$0.settings\" && echo '{}'";
    project.write("usr/lib/app/bin/tool", untidy);
    let mut first = Background::start(&mut prebuilt(&project, "lingers"));
    first.word(&project, "before");
    prebuilt(&project, "plain").ran().passes();
    // Killed, so that it has no chance to tidy up.
    drop(first);
    prebuilt(&project, "plain").ran().passes();
    let [frozen] = &entries(&project.root.join("target/native-e2e/frozen"))[..] else { panic!() };
    assert_eq!(files(&frozen.join("in-use")), ["0.lock", "1.lock"]);
}
