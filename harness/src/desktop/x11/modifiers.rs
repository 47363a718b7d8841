//! Making the display's mouse tell of modifiers that the driver holds. Pressing them here too would
//! give the page their key events twice, so XKB locks them, as Caps Lock is locked.

use std::io::IoSlice;

use x11rb::connection::RequestConnection;
use x11rb::protocol::xproto::{GetInputFocusReply, ModMask};

use super::{Desktop, Keysym, ask};
use crate::error::Error;

// x11rb's own module for XKB is over ten thousand lines to compile, and we need two requests.
const USE_EXTENSION: u8 = 0;
const LATCH_LOCK_STATE: u8 = 5;
const CORE_KEYBOARD: u16 = 0x100;

fn mask_of(key: Keysym) -> u8 {
    let mask = match key {
        Keysym::SHIFT => ModMask::SHIFT,
        Keysym::CONTROL => ModMask::CONTROL,
        Keysym::ALT => ModMask::M1,
        // GTK goes by the layout that we have made, and Chromium by the usual one.
        Keysym::META => ModMask::M3 | ModMask::M4,
        _ => return 0,
    };
    u16::from(mask) as u8
}

impl Desktop {
    /// From now on, the modifiers among `keys` count as down, and no others.
    pub(crate) fn lock_modifiers(&self, keys: &[Keysym]) -> Result<(), Error> {
        let wanted = keys.iter().fold(0, |mask, &key| mask | mask_of(key));
        let mut locked = self.locked_modifiers.lock().unwrap();
        if *locked == wanted {
            return Ok(());
        }
        ask(|| {
            let xkb = self.connection.extension_information("XKEYBOARD")?;
            let xkb = xkb.ok_or("the display has no XKB")?.major_opcode;
            let request = |kind: u8, body: &[&[u8]]| {
                let body = body.concat();
                let words = 1 + body.len() as u16 / 4;
                [&[xkb, kind][..], &words.to_ne_bytes(), &body].concat()
            };
            let hello = request(USE_EXTENSION, &[&1_u16.to_ne_bytes(), &[0; 2]]);
            // Any reply of 32 bytes will do to read its answer.
            self.connection
                .send_request_with_reply::<GetInputFocusReply>(&[IoSlice::new(&hello)], Vec::new())?
                .reply()?;
            let change = [*locked | wanted, wanted];
            let lock = request(LATCH_LOCK_STATE, &[&CORE_KEYBOARD.to_ne_bytes(), &change, &[0; 8]]);
            let sent =
                self.connection.send_request_without_reply(&[IoSlice::new(&lock)], Vec::new());
            Ok(sent?.check()?)
        })?;
        *locked = wanted;
        Ok(())
    }
}
