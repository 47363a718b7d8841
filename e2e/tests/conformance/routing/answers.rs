//! What a route gives to `fetch` and `XMLHttpRequest`, and which route that is.

use std::time::{Duration, Instant};

use native_e2e::ErrorKind;
use native_e2e::prelude::*;

use super::Lab;
use crate::support::{assert_fails, assert_refused};

routing_cases! {
    each_kind_of_answer_arrives_and_the_server_hears_nothing,
    a_response_has_its_address_status_text_and_headers,
    bytes_arrive_unchanged_and_a_file_is_read_each_time,
    an_xhr_gets_the_events_and_the_types_of_a_real_one,
    a_fetch_keeps_the_rules_of_a_real_one,
    an_xhr_with_a_login_in_its_address_is_answered,
    any_scheme_is_answered,
    the_latest_route_answers_until_it_is_used_up_or_removed,
    requests_at_once_are_counted_in_order,
    an_address_is_matched_whole_by_glob_or_by_matcher,
    an_address_is_matched_as_it_is_sent,
    a_delay_holds_the_request_back,
    a_page_may_give_up_a_request_that_waits,
    cors_needs_nothing,
    a_route_may_name_the_origins_that_it_allows,
    the_pages_policy_still_applies,
    a_route_that_cannot_work_is_refused,
}

async fn each_kind_of_answer_arrives_and_the_server_hears_nothing(lab: &Lab<'_>) -> Result {
    let odd = "');</script>${1}\\ é🦀";
    for (route, fetched, sent) in [
        (Route::json(json!({ "rate": 2 })), r#"200 {"rate":2}"#, None),
        (Route::text(odd), &format!("200 {odd}"), None),
        (Route::status(503), "503 ", None),
        (Route::text("taken").with_status(422), "422 taken", None),
        (Route::text("odd").with_status(430), "430 odd", None),
        (Route::text("unsent").with_status(204), "204 ", None),
        (Route::abort(), "TypeError", Some("error")),
    ] {
        lab.route("/kinds", route).await?;
        let both = "[await ask(`${api}/kinds`), await xhr(`${api}/kinds`)]";
        lab.gives(both, [fetched, sent.unwrap_or(fetched)]).await?;
    }
    lab.route("/kinds", Route::text("unsent")).await?;
    lab.gives("ask(`${api}/kinds`, { method: 'HEAD' })", "200 ").await?;
    assert!(lab.served("/kinds").is_empty());
    Ok(())
}

async fn a_response_has_its_address_status_text_and_headers(lab: &Lab<'_>) -> Result {
    let route = Route::json(1).with_status(429).header("Retry-After", "30");
    lab.route("/head", route.header("x-tag", "a").header("x-tag", "b")).await?;
    let url = lab.server.url("/head");
    let expected = json!([url, "Too Many Requests", "application/json", "30", "a, b"]);
    let names = "['content-type', 'retry-after', 'x-tag']";
    let fetched = format!(
        "fetch(`${{api}}/head#top`).then((it) => [it.clone().url, it.statusText, ...{names}.map((name) => it.headers.get(name))])"
    );
    lab.gives(&fetched, expected.clone()).await?;
    let sent = format!(
        "send(`${{api}}/head`).then((it) => [it.responseURL, it.statusText, ...{names}.map((name) => it.getResponseHeader(name))])"
    );
    lab.gives(&sent, expected).await?;

    lab.route("/typed", Route::text("a,b").header("content-type", "text/csv; charset=utf-8"))
        .await?;
    let kind = "(await fetch(`${api}/typed`)).headers.get('content-type')";
    lab.gives(kind, "text/csv; charset=utf-8").await
}

async fn bytes_arrive_unchanged_and_a_file_is_read_each_time(lab: &Lab<'_>) -> Result {
    let file = lab.t.home().file("answers/Data.PDF");
    file.write("")?;
    lab.route("/file", Route::file("answers/Data.PDF")).await?;
    let read = "fetch(`${api}/file`).then(async (it) => [it.headers.get('content-type'), ...new Uint8Array(await it.arrayBuffer())])";
    lab.gives(read, ["application/pdf"]).await?;
    file.write([0, 128, 255, 10])?;
    lab.gives(read, json!(["application/pdf", 0, 128, 255, 10])).await?;
    file.write("x".repeat(1 << 20))?;
    lab.gives("(await ask(`${api}/file`)).length", (1 << 20) + 4).await
}

async fn an_xhr_gets_the_events_and_the_types_of_a_real_one(lab: &Lab<'_>) -> Result {
    lab.route("/xhr/json", Route::json(json!({ "a": 1 }))).await?;
    lab.route("/xhr/xml", Route::text("<a>b</a>").header("content-type", "text/xml")).await?;
    let events = |path| {
        format!(
            "send(api + '{path}', {{}}, (it) => {{
                it.seen = new Set();
                for (const type of ['readystatechange', 'loadstart', 'progress', 'load', 'loadend']) {{
                    it.addEventListener(type, () => it.seen.add(type === 'readystatechange' ? it.readyState : type));
                }}
            }}).then((it) => [...it.seen])"
        )
    };
    let order = json!([1, "loadstart", 2, 3, "progress", 4, "load", "loadend"]);
    lab.gives(&events("/xhr/real"), order.clone()).await?;
    lab.gives(&events("/xhr/json"), order).await?;
    let typed = "[
        (await send(`${api}/xhr/json`, { responseType: 'json' })).response,
        (await send(`${api}/xhr/json`, { responseType: 'arraybuffer' })).response.byteLength,
        (await send(`${api}/xhr/json`, { responseType: 'blob' })).response.type,
        (await send(`${api}/xhr/xml`)).responseXML.documentElement.tagName,
    ]";
    lab.gives(typed, json!([{ "a": 1 }, 7, "application/json", "a"])).await?;
    let again = "send(`${api}/xhr/json`).then((it) => new Promise((done) => {
        it.open('GET', `${api}/xhr/real`);
        it.onload = () => done(it.responseText);
        it.send();
    }))";
    lab.gives(again, "real GET").await
}

