//! The programs that a test's desktop is made of.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Error, ErrorKind};
use crate::process::Child;
use crate::process::tools::Tool;

pub(crate) struct Service {
    /// What a message calls it.
    pub name: &'static str,
    pub process: Child,
}

impl Service {
    pub(crate) async fn died(&self) -> Error {
        let status = self.process.exited().await;
        let output = self.process.last_output();
        ErrorKind::ServiceDied { service: self.name, status, output }.into()
    }

    pub(crate) async fn check(&self) -> Result<(), Error> {
        if self.process.id.is_alive() { Ok(()) } else { Err(self.died().await) }
    }
}

/// What the desktop's programs need from the test that they serve.
pub(crate) trait Host {
    /// The folder for sockets and cookies.
    fn runtime(&self) -> PathBuf;

    /// A command that gets no secrets, and leaves nothing in the test's home.
    fn service(&self, tool: Tool) -> Result<Command, Error>;

    fn start(&self, name: &str, command: Command) -> Result<Child, Error>;

    /// Has a file that must lie elsewhere removed with the test's folders.
    fn adopt(&self, path: &Path) -> Result<(), Error>;
}
