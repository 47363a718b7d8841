//! Launching the app, and waiting for its real page.

mod apps;
mod browser;
pub(crate) mod lifecycle;
mod surroundings;
pub(super) mod wrong_page;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use self::browser::BrowserLaunch;
use self::surroundings::Surroundings;
use super::monitor::{self, PageMonitors};
use super::network::routes::Rule;
use super::tauri::mock::Mock;
use super::window::finding::main_window;
use super::{App, native, page, screenshot};
use crate::config::file::{self, Engine};
use crate::context::TestContext;
use crate::context::action::Action;
use crate::context::pending::Pending;
use crate::engine::browser::Browser;
use crate::engine::{Prepared, Start};
use crate::error::Error;
use crate::journal::Event;
use crate::process::Child;
use crate::sandbox::system_settings::{is_about_the_locale, name_a_language};
use crate::wait::{Deadline, Seen};

#[derive(Debug, Default)]
pub(crate) struct Options {
    /// In the order given; `None` removes.
    env: Vec<(OsString, Option<OsString>)>,
    args: Vec<OsString>,
    cwd: Option<PathBuf>,
    size: Option<(u32, u32)>,
    ready: Option<String>,
    window: Option<String>,
    pub(super) mocks: Vec<Arc<Mock>>,
    surroundings: Surroundings,
    pub(super) routes: Vec<Arc<Rule>>,
    pub(super) offline: bool,
    /// In place of the app.
    browser: Option<BrowserLaunch>,
}

/// How to launch the app. [`Test::app`](crate::Test::app) makes one.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # async fn example(t: &Test) -> Result {
/// let app = t
///     .app()
///     .env("DESK_MOCK_DELAY_MS", "50")
///     .env_remove("RUST_LOG")
///     .args(["--safe-mode"])
///     .cwd("projects/demo")
///     .size(800, 600)
///     .window("editor")
///     .ready("#editor")
///     .launch()
///     .await?;
/// # Ok(()) }
/// ```
#[must_use = "nothing starts until `launch` is awaited"]
pub struct Launch {
    context: TestContext,
    pub(super) options: Options,
    pending: Pending,
}

impl Launch {
    #[track_caller]
    pub(crate) fn new(context: &TestContext) -> Self {
        let pending = context.pending.add("launch", "awaited");
        Self { context: context.clone(), options: Options::default(), pending }
    }

    /// Sets a variable for this app alone.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().env("DESK_MOCK_DELAY_MS", "50").launch().await?;
    /// # Ok(()) }
    /// ```
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.context.sandbox.journal.secrets().add_variable(name.as_ref(), value.as_ref());
        self.options.env.push((name.as_ref().into(), Some(value.as_ref().into())));
        self
    }

    /// Keeps a variable of the sandbox from this app.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().env_remove("LANG").launch().await?;
    /// # Ok(()) }
    /// ```
    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.options.env.push((name.as_ref().into(), None));
        self
    }

    /// Adds arguments, after those of `[app] args`. Each reaches the app exactly; no shell reads them.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().args(["--open", "my notes.md"]).launch().await?;
    /// # Ok(()) }
    /// ```
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.options.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Sets the working directory. A relative path starts at the test's home, which is the default.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().cwd("Documents").launch().await?;
    /// # Ok(()) }
    /// ```
    pub fn cwd(mut self, dir: impl AsRef<Path>) -> Self {
        self.options.cwd = Some(dir.as_ref().into());
        self
    }

    /// Sets the main page's inner size, in CSS pixels.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().size(800, 600).launch().await?;
    /// # Ok(()) }
    /// ```
    pub fn size(mut self, width: u32, height: u32) -> Self {
        self.options.size = Some((width, height));
        self
    }

    /// Names the window that the [`App`] stands for, in place of `[app] window`.
    ///
    /// Without either, it is the window labelled `main`. Failing that, it is the oldest window that
    /// is not a splash screen and that shows the [`ready`](Self::ready) selector, if there is one.
    ///
    /// A splash screen is a window with `splash` in its label or in its page's file name. After
    /// one, the launch waits until the main window has been made and shown. If yours has another
    /// name and no window is labelled `main` from the start, set this or `ready`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let settings = t.app().window("settings").launch().await?;
    /// # Ok(()) }
    /// ```
    pub fn window(mut self, label: impl Into<String>) -> Self {
        self.options.window = Some(label.into());
        self
    }

    /// Waits for an element that this CSS selector matches to be visible, in place of `[app] ready`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().ready("#editor").launch().await?;
    /// # Ok(()) }
    /// ```
    pub fn ready(mut self, selector: impl Into<String>) -> Self {
        self.options.ready = Some(selector.into());
        self
    }

    /// Starts the app, and returns once its main page has loaded and is ready.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().launch().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn launch(self) -> Action<App> {
        let Self { context, options, mut pending } = self;
        pending.settle();
        context
            .clone()
            .slow_action("launch", move |deadline| launch(context, Arc::new(options), deadline))
    }
}

