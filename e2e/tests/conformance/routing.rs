//! Routes, and the list of a page's requests.

/// A module's `cases`, with each as a step on a new page.
macro_rules! routing_cases {
    ($($case:ident),* $(,)?) => {
        pub async fn cases(lab: &Lab<'_>) -> Result {
            $(
                lab.t.step(stringify!($case));
                lab.show("").await?;
                $case(lab).await?;
            )*
            Ok(())
        }
    };
}

mod answers;
mod elements;
mod forwarding;
mod listing;
mod passing;

use std::collections::HashMap;
use std::ops::Deref;

use native_e2e::axum::Router;
use native_e2e::axum::body::Bytes;
use native_e2e::axum::extract::{DefaultBodyLimit, Query};
use native_e2e::axum::http::{HeaderMap, Method, StatusCode};
use native_e2e::axum::response::{AppendHeaders, IntoResponse, Response};
use native_e2e::prelude::*;
use native_e2e::{HttpRequest, HttpServer, PageRequest};

use crate::Pages;
use crate::support::assert_refused;
use crate::table::Cell;

/// `ask` and `xhr` give a response's status and text, or how the request has failed. `load` adds an
/// element, and gives it once it has loaded.
const HELPERS: &str = r#"
    ask = (url, init) => fetch(url, init).then(async (it) => `${it.status} ${await it.text()}`, (error) => error.name);
    send = (url, { method = 'GET', body, headers = {}, ...rest } = {}, prepare = () => {}) => new Promise((done) => {
        const request = new XMLHttpRequest();
        prepare(request);
        request.open(method, url);
        Object.entries(headers).forEach((header) => request.setRequestHeader(...header));
        Object.assign(request, rest).send(body);
        for (const end of ['load', 'error', 'abort', 'timeout']) {
            request.addEventListener(end, () => (request.end = end));
        }
        request.addEventListener('loadend', () => done(request));
    });
    xhr = (url, init) => send(url, init).then((it) => (it.end === 'load' ? `${it.status} ${it.response}` : it.end));
    load = (tag, members) => new Promise((done) => {
        const element = Object.assign(document.createElement(tag), members);
        [element.onload, element.onerror] = [() => done(element), () => done(null)];
        document.body.append(element);
    });"#;

/// An app on a page of ours, and a server of another origin.
pub struct Lab<'a> {
    t: &'a Test,
    pages: Pages,
    server: HttpServer,
}

impl Deref for Lab<'_> {
    type Target = App;

    fn deref(&self) -> &App {
        &self.pages.app
    }
}

impl Lab<'_> {
    /// Goes to a page with this body, whose scripts have the helpers, and the server's origin as `api`.
    async fn show(&self, body: &str) -> Result {
        let api = self.server.url("");
        self.pages.show(&format!("<script>api = {api:?}; {HELPERS}</script>{body}")).await.map(drop)
    }

    /// Checks the value of an expression, which may use `await`.
    async fn gives(&self, script: &str, expected: impl Into<Value>) -> Result {
        let found: Value = self.eval(&format!("(async () => ({script}))()")).await?;
        assert_eq!(found, expected.into(), "{script}");
        Ok(())
    }

    /// What has reached the server at this path.
    fn served(&self, path: &str) -> Vec<HttpRequest> {
        self.server.requests().into_iter().filter(|request| request.path == path).collect()
    }

    /// The listed requests whose addresses have this part.
    async fn listed(&self, part: &str) -> Result<Vec<PageRequest>> {
        Ok(self.requests().await?.into_iter().filter(|it| it.url.contains(part)).collect())
    }

    async fn wait_until_listed(&self, part: &str) -> Result {
        self.t.eventually(|| self.listed(part), |all| !all.is_empty()).await.map(drop)
    }

    fn has(&self, row: &'static str) -> bool {
        Cell::at(row, self.pages.engine).yes
    }

    fn is_chromium(&self) -> bool {
        self.pages.engine == "chromium"
    }
}

