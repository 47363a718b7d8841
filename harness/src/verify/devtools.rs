//! The operations `devtools`, `performance-start` and `performance-stop`.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::failure::OWN_FIELDS;
use super::operation;
use crate::app::devtools::DevTools;
use crate::devtools::files::write_private;
use crate::error::{Error, Result};
use crate::secrets::Secrets;
use crate::wait::Deadline;

const EVENTS_AT_ONCE: usize = 100;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case", deny_unknown_fields)]
enum Ask {
    Targets {},
    Command {
        target: Option<String>,
        method: String,
        #[serde(default)]
        params: Value,
        #[serde(rename = "sessionId")]
        session: Option<String>,
    },
    Events {
        target: Option<String>,
        #[serde(default)]
        after: u64,
        limit: Option<usize>,
    },
    WaitEvent {
        target: Option<String>,
        method: String,
        #[serde(default)]
        after: u64,
    },
    Detach {
        target: Option<String>,
    },
}

pub(super) fn aim(tools: DevTools, target: Option<&str>) -> DevTools {
    target.map_or(tools.clone(), |target| tools.target(target))
}

pub(super) async fn ask(
    tools: DevTools,
    it: &operation::Devtools,
    secrets: &Secrets,
    deadline: Deadline,
) -> Result<Value> {
    let ask = serde_json::from_str(it.input.required()?).map_err(|error| {
        let fix = r#"write {"action": "command", "method": "DOM.getDocument", "params": {}}"#;
        Error::misuse(format_args!("the value is no DevTools request: {error}"), fix)
    })?;
    let (at, time) =
        (|target: Option<String>| aim(tools.clone(), target.as_deref()), deadline.remaining());
    let mut answer = match ask {
        Ask::Targets {} => json!({ "targets": tools.targets().timeout(time).await? }),
        Ask::Command { target, method, params, session } => {
            let tools = at(target);
            let tools = session.map_or(tools.clone(), |session| tools.session(&session));
            json!({ "result": tools.command(&method, params).timeout(time).await? })
        }
        Ask::Events { target, after, limit } => {
            json!(at(target).events(after, limit.unwrap_or(EVENTS_AT_ONCE)).timeout(time).await?)
        }
        Ask::WaitEvent { target, method, after } => {
            json!({ "event": at(target).wait_event(&method, after).timeout(time).await? })
        }
        Ask::Detach { target } => at(target).detach().timeout(time).await.map(|()| json!({}))?,
    };
    secrets.take_headers(&mut answer);
    secrets.hide_in_fields(&mut answer, OWN_FIELDS);
    if let (Some(path), Some(fields)) = (&it.output, answer.as_object_mut()) {
        write_private(path, &format_args!("{:#}", json!(fields)))?;
        // The cursor, with which the caller goes on.
        fields.retain(|_, value| value.is_number());
        fields.insert("output".into(), path.display().to_string().into());
    }
    Ok(answer)
}

pub(super) async fn stop(tools: DevTools, output: PathBuf, deadline: Deadline) -> Result<Value> {
    let report = tools.performance_stop(output).timeout(deadline.remaining()).await?;
    let mut answer = json!(report.files);
    answer["summary"] = report.to_string().lines().collect();
    Ok(answer)
}
