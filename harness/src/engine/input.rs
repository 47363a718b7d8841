//! Real input as plain steps, which any engine can carry out, and how WebDriver does so.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::keys::{Chord, Key};

/// In the webview's own pixels, from its top left corner. They are CSS pixels unless it is zoomed.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub(crate) struct Point {
    pub x: i32,
    pub y: i32,
}

impl Point {
    pub(crate) fn scaled(x: f64, y: f64, factor: f64) -> Self {
        Self { x: (x * factor).round() as i32, y: (y * factor).round() as i32 }
    }
}

/// In the order of the DOM's numbers for them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum Button {
    Left,
    Middle,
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

/// How the mouse gets to the page.
#[derive(Clone, Copy)]
pub(crate) enum InputMethod {
    Engine,
    /// The display's own mouse, and how the webview's pixels lie on the display.
    Display {
        origin: Point,
        scale: f64,
    },
    Script,
}

/// What lasts from one call to the next.
#[derive(Default)]
pub(crate) struct DeviceState {
    /// Those that are down, as they were sent.
    pub keys: Vec<Key>,
    /// The window that the mouse is in, where it is, and what has put it there.
    pub mouse: Option<(String, Point, InputMethod)>,
    /// The button that the test has left down, and where it was pressed.
    pub button: Option<(Button, Point)>,
    /// A call has failed, so those must come up before any other input.
    pub is_abandoned: bool,
}

/// One session's mouse and keyboard.
#[derive(Default)]
pub(crate) struct Devices {
    pub state: Mutex<DeviceState>,
    /// Where and when the driver's mouse and the display's were last pressed. Each counts its own clicks.
    pub last_presses: Mutex<[Option<(Point, Instant)>; 2]>,
    /// What must be let go of first, because input that may have left it down did not finish.
    /// WebKit's own Release Actions forgets buttons, and turns the wheel back.
    owed: Mutex<Vec<Step>>,
    /// Each keyboard of WebKit's driver holds one character, and forgets that at the next one, with
    /// no `keyup`. So these keys, which a test has held, each have a keyboard to themselves.
    pub apart: Mutex<Vec<Key>>,
}

impl Devices {
    pub(crate) fn keys(&self) -> Vec<Key> {
        self.state.lock().unwrap().keys.clone()
    }

    pub(crate) fn has_a_button_down(&self) -> bool {
        self.state.lock().unwrap().button.is_some()
    }

    /// The input of `scriptedInput`. A page cannot know what went down before it came.
    pub(crate) fn for_a_script(&self, steps: &[Step]) -> Value {
        json!({ "steps": steps, "held": self.keys() })
    }

    /// Gives the releases that must come before `steps`. Call [`Self::finished`] once all have
    /// been carried out.
    pub(super) fn begin(&self, steps: &[Step]) -> Vec<Step> {
        let mut owed = self.owed.lock().unwrap();
        let earlier = owed.clone();
        for step in steps {
            let release = match *step {
                Step::Down(button) | Step::Up(button) => Step::Up(button),
                Step::KeyDown(key) | Step::KeyUp(key) => Step::KeyUp(key),
                _ => continue,
            };
            if !owed.contains(&release) {
                owed.push(release);
            }
        }
        earlier
    }

    pub(super) fn finished(&self) {
        self.owed.lock().unwrap().clear();
    }

    /// Of all the input so far, only `unsent` was not carried out.
    pub(super) fn owe_only(&self, unsent: &[Step]) {
        let mut owed = self.owed.lock().unwrap();
        owed.clear();
        for (index, &step) in unsent.iter().enumerate() {
            let press = match step {
                Step::Up(button) => Step::Down(button),
                Step::KeyUp(key) => Step::KeyDown(key),
                _ => continue,
            };
            if !unsent[..index].contains(&press) && !owed.contains(&step) {
                owed.push(step);
            }
        }
    }

    pub(super) fn owes(&self) -> bool {
        !self.owed.lock().unwrap().is_empty()
    }
}

