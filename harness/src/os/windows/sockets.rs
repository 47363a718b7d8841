//! Ports, and who listens on them.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::path::Path;
use std::ptr::null;

use windows_sys::Win32::Foundation as base;
use windows_sys::Win32::NetworkManagement::IpHelper as ip;
use windows_sys::Win32::Networking::WinSock::{AF_INET, AF_INET6};
use windows_sys::Win32::System::Threading as sys;
use x11rb::rust_connection::DefaultStream;

use super::{check_code, is_code, owned, wide};
use crate::os::{OpenSocket, ProcessId, Socket};

/// Takes `name` for as long as the result lives, or fails with `AddrInUse`. Such a name is shared
/// by all users and sessions, as ports are, and leaves no file.
pub(crate) fn claim_name(name: &str) -> io::Result<impl Sized + use<>> {
    let name = wide(&format!(r"Global\{name}"));
    // SAFETY: the name ends with a zero, and the handle is new.
    let (event, outcome) = unsafe {
        base::SetLastError(0);
        let event = sys::CreateEventW(null(), 1, 0, name.as_ptr());
        (owned(event), io::Error::last_os_error())
    };
    // Another user's is there, and is not ours to open.
    let taken = [base::ERROR_ALREADY_EXISTS, base::ERROR_ACCESS_DENIED];
    match taken.iter().any(|code| is_code(&outcome, *code)) {
        true => Err(io::ErrorKind::AddrInUse.into()),
        false => event,
    }
}

/// Whether a process in this session has the mutex of that name.
pub(crate) fn is_name_held(name: &str) -> bool {
    let name = wide(name);
    // SAFETY: the name ends with a zero, and the handle is new.
    let opened =
        unsafe { owned(sys::OpenMutexW(sys::SYNCHRONIZATION_SYNCHRONIZE, 0, name.as_ptr())) };
    opened.err().is_none_or(|error| is_code(&error, base::ERROR_ACCESS_DENIED))
}

#[cfg(test)]
pub(crate) fn hold_name(name: &str) -> io::Result<std::os::windows::io::OwnedHandle> {
    let name = wide(name);
    // SAFETY: the name ends with a zero, and the handle is new.
    unsafe { owned(sys::CreateMutexW(null(), 1, name.as_ptr())) }
}

/// Only Linux has a display of our own.
pub(crate) fn connect_to_display(_: &Path) -> io::Result<DefaultStream> {
    Err(io::ErrorKind::Unsupported.into())
}

/// # Safety
///
/// `Row` is that of `family` in a table with owners.
unsafe fn table<Row: Copy>(family: u16) -> io::Result<Vec<Row>> {
    let mut size = 16 << 10;
    loop {
        // A count, and then the rows.
        let mut words = vec![0_u32; size as usize / 4 + 1];
        let (into, class) = (words.as_mut_ptr().cast(), ip::TCP_TABLE_OWNER_PID_ALL);
        // SAFETY: the buffer has that size.
        let code = unsafe { ip::GetExtendedTcpTable(into, &mut size, 0, family.into(), class, 0) };
        // It can grow again before the next call.
        if code != base::ERROR_INSUFFICIENT_BUFFER {
            check_code(code)?;
            let rows = words[1..].chunks_exact(size_of::<Row>() / 4).take(words[0] as usize);
            // SAFETY: each piece is one row, which holds only numbers.
            let read = |row: &[u32]| unsafe { row.as_ptr().cast::<Row>().read_unaligned() };
            return Ok(rows.map(read).collect());
        }
    }
}

fn port(raw: u32) -> u16 {
    u16::from_be(raw as u16)
}

/// The IPv4 sockets that listen or are connected. We connect to 127.0.0.1 only, where an IPv4
/// listener always wins over a dual-stack one.
pub(crate) fn tcp_sockets() -> io::Result<Vec<Socket>> {
    let address = |ip: u32, raw| SocketAddrV4::new(Ipv4Addr::from(ip.to_ne_bytes()), port(raw));
    // SAFETY: that is IPv4's row.
    let rows = unsafe { table::<ip::MIB_TCPROW_OWNER_PID>(AF_INET) }?;
    let socket = |row: ip::MIB_TCPROW_OWNER_PID| {
        let listening = match row.dwState as i32 {
            ip::MIB_TCP_STATE_LISTEN => true,
            ip::MIB_TCP_STATE_ESTAB => false,
            _ => return None,
        };
        let local = address(row.dwLocalAddr, row.dwLocalPort);
        let remote = address(row.dwRemoteAddr, row.dwRemotePort);
        Some(Socket { local, remote, listening, key: row.dwOwningPid.into() })
    };
    Ok(rows.into_iter().filter_map(socket).collect())
}

/// The keys of the sockets that listen on `number`, at any IPv4 or IPv6 address.
pub(crate) fn listeners_on(number: u16) -> Vec<u64> {
    let mut old = tcp_sockets().unwrap_or_default();
    old.retain(|socket| socket.listening && socket.local.port() == number);
    // SAFETY: that is IPv6's row.
    let mut new = unsafe { table::<ip::MIB_TCP6ROW_OWNER_PID>(AF_INET6) }.unwrap_or_default();
    new.retain(|row| {
        row.dwState as i32 == ip::MIB_TCP_STATE_LISTEN && port(row.dwLocalPort) == number
    });
    let new = new.iter().map(|row| row.dwOwningPid.into());
    old.iter().map(|socket| socket.key).chain(new).collect()
}

/// The sockets that a process holds open. The table names their owner, so one key stands for all.
pub(crate) fn open_sockets(pid: u32) -> impl Iterator<Item = OpenSocket> {
    std::iter::once(OpenSocket { descriptor: 0, key: pid.into() })
}

/// Whether a process is so far into its exit that it lists no open files.
pub(crate) fn open_files_are_gone(id: ProcessId) -> bool {
    !id.is_alive()
}
