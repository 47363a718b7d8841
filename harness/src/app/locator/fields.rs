//! The actions that a page script carries out. `page/fields.js` has most of them.

use serde::Serialize;
use serde_json::json;

use super::Locator;
use super::aim::Purpose;
use crate::app::action::Action;
use crate::error::{Error, excerpt};

impl Locator {
    /// Waits until the field can be edited, and replaces what it holds with exactly `text`, in one
    /// edit. A text that the field would cut or change is an error.
    ///
    /// It takes an `<input>`, a `<textarea>`, an editable element, or the label of one. Dates, times
    /// and colours are written as their `value` is.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.css("#name").fill("Zoë 🦀").await?;
    /// app.label("Due").fill("2031-12-24").await
    /// # }
    /// ```
    #[track_caller]
    pub fn fill(&self, text: &str) -> Action<()> {
        // A field has one kind of line break.
        let input = json!({ "text": text.replace("\r\n", "\n").replace('\r', "\n") });
        // Without the text, which may be a password.
        self.action(format!("fill {self}"), |locator, deadline| async move {
            match locator.act_in_page(Purpose::Edit, "fill", &input, deadline).await? {
                (_, true) => Ok(()),
                (_, false) => locator.until("editorHolds", input, deadline).await,
            }
        })
    }

    /// Waits until a `<select>` has an option with this label, or else this value, and chooses it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.label("Theme").select("Dark").await
    /// # }
    /// ```
    #[track_caller]
    pub fn select(&self, option: &str) -> Action<()> {
        self.select_many(&[option])
    }

    /// Chooses these options of a `<select multiple>`, and no others.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.label("Days").select_many(&["Saturday", "Sunday"]).await
    /// # }
    /// ```
    #[track_caller]
    pub fn select_many(&self, options: &[&str]) -> Action<()> {
        let input = json!({ "choices": options });
        let what = format!("select {} in {self}", excerpt(format_args!("{options:?}")));
        self.action(what, |locator, deadline| async move {
            let select =
                locator.act_in_page::<()>(Purpose::Edit, "selectOptions", &input, deadline);
            select.await.map(drop)
        })
    }

    /// Sends the element a scripted event, even if it is hidden or covered. `init` has the event's
    /// properties, or is `()`. The page can tell that no person did this.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Save").dispatch("click", json!({ "ctrlKey": true })).await?;
    /// app.css("my-editor").dispatch("document-changed", json!({ "detail": [1, 2] })).await
    /// # }
    /// ```
    #[track_caller]
    pub fn dispatch(&self, event: &str, init: impl Serialize) -> Action<()> {
        let input = serde_json::to_value(init).map(|init| json!({ "type": event, "init": init }));
        let what = format!("dispatch {:?} to {self}", excerpt(event));
        self.action(what, |locator, deadline| async move {
            let input = input.map_err(|error| {
                Error::misuse(format_args!("the event's properties are not JSON: {error}"), "")
            })?;
            locator.until("dispatchMadeUp", input, deadline).await
        })
    }
}
