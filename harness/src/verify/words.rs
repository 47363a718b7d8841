//! A JSON object of a command's options, as the command line that says the same.

use clap::{Arg, ArgAction, Command};
use serde_json::{Map, Value};

/// Not `--file`: a call can hold any value, and our standard input is the protocol's.
pub(crate) fn parameters(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|arg| arg.get_id() != "file")
}

/// Each value is joined to its option, so none is read as another.
pub(crate) fn words(
    command: &Command,
    arguments: Map<String, Value>,
) -> Result<Vec<String>, String> {
    let (mut words, mut last) = (vec![command.get_name().to_owned()], Vec::new());
    for (name, value) in arguments.into_iter().filter(|(_, value)| !value.is_null()) {
        let Some(arg) = parameters(command).find(|arg| arg.get_id() == &name) else {
            return Err(format!("`{}` takes no {name:?}", command.get_name()));
        };
        let values = match (arg.get_action(), value) {
            (ArgAction::SetTrue, Value::Bool(set)) => {
                words.extend(arg.get_long().filter(|_| set).map(|long| format!("--{long}")));
                continue;
            }
            (ArgAction::Append, Value::Array(values)) => values,
            (_, value) => vec![value],
        };
        let texts =
            values.iter().map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
        match arg.get_long() {
            Some(long) => words.extend(texts.map(|text| format!("--{long}={text}"))),
            None => last.extend(texts),
        }
    }
    words.extend((!last.is_empty()).then(|| "--".into()).into_iter().chain(last));
    Ok(words)
}
