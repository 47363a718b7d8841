//! Starting the programs of a test's desktop, and telling which of them has died.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use futures_util::future::select_all;

use super::Sandbox;
use crate::desktop::service::{Host, Service};
use crate::error::Error;
use crate::process::Child;
use crate::process::tools::Tool;

/// How long a display server may take to exit once it has dropped its clients.
const TIME_TO_EXIT: Duration = Duration::from_secs(5);

impl Host for Sandbox {
    fn runtime(&self) -> PathBuf {
        self.dirs.runtime()
    }

    fn service(&self, tool: Tool) -> Result<Command, Error> {
        // The first folder has the test's fake programs.
        let real = std::env::split_paths(self.search_path().unwrap_or_default()).skip(1);
        let mut command = Command::new(tool.find(std::env::join_paths(real).ok().as_deref())?);
        let needed = ["PATH", "LANG", "LD_LIBRARY_PATH", "XDG_DATA_DIRS", "FONTCONFIG_FILE"];
        command
            .env_clear()
            .envs(self.env.iter().filter(|(name, _)| needed.iter().any(|needed| name == needed)));
        command
            .env("HOME", self.dirs.runtime())
            .current_dir(self.dirs.runtime())
            .stdin(Stdio::null());
        Ok(command)
    }

    fn start(&self, name: &str, command: Command) -> Result<Child, Error> {
        self.spawn(name, command)
    }

    fn adopt(&self, path: &Path) -> Result<(), Error> {
        self.dirs.adopt(path)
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
