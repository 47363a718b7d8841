//! Acting with the keyboard.

use serde_json::json;

use super::Locator;
use super::aim::{Purpose, try_again};
use super::confirm::missed;
use super::input::InputGuard;
use super::passwords::note_focused_field;
use crate::app::window::Window;
use crate::context::action::Action;
use crate::engine::Input;
use crate::engine::input::{InputMethod, Step};
use crate::engine::keys::Chord;
use crate::error::{Error, excerpt};
use crate::secrets::Secret;
use crate::wait::Deadline;

/// The driver cannot be stopped within a request, so a long text is typed in pieces.
const KEYS_AT_ONCE: usize = 16;

impl Window {
    /// Presses a key or a shortcut, for whatever has the focus. On WebKitGTK an accelerator of
    /// the window's menu goes to the menu in place of the page, as it would from a person.
    ///
    /// A key is one character, or a name such as `Escape`, `ArrowUp` or `F2`. Before it may come
    /// `Control`, `Shift`, `Alt`, `Meta`, or `Mod` for the platform's usual one, each with a `+`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.press("Mod+Shift+O").await?;
    /// app.press("Escape").await
    /// # }
    /// ```
    ///
    /// # Key names
    ///
    /// Names can be written in any case.
    ///
    /// | Kind | Names |
    /// |---|---|
    /// | modifiers | `Mod` (Meta on macOS, otherwise Control), `Control`, `Shift`, `Alt`, `Meta` |
    /// | editing | `Enter`, `Tab`, `Space`, `Backspace`, `Delete`, `Insert` |
    /// | arrows | `ArrowUp`, `ArrowDown`, `ArrowLeft`, `ArrowRight` |
    /// | others | `Home`, `End`, `PageUp`, `PageDown`, `Escape`, `Pause`, `Plus`, `F1` to `F12` |
    /// | keypad | `Numpad0` to `Numpad9`, `NumpadAdd`, `NumpadSubtract`, `NumpadMultiply`, `NumpadDivide`, `NumpadDecimal`, `NumpadEnter` |
    /// | the same as `Mod` | `CmdOrCtrl`, `CommandOrControl`, `ControlOrMeta` |
    /// | short forms | `Ctrl`, `Option`, `Cmd`, `Return`, `Esc`, `Up`, `Down`, `Left`, `Right` |
    ///
    /// The keyboard has the US layout, so `A` and `?` hold Shift. After a modifier, a letter's case
    /// does not matter, so `Mod+S` has no Shift. For a menu's accelerator, `Meta` stands for
    /// Tauri's `Cmd` and `Super`. A key that the US layout lacks, such as `é`, goes straight to the
    /// page.
    ///
    /// WebKitGTK reports the `key` of Shift+Tab and of an emoji as `Unidentified`, but the focus
    /// and the text are right. It reports `NumpadEnter` as the main Enter while a key is held, and
    /// with `tauri-driver`.
    #[track_caller]
    pub fn press(&self, keys: &str) -> Action<()> {
        let chord = keys.parse::<Chord>();
        let entry = keystroke(keys, &chord);
        self.input_action(
            format!("press {:?}", excerpt(keys)),
            &[],
            move |window, _, deadline| async move {
                let chord = chord?;
                let may_enter_text = entry.is_some() || chord.pastes();
                let is_password = may_enter_text && note_focused_field(&window.page, entry).await;
                window.press_chord(&chord, deadline).await?;
                if is_password {
                    // The next key may send the form, and leave no field to read.
                    note_focused_field(&window.page, None).await;
                }
                Ok(())
            },
        )
    }

    pub(crate) async fn press_chord(&self, chord: &Chord, deadline: Deadline) -> Result<(), Error> {
        self.take_input(deadline).await?.press(self, chord, deadline).await
    }

    /// Into whatever has the focus.
    #[cfg(feature = "terminal")]
    pub(crate) async fn type_chords(
        &self,
        chords: &[Chord],
        deadline: Deadline,
    ) -> Result<(), Error> {
        self.take_input(deadline).await?.type_keys(chords, deadline).await
    }
}

impl Locator {
    /// Gives the element the focus, and presses a key or a shortcut as [`Window::press`] does.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.label("Agent name").press("Enter").await
    /// # }
    /// ```
    #[track_caller]
    pub fn press(&self, keys: &str) -> Action<()> {
        let chord = keys.parse::<Chord>();
        let field = keystroke(keys, &chord).map_or_else(|| self.clone(), |it| self.entering(it));
        field.input_action(
            format!("press {:?} in {self}", excerpt(keys)),
            &[],
            |locator, _, deadline| async move {
                let chord = chord?;
                locator.send_keys(Keys::Press(&chord), deadline).await
            },
        )
    }

