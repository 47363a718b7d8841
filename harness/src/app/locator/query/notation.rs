//! A locator as text. Failure messages print it, and `verify` reads the same text back.

use std::fmt::{self, Write};

use super::Query;
use crate::error::excerpt;

const BETWEEN: &str = " > ";
const LAST: &str = "last";
const KINDS: [&str; 9] =
    ["css", "ref", "role", "test_id", "label", "text", "exact_text", "with_text", "nth"];

/// Never cut short, however long it is: a part of a text would find something else.
impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, value, name) = match self {
            Self::Css { selector } => ("css", selector, ""),
            Self::TestId { id } => ("test_id", id, ""),
            Self::Role { role, name } => ("role", role, name.as_str()),
            Self::Label { text } => return write!(f, "label={}", Quoted(text)),
            Self::Text { text, whole: false } => return write!(f, "text={}", Quoted(text)),
            Self::Text { text, whole: true } => return write!(f, "exact_text={}", Quoted(text)),
            Self::WithText { text } => return write!(f, "with_text={}", Quoted(text)),
            Self::Nth { index } => return write!(f, "nth={index}"),
            Self::Last => return f.write_str(LAST),
            Self::Ref { id } => return write!(f, "ref=e{id}"),
        };
        let name = if name.is_empty() { String::new() } else { format!(" {}", Quoted(name)) };
        let bare = format!("{kind}={value}{name}");
        match value.chars().all(is_legible) && self.is_read_from(&bare) {
            true => f.write_str(&bare),
            false => write!(f, "{kind}={}{name}", Quoted(value)),
        }
    }
}

impl Query {
    /// Whether `text` means this step, both at a locator's end and before another step.
    fn is_read_from(&self, text: &str) -> bool {
        parse(text).is_ok_and(|steps| steps == [self.clone()])
            && parse(&format!("{text}{BETWEEN}{LAST}")) == Ok(vec![self.clone(), Self::Last])
    }
}

/// Whether a reader can tell it from its neighbours and from a space.
fn is_legible(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, ' '..='~') || c.escape_debug().len() == 1
}

/// A JSON string. Unlike serde's, it also spells out what cannot be seen, such as a no-break space.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for c in self.0.chars() {
            match c {
                '"' | '\\' | '\n' | '\r' | '\t' => write!(f, "{}", c.escape_default())?,
                _ if is_legible(c) => f.write_char(c)?,
                _ => c
                    .encode_utf16(&mut [0; 2])
                    .iter()
                    .try_for_each(|unit| write!(f, "\\u{unit:04x}"))?,
            }
        }
        f.write_char('"')
    }
}

/// Gives at least one step, or says what is wrong.
pub(crate) fn parse(text: &str) -> Result<Vec<Query>, String> {
    let (mut steps, mut rest) = (Vec::new(), text.trim());
    loop {
        let (step, after) = step(rest)?;
        steps.push(step);
        rest = match after.strip_prefix(BETWEEN) {
            Some(next) => next,
            None if after.is_empty() => return Ok(steps),
            None => return Err(format!("expected ` > ` before {:?}", excerpt(after))),
        };
    }
}

/// What follows the step `last`, if `text` starts with that.
fn after_last(text: &str) -> Option<&str> {
    text.strip_prefix(LAST).filter(|rest| rest.is_empty() || rest.starts_with(BETWEEN))
}

fn kind_of(text: &str) -> Option<(&'static str, &str)> {
    KINDS.into_iter().find_map(|kind| Some((kind, text.strip_prefix(kind)?.strip_prefix('=')?)))
}

fn ref_number(text: &str) -> Option<u32> {
    text.strip_prefix('e').filter(|digits| !digits.starts_with('+'))?.parse().ok()
}

/// The first step, and what follows it.
fn step(text: &str) -> Result<(Query, &str), String> {
    if let Some(rest) = after_last(text) {
        return Ok((Query::Last, rest));
    }
    let Some((kind, rest)) = kind_of(text) else { return unnamed(text) };
    if kind == "role" {
        let (word, after) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
        let (role, rest) = if word.starts_with('"') { value(rest)? } else { (word.into(), after) };
        let has_name = !rest.is_empty() && !rest.starts_with(BETWEEN);
        let (name, rest) = if has_name { value(rest.trim_start())? } else { (String::new(), rest) };
        return Ok((Query::Role { role, name }, rest));
    }
    let is_css = kind == "css" && !rest.starts_with('"');
    let (text, rest) = if is_css { css(rest) } else { value(rest)? };
    let step = match kind {
        "css" => Query::Css { selector: text },
        "ref" => Query::Ref { id: ref_number(&text).ok_or("a ref is written like e12")? },
        "test_id" => Query::TestId { id: text },
        "label" => Query::Label { text },
        "text" | "exact_text" => Query::Text { text, whole: kind == "exact_text" },
        "with_text" => Query::WithText { text },
        _ if text == LAST => Query::Last,
        _ => Query::Nth { index: text.parse().map_err(|_| "nth takes a number from 0, or last")? },
    };
    Ok((step, rest))
}

/// A ref or CSS.
fn unnamed(text: &str) -> Result<(Query, &str), String> {
    let (word, rest) = text.split_at(text.find(BETWEEN).unwrap_or(text.len()));
    if let Some(id) = ref_number(word) {
        return Ok((Query::Ref { id }, rest));
    }
    // No CSS has a `=` outside its brackets.
    let start = text.find(|c: char| !c.is_ascii_alphabetic() && !"-_".contains(c));
    match text.split_at(start.unwrap_or(text.len())) {
        ("", "") => Err("it is empty".into()),
        (kind, rest) if rest.starts_with('=') => {
            Err(format!("there is no kind `{kind}`; there are {}", KINDS.join(", ")))
        }
        _ => Ok(css(text)).map(|(selector, rest)| (Query::Css { selector }, rest)),
    }
}

fn value(text: &str) -> Result<(String, &str), String> {
    if !text.starts_with('"') {
        let (value, rest) = text.split_at(text.find(BETWEEN).unwrap_or(text.len()));
        return Ok((value.to_owned(), rest));
    }
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    match strings.next() {
        Some(Ok(value)) => Ok((value, &text[strings.byte_offset()..])),
        _ => Err(format!("{} is not quoted as JSON quotes a text", excerpt(text))),
    }
}

/// Up to the next step that names its kind, or is `last`. Any other ` > ` is CSS's own.
fn css(text: &str) -> (String, &str) {
    let mut brackets = 0_usize;
    let end = text.char_indices().find(|&(at, c)| {
        brackets = match c {
            '[' => brackets + 1,
            ']' => brackets.saturating_sub(1),
            _ => brackets,
        };
        let is_a_step = |next| kind_of(next).is_some() || after_last(next).is_some();
        brackets == 0 && text[at..].strip_prefix(BETWEEN).is_some_and(is_a_step)
    });
    let (value, rest) = text.split_at(end.map_or(text.len(), |(at, _)| at));
    (value.to_owned(), rest)
}
