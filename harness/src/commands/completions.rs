//! `native-e2e completions`.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::Program;
use crate::error::Result;

/// Print the script that completes this program's commands and options in a shell
///
/// For bash, put `source <(native-e2e completions bash)` in ~/.bashrc. For zsh, save the script as
/// `_native-e2e` in a folder of your fpath. For fish, save it as
/// ~/.config/fish/completions/native-e2e.fish.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell that will read it
    shell: Shell,
}

impl Args {
    pub(super) fn run(self) -> Result<ExitCode> {
        let mut program = Program::command();
        if self.shell == Shell::Bash {
            // clap_complete 4.6 spells a hyphen in the program's name in two ways there, and then
            // completes nothing after a subcommand. Built now, those keep the spelling that it seeks.
            program = program.bin_name("native__e2e");
            program.build();
        }
        // `generate` panics if it cannot write, as it cannot to a `head` that has seen enough.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "native-e2e", &mut script);
        print!("{}", String::from_utf8_lossy(&script));
        Ok(ExitCode::SUCCESS)
    }
}
