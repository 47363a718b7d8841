//! A source map, read by the `sourcemap` crate.

use sourcemap::{DecodedMap, SourceMap, Token};

use super::maps::Position;

pub(super) struct Decoded(SourceMap);

impl Decoded {
    pub(super) fn read(bytes: &[u8]) -> Result<Self, String> {
        let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
        let map = sourcemap::decode_slice(bytes).and_then(|map| match map {
            DecodedMap::Regular(map) => Ok(map),
            DecodedMap::Index(sections) => sections.flatten(),
            DecodedMap::Hermes(map) => Ok((*map).clone()),
        });
        map.map(Self).map_err(|error| format!("what it names is not a source map: {error}"))
    }

    pub(super) fn source_at(&self, position: Position) -> Option<(&str, Position)> {
        let token = self.token(position)?;
        Some((token.get_source()?, token.get_src()))
    }

    pub(super) fn name_at(&self, position: Position) -> Option<&str> {
        self.token(position).filter(|token| token.get_dst() == position)?.get_name()
    }

    fn token(&self, (line, column): Position) -> Option<Token<'_>> {
        // The crate would let a line's last segment run on into the lines below.
        self.0.lookup_token(line, column).filter(|token| token.get_dst_line() == line)
    }
}
