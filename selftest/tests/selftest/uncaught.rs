//! What a page throws fails a test that did not look, and a command that hangs is named.

use std::fs;

use crate::support::{Project, Ran, desk_config, repository};

const LAST_CLICK: &str = r#"Unhandled Promise Rejection: RangeError: the "last" click\"#;

/// The project's settings for an app on `engine` that shows `lab/engines`.
fn settings(engine: &str) -> String {
    let fixtures = repository().join("fixtures");
    let app = format!("[app]\nengine = {engine:?}\n");
    match engine {
        "chromium" => format!("{app}[build]\nartifact = {:?}\n", fixtures.join("shell/shell")),
        "embedded" => format!(
            "{app}manifest = {:?}\n[build]\nfeatures = ['tauri/custom-protocol', 'webdriver']\n",
            fixtures.join("embedded/Cargo.toml")
        ),
        _ => desk_config().replace("[app]\n", &format!("{app}args = ['--lab', 'engines/index']\n")),
    }
}

fn throws_on(engine: &str, more_settings: &str) -> Ran {
    let project = Project::with_desk();
    if ["firefox", "webkit"].contains(&engine) {
        fs::write(project.mailbox().join("browser"), engine).unwrap();
        project.configure(more_settings);
    } else {
        project.configure(&(settings(engine) + more_settings));
    }
    project.run(&["throws_in_many_places"])
}

fn fails_with_each_error(engine: &str) -> Ran {
    let ran = throws_on(engine, "");
    ran.fails().says("the page threw, and nothing caught it").omits("undefined\");");
    ran.says("Error: in an earlier document (http://127.0.0.1:").says("/first:");
    ran.says("Error: in a frame").says("Error: in a timer of the last click");
    ran.says(r#"RangeError: the "last" click\"#);
    if engine != "firefox" {
        ran.says("Error: in a worker").says("/second:10)");
    }
    // These two have no script in another origin's frame.
    if !["channel", "embedded"].contains(&engine) {
        ran.says("Error: in a foreign frame");
    }
    ran
}

macro_rules! engines {
    ($($name:ident)*) => {
        mod errors_in_frames_earlier_documents_and_the_last_click_fail_the_test_on {
            $(#[test]
            fn $name() {
                super::fails_with_each_error(&stringify!($name).replace('_', "-"));
            })*
        }
    };
}
engines!(tauri_driver embedded chromium channel firefox webkit);

#[test]
fn the_failure_gives_the_lines_that_allow_its_errors() {
    let ran = fails_with_each_error("webkitgtk");
    ran.says(&format!("t.allow_error({LAST_CLICK:?});"));
    assert_eq!(ran.text().matches("in a frame (").count(), 1, "{}", ran.text());
    let texts: Vec<_> = (ran.stdout.lines())
        .filter_map(|line| line.split_once("t.allow_error(")?.1.strip_suffix(");"))
        .collect();
    let allowing = |texts: &[&str]| format!("[run]\nallow-errors = [{}]", texts.join(", "));
    throws_on("webkitgtk", &allowing(&texts)).passes();
    let ran = throws_on("webkitgtk", &allowing(&texts[1..]));
    assert_eq!(ran.fails().text().matches("t.allow_error(").count(), 1, "{}", ran.text());
}

#[test]
fn an_error_in_an_earlier_launch_a_closed_window_or_a_flood_fails_the_test() {
    let ran = Project::with_desk().run(&["throws_where_nobody_can_look_any_more"]);
    ran.fails().says("uncaught: Error: twice").omits("2 times").says(r#"{"code":7}"#);
    ran.says("in a flood").says(r#"Error: in a closed window, in the window "guest""#);
}

#[test]
fn a_rejection_that_is_on_its_way_from_the_backend_fails_the_test() {
    let ran = Project::with_desk().run(&["ends_before_a_command_is_refused"]);
    ran.fails().says(r#"uncaught: Unhandled Promise Rejection: {"code":"empty_name""#);
}

#[test]
fn a_failure_names_the_command_that_never_answered_in_place_of_older_errors() {
    let ran = Project::with_desk().run(&["waits_for_a_command_that_never_answers"]);
    ran.fails().omits("an old complaint").says("console: a new complaint").omits("sleep 1");
    let pending = ran.note("pending");
    assert!(pending.starts_with("run_git {") && pending.contains("sleep 600"), "{pending}");
}
