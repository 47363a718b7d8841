//! Waiting until another program has dealt with all that it was sent. Each takes its events in
//! order, so the answer to a harmless request proves that.

use std::sync::atomic::{AtomicU32, Ordering};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::ConnectionExt;

use super::{Desktop, WindowId, ask};
use crate::error::Error;
use crate::wait::{Deadline, Seen};

impl Desktop {
    pub(crate) async fn manager_caught_up(&self, deadline: Deadline) -> Result<(), Error> {
        let mailbox = ask(|| self.mailbox())?;
        ask(|| self.tell_manager(mailbox, self.atoms._NET_REQUEST_FRAME_EXTENTS, [0; 5]))?;
        let look = || async {
            Ok(match ask(|| self.numbers(mailbox, self.atoms._NET_FRAME_EXTENTS))?.is_empty() {
                true => Seen::Waiting("the window manager does not answer".into()),
                false => Seen::Ready(()),
            })
        };
        deadline.poll(look).await?;
        ask(|| Ok(self.connection.destroy_window(mailbox)?.check()?))
    }

    /// Returns once the window's program has handled its events so far, or has destroyed it.
    pub(crate) async fn program_caught_up(
        &self,
        WindowId(window): WindowId,
        deadline: Deadline,
    ) -> Result<(), Error> {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        let stamp = NEXT.fetch_add(1, Ordering::Relaxed);
        ask(|| self.tell_program(window, self.atoms._NET_WM_PING, stamp))?;
        let look = || async {
            ask(|| {
                let gone = self.connection.get_geometry(window)?.reply().is_err();
                let mut pongs = self.pongs.lock().unwrap();
                while let Some(event) = self.connection.poll_for_event()? {
                    if let Event::ClientMessage(message) = event
                        && let [protocol, stamp, ..] = message.data.as_data32()
                        && protocol == self.atoms._NET_WM_PING
                    {
                        pongs.insert(stamp);
                    }
                }
                Ok(match pongs.remove(&stamp) || gone {
                    true => Seen::Ready(()),
                    false => Seen::Waiting("the app's main thread does not answer".into()),
                })
            })
        };
        deadline.poll(look).await
    }
}
