//! A program in a PTY of the test's own, with an emulator at the other end.

pub(super) mod device;
mod keys;
mod running;

use std::ops::Deref;
use std::process::ExitStatus;
use std::sync::Arc;

pub(super) use self::running::Running;
use super::handle::{Place, Terminal};
use super::recording::tape::Tape;
use super::screen::Size;
use crate::context::TestContext;
use crate::context::action::Action;
use crate::error::Error;
use crate::test::Test;
use crate::test::command::Command;

/// What programs are told of our terminals.
pub(super) const TERM: [(&str, &str); 2] = [("TERM", "xterm-256color"), ("COLORTERM", "truecolor")];

impl Test {
    /// Begins to describe a PTY with `command` in it. Needs the feature `terminal`.
    ///
    /// The terminal is Alacritty's. It answers the program's queries, and keeps 10,000 rows of
    /// scrollback. `TERM` is `xterm-256color`, unless the command sets it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let wizard = t.pty(t.cli(["agent", "new"])).spawn().await?;
    /// wizard.expect_text("Name:").await?;
    /// wizard.type_keys("Ada\n").await?;
    /// assert!(wizard.wait_exit().await?.success());
    /// # Ok(()) }
    /// ```
    pub fn pty(&self, command: Command) -> PtyBuilder {
        PtyBuilder { context: self.context.clone(), command, size: Ok(Size::USUAL), tape: None }
    }
}

/// A PTY that is yet to start. [`Test::pty`] makes one.
#[must_use = "nothing runs until `spawn` is awaited"]
pub struct PtyBuilder {
    context: TestContext,
    command: Command,
    size: Result<Size, String>,
    pub(super) tape: Option<Tape>,
}

impl PtyBuilder {
    /// Sets the size, in place of 80 by 24.
    ///
    /// A terminal can have 2 to 1,000 columns and 1 to 500 rows.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let editor = t.pty(t.command("nvim")).size(120, 40).spawn().await?;
    /// # Ok(()) }
    /// ```
    pub fn size(self, cols: u16, rows: u16) -> Self {
        Self { size: Size::new(cols, rows), ..self }
    }

    /// Starts the program. It runs until it exits or the test ends.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let shell = t.pty(t.command("sh")).spawn().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn spawn(self) -> Action<Pty> {
        let Self { context, mut command, size, tape } = self;
        context.clone().slow_action(command.become_call("start"), move |deadline| async move {
            if command.stdin.is_some() {
                let problem = "a program in a PTY reads from the terminal, and not from `stdin`";
                return Err(Error::misuse(problem, "use `type_keys`, `paste` or `write`"));
            }
            let size = size.map_err(|problem| Error::misuse(problem, ""))?;
            let (command, _) = command.prepare(&TERM, deadline).await?;
            let running = Running::start(&context.sandbox, &command, size, tape)?;
            Ok(Pty { terminal: Terminal { context, place: Place::Pty(running.clone()) }, running })
        })
    }
}

/// A program in a PTY. It is also a [`Terminal`], and has all of that type's methods.
///
/// A wait fails at once if the program has ended, and nothing else can write to the terminal.
#[derive(Clone)]
pub struct Pty {
    terminal: Terminal,
    pub(super) running: Arc<Running>,
}

impl Pty {
    /// The program's process id.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Pty};
    /// # async fn example(shell: Pty) -> Result {
    /// assert_eq!(shell.run("echo $$").await?.output, shell.pid().to_string());
    /// # Ok(()) }
    /// ```
    pub fn pid(&self) -> u32 {
        self.running.device.id.pid
    }

    /// Sends these bytes as input, exactly.
    ///
    /// At most 1 MiB may wait for a program that does not read.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Pty};
    /// # async fn example(pty: Pty) -> Result {
    /// pty.write("\x1b[<0;10;5M").await
    /// # }
    /// ```
    #[track_caller]
    pub fn write(&self, bytes: impl Into<Vec<u8>>) -> Action<()> {
        let (running, bytes) = (self.running.clone(), bytes.into());
        self.action("write to the terminal", |_, deadline| async move {
            running.send(bytes, deadline).await
        })
    }

    /// Changes the size, and tells the program.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Pty};
    /// # async fn example(shell: Pty) -> Result {
    /// shell.resize(60, 20).await?;
    /// assert_eq!(shell.run("stty size").await?.output, "20 60");
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn resize(&self, cols: u16, rows: u16) -> Action<()> {
        let running = self.running.clone();
        self.action(format!("resize the terminal to {cols} by {rows}"), move |_, _| async move {
            running.resize(Size::new(cols, rows).map_err(|problem| Error::misuse(problem, ""))?)
        })
    }

    /// Waits for the program to exit, even if a child of its own keeps the PTY open. The screen
    /// then has all that the program wrote. It has as long as a launch.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Pty};
    /// # async fn example(shell: Pty) -> Result {
    /// shell.type_keys("exit 3\n").await?;
    /// assert_eq!(shell.wait_exit().await?.code(), Some(3));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_exit(&self) -> Action<ExitStatus> {
        let running = self.running.clone();
        let what = format!("wait for `{}` to exit", running.program);
        self.context.slow_action(what, |deadline| async move { running.exited(deadline).await })
    }

    /// Ends the program and all below it at once, and gives its status.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Pty};
    /// # async fn example(pty: Pty) -> Result {
    /// assert!(!pty.kill().await?.success());
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn kill(&self) -> Action<ExitStatus> {
        let running = self.running.clone();
        self.context.slow_action(format!("kill `{}`", running.program), |deadline| async move {
            running.device.kill();
            running.exited(deadline).await
        })
    }
}

impl Deref for Pty {
    type Target = Terminal;

    fn deref(&self) -> &Terminal {
        &self.terminal
    }
}

impl std::fmt::Debug for Pty {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pty").field("pid", &self.pid()).finish_non_exhaustive()
    }
}
