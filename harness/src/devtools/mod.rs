//! The engine's developer tools: raw commands, their events, and performance recordings.

mod chromium;
mod decoded;
pub(crate) mod files;
mod load;
pub(crate) mod log;
mod maps;
mod profile;
pub(crate) mod recording;
pub(crate) mod report;
mod requests;
mod summary;
mod webkit;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use self::log::{DevToolsEvent, DevToolsEvents, Log};
use self::recording::Hear;
use self::report::Report;
use crate::error::{Error, ErrorKind};
use crate::secrets::Secrets;
use crate::wait::Deadline;

/// Something that commands can be sent to.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DevToolsTarget {
    /// For [`DevTools::target`](crate::DevTools::target).
    pub id: String,
    /// `page`, or on Chromium also `worker`, `iframe` and others.
    #[serde(rename = "type")]
    pub kind: String,
    /// What it has loaded.
    pub url: String,
    /// The label of its window, if it is one's page.
    pub window: Option<String>,
}

/// What the user's own commands have brought about.
#[derive(Default)]
struct Watch {
    log: Log,
    is_paused: bool,
}

impl Watch {
    fn hear(&mut self, session: Option<&str>, method: &str, params: &Value) {
        match (session, method) {
            (None, "Debugger.paused") => self.is_paused = true,
            (None, "Debugger.resumed") => self.is_paused = false,
            _ => {}
        }
        self.log.push(session, method, params);
    }
}

enum Tools {
    WebKit(webkit::WebKitTools),
    Chromium(chromium::ChromiumTools),
}

/// Whether an event, by its method and parameters, is one of the monitor's own reports.
type IsTheMonitors = fn(&str, &Value) -> bool;

/// One page or worker.
pub(crate) struct Target {
    link: Tools,
    watch: Arc<Mutex<Watch>>,
    /// Held while a recording starts, stops or is discarded.
    turn: tokio::sync::Mutex<()>,
}

impl Target {
    fn new(link: impl FnOnce(Arc<Mutex<Watch>>) -> Tools) -> Self {
        let watch = Arc::<Mutex<Watch>>::default();
        Self { link: link(watch.clone()), watch, turn: Default::default() }
    }

    fn watch(&self) -> MutexGuard<'_, Watch> {
        self.watch.lock().unwrap()
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.watch().is_paused
    }

    pub(crate) fn events(&self, after: u64, limit: usize) -> Result<DevToolsEvents, Error> {
        self.watch().log.read(after, limit)
    }

    pub(crate) fn event(&self, after: u64, method: &str) -> Result<Option<DevToolsEvent>, Error> {
        self.watch().log.find(after, method)
    }

    pub(crate) async fn command(
        &self,
        session: Option<&str>,
        method: &str,
        params: Value,
        deadline: Deadline,
    ) -> Result<Value, Error> {
        // An engine answers a malformed message with no id, so nobody would hear of it.
        if !method
            .split_once('.')
            .is_some_and(|(domain, name)| !domain.is_empty() && !name.is_empty())
        {
            let problem = format!("{method:?} is not the name of a method");
            return Err(Error::misuse(
                problem,
                "give a domain and a name, as in `Runtime.evaluate`",
            ));
        }
        let params = match params {
            Value::Null => json!({}),
            Value::Object(_) => params,
            _ => {
                return Err(Error::misuse("the parameters are not an object", "give each by name"));
            }
        };
        let result = match &self.link {
            Tools::WebKit(link) => link.command(session, method, params, deadline).await?,
            Tools::Chromium(link) => link.command(session, method, params, deadline).await?,
        };
        // That resumes the page, and silences the event that would say so.
        if (session, method) == (None, "Debugger.disable") {
            self.watch().is_paused = false;
        }
        Ok(result)
    }

    /// Undoes what the commands have switched on, and discards a recording. The events stay.
    pub(crate) async fn detach(&self, deadline: Deadline) -> Result<(), Error> {
        let _turn = self.turn.lock().await;
        match &self.link {
            Tools::WebKit(link) => link.detach(deadline).await?,
            Tools::Chromium(link) => link.detach(deadline).await?,
        }
        self.watch().is_paused = false;
        Ok(())
    }

    fn is_recording(&self) -> bool {
        match &self.link {
            Tools::WebKit(link) => link.is_recording(),
            Tools::Chromium(link) => link.is_recording(),
        }
    }

    pub(crate) async fn start(&self, deadline: Deadline) -> Result<(), Error> {
        let _turn = self.turn.lock().await;
        if self.is_recording() {
            let fix = "stop it, or detach to discard it";
            return Err(Error::misuse("a recording of this target is under way", fix));
        }
        let if_it_fails = Release(self);
        match &self.link {
            Tools::WebKit(link) => link.start(deadline).await?,
            Tools::Chromium(link) => link.start(deadline).await?,
        }
        std::mem::forget(if_it_fails);
        Ok(())
    }

    /// The recording is over however this ends. `roots` are the folders that maps may be read from.
    pub(crate) async fn stop(
        &self,
        output: PathBuf,
        roots: &[PathBuf],
        hear: Hear,
        secrets: Secrets,
        deadline: Deadline,
    ) -> Result<Report, Error> {
        let _turn = self.turn.lock().await;
        if !self.is_recording() {
            return Err(Error::misuse(
                "this target is not being recorded",
                "start a recording first",
            ));
        }
        let release = Release(self);
        let mut recording = match &self.link {
            Tools::WebKit(link) => link.stop(deadline).await?,
            Tools::Chromium(link) => link.stop(deadline).await?,
        };
        let (scripts, frames) = (std::mem::take(&mut recording.scripts), recording.frames());
        let maps = load::maps(self, scripts, frames.iter(), roots, deadline).await;
        drop(release);
        aside(move || files::write(recording, &maps, hear, &secrets, output)).await?
    }

    /// A command of the recording's own.
    async fn ask(&self, method: &str, params: Value, deadline: Deadline) -> Result<Value, Error> {
        match &self.link {
            Tools::WebKit(link) => link.inspector.send(method, params, deadline).await,
            Tools::Chromium(link) => link.ask(method, params, deadline).await,
        }
    }

    /// Has the engine fetch `url` for the page.
    async fn load(&self, url: &Url, deadline: Deadline) -> Result<Vec<u8>, Error> {
        match &self.link {
            Tools::WebKit(link) => link.load(url, deadline).await,
            Tools::Chromium(link) => link.load(url, deadline).await,
        }
    }
}

/// Ends a recording when dropped, so that a call that fails or is cancelled leaves none behind.
struct Release<'a>(&'a Target);

impl Drop for Release<'_> {
    fn drop(&mut self) {
        match &self.0.link {
            Tools::WebKit(link) => link.release(),
            Tools::Chromium(link) => link.release(),
        }
    }
}

/// For what takes seconds with a large app, in which the I/O thread has other calls to serve.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| ErrorKind::Inspector { problem: error.to_string() }.into())
}

/// For the metric `elements`.
fn count_elements() -> Value {
    json!({ "expression": "document.getElementsByTagName('*').length" })
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
