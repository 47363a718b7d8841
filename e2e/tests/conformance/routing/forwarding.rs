//! `Route::to`.

use native_e2e::prelude::*;

use super::Lab;

routing_cases! {
    the_server_gets_the_request_and_the_page_its_answer,
    a_path_or_a_query_replaces_the_requests,
    every_kind_of_body_is_sent_on,
    a_status_and_headers_amend_the_answer,
    the_method_headers_and_body_of_the_request_can_be_changed,
    changed_headers_follow_a_redirect,
    a_server_is_asked_not_to_compress,
    redirects_are_followed,
    cookies_are_set_and_sent_only_on_chromium,
    a_server_that_has_closed_fails_the_request,
}

async fn the_server_gets_the_request_and_the_page_its_answer(lab: &Lab<'_>) -> Result {
    lab.route("https://to.shop.test/**", Route::to(lab.server.url(""))).await?;
    let url = "https://to.shop.test/to/a?status=201&x-served=1";
    let script = format!(
        "fetch({url:?}, {{ method: 'PATCH', headers: {{ 'x-own': 'é' }}, body: ' é' }})
            .then(async (it) => [it.url, it.status, it.headers.get('x-served'), await it.text()])"
    );
    lab.gives(&script, json!([url, 201, "1", "real PATCH é"])).await?;
    let request = &lab.served("/to/a")[0];
    assert_eq!(request.headers["x-own"].as_bytes(), [0xe9]);
    assert_eq!(request.header("content-type"), Some("text/plain;charset=UTF-8"));
    assert_eq!(request.header("host"), lab.server.url("").strip_prefix("http://"));
    lab.gives("xhr('https://to.shop.test/to/empty?text=')", "200 ").await
}

async fn a_path_or_a_query_replaces_the_requests(lab: &Lab<'_>) -> Result {
    lab.route("/old-path?*", Route::to(lab.server.url("/to/new"))).await?;
    lab.route("/old-query?*", Route::to(lab.server.url("/?text=ours"))).await?;
    let both = "[await ask('/old-path?text=theirs'), await ask('/old-query?text=theirs')]";
    lab.gives(both, ["200 theirs", "200 ours"]).await?;
    assert_eq!([lab.served("/to/new").len(), lab.served("/old-query").len()], [1, 1]);
    Ok(())
}

async fn every_kind_of_body_is_sent_on(lab: &Lab<'_>) -> Result {
    lab.route("/to/body", Route::to(lab.server.url(""))).await?;
    let all = "(async (form = new FormData()) => {
        form.append('file', new File(['lemons'], 'list.txt'));
        for (const body of [new Uint8Array([0, 128, 255]), new Blob(['blob']), 'x'.repeat(1.2e6), form]) {
            await fetch('/to/body', { method: 'POST', body });
        }
        return (await fetch(new Request('/to/body', { method: 'POST', body: 'whole' }))).status;
    })()";
    lab.gives(all, 200).await?;
    let [bytes, blob, large, form, whole] = &lab.served("/to/body")[..] else { panic!() };
    assert_eq!([&bytes.body[..], &blob.body, &whole.body], [&[0, 128, 255][..], b"blob", b"whole"]);
    assert_eq!(large.length, 1_200_000);
    let boundary = form.header("content-type").unwrap().split_once("boundary=").unwrap().1;
    let text = String::from_utf8_lossy(&form.body);
    assert!(text.contains(&format!("lemons\r\n--{boundary}--")), "{boundary}: {text}");
    Ok(())
}

async fn a_status_and_headers_amend_the_answer(lab: &Lab<'_>) -> Result {
    let route = Route::to(lab.server.url("")).with_status(418).header("x-a", "ours");
    lab.route("/to/amended?*", route).await?;
    let script = "fetch('/to/amended?x-a=1&x-b=2')
        .then(async (it) => [it.status, it.headers.get('x-a'), it.headers.get('x-b'), await it.text()])";
    lab.gives(script, json!([418, "ours", "2", "real GET"])).await
}

