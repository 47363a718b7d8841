//! Projects and checkouts that share a target directory each run their own tests.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::init::{as_in_0_1_0, build_beside_ours, cargo_test, stock};
use super::read;
use crate::support::{Project, RunToEnd};

/// It differs from the others only in a module that has no test. Its files are all older than any build.
fn project(package: &str, word: &str, is_old: bool) -> Project {
    let project = stock("");
    project.write("src-tauri/Cargo.toml", &format!("[package]\nname = '{package}'"));
    project.program(&["init"]).ran().passes();
    let root = format!("e2e/tests/{package}-e2e/main.rs");
    let test = "#[native_e2e::test]\nfn speaks() { println!(\"I am {}\", words::WORD); }";
    project.write(&root, &format!("native_e2e::main!();\nmod words;\n{test}"));
    let words =
        if is_old { "e2e/tests/words/mod.rs".into() } else { root.replace("main", "words") };
    project.write(&words, &format!("pub const WORD: &str = {word:?};\n"));
    if is_old {
        as_in_0_1_0(&project, package);
    }
    build_beside_ours(&project);
    project
}

/// Whatever an earlier run of these tests has left, Cargo builds for this project.
fn builds(project: &Project, root: &str) {
    project.write(root, &read(project.root.join(root)));
    cargo_test(project, &["--no-run"]).passes().says("Compiling");
}

#[test]
fn cargo_rebuilds_by_itself_for_each_checkout_of_a_new_crate() {
    let [one, two] = ["one", "two"].map(|word| project("twins", word, false));
    for (project, said) in [(&one, "I am one"), (&two, "I am two"), (&one, "I am one")] {
        cargo_test(project, &["--", "--no-capture"]).passes().says(said);
    }
    cargo_test(&one, &[]).passes().omits("Compiling");
}

#[test]
fn a_binary_that_cargo_takes_for_fresh_runs_only_for_equal_sources() {
    let [one, same, two] = ["one", "one", "two"].map(|word| project("elders", word, true));
    let speak = |project| cargo_test(project, &["--", "--no-capture"]);
    let words = "e2e/tests/words/mod.rs";
    let age = |project: &Project| {
        let file = File::options().write(true).open(project.root.join(words)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(86_400)).unwrap();
    };
    same.write(words, &read(same.root.join(words)).replace('\n', "\r\n"));
    builds(&one, "e2e/tests/app.rs");
    speak(&same).passes().omits("Compiling").says("I am one");

    // As in an archive, which Cargo cannot rebuild.
    let built = cargo_test(&one, &["--no-run", "--message-format=json"]);
    let messages = built.passes().stdout.lines().map(|line| line.parse::<Value>().unwrap());
    let binary = messages.filter_map(|it| it["executable"].as_str().map(str::to_owned)).next_back();
    let copy = one.mailbox().join("copy");
    one.command("cp").arg("-p").arg(binary.unwrap()).arg(&copy).ran().passes();
    let run_copy = |dir: &Path| one.command(&copy).env("CARGO_MANIFEST_DIR", dir.join("e2e")).ran();
    run_copy(&same.root).passes();
    run_copy(&two.root).fails().says("check out the sources that it was built from");

    let refused = speak(&two);
    refused.fails().omits("Compiling").omits("I am").says("run the command again");
    refused.says(&format!("was not built from {}", two.root.join(words).display()));
    refused.says(&format!("built in: {}", one.root.join("e2e").display()));
    speak(&two).passes().says("I am two");

    // An edit during a run does not stop it, but a file that Cargo overlooks does.
    one.write(words, "pub const WORD: &str = \"edited\";");
    run_copy(&one.root).passes();
    two.write(words, "pub const WORD: &str = \"restored\";");
    age(&two);
    speak(&two).fails().says("older than the binary");
    speak(&two).passes().says("I am restored");

    fs::remove_dir_all(one.root.join("e2e")).unwrap();
    run_copy(&same.root).passes();
}
