//! Reading a terminal, waiting on it and typing into it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::hook::Hook;
use super::pty::Running;
use super::screen::{Detail, Screen};
use crate::context::TestContext;
use crate::context::action::Action;
use crate::engine::keys::Chord;
use crate::error::{Error, ErrorKind, excerpt};
use crate::matcher::{Matcher, Span};
use crate::wait::{Deadline, Seen};

/// A look at a long scrollback holds up the output, so the next waits this many times as long.
/// Most of a look at a page is the way there and back.
const PTY_REST: u32 = 10;
const PAGE_REST: u32 = 1;
const LONGEST_REST: Duration = Duration::from_millis(500);

/// A terminal, in a PTY or in a page. The [module](super) says how to get one.
#[derive(Clone)]
pub struct Terminal {
    pub(super) context: TestContext,
    pub(super) place: Place,
}

#[derive(Clone)]
pub(super) enum Place {
    Pty(Arc<Running>),
    Page(Box<Hook>),
}

impl Terminal {
    /// Reads the terminal as it is now.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Terminal};
    /// # async fn example(terminal: Terminal) -> Result {
    /// assert_eq!(terminal.screen().await?.cursor.row, 3);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn screen(&self) -> Action<Screen> {
        self.action("read the terminal", |terminal, deadline| async move {
            terminal.until(Detail::Whole, deadline, Seen::Ready).await
        })
    }

    /// Waits until `text` is in [`Screen::text`], exactly. That includes the echo of what was typed.
    /// For a [`Matcher`], `exactly`, `^` and `$` go by line.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Terminal};
    /// # async fn example(terminal: Terminal) -> Result {
    /// terminal.expect_text("Finished `dev` profile").await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_text(&self, text: impl Into<Matcher>) -> Action<()> {
        let text = text.into();
        self.action(
            format!("expect {text:?} in the terminal"),
            move |terminal, deadline| async move {
                let wanted = text.search_for_something(Span::Line)?;
                let check = |screen: Screen| match wanted.matches(screen.text()) {
                    true => Seen::Ready(()),
                    false => Seen::Waiting(format!("{screen}{}", wanted.difference(screen.text()))),
                };
                terminal.until(Detail::Text, deadline, check).await
            },
        )
    }

    /// Waits for a screen that `is_wanted`, and gives it.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Terminal};
    /// # async fn example(terminal: Terminal) -> Result {
    /// let editor = terminal.wait_for(|screen| screen.modes.alternate_screen).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for(
        &self,
        is_wanted: impl Fn(&Screen) -> bool + Send + Sync + 'static,
    ) -> Action<Screen> {
        self.action("wait for the terminal", |terminal, deadline| async move {
            let check = |screen| match is_wanted(&screen) {
                true => Seen::Ready(screen),
                false => Seen::Waiting(screen.to_string()),
            };
            terminal.until(Detail::Whole, deadline, check).await
        })
    }

    /// Presses the key of each character; `\n` is Enter. A page gets real key events.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Terminal};
    /// # async fn example(terminal: Terminal) -> Result {
    /// terminal.type_keys(":wq\n").await
    /// # }
    /// ```
    #[track_caller]
    pub fn type_keys(&self, text: &str) -> Action<()> {
        let chords = Chord::typing(text);
        // Without the text, which may be a password.
        self.action("type into the terminal", |terminal, deadline| async move {
            match (&terminal.place, chords?) {
                (Place::Pty(pty), chords) => pty.press(&chords, deadline).await,
                (Place::Page(hook), chords) => {
                    hook.focused(deadline).await?.type_chords(&chords, deadline).await
                }
            }
        })
    }

    /// Presses one key or shortcut, written as for [`Window::press`](crate::Window::press).
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Terminal};
    /// # async fn example(terminal: Terminal) -> Result {
    /// terminal.press("Control+C").await
    /// # }
    /// ```
    #[track_caller]
    pub fn press(&self, keys: &str) -> Action<()> {
        let (what, chord) = (format!("press {:?} in the terminal", excerpt(keys)), keys.parse());
        self.action(what, |terminal, deadline| async move {
            terminal.press_chord(chord?, deadline).await
        })
    }

    /// Pastes any text at once, in brackets if the program has asked for those. In a page that is
    /// done through the terminal's own API, and not through the clipboard.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Terminal};
    /// # async fn example(terminal: Terminal) -> Result {
    /// terminal.paste("first line\nsecond line 🦀").await
    /// # }
    /// ```
    #[track_caller]
    pub fn paste(&self, text: &str) -> Action<()> {
        let text = text.to_owned();
        self.action("paste into the terminal", |terminal, deadline| async move {
            terminal.paste_text(&text, deadline).await
        })
    }

    #[track_caller]
    pub(super) fn action<T, F>(
        &self,
        what: impl Into<String>,
        work: impl FnOnce(Self, Deadline) -> F + Send + 'static,
    ) -> Action<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let terminal = self.clone();
        self.context.action(what, |deadline| work(terminal, deadline))
    }

    pub(super) async fn press_chord(&self, chord: Chord, deadline: Deadline) -> Result<(), Error> {
        match &self.place {
            Place::Pty(pty) => pty.press(&[chord], deadline).await,
            Place::Page(hook) => hook.focused(deadline).await?.press_chord(&chord, deadline).await,
        }
    }

    pub(super) async fn paste_text(&self, text: &str, deadline: Deadline) -> Result<(), Error> {
        if text.contains("\x1b[201~") {
            let problem =
                "the text holds the sequence that ends a paste, so its rest would be typed";
            return Err(Error::misuse(problem, "`Pty::write` sends any bytes"));
        }
        let text = text.replace("\r\n", "\r").replace('\n', "\r");
        match &self.place {
            Place::Pty(pty) => pty.paste(&text, deadline).await,
            Place::Page(hook) => hook.paste(&text, deadline).await,
        }
    }

    /// Reads until `check` is ready.
    pub(super) async fn until<T>(
        &self,
        detail: Detail,
        deadline: Deadline,
        check: impl Fn(Screen) -> Seen<T>,
    ) -> Result<T, Error> {
        let took = Mutex::new(Duration::ZERO);
        let rest = |times: u32| {
            let pause = (*took.lock().unwrap() * times).min(LONGEST_REST);
            tokio::time::sleep(pause.min(deadline.remaining()))
        };
        match &self.place {
            Place::Page(hook) => {
                let look = || async {
                    rest(PAGE_REST).await;
                    let began = Instant::now();
                    let screen = hook.read(detail, deadline).await?;
                    *took.lock().unwrap() = began.elapsed();
                    Ok(screen.map(&check))
                };
                hook.until(deadline, look).await
            }
            Place::Pty(pty) => {
                let look = || async {
                    rest(PTY_REST).await;
                    // First, so that the screen has all that came before the end.
                    let (ended, began) = (pty.closed(), Instant::now());
                    let screen = pty.screen(detail);
                    *took.lock().unwrap() = began.elapsed();
                    match (check(screen), ended) {
                        (Seen::Waiting(output), Some(status)) => {
                            let program = pty.program.clone();
                            Err(ErrorKind::ProgramExited { program, status, output }.into())
                        }
                        (seen, _) => Ok(seen),
                    }
                };
                deadline.poll(look).await
            }
        }
    }
}

impl std::fmt::Debug for Terminal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = match &self.place {
            Place::Pty(pty) => &pty.program,
            Place::Page(hook) => &hook.expression,
        };
        f.debug_tuple("Terminal").field(name).finish()
    }
}
