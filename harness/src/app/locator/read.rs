//! Reading an element once. To wait for a value, there are the `expect_` methods.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Locator;
use crate::app::window::Window;
use crate::context::action::Action;

/// An element's box in CSS pixels, from the top left corner of its window's page.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Window {
    /// An outline of the page's visible elements as a screen reader gets them: roles, names,
    /// states, values and test ids. The same page gives the same text, so it suits a tool such as
    /// insta. Passwords never show. A field that is hidden by itself in a visible parent, such as a
    /// styled checkbox, is listed too.
    ///
    /// A text is cut at 200 characters, a parent at 100 children, and the whole at 1,000 lines.
    /// Each cut is marked, and [`Locator::snapshot`] shows the part that was left out.
    ///
    /// ```text
    /// - main [test_id=page]
    ///   - heading "Account" [level=1]
    ///   - textbox "Name" [required] [focused]: "Ada"
    ///   - textbox "Password": (a password)
    ///   - checkbox "Remember me" [checked]
    /// ```
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// assert!(app.snapshot().await?.contains(r#"- button "Spawn" [disabled]"#));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn snapshot(&self) -> Action<String> {
        self.everything().waiting("snapshot".into(), "outline", json!({}))
    }
}

impl Locator {
    /// Waits until the element is shown, and gives its part of [`Window::snapshot`].
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// println!("{}", app.role("dialog", "").snapshot().await?);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn snapshot(&self) -> Action<String> {
        self.waiting(format!("snapshot of {self}"), "outline", json!({}))
    }

    /// Waits for the element, and gives its `textContent` as it is, hidden parts included.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// assert_eq!(app.test_id("view").text_content().await?, "grid");
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn text_content(&self) -> Action<String> {
        self.waiting(format!("read the text of {self}"), "readText", json!({}))
    }

    /// Waits for the element, and gives an attribute if it has it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let link: Option<String> = app.role("link", "Help").attr("href").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn attr(&self, name: &str) -> Action<Option<String>> {
        self.waiting(format!("read {name:?} of {self}"), "readAttribute", json!({ "name": name }))
    }

    /// Waits for the element, and gives what it holds. It must be a field, a `<select>` or editable.
    ///
    /// Of a CodeMirror 6, Monaco, ProseMirror or Lexical editor it gives the whole text, drawn or
    /// not. Another editor that draws only a part of its text is an error.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// assert_eq!(app.label("Agent name").value().await?, "");
    /// # Ok(()) }
    /// ```
    ///
    /// # Editors
    ///
    /// An editor's value is its plain text, with lines and paragraphs joined by `\n`. Where CSS
    /// collapses white space, browsers store some spaces as no-break spaces, and those are read as
    /// plain ones.
    ///
    /// Monaco's text is read through the global `monaco` if the page has it. Otherwise this focuses
    /// the editor, selects all, copies, and puts the selection and the focus back. The app's focus
    /// and blur handlers then run, and the editor must be shown. Add `window.monaco = monaco` to
    /// the app to avoid that. A snapshot never moves the focus, so without the global it shows
    /// `(cannot be read whole)`, as does `native-e2e verify text`.
    ///
    /// Two kinds of unknown editor are recognised as drawing only a part of their text. One takes
    /// its keys in an unseen textarea. The other has lines that fill the view, and blank space for
    /// the rest that is sized by an inline style. `fill`, `value` and `expect_value` refuse both,
    /// so use `type_keys`, or the editor's own API through `eval`. An editor that hides its missing
    /// lines in another way is not recognised, and its value is the drawn part.
    #[track_caller]
    pub fn value(&self) -> Action<String> {
        self.waiting(format!("read the value of {self}"), "readValue", json!({}))
    }

    /// How many elements match now. It does not wait for any.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let cards = app.test_id("agent-card").count().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn count(&self) -> Action<usize> {
        self.waiting(format!("count {self}"), "readCount", json!({}))
    }

    /// Waits until the element is visible, and gives its box. It does not scroll.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// assert!(app.test_id("sidebar").rect().await?.width >= 200.0);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn rect(&self) -> Action<Rect> {
        self.action(format!("measure {self}"), |locator, deadline| async move {
            let input = json!({});
            Ok(deadline.poll(|| locator.look_outwards("readBounds", &input)).await?.value)
        })
    }

    /// Waits for the element, and gives the computed value of a CSS property.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// assert_eq!(app.role("alert", "").style("color").await?, "rgb(255, 0, 0)");
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn style(&self, property: &str) -> Action<String> {
        let what = format!("read the style {property:?} of {self}");
        self.waiting(what, "readStyle", json!({ "name": property }))
    }
}
