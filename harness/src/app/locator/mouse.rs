//! Acting with the mouse. `page/pointer.js` tells what the page has seen of it.
//!
//! WebKit's driver can click, move and scroll. It cannot let go of the right button, or carry out
//! a drag and drop, and it spoils a double click if the page is slow to handle the first. For those
//! we use the display's own mouse. chromedriver needs that help only to drag. Where the display
//! is the person's, a script makes those events.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Locator;
use super::aim::{Purpose, Target, try_again};
use super::confirm::{Miss, missed};
use super::input::{InputGuard, InputMethod};
use crate::app::page;
use crate::context::action::Action;
use crate::engine::Input;
use crate::engine::dialog::dialog_is_open;
use crate::engine::input::Button::{Left, Right};
use crate::engine::input::Point;
use crate::engine::input::Step::{self, Down, Move, Up};
use crate::engine::session::{Page, page_is_changing, window_is_gone};
use crate::error::Error;
use crate::wait::{Deadline, Seen};

/// Further than browsers and libraries want the mouse to go before they call it a drag.
const DRAG_START: i32 = 12;

/// A drag passes through this many places, for pages that follow it on its way.
const DRAG_STEPS: i32 = 5;

/// If more presses than this in a row are spoilt, it is the press that does it.
const MOST_SPOILT: u8 = 2;

