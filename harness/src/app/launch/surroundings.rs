//! What a launch can change around the app: its pages' first scripts and their time, the system's
//! settings, and its web storage.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde_json::json;

use super::{Launch, Options};
use crate::app::clock::timeline::{self, Timeline};
use crate::app::monitor::Init;
use crate::app::page;
use crate::app::window::finding::CHANGING;
use crate::config::file::Engine;
use crate::config::system::System;
use crate::context::TestContext;
use crate::engine::capability::Capability;
use crate::engine::dialog::dialog_is_open;
use crate::engine::session::{Page, page_is_changing};
use crate::error::Error;
use crate::sandbox::system_settings::SystemSettings;
use crate::sandbox::web_storage;
use crate::wait::{Deadline, Seen};

#[derive(Debug, Default)]
pub(super) struct Surroundings {
    init_scripts: Vec<String>,
    start_time: Option<String>,
    /// Made by the first launch, and shared with each relaunch.
    clock: OnceLock<Arc<Timeline>>,
    pub system: SystemSettings,
    has_fresh_profile: bool,
}

impl Launch {
    /// Runs this JavaScript before each document's own scripts: in every window and frame, after every
    /// reload, and after a relaunch. Several run in the order in which they were added.
    ///
    /// The script is the body of a function, so assign to `window` to make a global. The page's CSP
    /// does not apply to it, and Tauri's API may not be there yet. What it throws is an uncaught error
    /// of the page, except for a `SecurityError` in a frame or a popup, which may lack storage.
    /// All scripts together may have 4 MiB.
    ///
    /// A frame or a popup of the page's own origin may keep `window` from its first, empty document.
    /// WebKit then runs the scripts for both documents, and other browsers only for the first.
    ///
    /// If a page starts without the scripts, the test fails with
    /// [`InitTooLate`](crate::ErrorKind::InitTooLate). Chromium and WebView2 start an app's first pages
    /// before anyone can attach, so there the launch loads such a page a second time. On the engines
    /// `channel` and `embedded` the scripts do not reach frames.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().init_script("localStorage.tour = 'done'").launch().await?;
    /// # Ok(()) }
    /// ```
    pub fn init_script(mut self, script: impl Into<String>) -> Self {
        self.options.surroundings.init_scripts.push(script.into());
        self
    }

    /// Gives the app's pages a [`Clock`](crate::Clock) that starts at this time and runs. The app's Rust
    /// side keeps real time.
    ///
    /// `time` is `"now"`, or in RFC 3339 with `Z` or an offset. The clock reaches pages as an
    /// [`init_script`](Self::init_script) does.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().clock("2031-12-24T18:00:00Z").launch().await?;
    /// app.test_id("today").expect_text("24 December").await
    /// # }
    /// ```
    pub fn clock(mut self, time: impl AsRef<str>) -> Self {
        self.options.surroundings.start_time = Some(time.as_ref().into());
        self
    }

    /// Has the system prefer dark colours: for `prefers-color-scheme`, native widgets and Tauri's
    /// `theme()`. Without this it prefers light ones. It needs Linux.
    ///
    /// If two apps of one test run at once, Tauri's `theme()` follows the later launch in both.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().dark().launch().await?;
    /// app.expect_screenshot("dark").await
    /// # }
    /// ```
    pub fn dark(mut self) -> Self {
        self.options.surroundings.system.is_dark = true;
        self
    }

    /// Sets the system's language and formats: for `navigator.language`, `Intl`, requests, native
    /// dialogs and the app's `LANG`. Give a language and a region. It needs Linux.
    ///
    /// A locale that is not installed is compiled for the test, which takes about a second and needs the
    /// system's locale sources. On Debian and Ubuntu those are in the package `locales`. Chromium must
    /// also have its translation for the language, and takes its formats from that: `de-CH` gets those
    /// of `de`.
    ///
    /// Without this the app has your own `LANG`. `C.UTF-8`, which is usual in CI, names no language, so
    /// the app gets that locale under the name `en_US.UTF-8`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().locale("de-DE").launch().await?;
    /// app.test_id("total").expect_text("1.234,50").await
    /// # }
    /// ```
    pub fn locale(mut self, tag: impl Into<String>) -> Self {
        self.options.surroundings.system.locale = Some(tag.into());
        self
    }

    /// Sets the system's time zone by its IANA name, for the page and the app's Rust side. It needs Linux.
    ///
    /// The zone is given in `TZ`, so code that only reads `/etc/localtime` does not see it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().timezone("Asia/Tokyo").clock("2031-12-24T18:00:00Z").launch().await?;
    /// app.test_id("today").expect_text("25 December").await
    /// # }
    /// ```
    pub fn timezone(mut self, name: impl Into<String>) -> Self {
        self.options.surroundings.system.timezone = Some(name.into());
        self
    }

    /// Draws the app with 1, 2 or 3 of the screen's pixels for each CSS pixel: for `devicePixelRatio`,
    /// native widgets and Tauri's `scale_factor()`. It needs Linux.
    ///
    /// Sizes and positions stay in CSS pixels, and screenshots have the screen's. The test's first
    /// launch decides the size of its desktop, so launch the app with the largest scale first.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().scale(2).launch().await?;
    /// app.css("canvas").expect_screenshot("sharp chart").await
    /// # }
    /// ```
    pub fn scale(mut self, scale: u32) -> Self {
        self.options.surroundings.system.scale = Some(scale);
        self
    }

