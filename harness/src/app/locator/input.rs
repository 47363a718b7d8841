//! One action's use of the mouse and keyboard. However that ends, nothing stays held down.

use std::time::Instant;

use serde::de::IgnoredAny;
use serde_json::json;
use tokio::sync::OwnedMutexGuard;

use crate::app::page;
use crate::app::window::Window;
use crate::app::window::focus::Needs;
use crate::context::TestContext;
use crate::engine::input::{Button, Point, Step};
use crate::engine::session::{Page, window_is_gone};
use crate::error::Error;
use crate::wait::{Deadline, Seen};

/// A second press that soon follows within this distance is a double click.
const DOUBLE_CLICK_DISTANCE: u32 = 5;

/// How input gets to the page.
#[derive(Clone, Copy)]
pub(super) enum InputMethod {
    Engine,
    /// The display's own mouse, and how the webview's pixels lie on the display.
    Display {
        origin: Point,
        scale: f64,
    },
    Script,
}

pub(super) struct InputGuard {
    context: TestContext,
    /// The page, or the frame in it, that the driver sends to.
    pub page: Page,
    /// Only dropping takes it out.
    turn: Option<OwnedMutexGuard<()>>,
    pub way: InputMethod,
    /// The page stops keys that go astray, and must not stop those of a later action.
    pub leaves_a_guard: bool,
    at: Point,
    pressed_at: Option<Point>,
    held: Option<Button>,
}

impl InputGuard {
    /// Brings the window to the front, once no other call is sending input.
    pub(super) async fn take(window: &Window, deadline: Deadline) -> Result<Seen<Self>, Error> {
        let turn = Some(or_wait!(window.try_turn(Needs::Front, deadline).await?));
        let (context, page, at) =
            (window.context.clone(), window.page.clone(), Point { x: 0, y: 0 });
        let (way, leaves_a_guard) = (InputMethod::Engine, false);
        Ok(Seen::Ready(Self {
            context,
            page,
            turn,
            way,
            leaves_a_guard,
            at,
            pressed_at: None,
            held: None,
        }))
    }

    /// For what the driver cannot do, where no display of ours can either.
    pub(super) fn use_a_script(&mut self) {
        self.way = InputMethod::Script;
        self.context
            .sandbox
            .journal
            .note("this action's input is scripted: the driver cannot do it");
    }

    /// After a drag that was not dropped, GTK slides its icon back to where it began. That is a
    /// window, and would get a press of the display's mouse in the page's place.
    pub(super) async fn await_drag_icon(&self, deadline: Deadline) -> Result<(), Error> {
        let look = || async {
            Ok(match self.context.sandbox.desktop().shows_a_drag_icon()? {
                true => Seen::Waiting("the icon of an earlier drag is still on the display".into()),
                false => Seen::Ready(()),
            })
        };
        deadline.poll(look).await
    }

    pub(super) fn would_double_click(&self, at: Point) -> bool {
        let time = self.page.session.engine.spec().double_click_time;
        let presses = *self.page.session.devices.last_presses.lock().unwrap();
        presses.into_iter().flatten().any(|(last, when)| {
            let distance = last.x.abs_diff(at.x).max(last.y.abs_diff(at.y));
            distance <= DOUBLE_CLICK_DISTANCE && when.elapsed() < time
        })
    }

    pub(super) async fn send(&mut self, steps: &[Step], deadline: Deadline) -> Result<(), Error> {
        for step in steps {
            match *step {
                Step::Move(to) => self.at = to,
                Step::Down(button) => (self.held, self.pressed_at) = (Some(button), Some(self.at)),
                Step::Up(_) => self.held = None,
                _ => {}
            }
        }
        send(&self.context, &self.page, self.way, steps, deadline).await
    }

    /// Sends an action's last steps, which may close the window.
    pub(super) async fn finish(&mut self, steps: &[Step], deadline: Deadline) -> Result<(), Error> {
        match self.send(steps, deadline).await {
            Err(error) if window_is_gone(&error) => Ok(()),
            result => result,
        }
    }

    pub(super) async fn let_go(&mut self, deadline: Deadline) -> Result<(), Error> {
        self.finish(self.held.map(Step::Up).as_slice(), deadline).await
    }
}

impl Drop for InputGuard {
    fn drop(&mut self) {
        if self.leaves_a_guard {
            let (page, turn) = (self.page.clone(), self.turn.take());
            let deadline = Deadline::after(self.context.settings.limits.action_timeout.0);
            self.context.io.spawn(async move {
                let _ = page::until::<IgnoredAny>(&page, "keysMissed", json!(null), deadline).await;
                drop(turn);
            });
        }
        let Some(pressed_at) = self.pressed_at else { return };
        let presses = &self.page.session.devices.last_presses;
        presses.lock().unwrap()[usize::from(!matches!(self.way, InputMethod::Engine))] =
            Some((pressed_at, Instant::now()));
        let (Some(button), turn) = (self.held, self.turn.take()) else { return };
        let (context, page, way) = (self.context.clone(), self.page.clone(), self.way);
        self.context.io.spawn(async move {
            // Back where it began, so that a drag that was cut short drops nothing on the way.
            let steps = [Step::Move(pressed_at), Step::Up(button)];
            let deadline = Deadline::after(context.settings.limits.action_timeout.0);
            // What the driver fails to let go of now, it does before its next input.
            let _ = send(&context, &page, way, &steps, deadline).await;
            drop(turn);
        });
    }
}

async fn send(
    context: &TestContext,
    page: &Page,
    way: InputMethod,
    steps: &[Step],
    deadline: Deadline,
) -> Result<(), Error> {
    let silence = "the input was sent, but the page does not answer";
    let (origin, scale) = match way {
        InputMethod::Engine => return deadline.limit(silence, page.input(steps)).await,
        InputMethod::Script => {
            let sent = page::call(page, "scriptedInput", json!(steps));
            return deadline.limit(silence, sent).await;
        }
        InputMethod::Display { origin, scale } => (origin, scale),
    };
    let desktop = context.sandbox.desktop();
    let number = |button| if button == Button::Left { 1 } else { 3 };
    let pixel = |at: i32| (f64::from(at) * scale) as i16;
    steps.iter().try_for_each(|step| match *step {
        Step::Move(to) => desktop.move_pointer(pixel(origin.x + to.x), pixel(origin.y + to.y)),
        Step::Down(button) => desktop.set_button(number(button), true),
        Step::Up(button) => desktop.set_button(number(button), false),
        _ => unreachable!("keys and the wheel go through the driver"),
    })
}
