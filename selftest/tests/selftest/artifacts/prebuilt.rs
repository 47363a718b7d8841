//! The variables that replace the build, and pairing a prebuilt app with its CLI.

use std::fs;
use std::os::unix::fs::symlink;

use super::stand_in::{self, CLI_TABLE, builds};
use super::{answer, files, frozen_dir, probe, script, set_mode};
use crate::support::{Project, Ran, RunToEnd};

const APP: &str = "NATIVE_E2E_APP";
const CLI: &str = "NATIVE_E2E_CLI";
const SKIP_BUILD: &str = "NATIVE_E2E_SKIP_BUILD";

type Variables<'a> = &'a [(&'a str, &'a str)];

/// Proves that no body ran, no home was made, and no compiler, hook or driver was started.
#[track_caller]
fn refused(project: &Project, variables: Variables) -> Ran {
    for tool in ["cargo", "rustc", "WebKitWebDriver"] {
        let trap = "#!/bin/sh\necho > \"$PROBE_MAILBOX/${0##*/}\"\n";
        set_mode(&project.write(&format!("traps/{tool}"), trap), 0o755);
    }
    let path = format!("{}/traps:{}", project.root.display(), std::env::var("PATH").unwrap());
    let mut command = probe(project, &["plain", "opens", "needs_nothing"]);
    command.env("PATH", path).env("NATIVE_E2E_HOME", project.temp().join("native-e2e-homes"));
    let ran = command.envs(variables.iter().copied()).ran();
    ran.fails();
    assert_eq!(files(&project.mailbox()), [""; 0], "{}", ran.text());
    assert_eq!(builds(project), 0);
    project.assert_nothing_is_left();
    ran
}

/// What the CLI says that it is, and the files that were frozen beside the manifest and marker.
#[track_caller]
fn accepted(project: &Project, variables: Variables) -> (String, Vec<String>) {
    probe(project, &["plain"]).envs(variables.iter().copied()).ran().passes();
    assert_eq!(builds(project), 0);
    let said = answer(project, "plain");
    let dir = frozen_dir(&said);
    let cli = said["path"].as_str().unwrap().strip_prefix(dir.to_str().unwrap()).unwrap();
    let mut frozen = files(&dir);
    frozen.retain(|file| !file.ends_with("pair.json") && !file.ends_with(".cargo-lock"));
    (
        cli.replace("/target/app/", ""),
        frozen.iter().map(|it| it.replace("target/app/", "")).collect(),
    )
}

/// A Cargo output in `out`, with no sources.
fn cargo_output() -> Project {
    let project = Project::new();
    project.configure(CLI_TABLE);
    project.write("out/.cargo-lock", "");
    script(&project, "out/app", "app");
    project
}

#[test]
fn an_unusable_path_is_refused_under_its_variables_name_and_nothing_is_built() {
    let project = stand_in::project();
    script(&project, "good/app", "app");
    for name in ["app", "tool"] {
        set_mode(&project.write(&format!("hollow/{name}"), ""), 0o755);
        project.write(&format!("folder/{name}/file"), "");
        project.write(&format!("text/{name}"), "text");
        // Paths start at the root, and not in the folder that Cargo starts a test in.
        script(&project, &format!("e2e/near/{name}"), "near");
    }
    project.configure(&format!("{CLI_TABLE}[rename]\n{APP} = 'OUR_APP'\n{CLI} = 'OUR_CLI'"));
    for (variable, name) in [(APP, "app"), (CLI, "tool"), ("OUR_APP", "app"), ("OUR_CLI", "tool")] {
        let app: Variables = if name == "tool" { &[(APP, "good/app")] } else { &[] };
        let with = |value: &str| refused(&project, &[app, &[(variable, value)]].concat());
        with("").says(&format!("{variable} is empty"));
        for (dir, flaw) in [
            ("near", "does not exist"),
            ("hollow", "is an empty file"),
            ("folder", "is a directory"),
            ("text", "is not executable"),
        ] {
            let path = project.root.join(dir).join(name);
            with(&format!("{dir}/{name}"))
                .says(&format!("{variable} names {}, which {flaw}", path.display()));
        }
    }
    assert!(!project.root.join("target").exists());
}

#[test]
fn skipping_a_build_that_never_happened_is_refused() {
    let project = stand_in::project();
    refused(&project, &[(SKIP_BUILD, "1")])
        .says("NATIVE_E2E_SKIP_BUILD is set, but there is no earlier build");
    refused(&project, &[(SKIP_BUILD, "")]).says("NATIVE_E2E_SKIP_BUILD is empty");
    refused(&project, &[(SKIP_BUILD, "please")]).says("must be `1` or `0`");
    project.configure(&format!("[rename]\n{SKIP_BUILD} = 'OUR_SKIP'"));
    refused(&project, &[("OUR_SKIP", "1")]).says("run once without OUR_SKIP");
}

