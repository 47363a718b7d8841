//! The operation `mock`.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::export;
use super::operation::Input;
use super::perform::Command;
use super::routes::parse;
use crate::app::tauri::handler::MockCall;
use crate::error::{Error, Result};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Mocking {
    /// The command's name
    #[cfg_attr(feature = "cli", arg(long))]
    pub(super) command: String,
    #[cfg_attr(feature = "cli", command(flatten))]
    pub input: Input,
    /// The answer to the next call, as JSON. Give it once for each; the last answers all later calls
    #[cfg_attr(feature = "cli", arg(long, value_name = "JSON", allow_hyphen_values = true))]
    then: Vec<String>,
    /// The value is an object: answer with its entry for the text in this argument, or with null
    #[cfg_attr(feature = "cli", arg(long, value_name = "ARGUMENT"))]
    by: Option<String>,
    /// The answer is a JSON string: send that as raw bytes
    #[cfg_attr(feature = "cli", arg(long, conflicts_with = "error"))]
    raw: bool,
    /// Reject the call with the answer
    #[cfg_attr(feature = "cli", arg(long))]
    error: bool,
    /// Answer after so many milliseconds
    #[cfg_attr(feature = "cli", arg(long, value_name = "MS"))]
    delay: Option<usize>,
    /// First send each `--message` over the Channel in this argument
    #[cfg_attr(feature = "cli", arg(long, value_name = "ARGUMENT", requires = "message"))]
    channel: Option<String>,
    /// A message for `--channel`, as JSON
    #[cfg_attr(feature = "cli", arg(long, requires = "channel", allow_hyphen_values = true))]
    message: Vec<String>,
    /// Let the calls reach the backend again
    #[cfg_attr(feature = "cli", arg(long, conflicts_with_all = [
        "value", "file", "then", "by", "raw", "error", "delay", "channel"
    ]))]
    remove: bool,
}

/// What is given to one of the three calls that set a mock.
pub(super) enum Answer {
    Value(Value),
    Error(Value),
    With(Box<Closure>),
}

type Closure = dyn FnMut(&MockCall) -> Result<Value, Value> + Send;

impl Mocking {
    /// The answer, and the call that sets it as a test writes that.
    pub(super) fn call(&self) -> Result<(Answer, String), Error> {
        let (name, first) = (export::text(&self.command), self.input.given().unwrap_or("null"));
        let is_fixed = self.then.is_empty()
            && !self.raw
            && (&self.by, self.delay, &self.channel) == (&None, None, &None);
        if is_fixed {
            let value = parse(first)?;
            let arguments = format!("({name}, {})", export::json(&value));
            return Ok(match self.error {
                true => (Answer::Error(value), format!(".mock_invoke_error{arguments}")),
                false => (Answer::Value(value), format!(".mock_invoke{arguments}")),
            });
        }
        let answers = [first].into_iter().chain(self.then.iter().map(String::as_str)).map(parse);
        let answers: Vec<_> = answers.collect::<Result<_, _>>()?;
        let messages: Vec<_> = self.message.iter().map(|it| parse(it)).collect::<Result<_, _>>()?;
        self.check(&answers)?;
        let source = format!(".mock_invoke_with({name}, {})", self.source(&answers, &messages));

        let (it, mut turns) = (self.clone(), 0..answers.len());
        let closure = move |call: &MockCall| {
            it.delay.into_iter().for_each(|ms| call.delay(Duration::from_millis(ms as u64)));
            if let Some(channel) = &it.channel {
                messages.iter().for_each(|message| call.channel(channel).send(message));
            }
            let mut answer = &answers[turns.next().unwrap_or(answers.len() - 1)];
            if let Some(by) = &it.by {
                answer = &answer[call.args[by].as_str().unwrap_or_default()];
            }
            match (it.raw, it.error) {
                (true, _) => Ok(call.bytes(answer.as_str().unwrap_or_default())),
                (_, true) => Err(answer.clone()),
                _ => Ok(answer.clone()),
            }
        };
        Ok((Answer::With(Box::new(closure)), source))
    }

    fn check(&self, answers: &[Value]) -> Result<(), Error> {
        for answer in answers {
            let given = match (&self.by, answer) {
                (None, _) => vec![answer],
                (Some(_), Value::Object(entries)) => entries.values().collect(),
                _ => return Err(Error::misuse("with `--by`, the value must be a JSON object", "")),
            };
            if self.raw && !given.iter().all(|it| it.is_string()) {
                return Err(Error::misuse("with `--raw`, the answer must be a JSON string", ""));
            }
        }
        Ok(())
    }

    /// The closure of [`Self::call`], with only what is needed.
    fn source(&self, answers: &[Value], messages: &[Value]) -> String {
        let list = |all: &[Value]| Vec::from_iter(all.iter().map(export::json)).join(", ");
        let mut before = format!("let answers = [{}]; ", list(answers));
        let (mut steps, mut answer) = (String::new(), String::from("answers[0]"));
        if let Some(millis) = self.delay {
            steps += &format!("call.delay({}); ", export::millis(millis));
        }
        if let Some(channel) = &self.channel {
            before += &format!("let messages = [{}]; ", list(messages));
            let channel = export::text(channel);
            steps += &format!("messages.iter().for_each(|it| call.channel({channel}).send(it)); ");
        }
        if let last @ 1.. = answers.len() - 1 {
            before += &format!("let mut turns = 0..{last}; ");
            answer = format!("answers[turns.next().unwrap_or({last})]");
        }
        if let Some(by) = &self.by {
            answer += &format!("[call.args[{}].as_str().unwrap_or_default()]", export::text(by));
        }
        steps += &match (self.raw, self.error) {
            (true, _) => format!("Ok(call.bytes({answer}.as_str().unwrap_or_default()))"),
            (_, true) => format!("Err({answer}.clone())"),
            _ => format!("Ok({answer}.clone())"),
        };
        let call = if steps.contains("call.") { "call" } else { "_" };
        format!("{{ {before}move |{call}| {{ {steps} }} }}")
    }
}

impl Command<'_> {
    pub(super) async fn mock(&self, wanted: &Mocking) -> Result<Value> {
        let (window, command) = (self.window().await?, &wanted.command);
        let (action, source) = if wanted.remove {
            (window.unmock_invoke(command), format!(".unmock_invoke({})", export::text(command)))
        } else {
            match wanted.call()? {
                (Answer::Value(value), source) => (window.mock_invoke(command, value), source),
                (Answer::Error(it), source) => (window.mock_invoke_error(command, it), source),
                (Answer::With(it), source) => (window.mock_invoke_with(command, it), source),
            }
        };
        self.run(action).await?;
        self.record(&source)?;
        Ok(json!({}))
    }
}
