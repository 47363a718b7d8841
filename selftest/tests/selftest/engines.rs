//! The other engines from the outside. `e2e/tests/conformance` has what they do for a test.

use std::fs;
use std::path::Path;

use crate::support::{Project, RunToEnd, desk_config, repository};

const MISSES: &str = "engines::misses_an_element";

pub fn with_shell() -> Project {
    shell_in(Project::new())
}

fn shell_in(project: Project) -> Project {
    let shell = repository().join("fixtures/shell/shell");
    project.configure(&format!("[app]\nengine = 'chromium'\n[build]\nartifact = {shell:?}"));
    project
}

pub fn with_channel() -> Project {
    let project = Project::with_desk();
    project.configure(&desk_config().replace("[app]\n", "[app]\nengine = 'channel'\n"));
    project
}

pub fn with_plugin() -> Project {
    let project = Project::with_desk();
    let manifest = repository().join("fixtures/embedded/Cargo.toml");
    project.configure(&format!(
        "[app]\nengine = 'embedded'\nmanifest = {manifest:?}\n\
         [build]\nfeatures = ['tauri/custom-protocol', 'webdriver']"
    ));
    project
}

#[test]
fn a_chromedriver_of_another_version_is_named_with_the_apps() {
    let project = with_shell();
    project.write(
        "old.cjs",
        r#"const status = JSON.stringify({ value: { build: { version: "99.0.4844.51 (abc)" } } });
        const port = Number(process.argv[2].split("=")[1]);
        require("node:http").createServer((_, reply) => reply.end(status)).listen(port, "127.0.0.1");"#,
    );
    project.script("driver", r#"exec node "$(dirname "$0")/old.cjs" "$@""#);
    let said = project.command("chromium").arg("--version").env("HOME", project.mailbox()).ran();
    let version = said.stdout.split(' ').nth(1).unwrap();

    let ran = project.probe(&[MISSES]).env("NATIVE_E2E_WEBDRIVER", "driver").ran();
    ran.fails()
        .says(&format!("the app has Chromium {version}, but chromedriver is version 99.0.4844.51"));
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn the_doctor_wants_what_the_projects_engine_needs() {
    let project = with_shell();
    let ran = project.program(&["doctor"]).ran();
    ran.passes().says("chromedriver").says("no Tauri app is built").says("reached the page of");
    project.assert_nothing_is_left();

    let path = project.path_with(["cargo", "cc", "Xvfb", "openbox", "dbus-daemon", "sh", "echo"]);
    let missing = || {
        let ran = project.program(&["doctor", "--json", "--dry-run"]).env("PATH", &path).ran();
        ran.stdout.parse::<serde_json::Value>().unwrap()["missing"].to_string()
    };
    assert_eq!(missing(), r#"["chromedriver"]"#);
    project.configure("[app]\nengine = 'channel'");
    assert_eq!(missing(), r#"["pkg-config","webkit2gtk-4.1"]"#);
}

#[test]
fn a_shell_that_is_not_named_is_refused_before_any_build() {
    let project = Project::new();
    project.configure("[app]\nengine = 'chromium'");
    project
        .run(&[MISSES])
        .fails()
        .says("the `chromium` engine needs the path of the app's executable");
}

#[test]
fn a_report_from_the_channel_says_that_input_is_scripted_and_has_its_evidence() {
    let project = with_channel();
    let ran = project.run(&[MISSES]);
    let report = Path::new(ran.fails().says("#absent").note("report"));
    let evidence = report.parent().unwrap();
    let read = |path: &Path| fs::read_to_string(path).unwrap();
    assert!(read(report).contains("input is scripted"));
    assert!(read(&evidence.with_file_name("run.json")).contains("channel, with scripted input"));
    let files: Vec<_> =
        fs::read_dir(evidence).unwrap().map(|file| file.unwrap().file_name()).collect();
    for end in ["main.png", "main.txt"] {
        assert!(files.iter().any(|name| name.to_string_lossy().ends_with(end)), "{files:?}");
    }
}

#[test]
fn an_embedded_page_that_starts_without_its_mock_fails_the_test_and_leaves_evidence() {
    let project = with_plugin();
    let ran = project.run(&["engines::loses_a_mock_between_documents"]);
    ran.fails().says(r#"mock "notes""#).says("the real command may have run");
    let report = Path::new(ran.note("report"));
    assert!(fs::read_to_string(report).unwrap().contains("input is scripted"));
    let mut files = fs::read_dir(report.parent().unwrap()).unwrap();
    assert!(files.any(|file| file.unwrap().file_name().to_string_lossy().ends_with("main.png")));
    assert_eq!(project.processes(), [""; 0]);
}

fn on_each_kind_of_engine() -> [Project; 4] {
    [Project::with_desk(), shell_in(Project::with_desk()), with_channel(), with_plugin()]
}

#[test]
fn a_dialog_that_the_last_click_opens_fails_the_test() {
    for project in on_each_kind_of_engine() {
        let ran = project.run(&["ends_behind_a_prompt"]);
        ran.fails().says(r#"dialog "Save failed" in the window "main" is open"#);
        assert!(ran.note("hint").contains("app.native_dialog()"), "{}", ran.text());
        assert_eq!(project.processes(), [""; 0]);
    }
}

#[test]
fn a_page_that_is_left_frozen_fails_the_test() {
    for project in on_each_kind_of_engine() {
        project.run(&["ends_frozen"]).fails().says(r#"the page in the window "main" is frozen"#);
        assert_eq!(project.processes(), [""; 0]);
    }
}

#[test]
fn a_dialog_or_a_frozen_page_in_another_window_fails_the_test() {
    let ran = Project::with_desk().run(&["another_window"]);
    ran.fails().says("0 passed; 2 failed").says(r#""Save failed" in the window "side" is open"#);
    ran.says(r#"the page in the window "side" is frozen"#);
}

#[test]
fn a_native_dialog_that_is_left_open_fails_the_test_even_before_it_shows() {
    let ran = Project::with_desk().run(&["leaves_a_native_dialog", "leaves_the_plugins_alert"]);
    ran.fails().says("0 passed; 2 failed").says(r#"the native dialog "Remove 🦀""#);
    ran.says("Remove Zoë?").says("Save failed").says("app.native_dialog()");
}

#[test]
fn a_page_that_is_busy_for_a_moment_or_paused_is_not_frozen() {
    let ran = Project::with_desk().run(&["is_busy_for_a_moment", "stays_at_a_breakpoint"]);
    ran.passes().says("2 passed");
}

#[test]
fn quitting_answers_no_dialog() {
    let ran = Project::with_desk().run(&["quits_behind_a_prompt"]);
    ran.fails().says("quit failed").says(r#""Save failed" in the window "main" is open"#);
}
