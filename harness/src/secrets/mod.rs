//! Keeps passwords, keys and tokens out of everything that we write or print.
//!
//! They are hidden on the way out and never in memory, so what a test reads, and what its failure
//! is matched against, stays as it was.
//!
//! # What is a secret
//!
//! - A password field's value, and any text that a call enters or expects there. Such a field has
//!   `type="password"`, a password's `autocomplete`, `-webkit-text-security`, or `passw` in its
//!   name or id. It stays one when a "show" button changes its type, and it can be in a frame or an
//!   open shadow root.
//! - A call's text for a field that is never found, if the locator's last step has a secret name or
//!   the text looks like a password. That is one word of six bytes or more that mixes letters with
//!   digits or has a capital after a small letter.
//! - The answer to a `prompt` whose question contains a secret name.
//! - The value of a variable with a secret name, and the password in a URL, among the variables of
//!   `[env]`, a launch, a command or a build.
//! - Every variable in a provider's `pass` and `pass-if-set`.
//! - The values of `Authorization`, `Proxy-Authorization`, `Cookie` and `Set-Cookie`, once they
//!   pass through `t.http`, a fault proxy, DevTools or Tauri's HTTP plugin.
//!
//! A name is secret if it has a word such as `KEY`, `PASS` or `AUTH`, or one that ends in `TOKEN`,
//! `SECRET`, `PASSWORD` or `CREDENTIALS`. So `apiKey` and `PGPASSWORD` are secret, and `MAX_TOKENS`
//! is not. A variable is exempt if its name has `PUBLIC` or ends in a word such as `FILE`, `URL` or
//! `ID`, or if its value is a local path or under four bytes long. Variables and headers with
//! values such as `true` or `Bearer undefined` are exempt too.
//!
//! # Where it is hidden
//!
//! A secret is also recognised when escaped for JSON, `Debug`, URLs or HTML, and in Base64. So is
//! any part of fifteen bytes, or of eight if it has a digit, has a capital after a small letter, or
//! is a provider's.
//!
//! Earlier files are rewritten when the test ends. Terminal recordings and binary attachments get a
//! `*` for each byte, and a recording is refused if a checkpoint contains a secret. In a provider's
//! test, its variables are painted over in every page screenshot, and the desktop is not captured.
//!
//! # Limits
//!
//! These add to those in the manual's page "Isolation".
//!
//! - A plain word or short number, such as `sesame`, is redacted only as a whole word. A secret
//!   under four bytes, or a stock phrase such as `wrong password`, is redacted only as a whole line
//!   or quoted string. A cookie under eight bytes is redacted only beside its name.
//! - Test names, an exported test's own code, and the paths and keywords in `verify`'s answers and
//!   performance reports are never changed.
//! - A password that `raw` enters by script or by actions is missed if the page is left before the
//!   next locator call or `eval`. So is one that a script enters in a frame and removes again.
//! - A secret that is printed as a list of bytes is missed. A few bytes of a truncated secret can
//!   remain, and so can a password's first three keys if the page logs them in a sentence.

mod pieces;
pub(crate) mod sources;
mod stream;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, RwLock, RwLockReadGuard};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::pieces::{Pieces, Places};
pub(crate) use self::stream::Stream;

const STAND_IN: &str = "[redacted]";

/// The kinds differ in which of their parts are hidden when the rest is missing.
#[derive(Clone, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Secret {
    /// A provider's variable: every part.
    Key(String),
    /// It may be made of ordinary words: the parts that no other text would have.
    Text(String),
    /// A text that the page gets key by key: also each of its beginnings.
    Typed(String),
    /// The name of one key that was pressed.
    Keystroke(String),
}

impl Secret {
    pub(crate) fn text(&self) -> &str {
        let (Self::Key(text) | Self::Text(text) | Self::Typed(text) | Self::Keystroke(text)) = self;
        text
    }
}

/// All that one test must not give away. Clones share it, and so learn of new ones together.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(from = "Vec<Secret>", into = "Vec<Secret>")]
pub(crate) struct Secrets(Arc<Shared>);

type Listener = Box<dyn Fn(Secret) + Send + Sync>;

type Rewrite = Box<dyn FnOnce(&Secrets) + Send>;

#[derive(Default)]
struct Shared {
    known: RwLock<Known>,
    listener: OnceLock<Listener>,
    /// Each with the number of secrets that its file was written with.
    rewrites: Mutex<Vec<(usize, Rewrite)>>,
}

#[derive(Default)]
struct Known {
    secrets: BTreeSet<Secret>,
    pieces: Pieces,
}

impl From<Vec<Secret>> for Secrets {
    fn from(all: Vec<Secret>) -> Self {
        let secrets = Self::default();
        all.into_iter().for_each(|secret| secrets.add(secret));
        secrets
    }
}

impl From<Secrets> for Vec<Secret> {
    fn from(secrets: Secrets) -> Self {
        secrets.known().secrets.iter().cloned().collect()
    }
}

