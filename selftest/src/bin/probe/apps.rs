//! Tests that launch the app.

use std::time::Duration;

use native_e2e::prelude::*;

#[native_e2e]
async fn launches(app: App) -> Result {
    app.test_id("empty").expect_text("No agents yet").await
}

#[native_e2e]
#[should_panic]
async fn expects_a_panic(t: &Test) {
    t.launch().await.unwrap();
}

#[native_e2e]
async fn clicks_what_is_covered(app: App) -> Result {
    // As the app's own output, through its own standard error.
    std::fs::write(format!("/proc/{}/fd/2", app.pid()), "the app's last words\n")?;
    let cover = "Object.assign(document.body.appendChild(document.createElement('div')), \
                 { className: 'modal-backdrop' }).style.cssText = 'position: fixed; inset: 0'";
    app.eval::<Value>(cover).await?;
    app.role("button", "Spawn").click().timeout(Duration::from_millis(300)).await
}

#[native_e2e]
async fn fails_to_start(t: &Test) -> Result {
    t.app().env("DESK_MOCK_DELAY_MS", "soon").launch().await.map(drop)
}

/// A square of the colour in the mailbox.
#[native_e2e]
async fn pictures_a_browser(t: &Test) -> Result {
    let colour = std::fs::read_to_string(crate::mailbox().join("colour"))?;
    let page = t.home().file("page.html");
    page.write(format!("<p style='width: 80px; height: 60px; background: {colour}'>"))?;
    let browser =
        t.browser("firefox", &format!("file://{}", page.path().display())).launch().await?;
    browser.css("p").expect_screenshot("square").await
}
