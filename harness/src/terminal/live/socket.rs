//! One WebSocket and its shell. Each ends with the other.
//!
//! A message must be JSON text of at most 64 KiB, a size must be one that a PTY can have, and at
//! most 1 MiB of input may wait for the shell. Otherwise the connection is closed, with the reason.

use std::ops::ControlFlow;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::sync::{Semaphore, mpsc};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Message, Role, WebSocketConfig};

use crate::context::TestContext;
use crate::error::{Error, IoContext};
use crate::os;
use crate::os::pty::PtyEvent;
use crate::terminal::pty::TERM;
use crate::terminal::pty::device::{Device, Transcript};
use crate::terminal::screen::Size;

pub(super) const SHELL: [&str; 2] = ["/bin/sh", "-i"];

const LARGEST_MESSAGE: usize = 64 << 10;

/// Output that the page has not acknowledged. At this limit the PTY is not read, so the shell waits.
const MOST_PENDING: usize = 1 << 20;

/// How long a client has to take our last word.
const GOODBYE: Duration = Duration::from_secs(5);

/// The most that a close frame's reason may have.
const LONGEST_REASON: usize = 123;

type Socket = WebSocketStream<TokioIo<Upgraded>>;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
enum Request {
    Input { data: String },
    Resize { cols: i64, rows: i64 },
    Ack { bytes: usize },
}

enum ShellEvent {
    Output(Vec<u8>),
    Exit(u8),
}

#[derive(Clone)]
pub(in crate::terminal) struct Shells {
    pub context: TestContext,
    /// What a person does in a shell is not for the journal.
    pub are_logged: bool,
}

struct Shell {
    device: Device,
    said: mpsc::UnboundedReceiver<ShellEvent>,
    /// A permit for each byte that may yet be sent.
    room: Arc<Semaphore>,
    unacknowledged: usize,
    _home: TempDir,
}

impl Drop for Shell {
    fn drop(&mut self) {
        self.device.kill();
        self.room.close();
    }
}

impl Shells {
    pub(super) async fn serve(self, upgrade: OnUpgrade) {
        let Ok(connection) = upgrade.await else { return };
        let limit = Some(LARGEST_MESSAGE);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let mut socket =
            Socket::from_raw_socket(TokioIo::new(connection), Role::Server, Some(config)).await;
        let (code, mut reason) = match self.start() {
            Ok(shell) => shell.converse(&mut socket).await,
            Err(error) => (CloseCode::Error, error.to_string()),
        };
        reason.truncate(reason.floor_char_boundary(LONGEST_REASON));
        let goodbye = async {
            socket.close(Some(CloseFrame { code, reason: reason.into() })).await?;
            socket.get_mut().shutdown().await?;
            // Closing with its acknowledgements unread would reset the connection, and lose our last output.
            tokio::io::copy(socket.get_mut(), &mut tokio::io::sink()).await?;
            anyhow::Ok(())
        };
        let _ = tokio::time::timeout(GOODBYE, goodbye).await;
    }

    fn start(&self) -> Result<Shell, Error> {
        if cfg!(windows) {
            let problem = format!("the page's shell is {}, which Windows lacks", SHELL[0]);
            return Err(Error::misuse(problem, "use `t.pty`"));
        }
        let sandbox = &self.context.sandbox;
        let temp = sandbox.dirs.temp();
        let home =
            TempDir::with_prefix_in("shell-", &temp).could_not("create a folder in", &temp)?;
        // It is no login shell, and has no `ENV`, so it reads no start-up file.
        let mut command = Command::new(SHELL[0]);
        command
            .arg(SHELL[1])
            .current_dir(&home)
            .envs(TERM)
            .envs([("LANG", "C.UTF-8"), ("PS1", "$ ")]);
        command.envs(["HOME", "TMPDIR", "TMUX_TMPDIR"].map(|name| (name, home.path())));
        command.envs(cfg!(target_os = "macos").then(|| ("CFFIXED_USER_HOME", home.path())));
        command.envs(sandbox.search_path().map(|path| ("PATH", path)));
        let (device, output) = Device::start(&command, Size::USUAL)?;

        let ((say, said), room) =
            (mpsc::unbounded_channel(), Arc::new(Semaphore::new(MOST_PENDING)));
        let (io, permits) = (self.context.io.clone(), room.clone());
        let mut transcript = self.are_logged.then(|| Transcript::new(sandbox, "shell"));
        std::thread::spawn(move || {
            output.pump(|event| match event {
                PtyEvent::Output(bytes) => {
                    transcript.iter_mut().for_each(|transcript| transcript.write(bytes));
                    let Ok(permit) = io.block_on(permits.acquire_many(bytes.len() as u32)) else {
                        return ControlFlow::Break(());
                    };
                    permit.forget();
                    let _ = say.send(ShellEvent::Output(bytes.into()));
                    ControlFlow::Continue(())
                }
                PtyEvent::Exit(status) => {
                    let _ = say.send(ShellEvent::Exit(os::exit_code(status)));
                    ControlFlow::Break(())
                }
            });
        });
        Ok(Shell { device, said, room, unacknowledged: 0, _home: home })
    }
}

impl Shell {
    /// Returns why the connection is to close. The shell has been ended by then.
    async fn converse(mut self, socket: &mut Socket) -> (CloseCode, String) {
        let gone = || (CloseCode::Away, String::new());
        loop {
            tokio::select! {
                message = socket.next() => match message {
                    Some(Ok(Message::Text(text))) => {
                        if let Err(problem) = self.obey(&text) {
                            return (CloseCode::Policy, problem);
                        }
                    }
                    Some(Ok(Message::Binary(_))) => return (CloseCode::Unsupported, "input must be text".into()),
                    Some(Ok(Message::Close(_))) | None => return gone(),
                    Some(Ok(_)) => {}
                    Some(Err(error)) => return (CloseCode::Policy, error.to_string()),
                },
                said = self.said.recv() => match said {
                    Some(ShellEvent::Output(bytes)) => {
                        self.unacknowledged += bytes.len();
                        if socket.send(Message::binary(bytes)).await.is_err() {
                            return gone();
                        }
                    }
                    Some(ShellEvent::Exit(code)) => {
                        let _ = socket.send(Message::text(json!({ "type": "exit", "code": code }).to_string())).await;
                        return (CloseCode::Normal, format!("The shell exited with {code}"));
                    }
                    None => return gone(),
                },
            }
        }
    }

    fn obey(&mut self, text: &str) -> Result<(), String> {
        match serde_json::from_str(text).map_err(|error| format!("malformed message: {error}"))? {
            Request::Input { data } => {
                self.device.send(data.into()).map(drop).map_err(|error| error.to_string())
            }
            Request::Resize { cols, rows } => {
                self.device.resize(Size::new(cols, rows)?).map_err(|error| error.to_string())
            }
            Request::Ack { bytes } => {
                let left = self.unacknowledged.checked_sub(bytes);
                self.unacknowledged = left.ok_or("more was acknowledged than was sent")?;
                self.room.add_permits(bytes);
                Ok(())
            }
        }
    }
}
