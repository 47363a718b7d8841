//! A connection in memory, in the form that hyper's client takes from a connector.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::client::legacy::connect::{Connected, Connection};
use hyper_util::rt::TokioIo;
use tokio::io::DuplexStream;

pub(crate) struct Pipe(TokioIo<DuplexStream>);

impl Pipe {
    /// The client's end and the server's.
    pub(crate) fn pair() -> (Self, DuplexStream) {
        let (near, far) = tokio::io::duplex(256 << 10);
        (Self(TokioIo::new(near)), far)
    }
}

impl Connection for Pipe {
    fn connected(&self) -> Connected {
        Connected::new()
    }
}

type Polled<T = ()> = Poll<io::Result<T>>;

impl Read for Pipe {
    fn poll_read(mut self: Pin<&mut Self>, task: &mut Context, into: ReadBufCursor) -> Polled {
        Pin::new(&mut self.0).poll_read(task, into)
    }
}

impl Write for Pipe {
    fn poll_write(mut self: Pin<&mut Self>, task: &mut Context, bytes: &[u8]) -> Polled<usize> {
        Pin::new(&mut self.0).poll_write(task, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context) -> Polled {
        Pin::new(&mut self.0).poll_flush(task)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, task: &mut Context) -> Polled {
        Pin::new(&mut self.0).poll_shutdown(task)
    }
}