/// The last press, or with none the first move, and the steps before and after it.
///
/// A driver reports success for a request during which a dialog opens, however far it came, and
/// refuses the next. So only a request of its own tells whether that step has happened.
pub(super) fn in_three_parts(steps: &[Step]) -> (&[Step], &[Step], &[Step]) {
    let is_press =
        |step: &Step| matches!(step, Step::Down(_) | Step::KeyDown(_) | Step::Wheel { .. });
    // chromedriver makes a double click only of the presses in one request.
    if steps.iter().filter(|step| matches!(step, Step::Down(_))).count() > 1 {
        let (lead_up, presses) = steps.split_at(steps.iter().position(is_press).unwrap_or(0));
        return (lead_up, presses, &[]);
    }
    let first_move = || steps.iter().position(|step| matches!(step, Step::Move(_)));
    match steps.iter().rposition(is_press).or_else(first_move) {
        Some(index) => (&steps[..index], &steps[index..=index], &steps[index + 1..]),
        None => (&[], &[], steps),
    }
}

/// One request for each run of steps on one device: the devices of a request act side by side.
pub(super) fn to_requests(steps: &[Step], apart: &[Key]) -> Vec<Value> {
    let keyboard = |step: &Step| match step {
        Step::KeyDown(key) | Step::KeyUp(key) => apart.iter().position(|it| *it == key.unshifted()),
        _ => None,
    };
    let mut requests = Vec::new();
    let mut rest = steps;
    while let Some(first) = rest.first() {
        let mouse: Vec<_> = rest.iter().map_while(pointer_action).collect();
        let same = rest.iter().take_while(|step| keyboard(step) == keyboard(first));
        let keys: Vec<_> = same.map_while(key_action).collect();
        rest = &rest[(mouse.len() + keys.len()).max(1)..];
        requests.push(match *first {
            Step::Wheel { at, right, down } => wheel(at, right, down),
            _ if keys.is_empty() => json!({
                "type": "pointer", "id": "mouse", "parameters": { "pointerType": "mouse" },
                "actions": mouse,
            }),
            _ => {
                let name = keyboard(first).map_or("keys".into(), |number| format!("key {number}"));
                json!({ "type": "key", "id": name, "actions": keys })
            }
        });
    }
    requests
}

fn pointer_action(step: &Step) -> Option<Value> {
    let (kind, button) = match *step {
        Step::Move(Point { x, y }) => {
            return Some(json!({ "type": "pointerMove", "origin": "viewport", "x": x, "y": y }));
        }
        Step::Down(button) => ("pointerDown", button),
        Step::Up(button) => ("pointerUp", button),
        _ => return None,
    };
    Some(json!({ "type": kind, "button": button as u8 }))
}

fn key_action(step: &Step) -> Option<Value> {
    let (kind, key) = match *step {
        Step::KeyDown(key) => ("keyDown", key),
        Step::KeyUp(key) => ("keyUp", key),
        _ => return None,
    };
    Some(json!({ "type": kind, "value": code(key) }))
}

fn wheel(Point { x, y }: Point, right: i32, down: i32) -> Value {
    // WebKit turns a wheel by the difference from that wheel's last turn, so each turn gets a new one.
    static TURNS: AtomicU64 = AtomicU64::new(0);
    let name = format!("wheel {}", TURNS.fetch_add(1, Ordering::Relaxed));
    let turn = json!({
        "type": "scroll", "origin": "viewport", "x": x, "y": y, "deltaX": right, "deltaY": down,
    });
    json!({ "type": "wheel", "id": name, "actions": [turn] })
}

/// WebDriver gives the keys that type nothing characters of private use.
fn code(key: Key) -> char {
    let offset = match key {
        Key::Char(character) => return character,
        Key::Backspace => 0x03,
        Key::Tab => 0x04,
        // Its Return: its Enter is the one on the keypad.
        Key::Enter => 0x06,
        Key::Shift => 0x08,
        Key::Control => 0x09,
        Key::Alt => 0x0a,
        Key::Pause => 0x0b,
        Key::Escape => 0x0c,
        Key::PageUp => 0x0e,
        Key::PageDown => 0x0f,
        Key::End => 0x10,
        Key::Home => 0x11,
        Key::ArrowLeft => 0x12,
        Key::ArrowUp => 0x13,
        Key::ArrowRight => 0x14,
        Key::ArrowDown => 0x15,
        Key::Insert => 0x16,
        Key::Delete => 0x17,
        Key::Keypad('\r') => 0x07,
        Key::Keypad(digit @ '0'..='9') => 0x1a + (u32::from(digit) - u32::from('0')),
        Key::Keypad(sign) => 0x24 + (u32::from(sign) - u32::from('*')),
        Key::Function(number) => 0x30 + u32::from(number),
        Key::Meta => 0x3d,
    };
    char::from_u32(0xe000 + offset).expect("the whole block is of characters")
}
