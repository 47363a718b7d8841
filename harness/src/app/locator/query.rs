//! The steps that a locator is made of. `page/query.js` follows them.

pub(crate) mod notation;

use serde::{Deserialize, Serialize};

/// One step of a search. It travels to the page as data, so no text can change its meaning.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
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
