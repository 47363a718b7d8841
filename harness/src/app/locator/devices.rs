//! The mouse and the keyboard by themselves, with no element to aim at.

use serde_json::json;

use super::aim::try_again;
use super::confirm::missed;
use super::display_mouse::approach;
use super::fields::{Edit, edit_input};
use super::input::InputGuard;
use super::passwords::note_focused_field;
use crate::app::page;
use crate::app::window::Window;
use crate::context::action::Action;
use crate::context::options::Offset;
use crate::engine::dialog::dialog_is_open;
use crate::engine::input::{Button, InputMethod, Point, Step};
use crate::engine::keys::Key;
use crate::error::{Error, ErrorKind, excerpt};
use crate::secrets::Secret;
use crate::wait::Seen;

const AFTER_A_FAILURE: &str = "an action that fails lets go of everything";

/// A window's mouse, for drawing and for drags that take several steps. [`Window::mouse`] gives it.
///
/// Its calls wait for no element, and go to whatever is under the mouse. A press in the place of
/// the last one waits until the two make no double click.
///
/// A button stays down until [`up`](Self::up), until an action fails or is dropped, or until the test
/// fails. The mouse then goes back to where it was pressed, and lets go there with no click.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # async fn example(app: App) -> Result {
/// app.text("Write the docs").hover().await?;
/// app.mouse().down().await?;
/// app.role("list", "Done").hover().await?;
/// app.text("Drop here").expect_visible().await?;
/// app.mouse().up().await
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Mouse(Window);

/// A window's keyboard, for holding keys. [`Window::keyboard`] gives it.
///
/// A key stays down until [`up`](Self::up), until an action fails or is dropped, or until the test
/// fails. Meanwhile a modifier counts for clicks, drags, `press` and `type_keys`. Keys then go straight
/// to the page, and fire no accelerator of a native menu.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # async fn example(app: App) -> Result {
/// app.keyboard().down("Space").await?;
/// app.css("canvas").drag_by(80, 0).await?;
/// app.keyboard().up("Space").await
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Keyboard(Window);

impl Window {
    /// The mouse by itself. To act on an element, prefer a [`Locator`](crate::Locator).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.mouse().move_to(10, 10).await
    /// # }
    /// ```
    pub fn mouse(&self) -> Mouse {
        Mouse(self.clone())
    }

    /// The keyboard by itself. To press a key and let go, use [`press`](Self::press).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.keyboard().down("Shift").await
    /// # }
    /// ```
    pub fn keyboard(&self) -> Keyboard {
        Keyboard(self.clone())
    }
}

impl Mouse {
    /// Moves the mouse in one step to a point of the window, in the CSS pixels of
    /// [`Locator::rect`](crate::Locator::rect). A point outside the page is refused.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let canvas = app.css("canvas").rect().await?;
    /// app.mouse().move_to(canvas.x + 10.0, canvas.y + 10.0).await
    /// # }
    /// ```
    #[track_caller]
    pub fn move_to(&self, x: impl Into<f64>, y: impl Into<f64>) -> Action<()> {
        let (x, y) = (x.into(), y.into());
        let what = format!("move the mouse to ({x}, {y})");
        self.0.input_action(what, &[], move |window, _, deadline| async move {
            let (point, page) = (json!(Offset::new(x, y)?), &window.page);
            let mut input_guard = window.take_input(deadline).await?;
            let to: Point = page::until(page, "placeInWebview", point, deadline).await?;
            let last = input_guard.state().mouse.clone();
            // The driver's mouse may be there already, while the page has last seen another.
            if !input_guard.is_dragging()?
                && !matches!(last, Some((.., InputMethod::Engine)) | None)
            {
                input_guard.send(&approach(to), deadline).await?;
            }
            input_guard.glide(page, to, deadline).await
        })
    }

    /// Presses the left button, or the [`middle`](Action::middle) one, where an earlier call has put the
    /// mouse. One button can be down at a time.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.css("canvas").hover().at(10, 10).await?;
    /// app.mouse().down().await
    /// # }
    /// ```
    #[track_caller]
    pub fn down(&self) -> Action<()> {
        let what = "press the mouse".into();
        self.0.input_action(what, &["middle"], async |window, options, deadline| {
            let page = &window.page;
            let look = || async {
                let input_guard = or_wait!(InputGuard::take(&window, deadline).await?);
                input_guard.refuse_if_dragging()?;
                let last = input_guard.state().mouse.clone();
                let Some((_, at, _)) = last.filter(|(handle, ..)| *handle == page.handle) else {
                    return Err(Error::misuse(
                        "the mouse is not in this window",
                        "`move_to` or `hover` first",
                    ));
                };
                Ok(match input_guard.would_double_click(at) {
                    true => Seen::Waiting("the mouse was pressed there only a moment ago".into()),
                    false => Seen::Ready((input_guard, at)),
                })
            };
            let (mut input_guard, at) = Box::pin(deadline.poll(look)).await?;
            let is_heard: bool = page::until(page, "watchPointerAt", json!(at), deadline).await?;
            if is_heard && !page.session.engine.has_scripted_input() {
                Box::pin(input_guard.take_display_mouse(&window, page, at, deadline)).await?;
            }
            input_guard.glide(page, at, deadline).await?;
            let press = [Step::Down(if options.middle { Button::Middle } else { Button::Left })];
            missed(page, Box::pin(input_guard.send(&press, deadline)), "pressSeen", deadline)
                .await?;
            input_guard.keep_holding();
            Ok(())
        })
    }

