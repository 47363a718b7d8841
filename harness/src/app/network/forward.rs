//! `Route::to`. We ask the server ourselves, so that no webview's rules about origins come between.

use http::StatusCode;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Bytes;
use url::Url;

use super::route::{LARGEST, REDIRECTS, too_large};
use crate::engine::interception::{Headers, Request, Response};
use crate::error::Error;
use crate::protocol;

const MOST_REDIRECTS: usize = 20;

/// These belong to one connection. And we could not unpack a compressed body for the page.
pub(super) const NOT_PASSED_ON: [&str; 6] =
    ["accept-encoding", "connection", "content-length", "host", "keep-alive", "transfer-encoding"];

/// Why a server gave no answer. A test may mean that, as when it closes the server.
pub(super) struct Unanswered(pub String);

/// What the test has set in place of the page's.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Changes {
    pub method: Option<String>,
    /// An empty value only removes.
    pub headers: Headers,
    pub body: Option<Bytes>,
}

impl Changes {
    pub(super) fn apply(&self, request: &mut Request) {
        self.method.iter().for_each(|method| request.method.clone_from(method));
        request.body = self.body.clone().or(request.body.take());
        request.headers.retain(|(name, _)| self.headers.iter().all(|(own, _)| own != name));
        request.headers.extend(self.headers.iter().filter(|it| !it.1.is_empty()).cloned());
    }
}

/// `check` judges each address before it is asked.
pub(super) async fn forward(
    mut request: Request,
    server: &Url,
    check: impl Fn(&Url) -> Result<(), Error>,
) -> Result<Result<Response, Unanswered>, Error> {
    if request.body.is_none() {
        let lost = "the request's body was not kept, so it cannot be sent on";
        return Err(Error::misuse(
            lost,
            "it must be at most 4 MiB, and neither a stream nor a `Request` that has a file; outside \
             the top document's `fetch` and `XMLHttpRequest`, it must be text that is sent over HTTP",
        ));
    }
    request.headers.retain(|(name, _)| !NOT_PASSED_ON.contains(&name.as_str()));
    let mut url = aim(&request.url, server);
    for _ in 0..=MOST_REDIRECTS {
        check(&url)?;
        let response = match ask(&request, &url).await {
            Ok(response) => response,
            Err(error) if error.is::<LengthLimitError>() => return Err(too_large()),
            Err(error) => {
                let (origin, cause) = (url.origin().ascii_serialization(), anyhow::anyhow!(error));
                return Ok(Err(Unanswered(format!("{origin} gave no answer: {cause:#}"))));
            }
        };
        let header = |name| response.headers.iter().find(|it| it.0 == name).map(|it| &it.1);
        if header("content-encoding").is_some_and(|encoding| encoding != "identity") {
            let problem = "its server has compressed an answer, which it was not asked to";
            return Err(Error::misuse(problem, ""));
        }
        let location = header("location").filter(|_| REDIRECTS.contains(&response.status.as_u16()));
        let Some(next) = location.and_then(|location| url.join(location).ok()) else {
            return Ok(Ok(response));
        };
        redirect(&mut request, response.status, next.origin() == url.origin());
        url = next;
    }
    Ok(Err(Unanswered(format!("its server redirected more than {MOST_REDIRECTS} times"))))
}

async fn ask(
    request: &Request,
    url: &Url,
) -> Result<Response, Box<dyn std::error::Error + Send + Sync>> {
    // To a page, each byte of a header is one character.
    let bytes = |text: &str| Vec::from_iter(text.chars().map(|it| it as u8));
    let text = |bytes: &[u8]| String::from_iter(bytes.iter().copied().map(char::from));

    let start = http::Request::builder().method(request.method.as_str()).uri(url.as_str());
    let sent =
        request.headers.iter().fold(start, |it, (name, value)| it.header(name, bytes(value)));
    let sent = sent.body(Full::new(request.body.clone().unwrap_or_default()))?;
    let (head, body) = protocol::http::client().request(sent).await?.into_parts();
    let kept = head.headers.iter().filter(|(name, _)| {
        !NOT_PASSED_ON.contains(&name.as_str()) && !name.as_str().starts_with("access-control-")
    });
    let headers = kept.map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect();
    let body = Limited::new(body, LARGEST).collect().await?.to_bytes();
    Ok(Response { status: head.status, headers, body })
}

/// Changes a request as a browser does before it follows a redirect.
fn redirect(request: &mut Request, status: StatusCode, is_same_origin: bool) {
    if !is_same_origin {
        request.headers.retain(|(name, _)| name != "authorization" && name != "cookie");
    }
    let becomes_get = match status {
        StatusCode::SEE_OTHER => request.method != "HEAD",
        _ => status.as_u16() < 303 && request.method == "POST",
    };
    if becomes_get {
        (request.method, request.body) = ("GET".into(), None);
        request.headers.retain(|(name, _)| !name.starts_with("content-"));
    }
}

fn aim(asked: &str, server: &Url) -> Url {
    let mut url = server.clone();
    if let Ok(asked) = Url::parse(asked) {
        if server.path() == "/" {
            url.set_path(asked.path());
        }
        url.set_query(server.query().or(asked.query()));
    }
    url
}
