//! Whatever is done to a project, the app that runs is the one that a clean build makes.

use std::fs;
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};

use super::web::{Web, backdate, rust};
use crate::support::RunToEnd;

const FILES: [&str; 11] = [
    "src/main.ts",
    "src/ui/button.ts",
    "public/logo.txt",
    ".env.local",
    "settings.json",
    "node_modules/left-pad/index.js",
    "../linked/index.js",
    "src-tauri/data/sample.txt",
    "src-tauri/src/parts/mod.rs",
    "../outside/src/text.rs",
    "../far.txt",
];

/// The build does without these.
const OPTIONAL: [&str; 6] = [
    "src/main.ts",
    "src/ui/button.ts",
    "src/other.ts",
    ".env.local",
    "node_modules/left-pad/index.js",
    "src-tauri/data/other.txt",
];

#[derive(Clone, Debug)]
enum Step {
    /// With one of a few texts of one length, so that earlier states come back.
    Write {
        file: &'static str,
        text: u8,
        is_backdated: bool,
    },
    Rename(&'static str, &'static str),
    Remove(&'static str),
    SetTime(&'static str, &'static str),
    /// Swaps a folder with its spare, which changes no file's times.
    Swap(&'static str),
    /// The next hook writes the file after it has read it.
    WriteDuringABuild {
        file: &'static str,
        text: u8,
    },
    BuildByHand,
    Run(&'static str),
}

fn step() -> impl Strategy<Value = Step> {
    let one_of = |all: &'static [&'static str]| prop::sample::select(all);
    prop_oneof![
        6 => (one_of(&FILES), 0..3u8, any::<bool>()).prop_map(|(file, text, is_backdated)| Step::Write { file, text, is_backdated }),
        1 => (one_of(&OPTIONAL), one_of(&OPTIONAL)).prop_map(|(from, to)| Step::Rename(from, to)),
        1 => one_of(&OPTIONAL).prop_map(Step::Remove),
        1 => (one_of(&FILES), one_of(&["2001-01-01", "now", "next year"])).prop_map(|(file, time)| Step::SetTime(file, time)),
        2 => one_of(&["src-tauri/src/parts", "public"]).prop_map(Step::Swap),
        1 => (one_of(&FILES), 0..3u8).prop_map(|(file, text)| Step::WriteDuringABuild { file, text }),
        1 => Just(Step::BuildByHand),
        7 => one_of(&["plain", "plain", "red"]).prop_map(Step::Run),
    ]
}

fn text_for(file: &str, text: u8) -> String {
    if file.ends_with(".rs") { rust(&format!("text{text}")) } else { format!("text{text}") }
}

/// By hand, in a copy that has never been built.
fn clean_build(web: &Web, test: &str) -> String {
    let (from, copy) = (web.project.root.parent().unwrap(), tempfile::tempdir().unwrap());
    let script = r#"tar -C "$0" -c --exclude target --exclude dist "mon dépôt" linked outside far.txt | tar -xm
        cd "mon dépôt" && sh bundle.sh && cd src-tauri && cargo build -q --target-dir target
        cp -r data target/debug && target/debug/app"#;
    let mut build = Command::new("sh");
    build.args(["-c", script]).arg(from).current_dir(&copy).env("PROBE_MAILBOX", copy.path());
    let ran = build.env("COLOUR", if test == "red" { "red" } else { "" }).ran();
    ran.passes().stdout.split('"').nth(3).unwrap().into()
}

fn swap(folder: &Path, spare: &Path) {
    let aside = spare.with_extension("aside");
    for (from, to) in [(folder, &*aside), (spare, folder), (&aside, spare)] {
        fs::rename(from, to).unwrap();
    }
}

fn follow(seed: u8, length: usize) {
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut runner = TestRunner::new_with_rng(Default::default(), random);
    let steps = prop::collection::vec(step(), length).new_tree(&mut runner).unwrap().current();

    let web = Web::new();
    web.project.write("../spare/parts/mod.rs", &rust("spare"));
    web.project.write("../spare/public/logo.txt", "spare");
    let during = web.project.mailbox().join("during");
    web.run();
    for (done, step) in steps.iter().enumerate() {
        match *step {
            Step::Write { file, text, is_backdated } => {
                let path = web.project.write(file, &text_for(file, text));
                is_backdated.then(|| backdate(&path));
            }
            Step::Rename(from, to) => drop(fs::rename(web.path(from), web.path(to))),
            Step::Remove(file) => drop(fs::remove_file(web.path(file))),
            Step::SetTime(file, time) => {
                web.project.command("touch").args(["-c", "-d", time, file]).ran().passes();
            }
            Step::Swap(folder) => {
                swap(
                    &web.path(folder),
                    &web.path("../spare").join(folder.rsplit('/').next().unwrap()),
                );
            }
            Step::WriteDuringABuild { file, text } => {
                let text = text_for(file, text);
                web.during_the_next_build(&format!(
                    "printf '{text}' > {file}; touch -d 2001-01-01 {file}"
                ));
            }
            Step::BuildByHand => web.build_by_hand("by hand"),
            Step::Run(test) => {
                let was_to_be_edited = during.exists();
                let (mut made_of, mut ran) = web.run_with(test, &[]);
                if was_to_be_edited && !during.exists() {
                    (made_of, ran) = web.run_with(test, &[]);
                }
                let story = format!("seed {seed}: {:#?}\n{}", &steps[..=done], ran.text());
                assert_eq!(made_of, clean_build(&web, test), "{story}");
            }
        }
    }
}

#[test]
fn the_app_that_runs_equals_a_clean_build() {
    follow(0, 60);
}

#[test]
#[ignore = "makes about 300 clean builds"]
fn the_app_that_runs_equals_a_clean_build_from_more_seeds() {
    (1..=10).for_each(|seed| follow(seed, 80));
}
