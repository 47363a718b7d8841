//! What a checkpoint expects, and comparing that with a screen.

use std::collections::BTreeMap;
use std::fmt::Debug;

use serde::Deserialize;
use serde_json::Value;

use crate::terminal::screen::{Cell, Drawn, Screen, Style};

/// `history` is so many of the scrollback's last rows.
const HISTORY: usize = 100;

/// The one bit of `flags` that not every terminal keeps.
const BLINK: u8 = 16;

type Rows = BTreeMap<usize, String>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(in crate::terminal) struct Expected {
    rows: Rows,
    rendered_rows: Option<Rows>,
    cols: Option<usize>,
    height: Option<usize>,
    cursor: Cursor,
    modes: Modes,
    cells: Vec<Place>,
    scrollback_count: Option<usize>,
    history: Option<Vec<String>>,
    styles: Vec<Styled>,
    responses: Option<Vec<String>>,
    /// As its author wrote it.
    #[serde(skip)]
    pub authored: Value,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Cursor {
    row: Option<usize>,
    col: Option<usize>,
    visible: Option<bool>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Modes {
    alternate_screen: Option<bool>,
    bracketed_paste: Option<bool>,
    cursor_keys_app: Option<bool>,
    synchronized_output: Option<bool>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Place {
    row: usize,
    col: usize,
    value: Content,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Content {
    char: Option<u32>,
    width: Option<u8>,
    flags: Option<u8>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Styled {
    row: usize,
    text: String,
    color: Option<String>,
    font_weight: Option<String>,
}

#[derive(Default)]
pub(in crate::terminal) struct Comparison {
    /// How many expectations were compared.
    pub checked: usize,
    pub differences: Vec<String>,
    /// The keys that this kind of terminal cannot answer for.
    pub unchecked: Vec<&'static str>,
}

impl Comparison {
    fn same<T: Debug + PartialEq>(&mut self, what: &str, expected: Option<T>, found: T) {
        let Some(expected) = expected else { return };
        self.checked += 1;
        if expected != found {
            self.differences.push(format!("{what}: expected {expected:?}, found {found:?}"));
        }
    }

    fn row(&mut self, what: &str, expected: Option<&String>, found: Option<&String>) {
        self.checked += 1;
        if expected != found {
            let shown =
                |row: Option<&String>| row.map_or("(no such row)".into(), |row| format!("{row:?}"));
            self.differences.push(format!("{what}\n  - {}\n  + {}", shown(expected), shown(found)));
        }
    }

    fn rows(&mut self, what: &str, expected: &Rows, found: &[String]) {
        for (index, row) in expected {
            self.row(&format!("{what} {index}"), Some(row), found.get(*index));
        }
    }
}

impl Expected {
    pub(super) fn of(authored: Value) -> Result<Self, String> {
        let expected = Self::deserialize(&authored).map_err(|error| error.to_string())?;
        Ok(Self { authored, ..expected })
    }

    /// `responses` is all that the terminal has answered so far.
    pub(in crate::terminal) fn compare(
        &self,
        screen: &Screen,
        responses: Option<&str>,
    ) -> Comparison {
        let (mut comparison, cursor, modes) = (Comparison::default(), screen.cursor, screen.modes);
        comparison.same("cols", self.cols, screen.cols);
        comparison.same("height", self.height, screen.rows.len());
        comparison.rows("row", &self.rows, &screen.rows);
        comparison.same("cursor.row", self.cursor.row, cursor.row);
        comparison.same("cursor.col", self.cursor.col, cursor.col);
        comparison.same("cursor.visible", self.cursor.visible, cursor.visible);
        comparison.same("alternateScreen", self.modes.alternate_screen, modes.alternate_screen);
        comparison.same("bracketedPaste", self.modes.bracketed_paste, modes.bracketed_paste);
        comparison.same("cursorKeysApp", self.modes.cursor_keys_app, modes.cursor_keys_app);
        comparison.same(
            "synchronizedOutput",
            self.modes.synchronized_output,
            modes.synchronized_output,
        );
        for place in &self.cells {
            place.compare(
                screen.cells.get(place.row).and_then(|row| row.get(place.col)),
                &mut comparison,
            );
        }
        comparison.same("scrollbackCount", self.scrollback_count, screen.scrollback.len());
        if let Some(history) = &self.history {
            let found = &screen.scrollback[screen.scrollback.len().saturating_sub(HISTORY)..];
            for index in 0..history.len().max(found.len()).max(1) {
                comparison.row(
                    &format!("history row {index}"),
                    history.get(index),
                    found.get(index),
                );
            }
        }
        // As one text: where one reply ends and the next begins is not on the wire.
        match (self.responses.as_ref().map(|all| all.concat()), responses) {
            (Some(_), None) => comparison.unchecked.push("responses"),
            (expected, found) => {
                comparison.same("responses", expected.as_deref(), found.unwrap_or_default())
            }
        }
        self.compare_drawn(screen.drawn.as_ref(), &mut comparison);
        comparison
    }

    fn compare_drawn(&self, drawn: Option<&Drawn>, comparison: &mut Comparison) {
        let Some(Drawn { rows: Some(rows), runs, .. }) = drawn else {
            comparison.unchecked.extend(self.rendered_rows.as_ref().map(|_| "renderedRows"));
            comparison.unchecked.extend(self.styles.first().map(|_| "styles"));
            return;
        };
        comparison.rows("rendered row", self.rendered_rows.as_ref().unwrap_or(&self.rows), rows);
        for Styled { row, text, color, font_weight } in &self.styles {
            let what = format!("{text:?} in rendered row {row}");
            let runs = runs.get(*row).map_or(&[][..], Vec::as_slice);
            // A cursor or a wide character splits a run, so the text may lie in several.
            let whole: String = runs.iter().map(|run| run.text.as_str()).collect();
            let Some(start) = whole.find(text) else {
                comparison.differences.push(format!("{what}: it is not there"));
                continue;
            };
            let mut end = 0;
            for run in runs {
                end += run.text.len();
                if end > start && end - run.text.len() < start + text.len() {
                    comparison.same(&format!("color of {what}"), color.as_ref(), &run.color);
                    comparison.same(
                        &format!("fontWeight of {what}"),
                        font_weight.as_ref(),
                        &run.font_weight,
                    );
                }
            }
        }
    }
}

impl Place {
    fn compare(&self, found: Option<&Cell>, comparison: &mut Comparison) {
        let what = |key| format!("{key} of the cell in row {}, column {}", self.row, self.col);
        let Some(cell) = found else {
            return comparison.differences.push(what("value") + ": there is no such cell");
        };
        let Content { char, width, flags } = self.value;
        comparison.same(&what("char"), char, cell.text.chars().next().map_or(0, u32::from));
        comparison.same(&what("width"), width, cell.width);
        let Style { bold, dim, italic, underline, inverse, hidden, strikethrough } = cell.style;
        let bits = [bold, dim, italic, underline, false, inverse, hidden, strikethrough];
        let found = bits.into_iter().rfold(0, |all, bit| all << 1 | u8::from(bit));
        comparison.same(&what("flags"), flags.map(|flags| flags & !BLINK), found);
        if flags.is_some_and(|flags| flags & BLINK != 0) {
            comparison.unchecked.push("the blink bit of flags");
        }
    }
}
