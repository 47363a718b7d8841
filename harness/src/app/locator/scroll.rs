//! Scrolling. `page/scroll.js` measures it.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Locator;
use super::aim::Target;
use super::input::InputGuard;
use super::mouse::POINTING;
use crate::app::page;
use crate::context::action::Action;
use crate::context::options::Options;
use crate::engine::Input;
use crate::engine::input::Step;
use crate::error::Error;
use crate::wait::{Deadline, Seen};

/// A list that still goes on after so many turns is taken to have no end.
const MOST_TURNS: u32 = 1000;

/// `Turn`, in `page/scroll.js`.
#[derive(Deserialize)]
struct NextTurn {
    right: i32,
    down: i32,
    offset: i64,
    length: i64,
}

impl Locator {
    /// Moves the mouse onto the element, turns the wheel by so many pixels, and returns once the
    /// scrolling has stopped. Negative numbers go left and up.
    ///
    /// With [`modifiers`](Action::modifiers), WebKitGTK turns the display's own wheel, by one notch
    /// for every 120 pixels or part of that.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("log", "Output").wheel(0, -300).await
    /// # }
    /// ```
    #[track_caller]
    pub fn wheel(&self, right: i32, down: i32) -> Action<()> {
        let what = format!("turn the wheel by ({right}, {down}) over {self}");
        self.input_action(what, POINTING, move |locator, options, deadline| async move {
            let (mut input_guard, Target { at, page, .. }) =
                locator.ready_wheel(&options, deadline).await?;
            input_guard.send(&[Step::Wheel { at, right, down }], deadline).await?;
            page::until::<()>(&page, "scrollRests", json!(null), deadline).await?;
            input_guard.done(deadline).await;
            Ok(())
        })
    }

    /// Waits until the element is displayed, and scrolls as little as it takes to show it, through
    /// nested scrollers and frames. A script does the scrolling, as it does before a click.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.text("End of the list").scroll_into_view().await?;
    /// app.role("status", "").expect_text("Loading more").await
    /// # }
    /// ```
    #[track_caller]
    pub fn scroll_into_view(&self) -> Action<()> {
        self.input_action(format!("scroll to {self}"), &[], async |locator, _, deadline| {
            let nothing = json!({});
            deadline
                .poll(|| locator.look_outwards::<IgnoredAny>("reveal", &nothing))
                .await
                .map(drop)
        })
    }

    /// Turns the wheel over this list until `target` exists, and scrolls that into view. This is for
    /// lists that draw only what is in view, or that load more at their end.
    ///
    /// It goes forward by a little less than a view at a time, and then searches what was before its
    /// start. Lastly it waits at the end for more. A list that scrolls only sideways is searched that
    /// way. The browser must be what scrolls the list, and each row must be drawn within a few frames of
    /// coming into view. Where a script does the scrolling, use [`wheel`](Self::wheel) in a loop.
    ///
    /// The time-out counts from the last turn that moved the list, so a long list needs no longer one.
    /// The call gives up after 1,000 turns.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let row = app.text("Row 900");
    /// app.role("list", "Rows").scroll_until(&row).await?;
    /// row.click().await
    /// # }
    /// ```
    #[track_caller]
    pub fn scroll_until(&self, target: &Self) -> Action<()> {
        let (what, target) = (format!("scroll {self} until {target} shows"), target.clone());
        self.input_action(what, &[], move |list, _, deadline| async move {
            if list.window.page != target.window.page {
                return Err(Error::misuse("the two are in different windows", ""));
            }
            list.search_for(&target, deadline).await
        })
    }

    async fn search_for(&self, target: &Self, mut deadline: Deadline) -> Result<(), Error> {
        let nothing = json!({});
        let (mut is_forward, mut has_seen_the_start) = (true, false);
        let (mut place, mut turns, mut turns_at_restart) = (None, 0, None);
        // The mouse stays where it is for as long as the list moves under it.
        let mut aimed = None;
        loop {
            let look = target.look_outwards::<IgnoredAny>("reveal", &nothing);
            let Seen::Waiting(seen) = deadline.limit("the page does not answer", look).await?
            else {
                return Ok(());
            };
            let NextTurn { right, down, offset, length } =
                self.until("nextTurn", json!({ "isForward": is_forward }), deadline).await?;
            let has_moved = place.replace((offset, length)) != Some((offset, length));
            // A log that follows its own end moves for ever, with no turn of ours.
            let was_turned = turns_at_restart != Some(turns) || (right, down) != (0, 0);
            if has_moved && was_turned {
                (deadline, turns_at_restart) = (deadline.restarted(), Some(turns));
            } else if deadline.remaining().is_zero() {
                let why = if (right, down) == (0, 0) { "is at its end" } else { "does not move" };
                return Err(deadline.missed(format!("the list {why}; what to find: {seen}")));
            } else {
                aimed = None;
            }
            has_seen_the_start |= offset == 0;
            if (right, down) == (0, 0) {
                is_forward = has_seen_the_start;
                page::until::<()>(&self.window.page, "drawFrame", json!(null), deadline).await?;
                continue;
            }
            turns += 1;
            if turns > MOST_TURNS {
                let seen =
                    format!("the list goes on after {MOST_TURNS} turns; what to find: {seen}");
                return Err(deadline.missed(seen));
            }
            let (input_guard, Target { at, page, .. }) = match &mut aimed {
                Some(aimed) => aimed,
                None => {
                    aimed.insert(Box::pin(self.ready_wheel(&Options::default(), deadline)).await?)
                }
            };
            input_guard.send(&[Step::Wheel { at: *at, right, down }], deadline).await?;
            page::until::<()>(page, "turnHasEnded", json!(null), deadline.restarted()).await?;
        }
    }

    /// Puts a mouse onto the element whose wheel tells of the modifiers that are down.
    async fn ready_wheel(
        &self,
        options: &Options,
        deadline: Deadline,
    ) -> Result<(InputGuard, Target), Error> {
        let (mut input_guard, target) = self.move_onto(options, deadline).await?;
        let Target { at, page, .. } = &target;
        if page.session.engine.spec().input == Input::DriverAndDisplay
            && page.session.devices.keys().iter().any(|key| key.is_modifier())
            && !input_guard.is_dragging()?
        {
            Box::pin(input_guard.take_display_mouse(&self.window, page, *at, deadline)).await?;
            input_guard.glide(page, *at, deadline).await?;
        }
        Ok((input_guard, target))
    }
}
