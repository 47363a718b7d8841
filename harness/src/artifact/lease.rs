//! Gives each running test a copy of the frozen pair to itself, since apps write to their resources
//! and keep settings or logs beside their executable.

use std::fs;
use std::path::Path;

use super::manifest::Manifest;
use super::slot::Slot;
use super::{FrozenPair, Result, layout};
use crate::run::lock::Lock;

/// In a frozen folder.
const IN_USE: &str = "in-use";

/// A pair whose files nobody else has until this is dropped.
pub(crate) struct Lease {
    pub pair: FrozenPair,
    /// Tidies up when dropped, so it comes before the lock.
    _slot: Slot,
    _lock: Lock,
}

impl FrozenPair {
    /// Takes the first free slot, so that there are no more copies than tests that run at once.
    pub(crate) fn lease(&self) -> Result<Lease> {
        let mut number = 0;
        let (dir, lock) = loop {
            let dir = self.dir.join(IN_USE).join(number.to_string());
            match Lock::try_acquire(&dir.with_extension("lock"))? {
                Some(lock) => break (dir, lock),
                None => number += 1,
            }
        };
        let mut pair = self.clone();
        for program in std::iter::once(&mut pair.app).chain(&mut pair.cli) {
            let place = program.path.strip_prefix(&self.dir).expect("a pair holds its programs");
            program.path = dir.join(layout::lowered(place, self.height));
        }
        Ok(Lease { pair, _slot: Slot::fill(dir, self)?, _lock: lock })
    }

    /// If this pair has no slots yet, takes those of the first earlier build of the same app among
    /// `unused`. Then its first tests copy only the files that differ.
    pub(super) fn inherit_slots<'a>(&self, unused: impl Iterator<Item = &'a Path>) {
        let slots = self.dir.join(IN_USE);
        if slots.exists() {
            return;
        }
        let kind = |dir| Manifest::read(dir).ok().map(|it| (it.app, it.variant));
        let mut with_slots = unused.filter(|dir| dir.join(IN_USE).exists());
        if let Some(earlier) = with_slots.find(|dir| kind(*dir) == kind(&self.dir)) {
            // Failing costs a copy, and nothing else.
            let _ = fs::rename(earlier.join(IN_USE), slots);
        }
    }
}
