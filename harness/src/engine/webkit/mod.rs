//! Tauri on Linux, and WebKit's own browser. We start the app ourselves and attach WebKitWebDriver to it: an app that the
//! driver starts has no inspector and no exit status, and hangs the driver if it panics in set-up.

mod hold;
pub(crate) mod inspector;
mod pages;
pub(super) mod relay;
mod router;

use std::ffi::OsString;
use std::net::SocketAddr;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::net::TcpListener;

use self::pages::Pages;
use self::relay::Relay;
use super::backend::Backend;
use super::capability::Capability::*;
use super::dialog::{Blocks, Reply};
use super::health::Health;
use super::inspected::Inspected;
use super::session::{Page, Session};
use super::webdriver::{self, WebDriver, status};
use super::{Input, OnPage, Pending, Prepared, Spec, Start};
use crate::config::file::Engine;
use crate::error::{Error, ErrorKind, IoContext};
use crate::os::{self, ProcessId};
use crate::process::Child;
use crate::process::port::{self, OwnedPort, Port};
use crate::process::tools::Tool;
use crate::protocol::webdriver::Client;
use crate::sandbox::Sandbox;
use crate::wait::{Deadline, Seen};

pub(super) static SPEC: Spec = Spec {
    driver: Some(Tool::WEBKIT_DRIVER),
    driver_flags: &["--host=127.0.0.1"],
    lacks: &[],
    input: Input::DriverAndDisplay,
    works_our_display: true,
    // GTK allows 400 ms.
    double_click_time: Duration::from_millis(450),
    is_helper,
    switches: |_| Vec::new(),
    prepare: |sandbox, app, args| prepare(sandbox, None, app, args),
};

pub(super) static BROWSER: Spec = Spec {
    lacks: &[NativeDialogs, TauriIpc],
    switches: |_| vec!["--automation".into(), "about:blank".into()],
    prepare: |sandbox, app, args| {
        let (url, args) = args.split_first().expect("a browser is given its page first");
        prepare(sandbox, Some(url.display().to_string()), app, args)
    },
    ..SPEC
};

/// A web process that dies tells nobody; only the driver's next answer shows it.
const HEARTBEAT: Duration = Duration::from_millis(150);

/// An app that takes longer than this to answer is busy, not dead.
const PULSE: Duration = Duration::from_millis(250);

struct Unstarted {
    /// What the browser is to show.
    url: Option<String>,
    app: Command,
    inspector: Port,
}

fn prepare(
    sandbox: &Sandbox,
    url: Option<String>,
    mut app: Command,
    args: &[OsString],
) -> Result<Box<dyn Prepared>, Error> {
    let inspector = make_inspectable(sandbox, app.args(args))?;
    Ok(Box::new(Unstarted { url, app, inspector }))
}

pub(super) fn is_helper(process: &os::Process) -> bool {
    process.name.starts_with("WebKit")
}

/// Gives the port that its inspector will be on.
pub(super) fn make_inspectable(sandbox: &Sandbox, app: &mut Command) -> Result<Port, Error> {
    // WebKit refuses port 0 here, and only logs that a port is taken.
    let [inspector] = sandbox.private_ports(app)?;
    app.env("TAURI_WEBVIEW_AUTOMATION", "true");
    app.env("WEBKIT_INSPECTOR_HTTP_SERVER", format!("127.0.0.1:{}", inspector.number));
    // Four times the frame rate under software GL. The usual advice, to turn compositing or
    // DMA-BUF off, makes screenshots hang.
    app.env("WEBKIT_SKIA_ENABLE_CPU_RENDERING", "1");
    Ok(inspector)
}

