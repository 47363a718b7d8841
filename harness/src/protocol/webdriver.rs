//! A WebDriver session, and the commands that several engines share. fantoccini has them all, but
//! with what it brings it is a quarter of a test crate's first build, so only `Window::raw` uses it.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::Method;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::http::Connection;
use crate::error::DriverError;
use crate::sandbox::port::OwnedPort;

pub(crate) type Capabilities = serde_json::Map<String, Value>;

type Answer<T = Value> = Result<T, DriverError>;

/// One session. Its commands go one at a time, and it is never ended: its driver is.
#[derive(Clone)]
pub(crate) struct Client {
    connection: Arc<Mutex<Connection>>,
    pub id: Arc<str>,
}

impl Client {
    /// Also gives the capabilities that the session has.
    pub(crate) async fn open(port: OwnedPort, wanted: &Capabilities) -> Answer<(Self, Value)> {
        let connection = Arc::new(Mutex::new(Connection::to(port)));
        let body = json!({ "capabilities": { "alwaysMatch": wanted, "firstMatch": [{}] } });
        let mut opened = send(&connection, Method::POST, "/session".into(), Some(body)).await?;
        let id = text(&opened["sessionId"])?.into();
        Ok((Self { connection, id }, opened["capabilities"].take()))
    }

    pub(crate) async fn get(&self, path: &str) -> Answer {
        self.send(Method::GET, path, None).await
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> Answer {
        self.send(Method::POST, path, Some(body)).await
    }

    async fn send(&self, method: Method, path: &str, body: Option<Value>) -> Answer {
        send(&self.connection, method, format!("/session/{}/{path}", self.id), body).await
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
