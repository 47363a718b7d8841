//! A locator as text. Failure messages print it, and `verify` reads the same text back.

use std::fmt::{self, Write};

use super::{Attribute, Query, State};
use crate::error::excerpt;
use crate::matcher::{Kind, Matcher};

const BETWEEN: &str = " > ";
const LAST: &str = "last";
const ANY_CASE: &str = ".any_case()";
const KINDS: &str = "css xpath ref role test_id label placeholder alt_text title text exact_text \
    with_text without_text with_description has has_not and or checked selected expanded pressed \
    level nth";
/// Of locators inside others.
const DEEPEST: usize = 32;

pub(crate) fn print(steps: &[Query]) -> String {
    steps.iter().map(Query::to_string).collect::<Vec<_>>().join(BETWEEN)
}

/// Never cut short, however long it is: a part of a text would find something else.
impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.method();
        let (value, name) = match self {
            Self::Css { selector } | Self::Xpath { selector } => (selector, String::new()),
            Self::TestId { id } if id.plain().is_some() => (&id.text, String::new()),
            Self::Role { role, name } if name.plain() == Some("") => (role, String::new()),
            Self::Role { role, name } => (role, format!(" {}", spelt(name))),
            Self::TestId { id: text }
            | Self::Label { text }
            | Self::Attribute { text, .. }
            | Self::Text { text, .. }
            | Self::WithText { text }
            | Self::WithoutText { text }
            | Self::WithDescription { text } => return write!(f, "{kind}={}", spelt(text)),
            Self::Has { steps }
            | Self::HasNot { steps }
            | Self::And { steps }
            | Self::Or { steps } => {
                return write!(f, "{kind}=({})", print(steps));
            }
            Self::State { wanted, .. } => return write!(f, "{kind}={wanted}"),
            Self::Level { level } => return write!(f, "{kind}={level}"),
            Self::Nth { index } => return write!(f, "{kind}={index}"),
            Self::Last | Self::Visible | Self::Hidden => return f.write_str(kind),
            Self::Ref { id } => return write!(f, "{kind}=e{id}"),
        };
        let bare = format!("{kind}={value}{name}");
        match value.chars().all(is_legible) && self.is_read_from(&bare) {
            true => f.write_str(&bare),
            false => write!(f, "{kind}={}{name}", Quoted(value)),
        }
    }
}

impl Query {
    /// Whether `text` means this step at a locator's end, before another step, and in brackets.
    fn is_read_from(&self, text: &str) -> bool {
        parse(text).is_ok_and(|steps| steps == [self.clone()])
            && parse(&format!("{text}{BETWEEN}{LAST}")) == Ok(vec![self.clone(), Self::Last])
            && bracketed(&format!("({text})")) == Some((text, ""))
    }
}

