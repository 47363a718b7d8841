//! Tests on whichever engine the project names.

use std::time::Duration;

use native_e2e::prelude::*;

#[native_e2e]
async fn misses_an_element(app: App) -> Result {
    app.css("#absent").click().timeout(Duration::ZERO).await
}
