//! Waiting until an element can be acted on. `page/act.js` has the conditions.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Locator;
use super::input::InputGuard;
use super::look::Found;
use crate::context::options::{Offset, Options};
use crate::engine::input::Point;
use crate::engine::session::Page;
use crate::error::Error;
use crate::wait::{Deadline, Seen};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Purpose {
    Press,
    Hover,
    Drop,
    Edit,
    Keys,
    Focus,
}

/// `Aim`, in `page/act.js`.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Aim {
    pub purpose: Purpose,
    pub at: Option<Offset>,
    pub force: bool,
    pub travel: Option<Offset>,
    aside: bool,
}

impl Purpose {
    pub(super) fn plain(self) -> Aim {
        self.with(&Options::default())
    }

    pub(super) fn with(self, &Options { at, force, .. }: &Options) -> Aim {
        Aim { purpose: self, at, force, travel: None, aside: false }
    }
}

/// Where the mouse reaches an element.
pub(super) struct Target {
    pub at: Point,
    /// How many of the webview's pixels make one of the page's.
    pub zoom: f64,
    /// The page or frame whose scripts can see the element.
    pub page: Page,
}

impl Locator {
    /// Waits until the element is ready for its purpose. Other actions get their turn meanwhile.
    pub(super) async fn aim(
        &self,
        aim: Aim,
        deadline: Deadline,
    ) -> Result<(InputGuard, Target), Error> {
        let look = || async {
            let input_guard = or_wait!(InputGuard::take(&self.window, deadline).await?);
            let mut target = or_wait!(self.target(aim).await?);
            if aim.purpose == Purpose::Press && input_guard.would_double_click(target.at) {
                match self.target(Aim { aside: true, ..aim }).await? {
                    Seen::Ready(aside) if !input_guard.would_double_click(aside.at) => {
                        target = aside
                    }
                    _ => return Ok(Seen::Waiting("1 match, clicked only a moment ago".into())),
                }
            }
            Ok(Seen::Ready((input_guard, target)))
        };
        Box::pin(deadline.poll(look)).await
    }

    pub(super) async fn target(&self, aim: Aim) -> Result<Seen<Target>, Error> {
        #[derive(Deserialize)]
        struct Spot {
            x: f64,
            y: f64,
            zoom: f64,
        }
        let found = match self.look_outwards("aim", &json!(aim)).await? {
            Seen::Waiting(seen) if aim.force && seen.starts_with("1 match") => {
                return Err(Deadline::after(Duration::ZERO).missed(seen));
            }
            seen => or_wait!(seen),
        };
        let Spot { x, y, zoom } = found.value;
        Ok(Seen::Ready(Target { at: Point::scaled(x, y, zoom), zoom, page: found.page }))
    }

    /// Waits until the element is ready for `purpose`, and has a page function act on it. That
    /// function may ask to wait instead, if it has changed nothing but the focus. For no answer, see
    /// [`Self::act`].
    pub(super) async fn act_in_page<T: DeserializeOwned>(
        &self,
        purpose: Purpose,
        function: &str,
        input: &Value,
        deadline: Deadline,
    ) -> Result<(InputGuard, Option<T>), Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum Acted<T> {
            Done(T),
            /// Only a real click can give it the focus.
            ClickFirst,
        }
        let mut input = input.clone();
        input["clicked"] = false.into();
        loop {
            let (mut input_guard, _) = self.aim(purpose.plain(), deadline).await?;
            match self.act(function, &input, deadline).await? {
                Seen::Ready(None) => return Ok((input_guard, None)),
                Seen::Ready(Some(Found { value: Acted::Done(value), page, .. })) => {
                    // WebKit gives the focus to whichever frame its driver has last switched to.
                    input_guard.page = page;
                    return Ok((input_guard, Some(value)));
                }
                Seen::Ready(_) => {
                    drop(input_guard);
                    Box::pin(self.click_once(&Options::default(), deadline)).await?;
                    input["clicked"] = true.into();
                }
                Seen::Waiting(seen) => try_again(seen, deadline)?,
            }
        }
    }
}

/// After a try that had no effect. Aiming takes a frame, so this needs no pause of its own.
pub(super) fn try_again(seen: String, deadline: Deadline) -> Result<(), Error> {
    if deadline.remaining().is_zero() { Err(deadline.missed(seen)) } else { Ok(()) }
}
