//! Tauri on Linux. We start the app ourselves and attach WebKitWebDriver to it: an app that the
//! driver starts has no inspector and no exit status, and hangs the driver if it panics in set-up.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use tokio::net::TcpListener;

use super::health::Health;
use super::hold;
use super::session::Session;
use crate::error::{Error, IoContext};
use crate::protocol::pages::{OnPage, Pages};
use crate::protocol::relay;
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
    on_page: OnPage,
    deadline: Deadline,
) -> Result<Session, Error> {
    let app = sandbox.spawn("app", app)?;
    let if_abandoned = app.kill_on_drop();

    let health = Arc::new(Health::of(&app));
    let attach = async {
        let inspector = inspector.taken_by(&app, deadline).await?;
        let pages = Arc::new(Pages::new(inspector, on_page));
        let (hold, holder) =
            (hold::new_pages(inspector.holder, pages.clone(), deadline), app.clone());
        tokio::spawn(async move {
            tokio::select! {
                biased;
                _ = holder.exited() => {}
                () = hold => {}
            }
        });
        let automation = deadline.poll(|| automation_port(inspector, &pages)).await?;
        let listener =
            TcpListener::bind("127.0.0.1:0").await.could_not("listen on", "127.0.0.1")?;
        let relay = listener.local_addr().could_not("listen on", "127.0.0.1")?;
        let (driver, port) = start_driver(sandbox, driver, Some(relay), deadline).await?;
        let if_abandoned = driver.kill_on_drop();
        let open =
            Session::open(app.clone(), inspector.holder, health.clone(), driver, port, deadline);
        // The driver connects as it opens the session, so the relay need not listen after that.
        let session = tokio::select! {
            session = open => session?,
            Err(error) = relay::serve(listener, automation, pages) => {
                return Err(error).could_not("accept the driver on", relay.to_string());
            }
        };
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
async fn automation_port(inspector: OwnedPort, pages: &Pages) -> Result<Seen<SocketAddr>, Error> {
    // A driver that attaches before there is a page finds no window, and freezes this list.
    if !pages.read_list().await.unwrap_or(false) {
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
