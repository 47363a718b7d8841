//! Tests that wait for `native-e2e verify`.

use std::time::Duration;

use native_e2e::prelude::*;

#[native_e2e]
async fn waits_for_a_name(t: &Test, app: App) -> Result {
    app.role("button", "List").click().await?;
    t.pause().timeout(Duration::from_secs(3600)).await?;
    app.label("Agent name").expect_value("from outside").await
}

#[native_e2e(timeout = "4s")]
async fn is_forgotten(t: &Test) -> Result {
    t.pause().timeout(Duration::from_secs(5)).await
}
