//! The steps that a locator is made of. `page/query.js` follows them.

pub(crate) mod notation;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::matcher::Matcher;

/// One step of a search. It travels to the page as data, so no text can change its meaning.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub(crate) enum Query {
    Css { selector: String },
    Xpath { selector: String },
    TestId { id: Matcher },
    Role { role: String, name: Matcher },
    Label { text: Matcher },
    Attribute { name: Attribute, text: Matcher },
    Text { text: Matcher, whole: bool },
    WithText { text: Matcher },
    WithoutText { text: Matcher },
    WithDescription { text: Matcher },
    // The steps of these two start at each element so far.
    Has { steps: Vec<Query> },
    HasNot { steps: Vec<Query> },
    // The steps of these two start where the whole search does.
    And { steps: Vec<Query> },
    Or { steps: Vec<Query> },
    Visible,
    Hidden,
    State { state: State, wanted: bool },
    Level { level: u32 },
    Nth { index: usize },
    Last,
    Ref { id: u32 },
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Attribute {
    Placeholder,
    Alt,
    Title,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Checked,
    Selected,
    Expanded,
    Pressed,
}

impl Query {
    /// The name of the method that adds it.
    pub(crate) fn method(&self) -> &'static str {
        match self {
            Self::Css { .. } => "css",
            Self::Xpath { .. } => "xpath",
            Self::TestId { .. } => "test_id",
            Self::Role { .. } => "role",
            Self::Label { .. } => "label",
            Self::Attribute { name: Attribute::Placeholder, .. } => "placeholder",
            Self::Attribute { name: Attribute::Alt, .. } => "alt_text",
            Self::Attribute { name: Attribute::Title, .. } => "title",
            Self::Text { whole: false, .. } => "text",
            Self::Text { whole: true, .. } => "exact_text",
            Self::WithText { .. } => "with_text",
            Self::WithoutText { .. } => "without_text",
            Self::WithDescription { .. } => "with_description",
            Self::Has { .. } => "has",
            Self::HasNot { .. } => "has_not",
            Self::And { .. } => "and",
            Self::Or { .. } => "or",
            Self::Visible => "visible",
            Self::Hidden => "hidden",
            Self::State { state: State::Checked, .. } => "checked",
            Self::State { state: State::Selected, .. } => "selected",
            Self::State { state: State::Expanded, .. } => "expanded",
            Self::State { state: State::Pressed, .. } => "pressed",
            Self::Level { .. } => "level",
            Self::Nth { .. } => "nth",
            Self::Last => "last",
            Self::Ref { .. } => "ref",
        }
    }
}

/// The `steps` that follow `way`, for a search that starts inside the frame which that has found.
pub(super) fn beyond(way: &[Query], steps: &[Query]) -> Result<Vec<Query>, Error> {
    let shortened = |other: &[Query]| match other.strip_prefix(way) {
        Some(rest) if !rest.is_empty() => beyond(way, rest),
        _ => Err(Error::misuse(
            "`and` and `or` cannot join what is in a frame of another origin with what is not",
            "start both locators at the frame, in the same way",
        )),
    };
    let inside = |step: &Query| match step {
        Query::And { steps } => Ok(Query::And { steps: shortened(steps)? }),
        Query::Or { steps } => Ok(Query::Or { steps: shortened(steps)? }),
        other => Ok(other.clone()),
    };
    steps.iter().map(inside).collect()
}
