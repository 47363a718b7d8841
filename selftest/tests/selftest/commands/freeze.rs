use std::fs;
use std::process::Stdio;

use super::{TO_LAUNCH, installed, read};
use crate::support::{Project, Ran, RunToEnd, repository};

/// Its app is a script, and the variant `blue` has another.
const TWO_BUILDS: &str = "[build]\ncommand = ['cp', 'plain', 'app']\nartifact = 'app'\n\
                          [variant.blue]\ncommand = ['cp', 'blue', 'app']\n";

#[test]
fn writes_every_variant_and_names_the_variable_as_the_project_does() {
    let project = Project::new();
    project.configure(&format!("{TWO_BUILDS}[rename]\nNATIVE_E2E_APP = 'OUR_APP'"));
    let sources = ["plain", "blue"].map(|name| read(project.script(&format!("e2e/{name}"), name)));
    let out = project.root.join("out");
    for _ in 0..2 {
        let ran = project.program(&["freeze", "--out", "out"]).ran();
        ran.passes().says("Froze variant `blue`").says(&format!("OUR_APP='{}'", out.display()));
    }
    assert_eq!(
        ["", "variants/blue"].map(|dir| read(out.join(dir).join("target/app/app"))),
        sources
    );

    let again = |out: &str| project.program(&["freeze", "--out", out]).env("OUR_APP", "out").ran();
    again("out").fails().says("OUR_APP names what --out holds already");
    again("copy").passes().says("Nothing was built, because OUR_APP is set");
}

#[test]
fn a_variant_that_fails_to_build_leaves_no_folder() {
    let project = Project::new();
    project.configure(TWO_BUILDS);
    project.script("e2e/plain", "");
    project.program(&["freeze", "--out", "out"]).ran().fails().says("`cp blue app` failed");
    assert!(!project.root.join("out").exists());
    project.program(&["freeze", "--out", "e2e/plain"]).ran().fails().says("a file is in the way");
}

#[test]
fn works_in_the_target_directory_of_the_tests_or_with_none_of_the_app() {
    let project = Project::new();
    fs::remove_dir_all(project.root.join("e2e")).unwrap();
    let package = |dir: &str, more: &str| {
        project.write(&format!("{dir}/Cargo.toml"), &format!("[package]\nname = '{dir}'\n{more}"));
        project.write(&format!("{dir}/src/main.rs"), "fn main() {}");
    };
    let freeze = || {
        let mut freeze = project.program(&["freeze", "--out", "out"]);
        freeze.env_remove("CARGO_TARGET_DIR").ran().passes().says("Froze the default build");
    };
    package("src-tauri", "");
    project.write("src-tauri/tauri.conf.json", r#"{ "identifier": "dev.native-e2e.small" }"#);
    freeze();
    assert!(project.root.join("src-tauri/target/native-e2e/frozen").is_dir());

    package("checks", "[dev-dependencies]\nnative-e2e = '0.1'");
    project.write("checks/.cargo/config.toml", "build.target-dir = 'elsewhere'");
    freeze();
    assert!(project.root.join("checks/elsewhere/native-e2e/frozen").is_dir());
}

#[test]
fn an_archive_runs_in_two_partitions_from_a_moved_folder_with_no_compiler() {
    let here = Project::new();
    here.program(&["freeze", "--out", "frozen", "--dir"])
        .arg(repository().join("e2e"))
        .ran()
        .passes();
    let archive = here.root.join("tests.tar.zst");
    // The whole workspace, whose features are those that everything is already compiled with.
    let mut nextest = here.command("cargo");
    nextest.args(["nextest", "archive", "--workspace", "--test", "desk", "--archive-file"]);
    nextest.arg(&archive).current_dir(repository()).ran().passes();

    // The other machine has the settings of the tests, and no sources.
    let there = Project::new();
    for file in ["Cargo.toml", "e2e/Cargo.toml", "e2e/native-e2e.toml"] {
        there.write(file, &read(repository().join(file)));
    }
    fs::rename(here.root.join("frozen"), there.root.join("moved here")).unwrap();
    let path = there.path_with(TO_LAUNCH);

    let partitions = ["count:1/2", "count:2/2"].map(|partition| {
        let mut run = there.command(installed("cargo-nextest"));
        run.args(["nextest", "run", "--workspace-remap", ".", "--partition", partition, "cli::"]);
        run.arg("--archive-file").arg(&archive).env_clear().env("TMPDIR", there.temp());
        run.env("PATH", &path).env("NATIVE_E2E_APP", "moved here");
        run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    let mut passed = Vec::new();
    for ran in partitions.map(|run| Ran::from(run.wait_with_output().unwrap())) {
        // nextest fails a partition that has no test.
        let lines = ran.passes().stderr.lines().filter(|line| line.trim().starts_with("PASS"));
        passed.extend(lines.map(|line| line.rsplit(' ').next().unwrap().to_owned()));
    }
    passed.sort();
    assert!(passed.is_sorted_by(|a, b| a < b), "a test ran twice: {passed:?}");
    let written = read(repository().join("e2e/tests/desk/cli.rs")).matches("#[native_e2e").count();
    assert_eq!(passed.len(), written, "{passed:?}");
    there.assert_nothing_is_left();
}
