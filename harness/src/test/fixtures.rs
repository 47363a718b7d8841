//! What a test can put around its app: ports, fake programs and servers.

use std::panic::Location;

use super::Test;
#[cfg(feature = "http")]
use crate::context::action::Action;
use crate::error::Result;
use crate::fixture::fake_bin::FakeBinBuilder;
#[cfg(feature = "http")]
use crate::fixture::http::{self, proxy::FaultProxy, server::HttpServer};
use crate::os::free_port;
use crate::provider::mock::MockProviderBuilder;

impl Test {
    /// A TCP port that nothing uses, and that is not in `except`. Until this test ends, no other
    /// call is given it, in any test on this machine.
    ///
    /// The port is from 10081 to 32767, below those that Linux hands out by default. It is not held
    /// open, so any program can bind it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let (port, debug_port) = (t.free_port([])?, t.free_port([11434, 27017])?);
    /// let app = t.app().env("REMOTE_PORT", port.to_string()).launch().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn free_port(&self, except: impl IntoIterator<Item = u16>) -> Result<u16> {
        let at = Location::caller();
        Ok(free_port::claim(&except.into_iter().collect())
            .map_err(|error| self.context.hand_over(error, "find a free port", at))?)
    }

    /// Begins to describe a program that comes first on the `PATH` of the app, of the test's
    /// commands and of the test itself. See [`FakeBinBuilder`].
    ///
    /// An app that is already running finds it too, and no shell is involved. A launch or a command
    /// with its own `env("PATH", …)` does not find it; give that
    /// [`FakeBin::path`](crate::FakeBin::path).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test, app: App) -> Result {
    /// let opener = t.fake_bin("xdg-open").install()?;
    /// app.role("link", "Help").click().await?;
    /// let calls = t.eventually(async || opener.calls(), |calls| !calls.is_empty()).await?;
    /// assert_eq!(calls[0].args, ["https://example.com/help"]);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn fake_bin(&self, name: &str) -> FakeBinBuilder {
        FakeBinBuilder::new(&self.context, name, self.real_names.clone())
    }

    /// Begins to script a stand-in for an AI provider's CLI, which cannot have a real one's name.
    /// See [`MockProviderBuilder`].
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// t.mock_provider("parrot").reply("Hello").fail("rate limit reached", 3).install()?;
    /// assert_eq!(t.command("parrot").args(["-p", "Hi"]).success().await?.stdout, "Hello\n");
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn mock_provider(&self, name: &str) -> MockProviderBuilder {
        MockProviderBuilder::new(&self.context, name, self.real_names.clone())
    }

    /// Serves an [`axum`] router on a loopback port. Needs the feature `http`. See [`HttpServer`].
    ///
    /// The router runs on native-e2e's I/O thread: a test that blocks does not stall it, and a
    /// handler must not block. One that panics fails the test. Tauri's own origins are allowed by
    /// CORS, unless a response has an `Access-Control-Allow-Origin` of its own.
    ///
    /// CORS also allows a Chromium shell's `file://`. The app's content security policy must allow
    /// the server, as `connect-src http://127.0.0.1:*` does. There is no TLS, and a request's body
    /// is read whole before it is answered.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// use native_e2e::axum::{Json, Router, routing::get};
    ///
    /// # async fn example(t: &Test) -> Result {
    /// let router = Router::new().route("/agents", get(async || Json(json!(["ada"]))));
    /// let server = t.http(router).await?;
    /// let app = t.app().env("API_URL", server.url("")).launch().await?;
    /// # Ok(()) }
    /// ```
    #[cfg(feature = "http")]
    #[track_caller]
    pub fn http(&self, router: axum::Router) -> Action<HttpServer> {
        let context = self.context.clone();
        self.context.action("serve HTTP", |_| http::router::serve(context, router))
    }

    /// Starts a proxy for the `http://` server at `upstream`, which can delay, drop or hold chosen
    /// responses. Needs the feature `http`. See [`FaultProxy`].
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test, backend: native_e2e::HttpServer) -> Result {
    /// let proxy = t.fault_proxy(backend.url("")).await?;
    /// let app = t.app().env("API_URL", proxy.url("")).launch().await?;
    /// # Ok(()) }
    /// ```
    #[cfg(feature = "http")]
    #[track_caller]
    pub fn fault_proxy(&self, upstream: impl Into<String>) -> Action<FaultProxy> {
        let (Self { context, cleanups, .. }, upstream) = (self.clone(), upstream.into());
        self.context.action("start a fault proxy", |_| async move {
            let proxy = FaultProxy::start(context, &upstream).await?;
            let kept = proxy.clone();
            cleanups.expect(move || kept.unmet());
            Ok(proxy)
        })
    }
}
