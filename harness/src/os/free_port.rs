//! Ports for a test to hand to its programs.
//!
//! The port itself cannot be held, since not every program can bind one that is. So it comes from
//! below the range that the system hands out, and tests keep out of each other's way by a name.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind::AddrInUse};
use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use tokio::net::TcpSocket;

use crate::error::{Error, IoContext};
use crate::os;

/// Browsers refuse to connect to some ports, of which 10080 is the highest.
const PORTS: Range<u16> = 10081..32768;

pub(crate) fn claim(except: &BTreeSet<u16>) -> Result<u16, Error> {
    let Some((port, claim)) = find(except).could_not("claim", "a port")? else {
        let (first, last) = (PORTS.start, PORTS.end - 1);
        let problem = format!("every port from {first} to {last} is in use or excluded");
        return Err(Error::misuse(problem, "exclude fewer"));
    };
    // It ends with the test's process.
    std::mem::forget(claim);
    Ok(port)
}

/// A port, and what keeps other tests from it.
pub(crate) fn find(except: &BTreeSet<u16>) -> io::Result<Option<(u16, impl Sized + use<>)>> {
    // Anywhere, so that a port is not given again the moment that its test has ended.
    let random = getrandom::u32().map_err(io::Error::other)?;
    let candidates = PORTS.cycle().skip(random as usize % PORTS.len()).take(PORTS.len());
    for port in candidates.filter(|port| !except.contains(port)) {
        match os::claim_name(&format!("native-e2e-port-{port}"))
            .and_then(|claim| check_unused(port).map(|()| claim))
        {
            Ok(claim) => return Ok(Some((port, claim))),
            Err(error) if is_taken(&error) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

/// Windows denies the ports that Hyper-V keeps for itself, and those that are bound exclusively.
fn is_taken(error: &io::Error) -> bool {
    error.kind() == AddrInUse || (cfg!(windows) && error.kind() == io::ErrorKind::PermissionDenied)
}

/// Binds for a moment, and never listens. To Windows, all addresses and one of them do not clash.
fn check_unused(port: u16) -> io::Result<()> {
    for ip in [Ipv4Addr::UNSPECIFIED, Ipv4Addr::LOCALHOST] {
        TcpSocket::new_v4()?.bind((ip, port).into())?;
    }
    for ip in [Ipv6Addr::UNSPECIFIED, Ipv6Addr::LOCALHOST] {
        match TcpSocket::new_v6().and_then(|socket| socket.bind((ip, port).into())) {
            Err(error) if is_taken(&error) => return Err(error),
            // Any other error means a machine with no IPv6.
            _ => {}
        }
    }
    Ok(())
}
