//! Serves one session's commands, side by side, until it is stopped or left idle.
//!
//! The server listens on 127.0.0.1. It requires the session's token and its exact `Host`, refuses
//! requests with an `Origin`, and accepts up to 8 MiB.

use std::path::PathBuf;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{Method, StatusCode};
use hyper::body::Bytes;
use tokio::sync::{Notify, watch};

use super::export::Steps;
use super::failure::{OWN_FIELDS, failure};
use super::operation::{LARGEST_REQUEST, PATH};
use super::session::{self, Session, State};
use crate::app::monitor::allowances;
use crate::error::Error;
use crate::os::{self, ProcessId};
use crate::protocol::server::{self, Reply, Rules, Server};
use crate::report::model;
use crate::test::Test;

/// What the two kinds of session differ in.
pub(super) struct Options {
    pub daemon: Option<ProcessId>,
    pub paused_at: Option<String>,
    pub variant: Option<String>,
    /// How an exported test gets its `app`.
    pub launch: Vec<String>,
    pub idle: Duration,
}

pub(super) struct Controller {
    pub test: Test,
    pub path: PathBuf,
    pub steps: Mutex<Steps>,
    /// No number is given twice, so a ref from another page or window finds nothing.
    pub next_ref: AtomicU32,
    pub stop: Notify,
    /// How many commands are under way.
    busy: watch::Sender<usize>,
}

/// Must be called on the I/O thread. The test's clock stands still until this ends or is dropped.
pub(super) async fn serve(
    test: &Test,
    options: Options,
) -> Result<(State, Arc<Controller>), Error> {
    let Options { daemon, paused_at, variant, launch, idle } = options;
    let (context, server) = (&test.context, Server::bind()?);
    let session = Session {
        version: session::VERSION,
        state: State::Running,
        message: None,
        url: server.url(),
        token: Some(server.token().to_owned()),
        controller: os::this_process().id,
        daemon,
        paused_at,
        variant,
        home: context.sandbox.dirs.home.clone(),
        logs: context.sandbox.journal.dir().to_owned(),
        started: model::now(),
    };
    let path = session.create(&context.settings.sessions)?;
    let controller = Arc::new(Controller {
        test: test.clone(),
        steps: Mutex::new(Steps::create(&path, &launch, context.sandbox.journal.secrets())?),
        path,
        next_ref: 1.into(),
        stop: Notify::new(),
        busy: watch::Sender::new(0),
    });

    let rules = Rules { origin: Box::new(|_| false), largest_body: LARGEST_REQUEST };
    let answering = controller.clone();
    let serving =
        std::pin::pin!(server.serve(rules, move |request| answering.clone().respond(request)));
    // Dropped before the server, so that a client that is cut off finds the reason in the file.
    let mut open = Open { controller: &controller, ending: State::Stopped };
    context.host.paused(&controller.path);
    tokio::select! {
        never = serving => match never {},
        () = controller.stop.notified() => {}
        () = controller.left_idle(idle) => open.ending = State::Idle,
    }
    controller.flush().await?;
    Ok((open.ending, controller.clone()))
}

struct Open<'a> {
    controller: &'a Controller,
    ending: State,
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        // Its folder may have been cleaned away, and the port closes all the same.
        let _ = self.controller.allow_errors();
        let _ = Session::end(&self.controller.path, self.ending, None);
        self.controller.test.context.host.resumed();
    }
}

struct Busy<'a>(&'a watch::Sender<usize>);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

impl Controller {
    /// An expression that gives an exported test the password.
    pub(super) fn password(&self, password: &str) -> String {
        self.steps.lock().unwrap().password(password)
    }

    pub(super) fn allow(&self, errors: &[String]) -> Result<(), Error> {
        let mut steps = self.steps.lock().unwrap();
        errors.iter().try_for_each(|error| steps.allow(error))
    }

    /// What the pages have thrown fails no session, and so must not fail its exported test.
    fn allow_errors(&self) -> Result<(), Error> {
        self.allow(&allowances::so_far(&self.test.context))
    }

    pub(super) async fn flush(&self) -> Result<(), Error> {
        allowances::catch_up(&self.test.context).await;
        self.allow_errors()
    }

    async fn left_idle(&self, idle: Duration) {
        let mut busy = self.busy.subscribe();
        loop {
            let is_quiet = tokio::time::timeout(idle, busy.changed()).await.is_err();
            if is_quiet && *busy.borrow() == 0 {
                return;
            }
        }
    }

    async fn respond(self: Arc<Self>, request: http::Request<Bytes>) -> Reply {
        if request.method() != Method::POST || request.uri().path() != PATH {
            let answer = failure("usage", format_args!("commands are posted to {PATH}"));
            return server::json(StatusCode::NOT_FOUND, &answer);
        }
        self.busy.send_modify(|count| *count += 1);
        let _busy = Busy(&self.busy);
        match serde_json::from_slice(request.body()) {
            Ok(request) => {
                let mut answer = self.answer(request).await;
                // In case we are killed. It is no part of the command, whose answer stands.
                let _ = self.allow_errors();
                let _ = self.steps.lock().unwrap().redact();
                self.test.context.sandbox.journal.secrets().hide_in_fields(&mut answer, OWN_FIELDS);
                server::json(StatusCode::OK, &answer)
            }
            Err(error) => {
                let problem = format!("the session's release knows no such command: {error}");
                server::json(StatusCode::BAD_REQUEST, &failure("usage", problem))
            }
        }
    }
}
