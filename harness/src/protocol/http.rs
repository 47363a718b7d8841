//! The HTTP client, which is hyper's.

use std::io;

use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;

use crate::process::port::OwnedPort;

/// It never sends a request again that the server may have seen. To drop a request's future closes
/// its connection.
pub(crate) type Client = hyper_util::client::legacy::Client<HttpConnector, Full<Bytes>>;

/// Its connections are kept for as long as it is.
pub(crate) fn client() -> Client {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    hyper_util::client::legacy::Client::builder(TokioExecutor::new()).build(connector)
}

/// Gives the whole response. The error is `NotConnected` if nothing was sent.
pub(crate) async fn fetch(client: &Client, request: Request<Bytes>) -> io::Result<Response<Bytes>> {
    let response = client.request(request.map(Full::new)).await.map_err(|error| {
        let kind = match error.is_connect() {
            true => io::ErrorKind::NotConnected,
            false => io::ErrorKind::Other,
        };
        // Its own message has only the kind, and leaves the cause to its source.
        io::Error::new(kind, format!("{:#}", anyhow::Error::from(error)))
    })?;
    let (head, body) = response.into_parts();
    Ok(Response::from_parts(head, body.collect().await.map_err(io::Error::other)?.to_bytes()))
}

/// The text at `path`, on a port that is proved to be ours.
pub(crate) async fn get(port: OwnedPort, path: &str) -> io::Result<String> {
    let request = Request::get(format!("http://{}{path}", port.address)).body(Bytes::new());
    let response = fetch(&client(), request.map_err(io::Error::other)?).await?;
    Ok(String::from_utf8_lossy(response.body()).into_owned())
}
