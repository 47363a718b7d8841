//! The frozen copy, and the pruning of old copies and runs.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::{answer, entries, files, frozen_dir, probe, script, set_mode, stand_in};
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
    for slot in ["in-use/0", "in-use/1"] {
        assert!(!frozen.join(slot).join("target/app/bin/tool.settings").exists());
    }
}

#[test]
fn a_test_that_rewrites_its_app_changes_it_for_no_other() {
    let project = package();
    let vandal = r#"#!/bin/sh
cd "${0%/*}/.." && cp data.txt "$HOME/copy" || exit
printf '{"data": "%s", "modes": "%s"}' "$(cat data.txt)" "$(stat -c %a app "$HOME/copy" | xargs)"
printf DATA > data.txt && chmod 700 app
"#;
    project.write("usr/lib/app/bin/tool", vandal);
    set_mode(&project.root.join("usr/lib/app/data.txt"), 0o600);
    let fresh = json!({ "data": "data", "modes": "755 600" });
    let mut first = Background::start(&mut prebuilt(&project, "lingers"));
    assert_eq!(super::parse(&first.word(&project, "before")), fresh);
    prebuilt(&project, "plain").ran().passes();
    assert_eq!(answer(&project, "plain"), fresh);
    first.let_go(&project).passes();
    assert_eq!(answer(&project, "after"), json!({ "data": "DATA", "modes": "700 600" }));
    prebuilt(&project, "plain").ran().passes();
    assert_eq!(answer(&project, "plain"), fresh);
}

#[test]
fn a_tests_time_leaves_out_the_build_and_the_wait_for_it() {
    const BUILD: f64 = 4.0;
    let project = stand_in::project();
    let slow = format!("[build]\nbefore = [{{ run = ['sleep', '{BUILD}'] }}]");
    project.configure(&format!("{}{slow}", stand_in::CLI_TABLE));
    let flags = ["--test-threads=2", "-Zunstable-options", "--format=json"];
    let ran = probe(&project, &["plain", "again"]).args(flags).ran();
    ran.passes();
    let events = ran.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut times: Vec<_> = events.filter_map(|event| event["exec_time"].as_f64()).collect();
    let whole = times.pop().unwrap();

    let [run] = &entries(&project.root.join("target/native-e2e/runs"))[..] else { panic!() };
    let report: Value = serde_json::from_slice(&fs::read(run.join("run.json")).unwrap()).unwrap();
    let tests = report["tests"].as_array().unwrap().iter();
    times.extend(tests.map(|test| test["millis"].as_f64().unwrap() / 1000.0));
    assert_eq!(times.len(), 4);
    assert!(times.iter().all(|time| *time > 0.0 && *time < whole - BUILD), "{times:?} of {whole}");
}

#[test]
fn a_built_app_has_its_libraries_and_a_change_to_one_is_frozen() {
    let project = stand_in::project();
    let outside = tempfile::tempdir().unwrap();
    let library = |version: u32| {
        let (source, file) = (outside.path().join("answer.c"), format!("libanswer.so.1.{version}"));
        fs::write(&source, format!("int answer(void) {{ return {version}; }}")).unwrap();
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-Wl,-soname,libanswer.so.1", "-o", &file]).arg(source);
        cc.current_dir(outside.path()).ran().passes();
        for link in ["libanswer.so", "libanswer.so.1"].map(|it| outside.path().join(it)) {
            let _ = fs::remove_file(&link);
            symlink(&file, link).unwrap();
        }
    };
    library(1);
    let up = "../".repeat(project.root.iter().count() + 4);
    let folder = outside.path().display();
    let link = format!(
        r#"fn main() {{
            println!("cargo:rustc-link-search={folder}");
            println!("cargo:rustc-link-arg=-Wl,-rpath,$ORIGIN/{up}{folder}");
        }}"#
    );
    project.write("src-tauri/build.rs", &link);
    let app = r##"#[link(name = "answer")]
        unsafe extern "C" { safe fn answer() -> i32; }
        fn main() { print!(r#""answer": {}"#, answer()); }"##;
    project.write("src-tauri/src/main.rs", app);
    let answers = |variables: &[(&str, &str)]| {
        probe(&project, &["plain"]).envs(variables.iter().copied()).ran().passes();
        answer(&project, "plain")["answer"].clone()
    };
    assert_eq!(answers(&[]), 1);
    library(2);
    assert_eq!(answers(&[]), 2);
    drop(outside);
    assert_eq!(answers(&[("NATIVE_E2E_SKIP_BUILD", "1")]), 2);
}
