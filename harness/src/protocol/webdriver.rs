//! A WebDriver session of fantoccini's, whose commands can be given up on.

use std::sync::Arc;

use fantoccini::error::{CmdError, NewSessionError};
pub(crate) use fantoccini::wd::Capabilities;
use fantoccini::wd::WebDriverCompatibleCommand;
use futures_util::future::{BoxFuture, FutureExt, Shared};
use http::Method;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use url::{ParseError, Url};

use crate::error::{DriverError, excerpt};

type Answer<T = Value> = Result<T, DriverError>;

/// It is never ended: its driver is.
#[derive(Clone)]
pub(crate) struct Client {
    opened: Shared<BoxFuture<'static, Answer<fantoccini::Client>>>,
    turn: Arc<Mutex<()>>,
}

impl Client {
    /// `open` runs when the session is first needed, and commands wait for it.
    pub(crate) fn new(
        open: impl Future<Output = Answer<fantoccini::Client>> + Send + 'static,
    ) -> Self {
        let open = async {
            let client = open.await?;
            client.persist().await?;
            Ok(client)
        };
        Self { opened: open.boxed().shared(), turn: Arc::default() }
    }

    /// Waits until the session is open.
    pub(crate) async fn opened(&self) -> Answer<fantoccini::Client> {
        self.opened.clone().await
    }

    /// One that the session has, if it is open.
    pub(crate) fn capability(&self, name: &str) -> Option<String> {
        let client = self.opened().now_or_never()?.ok()?;
        Some(client.capabilities()?.get(name)?.as_str()?.to_owned())
    }

    /// A command that is given up on while it waits for its turn is never sent.
    pub(crate) async fn run<T, F>(&self, command: impl FnOnce(fantoccini::Client) -> F) -> Answer<T>
    where
        F: Future<Output = Result<T, CmdError>>,
    {
        let client = self.opened().await?;
        let _turn = self.turn.lock().await;
        // fantoccini sends all that is in its queue, however late. It answers this once that is empty.
        client.session_id().await?;
        Ok(command(client).await?)
    }

    pub(crate) async fn get(&self, path: &'static str) -> Answer {
        self.run(|it| async move { it.issue_cmd(Command(path, None)).await }).await
    }

    pub(crate) async fn post(&self, path: &'static str, body: Value) -> Answer {
        self.run(|it| async move { it.issue_cmd(Command(path, Some(body))).await }).await
    }

    /// Their handles, in the driver's order. On `embedded` those are labels, and fantoccini's own
    /// type would refuse the label `current`.
    pub(crate) async fn windows(&self) -> Answer<Vec<String>> {
        serde_json::from_value(self.get("window/handles").await?).map_err(DriverError::broken)
    }

    pub(crate) async fn switch_to(&self, handle: &str) -> Answer<()> {
        self.post("window", json!({ "handle": handle })).await.map(drop)
    }

    pub(crate) async fn close_window(&self) -> Answer<()> {
        self.run(|it| async move { it.close_window().await }).await
    }

    /// The message of the current window's `alert`, `confirm` or `prompt`.
    pub(crate) async fn dialog(&self) -> Answer<Option<String>> {
        match self.get("alert/text").await {
            Ok(message) => Ok(Some(message.as_str().unwrap_or_default().to_owned())),
            Err(error) if error.code.as_deref() == Some("no such alert") => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// A command as JSON, for what fantoccini's types cannot say, such as a negative coordinate.
#[derive(Debug)]
struct Command(&'static str, Option<Value>);

impl WebDriverCompatibleCommand for Command {
    fn endpoint(&self, base: &Url, session: Option<&str>) -> Result<Url, ParseError> {
        base.join(&format!("session/{}/{}", session.unwrap_or_default(), self.0))
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        let method = if self.1.is_some() { Method::POST } else { Method::GET };
        (method, self.1.as_ref().map(Value::to_string))
    }
}

/// What the gateway says in place of an answer that it could not get.
pub(crate) const UNREACHABLE: &str = "the driver could not be reached: ";

impl From<CmdError> for DriverError {
    fn from(error: CmdError) -> Self {
        let odd = |said| Self::broken(format_args!("what is not WebDriver: {}", excerpt(said)));
        match error {
            CmdError::Standard(error) if error.message.starts_with(UNREACHABLE) => {
                Self::broken(error.message)
            }
            // The gateway has put the code in place of an empty message.
            CmdError::Standard(error) if error.message == error.error() => {
                Self { code: Some(error.message.into()), message: "".into() }
            }
            CmdError::Standard(error) => {
                Self { code: Some(error.error()), message: error.message.into() }
            }
            // All that fantoccini keeps of an error that the standard lacks.
            CmdError::NotW3C(Value::String(code)) => Self { code: Some(code), message: "".into() },
            // chromedriver's answer to any command during which a dialog opens.
            CmdError::NotW3C(Value::Null) => {
                Self { code: Some("unexpected alert open".into()), message: "".into() }
            }
            CmdError::NotW3C(value) => odd(value),
            CmdError::NotJson(text) => odd(text.into()),
            error => Self::broken(error),
        }
    }
}

impl From<NewSessionError> for DriverError {
    fn from(error: NewSessionError) -> Self {
        match error {
            NewSessionError::SessionNotCreated(error) => CmdError::Standard(error).into(),
            NewSessionError::UnexpectedError(error) => error.into(),
            error => Self::broken(error),
        }
    }
}
