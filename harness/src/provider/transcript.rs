//! A provider's own record of what it was asked, and what it wrote.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::config::provider::{Format, Pick};
use crate::error::{Error, IoContext, Result};

/// Of all the files together. They hold only what one test has said.
const LARGEST: u64 = 64 << 20;

/// Reads a provider's own transcript or output, for [`Turn::reply_from`](crate::Turn::reply_from).
/// A closure is one too.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// use native_e2e::{Role, Said};
///
/// # async fn example(t: &Test, turn: native_e2e::Turn) -> Result {
/// let log = t.home().file(".acme/chat.log");
/// let entry = |line: &str| match line.split_once(": ")? {
///     ("user", text) => Some(Said::new(Role::Request, "chat", text).cwd("/work")),
///     ("system", _) => None,
///     (model, text) => Some(Said::new(Role::Reply, "chat", text).model(model)),
/// };
/// turn.reply_from(move || Ok(log.text()?.lines().filter_map(entry).collect())).await?;
/// # Ok(()) }
/// ```
pub trait Transcript: Send + 'static {
    /// All that has been said so far, each session's entries in their order. Leave out whatever
    /// the model did not write and was not asked: echoes, receipts and tools' output.
    ///
    /// It is called again and again, and may block. An error counts as "not yet".
    fn read(&mut self) -> Result<Vec<Said>>;
}

impl<F: FnMut() -> Result<Vec<Said>> + Send + 'static> Transcript for F {
    fn read(&mut self) -> Result<Vec<Said>> {
        self()
    }
}

/// What an entry of a [`Transcript`] is.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// What the provider was asked.
    Request,
    /// Text that its model wrote.
    Reply,
    /// Its word that it could not answer.
    Error,
}

/// One entry of a [`Transcript`]. It also deserializes, for example from a row with the columns
/// `role`, `session`, `text`, `model` and `cwd`.
#[derive(Clone, Debug, Deserialize)]
pub struct Said {
    pub(super) role: Role,
    pub(super) session: String,
    pub(super) text: String,
    pub(super) model: Option<String>,
    pub(super) cwd: Option<PathBuf>,
}

impl Said {
    /// `session` is the provider's own name for the conversation.
    pub fn new(role: Role, session: impl Into<String>, text: impl Into<String>) -> Self {
        Self { role, session: session.into(), text: text.into(), model: None, cwd: None }
    }

    /// Names the model that wrote it. A reply with none proves nothing.
    pub fn model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// Names the provider's working directory.
    pub fn cwd(self, cwd: impl Into<PathBuf>) -> Self {
        Self { cwd: Some(cwd.into()), ..self }
    }
}

/// The transcripts that `[provider.NAME.transcript]` describes.
pub(super) struct JsonLines {
    pub provider: String,
    pub format: Option<Format>,
    pub home: PathBuf,
}

impl Transcript for JsonLines {
    fn read(&mut self) -> Result<Vec<Said>> {
        let format = self.format.as_ref().ok_or_else(|| {
            let fix = format!("add [provider.{}.transcript], or use `reply_from`", self.provider);
            Error::misuse("nothing says where this provider's transcript is", fix)
        })?;
        let home = self.home.canonicalize().could_not("find", &self.home)?;
        // On Windows, escaping would spoil the `?` that the canonical form starts with.
        let plain = dunce::simplified(&home).to_string_lossy();
        let pattern = PathBuf::from(glob::Pattern::escape(&plain));
        let (mut said, mut size) = (Vec::new(), 0);
        for path in glob::glob(&pattern.join(&format.files.0).to_string_lossy())?.flatten() {
            if !path.canonicalize().could_not("find", &path)?.starts_with(&home) {
                let problem = format!("{} leads out of the test's home", path.display());
                Err(Error::misuse(
                    problem,
                    "a login is never read: link its files, not its folder",
                ))?;
            }
            let Some(found) = path.metadata().ok().filter(|found| found.is_file()) else {
                continue;
            };
            size += found.len();
            if size > LARGEST {
                Err(Error::misuse("the transcripts are over 64 MiB", "narrow `files`"))?;
            }
            let bytes = std::fs::read(&path).could_not("read", &path)?;
            said.extend(parse(format, &String::from_utf8_lossy(&bytes)));
        }
        Ok(said)
    }
}

