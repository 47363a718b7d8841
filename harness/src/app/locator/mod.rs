//! Finding elements, acting on them, and waiting for what they show.

/// Gives what a look found, or returns from the look that this is a part of.
macro_rules! or_wait {
    ($seen:expr) => {
        match $seen {
            Seen::Ready(value) => value,
            Seen::Waiting(seen) => return Ok(Seen::Waiting(seen)),
        }
    };
}

mod aim;
mod confirm;
mod expect;
mod fields;
mod input;
mod keyboard;
mod look;
mod mouse;
pub(crate) mod passwords;
pub(crate) mod query;
pub(crate) mod read;
mod refs;

use std::fmt;

use self::query::Query;
use super::window::Window;
use crate::secrets::Secret;

/// A way to find one element. It searches anew each time it is used, and waits until it can act.
///
/// It searches through open shadow roots and frames. It is strict: if it matches several elements,
/// using it is an error that lists them. It makes further locators, which search inside its own.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # async fn example(app: App) -> Result {
/// let card = app.test_id("agent-card").with_text("Ada");
/// card.role("button", "Remove").click().await?;
/// card.expect_hidden().await
/// # }
/// ```
#[derive(Clone)]
#[must_use = "a locator does nothing until it is used"]
pub struct Locator {
    pub(crate) window: Window,
    query: Vec<Query>,
    /// See [`Self::entering`].
    entry: Option<Secret>,
}

impl Window {
    /// Where each of its locators starts.
    fn everything(&self) -> Locator {
        Locator { window: self.clone(), query: Vec::new(), entry: None }
    }

    /// The element that a CSS selector matches.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.css("#name").fill("Ada").await
    /// # }
    /// ```
    pub fn css(&self, selector: &str) -> Locator {
        self.everything().css(selector)
    }

    /// The element whose `data-testid` is exactly `id`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.test_id("greeting").expect_text("Hello").await
    /// # }
    /// ```
    pub fn test_id(&self, id: &str) -> Locator {
        self.everything().test_id(id)
    }

    /// The element that a screen reader would announce with this ARIA role and this whole name.
    /// An empty name matches any.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Greet").click().await
    /// # }
    /// ```
    pub fn role(&self, role: &str, name: &str) -> Locator {
        self.everything().role(role, name)
    }

    /// The shown element whose `<label>`, `aria-labelledby` or `aria-label` says exactly `text`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.label("Password").fill("hunter2").await
    /// # }
    /// ```
    pub fn label(&self, text: &str) -> Locator {
        self.everything().label(text)
    }

    /// The innermost element that shows `text`, as a part of its own, with white space collapsed.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.text("No agents").expect_visible().await
    /// # }
    /// ```
    pub fn text(&self, text: &str) -> Locator {
        self.everything().text(text)
    }

    /// The innermost element that shows `text` and nothing else, with white space collapsed.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.exact_text("Save").click().await
    /// # }
    /// ```
    pub fn exact_text(&self, text: &str) -> Locator {
        self.everything().exact_text(text)
    }
}

impl Locator {
    fn then(&self, step: Query) -> Self {
        let mut longer = self.clone();
        longer.query.push(step);
        longer
    }

    /// [`Window::css`], inside this locator's elements. `:scope` stands for those.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("tree", "Files").css(":scope > li").expect_count(3).await
    /// # }
    /// ```
    pub fn css(&self, selector: &str) -> Self {
        self.then(Query::Css { selector: selector.into() })
    }

    /// [`Window::test_id`], inside this locator's elements.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.test_id("agent-card").test_id("reply").expect_text("Done").await
    /// # }
    /// ```
    pub fn test_id(&self, id: &str) -> Self {
        self.then(Query::TestId { id: id.into() })
    }

    /// [`Window::role`], inside this locator's elements.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("dialog", "Remove Ada?").role("button", "Remove").click().await
    /// # }
    /// ```
    pub fn role(&self, role: &str, name: &str) -> Self {
        self.then(Query::Role { role: role.into(), name: name.into() })
    }

    /// [`Window::label`], inside this locator's elements.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("group", "Billing").label("City").fill("Köln").await
    /// # }
    /// ```
    pub fn label(&self, text: &str) -> Self {
        self.then(Query::Label { text: text.into() })
    }

    /// [`Window::text`], among this locator's elements and inside them.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.css("iframe.preview").text("Welcome").expect_visible().await
    /// # }
    /// ```
    pub fn text(&self, text: &str) -> Self {
        self.then(Query::Text { text: text.into(), whole: false })
    }

    /// [`Window::exact_text`], among this locator's elements and inside them.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.test_id("tags").exact_text("rust").click().await
    /// # }
    /// ```
    pub fn exact_text(&self, text: &str) -> Self {
        self.then(Query::Text { text: text.into(), whole: true })
    }

    /// Those of this locator's elements that show `text` somewhere, with white space collapsed.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("row", "").with_text("Ada").role("button", "Edit").click().await
    /// # }
    /// ```
    pub fn with_text(&self, text: &str) -> Self {
        self.then(Query::WithText { text: text.into() })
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
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<_> = self.query.iter().map(Query::to_string).collect();
        f.write_str(&steps.join(" > "))
    }
}

impl fmt::Debug for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Locator({self})")
    }
}
