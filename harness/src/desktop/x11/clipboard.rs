//! The clipboard. X stores none: the program that copied last is asked each time another pastes.

use std::sync::Mutex;

use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ConnectionExt, EventMask, PropMode, Property,
    SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, SelectionRequestEvent, Window,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::{Desktop, Refusal, ask};
use crate::error::Error;
use crate::wait::{Deadline, Seen};

const LARGEST: usize = 64 << 20;

fn too_large() -> Error {
    Error::misuse("the clipboard's text is larger than 64 MiB", "")
}

impl Desktop {
    /// Empty if the clipboard holds no text.
    pub(crate) async fn clipboard(&self, deadline: Deadline) -> Result<String, Error> {
        let reader = self.connect_again()?;
        let mailbox = ask(|| reader.ask_for_text())?;
        // `Some` once the text comes in pieces.
        let pieces = Mutex::new(None);
        let look = || async {
            let mut pieces = pieces.lock().unwrap();
            let whole = ask(|| reader.receive(mailbox, &mut pieces))?;
            match whole {
                _ if whole.iter().chain(&*pieces).any(|text| text.len() > LARGEST) => {
                    Err(too_large())
                }
                Some(text) => Ok(Seen::Ready(String::from_utf8_lossy(&text).into_owned())),
                None => Ok(Seen::Waiting("the program that copied has not sent the text".into())),
            }
        };
        deadline.poll(look).await
    }

    fn ask_for_text(&self) -> Result<Window, Refusal> {
        let (mailbox, atoms) = (self.mailbox()?, &self.atoms);
        let watch = ChangeWindowAttributesAux::new().event_mask(EventMask::PROPERTY_CHANGE);
        self.connection.change_window_attributes(mailbox, &watch)?;
        let (selection, format) = (atoms.CLIPBOARD, atoms.UTF8_STRING);
        self.connection
            .convert_selection(mailbox, selection, format, selection, CURRENT_TIME)?
            .check()?;
        Ok(mailbox)
    }

    /// Takes what has arrived, and returns the text once that is whole.
    fn receive(
        &self,
        mailbox: Window,
        pieces: &mut Option<Vec<u8>>,
    ) -> Result<Option<Vec<u8>>, Refusal> {
        // Deleting a piece asks for the next.
        let take = || -> Result<_, Refusal> {
            let (name, words) = (self.atoms.CLIPBOARD, LARGEST as u32 / 4 + 1);
            Ok(self
                .connection
                .get_property(true, mailbox, name, AtomEnum::ANY, 0, words)?
                .reply()?)
        };
        while let Some(event) = self.connection.poll_for_event()? {
            match (event, pieces.as_mut()) {
                (Event::SelectionNotify(_), None) => match take()? {
                    answer if answer.type_ == self.atoms.INCR => *pieces = Some(Vec::new()),
                    answer => return Ok(Some(answer.value)),
                },
                (Event::PropertyNotify(change), Some(text))
                    if change.state == Property::NEW_VALUE =>
                {
                    let piece = take()?.value;
                    text.extend_from_slice(&piece);
                    if piece.is_empty() || text.len() > LARGEST {
                        return Ok(pieces.take());
                    }
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// Offers `text` until another program copies.
    pub(crate) fn set_clipboard(&self, text: String) -> Result<(), Error> {
        if text.len() > LARGEST {
            return Err(too_large());
        }
        let owner = self.connect_again()?;
        ask(|| {
            let (mailbox, selection) = (owner.mailbox()?, owner.atoms.CLIPBOARD);
            owner.connection.set_selection_owner(mailbox, selection, CURRENT_TIME)?.check()?;
            std::thread::Builder::new().spawn(move || owner.serve(&text))?;
            Ok(())
        })
    }

    fn serve(&self, text: &str) -> Result<(), Refusal> {
        loop {
            match self.connection.wait_for_event()? {
                Event::SelectionRequest(request) => {
                    self.answer(request, &[self.atoms.UTF8_STRING, self.atoms.PLAIN_TEXT], text)?
                }
                Event::SelectionClear(_) => return Ok(()),
                _ => {}
            }
        }
    }

    pub(super) fn answer(
        &self,
        request: SelectionRequestEvent,
        formats: &[u32],
        text: &str,
    ) -> Result<(), Refusal> {
        let SelectionRequestEvent { requestor, selection, target, mut property, time, .. } =
            request;
        let Self { connection, atoms, .. } = self;
        let formats = [&[atoms.TARGETS], formats].concat();
        if target == atoms.TARGETS {
            let kind = AtomEnum::ATOM;
            connection.change_property32(PropMode::REPLACE, requestor, property, kind, &formats)?;
        } else if formats.contains(&target) {
            // A request has a largest size. A property has none.
            connection.change_property8(PropMode::REPLACE, requestor, property, target, &[])?;
            for piece in text.as_bytes().chunks(connection.maximum_request_bytes() / 2) {
                connection.change_property8(
                    PropMode::APPEND,
                    requestor,
                    property,
                    target,
                    piece,
                )?;
            }
        } else {
            property = NONE;
        }
        let done = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time,
            requestor,
            selection,
            target,
            property,
        };
        connection.send_event(false, requestor, EventMask::NO_EVENT, done)?;
        Ok(connection.flush()?)
    }
}
