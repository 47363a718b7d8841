//! Which variables, headers and prompts hold a secret. `app/page/passwords.js` knows the fields.

use std::ffi::OsStr;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::pieces::looks_random;
use super::{STAND_IN, Secret, Secrets};

/// These count only as whole words, or `KEYBOARD` and `BYPASS` would.
const WORDS: &str = "AUTH AUTHORIZATION BEARER COOKIE DSN JWT KEY KEYS PASS PAT PIN PW PWD";

/// These count at a word's end too, as in `PGPASSWORD`.
const ENDINGS: &str = "ACCESSKEY APIKEY CREDENTIAL CREDENTIALS PASSCODE PASSPHRASE PASSWD PASSWORD \
    PASSWORDS PRIVATEKEY SECRET SECRETKEY SECRETS TOKEN";

/// A variable whose name ends in one of these only says something about a secret.
const ABOUT: &str = "BACKEND DIR DOMAIN ENABLED ENDPOINT FILE HOST ID LENGTH METHOD MODE NAME PATH \
    PORT PROVIDER SOCK STORE TIMEOUT TTL TYPE URI URL USER USERNAME";

/// Switches, and what a program sends in place of a secret that it lacks. Hiding these would hide
/// the very fault, and take the word out of every other message.
const NO_SECRETS: &str = "BASIC BEARER DELETED FALSE NONE NULL TRUE UNDEFINED";

/// A shorter cookie is a setting, such as `theme=dark`, and is hidden only together with its name.
const SHORTEST_COOKIE: usize = 8;

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn is_no_secret(value: &str) -> bool {
    let value = value.trim();
    value.is_empty() || value.starts_with("[object ") || is_among(NO_SECRETS, &value.to_uppercase())
}

/// In capitals. `apiKey` has two.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_small) = (String::new(), false);
    for character in name.chars() {
        spaced.extend((after_small && character.is_uppercase()).then_some(' '));
        spaced.push(if character.is_alphabetic() { character } else { ' ' });
        after_small = character.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_uppercase).collect()
}

/// For a variable's name, a prompt's question or a field's label.
pub(crate) fn names_a_secret(name: &str) -> bool {
    words(name).iter().any(|word| {
        is_among(WORDS, word) || ENDINGS.split(' ').any(|ending| word.ends_with(ending))
    })
}

/// For a text whose field was never found, and so could not say what it is for.
pub(crate) fn may_be_a_password(text: &str) -> bool {
    let is_one_word = text.len() >= 6 && !text.contains(char::is_whitespace);
    is_one_word && text.contains(char::is_alphabetic) && looks_random(text.as_bytes())
}

/// The part of a variable's value that is secret.
pub(crate) fn in_variable<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    let words = words(name);
    let is_about_one = words.last().is_some_and(|last| is_among(ABOUT, last))
        || words.iter().any(|word| word == "PUBLIC")
        || name == "PWD";
    let is_a_switch = value.trim().len() < 4 || is_no_secret(value);
    // A key in Base 64 can begin with a slash too.
    let is_a_path = || {
        let mut folders = Path::new(value).ancestors().filter(|it| it.parent().is_some());
        Path::new(value).is_absolute() && folders.any(Path::exists)
    };
    if names_a_secret(name) && !is_about_one && !is_a_switch && !is_a_path() {
        return Some(value);
    }
    let authority = value.split_once("://")?.1.split(['/', '?', '#', ' ']).next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1).filter(|password| !password.is_empty())
}

impl Secrets {
    pub(crate) fn add_variable(&self, name: &OsStr, value: &OsStr) {
        if let Some(secret) = in_variable(&name.to_string_lossy(), &value.to_string_lossy()) {
            self.add(Secret::Text(secret.into()));
        }
    }

    /// Returns whether it is a header with credentials.
    pub(crate) fn add_header(&self, name: &str, value: &str) -> bool {
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        if is("authorization") || is("proxy-authorization") {
            let (scheme, credentials) = value.trim().split_once(' ').unwrap_or(("", value));
            if is_no_secret(credentials) {
                return false;
            }
            self.add(Secret::Text(credentials.into()));
            let basic = scheme.eq_ignore_ascii_case("basic").then_some(credentials.trim());
            let login =
                basic.and_then(|it| String::from_utf8(BASE64_STANDARD.decode(it).ok()?).ok());
            if let Some((_, password)) = login.as_ref().and_then(|login| login.split_once(':')) {
                self.add(Secret::Text(password.into()));
            }
        } else if is("cookie") {
            value.split(';').for_each(|pair| self.add_cookie(pair));
        } else if is("set-cookie") {
            // DevTools joins several by line breaks. Each has attributes after its pair.
            let pairs = value.lines().filter_map(|line| line.split(';').next());
            pairs.for_each(|pair| self.add_cookie(pair));
        } else {
            return false;
        }
        true
    }

    fn add_cookie(&self, pair: &str) {
        match pair.split_once('=').filter(|(_, value)| !is_no_secret(value)) {
            Some((_, value)) if value.len() >= SHORTEST_COOKIE => {
                self.add(Secret::Text(value.into()))
            }
            Some(_) => self.add(Secret::Text(pair.into())),
            None => {}
        }
    }

    pub(crate) fn add_headers(&self, headers: &http::HeaderMap) {
        for (name, value) in headers {
            self.add_header(name.as_str(), &String::from_utf8_lossy(value.as_bytes()));
        }
    }

    /// Adds the credentials in a protocol's message, and takes them out of it. Headers may be
    /// fields, pairs, or objects with a `name` and a `value`; so are cookies, with a `domain`.
    pub(crate) fn take_headers(&self, message: &mut Value) {
        let take = |name: &str, value: &mut Value| {
            if value.as_str().is_some_and(|text| self.add_header(name, text)) {
                *value = STAND_IN.into();
            }
        };
        match message {
            Value::Array(items) => {
                if let [Value::String(name), value] = &mut items[..] {
                    take(name, value);
                }
                items.iter_mut().for_each(|item| self.take_headers(item));
            }
            Value::Object(fields) => {
                let is_a_cookie = fields.contains_key("domain");
                let name = fields.get("name").and_then(Value::as_str).map(str::to_owned);
                match (name, fields.get_mut("value")) {
                    (Some(name), Some(Value::String(value))) if is_a_cookie => {
                        self.add_cookie(&format!("{name}={value}"));
                        *value = STAND_IN.into();
                    }
                    (Some(name), Some(value)) => take(&name, value),
                    _ => {}
                }
                for (name, value) in fields {
                    take(name, value);
                    self.take_headers(value);
                }
            }
            _ => {}
        }
    }
}
