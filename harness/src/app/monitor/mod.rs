//! What a page says and asks for, from its first moment.
//!
//! Each window's inspector puts `page/monitor.js` into every document ahead of the page's own
//! scripts. That answers mocked commands, and reports calls and events through the console, so that
//! they reach us in one ordered stream with the page's own messages.

#[cfg(feature = "pause")]
pub(crate) mod allowances;
mod calls;
pub(crate) mod console;
mod ending;
mod init;
mod log;
mod messages;
pub(crate) mod overdue;
mod pace;
#[cfg(feature = "devtools")]
pub(super) mod replay;
#[cfg(feature = "http")]
mod responses;
mod thrown;
mod uncaught;
mod wording;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures_util::future::{OptionFuture, try_join_all};
use serde_json::{Value, json};

pub(crate) use self::ending::{check, keep_last_words};
pub(super) use self::init::Init;
use self::log::PageLog;
#[cfg(feature = "cli")]
pub(crate) use self::uncaught::excuse_uncaught;
pub(super) use self::uncaught::uncaught;
use super::launch::Options;
use super::network::traffic::Traffic;
use super::page;
use super::tauri::mock::Mock;
use super::window::Window;
use crate::config::file::Engine;
use crate::context::TestContext;
use crate::engine::OnPage;
use crate::engine::capability::Capability;
use crate::engine::inspected::Inspected;
use crate::engine::session::{Page, Session, window_is_gone};
use crate::error::{Error, ErrorKind};
use crate::protocol::unread::ConsoleEvent;
use crate::wait::Deadline;

pub(super) const SOURCE: &str = concat!(
    include_str!("../page/label.js"),
    include_str!("../page/monitor.js"),
    include_str!("../page/requests.js"),
    include_str!("../page/requests-xhr.js"),
    include_str!("../page/requests-plugin.js"),
    include_str!("../page/responses.js")
);

/// One window's.
pub(super) struct PageMonitor {
    id: usize,
    inspector: Inspected,
    init: Arc<Init>,
    record: Mutex<PageLog>,
    traffic: Arc<Traffic>,
    /// Whether the inspector has been told to.
    pauses_requests: AtomicBool,
    /// Held while a listener is being set up.
    pub arming: tokio::sync::Mutex<()>,
}

impl PageMonitor {
    pub(crate) fn record(&self) -> MutexGuard<'_, PageLog> {
        self.record.lock().unwrap()
    }

    fn hear(self: &Arc<Self>, heard: ConsoleEvent) {
        let (may_be_a_call, mut record) = (matches!(heard, ConsoleEvent::Event(..)), self.record());
        record.hear(heard);
        if may_be_a_call && record.needs_timer() {
            let monitor = self.clone();
            tokio::spawn(async move {
                loop {
                    let Some(next) = monitor.record().journal_overdue() else { break };
                    tokio::time::sleep_until(next.into()).await;
                }
            });
        }
    }

    /// Gives the record's mocks, routes and listeners to this document and all later ones.
    pub(super) fn install(
        &self,
        deadline: Deadline,
    ) -> impl Future<Output = Result<(), Error>> + use<> {
        let is_routed = self.traffic.is_routed();
        let paused = (is_routed && !self.pauses_requests.swap(true, Ordering::Relaxed))
            .then(|| self.inspector.pause_requests(deadline));
        if is_routed || self.record().mocks.any_has_a_handler() {
            self.inspector.stay_tuned();
        }
        let (mut settings, scripts) = (self.record().settings(), self.init.scripts());
        self.init.add_to(&mut settings, &self.inspector);
        let installed = self.inspector.install_monitor(SOURCE, &settings, &scripts, deadline);
        async move {
            OptionFuture::from(paused).await.transpose()?;
            installed.await
        }
    }

    /// Returns once the record holds all that the page has done so far.
    pub(super) async fn catch_up(
        &self,
        session: &Session,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let reply = self.inspector.catch_up(deadline);
        let reply = match session.app.status() {
            Some(_) => reply.await,
            None => session.health.guard(reply).await,
        };
        match reply {
            Err(error) if !matches!(error.kind(), ErrorKind::PageGone) => Err(error),
            _ => Ok(()),
        }
    }
}

/// Gives a page what it waits for. One that has gone needs nothing, and a busy one gets it later.
pub(super) async fn reply(context: &TestContext, page: &Inspected, reply: Value) {
    if let Err(error) = page.reply_to_monitor(reply, Deadline::after(Duration::MAX)).await
        && matches!(error.kind(), ErrorKind::Misuse { .. })
    {
        context.fail(error);
    }
}

/// One launch's.
pub(super) struct PageMonitors {
    context: TestContext,
    pub traffic: Arc<Traffic>,
    /// For every window.
    start_up: Vec<Arc<Mock>>,
    pub init: Arc<Init>,
    all: Mutex<Vec<Arc<PageMonitor>>>,
    /// Whether its uncaught errors fail nothing.
    is_excused: AtomicBool,
}

impl PageMonitors {
    pub(crate) fn new(
        context: &TestContext,
        engine: Engine,
        options: &Options,
        init: Init,
    ) -> Result<Arc<Self>, Error> {
        let (start_up, is_offline) = (&options.mocks[..], options.is_offline(context));
        if is_offline {
            engine.require(Capability::Offline)?;
        }
        if !options.routes.is_empty() {
            engine.require(Capability::Routes)?;
        }
        let traffic = Traffic::new(context, &options.routes, is_offline)?;
        if !start_up.is_empty() {
            engine.require(Capability::TauriIpc)?;
        }
        start_up.iter().try_for_each(|mock| mock.answer().map(drop))?;
        Ok(Arc::new(Self {
            context: context.clone(),
            traffic,
            start_up: start_up.into(),
            init: Arc::new(init),
            all: Mutex::default(),
            is_excused: AtomicBool::new(false),
        }))
    }

