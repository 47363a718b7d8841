//! HTTP servers and the fault proxy. The plain clients here block the test's thread on purpose.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};

use native_e2e::ErrorKind::{Misuse, Timeout};
use native_e2e::HttpServer;
use native_e2e::axum::extract::Path;
use native_e2e::axum::routing::{any, get};
use native_e2e::axum::{Json, Router};
use native_e2e::prelude::*;

use crate::support::{assert_fails, lab};

const BRIEF: Duration = Duration::from_millis(100);

/// `gzip` of "packed".
const PACKED: &[u8] =
    b"\x1f\x8b\x08\0\0\0\0\0\x02\x03\x2b\x48\x4c\xce\x4e\x4d\x01\0\x10\xb4\xf6\x21\x06\0\0\0";

fn accounts() -> Router {
    Router::new()
        .route("/accounts/{name}", any(async |Path(name): Path<String>| format!("Account {name}")))
        .route("/echo", any(async |Json(value): Json<Value>| Json(value)))
        .route("/packed", get(async || ([("content-encoding", "gzip")], PACKED)))
        .route("/private", get(async || [("access-control-allow-origin", "https://example.com")]))
        .route("/never", get(std::future::pending::<()>))
}

fn send(server: &HttpServer, line: &str, rest: &[u8]) -> Result<BufReader<TcpStream>> {
    let mut socket = TcpStream::connect(("127.0.0.1", server.port()))?;
    socket.write_all(&[format!("{line} HTTP/1.1\r\nhost: test\r\n").as_bytes(), rest].concat())?;
    Ok(BufReader::new(socket))
}

fn head(socket: &mut impl BufRead) -> Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && socket.read_line(&mut head)? > 0 {}
    Ok(head.to_lowercase())
}

