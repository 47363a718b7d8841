//! Waiting until something is true of an element. A time-out tells what was true instead.

use serde_json::{Value, json};

use super::Locator;
use crate::context::action::Action;

impl Locator {
    /// Waits until a person could see the element or something in it, perhaps after scrolling. It
    /// may be covered by another element. A failure says which of these hides it:
    ///
    /// - `display`, `visibility`, or a closed `<details>`;
    /// - an opacity below 0.02, its own or an ancestor's, or a transparent text colour;
    /// - having no size, or only the one pixel that pages keep for screen readers;
    /// - clipping by `overflow`, `contain`, `clip` or a basic shape in `clip-path`;
    /// - a place that no scrolling reaches. A person cannot scroll what has `overflow: hidden`, but
    ///   a page that is locked while a dialog is open still counts as scrollable;
    /// - a window that is hidden or minimized.
    ///
    /// A piece of text that is partly visible, as before an ellipsis, counts as a whole. Masks, a
    /// `clip-path` with a path or a `calc()`, a hidden back face and text in the colour of its
    /// background are not taken to hide anything.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("dialog", "Settings").expect_visible().await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_visible(&self) -> Action<()> {
        self.expect("be visible", "showsItself", json!({}))
    }

    /// Waits until the element is not [visible](Self::expect_visible), or there is none.
    ///
    /// Neither this nor `expect_count(0)` passes while the page is still being parsed, or for a
    /// drawn element that `role` skips only because of a modal dialog or `aria-hidden`. This also
    /// waits out a transition that may reveal the element.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("progressbar", "").expect_hidden().await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_hidden(&self) -> Action<()> {
        self.expect("be hidden", "hidesItself", json!({}))
    }

    /// Waits until the element is there, and neither `disabled` nor `aria-disabled` applies to it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Save").expect_enabled().await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_enabled(&self) -> Action<()> {
        self.expect("be enabled", "hasEnabled", json!({ "wanted": true }))
    }

    /// Waits until the element is there, and `disabled` or `aria-disabled` applies to it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Save").expect_disabled().await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_disabled(&self) -> Action<()> {
        self.expect("be disabled", "hasEnabled", json!({ "wanted": false }))
    }

    /// Waits until a checkbox, radio button or switch is checked, or is not. A mixed one is neither.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("checkbox", "Remember me").expect_checked(true).await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_checked(&self, checked: bool) -> Action<()> {
        let state = if checked { "be checked" } else { "be unchecked" };
        self.expect(state, "hasChecked", json!({ "wanted": checked }))
    }

    /// Waits until the element is the one that keys go to.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.press("Tab").await?;
    /// app.label("City").expect_focused().await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_focused(&self) -> Action<()> {
        self.expect("have the focus", "isFocused", json!({}))
    }

    /// Waits until exactly `count` elements match.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.test_id("agent-card").expect_count(2).await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_count(&self, count: usize) -> Action<()> {
        self.expect(&format!("have a count of {count}"), "hasCount", json!({ "count": count }))
    }

    #[track_caller]
    pub(super) fn expect(&self, state: &str, function: &'static str, input: Value) -> Action<()> {
        self.waiting(format!("expect {self} to {state}"), function, input)
    }
}
