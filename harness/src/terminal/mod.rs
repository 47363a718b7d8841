//! Terminals: a program in a PTY, xterm.js or wterm in the app, or one of those in a browser.
//! Needs the feature `terminal`.
//!
//! Each is a [`Terminal`], and shows a [`Screen`]:
//!
//! | Where it is | How to get it |
//! |---|---|
//! | a PTY that the test owns | [`Test::pty`](crate::Test::pty) |
//! | the app's own pane | [`Window::terminal`](crate::Window::terminal) |
//! | our page, in a real browser | [`Test::terminal_page`](crate::Test::terminal_page) |
//!
//! ```no_run
//! # use native_e2e::prelude::*;
//! #[native_e2e]
//! async fn the_shell_has_a_terminal(t: &Test) -> Result {
//!     let shell = t.pty(t.command("sh")).size(100, 30).spawn().await?;
//!     assert_eq!(shell.run("stty size").await?.output, "30 100");
//!     Ok(())
//! }
//! ```

mod emulator;
mod handle;
mod hook;
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub(crate) mod job;
mod lab;
pub(crate) mod live;
pub(crate) mod load;
mod pty;
pub(crate) mod recording;
mod screen;
mod shell;

pub use self::handle::Terminal;
pub use self::lab::Lab;
pub use self::live::TerminalPage;
pub use self::pty::{Pty, PtyBuilder};
pub use self::recording::replay::Replayed;
pub use self::screen::{Cell, Color, Cursor, CursorShape, Drawn, Modes, Screen, Style, TextRun};
pub use self::shell::Ran;
pub use crate::journal::timings::{Samples, Timings};