    /// Starts with empty web storage: no `localStorage`, IndexedDB, cookies or caches of service
    /// workers. The app's own files stay. A relaunch starts empty again.
    ///
    /// What earlier launches stored is moved to a folder `.old-web-storage` in the home. No other app
    /// may be running on that home.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// t.launch().await?.quit().await?;
    /// let app = t.app().fresh_profile().launch().await?;
    /// app.text("Welcome").expect_visible().await
    /// # }
    /// ```
    pub fn fresh_profile(mut self) -> Self {
        self.options.surroundings.has_fresh_profile = true;
        self
    }
}

impl Options {
    /// Refuses what cannot work, before the app is built.
    pub(super) fn init(&self, context: &TestContext) -> Result<Init, Error> {
        let (engine, it) = (self.engine(context)?, &self.surroundings);
        if it.system != SystemSettings::default() {
            engine.require(Capability::SystemSettings)?;
            it.system.check()?;
        }
        let start = it.start_time.as_deref().map(timeline::parse).transpose()?;
        let clock =
            start.map(|time| it.clock.get_or_init(|| Arc::new(Timeline::starting_at(time))));
        let has_routes = !self.routes.is_empty() || self.is_offline(context);
        Init::new(&it.init_scripts, clock.cloned(), has_routes)
    }

    /// The last steps before the app starts.
    pub(super) fn arrange(&self, context: &TestContext) -> Result<(), Error> {
        let it = &self.surroundings;
        // There each launch has a new profile anyway.
        if it.has_fresh_profile && !self.engine(context)?.uses_msedgedriver(System::HOST) {
            self.empty_the_profile(context)?;
        }
        // The time that it took to build the app does not count.
        if let (Some(clock), Some(time)) = (it.clock.get(), &it.start_time)
            && !context.apps().iter().any(|app| std::ptr::eq(&*app.options, self))
        {
            clock.set(timeline::parse(time)?);
        }
        Ok(())
    }

    /// A Chromium that is not translated into a language falls back to English, formats included.
    pub(super) async fn confirm_locale(
        &self,
        main: &Page,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let tag = self.surroundings.system.locale.as_deref().filter(|tag| *tag != "en-US");
        let Some(tag) = tag.filter(|_| main.session.engine == Engine::Chromium) else {
            return Ok(());
        };
        let look = || async {
            match page::call::<String>(main, "formatLocale", json!(null)).await {
                Err(error) if page_is_changing(&error) => Ok(Seen::Waiting(CHANGING.into())),
                Err(error) if dialog_is_open(&error) => Ok(Seen::Ready(false)),
                found => Ok(Seen::Ready(found? == "en-US")),
            }
        };
        if deadline.poll(look).await? {
            let problem =
                format_args!("this Chromium has no translation for {tag}, and formats as in en-US");
            return Err(Error::misuse(
                problem,
                "on Debian, its translations are in the package `chromium-l10n`",
            ));
        }
        Ok(())
    }

    fn empty_the_profile(&self, context: &TestContext) -> Result<(), Error> {
        let (home, data) = (self.home(context), self.data_home(context));
        let is_outside = |folder: &&PathBuf| {
            !folder.starts_with(&context.sandbox.dirs.home) || folder.iter().any(|it| it == "..")
        };
        if let Some(folder) = data.iter().chain([&home]).find(is_outside) {
            return Err(Error::misuse(
                "`fresh_profile` changes nothing outside the test's home",
                format_args!("use a folder inside `t.home()` in place of {}", folder.display()),
            ));
        }
        if System::HOST == System::MacOs
            && self.configured(context).is_some_and(|it| it.own_data_store)
        {
            let problem = "`fresh_profile` cannot empty a data store that the app has chosen";
            return Err(Error::misuse(problem, "make the app's webviews incognito"));
        }
        let shares_it = |other: &Self| {
            other.home(context) == home || (data.is_some() && other.data_home(context) == data)
        };
        if context.running_apps().iter().any(|other| shares_it(&other.options)) {
            let problem = "`fresh_profile` would take the web storage of an app that still runs";
            return Err(Error::misuse(problem, "quit that app first"));
        }
        let homes: Vec<_> = context.apps().iter().map(|it| it.options.home(context)).collect();
        web_storage::move_aside(&home, &homes)?;
        let elsewhere = data.filter(|data| !data.starts_with(&home));
        elsewhere.map_or(Ok(()), |data| web_storage::move_aside(&data, &homes))
    }

    fn home(&self, context: &TestContext) -> PathBuf {
        let browsers = self.browser.as_ref().map(|visit| visit.home.as_os_str());
        let given = self.given("HOME").flatten();
        given.or(browsers).or(context.sandbox.variable("HOME")).unwrap_or_default().into()
    }

    /// Where the system's own webview keeps its storage, which a `HOME` of the launch's does not move.
    fn data_home(&self, context: &TestContext) -> Option<PathBuf> {
        self.configured(context).filter(|app| app.engine != Engine::Chromium)?;
        let name = match System::HOST {
            System::Linux => "XDG_DATA_HOME",
            System::MacOs => "CFFIXED_USER_HOME",
            System::Windows => return None,
        };
        self.given(name).unwrap_or(context.sandbox.variable(name)).map(Into::into)
    }

    /// The inner `None` is for a variable that the launch removes.
    fn given(&self, variable: &str) -> Option<Option<&OsStr>> {
        self.env.iter().rfind(|(name, _)| name == variable).map(|(_, value)| value.as_deref())
    }
}
