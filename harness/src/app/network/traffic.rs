//! One launch's requests: hearing of them, and deciding what becomes of each.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use hyper::body::Bytes;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::address::{ELSEWHERE, NO_REQUEST};
use super::cors::{allow_origin, is_preflight, preflight};
use super::forward::{Unanswered, forward};
use super::own_scheme;
use super::requests::{Key, PageRequest, RequestLog, line, without_query};
use super::route::{self, Source};
use super::routes::{Routes, Rule};
use crate::app::monitor::reply;
use crate::context::TestContext;
use crate::engine::inspected::Inspected;
use crate::engine::interception::{Headers, NetworkEvent, Outcome, Request, Response};
use crate::error::{EMBEDDED_IS_LATE, Error};
use crate::matcher::{Kind, Matcher, Search, Span, pattern};
use crate::wait::{Deadline, Seen};

static IS_NO_REQUEST: LazyLock<Search> = LazyLock::new(|| compile(NO_REQUEST));
static IS_ELSEWHERE: LazyLock<Search> = LazyLock::new(|| compile(ELSEWHERE));

fn compile(source: &str) -> Search {
    pattern(source).search(Kind::Pattern, Span::Whole).expect("it is ours")
}

/// What `page/requests.js` writes. Bytes are in Base64.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::app) enum Report {
    /// With no `text`, its `Body` follows.
    Made {
        id: String,
        method: String,
        url: String,
        headers: Headers,
        text: Option<String>,
    },
    Body {
        id: String,
        bytes: Option<String>,
    },
    /// The page waits for the [`Outcome`].
    Ask {
        id: String,
        url: String,
    },
    Ended {
        id: String,
        status: Option<u16>,
    },
    /// It was sent before the page knew of a route that matches.
    Escaped(String),
    /// An element has loaded it, on an engine that cannot hold that back.
    Loaded(String),
}

/// Who answers a request.
enum Taker {
    Route(Arc<Rule>),
    Offline,
    Network,
}

impl Taker {
    fn forwards(&self) -> bool {
        matches!(self, Self::Route(rule) if matches!(rule.route.source, Source::Server(_)))
    }
}

pub(in crate::app) struct Traffic {
    context: TestContext,
    is_offline: bool,
    routes: Mutex<Routes>,
    log: Mutex<RequestLog>,
    /// Whether requests may be missing from `log`.
    has_gaps: AtomicBool,
    /// That of a WebKitGTK app's inspector.
    port: OnceLock<u16>,
    takes_own_schemes: AtomicBool,
    /// The addresses of requests that a route matches, and that WebKit has told of but not yet paused.
    unpaused: Mutex<HashMap<Key, String>>,
}

impl Traffic {
    pub(in crate::app) fn new(
        context: &TestContext,
        rules: &[Arc<Rule>],
        is_offline: bool,
    ) -> Result<Arc<Self>, Error> {
        let traffic = Arc::new(Self {
            context: context.clone(),
            is_offline,
            routes: Mutex::default(),
            log: Mutex::default(),
            has_gaps: AtomicBool::new(false),
            port: OnceLock::new(),
            takes_own_schemes: AtomicBool::new(false),
            unpaused: Mutex::default(),
        });
        rules.iter().try_for_each(|rule| traffic.add(rule.clone()).map_err(|it| rule.blame(it)))?;
        Ok(traffic)
    }

    pub(super) fn add(self: &Arc<Self>, rule: Arc<Rule>) -> Result<(), Error> {
        rule.route.check(&self.context.sandbox.dirs.home)?;
        if let Source::Server(url) = &rule.route.source {
            self.check_server(url)?;
        }
        for (name, value) in &rule.route.changes.headers {
            self.context.sandbox.journal.secrets().add_header(name, value);
        }
        self.routes.lock().unwrap().add(rule)?;
        self.take_own_schemes()
    }

    pub(in crate::app) fn reach_own_schemes(self: &Arc<Self>, port: u16) -> Result<(), Error> {
        self.port.get_or_init(|| port);
        if self.routes.lock().unwrap().is_empty() { Ok(()) } else { self.take_own_schemes() }
    }

