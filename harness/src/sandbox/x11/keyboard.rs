//! Keys that enter the display as a keyboard's do, and so reach menus and dialogs too.

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, Keycode};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::wrapper::ConnectionExt as _;

use super::{Desktop, Refusal, ask};
use crate::error::Error;

/// What X calls a key's meaning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Keysym(u32);

impl Keysym {
    pub(crate) const ALT: Self = Self(0xffe9);
    pub(crate) const CONTROL: Self = Self(0xffe3);
    pub(crate) const DOWN: Self = Self(0xff54);
    pub(crate) const ENTER: Self = Self(0xff0d);
    pub(crate) const ESCAPE: Self = Self(0xff1b);
    pub(crate) const HOME: Self = Self(0xff50);
    const SHIFT: Self = Self(0xffe1);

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

    /// Presses `keys` in order. `None`, having pressed nothing, if the keyboard lacks one.
    pub(crate) fn hold(&self, keys: &[Keysym]) -> Result<Option<Held<'_>>, Error> {
        ask(|| {
            let setup = self.connection.setup();
            let count = setup.max_keycode - setup.min_keycode + 1;
            let map = self.connection.get_keyboard_mapping(setup.min_keycode, count)?.reply()?;
            let on_level = |level: usize, Keysym(wanted): Keysym| {
                let mut keys = map.keysyms.chunks(map.keysyms_per_keycode.into());
                let index = keys.position(|meanings| meanings.get(level) == Some(&wanted))?;
                Some(setup.min_keycode + index as u8)
            };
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
