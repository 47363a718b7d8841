//! Applying a [`Matcher`] to a text that we hold, such as a file's or a terminal's.

use std::ops::Range;

use regress::Regex;

use super::{Kind, Matcher};
use crate::error::{Error, excerpt};

/// What `exactly`, `^` and `$` are about.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Span {
    Whole,
    Line,
}

pub(crate) struct Search {
    pub kind: Kind,
    pub text: String,
    span: Span,
    /// None where comparing bytes will do.
    regex: Option<Regex>,
}

impl Matcher {
    /// JavaScript's, or why this is no pattern.
    pub(super) fn flags(&self) -> Result<&'static str, Error> {
        let [unicode, legacy] = if self.any_case { ["iu", "i"] } else { ["u", ""] };
        if self.kind != Some(Kind::Pattern) {
            return Ok(unicode);
        }
        // With no flags it may well be a path, as in `/users/`.
        if self.text.starts_with('/')
            && ["/i", "/g", "/gi", "/ig"].iter().any(|it| self.text.ends_with(it))
        {
            let fix = r"leave them out, and use `.any_case()` for `i`; to match a first slash, write `\/`";
            return Err(Error::misuse(
                format_args!("{self:?} has the slashes and flags of a literal"),
                fix,
            ));
        }
        let Err(problem) = Regex::with_flags(&self.text, unicode) else { return Ok(unicode) };
        if !would_be_misread(&self.text) && Regex::with_flags(&self.text, legacy).is_ok() {
            return Ok(legacy);
        }
        let problem = format!("{self:?} is not a JavaScript regular expression: {problem}");
        Err(Error::misuse(problem, "to find this very text, use `exactly` or `containing`"))
    }

    /// `plain` is what a plain string means to the caller.
    pub(crate) fn search(&self, plain: Kind, span: Span) -> Result<Search, Error> {
        let kind = self.kind.unwrap_or(plain);
        let flags = format!("{}{}", self.flags()?, if span == Span::Line { "m" } else { "" });
        let source = match kind {
            Kind::Pattern => Some(self.text.clone()),
            Kind::Exactly if self.any_case => Some(format!("^{}$", regress::escape(&self.text))),
            Kind::Containing if self.any_case => Some(regress::escape(&self.text)),
            _ => None,
        };
        let regex = source.map(|source| Regex::with_flags(&source, flags.as_str())).transpose();
        let regex = regex.map_err(|problem| Error::misuse(problem, ""))?;
        Ok(Search { kind, text: self.text.clone(), span, regex })
    }

    /// The same, for a call that waits for it, and that an empty part would satisfy at once.
    pub(crate) fn search_for_something(&self, span: Span) -> Result<Search, Error> {
        if self.text.is_empty() && self.kind.is_some_and(|kind| kind != Kind::Exactly) {
            return Err(Error::misuse("there is no text to look for", ""));
        }
        self.search(Kind::Containing, span)
    }
}

/// Without the flag `u`, a mistaken `\p{…}` and the syntax of other dialects, such as `\A`, `\x{41}`
/// and `[[:alpha:]]`, are read as plain letters, and never match.
fn would_be_misread(pattern: &str) -> bool {
    let is_unknown = |escape: &str| {
        escape.starts_with(|it: char| it.is_ascii_alphabetic() && !"bBcdDfknrsStuvwWx".contains(it))
            || ["u{", "x{"].iter().any(|start| escape.starts_with(start))
    };
    pattern.contains("[[:")
        || pattern.split(r"\\").any(|part| part.split('\\').skip(1).any(is_unknown))
}

impl Search {
    pub(crate) fn containing(text: &str) -> Self {
        Self { kind: Kind::Containing, text: text.to_owned(), span: Span::Whole, regex: None }
    }

    /// Whether a match is the very text, and no longer or shorter.
    pub(crate) fn is_literal(&self) -> bool {
        self.regex.is_none()
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        self.find(text, 0).is_some()
    }

