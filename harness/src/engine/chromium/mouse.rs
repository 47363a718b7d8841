//! The mouse, over CDP. chromedriver sends the same events, but first measures the page with a
//! script that the page's own globals can break.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::CdpPage;
use crate::engine::dialog::dialog_is_open;
use crate::engine::input::{Button, Point, Step};
use crate::engine::keys::Key;
use crate::engine::session::{Page, page_is_changing};
use crate::error::Error;
use crate::wait::Deadline;

#[derive(Default)]
pub(super) struct Mouse(Mutex<State>);

#[derive(Default)]
struct State {
    at: Option<Point>,
    held: Option<Button>,
}

impl Mouse {
    /// The presses among `steps` count as one series of clicks.
    pub(super) async fn send(
        &self,
        page: &Page,
        own: &CdpPage,
        steps: &[Step],
    ) -> Result<(), Error> {
        let has_begun = AtomicBool::new(false);
        let sent = page.past_the_driver(Box::pin(async {
            has_begun.store(true, Ordering::Relaxed);
            let mut presses = 0;
            for step in steps {
                presses += u8::from(matches!(step, Step::Down(_)));
                let mut event = self.0.lock().unwrap().event(*step, presses.max(1));
                event["modifiers"] = modifiers(&page.session.devices.keys()).into();
                own.send("Input.dispatchMouseEvent", event, Deadline::after(Duration::MAX)).await?;
            }
            Ok(())
        }));
        sent.await.or_else(|error| {
            let is_its_effect = dialog_is_open(&error) || page_is_changing(&error);
            if is_its_effect && has_begun.load(Ordering::Relaxed) { Ok(()) } else { Err(error) }
        })
    }
}

fn modifiers(held: &[Key]) -> u8 {
    let bits = [(Key::Alt, 1), (Key::Control, 2), (Key::Meta, 4), (Key::Shift, 8)];
    bits.iter().filter(|(key, _)| held.contains(key)).map(|(_, bit)| bit).sum()
}

impl State {
    fn event(&mut self, step: Step, clicks: u8) -> Value {
        let (kind, button) = match step {
            Step::Move(to) => {
                self.at = Some(to);
                ("mouseMoved", self.held)
            }
            Step::Down(button) => ("mousePressed", Some(*self.held.insert(button))),
            Step::Up(button) => {
                self.held = None;
                ("mouseReleased", Some(button))
            }
            Step::Wheel { at: Point { x, y }, right, down } => {
                return json!({ "type": "mouseWheel", "x": x, "y": y, "deltaX": right, "deltaY": down });
            }
            Step::KeyDown(_) | Step::KeyUp(_) => unreachable!("keys go through the driver"),
        };
        let named = |button| match button {
            None => ("none", 0),
            Some(Button::Left) => ("left", 1),
            Some(Button::Middle) => ("middle", 4),
            Some(Button::Right) => ("right", 2),
        };
        let Point { x, y } = self.at.unwrap_or(Point { x: 0, y: 0 });
        json!({
            "type": kind, "x": x, "y": y, "button": named(button).0, "buttons": named(self.held).1,
            "force": if self.held.is_some() { 0.5 } else { 0.0 },
            "clickCount": if kind == "mouseMoved" { 0 } else { clicks },
        })
    }
}
