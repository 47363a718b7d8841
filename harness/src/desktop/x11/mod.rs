//! Our own connection to a test's display, for what no WebDriver does.

mod clipboard;
mod file_drag;
mod geometry;
mod keyboard;
mod modifiers;
mod picture;
mod pointer;
mod sync;
mod windows;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt, CreateWindowAux,
    EventMask, Window, WindowClass,
};
use x11rb::rust_connection::RustConnection;

pub(crate) use self::keyboard::{Held, Keysym};
pub(crate) use self::windows::{Kind, Surface, WindowId};
use crate::error::{Error, ErrorKind};
use crate::os;

pub(super) const COOKIE_KIND: &[u8] = b"MIT-MAGIC-COOKIE-1";

type Refusal = Box<dyn std::error::Error + Send + Sync>;

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        CLIPBOARD, INCR, TARGETS, UTF8_STRING,
        PLAIN_TEXT: b"text/plain;charset=utf-8",
        URI_LIST: b"text/uri-list",
        XdndActionCopy, XdndAware, XdndDrop, XdndEnter, XdndFinished, XdndLeave, XdndPosition,
        XdndSelection, XdndStatus,
        WM_CHANGE_STATE, WM_DELETE_WINDOW, WM_PROTOCOLS,
        _NET_ACTIVE_WINDOW, _NET_CLIENT_LIST_STACKING, _NET_FRAME_EXTENTS,
        _NET_REQUEST_FRAME_EXTENTS, _NET_WM_NAME, _NET_WM_PID, _NET_WM_PING,
        _NET_WM_STATE, _NET_WM_STATE_FULLSCREEN, _NET_WM_STATE_HIDDEN, _NET_WM_STATE_MODAL,
        _NET_WM_STATE_MAXIMIZED_HORZ, _NET_WM_STATE_MAXIMIZED_VERT,
        _NET_WM_WINDOW_TYPE, _NET_WM_WINDOW_TYPE_DIALOG, _NET_WM_WINDOW_TYPE_DND,
        _NET_WM_WINDOW_TYPE_DROPDOWN_MENU, _NET_WM_WINDOW_TYPE_POPUP_MENU,
    }
}

pub(crate) struct Desktop {
    /// Held while a window's frame is misreported.
    probing: tokio::sync::Mutex<()>,
    connection: RustConnection,
    atoms: Atoms,
    root: Window,
    socket: PathBuf,
    cookie: Vec<u8>,
    /// The pings that have been answered, until their senders have seen that.
    pongs: Mutex<BTreeSet<u32>>,
    locked_modifiers: Mutex<u8>,
}

fn ask<T>(request: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Error> {
    request().map_err(|refusal| ErrorKind::Display(refusal).into())
}

impl Desktop {
    pub(crate) fn connect(socket: &Path, cookie: &[u8]) -> Result<Self, Error> {
        ask(|| {
            let stream = os::connect_to_display(socket)?;
            let connection = RustConnection::connect_to_stream_with_auth_info(
                stream,
                0,
                COOKIE_KIND.into(),
                cookie.into(),
            )?;
            let atoms = Atoms::new(&connection)?.reply()?;
            Ok(Self {
                root: connection.setup().roots[0].root,
                connection,
                atoms,
                socket: socket.into(),
                cookie: cookie.into(),
                pongs: Mutex::default(),
                locked_modifiers: Mutex::default(),
                probing: Default::default(),
            })
        })
    }

    /// Readies a new display for a test.
    pub(super) fn arrange(&self) -> Result<(), Error> {
        ask(|| {
            // The answer to a ping is sent to the root.
            let pongs = ChangeWindowAttributesAux::new().event_mask(EventMask::SUBSTRUCTURE_NOTIFY);
            self.connection.change_window_attributes(self.root, &pongs)?;
            self.arrange_keyboard()?;
            // The pointer starts in the middle of the screen, where it would hover over the app.
            let far = i16::MAX;
            Ok(self
                .connection
                .warp_pointer(x11rb::NONE, self.root, 0, 0, 0, 0, far, far)?
                .check()?)
        })
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.connection.get_input_focus().is_ok_and(|answer| answer.reply().is_ok())
    }

    /// A connection with events of its own.
    fn connect_again(&self) -> Result<Self, Error> {
        Self::connect(&self.socket, &self.cookie)
    }

    /// A window that is never shown, for others to leave properties on.
    fn mailbox(&self) -> Result<Window, Refusal> {
        let (window, settings) = (self.connection.generate_id()?, CreateWindowAux::new());
        let class = WindowClass::INPUT_ONLY;
        self.connection.create_window(0, window, self.root, 0, 0, 1, 1, 0, class, 0, &settings)?;
        Ok(window)
    }

    /// A window can go at any moment, so an error about one means only that it has.
    fn numbers(&self, window: Window, property: u32) -> Result<Vec<u32>, Refusal> {
        let reply =
            self.connection.get_property(false, window, property, AtomEnum::ANY, 0, 1024)?.reply();
        Ok(reply.ok().and_then(|reply| Some(reply.value32()?.collect())).unwrap_or_default())
    }

    fn tell_manager(&self, about: Window, request: u32, data: [u32; 5]) -> Result<(), Refusal> {
        let manager = EventMask::SUBSTRUCTURE_REDIRECT;
        let message = ClientMessageEvent::new(32, about, request, data);
        Ok(self.connection.send_event(false, self.root, manager, message)?.check()?)
    }

    /// Speaks to a window's program as the window manager would.
    fn tell_program(&self, window: Window, protocol: u32, stamp: u32) -> Result<(), Refusal> {
        let data = [protocol, stamp, window, 0, 0];
        let message = ClientMessageEvent::new(32, window, self.atoms.WM_PROTOCOLS, data);
        self.connection.send_event(false, window, EventMask::NO_EVENT, message)?.ignore_error();
        Ok(self.connection.flush()?)
    }
}
