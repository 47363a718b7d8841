//! The rendering lab: it puts the app's terminal through states, and audits each.

mod audit;
mod capture;

use std::ops::RangeInclusive;
use std::panic::Location;
use std::time::{Duration, Instant};

use self::audit::{Columns, Numbered};
use self::capture::{Captured, Capturer};
use super::handle::Terminal;
use super::screen::Screen;
use crate::context::action::Action;
use crate::error::Error;

/// The rendering lab for one terminal in a page. [`Terminal::lab`] makes one.
///
/// For each state it waits until the rows are stable and pass the audits, for as long as an action
/// may take. Then it keeps their JSON and a picture, which the report shows as a contact sheet.
///
/// An app may fit its terminal late, so a finding counts only when that time is up. A state fails
/// if:
///
/// - every row with text is one flat colour in the picture, or in a tour no row in view has text;
/// - the grid's box is not its columns and rows times a cell, a container or the window cuts it
///   off, or an ASCII row ends more than a cell from where it should;
/// - a row in the DOM differs from the parser's, or the view is not where it was scrolled to (rows
///   are not compared under a canvas or WebGL renderer);
/// - the rows still change when the time is up.
///
/// `STATE.json` has `version` (1), `state`, `findings`, the `window`'s place and size, the
/// [`screen`](crate::terminal::Screen) without its cells, and `timings`. Those are `action_ms` for
/// the change, `stable_ms` until the rows were stable, with the quiet time, and `picture_ms`.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # async fn example(app: App) -> Result {
/// let terminal = app.terminal("window.debugTerminal");
/// let lab = terminal.lab();
/// lab.start().await?;
/// terminal.run("seq -f ROW_%03g 60").await?;
/// lab.numbered("ROW_", 1..=60).tour().await?;
/// app.role("button", "Clear").click().await?;
/// assert!(lab.capture("cleared").await?.scrollback.is_empty());
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use = "a lab does nothing until `start`, `tour` or `capture` is awaited"]
pub struct Lab {
    terminal: Terminal,
    numbered: Option<Numbered>,
    masks: bool,
    quiet: Duration,
    sizes: [(u32, u32); 3],
}

impl Terminal {
    /// The rendering lab for this terminal, which must be in a page. See [`Lab`].
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.terminal("window.debugTerminal").lab().tour().await
    /// # }
    /// ```
    pub fn lab(&self) -> Lab {
        let (quiet, sizes) = (Duration::from_millis(200), [(520, 640), (900, 480), (1500, 760)]);
        Lab { terminal: self.clone(), numbered: None, masks: false, quiet, sizes }
    }
}

impl Lab {
    /// This lab, with one more audit: for each of `numbers`, exactly one line of the scrollback
    /// and the screen begins with `prefix` and that number, and they are in order.
    ///
    /// A bullet or a frame may stand before the prefix, but no word may. So a prompt that names the
    /// rows does not count.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Lab};
    /// # async fn example(lab: Lab) -> Result {
    /// lab.numbered("ROW_", 1..=50).tour().await
    /// # }
    /// ```
    pub fn numbered(&self, prefix: &str, numbers: RangeInclusive<u32>) -> Self {
        Self { numbered: Some(Numbered { prefix: prefix.into(), numbers }), ..self.clone() }
    }

    /// This lab, with pictures as [`public_screenshot`](crate::Window::public_screenshot) takes
    /// them. The terminal, the audits and the JSON still have the private rows.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Lab};
    /// # async fn example(lab: Lab) -> Result {
    /// lab.mask_private_rows().tour().await
    /// # }
    /// ```
    pub fn mask_private_rows(&self) -> Self {
        Self { masks: true, ..self.clone() }
    }

    /// This lab, with how long the rows must stay the same to count as stable, in place of 200 ms.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Lab};
    /// # async fn example(lab: Lab) -> Result {
    /// lab.quiet(std::time::Duration::from_millis(750)).tour().await
    /// # }
    /// ```
    pub fn quiet(&self, time: Duration) -> Self {
        Self { quiet: time, ..self.clone() }
    }

    /// This lab, with the page's sizes for three states, in place of 520 by 640, 900 by 480 and
    /// 1500 by 760. The terminal's columns must follow each change of width.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Lab};
    /// # async fn example(lab: Lab) -> Result {
    /// lab.sizes((800, 600), (1100, 700), (1800, 1000)).tour().await
    /// # }
    /// ```
    pub fn sizes(&self, narrow: (u32, u32), resized: (u32, u32), wide: (u32, u32)) -> Self {
        Self { sizes: [narrow, resized, wide], ..self.clone() }
    }

