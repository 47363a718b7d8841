//! The one way to say which text is meant. `app/page/matcher.js` applies it inside a page.

mod search;

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;

pub(crate) use self::search::{Search, Span};
use crate::error::excerpt;

/// Which text a call looks for. [`exactly`], [`containing`] and [`pattern`] make one.
///
/// A plain string is one too. Each call says whether that must be the whole text or a part.
///
/// What a page shows is matched with its white space collapsed and trimmed, and a value, an
/// attribute or an address as it is. In a terminal and in a program's output, [`exactly`], `^` and
/// `$` go by line.
#[derive(Clone, Deserialize, PartialEq)]
#[serde(from = "String")]
pub struct Matcher {
    /// None for a plain string.
    pub(crate) kind: Option<Kind>,
    pub(crate) text: String,
    pub(crate) any_case: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Kind {
    Exactly,
    Containing,
    Pattern,
}

impl Kind {
    pub(crate) const ALL: [Self; 3] = [Self::Exactly, Self::Containing, Self::Pattern];

    /// That of the function which makes it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Exactly => "exactly",
            Self::Containing => "containing",
            Self::Pattern => "pattern",
        }
    }

    pub(crate) fn of(self, text: impl AsRef<str>) -> Matcher {
        Matcher { kind: Some(self), text: text.as_ref().to_owned(), any_case: false }
    }
}

/// Matches this whole text, and nothing longer.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # async fn example(app: App) -> Result {
/// app.test_id("count").expect_text(exactly("1 item")).await
/// # }
/// ```
pub fn exactly(text: impl AsRef<str>) -> Matcher {
    Kind::Exactly.of(text)
}

/// Matches any text that has this as a part.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # async fn example(app: App) -> Result {
/// app.role("button", containing("Save")).click().await
/// # }
/// ```
pub fn containing(text: impl AsRef<str>) -> Matcher {
    Kind::Containing.of(text)
}

/// Matches any text in which this JavaScript regular expression finds something. Leave out the
/// slashes. It has the flag `u`, unless it is only valid without.
///
/// A call that is given a bad pattern fails at once.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # async fn example(app: App) -> Result {
/// app.test_id("count").expect_text(pattern(r"^\d+ items?$")).await
/// # }
/// ```
pub fn pattern(regex: impl AsRef<str>) -> Matcher {
    Kind::Pattern.of(regex)
}

impl Matcher {
    /// Takes upper and lower case for the same.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", exactly("save").any_case()).click().await
    /// # }
    /// ```
    #[must_use]
    pub fn any_case(self) -> Self {
        Self { any_case: true, ..self }
    }

    /// The text, if the test gave a plain string.
    pub(crate) fn plain(&self) -> Option<&str> {
        Some(self.text.as_str()).filter(|_| self.kind.is_none() && !self.any_case)
    }

    /// As a test writes it, around `literal` for its text.
    pub(crate) fn spelt(&self, literal: impl fmt::Display) -> String {
        let case = if self.any_case { ".any_case()" } else { "" };
        match self.kind {
            Some(kind) => format!("{}({literal}){case}", kind.name()),
            None if self.any_case => format!("native_e2e::Matcher::from({literal}){case}"),
            None => literal.to_string(),
        }
    }
}

/// For a message, so a long text is cut short.
impl fmt::Debug for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelt(format_args!("{:?}", excerpt(&self.text))))
    }
}

/// For `matcher.js`. A pattern is judged here, so that a page refuses what a terminal would.
impl Serialize for Matcher {
    fn serialize<S: Serializer>(&self, into: S) -> Result<S::Ok, S::Error> {
        if let Some(text) = self.plain() {
            return into.serialize_str(text);
        }
        let (flags, problem) = match self.flags() {
            Ok(flags) => (flags, None),
            Err(error) => ("", Some(error.kind().to_string())),
        };
        json!({ "kind": self.kind, "text": self.text, "flags": flags, "problem": problem })
            .serialize(into)
    }
}

impl From<String> for Matcher {
    fn from(text: String) -> Self {
        Self { kind: None, text, any_case: false }
    }
}

impl From<&Self> for Matcher {
    fn from(matcher: &Self) -> Self {
        matcher.clone()
    }
}

macro_rules! from_text {
    ($($text:ty),*) => {$(
        impl From<$text> for Matcher {
            fn from(text: $text) -> Self {
                text.to_string().into()
            }
        }
    )*};
}

from_text!(&str, &mut str, &mut String, Box<str>, Cow<'_, str>, char);

/// All that the compiler would turn into a `&str`, such as a `&String` or an `&Arc<str>`.
impl<T: Deref<Target: AsRef<str>>> From<&T> for Matcher {
    fn from(text: &T) -> Self {
        text.deref().as_ref().into()
    }
}

/// Several texts: a slice of strings such as `&["a", "b"]`, or an array or a `Vec` of [`Matcher`]s.
#[derive(Clone, Debug)]
pub struct Matchers(pub(crate) Vec<Matcher>);

macro_rules! from_list {
    ($([$($length:tt)*] $list:ty),*) => {$(
        impl<$($length)*> From<$list> for Matchers {
            fn from(list: $list) -> Self {
                Self(list.iter().map(Into::into).collect())
            }
        }
    )*};
}

// Not any iterator, or `&[]` would need its type spelt out.
from_list!(
    [const N: usize] &[&str; N], [] &[&str], [] &&[&str], [] &Vec<&str>, [] &Box<[&str]>,
    [const N: usize] [Matcher; N], [] Vec<Matcher>
);