/// All of a launch that comes before the app starts. Returns the deadline for the rest.
pub(crate) async fn prepare(
    context: &TestContext,
    options: &Options,
    deadline: Deadline,
) -> Result<(Box<dyn Prepared>, Deadline), Error> {
    match &options.browser {
        Some(visit) => visit.wait_for_turn(context).await?,
        None => drop(context.permit().await),
    }
    // Building and waiting for a turn are off the clock.
    let deadline = deadline.restarted();
    context.sandbox.start_desktop(&options.surroundings.system, deadline).await?;
    // At once and whatever the body does: all that it would see from then on is a consequence.
    let watched = context.clone();
    context.io.spawn(async move { watched.fail(watched.sandbox.service_died().await) });
    let (command, args) = options.command(context, &options.args).await?;
    options.arrange(context)?;
    Ok(((options.engine(context)?.spec().prepare)(&context.sandbox, command, &args)?, deadline))
}

impl Options {
    pub(crate) fn ready<'a>(&'a self, context: &'a TestContext) -> Option<&'a str> {
        self.ready.as_deref().or_else(|| self.configured(context)?.ready.as_deref())
    }

    pub(super) fn is_offline(&self, context: &TestContext) -> bool {
        self.offline || self.configured(context).is_some_and(|app| app.offline)
    }

    /// What the project says of its app, unless this launches a browser.
    fn configured<'a>(&self, context: &'a TestContext) -> Option<&'a file::App> {
        self.browser.is_none().then_some(&context.settings.app)
    }

    fn browser(&self, context: &TestContext) -> Result<Option<Browser>, Error> {
        self.browser.as_ref().map(|visit| visit.browser(context)).transpose()
    }

    fn engine(&self, context: &TestContext) -> Result<Engine, Error> {
        Ok(self.browser(context)?.map_or(context.settings.app.engine, |browser| browser.engine))
    }

    /// The app with its engine's switches, and the arguments that are to follow those.
    pub(crate) async fn command(
        &self,
        context: &TestContext,
        args: &[OsString],
    ) -> Result<(Command, Vec<OsString>), Error> {
        let (program, always) = match self.browser(context)? {
            Some(browser) => (browser.program, browser.args),
            None => {
                let always = context.settings.app.args.iter();
                let always = always
                    .map(|arg| context.sandbox.dirs.expand(arg, &context.settings.root).into())
                    .collect();
                (context.pair().await.app().path.clone(), always)
            }
        };
        let mut command = context.sandbox.command(program);
        command.envs(self.browser.as_ref().map(|visit| ("HOME", &visit.home)));
        command.current_dir(context.sandbox.working_dir(self.cwd.as_deref())?);
        command.envs(self.surroundings.system.variables(&context.sandbox));
        if !self.env.iter().any(|(name, _)| is_about_the_locale(name)) {
            name_a_language(&context.sandbox, &mut command)?;
        }
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if command
            .get_envs()
            .all(|(name, value)| name != "HOME" || value.is_none_or(OsStr::is_empty))
        {
            let problem =
                "with no HOME the app would look up the person's real home, and write there";
            return Err(Error::misuse(problem, "point HOME at a folder inside `t.home()` instead"));
        }
        if self.browser.is_none() {
            context.check_launch(context.pair().await, &command)?;
        }
        command.args((self.engine(context)?.spec().switches)(&command));
        Ok((command, [&always[..], args].concat()))
    }
}

