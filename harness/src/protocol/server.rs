//! An HTTP server on 127.0.0.1 that answers only those who have its token.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use http::header::{self, HeaderValue};
use http::{HeaderMap, Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use serde::Serialize;
use subtle::ConstantTimeEq;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;

use crate::error::{Error, IoContext};
use crate::process::guard;
use crate::run::files::in_hex;

/// How long a client has for a request's head, and again for its body.
const PATIENCE: Duration = Duration::from_secs(30);

const BACKLOG: u32 = 128;

/// Not `Debug`, so that the token cannot slip into a log.
pub(crate) struct Server {
    listener: TcpListener,
    address: SocketAddr,
    token: String,
    is_for_own_scripts: bool,
}

/// What a server's user decides.
pub(crate) struct Rules {
    /// Whether a page of this origin may call. It then gets CORS headers, and its preflights are
    /// answered. A request with no `Origin` comes from a program, and needs only the token.
    pub origin: Box<dyn Fn(&str) -> bool + Send + Sync>,
    /// In bytes.
    pub largest_body: usize,
}

pub(crate) type Reply = Response<Bytes>;

pub(crate) fn json(status: StatusCode, value: &impl Serialize) -> Reply {
    let mut reply = empty(status);
    *reply.body_mut() = serde_json::to_vec(value).expect("our replies are plain data").into();
    reply.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    reply
}

pub(crate) fn empty(status: StatusCode) -> Reply {
    let mut reply = Reply::default();
    *reply.status_mut() = status;
    reply
}

pub(crate) fn refuse(status: StatusCode, why: &str) -> Reply {
    json(status, &serde_json::json!({ "error": { "kind": "refused", "message": why } }))
}

impl Server {
    /// Requests wait from now on, and are answered once [`Self::serve`] runs.
    pub(crate) fn bind() -> Result<Self, Error> {
        let bind = || {
            let mut random = [0; 32];
            getrandom::fill(&mut random).map_err(std::io::Error::other)?;
            let token = in_hex(random);
            let socket = TcpSocket::new_v4()?;
            socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
            let (address, listener) = (socket.local_addr()?, socket.listen(BACKLOG)?);
            Ok::<_, std::io::Error>(Self { address, listener, token, is_for_own_scripts: false })
        };
        bind().could_not("listen on", "127.0.0.1")
    }

    /// For clients that have no token. Only this user's are served, and they may say `localhost`.
    pub(crate) fn for_own_scripts(self) -> Self {
        Self { is_for_own_scripts: true, ..self }
    }

    pub(crate) fn port(&self) -> u16 {
        self.address.port()
    }

    /// With no `/` at its end.
    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// What follows `Authorization: Bearer`.
    pub(crate) fn token(&self) -> &str {
        &self.token
    }

    /// Gives `answer` each request that passes the guards, side by side. An answer whose client
    /// has left is dropped. Dropping this future closes the port and every connection.
    pub(crate) async fn serve<F>(
        self,
        rules: Rules,
        answer: impl Fn(Request<Bytes>) -> F + Send + Sync + 'static,
    ) -> Infallible
    where
        F: Future<Output = Reply> + Send + 'static,
    {
        let shared = Arc::new((Guard { bearer: format!("Bearer {}", self.token), rules }, answer));
        self.serve_anyone(move |request| {
            let shared = shared.clone();
            async move { shared.0.respond(request, &shared.1).await }
        })
        .await
    }

    /// As [`Self::serve`], but only the Host is checked. The rest is for `answer` to do.
    pub(crate) async fn serve_anyone<F>(
        self,
        answer: impl Fn(Request<Incoming>) -> F + Send + Sync + 'static,
    ) -> Infallible
    where
        F: Future<Output = Reply> + Send + 'static,
    {
        let by_name = self.is_for_own_scripts.then(|| format!("localhost:{}", self.port()));
        let shared = Arc::new((self.address.to_string(), by_name, answer));
        let mut connections = JoinSet::new();
        loop {
            let Ok((socket, peer)) = accept(&self.listener, &mut connections).await else {
                // Out of file descriptors: one comes free when a connection ends.
                let _ = tokio::time::timeout(PATIENCE, connections.join_next()).await;
                tokio::task::yield_now().await;
                continue;
            };
            if self.is_for_own_scripts && !guard::is_same_user(self.address, peer) {
                continue;
            }
            let shared = shared.clone();
            let service = service_fn(move |request: Request<Incoming>| {
                let shared = shared.clone();
                async move {
                    let (host, by_name, answer) = &*shared;
                    // A web page can reach us under a name of its own that resolves to 127.0.0.1.
                    let reply = match only(request.headers(), header::HOST).is_some_and(|it| {
                        it == host || by_name.as_ref().is_some_and(|name| it == name)
                    }) {
                        true => answer(request).await,
                        false => refuse(StatusCode::FORBIDDEN, &format!("the Host must be {host}")),
                    };
                    Ok::<_, Infallible>(reply.map(Full::new))
                }
            });
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
            connections.spawn(http.serve_connection(TokioIo::new(socket), service).with_upgrades());
        }
    }
}

/// The next connection. Meanwhile it clears `connections` of those that have ended.
pub(crate) async fn accept<T: 'static>(
    listener: &TcpListener,
    connections: &mut JoinSet<T>,
) -> std::io::Result<(TcpStream, SocketAddr)> {
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => {
                return accepted.inspect(|(socket, _)| drop(socket.set_nodelay(true)));
            }
        }
    }
}

