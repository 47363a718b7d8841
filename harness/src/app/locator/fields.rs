//! The actions that a page script carries out. `page/fill.js` and `page/fields.js` have most of them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Locator;
use super::aim::{Purpose, try_again};
use crate::context::action::Action;
use crate::error::{Error, ErrorKind, excerpt};
use crate::matcher::{Matcher, Matchers};
use crate::secrets::Secret;
use crate::wait::Seen;

/// How an edit in the page ended.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Edit {
    Made,
    /// An editor has been sent the text, and does not hold it yet.
    Pending,
    Interrupted(String),
}

/// For a page function that puts `text` into a field, where every line break is a line feed.
pub(super) fn edit_input(text: &str) -> Value {
    json!({ "text": text.replace("\r\n", "\n").replace('\r', "\n") })
}

impl Locator {
    /// Waits until the field can be edited, and replaces what it holds with exactly `text`, in one
    /// edit. A text that the field would cut or change is an error.
    ///
    /// It takes an `<input>`, a `<textarea>`, an editable element, or the label of one. Dates, times
    /// and colours are written as their `value` is.
    ///
    /// It also takes a CodeMirror 6, Monaco, ProseMirror or Lexical editor. In an editor it succeeds
    /// only once that holds exactly `text`, with no bracket closed and no line indented.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.css("#name").fill("Zoë 🦀").await?;
    /// app.label("Due").fill("2031-12-24").await
    /// # }
    /// ```
    ///
    /// # Fields
    ///
    /// The page gets no key events. Its input events are real, except in date, time, colour and
    /// range fields, where they are scripted. A text over `maxlength`, a line break in an `<input>`
    /// and a date that is not written like `2031-12-24` are refused. What the app's handlers make
    /// of the text after the `input` event is up to them.
    ///
    /// If the page replaces, disables or locks the field when that gets the focus, the call waits
    /// and tries again. It fails with [`ActionInterrupted`](crate::ErrorKind::ActionInterrupted) if
    /// the page removes or locks the field, or moves the focus, in `beforeinput`. It also fails so
    /// if the page removes a date field between `input` and `change`, unless the one in its place
    /// has the value.
    ///
    /// # Editors
    ///
    /// These editors keep their text in a model. The app hears of the edit through the editor's own
    /// change listener, and gets no `input` event from the DOM. The clipboard is never used.
    ///
    /// | Editor | Locate its text box, or | The edit is |
    /// |---|---|---|
    /// | CodeMirror 6 | `.cm-editor` | one transaction, with the user event `input` |
    /// | Monaco | `.monaco-editor` | a scripted Mod+A and paste |
    /// | ProseMirror | `.ProseMirror` | a scripted Mod+A and paste; each line is a paragraph |
    /// | Lexical | `[data-lexical-editor]` | one update; it leaves one paragraph with line breaks |
    ///
    /// The call waits while the editor is read-only. If the app filters or reformats the text, it
    /// times out and shows what the editor holds. A Monaco that uses a textarea is known to be
    /// read-only only by its option `domReadOnly`; without that, it ignores the text and the call
    /// times out. A rich editor draws every line, so thousands of lines may need a longer
    /// [`timeout`](Action::timeout).
    ///
    /// In any other editable element, this selects everything and uses the browser's editing
    /// commands. The element gets `beforeinput`, and then `input` unless it cancels that. The
    /// result is compared exactly with what [`value`](Self::value) reads.
    #[track_caller]
    pub fn fill(&self, text: &str) -> Action<()> {
        let input = edit_input(text);
        // Without the text, which may be a password.
        self.entering(Secret::Text(text.into())).edit(format!("fill {self}"), "fill", input)
    }

    /// Waits until a `<select>` has an option with this label, or else this value, and chooses it.
    /// A hidden option does not count.
    ///
    /// The page's events are scripted. If the page removes the list between `input` and `change`,
    /// the call fails, unless the list in its place has the value.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.label("Theme").select("Dark").await
    /// # }
    /// ```
    #[track_caller]
    pub fn select(&self, option: impl Into<Matcher>) -> Action<()> {
        self.select_many([option.into()])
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
    pub fn select_many(&self, options: impl Into<Matchers>) -> Action<()> {
        let Matchers(options) = options.into();
        let input = json!({ "choices": options });
        let what = format!("select {} in {self}", excerpt(format_args!("{options:?}")));
        self.edit(what, "selectOptions", input)
    }

    #[track_caller]
    fn edit(&self, what: String, function: &'static str, input: Value) -> Action<()> {
        self.input_action(what, &[], move |locator, _, deadline| async move {
            let (_, edit) = locator.act_in_page(Purpose::Edit, function, &input, deadline).await?;
            match edit.unwrap_or(Edit::Made) {
                Edit::Made => Ok(()),
                Edit::Pending => locator.until("editorHolds", input, deadline).await,
                Edit::Interrupted(problem) => Err(ErrorKind::ActionInterrupted { problem }.into()),
            }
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
            loop {
                locator.until::<()>("canDispatch", input.clone(), deadline).await?;
                match locator.act::<()>("dispatchMadeUp", &input, deadline).await? {
                    Seen::Ready(_) => return Ok(()),
                    Seen::Waiting(seen) => try_again(seen, deadline)?,
                }
            }
        })
    }
}
