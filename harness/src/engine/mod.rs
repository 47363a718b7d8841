//! How each kind of webview is started and reached.

pub(crate) mod health;
mod hold;
pub(crate) mod input;
pub(crate) mod keys;
pub(crate) mod session;
mod webkitgtk;

use std::path::{Path, PathBuf};
use std::process::Command;

use self::session::Session;
use crate::config::Config;
use crate::config::file::Engine;
use crate::error::Error;
use crate::protocol::pages::OnPage;
use crate::sandbox::Sandbox;
use crate::sandbox::tools::{Tool, find_program};
use crate::wait::Deadline;

/// The driver that a launch will use: the one that the person named, or the engine's own.
pub(crate) fn find_driver(config: &Config) -> Result<PathBuf, Error> {
    let Some(named) = &config.vars.webdriver else {
        let Engine::WebKitGtk = config.file.app.engine;
        return Tool::WEBKIT_DRIVER.find(config.vars.ambient("PATH"));
    };
    find_program(named.value.as_os_str(), None, &config.root, "").map_err(|_| {
        Error::misuse(
            format_args!(
                "{} names {}, which is not an executable file",
                named.variable,
                named.value.display()
            ),
            "give the driver's path, or unset the variable",
        )
    })
}

/// An app that has its ports and its environment, and has not been started.
pub(crate) enum Prepared {
    WebKitGtk(webkitgtk::Prepared),
}

pub(crate) fn prepare(engine: Engine, app: Command) -> Result<Prepared, Error> {
    match engine {
        Engine::WebKitGtk => webkitgtk::prepare(app).map(Prepared::WebKitGtk),
    }
}

/// Starts `app` and attaches `driver` to it. `on_page` gets each window's inspector.
pub(crate) async fn launch(
    sandbox: &Sandbox,
    app: Prepared,
    driver: &Path,
    on_page: OnPage,
    deadline: Deadline,
) -> Result<Session, Error> {
    match app {
        Prepared::WebKitGtk(app) => {
            webkitgtk::launch(sandbox, app, driver, on_page, deadline).await
        }
    }
}

/// Starts `driver` with no app, and waits until it listens.
pub(crate) async fn try_driver(
    engine: Engine,
    sandbox: &Sandbox,
    driver: &Path,
    deadline: Deadline,
) -> Result<(), Error> {
    match engine {
        Engine::WebKitGtk => {
            webkitgtk::start_driver(sandbox, driver, None, deadline).await.map(drop)
        }
    }
}
