use native_e2e::prelude::*;

use super::{MOST_GROWTH, PATIENCE, ROWS, median_of, show, time};
use crate::measure::{Limit, judge};

#[native_e2e(timeout = "30m")]
async fn routes_and_mocks(t: &Test) -> Result {
    let app = t.app().args(["--no-csp"]).offline().launch().await?;
    // Each is met by the call after it, as the test's end demands.
    let (url, own) = ("https://api.shop.test/rates", "tauri://localhost/rates");
    let ask = |url| app.eval_with("(url) => fetch(url).then(() => null)", url);
    app.route(own, Route::json(2)).await?;
    app.mock_invoke_with("search", |_| Ok(json!(null))).await?;
    let calls: &[super::Call] = &[
        ("route", &|_| app.route(url, Route::json(2).times(1))),
        ("a routed fetch", &|_| ask(url)),
        ("the same, on the app's scheme", &|_| ask(own)),
        ("unroute", &|_| app.unroute(url)),
        ("a call that a closure answers", &|_| app.eval("__TAURI__.core.invoke('search')")),
    ];
    time(&app, "", calls).await?;

    let mut times = Vec::new();
    for rows in ROWS {
        show(&app, "", rows).await?;
        times.push(median_of(|| app.requests().timeout(PATIENCE)).await?);
    }
    judge(&[("requests", times[2] / times[1], Limit::AtMost(MOST_GROWTH))]);
    Ok(())
}
