//! What a route answers.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use http::{HeaderName, HeaderValue, Method, StatusCode};
use hyper::body::Bytes;
use serde::Serialize;
use url::Url;

use super::forward::{Changes, NOT_PASSED_ON};
use crate::engine::interception::{Headers, Response};
use crate::error::{Error, IoContext};

/// How many bytes an answer may have. It travels as text, through the inspector.
pub(super) const LARGEST: usize = 16 << 20;

pub(super) const REDIRECTS: [u16; 5] = [301, 302, 303, 307, 308];

/// The answer to some of a page's requests. Give it to [`App::route`](crate::App::route) or
/// [`Launch::route`](crate::Launch::route).
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # async fn example(app: App) -> Result {
/// app.route("https://api.example.com/rates", Route::json(json!({ "EUR": 2 }))).await?;
/// app.route("https://api.example.com/rates", Route::status(503).times(1)).await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use = "a route does nothing until it is given to `route`"]
pub struct Route {
    pub(super) source: Source,
    status: Option<StatusCode>,
    headers: Headers,
    pub(super) changes: Changes,
    pub(super) delay: Duration,
    pub(super) times: Option<usize>,
    /// The first mistake in making it.
    problem: Option<(String, &'static str)>,
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    /// With its content type.
    Body(&'static str, Bytes),
    File(PathBuf),
    Server(Url),
    Abort,
}

impl Route {
    fn new(source: Source) -> Self {
        let (status, headers, changes, delay, times, problem) = Default::default();
        Self { source, status, headers, changes, delay, times, problem }
    }

    fn refused(mut self, problem: impl ToString, fix: &'static str) -> Self {
        self.problem.get_or_insert((problem.to_string(), fix));
        self
    }

    /// Answers with this value as JSON.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.route("**/me", Route::json(json!({ "name": "Ada" }))).await
    /// # }
    /// ```
    pub fn json(value: impl Serialize) -> Self {
        match serde_json::to_vec(&value) {
            Ok(json) => Self::new(Source::Body("application/json", json.into())),
            Err(error) => {
                Self::abort().refused(format_args!("its answer is not JSON: {error}"), "")
            }
        }
    }

    /// Answers with plain text. For another type, set the [`header`](Self::header) `content-type`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.route("**/motd", Route::text("Welcome back")).await
    /// # }
    /// ```
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Source::Body("text/plain; charset=utf-8", text.into().into()))
    }

    /// Answers with this status and no body.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.route("**/sync", Route::status(503)).await
    /// # }
    /// ```
    pub fn status(code: u16) -> Self {
        Self::text("").with_status(code)
    }