#[test]
fn a_cli_alone_does_not_have_an_app_built_for_it() {
    let project = stand_in::project();
    script(&project, "tool", "cli");
    refused(&project, &[(CLI, "tool")]).says("NATIVE_E2E_CLI is set, but no app goes with it");
}

#[test]
fn renamed_variables_name_a_pair_from_the_root() {
    let project = stand_in::project();
    project.configure(&format!("{CLI_TABLE}[rename]\n{APP} = 'OUR_APP'\n{CLI} = 'OUR_CLI'"));
    for path in ["out/app", "out/bin/tool", "out/undeclared", "given/tool"] {
        script(&project, path, "one");
    }
    let (cli, frozen) = accepted(&project, &[("OUR_APP", "out/app"), ("OUR_CLI", "given/tool")]);
    assert_eq!(cli, "bin/tool");
    assert_eq!(frozen, ["app", "bin/tool"]);
}

#[test]
fn a_given_cli_needs_the_platforms_name_and_the_packaged_bytes() {
    let project = cargo_output();
    script(&project, "out/bin/tool", "packaged");
    for (path, source, cause) in [
        ("given/tool.exe", "packaged", "the CLI is called `tool` here"),
        ("given/other", "packaged", "the CLI is called `tool` here"),
        ("given/tool", "PACKAGED", "the CLI is not the one that the app packages"),
    ] {
        script(&project, path, source);
        refused(&project, &[(APP, "out/app"), (CLI, path)]).says(cause).says(CLI);
    }
    script(&project, "given/tool", "packaged");
    assert_eq!(accepted(&project, &[(APP, "out/app"), (CLI, "given/tool")]).0, "bin/tool");
}

#[test]
fn packaged_copies_must_be_there_regular_and_equal_and_bin_comes_first() {
    let (project, app) = (cargo_output(), &[(APP, "out/app")]);
    refused(&project, app).says("does not package the CLI `tool`");
    let second = script(&project, "out/resources/bin/tool", "one");
    assert_eq!(accepted(&project, app).0, "resources/bin/tool");

    let first = project.root.join("out/bin/tool");
    fs::create_dir_all(&first).unwrap();
    refused(&project, app).says("bin/tool, which is not a regular file");
    fs::remove_dir(&first).unwrap();
    symlink(&second, &first).unwrap();
    refused(&project, app).says("bin/tool, which is not a regular file");
    fs::remove_file(&first).unwrap();

    script(&project, "out/bin/tool", "two");
    refused(&project, app).says("the app packages two different CLIs");
    set_mode(&script(&project, "out/bin/tool", "one"), 0o644);
    refused(&project, app).says("bin/tool, which is not executable");
    set_mode(&first, 0o755);
    assert_eq!(accepted(&project, app).0, "bin/tool");
}

#[test]
fn the_compilers_other_output_stays_behind() {
    let project = cargo_output();
    let output = ["app.d", "deps/libx.rlib", "build/x/out", "incremental/x", "other", "other.d"];
    for path in output.into_iter().chain(["bin/tool", "sidecar"]) {
        script(&project, &format!("out/{path}"), "x");
    }
    assert_eq!(accepted(&project, &[(APP, "out/app")]).1, ["app", "bin/tool", "sidecar"]);
}

#[test]
fn an_unpacked_package_brings_its_own_folder_of_usr_lib() {
    let project = cargo_output();
    for path in ["bin/my-app", "bin/stranger", "lib/My App/bin/tool", "lib/Other/bin/tool"] {
        script(&project, &format!("usr/{path}"), path);
    }
    assert_eq!(accepted(&project, &[(APP, "usr/bin/my-app")]).1, ["bin/tool", "my-app"]);
}

#[test]
fn a_separate_cli_comes_without_what_lies_beside_it() {
    let project = Project::new();
    project.configure("[cli]\npackage = 'tool'");
    for path in ["lone/app", "lone/notes", "given/tool", "given/notes"] {
        script(&project, path, path);
    }
    refused(&project, &[(APP, "lone/app")]).says("name a prebuilt CLI in NATIVE_E2E_CLI");
    assert_eq!(
        accepted(&project, &[(APP, "lone/app"), (CLI, "given/tool")]).1,
        ["cli/tool", "app"]
    );
}

#[test]
fn a_bare_executable_does_not_pass_for_a_variant() {
    let project = cargo_output();
    script(&project, "out/bin/tool", "cli");
    project.configure(&format!("{CLI_TABLE}[variant.red]"));
    probe(&project, &["red"])
        .env(APP, "out/app")
        .ran()
        .fails()
        .says("the test needs variant `red`");
}
