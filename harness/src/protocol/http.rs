//! JSON over HTTP, to a port that is proved to be ours.

use std::io;
use std::net::SocketAddr;

use http::{Method, Request, StatusCode, header};
use http_body_util::BodyExt;
use hyper::body::Bytes;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use crate::process::port::OwnedPort;

/// It opens on first use, and again after the server has closed it.
pub(crate) struct Connection {
    address: SocketAddr,
    sender: Option<SendRequest<String>>,
}

impl Connection {
    pub(crate) fn to(port: OwnedPort) -> Self {
        Self { address: port.address, sender: None }
    }

    /// A request that the server may have seen is never sent again.
    pub(crate) async fn exchange(
        &mut self,
        method: Method,
        path: &str,
        json: Option<String>,
    ) -> io::Result<(StatusCode, Bytes)> {
        let request = Request::builder().method(method).uri(path);
        let mut request = request.header(header::HOST, self.address.to_string());
        if json.is_some() {
            request = request.header(header::CONTENT_TYPE, "application/json; charset=utf-8");
        }
        let request = request.body(json.unwrap_or_default()).map_err(io::Error::other)?;

        let (head, body) = self.send(request).await?.into_parts();
        Ok((head.status, body.collect().await.map_err(io::Error::other)?.to_bytes()))
    }

    async fn send(
        &mut self,
        mut request: Request<String>,
    ) -> io::Result<http::Response<hyper::body::Incoming>> {
        if let Some(sender) = &mut self.sender
            && sender.ready().await.is_ok()
        {
            request = match sender.try_send_request(request).await {
                Ok(response) => return Ok(response),
                Err(mut error) => {
                    error.take_message().ok_or_else(|| io::Error::other(error.into_error()))?
                }
            };
        }
        let socket = TcpStream::connect(self.address).await?;
        socket.set_nodelay(true)?;
        let (sender, connection) =
            handshake(TokioIo::new(socket)).await.map_err(io::Error::other)?;
        tokio::spawn(connection);
        self.sender.insert(sender).send_request(request).await.map_err(io::Error::other)
    }
}
