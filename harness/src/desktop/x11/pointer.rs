//! A mouse that enters the display as a real one does.

use x11rb::protocol::xproto::{BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, MOTION_NOTIFY_EVENT};
use x11rb::protocol::xtest::ConnectionExt as _;

use super::{Desktop, ask};
use crate::error::Error;

impl Desktop {
    pub(crate) fn move_pointer(&self, x: i16, y: i16) -> Result<(), Error> {
        self.fake_pointer(MOTION_NOTIFY_EVENT, 0, x, y)
    }

    /// `button` is X's number for it: 1 is left, 3 is right, and 4 to 7 turn the wheel.
    pub(crate) fn set_button(&self, button: u8, down: bool) -> Result<(), Error> {
        self.fake_pointer(
            if down { BUTTON_PRESS_EVENT } else { BUTTON_RELEASE_EVENT },
            button,
            0,
            0,
        )
    }

    fn fake_pointer(&self, event: u8, detail: u8, x: i16, y: i16) -> Result<(), Error> {
        ask(|| {
            Ok(self.connection.xtest_fake_input(event, detail, 0, self.root, x, y, 0)?.check()?)
        })
    }
}
