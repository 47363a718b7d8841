//! Running the app's CLI, or any program, in the test's world.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use crate::app::action::Action;
use crate::app::stage::Stage;
use crate::error::{Error, ErrorKind, IoContext, decode, excerpt, last_lines};
use crate::sandbox::process;
use crate::sandbox::tools::find_program;
use crate::wait::Deadline;

/// A test asserts on the whole of a program's output, so none may be cut; this much is refused.
const LARGEST_OUTPUT: usize = 64 << 20;

/// A program to run with the test's home, environment and session bus. It has as long as a launch.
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
#[must_use = "nothing runs until `output`, `success` or `json` is awaited"]
pub struct Command {
    stage: Stage,
    /// `None` is the frozen CLI, whose path is not known before the build.
    program: Option<OsString>,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    cwd: Option<PathBuf>,
    stdin: Option<Vec<u8>>,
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
    pub(super) fn new(stage: &Stage, program: Option<OsString>) -> Self {
        Self {
            stage: stage.clone(),
            program,
            args: Vec::new(),
            env: Vec::new(),
            cwd: None,
            stdin: None,
        }
    }

    /// Adds arguments. Each reaches the program exactly; no shell reads them.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Sets a variable for this program alone.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().into(), value.as_ref().into()));
        self
    }

    /// Sets the working directory. A relative path starts at the test's home, which is the default.
    pub fn cwd(mut self, dir: impl AsRef<Path>) -> Self {
        self.cwd = Some(dir.as_ref().into());
        self
    }

    /// Gives the program this as its standard input, which is otherwise empty.
    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.stdin = Some(input.into());
        self
    }

    /// Runs the program to its end, whatever its status.
    #[track_caller]
    pub fn output(self) -> Action<Output> {
        self.finish(|_, output| Ok(output))
    }

    /// Runs the program, and fails with its output unless it succeeds.
    #[track_caller]
    pub fn success(self) -> Action<Output> {
        self.finish(succeeded)
    }

    /// Runs the program, requires success, and deserializes its standard output from JSON.
    #[track_caller]
    pub fn json<T: DeserializeOwned + Send + 'static>(self) -> Action<T> {
        self.finish(|program, output| decode(&succeeded(program, output)?.stdout))
    }

    #[track_caller]
    fn finish<T: Send + 'static>(self, read: fn(&Path, Output) -> Result<T, Error>) -> Action<T> {
        let program = self.program.as_deref().unwrap_or("cli".as_ref()).display();
        let what = excerpt(format_args!("run {program} {:?}", self.args));
        self.stage.clone().slow_action(what, move |deadline| async move {
            let program = self.resolve().await?;
            // The CLI may have had to be built.
            let deadline = deadline.restarted();
            self.stage.sandbox.bus(deadline).await?;
            read(&program, self.run(&program, deadline).await?)
        })
    }

    async fn resolve(&self) -> Result<PathBuf, Error> {
        let sandbox = &self.stage.sandbox;
        let Some(program) = &self.program else {
            let missing = || {
                Error::misuse(
                    "this app has no CLI",
                    "name its package under `[cli]` in native-e2e.toml",
                )
            };
            return Ok(self.stage.pair().await.cli().ok_or_else(missing)?.path.clone());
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

    async fn run(&self, program: &Path, deadline: Deadline) -> Result<Output, Error> {
        let sandbox = &self.stage.sandbox;
        let mut command = sandbox.command(program);
        command
            .args(&self.args)
            .envs(self.env.iter().cloned())
            .current_dir(sandbox.working_dir(self.cwd.as_deref())?);
        if self.stdin.is_some() {
            command.stdin(Stdio::piped());
        }
        let (mut child, id) = process::start(command)?;
        let _if_abandoned = process::KillOnDrop::new(id);
        if let Some((mut pipe, input)) = child.stdin.take().zip(self.stdin.clone()) {
            // A program may exit without reading all of it.
            tokio::spawn(async move { pipe.write_all(&input).await });
        }
        let [stdout, stderr] = [(); 2].map(|()| Arc::new(Mutex::new(Vec::new())));
        let readers = [
            tokio::spawn(collect(child.stdout.take(), stdout.clone())),
            tokio::spawn(collect(child.stderr.take(), stderr.clone())),
        ];
        let text =
            |bytes: &Mutex<Vec<u8>>| String::from_utf8_lossy(&bytes.lock().unwrap()).into_owned();
        let Ok(status) = tokio::time::timeout(deadline.remaining(), child.wait()).await else {
            return Err(deadline.missed(format!(
                "still running\n{}",
                last_lines(&(text(&stdout) + &text(&stderr)), 15)
            )));
        };
        process::drain(readers).await;
        if [&stdout, &stderr].iter().any(|bytes| bytes.lock().unwrap().len() > LARGEST_OUTPUT) {
            return Err(Error::misuse(
                "the program printed more than 64 MiB",
                "have it write to a file in the home",
            ));
        }
        Ok(Output {
            status: status.could_not("wait for", program)?,
            stdout: text(&stdout),
            stderr: text(&stderr),
        })
    }
}

/// Past the limit the pipe is closed, which ends a program that would print for ever.
async fn collect(pipe: Option<impl AsyncRead + Unpin>, into: Arc<Mutex<Vec<u8>>>) {
    let Some(pipe) = pipe else { return };
    let (mut pipe, mut block) = (pipe.take(LARGEST_OUTPUT as u64 + 1), vec![0; 64 << 10]);
    while let Ok(count @ 1..) = pipe.read(&mut block).await {
        into.lock().unwrap().extend_from_slice(&block[..count]);
    }
}

fn succeeded(program: &Path, output: Output) -> Result<Output, Error> {
    if output.status.success() {
        return Ok(output);
    }
    Err(ErrorKind::ProgramExited {
        program: program.file_name().unwrap_or_default().display().to_string(),
        status: output.status,
        output: last_lines(&(output.stdout + &output.stderr), 15),
    }
    .into())
}
