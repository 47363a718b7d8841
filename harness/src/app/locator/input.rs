//! One action's use of the mouse and keyboard. However that ends, nothing stays held down.

use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use serde::de::IgnoredAny;
use serde_json::json;
use tokio::sync::OwnedMutexGuard;

use super::{Locator, display_mouse};
use crate::app::page;
use crate::app::window::Window;
use crate::app::window::focus::Needs;
use crate::context::TestContext;
use crate::context::action::Action;
use crate::context::options::{Choices, Options};
use crate::engine::Input;
use crate::engine::input::{Button, DeviceState, InputMethod, Point, Step};
use crate::engine::keys::Key;
use crate::engine::session::{Page, window_is_gone};
use crate::error::Error;
use crate::wait::{Deadline, Seen};

const LET_GO: &str = "call `mouse().up()` first";

/// A second press that soon follows within this distance is a double click.
const DOUBLE_CLICK_DISTANCE: u32 = 5;

impl Window {
    /// A call that uses the mouse or the keyboard, and has the options `names`.
    #[track_caller]
    pub(super) fn input_action<F>(
        &self,
        what: String,
        names: &'static [&'static str],
        work: impl FnOnce(Self, Options, Deadline) -> F + Send + 'static,
    ) -> Action<()>
    where
        F: Future<Output = Result<(), Error>> + Send + 'static,
    {
        self.everything()
            .input_action(what, names, |it, options, deadline| work(it.window, options, deadline))
    }

    /// Waits until [`InputGuard::take`] succeeds.
    pub(super) async fn take_input(&self, deadline: Deadline) -> Result<InputGuard, Error> {
        Box::pin(deadline.poll(|| InputGuard::take(self, deadline))).await
    }

    /// Whether an earlier call has left a key or a button down.
    pub(crate) fn holds_input(&self) -> bool {
        let state = state_of(&self.page);
        !state.is_abandoned && (!state.keys.is_empty() || state.button.is_some())
    }

    /// Lets go of those, before any other input.
    pub(crate) fn abandon_input(&self) {
        if !self.holds_input() {
            return;
        }
        // For a call that gets its turn before the task below does.
        state_of(&self.page).is_abandoned = true;
        let window = self.clone();
        self.context.io.spawn(async move {
            let _turn = window.context.sandbox.turn.lock().await;
            release_abandoned(&window.context, &window.page).await;
        });
    }
}

impl Locator {
    /// A call that uses the mouse or the keyboard, and has the options `names`.
    #[track_caller]
    pub(super) fn input_action<F>(
        &self,
        what: String,
        names: &'static [&'static str],
        work: impl FnOnce(Self, Options, Deadline) -> F + Send + 'static,
    ) -> Action<()>
    where
        F: Future<Output = Result<(), Error>> + Send + 'static,
    {
        let (choices, unless_done) = (Choices::of(names), AbandonOnDrop(Some(self.window.clone())));
        let offered = choices.clone();
        let action = self.action(what, move |locator, deadline| {
            let work = Box::pin(work(locator, choices.chosen(), deadline));
            async move { work.await.map(|()| unless_done.disarm()) }
        });
        action.offering(offered)
    }
}

/// Lets go of the keys and the button that earlier calls have left down.
struct AbandonOnDrop(Option<Window>);

impl AbandonOnDrop {
    fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for AbandonOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(Window::abandon_input);
    }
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
    /// Those that are down only for this action.
    keys: Vec<Key>,
}

impl InputGuard {
    /// Brings the window to the front, once no other call is sending input.
    pub(super) async fn take(window: &Window, deadline: Deadline) -> Result<Seen<Self>, Error> {
        let turn = Some(or_wait!(window.try_turn(Needs::Front, deadline).await?));
        let (context, page) = (window.context.clone(), window.page.clone());
        Box::pin(release_abandoned(&context, &page)).await;
        let (at, way) = match &*state_of(&page) {
            // What has pressed a button must also move it.
            DeviceState { mouse: Some((_, at, way)), button: Some(_), .. } => (*at, *way),
            _ => (Point { x: 0, y: 0 }, InputMethod::Engine),
        };
        Ok(Seen::Ready(Self {
            context,
            page,
            turn,
            way,
            leaves_a_guard: false,
            at,
            pressed_at: None,
            held: None,
            keys: Vec::new(),
        }))
    }

