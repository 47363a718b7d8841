//! Tests that wait for a Ctrl-C, with something deferred.

use std::fs;

use native_e2e::prelude::*;

use crate::mailbox;

fn say(name: &str) -> Result {
    Ok(fs::write(mailbox().join(name), "")?)
}

async fn hear(name: &str) {
    while !mailbox().join(name).exists() {
        let _ = tokio::task::spawn_blocking(|| std::thread::sleep(PAUSE)).await;
    }
}

const PAUSE: std::time::Duration = std::time::Duration::from_millis(5);

#[native_e2e(timeout = "10m")]
async fn a_with_an_app(t: &Test, app: App) -> Result {
    let ping = ["--session", "--print-reply", "--dest=org.freedesktop.DBus", "/"];
    let bus = t.command("dbus-send").args(ping).args(["org.freedesktop.DBus.GetId"]);
    t.defer(async move || bus.success().await.and_then(|_| say("the bus answered")));
    t.defer(async || -> Result { panic!("on purpose") });
    t.defer(async move || {
        say("cleaning")?;
        app.css("#name").fill("Ada").await?;
        app.css("#name").expect_value("Ada").await?;
        say("the app answered")
    });
    say("waiting")?;
    hear("cleaning").await;
    say("the body went on")
}

#[native_e2e]
fn b_comes_next() -> Result {
    say("another test started")
}

#[native_e2e(timeout = "10m", each(when = ["body", "cleanup"]))]
fn slow(t: &Test) -> Result {
    t.defer(async || say("the last one ran"));
    t.defer(async || {
        say("cleaning")?;
        hear("go").await;
        Ok(())
    });
    say("waiting")?;
    while t.case("when") == "body" {
        std::thread::park();
    }
    Ok(())
}

#[native_e2e]
async fn builds(t: &Test) -> Result {
    t.defer(async || say("the last one ran"));
    t.app().launch().await.map(drop)
}
