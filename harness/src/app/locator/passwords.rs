//! Finding out whether the text of a call is a password. `page/passwords.js` knows the fields.

use std::time::Duration;

use serde_json::json;

use super::Locator;
use super::query::Query;
use crate::app::page;
use crate::engine::session::Page;
use crate::error::{Error, ErrorKind};
use crate::secrets::sources::{may_be_a_password, names_a_secret};
use crate::secrets::{Secret, Secrets};
use crate::wait::Deadline;

/// A longer text is not sent along with each look. It is still read from a field that holds it.
const LONGEST: usize = 4096;

/// A page that is busy must not keep a key from its window's menu.
const PATIENCE: Duration = Duration::from_secs(1);

impl Locator {
    /// For a call that puts `entry` into the element, or expects it there. The page tells whether
    /// that is a secret as soon as it finds the element, and so before anything is entered.
    pub(super) fn entering(&self, entry: Secret) -> Self {
        Self { entry: Some(entry).filter(|it| it.text().len() <= LONGEST), ..self.clone() }
    }

    /// With no field to ask, the locator's words and the text itself must tell.
    pub(super) fn doubt(&self) -> HideOnDrop {
        let words = self.query.iter().rev().find_map(|step| match step {
            Query::Css { selector } | Query::Xpath { selector } => Some(selector),
            Query::TestId { id: words }
            | Query::Role { name: words, .. }
            | Query::Attribute { text: words, .. }
            | Query::Label { text: words } => Some(&words.text),
            _ => None,
        });
        let is_likely = |entry: &Secret| {
            words.is_some_and(|words| names_a_secret(words)) || may_be_a_password(entry.text())
        };
        let secrets = self.window.context.sandbox.journal.secrets().clone();
        HideOnDrop { secrets, entry: self.entry.clone().filter(is_likely) }
    }
}

/// Hides the text of a call that ends, or is cancelled, with its element never found.
pub(super) struct HideOnDrop {
    secrets: Secrets,
    entry: Option<Secret>,
}

impl HideOnDrop {
    pub(super) fn settle<T>(mut self, outcome: &Result<T, Error>) {
        let was_found = match outcome.as_ref().map_err(Error::kind) {
            Err(ErrorKind::Timeout { last_seen, .. }) => last_seen.starts_with("1 match"),
            Ok(_) | Err(ErrorKind::ActionInterrupted { .. }) => true,
            Err(_) => false,
        };
        self.entry.take_if(|_| was_found);
    }
}

impl Drop for HideOnDrop {
    fn drop(&mut self) {
        if let Some(entry) = self.entry.take() {
            self.secrets.add(entry);
        }
    }
}

/// Whether a password field has the focus. If so, `entry` and what it holds are secrets from now on.
pub(crate) async fn note_focused_field(page: &Page, entry: Option<Secret>) -> bool {
    let asked = page::call(page, "noteFocusedField", json!(entry));
    // The keys that follow will meet whatever has kept it from answering.
    Deadline::after(PATIENCE).limit("", Box::pin(asked)).await.unwrap_or(false)
}
