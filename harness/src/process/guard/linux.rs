//! Decides who is served on the ports of a webview and its driver, none of which ask for a credential.
//!
//! The library in `preload/` asks here about each connection. Only the test's own process and its
//! drivers are served. So no web page is, not even one that the app itself shows.

#[path = "../../../preload/protocol.rs"]
mod protocol;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use rustix::fs::{MemfdFlags, memfd_create};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};

use crate::error::{Error, IoContext};
use crate::journal::Journal;
use crate::os::{self, Peer, ProcessId};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));

#[derive(Clone)]
pub(crate) struct Guard {
    socket: PathBuf,
    journal: Journal,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// From the first use.
    library: Option<File>,
    drivers: Vec<ProcessId>,
    /// The ports that the library has reported. WebKit's automation port also serves its own app.
    covered: BTreeMap<u16, Option<ProcessId>>,
    /// Those of which the journal has had a refusal.
    noted: BTreeSet<u16>,
}

impl Guard {
    pub(crate) fn new(runtime: &Path, journal: &Journal) -> Option<Self> {
        let socket = runtime.join("guard");
        Some(Self { socket, journal: journal.clone(), state: Arc::default() })
    }

    /// Has `command` load the library, and ask about each connection to `ports`.
    pub(crate) fn preload(&self, command: &mut Command, ports: &[u16]) -> Result<(), Error> {
        let mut state = self.state.lock().unwrap();
        state.covered.retain(|port, _| !ports.contains(port));
        for &port in ports {
            // An earlier launch may have had the port, and routes.
            let _ = std::fs::remove_file(protocol::scheme_socket(&self.socket, port));
        }
        let library = match &state.library {
            Some(library) => library,
            None => state.library.insert(self.start().could_not("listen on", &self.socket)?),
        };
        // Unlike a file's, this path has no space, which `LD_PRELOAD` cannot hold.
        let library = format!("/proc/{}/fd/{}", std::process::id(), library.as_raw_fd());
        let theirs = command.get_envs().find_map(|(name, it)| it.filter(|_| name == "LD_PRELOAD"));
        let preloads = theirs.into_iter().chain([library.as_ref()]).collect::<Vec<_>>();
        let preloads = preloads.join(":".as_ref());

        let ports: Vec<_> = ports.iter().map(u16::to_string).collect();
        let mut settings = OsString::from(format!("{library}:{}:", ports.join(",")));
        settings.push(&self.socket);
        command.env("LD_PRELOAD", preloads).env(protocol::VARIABLE, settings);
        Ok(())
    }

    /// Starts to answer, and gives the library.
    fn start(&self) -> io::Result<File> {
        let mut library = File::from(memfd_create("native-e2e-preload", MemfdFlags::CLOEXEC)?);
        library.write_all(LIBRARY)?;
        let guard = self.clone();
        listen(&self.socket, move |asker| guard.clone().answer(asker))?;
        Ok(library)
    }

    /// Shows `take` each request on a scheme of the app whose inspector has `port`. The app waits until
    /// that returns, and serves the request itself unless it is promised an answer.
    pub(crate) fn offer_schemes(
        &self,
        port: u16,
        take: impl Fn(&str) -> Option<BoxFuture<'static, Vec<u8>>> + Clone + Send + 'static,
    ) -> Result<(), Error> {
        let socket = protocol::scheme_socket(&self.socket, port);
        let answer = move |asker| {
            let take = take.clone();
            async move {
                let (mut asker, mut question) = (BufReader::new(asker), Vec::new());
                while asker.read_until(b'\n', &mut question).await.ok()? > 1 {}
                let answer = take(&String::from_utf8_lossy(&question))?;
                asker.write_u8(protocol::YES).await.ok()?;
                asker.write_all(&answer.await).await.ok()
            }
        };
        listen(&socket, answer).could_not("listen on", &socket)
    }

    pub(crate) fn trust(&self, driver: ProcessId) {
        let drivers = &mut self.state.lock().unwrap().drivers;
        drivers.retain(|driver| driver.is_alive());
        drivers.push(driver);
    }

    /// The library reports a port before that listens.
    pub(crate) fn covers(&self, port: u16) -> bool {
        self.state.lock().unwrap().covered.contains_key(&port)
    }

    async fn answer(self, mut asker: UnixStream) -> Option<()> {
        let mut question = String::new();
        BufReader::new(&mut asker).read_line(&mut question).await.ok()?;
        let mut words = question.split_whitespace();
        let (kind, local) = (words.next()?, words.next()?.parse::<SocketAddr>().ok()?);
        let cover = |app| self.state.lock().unwrap().covered.insert(local.port(), app);
        match kind {
            protocol::LISTEN => drop(cover(None)),
            protocol::AUTOMATION => {
                let pid = asker.peer_cred().ok()?.pid()?;
                cover(Some(os::process(pid.try_into().ok()?)?.id));
            }
            protocol::ACCEPT if self.admits(local, words.next()?.parse().ok()?) => {}
            _ => return None,
        }
        asker.write_u8(protocol::YES).await.ok()
    }

    pub(crate) fn admits(&self, local: SocketAddr, peer: SocketAddr) -> bool {
        let Some(peer) = Peer::of(local, peer) else { return false };
        let (port, mut state) = (local.port(), self.state.lock().unwrap());
        let app = state.covered.get(&port).copied().flatten();
        let trusted: Vec<_> = app.iter().chain(&state.drivers).copied().collect();
        let who = match peer.user == own_user() {
            true if is_held_by(&trusted, peer.key) => return true,
            true => "a program that is neither this test nor its driver".into(),
            false => format!("user {}", peer.user),
        };
        if state.noted.insert(port) {
            self.journal.note(format!("port {port} refused a connection from {who}"));
        }
        false
    }
}

fn listen<F: Future<Output = Option<()>> + Send + 'static>(
    socket: &Path,
    answer: impl Fn(UnixStream) -> F + Send + 'static,
) -> io::Result<()> {
    let listener = UnixListener::bind(socket)?;
    tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok((asker, _)) => drop(tokio::spawn(answer(asker))),
                // Out of file descriptors, until another task closes one.
                Err(_) => tokio::task::yield_now().await,
            }
        }
    });
    Ok(())
}

/// Whether this process has the socket open, or one of `roots`, or a process below those.
fn is_held_by(roots: &[ProcessId], socket: u64) -> bool {
    let roots = || roots.iter().filter(|root| root.is_alive());
    // From the cheapest list to the surest.
    let children = roots().flat_map(|root| os::children_of_main_thread(*root));
    let all_below = roots().flat_map(|root| os::descendants(root.pid, &BTreeSet::new()));
    let below = children.chain(all_below).map(|process| process.id.pid);
    let pids = [std::process::id()].into_iter().chain(roots().map(|root| root.pid)).chain(below);
    pids.flat_map(os::open_sockets).any(|open| open.key == socket)
}

pub(crate) fn is_same_user(local: SocketAddr, peer: SocketAddr) -> bool {
    Peer::of(local, peer).is_some_and(|peer| peer.user == own_user())
}

fn own_user() -> u32 {
    rustix::process::geteuid().as_raw()
}
