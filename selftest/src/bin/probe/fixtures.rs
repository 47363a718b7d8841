//! Cleanups, and fixtures that fail a test from outside its body.

use std::io::{Read, Write};

use native_e2e::axum::{Router, routing::get};
use native_e2e::prelude::*;

use crate::mailbox;

/// Defers a program that adds `word` to the file `list` in the mailbox.
fn defer_word(t: &Test, list: &str, word: &str) {
    let add = t.command("tee").args(["-a", list]).cwd(mailbox()).stdin(format!("{word} "));
    t.defer(async move || add.success().await);
}

#[native_e2e(timeout = "2s", each(ending = ["pass", "error", "panic", "spin", "no_app"]))]
async fn cleans_up_after(t: &Test) -> Result {
    let (ending, test) = (t.case("ending"), t.clone());
    defer_word(t, ending, "first");
    t.defer(async move || {
        defer_word(&test, ending, "nested");
        Ok(())
    });
    defer_word(t, ending, "last");
    match ending {
        "error" => t.home().file("absent").bytes().map(drop),
        "panic" => panic!("on purpose"),
        "spin" => loop {
            std::thread::park();
        },
        "no_app" => t.launch().await.map(drop),
        _ => Ok(()),
    }
}

#[native_e2e(
    each(body = ["passes", "is_excused", "fails"]),
    fails(body = "is_excused", with = "in the", because = "-")
)]
fn cleans_up_badly(t: &Test) {
    t.defer(async || Ok(std::fs::write(mailbox().join("went-on"), "")?));
    t.defer::<()>(async || {
        loop {
            std::thread::park();
        }
    });
    t.defer::<()>(async || panic!("in the cleanup"));
    t.defer(async || Ok("seven".parse::<u32>()?));
    assert_eq!(t.case("body"), "passes", "in the body");
}

/// The cleanup outlasts the test's own time, and needs a task of the body's.
#[native_e2e(timeout = "1s")]
async fn cleans_up_slowly(t: &Test) {
    let task = tokio::spawn(t.command("sleep").args(["1.5"]).success());
    t.defer(async || task.await?);
}

#[native_e2e]
async fn serves_a_panic(t: &Test) -> Result {
    defer_word(t, "interrupted", "cleaned");
    let server = t.http(Router::new().route("/a", get(async || assert_eq!(1 + 1, 3)))).await?;
    let mut socket = std::net::TcpStream::connect(("127.0.0.1", server.port()))?;
    socket.write_all(b"GET /a HTTP/1.1\r\n\r\n")?;
    Ok(socket.read(&mut [0]).map(drop)?)
}

#[native_e2e]
async fn leaves_a_fault_unmet(t: &Test) -> Result {
    let server = t.http(Router::new()).await?;
    t.fault_proxy(server.url("")).await?.next("/typo").hold();
    Ok(())
}

#[native_e2e]
async fn keeps_a_port(t: &Test) -> Result {
    std::fs::write(mailbox().join("port.new"), t.free_port([])?.to_string())?;
    std::fs::rename(mailbox().join("port.new"), mailbox().join("port"))?;
    let go = t.eventually(async || Ok(mailbox().join("go").exists()), |go| *go);
    go.timeout(std::time::Duration::MAX).await.map(drop)
}

#[native_e2e]
fn wants_that_port(t: &Test) -> Result {
    let wanted: u16 = std::fs::read_to_string(mailbox().join("port"))?.parse()?;
    t.free_port((0..=u16::MAX).filter(|port| *port != wanted)).map(drop)
}

#[native_e2e]
async fn drops_what_never_came(t: &Test) -> Result {
    let server = t.http(native_e2e::axum::Router::new()).await?;
    let proxy = t.fault_proxy(server.url("")).await?;
    server.close().await?;
    proxy.next("/a").drop();
    let mut socket = std::net::TcpStream::connect(("127.0.0.1", proxy.port()))?;
    std::io::Write::write_all(&mut socket, b"GET /a HTTP/1.0\r\n\r\n")?;
    Ok(std::io::read_to_string(socket).map(drop)?)
}

#[native_e2e]
async fn waits_for_a_cli_that_is_not_built_yet(t: &Test) -> Result {
    let describe = || t.cli(["describe"]).json::<Value>();
    t.eventually(describe, Value::is_object).timeout(std::time::Duration::from_secs(2)).await?;
    Ok(())
}
