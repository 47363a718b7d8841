//! What `verify export` writes into a test crate runs with no edit by hand.

use serde_json::Value;

use super::init::{as_in_0_1_0, build_beside_ours, cargo_test, stock};
use super::read;
use crate::support::RunToEnd;

#[test]
fn an_exported_test_runs_in_every_layout_or_is_refused() {
    let project = stock("");
    project.write("src-tauri/Cargo.toml", "[package]\nname = 'recorder'");
    project.program(&["init"]).ran().passes();
    build_beside_ours(&project);
    project.show_in_shell("<button onclick=\"this.textContent = 'Done'\">Go</button>");

    let started = project.program(&["verify", "start"]).ran();
    let started: Value = started.passes().stdout.parse().unwrap();
    let verify = |words: &[&str]| {
        let session = ["--session", started["session"].as_str().unwrap()];
        project.program(&["verify"]).args(words).args(session).ran()
    };
    let steps = [
        &["click", "--selector", "text=Go"][..],
        &["wait-for", "--selector", "text=Done"],
        &["stop"],
    ]
    .map(verify);
    steps.iter().for_each(|step| _ = step.passes());
    let export = |path: &str| verify(&["export", "--name", "replays", "--output", path]);

    let ran = export("e2e/tests/recorder-e2e/first.rs");
    ran.passes().says("cargo test --test recorder-e2e -- --exact first::replays");
    cargo_test(&project, &[]).passes().says("test first::replays ... ok").omits("warning");

    let root = project.root.join("e2e/tests/recorder-e2e/main.rs");
    let before = read(&root);
    for (path, said) in [
        ("e2e/tests/recorder-e2e/first.rs", "exists"),
        ("e2e/tests/recorder-e2e/below/first.rs", "a second module `first`"),
        ("e2e/tests/recorder-e2e/notes.txt", "not named like a Rust file"),
        ("e2e/tests/recorder-e2e.rs", "cannot become a test target"),
    ] {
        export(path).fails().says(said);
        assert_eq!(project.root.join(path).exists(), said == "exists", "{path}");
    }
    std::fs::remove_file(root.with_file_name("first.rs")).unwrap();
    export("e2e/tests/recorder-e2e/first.rs").passes();
    assert_eq!(read(&root), before);
    export("loose.rs").passes().says("nothing runs it yet");

    // A comment on the last line must not swallow what is added.
    project.write("e2e/tests/recorder-e2e/main.rs", "native_e2e::main!(); // mod second;");
    as_in_0_1_0(&project, "recorder");
    for path in ["app/second.rs", "app/deep/Odd name.rs", "alone.rs", "alone/third.rs"] {
        export(&format!("e2e/tests/{path}")).passes();
    }
    export("e2e/stray.rs").fails().says("belongs to no test target");
    let ran = cargo_test(&project, &[]);
    for test in ["second::replays", "replays::replays", "replays", "third::replays"] {
        ran.passes().says(&format!("test {test} ... ok")).omits("warning");
    }
}
