//! Reads the kernel's answers. The `libc` crate has none of these structures, so fields are taken by
//! their offsets in `<sys/sysctl.h>` and `<sys/proc_info.h>`, which are the same on both processors.

use std::net::{Ipv4Addr, SocketAddrV4};

use crate::os::{Process, ProcessId, Socket};

pub(super) fn field<const N: usize>(record: &[u8], at: usize) -> Option<[u8; N]> {
    record.get(at..)?.first_chunk().copied()
}

fn number(record: &[u8], at: usize) -> Option<u32> {
    field(record, at).map(u32::from_ne_bytes)
}

/// As far as the first NUL.
pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next().unwrap_or_default()).into_owned()
}

#[derive(Debug)]
pub(super) struct Entry {
    pub process: Process,
    pub is_traced: bool,
    pub is_stopped: bool,
}

/// From an array of `kinfo_proc`.
pub(super) fn processes(table: &[u8]) -> impl Iterator<Item = Entry> {
    const SIZE: usize = 648;
    const P_TRACED: u32 = 0x800;
    const SSTOP: u8 = 4;
    const SZOMB: u8 = 5;
    table.chunks_exact(SIZE).filter_map(|record| {
        let (seconds, microseconds) = (u64::from_ne_bytes(field(record, 0)?), number(record, 8)?);
        let start = seconds.checked_mul(1_000_000)?.checked_add(microseconds.into())?;
        let (flags, state, pid) = (number(record, 32)?, record[36], number(record, 40)?);
        let (name, parent) = (text(&record[243..260]), number(record, 560)?);
        Some(Entry {
            process: Process { id: ProcessId { pid, start }, parent, name, ended: state == SZOMB },
            is_traced: flags & P_TRACED != 0,
            is_stopped: state == SSTOP,
        })
    })
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Strings {
    pub arguments: Vec<String>,
    /// As `NAME=value`. The system leaves out those of its own protected programs.
    pub variables: Vec<String>,
}

/// From `KERN_PROCARGS2`: a count, the program's path, padding, and then the strings.
pub(super) fn strings(answer: &[u8]) -> Option<Strings> {
    let count = number(answer, 0)? as usize;
    let all = answer[4..].split(|byte| *byte == 0).skip(1).skip_while(|it| it.is_empty());
    let mut all = all.map(text);
    let arguments = all.by_ref().take(count).collect();
    Some(Strings { arguments, variables: all.take_while(|it| !it.is_empty()).collect() })
}

/// The sockets' descriptors in an array of `proc_fdinfo`.
pub(super) fn socket_descriptors(files: &[u8]) -> impl Iterator<Item = u32> {
    const PROX_FDTYPE_SOCKET: u32 = 2;
    let sockets = files.chunks_exact(8).filter(|it| number(it, 4) == Some(PROX_FDTYPE_SOCKET));
    sockets.filter_map(|file| number(file, 0))
}

#[derive(Debug)]
pub(super) struct Tcp {
    /// Of an IPv6 socket's addresses, only the ports mean anything.
    pub socket: Socket,
    pub is_ipv4: bool,
}

/// From a `socket_fdinfo`, if it is of a TCP socket that listens or is connected.
pub(super) fn tcp(record: &[u8]) -> Option<Tcp> {
    const AF_INET: u32 = 2;
    const SOCKINFO_TCP: u32 = 2;
    const TSI_S_LISTEN: u32 = 1;
    const TSI_S_ESTABLISHED: u32 = 4;
    let (family, kind, state) = (number(record, 184)?, number(record, 256)?, number(record, 344)?);
    if kind != SOCKINFO_TCP || ![TSI_S_LISTEN, TSI_S_ESTABLISHED].contains(&state) {
        return None;
    }
    // A port is an `int` that holds the two bytes in the network's order.
    let address = |ip, port| {
        let ip = Ipv4Addr::from(field::<4>(record, ip)?);
        Some(SocketAddrV4::new(ip, u16::from_be(number(record, port)? as u16)))
    };
    let socket = Socket {
        local: address(324, 268)?,
        remote: address(308, 264)?,
        listening: state == TSI_S_LISTEN,
        // `insi_gencnt`, which counts all TCP sockets since the machine started.
        key: u64::from_ne_bytes(field(record, 272)?),
    };
    Some(Tcp { socket, is_ipv4: family == AF_INET })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn record(size: usize, fields: &[(usize, &[u8])]) -> Vec<u8> {
        let mut record = vec![0; size];
        for (at, bytes) in fields {
            record[*at..][..bytes.len()].copy_from_slice(bytes);
        }
        record
    }

    #[test]
    fn a_process_is_known_by_its_start_to_the_microsecond() {
        let common: &[(usize, &[u8])] =
            &[(0, &[2]), (8, &[7]), (40, &[9]), (243, b"sh"), (560, &[1])];
        let states: [&[(usize, &[u8])]; 2] = [&[(33, &[8]), (36, &[4])], &[(36, &[5])]];
        let table = states.map(|state| record(648, &[common, state].concat())).concat();
        let [debugged, ended] = &processes(&table).collect::<Vec<_>>()[..] else { panic!() };
        let Process { id, parent, name, .. } = &debugged.process;
        assert_eq!((*id, *parent, &**name), (ProcessId { pid: 9, start: 2_000_007 }, 1, "sh"));
        assert!(debugged.is_traced && debugged.is_stopped && !debugged.process.ended);
        assert!(!ended.is_traced && !ended.is_stopped && ended.process.ended);
    }

    #[test]
    fn an_argument_is_never_taken_for_a_variable() {
        let found = strings(b"\x03\0\0\0/bin/env\0\0\0\0env\0\0A=1\0B=2\0\0\0apple=1\0").unwrap();
        assert_eq!(found.arguments, ["env", "", "A=1"]);
        assert_eq!(found.variables, ["B=2"]);
    }

    #[test]
    fn only_tcp_sockets_that_listen_or_are_connected_count() {
        let socket = |family, kind, state| {
            let address: &[(usize, &[u8])] = &[(268, &[0x1f, 0x90]), (324, &[127, 0, 0, 1])];
            let rest: &[(usize, &[u8])] = &[(184, &[family]), (256, &[kind]), (344, &[state])];
            tcp(&record(792, &[address, rest, &[(272, &[5])]].concat()))
        };
        let Tcp { socket: found, is_ipv4 } = socket(2, 2, 1).unwrap();
        assert!(is_ipv4 && found.listening && found.key == 5);
        assert_eq!(found.local.to_string(), "127.0.0.1:8080");
        assert!(!socket(30, 2, 1).unwrap().is_ipv4 && !socket(2, 2, 4).unwrap().socket.listening);
        assert!(socket(2, 2, 0).is_none() && socket(1, 3, 1).is_none());
        let files = record(16, &[(0, &[3]), (4, &[1]), (8, &[4]), (12, &[2])]);
        assert_eq!(socket_descriptors(&files).collect::<Vec<_>>(), [4]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_answer_is_read_past_its_end(answer in prop::collection::vec(0..3_u8, 0..700)) {
            prop_assert!(processes(&answer).count() <= answer.len() / 648);
            prop_assert_eq!(strings(&answer).is_some(), answer.len() >= 4);
            prop_assert!(tcp(&answer).is_none() || answer.len() >= 348);
        }
    }
}
