//! What single calls cost on a page that is open.

use std::time::{SystemTime, UNIX_EPOCH};

use native_e2e::prelude::*;

use crate::measure::{Limit, at_most, contender, judge, median, medians};

#[native_e2e(timeout = "10m")]
async fn noticing_a_change(app: App) -> Result {
    let mut delays = Vec::new();
    for round in 0..100 {
        // The change falls at another moment between two looks in each round.
        let change = format!(
            "void setTimeout(() => {{
                document.querySelector('h1').textContent = 'round {round}.';
                window.changed = Date.now();
            }}, 100 + {round})"
        );
        app.eval::<()>(&change).await?;
        app.css("h1").expect_text(format!("round {round}.")).await?;
        let noticed = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs_f64() * 1000.0;
        delays.push(noticed - app.eval::<f64>("window.changed").await?);
    }
    println!();
    let median = median("from the change to the test's next line", &mut delays);
    judge(&[
        ("median, ms", median, Limit::AtMost(25.0)),
        ("95th percentile, ms", delays[95], Limit::AtMost(25.0)),
    ]);
    Ok(())
}

#[native_e2e(timeout = "10m")]
async fn filling_ten_thousand_characters(app: App) -> Result {
    // A field for each, or half of the short fills would have a long text to replace.
    let fields =
        "void document.body.insertAdjacentHTML('afterbegin', '<input id=short><input id=long>')";
    app.eval::<()>(fields).await?;
    let (short, long) = ("ten chars.", "ten chars.".repeat(1000));
    let all = [
        contender("10 characters", async || app.css("#short").fill(short).await),
        contender("10,000 characters", async || app.css("#long").fill(&long).await),
    ];
    let [short, long] = medians(50, all).await?;
    at_most(3.0, &[("10,000 / 10", long / short)]);
    Ok(())
}
