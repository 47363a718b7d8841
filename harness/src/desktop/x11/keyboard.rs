//! Keys that enter the display as a keyboard's do, and so reach menus and dialogs too.

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    AutoRepeatMode, ChangeKeyboardControlAux, ConnectionExt, KEY_PRESS_EVENT, KEY_RELEASE_EVENT,
    Keycode,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::wrapper::ConnectionExt as _;

use super::{Desktop, Refusal, ask};
use crate::error::Error;

/// What X calls a key's meaning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Keysym(u32);

impl Keysym {
    pub(crate) const ALT: Self = Self(0xffe9);
    pub(crate) const BACKSPACE: Self = Self(0xff08);
    pub(crate) const CONTROL: Self = Self(0xffe3);
    pub(crate) const DELETE: Self = Self(0xffff);
    pub(crate) const DOWN: Self = Self(0xff54);
    pub(crate) const END: Self = Self(0xff57);
    pub(crate) const ENTER: Self = Self(0xff0d);
    pub(crate) const ESCAPE: Self = Self(0xff1b);
    pub(crate) const HOME: Self = Self(0xff50);
    pub(crate) const INSERT: Self = Self(0xff63);
    pub(crate) const LEFT: Self = Self(0xff51);
    pub(crate) const META: Self = Self(0xffe7);
    pub(crate) const PAGE_DOWN: Self = Self(0xff56);
    pub(crate) const PAGE_UP: Self = Self(0xff55);
    pub(crate) const PAUSE: Self = Self(0xff13);
    pub(crate) const RIGHT: Self = Self(0xff53);
    pub(crate) const SHIFT: Self = Self(0xffe1);
    const SUPER: Self = Self(0xffeb);
    pub(crate) const TAB: Self = Self(0xff09);
    pub(crate) const UP: Self = Self(0xff52);

    /// F1 is 1.
    pub(crate) fn function(number: u8) -> Self {
        Self(0xffbd + u32::from(number))
    }

    pub(crate) fn keypad(character: char) -> Self {
        Self(0xff80 + u32::from(character))
    }

    pub(crate) fn of(character: char) -> Self {
        match u32::from(character) {
            latin @ ..0x100 => Self(latin),
            other => Self(0x0100_0000 + other),
        }
    }
}

/// Keys that are down until this is dropped.
pub(crate) struct Held<'a> {
    desktop: &'a Desktop,
    codes: Vec<Keycode>,
}

impl Held<'_> {
    /// Has the presses sent now. Otherwise they go together with the releases, and nothing that
    /// the keys cause can come between.
    pub(crate) fn send(&self) -> Result<(), Error> {
        ask(|| Ok(self.desktop.connection.sync()?))
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        // If the display has gone, the next request says so.
        for &code in self.codes.iter().rev() {
            let _ = self.desktop.fake(KEY_RELEASE_EVENT, code);
        }
        let _ = self.send();
    }
}

impl Desktop {
    fn fake(&self, event: u8, code: Keycode) -> Result<(), Refusal> {
        self.connection.xtest_fake_input(event, code, 0, x11rb::NONE, 0, 0, 0)?;
        Ok(())
    }

    /// Finds the key that has a meaning on a level: 0 is plain, and 1 is with Shift.
    fn layout(&self) -> Result<impl Fn(usize, Keysym) -> Option<Keycode>, Refusal> {
        let (first, last) =
            (self.connection.setup().min_keycode, self.connection.setup().max_keycode);
        let map = self.connection.get_keyboard_mapping(first, last - first + 1)?.reply()?;
        Ok(move |level: usize, Keysym(wanted)| {
            let mut keys = map.keysyms.chunks(map.keysyms_per_keycode.into());
            let index = keys.position(|meanings| meanings.get(level) == Some(&wanted))?;
            Some(first + index as u8)
        })
    }

    pub(super) fn arrange_keyboard(&self) -> Result<(), Refusal> {
        // On a loaded machine a key could be down for long enough to repeat.
        let once = ChangeKeyboardControlAux::new().auto_repeat_mode(AutoRepeatMode::OFF);
        self.connection.change_keyboard_control(&once)?;
        // A page's `metaKey` and a menu's `Cmd` are X's Meta, which GTK sees only on a modifier of
        // its own. The usual layout has no such key, so Super becomes it, on the unused Mod3.
        let on_level = self.layout()?;
        let Some(key) = on_level(0, Keysym::SUPER) else { return Ok(()) };
        // Alt is Meta with Shift, and WebKit's driver would take that key for it.
        if let Some(alt) = on_level(0, Keysym::ALT) {
            self.connection.change_keyboard_mapping(1, alt, 1, &[Keysym::ALT.0])?;
        }
        self.connection.change_keyboard_mapping(1, key, 1, &[Keysym::META.0])?;
        let mut rows = self.connection.get_modifier_mapping()?.reply()?.keycodes;
        rows.iter_mut().filter(|code| **code == key).for_each(|code| *code = 0);
        let mod3 = rows.len() / 8 * 5;
        rows[mod3] = key;
        self.connection.set_modifier_mapping(&rows)?.reply()?;
        Ok(())
    }

    /// Presses `keys` in order. `None`, having pressed nothing, if the keyboard lacks one.
    pub(crate) fn hold(&self, keys: &[Keysym]) -> Result<Option<Held<'_>>, Error> {
        ask(|| {
            let on_level = self.layout()?;
            let mut codes = Vec::new();
            for &key in keys {
                let shifted = || Some(vec![on_level(0, Keysym::SHIFT)?, on_level(1, key)?]);
                let Some(needed) = on_level(0, key).map(|code| vec![code]).or_else(shifted) else {
                    return Ok(None);
                };
                for code in needed {
                    if !codes.contains(&code) {
                        codes.push(code);
                    }
                }
            }
            codes.iter().try_for_each(|&code| self.fake(KEY_PRESS_EVENT, code))?;
            Ok(Some(Held { desktop: self, codes }))
        })
    }
}
