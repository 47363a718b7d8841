//! The running app: launching and ending it, its windows, and the elements in them.

pub(crate) mod clock;
#[cfg(feature = "devtools")]
pub(crate) mod devtools;
pub(crate) mod launch;
pub(crate) mod locator;
pub(crate) mod monitor;
pub(crate) mod native;
pub(crate) mod network;
mod page;
pub(crate) mod screenshot;
pub(crate) mod tauri;
pub(crate) mod window;

use std::ops::Deref;
use std::sync::Arc;

use self::launch::Options;
use self::window::Window;
use crate::engine::session::Session;

/// A running app. It is also its main [`Window`], and has all of that type's methods.
///
/// A test that takes an `App` as a parameter gets one that is freshly launched. The app runs until
/// it is told to quit or the test ends, whether or not this value is dropped.
///
/// If the app panics or exits, or its web process dies, the call that is under way fails with that
/// cause. If there is none, the test does.
///
/// A test can handle the call's error. A crash that no call meets within half a second ends the
/// test. A panic on any thread is recognised by Rust's own message on either output stream, or by
/// `panicked at file:line:col` from the app's own hook. If the hook prints neither, only an exit is
/// noticed.
#[derive(Clone)]
pub struct App {
    main: Window,
    options: Arc<Options>,
    monitors: Arc<monitor::PageMonitors>,
    #[cfg(feature = "devtools")]
    devtools: Arc<devtools::targets::InUse>,
}

impl App {
    /// The app's process id.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(app: App) {
    /// let status = std::fs::read_to_string(format!("/proc/{}/status", app.pid()));
    /// # }
    /// ```
    pub fn pid(&self) -> u32 {
        self.session().app.id.pid
    }

    /// A loopback port that leads to this app's WebDriver server, for your own scripts.
    ///
    /// It refuses web pages, and on Linux other users too.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(app: App) {
    /// let status_url = format!("http://127.0.0.1:{}/status", app.driver_port());
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// On an engine that has no driver.
    #[track_caller]
    pub fn driver_port(&self) -> u16 {
        let _io = self.context.io.enter();
        match self.session().driver().and_then(|driver| driver.public_port()) {
            Ok(port) => port,
            Err(error) => panic!("{error}"),
        }
    }

    /// What the app has printed so far, on both streams. Of a flood, the first and the last MiB.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(app: App) {
    /// assert!(!app.log().contains("WARN"));
    /// # }
    /// ```
    pub fn log(&self) -> String {
        self.session().app.output()
    }

    fn session(&self) -> &Session {
        &self.main.page.session
    }
}

impl Deref for App {
    type Target = Window;

    fn deref(&self) -> &Window {
        &self.main
    }
}

impl std::fmt::Debug for App {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("App").field("pid", &self.pid()).finish_non_exhaustive()
    }
}