    fn take_own_schemes(self: &Arc<Self>) -> Result<(), Error> {
        let (Some(guard), Some(&port)) = (&self.context.sandbox.guard, self.port.get()) else {
            return Ok(());
        };
        if self.takes_own_schemes.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        let traffic = self.clone();
        guard.offer_schemes(port, move |question| {
            let (request, traffic) = (own_scheme::read(question)?, traffic.clone());
            let taker = Taker::Route(traffic.routes.lock().unwrap().meet(&request.url)?);
            Some(Box::pin(async move {
                own_scheme::write(traffic.outcome_with_cors(taker, None, request).await)
            }))
        })
    }

    pub(super) fn remove(&self, url: &Matcher) -> bool {
        self.routes.lock().unwrap().remove(url)
    }

    fn check_server(&self, url: &Url) -> Result<(), Error> {
        if self.is_offline && IS_ELSEWHERE.matches(url.as_str()) {
            let origin = url.origin().ascii_serialization();
            return Err(Error::misuse(
                format_args!("the app is offline, and {origin} is not on this machine"),
                "",
            ));
        }
        Ok(())
    }

    /// Whether each request must wait for us. Once it is so, it stays so.
    pub(in crate::app) fn is_routed(&self) -> bool {
        self.is_offline || !self.routes.lock().unwrap().is_empty()
    }

    /// `NetworkSettings`, in `page/requests.js`.
    pub(in crate::app) fn for_page(&self, inspector: &Inspected) -> Value {
        json!({
            "routes": self.routes.lock().unwrap().patterns(), "ignored": NO_REQUEST,
            "offline": self.is_offline.then_some(ELSEWHERE), "paused": inspector.pausable(),
            "pausesAll": matches!(inspector, Inspected::Chromium(_)),
        })
    }

    /// For a document that has run scripts before it got the monitor.
    pub(in crate::app) fn came_late(&self, window: &str) {
        self.has_gaps.store(true, Ordering::Relaxed);
        if let Some(rule) = self.routes.lock().unwrap().any_in_force() {
            let problem = format!("a page in the window {window:?} started before it was in place");
            self.context.fail(rule.blame(Error::unexpected(problem, EMBEDDED_IS_LATE)));
        }
    }

    pub(in crate::app) fn unmet_route(&self) -> Option<Error> {
        let log = self.log.lock().unwrap();
        self.routes.lock().unwrap().unmet(&Vec::from_iter(log.urls()))
    }

    pub(super) async fn list(&self) -> Result<Vec<PageRequest>, Error> {
        if self.has_gaps.load(Ordering::Relaxed) {
            let problem = "a page had started before it was watched, so requests may be missing";
            return Err(Error::unexpected(problem, EMBEDDED_IS_LATE));
        }
        self.bodies_are_read(None).await;
        let all = self.log.lock().unwrap().list()?;
        all.iter().for_each(|it| self.context.sandbox.journal.secrets().add_headers(&it.headers));
        Ok(all)
    }

    async fn bodies_are_read(&self, only: Option<&Key>) {
        let look = || async {
            let is_reading = self.log.lock().unwrap().is_reading(only);
            Ok(if is_reading { Seen::Waiting(String::new()) } else { Seen::Ready(()) })
        };
        // A page reads from its own memory or a file, and takes this long only if its window has gone.
        let deadline = Deadline::after(self.context.settings.limits.action_timeout.0);
        if deadline.poll(look).await.is_err() {
            self.log.lock().unwrap().give_up_reading();
        }
    }

    pub(in crate::app) fn forget_document(&self, window: usize) {
        self.log.lock().unwrap().forget_document(window);
    }

    pub(in crate::app) fn hear_page(
        self: &Arc<Self>,
        window: usize,
        from: &Inspected,
        report: Report,
    ) {
        // The report came through the console, where developer tools can read it too.
        if let Report::Made { headers, .. } = &report {
            for (name, value) in headers {
                self.context.sandbox.journal.secrets().add_header(name, value);
            }
        }
        let mut log = self.log.lock().unwrap();
        match report {
            Report::Made { id, method, url, headers, text } => {
                let is_reading = text.is_none();
                let body = text.map(Into::into);
                let request = Request { method, url, headers, body, is_fetch: true };
                log.made_by_page((window, id), request, is_reading);
            }
            Report::Body { id, bytes } => {
                let body = bytes.and_then(|bytes| BASE64_STANDARD.decode(bytes).ok());
                log.body_was_read(&(window, id), body.map(Into::into));
            }
            Report::Ended { id, status } => log.ended_in_page(&(window, id), status),
            Report::Escaped(url) => {
                let problem = format!(
                    "a new window or origin asked for {} before this was in place there",
                    without_query(&url)
                );
                self.blame(&url, problem, "give it to the launch: `t.app().route(…)`");
            }
            Report::Loaded(url) => self.got_past(&url),
            Report::Ask { id, url } => {
                let key = (window, id);
                let (method, headers) = ("GET".into(), Vec::new());
                let unlisted = Request { method, url, headers, body: None, is_fetch: true };
                let request = log.request(&key).unwrap_or(unlisted);
                let (taker, traffic, page) = (self.taker(&request), self.clone(), from.clone());
                tokio::spawn(async move {
                    let mut answer = for_page(traffic.outcome(taker, Some(&key), request).await);
                    answer["to"] = key.1.into();
                    reply(&traffic.context, &page, answer).await;
                });
            }
        }
    }

