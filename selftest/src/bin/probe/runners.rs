//! Tests that show how a runner, a debugger or a person is treating them.

use std::fs;

use native_e2e::prelude::*;

use crate::mailbox;

fn until(condition: impl Fn() -> bool) {
    while !condition() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

fn arrive(t: &Test) -> Result {
    Ok(fs::write(mailbox().join(t.case("side")), "")?)
}

/// Fails if another test is in here before `work` is done.
async fn alone(work: impl Future<Output = Result>) -> Result {
    let inside = mailbox().join("inside");
    fs::create_dir(&inside).expect("no other test is inside");
    work.await?;
    Ok(fs::remove_dir(inside)?)
}

#[native_e2e]
fn fails_when_told() {
    until(|| mailbox().join("go").exists());
    println!("printed before the end");
    panic!("a \"quoted\" <end>\nover two lines");
}

#[native_e2e(each(side = ["left", "right"]), serial = "pair")]
async fn in_series(t: &Test) -> Result {
    alone(async {
        arrive(t)?;
        until(|| mailbox().join("go").exists());
        Ok(())
    })
    .await
}

/// Both ask for an app together, and the first to get one stays for the length of another launch.
#[native_e2e(each(side = ["left", "right"]))]
async fn one_app(t: &Test) -> Result {
    arrive(t)?;
    until(|| ["left", "right"].iter().all(|side| mailbox().join(side).exists()));
    let app = t.launch().await?;
    alone(async { app.relaunch().await?.quit().await }).await
}

#[native_e2e(each(side = ["left", "right"]))]
async fn needs_the_build(t: &Test) -> Result {
    t.launch().await.map(drop)
}

#[native_e2e(timeout = "1ms")]
async fn debugged(t: &Test) -> Result {
    let daemon = "setsid sh -c 'trap \"\" TERM; exec sleep 600' >/dev/null 2>&1 &";
    t.command("sh").args(["-c", daemon]).success().await?;
    let app = t.launch().await?;
    println!("the body's HOME is {}", std::env::var("HOME")?);
    app.test_id("empty").expect_text("No agents yet").await // The breakpoint.
}

#[native_e2e(each(side = ["left", "right"]))]
async fn watched(t: &Test) -> Result {
    alone(async {
        let app = t.launch().await?;
        t.step("name the agent");
        app.role("textbox", "Agent name").fill("Ada").await?;
        let environment = fs::read(format!("/proc/{}/environ", app.pid()))?;
        let seen = json!({
            "pid": app.pid(),
            "app": String::from_utf8_lossy(&environment).split('\0').collect::<Vec<_>>(),
            "body": std::env::var("DISPLAY").ok(),
        });
        fs::write(mailbox().join(t.case("side")), seen.to_string())?;
        t.step("spawn it");
        app.role("button", "Spawn").click().await?;
        app.test_id("agent-card").expect_text("Ada").await?;
        assert_eq!(t.case("side"), "left", "only the left one passes");
        Ok(())
    })
    .await
}

#[native_e2e(timeout = "2s")]
fn paced(t: &Test) {
    let started = std::time::Instant::now();
    t.step("one");
    t.step("two");
    println!("paused for {} ms", started.elapsed().as_millis());
}
