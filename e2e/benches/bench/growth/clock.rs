use std::time::Duration;

use native_e2e::prelude::*;

use super::time;

#[native_e2e(timeout = "30m")]
async fn the_clock(t: &Test) -> Result {
    let app = t.app().clock("now").init_script("setInterval(() => {}, 1000)").launch().await?;
    let clock = app.clock();
    let calls: &[super::Call] = &[
        ("resume", &|_| clock.resume()),
        ("pause", &|_| clock.pause()),
        ("set", &|_| clock.set("2031-12-24T18:00:00Z")),
        ("set_fixed", &|_| clock.set_fixed("2031-12-24T18:00:00Z")),
        ("jump", &|rows| clock.jump(Duration::from_secs(rows as u64))),
        ("advance, with no timer due", &|_| clock.advance(Duration::ZERO)),
        ("advance, a timer for each row", &|rows| clock.advance(Duration::from_secs(rows as u64))),
    ];
    time(&app, "", calls).await
}
