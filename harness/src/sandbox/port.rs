//! Loopback ports that come from the system, and proof of who listens on them.

use std::net::{Ipv4Addr, SocketAddr};

use tokio::net::TcpSocket;

use super::platform::{self, ProcessId, Socket};
use super::process::Child;
use crate::error::{Error, ErrorKind, IoContext};
use crate::wait::{Deadline, Seen};

/// A port that the system gives to no one else while this is held.
///
/// The socket is bound but does not listen. With `SO_REUSEADDR` on both sides our child can still
/// take the port, so there is no moment in which it is free for another test to be given.
pub(crate) struct Port {
    pub number: u16,
    _held: TcpSocket,
}

/// A port whose listener was shown to be ours. Nothing else is ever connected to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OwnedPort {
    pub address: SocketAddr,
    /// The process that holds the listener.
    pub holder: ProcessId,
}

impl Port {
    pub(crate) fn reserve() -> Result<Self, Error> {
        let reserve = || {
            let socket = TcpSocket::new_v4()?;
            socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
            // After binding: a search for a free port with this set may settle for a shared one.
            socket.set_reuseaddr(true)?;
            Ok::<_, std::io::Error>(Self { number: socket.local_addr()?.port(), _held: socket })
        };
        reserve().could_not("reserve a port on", "127.0.0.1")
    }

    /// Waits until `child`, or a process below it, listens here.
    pub(crate) async fn taken_by(
        &self,
        child: &Child,
        deadline: Deadline,
    ) -> Result<OwnedPort, Error> {
        deadline.poll(|| async { self.look(child) }).await
    }

    fn look(&self, child: &Child) -> Result<Seen<OwnedPort>, Error> {
        child.still_runs()?;
        let listeners = self.listeners()?;
        let waiting = || {
            Ok(Seen::Waiting(format!(
                "`{}` does not listen on port {} yet\n{}",
                child.program,
                self.number,
                child.last_output()
            )))
        };
        if listeners.is_empty() {
            return waiting();
        }
        // With `SO_REUSEPORT` there can be several, and any of them may get a connection.
        let holds_all = |id: &ProcessId| {
            let held: Vec<_> = platform::open_sockets(id.pid).collect();
            listeners.iter().all(|listener| held.iter().any(|open| open.inode == listener.inode))
        };
        let holder =
            Some(child.id).filter(holds_all).or_else(|| child.family().into_iter().find(holds_all));
        match holder {
            Some(holder) => Ok(Seen::Ready(OwnedPort {
                address: (Ipv4Addr::LOCALHOST, self.number).into(),
                holder,
            })),
            // A child that is exiting has closed its files; the next look reports its exit.
            None if platform::open_files_are_gone(child.id) || self.listeners()?.is_empty() => {
                waiting()
            }
            None => {
                Err(ErrorKind::PortNotOurs { port: self.number, program: child.program.clone() }
                    .into())
            }
        }
    }

    /// The sockets that a connection to 127.0.0.1 could reach.
    fn listeners(&self) -> Result<Vec<Socket>, Error> {
        // Reading the system's table takes milliseconds, and this is asked many times in a launch.
        // Binding again costs nothing, speaks to nobody, and fails once somebody listens.
        let bind_again = |socket: TcpSocket| {
            socket.set_reuseaddr(true)?;
            socket.bind((Ipv4Addr::LOCALHOST, self.number).into())
        };
        if TcpSocket::new_v4().and_then(bind_again).is_ok() {
            return Ok(Vec::new());
        }
        let mut sockets = tcp_sockets()?;
        sockets.retain(|socket| {
            let ip = *socket.local.ip();
            socket.listening
                && socket.local.port() == self.number
                && (ip == Ipv4Addr::LOCALHOST || ip.is_unspecified())
        });
        Ok(sockets)
    }
}

/// Whether `child`, or a process below it, listens on a port that we did not choose.
pub(crate) fn is_served_by(port: u16, child: &Child) -> bool {
    let listeners = platform::listeners_on(port);
    let pids = child.family().into_iter().map(|id| id.pid).chain([child.id.pid]);
    pids.flat_map(platform::open_sockets).any(|open| listeners.contains(&open.inode))
}

pub(crate) fn tcp_sockets() -> Result<Vec<Socket>, Error> {
    platform::tcp_sockets().could_not("list", "this machine's sockets")
}
