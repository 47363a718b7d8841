//! What a page says and asks for, from its first moment.
//!
//! Each window's inspector puts `page/tap.js` into every document ahead of the page's own scripts.
//! That answers mocked commands, and reports calls and events through the console, so that they
//! reach us in one ordered stream with the page's own messages.

mod calls;
mod messages;
mod record;
#[cfg(feature = "devtools")]
pub(super) mod replay;
mod wording;

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;

use self::record::Record;
use super::mock::Mock;

use super::stage::Stage;
use super::window::Window;
use super::{App, script};
use crate::config::file::Engine;
use crate::engine::OnPage;
use crate::engine::capability::Capability;
use crate::engine::inspected::Inspected;
use crate::engine::session::{Page, Session, window_is_gone};
use crate::error::{Error, ErrorKind};
use crate::wait::Deadline;

pub(super) const SOURCE: &str = concat!(
    include_str!("../page/label.js"),
    include_str!("../page/tap.js"),
    include_str!("../page/responses.js")
);

/// A page that is stuck must not hold up the failure that says so.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// One window's.
pub(super) struct Tap {
    id: usize,
    inspector: Inspected,
    record: Mutex<Record>,
    /// Held while a listener is being set up.
    pub arming: tokio::sync::Mutex<()>,
}

impl Tap {
    pub(super) fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }

    /// Gives the record's mocks and listeners to this document and all later ones.
    pub(super) fn install(
        &self,
        deadline: Deadline,
    ) -> impl Future<Output = Result<(), Error>> + use<> {
        let settings = self.record().settings(self.id);
        self.inspector.install_tap(SOURCE, &settings, deadline)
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
pub(super) struct Taps {
    stage: Stage,
    /// For every window.
    start_up: Vec<Arc<Mock>>,
    all: Mutex<Vec<Arc<Tap>>>,
}

impl Taps {
    pub(super) fn new(
        stage: &Stage,
        engine: Engine,
        start_up: &[Arc<Mock>],
    ) -> Result<Arc<Self>, Error> {
        if !start_up.is_empty() {
            engine.require(Capability::TauriIpc)?;
        }
        start_up.iter().try_for_each(|mock| mock.answer().map(drop))?;
        Ok(Arc::new(Self {
            stage: stage.clone(),
            start_up: start_up.into(),
            all: Mutex::default(),
        }))
    }

    pub(super) fn on_page(self: &Arc<Self>) -> OnPage {
        let taps = self.clone();
        Box::new(move |inspector| taps.add(inspector))
    }

    fn add(&self, inspector: Inspected) {
        let mut all = self.all.lock().unwrap();
        let record = Mutex::new(Record::new(&self.stage, &self.start_up));
        let tap = Arc::new(Tap { id: all.len(), inspector, record, arming: Default::default() });
        all.push(tap.clone());
        let listener = tap.clone();
        tap.inspector.hear_console(move |method, params| listener.record().hear(method, params));
        // Awaiting a reply would lose the race with the page. The script's greeting tells who won.
        drop(tap.install(Deadline::after(Duration::ZERO)));
    }

    fn all(&self) -> Vec<Arc<Tap>> {
        self.all.lock().unwrap().clone()
    }

    /// Whether any window has a mock for `command`.
    pub(super) fn may_mock(&self, command: &str) -> bool {
        self.all().iter().any(|tap| tap.record().mocks.find(command).is_some())
    }

    async fn of(&self, page: &Page, deadline: Deadline) -> Result<Arc<Tap>, Error> {
        let id: usize = script::until(page, "tapId", json!(null), deadline).await?;
        let tap = self.all.lock().unwrap().get(id).cloned();
        tap.ok_or_else(|| ErrorKind::Inspector { problem: "it lost this window".into() }.into())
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
                Ok(tap) if tap.record().label.is_some() => {}
                Ok(tap) => tap.catch_up(session, deadline).await?,
                // A window that is closing, or shows an alert, has its inspector's word alone.
                Err(error) if matches!(error.kind(), ErrorKind::Driver(_)) => {}
                Err(error) => return Err(error),
            }
        }
        self.all().iter().try_for_each(|tap| tap.record().check_start_up_mocks())
    }

    fn unused_mock(&self) -> Option<Error> {
        let all = self.all();
        let mocks: Vec<_> = all.iter().flat_map(|tap| tap.record().mocks.ever.clone()).collect();
        let unused = mocks.iter().find(|mock| !mock.was_used())?;
        let called = all.iter().flat_map(|tap| tap.record().calls.commands());
        Some(unused.unused(called.collect()))
    }
}

impl Window {
    /// For mocks and listeners.
    pub(super) async fn tap(&self, deadline: Deadline) -> Result<Arc<Tap>, Error> {
        self.page.require(Capability::TauriIpc)?;
        self.stage.app_of(self).taps.of(&self.page, deadline).await
    }

    /// With all that the page has done so far, even if the window has closed since.
    pub(super) async fn tap_up_to_date(&self, deadline: Deadline) -> Result<Arc<Tap>, Error> {
        let session = &self.page.session;
        let live = match session.app.status() {
            Some(_) => Err(ErrorKind::PageGone.into()),
            None => self.stage.app_of(self).taps.of(&self.page, deadline).await,
        };
        let tap = match live {
            Err(error) if window_is_gone(&error) || matches!(error.kind(), ErrorKind::PageGone) => {
                let mut ours = self.stage.app_of(self).taps.all();
                ours.retain(|tap| match self.page.known.tap.get() {
                    Some(&id) => tap.id == id,
                    None => tap.record().label.as_deref() == Some(self.page.label()),
                });
                // A later window may have taken the label.
                ours.pop().filter(|_| ours.is_empty()).ok_or(error)?
            }
            live => live?,
        };
        tap.catch_up(session, deadline).await?;
        Ok(tap)
    }
}

/// Fails if a test that has otherwise passed left a mock unused, or ran without one.
pub(crate) async fn check(stage: &Stage) -> Result<(), Error> {
    let deadline = Deadline::after(stage.settings.limits.action_timeout.0);
    let apps = stage.apps();
    for app in &apps {
        let session = &app.page.session;
        let waits = |tap: &Arc<Tap>| tap.record().mocks.ever.iter().any(|mock| !mock.was_used());
        let checked = async {
            for tap in app.taps.all().into_iter().filter(waits) {
                tap.catch_up(session, deadline).await?;
            }
            match session.app.status() {
                Some(_) => Ok(()),
                None => app.taps.confirm_mocks(session, deadline).await,
            }
        };
        match deadline.limit("the app does not say whether its mocks were used", checked).await {
            // A crash that the test has met, or an exit, has no more to tell.
            Err(error)
                if !matches!(
                    error.kind(),
                    ErrorKind::AppExited { .. } | ErrorKind::PageCrashed { .. }
                ) =>
            {
                return Err(error);
            }
            _ => {}
        }
    }
    apps.iter().find_map(|app| app.taps.unused_mock()).map_or(Ok(()), Err)
}

/// Brings the journal up to date with what is still on its way, for a failure's message.
pub(crate) async fn keep_last_words(stage: &Stage) {
    let deadline = Deadline::after(LAST_WORDS);
    let last_words = |(app, tap): (App, Arc<Tap>)| async move {
        let _ = tap.catch_up(app.session(), deadline).await;
        tap.record().give_up_on_answers();
    };
    let taps = |app: App| app.taps.all().into_iter().map(move |tap| (app.clone(), tap));
    join_all(stage.apps().into_iter().flat_map(taps).map(last_words)).await;
}
