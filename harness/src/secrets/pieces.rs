//! How a secret is recognised.
//!
//! Text is wrapped, coloured, encoded and cut short before it reaches us, so a secret is known by
//! short pieces of each of its spellings. A piece that ordinary text could have too counts only in
//! some places: hiding it everywhere would garble messages, and the gaps would give it away.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde_json::Value;

use super::Secret;

/// Of a piece that looks random.
const PIECE: usize = 8;

/// Of any other piece. With its length it fills a `u128`.
const LONGEST: usize = 15;

/// How many bytes of a piece [`Pieces::long`] goes by.
const HASHED: usize = 4;

/// How far before and after a piece its place is judged.
pub(super) const BEHIND: usize = LONGEST + 8;
const AHEAD: usize = 3;

/// The stuff of made-up passwords, which messages are full of as well.
const COMMON: &str = "a admin app bad correct default demo dummy error example fake false guest \
    incorrect invalid is key login main mock my new none not null old pass password redacted right \
    root secret test testing the token true user valid value wrong";

/// Where a piece counts, as a set.
#[derive(Clone, Copy)]
pub(super) struct Places(u8);

const ANYWHERE: u8 = 1;
const AS_A_WORD: u8 = 2;
/// As the last word of a line or of a quotation.
const LAST: u8 = 4;
/// As the whole of a line, of a quotation, or of a value in a URL.
const ALONE: u8 = 8;
/// Before the `…` with which we cut a long text short.
const CUT: u8 = 16;
/// Nowhere by itself: a spelling begins with it.
const BEGINS: u8 = 32;

impl Places {
    pub(super) const ALL: Self = Self(!0);
    pub(super) const CERTAIN: Self = Self(ANYWHERE | AS_A_WORD);
}

#[derive(Default)]
pub(super) struct Pieces {
    places: BTreeMap<u128, u8>,
    /// A bit for each length that pieces have: by the hash of their start, and for shorter ones by
    /// their first byte. These keep a flood of output cheap.
    long: Vec<u16>,
    short: Vec<u16>,
}

impl Pieces {
    pub(super) fn add(&mut self, secret: &Secret) {
        self.long.resize(1 << 16, 0);
        self.short.resize(1 << 8, 0);
        for spelling in spellings(secret.text().trim()) {
            let bytes = spelling.as_bytes();
            let start = &bytes[..bytes.len().min(LONGEST)];
            let whole = match secret {
                Secret::Key(_) if bytes.len() <= HASHED => AS_A_WORD,
                Secret::Key(_) => ANYWHERE,
                Secret::Keystroke(_) => ALONE,
                _ if bytes.len() > LONGEST => ANYWHERE,
                _ => places_for(bytes),
            };
            self.insert(start, whole);
            for end in 1..=start.len() {
                let begun = &start[..end];
                let typed = match (secret, places_for(begun)) {
                    (Secret::Typed(_), ALONE) => ALONE,
                    (Secret::Typed(_), _) if looks_random(begun) => AS_A_WORD,
                    (Secret::Typed(_), _) => LAST,
                    _ => 0,
                };
                self.insert(begun, BEGINS | typed | if end >= HASHED { CUT } else { 0 });
            }
            // By their ends, so that a stream knows each byte for what it is as soon as it comes.
            for end in (PIECE..=bytes.len()).filter(|_| whole == ANYWHERE) {
                let piece = &bytes[end - PIECE..end];
                if matches!(secret, Secret::Key(_)) || looks_random(piece) {
                    self.insert(piece, ANYWHERE);
                } else if end >= LONGEST {
                    self.insert(&bytes[end - LONGEST..end], ANYWHERE);
                }
            }
        }
    }

    fn insert(&mut self, piece: &[u8], places: u8) {
        *self.places.entry(key(piece)).or_default() |= places;
        match *piece {
            _ if places == BEGINS => {}
            [a, b, c, d, ..] => {
                self.long[hash(u32::from_be_bytes([a, b, c, d]).into())] |= 1 << piece.len();
            }
            _ => self.short[usize::from(piece[0])] |= 1 << piece.len(),
        }
    }