async fn a_fetch_keeps_the_rules_of_a_real_one(lab: &Lab<'_>) -> Result {
    lab.route("/rules/routed", Route::status(200)).await?;
    for path in ["/rules/real?text=", "/rules/routed"] {
        let script = format!(
            "(async (url, whole = new Request(url, {{ method: 'POST', body: 'a' }})) => [
                await fetch(url).then((it) => [it.type, it.body === null]),
                await fetch(url, {{ mode: 'no-cors' }}).then((it) => [it.type, it.status]),
                await ask(url, {{ mode: 'same-origin' }}),
                [await ask(whole), await ask(whole)],
            ])(api + {path:?})"
        );
        let expected = json!([["cors", false], ["opaque", 0], "TypeError", ["200 ", "TypeError"]]);
        lab.gives(&script, expected).await?;
    }
    Ok(())
}

async fn an_xhr_with_a_login_in_its_address_is_answered(lab: &Lab<'_>) -> Result {
    lab.route(lab.server.url("/login"), Route::text("routed")).await?;
    lab.gives("xhr(`${api.replace('//', '//ada:none@')}/login`)", "200 routed").await?;
    assert_eq!([lab.listed("/login").await?.len(), lab.served("/login").len()], [1, 0]);
    Ok(())
}

async fn any_scheme_is_answered(lab: &Lab<'_>) -> Result {
    // The second is one that the app itself serves.
    let own = lab.has("Tauri IPC").then_some("tauri://localhost/rates.json");
    for url in ["https://api.shop.test/v1/rates"].into_iter().chain(own) {
        lab.route(url, Route::text("2")).await?;
        lab.gives(&format!("[await ask({url:?}), await xhr({url:?})]"), ["200 2"; 2]).await?;
    }
    Ok(())
}

