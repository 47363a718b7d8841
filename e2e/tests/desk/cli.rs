use native_e2e::prelude::*;

use crate::Agent;

#[native_e2e]
async fn sees_what_the_window_made(t: &Test, app: App) -> Result {
    app.css("#name").fill("ada").await?;
    app.role("button", "Spawn").click().await?;
    app.test_id("agent-count").expect_text("1 agent").await?;

    let listed: Vec<Agent> = t.cli(["agent", "list"]).json().await?;
    assert_eq!(listed[0].name, "ada");
    // It asked this very app, not the database and not some other Desk.
    let status: Value = t.cli(["status"]).json().await?;
    assert_eq!(status, json!({ "source": "app", "pid": app.pid() }));
    Ok(())
}

#[native_e2e]
async fn changes_what_the_window_shows(t: &Test, app: App) -> Result {
    t.cli(["agent", "spawn", "grace hopper"]).success().await?;
    app.test_id("agent-card").expect_text("grace hopper").await
}

#[native_e2e]
async fn reads_the_database_once_the_app_has_closed(t: &Test, app: App) -> Result {
    let agent: Agent = app.invoke("spawn_agent", json!({ "name": "ada" })).await?;
    app.quit().await?;

    let listed: Vec<Agent> = t.cli(["agent", "list"]).json().await?;
    assert_eq!(listed, [agent]);
    assert_eq!(t.cli(["status"]).json::<Value>().await?["source"], "database");
    Ok(())
}

// No `App`, so no display and no driver either.
#[native_e2e]
async fn changes_nothing_without_the_app(t: &Test) -> Result {
    let refused = t.cli(["agent", "spawn", "ada"]).output().await?;
    assert_eq!(refused.status.code(), Some(1));
    assert!(refused.stderr.contains("Desk is not running"), "{refused:?}");
    Ok(())
}
