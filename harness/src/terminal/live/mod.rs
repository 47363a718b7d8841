//! Our own page with a terminal in it, in a real browser, and the shells behind it.

pub(crate) mod packages;
pub(super) mod server;
pub(super) mod socket;

use std::ops::Deref;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::packages::Packages;
use self::server::Site;
use self::socket::Shells;
use super::handle::Terminal;
use super::hook::literal;
use super::screen::{Detail, Screen, Size};
use crate::app::App;
use crate::context::action::Action;
use crate::error::Error;
use crate::journal::Event;
use crate::journal::timings::Timings;
use crate::test::Test;
use crate::wait::{Deadline, Seen};

impl Test {
    /// Opens our terminal page in a [browser](Self::browser), with a blank terminal of 80 by 24.
    /// Needs the feature `terminal`.
    ///
    /// `core` is `"xterm"`, `"wterm"` or `"ghostty"`. Its npm packages are looked for in the
    /// `node_modules` of the test crate's folder and of those above it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// #[native_e2e(each(core = ["xterm", "ghostty"], browser = ["firefox", "webkit"]))]
    /// async fn a_shell_answers(t: &Test) -> Result {
    ///     let page = t.terminal_page(t.case("core"), t.case("browser")).await?;
    ///     page.connect().await?;
    ///     assert_eq!(page.run("stty size").await?.output, "24 80");
    ///     Ok(())
    /// }
    /// ```
    #[track_caller]
    pub fn terminal_page(&self, core: &str, browser: &str) -> Action<TerminalPage> {
        let (test, core, name, at) =
            (self.clone(), core.to_owned(), browser.to_owned(), Location::caller());
        self.context.slow_action(format!("open {core} in {browser}"), move |deadline| async move {
            let opened = TerminalPage::open(&test, &core, name, at, deadline).await;
            // A known failure of a core is no excuse for never getting to it.
            test.context.unequipped.fetch_or(opened.is_err(), Ordering::Relaxed);
            opened
        })
    }
}

/// Our terminal page in a browser. It is also a [`Terminal`], and has all of that type's methods.
///
/// Its [timings](Self::timings) go into the run's report when the test ends, if the browser is
/// still open.
#[derive(Clone)]
pub struct TerminalPage {
    terminal: Terminal,
    browser: App,
    name: String,
    site: Arc<Site>,
}

impl TerminalPage {
    async fn open(
        test: &Test,
        core: &str,
        name: String,
        at: &'static Location<'static>,
        deadline: Deadline,
    ) -> Result<Self, Error> {
        let packages = Packages::find(&test.context.settings.crate_dir);
        let core = packages.require(core)?;
        let site =
            Site::start(packages, Shells { context: test.context.clone(), are_logged: true })
                .await?;
        // Without the token: anyone on this machine can read a command line.
        let launch = test.browser(&name, &format!("{}/?core={core}", site.url)).launch();
        let browser = launch.timeout(deadline.allowed()).within(at).await?;
        let page = Self { terminal: browser.terminal("harness.terminal"), browser, name, site };
        page.call::<()>("reset", json!(Size::USUAL), deadline.restarted()).await?;

        let kept = page.clone();
        test.defer(async move || {
            let journal = &kept.context.sandbox.journal;
            match kept.timings().await {
                Ok(all) => all.into_iter().for_each(|it| journal.record(Event::Timings(it.into()))),
                Err(error) => {
                    journal.note(format!("the terminal's timings were not kept: {error}"))
                }
            }
            Ok(())
        });
        Ok(page)
    }

    /// The browser, for screenshots, locators and the like.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::TerminalPage};
    /// # async fn example(page: TerminalPage) -> Result {
    /// page.browser().screenshot("the prompt").await?;
    /// # Ok(()) }
    /// ```
    pub fn browser(&self) -> &App {
        &self.browser
    }

    /// Joins a fresh terminal to a new `/bin/sh -i`, and waits for its prompt, `$ `. The shell has
    /// an empty folder of its own as its home, reads no start-up file, and gets none of the test's
    /// variables but `PATH`.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::TerminalPage};
    /// # async fn example(page: TerminalPage) -> Result {
    /// page.connect().await?;
    /// page.type_keys("ls\n").await
    /// # }
    /// ```
    #[track_caller]
    pub fn connect(&self) -> Action<()> {
        self.calling("connect a shell", "connect", Ok(json!(self.site.token)))
            .timeout(self.context.launch_timeout())
    }

