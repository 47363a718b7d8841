//! Acting with the mouse. `page/pointer.js` tells what the page has seen of it.

use serde_json::json;

use super::Locator;
use super::aim::{Aim, Purpose, Target, try_again};
use super::confirm::{Miss, missed, watched};
use super::display_mouse::approach;
use super::input::InputGuard;
use crate::app::page;
use crate::context::action::Action;
use crate::context::options::Options;
use crate::engine::Input;
use crate::engine::dialog::dialog_is_open;
use crate::engine::input::Button::{self, Left, Middle, Right};
use crate::engine::input::Step::{Down, Up};
use crate::engine::keys::Key;
use crate::engine::session::page_is_changing;
use crate::error::Error;
use crate::wait::Deadline;

/// The options of every call that points at an element.
pub(super) const POINTING: &[&str] = &["modifiers", "at", "force"];

/// If more presses than this in a row are spoilt, it is the press that does it.
const MOST_SPOILT: u8 = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gesture {
    /// So many, in one series.
    Clicks(Button, u32),
    /// The press with which a drag or a long press begins.
    Grab(Button),
}

impl Gesture {
    /// The event that it is for, by which the page knows it.
    fn goal(self) -> &'static str {
        match self {
            Self::Clicks(Left, 2) => "dblclick",
            Self::Clicks(Left, _) => "click",
            Self::Clicks(Middle, _) => "auxclick",
            Self::Clicks(Right, _) => "contextmenu",
            Self::Grab(_) => "dragstart",
        }
    }

    /// Chromium takes two presses of the display's mouse in one millisecond for single clicks.
    fn needs_the_displays_mouse(self, input: Input) -> bool {
        match (self, input) {
            (Self::Clicks(Left, 1), _) | (_, Input::Scripted) => false,
            (Self::Grab(_), _) | (_, Input::DriverAndDisplay) => true,
            (Self::Clicks(..), Input::Driver) => false,
        }
    }
}

impl Locator {
    /// Waits until the element is still and enabled and has a free part, scrolls to it, and clicks
    /// it once with the real mouse. Two calls never make a double click.
    ///
    /// If the page takes the element away in the middle, it aims again. If the page had already
    /// reacted to the press, it fails with [`ActionInterrupted`](crate::ErrorKind::ActionInterrupted).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Spawn").click().await?;
    /// app.role("row", "Grace").click().modifiers("Shift").await
    /// # }
    /// ```
    ///
    /// Its options are [`modifiers`](Action::modifiers), [`at`](Action::at), [`middle`](Action::middle),
    /// [`times`](Action::times), [`hold`](Action::hold) and [`force`](Action::force).
    ///
    /// # Where it clicks
    ///
    /// The click lands in the element's middle, or else in its largest uncovered part. An element
    /// that pulses or bobs for ever is clicked in the part that it never leaves. To avoid a double
    /// click, a second click within 450 ms lands 7 pixels aside, or waits.
    ///
    /// The click avoids any control inside the element, such as the close button of a tab. The
    /// exception is a control that a person would take for the element itself: the only thing in a
    /// wrapper that is little larger, the only thing in a menu item or a tab, a text field that
    /// fills most of the element, or a link that is stretched over it.
    ///
    /// # When the page changes during the click
    ///
    /// Each event is checked before the page gets it. If the page moves, covers, replaces, removes
    /// or disables the element, what happens depends on the moment:
    ///
    /// - Before the press, the click aims again. A press on another element is stopped before that
    ///   element gets it.
    /// - While the button is down, because a field lost the focus or the same element was redrawn,
    ///   the release is stopped and the click aims again, at most twice.
    /// - At any other time after the press, the change may be the page's answer to it. The call
    ///   fails, and says what the element got and what the page did.
    ///
    /// Some controls act on the press and want no click. The press counts as the click if the page
    /// captures the pointer, or changes the control's `aria-expanded`, `aria-selected`,
    /// `aria-pressed` or `aria-checked`. It also counts if the page removes or covers the element
    /// after cancelling the press, in a handler of the release, or in a handler of the press on an
    /// option or a menu item.
    ///
    /// # Limits
    ///
    /// Clicks are not checked in a frame that may run no scripts. A new page that both starts to
    /// load and arrives between the last check and the press gets a `mousedown`, and the click then
    /// aims again. Such a page would get the whole of a right click or a double click.
    #[track_caller]
    pub fn click(&self) -> Action<()> {
        let names = &["modifiers", "at", "middle", "times", "hold", "force"];
        self.input_action(format!("click on {self}"), names, async |locator, options, deadline| {
            locator.click_once(&options, deadline).await
        })
    }

    /// Like [`click`](Self::click), with the right button.
    ///
    /// On WebKitGTK this uses the display's own mouse, so it waits while a native menu is open.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.text("notes.txt").right_click().await?;
    /// app.role("menuitem", "Rename").click().await
    /// # }
    /// ```
    #[track_caller]
    pub fn right_click(&self) -> Action<()> {
        let what = format!("right-click on {self}");
        self.input_action(what, POINTING, async |locator, options, deadline| {
            locator.clicks(Right, 1, &options, deadline).await
        })
    }

    /// Like [`click`](Self::click), twice: the page gets two `click` events and a `dblclick`.
    ///
    /// On WebKitGTK this uses the display's own mouse, so it waits while a native menu is open.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.text("notes.txt").double_click().await
    /// # }
    /// ```
    #[track_caller]
    pub fn double_click(&self) -> Action<()> {
        let what = format!("double-click on {self}");
        self.input_action(what, POINTING, async |locator, options, deadline| {
            locator.clicks(Left, 2, &options, deadline).await
        })
    }

