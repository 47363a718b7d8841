//! `native-e2e mcp`. Each `verify` command is a tool, and a call is read by that command's own
//! parser, so the two cannot drift apart.

use std::any::TypeId;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use base64::prelude::*;
use clap::{Arg, ArgAction, Command, FromArgMatches, Subcommand};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};

use super::verify::start::Tie;
use super::verify::{Verb, wrong_arguments};
use crate::error::{IoContext, Result};
use crate::verify::failure::{answer, failure};
use crate::verify::words::{parameters, words};

const INSTRUCTIONS: &str = "Checks a desktop app in an isolated instance. Call `start`, and give \
    its `session` to every other tool. Read the page with `snapshot`, act on its refs, confirm \
    with `wait-for` and `console`, and then `stop`. Answer an alert or a native dialog with \
    `dialog`. The app is a frozen copy: after a change to its code, start a new session.";

/// Offer the verify commands as tools over the Model Context Protocol, on standard input and output
///
/// A tool's arguments are its command's options, and `args` is what follows `--`. A screenshot
/// comes back as an image. The sessions that this server has started end when it does.
#[derive(clap::Args)]
pub(super) struct Args {}

impl Args {
    pub(super) fn run(self, dir: &Path) -> Result<ExitCode> {
        let ties = Arc::<Mutex<Vec<Tie>>>::default();
        let server = Server { dir: dir.to_owned(), ties: ties.clone() };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let served = runtime.block_on(async {
            match server.serve(rmcp::transport::stdio()).await {
                Err(error) if client_has_gone(&error) => {}
                running => drop(running?.waiting().await?),
            }
            Ok(ExitCode::SUCCESS)
        });
        // A start that is still building ends with this process.
        runtime.shutdown_background();
        let ties = std::mem::take(&mut *ties.lock().unwrap());
        let daemons: Vec<_> = ties.into_iter().map(Tie::cut).collect();
        for mut daemon in daemons {
            daemon.wait()?;
        }
        served
    }
}

fn client_has_gone(error: &ServerInitializeError) -> bool {
    let ServerInitializeError::TransportError { error, .. } = error else { return false };
    error.error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe)
}

struct Server {
    dir: PathBuf,
    ties: Arc<Mutex<Vec<Tie>>>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("native-e2e", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(commands().get_subcommands().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (commands, name) = (commands(), &*request.name);
        let unknown = || ErrorData::invalid_params(format!("there is no tool {name:?}"), None);
        let command = commands.find_subcommand(name).ok_or_else(unknown)?;
        let words = words(command, request.arguments.unwrap_or_default());
        let parsed = words.map_err(|problem| failure("usage", problem)).and_then(|words| {
            let verb =
                commands.try_get_matches_from(words).and_then(|it| Verb::from_arg_matches(&it));
            verb.map_err(|error| wrong_arguments(&error))
        });
        let answer = match parsed {
            Ok(verb) => tokio::select! {
                answer = self.answer(verb) => answer,
                () = context.ct.cancelled() => failure("failed", "it was cancelled"),
            },
            Err(refusal) => refusal,
        };
        Ok(result(answer).into())
    }
}

impl Server {
    async fn answer(&self, verb: Verb) -> Value {
        let Verb::Start(args) = verb else { return verb.answer(&self.dir).await };
        let dir = self.dir.clone();
        let started = async {
            let (answer, tie) =
                tokio::task::spawn_blocking(move || args.start(&dir, true)).await??;
            let mut ties = self.ties.lock().unwrap();
            ties.retain_mut(Tie::holds);
            ties.push(tie);
            Ok(answer)
        };
        answer(started.await)
    }
}

fn commands() -> Command {
    Verb::augment_subcommands(Command::new("verify").no_binary_name(true))
}

fn tool(command: &Command) -> Tool {
    let name = |arg: &Arg| arg.get_id().to_string();
    let properties: JsonObject = parameters(command).map(|arg| (name(arg), schema(arg))).collect();
    let required: Vec<_> =
        parameters(command).filter(|it| it.is_required_set()).map(name).collect();
    let input = JsonObject::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), properties.into()),
        ("required".into(), required.into()),
        ("additionalProperties".into(), false.into()),
    ]);
    let about = command.get_about().map(ToString::to_string).unwrap_or_default();
    Tool::new(command.get_name().to_owned(), about, input)
}

fn schema(arg: &Arg) -> Value {
    let choices: Vec<_> = arg.get_possible_values().iter().map(|it| json!(it.get_name())).collect();
    let is_number = arg.get_value_parser().type_id() == TypeId::of::<usize>();
    let mut schema = match arg.get_action() {
        ArgAction::SetTrue => json!({ "type": "boolean" }),
        ArgAction::Append => json!({ "type": "array", "items": { "type": "string" } }),
        _ if is_number => json!({ "type": "integer", "minimum": 0 }),
        _ if !choices.is_empty() => json!({ "type": "string", "enum": choices }),
        _ => json!({ "type": "string" }),
    };
    let help = arg.get_help().map(ToString::to_string).unwrap_or_default();
    let default =
        arg.get_default_values().first().map(|it| format!(" [default: {}]", it.display()));
    schema["description"] = (help + &default.unwrap_or_default()).into();
    schema
}

fn result(said: Value) -> CallToolResult {
    let mut content = vec![ContentBlock::text(format!("{said:#}"))];
    if let Some(path) = said["screenshot"].as_str() {
        match std::fs::read(path).could_not("read", path) {
            Ok(png) => content.push(ContentBlock::image(BASE64_STANDARD.encode(png), "image/png")),
            Err(error) => return result(answer(Err(error.into()))),
        }
    }
    if said["ok"] == true {
        CallToolResult::success(content)
    } else {
        CallToolResult::error(content)
    }
}
