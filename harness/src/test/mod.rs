//! What a test is handed.

mod app_dirs;
pub(crate) mod cleanup;
pub(crate) mod command;
pub(crate) mod file;
mod fixtures;
pub(crate) mod home;
mod missing;
pub(crate) mod parameter;
mod place;
pub(crate) mod process;
pub(crate) mod waiting;

use std::ffi::OsStr;
use std::panic::Location;
use std::path::PathBuf;
use std::sync::Arc;

use self::cleanup::Cleanups;
use self::command::Command;
use self::home::Home;
use crate::app::App;
use crate::app::launch::Launch;
use crate::config::file::AllowedError;
use crate::context::TestContext;
use crate::context::action::Action;
use crate::error::Result;
use crate::fixture::script::RealNames;
use crate::journal::Event;
use crate::matcher::{self, Matcher};
use crate::provider::Provider;

/// One test's sandbox: its home, its programs, and the apps that it launches.
///
/// A test that takes a `&Test` starts with nothing running, so it can prepare files first.
#[derive(Clone)]
pub struct Test {
    pub(crate) context: TestContext,
    pub(crate) case: &'static [(&'static str, &'static str)],
    pub(crate) provider: Option<Provider>,
    pub(crate) real_names: RealNames,
    /// Told of each step. Watch mode shows it, and slows down.
    pub(crate) on_step: Arc<dyn Fn(&str) + Send + Sync>,
    pub(crate) cleanups: Cleanups,
}

impl Test {
    /// The private folder that this test's programs see as `HOME`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(t: &Test) -> Result {
    /// t.home().file("desk/layout.json").write("{ broken")
    /// # }
    /// ```
    pub fn home(&self) -> Home {
        Home::new(&self.context)
    }

    /// This case's value for a key of `each(…)`.
    ///
    /// # Panics
    /// If the test has no such key.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// #[native_e2e(each(view = ["Grid", "List"]))]
    /// async fn switches(t: &Test, app: App) -> Result {
    ///     app.role("button", t.case("view")).click().await
    /// }
    /// ```
    #[track_caller]
    pub fn case(&self, key: &str) -> &'static str {
        match self.case.iter().find(|(known, _)| *known == key) {
            Some((_, value)) => value,
            None => {
                let keys: Vec<_> = self.case.iter().map(|(key, _)| key).collect();
                self.context
                    .refuse(format!("this test's `each(…)` has no key {key:?}; it has {keys:?}"))
            }
        }
    }

    /// Begins to describe a launch. See [`Launch`].
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().env("DESK_MOCK_DELAY_MS", "50").launch().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn app(&self) -> Launch {
        Launch::new(&self.context)
    }

    /// Launches the app as it is configured.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.launch().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn launch(&self) -> Action<App> {
        self.app().launch()
    }

    /// Begins to describe the launch of a browser on the page at `url`. `name` is `"chromium"`,
    /// `"firefox"` or `"webkit"`. It is driven like an app, and nothing is built for it.
    ///
    /// It is meant for pages on this machine: Chromium and Firefox can look up no other host.
    ///
    /// Each browser has its own `HOME` inside the test's, and counts towards `[run] max-apps`. Its
    /// windows are labelled as on the `chromium` engine.
    ///
    /// | Name | Programs that it needs | Debian's packages |
    /// |---|---|---|
    /// | `chromium` | `chromium` and `chromedriver` on `PATH` | `chromium chromium-driver` |
    /// | `firefox` | `firefox` and `geckodriver` on `PATH` | `firefox-esr`, without the driver |
    /// | `webkit` | WebKitGTK's `MiniBrowser` and `WebKitWebDriver` | `webkit2gtk-driver` |
    ///
    /// `webkit` is not Safari, and runs only on Linux. Firefox prints its console to its output,
    /// which a failure's report includes. Its driver refuses every call after a page has crashed.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// #[native_e2e(each(browser = ["chromium", "firefox", "webkit"]))]
    /// async fn greets(t: &Test) -> Result {
    ///     let page = t.browser(t.case("browser"), "http://127.0.0.1:5173/").launch().await?;
    ///     page.role("button", "Greet").click().await
    /// }
    /// ```
    #[track_caller]
    pub fn browser(&self, name: &str, url: &str) -> Launch {
        Launch::of_browser(&self.context, name, url)
    }

    /// The app's CLI, frozen together with the app, to run on this test's home. See [`Command`].
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let agents: Vec<Value> = t.cli(["agent", "list"]).json().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn cli(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        Command::new(&self.context, None).args(args)
    }

    /// Any program, to run on this test's home. See [`Command`].
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// t.command("git").args(["init", "project"]).success().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        Command::new(&self.context, Some(program.as_ref().into()))
    }

    /// Names what the test does from here on. A failure names its step, and watch mode prints each
    /// and pauses on it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(t: &Test) {
    /// t.step("spawn a second agent");
    /// # }
    /// ```
    pub fn step(&self, name: impl Into<String>) {
        let name = name.into();
        (self.on_step)(&name);
        self.context.sandbox.journal.record(Event::Step { name });
    }

    /// Lets the test pass although a page throws an error that nothing catches, or another thread
    /// or task of the test panics, if the message contains `text`. It holds for the whole test,
    /// also for what came before this call. `[run] allow-errors` does the same for every test.
    ///
    /// A test does not wait for its threads and tasks, so join those that check something. A panic
    /// that you handle after joining must still be allowed. If the test replaces the panic hook,
    /// the new hook must call the earlier one, or these panics go unseen.
    ///
    /// A call that was never awaited, or a builder that was never finished, is allowed only by a
    /// text that contains `never awaited`, `never installed` or `never armed`. That way, allowing a
    /// page's error cannot hide an expectation with the same words.
    ///
    /// # Panics
    /// If `text` is empty, only white space, or a bad pattern.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(t: &Test) {
    /// t.allow_error("the update server cannot be reached");
    /// # }
    /// ```
    #[track_caller]
    pub fn allow_error(&self, text: impl Into<Matcher>) {
        let text = text.into();
        if let Err(problem) = AllowedError::try_from(text.text.clone()) {
            self.context.refuse(problem)
        }
        match text.search(matcher::Kind::Containing, matcher::Span::Whole) {
            Ok(allowed) => self.context.allow_error(allowed),
            Err(error) => self.context.refuse(error.kind()),
        }
    }

    /// Keeps `contents` with the run's evidence, whether the test passes or fails, and returns the
    /// file's path. End `name` with the extension that suits it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(t: &Test) -> Result {
    /// t.attach("layout.json", t.home().file("desk/layout.json").bytes()?)?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn attach(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let (kept, at) =
            (self.context.sandbox.journal.attach(name, contents.as_ref()), Location::caller());
        Ok(kept
            .map_err(|error| self.context.hand_over(error, format_args!("attach {name:?}"), at))?)
    }
}