    /// Waits until the element is visible, still and uncovered, and moves the mouse onto it.
    ///
    /// The element may be disabled. After [`Mouse::down`](crate::Mouse::down), this drags to it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Spawn").hover().await?;
    /// app.role("tooltip", "").expect_text("Starts an agent").await
    /// # }
    /// ```
    #[track_caller]
    pub fn hover(&self) -> Action<()> {
        let what = format!("hover over {self}");
        self.input_action(what, POINTING, async |locator, options, deadline| {
            let (input_guard, _) = locator.move_onto(&options, deadline).await?;
            input_guard.done(deadline).await;
            Ok(())
        })
    }

    pub(super) async fn click_once(
        &self,
        options: &Options,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let (button, times) =
            (if options.middle { Middle } else { Left }, options.times.unwrap_or(1));
        let Some(hold) = options.hold else {
            return self.clicks(button, times, options, deadline).await;
        };
        if times > 1 {
            return Err(Error::misuse(
                "a series of clicks cannot be held",
                "leave out `times` or `hold`",
            ));
        }
        let aim = Purpose::Press.with(options);
        let (input_guard, target) =
            self.gesture(Gesture::Grab(button), aim, &options.modifiers, deadline).await?;
        tokio::time::sleep(hold).await;
        input_guard.drop_on(&target.page, deadline.restarted()).await
    }

    async fn clicks(
        &self,
        button: Button,
        times: u32,
        options: &Options,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let (gesture, aim) = (Gesture::Clicks(button, times), Purpose::Press.with(options));
        let (input_guard, _) = self.gesture(gesture, aim, &options.modifiers, deadline).await?;
        input_guard.done(deadline).await;
        Ok(())
    }

    pub(super) async fn move_onto(
        &self,
        options: &Options,
        deadline: Deadline,
    ) -> Result<(InputGuard, Target), Error> {
        loop {
            // A new watch would make the page forget the drag.
            let expects_a_drag = self.window.page.session.devices.has_a_button_down();
            let purpose = if expects_a_drag { Purpose::Drop } else { Purpose::Hover };
            let (mut input_guard, target) = self.aim(purpose.with(options), deadline).await?;
            if input_guard.is_dragging()? != expects_a_drag {
                continue;
            }
            input_guard.hold(&options.modifiers, deadline).await?;
            if expects_a_drag {
                input_guard.glide(&target.page, target.at, deadline).await?;
                return Ok((input_guard, target));
            }
            input_guard.send(&approach(target.at), deadline).await?;
            match watched::<String>(&target.page, "hoverMissed", deadline).await? {
                None => return Ok((input_guard, target)),
                Some(other) => try_again(format!("1 match, but the mouse met {other}"), deadline)?,
            }
        }
    }

    /// Makes the gesture until it reaches the element. The page is kept from those that do not.
    pub(super) async fn gesture(
        &self,
        gesture: Gesture,
        aim: Aim,
        modifiers: &[Key],
        deadline: Deadline,
    ) -> Result<(InputGuard, Target), Error> {
        let (button, times) = match gesture {
            Gesture::Clicks(button, times) => (button, times),
            Gesture::Grab(button) => (button, 1),
        };
        let mut spoilt = 0;
        loop {
            let (mut input_guard, target) = self.aim(aim, deadline).await?;
            let page = &target.page;
            input_guard.refuse_if_dragging()?;
            Box::pin(input_guard.hold(modifiers, deadline)).await?;
            if gesture.needs_the_displays_mouse(page.session.engine.spec().input) {
                Box::pin(input_guard.take_display_mouse(&self.window, page, target.at, deadline))
                    .await?;
            }
            input_guard.send(&approach(target.at), deadline).await?;
            let plan = json!({ "goal": gesture.goal(), "times": times });
            match deadline
                .limit("the page does not answer", page::call(page, "whyNotPress", plan))
                .await
            {
                Ok(None) => {}
                Ok(Some(seen)) => {
                    try_again(seen, deadline)?;
                    continue;
                }
                Err(error) if page_is_changing(&error) => {
                    try_again("the page is loading".into(), deadline)?;
                    continue;
                }
                Err(error) => return Err(error),
            }

            // A question between the presses of a series could make them too slow.
            let (rest, so_far) = if times > 1 || button == Right {
                ([Down(button), Up(button)].repeat(times as usize), None)
            } else {
                let press = [Down(button)];
                let press = Box::pin(input_guard.send(&press, deadline));
                (vec![Up(button)], missed(page, press, "pressMissed", deadline).await?)
            };
            if gesture == Gesture::Grab(button) && so_far.is_none() {
                return Ok((input_guard, target));
            }
            let finish = async {
                match input_guard.send(&rest, deadline).await {
                    // The press has opened it. The button comes up once it has been answered.
                    Err(error) if rest == [Up(button)] && dialog_is_open(&error) => Ok(()),
                    sent => sent,
                }
            };
            let at_last = missed(page, Box::pin(finish), "gestureMissed", deadline).await?;
            match so_far.or(at_last) {
                Some(Miss::Spoilt(_)) if spoilt < MOST_SPOILT => spoilt += 1,
                Some(miss) => miss.allow_another_try(deadline)?,
                None => return Ok((input_guard, target)),
            }
        }
    }
}
