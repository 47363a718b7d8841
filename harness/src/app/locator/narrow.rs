//! The locators that choose among the elements of others.

use serde_json::json;

use super::Locator;
use super::query::{Query, State};
use crate::context::action::Action;
use crate::matcher::Matcher;

impl Locator {
    /// Those of this locator's elements that show `text` somewhere, with white space collapsed.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("row", "").with_text("Ada").role("button", "Edit").click().await
    /// # }
    /// ```
    pub fn with_text(&self, text: impl Into<Matcher>) -> Self {
        self.then(Query::WithText { text: text.into() })
    }

    /// Those of this locator's elements that [`with_text`](Self::with_text) leaves out.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("row", "").without_text("Archived").expect_count(2).await
    /// # }
    /// ```
    pub fn without_text(&self, text: impl Into<Matcher>) -> Self {
        self.then(Query::WithoutText { text: text.into() })
    }

    /// Those of this locator's elements whose accessible description contains `text`. That comes from
    /// `aria-describedby`, or else `aria-description`, or else a `title` that is not the name.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.label("Email").with_description("is taken").expect_visible().await
    /// # }
    /// ```
    pub fn with_description(&self, text: impl Into<Matcher>) -> Self {
        self.then(Query::WithDescription { text: text.into() })
    }

    /// Those of this locator's elements inside which `inner` finds something. `inner` is made from
    /// the window, and its search starts at each of those elements. Like any search, it does not look
    /// into a frame of another origin that lies inside them.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let ticked = app.role("checkbox", "").checked(true);
    /// app.role("row", "").has(&ticked).expect_count(2).await
    /// # }
    /// ```
    pub fn has(&self, inner: &Self) -> Self {
        self.joined(inner, Query::Has { steps: inner.query.clone() })
    }

    /// Those of this locator's elements that [`has`](Self::has) leaves out.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("row", "").has_not(&app.alt_text("Pinned")).expect_count(3).await
    /// # }
    /// ```
    pub fn has_not(&self, inner: &Self) -> Self {
        self.joined(inner, Query::HasNot { steps: inner.query.clone() })
    }

    /// Those of this locator's elements that `other` finds too.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "").and(&app.css(":disabled")).expect_texts(["Undo"]).await
    /// # }
    /// ```
    pub fn and(&self, other: &Self) -> Self {
        self.joined(other, Query::And { steps: other.query.clone() })
    }

    /// What this locator or `other` finds, in the page's order. If both find something, that is
    /// several matches.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let either = app.role("button", "New note").or(&app.role("dialog", "Welcome"));
    /// either.first().expect_visible().await
    /// # }
    /// ```
    pub fn or(&self, other: &Self) -> Self {
        self.joined(other, Query::Or { steps: other.query.clone() })
    }

    fn joined(&self, other: &Self, step: Query) -> Self {
        let has_strayed = other.has_strayed || other.window.page != self.window.page;
        Self { has_strayed: self.has_strayed || has_strayed, ..self.then(step) }
    }

    /// Those of this locator's elements that are [visible](Self::expect_visible).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.css(".toast").visible().expect_count(1).await
    /// # }
    /// ```
    pub fn visible(&self) -> Self {
        self.then(Query::Visible)
    }

    /// Those of this locator's elements that [`visible`](Self::visible) leaves out. Start from `css`,
    /// `xpath` or `test_id`, because the other locators skip what is not displayed.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.css(".page").hidden().expect_count(2).await
    /// # }
    /// ```
    pub fn hidden(&self) -> Self {
        self.then(Query::Hidden)
    }

    /// Those of this locator's checkboxes, radio buttons and switches that are checked, or are not.
    /// A mixed one is neither.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("radio", "").checked(true).expect_value("dark").await
    /// # }
    /// ```
    pub fn checked(&self, checked: bool) -> Self {
        self.then(Query::State { state: State::Checked, wanted: checked })
    }

    /// Those of this locator's options, tabs, rows, cells and tree items that are selected, or are not.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("tab", "").selected(true).expect_text("General").await
    /// # }
    /// ```
    pub fn selected(&self, selected: bool) -> Self {
        self.then(Query::State { state: State::Selected, wanted: selected })
    }

    /// Those of this locator's elements that are expanded, or are collapsed. One that cannot be
    /// expanded is neither.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("treeitem", "").expanded(false).first().click().await
    /// # }
    /// ```
    pub fn expanded(&self, expanded: bool) -> Self {
        self.then(Query::State { state: State::Expanded, wanted: expanded })
    }

    /// Those of this locator's buttons that `aria-pressed` says are pressed, or the others. A mixed
    /// one is neither.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Bold").pressed(true).expect_visible().await
    /// # }
    /// ```
    pub fn pressed(&self, pressed: bool) -> Self {
        self.then(Query::State { state: State::Pressed, wanted: pressed })
    }

    /// Those of this locator's headings that have this level, or its items with this `aria-level`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("heading", "").level(1).expect_text("Notes").await
    /// # }
    /// ```
    pub fn level(&self, level: u32) -> Self {
        self.then(Query::Level { level })
    }

    /// The first of this locator's elements.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("listitem", "").first().click().await
    /// # }
    /// ```
    pub fn first(&self) -> Self {
        self.nth(0)
    }

    /// One of this locator's elements, counted from 0 in the page's order.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("listitem", "").nth(0).expect_text("Ada").await
    /// # }
    /// ```
    pub fn nth(&self, index: usize) -> Self {
        self.then(Query::Nth { index })
    }

    /// The last of this locator's elements.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.test_id("reply").last().expect_text("Done").await
    /// # }
    /// ```
    pub fn last(&self) -> Self {
        self.then(Query::Last)
    }

    /// A locator for each element that matches now, by its place. It does not wait for any. To
    /// check a list, prefer [`expect_texts`](Self::expect_texts), which waits and searches once.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// for task in app.role("checkbox", "").all().await? {
    ///     task.click().await?;
    /// }
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn all(&self) -> Action<Vec<Self>> {
        self.action(format!("find all of {self}"), |locator, deadline| async move {
            let count = locator.until("readCount", json!({}), deadline).await?;
            Ok((0..count).map(|index| locator.nth(index)).collect())
        })
    }
}
