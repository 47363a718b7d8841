//! The capability table, as the manual has it.

use std::fmt::Debug;

use native_e2e::prelude::*;
use native_e2e::{Error, ErrorKind};

const PAGE: &str = include_str!("../../../docs/reference/engines.md");

/// After a row's name comes what it covers, and then a cell for each engine.
const FIRST_ENGINE: usize = 2;

fn lines() -> impl Iterator<Item = Vec<&'static str>> {
    let table = PAGE.lines().skip_while(|line| !line.starts_with("| Capability |"));
    let cells = |line: &'static str| {
        line.trim_matches('|').split('|').map(|cell| cell.trim_matches([' ', '`'])).collect()
    };
    table.take_while(|line| line.starts_with('|')).map(cells)
}

pub fn engines() -> Vec<&'static str> {
    lines().next().expect("the page has the table").split_off(FIRST_ENGINE)
}

pub fn rows() -> Vec<&'static str> {
    lines().skip(2).map(|cells| cells[0]).collect()
}

/// What the table says of one capability on one engine.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub row: &'static str,
    pub engine: &'static str,
    pub yes: bool,
}

impl Cell {
    pub fn at(row: &'static str, engine: &'static str) -> Self {
        let column = engines().iter().position(|name| *name == engine).expect("it has a column");
        let cells = lines().find(|cells| cells[0] == row).expect("it has a row");
        let yes = match cells[FIRST_ENGINE + column] {
            "yes" => true,
            "no" => false,
            other => panic!("{row} on {engine} is {other:?}"),
        };
        Self { row, engine, yes }
    }

    /// For what every engine must do.
    #[track_caller]
    pub fn always(self) {
        assert!(self.yes, "{self:?}");
    }

    /// The call's value where the cell says yes. Where it says no, the call must have been refused.
    #[track_caller]
    pub fn judge<T: Debug>(self, result: Result<T>) -> Result<Option<T>> {
        if self.yes {
            return result.map(Some);
        }
        let error = result.expect_err("the table says that this is refused");
        let is_the_refusal = matches!(
            error.downcast_ref().map(Error::kind),
            Some(&ErrorKind::Unsupported { engine, capability })
                if (engine, capability) == (self.engine, self.row)
        );
        assert!(is_the_refusal, "{self:?}: {error}");
        Ok(None)
    }
}