    pub(in crate::app) fn hear_inspector(
        self: &Arc<Self>,
        window: usize,
        from: &Inspected,
        event: NetworkEvent,
    ) {
        if matches!(from, Inspected::WebKit(_)) {
            self.watch_for_escape(window, &event);
        }
        match event {
            // The test's developer tools may have asked for these.
            _ if !self.is_routed() => {}
            NetworkEvent::Sent { request, .. } if IS_NO_REQUEST.matches(&request.url) => {}
            NetworkEvent::Sent { request, .. } if is_preflight(&request) => {}
            NetworkEvent::Sent { id, request, redirected_by } => {
                self.log.lock().unwrap().sent((window, id), request, redirected_by);
            }
            NetworkEvent::Answered { id, status } => {
                self.log.lock().unwrap().answered(&(window, id), status);
            }
            NetworkEvent::Paused { request, ticket, .. }
                if is_preflight(&request) && self.would_take(&request.url) =>
            {
                from.release(ticket, Outcome::Respond(preflight(&request)), false);
            }
            NetworkEvent::Paused { id, request, ticket } => match self.taker(&request) {
                Taker::Network => from.release(ticket, Outcome::Pass, false),
                taker => {
                    let (traffic, page) = (self.clone(), from.clone());
                    tokio::spawn(async move {
                        let key = (window, id);
                        if taker.forwards() && matches!(page, Inspected::Chromium(_)) {
                            traffic.until_logged(&page, &key).await;
                        }
                        let known = traffic.log.lock().unwrap().request(&key);
                        let outcome = traffic.outcome_with_cors(taker, Some(&key), request).await;
                        page.release(ticket, outcome, known.is_some_and(|it| it.is_fetch));
                    });
                }
            },
        }
    }

    /// Chromium's own process may pause a request before the page's has told of it. Of a worker's, the
    /// page never does.
    async fn until_logged(&self, page: &Inspected, key: &Key) {
        let look = || async {
            let is_logged = self.log.lock().unwrap().request(key).is_some();
            Ok(if is_logged { Seen::Ready(()) } else { Seen::Waiting(String::new()) })
        };
        let deadline = Deadline::after(self.context.settings.limits.action_timeout.0);
        // A page that waits for this very request cannot catch up.
        tokio::select! {
            biased;
            _ = deadline.poll(look) => {}
            _ = page.catch_up(deadline) => {}
        }
    }

    /// WebKit tells of each request, but some it does not pause.
    fn watch_for_escape(&self, window: usize, event: &NetworkEvent) {
        let mut unpaused = self.unpaused.lock().unwrap();
        let answered = match event {
            NetworkEvent::Sent { id, request: Request { url, .. }, .. } => {
                let is_offered = self.takes_own_schemes.load(Ordering::Relaxed)
                    && !["http:", "https:", "file:"].iter().any(|it| url.starts_with(it));
                let is_wanted = !is_offered
                    && !IS_NO_REQUEST.matches(url)
                    && self.routes.lock().unwrap().would_meet(url);
                // It is known already only if a server has redirected it.
                let earlier = unpaused.remove(&(window, id.clone()));
                unpaused.extend(is_wanted.then(|| ((window, id.clone()), url.clone())));
                earlier
            }
            NetworkEvent::Answered { id, .. } => unpaused.remove(&(window, id.clone())),
            NetworkEvent::Paused { id, .. } => unpaused.remove(&(window, id.clone())).and(None),
        };
        answered.inspect(|url| self.got_past(url));
    }

