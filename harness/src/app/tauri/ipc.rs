//! Tauri commands: calling them, and seeing the calls that the page makes.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::app::page::{self, Settled};
use crate::app::window::Window;
use crate::config::file::Engine;
use crate::context::action::Action;
use crate::engine::capability::Capability;
use crate::error::{EMBEDDED_IS_LATE, Error, ErrorKind, decode};
use crate::wait::Deadline;

/// The plugins that are part of Tauri, whose permissions begin with `core:`.
const CORE: [&str; 9] =
    ["app", "event", "image", "menu", "path", "resources", "tray", "webview", "window"];

/// A value or an error, as JSON text.
pub(in crate::app) type Answer = Result<String, String>;

/// A command that the app's page called. [`Window::ipc_calls`] gives them.
///
/// Raw bytes in an answer read as an array of numbers. A value of over 1 MiB is replaced by a string
/// that says so.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct IpcCall {
    /// Such as `greet` or `plugin:dialog|open`.
    pub command: String,
    /// As the page passed them.
    ///
    /// A call with a raw body has an object of its own headers, with the body as `text` if it is
    /// text, or else as `bytes`. So `plugin:fs|write_text_file` has `path` and `text`. Bytes that
    /// come with no headers are only an array of numbers.
    pub args: Value,
    /// The value or the error, once there is one.
    pub answer: Option<Result<Value, Value>>,
    /// Whether a mock took it, so that the backend never saw it.
    pub mocked: bool,
}

impl Window {
    /// Calls a Tauri command as the page would, and deserializes its answer. An error from the
    /// command fails the call; [`try_invoke`](Self::try_invoke) returns it instead.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let greeting: String = app.invoke("greet", json!({ "name": "Ada" })).await?;
    /// app.invoke::<()>("reset", ()).await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// | [`ErrorKind`](crate::ErrorKind) | When |
    /// |---|---|
    /// | `Rejected` | the command returned an error, which is kept as JSON |
    /// | `UnknownCommand` | the app has no such command or plugin |
    /// | `Forbidden` | no capability lets this window call it; the message names the permission |
    /// | `Misuse` | an argument is missing or has the wrong type, or the state is not managed |
    /// | `Decode` | the value does not have your type; the message shows it |
    ///
    /// Values pass through JavaScript, as the app's own do, so integers above 2⁵³ lose precision.
    /// Raw bytes are read as an array of numbers.
    #[track_caller]
    pub fn invoke<T: DeserializeOwned + Send + 'static>(
        &self,
        command: &str,
        args: impl Serialize,
    ) -> Action<T> {
        self.invoke_and(command, args, accept)
    }

    /// Calls a Tauri command, and deserializes its value as `T` or its error as `E`.
    ///
    /// A command that does not exist, is forbidden or gets the wrong arguments fails the call itself:
    /// a typing mistake never passes for the error that a test expects.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// #[derive(Debug, serde::Deserialize)]
    /// struct Refusal {
    ///     code: String,
    /// }
    ///
    /// # async fn example(app: App) -> Result {
    /// let answer = app.try_invoke::<Value, Refusal>("spawn_agent", json!({ "name": "" })).await?;
    /// assert_eq!(answer.unwrap_err().code, "empty_name");
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn try_invoke<T, E>(&self, command: &str, args: impl Serialize) -> Action<Result<T, E>>
    where
        T: DeserializeOwned + Send + 'static,
        E: DeserializeOwned + Send + 'static,
    {
        self.invoke_and(command, args, |answer| match answer {
            Ok(value) => decode(&value).map(Ok),
            Err(error) => decode(&error).map(Err),
        })
    }

    /// The commands that this window's own scripts have called so far, in order, from the first
    /// moment of its first page and through reloads. The test's own calls are not among them.
    ///
    /// Both of Tauri's transports are seen: `fetch`, and the `postMessage` that it falls back on
    /// when the content security policy lacks `ipc:`. The calls can still be read after the window
    /// has closed or the app has exited. Under Tauri's isolation pattern, the page encrypts a
    /// call's arguments before they can be listed.
    ///
    /// This fails once a window's calls exceed 64 MiB. If the inspector reached the window only
    /// after its page had started, it fails until the next reload.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Spawn").click().await?;
    /// let calls = app.ipc_calls().await?;
    /// let spawn = calls.iter().find(|call| call.command == "spawn_agent").unwrap();
    /// assert_eq!(spawn.args, json!({ "name": "Ada" }));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn ipc_calls(&self) -> Action<Vec<IpcCall>> {
        let window = self.clone();
        self.context.action("list the IPC calls", move |deadline| async move {
            window.page.require(Capability::TauriIpc)?;
            let monitor = window.monitor_up_to_date(deadline).await?;
            let record = monitor.record();
            if record.is_late {
                let problem =
                    "the page had started before it could be watched, so calls may be missing";
                let fix = match window.page.session.engine {
                    Engine::Embedded => EMBEDDED_IS_LATE,
                    _ => "`reload` the window, and its calls are seen from then on",
                };
                return Err(Error::unexpected(problem, fix));
            }
            record.calls.list()
        })
    }

    #[track_caller]
    fn invoke_and<T: Send + 'static>(
        &self,
        command: &str,
        args: impl Serialize,
        read: fn(Answer) -> Result<T, Error>,
    ) -> Action<T> {
        let (window, command, args) = (self.clone(), command.to_owned(), to_json(args));
        self.context.action(format!("invoke {command:?}"), move |deadline| async move {
            let args = args?;
            read(match window.mocked_answer(&command, &args, deadline).await? {
                Some(answer) => answer,
                None => window.ask_backend("invoke", &command, args, deadline).await?,
            })
        })
    }

    /// Through a page function that calls `command` past all mocks.
    pub(in crate::app) async fn ask_backend(
        &self,
        function: &str,
        command: &str,
        args: Value,
        deadline: Deadline,
    ) -> Result<Answer, Error> {
        self.page.require(Capability::TauriIpc)?;
        let input = json!({ "command": command, "args": args });
        match page::settle(&self.page, function, input, "undefined", deadline).await? {
            Settled::Fulfilled(json) => Ok(Ok(json)),
            Settled::Rejected { json, .. } => {
                let text = serde_json::from_str::<String>(&json).unwrap_or_default();
                refusal(command, text).map_or(Ok(Err(json)), |cause| Err(cause.into()))
            }
        }
    }
}