/// Each is known to the page by the event that it is for.
#[derive(Clone, Copy, PartialEq, Serialize)]
enum Gesture {
    #[serde(rename = "click")]
    Click,
    #[serde(rename = "contextmenu")]
    RightClick,
    #[serde(rename = "dblclick")]
    DoubleClick,
    /// The press with which a drag begins.
    #[serde(rename = "dragstart")]
    Grab,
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
    /// app.role("button", "Spawn").click().await
    /// # }
    /// ```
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
        self.action(format!("click on {self}"), |locator, deadline| async move {
            locator.click_once(deadline).await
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
        self.action(format!("right-click on {self}"), |locator, deadline| async move {
            locator.gesture(Gesture::RightClick, deadline).await.map(drop)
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
        self.action(format!("double-click on {self}"), |locator, deadline| async move {
            locator.gesture(Gesture::DoubleClick, deadline).await.map(drop)
        })
    }

    /// Waits until the element is visible, still and uncovered, and moves the mouse onto it.
    ///
    /// The element may be disabled.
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
        self.action(format!("hover over {self}"), |locator, deadline| async move {
            locator.move_onto(deadline).await.map(drop)
        })
    }

    /// Moves the mouse onto the element, turns the wheel by so many pixels, and returns once the
    /// scrolling has stopped. Negative numbers go left and up.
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
        self.action(what, move |locator, deadline| async move {
            let (mut input_guard, Target { at, page }) = locator.move_onto(deadline).await?;
            input_guard.send(&[Step::Wheel { at, right, down }], deadline).await?;
            page::until(&page, "scrollRests", json!(null), deadline).await
        })
    }

    /// Presses the mouse on this element, moves it to the middle of `target`, and lets go. That
    /// serves pages that follow the pointer, and those that use HTML's drag and drop.
    ///
    /// `target` is looked for once the drag has begun, so it may be one that only then appears.
    ///
    /// A drag that fails or is cancelled ends where it began.
    ///
    /// On WebKitGTK this uses the display's own mouse, so it waits while a native menu is open.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.text("Write the docs").drag_to(&app.role("list", "Done")).await
    /// # }
    /// ```
    #[track_caller]
    pub fn drag_to(&self, target: &Self) -> Action<()> {
        let target = target.clone();
        self.action(format!("drag {self} to {target}"), |source, deadline| async move {
            let elsewhere = || Error::misuse("the two are in different windows or origins", "");
            if source.window.page != target.window.page {
                return Err(elsewhere());
            }
            let (mut input_guard, Target { at, page }) =
                source.gesture(Gesture::Grab, deadline).await?;
            let inwards =
                |at: i32| if at >= DRAG_START { at - DRAG_START } else { at + DRAG_START };
            let from = Point { x: inwards(at.x), ..at };
            glide(&mut input_guard, &page, from, deadline).await?;

            let look = || async {
                Ok(match target.target(Purpose::Drop, false).await? {
                    Seen::Waiting(seen) => Seen::Waiting(format!("where to drop: {seen}")),
                    ready => ready,
                })
            };
            let Target { at: to, page: its_page } = deadline.poll(look).await?;
            if page != its_page {
                return Err(elsewhere());
            }
            for step in 1..DRAG_STEPS {
                let between = |from: i32, to: i32| from + (to - from) * step / DRAG_STEPS;
                let stop = Point { x: between(from.x, to.x), y: between(from.y, to.y) };
                input_guard.send(&[Move(stop)], deadline).await?;
                page::until::<()>(&page, "drawFrame", json!(null), deadline).await?;
            }
            glide(&mut input_guard, &page, to, deadline).await?;
            if let Some(miss) = watched::<Miss>(&page, "dragMissed", deadline).await? {
                miss.allow_another_try(deadline)?;
            }
            input_guard.let_go(deadline).await?;
            watched::<()>(&page, "dragFinished", deadline).await.map(drop)
        })
    }

    pub(super) async fn click_once(&self, deadline: Deadline) -> Result<(), Error> {
        self.gesture(Gesture::Click, deadline).await.map(drop)
    }

    async fn move_onto(&self, deadline: Deadline) -> Result<(InputGuard, Target), Error> {
        loop {
            let (mut input_guard, target) = self.aim(Purpose::Hover, deadline).await?;
            input_guard.send(&approach(target.at), deadline).await?;
            match watched::<String>(&target.page, "hoverMissed", deadline).await? {
                None => return Ok((input_guard, target)),
                Some(other) => try_again(format!("1 match, but the mouse met {other}"), deadline)?,
            }
        }
    }

    /// Makes the gesture until it reaches the element. The page is kept from those that do not.
    async fn gesture(
        &self,
        gesture: Gesture,
        deadline: Deadline,
    ) -> Result<(InputGuard, Target), Error> {
        let mut spoilt = 0;
        loop {
            let (mut input_guard, target) = self.aim(Purpose::Press, deadline).await?;
            let page = &target.page;
            if self.needs_the_displays_mouse(gesture) {
                match self.window.desktop() {
                    Some(_) => take_display_mouse(&mut input_guard, &target, deadline).await?,
                    None => input_guard.use_a_script(),
                }
            }
            input_guard.send(&approach(target.at), deadline).await?;
            let last_look = page::call(page, "whyNotPress", json!(gesture));
            match deadline.limit("the page does not answer", last_look).await {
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

            let (rest, so_far): (&[Step], _) = match gesture {
                Gesture::RightClick => (&[Down(Right), Up(Right)], None),
                // A question between its presses could make them too slow.
                Gesture::DoubleClick => (&[Down(Left), Up(Left), Down(Left), Up(Left)], None),
                Gesture::Click | Gesture::Grab => {
                    let press = input_guard.send(&[Down(Left)], deadline);
                    (&[Up(Left)], missed(page, Box::pin(press), "pressMissed", deadline).await?)
                }
            };
            if gesture == Gesture::Grab && so_far.is_none() {
                return Ok((input_guard, target));
            }
            let finish = async {
                match input_guard.send(rest, deadline).await {
                    // The press has opened it. The button comes up once it has been answered.
                    Err(error) if rest == [Up(Left)] && dialog_is_open(&error) => Ok(()),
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

    /// Chromium takes two presses of the display's mouse in one millisecond for single clicks.
    fn needs_the_displays_mouse(&self, gesture: Gesture) -> bool {
        match (gesture, self.window.page.session.engine.spec().input) {
            (Gesture::Click, _) | (_, Input::Scripted) => false,
            (gesture, input) => gesture == Gesture::Grab || input == Input::DriverAndDisplay,
        }
    }
}

fn beside(at: Point) -> Point {
    Point { x: if at.x > 0 { at.x - 1 } else { 1 }, ..at }
}

/// A mouse that is told to go where it already is does not move, and the page hears nothing.
fn approach(at: Point) -> [Step; 2] {
    [Move(beside(at)), Move(at)]
}

/// Asks what the page has seen. If the action has closed or replaced the page, there is no answer.
async fn watched<T: DeserializeOwned>(
    page: &Page,
    function: &str,
    deadline: Deadline,
) -> Result<Option<T>, Error> {
    match page::until(page, function, json!(null), deadline).await {
        Err(error) if window_is_gone(&error) => Ok(None),
        answer => answer,
    }
}

#[derive(Deserialize)]
struct PointerPosition {
    screen: Point,
    scale: f64,
}

/// Finds the page on the display, by where it sees the driver's mouse.
async fn take_display_mouse(
    input_guard: &mut InputGuard,
    Target { at, page }: &Target,
    deadline: Deadline,
) -> Result<(), Error> {
    input_guard.await_drag_icon(deadline).await?;
    input_guard.send(&approach(*at), deadline).await?;
    // If another page has come, the last look before the press finds that out too.
    let Some(PointerPosition { screen, scale }) = watched(page, "pointerSeen", deadline).await?
    else {
        return Ok(());
    };
    input_guard.way =
        InputMethod::Display { origin: Point { x: screen.x - at.x, y: screen.y - at.y }, scale };
    // Proof that a press would reach this page, and no other window.
    glide(input_guard, page, beside(*at), deadline).await
}

/// Moves the mouse to a place. The display's is stirred there until the page has seen it.
async fn glide(
    input_guard: &mut InputGuard,
    page: &Page,
    to: Point,
    deadline: Deadline,
) -> Result<(), Error> {
    let InputMethod::Display { origin, .. } = input_guard.way else {
        input_guard.send(&approach(to), deadline).await?;
        return page::until(page, "drawFrame", json!(null), deadline).await;
    };
    let input = json!({ "x": origin.x + to.x, "y": origin.y + to.y });
    let input_guard = tokio::sync::Mutex::new(input_guard);
    let look = || async {
        input_guard.lock().await.send(&approach(to), deadline).await?;
        match page::call::<Option<String>>(page, "whyPointerIsNotAt", input.clone()).await {
            Err(error) if page_is_changing(&error) => {
                Ok(Seen::Waiting("the page is loading".into()))
            }
            unseen => Ok(unseen?.map_or(Seen::Ready(()), Seen::Waiting)),
        }
    };
    deadline.poll(look).await
}
