//! Our own connection to a test's display, for what no WebDriver does.

use std::path::Path;

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ClientMessageEvent, ConnectionExt, EventMask, Window};
use x11rb::rust_connection::{DefaultStream, RustConnection};

use super::platform::Link;
use crate::error::{Error, ErrorKind};

pub(super) const COOKIE_KIND: &[u8] = b"MIT-MAGIC-COOKIE-1";

type Refusal = Box<dyn std::error::Error + Send + Sync>;

x11rb::atom_manager! {
    Atoms: AtomsCookie { WM_PROTOCOLS, WM_DELETE_WINDOW, _NET_WM_PID, }
}

pub(crate) struct Desktop {
    connection: RustConnection,
    atoms: Atoms,
    root: Window,
}

fn ask<T>(request: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Error> {
    request().map_err(|refusal| ErrorKind::Display(refusal).into())
}

impl Desktop {
    pub(super) fn connect(socket: &Path, cookie: &[u8]) -> Result<Self, Error> {
        ask(|| {
            let (stream, _) = DefaultStream::from_unix_stream(Link::connect(socket)?)?;
            let connection = RustConnection::connect_to_stream_with_auth_info(
                stream,
                0,
                COOKIE_KIND.into(),
                cookie.into(),
            )?;
            let atoms = Atoms::new(&connection)?.reply()?;
            Ok(Self { root: connection.setup().roots[0].root, connection, atoms })
        })
    }

    /// The pointer starts in the middle of the screen, where it would hover over the app.
    pub(super) fn park_pointer(&self) -> Result<(), Error> {
        ask(|| {
            Ok(self
                .connection
                .warp_pointer(x11rb::NONE, self.root, 0, 0, 0, 0, i16::MAX, i16::MAX)?
                .check()?)
        })
    }

    /// Presses the close button of every window of these processes, hidden ones too.
    pub(crate) fn close_windows_of(&self, pids: &[u32]) -> Result<(), Error> {
        let Atoms { WM_PROTOCOLS, WM_DELETE_WINDOW, _NET_WM_PID } = self.atoms;
        ask(|| {
            let mut unvisited = vec![self.root];
            while let Some(window) = unvisited.pop() {
                // A window can go at any moment, so an error about one means only that it has.
                if !self.numbers(window, _NET_WM_PID)?.iter().any(|pid| pids.contains(pid)) {
                    unvisited.extend(
                        self.connection
                            .query_tree(window)?
                            .reply()
                            .map(|tree| tree.children)
                            .unwrap_or_default(),
                    );
                } else if self.numbers(window, WM_PROTOCOLS)?.contains(&WM_DELETE_WINDOW) {
                    let close = ClientMessageEvent::new(
                        32,
                        window,
                        WM_PROTOCOLS,
                        [WM_DELETE_WINDOW, x11rb::CURRENT_TIME, 0, 0, 0],
                    );
                    self.connection
                        .send_event(false, window, EventMask::NO_EVENT, close)?
                        .ignore_error();
                }
            }
            Ok(self.connection.flush()?)
        })
    }

    fn numbers(&self, window: Window, property: u32) -> Result<Vec<u32>, Refusal> {
        let reply =
            self.connection.get_property(false, window, property, AtomEnum::ANY, 0, 1024)?.reply();
        Ok(reply.ok().and_then(|reply| Some(reply.value32()?.collect())).unwrap_or_default())
    }
}