async fn the_latest_route_answers_until_it_is_used_up_or_removed(lab: &Lab<'_>) -> Result {
    let once = "ask(`${api}/turns/a`)";
    lab.route("/turns/*", Route::text("first")).await?;
    lab.route("/turns/a", Route::text("second").times(2)).await?;
    lab.route("/turns/a", Route::abort().times(1)).await?;
    for expected in ["TypeError", "200 second", "200 second", "200 first"] {
        lab.gives(once, expected).await?;
    }
    lab.route("/turns/a", Route::text("third").times(5)).await?;
    lab.gives(once, "200 third").await?;
    lab.unroute("/turns/a").await?;
    lab.gives(once, "200 first").await?;
    lab.unroute("/turns/*").await?;
    lab.gives(once, "200 real GET").await?;
    assert_refused(lab.unroute("/turns/b").await, &["no such route"]);

    lab.route("/turns/last", Route::text("once").times(1)).await?;
    let post = "`${api}/turns/last`, { method: 'POST', body: '!' }";
    let thrice = format!("[await ask({post}), await ask({post}), await xhr({post})]");
    lab.gives(&thrice, ["200 once", "200 real POST!", "200 real POST!"]).await
}

async fn requests_at_once_are_counted_in_order(lab: &Lab<'_>) -> Result {
    let slow = Route::text("slow").delay(Duration::from_millis(50));
    lab.route("/equal", slow.times(1)).await?;
    lab.route("/equal", Route::text("quick").times(1)).await?;
    let all = "(await Promise.all([1, 2, 3].map(() => ask(`${api}/equal`)))).sort()";
    lab.gives(all, ["200 quick", "200 real GET", "200 slow"]).await
}

async fn an_address_is_matched_whole_by_glob_or_by_matcher(lab: &Lab<'_>) -> Result {
    let whole = lab.server.url("/match/*");
    for (wanted, met, missed) in [
        (whole.as_str().into(), "/match/a", "/match/a/b"),
        ("**/glob/**/*.{js,css}".into(), "/glob/a/b/c.css", "/glob/c.json"),
        ("/query?a=*".into(), "/query?a=1|2", "/query_a=1"),
        ("/plain".into(), "/plain", "/plain?a=1"),
        (exactly(lab.server.url("/star*")), "/star*", "/stars"),
        (containing("PART").any_case(), "/a/apart/b", "/a/par/t"),
        (pattern(r"/item/\d+$"), "/item/12", "/item/12a"),
    ] {
        lab.route(wanted, Route::text("met")).await?;
        let thrice = format!(
            "[await ask(api + {met:?}), await ask(api + {met:?}), await ask(api + {missed:?})]"
        );
        lab.gives(&thrice, ["200 met", "200 met", "200 real GET"]).await?;
    }
    Ok(())
}

async fn an_address_is_matched_as_it_is_sent(lab: &Lab<'_>) -> Result {
    lab.route("/a café", Route::text("encoded")).await?;
    lab.route("/bad?rnd=%911", Route::text("badly")).await?;
    let all = "[await ask(`${api}/a café#menu`), await ask('/a%20caf%C3%A9'), await ask('/bad?rnd=%911')]";
    lab.gives(all, ["200 encoded", "200 encoded", "200 badly"]).await
}

async fn a_delay_holds_the_request_back(lab: &Lab<'_>) -> Result {
    let delay = Duration::from_millis(200);
    lab.route("/slow", Route::text("late").delay(delay)).await?;
    for call in ["ask", "xhr"] {
        let start = Instant::now();
        lab.gives(&format!("{call}(`${{api}}/slow`)"), "200 late").await?;
        assert!(start.elapsed() >= delay, "{call}");
    }
    Ok(())
}

async fn a_page_may_give_up_a_request_that_waits(lab: &Lab<'_>) -> Result {
    lab.route("/never/*", Route::text("").delay(Duration::from_secs(3600))).await?;
    let start = "void (stop = new AbortController(), waiting = [
        ask(`${api}/never/fetch`, { signal: stop.signal }),
        send(`${api}/never/xhr`, {}, (it) => (window.request = it)).then((it) => it.end),
        xhr(`${api}/never/timed`, { timeout: 50 }),
    ])";
    lab.eval::<()>(start).await?;
    lab.wait_until_listed("/never/timed").await?;
    let ends = "(stop.abort(), request.abort(), Promise.all(waiting))";
    lab.gives(ends, ["AbortError", "abort", "timeout"]).await?;
    assert!(lab.listed("/never/").await?.iter().all(|request| request.status.is_none()));

    // The answer then finds nobody, and the next one is not taken for it.
    lab.route("/soon", Route::text("soon").delay(Duration::from_millis(100))).await?;
    lab.eval::<()>("void ask(`${api}/soon`)").await?;
    lab.show("").await?;
    lab.gives("ask(`${api}/soon`)", "200 soon").await
}

