//! A window's developer tools, as a test is handed them.

pub(super) mod targets;

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::App;
use super::monitor::replay;
use super::window::Window;
use crate::config::file::Engine;
use crate::config::repository_root;
use crate::context::action::Action;
use crate::devtools::log::{DevToolsEvent, DevToolsEvents};
use crate::devtools::report::Report;
use crate::devtools::{DevToolsTarget, Target};
use crate::error::Error;
use crate::wait::{Deadline, Seen};

/// The engine's own protocol for one target: WebKit's inspector, or Chromium's DevTools.
/// [`Window::devtools`] gives one. It answers while the page is paused in the debugger.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # async fn example(app: App) -> Result {
/// let devtools = app.devtools();
/// devtools.performance_start().await?;
/// app.role("button", "Sort").click().await?;
/// app.test_id("status").expect_text("Sorted").await?;
/// let report = devtools.performance_stop("sorting.json").await?;
/// assert!(report.exceptions.is_empty(), "{report}");
/// # Ok(()) }
/// ```
///
/// # Breakpoints and workers
///
/// To stop at a `debugger` statement, send `Debugger.enable`. On WebKit, also send
/// `Debugger.setBreakpointsActive` and `Debugger.setPauseOnDebuggerStatements`. While the page is
/// paused, locators time out and name the pause. A command that itself runs into a breakpoint gets
/// no answer until the page resumes, so start such code with `setTimeout`.
///
/// To reach a worker on WebKit, send `Worker.enable`, and give [`session`](Self::session) the
/// `workerId` of `Worker.workerCreated`. On Chromium, send `Target.setAutoAttach` with `flatten`,
/// and give it the `sessionId` of `Target.attachedToTarget`.
///
/// # Limits on WebKit
///
/// WebKit has one connection for each page, which mocks, listeners and the console also use.
///
/// - `Page.setBootstrapScript` is refused.
/// - Disabling `Console` or `Page` only stops your events, and enabling `Console` replays nothing.
/// - `ScriptProfiler`, `Timeline` and `Memory` are refused during a recording.
/// - [`detach`](Self::detach) does not undo the overrides of the `Page` domain.
#[derive(Clone, Debug)]
pub struct DevTools {
    app: App,
    window: String,
    /// In place of the window's page.
    target: Option<String>,
    session: Option<String>,
}

impl Window {
    /// The developer tools of this window's page. Nothing happens until one of their calls is awaited.
    /// Needs the feature `devtools`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let document = app.devtools().command("DOM.getDocument", json!({})).await?;
    /// # Ok(()) }
    /// ```
    pub fn devtools(&self) -> DevTools {
        // Chromium's windows may share a label, and its handles are its targets' ids.
        let is_chromium = self.page.session.engine == Engine::Chromium;
        let window = if is_chromium { &self.page.handle } else { self.name() }.into();
        DevTools { app: self.context.app_of(self), window, target: None, session: None }
    }
}

