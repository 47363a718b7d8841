//! Answering a page's requests in the network's place, and listing them.
//!
//! The inspector pauses the requests that it can. The monitor and the preloaded library hold back the
//! others, and ask. Either way [`traffic`] decides.

mod address;
mod cors;
mod forward;
mod own_scheme;
pub(crate) mod requests;
pub(crate) mod route;
pub(super) mod routes;
pub(super) mod traffic;

use self::requests::PageRequest;
use self::route::Route;
use self::routes::Rule;
use super::App;
use super::launch::Launch;
use crate::context::action::Action;
use crate::engine::capability::Capability;
use crate::error::Error;
use crate::matcher::Matcher;

impl App {
    /// Answers the requests for `url` with `route`, in every window and until the app ends. Where
    /// several routes match, the latest answers. A route that no request meets fails the test when
    /// that ends. For a request that the page makes as it starts, see [`Launch::route`].
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.route("https://api.example.com/rates?*", Route::json(json!({ "EUR": 2 }))).await?;
    /// app.role("button", "Convert").click().await?;
    /// app.test_id("total").expect_text("€20").await
    /// # }
    /// ```
    ///
    /// A plain string is a glob for the whole address, with its query. `*` stands for any text
    /// without a slash, `**` for any text, and `{a,b}` for either. `\` makes the next sign a plain
    /// one, as `?` and `[` always are. A glob that begins with `/` is for that path on any origin.
    ///
    /// The page's content security policy still applies, and so does the scope of
    /// `tauri-plugin-http`. CORS needs nothing from you. With a route, the webview caches no response.
    ///
    /// # What a route can answer
    ///
    /// | Request | Engines |
    /// |---|---|
    /// | the top document's `fetch` and `XMLHttpRequest`, on any scheme | all but `firefox` |
    /// | one through `tauri-plugin-http` | all that have Tauri IPC |
    /// | one of an element, a style sheet, a frame or a worker, and a navigation, on any scheme | not `channel` or `embedded` |
    ///
    /// The app's own files are requests too, so `**/*.png` also matches `tauri://localhost/logo.png`.
    /// No route sees a WebSocket, or a request that a service worker or the app's Rust code makes.
    ///
    /// Except on Chromium, a route neither gets nor sets cookies, and a synchronous `XMLHttpRequest`
    /// that it matches throws. Nor can it answer where a real server redirects to, or for the elements
    /// of a page that a service worker controls. The test fails if such a request is seen to get past a
    /// route that matches it. `channel` and `embedded` see only the top document's, over HTTP.
    #[track_caller]
    pub fn route(&self, url: impl Into<Matcher>, route: Route) -> Action<()> {
        let (app, rule) = (self.clone(), Rule::new(url.into(), route));
        self.context.action(format!("route {:?}", rule.url), move |deadline| async move {
            app.page.require(Capability::Routes)?;
            app.monitors.traffic.add(rule)?;
            app.monitors.install_everywhere(app.session(), deadline).await
        })
    }

    /// Removes every route that was given for this very `url`, and fails if none ever was. One that
    /// no request has met still fails the test.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.unroute("**/sync").await?;
    /// app.role("button", "Try again").click().await
    /// # }
    /// ```
    #[track_caller]
    pub fn unroute(&self, url: impl Into<Matcher>) -> Action<()> {
        let (app, url) = (self.clone(), url.into());
        self.context.action(format!("remove the route {url:?}"), move |deadline| async move {
            app.page.require(Capability::Routes)?;
            if !app.monitors.traffic.remove(&url) {
                return Err(Error::misuse(
                    "this app has no such route",
                    "give what `route` was given",
                ));
            }
            app.monitors.install_everywhere(app.session(), deadline).await
        })
    }

    /// The requests that the app's windows have made so far, in order, whether a route answered
    /// them or not. They can still be read after the app has exited.
    ///
    /// Each top document's `fetch` and `XMLHttpRequest` are always listed, and so are the requests
    /// through `tauri-plugin-http`. Those of elements and frames, and redirects, are listed from the
    /// first route on, or with [`offline`](Launch::offline), on the engines that can answer them.
    ///
    /// On Chromium and WebView2, the first page's earliest requests are listed only if the launch has
    /// a route or is offline. This fails once the requests exceed 64 MiB.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let requests = app.requests().await?;
    /// let sync = requests.iter().find(|request| request.url.ends_with("/sync")).unwrap();
    /// assert_eq!((&*sync.method, sync.status), ("POST", Some(200)));
    /// assert_eq!(sync.json::<Value>()?["notes"], 3);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn requests(&self) -> Action<Vec<PageRequest>> {
        let app = self.clone();
        self.context.action("list the requests", move |deadline| async move {
            app.page.require(Capability::Routes)?;
            app.monitors.catch_up_everywhere(app.session(), deadline).await?;
            app.monitors.traffic.list().await
        })
    }
}

impl Launch {
    /// Answers the requests for `url` with `route` from the first one on, also after a relaunch.
    /// Otherwise like [`App::route`].
    ///
    /// If a page starts before the route is in place, the test fails with
    /// [`InitTooLate`](crate::ErrorKind::InitTooLate). Chromium and WebView2 start an app's first
    /// pages before anyone can attach, so there the launch loads those again. What they have sent by
    /// then is not undone, though on Chromium [`offline`](Self::offline) stops it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let latest = Route::json(json!({ "version": "9.0" }));
    /// let app = t.app().route("https://example.com/latest.json", latest).launch().await?;
    /// app.test_id("update").expect_text("9.0").await
    /// # }
    /// ```
    #[track_caller]
    pub fn route(mut self, url: impl Into<Matcher>, route: Route) -> Self {
        self.options.routes.push(Rule::new(url.into(), route));
        self
    }

    /// Fails each request of a page's that no route answers and that would leave the machine, as
    /// `[app] offline = true` does for every launch. The report lists them.
    ///
    /// Requests to `localhost` and to loopback addresses go on. A WebSocket that the top document
    /// opens fails too. What [no route sees](App::route) is not stopped, and `navigator.onLine` does not change.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().offline().launch().await?;
    /// app.test_id("sync").expect_text("No connection").await
    /// # }
    /// ```
    pub fn offline(mut self) -> Self {
        self.options.offline = true;
        self
    }
}