impl Prepared for Unstarted {
    fn launch(self: Box<Self>, start: Start<'_>) -> Pending<'_, Session> {
        Box::pin(launch(*self, start))
    }
}

async fn launch(unstarted: Unstarted, start: Start<'_>) -> Result<Session, Error> {
    let Unstarted { url, mut app, inspector } = unstarted;
    let engine = if url.is_some() { Engine::WebKit } else { Engine::WebKitGtk };
    let Start { sandbox, driver, on_page, system, deadline, .. } = start;
    (start.on_webkit_port)(inspector.number)?;
    // The browser overrides GTK's setting.
    app.args((url.is_some() && system.is_dark).then_some("--dark-mode"));
    let app = sandbox.spawn("app", app)?;
    let if_abandoned = app.kill_on_drop();

    let health = Arc::new(Health::of(&app));
    let attach = async {
        let listener =
            TcpListener::bind("127.0.0.1:0").await.could_not("listen on", "127.0.0.1")?;
        let address = listener.local_addr().could_not("listen on", "127.0.0.1")?;
        let target = [format!("--target={address}")];
        // It starts while the app does, and does nothing until it is asked for a session.
        let driver = async {
            let driver = webdriver::start(engine, sandbox, driver, &target, deadline).await?;
            Ok((driver.0.kill_on_drop(), driver))
        };
        let ((owner, relay), (if_abandoned, driver)) =
            tokio::try_join!(inspect(&app, inspector, on_page, deadline), driver)?;
        let open = WebDriver::open(driver, Default::default(), &health, deadline);
        // The driver connects as it opens the session, so the relay need not listen after that.
        let driver = tokio::select! {
            driver = open => driver?,
            Err(error) = relay.serve(listener, sandbox.guard.as_ref()) => {
                return Err(error).could_not("accept the driver on", address.to_string());
            }
        };
        if let Some(url) = &url {
            deadline.limit("the browser does not answer", visit(&driver.client, url)).await?;
        }
        if_abandoned.disarm();
        Ok(Session::new(
            engine,
            app.clone(),
            owner,
            health.clone(),
            backend(driver, relay, &health),
        ))
    };
    let session = health.guard(attach).await?;
    if_abandoned.disarm();
    Ok(session)
}

/// Waits for the app's first page. Gives the process that has it, and a relay for its driver.
pub(super) async fn inspect(
    app: &Child,
    reserved: Port,
    on_page: OnPage,
    deadline: Deadline,
) -> Result<(ProcessId, Arc<Relay>), Error> {
    let inspector = reserved.taken_by(app, deadline).await?;
    let on_page = Box::new(move |inspector| on_page(Inspected::WebKit(inspector)));
    let pages = Arc::new(Pages::new(inspector, on_page));
    let (hold, holder) = (hold::new_pages(inspector.holder, pages.clone(), deadline), app.clone());
    tokio::spawn(async move {
        tokio::select! {
            biased;
            _ = holder.exited() => {}
            () = hold => {}
        }
    });
    let automation = deadline.poll(|| automation_port(inspector, &pages)).await?;
    reserved.confirm_guard(automation.port(), app)?;
    // All that the driver and the inspectors hear passes through WebKit's connection to itself. A
    // message waits there until the last is acknowledged, which Linux puts off for 40 ms.
    os::send_at_once(inspector.holder, &[automation, inspector.address]);
    Ok((inspector.holder, Relay::to(automation, pages)))
}

pub(super) fn backend(
    driver: WebDriver,
    relay: Arc<Relay>,
    health: &Arc<Health>,
) -> impl Backend + use<> {
    tokio::spawn(heartbeat(driver.client.clone(), driver.process.clone(), health.clone()));
    WebKit { driver, relay }
}

/// The browser starts on a blank page, since an inspector cannot attach to a tab that has none. It
/// then opens a second window for the session, and closing that can stall a page that is loading.
async fn visit(client: &Client, url: &str) -> Result<(), Error> {
    let second = client.get("window").await?;
    let first = client.windows().await?.into_iter().find(|window| *window != second);
    if let Some(first) = first {
        client.close_window().await?;
        client.switch_to(&first).await?;
    }
    client.post("url", json!({ "url": url })).await?;
    Ok(())
}

struct WebKit {
    driver: WebDriver,
    relay: Arc<Relay>,
}

impl WebKit {
    /// The result of a command for a window's dialog, or `None` if that has none that it fits.
    /// The driver has these commands too, but hangs as it switches to a window that shows one.
    async fn ask(
        &self,
        page: &Page,
        method: &str,
        mut params: Value,
    ) -> Result<Option<Value>, Error> {
        params["browsingContextHandle"] = page.handle.as_str().into();
        let Some(mut reply) = self.relay.ask(method, params).await else { return Ok(None) };
        let Some(problem) = reply["error"]["message"].as_str() else {
            return Ok(Some(reply["result"].take()));
        };
        match problem.split(';').next() {
            Some("NoJavaScriptDialog" | "ElementNotInteractable") => Ok(None),
            Some("WindowNotFound") => {
                Err(ErrorKind::WindowClosed { label: page.label().into() }.into())
            }
            _ => Err(ErrorKind::Inspector { problem: format!("{method}: {problem}") }.into()),
        }
    }
}

impl Backend for WebKit {
    fn driver(&self) -> Option<&WebDriver> {
        Some(&self.driver)
    }

    fn version(&self, session: &Session) -> String {
        // The driver names only the layer above WebKit, whose own version is in no answer.
        let library = os::loaded_library(session.owner.pid, "libwebkit");
        self.driver.browser().chain(library).collect::<Vec<_>>().join(" ")
    }

