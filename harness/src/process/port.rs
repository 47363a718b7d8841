//! Loopback ports that come from the system, and proof of who listens on them.

use std::net::{Ipv4Addr, SocketAddr};

use super::Child;
use super::guard::Guard;
use crate::config::system::System;
use crate::error::{Error, ErrorKind, IoContext};
use crate::os::{self, ProcessId, Socket};
use crate::wait::{Deadline, Seen};

/// A port that no other test is given while this is held, and that our child can take.
pub(crate) struct Port {
    pub number: u16,
    guard: Option<Guard>,
    _held: os::Reservation,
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
        Self::reserve_behind(None)
    }

    pub(crate) fn reserve_behind(guard: Option<Guard>) -> Result<Self, Error> {
        let (number, _held) = os::reserve_port().could_not("reserve a port on", "127.0.0.1")?;
        Ok(Self { number, guard, _held })
    }

    /// Waits until `child`, or a process below it, listens here.
    pub(crate) async fn taken_by(
        &self,
        child: &Child,
        deadline: Deadline,
    ) -> Result<OwnedPort, Error> {
        let port = deadline.poll(|| async { self.look(child) }).await?;
        self.confirm_guard(self.number, child).map(|()| port)
    }

    /// Fails if `child` has opened this port, or one that comes with it, past the guard.
    pub(crate) fn confirm_guard(&self, port: u16, child: &Child) -> Result<(), Error> {
        match self.guard.as_ref().is_none_or(|guard| guard.covers(port)) {
            true => Ok(()),
            false => Err(ErrorKind::PortUnguarded { port, program: child.program.clone() }.into()),
        }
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
            let held: Vec<_> = os::open_sockets(id.pid).collect();
            listeners.iter().all(|listener| held.iter().any(|open| open.key == listener.key))
        };
        let holder =
            Some(child.id).filter(holds_all).or_else(|| child.family().into_iter().find(holds_all));
        match holder {
            Some(holder) => Ok(Seen::Ready(OwnedPort {
                address: (Ipv4Addr::LOCALHOST, self.number).into(),
                holder,
            })),
            // A child that is exiting has closed its files; the next look reports its exit.
            None if os::open_files_are_gone(child.id) || self.listeners()?.is_empty() => waiting(),
            None => {
                Err(ErrorKind::PortNotOurs { port: self.number, program: child.program.clone() }
                    .into())
            }
        }
    }

    /// The sockets that a connection to 127.0.0.1 could reach.
    fn listeners(&self) -> Result<Vec<Socket>, Error> {
        // Reading the system's table takes milliseconds, and this is asked many times in a launch.
        if !os::may_have_a_listener(self.number) {
            return Ok(Vec::new());
        }
        listeners(|socket| {
            let ip = *socket.local.ip();
            socket.local.port() == self.number && (ip == Ipv4Addr::LOCALHOST || ip.is_unspecified())
        })
    }
}

/// Whether `child`, or a process below it, listens on a port that we did not choose.
pub(crate) fn is_served_by(port: u16, child: &Child) -> bool {
    let listeners = os::listeners_on(port);
    let pids = child.family().into_iter().map(|id| id.pid).chain([child.id.pid]);
    pids.flat_map(os::open_sockets).any(|open| listeners.contains(&open.key))
}

pub(crate) fn listeners(is_wanted: impl Fn(&Socket) -> bool) -> Result<Vec<Socket>, Error> {
    let mut found = Vec::new();
    for socket in tcp_sockets()? {
        if socket.listening {
            found.extend(Some(socket).filter(&is_wanted));
        } else if System::HOST == System::Linux && !found.is_empty() {
            // It lists them first, and the rest is slow to read.
            break;
        }
    }
    Ok(found)
}

pub(crate) fn tcp_sockets() -> Result<impl IntoIterator<Item = Socket>, Error> {
    os::tcp_sockets().could_not("list", "this machine's sockets")
}
