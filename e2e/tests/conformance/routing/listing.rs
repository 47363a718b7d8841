//! `requests`.

use native_e2e::prelude::*;

use super::Lab;
use crate::support::assert_refused;

routing_cases! {
    each_request_is_listed_once_and_in_order,
    an_xhr_that_is_sent_anew_as_it_loads_has_both_statuses,
    bodies_are_listed_as_they_were_sent,
}

async fn each_request_is_listed_once_and_in_order(lab: &Lab<'_>) -> Result {
    lab.route("/list/routed", Route::status(201)).await?;
    lab.route("/list/lost", Route::abort()).await?;
    let init = "{ method: 'post', headers: { 'X-Own': 'a' }, body: '{\"name\":\"Zoë\"}' }";
    let script = format!(
        "[await ask(`${{api}}/list/routed#top`, {init}), await xhr(`${{api}}/list/real?status=404`, {init}),
          await ask(`${{api}}/list/lost`), await ask(`${{api}}/list/routed`)].length"
    );
    lab.gives(&script, 4).await?;
    lab.show("").await?;
    let all = lab.listed("/list/").await?;
    let short = |it: &native_e2e::PageRequest| {
        format!("{} {} {:?}", it.method, it.url.replace(&lab.server.url("/list/"), ""), it.status)
    };
    assert_eq!(
        Vec::from_iter(all.iter().map(short)),
        [
            "POST routed Some(201)",
            "POST real?status=404 Some(404)",
            "GET lost None",
            "GET routed Some(201)"
        ]
    );
    for request in &all[..2] {
        assert_eq!(request.header("x-own"), Some("a"));
        assert_eq!(request.json::<Value>()?, json!({ "name": "Zoë" }));
    }
    Ok(())
}

async fn an_xhr_that_is_sent_anew_as_it_loads_has_both_statuses(lab: &Lab<'_>) -> Result {
    let script = "new Promise((done, _, request = new XMLHttpRequest(), left = [201, 202]) => {
        request.onload = () => {
            if (left.length === 0) return setTimeout(done, 0, null);
            request.open('GET', `${api}/polled?status=${left.shift()}`);
            request.send();
        };
        request.onload();
    })";
    lab.gives(script, ()).await?;
    let statuses = lab.listed("/polled").await?.into_iter().map(|request| request.status);
    assert_eq!(Vec::from_iter(statuses), [Some(201), Some(202)]);
    Ok(())
}

async fn bodies_are_listed_as_they_were_sent(lab: &Lab<'_>) -> Result {
    lab.route("/bodies", Route::status(200)).await?;
    let all = "(async (form = new FormData()) => {
        form.append('file', new Blob(['lemons']));
        const bodies = [new Uint8Array([0, 255]), new URLSearchParams({ a: 'b c' }), '', form];
        for (const body of [...bodies, 'x'.repeat(2e6), 'x'.repeat(5e6)]) await fetch('/bodies', { method: 'POST', body });
        return null;
    })()";
    lab.gives(all, ()).await?;
    let [bytes, pairs, empty, form, large, huge] = &lab.listed("/bodies").await?[..] else {
        panic!()
    };
    assert_eq!([&bytes.body[..], &pairs.body, &empty.body], [&[0, 255][..], b"a=b+c", b""]);
    assert!(String::from_utf8_lossy(&form.body).contains("\r\nlemons\r\n"));
    assert_eq!([large.body.len(), huge.body.len()], [2_000_000, 0]);
    assert_refused(huge.json::<Value>(), &["too large to keep"]);
    Ok(())
}