/// Answers any origin with the request's method and body. The query gives the `status` and headers.
async fn echo(
    method: Method,
    headers: HeaderMap,
    Query(mut wanted): Query<HashMap<String, String>>,
    body: Bytes,
) -> Response {
    let mut allowed = vec![("access-control-allow-credentials".to_owned(), "true".to_owned())];
    for (asked, name) in [
        ("origin", "origin"),
        ("access-control-request-method", "methods"),
        ("access-control-request-headers", "headers"),
    ] {
        let value = headers.get(asked).map(|value| value.to_str().unwrap().to_owned());
        allowed.extend(value.map(|value| (format!("access-control-allow-{name}"), value)));
    }
    // After some redirects, WebKit names no origin.
    if !headers.contains_key("origin") {
        allowed.push(("access-control-allow-origin".into(), "*".into()));
    }
    if headers.contains_key("access-control-request-method") {
        return AppendHeaders(allowed).into_response();
    }
    let status = wanted.remove("status").map_or(StatusCode::OK, |code| code.parse().unwrap());
    let text = wanted.remove("text");
    let body =
        text.map_or_else(|| [b"real ", method.as_str().as_bytes(), &body].concat(), Into::into);
    let mut response =
        (status, AppendHeaders(allowed), AppendHeaders(wanted), body).into_response();
    // The last of two types would be the body's own.
    let kind = response.headers().get_all("content-type").iter().next_back().unwrap().clone();
    response.headers_mut().insert("content-type", kind);
    response
}

async fn serve(t: &Test) -> Result<HttpServer> {
    t.http(Router::new().fallback(echo).layer(DefaultBodyLimit::disable())).await
}

/// Offline where the engine can be, so that a name under `.test` is never looked up.
pub async fn everything(t: &Test, engine: &'static str) -> Result {
    let server = serve(t).await?;
    let launch = crate::launcher(t, engine).await?.route("/first", Route::text("early"));
    let cell = Cell::at("routes", engine);
    if !cell.yes {
        return cell.judge(launch.launch().await).map(drop);
    }
    let launch = if Cell::at("offline", engine).yes { launch.offline() } else { launch };
    // An init script would have the first page loaded again by itself.
    let launch = match engine {
        "chromium" => launch.route("file:///**/style.css", Route::text("").times(1)),
        _ => launch.init_script(format!(
            "if (window === top && location.pathname.endsWith('index.html')) fetch({:?})",
            server.url("/first")
        )),
    };
    let lab = Lab { t, server, pages: Pages::of(t, engine, launch).await? };

    t.step("a document's first request is answered");
    lab.show("<script>first = ask(`${api}/first`)</script>").await?;
    lab.gives("first", "200 early").await?;
    let expected = if lab.is_chromium() { 1 } else { 2 };
    assert_eq!([lab.listed("/first").await?.len(), lab.server.requests().len()], [expected, 0]);

    answers::cases(&lab).await?;
    passing::cases(&lab).await?;
    forwarding::cases(&lab).await?;
    listing::cases(&lab).await?;
    // The engines that can stop every request are those that can answer an element's.
    if lab.has("offline") {
        elements::cases(&lab).await
    } else {
        elements::are_not_seen(&lab).await
    }
}

pub async fn routes_row(t: &Test, app: &mut App, cell: Cell) -> Result {
    let server = serve(t).await?;
    cell.judge(app.route(server.url("/row"), Route::status(201)).await)?;
    if cell.judge(app.requests().await)?.is_none() {
        return Ok(());
    }
    app.label("Name").fill(&server.url("/row")).await?;
    app.role("button", "Fetch").click().await?;
    let is_answered = |it: &PageRequest| it.url.ends_with("/row") && it.status == Some(201);
    t.eventually(|| app.requests(), |all| all.iter().any(is_answered)).await?;
    assert!(server.requests().is_empty());
    Ok(())
}

pub async fn offline_row(t: &Test, app: &mut App, cell: Cell) -> Result {
    let mut launch = crate::launcher(t, cell.engine).await?.offline();
    if cell.yes && Cell::at("Tauri IPC", cell.engine).yes {
        let sheet = Route::text("#red { width: 11px }").header("content-type", "text/css");
        launch = launch.route("**/engines/style.css", sheet.times(1));
    }
    if cell.yes {
        app.quit().await?;
    }
    let Some(offline) = cell.judge(launch.launch().await)? else { return Ok(()) };
    *app = offline;
    if Cell::at("Tauri IPC", cell.engine).yes {
        let width = "document.querySelector('#red').offsetWidth";
        assert_eq!(app.eval::<u32>(width).await?, 11);
        elements::on_the_apps_own_scheme(app).await?;
    }
    let elsewhere = app.route("**/rates", Route::to("http://api.shop.test")).await;
    assert_refused(elsewhere, &["offline", "http://api.shop.test is not on this machine"]);
    Ok(())
}