    /// Gives the element the focus, and presses a key for each character. A line break is Enter,
    /// and a tab is Tab. In a field that did not have the focus, the text goes after what is there.
    ///
    /// This is for pages that react to keys. [`fill`](Self::fill) is much faster.
    ///
    /// The keys go straight to the page, and fire no accelerator of a native menu. If the focus has
    /// gone before the first key, the element is focused again. If it goes later, the call fails,
    /// unless a key moved it on, as Tab does or a full box of a one-time code.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("combobox", "City").type_keys("Zür").await?;
    /// app.role("option", "Zürich").click().await
    /// # }
    /// ```
    #[track_caller]
    pub fn type_keys(&self, text: &str) -> Action<()> {
        // A tab leads to another field.
        let entry = |run: &str| Secret::Typed(run.split(['\t', '\r', '\n']).take(1).collect());
        let runs = text.split_inclusive('\t').map(|run| Ok((entry(run), Chord::typing(run)?)));
        let runs: Result<Vec<_>, Error> = runs.collect();
        // Without the text, which may be a password.
        self.entering(entry(text)).input_action(
            format!("type into {self}"),
            &[],
            |locator, _, deadline| async move {
                let runs = runs?;
                locator.send_keys(Keys::Type(&runs), deadline).await
            },
        )
    }

    /// Focuses and sends until the keys reach the element. The page is kept from those that do not.
    async fn send_keys(&self, keys: Keys<'_>, deadline: Deadline) -> Result<(), Error> {
        loop {
            let (mut input_guard, focused) = self
                .act_in_page::<()>(Purpose::Keys, "focusAndGuard", &json!({}), deadline)
                .await?;
            if focused.is_none() {
                try_again("the page changed as it got the focus".into(), deadline)?;
                continue;
            }
            let page = input_guard.page.clone();
            input_guard.leaves_a_guard = true;
            let sent = async {
                match keys {
                    Keys::Press(chord) => input_guard.press(&self.window, chord, deadline).await,
                    Keys::Type(runs) => input_guard.type_runs(runs, deadline).await,
                }
            };
            let miss = missed(&page, Box::pin(sent), "keysMissed", deadline).await?;
            input_guard.leaves_a_guard = false;
            match miss {
                Some(miss) => miss.allow_another_try(deadline)?,
                None => return Ok(()),
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Keys<'a> {
    Press(&'a Chord),
    Type(&'a [(Secret, Vec<Chord>)]),
}

/// For a key that types a character.
fn keystroke(keys: &str, chord: &Result<Chord, Error>) -> Option<Secret> {
    chord.as_ref().is_ok_and(Chord::types).then(|| Secret::Keystroke(keys.into()))
}

impl InputGuard {
    async fn type_runs(
        &mut self,
        runs: &[(Secret, Vec<Chord>)],
        deadline: Deadline,
    ) -> Result<(), Error> {
        for (index, (entry, chords)) in runs.iter().enumerate() {
            if index > 0 && !entry.text().is_empty() {
                note_focused_field(&self.page, Some(entry.clone())).await;
            }
            self.type_keys(chords, deadline).await?;
        }
        Ok(())
    }

    async fn type_keys(&mut self, chords: &[Chord], deadline: Deadline) -> Result<(), Error> {
        let mut pieces = chords.chunks(KEYS_AT_ONCE).peekable();
        while let Some(piece) = pieces.next() {
            let steps = piece
                .iter()
                .map(|chord| self.steps_of(chord))
                .collect::<Result<Vec<_>, _>>()?
                .concat();
            // The limit is for a page that is stuck, not for a text that is long.
            match pieces.peek() {
                Some(_) => self.send(&steps, deadline.restarted()).await?,
                None => self.finish(&steps, deadline.restarted()).await?,
            }
        }
        Ok(())
    }

    async fn press(
        &mut self,
        window: &Window,
        chord: &Chord,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let input = self.page.session.engine.spec().input;
        // Only the display's keys reach a drag, and only the driver's know what that holds.
        let is_dragging = matches!(self.way, InputMethod::Display { .. });
        if (input == Input::DriverAndDisplay || is_dragging)
            && self.page.session.devices.keys().is_empty()
            && window.desktop().is_some()
            && window.press_natively(chord, &self.page, deadline).await?
        {
            return Ok(());
        }
        // The driver also has the keys that the display's keyboard lacks, such as é.
        self.finish(&self.steps_of(chord)?, deadline).await
    }

    fn steps_of(&self, chord: &Chord) -> Result<Vec<Step>, Error> {
        let held = self.page.session.devices.keys();
        if held.iter().any(|key| key.unshifted() == chord.key.unshifted()) {
            return Err(Error::misuse(
                "a key to press is already down",
                "call `keyboard().up(…)` first",
            ));
        }
        Ok(chord.besides(&held).steps().collect())
    }
}
