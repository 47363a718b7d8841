//! Tests that leave a dialog open, close the app's last window, or save a setting.

use native_e2e::prelude::*;

#[native_e2e(timeout = "20s")]
async fn hangs_behind_a_dialog(app: App) -> Result {
    app.invoke::<()>("ask", json!({ "buttons": "YesNo" })).await?;
    app.native_dialog().await?;
    std::future::pending().await
}

#[native_e2e]
async fn saves_a_setting(t: &Test, app: App) -> Result {
    app.role("button", "List").click().await?;
    app.test_id("view").expect_text("list").await?;
    app.eval::<()>("localStorage.setItem('theme', 'dark')").await?;
    // GTK keeps the picker's size, and a list of recent files.
    app.invoke::<()>("pick", json!({ "kind": "open" })).await?;
    app.native_dialog().await?.choose(".desk/layout.json").await?;
    app.quit().await?;
    assert_eq!(t.home().file(".desk/layout.json").json::<Value>()?["view"], "list");
    assert!(t.home().file(".local/share/dev.native-e2e.desk/localstorage").path().exists());
    Ok(())
}

#[native_e2e]
async fn outlives_its_last_window(app: App) -> Result {
    app.close().await?;
    // For longer than an exit that nobody expected takes to fail the test.
    while std::fs::exists(format!("/proc/{}", app.pid()))? {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    std::thread::sleep(std::time::Duration::from_secs(1));
    Ok(())
}
