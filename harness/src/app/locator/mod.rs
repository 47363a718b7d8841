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
pub(crate) mod devices;
mod display_mouse;
mod drag;
mod expect;
mod expect_text;
mod fields;
mod file_drop;
mod files;
mod find;
mod input;
mod keyboard;
mod look;
mod mouse;
mod narrow;
pub(crate) mod passwords;
pub(crate) mod query;
pub(crate) mod read;
#[cfg(feature = "pause")]
mod refs;
mod script;
mod scroll;
mod state;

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
/// Case matters, and white space is collapsed. In place of any text you can give a
/// [`Matcher`](crate::Matcher), such as `pattern("^Save")`. Your strings reach the page as data, and
/// never become part of a script or a selector.
///
/// A locator that can never match is refused at once, because `expect_hidden` could never fail with
/// it. That covers a selector that is not CSS or that names a pseudo-element, an unknown role, an
/// empty text or test id, a state that the role cannot have, and `nth(1)` after `last()`.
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
    /// One of its parts is a locator of another window.
    has_strayed: bool,
}

impl Window {
    /// Where each of its locators starts.
    fn everything(&self) -> Locator {
        Locator { window: self.clone(), query: Vec::new(), entry: None, has_strayed: false }
    }

    fn test_id_attribute(&self) -> String {
        self.context.settings.app.test_id.as_ref().map_or("data-testid", |it| &it.0).to_owned()
    }
}

impl Locator {
    fn then(&self, step: Query) -> Self {
        let mut longer = self.clone();
        longer.query.push(step);
        longer
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&query::notation::print(&self.query))
    }
}

impl fmt::Debug for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Locator({self})")
    }
}
