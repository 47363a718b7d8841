//! Ports and who holds them. A socket's key is its inode.

use std::io::{BufRead, BufReader};
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, TcpStream};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::UnixDatagram;
use std::{fs, io};

use rustix::process::{self as sys, PidfdGetfdFlags};
use tokio::net::TcpSocket;

use super::process::handle;
use crate::os::{OpenSocket, ProcessId, Socket};

/// Takes `name` for as long as the result lives, or fails with `AddrInUse`. Such a name is shared
/// by just the processes that share ports, and leaves no file.
pub(crate) fn claim_name(name: &str) -> io::Result<impl Sized + use<>> {
    UnixDatagram::bind_addr(&std::os::unix::net::SocketAddr::from_abstract_name(name)?)
}

/// A socket that is bound but does not listen. With `SO_REUSEADDR` on both sides our child can
/// still take the port, so there is no moment in which it is free for another test to be given.
pub(crate) type Reservation = TcpSocket;

pub(crate) fn reserve_port() -> io::Result<(u16, Reservation)> {
    let socket = TcpSocket::new_v4()?;
    socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
    // After binding: a search for a free port with this set may settle for a shared one.
    socket.set_reuseaddr(true)?;
    Ok((socket.local_addr()?.port(), socket))
}

/// False only if nobody listens on a reserved port. Binding again costs nothing, speaks to nobody,
/// and fails once somebody does.
pub(crate) fn may_have_a_listener(port: u16) -> bool {
    let bind_again = |socket: TcpSocket| {
        socket.set_reuseaddr(true)?;
        socket.bind((Ipv4Addr::LOCALHOST, port).into())
    };
    TcpSocket::new_v4().and_then(bind_again).is_err()
}

/// The IPv4 sockets, listeners first. We connect to 127.0.0.1 only, where an IPv4 listener always
/// wins over a dual-stack one.
pub(crate) fn tcp_sockets() -> io::Result<impl Iterator<Item = Socket>> {
    Ok(tcp_sockets_and_users()?.map(|(socket, _)| socket))
}

pub(super) fn tcp_sockets_and_users() -> io::Result<impl Iterator<Item = (Socket, u32)>> {
    /// The kernel takes milliseconds to search its whole table, and goes only as far as it is read.
    const LINE: usize = 150;
    fn address(text: &str) -> Option<SocketAddrV4> {
        let (ip, port) = text.split_once(':')?;
        let ip = Ipv4Addr::from(u32::from_str_radix(ip, 16).ok()?.to_ne_bytes());
        Some(SocketAddrV4::new(ip, u16::from_str_radix(port, 16).ok()?))
    }
    let parse = |line: String| {
        let mut fields = line.split_ascii_whitespace().skip(1);
        let (local, remote) = (fields.next()?, fields.next()?);
        let listening = fields.next()? == "0A";
        let (user, key) = (fields.nth(3)?.parse().ok()?, fields.nth(1)?.parse().ok()?);
        Some((Socket { local: address(local)?, remote: address(remote)?, listening, key }, user))
    };
    let table = BufReader::with_capacity(LINE, fs::File::open("/proc/net/tcp")?);
    Ok(table.lines().map_while(Result::ok).filter_map(parse))
}

/// The keys of the sockets that listen on `port`, at any IPv4 or IPv6 address.
pub(crate) fn listeners_on(port: u16) -> Vec<u64> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(fs::read_to_string);
    let port = format!(":{port:04X}");
    let parse = |line: &str| match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
        [_, local, _, "0A", _, _, _, _, _, inode, ..] if local.ends_with(&port) => {
            inode.parse().ok()
        }
        _ => None,
    };
    tables.iter().flatten().flat_map(|table| table.lines()).filter_map(parse).collect()
}

/// The sockets that a process holds open.
pub(crate) fn open_sockets(pid: u32) -> impl Iterator<Item = OpenSocket> {
    fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().filter_map(|entry| {
        let entry = entry.ok()?;
        let target = fs::read_link(entry.path()).ok()?;
        let key = target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()?;
        Some(OpenSocket { descriptor: entry.file_name().to_str()?.parse().ok()?, key })
    })
}

/// Has a process of ours send without delay on its sockets from or to these addresses, and on those
/// that it accepts there later. Docker's default profile forbids it, which costs only time.
pub(crate) fn send_at_once(id: ProcessId, addresses: &[SocketAddr]) {
    let Some(process) = handle(id) else { return };
    for OpenSocket { descriptor, .. } in open_sockets(id.pid) {
        let copy = sys::pidfd_getfd(&process, descriptor as i32, PidfdGetfdFlags::empty());
        let Ok(socket) = copy.map(TcpStream::from) else { continue };
        let ends = [socket.local_addr(), socket.peer_addr()];
        if ends.iter().flatten().any(|end| addresses.contains(end)) {
            let _ = socket.set_nodelay(true);
        }
    }
}

/// Whether a process is so far into its exit that it lists no open files.
pub(crate) fn open_files_are_gone(id: ProcessId) -> bool {
    !id.is_alive()
        || fs::read_dir(format!("/proc/{}/fd", id.pid))
            .is_ok_and(|mut files| files.next().is_none())
}
