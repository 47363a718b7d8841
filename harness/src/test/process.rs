//! A program of the test's, while it runs.

use std::ops::Range;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::ChildStdin;

use super::command::Output;
use crate::context::TestContext;
use crate::context::action::Action;
use crate::error::{Error, ErrorKind, IoContext, last_lines};
use crate::matcher::{Kind, Matcher, Search, Span};
use crate::os;
use crate::process::{Child, Pipe, program_name};
use crate::wait::{Deadline, Seen};

/// A test asserts on the whole of a program's output, so none may be cut; this much is refused.
const LARGEST_OUTPUT: u64 = 64 << 20;

/// A program that [`Command::spawn`](crate::Command::spawn) started. It runs until it exits, is
/// ended or the test ends, whether or not this value is dropped.
///
/// Each call waits for at most `[run] launch-timeout`.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # async fn example(t: &Test) -> Result {
/// let shell = t.cli(["shell"]).spawn().await?;
/// shell.wait_output("> ").await?;
/// shell.write("count\n").await?;
/// assert_eq!(shell.wait_line("agents").await?, "0 agents");
/// println!("{} has said {}{}", shell.pid(), shell.stdout(), shell.stderr());
/// assert!(shell.wait().await?.status.success());
///
/// let server = t.cli(["serve"]).spawn().await?;
/// assert!(server.terminate().await?.stderr.contains("shutting down"));
/// t.cli(["serve"]).spawn().await?.kill().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Process {
    context: TestContext,
    pub(super) child: Child,
    stdin: Arc<tokio::sync::Mutex<Option<ChildStdin>>>,
    /// Standard output, and standard error.
    streams: [Arc<Mutex<Stream>>; 2],
}

#[derive(Default)]
struct Stream {
    text: String,
    /// Where the last wait's match ended.
    matched_to: usize,
    overflowed: bool,
}

impl Process {
    /// Must be called on the I/O thread. `input` is all that the program gets to read.
    pub(super) fn start(
        context: &TestContext,
        command: Command,
        input: Option<Vec<u8>>,
    ) -> Result<Self, Error> {
        let streams: [Arc<Mutex<Stream>>; 2] = Default::default();
        let read = |child, stream, pipe| collect(child, pipe, streams[stream as usize].clone());
        let source = format!("program {}", program_name(&command));
        let (child, mut stdin) = Child::start(source, command, &context.sandbox.journal, read)?;
        if let Some((input, mut pipe)) = input.and_then(|input| Some((input, stdin.take()?))) {
            // A program may exit without reading all of it.
            tokio::spawn(async move { pipe.write_all(&input).await });
        }
        Ok(Self { context: context.clone(), child, stdin: Arc::new(stdin.into()), streams })
    }

    /// The process id.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(server: native_e2e::Process) -> Result {
    /// println!("the server is process {}", server.pid());
    /// # Ok(()) }
    /// ```
    pub fn pid(&self) -> u32 {
        self.child.id.pid
    }

    /// Its standard output so far.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(server: native_e2e::Process) -> Result {
    /// assert!(server.stdout().contains("ready"));
    /// # Ok(()) }
    /// ```
    pub fn stdout(&self) -> String {
        self.streams[0].lock().unwrap().text.clone()
    }

    /// Its standard error so far.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(server: native_e2e::Process) -> Result {
    /// assert_eq!(server.stderr(), "");
    /// # Ok(()) }
    /// ```
    pub fn stderr(&self) -> String {
        self.streams[1].lock().unwrap().text.clone()
    }

