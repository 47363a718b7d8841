//! Keeps a provider's variables out of everything that we write or print.
//!
//! Text is wrapped, coloured and cut short before it reaches us, so a secret is known by any
//! [`PIECE`] bytes of it in a row, and not only when it is whole.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

const STAND_IN: &str = "[redacted]";

const PIECE: usize = 8;

/// A shorter value is hidden only as a word of its own, or a `1` would take every such digit along.
const SHORTEST_IN_A_WORD: usize = 5;

#[derive(Clone, Default)]
pub(crate) struct Secrets(Option<Arc<Known>>);

struct Known {
    values: Vec<String>,
    /// At most [`PIECE`] bytes each.
    pieces: BTreeSet<Vec<u8>>,
    /// The first piece of each spelling.
    starts: BTreeSet<Vec<u8>>,
    /// The lengths that pieces have.
    lengths: BTreeSet<usize>,
    /// By two bytes: whether a piece can begin with them. It keeps a flood of output cheap.
    may_begin: Vec<bool>,
}

impl Secrets {
    pub(crate) fn new(values: impl IntoIterator<Item = String>) -> Self {
        let values: Vec<_> = values.into_iter().filter(|value| !value.trim().is_empty()).collect();
        if values.is_empty() {
            return Self(None);
        }
        let (pieces, starts, lengths) = Default::default();
        let mut known = Known { values, pieces, starts, lengths, may_begin: vec![false; 1 << 16] };
        for spelling in known.values.clone().iter().flat_map(|value| spellings(value.trim())) {
            let length = spelling.len().min(PIECE);
            known.lengths.insert(length);
            known.starts.insert(spelling.as_bytes()[..length].to_vec());
            for piece in spelling.as_bytes().windows(length) {
                let first = usize::from(piece[0]) << 8;
                match piece.get(1) {
                    Some(second) => known.may_begin[first | usize::from(*second)] = true,
                    None => known.may_begin[first..first + 256].fill(true),
                }
                known.pieces.insert(piece.to_vec());
            }
        }
        Self(Some(Arc::new(known)))
    }

    pub(crate) fn with(&self, more: impl IntoIterator<Item = String>) -> Self {
        Self::new(self.0.iter().flat_map(|known| known.values.clone()).chain(more))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Where `text` gives some of a secret away: in order, and apart from each other.
    pub(crate) fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let Some(known) = &self.0 else { return Vec::new() };
        let mut found = Vec::<Range<usize>>::new();
        // By index, and with no closure: a flood passes through here in an unoptimised build.
        let (may_begin, size, mut at) = (&known.may_begin[..], text.len(), 0);
        while at < size {
            let second = if at + 1 < size { text[at + 1] } else { 0 };
            if may_begin[(text[at] as usize) << 8 | second as usize]
                && let Some(end) = known.end_of_piece(text, at)
            {
                match found.last_mut() {
                    Some(last) if last.end >= at => last.end = last.end.max(end),
                    _ => found.push(at..end),
                }
            }
            at += 1;
        }
        found
    }

    pub(crate) fn hide_in_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let mut stream = self.stream();
        [stream.push(bytes), stream.end()].concat()
    }

    pub(crate) fn hide(&self, text: &mut String) {
        if !self.is_empty() {
            // A piece can begin or end inside a character.
            *text = String::from_utf8_lossy(&self.hide_in_bytes(text.as_bytes())).into_owned();
        }
    }

    pub(crate) fn hidden(&self, mut text: String) -> String {
        self.hide(&mut text);
        text
    }

    /// In every text and key, however deep.
    pub(crate) fn hide_in_json(&self, value: &mut Value) {
        match value {
            _ if self.is_empty() => {}
            Value::String(text) => self.hide(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_in_json(item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.hide_in_json(field));
                let old = std::mem::take(fields).into_iter();
                fields.extend(old.map(|(key, field)| (self.hidden(key), field)));
            }
            _ => {}
        }
    }

    /// For text that comes in parts.
    pub(crate) fn stream(&self) -> Stream {
        Stream { secrets: self.clone(), recent: Vec::new(), given: 0, was_hiding: false }
    }
}

impl Known {
    fn end_of_piece(&self, text: &[u8], at: usize) -> Option<usize> {
        let is_in_a_word = |end: usize| {
            let around = [at.checked_sub(1).map(|before| text[before]), text.get(end).copied()];
            around.iter().flatten().any(u8::is_ascii_alphanumeric)
        };
        self.lengths.iter().rev().map(|length| at + length).find(|&end| {
            text.get(at..end).is_some_and(|piece| self.pieces.contains(piece))
                && (end - at >= SHORTEST_IN_A_WORD || !is_in_a_word(end))
        })
    }
}

/// As it is, and as JSON, `Debug`, a URL and Base 64 write it.
pub(crate) fn spellings(value: &str) -> BTreeSet<String> {
    let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let json = |text: &str| unquoted(Value::from(text).to_string());
    let debug = |text: &str| unquoted(format!("{text:?}"));
    let form: String = form_urlencoded::byte_serialize(value.as_bytes()).collect();
    // Base 64 goes by threes, and the value may begin at any place in one.
    let aligned = (0..3).filter_map(|skipped| {
        let rest = value.as_bytes().get(skipped..)?;
        Some(BASE64_STANDARD.encode(&rest[..rest.len() / 3 * 3])).filter(|it| it.len() >= PIECE)
    });
    let written = [
        value.to_owned(),
        json(value),
        json(value).replace('/', "\\/"),
        json(&json(value)),
        debug(value),
        debug(&debug(value)),
        form.replace('+', "%20"),
        form,
    ];
    written.into_iter().chain(aligned).collect()
}

/// Holds back only what may be the start of a secret, until more comes or the text ends.
pub(crate) struct Stream {
    secrets: Secrets,
    /// The end of what was given out, in which a piece may have begun, and then what is held back.
    recent: Vec<u8>,
    given: usize,
    was_hiding: bool,
}

impl Stream {
    pub(crate) fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        let Some(known) = &self.secrets.0 else { return bytes.to_vec() };
        self.recent.extend_from_slice(bytes);
        let size = self.recent.len();
        let begins_one = |at: &usize| {
            let end = &self.recent[*at..];
            known.starts.iter().any(|start| start.len() > end.len() && start.starts_with(end))
        };
        let held = (self.given.max(size.saturating_sub(PIECE))..size).find(begins_one);
        self.give(held.unwrap_or(size))
    }

    pub(crate) fn end(&mut self) -> Vec<u8> {
        self.give(self.recent.len())
    }

    fn give(&mut self, until: usize) -> Vec<u8> {
        let (mut shown, mut at) = (Vec::new(), self.given);
        for found in self.secrets.find(&self.recent) {
            let (start, end) = (found.start.max(at), found.end.min(until));
            if start >= end {
                continue;
            }
            shown.extend_from_slice(&self.recent[at..start]);
            if start > at || !self.was_hiding {
                shown.extend_from_slice(STAND_IN.as_bytes());
            }
            (at, self.was_hiding) = (end, true);
        }
        shown.extend_from_slice(&self.recent[at..until]);
        self.was_hiding &= at == until;
        self.given = until.min(PIECE);
        self.recent.drain(..until - self.given);
        shown
    }
}
