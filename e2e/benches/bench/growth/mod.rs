//! How the time of each call grows with its page.

mod clock;
mod finding;
mod input;
mod routes;

use std::time::Duration;

use native_e2e::prelude::*;

use crate::measure::{Limit, contender, judge, times_after};

/// Each row has ten nodes.
const ROWS: [usize; 3] = [10, 1_000, 10_000];

/// For ten times the nodes. Caches and the collector make the larger page somewhat dearer.
const MOST_GROWTH: f64 = 20.0;

const PATIENCE: Duration = Duration::from_secs(120);

/// Shows a list with so many rows in `#rows`, below the markup `top`.
async fn show(app: &App, top: &str, rows: usize) -> Result {
    let row = |number| {
        format!(
            "<li><label><input type=checkbox>Row {number}</label><i title='Row {number}'>a</i>\
             <b>b</b><button>Edit</button></li>"
        )
    };
    let html = format!("{top}<ul id=rows>{}</ul>", String::from_iter((1..=rows).map(row)));
    let fill = "(html) => {
        for (const sheet of document.styleSheets) sheet.disabled = true;
        document.body.innerHTML = html;
        return document.body.offsetHeight }";
    app.eval_with::<u32>(fill, html).timeout(PATIENCE).await.map(drop)
}

/// In milliseconds, of three calls after one that warms up. A page is too dear to show anew for each turn.
async fn median_of<T>(call: impl Fn() -> native_e2e::Action<T>) -> Result<f64>
where
    T: Send + 'static,
{
    let once = contender("", || async { call().await.map(drop) });
    let [mut times] = times_after(1, 3, &[once]).await?;
    times.sort_by(f64::total_cmp);
    Ok(times[1])
}

/// A call, which is given the number of rows.
type Call<'a> = (&'static str, &'a dyn Fn(usize) -> native_e2e::Action<()>);

/// Times each call on pages of 100, 10,000 and 100,000 nodes.
async fn time(app: &App, top: &str, calls: &[Call<'_>]) -> Result {
    let mut times = vec![Vec::new(); calls.len()];
    for rows in ROWS {
        show(app, top, rows).await?;
        for ((_, call), times) in calls.iter().zip(&mut times) {
            times.push(median_of(|| call(rows).timeout(PATIENCE)).await?);
        }
    }
    println!("\n{:<32}{:>12}{:>12}{:>12}", "nodes, and ms", 100, "10,000", "100,000");
    let mut growths = Vec::new();
    for ((name, _), times) in calls.iter().zip(&times) {
        println!("{name:<32}{:>12.1}{:>12.1}{:>12.1}", times[0], times[1], times[2]);
        growths.push((*name, times[2] / times[1], Limit::AtMost(MOST_GROWTH)));
    }
    println!("\n100,000 nodes / 10,000");
    judge(&growths);
    Ok(())
}
