//! Requests on a scheme that the app serves itself, in the form that `preload/protocol.rs` describes.

use crate::engine::interception::{Outcome, Request, Response};

pub(super) fn read(question: &str) -> Option<Request> {
    let mut pairs = question.lines().filter_map(|line| line.split_once(' '));
    let (method, url) = pairs.next()?;
    Some(Request {
        method: method.into(),
        url: url.split('#').next()?.into(),
        headers: pairs.map(|(name, value)| (name.to_lowercase(), value.into())).collect(),
        body: matches!(method, "GET" | "HEAD").then(Default::default),
        is_fetch: false,
    })
}

pub(super) fn write(outcome: Outcome) -> Vec<u8> {
    let Outcome::Respond(Response { status, headers, body }) = outcome else { return Vec::new() };
    let lines = String::from_iter(headers.iter().map(|(name, value)| format!("{name} {value}\n")));
    [format!("{}\n{lines}\n", status.as_u16()).as_bytes(), &body].concat()
}
