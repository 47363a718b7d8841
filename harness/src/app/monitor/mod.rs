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

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::json;

pub(crate) use self::ending::{check, keep_last_words};
pub(super) use self::init::Init;
use self::log::PageLog;
#[cfg(feature = "cli")]
pub(crate) use self::uncaught::excuse_uncaught;
pub(super) use self::uncaught::uncaught;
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
    include_str!("../page/responses.js")
);

/// One window's.
pub(super) struct PageMonitor {
    id: usize,
    inspector: Inspected,
    init: Arc<Init>,
    record: Mutex<PageLog>,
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

    /// Gives the record's mocks and listeners to this document and all later ones.
    pub(super) fn install(
        &self,
        deadline: Deadline,
    ) -> impl Future<Output = Result<(), Error>> + use<> {
        let mut settings = self.record().settings(self.id);
        self.init.add_to(&mut settings, &self.inspector);
        self.inspector.install_monitor(SOURCE, &settings, &self.init.scripts(), deadline)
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

/// One launch's.
pub(super) struct PageMonitors {
    context: TestContext,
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
        start_up: &[Arc<Mock>],
        init: Init,
    ) -> Result<Arc<Self>, Error> {
        if !start_up.is_empty() {
            engine.require(Capability::TauriIpc)?;
        }
        start_up.iter().try_for_each(|mock| mock.answer().map(drop))?;
        Ok(Arc::new(Self {
            context: context.clone(),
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
        let record = Mutex::new(PageLog::new(&self.context, &self.start_up));
        let (id, init) = (all.len(), self.init.clone());
        let monitor =
            Arc::new(PageMonitor { id, inspector, init, record, arming: Default::default() });
        all.push(monitor.clone());
        let listener = monitor.clone();
        monitor.inspector.hear_console(move |heard| listener.hear(heard));
        // Awaiting a reply would lose the race with the page. The script's greeting tells who won.
        drop(monitor.install(Deadline::after(Duration::ZERO)));
    }

    fn all(&self) -> Vec<Arc<PageMonitor>> {
        self.all.lock().unwrap().clone()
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
