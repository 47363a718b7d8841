//! Shortcuts from the display's own keyboard. The driver's keys go straight to the page, past the
//! window that holds the menu's accelerators.

use crate::app::window::Window;
use crate::app::window::closing::has_quit;
use crate::app::window::focus::Needs;
use crate::desktop::x11::Keysym;
use crate::engine::keys::{Chord, Key};
use crate::engine::session::{Page, page_is_unavailable};
use crate::error::Error;
use crate::wait::Deadline;

impl Window {
    /// Returns once the window, or `focused` in it, has handled the keys. `false`, having pressed
    /// nothing, if the keyboard lacks one. The caller has the turn.
    pub(in crate::app) async fn press_natively(
        &self,
        chord: &Chord,
        focused: &Page,
        deadline: Deadline,
    ) -> Result<bool, Error> {
        // The display's keyboard has Num Lock off.
        if matches!(chord.key, Key::Keypad('0'..='9' | '.')) {
            return Ok(false);
        }
        let desktop = self.context.sandbox.desktop();
        deadline.poll(|| self.try_front(Needs::Keyboard, deadline)).await?;
        let id = self.shown(deadline).await?.id;
        let keys: Vec<_> = chord.modifiers.iter().chain([&chord.key]).map(keysym).collect();
        if desktop.hold(&keys)?.is_none() {
            return Ok(false);
        }
        desktop.program_caught_up(id, deadline).await?;

        // WebKit hands the page a key event only once that has answered the one before. A script
        // takes the same way, so each that comes back has seen at least one more event through.
        let handled = async {
            for _ in 0..2 * keys.len() {
                focused.evaluate("arguments[0](true)", Vec::new()).await?;
            }
            Ok(())
        };
        match deadline.limit("the keys were pressed, but the page does not answer", handled).await {
            // These are what shortcuts are for.
            Err(error) if page_is_unavailable(&error) || has_quit(&error) => Ok(true),
            result => result.map(|()| true),
        }
    }
}

pub(in crate::app) fn keysym(key: &Key) -> Keysym {
    match *key {
        Key::Char(character) => Keysym::of(character),
        Key::Function(number) => Keysym::function(number),
        Key::Keypad(character) => Keysym::keypad(character),
        Key::Alt => Keysym::ALT,
        Key::Control => Keysym::CONTROL,
        Key::Meta => Keysym::META,
        Key::Shift => Keysym::SHIFT,
        Key::ArrowDown => Keysym::DOWN,
        Key::ArrowLeft => Keysym::LEFT,
        Key::ArrowRight => Keysym::RIGHT,
        Key::ArrowUp => Keysym::UP,
        Key::Backspace => Keysym::BACKSPACE,
        Key::Delete => Keysym::DELETE,
        Key::End => Keysym::END,
        Key::Enter => Keysym::ENTER,
        Key::Escape => Keysym::ESCAPE,
        Key::Home => Keysym::HOME,
        Key::Insert => Keysym::INSERT,
        Key::PageDown => Keysym::PAGE_DOWN,
        Key::PageUp => Keysym::PAGE_UP,
        Key::Pause => Keysym::PAUSE,
        Key::Tab => Keysym::TAB,
    }
}