    /// The first match that starts at `from` or later.
    pub(crate) fn find(&self, text: &str, from: usize) -> Option<Range<usize>> {
        if let Some(regex) = &self.regex {
            return regex.find_from(text, from).next().map(|found| found.range());
        }
        let here = |at: usize| at..at + self.text.len();
        match (self.kind, self.span) {
            (Kind::Exactly, Span::Whole) => (from == 0 && text == self.text).then(|| here(0)),
            (Kind::Exactly, Span::Line) => {
                let after_breaks =
                    text[from..].match_indices(['\n', '\r']).map(|it| from + it.0 + 1);
                let is_at_a_start = from == 0 || text[..from].ends_with(['\n', '\r']);
                let mut starts = is_at_a_start.then_some(from).into_iter().chain(after_breaks);
                let is_the_line = |&start: &usize| {
                    let rest = text[start..].strip_prefix(&self.text);
                    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['\n', '\r']))
                };
                starts.find(is_the_line).map(here)
            }
            _ => text[from..].find(&self.text).map(|at| here(from + at)),
        }
    }

    /// Where `text`, which does not match, parts from what is wanted. It is a line to add to a
    /// message, or nothing if the two have too little in common.
    pub(crate) fn difference(&self, text: &str) -> String {
        const LEAST: usize = 3;
        const SHOWN: usize = 30;
        if self.regex.is_some() {
            return String::new();
        }
        let wanted = self.text.as_str();
        let ends: Vec<_> = wanted.char_indices().map(|(at, it)| at + it.len_utf8()).collect();
        let place_of = |part: &str| match (self.kind, self.span) {
            (Kind::Exactly, Span::Whole) => text.starts_with(part).then_some(0),
            (Kind::Exactly, Span::Line) if text.starts_with(part) => Some(0),
            (Kind::Exactly, Span::Line) => text.rfind(&format!("\n{part}")).map(|at| at + 1),
            _ => text.rfind(part),
        };
        let common = ends.partition_point(|&end| place_of(&wanted[..end]).is_some());
        if common < LEAST {
            return String::new();
        }
        let (same, expected) = wanted.split_at(ends[common - 1]);
        let found = &text[place_of(same).unwrap_or_default() + same.len()..];
        let next = |rest: &str| match rest.chars().take(SHOWN).collect::<String>() {
            next if next.is_empty() => "the end".into(),
            next => format!("{next:?}"),
        };
        let same = excerpt(&same[same.ceil_char_boundary(same.len().saturating_sub(SHOWN))..]);
        format!("\nafter {same:?} comes {}, and not {}", next(found), next(expected))
    }
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;
    use std::sync::{Arc, Mutex};

    use proptest::prelude::*;

    use super::super::{containing, exactly, pattern};
    use super::*;

    fn search(matcher: Matcher, span: Span) -> Search {
        matcher.search(Kind::Containing, span).unwrap()
    }

    #[test]
    fn all_that_was_a_str_is_a_plain_matcher() {
        let (owned, shared) = (String::from("a"), Arc::new(String::from("a")));
        let (locked, cow) = (Mutex::new(owned.clone()), Cow::Borrowed("a"));
        let all: [Matcher; 7] = [
            "a".into(),
            (&"a").into(),
            (&owned).into(),
            (&&owned).into(),
            (&shared).into(),
            (&locked.lock().unwrap()).into(),
            (&cow).into(),
        ];
        assert!(all.iter().all(|it| it.plain() == Some("a")));
    }

    #[test]
    fn a_pattern_is_javascripts() {
        let matches = |source, text| search(pattern(source), Span::Whole).matches(text);
        assert!(matches(r"(?<=\$)\d+(?!%)", "$12") && matches(r"^(\w)\1$", "aa"));
        assert!(matches(r"^\p{Lu}.$", "É🦀") && matches(r"a\-b{", "a-b{"));
        assert!(!matches(r"^b", "a\nb") && !matches(r"\d", "٣"));
        assert!(search(pattern("^b$"), Span::Line).matches("a\r\nb\r\n"));
        assert!(matches(r"C:\\programs\-\d", r"C:\programs-1"));
        for bad in ["(", r"\p{Letterz}", "(?P<a>b)", "a**", r"\Aa\z", r"\x{41}", "[[:alpha:]]"] {
            let error = pattern(bad).search(Kind::Exactly, Span::Whole).err().unwrap();
            assert!(error.to_string().contains("not a JavaScript regular expression"), "{error}");
        }
        assert!(matches("/users/", "/users/7") && matches(r"\/a/i", "/a/i"));
        let literal = pattern("/error/i").search(Kind::Exactly, Span::Whole).err().unwrap();
        assert!(literal.to_string().contains("slashes and flags"), "{literal}");
    }

    #[test]
    fn a_miss_shows_where_the_texts_part() {
        let difference = |matcher, text| search(matcher, Span::Line).difference(text);
        let name = "\nafter \"Hello, A\" comes \"nn\", and not \"da\"";
        assert_eq!(difference(containing("Hello, Ada"), "> Hello, Ann"), name);
        let plural = "\nafter \"1 item\" comes \"s\", and not the end";
        assert_eq!(difference(exactly("1 item"), "11 item\n1 items"), plural);
        assert_eq!(difference(containing("Ada"), "Grace"), "");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, ..crate::seeded() })]

        /// With no letter that has a case, the regular expression must agree with the bytes.
        #[test]
        fn a_text_stays_text_in_any_case(
            wanted in r"[.*+?^$(){}|\[\]\\/🦀\n-]{0,3}",
            before in r"[.\r\n🦀]{0,2}",
            after in r"[.\r\n🦀]{0,2}",
            is_there: bool,
        ) {
            let text = [before.as_str(), if is_there { &wanted } else { "" }, &after].concat();
            for matcher in [exactly(&wanted), containing(&wanted)] {
                for span in [Span::Whole, Span::Line] {
                    let by_bytes = search(matcher.clone(), span);
                    let by_regex = search(matcher.clone().any_case(), span);
                    for from in [0, before.len()] {
                        prop_assert_eq!(by_bytes.find(&text, from), by_regex.find(&text, from));
                    }
                    by_bytes.difference(&text);
                }
            }
        }
    }
}
