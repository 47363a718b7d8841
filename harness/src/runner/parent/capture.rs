//! Collects what a test's process prints, in bounded memory.

use std::io::{PipeReader, Read, Write};
use std::sync::{Arc, Mutex, mpsc};

use crate::journal::{HeadAndTail, cut_notice};
use crate::process::supervisor::LAST_OUTPUT;
use crate::secrets::Secrets;

/// The blocks that were read, and how many bytes of them were cut.
type Kept = (HeadAndTail<Vec<u8>>, u64);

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
                    None => {
                        let (blocks, cut) = &mut *kept.lock().unwrap();
                        blocks
                            .push(block[..count].into(), Vec::len, |old| *cut += old.len() as u64);
                    }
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
        let (blocks, cut) = std::mem::take(&mut *self.kept.lock().unwrap());
        let mut head = blocks.head.concat();
        if cut > 0 {
            head.extend(cut_notice(cut).as_bytes());
        }
        head.extend(Vec::from(blocks.tail).concat());
        // Only now, when all are known.
        self.secrets.hidden(String::from_utf8_lossy(&head).into_owned())
    }
}
