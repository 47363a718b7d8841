//! From a place in a script that ran to the place in its source.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use url::Url;

use super::decoded::Decoded;
use super::profile::Frame;
use super::report::Place;
use crate::error::excerpt;

/// A line and a column, from 0.
pub(super) type Position = (u32, u32);

/// A script that names a source map.
#[derive(Clone)]
pub(super) struct Script {
    pub id: String,
    pub url: String,
    pub map_url: Arc<str>,
    /// A script in an HTML file starts somewhere inside it.
    start: Position,
    end: Position,
}

/// By address and start, so that a reload replaces what it loads again.
#[derive(Clone, Default)]
pub(super) struct Scripts(BTreeMap<(String, Position), Script>);

impl Scripts {
    /// Takes the parameters of `Debugger.scriptParsed`.
    pub(super) fn add(&mut self, parsed: &Value) {
        let text = |name: &str| parsed[name].as_str().filter(|text| !text.is_empty());
        let number = |name: &str| parsed[name].as_u64().unwrap_or(0) as u32;
        if let (Some(id), Some(url), Some(map_url)) =
            (text("scriptId"), text("url").or(text("sourceURL")), text("sourceMapURL"))
        {
            let start = (number("startLine"), number("startColumn"));
            let end = (number("endLine"), number("endColumn"));
            let script =
                Script { id: id.into(), url: url.into(), map_url: map_url.into(), start, end };
            self.0.insert((url.into(), start), script);
        }
    }

    pub(super) fn around(&self, frame: &Frame) -> Option<&Script> {
        let (_, script) = self.0.range(..=(frame.url.clone(), position(frame))).next_back()?;
        (script.url == frame.url && position(frame) <= script.end).then_some(script)
    }
}

fn position(frame: &Frame) -> Position {
    (frame.line_number.max(0) as u32, frame.column_number.max(0) as u32)
}

impl Script {
    pub(super) fn map_address(&self) -> Result<Url, url::ParseError> {
        Url::options().base_url(Url::parse(&self.url).ok().as_ref()).parse(&self.map_url)
    }

    pub(super) fn has_inline_map(&self) -> bool {
        self.map_url.starts_with("data:")
    }
}

/// What could be had for one script.
pub(super) struct Loaded {
    map: Result<Vec<u8>, String>,
    /// The script itself, in which its functions' names are found.
    text: String,
    decoded: OnceCell<Result<Decoded, String>>,
    /// In UTF-16, which is what columns count.
    lines: OnceCell<Vec<Vec<u16>>>,
}

impl Loaded {
    pub(super) fn new(map: Result<Vec<u8>, String>, text: String) -> Self {
        Self { map, text, decoded: OnceCell::new(), lines: OnceCell::new() }
    }

    fn decoded(&self) -> Result<&Decoded, &String> {
        self.decoded.get_or_init(|| Decoded::read(self.map.as_ref()?)).as_ref()
    }

    /// An engine places a function at its parameters, and a map has the name where the name stands.
    fn name_before(&self, (line, column): Position, name: &str) -> Option<&str> {
        const LONGEST_GAP: usize = " = async function* ".len();
        let split = || self.text.lines().map(|line| line.encode_utf16().collect()).collect();
        let before = self.lines.get_or_init(split).get(line as usize)?.get(..column as usize)?;
        let reach = before.len().saturating_sub(name.encode_utf16().count() + LONGEST_GAP);
        let before = String::from_utf16_lossy(&before[reach..]);
        let lead =
            ["*", "function", "async", "=", ":"].iter().fold(before.trim_end(), |rest, word| {
                rest.strip_suffix(word).map_or(rest, str::trim_end)
            });
        let is_in_a_name = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
        let lead = lead.strip_suffix(name).filter(|lead| !lead.ends_with(is_in_a_name))?;
        self.decoded().ok()?.name_at((line, (reach + lead.encode_utf16().count()) as u32))
    }
}

pub(super) struct Maps {
    pub scripts: Scripts,
    /// By [`Script::id`].
    pub loaded: BTreeMap<String, Loaded>,
}

impl Maps {
    fn find(&self, frame: &Frame) -> Option<(&Script, &Loaded, Position)> {
        let script = self.scripts.around(frame)?;
        let ((line, column), (first_line, indent)) = (position(frame), script.start);
        let inside = (line - first_line, if line == first_line { column - indent } else { column });
        Some((script, self.loaded.get(&script.id)?, inside))
    }

