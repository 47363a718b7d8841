//! What the library and the test say to each other. Both compile this file.
//!
//! Each question is one line on a connection of its own, and its answer is one byte.

use std::path::{Path, PathBuf};

/// Its value is `LIBRARY:PORT,PORT:SOCKET`.
pub const VARIABLE: &str = "NATIVE_E2E_PRELOAD";

/// With an address: this process is about to listen there, and will ask about each connection.
pub const LISTEN: &str = "listen";

/// The same for WebKit's automation port, which WebKit's own processes connect to.
pub const AUTOMATION: &str = "automation";

/// With the local address and the peer's: may this connection be served?
pub const ACCEPT: &str = "accept";

pub const YES: u8 = b'y';

/// Where the app with this inspector's port offers the requests on its own schemes. Nobody listens
/// there until it has a route.
///
/// That question is `METHOD URL`, a line `NAME VALUE` for each header, and an empty line. [`YES`] takes
/// the request. Later come its status, headers and an empty line, and the body; or nothing, to fail it.
pub fn scheme_socket(socket: &Path, port: u16) -> PathBuf {
    socket.with_extension(port.to_string())
}
