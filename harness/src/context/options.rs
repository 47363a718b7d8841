//! The options of the calls that use the mouse.
//!
//! They are methods of `Action<()>`, so that a click has the same type as any other action. The
//! price is that an option on the wrong call is refused when that is awaited, and not compiled.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;

use super::action::Action;
use crate::engine::keys::Key;
use crate::error::{Error, excerpt};

/// No program gives a longer series of clicks a meaning.
const MOST_TIMES: u32 = 10;

/// In CSS pixels.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Offset {
    pub x: f64,
    pub y: f64,
}

impl Offset {
    pub(crate) fn new(x: f64, y: f64) -> Result<Self, Error> {
        match x.is_finite() && y.is_finite() {
            true => Ok(Self { x, y }),
            false => Err(Error::misuse(format_args!("({x}, {y}) is not a pair of numbers"), "")),
        }
    }

    fn inside(x: f64, y: f64) -> Result<Self, Error> {
        if x < 0.0 || y < 0.0 {
            let fix = "count from its top left corner";
            return Err(Error::misuse(format_args!("({x}, {y}) is outside the element"), fix));
        }
        Self::new(x, y)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Options {
    pub modifiers: Vec<Key>,
    pub at: Option<Offset>,
    pub from: Option<Offset>,
    pub middle: bool,
    pub times: Option<u32>,
    pub force: bool,
    pub hold: Option<Duration>,
}

/// The options that one call has, and what the test has made of them.
#[derive(Clone)]
pub(crate) struct Choices {
    names: &'static [&'static str],
    chosen: Arc<Mutex<Options>>,
}

impl Choices {
    pub(crate) fn of(names: &'static [&'static str]) -> Self {
        Self { names, chosen: Arc::default() }
    }

    pub(crate) fn chosen(&self) -> Options {
        self.chosen.lock().unwrap().clone()
    }

    pub(super) fn set(
        choices: Option<&Self>,
        name: &str,
        set: impl FnOnce(&mut Options) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if let Some(choices) = choices.filter(|it| it.names.contains(&name)) {
            return set(&mut choices.chosen.lock().unwrap());
        }
        let names = choices.map_or(&[][..], |it| it.names);
        let others: String = names.iter().map(|name| format!("`{name}`, ")).collect();
        let problem = format_args!("this call has no option `{name}`");
        Err(Error::misuse(problem, format_args!("it takes {others}`timeout`")))
    }
}

/// Options for the mouse. A call that lacks one fails with
/// [`Misuse`](crate::ErrorKind::Misuse), and does nothing.
///
/// | Call | Options |
/// |---|---|
/// | `click` | `modifiers`, `at`, `force`, `middle`, `times`, `hold` |
/// | `double_click`, `right_click`, `hover`, `wheel`, `check`, `uncheck` | `modifiers`, `at`, `force` |
/// | `drag_to` | `modifiers`, `from`, `at`, `force`, `hold` |
/// | `drag_by` | `modifiers`, `from`, `force`, `hold` |
/// | `drop_files` | `at` |
/// | [`Mouse::down`](crate::Mouse::down) | `middle` |
impl Action<()> {
    /// Holds these keys down meanwhile: `Mod`, `Control`, `Shift`, `Alt` or `Meta`, joined by `+`.
    /// The page also gets their key events.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("row", "Grace").click().modifiers("Mod+Shift").await
    /// # }
    /// ```
    pub fn modifiers(self, keys: &str) -> Self {
        self.with("modifiers", format_args!("holding {}", excerpt(keys)), |options| {
            Key::modifiers(keys).map(|keys| options.modifiers = keys)
        })
    }

    /// Aims at this point of the element, in CSS pixels from the top left corner of its
    /// [`rect`](crate::Locator::rect). For a drag, that is the element to drop on.
    ///
    /// The call scrolls to the point, and waits until nothing covers it. A control inside the element
    /// gets the press if it is at that point.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.css("canvas").click().at(40, 25).await
    /// # }
    /// ```
    pub fn at(self, x: impl Into<f64>, y: impl Into<f64>) -> Self {
        let (x, y) = (x.into(), y.into());
        self.with("at", format_args!("at ({x}, {y})"), |options| {
            Offset::inside(x, y).map(|point| options.at = Some(point))
        })
    }

    /// Starts a drag at this point of the element, which is measured as for [`at`](Self::at).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("dialog", "Find").drag_by(120, 0).from(20, 8).await
    /// # }
    /// ```
    pub fn from(self, x: impl Into<f64>, y: impl Into<f64>) -> Self {
        let (x, y) = (x.into(), y.into());
        self.with("from", format_args!("from ({x}, {y})"), |options| {
            Offset::inside(x, y).map(|point| options.from = Some(point))
        })
    }

    /// Uses the middle button, so the page gets `auxclick` in place of `click`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("tab", "notes.txt").click().middle().await
    /// # }
    /// ```
    pub fn middle(self) -> Self {
        self.with("middle", format_args!("with the middle button"), |options| {
            options.middle = true;
            Ok(())
        })
    }

    /// Clicks from 1 to 10 times in one series. Two make a double click, and three select a paragraph.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.text("Dear Ada").click().times(3).await
    /// # }
    /// ```
    pub fn times(self, count: u32) -> Self {
        self.with("times", format_args!("{count} times"), |options| {
            if !(1..=MOST_TIMES).contains(&count) {
                let problem = format_args!("a series has from 1 to {MOST_TIMES} clicks");
                return Err(Error::misuse(problem, "for more, call `click` in a loop"));
            }
            options.times = Some(count);
            Ok(())
        })
    }

    /// Acts as soon as the element exists, even if it is disabled or moving.
    ///
    /// That skips only the waiting. The mouse is still real and must still reach the element, so the
    /// call fails at once if that is hidden or covered. To press whatever is at a point, use
    /// [`Window::mouse`](crate::Window::mouse).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Send").click().force().await?;
    /// app.role("alert", "").expect_count(0).await
    /// # }
    /// ```
    pub fn force(self) -> Self {
        self.with("force", format_args!("by force"), |options| {
            options.force = true;
            Ok(())
        })
    }

    /// Keeps the button down for this long before the mouse moves or lets go. The time does not count
    /// towards the time-out.
    ///
    /// A click that is held is a long press. Only its press is checked, since the page may answer that
    /// by changing.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// # use std::time::Duration;
    /// app.text("Write the docs").drag_to(&app.role("list", "Done")).hold(Duration::from_millis(300)).await
    /// # }
    /// ```
    pub fn hold(self, time: Duration) -> Self {
        self.with("hold", format_args!("with a hold of {time:?}"), |options| {
            options.hold = Some(time);
            Ok(())
        })
    }
}
