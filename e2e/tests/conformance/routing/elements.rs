//! The requests that only an inspector can hold back: those of elements, frames and workers.

use std::time::Duration;

use native_e2e::prelude::*;

use super::Lab;
use crate::support::assert_refused;

routing_cases! {
    images_are_answered_and_aborted,
    style_sheets_scripts_and_preloads_are_answered,
    an_element_that_no_route_matches_loads_through_redirects,
    nothing_comes_from_a_cache,
    frames_and_their_requests_are_answered,
    an_isolated_frame_takes_a_click,
    workers_and_beacons_are_answered,
    an_aborted_frame_stays_empty,
    a_body_from_a_frame_is_listed_exactly_or_not_at_all,
    a_navigation_is_answered,
    a_whole_site_can_be_made_of_routes,
    offline_fails_what_would_leave_the_machine,
    a_service_worker_does_not_get_in_the_way,
    an_aborted_navigation_reaches_no_server,
}

fn typed(kind: &str, text: &str) -> Route {
    Route::text(text).header("content-type", kind)
}

fn picture(width: u32) -> Route {
    let svg = format!("<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='1'/>");
    typed("image/svg+xml; charset=utf-8", &svg)
}

pub async fn are_not_seen(lab: &Lab<'_>) -> Result {
    // With a route still in force, the image would fail the test.
    lab.route("/unseen.svg", picture(3).times(1)).await?;
    lab.gives(
        "[(await fetch(`${api}/unseen.svg`)).ok, await load('img', { src: `${api}/unseen.svg` })]",
        json!([true, null]),
    )
    .await?;
    assert_eq!([lab.served("/unseen.svg").len(), lab.listed("/unseen.svg").await?.len()], [1, 1]);
    Ok(())
}

/// On the first page, whose files the app itself serves.
pub async fn on_the_apps_own_scheme(app: &App) -> Result {
    app.route("**/own.svg", picture(7).delay(Duration::from_millis(20))).await?;
    app.route("**/engines/lost.css", Route::abort()).await?;
    app.route("**/own.js", typed("text/javascript; charset=utf-8", "own = 'é'")).await?;
    app.route("**/side.html", typed("text/html", "<h1>Routed</h1>").times(1)).await?;
    let load = "async (all) => Promise.all(all.map(([tag, members]) => new Promise((done) => {
        const element = Object.assign(document.createElement(tag), members);
        element.onload = () => done(element.naturalWidth ?? element.contentDocument?.body.textContent ?? window.own);
        element.onerror = () => done('failed');
        document.body.append(element);
    })))";
    let all = json!([
        ["img", { "src": "own.svg#top" }],
        ["link", { "rel": "stylesheet", "href": "lost.css" }],
        ["script", { "src": "own.js" }],
        ["iframe", { "src": "side.html" }],
    ]);
    assert_eq!(app.eval_with::<Value>(load, (all,)).await?, json!([7, "failed", "é", "Routed"]));
    let again = json!([["iframe", { "src": "side.html" }]]);
    assert!(app.eval_with::<Vec<String>>(load, (again,)).await?[0].contains("Remember"));
    let listed = app.requests().await?.into_iter().filter(|it| it.url.ends_with("/own.svg"));
    assert_eq!(Vec::from_iter(listed.map(|it| it.status)), [Some(200)]);

    // The first answer finds its page gone.
    let late = Route::status(404).delay(Duration::from_millis(300));
    app.route("**/late.js", late).await?;
    app.eval::<()>("void import('./late.js').catch(() => {})").await?;
    app.reload().await?;
    let late = json!([["script", { "src": "late.js" }]]);
    assert_eq!(app.eval_with::<Value>(load, (late,)).await?, json!(["failed"]));
    Ok(())
}

async fn images_are_answered_and_aborted(lab: &Lab<'_>) -> Result {
    let icon = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/desk/src-tauri/icons/icon.png");
    let width =
        png::Decoder::new(std::io::Cursor::new(std::fs::read(icon)?)).read_info()?.info().width;
    lab.route("https://cdn.shop.test/*.png", Route::file(icon)).await?;
    lab.route("/drawn.svg", picture(7)).await?;
    lab.route("**/avatar.png", Route::abort()).await?;
    let widths = "Promise.all(['https://cdn.shop.test/a.png', '/drawn.svg', `${api}/avatar.png`]
        .map(async (src) => (await load('img', { src }))?.naturalWidth ?? null))";
    lab.gives(widths, json!([width, 7, null])).await?;
    let [listed] = &lab.listed("/drawn.svg").await?[..] else { panic!() };
    assert_eq!(listed.status, Some(200));
    assert!(listed.header("referer").is_some_and(|page| page.contains("/pages/")));
    assert!(lab.served("/avatar.png").is_empty());
    Ok(())
}

