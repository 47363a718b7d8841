//! A relay between the driver and the app. While a driver is attached, WebKit tells nobody else of
//! new windows, and takes automation commands from nobody else.
//!
//! The format is WebKit's own and may change. A stream that starts in another way is passed on
//! unread, which costs only the page's dialogs and the inspectors of later windows.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};

use super::pages::Pages;
use crate::process::guard::Guard;

/// A big-endian length of what follows, and a byte of flags. Then come a name and a GVariant.
const HEADER: usize = 5;
const START: &[u8] = b"StartAutomationSession\0";
const LIST: &[u8] = b"SetTargetList\0";
const COMMAND: &[u8] = b"SendMessageToBackend\0";
const REPLY: &[u8] = b"SendMessageToFrontend\0";

/// A command and a reply are of type `(tts)`: a connection, a target, and JSON.
const ADDRESS: usize = 16;

/// The driver numbers its commands from 1.
const FIRST_ID: u64 = 1 << 30;

pub(crate) struct Relay {
    app: SocketAddr,
    pub pages: Arc<Pages>,
    commands: Mutex<Commands>,
}

/// Our own automation commands.
#[derive(Default)]
struct Commands {
    /// All that comes before the JSON in the driver's commands, and the way to the app.
    route: Option<(Vec<u8>, mpsc::UnboundedSender<Vec<u8>>)>,
    sent: u64,
    unanswered: BTreeMap<u64, oneshot::Sender<Value>>,
}

impl Relay {
    pub(crate) fn to(app: SocketAddr, pages: Arc<Pages>) -> Arc<Self> {
        Arc::new(Self { app, pages, commands: Mutex::default() })
    }

    /// Passes the driver's connections on to the app. Those that were made outlive this future.
    pub(crate) async fn serve(
        self: &Arc<Self>,
        listener: TcpListener,
        guard: Option<&Guard>,
    ) -> io::Result<Infallible> {
        let address = listener.local_addr()?;
        loop {
            let (socket, peer) = listener.accept().await?;
            if guard.is_none_or(|guard| guard.admits(address, peer)) {
                tokio::spawn(self.clone().pass_on(socket));
            }
        }
    }

    /// Sends a command of the domain `Automation` past the driver, and gives the whole reply.
    /// `None` if the app cannot be reached in this way.
    pub(crate) async fn ask(&self, method: &str, params: Value) -> Option<Value> {
        let reply = self.commands.lock().unwrap().send(method, params)?;
        reply.await.ok()
    }

    async fn pass_on(self: Arc<Self>, mut driver: TcpStream) -> io::Result<()> {
        let mut app = TcpStream::connect(self.app).await?;
        driver.set_nodelay(true)?;
        app.set_nodelay(true)?;
        let mut start = [0; HEADER + START.len()];
        driver.read_exact(&mut start).await?;
        if !start.ends_with(START) {
            app.write_all(&start).await?;
            return tokio::io::copy_bidirectional(&mut driver, &mut app).await.map(drop);
        }
        let ((from_driver, mut to_driver), (from_app, mut to_app)) = (driver.split(), app.split());
        let (mut from_driver, mut from_app) =
            (BufReader::new(start.chain(from_driver)), BufReader::new(from_app));
        // Whole messages, so that none of ours lands in the middle of one of the driver's.
        let (queue, mut queued) = mpsc::unbounded_channel();
        let collect = async {
            loop {
                let message = next_message(&mut from_driver).await?;
                self.commands.lock().unwrap().learn_route(&message, &queue);
                let _ = queue.send(message);
            }
        };
        let deliver = async {
            while let Some(message) = queued.recv().await {
                to_app.write_all(&message).await?;
            }
            Ok(())
        };
        let answer = async {
            loop {
                let message = next_message(&mut from_app).await?;
                // The driver would crash on a reply that it has not asked for.
                if !self.commands.lock().unwrap().take_reply(&message) {
                    to_driver.write_all(&message).await?;
                }
                let list = message[HEADER..].strip_prefix(LIST).and_then(pages_in);
                list.into_iter()
                    .for_each(|(connection, list)| self.pages.update(connection, &list));
            }
        };
        let ended = tokio::select! {
            ended = collect => ended,
            ended = deliver => ended,
            ended = answer => ended,
        };
        *self.commands.lock().unwrap() = Commands::default();
        ended
    }
}

/// With its header.
async fn next_message(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let length = stream.read_u32().await?;
    let mut message = vec![0; HEADER + length as usize];
    message[..4].copy_from_slice(&length.to_be_bytes());
    stream.read_exact(&mut message[4..]).await?;
    Ok(message)
}

