//! A WebDriver session, and the commands that several engines share. fantoccini has them all, but
//! with what it brings it is a quarter of a test crate's first build, so only `Window::raw` uses it.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use futures_util::future::{BoxFuture, FutureExt, Shared};
use http::Method;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::http::Connection;
use crate::error::DriverError;
use crate::process::port::OwnedPort;

pub(crate) type Capabilities = serde_json::Map<String, Value>;

type Answer<T = Value> = Result<T, DriverError>;

/// One session. Its commands go one at a time, and it is never ended: its driver is.
#[derive(Clone)]
pub(crate) struct Client {
    connection: Arc<Mutex<Connection>>,
    /// The driver's answer to the request for the session.
    opened: Shared<BoxFuture<'static, Arc<Answer>>>,
}

impl Client {
    /// The session is asked for when it is first needed, and commands wait for it.
    pub(crate) fn new(port: OwnedPort, wanted: &Capabilities) -> Self {
        let connection = Arc::new(Mutex::new(Connection::to(port)));
        let body = json!({ "capabilities": { "alwaysMatch": wanted, "firstMatch": [{}] } });
        let first = connection.clone();
        let open = async move { send(&first, Method::POST, "/session".into(), Some(body)).await };
        Self { connection, opened: open.map(Arc::new).boxed().shared() }
    }

    /// Waits until the session is open.
    pub(crate) async fn id(&self) -> Answer<String> {
        match &*self.opened.clone().await {
            Ok(opened) => text(&opened["sessionId"]),
            Err(DriverError { code, message }) => {
                Err(DriverError { code: code.clone(), message: message.clone() })
            }
        }
    }

    /// One that the session has, if it is open.
    pub(crate) fn capability(&self, name: &str) -> Option<String> {
        let opened = self.opened.clone().now_or_never()?;
        Some(opened.as_ref().as_ref().ok()?["capabilities"][name].as_str()?.to_owned())
    }

    /// The same session, on a connection that no command of this one's holds up.
    pub(crate) fn beside(&self, port: OwnedPort) -> Self {
        Self { connection: Arc::new(Mutex::new(Connection::to(port))), opened: self.opened.clone() }
    }

    pub(crate) async fn get(&self, path: &str) -> Answer {
        self.send(Method::GET, path, None).await
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> Answer {
        self.send(Method::POST, path, Some(body)).await
    }

    async fn send(&self, method: Method, path: &str, body: Option<Value>) -> Answer {
        send(&self.connection, method, format!("/session/{}/{path}", self.id().await?), body).await
    }

    /// Their handles, in the driver's order.
    pub(crate) async fn windows(&self) -> Answer<Vec<String>> {
        let handles = self.get("window/handles").await?;
        handles.as_array().ok_or_else(|| odd(&handles))?.iter().map(text).collect()
    }

    pub(crate) async fn window(&self) -> Answer<String> {
        text(&self.get("window").await?)
    }

    pub(crate) async fn switch_to(&self, handle: &str) -> Answer<()> {
        self.post("window", json!({ "handle": handle })).await.map(drop)
    }

    pub(crate) async fn close_window(&self) -> Answer<()> {
        self.send(Method::DELETE, "window", None).await.map(drop)
    }

    pub(crate) async fn url(&self) -> Answer<String> {
        let url = text(&self.get("url").await?)?;
        // WebKit's answer for a window that has loaded nothing.
        Ok(if url.is_empty() { "about:blank".into() } else { url })
    }

    /// The message of the current window's `alert`, `confirm` or `prompt`.
    pub(crate) async fn dialog(&self) -> Answer<Option<String>> {
        match self.get("alert/text").await {
            Ok(message) => Ok(Some(message.as_str().unwrap_or_default().to_owned())),
            Err(error) if error.code.as_deref() == Some("no such alert") => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// `false` if the dialog takes no text.
    pub(crate) async fn fill_dialog(&self, text: &str) -> Answer<bool> {
        match self.post("alert/text", json!({ "text": text })).await {
            Err(error) if error.code.as_deref() == Some("element not interactable") => Ok(false),
            filled => filled.map(|_| true),
        }
    }

    pub(crate) async fn close_dialog(&self, accept: bool) -> Answer<()> {
        self.post(if accept { "alert/accept" } else { "alert/dismiss" }, json!({})).await.map(drop)
    }

    /// As a PNG.
    pub(crate) async fn screenshot(&self) -> Answer<Vec<u8>> {
        let picture = self.get("screenshot").await?;
        let encoded = picture.as_str().ok_or_else(|| odd(&picture))?;
        BASE64_STANDARD.decode(encoded).map_err(DriverError::broken)
    }
}

async fn send(
    connection: &Arc<Mutex<Connection>>,
    method: Method,
    path: String,
    body: Option<Value>,
) -> Answer {
    let body = body.map(|body| body.to_string());
    let mut connection = connection.clone().lock_owned().await;
    // In a task, so that a command that is given up on still holds back the next until it has
    // ended. One that is given up on while it waits for its turn is never sent.
    let exchange = async move { connection.exchange(method, &path, body).await };
    let ended = tokio::spawn(exchange).await.map_err(DriverError::broken)?;
    let (status, bytes) = ended.map_err(DriverError::broken)?;
    read(status.is_success(), &String::from_utf8_lossy(&bytes))
}

fn read(succeeded: bool, body: &str) -> Answer {
    let mut whole: Value = super::json::parse(body).map_err(|_| odd(&body.into()))?;
    let Some(value) = whole.get_mut("value").map(Value::take) else { return Err(odd(&whole)) };
    match (value["error"].as_str(), value["message"].as_str()) {
        _ if succeeded => Ok(value),
        (Some(code), Some(message)) => {
            Err(DriverError { code: Some(code.into()), message: message.into() })
        }
        _ => Err(odd(&value)),
    }
}

fn text(value: &Value) -> Answer<String> {
    value.as_str().map(str::to_owned).ok_or_else(|| odd(value))
}

fn odd(value: &Value) -> DriverError {
    let said = crate::error::excerpt(value);
    DriverError::broken(format_args!("what is not WebDriver: {said}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_status_tells_a_refusal_from_a_value_that_looks_like_one() {
        let body = r#"{"value":{"error":"no such window","message":"it closed"}}"#;
        assert_eq!(read(true, body).unwrap()["error"], "no such window");
        let refusal = read(false, body).unwrap_err();
        assert_eq!(refusal.code.as_deref(), Some("no such window"));
        assert_eq!(refusal.to_string(), "no such window: it closed");
    }

    #[test]
    fn an_answer_that_is_not_webdriver_is_quoted() {
        for (succeeded, body) in
            [(true, "<p>teapot"), (true, r#"["teapot"]"#), (false, r#"{"value":"teapot"}"#)]
        {
            let error = read(succeeded, body).unwrap_err();
            assert!(error.code.is_none() && error.message.contains("teapot"), "{error}");
        }
    }
}
