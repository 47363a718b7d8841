//! Tests that are marked as known failures, and fail in that way or in another.

use std::time::Duration;

use native_e2e::prelude::*;

#[native_e2e(
    each(failure = ["named", "other"]),
    fails(with = "wide cells", because = "it is known")
)]
fn asserts(t: &Test) {
    panic!("it drops {} cells", if t.case("failure") == "named" { "wide" } else { "all" });
}

#[native_e2e(fails(because = "it is known"))]
fn names_nothing() {
    panic!("it drops \"wide\" cells");
}

#[native_e2e(each(by = ["error", "panic"]), fails(with = "excuses", because = "it is known"))]
fn names_its_own_file(t: &Test) -> Result {
    let read = t.home().file("absent").bytes().map(drop);
    if t.case("by") == "panic" {
        read.unwrap();
        return Ok(());
    }
    read
}

#[native_e2e(fails(with = "last seen: 41", because = "it is known"))]
async fn names_a_note(t: &Test) -> Result {
    t.eventually(async || Ok(41), |found| *found == 42).timeout(Duration::ZERO).await.map(drop)
}

#[native_e2e(fails(with = "ended", because = "it is known"))]
fn ends_its_process() {
    std::process::abort();
}

#[native_e2e(timeout = "300ms", fails(with = "timed out", because = "it is known"))]
async fn hangs() {
    std::future::pending().await
}

#[native_e2e(
    each(by = ["error", "context", "unwrap", "text", "task", "file", "key", "path"]),
    fails(with = "no", because = "it is known")
)]
async fn misuses(t: &Test) -> Result {
    let refused = || t.pty(t.command("no").stdin("")).spawn();
    match t.case("by") {
        "error" => refused().await.map(drop)?,
        "context" => refused().await.map(drop).map_err(|error| error.context("no luck"))?,
        "unwrap" => drop(refused().await.expect("no luck")),
        "text" => assert_eq!(refused().await.map(drop).map_err(|it| it.to_string()), Ok(())),
        "task" => drop(tokio::spawn(unwrapped(refused())).await),
        "file" => drop(t.free_port(0..=u16::MAX).expect("no luck")),
        "key" => drop(t.case("no")),
        _ => drop(t.home().file("../no")),
    }
    Ok(())
}

async fn unwrapped<T>(call: impl Future<Output = Result<T>>) -> T {
    call.await.unwrap()
}

#[native_e2e(fails(with = "wide cells", because = "it is known"))]
async fn handles_a_misuse(t: &Test) {
    t.pty(t.command("sh").stdin("")).spawn().await.unwrap_err();
    panic!("it drops wide cells");
}

#[native_e2e]
#[should_panic]
fn expects_any_panic(t: &Test) {
    t.case("typo");
}

#[native_e2e(
    each(by = ["time_out", "role", "crash"]),
    fails(with = "Hello, Ada", because = "it is known")
)]
async fn greets(t: &Test, app: App) -> Result {
    let greeting = || app.test_id("empty").expect_text("Hello, Ada");
    match t.case("by") {
        "time_out" => greeting().timeout(Duration::ZERO).await,
        "role" => app.role("buton", "Hello, Ada").click().await,
        _ => {
            crate::kills::kill_unnoticed(&app, "KILL")?;
            greeting().await
        }
    }
}

#[native_e2e(
    each(also = ["nothing", "the_same", "a_panic", "no_await"]),
    fails(with = "wide cells", because = "it is known")
)]
async fn stops_short(t: &Test) -> Result {
    let server = t.http(native_e2e::axum::Router::new()).await?;
    t.fault_proxy(server.url("")).await?.next("/later").hold();
    let later = server.close();
    match t.case("also") {
        "the_same" => drop(std::thread::spawn(|| panic!("wide cells again")).join()),
        "a_panic" => drop(std::thread::spawn(|| panic!("something else")).join()),
        "no_await" => drop(server.close()),
        _ => {}
    }
    t.eventually(async || Ok("wide cells"), |_| false).timeout(Duration::ZERO).await?;
    later.await
}

#[native_e2e(
    each(what = ["a_panic", "no_await"]),
    fails(what = "a_panic", with = "wide cells", because = "it is known"),
    fails(what = "no_await", with = "never awaited", because = "it is known")
)]
fn fails_only_at_its_end(t: &Test) {
    match t.case("what") {
        "a_panic" => drop(std::thread::spawn(|| panic!("it drops wide cells")).join()),
        _ => drop(t.command("true").success()),
    }
}