async fn style_sheets_scripts_and_preloads_are_answered(lab: &Lab<'_>) -> Result {
    let sheet = "p { --picture: url(/behind.svg); background: var(--picture); width: 5px }";
    lab.route("/sheet.css", typed("text/css", sheet)).await?;
    lab.route("/behind.svg", picture(1)).await?;
    lab.route("/early.js", typed("text/javascript", "early = 'é'")).await?;
    lab.route("https://cdn.shop.test/*.mjs", typed("text/javascript", "export default 4")).await?;
    lab.show(
        "<link rel=preload as=script href=/early.js><link rel=stylesheet href=/sheet.css>
         <script src=/early.js></script><script>seen = early</script><p>text",
    )
    .await?;
    let script = "[seen, document.querySelector('p').offsetWidth, (await load('script', { type: 'module', src: 'https://cdn.shop.test/a.mjs' })).type]";
    lab.gives(script, json!(["é", 5, "module"])).await?;
    lab.wait_until_listed("/behind.svg").await
}

async fn an_element_that_no_route_matches_loads_through_redirects(lab: &Lab<'_>) -> Result {
    let script = "/real.js%3Fcontent-type=text/javascript%26text=real=1";
    let src = lab.server.url(&format!("/moved.js?status=302&location={script}"));
    lab.show(&format!("<link rel=preload as=script href='{src}'><script src='{src}'></script>"))
        .await?;
    lab.gives("real", 1).await?;
    let statuses = lab.listed("real.js").await?.into_iter().map(|request| request.status);
    assert_eq!(Vec::from_iter(statuses)[..2], [Some(302), Some(200)]);
    Ok(())
}

async fn nothing_comes_from_a_cache(lab: &Lab<'_>) -> Result {
    let page = "<img src=/cached.svg>";
    for width in [1, 2] {
        lab.route("/cached.svg", picture(width).header("cache-control", "max-age=3600")).await?;
        lab.show(page).await?;
        lab.gives("document.images[0].naturalWidth", width).await?;
    }
    Ok(())
}

async fn frames_and_their_requests_are_answered(lab: &Lab<'_>) -> Result {
    let asks = "<script>fetch('https://api.shop.test/framed').then((it) => it.text())
        .then((text) => (document.body.textContent = text))</script>";
    lab.route("**/frame.html", typed("text/html", &format!("<body>{asks}"))).await?;
    lab.route("https://api.shop.test/framed", Route::text("answered")).await?;
    let elsewhere = lab.server.url("/frame.html").replace("127.0.0.1", "localhost");
    lab.show(&format!(
        "<iframe id=own src=/frame.html></iframe><iframe id=other src={elsewhere}></iframe>
         <iframe id=none sandbox=allow-scripts src=/frame.html></iframe>"
    ))
    .await?;
    for frame in ["#own", "#other", "#none"] {
        lab.css(frame).css("body").expect_text("answered").await?;
    }

    // Its origin is "null", and the header calls for a preflight.
    let asks = "<body><script>fetch('https://api.shop.test/framed', { headers: { 'x-own': 'a' } })
        .then(async (it) => (document.body.textContent = await it.text()))</script>";
    let add = "(srcdoc) => void load('iframe', { id: 'blank', sandbox: 'allow-scripts', srcdoc })";
    // Its first request races with our hold on it, so one frame proves little.
    for _ in 0..10 {
        lab.eval_with::<()>(add, (asks,)).await?;
        lab.css("#blank").css("body").expect_text("answered").await?;
        lab.eval::<()>("blank.remove()").await?;
    }

    // A frame may go while its request waits.
    lab.route("/held.html", Route::text("").delay(Duration::from_millis(100))).await?;
    lab.eval::<()>("void load('iframe', { id: 'held', src: '/held.html' })").await?;
    lab.wait_until_listed("/held.html").await?;
    lab.gives("(held.remove(), ask('/held.html'))", "200 ").await
}