pub(crate) async fn launch(
    context: TestContext,
    options: Arc<Options>,
    deadline: Deadline,
) -> Result<App, Error> {
    let launched = start(context.clone(), options, deadline).await;
    if launched.as_ref().is_err_and(|error| error.kind().is_lack_of_equipment()) {
        context.unequipped.store(true, Ordering::Relaxed);
    }
    launched
}

async fn start(
    context: TestContext,
    options: Arc<Options>,
    deadline: Deadline,
) -> Result<App, Error> {
    let (engine, init) = (options.engine(&context)?, options.init(&context)?);
    let monitors = PageMonitors::new(&context, engine, &options, init)?;
    let (app, deadline) = prepare(&context, &options, deadline).await?;
    let driver = match options.browser(&context)? {
        Some(browser) => Some(browser.driver),
        None => context.permit().await.driver.clone(),
    };
    let label =
        options.window.as_deref().or_else(|| options.configured(&context)?.window.as_deref());
    let start = Start {
        window: label,
        page_scripts: [page::SOURCES, monitor::SOURCE],
        init: &monitors.init.scripts(),
        system: &options.surroundings.system,
        sandbox: &context.sandbox,
        driver: driver.as_deref(),
        on_page: monitors.on_page(),
        on_webkit_port: &|port| monitors.traffic.reach_own_schemes(port),
        deadline,
        is_offline: options.is_offline(&context),
    };
    let session = Arc::new(app.launch(start).await?);
    session.health.attached_to(session.owner);
    let driver = session.driver().map(|driver| &driver.process);
    let if_abandoned: Vec<_> =
        [&session.app].into_iter().chain(driver).map(Child::kill_on_drop).collect();
    context.sandbox.journal.record(Event::Engine { version: session.engine_version() });
    if session.engine.has_scripted_input() {
        let journal = &context.sandbox.journal;
        journal
            .note("this app's input is scripted: the page gets events, and no real mouse or keys");
    }
    let ready = options.ready(&context);
    let opened = async {
        let splash = OnceLock::new();
        let look = || async {
            let main = main_window(&context, &session, label, ready, &splash).await?;
            Ok(match monitors.init.confirm(&session).await? {
                Seen::Ready(()) => main,
                Seen::Waiting(seen) => Seen::Waiting(seen),
            })
        };
        let main = deadline.poll(look).await?;
        if let Some((width, height)) = options.size {
            main.set_inner_size(width, height, deadline).await?;
        }
        options.confirm_locale(&main.page, deadline).await?;
        monitors.confirm_mocks(&session, deadline).await?;
        Ok::<_, Error>(main)
    };
    let main = match opened.await {
        Ok(main) => main,
        Err(error) => {
            // Now, because the app is about to be killed.
            let error = error.blocked_by(|| context.obstacles());
            tokio::join!(
                native::keep_evidence(&context),
                screenshot::keep_evidence(&context, &session)
            );
            return Err(error);
        }
    };
    if_abandoned.into_iter().for_each(|guard| guard.disarm());
    let app = App {
        main,
        options: options.clone(),
        monitors,
        #[cfg(feature = "devtools")]
        devtools: Arc::default(),
    };
    context.remember(&app);
    Ok(app)
}
