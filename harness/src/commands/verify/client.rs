//! Sends one command to a session's controller.

use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use http::header;
use serde_json::Value;

use crate::error::{Error, Result, note};
use crate::os;
use crate::protocol::http::{client, fetch};
use crate::sandbox::login;
use crate::verify::failure::failure;
use crate::verify::operation::{self, Operation, Request};
use crate::verify::session::{Session, State};
use crate::wait::{Deadline, Seen};

/// For a session to end, or for its controller to say that a command's own time is up.
const GRACE: Duration = Duration::from_secs(30);

/// For a command whose limit only the controller knows.
const LONGEST: Duration = Duration::from_secs(10 * 60);

pub(super) async fn call(path: &Path, mut request: Request) -> Result<Value> {
    if matches!(request.operation, Operation::Stop) {
        return stop(path, request.timeout.unwrap_or(GRACE)).await;
    }
    request.operation.localize()?;
    let body = serde_json::to_vec(&request)?;
    operation::check_size(body.len())?;
    let session = Session::read(path)?;
    if is_open(&session) {
        let allowed = request.timeout.unwrap_or(LONGEST).saturating_add(GRACE);
        match tokio::time::timeout(allowed, post(&session, body)).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) if is_open(&Session::read(path)?) && !error.is::<io::Error>() => {
                return Ok(failure("unavailable", format_args!("{error:#}")));
            }
            Ok(Err(_)) => {}
            Err(_) => return Ok(failure("timeout", "the session's controller does not answer")),
        }
    }
    let session = ended(path, GRACE).await?;
    let why = match session.state {
        State::Idle => "it had no command for too long",
        _ => session.message.as_deref().unwrap_or("it was stopped"),
    };
    let logs = note("logs", session.logs.display());
    Ok(failure("unavailable", format_args!("the session has ended: {why}{logs}")))
}

/// The port of a controller that has gone is anyone's, and must not be told the token.
fn is_open(session: &Session) -> bool {
    session.state == State::Running && session.controller.is_alive()
}

async fn post(session: &Session, body: Vec<u8>) -> Result<Value> {
    let address = session.address().context("the session's url is not a loopback address")?;
    let request = http::Request::post(format!("http://{address}{}", operation::PATH))
        .header(header::AUTHORIZATION, format!("Bearer {}", session.token.as_deref().unwrap_or("")))
        .body(body.into())?;
    // To drop this future closes the socket, which cancels the command.
    let mut answer: Value = match fetch(&client(), request).await {
        Ok(response) => serde_json::from_slice(response.body())?,
        Err(error) if error.kind() == io::ErrorKind::NotConnected => {
            anyhow::bail!("could not reach the controller: {error}")
        }
        Err(cut_short) => return Err(cut_short.into()),
    };
    anyhow::ensure!(answer.is_object(), "what answers at the session's url is no controller");
    answer["ok"] = (answer["ok"] == true).into();
    Ok(answer)
}

/// Waits until the file tells how the session ended, and none of its processes is left.
async fn ended(path: &Path, allowed: Duration) -> Result<Session, Error> {
    let daemon = Session::read(path)?.daemon;
    let look = || async {
        let is_gone = daemon.is_none_or(|daemon| !daemon.is_alive());
        let session = Session::read(path)?;
        Ok(match is_gone && session.state != State::Running {
            true => Seen::Ready(session),
            false => Seen::Waiting("the session is still ending".into()),
        })
    };
    Deadline::after(allowed).poll(look).await
}

/// Returns when the controller has heard, or cannot.
pub(super) async fn ask_to_stop(session: &Session, allowed: Duration) {
    tell(session, Operation::Stop, allowed).await;
}

/// Returns when the steps on disk are all that the session will give.
pub(super) async fn flush(session: &Session) {
    tell(session, Operation::Flush, GRACE).await;
}

async fn tell(session: &Session, operation: Operation, allowed: Duration) {
    let request = Request { operation, window: None, timeout: None };
    if is_open(session) {
        let body = serde_json::to_vec(&request).expect("it is plain data");
        // It may close its port before it has answered.
        let _ = tokio::time::timeout(allowed, post(session, body)).await;
    }
}

async fn stop(path: &Path, allowed: Duration) -> Result<Value> {
    let (session, deadline) = (Session::read(path)?, Deadline::after(allowed));
    ask_to_stop(&session, allowed).await;
    if let Err(error) = ended(path, deadline.remaining()).await {
        // A paused test is not ours to end.
        session.daemon.ok_or(error)?;
        os::kill(session.controller);
        ended(path, GRACE).await?;
    }
    // The answer's JSON would spoil the command's quoting, and a daemon that was killed left none.
    login::remind(&std::env::home_dir().unwrap_or_default());
    Ok(Session::end(path, State::Stopped, None)?.summary(&dunce::canonicalize(path)?))
}