async fn the_method_headers_and_body_of_the_request_can_be_changed(lab: &Lab<'_>) -> Result {
    let to = || Route::to(lab.server.url("/to/changed"));
    let headers = "{ 'x-kept': 'a', 'x-set': 'b', 'x-gone': 'c', 'content-type': 'text/csv' }";
    let init = format!("{{ method: 'POST', body: 'page', headers: {headers} }}");
    let ask = format!("fetch(`${{api}}/change`, {init}).then((it) => it.status)");
    let long = "x".repeat(7500);
    for (route, method, body) in [
        (to().request_method("put"), "PUT", &b"page"[..]),
        (to().request_body("пушкин"), "POST", "пушкин".as_bytes()),
        (to().request_body([0, 128, 255]).request_method("PATCH"), "PATCH", &[0, 128, 255]),
        (to().request_body(&long), "POST", long.as_bytes()),
        (to().request_body(""), "POST", b""),
    ] {
        let route = route.request_header("X-Set", "ours").request_header("x-gone", "");
        lab.route("/change", route.request_header("x-new", "d")).await?;
        lab.gives(&ask, 200).await?;
        let request = lab.served("/to/changed").pop().unwrap();
        assert_eq!((request.method.as_str(), &request.body[..]), (method, body));
        let length = request.header("content-length").unwrap_or("0");
        assert_eq!(length, body.len().to_string());
        assert_eq!(
            ["x-kept", "x-set", "x-gone", "x-new", "content-type"].map(|it| request.header(it)),
            [Some("a"), Some("ours"), None, Some("d"), Some("text/csv")]
        );
    }
    assert_eq!(lab.listed("/change").await?[0].body, "page");
    Ok(())
}

async fn changed_headers_follow_a_redirect(lab: &Lab<'_>) -> Result {
    let route = Route::to(lab.server.url("/to/on?status=302&location=/to/arrived"));
    lab.route("/follow", route.request_header("x-new", "a").request_header("x-gone", "")).await?;
    let ask = "ask('/follow', { method: 'POST', body: '!', headers: { 'x-gone': 'b' } })";
    lab.gives(ask, "200 real GET").await?;
    let request = &lab.served("/to/arrived")[0];
    let headers = ["x-new", "x-gone", "content-length"].map(|name| request.header(name));
    assert_eq!(headers, [Some("a"), None, None]);
    Ok(())
}

async fn a_server_is_asked_not_to_compress(lab: &Lab<'_>) -> Result {
    lab.route("/to/plain", Route::to(lab.server.url(""))).await?;
    lab.gives("ask('/to/plain')", "200 real GET").await?;
    assert_eq!(lab.served("/to/plain")[0].header("accept-encoding"), None);
    Ok(())
}

async fn redirects_are_followed(lab: &Lab<'_>) -> Result {
    let other = super::serve(lab.t).await?;
    lab.route("/to/moved?**", Route::to(lab.server.url(""))).await?;
    for (status, answer) in [(302, "200 real GET"), (307, "200 real POST!")] {
        let path = format!("/to/moved?status={status}&location={}", other.url("/there"));
        let init = "{ method: 'POST', body: '!', headers: { authorization: 'a', 'x-own': 'b' } }";
        lab.gives(&format!("ask({path:?}, {init})"), answer).await?;
    }
    let [get, post] = &other.requests()[..] else { panic!() };
    assert_eq!([get.header("content-type"), post.header("authorization")], [None, None]);
    assert_eq!(post.header("x-own"), Some("b"));
    Ok(())
}

async fn cookies_are_set_and_sent_only_on_chromium(lab: &Lab<'_>) -> Result {
    let [one, two] = ["b=1; path=/pages", "c=2; path=/pages"];
    lab.route("/to/own", Route::status(200).header("set-cookie", one).header("set-cookie", two))
        .await?;
    lab.route("/to/served?**", Route::to(lab.server.url(""))).await?;
    let script = "(await ask('/to/own'), await ask('/to/served?set-cookie=d=3;path=/pages'), document.cookie)";
    let cookies = lab.is_chromium().then_some("b=1; c=2; d=3");
    lab.gives(script, cookies.unwrap_or_default()).await?;
    lab.route("/pages/signed-in", Route::to(lab.server.url(""))).await?;
    lab.gives("ask('signed-in', { method: 'POST', body: '!' })", "200 real POST!").await?;
    assert_eq!(lab.served("/pages/signed-in")[0].header("cookie"), cookies);
    Ok(())
}

async fn a_server_that_has_closed_fails_the_request(lab: &Lab<'_>) -> Result {
    let other = super::serve(lab.t).await?;
    lab.route("/to/closing", Route::to(other.url(""))).await?;
    lab.gives("ask('/to/closing')", "200 real GET").await?;
    other.close().await?;
    lab.gives("ask('/to/closing')", "TypeError").await
}
