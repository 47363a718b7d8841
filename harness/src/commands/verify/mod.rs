//! `native-e2e verify`. Whatever happens, it prints one JSON object.

mod client;
pub(super) mod daemon;
mod output;
pub(super) mod start;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::{ArgMatches, FromArgMatches, Subcommand};
use serde_json::{Value, json};

use super::project::Project;
use crate::error::Result;
use crate::run::{sessions_dir, state_dir};
use crate::verify::export;
use crate::verify::failure::{answer, failure};
use crate::verify::operation::{Operation, Request, duration};
use crate::verify::session::{self, Session};

/// Start an isolated instance of the app, and drive and inspect it from the shell
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    pub verb: Verb,
}

#[derive(Subcommand)]
pub(super) enum Verb {
    Start(start::Args),
    #[command(flatten)]
    Call(Call),
    Export(Export),
    /// List this project's sessions and paused tests, oldest first
    List {
        /// Also those that have ended
        #[arg(long)]
        all: bool,
    },
}

/// Turn the session's successful steps into a test, also after it has ended
///
/// The test has each action, wait, answer to a dialog, `invoke`, `eval` and `cli` that succeeded.
/// It also has an `eval` that failed because it opened a page's dialog, and the cancelling of a
/// dialog by `stop`. It never has a command that timed out, so put `void` before a script that
/// would wait for a native dialog.
///
/// A ref becomes the first of these that finds only its element: its test id, its role and name,
/// its label, one of those inside a container, or its position. A `--timeout` above the default is
/// kept. The options `--app`, `--engine` and `--home` of `start` become a comment.
///
/// Up to 50 different uncaught errors each get a `t.allow_error`. Shorten a text that changes from
/// run to run. With the engine `firefox`, add those lines yourself.
///
/// An `--env` that holds a secret is read from that variable. A password that was typed is read
/// from TEST_PASSWORD, TEST_PASSWORD_2 and so on. List those variables under `[env] pass`. A secret
/// inside a longer text is redacted.
#[derive(clap::Args)]
pub(super) struct Export {
    /// The session file that `start` printed
    #[arg(long, value_name = "FILE")]
    session: PathBuf,
    /// The test's name
    #[arg(long, default_value = "recorded_session")]
    name: String,
    /// A new file to write it to. In a test crate, it is added to the tests
    ///
    /// A file in a test target's folder gets a `mod` line in that target's root file. So does one
    /// elsewhere in a crate that has only one target. A file directly in `tests` becomes a target
    /// of its own in Cargo.toml. The answer names the file that was `edited`, and the command to
    /// `run` in the `crate`.
    ///
    /// Without this option, the answer has the `test` itself.
    #[arg(long)]
    output: Option<PathBuf>,
}

/// Any [`Operation`], with the options that they all take.
pub(super) struct Call {
    common: Common,
    operation: Operation,
}

#[derive(clap::Args)]
struct Common {
    /// The session file that `start` printed
    #[arg(long, value_name = "FILE")]
    session: PathBuf,
    /// The window's label [default: the main one]
    #[arg(long, value_name = "LABEL")]
    window: Option<String>,
    /// Such as 500ms or 30s; a bare number is milliseconds [default: the configuration's]
    ///
    /// The default is `action-timeout`. For `reload`, `cli`, the performance commands and
    /// `--state not-blank` it is `launch-timeout`.
    #[arg(long, value_parser = duration)]
    timeout: Option<Duration>,
}

impl Subcommand for Call {
    fn augment_subcommands(verify: clap::Command) -> clap::Command {
        Operation::augment_subcommands(verify).mut_subcommands(|command| {
            match Operation::has_subcommand(command.get_name()) {
                true => <Common as clap::Args>::augment_args(command),
                false => command,
            }
        })
    }

    fn augment_subcommands_for_update(verify: clap::Command) -> clap::Command {
        Self::augment_subcommands(verify)
    }

    fn has_subcommand(name: &str) -> bool {
        Operation::has_subcommand(name)
    }
}

impl FromArgMatches for Call {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let operation = Operation::from_arg_matches(matches)?;
        let (_, its_own) = matches.subcommand().expect("it has named an operation");
        Ok(Self { common: Common::from_arg_matches(its_own)?, operation })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|call| *self = call)
    }
}

impl Args {
    pub(super) fn run(self, dir: &Path) -> Result<ExitCode> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let answer = runtime.block_on(self.verb.answer(dir));
        print(&answer);
        Ok(if answer["ok"] == true { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

pub(super) fn wrong_arguments(error: &clap::Error) -> Value {
    failure("usage", error.render().to_string().trim_start_matches("error: ").trim_end())
}

/// In one write. A reader that has left is no failure.
pub(super) fn print(answer: &Value) {
    let _ = std::io::stdout().write_all(format!("{answer:#}\n").as_bytes());
}

impl Verb {
    pub(super) async fn answer(self, dir: &Path) -> Value {
        answer(match self {
            Self::Start(args) => args.start(dir, false).map(|(answer, _)| answer),
            Self::Call(Call { common: Common { session, window, timeout }, operation }) => {
                client::call(&session, Request { operation, window, timeout }).await
            }
            Self::Export(args) => args.run().await,
            Self::List { all } => list(dir, all),
        })
    }
}

impl Export {
    async fn run(self) -> Result<Value> {
        client::flush(&Session::read(&self.session)?).await;
        let test = export::test(&self.session, &self.name)?;
        let Some(path) = self.output else { return Ok(json!({ "test": test })) };
        Ok(output::write(&path, &self.name, &test)?)
    }
}

fn list(dir: &Path, all: bool) -> Result<Value> {
    let folder = sessions_dir(&state_dir(&daemon::target_dir(&Project::find(dir)?)?));
    let sessions = Session::all(&folder).into_iter();
    let sessions = sessions.filter(|(_, it)| all || it.state == session::State::Running);
    Ok(json!({ "sessions": sessions.map(|(path, it)| it.summary(&path)).collect::<Vec<_>>() }))
}
