//! Windows and macOS do not tell an ordinary program that a file was read.

use std::path::Path;

pub(super) enum Watch {}

impl Watch {
    pub(super) fn start<'a>(_: impl Iterator<Item = &'a Path>) -> Option<Self> {
        None
    }

    pub(super) fn saw_rust_read(self) -> bool {
        match self {}
    }
}