    /// Answers with a file of up to 16 MiB, which is read for each request. Its extension decides
    /// the content type. A relative path starts at the test's home.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.route("**/avatar.png", Route::file("Pictures/ada.png")).await
    /// # }
    /// ```
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self::new(Source::File(path.as_ref().into()))
    }

    /// Sends the request to this `http://` address instead, and answers with what comes back. The
    /// page cannot tell, so its policy need not allow that address.
    ///
    /// An address with no path takes the request's, and so does one with no query. Redirects are
    /// followed. The page gets the response once that is whole, so it cannot be an endless stream.
    /// If the server gives no answer, the page's request fails, and the report says why.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.route("https://api.example.com/**", Route::to("http://127.0.0.1:8080")).await
    /// # }
    /// ```
    pub fn to(url: impl AsRef<str>) -> Self {
        match Url::parse(url.as_ref()) {
            Ok(url) if url.scheme() == "http" => Self::new(Source::Server(url)),
            _ => Self::abort().refused(
                format_args!("{:?} is not an address that begins with http://", url.as_ref()),
                "name a server of the test's, as `t.http` starts",
            ),
        }
    }

    /// Fails the request, as a lost connection does.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.route("https://cdn.example.com/**", Route::abort()).await
    /// # }
    /// ```
    pub fn abort() -> Self {
        Self::new(Source::Abort)
    }

    /// Gives the answer this status in place of its own. It cannot be a redirect.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let invalid = Route::json(json!({ "error": "taken" })).with_status(422);
    /// app.route("**/signup", invalid).await
    /// # }
    /// ```
    pub fn with_status(self, code: u16) -> Self {
        match StatusCode::from_u16(code) {
            _ if REDIRECTS.contains(&code) => self.refused(
                "a route cannot redirect",
                "use `Route::to` to answer from another address",
            ),
            Ok(status) if (200..600).contains(&code) => Self { status: Some(status), ..self },
            _ => self.refused(format_args!("the status {code} is not from 200 to 599"), ""),
        }
    }

    /// Gives the answer this header, in place of one that it would have had. The headers that CORS
    /// needs are added unless you set `access-control-allow-origin`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.route("**/sync", Route::status(429).header("retry-after", "30")).await
    /// # }
    /// ```
    pub fn header(mut self, name: &str, value: &str) -> Self {
        match header(name, value) {
            Ok(header) => self.headers.push(header),
            Err(problem) => return self.refused(problem, ""),
        }
        self
    }

    /// With [`to`](Self::to), sends the server this header in place of the page's. An empty value
    /// removes the header. [`App::requests`](crate::App::requests) still lists what the page sent.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let signed_out = Route::to("http://127.0.0.1:8080").request_header("authorization", "");
    /// app.route("**/me", signed_out).await
    /// # }
    /// ```
    pub fn request_header(mut self, name: &str, value: &str) -> Self {
        match header(name, value) {
            Ok((name, _)) if NOT_PASSED_ON.contains(&name.as_str()) => {
                return self.refused(format_args!("the header {name:?} is the connection's"), "");
            }
            Ok(header) => self.changes.headers.push(header),
            Err(problem) => return self.refused(problem, ""),
        }
        self
    }

    /// With [`to`](Self::to), sends the server this method in place of the page's.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.route("**/notes/7", Route::to("http://127.0.0.1:8080").request_method("PUT")).await
    /// # }
    /// ```
    pub fn request_method(mut self, method: &str) -> Self {
        if Method::try_from(method).is_err() {
            return self.refused(format_args!("{method:?} is no method"), "");
        }
        self.changes.method = Some(method.to_uppercase());
        self
    }

    /// With [`to`](Self::to), sends the server this body in place of the page's. The content type
    /// stays the page's.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.route("**/signup", Route::to("http://127.0.0.1:8080").request_body("{}")).await
    /// # }
    /// ```
    pub fn request_body(mut self, body: impl AsRef<[u8]>) -> Self {
        self.changes.body = Some(Bytes::copy_from_slice(body.as_ref()));
        self
    }

    /// Answers only after this much real time, whatever the page's clock says.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let slow = Route::json(json!([])).delay(std::time::Duration::from_secs(2));
    /// app.route("**/search?*", slow).await
    /// # }
    /// ```
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Answers only so many requests in a launch. Later ones go to an earlier route, or on their way.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.route("**/sync", Route::abort().times(2)).await
    /// # }
    /// ```
    pub fn times(self, count: usize) -> Self {
        match count {
            0 => self.refused("`times(0)` would answer nothing", ""),
            _ => Self { times: Some(count), ..self },
        }
    }

    pub(super) fn check(&self, home: &Path) -> Result<(), Error> {
        match (&self.problem, &self.source) {
            (Some((problem, fix)), _) => Err(Error::misuse(problem, fix)),
            (_, Source::Server(_)) => Ok(()),
            _ if self.changes != Changes::default() => {
                Err(Error::misuse("it changes a request that it sends nowhere", "use `Route::to`"))
            }
            (_, Source::Body(_, body)) => check_size(body.len()),
            (_, Source::File(path)) => open(&home.join(path)).map(drop),
            (_, Source::Abort) if self.status.is_some() || !self.headers.is_empty() => {
                Err(Error::misuse("an aborted request has no status or headers", ""))
            }
            _ => Ok(()),
        }
    }

    /// Gives `response` the status and the headers that the test has set.
    pub(super) fn amend(&self, response: &mut Response) {
        response.status = self.status.unwrap_or(response.status);
        response.headers.retain(|(name, _)| self.headers.iter().all(|(own, _)| own != name));
        response.headers.extend(self.headers.iter().cloned());
    }
}

fn header(name: &str, value: &str) -> Result<(String, String), String> {
    match (HeaderName::try_from(name), HeaderValue::try_from(value)) {
        (Ok(name), Ok(_)) if value.is_ascii() => Ok((name.to_string(), value.to_owned())),
        _ => Err(format!("the header {name:?} has a sign that none may have")),
    }
}

fn check_size(bytes: usize) -> Result<(), Error> {
    if bytes <= LARGEST { Ok(()) } else { Err(too_large()) }
}

pub(super) fn too_large() -> Error {
    Error::misuse(format_args!("its answer is over {} MiB", LARGEST >> 20), "")
}

pub(super) fn ok(kind: &str, body: Bytes) -> Response {
    Response { status: StatusCode::OK, headers: vec![("content-type".into(), kind.into())], body }
}

fn open(path: &Path) -> Result<std::fs::File, Error> {
    // First, because to open a pipe would wait for its writer.
    let about = std::fs::metadata(path).could_not("read", path)?;
    if !about.is_file() {
        return Err(Error::misuse(format_args!("{} is not a file", path.display()), ""));
    }
    check_size(about.len().try_into().unwrap_or(usize::MAX))?;
    std::fs::File::open(path).could_not("read", path)
}

pub(super) fn from_file(path: &Path) -> Result<Response, Error> {
    let mut body = Vec::new();
    open(path)?.read_to_end(&mut body).could_not("read", path)?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let kind = match extension.as_str() {
        "avif" | "bmp" | "gif" | "jpeg" | "png" | "webp" => &format!("image/{extension}"),
        "css" | "csv" | "html" => &format!("text/{extension}; charset=utf-8"),
        "json" | "pdf" | "wasm" | "xml" => &format!("application/{extension}"),
        "mp4" | "webm" => &format!("video/{extension}"),
        "ogg" | "wav" => &format!("audio/{extension}"),
        "otf" | "ttf" | "woff" | "woff2" => &format!("font/{extension}"),
        "ico" => "image/x-icon",
        "jpg" => "image/jpeg",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "md" | "txt" => "text/plain; charset=utf-8",
        "mp3" => "audio/mpeg",
        "svg" => "image/svg+xml",
        _ => "application/octet-stream",
    };
    Ok(ok(kind, body.into()))
}
