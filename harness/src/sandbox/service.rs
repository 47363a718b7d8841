//! The programs that a test's desktop is made of, and which of them has died.

use std::time::Duration;

use futures_util::future::select_all;

use super::Sandbox;
use super::process::Child;
use crate::error::{Error, ErrorKind};

/// How long a display server may take to exit once it has dropped its clients.
const TIME_TO_EXIT: Duration = Duration::from_secs(5);

pub(super) struct Service {
    /// What a message calls it.
    pub name: &'static str,
    pub process: Child,
}

impl Service {
    async fn died(&self) -> Error {
        let status = self.process.exited().await;
        let output = self.process.last_output();
        ErrorKind::ServiceDied { service: self.name, status, output }.into()
    }

    pub(super) async fn check(&self) -> Result<(), Error> {
        if self.process.id.is_alive() { Ok(()) } else { Err(self.died().await) }
    }
}

impl Sandbox {
    /// Those that have started. The display server is ahead of the window manager, which needs it.
    fn services(&self) -> Vec<&Service> {
        let display = self.display.get().into_iter().flat_map(|it| [&it.server, &it.manager]);
        display.chain(self.bus.get()).collect()
    }

    /// Fails if a service has died, or is doing so.
    pub(crate) async fn check_services(&self) -> Result<(), Error> {
        // It drops its clients first, and they may well be gone before it is.
        if let Some(display) = self.display.get().filter(|it| !it.desktop.is_connected()) {
            let _ = tokio::time::timeout(TIME_TO_EXIT, display.server.process.exited()).await;
        }
        for service in self.services() {
            service.check().await?;
        }
        Ok(())
    }

    /// Returns once one of the services that have started by now has died.
    pub(crate) async fn service_died(&self) -> Error {
        let deaths: Vec<_> = self.services().into_iter().map(|it| Box::pin(it.died())).collect();
        if deaths.is_empty() {
            return std::future::pending().await;
        }
        let (first, ..) = select_all(deaths).await;
        self.check_services().await.err().unwrap_or(first)
    }
}