    pub(super) fn state(&self) -> MutexGuard<'_, DeviceState> {
        state_of(&self.page)
    }

    /// Whether an earlier call has left a button down in this window.
    pub(super) fn is_dragging(&self) -> Result<bool, Error> {
        match &*self.state() {
            DeviceState { button: None, .. } => Ok(false),
            DeviceState { mouse: Some((window, ..)), .. } if *window == self.page.handle => {
                Ok(true)
            }
            _ => Err(Error::misuse("a mouse button is down in another window", LET_GO)),
        }
    }

    pub(super) fn refuse_if_dragging(&self) -> Result<(), Error> {
        match self.is_dragging()? {
            true => Err(Error::misuse("a mouse button is already down", LET_GO)),
            false => Ok(()),
        }
    }

    /// Holds those of `keys` that are not down yet, until this action ends.
    pub(super) async fn hold(&mut self, keys: &[Key], deadline: Deadline) -> Result<(), Error> {
        for &key in keys {
            let held = self.state().keys.clone();
            if held.iter().all(|held| held.unshifted() != key) {
                self.set_apart(key);
                let key = if held.contains(&Key::Shift) { key.shifted() } else { key };
                self.keys.push(key);
                self.state().keys.push(key);
                self.finish(&[Step::KeyDown(key)], deadline).await?;
            }
        }
        Ok(())
    }

    fn set_apart(&self, key: Key) {
        let session = &self.page.session;
        let mut apart = session.devices.apart.lock().unwrap();
        let is_webkit = session.engine.spec().input == Input::DriverAndDisplay;
        if is_webkit && matches!(key, Key::Char(_)) && !apart.contains(&key) {
            apart.push(key);
        }
    }

    /// Lets go of the keys that this action holds.
    pub(super) async fn release_keys(&mut self, deadline: Deadline) -> Result<(), Error> {
        while let Some(key) = self.keys.pop() {
            self.state().keys.retain(|held| *held != key);
            self.finish(&[Step::KeyUp(key)], deadline).await?;
        }
        Ok(())
    }

    /// Ends an action that has happened, and may have opened a dialog or ended the app.
    pub(super) async fn done(mut self, deadline: Deadline) {
        // What does not come up now is owed, and a fault is left for whatever comes next to meet.
        let _ = self.release_keys(deadline).await;
    }

    /// Leaves down what this action holds.
    pub(super) fn keep_holding(mut self) {
        self.keys.clear();
        if let Some(button) = self.held.take() {
            self.state().button = Some((button, self.at));
        }
    }

    /// Makes keys that an earlier call has left down this action's own, to let go of.
    pub(super) fn adopt_keys(&mut self, keys: Vec<Key>) {
        self.keys = keys;
    }

    /// The same for the button. `false` if none is down.
    pub(super) fn adopt_button(&mut self) -> bool {
        let kept = self.state().button.take();
        (self.held, self.pressed_at) = kept.unzip();
        kept.is_some()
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
                Step::Move(to) => {
                    self.at = to;
                    self.state().mouse = Some((self.page.handle.clone(), to, self.way));
                }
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
        if let Some(pressed_at) = self.pressed_at {
            let presses = &self.page.session.devices.last_presses;
            presses.lock().unwrap()[usize::from(!matches!(self.way, InputMethod::Engine))] =
                Some((pressed_at, Instant::now()));
        }
        let (button, keys) = (self.held.zip(self.pressed_at), std::mem::take(&mut self.keys));
        if button.is_none() && keys.is_empty() {
            return display_mouse::unlock_modifiers(&self.context);
        }
        self.state().keys.retain(|held| !keys.contains(held));
        let (context, page) = (self.context.clone(), self.page.clone());
        let (way, turn) = (self.way, self.turn.take());
        self.context.io.spawn(async move {
            release(&context, &page, way, button, &keys).await;
            drop(turn);
        });
    }
}

fn state_of(page: &Page) -> MutexGuard<'_, DeviceState> {
    page.session.devices.state.lock().unwrap()
}

/// The caller has the turn.
async fn release_abandoned(context: &TestContext, page: &Page) {
    let DeviceState { keys, mouse, button, .. } = match &mut *state_of(page) {
        state if state.is_abandoned => std::mem::take(state),
        _ => return,
    };
    let way = mouse.map_or(InputMethod::Engine, |(.., way)| way);
    release(context, page, way, button, &keys).await;
}

/// What the driver fails to let go of now, it does before its next input.
async fn release(
    context: &TestContext,
    page: &Page,
    way: InputMethod,
    button: Option<(Button, Point)>,
    keys: &[Key],
) {
    let deadline = Deadline::after(context.settings.limits.action_timeout.0);
    if let Some((button, pressed_at)) = button {
        // A page that does not answer must not keep the button down.
        let warn = Box::pin(page::call::<()>(page, "stopNextClick", json!(null)));
        let _ = Deadline::after(Duration::ZERO).limit("", warn).await;
        // Back where it began, so that a drag that was cut short drops nothing on the way.
        let _ =
            send(context, page, way, &[Step::Move(pressed_at), Step::Up(button)], deadline).await;
    }
    if !keys.is_empty() {
        let steps: Vec<_> = keys.iter().rev().copied().map(Step::KeyUp).collect();
        let _ = send(context, page, way, &steps, deadline).await;
    }
    display_mouse::unlock_modifiers(context);
}

/// The steps are all of the mouse or all of the keyboard, which is always the engine's.
async fn send(
    context: &TestContext,
    page: &Page,
    way: InputMethod,
    steps: &[Step],
    deadline: Deadline,
) -> Result<(), Error> {
    let silence = "the input was sent, but the page does not answer";
    let are_keys = matches!(steps, [Step::KeyDown(_) | Step::KeyUp(_), ..]);
    let devices = &page.session.devices;
    match if are_keys { InputMethod::Engine } else { way } {
        InputMethod::Engine => deadline.limit(silence, Box::pin(page.input(steps))).await,
        InputMethod::Script => {
            let sent = page::call(page, "scriptedInput", devices.for_a_script(steps));
            deadline.limit(silence, Box::pin(sent)).await
        }
        InputMethod::Display { origin, scale } => {
            display_mouse::send(context.sandbox.desktop(), page, origin, scale, steps)
        }
    }
}
