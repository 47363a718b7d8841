//! The front door for the `native-e2e` program. A subcommand is a module with an `Args` and its
//! `run`, and a line in each of the two lists below.

mod completions;
mod doctor;
mod edge_driver;
mod freeze;
mod init;
mod jobs;
#[cfg(feature = "mcp")]
mod mcp;
mod needs;
mod packages;
mod paths;
mod project;
mod report;
mod setup;
#[cfg(feature = "terminal")]
mod terminal;
mod verify;

use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::styling::{AnsiColor, Style};
use clap::{CommandFactory, Parser, Subcommand};

use crate::config::system::System;
use crate::engine::tauri_driver::stand_in;
use crate::process::supervisor;
use crate::runner;
use crate::sandbox::dirs;

// As Cargo has them. `anstream` takes them out again for a pipe, or with `NO_COLOR`.
const GOOD: Style = AnsiColor::Green.on_default().bold();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();

/// End-to-end tests for real desktop apps. The tests themselves run with `cargo test`.
#[derive(Parser)]
#[command(name = "native-e2e", bin_name = "native-e2e", version)]
struct Program {
    /// The test crate, or a folder of the project to look for it from. For `init`, where it goes
    #[arg(long, global = true, default_value = ".", display_order = 100)]
    dir: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Setup(setup::Args),
    Doctor(doctor::Args),
    Freeze(freeze::Args),
    Report(report::Args),
    Verify(Box<verify::Args>),
    #[cfg(feature = "mcp")]
    Mcp(mcp::Args),
    #[cfg(feature = "terminal")]
    Terminal(terminal::Args),
    Completions(completions::Args),
}

/// The program's `main`.
pub fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let work = |words: &[_]| runner::work_if_asked(words, Some(jobs::perform));
    let inner = supervisor::run_if_asked(&words, work, dirs::hold, dirs::remove)
        .or_else(stand_in::run_if_asked)
        .or_else(|| work(&words))
        .or_else(|| verify::daemon::run_if_asked(&words));
    if let Some(code) = inner {
        return code;
    }
    let Program { dir, command } = match Program::try_parse_from(&words) {
        Ok(program) => program,
        Err(error) if error.use_stderr() && asks_to_verify(&words) => {
            verify::print(&verify::wrong_arguments(&error));
            return ExitCode::from(2);
        }
        Err(error) => error.exit(),
    };
    let outcome = match command {
        Command::Init(args) => args.run(&dir),
        Command::Setup(args) => args.run(&dir),
        Command::Doctor(args) => args.run(&dir),
        Command::Freeze(args) => args.run(&dir),
        Command::Report(args) => args.run(&dir),
        Command::Verify(args) => args.run(&dir),
        #[cfg(feature = "mcp")]
        Command::Mcp(args) => args.run(&dir),
        #[cfg(feature = "terminal")]
        Command::Terminal(args) => args.run(&dir),
        Command::Completions(args) => args.run(),
    };
    outcome.unwrap_or_else(|error| {
        anstream::eprintln!("{BAD}error:{BAD:#} {error}");
        ExitCode::FAILURE
    })
}

fn warn(text: impl Display) {
    anstream::eprintln!("{DOUBTFUL}warning:{DOUBTFUL:#} {text}");
}

/// A bare `verify` does not count: it is answered with the list of commands.
fn asks_to_verify(words: &[OsString]) -> bool {
    let leniently = Program::command().ignore_errors(true).try_get_matches_from(words);
    leniently.is_ok_and(|matches| matches.subcommand_name() == Some("verify"))
        && words.last().is_some_and(|last| last != "verify")
}

/// One word of a line that a person may paste into a shell.
fn shell_word(word: &str) -> Cow<'_, str> {
    System::HOST.shell_word(word)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    pub(super) fn seeded() -> ProptestConfig {
        ProptestConfig { cases: 64, ..crate::seeded() }
    }

    #[test]
    fn powershell_has_quotes_of_its_own() {
        let word = |word| super::System::Windows.shell_word(word);
        assert_eq!(
            [word(r"..\e2e"), word("Zoë's ’$x"), word("@a")],
            [r"..\e2e", "'Zoë''s ’’$x'", "'@a'"]
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_shell_reads_a_word_back_as_it_was(word in r#"[ -~\n'"é]{0,12}"#) {
            let script = format!("printf '[%s]' {}", super::shell_word(&word));
            let said = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            prop_assert_eq!(String::from_utf8(said.stdout).unwrap(), format!("[{word}]"));
        }
    }
}
