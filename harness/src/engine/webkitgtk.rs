//! Tauri on Linux. We start the app ourselves and attach WebKitWebDriver to it: an app that the
//! driver starts has no inspector and no exit status, and hangs the driver if it panics in set-up.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::health::Health;
use super::session::Session;
use crate::error::Error;
use crate::sandbox::port::{self, OwnedPort, Port};
use crate::sandbox::process::Child;
use crate::sandbox::{Sandbox, platform};
use crate::wait::{Deadline, Seen};

pub(crate) struct Prepared {
    app: Command,
    inspector: Port,
}

pub(super) fn prepare(mut app: Command) -> Result<Prepared, Error> {
    // WebKit refuses port 0 here, and only logs that a port is taken.
    let inspector = Port::reserve()?;
    app.env("TAURI_WEBVIEW_AUTOMATION", "true");
    app.env("WEBKIT_INSPECTOR_HTTP_SERVER", format!("127.0.0.1:{}", inspector.number));
    // Four times the frame rate under software GL. The usual advice, to turn compositing or
    // DMA-BUF off, makes screenshots hang.
    app.env("WEBKIT_SKIA_ENABLE_CPU_RENDERING", "1");
    Ok(Prepared { app, inspector })
}

pub(super) async fn launch(
    sandbox: &Sandbox,
    Prepared { app, inspector }: Prepared,
    driver: &Path,
    deadline: Deadline,
) -> Result<Session, Error> {
    let app = sandbox.spawn("app", app)?;
    let if_abandoned = app.kill_on_drop();

    let health = Arc::new(Health::of(&app));
    let attach = async {
        let inspector = inspector.taken_by(&app, deadline).await?;
        let automation = deadline.poll(|| automation_port(inspector)).await?;
        let (driver, port) = start_driver(sandbox, driver, Some(automation), deadline).await?;
        let if_abandoned = driver.kill_on_drop();
        let session =
            Session::open(app.clone(), inspector.holder, health.clone(), driver, port, deadline)
                .await?;
        if_abandoned.disarm();
        Ok(session)
    };
    let session = health.guard(attach).await?;
    if_abandoned.disarm();
    Ok(session)
}

pub(super) async fn start_driver(
    sandbox: &Sandbox,
    driver: &Path,
    target: Option<SocketAddr>,
    deadline: Deadline,
) -> Result<(Child, OwnedPort), Error> {
    let port = Port::reserve()?;
    let mut command = sandbox.command(driver);
    command.args([format!("--port={}", port.number), "--host=127.0.0.1".into()]);
    command.args(target.map(|target| format!("--target={target}")));
    let driver = sandbox.spawn("driver", command)?;
    let if_abandoned = driver.kill_on_drop();
    let port = port.taken_by(&driver, deadline).await?;
    if_abandoned.disarm();
    Ok((driver, port))
}

/// WebKit opens a second listener for automation, on a port of its own choosing, and connects to it.
async fn automation_port(inspector: OwnedPort) -> Result<Seen<SocketAddr>, Error> {
    // A driver that attaches before there is a page finds no window, and freezes this list.
    if !target_list(inspector.address).await.is_ok_and(|list| list.contains("/WebPage")) {
        return Ok(Seen::Waiting("the app runs, but has opened no page".into()));
    }
    let open: Vec<_> = platform::open_sockets(inspector.holder.pid).collect();
    let held = |socket: platform::Socket| {
        Some((open.iter().find(|open| open.inode == socket.inode)?.descriptor, socket))
    };
    let own: Vec<_> = port::tcp_sockets()?.into_iter().filter_map(held).collect();

    let listeners = own.iter().filter(|(_, socket)| socket.listening);
    let (http, others): (Vec<_>, Vec<_>) =
        listeners.partition(|(_, socket)| SocketAddr::V4(socket.local) == inspector.address);
    let http = http.first().map_or(0, |(descriptor, _)| *descriptor);
    // An app may also talk to a server of its own. WebKit opens its two listeners one after the
    // other, so the nearest descriptor is the one.
    let automation = others
        .into_iter()
        .filter(|(_, listener)| own.iter().any(|(_, client)| client.remote == listener.local))
        .min_by_key(|(descriptor, _)| descriptor.abs_diff(http));
    Ok(match automation {
        Some((_, listener)) => Seen::Ready(listener.local.into()),
        None => Seen::Waiting("the app has a page, but no automation port".into()),
    })
}

async fn target_list(inspector: SocketAddr) -> std::io::Result<String> {
    let mut stream = TcpStream::connect(inspector).await?;
    stream.write_all(format!("GET / HTTP/1.0\r\nHost: {inspector}\r\n\r\n").as_bytes()).await?;
    let mut list = Vec::new();
    stream.read_to_end(&mut list).await?;
    Ok(String::from_utf8_lossy(&list).into_owned())
}