pub(super) fn to_json(value: impl Serialize) -> Result<Value, Error> {
    serde_json::to_value(value)
        .map_err(|error| Error::misuse(format_args!("what was passed is not JSON: {error}"), ""))
}

/// An answer that must be a value.
pub(in crate::app) fn accept<T: DeserializeOwned>(answer: Answer) -> Result<T, Error> {
    match answer {
        Ok(value) => decode(&value),
        Err(error) => Err(ErrorKind::Rejected { error: decode(&error)? }.into()),
    }
}

/// Tells Tauri's own refusals from a command's errors. They are only text, but name the command.
fn refusal(command: &str, answer: String) -> Option<ErrorKind> {
    let in_plugin = command.strip_prefix("plugin:").and_then(|rest| rest.split_once('|'));
    let (plugin, name) = in_plugin.unwrap_or(("", command));
    let (title, scope) = match plugin {
        "" => (name.to_owned(), String::new()),
        core if CORE.contains(&core) => (format!("{core}.{name}"), format!("core:{core}:")),
        other => (format!("{other}.{name}"), format!("{other}:")),
    };
    let unknown = [
        format!("Command {name} not found"),
        format!("plugin {plugin} not found"),
        format!("{title} not allowed. Command not found"),
        format!("{title} not allowed. Plugin not found"),
    ];
    let forbidden = [
        format!("{title} not allowed on "),
        format!("{title} not allowed. "),
        format!("{title} explicitly denied"),
        // All that a release build says.
        format!("Command {command} not allowed by ACL"),
    ];
    let is_about = |start: &str, word: &str| {
        answer.starts_with(start) && answer.contains(&format!("` {word} command `{name}`"))
    };
    let problem = format!("Tauri could not call the command: {answer}");
    if is_about("invalid args `", "for") || is_about("state not managed for field `", "on") {
        let fix = answer.contains("missing").then_some("Tauri wants the names in camelCase");
        Some(ErrorKind::Misuse { problem, fix: fix.unwrap_or_default().into() })
    } else if unknown.contains(&answer) {
        Some(ErrorKind::UnknownCommand { command: command.to_owned(), answer })
    } else if forbidden.iter().any(|start| answer.starts_with(start)) {
        let permission = format!("{scope}allow-{}", name.replace('_', "-"));
        Some(ErrorKind::Forbidden { permission, answer })
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusals_that_desk_cannot_show_name_their_permission_too() {
        let permission = |command, answer: &str| match refusal(command, answer.into()) {
            Some(ErrorKind::Forbidden { permission, .. }) => permission,
            other => format!("{other:?}"),
        };
        let release = "Command plugin:event|emit_to not allowed by ACL";
        assert_eq!(permission("plugin:event|emit_to", release), "core:event:allow-emit-to");
        let own = "save_all not allowed. Permissions associated with this command: allow-save-all";
        assert_eq!(permission("save_all", own), "allow-save-all");
        let denied = "fs.remove explicitly denied on origin local";
        assert_eq!(permission("plugin:fs|remove", denied), "fs:allow-remove");
        assert_eq!(permission("run", "Command git not found"), "None");
        assert_eq!(permission("rename", "rename not allowed: it is in use"), "None");
    }
}
