use native_e2e::prelude::*;

use crate::Pages;

pub async fn cases(_: &Test, pages: &Pages) -> Result {
    pages.show("<h1>Ready</h1>").await?.role("heading", "Ready").expect_visible().await
}
