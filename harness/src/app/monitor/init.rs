//! A launch's init scripts and clock, which go into each document with the monitor, and the proof
//! that they were there first.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::PageMonitors;
use crate::app::clock::timeline::Timeline;
use crate::app::page;
use crate::app::window::finding::CHANGING;
use crate::config::file::Engine;
use crate::config::system::System;
use crate::engine::dialog::dialog_is_open;
use crate::engine::init::{InitScripts, as_a_function};
use crate::engine::inspected::Inspected;
use crate::engine::session::{Page, Session, page_is_changing, window_is_gone};
use crate::error::{Error, ErrorKind, excerpt};
use crate::wait::{Deadline, Seen};

const CLOCK: &str = concat!(
    include_str!("../page/clock.js"),
    include_str!("../page/clock-globals.js"),
    include_str!("../page/clock-tasks.js")
);

/// How many bytes the test's scripts may have in all. Every document gets a copy.
const LARGEST: usize = 4 << 20;

pub(in crate::app) struct Init {
    tests: Vec<String>,
    pub clock: Option<Arc<Timeline>>,
    /// A launch's routes must be first too. They are in the monitor, which comes with the scripts.
    has_routes: bool,
}

impl Init {
    pub(in crate::app) fn new(
        tests: &[String],
        clock: Option<Arc<Timeline>>,
        has_routes: bool,
    ) -> Result<Self, Error> {
        if tests.iter().map(String::len).sum::<usize>() > LARGEST {
            let problem = format_args!("the init scripts are over {} MiB", LARGEST >> 20);
            return Err(Error::misuse(problem, ""));
        }
        Ok(Self { tests: tests.into(), clock, has_routes })
    }

    fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.clock.is_none() && !self.has_routes
    }

    /// With the clock as it is now. Where an engine takes them only once, the monitor brings each
    /// document's clock up to date.
    pub(in crate::app) fn scripts(&self) -> InitScripts {
        let start = self.clock.as_ref().map(|it| format!("installClock({});", json!(it.state())));
        let own = start.as_deref().map(|start| (CLOCK, start));
        InitScripts::new(own.or(self.has_routes.then_some(("", ""))), &self.tests)
    }

    /// To `MonitorSettings`, in `page/monitor.js`.
    pub(super) fn add_to(&self, settings: &mut Value, inspector: &Inspected) {
        // Chromium holds every document for us but those that a launch loads again.
        let may_be_missed = !self.is_empty() && !matches!(inspector, Inspected::Chromium(_));
        settings["needs_init"] = may_be_missed.into();
        settings["clock"] = json!(self.clock.as_ref().map(|clock| clock.state()));
    }

    /// One look at a launch's pages, for all of them to have started with the scripts.
    pub(in crate::app) async fn confirm(&self, session: &Arc<Session>) -> Result<Seen<()>, Error> {
        if self.is_empty() {
            return Ok(Seen::Ready(()));
        }
        let engine = session.engine;
        let is_chromium = engine == Engine::Chromium || engine.uses_msedgedriver(System::HOST);
        let mut seen = Seen::Ready(());
        for page in session.pages().await? {
            match self.had_to_reload(&page, is_chromium).await {
                Ok(false) => {}
                Ok(true) => {
                    seen = Seen::Waiting("the page loads again, with the init scripts".into())
                }
                Err(error) if page_is_changing(&error) => seen = Seen::Waiting(CHANGING.into()),
                // The monitor's word counts at the test's end.
                Err(error)
                    if window_is_gone(&error) || (dialog_is_open(&error) && !is_chromium) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(seen)
    }

    /// Chromium starts an app's first pages before anyone can attach.
    async fn had_to_reload(&self, page: &Page, is_chromium: bool) -> Result<bool, Error> {
        if !page::call::<bool>(page, "hasMissedInit", json!(null)).await? {
            return Ok(false);
        }
        // One that does not parse takes the others with it.
        for script in &self.tests {
            let parsed =
                page::attempt::<()>(page, "parse", json!(null), &as_a_function(script)).await;
            if let Some(ErrorKind::Script { message }) = parsed.as_ref().err().map(Error::kind) {
                let problem = format!("the init script {:?} has a {message}", excerpt(script));
                return Err(Error::misuse(problem, ""));
            }
            parsed?;
        }
        if !is_chromium {
            return Err(ErrorKind::InitTooLate { window: page.label().into() }.into());
        }
        page::call::<()>(page, "reloadForInit", json!(null)).await.map(|()| true)
    }
}

impl PageMonitors {
    /// Gives the clock's state to the documents that are yet to come, in every window.
    pub(in crate::app) async fn keep_clock(
        &self,
        session: &Session,
        deadline: Deadline,
    ) -> Result<(), Error> {
        for monitor in self.all().iter().filter(|monitor| !monitor.inspector.has_closed()) {
            drop(monitor.install(Deadline::after(Duration::ZERO)));
        }
        session.keep_init(&self.init.scripts(), deadline).await
    }

    pub(super) fn check_init(&self) -> Result<(), Error> {
        let late = self.all().into_iter().find(|monitor| monitor.record().has_missed_init);
        late.map_or(
            Ok(()),
            |it| Err(ErrorKind::InitTooLate { window: it.record().window() }.into()),
        )
    }
}