    fn windows<'a>(&'a self, session: &'a Session) -> Pending<'a, Vec<String>> {
        // WebKit lists the newest first.
        Box::pin(async {
            Ok(self.driver.windows(&session.health).await?.into_iter().rev().collect())
        })
    }

    fn inspected<'a>(&'a self, page: &'a Page) -> Pending<'a, Option<Inspected>> {
        Box::pin(async {
            let mut inspectors = self.relay.pages.working();
            if let Some(monitor) = page.known.monitor.get() {
                return Ok(inspectors.remove(monitor).map(Inspected::WebKit));
            }
            // Only a script can tell which inspector is a window's, unless no other is left.
            let pages = page.session.pages().await?;
            let are_all_there = pages.len() == inspectors.len() && pages.contains(page);
            for monitor in pages.iter().filter_map(|other| other.known.monitor.get()) {
                inspectors.remove(monitor);
            }
            let last = inspectors.pop_first().filter(|_| are_all_there && inspectors.is_empty());
            Ok(last.map(|(_, inspector)| Inspected::WebKit(inspector)))
        })
    }

    fn dialog<'a>(&'a self, page: &'a Page) -> Pending<'a, Option<String>> {
        Box::pin(page.session.health.guard(async {
            let result = self.ask(page, "messageOfCurrentJavaScriptDialog", json!({})).await?;
            Ok(result.map(|it| it["message"].as_str().unwrap_or_default().to_owned()))
        }))
    }

    fn answer_dialog<'a>(&'a self, page: &'a Page, reply: &'a Reply) -> Pending<'a, bool> {
        Box::pin(async move {
            if let Reply::Text(text) = reply {
                let fill = self.ask(
                    page,
                    "setUserInputForCurrentJavaScriptPrompt",
                    json!({ "userInput": text }),
                );
                if fill.await?.is_none() {
                    return Ok(false);
                }
            }
            let method = match reply {
                Reply::Dismiss => "dismissCurrentJavaScriptDialog",
                Reply::Accept | Reply::Text(_) => "acceptCurrentJavaScriptDialog",
            };
            self.ask(page, method, json!({})).await.map(|_| true)
        })
    }

    fn dialog_blocks(&self) -> Blocks {
        Blocks::ItsProcess
    }

    fn take_pulse<'a>(&'a self, session: &'a Session) -> Pending<'a, ()> {
        Box::pin(async {
            if self.driver.process.status().is_none()
                && tokio::time::timeout(PULSE, is_lost(&self.driver.client)).await == Ok(true)
            {
                session.health.lost_session().await;
            }
            Ok(())
        })
    }
}

async fn heartbeat(client: Client, driver: Child, health: Arc<Health>) {
    while driver.status().is_none() {
        if is_lost(&client).await {
            return health.lost_session().await;
        }
        tokio::time::sleep(HEARTBEAT).await;
    }
}

/// The driver drops the session when a web process dies.
async fn is_lost(client: &Client) -> bool {
    client.windows().await.is_err_and(|error| status(&error.into()) == Some("invalid session id"))
}

/// WebKit opens a second listener for automation, on a port of its own choosing, and connects to it.
async fn automation_port(inspector: OwnedPort, pages: &Pages) -> Result<Seen<SocketAddr>, Error> {
    // A driver that attaches before there is a page finds no window, and freezes this list.
    if !pages.read_list().await.unwrap_or(false) {
        return Ok(Seen::Waiting("the app runs, but has opened no page".into()));
    }
    let open: Vec<_> = os::open_sockets(inspector.holder.pid).collect();
    let descriptor = |socket: &os::Socket| {
        open.iter().find(|open| open.key == socket.key).map(|open| open.descriptor)
    };
    let (http, mut others): (Vec<_>, Vec<_>) = port::listeners(|it| descriptor(it).is_some())?
        .into_iter()
        .partition(|socket| SocketAddr::V4(socket.local) == inspector.address);
    // The list came by way of the one that we want, so it is among them.
    if others.len() > 1 {
        let own = port::tcp_sockets()?.into_iter().filter(|it| descriptor(it).is_some());
        let reached: Vec<_> = own.map(|client| client.remote).collect();
        others.retain(|listener| reached.contains(&listener.local));
    }
    // An app may also talk to a server of its own. WebKit opens its two listeners one after the
    // other, so the nearest descriptor is the one.
    let http = http.first().and_then(descriptor).unwrap_or(0);
    let automation = others.iter().min_by_key(|it| descriptor(it).map(|it| it.abs_diff(http)));
    Ok(match automation {
        Some(listener) => Seen::Ready(listener.local.into()),
        None => Seen::Waiting("the app has a page, but no automation port".into()),
    })
}