struct Guard {
    bearer: String,
    rules: Rules,
}

/// A header that is given twice counts as wrong.
pub(crate) fn only(headers: &HeaderMap, name: header::HeaderName) -> Option<&HeaderValue> {
    let mut values = headers.get_all(name).into_iter();
    values.next().filter(|_| values.next().is_none())
}

impl Guard {
    async fn respond<F: Future<Output = Reply>>(
        &self,
        request: Request<Incoming>,
        answer: &impl Fn(Request<Bytes>) -> F,
    ) -> Reply {
        let headers = request.headers();
        if !headers.contains_key(header::ORIGIN) {
            return self.authorize(request, answer).await;
        }
        let allowed = |origin: &&HeaderValue| origin.to_str().is_ok_and(&self.rules.origin);
        let Some(origin) = only(headers, header::ORIGIN).filter(allowed).cloned() else {
            return refuse(StatusCode::FORBIDDEN, "pages of this Origin may not call");
        };
        let mut reply = match *request.method() {
            // A browser sends no token with it.
            Method::OPTIONS => preflight(),
            _ => self.authorize(request, answer).await,
        };
        reply.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        reply.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        reply
    }

    async fn authorize<F: Future<Output = Reply>>(
        &self,
        request: Request<Incoming>,
        answer: &impl Fn(Request<Bytes>) -> F,
    ) -> Reply {
        let given = only(request.headers(), header::AUTHORIZATION);
        if !given.is_some_and(|given| given.as_bytes().ct_eq(self.bearer.as_bytes()).into()) {
            return refuse(StatusCode::UNAUTHORIZED, "the Bearer token is missing or wrong");
        }
        let (head, body) = request.into_parts();
        let largest = self.rules.largest_body;
        let too_large = || {
            refuse(StatusCode::PAYLOAD_TOO_LARGE, &format!("the request is over {largest} bytes"))
        };
        if body.size_hint().lower() > largest as u64 {
            return too_large();
        }
        match tokio::time::timeout(PATIENCE, Limited::new(body, largest).collect()).await {
            Ok(Ok(body)) => answer(Request::from_parts(head, body.to_bytes())).await,
            Ok(Err(error)) if error.is::<LengthLimitError>() => too_large(),
            _ => refuse(StatusCode::BAD_REQUEST, "the request's body did not arrive whole"),
        }
    }
}

fn preflight() -> Reply {
    let mut reply = empty(StatusCode::NO_CONTENT);
    for (name, value) in [
        ("access-control-allow-methods", "GET, POST"),
        ("access-control-allow-headers", "authorization, content-type"),
        ("access-control-allow-private-network", "true"),
        ("access-control-max-age", "600"),
    ] {
        reply.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    reply
}

#[cfg(test)]
#[path = "server_tests.rs"]
mod tests;
