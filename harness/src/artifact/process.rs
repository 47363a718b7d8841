//! Runs a build's programs: supervised, logged, and with their progress shown.

use std::ffi::OsStr;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use super::environment::Environment;
use super::{ArtifactError, Result, record};
use crate::config::system::System;
use crate::error::{IoContext, last_lines};
pub(super) use crate::process::panics::Stream;
use crate::process::supervisor::{self, Options, Supervised};
use crate::run::lock::Lock;
use crate::secrets::Secrets;

/// A step that ends sooner than this has nothing to show but its name.
const QUIET: Duration = Duration::from_secs(2);

/// How much of a failed program's output goes into the failure.
const SHOWN_LINES: usize = 40;

/// Tells the person. Standard output may carry a runner's JSON.
pub(super) fn say(text: impl Display) {
    eprintln!("native-e2e: {text}");
}

/// Takes a lock that builds hold, and says so if that means waiting.
pub(super) fn lock_aloud(path: &Path) -> Result<Lock> {
    if let Some(lock) = Lock::try_acquire(path)? {
        return Ok(lock);
    }
    say("waiting for another process's build");
    Ok(Lock::acquire(path)?)
}

/// The environment and the log that all programs of one build share.
pub(super) struct Shell {
    pub env: Environment,
    /// Those among its variables. The log is uploaded with the report.
    pub secrets: Secrets,
    log_path: PathBuf,
    log: File,
}

impl Shell {
    pub(super) fn new(env: Environment, log_path: PathBuf) -> Result<Self> {
        record::create_parent(&log_path)?;
        let log = File::options().create(true).append(true).open(&log_path);
        let secrets = Secrets::default();
        env.iter().for_each(|(name, value)| secrets.add_variable(name, value));
        Ok(Self { env, secrets, log: log.could_not("open", &log_path)?, log_path })
    }

    /// Runs one of the project's own commands, which `title` stands for.
    pub(super) fn step(
        &self,
        title: &str,
        words: &[impl AsRef<OsStr>],
        dir: &Path,
        env: &[(&str, String)],
    ) -> Result<()> {
        say(format_args!("running `{title}`"));
        let started = Instant::now();
        let mut words: Vec<_> = words.iter().map(|word| word.as_ref().to_owned()).collect();
        // Windows itself looks only for `npm.exe`, and the program is `npm.cmd`.
        if System::HOST == System::Windows
            && let Ok(found) = which::which_in(&words[0], self.env.get(OsStr::new("PATH")), dir)
        {
            words[0] = found.into();
        }
        self.run(title, &words, dir, env, |_, line| {
            if started.elapsed() > QUIET {
                eprintln!("{}", self.secrets.hidden(line.clone()));
            }
            Some(line)
        })
    }

    /// Hands each line to `read` as it comes. What that returns is logged, and ends a failure.
    pub(super) fn run(
        &self,
        title: &str,
        words: &[impl AsRef<OsStr>],
        dir: &Path,
        env: &[(&str, String)],
        mut read: impl FnMut(Stream, String) -> Option<String>,
    ) -> Result<()> {
        self.log(&format!("$ {title}    (in {})", dir.display()));
        let mut command = supervisor::command(&words[0], &Options::default());
        command.args(&words[1..]).current_dir(dir).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.env_clear().envs(&self.env).envs(env.iter().cloned()).env("PWD", dir);
        let mut running = Supervised::spawn(command)?;

        let (sender, lines) = mpsc::sync_channel(64);
        send_lines(Stream::Out, running.child.stdout.take().expect("it was piped"), sender.clone());
        send_lines(Stream::Err, running.child.stderr.take().expect("it was piped"), sender);
        let mut output = String::new();
        loop {
            let has_exited = !running.child.try_wait().is_ok_and(|status| status.is_none());
            let text = match lines.recv_timeout(supervisor::LAST_OUTPUT) {
                Ok((stream, line)) => read(stream, line),
                Err(RecvTimeoutError::Timeout) if !has_exited => None,
                Err(_) => break,
            };
            if let Some(text) = text {
                self.log(&text);
                output.extend([&text, "\n"]);
            }
        }

        let status = running.wait()?;
        if status.success() {
            return Ok(());
        }
        Err(ArtifactError::Failed {
            command: title.to_owned(),
            dir: dir.to_owned(),
            status,
            output: last_lines(&self.secrets.hidden(output), SHOWN_LINES),
            log: self.log_path.clone(),
        })
    }

    pub(super) fn log(&self, text: &str) {
        let _ = writeln!(&self.log, "{}", self.secrets.hidden(text.into()));
    }
}

fn send_lines(stream: Stream, pipe: impl Read + Send + 'static, to: SyncSender<(Stream, String)>) {
    std::thread::spawn(move || {
        let mut lines = BufReader::new(pipe).split(b'\n').map_while(io::Result::ok);
        lines.try_for_each(|line| to.send((stream, String::from_utf8_lossy(&line).into_owned())))
    });
}
