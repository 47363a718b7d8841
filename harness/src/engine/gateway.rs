//! The way to the driver, for our client and for the person's own scripts.
//!
//! Any of their commands may switch to another window or frame, so they pass through here. Switching
//! back before each of ours would not do, since that moves the focus.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};

use http::{HeaderMap, Method, Request, Response, StatusCode, Uri, header};
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::sync::Mutex;

use crate::error::Error;
use crate::process::Child;
use crate::process::port::OwnedPort;
use crate::protocol::http::{self as client, Client, fetch};
use crate::protocol::json;
use crate::protocol::pipe::Pipe;
use crate::protocol::server::{self, Reply, Server};
use crate::protocol::webdriver::UNREACHABLE;
use crate::secrets::Secret;

#[derive(Clone)]
pub(super) struct Gateway {
    process: Child,
    port: OwnedPort,
    client: Client,
    /// The session's current window, if it is known, and no frame has been entered since.
    pub current: Arc<Mutex<Option<String>>>,
}

/// It is fantoccini's connector, so our own client needs no port.
impl tower_service::Service<Uri> for Gateway {
    type Response = Pipe;
    type Error = Infallible;
    type Future = Ready<Result<Pipe, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        let ((near, far), gateway) = (Pipe::pair(), self.clone());
        let service = service_fn(move |request| {
            let reply = gateway.clone().pass_on(request, true);
            async { Ok::<_, Infallible>(reply.await.map(Full::new)) }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(far), service));
        ready(Ok(near))
    }
}

impl Gateway {
    /// Any will do, since the connector does not look at it.
    pub(super) const URL: &str = "http://driver";

    pub(super) fn to(process: Child, port: OwnedPort) -> Self {
        Self { process, port, client: client::client(), current: Arc::default() }
    }

    /// A port for the person's own scripts, which closes with the driver.
    pub(super) fn listen(&self) -> Result<u16, Error> {
        let server = Server::bind()?.for_own_scripts();
        let (port, gateway, process) = (server.port(), self.clone(), self.process.clone());
        tokio::spawn(async move {
            tokio::select! {
                biased;
                // Its port is then anyone's.
                _ = process.exited() => {}
                never = server.serve_anyone(move |it| gateway.clone().pass_on(it, false)) => match never {},
            }
        });
        Ok(port)
    }

    async fn pass_on(self, request: Request<Incoming>, is_our_client: bool) -> Reply {
        if is_from_a_page(request.headers()) {
            return refusal(StatusCode::FORBIDDEN, "web pages may not use this port");
        }
        // A task, so that it goes on if the client leaves.
        let exchange = tokio::spawn(async move {
            let (head, body) = request.into_parts();
            let path = head.uri.path_and_query().map_or("/", |path| path.as_str());
            let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
            if let Some(password) = self.password_in(path, &body).await {
                self.process.secrets().add(Secret::Typed(password));
            }
            // WebKit's driver takes a slash at the end too.
            let name = path.trim_end_matches('/');
            let moves = ["/window", "/frame", "/frame/parent"].iter().any(|it| name.ends_with(it));
            if head.method == Method::GET || !moves {
                return self.send(head.method, path, body).await;
            }
            let mut current = self.current.lock().await;
            *current = None;
            let answer = self.send(head.method, path, body.clone()).await?;
            // Another client may have a session of its own.
            if is_our_client && answer.status().is_success() {
                let command: Value = serde_json::from_slice(&body).unwrap_or_default();
                *current = command["handle"].as_str().map(str::to_owned);
            }
            Ok(answer)
        });
        match exchange.await.unwrap_or_else(|error| Err(error.into())) {
            Ok(answer) => server::json(answer.status(), &()).map(|_| {
                // fantoccini reads neither half of a surrogate pair nor what is not UTF-8.
                let text = json::without_halves(&String::from_utf8_lossy(answer.body()));
                let has_failed = is_our_client && !answer.status().is_success();
                has_failed.then(|| with_a_message(&text)).flatten().unwrap_or(text).into()
            }),
            Err(error) => refusal(StatusCode::BAD_GATEWAY, &format!("{UNREACHABLE}{error}")),
        }
    }

    async fn send(&self, method: Method, path: &str, body: Bytes) -> io::Result<Response<Bytes>> {
        // The port of a driver that has exited is anyone's.
        self.process.status().map_or(Ok(()), |_| Err(io::Error::other("it has exited")))?;
        let request = Request::builder().uri(format!("http://{}{path}", self.port.address));
        let mut request = request.method(method);
        if !body.is_empty() {
            request = request.header(header::CONTENT_TYPE, "application/json; charset=utf-8");
        }
        fetch(&self.client, request.body(body).map_err(io::Error::other)?).await
    }

    /// What an Element Send Keys command types into a password field. The page may be gone before it is
    /// next asked what its fields hold.
    async fn password_in(&self, path: &str, body: &[u8]) -> Option<String> {
        let element = path.strip_suffix("/value").filter(|it| it.contains("/element/"))?;
        let command: Value = serde_json::from_slice(body).ok()?;
        let is_a_key = |key: char| key.is_control() || ('\u{e000}'..='\u{e05d}').contains(&key);
        let text = command["text"].as_str()?.split(is_a_key).find(|run| !run.is_empty())?;
        let asked = self.send(Method::GET, &format!("{element}/property/type"), Bytes::new()).await;
        let kind: Value = serde_json::from_slice(asked.ok()?.body()).ok()?;
        (kind["value"] == "password").then(|| text.to_owned())
    }
}

/// fantoccini prints only an error's message, which WebKit's driver often leaves empty. The code then
/// stands in for it.
fn with_a_message(error: &str) -> Option<String> {
    let mut answer: Value = serde_json::from_str(error).ok()?;
    let code = answer["value"]["error"].clone();
    *answer.pointer_mut("/value/message").filter(|it| **it == "")? = code;
    Some(answer.to_string())
}

/// A page can take none of these off its request. Node's `fetch` sends `Sec-Fetch-Mode` too.
fn is_from_a_page(headers: &HeaderMap) -> bool {
    let signs = [header::ORIGIN.as_str(), header::REFERER.as_str(), "sec-fetch-site"];
    signs.into_iter().any(|name| headers.contains_key(name))
}

/// In WebDriver's form, so that clients show the reason.
fn refusal(status: StatusCode, message: &str) -> Reply {
    let error =
        serde_json::json!({ "error": "unknown error", "message": message, "stacktrace": "" });
    server::json(status, &serde_json::json!({ "value": error }))
}
