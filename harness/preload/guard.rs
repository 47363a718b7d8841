//! Has the test decide on each connection to a guarded port.

use std::cell::Cell;
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::os::unix::net::UnixStream;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU16};

use crate::protocol::{ACCEPT, AUTOMATION, LISTEN, YES};
use crate::{SETTINGS, Settings};

static HAS_LISTENED: AtomicBool = AtomicBool::new(false);

static AUTOMATION_PORT: AtomicU16 = AtomicU16::new(0);

thread_local! {
    static LAST_LISTENER: Cell<Option<SocketAddr>> = const { Cell::new(None) };
}

/// Whether this process is one that the library was meant for.
pub fn has_listened() -> bool {
    HAS_LISTENED.load(SeqCst)
}

pub fn before_listening(socket: &TcpStream) {
    let (Some(settings), Ok(address)) = (SETTINGS.get(), socket.local_addr()) else { return };
    let previous = LAST_LISTENER.replace(Some(address));
    if !settings.ports.contains(&address.port()) {
        return;
    }
    HAS_LISTENED.store(true, SeqCst);
    // WebKit lets the system choose its automation port, and opens the inspector's in the next step.
    let inspector = std::env::var("WEBKIT_INSPECTOR_HTTP_SERVER");
    if let Some(automation) = previous.filter(|_| inspector == Ok(address.to_string())) {
        AUTOMATION_PORT.store(automation.port(), SeqCst);
        ask(settings, format!("{AUTOMATION} {automation}\n"));
    }
    ask(settings, format!("{LISTEN} {address}\n"));
}

/// A connection that is refused looks like one whose client left without a word. An error would not
/// do: it makes libsoup and Firefox stop listening. Nor would waiting for the next connection, which
/// GLib would do on the app's main thread.
pub fn after_accepting(mut socket: &TcpStream) {
    let (Some(settings), Ok(local)) = (SETTINGS.get(), socket.local_addr()) else { return };
    if !settings.ports.contains(&local.port()) && local.port() != AUTOMATION_PORT.load(SeqCst) {
        return;
    }
    if !socket.peer_addr().is_ok_and(|peer| ask(settings, format!("{ACCEPT} {local} {peer}\n"))) {
        // From here on Linux resets the connection if more arrives. What has arrived can still be read.
        let _ = socket.shutdown(Shutdown::Both);
        while io::copy(&mut socket, &mut io::sink())
            .is_err_and(|error| error.kind() == io::ErrorKind::ConnectionReset)
        {}
    }
}

/// No answer means no.
fn ask(settings: &Settings, question: String) -> bool {
    let mut answer = [0];
    let asked = UnixStream::connect(&settings.socket).and_then(|mut test| {
        test.write_all(question.as_bytes())?;
        test.read_exact(&mut answer)
    });
    asked.is_ok() && answer == [YES]
}
