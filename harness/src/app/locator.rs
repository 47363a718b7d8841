//! Finding elements, acting on them, and waiting for what they show.

use std::fmt;

use fantoccini::actions::{InputSource, MOUSE_BUTTON_LEFT, MouseActions, PointerAction};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::action::Action;
use super::script;
use super::window::Window;
use crate::error::excerpt;

/// One step of a search. It travels to the page as data, so no text can change its meaning.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub(super) enum Query {
    Css { selector: String },
    TestId { id: String },
    Role { role: String, name: String },
}

/// A way to find one element. It searches anew each time it is used, and waits until it can act.
///
/// It is strict: if it matches several elements, using it is an error that lists them.
#[derive(Clone)]
#[must_use = "a locator does nothing until it is used"]
pub struct Locator {
    pub(super) window: Window,
    pub(super) query: Vec<Query>,
}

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
        self.locate(Query::Css { selector: selector.into() })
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
        self.locate(Query::TestId { id: id.into() })
    }

    /// The element that a screen reader would announce with this ARIA role and name. An empty
    /// name matches any.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Greet").click().await
    /// # }
    /// ```
    pub fn role(&self, role: &str, name: &str) -> Locator {
        self.locate(Query::Role { role: role.into(), name: name.into() })
    }

    fn locate(&self, query: Query) -> Locator {
        Locator { window: self.clone(), query: vec![query] }
    }
}

impl Locator {
    /// Waits until the element is visible, still, enabled and uncovered, and clicks it once with
    /// the real mouse.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Spawn").click().await
    /// # }
    /// ```
    #[track_caller]
    pub fn click(&self) -> Action<()> {
        #[derive(Deserialize)]
        struct Point {
            x: f64,
            y: f64,
        }
        let (window, input) = (self.window.clone(), json!({ "query": self.query }));
        self.window.stage.action(format!("click on {self}"), move |deadline| async move {
            let (page, _turn) = (
                window.page.clone(),
                window.take_turn(super::focus::Needs::Front, deadline).await?,
            );
            let Point { x, y } = script::until(&page, "clickable", input, deadline).await?;
            let click = MouseActions::new("mouse".into())
                .then(PointerAction::MoveTo { duration: None, x, y })
                .then(PointerAction::Down { button: MOUSE_BUTTON_LEFT })
                .then(PointerAction::Up { button: MOUSE_BUTTON_LEFT });
            deadline
                .limit("the click was sent, but the page does not answer", page.input(click))
                .await
        })
    }

    /// Waits until the field can be edited, and replaces what it holds with exactly `text`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.css("#name").fill("Zoë 🦀").await
    /// # }
    /// ```
    #[track_caller]
    pub fn fill(&self, text: &str) -> Action<()> {
        let (page, query, text) = (self.window.page.clone(), self.query.clone(), text.to_owned());
        self.window.stage.action(format!("fill {self}"), move |deadline| async move {
            script::until::<()>(&page, "editable", json!({ "query": query }), deadline).await?;
            let fill = script::call(&page, "fill", json!({ "query": query, "text": text }));
            deadline.limit("the text was sent, but the page does not answer", fill).await
        })
    }

    /// Waits until the element shows `text`, as a part of its own, with white space collapsed.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.test_id("greeting").expect_text("Hello, Ada").await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_text(&self, text: &str) -> Action<()> {
        let (page, input) =
            (self.window.page.clone(), json!({ "query": self.query, "text": text }));
        let what = format!("expect {self} to have the text {:?}", excerpt(text));
        self.window.stage.action(what, move |deadline| async move {
            script::until(&page, "hasText", input, deadline).await
        })
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, query) in self.query.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { " > " })?;
            match query {
                Query::Css { selector } => write!(f, "css={selector}")?,
                Query::TestId { id } => write!(f, "test_id={id}")?,
                Query::Role { role, name } if name.is_empty() => write!(f, "role={role}")?,
                Query::Role { role, name } => write!(f, "role={role} {name:?}")?,
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Locator({self})")
    }
}