    fn places_of(&self, piece: &[u8]) -> u8 {
        self.places.get(&key(piece)).copied().unwrap_or(0)
    }

    /// In order, and apart from each other.
    pub(super) fn find(&self, text: &[u8], wanted: Places) -> Vec<Range<usize>> {
        let mut found = Vec::<Range<usize>>::new();
        if self.places.is_empty() {
            return found;
        }
        // By index, and with no closure: a flood passes through here in an unoptimised build.
        let (long, short, size) = (&self.long[..], &self.short[..], text.len());
        let (mut ahead, mut next) = (0_u64, 0);
        while next < size + HASHED - 1 {
            ahead = (ahead << 8 & 0xffff_ffff) | if next < size { text[next] as u64 } else { 0 };
            next += 1;
            if next < HASHED {
                continue;
            }
            let (at, mut lengths) = (next - HASHED, long[hash(ahead)]);
            if short[text[at] as usize] != 0 && starts_a_word(text, at) {
                lengths |= short[text[at] as usize];
            }
            if lengths != 0
                && let Some(end) = self.end_of_piece(text, at, lengths, wanted)
            {
                match found.last_mut() {
                    Some(last) if last.end >= at => last.end = last.end.max(end),
                    _ => found.push(at..end),
                }
            }
        }
        found
    }

    /// Of the longest that counts there.
    fn end_of_piece(
        &self,
        text: &[u8],
        at: usize,
        mut lengths: u16,
        wanted: Places,
    ) -> Option<usize> {
        while lengths != 0 {
            let length = lengths.ilog2();
            lengths ^= 1 << length;
            let end = at + length as usize;
            if end <= text.len() && counts(self.places_of(&text[at..end]) & wanted.0, text, at..end)
            {
                return Some(end);
            }
        }
        None
    }

    /// Where the end of `text` begins of which only more text can tell whether it is a secret.
    pub(super) fn undecided(&self, text: &[u8], from: usize) -> Option<usize> {
        let is_open = |at: &usize| {
            let rest = &text[*at..];
            let awaits_its_place = |ahead: usize| {
                let (piece, after) = rest.split_at(rest.len().saturating_sub(ahead));
                piece.len() <= LONGEST
                    && matches!(after, b"\"" | b"\\" | b"\\\"" | b"\xe2" | b"\xe2\x80")
                    && self.places_of(piece) & (ALONE | CUT) != 0
            };
            (rest.len() <= LONGEST && self.places_of(rest) & BEGINS != 0)
                || (1..AHEAD).any(awaits_its_place)
        };
        (from.max(text.len().saturating_sub(LONGEST + AHEAD))..text.len()).find(is_open)
    }
}

#[inline(always)]
fn hash(four_bytes: u64) -> usize {
    ((four_bytes * 0x9e37_79b1) >> 24 & 0xffff) as usize
}

fn key(piece: &[u8]) -> u128 {
    let mut bytes = [piece.len() as u8; LONGEST + 1];
    bytes[..piece.len()].copy_from_slice(piece);
    u128::from_be_bytes(bytes)
}

/// For a short text that a person has chosen.
fn places_for(text: &[u8]) -> u8 {
    let lower = String::from_utf8_lossy(text).to_lowercase();
    let is_common = |word| COMMON.split(' ').any(|common| common == word);
    if text.len() < HASHED || lower.split([' ', '-', '_']).all(is_common) {
        ALONE
    } else if text.len() < PIECE && text.iter().all(u8::is_ascii_digit)
        || text.iter().all(u8::is_ascii_alphabetic) && !looks_random(text)
        || text.len() == HASHED
    {
        AS_A_WORD
    } else {
        ANYWHERE
    }
}

