//! Running the app's CLI, or any program, in the test's sandbox.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use serde::de::DeserializeOwned;

use super::process::Process;
use crate::context::TestContext;
use crate::context::action::Action;
use crate::context::pending::Pending;
use crate::error::{Error, decode, excerpt};
use crate::process::tools::find_program;
use crate::sandbox::isolation::Program;
use crate::wait::Deadline;

/// A program to run with the test's home, environment and session bus. It has as long as a launch.
///
/// More than 64 MiB of output on either stream is an error.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # async fn example(t: &Test) -> Result {
/// let refused = t.cli(["agent", "remove", "nobody"]).env("LANG", "C").output().await?;
/// assert_eq!(refused.status.code(), Some(1));
///
/// let sorted = t.command("sort").args(["-r"]).cwd(".").stdin("a\nb\n").success().await?;
/// assert_eq!(sorted.stdout, "b\na\n");
///
/// let agents: Vec<Value> = t.cli(["agent", "list"]).json().await?;
/// # Ok(()) }
/// ```
#[must_use = "nothing runs until `output`, `success`, `json` or `spawn` is awaited"]
pub struct Command {
    context: TestContext,
    /// `None` is the frozen CLI, whose path is not known before the build.
    program: Option<OsString>,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    cwd: Option<PathBuf>,
    pub(crate) stdin: Option<Vec<u8>>,
    pending: Pending,
}

/// How a program ended, and what it printed. Bytes that are not UTF-8 read as U+FFFD.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// The exit status.
    pub status: ExitStatus,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Command {
    #[track_caller]
    pub(super) fn new(context: &TestContext, program: Option<OsString>) -> Self {
        Self {
            pending: context.pending.add(&format!("run {}", name(program.as_deref())), "awaited"),
            context: context.clone(),
            program,
            args: Vec::new(),
            env: Vec::new(),
            cwd: None,
            stdin: None,
        }
    }

    /// Adds arguments. Each reaches the program exactly; no shell reads them.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// t.command("git").args(["init", "my project"]).success().await?;
    /// # Ok(()) }
    /// ```
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Sets a variable for this program alone.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// t.cli(["sync"]).env("DESK_OFFLINE", "1").success().await?;
    /// # Ok(()) }
    /// ```
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.context.sandbox.journal.secrets().add_variable(name.as_ref(), value.as_ref());
        self.env.push((name.as_ref().into(), value.as_ref().into()));
        self
    }

    /// Sets the working directory. A relative path starts at the test's home, which is the default.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// t.cli(["import", "notes.md"]).cwd("Documents").success().await?;
    /// # Ok(()) }
    /// ```
    pub fn cwd(mut self, dir: impl AsRef<Path>) -> Self {
        self.cwd = Some(dir.as_ref().into());
        self
    }

    /// Gives the program this as all of its standard input. That is otherwise empty, or with
    /// [`spawn`](Self::spawn) open for the test to write to.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// t.cli(["import", "-"]).stdin("ada\n").success().await?;
    /// # Ok(()) }
    /// ```
    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.stdin = Some(input.into());
        self
    }

    /// Runs the program to its end, whatever its status.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// assert_eq!(t.cli(["nonsense"]).output().await?.status.code(), Some(2));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn output(self) -> Action<Output> {
        self.finish(|_, output| Ok(output))
    }

    /// Runs the program, and fails with its output unless it succeeds.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// assert!(t.cli(["--version"]).success().await?.stdout.starts_with("desk"));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn success(self) -> Action<Output> {
        self.finish(succeeded)
    }

    /// Runs the program, requires success, and deserializes its standard output from JSON.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let agents: Vec<Value> = t.cli(["agent", "list"]).json().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn json<T: DeserializeOwned + Send + 'static>(self) -> Action<T> {
        self.finish(|process, output| {
            decode(succeeded(process, output)?.stdout.trim_start_matches('\u{feff}'))
        })
    }

    /// Starts the program, and returns while it runs. See [`Process`].
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let server = t.cli(["serve"]).spawn().await?;
    /// server.wait_output("listening").await
    /// # }
    /// ```
    #[track_caller]
    pub fn spawn(mut self) -> Action<Process> {
        self.context.clone().slow_action(self.become_call("start"), move |deadline| async move {
            Ok(self.start(true, deadline).await?.0)
        })
    }

    #[track_caller]
    fn finish<T: Send + 'static>(
        mut self,
        read: fn(&Process, Output) -> Result<T, Error>,
    ) -> Action<T> {
        self.context.clone().slow_action(self.become_call("run"), move |deadline| async move {
            let (process, deadline) = self.start(false, deadline).await?;
            let _if_abandoned = process.child.kill_on_drop();
            read(&process, process.finished(deadline).await?)
        })
    }

    /// Returns the description of the call that takes this over.
    pub(crate) fn become_call(&mut self, verb: &str) -> String {
        self.pending.settle();
        excerpt(format_args!("{verb} {} {:?}", name(self.program.as_deref()), self.args))
    }

    async fn resolve(&self) -> Result<PathBuf, Error> {
        let sandbox = &self.context.sandbox;
        let Some(program) = &self.program else {
            let missing = || {
                Error::misuse(
                    "this app has no CLI",
                    "name its package under `[cli]` in native-e2e.toml",
                )
            };
            return Ok(self.context.pair().await.cli().ok_or_else(missing)?.path.clone());
        };
        let own_path =
            self.env.iter().rfind(|(name, _)| name == "PATH").map(|(_, path)| path.as_os_str());
        let cwd = sandbox.working_dir(self.cwd.as_deref())?;
        find_program(
            program,
            own_path.or(sandbox.search_path()),
            &cwd,
            "install it, or give its path",
        )
    }

    /// With `defaults` for the variables that the test did not set. Also returns the deadline for
    /// the rest.
    pub(crate) async fn prepare(
        &self,
        defaults: &[(&str, &str)],
        deadline: Deadline,
    ) -> Result<(std::process::Command, Deadline), Error> {
        let (sandbox, program) = (&self.context.sandbox, self.resolve().await?);
        // The CLI may have had to be built.
        let deadline = deadline.restarted();
        sandbox.bus(deadline).await?;
        let mut command = sandbox.command(program);
        command
            .args(&self.args)
            .envs(defaults.iter().copied())
            .envs(self.env.iter().cloned())
            .current_dir(sandbox.working_dir(self.cwd.as_deref())?);
        if self.program.is_none() {
            self.context.check_isolation(Program::Cli, &command)?;
        }
        Ok((command, deadline))
    }

    async fn start(
        self,
        in_background: bool,
        deadline: Deadline,
    ) -> Result<(Process, Deadline), Error> {
        let (mut command, deadline) = self.prepare(&[], deadline).await?;
        if in_background || self.stdin.is_some() {
            command.stdin(Stdio::piped());
        }
        Ok((Process::start(&self.context, command, self.stdin)?, deadline))
    }
}

fn name(program: Option<&OsStr>) -> impl Display {
    program.unwrap_or("cli".as_ref()).display()
}

fn succeeded(process: &Process, output: Output) -> Result<Output, Error> {
    if output.status.success() { Ok(output) } else { Err(process.exited(output.status)) }
}