fn spelt(matcher: &Matcher) -> String {
    match matcher.kind {
        None if matcher.any_case => format!("{}{ANY_CASE}", Quoted(&matcher.text)),
        _ => matcher.spelt(Quoted(&matcher.text)),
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
    nested(text, 0)
}

fn nested(text: &str, depth: usize) -> Result<Vec<Query>, String> {
    let (mut steps, mut rest) = (Vec::new(), text.trim());
    loop {
        let (step, after) = step(rest, depth)?;
        if depth > 0 && matches!(step, Query::Ref { .. }) {
            return Err("a ref cannot stand inside brackets".into());
        }
        steps.push(step);
        rest = match after.strip_prefix(BETWEEN) {
            Some(next) => next,
            None if after.is_empty() => return Ok(steps),
            None => return Err(format!("expected ` > ` before {:?}", excerpt(after))),
        };
    }
}

/// A step that is one word, if `text` starts with that.
fn keyword(text: &str) -> Option<(Query, &str)> {
    [Query::Last, Query::Visible, Query::Hidden].into_iter().find_map(|step| {
        let rest = text.strip_prefix(step.method())?;
        (rest.is_empty() || rest.starts_with(BETWEEN)).then_some((step, rest))
    })
}

fn kind_of(text: &str) -> Option<(&'static str, &str)> {
    KINDS.split(' ').find_map(|kind| Some((kind, text.strip_prefix(kind)?.strip_prefix('=')?)))
}

fn ref_number(text: &str) -> Option<u32> {
    text.strip_prefix('e').filter(|digits| !digits.starts_with('+'))?.parse().ok()
}

/// The first step, and what follows it.
fn step(text: &str, depth: usize) -> Result<(Query, &str), String> {
    if let Some(found) = keyword(text) {
        return Ok(found);
    }
    let Some((kind, rest)) = kind_of(text) else { return unnamed(text) };
    let by_text = |step: fn(Matcher) -> Query| matcher(rest).map(|(text, rest)| (step(text), rest));
    let attribute =
        |name| matcher(rest).map(|(text, rest)| (Query::Attribute { name, text }, rest));
    let state = |state| -> Result<_, String> {
        let (text, rest) = value(rest)?;
        let wanted = text.parse().map_err(|_| format!("{kind} takes true or false"))?;
        Ok((Query::State { state, wanted }, rest))
    };
    let by_locator = |step: fn(Vec<Query>) -> Query| {
        if depth == DEEPEST {
            return Err(format!("it is nested over {DEEPEST} deep"));
        }
        let (inner, rest) = bracketed(rest).ok_or(format!("write it like {kind}=(role=button)"))?;
        Ok((step(nested(inner, depth + 1)?), rest))
    };
    match kind {
        "role" => role(rest),
        "test_id" => by_text(|id| Query::TestId { id }),
        "label" => by_text(|text| Query::Label { text }),
        "text" => by_text(|text| Query::Text { text, whole: false }),
        "exact_text" => by_text(|text| Query::Text { text, whole: true }),
        "with_text" => by_text(|text| Query::WithText { text }),
        "without_text" => by_text(|text| Query::WithoutText { text }),
        "with_description" => by_text(|text| Query::WithDescription { text }),
        "placeholder" => attribute(Attribute::Placeholder),
        "alt_text" => attribute(Attribute::Alt),
        "title" => attribute(Attribute::Title),
        "checked" => state(State::Checked),
        "selected" => state(State::Selected),
        "expanded" => state(State::Expanded),
        "pressed" => state(State::Pressed),
        "has" => by_locator(|steps| Query::Has { steps }),
        "has_not" => by_locator(|steps| Query::HasNot { steps }),
        "and" => by_locator(|steps| Query::And { steps }),
        "or" => by_locator(|steps| Query::Or { steps }),
        _ => {
            let is_css = kind == "css" && !rest.starts_with('"');
            let (text, rest) = if is_css { css(rest) } else { value(rest)? };
            let step = match kind {
                "css" => Query::Css { selector: text },
                "xpath" => Query::Xpath { selector: text },
                "ref" => Query::Ref { id: ref_number(&text).ok_or("a ref is written like e12")? },
                "level" => Query::Level { level: text.parse().or(Err("level takes a number"))? },
                _ if text == LAST => Query::Last,
                _ => Query::Nth {
                    index: text.parse().or(Err("nth takes a number from 0, or last"))?,
                },
            };
            Ok((step, rest))
        }
    }
}

fn role(text: &str) -> Result<(Query, &str), String> {
    let (word, after) = text.split_at(text.find(' ').unwrap_or(text.len()));
    let (role, rest) = if word.starts_with('"') { value(text)? } else { (word.into(), after) };
    let has_name = !rest.is_empty() && !rest.starts_with(BETWEEN);
    let (name, rest) = if has_name { matcher(rest.trim_start())? } else { ("".into(), rest) };
    Ok((Query::Role { role, name }, rest))
}

/// A value, or one inside `exactly`, `containing` or `pattern`.
fn matcher(text: &str) -> Result<(Matcher, &str), String> {
    let called = Kind::ALL.into_iter().find_map(|kind| {
        let rest = text.strip_prefix(kind.name())?.strip_prefix('(')?;
        rest.starts_with('"').then_some((kind, rest))
    });
    let (found, rest) = value(called.map_or(text, |(_, rest)| rest))?;
    let (matcher, rest) = match called {
        Some((kind, _)) => (kind.of(found), rest.strip_prefix(')').ok_or("a `)` is missing")?),
        None => (found.into(), rest),
    };
    Ok(match rest.strip_prefix(ANY_CASE) {
        Some(rest) => (matcher.any_case(), rest),
        None => (matcher, rest),
    })
}

/// What is inside the brackets that `text` starts with, and what follows them.
fn bracketed(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('(')?;
    let (mut open, mut is_quoted, mut bytes) = (0_usize, false, inside.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' => open += 1,
            b')' if open == 0 => return Some((&inside[..at], &inside[at + 1..])),
            b')' => open -= 1,
            _ => {}
        }
    }
    None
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
            Err(format!("there is no kind `{kind}`; there are {}", KINDS.replace(' ', ", ")))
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

/// Up to the next step that names its kind, or is one word of ours. Any other ` > ` is CSS's own.
fn css(text: &str) -> (String, &str) {
    let mut brackets = 0_usize;
    let end = text.char_indices().find(|&(at, c)| {
        brackets = match c {
            '[' => brackets + 1,
            ']' => brackets.saturating_sub(1),
            _ => brackets,
        };
        let is_a_step = |next| kind_of(next).is_some() || keyword(next).is_some();
        brackets == 0 && text[at..].strip_prefix(BETWEEN).is_some_and(is_a_step)
    });
    let (value, rest) = text.split_at(end.map_or(text.len(), |(at, _)| at));
    (value.to_owned(), rest)
}