fn read(socket: &mut impl Read, length: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    socket.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn is_closed(socket: &mut impl Read) -> bool {
    !matches!(socket.read(&mut [0]), Ok(1))
}

#[native_e2e]
async fn a_page_uses_a_server_and_consumes_the_very_response_that_was_held(t: &Test) -> Result {
    let (server, app) = (t.http(accounts()).await?, lab(t, "accounts").await?);
    let proxy = t.fault_proxy(server.url("")).await?;
    let shown = app.test_id("account");
    let load = async |path: &str| {
        app.css("#address").fill(&proxy.url(path)).await?;
        app.role("button", "Load").click().await
    };
    let fetch = |url: String, options: Value| {
        let call = format!("fetch({}, {options}).then(r => r.text(), () => 'refused')", json!(url));
        app.eval::<String>(&call)
    };

    t.step("a request that needs a preflight");
    let options = json!({
        "method": "PUT", "body": "[1]", "credentials": "include",
        "headers": { "content-type": "application/json", "x-key": "k" },
    });
    assert_eq!(fetch(server.url("echo?v=2"), options.clone()).await?, "[1]");
    let [request] = &server.requests()[..] else { panic!("{:?}", server.requests()) };
    assert_eq!((&*request.method, &*request.path, &*request.query), ("PUT", "/echo", "v=2"));
    assert_eq!((request.header("X-Key"), request.json::<Value>()?), (Some("k"), json!([1])));
    assert_eq!(fetch(server.url("/private"), json!({})).await?, "refused");
    let marked = proxy.next("/echo").mark();
    assert_eq!(fetch(proxy.url("/echo"), options).await?, "[1]");
    marked.consumed_by(&app).await?;

    t.step("a response that the page leaves unread, and one to an XMLHttpRequest");
    let [unread, classic] = [(); 2].map(|()| proxy.next("/accounts/a").mark());
    let url = json!(proxy.url("/accounts/a"));
    app.eval::<()>(&format!("void fetch({url})")).await?;
    unread.consumed_by(&app).await?;
    app.eval::<()>(&format!("(x => (x.open('GET', {url}), x.send()))(new XMLHttpRequest())"))
        .await?;
    classic.consumed_by(&app).await?;

    t.step("a late response");
    let stale = proxy.next("/accounts/old").hold();
    load("/accounts/old").await?;
    assert_eq!(stale.reached().await?.path, "/accounts/old");
    load("/accounts/new").await?;
    shown.expect_text("Account new").await?;
    let timed_out = |cause: &_| matches!(cause, Timeout { .. });
    assert_fails(stale.consumed_by(&app).timeout(BRIEF).await, timed_out, &["still kept back"]);
    stale.release();
    stale.consumed_by(&app).await?;
    let text = || app.eval::<String>("document.body.innerText");
    t.consistently(BRIEF, text, |text| text.contains("Account new")).await?;

    t.step("the same address, but another's response");
    let anothers = proxy.next("/accounts/same").mark();
    assert!(head(&mut send(&proxy, "GET /accounts/same", b"\r\n")?)?.contains(anothers.marker()));
    load("/accounts/same").await?;
    shown.expect_text("Account same").await?;
    assert_fails(anothers.consumed_by(&app).timeout(BRIEF).await, timed_out, &["http.rs"]);

    t.step("a drop is not undone by the webview's asking again");
    let lost = proxy.next("/accounts/lost").drop();
    load("/accounts/lost").await?;
    shown.expect_text("Offline").await?;
    assert_eq!(server.requests().iter().filter(|it| it.path == "/accounts/lost").count(), 1);
    assert_fails(
        lost.consumed_by(&app).await,
        |cause| matches!(cause, Misuse { .. }),
        &["dropped"],
    );

    t.step("a compressed response, delayed");
    let slow = proxy.next("/packed").delay(BRIEF);
    load("/packed").await?;
    slow.consumed_by(&app).await?;
    shown.expect_text("packed").await?;

    t.step("a request that the page makes as it loads");
    let first = proxy.next("/packed").mark();
    app.reload().await?;
    first.consumed_by(&app).await?;

    t.step("the page keeps a connection open, and the server closes");
    server.close().await?;
    assert_eq!(fetch(server.url("/accounts/late"), json!({})).await?, "refused");
    Ok(())
}

#[native_e2e]
async fn a_server_closes_at_once_whatever_its_connections_do(t: &Test) -> Result {
    let server = t.http(accounts()).await?;
    let mut silent = TcpStream::connect(("127.0.0.1", server.port()))?;
    let mut idle = send(&server, "GET /accounts/a", b"origin: https://example.com\r\n\r\n")?;
    let answer = head(&mut idle)?;
    assert!(answer.starts_with("http/1.1 200") && !answer.contains("access-control"), "{answer}");
    assert_eq!(read(&mut idle, 9)?, b"Account a");
    let mut waiting = send(&server, "GET /never", b"\r\n")?;
    t.eventually(async || Ok(server.requests()), |requests| requests.len() == 2).await?;

    server.close().await?;
    assert!(is_closed(&mut silent) && is_closed(&mut idle) && is_closed(&mut waiting));
    assert!(TcpStream::connect(("127.0.0.1", server.port())).is_err());
    server.close().await
}

#[native_e2e]
async fn a_fault_befalls_only_the_response_that_was_chosen(t: &Test) -> Result {
    let server = t.http(accounts()).await?;
    let proxy = t.fault_proxy(server.url("/accounts/")).await?;
    let ask = |line: &str| head(&mut send(&proxy, line, b"\r\n")?);
    let post = proxy.next("/a").method("post").drop();
    let third = proxy.next("/a").skip(2).mark();
    let queried = proxy.next("/a").matching(|request| request.query == "q").delay(BRIEF);
    let early = proxy.next("/b").hold();
    early.release();

    assert!(!ask("GET /a")?.contains("server-timing"));
    let texts = ["wait to drop POST /a", "no request fits, among [GET /a]"];
    let not_yet = post.reached().timeout(Duration::ZERO).await;
    assert_fails(not_yet, |cause| matches!(cause, Timeout { .. }), &texts);
    assert_eq!(ask("POST /a")?, "");
    assert!(ask("GET /a")?.contains(&format!("server-timing: {}\r", third.marker())));
    let asked = Instant::now();
    assert!(ask("GET /a?q")?.contains(&format!("server-timing: {}\r", queried.marker())));
    assert!(asked.elapsed() >= BRIEF && queried.marker() != third.marker());
    assert!(ask("HEAD /b")?.contains("content-length: 9"));
    assert!(!ask("POST /a?q")?.contains("server-timing"));
    assert_eq!((proxy.requests().len(), server.requests().len()), (6, 6));
    assert_eq!(server.requests()[1].path, "/accounts/a");

    server.close().await?;
    let misuse = |cause: &_| matches!(cause, Misuse { .. });
    let unanswered = proxy.next("/a").hold();
    assert!(ask("GET /a")?.starts_with("http/1.1 502"));
    assert_fails(unanswered.reached().await, misuse, &["gave no response", "refused"]);
    for upstream in
        ["https://127.0.0.1", "127.0.0.1:80", "http://a:b@127.0.0.1", "http://127.0.0.1?q"]
    {
        assert_fails(t.fault_proxy(upstream).await, misuse, &["plain `http://`"]);
    }
    Ok(())
}

#[native_e2e]
async fn the_proxy_leaves_bytes_streams_and_upgrades_intact(t: &Test) -> Result {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    let proxy = t.fault_proxy(format!("http://{address}")).await?;
    let accept = || -> Result<_> { Ok(BufReader::new(listener.accept()?.0)) };
    let bytes: Vec<u8> = (0..=255).cycle().take(30_000).collect();

    t.step("binary both ways, held");
    let held = proxy.next("/bytes").hold();
    let chunked =
        [b"transfer-encoding: chunked\r\n\r\n7530\r\n", &*bytes, b"\r\n0\r\n\r\n"].concat();
    let mut client = send(&proxy, "POST /bytes?a=%2F", &chunked)?;
    let mut upstream = accept()?;
    let asked = head(&mut upstream)?;
    assert!(asked.starts_with("post /bytes?a=%2f ") && asked.contains(&format!("host: {address}")));
    assert!(asked.contains("content-length: 30000") && read(&mut upstream, 30_000)? == bytes);
    let headers = "content-encoding: br\r\nserver-timing: db;dur=5\r\ncontent-length: 30000\r\n";
    let response = [format!("HTTP/1.1 206 Some\r\n{headers}\r\n").as_bytes(), &bytes].concat();
    upstream.get_mut().write_all(&response)?;
    assert!(held.reached().await?.body == bytes);
    held.release();
    let answer = head(&mut client)?;
    assert!(
        headers.lines().chain([" 206 ", held.marker()]).all(|it| answer.contains(it)),
        "{answer}"
    );
    assert!(read(&mut client, 30_000)? == bytes && is_closed(&mut client));

    t.step("a stream arrives as it is made, and one that breaks off does not look whole");
    proxy.next("/events").mark();
    let mut client = send(&proxy, "GET /events", b"\r\n")?;
    let mut upstream = accept()?;
    head(&mut upstream)?;
    upstream.get_mut().write_all(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")?;
    assert!(head(&mut client)?.contains("transfer-encoding: chunked"));
    for chunk in [b"3\r\none\r\n", b"3\r\ntwo\r\n"] {
        upstream.get_mut().write_all(chunk)?;
        assert_eq!(read(&mut client, 8)?, chunk);
    }
    drop(upstream);
    assert!(is_closed(&mut client));

    t.step("an upgraded connection, until the proxy closes");
    let upgrade = "connection: upgrade\r\nupgrade: websocket\r\n\r\n";
    let mut client = send(&proxy, "GET /socket", upgrade.as_bytes())?;
    let mut upstream = accept()?;
    assert!(head(&mut upstream)?.contains("upgrade: websocket"));
    upstream.get_mut().write_all(format!("HTTP/1.1 101 Go\r\n{upgrade}down").as_bytes())?;
    assert!(head(&mut client)?.contains("connection: upgrade"));
    client.get_mut().write_all(b"up")?;
    assert_eq!((read(&mut client, 4)?, read(&mut upstream, 2)?), (b"down".into(), b"up".into()));
    proxy.close().await?;
    assert!(is_closed(&mut client) && is_closed(&mut upstream));
    Ok(())
}
