//! With routes in place, a request that none matches goes on as if there were none.

use native_e2e::prelude::*;

use super::Lab;

routing_cases! {
    headers_and_bodies_reach_the_server,
    headers_from_an_iterator_reach_the_server,
    credentials_follow_a_redirect_only_within_their_origin,
    cookies_are_set_sent_and_deleted_through_redirects,
    redirects_are_followed_by_the_browsers_rules,
    a_synchronous_request_works,
    the_server_decides_on_cors,
    the_pages_own_data_is_no_request,
}

async fn headers_and_bodies_reach_the_server(lab: &Lab<'_>) -> Result {
    let init =
        "{ method: 'PUT', headers: { 'x-own': 'a' }, referrerPolicy: 'unsafe-url', body: ' é' }";
    lab.gives(&format!("ask(new Request(`${{api}}/pass/text`, {init}))"), "200 real PUT é").await?;
    let (request, page) =
        (&lab.served("/pass/text")[0], lab.eval::<String>("location.href").await?);
    assert_eq!([request.header("x-own"), request.header("referer")], [Some("a"), Some(&*page)]);
    assert!(page.starts_with(request.header("origin").unwrap()));

    let form = "(form = new FormData(), form.append('file', new File(['lemons'], 'list.txt')),
        /filename=\"list.txt\"\\s+Content-Type: \\S+\\s+lemons/.test(await ask(`${api}/pass/form`, { method: 'POST', body: form })))";
    lab.gives(form, true).await?;
    let large =
        "(await ask(`${api}/pass/large`, { method: 'POST', body: 'x'.repeat(2e6) })).length";
    lab.gives(large, 2_000_000 + "200 real POST".len()).await
}

async fn headers_from_an_iterator_reach_the_server(lab: &Lab<'_>) -> Result {
    let ask = "ask(`${api}/pass/once`, { headers: new Map([['x-own', 'a']]).entries() })";
    lab.gives(ask, "200 real GET").await?;
    assert_eq!(lab.served("/pass/once")[0].header("x-own"), Some("a"));
    Ok(())
}

async fn credentials_follow_a_redirect_only_within_their_origin(lab: &Lab<'_>) -> Result {
    let other = super::serve(lab.t).await?;
    for target in ["/pass/signed".into(), other.url("/signed")] {
        let path = format!("/pass/sign?status=302&location={target}");
        let ask = format!("ask(api + {path:?}, {{ headers: {{ authorization: 'none' }} }})");
        lab.gives(&ask, "200 real GET").await?;
    }
    assert_eq!(lab.served("/pass/sign")[0].header("authorization"), Some("none"));
    assert_eq!(lab.served("/pass/signed")[0].header("authorization"), Some("none"));
    assert!(other.requests().iter().all(|it| it.header("authorization").is_none()));
    Ok(())
}

async fn cookies_are_set_sent_and_deleted_through_redirects(lab: &Lab<'_>) -> Result {
    for cookie in ["a=1", "a=2", "a=;max-age=0"] {
        let path = format!("/pass/set?status=302&location=/pass/cookie&set-cookie={cookie}");
        lab.gives(&format!("ask(api + {path:?}, {{ credentials: 'include' }})"), "200 real GET")
            .await?;
    }
    let served = lab.served("/pass/cookie");
    let sent = Vec::from_iter(served.iter().map(|request| request.header("cookie")));
    assert_eq!(sent, [Some("a=1"), Some("a=2"), None]);
    Ok(())
}

async fn redirects_are_followed_by_the_browsers_rules(lab: &Lab<'_>) -> Result {
    let other = super::serve(lab.t).await?;
    for (status, answer) in [(302, "200 real GET"), (307, "200 real POST!")] {
        let path = format!("/pass/moved?status={status}&location={}", other.url("/there"));
        let init = "{ method: 'POST', body: '!', headers: { 'x-own': 'a' } }";
        lab.gives(&format!("ask(api + {path:?}, {init})"), answer).await?;
    }
    let init = "{ headers: { 'x-own': 'b' } }";
    let near = format!("ask(`${{api}}/pass/moved?status=302&location=/pass/near`, {init})");
    lab.gives(&near, "200 real GET").await?;
    assert_eq!(lab.served("/pass/near")[0].header("x-own"), Some("b"));
    let host = other.url("").replace("http://", "");
    let heads = other.requests().into_iter().map(|request| {
        assert_eq!([request.header("host"), request.header("x-own")], [Some(&*host), Some("a")]);
        request.length
    });
    assert_eq!(Vec::from_iter(heads), [0, 1]);
    Ok(())
}

async fn a_synchronous_request_works(lab: &Lab<'_>) -> Result {
    let blocking = |path: &str| {
        format!(
            "(async (request = new XMLHttpRequest()) => {{
                request.open('GET', api + {path:?}, false);
                request.send();
                return request.responseText;
            }})().catch((error) => error.name)"
        )
    };
    lab.gives(&blocking("/pass/sync?status=302&location=/pass/there"), "real GET").await?;

    // One that a route matches never gets past it, though only Chromium can wait for the answer.
    lab.route("/blocking", Route::text("routed")).await?;
    lab.gives("ask(`${api}/blocking`)", "200 routed").await?;
    let expected = if lab.is_chromium() { "routed" } else { "NetworkError" };
    lab.gives(&blocking("/blocking"), expected).await?;
    assert!(lab.served("/blocking").is_empty());
    Ok(())
}

async fn the_server_decides_on_cors(lab: &Lab<'_>) -> Result {
    lab.gives("ask(`${api}/pass/options`, { method: 'OPTIONS' })", "200 real OPTIONS").await?;
    // The server of the pages allows no other origin.
    lab.gives("ask(`http://localhost:${location.port}${location.pathname}`)", "TypeError").await
}

async fn the_pages_own_data_is_no_request(lab: &Lab<'_>) -> Result {
    lab.route(containing("own-data"), Route::text("routed")).await?;
    let all = "[await ask('data:,own-data'), await ask(URL.createObjectURL(new Blob(['b']))), await ask('/own-data')]";
    lab.gives(all, ["200 own-data", "200 b", "200 routed"]).await?;
    assert!(lab.requests().await?.iter().all(|it| !it.url.starts_with(['d', 'b'])));
    Ok(())
}
