//! Real input as plain steps, which any engine can carry out, and how WebDriver does so.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use fantoccini::actions::{
    Actions, InputSource, KeyAction, KeyActions, MOUSE_BUTTON_LEFT, MOUSE_BUTTON_RIGHT,
    MouseActions, PointerAction, WheelAction, WheelActions,
};
use fantoccini::key::Key as DriverKey;
use serde::{Deserialize, Serialize};

use super::keys::{Chord, Key};

/// In the webview's own pixels, from its top left corner. They are CSS pixels unless it is zoomed.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub(crate) struct Point {
    pub x: i32,
    pub y: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum Button {
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum Step {
    Move(Point),
    Down(Button),
    Up(Button),
    Wheel { at: Point, right: i32, down: i32 },
    KeyDown(Key),
    KeyUp(Key),
}

impl Chord {
    pub(crate) fn steps(&self) -> impl Iterator<Item = Step> {
        let keys = self.modifiers.iter().copied().chain([self.key]);
        keys.clone().map(Step::KeyDown).chain(keys.rev().map(Step::KeyUp))
    }
}

/// One session's mouse and keyboard.
#[derive(Default)]
pub(crate) struct Devices {
    /// Where and when the driver's mouse and the display's were last pressed. Each counts its own clicks.
    pub last_presses: Mutex<[Option<(Point, Instant)>; 2]>,
    /// What must be let go of first, because input that may have left it down did not finish.
    /// WebKit's own Release Actions forgets buttons, and turns the wheel back.
    owed: Mutex<Vec<Step>>,
}

impl Devices {
    /// The requests that carry out `steps`. Call [`Self::finished`] once all have succeeded.
    pub(super) fn requests(&self, steps: &[Step]) -> Vec<Actions> {
        let mut owed = self.owed.lock().unwrap();
        let all = [&owed, steps].concat();
        for step in steps {
            let release = match *step {
                Step::Down(button) | Step::Up(button) => Step::Up(button),
                Step::KeyDown(key) => Step::KeyUp(key),
                _ => continue,
            };
            if !owed.contains(&release) {
                owed.push(release);
            }
        }
        to_requests(&all)
    }

    pub(super) fn finished(&self) {
        self.owed.lock().unwrap().clear();
    }
}

/// One request for each run of steps on one device: the devices of a request act side by side.
fn to_requests(steps: &[Step]) -> Vec<Actions> {
    let mut requests = Vec::new();
    let mut rest = steps;
    while let Some(first) = rest.first() {
        let mouse: Vec<_> = rest.iter().map_while(pointer_action).collect();
        let keys: Vec<_> = rest.iter().map_while(key_action).collect();
        rest = &rest[(mouse.len() + keys.len()).max(1)..];
        requests.push(match *first {
            Step::Wheel { at, right, down } => wheel(at, right, down).into(),
            _ if keys.is_empty() => {
                mouse.into_iter().fold(MouseActions::new("mouse".into()), InputSource::then).into()
            }
            _ => keys.into_iter().fold(KeyActions::new("keys".into()), InputSource::then).into(),
        });
    }
    requests
}

fn pointer_action(step: &Step) -> Option<PointerAction> {
    let number = |button| match button {
        Button::Left => MOUSE_BUTTON_LEFT,
        Button::Right => MOUSE_BUTTON_RIGHT,
    };
    match *step {
        Step::Move(Point { x, y }) => {
            Some(PointerAction::MoveTo { duration: None, x: x.into(), y: y.into() })
        }
        Step::Down(button) => Some(PointerAction::Down { button: number(button) }),
        Step::Up(button) => Some(PointerAction::Up { button: number(button) }),
        _ => None,
    }
}

fn key_action(step: &Step) -> Option<KeyAction> {
    match *step {
        Step::KeyDown(key) => Some(KeyAction::Down { value: code(key) }),
        Step::KeyUp(key) => Some(KeyAction::Up { value: code(key) }),
        _ => None,
    }
}

fn wheel(at: Point, right: i32, down: i32) -> WheelActions {
    // WebKit turns a wheel by the difference from that wheel's last turn, so each turn gets a new one.
    static TURNS: AtomicU64 = AtomicU64::new(0);
    let name = format!("wheel {}", TURNS.fetch_add(1, Ordering::Relaxed));
    let [x, y, delta_x, delta_y] = [at.x, at.y, right, down].map(i64::from);
    WheelActions::new(name).then(WheelAction::Scroll { duration: None, x, y, delta_x, delta_y })
}

fn code(key: Key) -> char {
    use DriverKey::*;
    let special = match key {
        Key::Char(character) => return character,
        Key::Function(number) => {
            [F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12][usize::from(number) - 1]
        }
        Key::Alt => Alt,
        Key::Control => Control,
        Key::Meta => Meta,
        Key::Shift => Shift,
        Key::ArrowDown => Down,
        Key::ArrowLeft => Left,
        Key::ArrowRight => Right,
        Key::ArrowUp => Up,
        Key::Backspace => Backspace,
        Key::Delete => Delete,
        Key::End => End,
        // WebDriver's Enter is the one on the keypad.
        Key::Enter => Return,
        Key::Escape => Escape,
        Key::Home => Home,
        Key::Insert => Insert,
        Key::PageDown => PageDown,
        Key::PageUp => PageUp,
        Key::Pause => Pause,
        Key::Tab => Tab,
    };
    special.into()
}