    /// The preflight, and the state `initial`. It fails with
    /// [`MissingHook`](crate::ErrorKind::MissingHook) if the build does not expose its terminal, so
    /// call it before a provider is given a turn.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Lab};
    /// # async fn example(lab: Lab) -> Result {
    /// lab.start().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn start(&self) -> Action<Screen> {
        self.capture("initial")
    }

    /// Captures and audits the terminal as it stands, as a state of the test's own.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Lab};
    /// # async fn example(app: App, lab: Lab) -> Result {
    /// app.role("button", "Pause").click().await?;
    /// lab.capture("paused").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn capture(&self, state: &str) -> Action<Screen> {
        let (lab, state, at) = (self.clone(), state.to_owned(), Location::caller());
        self.terminal.context.action(
            format!("capture the state {state:?}"),
            move |deadline| async move {
                let mut capturer = Capturer::new(&lab, at, deadline)?;
                let screen = capturer.capture(&state, Instant::now(), Columns::Any).await?.screen;
                capturer.finish().map(|()| screen)
            },
        )
    }

    /// Goes through the usual states, and then fails with all that the audits found: settled,
    /// narrow, resized, wide, minimized and restored, maximized and restored, a rapid resize, and
    /// the scrollback's top and middle if there is one. The window ends at the size that it had.
    ///
    /// The columns must change with the width, and be as before when a size is restored. A
    /// minimized page draws nothing, so that state has no picture and only its numbered rows are
    /// audited.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Lab};
    /// # async fn example(lab: Lab) -> Result {
    /// lab.tour().timeout(std::time::Duration::from_secs(10)).await   // for each state
    /// # }
    /// ```
    #[track_caller]
    pub fn tour(&self) -> Action<()> {
        let (lab, at) = (self.clone(), Location::caller());
        self.terminal.context.action("tour the terminal's states", move |deadline| async move {
            let mut capturer = Capturer::new(&lab, at, deadline)?;
            capturer.tour().await?;
            capturer.finish()
        })
    }
}

impl Capturer<'_> {
    async fn tour(&mut self) -> Result<(), Error> {
        let window = self.hook.window.clone();
        self.needs_text = true;
        let settled = self.capture("settled", Instant::now(), Columns::Any).await?;
        let (mut last, home) = (settled.clone(), (settled.window.width, settled.window.height));
        for (state, (width, height)) in
            ["narrow", "resized", "wide"].into_iter().zip(self.lab.sizes)
        {
            let changes =
                audit::is_another_width(width.into(), last.window.width.into(), last.drawn());
            let columns = if changes { Columns::OtherThan(last.screen.cols) } else { Columns::Any };
            last = self.after(window.resize(width, height), state, columns).await?;
        }

        let again = Columns::Again(last.screen.cols);
        self.after(window.minimize(), capture::MINIMIZED, Columns::Any).await?;
        self.after(window.restore(), "restored after minimizing", again).await?;
        let following = Columns::Following(last.screen.cols, last.drawn().viewport.width);
        self.after(window.maximize(), "maximized", following).await?;
        self.after(window.restore(), "restored after maximizing", again).await?;

        let began = Instant::now();
        let [narrow, resized, wide] = self.lab.sizes;
        for size in [narrow, wide, resized, narrow, wide, resized] {
            // Without waiting for the page to follow.
            let (desktop, deadline) = (window.desktop(), self.limit());
            deadline
                .limit(
                    "the window does not answer",
                    window.page.set_frame_size(desktop, size, deadline),
                )
                .await?;
        }
        self.perform(window.resize(home.0, home.1)).await?;
        let last = self
            .capture("after a rapid resize", began, Columns::Again(settled.screen.cols))
            .await?;

        let above = last.screen.scrollback.len();
        let places = [("scrollback top", above), ("scrollback middle", above / 2)];
        for (state, rows) in places.into_iter().filter(|(_, rows)| *rows > 0) {
            self.scroll(rows).await?;
            self.capture(state, Instant::now(), Columns::Any).await?;
        }
        if above > 0 { self.scroll(0).await } else { Ok(()) }
    }

    async fn after(
        &mut self,
        change: Action<()>,
        state: &str,
        columns: Columns,
    ) -> Result<Captured, Error> {
        let began = Instant::now();
        self.perform(change).await?;
        self.capture(state, began, columns).await
    }
}
