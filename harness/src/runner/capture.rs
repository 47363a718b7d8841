//! Collects what a test's process prints, in bounded memory.

use std::collections::VecDeque;
use std::io::Read;

use crate::journal::cut_notice;

/// How much is kept of the start, and again of the end.
const KEPT: usize = 1 << 20;

/// Reads to the end.
pub(super) fn collect(mut pipe: impl Read) -> String {
    let mut head = Vec::new();
    let _ = pipe.by_ref().take(KEPT as u64).read_to_end(&mut head);
    let (mut tail, mut cut, mut block) = (VecDeque::<u8>::new(), 0, vec![0; 64 << 10]);
    while let Ok(count @ 1..) = pipe.read(&mut block) {
        tail.extend(&block[..count]);
        let excess = tail.len().saturating_sub(KEPT);
        tail.drain(..excess);
        cut += excess as u64;
    }
    if cut > 0 {
        head.extend(cut_notice(cut).as_bytes());
    }
    head.extend(tail);
    String::from_utf8_lossy(&head).into_owned()
}
