//! Collects what a test's process prints, in bounded memory.

use std::collections::VecDeque;
use std::io::{PipeReader, Read, Write};
use std::sync::{Arc, Mutex, mpsc};

use crate::journal::cut_notice;
use crate::process::supervisor::LAST_OUTPUT;
use crate::secrets::Secrets;

/// How much is kept of the start, and again of the end.
const KEPT: usize = 1 << 20;

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    cut: u64,
    tail: VecDeque<u8>,
}

impl Kept {
    fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(KEPT);
        self.tail.drain(..excess);
        self.cut += excess as u64;
    }
}

pub(super) struct Capture {
    kept: Arc<Mutex<Kept>>,
    at_the_end: mpsc::Receiver<()>,
    secrets: Secrets,
}

impl Capture {
    /// With somewhere `to` show it, it is passed on as it comes, and not kept.
    pub(super) fn start(
        mut pipe: PipeReader,
        secrets: &Secrets,
        mut to: Option<Box<dyn Write + Send>>,
    ) -> Self {
        let (kept, (done, at_the_end)) = (Arc::<Mutex<Kept>>::default(), mpsc::channel());
        let capture = Self { kept: kept.clone(), at_the_end, secrets: secrets.clone() };
        let mut stream = secrets.stream();
        std::thread::spawn(move || {
            let mut block = vec![0; 64 << 10];
            let show = |to: &mut dyn Write, bytes: Vec<u8>| {
                let _ = to.write_all(&bytes).and_then(|()| to.flush());
            };
            while let Ok(count @ 1..) = pipe.read(&mut block) {
                match &mut to {
                    Some(to) => show(to, stream.push(&block[..count])),
                    None => kept.lock().unwrap().push(&block[..count]),
                }
            }
            to.iter_mut().for_each(|to| show(to, stream.end()));
            done.send(())
        });
        capture
    }

    /// For when the supervisor has exited.
    pub(super) fn finish(self) -> String {
        let _ = self.at_the_end.recv_timeout(LAST_OUTPUT);
        let Kept { mut head, cut, tail } = std::mem::take(&mut *self.kept.lock().unwrap());
        if cut > 0 {
            head.extend(cut_notice(cut).as_bytes());
        }
        head.extend(tail);
        // Only now, when all are known.
        self.secrets.hidden(String::from_utf8_lossy(&head).into_owned())
    }
}
