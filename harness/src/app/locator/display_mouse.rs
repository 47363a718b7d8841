//! The display's own mouse, for what a driver's cannot do.
//!
//! WebKit's driver can click, move and scroll. It cannot let go of any button but the left, turn the
//! wheel with a modifier, or carry out a drag and drop, and it spoils a double click if the page is
//! slow to handle the first. chromedriver needs help only to drag. Where the display is the
//! person's, a script makes those events.

use serde::Deserialize;
use serde_json::json;

use super::confirm::watched;
use super::input::InputGuard;
use crate::app::native::keys::keysym;
use crate::app::page;
use crate::app::window::Window;
use crate::config::file::Engine;
use crate::context::TestContext;
use crate::desktop::x11::Desktop;
use crate::engine::input::Step::{self, Move};
use crate::engine::input::{InputMethod, Point};
use crate::engine::session::{Page, page_is_changing};
use crate::error::Error;
use crate::wait::{Deadline, Seen};

/// The pixels that count as one notch of a real wheel, which turns by no less.
const NOTCH: u32 = 120;

pub(super) fn send(
    desktop: &Desktop,
    page: &Page,
    origin: Point,
    scale: f64,
    steps: &[Step],
) -> Result<(), Error> {
    let held = page.session.devices.keys();
    desktop.lock_modifiers(&held.iter().map(keysym).collect::<Vec<_>>())?;
    let turn = |pixels: i32, back: u8| {
        let button = back + u8::from(pixels > 0);
        (0..pixels.unsigned_abs().div_ceil(NOTCH)).try_for_each(|_| {
            desktop.set_button(button, true).and_then(|()| desktop.set_button(button, false))
        })
    };
    steps.iter().try_for_each(|step| match *step {
        Move(to) => {
            let (x, y) = on_the_display(page, origin, scale, to);
            desktop.move_pointer(x, y)
        }
        Step::Down(button) => desktop.set_button(button as u8 + 1, true),
        Step::Up(button) => desktop.set_button(button as u8 + 1, false),
        Step::Wheel { right, down, .. } => turn(down, 4).and_then(|()| turn(right, 6)),
        Step::KeyDown(_) | Step::KeyUp(_) => unreachable!("keys go through the driver"),
    })
}

/// On a scaled display a window may begin in the middle of a CSS pixel, and `origin` is rounded. Most
/// engines round down, so only the last of the display's pixels in a CSS pixel is sure to be in it.
pub(super) fn on_the_display(page: &Page, origin: Point, scale: f64, at: Point) -> (i16, i16) {
    let inset = if page.session.engine == Engine::Firefox { 0 } else { (scale as i16 - 1).max(0) };
    let pixel = |at: i32| (f64::from(at) * scale) as i16 + inset;
    (pixel(origin.x + at.x), pixel(origin.y + at.y))
}

/// Or they would count for the display's keys too, and for the next launch.
pub(super) fn unlock_modifiers(context: &TestContext) {
    // If the display has gone, the next request says so.
    let _ = context.sandbox.started_desktop().map(|desktop| desktop.lock_modifiers(&[]));
}

pub(super) fn beside(at: Point) -> Point {
    Point { x: if at.x > 0 { at.x - 1 } else { 1 }, ..at }
}

/// A driver's mouse that is told to go where it already is does not move, and the page hears nothing.
pub(super) fn approach(at: Point) -> [Step; 2] {
    [Move(beside(at)), Move(at)]
}

impl InputGuard {
    /// Changes from the driver's mouse to the display's, or else to a script. `page` must be
    /// watching the pointer, and sees it arrive beside `at`.
    pub(super) async fn take_display_mouse(
        &mut self,
        window: &Window,
        page: &Page,
        at: Point,
        deadline: Deadline,
    ) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct PointerPosition {
            screen: Point,
            scale: f64,
        }
        let Some(desktop) = window.desktop() else {
            self.use_a_script();
            return Ok(());
        };
        // The display outlasts an app that has ended with a button down.
        [1, 2].into_iter().try_for_each(|button| desktop.set_button(button, false))?;
        self.await_drag_icon(deadline).await?;
        // The page is found on the display by where it sees the driver's mouse.
        self.send(&approach(at), deadline).await?;
        // If another page has come, the last look before the press finds that out too.
        let Some(PointerPosition { screen, scale }) =
            watched(page, "pointerSeen", deadline).await?
        else {
            return Ok(());
        };
        let origin = Point { x: screen.x - at.x, y: screen.y - at.y };
        self.way = InputMethod::Display { origin, scale };
        // Proof that a press would reach this page, and no other window.
        self.glide(page, beside(at), deadline).await
    }

    /// Moves the mouse to a place, and returns once the page has seen it there.
    pub(super) async fn glide(
        &mut self,
        page: &Page,
        to: Point,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let InputMethod::Display { origin, .. } = self.way else {
            self.send(&[Move(to)], deadline).await?;
            return page::until(page, "drawFrame", json!(null), deadline).await;
        };
        let input = json!({ "x": origin.x + to.x, "y": origin.y + to.y });
        let input_guard = tokio::sync::Mutex::new(self);
        let look = || async {
            // A page hears of a drag only as that moves, and the display tells even of a move by
            // nothing. GTK would drop the second of two real ones.
            input_guard.lock().await.send(&[Move(to)], deadline).await?;
            match page::call::<Option<String>>(page, "whyPointerIsNotAt", input.clone()).await {
                Err(error) if page_is_changing(&error) => {
                    Ok(Seen::Waiting("the page is loading".into()))
                }
                unseen => Ok(unseen?.map_or(Seen::Ready(()), Seen::Waiting)),
            }
        };
        Box::pin(deadline.with_time_to_arrive().poll(look)).await
    }
}
