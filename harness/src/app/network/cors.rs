//! What a webview needs to hear before it gives a page the answer from another origin.

use http::StatusCode;
use hyper::body::Bytes;

use crate::engine::interception::{Headers, Request, Response};

pub(super) fn is_preflight(request: &Request) -> bool {
    request.method == "OPTIONS" && request.header("access-control-request-method").is_some()
}

/// Allows all that was asked for. It is not remembered, since the route may be gone the next time.
pub(super) fn preflight(request: &Request) -> Response {
    let mut headers = vec![("access-control-max-age".into(), "0".into())];
    for (asked, allowed) in [("method", "methods"), ("headers", "headers")] {
        let value = request.header(&format!("access-control-request-{asked}"));
        headers.extend(value.map(|it| (format!("access-control-allow-{allowed}"), it.into())));
    }
    allow_origin(request, &mut headers);
    Response { status: StatusCode::NO_CONTENT, headers, body: Bytes::new() }
}

pub(super) fn allow_origin(request: &Request, headers: &mut Headers) {
    let Some(origin) = request.header("origin") else { return };
    if headers.iter().any(|(name, _)| name == "access-control-allow-origin") {
        return;
    }
    // With credentials, a star would be taken for a name.
    let names = Vec::from_iter(headers.iter().map(|(name, _)| name.as_str())).join(", ");
    let allowed =
        [("allow-origin", origin), ("allow-credentials", "true"), ("expose-headers", &names)];
    headers.extend(allowed.map(|(name, value)| (format!("access-control-{name}"), value.into())));
}
