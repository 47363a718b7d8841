//! The operation `dialog`.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::controller::Controller;
use super::{export, operation};
use crate::app::App;
use crate::error::{Error, ErrorKind, Result};
use crate::matcher::Kind;
use crate::secrets::sources::names_a_secret;
use crate::wait::Deadline;

impl Controller {
    /// Reads the dialog, and answers it if `wanted` says how. `longer` is the steps' own time-out.
    pub(super) async fn dialog(
        &self,
        app: &App,
        wanted: &operation::Dialog,
        deadline: Deadline,
        longer: Option<Duration>,
    ) -> Result<Value> {
        let dialog = app.native_dialog().timeout(deadline.remaining()).await?;
        let sandbox = &self.test.context.sandbox;
        let (title, message) = (dialog.title(), dialog.message());
        let shown = json!({ "title": title, "message": message, "buttons": dialog.buttons() });

        let (answer, call) = if let Some(button) = &wanted.button {
            let button = wanted.matching.of(button, Kind::Exactly);
            (dialog.click(&button), format!("click({})", export::matcher(&button)))
        } else if let Some(text) = wanted.input.given() {
            let given = match names_a_secret(message) && !text.is_empty() {
                true => self.password(text),
                false => export::text(text),
            };
            (dialog.answer(text), format!("answer({given})"))
        } else if let Some(path) = &wanted.path {
            // A test has another home.
            let in_home = Path::new(path).strip_prefix(&sandbox.dirs.home).ok();
            let lasting = in_home.and_then(Path::to_str).unwrap_or(path);
            (dialog.choose(path), format!("choose({})", export::text(lasting)))
        } else if wanted.cancel {
            (dialog.cancel(), "cancel()".into())
        } else {
            return Ok(shown);
        };
        answer.timeout(deadline.remaining()).await.map_err(with_our_options)?;
        self.steps.lock().unwrap().add_answer(&call, longer)?;
        Ok(shown)
    }
}

/// The hint for the wrong kind of answer names a test's calls.
fn with_our_options(error: anyhow::Error) -> anyhow::Error {
    let is_wrong_kind = |problem: &str| {
        ["is not a prompt", "is not a file picker"].iter().any(|end| problem.ends_with(end))
    };
    match error.downcast_ref().map(Error::kind) {
        Some(ErrorKind::Misuse { problem, .. }) if is_wrong_kind(problem) => {
            Error::misuse(problem, "give `--button LABEL` or `--cancel`").into()
        }
        _ => error,
    }
}
