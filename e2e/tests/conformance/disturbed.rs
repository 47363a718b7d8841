//! A property: whenever the page moves, replaces or disables the element, an action that returns
//! `Ok` has sent it exactly one event, and no action sends one to anything else.

use std::time::Duration;

use native_e2e::prelude::*;
use native_e2e::{Error, ErrorKind};

use crate::Pages;

const PAGE: &str = concat!("<div id=row></div><script>", include_str!("disturbed.js"), "</script>");

const SEEDS: std::ops::Range<u32> = 0..48;

pub async fn cases(t: &Test, pages: &Pages) -> Result {
    let app = pages.show(PAGE).await?;
    let it = app.css("#it");
    let mut succeeded = 0;
    for seed in SEEDS {
        let (event, action) = match seed % 6 {
            0 => ("contextmenu", it.right_click()),
            1 => ("dblclick", it.double_click()),
            2 => ("keydown", it.press("x")),
            _ => ("click", it.click()),
        };
        let plan: String = app.eval(&format!("begin({seed})")).await?;
        t.step(format!("seed {seed}, {event}: {plan}"));
        let result = action.timeout(Duration::from_secs(10)).await;
        let seen: Vec<String> = app.eval("end()").await?;
        let strays = seen.iter().filter(|seen| !seen.ends_with(" it"));
        assert_eq!(strays.count(), 0, "{result:?} with {seen:?}");
        let count = seen.iter().filter(|seen| seen.starts_with(event)).count();
        match result {
            Ok(()) => assert_eq!(count, 1, "{seen:?}"),
            Err(error) => {
                let kind = error.downcast_ref().map(Error::kind);
                assert!(matches!(kind, Some(ErrorKind::ActionInterrupted { .. })), "{error}");
                assert_eq!(count, 0, "{error} with {seen:?}");
            }
        }
        succeeded += count;
    }
    // Or failing every time would pass.
    assert!(succeeded > SEEDS.len() / 2, "only {succeeded} succeeded");
    Ok(())
}