    pub(super) fn place(&self, frame: &Frame) -> Option<Place> {
        let at = |file, (line, column): Position| Place {
            file,
            line: line + 1,
            column: column + 1,
            generated: None,
            map_error: None,
        };
        let ran = frame.is_in_a_file().then(|| at(excerpt(&frame.url), position(frame)))?;
        let Some((script, loaded, inside)) = self.find(frame) else { return Some(ran) };
        let found = loaded.decoded().map_err(String::clone).and_then(|map| {
            map.source_at(inside).ok_or_else(|| "the map has no source for this place".into())
        });
        Some(match found {
            Ok((source, position)) => {
                Place { generated: Some(ran.to_string()), ..at(file(script, source), position) }
            }
            Err(why) => Place { map_error: Some(why), ..ran },
        })
    }

    /// The name of the function that starts at `frame`.
    pub(super) fn name(&self, frame: &Frame) -> String {
        let name = frame.function_name.as_str();
        if name.is_empty() {
            return "(anonymous)".into();
        }
        let found = self.find(frame).and_then(|(_, loaded, at)| loaded.name_before(at, name));
        found.unwrap_or(name).into()
    }

    /// One line for each map that is of no use at all.
    pub(super) fn failures(&self) -> impl Iterator<Item = String> {
        self.scripts.0.values().filter_map(|script| {
            let why = self.loaded.get(&script.id)?.decoded().err()?;
            Some(format!("{} is not mapped: {why}", excerpt(&script.url)))
        })
    }
}

/// A source's path from the root of the site or of the disk, or else its whole address.
fn file(script: &Script, source: &str) -> String {
    let base = if script.has_inline_map() { Url::parse(&script.url) } else { script.map_address() };
    let Ok((Ok(url), base)) = base.map(|base| (base.join(source), base)) else {
        return source.into();
    };
    let path = percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy();
    match url.scheme() {
        "file" => path.into(),
        scheme if (scheme, url.authority()) == (base.scheme(), base.authority()) => {
            path.trim_start_matches('/').into()
        }
        _ => source.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const TEXT: &str = "'😀';var a=async function(b){}";
    /// Column 0 is `é b.ts:1:1`, and column 9 is `é b.ts:3:5`, named `load`.
    const MAP: &str =
        r#"{"version":3,"sources":["../é b.ts"],"names":["load"],"mappings":"AAAA,SAEIA"}"#;

    fn maps(map: &str) -> Maps {
        let mut scripts = Scripts::default();
        scripts.add(&json!({
            "scriptId": "7", "url": "app://host/ui/index.html", "sourceMapURL": "maps/a.map",
            "startLine": 4, "startColumn": 100, "endLine": 6, "endColumn": 0,
        }));
        Maps { scripts, loaded: [("7".into(), Loaded::new(Ok(map.into()), TEXT.into()))].into() }
    }

    fn frame(line_number: i64, column_number: i64) -> Frame {
        let url = "app://host/ui/index.html".into();
        Frame { url, line_number, column_number, ..Frame::of_engine("a") }
    }

    #[test]
    fn a_script_inside_a_page_is_mapped_from_its_own_start() {
        let maps = maps(&format!("\u{FEFF}{MAP}\r\n"));
        let place = maps.place(&frame(4, 125)).unwrap();
        assert_eq!((place.to_string(), place.column), ("ui/é b.ts:3".into(), 5));
        assert_eq!(place.generated.unwrap(), "app://host/ui/index.html:5:126");
        assert_eq!(maps.name(&frame(4, 125)), "load");
        assert_eq!(maps.name(&frame(4, 126)), "a");
        for outside in [frame(4, 99), frame(7, 0)] {
            let place = maps.place(&outside).unwrap();
            assert_eq!((place.generated, place.map_error), (None, None));
        }
    }

    #[test]
    fn a_place_that_is_not_mapped_is_kept_with_the_reason() {
        for (map, line, why) in
            [(MAP, 5, "no source for this place"), ("<html>", 4, "not a source map")]
        {
            let place = maps(map).place(&frame(line, 125)).unwrap();
            assert_eq!(place.to_string(), format!("app://host/ui/index.html:{}:126", line + 1));
            assert!(place.map_error.unwrap().contains(why));
        }
    }
}
