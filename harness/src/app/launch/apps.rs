//! The apps that one test has launched.

use std::any::Any;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::app::{App, Window};
use crate::artifact::FrozenPair;
use crate::config::system::System;
use crate::context::{Launched, TestContext};
use crate::error::Error;
use crate::sandbox::isolation::{self, Program};

impl Launched for App {
    fn obstacles(&self) -> Vec<String> {
        if self.session().app.status().is_some() {
            return Vec::new();
        }
        let dialogs = self.page.session.dialogs_seen().into_iter().map(|it| it.to_string());
        #[cfg(feature = "devtools")]
        let dialogs = dialogs.chain(crate::app::devtools::targets::pause(self));
        let clock = self.monitors.init.clock.as_ref().filter(|it| !it.state().is_running);
        let paused = "a paused clock, which holds back the page's timers and animation frames";
        dialogs.chain(clock.map(|_| paused.into())).collect()
    }
}

impl TestContext {
    pub(super) fn check_launch(&self, pair: &FrozenPair, command: &Command) -> Result<(), Error> {
        self.check_isolation(Program::App(pair.confinement()), command)?;
        let Some(identifier) = pair.identifier().filter(|_| self.apps().is_empty()) else {
            return Ok(());
        };
        isolation::single_instance::check(System::HOST, identifier, &pair.app().path)
            .inspect_err(|_| self.unequipped.store(true, Ordering::Relaxed))
    }

    pub(super) fn remember(&self, app: &App) {
        self.add_launched(Arc::new(app.clone()));
        app.session().webview_processes();
        let (context, health) = (self.clone(), app.session().health.clone());
        self.io.spawn(async move { context.fail(health.unnoticed_fault().await) });
    }

    /// The apps that this test launched, in order.
    pub(crate) fn apps(&self) -> Vec<App> {
        self.launched()
            .into_iter()
            .filter_map(|app| (&*app as &dyn Any).downcast_ref().cloned())
            .collect()
    }

    pub(in crate::app) fn app_of(&self, window: &Window) -> App {
        let is_its = |app: &App| Arc::ptr_eq(&app.page.session, &window.page.session);
        self.apps().into_iter().find(is_its).expect("a test gets a window only from a launched app")
    }

    /// What went wrong so late that the body has returned without knowing. A successful exit does
    /// not count: whether it came before the body's end or after it is chance.
    pub(crate) async fn last_fault(&self) -> Option<Error> {
        // First, because all else that went wrong follows from it.
        if let Err(died) = self.sandbox.check_services().await {
            return Some(died);
        }
        for app in self.running_apps() {
            app.session().take_pulse().await;
        }
        let apps = self.apps();
        let untold =
            || apps.iter().find_map(|app| app.session().health.untold(|status| !status.success()));
        self.take_fault().or_else(untold)
    }

    /// The apps that this test launched and that have not exited.
    pub(crate) fn running_apps(&self) -> Vec<App> {
        let apps = self.apps();
        apps.iter().filter(|app| app.session().app.status().is_none()).cloned().collect()
    }
}