impl DevTools {
    /// The app's pages, and on Chromium its workers and other targets too.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let targets = app.devtools().targets().await?;
    /// assert_eq!(targets[0].window.as_deref(), Some("main"));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn targets(&self) -> Action<Vec<DevToolsTarget>> {
        let app = self.app.clone();
        self.app.context.action("list the DevTools targets", move |deadline| async move {
            app.session().health.guard(app.targets(deadline)).await
        })
    }

    /// The same for another target, by its id or its window's label.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.devtools().target("settings").performance_start().await
    /// # }
    /// ```
    #[must_use]
    pub fn target(&self, name: &str) -> Self {
        Self { target: Some(name.into()), session: None, ..self.clone() }
    }

    /// The same, with commands that go to a child session of this target, such as a worker's.
    /// Its id is Chromium's `sessionId`, or WebKit's `workerId`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let devtools = app.devtools();
    /// devtools.command("Worker.enable", json!({})).await?;
    /// let created = devtools.wait_event("Worker.workerCreated", 0).await?;
    /// let worker = devtools.session(created.params["workerId"].as_str().unwrap());
    /// worker.command("Runtime.evaluate", json!({ "expression": "self.name" })).await?;
    /// # Ok(()) }
    /// ```
    #[must_use]
    pub fn session(&self, id: &str) -> Self {
        Self { session: Some(id.into()), ..self.clone() }
    }

    /// Sends a command of the engine's protocol, and gives its result.
    ///
    /// A command that times out has still been sent, and a busy page runs it later. In a result or
    /// an event, whatever is nested more than 120 levels deep becomes `"[nested too deeply]"`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let reply = app.devtools().command("Runtime.evaluate", json!({ "expression": "6 * 7" })).await?;
    /// assert_eq!(reply["result"]["value"], 42);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn command(&self, method: &str, params: Value) -> Action<Value> {
        let (method, session, app) = (method.to_owned(), self.session.clone(), self.app.clone());
        // Without its parameters, which may be cookies or headers.
        self.action(format!("send {method}"), move |target, deadline| async move {
            note_headers(&app, &params);
            let reply = target.command(session.as_deref(), &method, params, deadline);
            app.session().health.guard(reply).await.inspect(|reply| note_headers(&app, reply))
        })
    }

    /// Up to `limit` of the events whose number is above `after`, from the domains that commands
    /// have switched on. Reading takes none away. The newest 20,000 or 32 MiB are kept.
    /// The console traffic of native-e2e itself is left out.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let first = app.devtools().events(0, 1000).await?;
    /// let more = app.devtools().events(first.next, 1000).await?;
    /// assert_eq!(first.lost + more.lost, 0);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn events(&self, after: u64, limit: usize) -> Action<DevToolsEvents> {
        let app = self.app.clone();
        self.action("read the DevTools events", move |target, _| async move {
            let read = target.events(after, limit)?;
            read.events.iter().for_each(|event| note_headers(&app, &event.params));
            Ok(read)
        })
    }

    /// Waits for the first event of this method whose number is above `after`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let paused = app.devtools().wait_event("Debugger.paused", 0).await?;
    /// println!("in {}", paused.params["callFrames"][0]["functionName"]);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_event(&self, method: &str, after: u64) -> Action<DevToolsEvent> {
        let (method, app) = (method.to_owned(), self.app.clone());
        self.action(format!("wait for {method}"), move |target, deadline| async move {
            let look = || async {
                let none = || Seen::Waiting("no such event; is its domain enabled?".into());
                Ok(target.event(after, &method)?.map_or_else(none, Seen::Ready))
            };
            let event = app.session().health.guard(deadline.poll(look)).await;
            event.inspect(|event| note_headers(&app, &event.params))
        })
    }

    /// Switches off what commands have switched on, which resumes a paused page, and discards a
    /// recording. The events so far can still be read, and the next command starts afresh.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.devtools().detach().await
    /// # }
    /// ```
    #[track_caller]
    pub fn detach(&self) -> Action<()> {
        self.action("detach", |target, deadline| async move { target.detach(deadline).await })
    }

    /// Starts to record the target's CPU time, tasks, requests, IPC calls and console. It is refused
    /// while another recording of that target is under way. [`DevTools`] has an example.
    #[track_caller]
    pub fn performance_start(&self) -> Action<()> {
        let app = self.app.clone();
        let start = self.action("start a recording", |target, deadline| async move {
            app.session().health.guard(target.start(deadline)).await
        });
        start.timeout(self.app.context.launch_timeout())
    }

    /// Ends the recording, and writes its report to `output`, with the evidence and a `.cpuprofile`
    /// beside it. A relative path starts at the test's home. Whether or not this succeeds, another
    /// recording can start. [`DevTools`] has an example.
    ///
    /// Known secrets are redacted in all three files. Requests and responses can hold others, so
    /// only the files' owner can read them, and they are not added to the run's report.
    ///
    /// A navigation to another site moves the page to another process. WebKit then loses the CPU
    /// times and the long tasks, and Chromium loses the earlier samples. The report's `notes` say
    /// so. A reload loses nothing.
    #[track_caller]
    pub fn performance_stop(&self, output: impl AsRef<Path>) -> Action<Report> {
        let (app, output) = (self.app.clone(), output.as_ref().to_owned());
        let stop = self.action("stop the recording", |target, deadline| async move {
            let context = &app.context;
            let output = context.sandbox.working_dir(None)?.join(output);
            let roots = [repository_root(&context.settings.crate_dir), context.pair().await.dir()];
            let roots = roots.map(Path::to_owned);
            let secrets = context.sandbox.journal.secrets().clone();
            let stopped = target.stop(output, &roots, replay::hear, secrets, deadline);
            app.session().health.guard(stopped).await
        });
        stop.timeout(self.app.context.launch_timeout())
    }

    #[track_caller]
    fn action<T, F>(
        &self,
        what: impl Into<String>,
        work: impl FnOnce(Arc<Target>, Deadline) -> F + Send + 'static,
    ) -> Action<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let Self { app, window, target, .. } = self.clone();
        self.app.context.action(what, move |deadline| async move {
            let name = target.as_ref().unwrap_or(&window);
            work(app.target(name, target.is_none(), deadline).await?, deadline).await
        })
    }
}

/// The test gets the message as it is, and may print it.
fn note_headers(app: &App, message: &Value) {
    app.context.sandbox.journal.secrets().take_headers(&mut message.clone());
}
