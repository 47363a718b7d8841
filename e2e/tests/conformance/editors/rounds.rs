//! The same `fill` many times over, which is how a race shows. `./dev full` runs these with every core busy.

use native_e2e::prelude::*;

use super::{Bundles, lines};
use crate::pages::Pages;

const ROUNDS: usize = 200;

#[native_e2e(
    variant = "webkitgtk",
    timeout = "60m",
    each(editor = ["codemirror", "monaco", "prosemirror", "lexical"], size = ["short", "long"])
)]
#[ignore = "takes minutes"]
async fn in_tauri(t: &Test) -> Result {
    fill_is_always_exact(t, "webkitgtk").await
}

/// Here Monaco has an `EditContext` in place of its textarea.
#[native_e2e(
    variant = "chromium",
    timeout = "60m",
    each(editor = ["codemirror", "monaco", "prosemirror", "lexical"], size = ["short", "long"])
)]
#[ignore = "takes minutes"]
async fn in_chromium(t: &Test) -> Result {
    fill_is_always_exact(t, "chromium").await
}

async fn fill_is_always_exact(t: &Test, engine: &'static str) -> Result {
    let pages = Pages::open(t, engine).await?;
    let editor = Bundles::serve(t).await?.show(&pages, t.case("editor")).await?;
    let count = if t.case("size") == "long" { 5000 } else { 3 };
    let (old, new) = (lines("old", count), lines("\tnew (\"🦀\" ", count));
    for round in 1..=ROUNDS {
        t.step(format!("round {round}"));
        // A new editor each time: what it does on its first focus is what a `fill` can race with.
        editor.mount(&old, json!({})).await?;
        editor.fill(if round % 2 == 0 { &new } else { "new" }).await?;
    }
    Ok(())
}
