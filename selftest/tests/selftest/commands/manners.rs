//! Help, completions, colour and progress, in the program and in a test binary.

use std::process::Command;

use super::VERSION;
use crate::support::{Project, RunToEnd, repository};
use crate::tools::{Live, around_the_probe};

/// The lines of one section of a help text, each split into its name and what it says of that.
fn section<'a>(help: &'a str, title: &str) -> Vec<(&'a str, &'a str)> {
    let lines = help.lines().skip_while(|line| *line != title).skip(1);
    let lines = lines.take_while(|line| !line.is_empty()).map(str::trim);
    lines.map(|line| line.split_once("  ").unwrap_or((line, ""))).collect()
}

#[test]
fn help_describes_every_command_and_option() {
    let project = Project::new();
    // Nobody should have to mend their settings to read how.
    project.configure("not TOML");
    let (mut commands, mut seen) = (vec![Vec::<String>::new()], Vec::new());
    while let Some(words) = commands.pop() {
        let ran = project.program(&[]).args(&words).arg("-h").ran();
        let name = format!("native-e2e {}", words.join(" "));
        let help = &ran.passes().says(&format!("\n\nUsage: {name}")).stdout;
        for title in help.lines().filter(|line| line.ends_with(':') && !line.starts_with(' ')) {
            for (item, about) in section(help, title) {
                assert!(about.trim().starts_with(char::is_alphabetic), "{item} of {name}:\n{help}");
            }
        }
        let below = section(help, "Commands:").into_iter().filter(|(name, _)| *name != "help");
        commands.extend(below.map(|(name, _)| [&words[..], &[name.to_owned()]].concat()));
        seen.push(name);
    }
    assert!(seen.contains(&"native-e2e verify wait-for".to_owned()), "{seen:?}");
    project.program(&["--version"]).ran().passes().says(&format!("native-e2e {VERSION}\n"));
}

#[test]
fn bash_completes_commands_options_and_values() {
    let project = Project::new();
    project.write("script", &project.program(&["completions", "bash"]).ran().passes().stdout);
    let complete = r#"source ./script
        COMP_WORDS=(native-e2e "$@") COMP_CWORD=$#
        read -r _ rest < <(complete -p native-e2e | grep -o -- '-F [^ ]*')
        "$rest" native-e2e "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo -n "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        ("doc", "doctor"),
        ("doctor --dr", "--dry-run"),
        ("verify wait-for --ses", "--session"),
        ("terminal replay --browser fi", "firefox"),
    ] {
        let ran =
            project.command("bash").args(["-c", complete, "bash"]).args(typed.split(' ')).ran();
        assert_eq!(ran.passes().stdout, offered, "{typed}");
    }
}

#[test]
fn other_shells_get_a_script_and_an_unknown_one_gets_their_names() {
    let project = Project::new();
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        project.program(&["completions", shell]).ran().passes().says("dry-run");
    }
    let ran = project.program(&["completions", "csh"]).ran();
    assert_eq!(ran.says("possible values: bash").code, Some(2));
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    let project = Project::new();
    let hello = serde_json::json!({
        "jsonrpc": "2.0", "id": 1, "method": "initialize",
        "params": { "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "", "version": "" } },
    });
    let mut mcp = project.program(&["mcp"]);
    mcp.stdin(std::fs::File::open(project.write("hello", &format!("{hello}\n"))).unwrap());
    for mut command in [project.program(&["completions", "zsh"]), project.probe(&["--help"]), mcp] {
        let (_, writer) = std::io::pipe().unwrap();
        assert_eq!(command.stdout(writer).ran().passes().stderr, "");
    }
}

