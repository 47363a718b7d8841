//! The steps that a locator is made of. `page/query.js` follows them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::excerpt;

/// One step of a search. It travels to the page as data, so no text can change its meaning.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub(crate) enum Query {
    Css { selector: String },
    TestId { id: String },
    Role { role: String, name: String },
    Label { text: String },
    Text { text: String, whole: bool },
    WithText { text: String },
    Nth { index: usize },
    Last,
    Ref { id: u32 },
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&excerpt(match self {
            Self::Css { selector } => format!("css={selector}"),
            Self::TestId { id } => format!("test_id={id}"),
            Self::Role { role, name } if name.is_empty() => format!("role={role}"),
            Self::Role { role, name } => format!("role={role} {name:?}"),
            Self::Label { text } => format!("label={text:?}"),
            Self::Text { text, whole: false } => format!("text={text:?}"),
            Self::Text { text, whole: true } => format!("exact_text={text:?}"),
            Self::WithText { text } => format!("with_text={text:?}"),
            Self::Nth { index } => format!("nth={index}"),
            Self::Last => "last".into(),
            Self::Ref { id } => format!("ref=e{id}"),
        }))
    }
}