    /// Waits until it prints `text` on either stream, after what earlier waits found there. It
    /// fails at once if the program exits without having done so. For a [`Matcher`], `exactly`, `^`
    /// and `$` go by line, so `exactly` and `$` wait for the line to end.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(server: native_e2e::Process) -> Result {
    /// server.wait_output("listening").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_output(&self, text: impl Into<Matcher>) -> Action<()> {
        let (process, text) = (self.clone(), text.into());
        let what = format!("wait for {} to print {text:?}", self.child.program);
        self.context.slow_action(what, move |deadline| async move {
            process.printed(&text, false, deadline).await.map(drop)
        })
    }

    /// As [`wait_output`](Self::wait_output), but waits for the rest of that line too, and returns
    /// the line without its ending.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(server: native_e2e::Process) -> Result {
    /// let address = server.wait_line("http://").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_line(&self, text: impl Into<Matcher>) -> Action<String> {
        let (process, text) = (self.clone(), text.into());
        let what = format!("wait for {} to print a line with {text:?}", self.child.program);
        self.context.slow_action(what, move |deadline| async move {
            process.printed(&text, true, deadline).await
        })
    }

    /// Writes to its standard input.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(server: native_e2e::Process) -> Result {
    /// server.write("reload\n").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn write(&self, input: impl Into<Vec<u8>>) -> Action<()> {
        let (process, input) = (self.clone(), input.into());
        let what = format!("write {} bytes to {}", input.len(), self.child.program);
        self.context.slow_action(what, move |deadline| async move {
            let write = async {
                let mut stdin = process.stdin.lock().await;
                process.child.status().map_or(Ok(()), |status| Err(process.exited(status)))?;
                let pipe = stdin.as_mut().ok_or_else(|| {
                    Error::misuse("its standard input is closed", "`stdin` and `wait` close it")
                })?;
                pipe.write_all(&input).await.could_not("write to", &process.child.program)
            };
            deadline.limit("it does not read its input", write).await
        })
    }

    /// Closes its standard input, and waits for it to exit, with whatever status.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(server: native_e2e::Process) -> Result {
    /// assert!(server.wait().await?.status.success());
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait(&self) -> Action<Output> {
        self.end("wait for", |_| {})
    }

    /// Sends it SIGTERM, and waits for it to exit. Windows has no such signal, so there the program
    /// is ended at once.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(server: native_e2e::Process) -> Result {
    /// assert!(server.terminate().await?.stderr.contains("shutting down"));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn terminate(&self) -> Action<Output> {
        self.end("terminate", |child| os::terminate(child.id))
    }

    /// Ends it and the processes below it at once.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(server: native_e2e::Process) -> Result {
    /// server.kill().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn kill(&self) -> Action<Output> {
        self.end("kill", |child| child.family().into_iter().for_each(os::kill))
    }

    #[track_caller]
    fn end(&self, verb: &str, signal: fn(&Child)) -> Action<Output> {
        let process = self.clone();
        self.context.slow_action(
            format!("{verb} {}", self.child.program),
            move |deadline| async move {
                signal(&process.child);
                process.finished(deadline).await
            },
        )
    }

    pub(super) async fn finished(&self, deadline: Deadline) -> Result<Output, Error> {
        let exited = async {
            self.stdin.lock().await.take();
            let status = self.child.wait().await;
            status.ok_or(std::io::ErrorKind::NotFound).could_not("wait for", &self.child.program)
        };
        let ended = tokio::time::timeout(deadline.remaining(), exited).await;
        self.refuse_overflow()?;
        let status = ended
            .map_err(|_| deadline.missed(format!("still running\n{}", self.last_words())))??;
        Ok(Output { status, stdout: self.stdout(), stderr: self.stderr() })
    }

    async fn printed(
        &self,
        text: &Matcher,
        line: bool,
        deadline: Deadline,
    ) -> Result<String, Error> {
        let (text, mut searched_to) = (&text.search_for_something(Span::Line)?, [0; 2]);
        let mut look = || {
            let status = self.child.status();
            for (stream, from) in self.streams.iter().zip(&mut searched_to) {
                if let Some(found) = stream.lock().unwrap().take(text, line, status.is_some(), from)
                {
                    return Ok(Seen::Ready(found));
                }
            }
            self.refuse_overflow()?;
            match status {
                Some(status) => Err(self.exited(status)),
                None => Ok(Seen::Waiting(format!("still running\n{}", self.last_words()))),
            }
        };
        deadline.poll(|| std::future::ready(look())).await
    }

    fn refuse_overflow(&self) -> Result<(), Error> {
        if self.streams.iter().any(|stream| stream.lock().unwrap().overflowed) {
            return Err(Error::misuse(
                "the program printed more than 64 MiB",
                "have it write to a file in the home",
            ));
        }
        Ok(())
    }

    pub(super) fn exited(&self, status: ExitStatus) -> Error {
        let (program, output) = (self.child.program.clone(), self.last_words());
        ErrorKind::ProgramExited { program, status, output }.into()
    }

    fn last_words(&self) -> String {
        let [stdout, stderr] = self.streams.each_ref().map(|stream| {
            let text = &stream.lock().unwrap().text;
            // This is asked at every look, and a line can be as long as all the output.
            last_lines(&text[text.ceil_char_boundary(text.len().saturating_sub(16 << 10))..], 15)
        });
        last_lines(format!("{stdout}\n{stderr}").trim_start_matches('\n'), 15)
    }
}

impl std::fmt::Debug for Process {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Process")
            .field("name", &self.child.program)
            .field("pid", &self.pid())
            .finish()
    }
}

impl Stream {
    /// The next `wanted`, or the `line` that has it. `from` spares the next search what this one saw.
    fn take(
        &mut self,
        wanted: &Search,
        line: bool,
        ended: bool,
        from: &mut usize,
    ) -> Option<String> {
        let text = &self.text;
        // A line that is still being printed may yet grow past the wanted text.
        let text = match wanted.kind == Kind::Exactly && !ended {
            true => &text[..text.rfind(['\n', '\r'])?],
            false => text,
        };
        let start = self.matched_to.max(*from);
        // Nor has it the end that a pattern's `$` asks for.
        let will_hold = |found: &Range<usize>| {
            let is_open = wanted.kind == Kind::Pattern && !ended && found.end == text.len();
            !is_open || wanted.find(&format!("{text}\0"), found.start).is_some()
        };
        let found = (start <= text.len()).then(|| wanted.find(text, start))?;
        let Some(mut found) = found.filter(will_hold) else {
            // There is no telling how far back a pattern's match may begin.
            if wanted.is_literal() {
                *from = text.floor_char_boundary(text.len().saturating_sub(wanted.text.len()));
            }
            return None;
        };
        let text = &self.text;
        *from = found.start;
        if line {
            let last = found.start + text[found.clone()].trim_end_matches('\n').len();
            let end = text[last..].find('\n').map(|end| last + end + 1);
            found = text[..found.start].rfind('\n').map_or(0, |end| end + 1)
                ..end.or(ended.then_some(text.len()))?;
        }
        self.matched_to = found.end;
        Some(text[found].trim_end_matches(['\r', '\n']).to_owned())
    }
}

/// Past the limit the pipe is closed, which ends a program that would print for ever.
async fn collect(child: Child, pipe: Pipe, into: Arc<Mutex<Stream>>) {
    let mut pipe = pipe.take(LARGEST_OUTPUT + 1);
    child.read(&mut pipe, |text| into.lock().unwrap().text += text).await;
    into.lock().unwrap().overflowed = pipe.limit() == 0;
}