    /// Another request may have met the route, and the test would then pass on a real answer.
    fn got_past(&self, url: &str) {
        let problem = format!("{} got past it, and had its real answer", without_query(url));
        let fix = "this engine cannot answer that kind of request: see `App::route`, and leave the \
                   address out of the route";
        self.blame(url, problem, fix);
    }

    /// Fails the test, if a route is in force for `url`.
    fn blame(&self, url: &str, problem: String, fix: &'static str) {
        if let Some(rule) = self.routes.lock().unwrap().meet(url) {
            self.context.fail(rule.blame(Error::unexpected(problem, fix)));
        }
    }

    fn would_take(&self, url: &str) -> bool {
        self.routes.lock().unwrap().would_meet(url)
            || (self.is_offline && IS_ELSEWHERE.matches(url))
    }

    /// Decided as the request arrives, so that `times` counts in the page's order.
    fn taker(&self, Request { url, .. }: &Request) -> Taker {
        if IS_NO_REQUEST.matches(url) {
            return Taker::Network;
        }
        match self.routes.lock().unwrap().meet(url) {
            Some(rule) => Taker::Route(rule),
            None if self.is_offline && IS_ELSEWHERE.matches(url) => Taker::Offline,
            None => Taker::Network,
        }
    }

    /// The page cannot tell why, so the report does.
    fn fail(&self, Request { method, url, .. }: &Request, why: &str) -> Outcome {
        self.context.sandbox.journal.note(format!("{} has failed: {why}", line(method, url)));
        Outcome::Fail
    }

    /// For a request whose answer the webview itself will judge.
    async fn outcome_with_cors(
        &self,
        taker: Taker,
        key: Option<&Key>,
        request: Request,
    ) -> Outcome {
        let mut outcome = self.outcome(taker, key, request.clone()).await;
        if let Outcome::Respond(response) = &mut outcome {
            allow_origin(&request, &mut response.headers);
        }
        outcome
    }

    /// WebKit's inspector has a body only as text, and without its files. The page has told it exactly.
    async fn as_it_was_made(&self, key: Option<&Key>, held: &Request) -> Option<Request> {
        self.bodies_are_read(Some(key?)).await;
        let known = self.log.lock().unwrap().request(key?);
        let mut known = known.filter(|known| known.url == held.url && !is_bodiless(known))?;
        // Chromium adds the cookies last.
        known.add_missing(held.headers.clone());
        Some(known)
    }

    async fn outcome(&self, taker: Taker, key: Option<&Key>, request: Request) -> Outcome {
        let rule = match taker {
            Taker::Network => return Outcome::Pass,
            Taker::Offline => return self.fail(&request, "the app is offline"),
            Taker::Route(rule) => rule,
        };
        if !rule.route.delay.is_zero() {
            tokio::time::sleep(rule.route.delay).await;
        }
        let is_head = request.method == "HEAD";
        let response = match &rule.route.source {
            Source::Abort => return Outcome::Fail,
            Source::Body(kind, body) => Ok(route::ok(kind, body.clone())),
            Source::File(path) => route::from_file(&self.context.sandbox.dirs.home.join(path)),
            Source::Server(server) => {
                let known = self.as_it_was_made(key, &request).await;
                let mut sent = known.unwrap_or_else(|| request.clone());
                rule.route.changes.apply(&mut sent);
                match forward(sent, server, |url| self.check_server(url)).await {
                    Ok(Err(Unanswered(why))) => return self.fail(&request, &why),
                    Ok(Ok(response)) => Ok(response),
                    Err(error) => Err(error),
                }
            }
        };
        match response {
            Ok(mut response) => {
                rule.route.amend(&mut response);
                if is_head || [204, 205, 304].contains(&response.status.as_u16()) {
                    response.body = Bytes::new();
                }
                Outcome::Respond(response)
            }
            Err(error) => {
                self.context.fail(rule.blame(error));
                Outcome::Fail
            }
        }
    }
}

fn is_bodiless(request: &Request) -> bool {
    request.body.as_ref().is_some_and(Bytes::is_empty)
}

/// `RouteOutcome`, in `page/requests.js`.
fn for_page(outcome: Outcome) -> Value {
    match outcome {
        Outcome::Pass => json!({ "pass": true }),
        Outcome::Fail => json!({}),
        Outcome::Respond(Response { status, headers, body }) => json!({
            "response": {
                "status": status.as_u16(), "headers": headers, "body": BASE64_STANDARD.encode(body),
                "statusText": status.canonical_reason().unwrap_or_default(),
            },
        }),
    }
}
