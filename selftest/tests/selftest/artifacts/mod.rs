//! What runs is what was proven: building, prebuilt apps, pairing, freezing and pruning.

mod building;
mod deciding;
mod freezing;
mod layouts;
mod prebuilt;
mod random_edits;
mod real_tauri;
mod stand_in;
mod web;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::Project;

/// The probe with these tests of its `artifacts` module, and Cargo's settings at their defaults.
fn probe(project: &Project, tests: &[&str]) -> Command {
    let mut command = project.probe(&["--exact"]);
    command.args(tests.iter().map(|test| format!("artifacts::{test}")));
    command.env_remove("CARGO_TARGET_DIR").env_remove("CARGO_BUILD_TARGET_DIR");
    command
}

/// Takes a probe's answer out of the mailbox, so that no later run is credited with it.
#[track_caller]
fn answer(project: &Project, name: &str) -> Value {
    let path = project.mailbox().join(name);
    let text = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    parse(&text)
}

/// With the path of the frozen program in place of that of the test's own link to it.
fn parse(answer: &str) -> Value {
    let Some((before, rest)) = answer.split_once("/in-use/") else {
        return serde_json::from_str(answer).unwrap();
    };
    parse(&format!("{before}{}", rest.trim_start_matches(char::is_numeric)))
}

/// The frozen folder of the program that gave this answer.
fn frozen_dir(answer: &Value) -> PathBuf {
    let program = Path::new(answer["path"].as_str().unwrap());
    program
        .ancestors()
        .find(|dir| dir.parent().unwrap().ends_with("native-e2e/frozen"))
        .unwrap()
        .into()
}

fn entries(dir: &Path) -> Vec<PathBuf> {
    fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

/// The files below `dir`, named from there and sorted.
fn files(dir: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for path in entries(dir).into_iter().filter(|path| !path.ends_with("in-use")) {
        let name = path.file_name().unwrap().to_str().unwrap();
        if path.is_dir() {
            found.extend(files(&path).iter().map(|below| format!("{name}/{below}")));
        } else {
            found.push(name.to_owned());
        }
    }
    found.sort();
    found
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// A program that answers as the stand-in's CLI does.
fn script(project: &Project, path: &str, source: &str) -> PathBuf {
    let text =
        format!("#!/bin/sh\nprintf '{{\"source\": \"{source}\", \"path\": \"%s\"}}' \"$0\"\n");
    let path = project.write(path, &text);
    set_mode(&path, 0o755);
    path
}

#[track_caller]
fn edit(project: &Project, path: &str, from: &str, to: &str) {
    let text = fs::read_to_string(project.root.join(path)).unwrap();
    assert!(text.contains(from), "{path} has no {from:?}");
    project.write(path, &text.replace(from, to));
}