    /// Lets go of the button that is down.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.mouse().down().await?;
    /// app.mouse().move_to(200, 120).await?;
    /// app.mouse().up().await
    /// # }
    /// ```
    #[track_caller]
    pub fn up(&self) -> Action<()> {
        self.0.input_action("let go of the mouse".into(), &[], async |window, _, deadline| {
            let mut input_guard = window.take_input(deadline).await?;
            if !(input_guard.is_dragging()? && input_guard.adopt_button()) {
                return Err(Error::misuse("no mouse button is down", AFTER_A_FAILURE));
            }
            input_guard.drop_on(&window.page, deadline).await
        })
    }
}

impl Keyboard {
    /// Presses a key, or several that are joined by `+`, and keeps them down. They have the names that
    /// [`Window::press`] lists.
    ///
    /// A character stands for its key, so `a` and `A` both type `a` unless Shift is down. A key does not
    /// repeat, and one that is down already is refused.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.keyboard().down("Mod+Shift").await
    /// # }
    /// ```
    #[track_caller]
    pub fn down(&self, keys: &str) -> Action<()> {
        let (what, text) = (format!("hold {:?}", excerpt(keys)), keys.to_owned());
        self.0.input_action(what, &[], move |window, _, deadline| async move {
            let keys = Key::several(&text)?;
            if let [Key::Char(_) | Key::Keypad(_)] = keys[..] {
                note_focused_field(&window.page, Some(Secret::Keystroke(text))).await;
            }
            let mut input_guard = window.take_input(deadline).await?;
            if input_guard.state().keys.iter().any(|held| keys.contains(&held.unshifted())) {
                return Err(Error::misuse("the key is already down", "call `up` first"));
            }
            input_guard.hold(&keys, deadline).await?;
            input_guard.keep_holding();
            Ok(())
        })
    }

    /// Lets go of keys that [`down`](Self::down) has pressed, the last one first.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.keyboard().up("Mod+Shift").await
    /// # }
    /// ```
    #[track_caller]
    pub fn up(&self, keys: &str) -> Action<()> {
        let (what, keys) = (format!("let go of {:?}", excerpt(keys)), Key::several(keys));
        self.0.input_action(what, &[], move |window, _, deadline| async move {
            let keys = keys?;
            let mut input_guard = window.take_input(deadline).await?;
            let held = input_guard.state().keys.clone();
            let as_sent = |key| held.iter().copied().find(|held| held.unshifted() == key);
            let keys = keys.into_iter().map(as_sent).collect::<Option<_>>();
            input_guard.adopt_keys(
                keys.ok_or_else(|| Error::misuse("the key is not down", AFTER_A_FAILURE))?,
            );
            match input_guard.release_keys(deadline).await {
                // They come up once it has been answered.
                Err(error) if dialog_is_open(&error) => Ok(()),
                sent => sent,
            }
        })
    }

    /// Waits until a text field or an editable element has the focus, and puts `text` in at its caret,
    /// in place of any selection. The page gets input events and no key events, as from an emoji picker.
    ///
    /// The field may cut or refuse the text, as `maxlength` does, and that is no error. The call does not
    /// reach into a frame of another origin.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.label("Message").focus().await?;
    /// app.keyboard().insert_text("嗨 🦀").await
    /// # }
    /// ```
    #[track_caller]
    pub fn insert_text(&self, text: &str) -> Action<()> {
        let input = edit_input(text);
        let entry = Secret::Typed(text.into());
        // Without the text, which may be a password.
        self.0.everything().entering(entry).input_action(
            "insert text".into(),
            &[],
            async move |page, _, deadline| {
                loop {
                    page.until::<()>("canInsert", input.clone(), deadline).await?;
                    let _turn = page.window.take_input(deadline).await?;
                    match page.act("insertAtCaret", &input, deadline).await? {
                        Seen::Waiting(seen) => try_again(seen, deadline)?,
                        Seen::Ready(found) => {
                            return match found.map(|it| it.value) {
                                Some(Edit::Interrupted(problem)) => {
                                    Err(ErrorKind::ActionInterrupted { problem }.into())
                                }
                                _ => Ok(()),
                            };
                        }
                    }
                }
            },
        )
    }
}
