//! Who is at the other end of a connection on loopback.

use std::net::{IpAddr, SocketAddr, SocketAddrV4};

use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};

use super::sockets::tcp_sockets_and_users;

#[derive(Debug, PartialEq)]
pub(crate) struct Peer {
    pub user: u32,
    /// Its socket's.
    pub key: u64,
}

impl Peer {
    /// `None` if it has closed its socket, which then shows as root's, or if it came by IPv6.
    pub(crate) fn of(local: SocketAddr, peer: SocketAddr) -> Option<Self> {
        let (from, to) = (as_v4(peer)?, as_v4(local)?);
        // The table takes milliseconds to read, but some kernels are built without `sock_diag`.
        Self::ask_kernel(from, to).or_else(|| Self::in_table(from, to)).filter(|it| it.key != 0)
    }

    /// The layouts are those of `linux/inet_diag.h`.
    fn ask_kernel(from: SocketAddrV4, to: SocketAddrV4) -> Option<Self> {
        const SOCK_DIAG_BY_FAMILY: [u8; 2] = 20_u16.to_ne_bytes();
        const LENGTH: u32 = 72;
        let ports = [from.port().to_be_bytes(), to.port().to_be_bytes()].concat();
        let request: [&[u8]; 12] = [
            // `nlmsghdr`
            &LENGTH.to_ne_bytes(),
            &SOCK_DIAG_BY_FAMILY,
            &(libc::NLM_F_REQUEST as u16).to_ne_bytes(),
            &[0; 8],
            // `inet_diag_req_v2`: in any state, on any interface, and with any cookie.
            &[libc::AF_INET as u8, libc::IPPROTO_TCP as u8, 0, 0],
            &[0xff; 4],
            &ports,
            &from.ip().octets(),
            &[0; 12],
            &to.ip().octets(),
            &[0; 16],
            &[0xff; 8],
        ];
        let (family, protocol) = (AddressFamily::NETLINK, Some(netlink::SOCK_DIAG));
        let kernel =
            net::socket_with(family, SocketType::DGRAM, SocketFlags::CLOEXEC, protocol).ok()?;
        net::send(&kernel, &request.concat(), SendFlags::empty()).ok()?;
        let mut reply = [0; 88];
        let (length, _) = net::recv(&kernel, &mut reply, RecvFlags::DONTWAIT).ok()?;
        // If the connection has gone, the answer may be about a listener on its port.
        let is_about_it =
            length == reply.len() && reply[4..6] == SOCK_DIAG_BY_FAMILY && reply[20..24] == ports;
        let [.., user, key] = *reply.as_chunks().0 else { return None };
        is_about_it
            .then(|| Self { user: u32::from_ne_bytes(user), key: u32::from_ne_bytes(key).into() })
    }

    fn in_table(from: SocketAddrV4, to: SocketAddrV4) -> Option<Self> {
        let mut all = tcp_sockets_and_users().ok()?;
        let (socket, user) = all.find(|(it, _)| (it.local, it.remote) == (from, to))?;
        Some(Self { user, key: socket.key })
    }
}

fn as_v4(address: SocketAddr) -> Option<SocketAddrV4> {
    match address.ip().to_canonical() {
        IpAddr::V4(ip) => Some(SocketAddrV4::new(ip, address.port())),
        IpAddr::V6(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_peer_is_known_by_its_socket_for_as_long_as_it_holds_that() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let local = listener.local_addr().unwrap();
        let client = TcpStream::connect(local).unwrap();
        let (_served, peer) = listener.accept().unwrap();
        let socket = rustix::fs::fstat(&client).unwrap();
        let known = Some(Peer { user: socket.st_uid, key: socket.st_ino });
        let (from, to) = (as_v4(peer).unwrap(), as_v4(local).unwrap());
        assert_eq!(Peer::ask_kernel(from, to), known);
        assert_eq!(Peer::in_table(from, to), known);

        // The listener is ours too, and is no peer of anything.
        assert_eq!(Peer::of("127.0.0.1:1".parse().unwrap(), local), None);
        // A child that another test is starting holds a copy for a moment.
        drop(client);
        let gone = || Ok::<_, ()>(Peer::of(local, peer).is_none().then_some(()));
        crate::wait::block_until(gone).unwrap();
    }
}
