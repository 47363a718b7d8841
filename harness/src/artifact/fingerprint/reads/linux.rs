//! Shows that a hook reads no Rust, by watching what is opened while it runs.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};
use rustix::io::Errno;

use super::hook::is_rust;

pub(super) struct Watch {
    events: OwnedFd,
    /// The folders with sources. To list one is to look for those.
    with_sources: BTreeSet<i32>,
}

impl Watch {
    /// `None` where the system's limits do not allow it.
    pub(super) fn start<'a>(rust: impl Iterator<Item = &'a Path>) -> Option<Self> {
        let mut folders = BTreeMap::<_, bool>::new();
        for file in rust {
            // The events of a link's file come in that file's own folder.
            let file = if file.is_symlink() { file.canonicalize().ok()? } else { file.into() };
            *folders.entry(file.parent()?.to_owned()).or_default() |= file.extension()? == "rs";
        }
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        let mut with_sources = BTreeSet::new();
        for (folder, has_sources) in folders {
            let watch = inotify::add_watch(&events, folder, WatchFlags::OPEN).ok()?;
            with_sources.extend(has_sources.then_some(watch));
        }
        Some(Self { events, with_sources })
    }

    /// It cannot tell who read, so an editor that does so at that moment costs the next hook.
    pub(super) fn saw_rust_read(self) -> bool {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = Reader::new(&self.events, &mut buffer);
        loop {
            let event = match events.next() {
                Ok(event) => event,
                Err(error) => return error != Errno::AGAIN,
            };
            let is_about_rust = match event.file_name() {
                Some(name) => is_rust(Path::new(&*name.to_string_lossy())),
                None => self.with_sources.contains(&event.wd()),
            };
            if is_about_rust || event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                return true;
            }
        }
    }
}