impl Commands {
    fn learn_route(&mut self, message: &[u8], queue: &mpsc::UnboundedSender<Vec<u8>>) {
        if self.route.is_none() && message[HEADER..].starts_with(COMMAND) {
            let start = message.get(..HEADER + COMMAND.len() + ADDRESS);
            self.route = start.map(|start| (start.to_vec(), queue.clone()));
        }
    }

    fn send(&mut self, method: &str, params: Value) -> Option<oneshot::Receiver<Value>> {
        let (start, queue) = self.route.as_ref()?;
        let id = FIRST_ID + self.sent;
        let json = json!({ "id": id, "method": format!("Automation.{method}"), "params": params });
        let mut message = [start, json.to_string().as_bytes(), b"\0"].concat();
        let length = u32::try_from(message.len() - HEADER).ok()?;
        message[..4].copy_from_slice(&length.to_be_bytes());
        queue.send(message).ok()?;
        let (answer, reply) = oneshot::channel();
        self.sent += 1;
        self.unanswered.insert(id, answer);
        Some(reply)
    }

    /// Whether it is the reply to one of these.
    fn take_reply(&mut self, message: &[u8]) -> bool {
        let mut take = || {
            let variant =
                message[HEADER..].strip_prefix(REPLY).filter(|_| !self.unanswered.is_empty())?;
            let json = variant.get(ADDRESS..)?.strip_suffix(b"\0")?;
            let reply: Value = crate::protocol::json::parse(&String::from_utf8_lossy(json)).ok()?;
            Some(self.unanswered.remove(&reply["id"].as_u64()?)?.send(reply))
        };
        take().is_some()
    }
}

/// Reads a GVariant of type `(ta(tsssb))`: a connection, and each target's number, kind, title and
/// address. Numbers are aligned to eight bytes, and small, so that no text can pass for one.
fn pages_in(variant: &[u8]) -> Option<(u64, Vec<u64>)> {
    let (connection, targets) = variant.as_chunks::<8>().0.split_first()?;
    let pages = targets.windows(2).filter(|pair| &pair[1] == b"WebPage\0");
    let numbers = pages.map(|pair| u64::from_ne_bytes(pair[0]));
    Some((u64::from_ne_bytes(*connection), numbers.filter(|number| number >> 32 == 0).collect()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn message(name: &[u8], body: &[u8]) -> Vec<u8> {
        [&((name.len() + body.len()) as u32).to_be_bytes()[..], &[1], name, body].concat()
    }

    fn list(targets: &[(u64, &str)]) -> Vec<u8> {
        let mut variant = 1u64.to_ne_bytes().to_vec();
        for (number, kind) in targets {
            variant.resize(variant.len().next_multiple_of(8), 0);
            variant.extend(number.to_ne_bytes());
            variant.extend(format!("{kind}\0WebPage\0tauri://localhost\0\0\x2a\x18\x10").bytes());
        }
        message(LIST, &variant)
    }

    #[test]
    fn the_pages_in_a_list_are_found() {
        let list = list(&[(2, "WebPage"), (1, "Automation"), (300, "WebPage")]);
        assert_eq!(pages_in(&list[HEADER + LIST.len()..]), Some((1, vec![2, 300])));
    }

    #[test]
    fn a_command_of_ours_goes_the_drivers_way_and_only_its_reply_is_kept_from_the_driver() {
        let with_json =
            |name, json: &str| message(name, &[&[7; ADDRESS], json.as_bytes(), b"\0"].concat());
        let (mut commands, (queue, mut queued)) = (Commands::default(), mpsc::unbounded_channel());
        assert!(commands.send("early", json!({})).is_none());
        commands.learn_route(&with_json(COMMAND, r#"{"id":1}"#), &queue);
        let mut reply = commands.send("ask", json!(2)).unwrap();
        let sent = json!({ "id": FIRST_ID, "method": "Automation.ask", "params": 2 });
        assert_eq!(queued.try_recv().unwrap(), with_json(COMMAND, &sent.to_string()));

        assert!(!commands.take_reply(&with_json(REPLY, r#"{"id":1}"#)));
        assert!(
            commands.take_reply(&with_json(REPLY, &format!(r#"{{"result":3,"id":{FIRST_ID}}}"#)))
        );
        assert_eq!(reply.try_recv().unwrap()["result"], 3);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_message_of_another_form_is_left_to_the_driver(body in any::<Vec<u8>>()) {
            let mut commands = Commands::default();
            commands.unanswered.insert(FIRST_ID, oneshot::channel().0);
            commands.learn_route(&message(COMMAND, &body), &mpsc::unbounded_channel().0);
            prop_assert!(!commands.take_reply(&message(REPLY, &body)));
            prop_assert!(pages_in(&body).is_none_or(|(_, pages)| pages.is_empty()));
        }
    }
}
