//! What a session asks of the page beyond a test's calls. `page/refs.js` answers.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Locator;
use super::query::Query;
use crate::app::window::Window;
use crate::context::action::Action;
use crate::secrets::Secret;

#[derive(Deserialize, Serialize)]
pub(crate) struct PageLocation {
    #[serde(default)]
    window: String,
    url: String,
    route: String,
    title: String,
}

#[derive(Deserialize)]
pub(crate) struct Outline {
    pub whereabouts: PageLocation,
    pub lines: Vec<String>,
    /// How many more lines there would be with no limit.
    pub left_out: usize,
    pub next_ref: u32,
}

impl Window {
    pub(crate) fn locate(&self, steps: &[Query]) -> Locator {
        Locator { query: steps.to_vec(), ..self.everything() }
    }

    pub(crate) fn whereabouts(&self) -> Action<PageLocation> {
        let input = json!({ "window": self.name() });
        self.everything().waiting("reach the page".into(), "readWhereabouts", input)
    }
}

impl Locator {
    /// The outline, with a ref on each element. New ones are numbered from `first_ref`.
    pub(crate) fn survey(&self, first_ref: u32) -> Action<Outline> {
        let input = json!({ "window": self.window.name(), "first": first_ref });
        self.waiting(self.titled("snapshot"), "survey", input)
    }

    /// An object with its `text`, and a field's `value`.
    pub(crate) fn shown(&self) -> Action<Value> {
        self.waiting(self.titled("read the text"), "readShown", json!({}))
    }

    pub(crate) fn takes_as_a_secret(&self, text: &str) -> Action<bool> {
        self.entering(Secret::Text(text.into())).waiting(
            format!("find {self}"),
            "readSecrecy",
            json!({}),
        )
    }

    /// Steps that can take the place of its last one, which is a ref. For `acting`, the element
    /// must still have the name that the outline gave it.
    pub(crate) fn without_its_ref(&self, acting: bool) -> Action<Vec<Query>> {
        self.waiting(format!("find {self}"), "replaceRef", json!({ "acting": acting }))
    }

    fn titled(&self, what: &str) -> String {
        if self.query.is_empty() { what.to_owned() } else { format!("{what} of {self}") }
    }
}
