//! Serves the terminal page, and lets in the WebSockets that have its origin and its token.

use std::sync::Arc;

use http::header::{self, HeaderValue};
use http::{Request, StatusCode};
use hyper::body::{Bytes, Incoming};
use serde_json::json;
use subtle::ConstantTimeEq;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use super::packages::Packages;
use super::socket::{self, Shells};
use crate::error::Error;
use crate::protocol::server::{self, Reply, Server, only, refuse};

const FILES: [(&str, &str); 8] = [
    ("/index.html", include_str!("page/index.html")),
    ("/style.css", include_str!("page/style.css")),
    ("/main.js", include_str!("page/main.js")),
    ("/cores.js", include_str!("page/cores.js")),
    ("/load.js", include_str!("page/load.js")),
    ("/meter.js", include_str!("page/meter.js")),
    ("/samples.js", include_str!("page/samples.js")),
    ("/shell.js", include_str!("page/shell.js")),
];

/// Not `Debug`, so that the token cannot slip into a log.
pub(in crate::terminal) struct Site {
    /// Also the one origin that may open a shell.
    pub url: String,
    pub token: String,
    packages: Packages,
    shells: Shells,
}

impl Site {
    /// It serves until this process ends.
    pub(in crate::terminal) async fn start(
        packages: Packages,
        shells: Shells,
    ) -> Result<Arc<Self>, Error> {
        let server = Server::bind()?;
        let site =
            Arc::new(Self { url: server.url(), token: server.token().into(), packages, shells });
        let own = site.clone();
        tokio::spawn(server.serve_anyone(move |request| std::future::ready(own.answer(request))));
        Ok(site)
    }

    fn answer(&self, request: Request<Incoming>) -> Reply {
        let mut reply = match request.uri().path() {
            "/shell" => return self.open_shell(request),
            "/about" => {
                let given =
                    only(request.headers(), header::AUTHORIZATION).map(HeaderValue::as_bytes);
                self.refuse_token(given.and_then(|it| it.strip_prefix(b"Bearer ")))
                    .unwrap_or_else(|| self.about())
            }
            "/" => self.file("/index.html"),
            path => self.file(path),
        };
        for (name, value) in [
            ("cache-control", "no-store"),
            ("x-frame-options", "DENY"),
            // With these two, a browser's clock counts in microseconds and not in milliseconds.
            ("cross-origin-opener-policy", "same-origin"),
            ("cross-origin-embedder-policy", "require-corp"),
        ] {
            reply.headers_mut().insert(name, HeaderValue::from_static(value));
        }
        reply
    }

    /// These are the same for everyone, and need no token.
    fn file(&self, path: &str) -> Reply {
        let kind = match path.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css",
            Some("js" | "mjs") => "text/javascript",
            Some("wasm") => "application/wasm",
            _ => return server::empty(StatusCode::NOT_FOUND),
        };
        let ours = FILES.iter().find(|(name, _)| *name == path).map(|(_, text)| Bytes::from(*text));
        let installed = || {
            Some(std::fs::read(self.packages.file(path.strip_prefix("/modules/")?)?).ok()?.into())
        };
        let Some(body) = ours.or_else(installed) else {
            return server::empty(StatusCode::NOT_FOUND);
        };
        let mut reply = Reply::new(body);
        reply.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
        reply
    }

    fn about(&self) -> Reply {
        let about = json!({
            "native_e2e": env!("CARGO_PKG_VERSION"),
            "system": std::env::consts::OS,
            "arch": std::env::consts::ARCH,
            "shell": socket::SHELL,
            "packages": self.packages.versions(),
        });
        server::json(StatusCode::OK, &about)
    }

    fn refuse_token(&self, given: Option<&[u8]>) -> Option<Reply> {
        let is_right = given.is_some_and(|given| given.ct_eq(self.token.as_bytes()).into());
        (!is_right).then(|| refuse(StatusCode::UNAUTHORIZED, "the token is missing or wrong"))
    }

    fn open_shell(&self, request: Request<Incoming>) -> Reply {
        if only(request.headers(), header::ORIGIN).is_none_or(|origin| origin != &self.url) {
            return refuse(StatusCode::FORBIDDEN, &format!("the Origin must be {}", self.url));
        }
        // A page cannot give a WebSocket a header.
        let given = request.uri().query().and_then(|query| query.strip_prefix("token="));
        if let Some(refusal) = self.refuse_token(given.map(str::as_bytes)) {
            return refusal;
        }
        match create_response_with_body(&request, Bytes::new) {
            Ok(reply) => {
                tokio::spawn(self.shells.clone().serve(hyper::upgrade::on(request)));
                reply
            }
            Err(error) => refuse(StatusCode::BAD_REQUEST, &error.to_string()),
        }
    }
}
