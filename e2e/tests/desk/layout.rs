use native_e2e::prelude::*;

use crate::Agent;

#[native_e2e]
async fn survives_a_relaunch(t: &Test, app: App) -> Result {
    t.step("change everything that Desk remembers");
    app.invoke::<Agent>("spawn_agent", json!({ "name": "ada" })).await?;
    app.eval::<()>("localStorage.setItem('draft', 'half a thought')").await?;
    app.role("button", "List").click().await?;
    app.test_id("view").expect_text("list").await?;
    assert_eq!(t.home().file("desk/layout.json").json::<Value>()?["view"], "list");

    t.step("relaunch");
    let again = app.relaunch().await?;
    assert_ne!(again.pid(), app.pid());
    again.test_id("view").expect_text("list").await?;
    again.test_id("agent-card").expect_text("ada").await?;
    assert_eq!(again.eval::<String>("localStorage.getItem('draft')").await?, "half a thought");
    Ok(())
}

// With `&Test` the body runs before any launch, so it can put files in place. `each` makes this
// one test for each kind of damage.
#[native_e2e(each(damage = ["cut short", "empty"]))]
async fn corrupt_file_falls_back_to_the_backup(t: &Test) -> Result {
    let backup = json!({ "version": 1, "view": "list", "sidebar": true });
    t.home().file("desk/layout.backup.json").write_json(&backup)?;
    let damaged = if t.case("damage") == "empty" { "" } else { r#"{ "version": 1, "vi"# };
    t.home().file("desk/layout.json").write(damaged)?;

    let app = t.launch().await?;
    app.test_id("layout-notice").expect_text("Layout restored from backup").await?;
    app.test_id("view").expect_text("list").await
}

#[native_e2e]
async fn from_a_newer_version_is_left_byte_for_byte(t: &Test) -> Result {
    let newer = b"{ \"version\": 99,\r\n  \"panes\": [\"a\", \"b\"] }";
    let layout = t.home().file("desk/layout.json");
    layout.write(newer)?;

    let app = t.launch().await?;
    app.test_id("layout-notice").expect_text("from a newer version").await?;
    app.role("button", "List").click().await?;
    app.test_id("view").expect_text("list").await?;
    app.quit().await?;

    assert_eq!(layout.bytes()?, newer);
    Ok(())
}