async fn an_isolated_frame_takes_a_click(lab: &Lab<'_>) -> Result {
    let isolated = |body: &str| {
        typed("text/html", body)
            .header("cross-origin-embedder-policy", "require-corp")
            .header("cross-origin-opener-policy", "same-origin")
            .header("cross-origin-resource-policy", "cross-origin")
    };
    let inner = lab.server.url("/inner.html").replace("127.0.0.1", "localhost");
    let frame = format!(
        "<iframe id=isolated allow=cross-origin-isolated sandbox='allow-same-origin allow-scripts' src={inner}></iframe>"
    );
    lab.route("/inner.html", isolated("<button onclick='textContent = `Done`'>Go</button>"))
        .await?;
    lab.route("/outer.html", isolated(&frame)).await?;
    lab.show("<a href=/outer.html>Open</a>").await?;
    lab.role("link", "Open").click().await?;
    lab.css("#isolated").role("button", "Go").click().await?;
    lab.css("#isolated").role("button", "Done").expect_visible().await
}

async fn workers_and_beacons_are_answered(lab: &Lab<'_>) -> Result {
    let worker = "importScripts('/imported.js');
        onmessage = async ({ data }) => postMessage(imported + await (await fetch(data)).text())";
    lab.route("/worker.js", typed("text/javascript", worker)).await?;
    lab.route("/imported.js", typed("text/javascript", "imported = 'a'")).await?;
    let asked = "new Promise((done) => {
        (window.worker ??= new Worker('/worker.js')).onmessage = ({ data }) => done(data);
        worker.postMessage('/of-a-worker');
    })";
    lab.gives(asked, "a").await?;
    lab.route("/of-a-worker", Route::text("b")).await?;
    lab.gives(asked, "ab").await?;

    lab.route("/beacon", Route::to(lab.server.url("/heard"))).await?;
    lab.gives("navigator.sendBeacon('/beacon', 'bye')", true).await?;
    let heard = lab.t.eventually(async || Ok(lab.served("/heard")), |all| !all.is_empty()).await?;
    assert_eq!(heard[0].body, "bye");
    Ok(())
}

async fn an_aborted_frame_stays_empty(lab: &Lab<'_>) -> Result {
    lab.route("/aborted.html", Route::abort()).await?;
    lab.show(&format!("<iframe src={}></iframe>", lab.server.url("/aborted.html"))).await?;
    let [request] = &lab.listed("/aborted.html").await?[..] else { panic!() };
    assert!(request.status.is_none() && lab.served("/aborted.html").is_empty());
    Ok(())
}

async fn a_body_from_a_frame_is_listed_exactly_or_not_at_all(lab: &Lab<'_>) -> Result {
    lab.route("/framed-body", Route::status(200)).await?;
    lab.show("<iframe srcdoc=a></iframe>").await?;
    let all = "(async () => {
        for (const body of ['\"é\"', new Uint8Array([34, 233, 34]), new Blob(['1'])]) {
            await frames[0].fetch('/framed-body', { method: 'POST', body });
        }
        return null;
    })()";
    lab.gives(all, ()).await?;
    let [text, bytes, blob] = &lab.listed("/framed-body").await?[..] else { panic!() };
    assert_eq!(text.json::<String>()?, "é");
    for (request, sent) in [(bytes, &[34, 233, 34][..]), (blob, b"1")] {
        if request.body != sent {
            assert_refused(request.json::<Value>(), &["could not be read"]);
        }
    }
    Ok(())
}

async fn a_whole_site_can_be_made_of_routes(lab: &Lab<'_>) -> Result {
    let page = "<link rel=stylesheet href=a.css><script src=a.js></script><a href=b.html>On</a>";
    lab.route("http://site.test/a.html", typed("text/html", page)).await?;
    lab.route("http://site.test/b.html", typed("text/html", "<h1>Second</h1>")).await?;
    lab.route("http://site.test/a.css", typed("text/css", "a { display: block; width: 50px }"))
        .await?;
    lab.route("http://site.test/a.js", typed("text/javascript", "window.value = 1")).await?;
    lab.show("<a href=http://site.test/a.html>Go</a>").await?;
    lab.role("link", "Go").click().await?;
    lab.role("link", "On").expect_visible().await?;
    lab.gives("[value, document.links[0].offsetWidth]", [1, 50]).await?;
    lab.role("link", "On").click().await?;
    lab.role("heading", "Second").expect_visible().await?;

    // Going back asks again, unless the whole page has been kept alive, as Chromium keeps it.
    if lab.is_chromium() {
        return Ok(());
    }
    lab.route("http://site.test/a.html", typed("text/html", "<h1>Anew</h1>")).await?;
    lab.eval::<()>("void setTimeout(() => history.back())").await?;
    lab.role("heading", "Anew").expect_visible().await
}