async fn cors_needs_nothing(lab: &Lab<'_>) -> Result {
    lab.route("/cors", Route::text("yes")).await?;
    for init in [
        "{ method: 'POST', headers: { 'content-type': 'application/json', 'x-own': '1' }, body: '{}' }",
        "{ method: 'DELETE', credentials: 'include' }",
        "{ method: 'OPTIONS' }",
    ] {
        lab.gives(&format!("ask(`${{api}}/cors`, {init})"), "200 yes").await?;
    }
    lab.gives("xhr(`${api}/cors`, { method: 'PUT', withCredentials: true })", "200 yes").await?;
    let methods = lab.listed("/cors").await?.into_iter().map(|request| request.method);
    assert_eq!(Vec::from_iter(methods), ["POST", "DELETE", "OPTIONS", "PUT"]);
    assert!(lab.served("/cors").is_empty());
    Ok(())
}

async fn a_route_may_name_the_origins_that_it_allows(lab: &Lab<'_>) -> Result {
    let all = "[await ask(`${api}/allowed`), await xhr(`${api}/allowed`), await ask(`${api}/allowed`, { credentials: 'include' })]";
    for (origin, expected) in [
        ("*", ["200 yes", "200 yes", "TypeError"]),
        ("https://other.test", ["TypeError", "error", "TypeError"]),
    ] {
        let route = Route::text("yes").header("access-control-allow-origin", origin);
        lab.route("/allowed", route).await?;
        lab.gives(all, expected).await?;
    }
    Ok(())
}

async fn the_pages_policy_still_applies(lab: &Lab<'_>) -> Result {
    lab.route("https://*.policy.test/", Route::text("allowed")).await?;
    let policy = "connect-src https://a.policy.test http://127.0.0.1:*";
    let forbid = "(content) => void document.head.append(
        Object.assign(document.createElement('meta'), { httpEquiv: 'Content-Security-Policy', content }))";
    lab.eval_with::<()>(forbid, policy).await?;
    let all = "[await ask('https://a.policy.test'), await ask('https://b.policy.test'), await xhr('https://b.policy.test')]";
    lab.gives(all, ["200 allowed", "TypeError", "error"]).await
}

async fn a_route_that_cannot_work_is_refused(lab: &Lab<'_>) -> Result {
    for (url, route, problem) in [
        ("api/users", Route::abort(), "can match no whole address"),
        ("**/{a,b", Route::abort(), "has a `{` with no `}`"),
        ("/a", Route::status(302), "cannot redirect"),
        ("/a", Route::status(99), "not from 200 to 599"),
        ("/a", Route::abort().times(0), "would answer nothing"),
        ("/a", Route::abort().with_status(500), "no status or headers"),
        ("/a", Route::text("").header("a b", ""), "the header \"a b\""),
        ("/a", Route::to("127.0.0.1:1"), "begins with http://"),
        ("/a", Route::text("").request_method("PUT"), "sends nowhere"),
        ("/a", Route::to(lab.server.url("")).request_method("a b"), "is no method"),
        ("/a", Route::to(lab.server.url("")).request_header("Host", "a"), "the connection's"),
        ("/a", Route::file("."), "is not a file"),
    ] {
        assert_refused(lab.route(url, route).await, &[problem, "answers.rs:"]);
    }
    assert_refused(lab.route(pattern("("), Route::abort()).await, &["regular expression"]);
    let missing = lab.route("/a", Route::file("nowhere.json")).await;
    assert_fails(missing, |cause| matches!(cause, ErrorKind::Io { .. }), &["nowhere.json"]);
    Ok(())
}
