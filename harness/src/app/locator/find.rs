//! The locators that search a page, or the inside of other elements.

use super::Locator;
use super::query::{Attribute, Query};
use crate::app::window::Window;
use crate::matcher::Matcher;

impl Window {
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

    /// The element that an XPath 1.0 expression selects. Unlike the other locators, it does not look
    /// into shadow roots, and looks into a frame only if it starts at that frame.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.xpath("//dt[.='Size']/following-sibling::dd[1]").expect_text("2 MB").await
    /// # }
    /// ```
    pub fn xpath(&self, expression: &str) -> Locator {
        self.everything().xpath(expression)
    }

    /// The element whose `data-testid` is exactly `id`. `[app] test-id` names another attribute.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.test_id("greeting").expect_text("Hello").await
    /// # }
    /// ```
    pub fn test_id(&self, id: impl Into<Matcher>) -> Locator {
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
    pub fn role(&self, role: &str, name: impl Into<Matcher>) -> Locator {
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
    pub fn label(&self, text: impl Into<Matcher>) -> Locator {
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
    pub fn text(&self, text: impl Into<Matcher>) -> Locator {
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
    pub fn exact_text(&self, text: impl Into<Matcher>) -> Locator {
        self.everything().exact_text(text)
    }

    /// The shown field whose `placeholder` is exactly `text`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.placeholder("Search notes").fill("tea").await
    /// # }
    /// ```
    pub fn placeholder(&self, text: impl Into<Matcher>) -> Locator {
        self.everything().placeholder(text)
    }

    /// The shown element, such as an image, whose `alt` is exactly `text`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.alt_text("Your avatar").click().await
    /// # }
    /// ```
    pub fn alt_text(&self, text: impl Into<Matcher>) -> Locator {
        self.everything().alt_text(text)
    }

    /// The shown element whose `title` attribute is exactly `text`. For the page's own title there
    /// is [`expect_title`](Self::expect_title).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.title("Close").click().await
    /// # }
    /// ```
    pub fn title(&self, text: impl Into<Matcher>) -> Locator {
        self.everything().title(text)
    }
}

impl Locator {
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

    /// [`Window::xpath`], from each of this locator's elements. A path that starts with `/` starts
    /// there too, and `..` is the parent.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.label("Name").xpath("..").expect_text("Required").await
    /// # }
    /// ```
    pub fn xpath(&self, expression: &str) -> Self {
        self.then(Query::Xpath { selector: expression.into() })
    }

    /// [`Window::test_id`], inside this locator's elements.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.test_id("agent-card").test_id("reply").expect_text("Done").await
    /// # }
    /// ```
    pub fn test_id(&self, id: impl Into<Matcher>) -> Self {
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
    pub fn role(&self, role: &str, name: impl Into<Matcher>) -> Self {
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
    pub fn label(&self, text: impl Into<Matcher>) -> Self {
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
    pub fn text(&self, text: impl Into<Matcher>) -> Self {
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
    pub fn exact_text(&self, text: impl Into<Matcher>) -> Self {
        self.then(Query::Text { text: text.into(), whole: true })
    }

    /// [`Window::placeholder`], inside this locator's elements.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("search", "").placeholder("Title").fill("tea").await
    /// # }
    /// ```
    pub fn placeholder(&self, text: impl Into<Matcher>) -> Self {
        self.then(Query::Attribute { name: Attribute::Placeholder, text: text.into() })
    }

    /// [`Window::alt_text`], inside this locator's elements.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("row", "").with_text("Ada").alt_text("Online").expect_visible().await
    /// # }
    /// ```
    pub fn alt_text(&self, text: impl Into<Matcher>) -> Self {
        self.then(Query::Attribute { name: Attribute::Alt, text: text.into() })
    }

    /// [`Window::title`], inside this locator's elements.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("dialog", "").title("Close").click().await
    /// # }
    /// ```
    pub fn title(&self, text: impl Into<Matcher>) -> Self {
        self.then(Query::Attribute { name: Attribute::Title, text: text.into() })
    }
}
