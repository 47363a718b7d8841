//! Recordings of a terminal's output, in the JSON layout of the wterm project's replay fixtures.

mod expected;
mod read;
pub(super) mod replay;
pub(crate) mod script;
pub(super) mod tape;
#[cfg(test)]
mod tests;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use self::expected::Expected;
use super::screen::Size;
use crate::secrets::Secrets;

const VERSION: u64 = 1;

/// Of a file, in bytes.
const LARGEST: usize = 8 << 20;

/// Of resizes and checkpoints together. Each costs as much as the grid is large.
const MOST_STOPS: usize = 1000;

#[derive(Debug)]
pub(crate) struct Recording {
    id: String,
    source: Source,
    size: Size,
    /// With their times, in milliseconds.
    events: Vec<(f64, Event)>,
}

#[derive(Debug, Deserialize, Serialize)]
struct Source {
    kind: Kind,
    #[serde(flatten)]
    provenance: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Pty,
    Protocol,
}

#[derive(Debug)]
enum Event {
    Output(Vec<u8>),
    Input(String),
    Resize(Size),
    Checkpoint(String, Box<Expected>),
}

impl Recording {
    /// Byte for byte, so that the screen keeps its layout.
    fn mask(&mut self, secrets: &Secrets) {
        let mut output = Vec::new();
        for (_, event) in &mut self.events {
            match event {
                Event::Output(bytes) => output.extend_from_slice(bytes),
                Event::Input(text) => *text = secrets.hidden_in_code(std::mem::take(text)),
                _ => {}
            }
        }
        // As one, since a read can end inside a secret.
        secrets.mask(&mut output);
        let mut rest = &output[..];
        for (_, event) in &mut self.events {
            if let Event::Output(bytes) = event {
                let (own, later) = rest.split_at(bytes.len());
                (*bytes, rest) = (own.to_vec(), later);
            }
        }
        self.source.provenance.values_mut().for_each(|value| secrets.hide_in_json(value));
    }

    /// Small pieces show a parser that loses its place between writes.
    fn chunk(&self) -> usize {
        match self.source.kind {
            Kind::Pty => 7,
            Kind::Protocol => 1,
        }
    }

    /// One event a line, so that a change can be reviewed.
    fn to_json(&self) -> String {
        let line = |(at, event): &(f64, Event)| {
            let (kind, fields) = match event {
                Event::Output(bytes) => {
                    ("output", json!({ "data": BASE64_STANDARD.encode(bytes) }))
                }
                Event::Input(text) => ("input", json!({ "data": text })),
                Event::Resize(Size { cols, rows }) => {
                    ("resize", json!({ "cols": cols, "rows": rows }))
                }
                Event::Checkpoint(name, expected) => {
                    ("checkpoint", json!({ "name": name, "expected": expected.authored }))
                }
            };
            format!(r#"    {{"atMs":{at},"type":"{kind}",{}"#, &fields.to_string()[1..])
        };
        let events = self.events.iter().map(line).collect::<Vec<_>>().join(",\n");
        let (id, source, Size { cols, rows }) = (json!(self.id), json!(self.source), self.size);
        format!(
            "{{\n  \"schemaVersion\": {VERSION},\n  \"id\": {id},\n  \"source\": {source},\n  \
             \"cols\": {cols},\n  \"rows\": {rows},\n  \"events\": [\n{events}\n  ]\n}}\n"
        )
    }
}
