//! Waiting until an element or the page has a text. `page/expect-text.js` compares them.

use serde_json::json;

use super::Locator;
use crate::app::window::Window;
use crate::context::action::Action;
use crate::error::excerpt;
use crate::matcher::Matcher;
use crate::secrets::Secret;

impl Locator {
    /// Waits until the element's [visible](Self::expect_visible) text contains `text`, with white
    /// space collapsed. An empty `text` is refused, since every element contains it: for an element
    /// with no text, write `exactly("")`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.test_id("greeting").expect_text("Hello, Ada").await?;
    /// app.test_id("count").expect_text(exactly("1 item")).await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_text(&self, text: impl Into<Matcher>) -> Action<()> {
        let text = text.into();
        self.expect(&format!("have the text {text:?}"), "hasText", json!({ "text": text }))
    }

    /// Waits until the element is there, and its visible text does not contain `text`. The element
    /// must be visible or empty. If it may be gone, use [`expect_hidden`](Self::expect_hidden).
    ///
    /// What the fields and the frames of other origins inside it show is not part of its text.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("status", "").expect_no_text("Saving").await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_no_text(&self, text: impl Into<Matcher>) -> Action<()> {
        let text = text.into();
        self.expect(&format!("not have the text {text:?}"), "lacksText", json!({ "text": text }))
    }

    /// Waits until there is one match for each of `texts`, in this order, and each shows exactly its
    /// text. A match that is hidden fails this, so narrow with [`visible`](Self::visible) to leave
    /// those out.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("listitem", "").expect_texts(["Ada", "Grace"]).await?;
    /// app.role("row", "").expect_texts(["Ada", "Grace"].map(containing)).await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_texts(&self, texts: impl IntoIterator<Item = impl Into<Matcher>>) -> Action<()> {
        let texts: Vec<Matcher> = texts.into_iter().map(Into::into).collect();
        let state = format!("have the texts {}", excerpt(format_args!("{texts:?}")));
        self.expect(&state, "hasTexts", json!({ "texts": texts }))
    }

    /// Waits until the element's [outline](Window::snapshot) contains these lines, in this order.
    ///
    /// The outline may have more lines before, between and after them, and none of it is cut. An
    /// indented line must be somewhere under the line above it, and lines with the same
    /// indentation must not be under each other. A line may leave out its name, its text and any
    /// of its marks, so `- checkbox "Sync"` also fits one that is checked.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("dialog", "").expect_snapshot(r#"
    ///     - heading "Settings"
    ///     - group "Sync"
    ///       - checkbox "On start" [checked]
    /// "#).await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_snapshot(&self, lines: &str) -> Action<()> {
        let state = format!("have the outline {:?}", excerpt(lines.trim()));
        self.expect(&state, "hasOutline", json!({ "lines": lines }))
    }

    /// Waits until [`value`](Self::value) is exactly `value`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.label("Agent name").expect_value("").await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_value(&self, value: impl Into<Matcher>) -> Action<()> {
        let value = value.into();
        let (state, input) = (format!("have the value {value:?}"), json!({ "text": value }));
        self.entering(Secret::Text(value.text)).expect(&state, "hasValue", input)
    }

    /// Waits until the attribute `name` is exactly `value`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "List").expect_attr("aria-pressed", "true").await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_attr(&self, name: &str, value: impl Into<Matcher>) -> Action<()> {
        let value = value.into();
        let (state, input) =
            (format!("have {name}={value:?}"), json!({ "name": name, "text": value }));
        let field = match name.eq_ignore_ascii_case("value") {
            true => &self.entering(Secret::Text(value.text)),
            false => self,
        };
        field.expect(&state, "hasAttribute", input)
    }
}

impl Window {
    /// [`Locator::expect_snapshot`], for the whole page.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.expect_snapshot(r#"- button "Spawn" [disabled]"#).await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_snapshot(&self, lines: &str) -> Action<()> {
        let what = format!("expect the outline {:?}", excerpt(lines.trim()));
        self.everything().waiting(what, "hasOutline", json!({ "lines": lines }))
    }

    /// Waits until the page's address is exactly `url`. One that starts with `/` is compared with
    /// the path, query and fragment alone, because an app's origin differs between systems.
    /// [`containing`](crate::containing) and [`pattern`](crate::pattern) see the whole address.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.expect_url("/settings?tab=sync").await?;
    /// app.expect_url(pattern(r"#/notes/\d+$")).await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_url(&self, url: impl Into<Matcher>) -> Action<()> {
        let url = url.into();
        let what = format!("expect the address {url:?}");
        self.everything().waiting(what, "hasUrl", json!({ "text": url }))
    }

    /// Waits until the page's `document.title` is exactly `title`. Tauri does not copy that to the
    /// window's title bar.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.expect_title("Notes (3)").await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_title(&self, title: impl Into<Matcher>) -> Action<()> {
        let title = title.into();
        let what = format!("expect the title {title:?}");
        self.everything().waiting(what, "hasTitle", json!({ "text": title }))
    }
}