    /// Writes these bytes to the terminal as a program's output, and returns once they are drawn.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::TerminalPage};
    /// # async fn example(page: TerminalPage) -> Result {
    /// page.write("\x1b[1mbold").await?;
    /// assert!(page.screen().await?.cells[0][0].style.bold);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn write(&self, bytes: impl AsRef<[u8]>) -> Action<()> {
        let step = json!({ "data": BASE64_STANDARD.encode(bytes), "chunk": 16 << 10 });
        self.calling("write to the terminal", "play", Ok(json!([step])))
    }

    /// Changes the terminal's size, and that of the shell's PTY.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::TerminalPage};
    /// # async fn example(page: TerminalPage) -> Result {
    /// page.resize(60, 20).await
    /// # }
    /// ```
    #[track_caller]
    pub fn resize(&self, cols: u16, rows: u16) -> Action<()> {
        let steps = Size::new(cols, rows).map(|size| json!([{ "size": size }]));
        self.calling(&format!("resize the terminal to {cols} by {rows}"), "play", steps)
    }

    /// Times a command from being sent to the frame that can show its answer. The shell must be at
    /// an empty prompt.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::TerminalPage};
    /// # async fn example(page: TerminalPage) -> Result {
    /// println!("{:?}", page.round_trip().await?);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn round_trip(&self) -> Action<Duration> {
        let page = self.clone();
        self.context.action("time a round trip", |deadline| async move {
            let millis: f64 = page.call("roundTrip", json!(null), deadline).await?;
            Ok(Duration::from_secs_f64(millis / 1000.0))
        })
    }

    /// Waits for the shell to exit, and gives its status as `$?` would.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::TerminalPage};
    /// # async fn example(page: TerminalPage) -> Result {
    /// page.type_keys("exit 3\n").await?;
    /// assert_eq!(page.wait_exit().await?, 3);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_exit(&self) -> Action<u8> {
        self.calling("wait for the shell to exit", "exit", Ok(json!(null)))
    }

    /// What the page has measured so far, for each source that it has had output from.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::TerminalPage};
    /// # async fn example(page: TerminalPage) -> Result {
    /// println!("{:?}", page.timings().await?[0].receive_to_frame.p95);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn timings(&self) -> Action<Vec<Timings>> {
        self.calling("read the terminal's timings", "timings", Ok(json!(self.name)))
    }

    #[track_caller]
    fn calling<T: DeserializeOwned + Send + 'static>(
        &self,
        what: &str,
        method: &'static str,
        input: Result<Value, String>,
    ) -> Action<T> {
        let page = self.clone();
        self.context.action(what, move |deadline| async move {
            page.call(method, input.map_err(|problem| Error::misuse(problem, ""))?, deadline).await
        })
    }

    /// Calls a method of the page's `harness`.
    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        input: Value,
        deadline: Deadline,
    ) -> Result<T, Error> {
        self.browser
            .evaluate(&format!("window.harness.{method}({})", literal(&input)), deadline)
            .await
    }

    /// In one call, because a terminal ends a synchronized update by itself after a second.
    pub(super) async fn play_and_read(
        &self,
        steps: Vec<Value>,
        deadline: Deadline,
    ) -> Result<Screen, Error> {
        // Whatever it throws becomes a plain error, or it would be tried again as a hook that is late.
        let hook = format!(
            "harness.play({}).then(() => harness.terminal, (error) => {{ throw new Error(error); }})",
            literal(&steps.into())
        );
        self.browser.terminal(&hook).until(Detail::Whole, deadline, Seen::Ready).await
    }
}

impl Deref for TerminalPage {
    type Target = Terminal;

    fn deref(&self) -> &Terminal {
        &self.terminal
    }
}

impl std::fmt::Debug for TerminalPage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TerminalPage").field("browser", &self.name).finish_non_exhaustive()
    }
}
