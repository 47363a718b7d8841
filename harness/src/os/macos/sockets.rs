//! Ports and who holds them. Sockets are found through the open files of this user's processes, so
//! another user's listener is never seen, and never spoken to.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io;

use super::records::{self, Tcp};
use super::{create_private_dir, is_own_file, kernel, own_lock_path, processes};
use crate::os::{OpenSocket, ProcessId, Socket};

/// Takes `name` among this user's processes for as long as the result lives, or fails with
/// `AddrInUse`.
pub(crate) fn claim_name(name: &str) -> io::Result<File> {
    let folder = own_lock_path("names");
    create_private_dir(&folder)?;
    if folder.is_symlink() || !is_own_file(&folder) {
        return Err(io::Error::other(format!("{} is another user's", folder.display())));
    }
    let file = File::create(folder.join(name))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(io::ErrorKind::AddrInUse.into()),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn held_by(pid: u32) -> Vec<(u32, Tcp)> {
    let tcp = |descriptor| Some((descriptor, records::tcp(&kernel::socket(pid, descriptor))?));
    records::socket_descriptors(&kernel::open_files(pid)).filter_map(tcp).collect()
}

/// Each once, however many processes hold it.
fn all() -> impl Iterator<Item = Tcp> {
    let held = processes().into_iter().flat_map(|process| held_by(process.id.pid));
    held.map(|(_, tcp)| (tcp.socket.key, tcp)).collect::<BTreeMap<_, _>>().into_values()
}

/// The IPv4 sockets that listen or are connected.
pub(crate) fn tcp_sockets() -> io::Result<Vec<Socket>> {
    Ok(all().filter(|tcp| tcp.is_ipv4).map(|tcp| tcp.socket).collect())
}

/// The keys of the sockets that listen on `port`, at any IPv4 or IPv6 address.
pub(crate) fn listeners_on(port: u16) -> Vec<u64> {
    let sockets = all().map(|tcp| tcp.socket);
    sockets.filter(|it| it.listening && it.local.port() == port).map(|it| it.key).collect()
}

/// The TCP sockets that a process holds open.
pub(crate) fn open_sockets(pid: u32) -> impl Iterator<Item = OpenSocket> {
    held_by(pid).into_iter().map(|(descriptor, tcp)| OpenSocket { descriptor, key: tcp.socket.key })
}

/// Whether a process is so far into its exit that it lists no open files.
pub(crate) fn open_files_are_gone(id: ProcessId) -> bool {
    !id.is_alive() || kernel::open_files(id.pid).is_empty()
}
