//! Tests that are run with a driver that fails at input.

use native_e2e::prelude::*;

#[native_e2e]
async fn clicks(app: App) -> Result {
    let list = app.role("button", "List");
    let clicked = list.click().await;
    list.expect_attr("aria-pressed", "false").await?;
    clicked
}

#[native_e2e]
async fn clicks_after_a_shortcut_broke_off(app: App) -> Result {
    let record =
        "void (window.seen = [], onkeydown = onclick = (event) => void seen.push(event.ctrlKey))";
    app.eval::<()>(record).await?;
    // A key that only the driver has.
    assert!(app.press("Control+é").await.is_err());
    app.role("button", "List").click().await?;
    assert_eq!(app.eval::<Vec<bool>>("seen").await?, [true, false]);
    Ok(())
}
