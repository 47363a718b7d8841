//! A webview with no driver. The app puts a script of ours into its pages, and that calls us.
//!
//! We write the script for each launch, with the page functions in it: a page whose policy forbids
//! evaluating strings could get them in no other way.

mod dialogs;
mod exchange;

use std::io::Write;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

pub(crate) use self::exchange::Exchange;
use super::backend::{Backend, Call};
use super::capability::Capability::*;
use super::dialog::{Blocks, Reply};
use super::health::Health;
use super::input::Step;
use super::inspected::Inspected;
use super::session::{Page, Session};
use super::webdriver::WebDriver;
use super::{Input, Pending, Prepared, Spec, Start, chromium, pristine, webkit};
use crate::config::file::Engine;
use crate::error::{Error, IoContext};
use crate::protocol::server::{Rules, Server};
use crate::sandbox::Sandbox;

pub(super) static SPEC: Spec = Spec {
    driver: None,
    driver_flags: &[],
    lacks: &[
        DevTools,
        Driver,
        EvalUnderCsp,
        ForeignFrames,
        Offline,
        Screenshots,
        WindowGeometry,
        Windows,
    ],
    input: Input::Scripted,
    works_our_display: true,
    double_click_time: Duration::ZERO,
    is_helper: |process| [&webkit::SPEC, &chromium::SPEC].iter().any(|it| (it.is_helper)(process)),
    switches: |_| Vec::new(),
    prepare: |_, mut app, args| {
        app.args(args);
        Ok(Box::new(Driverless(app)))
    },
};

/// Names the script's file. That holds the token, which is thus in no process's environment.
const VARIABLE: &str = "NATIVE_E2E_CHANNEL";

const OWN_SCRIPTS: &str =
    concat!(include_str!("console.js"), include_str!("dialogs.js"), include_str!("loop.js"));

const LARGEST_ANSWER: usize = 64 << 20;

struct Driverless(Command);

impl Prepared for Driverless {
    fn launch(self: Box<Self>, start: Start<'_>) -> Pending<'_, Session> {
        Box::pin(launch(self.0, start))
    }
}

async fn launch(mut app: Command, start: Start<'_>) -> Result<Session, Error> {
    let Start { sandbox, on_page, deadline, window, page_scripts, init, .. } = start;
    let [functions, monitor] = page_scripts;
    let server = Server::bind()?;
    let settings = json!({ "address": server.url(), "token": server.token() });
    let join = format!("joinChannel({settings});");
    let source = init.around(&pristine::script(functions, &[monitor, OWN_SCRIPTS], &join));
    let script = offer_script(sandbox, &mut app, &source)?;

    let exchange = Arc::new(Exchange::new(window.unwrap_or("main")));
    on_page(Inspected::Channel(exchange.clone()));
    let app = sandbox.spawn("app", app)?;
    let if_abandoned = app.kill_on_drop();

    // Each kind of webview has origins of its own, so the token alone decides.
    let rules = Rules { origin: Box::new(|_| true), largest_body: LARGEST_ANSWER };
    let (served, closed, watched) = (exchange.clone(), exchange.clone(), app.clone());
    tokio::spawn(async move {
        tokio::select! {
            _ = watched.exited() => closed.close(),
            never = server.serve(rules, move |request| served.clone().answer(request)) => match never {},
        }
    });

    let health = Arc::new(Health::of(&app));
    health.guard(deadline.poll(|| async { Ok(exchange.joined(VARIABLE, init)) })).await?;
    if_abandoned.disarm();
    let backend = Channel { exchange, _script: script };
    Ok(Session::new(Engine::Channel, app.clone(), app.id, health, backend))
}

/// Writes the file that an app has its pages run first, and names it to `app`.
pub(super) fn offer_script(
    sandbox: &Sandbox,
    app: &mut Command,
    source: &str,
) -> Result<NamedTempFile, Error> {
    let folder = sandbox.dirs.runtime();
    let write = || {
        let mut file =
            tempfile::Builder::new().prefix("channel-").suffix(".js").tempfile_in(&folder)?;
        file.write_all(source.as_bytes()).map(|()| file)
    };
    let script = write().could_not("write in", &folder)?;
    app.env(VARIABLE, script.path());
    Ok(script)
}

struct Channel {
    exchange: Arc<Exchange>,
    /// An app may read it again for each window.
    _script: NamedTempFile,
}

impl Backend for Channel {
    fn driver(&self) -> Option<&WebDriver> {
        None
    }

    fn version(&self, _: &Session) -> String {
        format!("channel, with scripted input ({})", self.exchange.document().agent)
    }

    fn windows<'a>(&'a self, session: &'a Session) -> Pending<'a, Vec<String>> {
        Box::pin(session.health.guard(async { Ok(vec![String::new()]) }))
    }

    fn take_pulse<'a>(&'a self, _: &'a Session) -> Pending<'a, ()> {
        Box::pin(async { Ok(()) })
    }

    fn call<'a>(&'a self, page: &'a Page, call: Call<'a>) -> Pending<'a, String> {
        let Call { function, input, code, .. } = call;
        let code = Some(code).filter(|&code| code != "undefined");
        let command =
            json!({ "call": { "name": function, "input": input.to_string(), "code": code } });
        Box::pin(page.session.health.guard(async {
            match page.unless_blocked(self.exchange.ask(command)).await? {
                Value::String(answer) => Ok(answer),
                _ => Err(Engine::Channel.lacks(EvalUnderCsp)),
            }
        }))
    }

    fn input<'a>(&'a self, page: &'a Page, steps: &'a [Step]) -> Pending<'a, ()> {
        Box::pin(page.script_input(steps, async |input| {
            self.exchange.ask(json!({ "input": input })).await.map(drop)
        }))
    }

    fn dialog<'a>(&'a self, page: &'a Page) -> Pending<'a, Option<String>> {
        Box::pin(page.session.health.guard(async { Ok(self.exchange.dialogs.message()) }))
    }

    fn answer_dialog<'a>(&'a self, _: &'a Page, reply: &'a Reply) -> Pending<'a, bool> {
        Box::pin(async { Ok(self.exchange.dialogs.answer(reply)) })
    }

    fn dialog_blocks(&self) -> Blocks {
        Blocks::ItsProcess
    }

    fn url<'a>(&'a self, _: &'a Page) -> Pending<'a, String> {
        Box::pin(async { Ok(self.exchange.document().href) })
    }
}