impl Secrets {
    fn known(&self) -> RwLockReadGuard<'_, Known> {
        self.0.known.read().unwrap()
    }

    pub(crate) fn add(&self, secret: Secret) {
        let mut known = self.0.known.write().unwrap();
        if secret.text().trim().is_empty() || !known.secrets.insert(secret.clone()) {
            return;
        }
        known.pieces.add(&secret);
        drop(known);
        self.0.listener.get().into_iter().for_each(|tell| tell(secret.clone()));
    }

    /// Has `tell` called for each that is added from now on.
    pub(crate) fn on_add(&self, tell: impl Fn(Secret) + Send + Sync + 'static) {
        let _ = self.0.listener.set(Box::new(tell));
    }

    /// For a file outside the journal, before it is written. If more secrets are known by the end
    /// of the test, `rewrite` is called then.
    #[cfg(feature = "devtools")]
    pub(crate) fn rewrite_later(&self, rewrite: impl FnOnce(&Self) + Send + 'static) {
        self.0.rewrites.lock().unwrap().push((self.count(), Box::new(rewrite)));
    }

    pub(crate) fn rewrite_now(&self) {
        let all = std::mem::take(&mut *self.0.rewrites.lock().unwrap());
        all.into_iter().filter(|(known, _)| *known < self.count()).for_each(|(_, it)| it(self));
    }

    /// It only grows, so it tells whether something that was hidden earlier needs another look.
    pub(crate) fn count(&self) -> usize {
        self.known().secrets.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.count() == 0
    }

    /// A copy with the providers' variables alone.
    pub(crate) fn keys(&self) -> Self {
        let mut all = Vec::from(self.clone());
        all.retain(|secret| matches!(secret, Secret::Key(_)));
        all.into()
    }

    /// A copy that hides every part of `more` too.
    pub(crate) fn with(&self, more: impl IntoIterator<Item = String>) -> Self {
        let mut all = Vec::from(self.clone());
        all.extend(more.into_iter().map(Secret::Key));
        all.into()
    }

    /// Where `text` gives some of a secret away: in order, and apart from each other.
    pub(crate) fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        self.known().pieces.find(text, Places::ALL)
    }

    pub(crate) fn hide(&self, text: &mut String) {
        self.replace(text, Places::ALL);
    }

    pub(crate) fn hidden(&self, mut text: String) -> String {
        self.hide(&mut text);
        text
    }

    /// For what a program will read, and a match by chance would break. It leaves the secrets that
    /// are too short or too common to be told from other text.
    pub(crate) fn hidden_in_code(&self, mut text: String) -> String {
        self.replace(&mut text, Places::CERTAIN);
        text
    }

    fn replace(&self, text: &mut String, places: Places) {
        let (mut shown, mut at) = (String::new(), 0);
        for found in self.known().pieces.find(text.as_bytes(), places) {
            // A piece can begin or end inside a character.
            shown += &text[at..text.floor_char_boundary(found.start).max(at)];
            shown += STAND_IN;
            at = text.ceil_char_boundary(found.end);
        }
        if at > 0 {
            *text = shown + &text[at..];
        }
    }

    /// As [`Self::hidden_in_code`], with a `*` for each byte, so that all else keeps its place.
    pub(crate) fn mask(&self, bytes: &mut [u8]) {
        let found = self.known().pieces.find(bytes, Places::CERTAIN);
        found.into_iter().for_each(|found| bytes[found].fill(b'*'));
    }

    /// In a file of any kind.
    pub(crate) fn hidden_in_file(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        // A picture is compressed, so a match in it would be chance, and would break it.
        if self.is_empty() || bytes.starts_with(b"\x89PNG") || bytes.starts_with(b"\xff\xd8\xff") {
            return bytes;
        }
        match String::from_utf8(bytes) {
            Ok(text) => return self.hidden(text).into_bytes(),
            Err(binary) => bytes = binary.into_bytes(),
        }
        self.mask(&mut bytes);
        bytes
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
                fields.extend(old.map(|(key, field)| (self.hidden_in_code(key), field)));
            }
            _ => {}
        }
    }

    /// For JSON of our own shape, which a program will read. The names of its fields stay, and so do
    /// the values of those in `own`. A password can be any word, such as the project's folder's name.
    #[cfg_attr(not(feature = "devtools"), allow(dead_code))]
    pub(crate) fn hide_in_fields(&self, json: &mut Value, own: &[&str]) {
        match json {
            _ if self.is_empty() => {}
            Value::Array(items) => items.iter_mut().for_each(|it| self.hide_in_fields(it, own)),
            Value::Object(fields) => {
                for (name, field) in fields {
                    match name.as_str() {
                        name if own.contains(&name) => {}
                        // What the app or the protocol has shaped.
                        "args" | "params" | "result" | "value" => self.hide_in_json(field),
                        _ => self.hide_in_fields(field, own),
                    }
                }
            }
            _ => self.hide_in_json(json),
        }
    }

    /// The first stretch of `text` with no secret in it, for a person to paste into a test as the
    /// name of an error. With a stand-in in it, it would match nothing.
    pub(crate) fn quotable<'a>(&self, text: &'a str) -> &'a str {
        let mut at = 0;
        for found in self.find(text.as_bytes()) {
            let before = &text[at..text.floor_char_boundary(found.start).max(at)];
            if !before.trim().is_empty() {
                return before.trim();
            }
            at = text.ceil_char_boundary(found.end);
        }
        text[at..].trim()
    }

    /// For text that comes in parts.
    pub(crate) fn stream(&self) -> Stream {
        Stream::new(self.clone())
    }
}