async fn a_navigation_is_answered(lab: &Lab<'_>) -> Result {
    let html = "text/html; charset=utf-8";
    let action = "/posted?status=302&location=/done%3Fcontent-type=text/html";
    let form = &format!(
        "<script>document.cookie = 'e=5'</script><h1>Zoë</h1><form method=post action='{action}'><button>Send</button></form>"
    );
    lab.route(
        "/routed.html",
        typed(html, form).header("cross-origin-opener-policy", "same-origin"),
    )
    .await?;
    // Another site, which gets a process of its own.
    let url = lab.server.url("/routed.html#top").replace("127.0.0.1", "localhost");
    lab.show(&format!("<a href={url}>Go</a>")).await?;
    lab.role("link", "Go").click().await?;
    lab.role("heading", "Zoë").expect_visible().await?;
    assert_eq!(lab.listed("/routed.html").await?[0].url, url.replace("#top", ""));
    assert!(lab.served("/routed.html").is_empty());

    lab.role("button", "Send").click().await?;
    lab.text("real GET").expect_visible().await?;
    assert_eq!(lab.served("/done")[0].header("cookie"), Some("e=5"));
    Ok(())
}

async fn offline_fails_what_would_leave_the_machine(lab: &Lab<'_>) -> Result {
    let all = "[await ask('https://far.shop.test/a'), await xhr('http://far.shop.test/b'),
        await load('img', { src: 'https://far.shop.test/c' }), await ask(`${api}/near`),
        await new Promise((done) => (new WebSocket('wss://far.shop.test/d').onerror = () => done('closed')))]";
    lab.gives(all, json!(["TypeError", "error", null, "200 real GET", "closed"])).await?;
    let statuses = lab.listed("far.shop.test").await?.into_iter().map(|request| request.status);
    assert_eq!(Vec::from_iter(statuses)[..3], [None; 3]);
    Ok(())
}

async fn a_service_worker_does_not_get_in_the_way(lab: &Lab<'_>) -> Result {
    let server = super::serve(lab.t).await?;
    lab.route("/governed/data", Route::text("routed")).await?;
    let start = "/governed/a?content-type=text/html";
    lab.show(&format!("<a href={}>Go</a>", server.url(start))).await?;
    lab.role("link", "Go").click().await?;
    lab.text("real GET").expect_visible().await?;
    // It passes on every request but one.
    let register = "async (code) => {
        const query = new URLSearchParams({ 'content-type': 'text/javascript', text: code });
        const claimed = new Promise((done) => (navigator.serviceWorker.oncontrollerchange = done));
        await navigator.serviceWorker.register(`worker.js?${query}`);
        await claimed;
        return Promise.all(['own', 'data'].map(async (it) => (await fetch(it)).text()));
    }";
    let code = "onactivate = (event) => event.waitUntil(clients.claim());
        onfetch = (event) => { if (event.request.url.endsWith('own')) event.respondWith(new Response('its own')) }";
    assert_eq!(lab.eval_with::<Vec<String>>(register, code).await?, ["its own", "routed"]);
    // WebKit shows its inspector no other request of such a page.
    if !lab.is_chromium() {
        return Ok(());
    }
    lab.route("/governed/c.html", typed("text/html", "<h1>Routed</h1>")).await?;
    lab.eval::<()>("void (document.body.innerHTML = '<a href=c.html>On</a>')").await?;
    lab.role("link", "On").click().await?;
    lab.role("heading", "Routed").expect_visible().await
}

async fn an_aborted_navigation_reaches_no_server(lab: &Lab<'_>) -> Result {
    lab.route("/gone.html", Route::abort()).await?;
    lab.show(&format!("<a href={}>Go</a>", lab.server.url("/gone.html"))).await?;
    lab.role("link", "Go").click().await?;
    lab.wait_until_listed("/gone.html").await?;
    lab.text("real GET").expect_count(0).await?;
    assert!(lab.served("/gone.html").is_empty());
    Ok(())
}
