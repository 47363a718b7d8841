//! The way to the driver for other clients than ours: `raw`'s, and the person's own scripts.
//!
//! Any of their commands may switch to another window or frame, so they pass through us. Switching
//! back before each of ours would not do, since that moves the focus.

use http::{HeaderMap, Method, Request, StatusCode, header};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde_json::Value;

use super::webdriver::{CurrentWindow, WebDriver};
use crate::error::Error;
use crate::process::port::OwnedPort;
use crate::protocol::http::Connection;
use crate::protocol::server::{self, Reply, Server};
use crate::secrets::{Secret, Secrets};

impl WebDriver {
    /// It opens on first use, and closes with the driver.
    pub(crate) fn proxy_port(&self) -> Result<u16, Error> {
        let mut opened = self.proxy.lock().unwrap();
        if let Some(port) = *opened {
            return Ok(port);
        }
        let server = Server::bind()?.for_own_scripts();
        let port = *opened.insert(server.port());
        let (process, driver, current) = (self.process.clone(), self.port, self.current.clone());
        let secrets = process.secrets().clone();
        let answer = move |request| pass_on(request, driver, current.clone(), secrets.clone());
        tokio::spawn(async move {
            tokio::select! {
                biased;
                // Its port is then anyone's.
                _ = process.exited() => {}
                never = server.serve_anyone(answer) => match never {},
            }
        });
        Ok(port)
    }
}

#[cfg(feature = "raw")]
impl super::session::Page {
    /// Another client of the session, which is switched to this window.
    pub(crate) async fn client(&self) -> Result<fantoccini::Client, Error> {
        use crate::error::DriverError;

        let id = self.send(|client| client.id()).await?;
        let url = format!("http://127.0.0.1:{}", self.session.driver()?.proxy_port()?);
        let mut connector = hyper_util::client::legacy::connect::HttpConnector::new();
        connector.set_nodelay(true);
        let joined = fantoccini::Client::with_existing_session(&url, &id, connector).await;
        let client = joined.map_err(DriverError::broken)?;
        // Or it would end the session when it is dropped.
        client.persist().await.map_err(DriverError::broken)?;
        Ok(client)
    }
}

async fn pass_on(
    request: Request<Incoming>,
    driver: OwnedPort,
    current: CurrentWindow,
    secrets: Secrets,
) -> Reply {
    if is_from_a_page(request.headers()) {
        return refusal(StatusCode::FORBIDDEN, "web pages may not use this port");
    }
    // A task, so that it goes on if the client leaves.
    let exchange = tokio::spawn(async move {
        let (head, body) = request.into_parts();
        let json = String::from_utf8(body.collect().await?.to_bytes().into())?;
        let path = head.uri.path_and_query().map_or("/", |path| path.as_str());
        let (mut driver, json) = (Connection::to(driver), Some(json).filter(|it| !it.is_empty()));
        if let Some(password) = password_in(&mut driver, path, json.as_deref()).await {
            secrets.add(Secret::Typed(password));
        }
        // A switch happens at some time between its request and its answer, so both count.
        *current.lock().await = None;
        let answer = driver.exchange(head.method, path, json).await;
        *current.lock().await = None;
        anyhow::Ok(answer?)
    });
    match exchange.await.unwrap_or_else(|error| Err(error.into())) {
        Ok((status, body)) => server::json(status, &()).map(|_| body),
        Err(error) => refusal(StatusCode::BAD_GATEWAY, &error.to_string()),
    }
}

/// What an Element Send Keys command types into a password field. The page may be gone before it is
/// next asked what its fields hold.
async fn password_in(driver: &mut Connection, path: &str, json: Option<&str>) -> Option<String> {
    let element = path.strip_suffix("/value").filter(|it| it.contains("/element/"))?;
    let command: Value = serde_json::from_str(json?).ok()?;
    let is_a_key = |key: char| key.is_control() || ('\u{e000}'..='\u{e05d}').contains(&key);
    let text = command["text"].as_str()?.split(is_a_key).find(|run| !run.is_empty())?;
    let asked = driver.exchange(Method::GET, &format!("{element}/property/type"), None).await;
    let kind: Value = serde_json::from_slice(&asked.ok()?.1).ok()?;
    (kind["value"] == "password").then(|| text.to_owned())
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
