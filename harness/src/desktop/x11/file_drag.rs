//! Dragging files onto a window as a file manager does, by the protocol XDND.

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{ClientMessageEvent, ConnectionExt, EventMask, Window};
use x11rb::{CURRENT_TIME, NONE};

use super::{Desktop, Refusal, ask};
use crate::error::Error;

const VERSION: u32 = 5;

/// If it is not dropped, it leaves the window when it ends.
pub(crate) struct FileDrag {
    source: Desktop,
    mailbox: Window,
    target: Window,
    uris: String,
    at: (i16, i16),
    awaits_status: bool,
    is_accepted: bool,
    is_dropped: bool,
    is_finished: bool,
}

impl Desktop {
    /// Brings files into the window that is at this point of the display.
    pub(crate) fn drag_files(&self, uris: &[String], x: i16, y: i16) -> Result<FileDrag, Error> {
        let target = ask(|| self.drop_target_at(x, y))?;
        let target = target.ok_or_else(|| Error::misuse("the window takes no drops", ""))?;
        let source = self.connect_again()?;
        let drag = FileDrag {
            mailbox: ask(|| source.mailbox())?,
            source,
            target,
            uris: uris.iter().map(|uri| format!("{uri}\r\n")).collect(),
            at: (x, y),
            awaits_status: false,
            is_accepted: false,
            is_dropped: false,
            is_finished: false,
        };
        ask(|| {
            let Self { connection, atoms, .. } = &drag.source;
            connection.set_selection_owner(drag.mailbox, atoms.XdndSelection, CURRENT_TIME)?;
            drag.tell(atoms.XdndEnter, [VERSION << 24, atoms.URI_LIST, NONE, NONE])
        })?;
        Ok(drag)
    }

    fn drop_target_at(&self, x: i16, y: i16) -> Result<Option<Window>, Refusal> {
        let mut window = self.root;
        while window != NONE && self.numbers(window, self.atoms.XdndAware)?.is_empty() {
            window = self.connection.translate_coordinates(self.root, window, x, y)?.reply()?.child;
        }
        Ok((window != NONE).then_some(window))
    }
}

impl FileDrag {
    /// Says where the files are, unless the window has yet to answer the last such message.
    pub(crate) fn hover(&mut self, x: i16, y: i16) -> Result<(), Error> {
        self.listen()?;
        if std::mem::replace(&mut self.awaits_status, true) {
            return Ok(());
        }
        self.at = (x, y);
        let (atoms, place) = (&self.source.atoms, (x as u32) << 16 | u32::from(y as u16));
        ask(|| self.tell(atoms.XdndPosition, [0, place, CURRENT_TIME, atoms.XdndActionCopy]))
    }

    /// Drops the files if the window has said that it takes them here, and tells whether it has.
    pub(crate) fn try_drop(&mut self, x: i16, y: i16) -> Result<bool, Error> {
        self.listen()?;
        if self.awaits_status {
            return Ok(false);
        }
        if !self.is_accepted || self.at != (x, y) {
            return self.hover(x, y).map(|()| false);
        }
        self.is_dropped = true;
        ask(|| self.tell(self.source.atoms.XdndDrop, [0, CURRENT_TIME, 0, 0])).map(|()| true)
    }

    pub(crate) fn is_finished(&mut self) -> Result<bool, Error> {
        self.listen()?;
        ask(|| {
            Ok(self.is_finished
                || self.source.connection.get_geometry(self.target)?.reply().is_err())
        })
    }

    fn listen(&mut self) -> Result<(), Error> {
        ask(|| {
            let atoms = &self.source.atoms;
            while let Some(event) = self.source.connection.poll_for_event()? {
                match event {
                    Event::SelectionRequest(request) => {
                        self.source.answer(request, &[atoms.URI_LIST], &self.uris)?
                    }
                    Event::ClientMessage(message) if message.type_ == atoms.XdndStatus => {
                        self.awaits_status = false;
                        self.is_accepted = message.data.as_data32()[1] & 1 == 1;
                    }
                    Event::ClientMessage(message) => {
                        self.is_finished |= message.type_ == atoms.XdndFinished
                    }
                    _ => {}
                }
            }
            Ok(())
        })
    }

    fn tell(&self, kind: u32, [a, b, c, d]: [u32; 4]) -> Result<(), Refusal> {
        let message = ClientMessageEvent::new(32, self.target, kind, [self.mailbox, a, b, c, d]);
        let connection = &self.source.connection;
        connection.send_event(false, self.target, EventMask::NO_EVENT, message)?.ignore_error();
        Ok(connection.flush()?)
    }
}

impl Drop for FileDrag {
    fn drop(&mut self) {
        if !self.is_dropped {
            // If the display has gone, the next request says so.
            let _ = self.tell(self.source.atoms.XdndLeave, [0; 4]);
            let _ = self.source.is_connected();
        }
    }
}
