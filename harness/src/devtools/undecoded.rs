//! What stands in for `decoded.rs` without the feature `source-maps`.

use super::maps::Position;

pub(super) enum Decoded {}

impl Decoded {
    pub(super) fn read(_: &[u8]) -> Result<Self, String> {
        Err("native-e2e was built without its feature `source-maps`".into())
    }

    pub(super) fn source_at(&self, _: Position) -> Option<(&str, Position)> {
        match *self {}
    }

    pub(super) fn name_at(&self, _: Position) -> Option<&str> {
        match *self {}
    }
}