/// Whether it has what words lack: a digit, or a capital after a small letter.
pub(super) fn looks_random(text: &[u8]) -> bool {
    let (mut at, mut after_small) = (0, false);
    while at < text.len() {
        match text[at] {
            b'0'..=b'9' => return true,
            b'A'..=b'Z' if after_small => return true,
            byte => after_small = byte.is_ascii_lowercase(),
        }
        at += 1;
    }
    false
}

fn starts_a_word(text: &[u8], at: usize) -> bool {
    // An escape or a colour ends in a letter or a digit, and is no part of the word after it.
    !matches!(text[..at], [.., b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z'])
        || matches!(
            text[..at],
            [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'[' | b'0'..=b'9', b'm']
        )
}

fn counts(places: u8, text: &[u8], piece: Range<usize>) -> bool {
    if places & (ANYWHERE | AS_A_WORD | LAST | ALONE | CUT) == 0 {
        return false;
    }
    let (before, after) = (&text[..piece.start], &text[piece.end..]);
    let (is_long, starts) = (piece.len() >= HASHED, starts_a_word(text, piece.start));
    let closes = match after {
        // The name of a field.
        [b'"', b':', ..] | [b'\\', b'"', b':', ..] => false,
        [] | [b'\r' | b'\n' | b'"' | b'\'' | b'\\' | b'&', ..] => true,
        _ => false,
    };
    let is_alone = match (before, after) {
        ([.., b'"'], [b'"', ..] | [b'\\', b'"' | b'\\', ..]) => !before.ends_with(b"type=\""),
        ([.., b'\''], [b'\'', ..]) | ([] | [.., b'\n'], [] | [b'\r' | b'\n', ..]) => true,
        ([.., b'='], _) => is_long,
        _ => false,
    };
    places & ANYWHERE != 0
        || places & AS_A_WORD != 0
            && starts
            && !after.first().is_some_and(u8::is_ascii_alphanumeric)
        || places & LAST != 0 && starts && closes
        || places & ALONE != 0 && is_alone && closes
        || places & CUT != 0 && after.starts_with("…".as_bytes())
}

/// As it is, and as JSON, `Debug`, a URL, HTML and Base 64 write it.
fn spellings(value: &str) -> BTreeSet<String> {
    let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let json = |text: &str| unquoted(Value::from(text).to_string());
    let debug = |text: &str| unquoted(format!("{text:?}"));
    let ascii = json(value).encode_utf16().fold(String::new(), |mut ascii, unit| {
        match u8::try_from(unit) {
            Ok(byte @ ..0x80) => ascii.push(byte.into()),
            _ => ascii += &format!("\\u{unit:04x}"),
        }
        ascii
    });
    let form: String = form_urlencoded::byte_serialize(value.as_bytes()).collect();
    let url = form.replace('+', "%20");
    // What `encodeURIComponent` leaves alone.
    let component = "!'()~"
        .chars()
        .fold(url.clone(), |url, it| url.replace(&format!("%{:X}", it as u8), &it.to_string()));
    let html = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let attribute = html.replace('"', "&quot;");
    // Base 64 goes by threes, and the value may begin at any place in one. The digits at either
    // end depend on what is beside it.
    let base64 = (0..3_usize).flat_map(|before| {
        let all = BASE64_STANDARD_NO_PAD.encode([&[0, 0][..before], value.as_bytes()].concat());
        let own = all[(before * 8).div_ceil(6)..(before + value.len()) * 8 / 6].to_owned();
        [own.replace('+', "-").replace('/', "_"), own]
    });
    let written = [
        value.to_owned(),
        json(value),
        json(value).replace('/', "\\/"),
        json(&json(value)),
        ascii,
        debug(value),
        debug(&debug(value)),
        form,
        url,
        component,
        html,
        attribute.replace('\'', "&#39;"),
        attribute.replace('\'', "&#x27;"),
        attribute,
    ];
    written.into_iter().chain(base64.filter(|it| it.len() >= 6)).collect()
}
