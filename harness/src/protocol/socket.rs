//! A WebSocket to a port that is proved to be ours, for messages of text.

use std::time::{Duration, Instant};

use futures_util::{FutureExt, SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{CloseCode, Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::{Message, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Utf8Bytes};
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use crate::process::port::OwnedPort;

/// WebKit's server hangs up on a frame of 128 KiB.
const FRAME: usize = 64 << 10;

/// Waking up for each message of a flood would cost more than the messages do. So after this many
/// with no command and no lull between them, we let a few gather before each read.
const FLOOD: usize = 200;
const GATHERING: Duration = Duration::from_millis(5);
const LULL: Duration = Duration::from_millis(50);

/// Why a connection is over.
#[derive(Clone, Debug)]
pub(crate) enum End {
    /// Its page or its app has gone.
    Closed,
    /// The page may live on, unseen.
    Broken(String),
}

impl From<Error> for End {
    fn from(error: Error) -> Self {
        use tokio_tungstenite::tungstenite::error::ProtocolError::*;
        match error {
            Error::Io(_) | Error::ConnectionClosed | Error::AlreadyClosed => Self::Closed,
            Error::Protocol(ResetWithoutClosingHandshake | HandshakeIncomplete) => Self::Closed,
            error => Self::Broken(error.to_string()),
        }
    }
}

pub(crate) struct Socket {
    stream: WebSocketStream<TcpStream>,
    /// How many messages have come in a row.
    streak: usize,
}

impl Socket {
    pub(crate) async fn open(port: OwnedPort, path: &str) -> Result<Self, End> {
        let stream = TcpStream::connect(port.address).await.map_err(Error::Io)?;
        stream.set_nodelay(true).map_err(Error::Io)?;
        // One huge `console.log` must not cost every message after it.
        let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
        let url = format!("ws://{}{path}", port.address);
        let (stream, _) = client_async_with_config(url, stream, Some(config)).await?;
        Ok(Self { stream, streak: 0 })
    }

    /// In one write, so that they arrive together.
    pub(crate) async fn send(&mut self, messages: Vec<String>) -> Result<(), End> {
        if messages.is_empty() {
            return Ok(());
        }
        self.streak = 0;
        for message in messages {
            let mut kind = Data::Text;
            let mut rest = message.as_str();
            while !rest.is_empty() {
                let part;
                (part, rest) = rest.split_at(rest.floor_char_boundary(FRAME));
                let frame = Frame::message(part.to_owned(), OpCode::Data(kind), rest.is_empty());
                self.stream.feed(Message::Frame(frame)).await?;
                kind = Data::Continue;
            }
        }
        Ok(self.stream.flush().await?)
    }

    /// Loses nothing if it is cancelled.
    pub(crate) async fn receive(&mut self) -> Result<Utf8Bytes, End> {
        loop {
            let message = match self.stream.next().now_or_never() {
                Some(message) => message,
                None => self.wait().await,
            };
            self.streak += 1;
            match message.ok_or(End::Closed)?? {
                Message::Text(text) => return Ok(text),
                Message::Close(Some(why))
                    if !matches!(why.code, CloseCode::Normal | CloseCode::Away) =>
                {
                    return Err(End::Broken(format!("the server hung up: {why}")));
                }
                _ => {}
            }
        }
    }

    async fn wait(&mut self) -> Option<Result<Message, Error>> {
        // WebKit holds a message back until the last is acknowledged, which Linux puts off for 40 ms.
        #[cfg(target_os = "linux")]
        if let Err(error) = self.stream.get_ref().set_quickack(true) {
            return Some(Err(Error::Io(error)));
        }
        if self.streak > FLOOD {
            tokio::time::sleep(GATHERING).await;
        }
        let began = Instant::now();
        let message = self.stream.next().await;
        if began.elapsed() > LULL {
            self.streak = 0;
        }
        message
    }
}
