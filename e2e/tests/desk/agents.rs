use native_e2e::prelude::*;
use native_e2e::{Error, ErrorKind, FromTest};

use crate::Agent;

// Asking for an `App` launches one. Locators wait by themselves, so there is no sleep to write.
#[native_e2e]
async fn spawn_shows_a_card(app: App) -> Result {
    app.test_id("empty").expect_text("No agents yet").await?;
    app.role("textbox", "Agent name").fill("Ada").await?;
    app.role("button", "Spawn").click().await?;
    app.test_id("agent-card").expect_text("Ada").await
}

// One click goes through the page, Tauri's IPC and SQLite.
#[native_e2e]
async fn a_click_reaches_the_disk(t: &Test, app: App) -> Result {
    app.css("#name").fill("Zoë 🦀 <b>").await?;
    app.role("button", "Spawn").click().await?;
    app.test_id("agent-count").expect_text("1 agent").await?;

    let agents: Vec<Agent> = app.invoke("list_agents", ()).await?;
    assert_eq!(agents[0].name, "Zoë 🦀 <b>");

    app.quit().await?;
    let database = t.home().file("desk/state.db").bytes()?;
    assert!(String::from_utf8_lossy(&database).contains("Zoë 🦀 <b>"));
    Ok(())
}

// `invoke` calls a command as the page would, and is the quick way to set a scene.
#[native_e2e]
async fn the_window_follows_a_command(app: App) -> Result {
    let agent: Agent = app.invoke("spawn_agent", json!({ "name": "grace" })).await?;
    assert_eq!(agent.provider, "mock");
    app.role("heading", "grace").expect_text("grace").await
}

/// A parameter of our own: Desk with one agent in it.
struct WithAda(App);

impl FromTest for WithAda {
    async fn from_test(t: &Test) -> Result<Self> {
        let app = t.app().env("DESK_MOCK_DELAY_MS", "200").launch().await?;
        app.invoke::<Agent>("spawn_agent", json!({ "name": "ada" })).await?;
        Ok(Self(app))
    }
}

#[native_e2e]
async fn the_mock_provider_says_that_it_is_one(WithAda(app): WithAda) -> Result {
    app.role("textbox", "Prompt for ada").fill("Hello there").await?;
    app.role("button", "Send to ada").click().await?;
    app.test_id("reply").expect_text("[mock] You said: Hello there").await?;

    // Kept with the run's evidence, under `target/native-e2e/runs`.
    let picture = app.screenshot("a reply").await?;
    assert!(picture.png().starts_with(b"\x89PNG"));
    Ok(())
}

#[native_e2e]
async fn a_taken_name_is_refused(WithAda(app): WithAda) -> Result {
    app.css("#name").fill("ada").await?;
    app.role("button", "Spawn").click().await?;
    app.role("alert", "").expect_text("ada").await?;

    // Our errors are typed, and a command's own error is inside.
    let error = app.invoke::<Agent>("spawn_agent", json!({ "name": "ada" })).await.unwrap_err();
    let Some(ErrorKind::Rejected { error }) = error.downcast_ref::<Error>().map(Error::kind) else {
        return Err(error);
    };
    assert_eq!(error["code"], "duplicate_name");
    Ok(())
}

#[native_e2e]
async fn remove_takes_the_card_away(WithAda(app): WithAda) -> Result {
    app.role("button", "Remove ada").click().await?;
    app.test_id("empty").expect_text("No agents yet").await?;

    // `eval`, and `raw` with its feature, reach whatever the rest does not.
    assert_eq!(app.eval::<u32>("document.querySelectorAll('.card').length").await?, 0);
    assert_eq!(app.raw().await?.title().await?, "Desk");
    Ok(())
}
