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
#[cfg(feature = "pause")]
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
///
/// # Matching
///
/// [`test_id`](Self::test_id) and [`css`](Self::css) find any element. The other locators skip what
/// `display` or `visibility` hides, but they do find what is transparent, such as a styled checkbox
/// or a button that shows on hover. A visible element is never found by a hidden part of its text.
/// Case matters, and white space is collapsed. Your strings reach the page as data, and never
/// become part of a script or a selector.
///
/// A locator that can never match is refused at once, because `expect_hidden` could never fail with
/// it. That covers a selector that is not CSS or that names a pseudo-element, an unknown role, an
/// empty text or test id, and `nth(1)` after `last()`.
///
/// # Shadow roots and frames
///
/// One CSS selector does not cross into a shadow root or a frame, but a chain does, as in
/// `app.css("my-card").css("input")`. Closed shadow roots are not searched. To search a frame of
/// another origin, or a sandboxed one, start at the frame: `app.css("iframe").text("Welcome")`.
///
/// Entering a frame of another origin moves the focus, so send keys there with a locator's
/// [`press`](Self::press) and not the window's. WebKit gives such a frame its first focus only on a
/// click, so `fill`, `press` and `type_keys` click a text field there for you. A drag cannot cross
/// into such a frame, and one that is inside a shadow root cannot be entered.
///
/// # Actions
///
/// An action brings its window to the front, waits until the element can be acted on, and scrolls
/// to it through nested scrollers and frames, clear of sticky headers. A time-out names the
/// condition that was not met. No key or button stays down after an action fails or is dropped. If
/// a driver refuses real input, the action fails, and no scripted event takes its place.
///
/// # Navigation
///
/// After a click or a key that leads to another page, locators, `eval` and `invoke` wait for that
/// page. If a link leads to no new page, as with a download, the old page is used again after one
/// second. On Firefox, `channel` and `embedded`, and in a frame, that case cannot be told from a
/// slow server, and the old page is used again after three seconds in both cases.
///
/// # Pages that replace built-ins
///
/// Locators use the browser's own globals, timers and methods, whatever the page has replaced. To
/// borrow an original, they may add an empty frame to the page once and remove it again. They still
/// need iterators, `Promise.prototype.then` and `RegExp.prototype.exec` to work. A page can also
/// break a driver's own scripts, which are used on `embedded`, in frames of other origins, and when
/// WebKit first looks at windows that opened together.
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
    /// Roles follow HTML-AAM, and names follow the Accessible Name Computation. In addition, a
    /// `<summary>` is a `button`, and an editable element or a password, date or colour field is a
    /// `textbox`. An icon font's glyphs are not part of a name, and neither is the menu or tree
    /// branch that an item opens. Elements that are `aria-hidden`, inert or behind a modal
    /// `<dialog>` are skipped.
    ///
    /// Most roles, including `alert` and `dialog`, take no name from their text. Find those with an
    /// empty name and [`with_text`](Locator::with_text). If you give their text as the name,
    /// `expect_hidden`, `expect_count(0)` and `count` fail and say so.
    ///
    /// Roles that are set through `ElementInternals` are not seen, and names ignore
    /// `text-transform` and CSS counters. `aria-owns` counts for names and for `aria-hidden`, but
    /// chained locators and snapshots follow the DOM.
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

    /// The smallest element whose text contains `text`, with white space collapsed.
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

    /// The smallest element whose text is exactly `text`, with white space collapsed.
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