/// A line that is no JSON may be one that is still being written.
fn parse(format: &Format, text: &str) -> Vec<Said> {
    let (mut session, mut model, mut cwd, mut said) = (None, None, None, Vec::new());
    for line in text.trim_start_matches('\u{feff}').lines().flat_map(serde_json::from_str::<Value>)
    {
        // Each holds for the rest of its file.
        session = pick(&format.session, &line).or(session);
        model = pick(&format.model, &line).or(model);
        cwd = format.cwd.as_ref().and_then(|cwd| pick(cwd, &line)).or(cwd);
        // An error is often dressed as a reply.
        let roles = [
            (Role::Error, format.error.as_ref()),
            (Role::Request, Some(&format.request)),
            (Role::Reply, Some(&format.reply)),
        ];
        let found = roles.into_iter().find_map(|(role, how)| Some((role, pick(how?, &line)?)));
        said.extend(found.map(|(role, text)| Said {
            role,
            session: session.clone().unwrap_or_default(),
            text,
            model: model.clone(),
            cwd: cwd.clone().map(PathBuf::from),
        }));
    }
    said
}

fn pick(Pick { when, at }: &Pick, line: &Value) -> Option<String> {
    let applies = when.iter().all(|(pointer, wanted)| values(line, &pointer.0).contains(&wanted));
    let found = at.iter().filter(|_| applies).flat_map(|pointer| values(line, &pointer.0));
    let texts: Vec<_> = found.filter_map(Value::as_str).collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}

fn values<'a>(value: &'a Value, pointer: &str) -> Vec<&'a Value> {
    let Some((list, rest)) = pointer.split_once("/*") else {
        return Vec::from_iter(value.pointer(pointer));
    };
    let items = value.pointer(list).and_then(Value::as_array).into_iter().flatten();
    items.flat_map(|item| values(item, rest)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::file::File;

    /// By the configuration that the manual gives.
    fn read(provider: &str, lines: &str) -> Vec<String> {
        let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/guide/providers.md");
        let manual = std::fs::read_to_string(manual).unwrap();
        let examples = manual.split("```toml\n").skip(1).flat_map(|rest| rest.split("```").next());
        let files: Vec<File> = examples.map(|example| toml::from_str(example).unwrap()).collect();
        let format = files.iter().find_map(|file| file.provider.get(provider)?.transcript.clone());
        let show = |Said { role, session, text, model, cwd }| {
            format!("{role:?} {session} {} {:?} {text}", model.unwrap_or_default(), cwd.unwrap())
        };
        parse(&format.unwrap(), lines).into_iter().map(show).collect()
    }

    #[test]
    fn the_manual_s_claude_code_table_leaves_out_receipts_tools_and_thoughts() {
        let lines = r#"{"type":"queue-operation","sessionId":"s","content":"hi"}
{"type":"user","sessionId":"s","cwd":"/w","message":{"role":"user","content":"hi"}}
{"type":"assistant","message":{"model":"m","content":[{"type":"thinking","thinking":"hm"}]}}
{"type":"user","message":{"content":[{"type":"tool_result","content":[{"text":"hi"}]}]}}
{"type":"assistant","message":{"model":"m","content":[{"text":"one"},{"text":"two"}]}}
{"type":"assistant","isApiErrorMessage":true,"message":{"model":"no","content":[{"text":"529"}]}}
{"type":"assistant","message":{"content":[{"text":"half writ"#;
        let expected =
            [r#"Request s  "/w" hi"#, "Reply s m \"/w\" one\ntwo", r#"Error s no "/w" 529"#];
        assert_eq!(read("claude", lines), expected);
    }

    #[test]
    fn the_manual_s_codex_table_carries_session_and_model_on_through_a_bom_and_crlf() {
        let lines = r#"{"type":"session_meta","payload":{"id":"s","cwd":"/w"}}
{"type":"response_item","payload":{"id":"x","role":"user","content":[{"text":"hi"}]}}
{"type":"event_msg","payload":{"type":"user_message","message":"hi"}}
{"type":"turn_context","payload":{"cwd":"/w","model":"m"}}
{"type":"response_item","payload":{"role":"assistant","content":[{"text":"hello"}]}}"#;
        let saved = format!("\u{feff}{}", lines.replace('\n', "\r\n"));
        assert_eq!(read("codex", &saved), [r#"Request s  "/w" hi"#, r#"Reply s m "/w" hello"#]);
    }
}