    pub(super) fn on_page(self: &Arc<Self>) -> OnPage {
        let monitors = self.clone();
        Box::new(move |inspector| monitors.add(inspector))
    }

    fn add(&self, inspector: Inspected) {
        let mut all = self.all.lock().unwrap();
        let record = Mutex::new(PageLog::new(self, all.len(), &inspector));
        let (id, init, traffic) = (all.len(), self.init.clone(), self.traffic.clone());
        let (pauses_requests, arming) = Default::default();
        let monitor =
            Arc::new(PageMonitor { id, inspector, init, record, traffic, pauses_requests, arming });
        all.push(monitor.clone());
        let listener = monitor.clone();
        monitor.inspector.hear_console(move |heard| listener.hear(heard));
        // Awaiting a reply would lose the race with the page. The script's greeting tells who won.
        drop(monitor.install(Deadline::after(Duration::ZERO)));
    }

    fn all(&self) -> Vec<Arc<PageMonitor>> {
        self.all.lock().unwrap().clone()
    }

    /// Gives the routes to every window that is open.
    pub(super) async fn install_everywhere(
        &self,
        session: &Session,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let install = |monitor: Arc<PageMonitor>| async move {
            match monitor.install(deadline).await {
                Err(error) if !matches!(error.kind(), ErrorKind::PageGone) => Err(error),
                _ => Ok(()),
            }
        };
        session.health.guard(try_join_all(self.open().map(install))).await.map(drop)
    }

    pub(super) async fn catch_up_everywhere(
        &self,
        session: &Session,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let catch_up = |it: Arc<PageMonitor>| async move { it.catch_up(session, deadline).await };
        try_join_all(self.open().map(catch_up)).await.map(drop)
    }

    fn open(&self) -> impl Iterator<Item = Arc<PageMonitor>> + use<> {
        self.all().into_iter().filter(|monitor| !monitor.inspector.has_closed())
    }

    /// Whether any window has a mock for `command`.
    pub(super) fn may_mock(&self, command: &str) -> bool {
        self.all().iter().any(|monitor| monitor.record().mocks.find(command).is_some())
    }

    async fn of(&self, page: &Page, deadline: Deadline) -> Result<Arc<PageMonitor>, Error> {
        let id: usize = page::until(page, "monitorId", json!(null), deadline).await?;
        let monitor = self.all.lock().unwrap().get(id).cloned();
        monitor.ok_or_else(|| ErrorKind::Inspector { problem: "it lost this window".into() }.into())
    }

    /// Fails unless the launch's mocks were in every window before its first script.
    pub(super) async fn confirm_mocks(
        &self,
        session: &Arc<Session>,
        deadline: Deadline,
    ) -> Result<(), Error> {
        if self.start_up.is_empty() {
            return Ok(());
        }
        for page in session.pages().await? {
            match self.of(&page, deadline).await {
                Ok(monitor) if monitor.record().label.is_some() => {}
                Ok(monitor) => monitor.catch_up(session, deadline).await?,
                // A window that is closing, or shows an alert, has its inspector's word alone.
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::Driver(_) | ErrorKind::DialogOpen { .. }
                    ) => {}
                Err(error) => return Err(error),
            }
        }
        self.all().iter().try_for_each(|monitor| monitor.record().check_start_up_mocks())
    }

    fn unused_mock(&self) -> Option<Error> {
        let all = self.all();
        let mocks: Vec<_> =
            all.iter().flat_map(|monitor| monitor.record().mocks.ever.clone()).collect();
        let unused = mocks.iter().find(|mock| !mock.was_used())?;
        let called = all.iter().flat_map(|monitor| monitor.record().calls.commands());
        Some(unused.unused(called.collect()))
    }
}

impl Window {
    /// For mocks and listeners.
    pub(super) async fn monitor(&self, deadline: Deadline) -> Result<Arc<PageMonitor>, Error> {
        self.page.require(Capability::TauriIpc)?;
        self.context.app_of(self).monitors.of(&self.page, deadline).await
    }

    /// With all that the page has done so far, even if the window has closed since.
    pub(super) async fn monitor_up_to_date(
        &self,
        deadline: Deadline,
    ) -> Result<Arc<PageMonitor>, Error> {
        let session = &self.page.session;
        let live = match session.app.status() {
            Some(_) => Err(ErrorKind::PageGone.into()),
            None => self.context.app_of(self).monitors.of(&self.page, deadline).await,
        };
        let monitor = match live {
            Err(error) if window_is_gone(&error) || matches!(error.kind(), ErrorKind::PageGone) => {
                let mut ours = self.context.app_of(self).monitors.all();
                ours.retain(|monitor| match self.page.known.monitor.get() {
                    Some(&id) => monitor.id == id,
                    None => monitor.record().label.as_deref() == Some(self.page.label()),
                });
                // A later window may have taken the label.
                ours.pop().filter(|_| ours.is_empty()).ok_or(error)?
            }
            live => live?,
        };
        monitor.catch_up(session, deadline).await?;
        Ok(monitor)
    }
}