#[test]
fn every_command_ends_on_a_closed_pipe_as_it_does_on_an_open_one() {
    let recording = repository().join("fixtures/recordings/styles.json");
    let project = || {
        let project = Project::new();
        project.script("e2e/app", "");
        project.configure("[build]\ncommand = ['true']\nartifact = 'app'");
        project.write("new/src-tauri/tauri.conf.json", r#"{ "identifier": "dev.native-e2e.new" }"#);
        project.write("new/src-tauri/Cargo.toml", "[package]\nname = 'new'\nedition = '2024'");
        project.write("new/src-tauri/src/main.rs", "fn main() {}");
        project.write("new/.git/HEAD", "");
        project.run(&["world::does_nothing"]).passes();
        project
    };
    let [open, without_stdout, without_both] = [(); 3].map(|()| project());
    let closed = || std::io::pipe().unwrap().1;
    for words in [
        &["report"][..],
        &["report", "--accept"],
        &["report", "no-such-run"],
        &["freeze", "--out", "frozen"],
        &["doctor", "--dry-run"],
        &["doctor", "--dry-run", "--json"],
        &["setup"],
        &["init", "--dir", "new"],
        &["terminal", "replay", recording.to_str().unwrap()],
        &["verify", "list"],
        &["--help"],
    ] {
        let command = |project: &Project| {
            let mut command = project.program(words);
            command.env_remove("CARGO_TARGET_DIR");
            if words == ["setup"] {
                // So that it finds nothing to install with.
                command.env("PATH", project.mailbox());
            }
            command
        };
        let usual = command(&open).ran();
        assert!(usual.code != Some(2), "{words:?}: {}", usual.text());
        let ran = command(&without_stdout).stdout(closed()).ran();
        assert_eq!(ran.omits("panicked").omits("pipe").code, usual.code, "{words:?}");
        let ran = command(&without_both).stdout(closed()).stderr(closed()).ran();
        assert_eq!(ran.code, usual.code, "{words:?}");
    }
}

#[test]
fn colour_is_for_a_terminal_unless_a_variable_says_otherwise() {
    let project = Project::new();
    project.write("broken/native-e2e.toml", "not TOML");
    let is_coloured = |mut command: Command, variable: Option<(&str, &str)>| {
        for name in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "CI"] {
            command.env_remove(name);
        }
        command.env("PROGRAM", env!("CARGO_BIN_EXE_program")).env("SHELL", "/bin/sh");
        let printed = command.env("TERM", "xterm").envs(variable).ran().text();
        assert!(!printed.is_empty());
        printed.contains('\x1b')
    };
    for line in [
        r#""$PROGRAM" --help"#,
        r#""$PROGRAM" doctor --dir broken"#,
        r#""$PROGRAM" report no-such-run"#,
        r#""$PROBE" flags::apple_pie"#,
    ] {
        let on_a_terminal = |variable| {
            let mut script = around_the_probe(&project, "script");
            script.args(["-qefc", line, "/dev/null"]);
            is_coloured(script, variable)
        };
        let on_a_pipe = |variable| {
            let mut shell = around_the_probe(&project, "sh");
            shell.args(["-c", line]);
            is_coloured(shell, variable)
        };
        assert!(on_a_terminal(None) && on_a_terminal(Some(("NO_COLOR", ""))), "{line}");
        assert!(!on_a_terminal(Some(("NO_COLOR", "1"))), "{line}");
        assert!(!on_a_terminal(Some(("TERM", "dumb"))), "{line}");
        assert!(!on_a_pipe(None) && on_a_pipe(Some(("CLICOLOR_FORCE", "1"))), "{line}");
    }
}

/// Each step goes on until its line has been read.
#[test]
fn a_long_build_shows_its_progress_as_it_goes() {
    let project = Project::new();
    project.script("e2e/bundle", "until [ -e bundled ]; do echo one more module; sleep 0.1; done");
    project.configure("[build]\nbefore = [{ run = ['./bundle'] }]");
    project.write("src-tauri/tauri.conf.json", r#"{ "identifier": "dev.native-e2e.slow" }"#);
    project.write("src-tauri/Cargo.toml", "[package]\nname = 'slow'\nedition = '2024'");
    project.write("src-tauri/src/main.rs", "fn main() {}");
    let waits = r#"fn main() {
        while !std::fs::exists("../compiled").unwrap() {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }"#;
    project.write("src-tauri/build.rs", waits);

    let mut freeze = project.program(&["freeze", "--out", "out"]);
    freeze.env_remove("CARGO_TARGET_DIR");
    let mut build = Live::start(freeze);
    build.line_with("running `./bundle`");
    build.line_with("one more module");
    project.write("e2e/bundled", "");
    build.line_with("Compiling slow");
    project.write("compiled", "");
    build.finish().passes().says("Froze the default build");
}
