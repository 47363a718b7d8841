//! A connection to WebKit's inspector or over CDP, whose messages have one shape.

use std::sync::{Arc, OnceLock};

use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio::task::unconstrained;

use super::json;
use super::socket::{End, Socket};
use crate::error::{Error, ErrorKind};
use crate::process::port::OwnedPort;
use crate::wait::Deadline;

/// Takes a command's result or refusal. It is dropped unanswered if its page or session goes.
pub(crate) type Answer = oneshot::Sender<Result<Value, String>>;

/// What a protocol knows of one connection. It does no I/O.
pub(crate) trait Protocol: Send + 'static {
    fn receive(&mut self, message: &str) -> Result<(), End>;

    /// Takes the messages that are ready to send.
    fn outgoing(&mut self) -> Vec<String>;
}

/// `None` hangs up.
type Task<P> = Option<Box<dyn FnOnce(&mut P) + Send>>;

/// It can be used before it has connected, and everything takes effect in the order of the calls.
/// It ends when the server hangs up, or its last clone is dropped.
pub(crate) struct Connection<P> {
    tasks: mpsc::UnboundedSender<Task<P>>,
    end: Arc<OnceLock<End>>,
}

impl<P> Clone for Connection<P> {
    fn clone(&self) -> Self {
        Self { tasks: self.tasks.clone(), end: self.end.clone() }
    }
}

impl<P: Protocol> Connection<P> {
    pub(crate) fn open(port: OwnedPort, path: String, mut protocol: P) -> Self {
        let (tasks, mut inbox) = mpsc::unbounded_channel::<Task<P>>();
        let connection = Self { tasks, end: Arc::default() };
        let end = connection.end.clone();
        // `protocol` is dropped after the end is known, since that wakes whoever waits for a reply.
        tokio::spawn(async move {
            let serve = async {
                let mut socket = Socket::open(port, &path).await?;
                loop {
                    tokio::select! {
                        biased;
                        task = inbox.recv() => match task.flatten() {
                            Some(task) => task(&mut protocol),
                            None => break,
                        },
                        message = socket.receive() => protocol.receive(&message?)?,
                    }
                    socket.send(protocol.outgoing()).await?;
                }
                while let Some(message) = unconstrained(socket.receive()).now_or_never() {
                    protocol.receive(&message?)?;
                }
                Ok(())
            };
            let _ = end.set(serve.await.err().unwrap_or(End::Closed));
        });
        connection
    }

    pub(crate) fn with(&self, task: impl FnOnce(&mut P) + Send + 'static) {
        // After the end, only a command has anyone to tell, and its dropped `Answer` does that.
        let _ = self.tasks.send(Some(Box::new(task)));
    }

    /// Has `send` called with `method`, whether or not the reply is awaited.
    pub(crate) fn command<S: FnOnce(&mut P, String, Answer) + Send + 'static>(
        &self,
        method: &str,
        deadline: Deadline,
        send: S,
    ) -> impl Future<Output = Result<Value, Error>> + use<P, S> {
        let ((answer, reply), end) = (oneshot::channel(), self.end.clone());
        let (method, sent) = (method.to_owned(), method.to_owned());
        self.with(|protocol| send(protocol, sent, answer));
        deadline.limit("the page does not answer the inspector", async move {
            let problem = match (reply.await, end.get()) {
                (Ok(Ok(result)), _) => return Ok(result),
                (Ok(Err(refusal)), _) => format!("it refused {method}: {refusal}"),
                (Err(_), Some(End::Broken(problem))) => problem.clone(),
                (Err(_), _) => return Err(ErrorKind::PageGone.into()),
            };
            Err(ErrorKind::Inspector { problem }.into())
        })
    }

    /// Ends the connection after the events that have arrived.
    pub(crate) fn hang_up(&self) {
        let _ = self.tasks.send(None);
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.end.get().is_some()
    }
}

/// A reply, which has an `id`, or an event.
#[derive(Deserialize)]
pub(crate) struct Incoming {
    pub id: Option<u64>,
    /// Only CDP has sessions.
    #[serde(rename = "sessionId")]
    pub session: Option<String>,
    pub error: Option<Value>,
    #[serde(default)]
    pub result: Value,
    #[serde(default)]
    pub method: String,
    #[serde(default)]
    pub params: Value,
}

pub(crate) fn read(message: &str) -> Result<Incoming, End> {
    json::message(message).map_err(|error| End::Broken(format!("a message is unreadable: {error}")))
}
