//! Real providers never run by accident.

use std::process::Command;

use crate::support::{Project, RunToEnd};

fn with_a_key(project: &Project, args: &[&str]) -> Command {
    project.configure("[provider.acme]\npass = ['ACME_KEY']");
    let mut command = project.probe(args);
    command.arg("--show-output").env("ACME_KEY", "secret");
    command
}

#[test]
fn a_gated_test_is_listed_as_ignored_and_names_its_variable() {
    let project = Project::new();
    let listed = project.run(&["gated::", "--list", "--ignored", "--format=terse"]);
    assert_eq!(
        listed.stdout,
        "gated::gate_above: test\ngated::gate_below: test\ngated::two::acme: test\ngated::two::open_ai: test\n"
    );
    let for_an_ide = project.run(&["gate_above", "--list", "-Zunstable-options", "--format=json"]);
    for_an_ide.says(r#""ignore_message":"needs NATIVE_E2E_REAL_ACME=1""#);
    let ran = project.run(&["gated::"]);
    ran.passes().says("1 passed; 0 failed; 4 ignored");
    ran.says("gate_above ... ignored (needs NATIVE_E2E_REAL_ACME=1)")
        .says("(needs NATIVE_E2E_REAL_OPEN_AI=1)");
}

#[test]
fn nothing_but_1_opts_in() {
    let project = Project::new();
    for flag in ["--include-ignored", "--ignored"] {
        for value in [None, Some("0"), Some("false"), Some(""), Some("yes")] {
            let mut command = with_a_key(&project, &["gated::gate_", flag]);
            command.envs(value.map(|value| ("NATIVE_E2E_REAL_ACME", value)));
            command.ran().passes().says("0 passed; 0 failed; 2 ignored").omits("ran with");
        }
    }
}

#[test]
fn an_opt_in_runs_that_provider_alone_and_only_it_gets_the_key() {
    let project = Project::new();
    let mut command = with_a_key(&project, &["gated::"]);
    let ran = command.env("NATIVE_E2E_REAL_ACME", "1").env("NATIVE_E2E_ACME_MODEL", "small").ran();
    ran.passes().says("4 passed; 0 failed; 1 ignored");
    assert_eq!(
        ran.stdout.matches(r#"ran with Some("acme"), Some("small") and Some("SECRET")"#).count(),
        3
    );
    ran.says("gated::free stdout ----\nran with None, None and None");
}
