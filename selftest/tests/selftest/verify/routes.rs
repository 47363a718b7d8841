use serde_json::json;

use super::{Session, assert_export_passes, assert_fails, desk_project};

const HELPERS: &str = "void (ask = (url, init) => fetch(url, init).then(async (it) => `${it.status} ${await it.text()}`, () => 'failed'), \
    call = (...values) => __TAURI__.core.invoke(...values).then((it) => it.byteLength ?? it, (error) => `!${error}`))";

#[test]
fn a_session_sets_routes_and_mocks_and_exports_them() {
    let project = desk_project();
    let session = Session::start(
        &project,
        &[
            r#"--route={"url": "https://api.shop.test/*", "json": {"EUR": 2}}"#,
            r#"--mock={"command": "note", "value": 42}"#,
            "--offline",
            "--ready=body",
            "--",
            "--no-csp",
            "--lab",
            "ipc",
        ],
    );
    session.ok(&["wait-for", "--selector", "test_id=start", "--text", "value 42"]);
    session.eval(HELPERS);

    let busy = ["--text=busy", "--status=429", "--header=Retry-After: 1", "--delay=5", "--times=1"];
    session.ok(&[&["route", "--url=rates$", "--match=pattern"], &busy[..]].concat());
    let headers = "{ authorization: 'Bearer ' + 'hunter2'.repeat(2) }";
    let init = format!("{{ method: 'POST', body: 'a', headers: {headers} }}");
    assert_eq!(session.eval(&format!("ask('https://api.shop.test/rates', {init})")), "429 busy");
    assert_eq!(session.eval("ask('https://api.shop.test/rates')"), r#"200 {"EUR":2}"#);
    session.ok(&["route", "--url=https://api.shop.test/*", "--remove"]);
    assert_eq!(session.eval("ask('https://api.shop.test/rates')"), "failed");
    let listed = session.ok(&["requests", "--limit=3"])["requests"].take();
    let fields = ["method", "body", "status"].map(|name| &listed[0][name]);
    assert_eq!(json!([fields, listed[2]["status"]]), json!([["POST", "a", 429], null]));
    assert!(!listed.to_string().contains("hunter2"), "{listed}");
    assert_fails(&session.ask(&["route", "--url=/a"]), "usage", "the route has no answer");
    assert_fails(&session.ask(&["route", "--url=a", "--abort"]), "usage", "no whole address");

    session.ok(&["mock", "--command=save", "--value=1", "--then=2", "--error", "--delay=5"]);
    let thrice = "Promise.all([call('save'), call('save'), call('save')])";
    assert_eq!(session.eval(thrice), json!(["!1", "!2", "!2"]));
    let read = [r#"--value={"a": "xyz"}"#, "--by=path", "--raw", "--channel=on", "--message=7"];
    session.ok(&[&["mock", "--command=read"], &read[..]].concat());
    let heard = "call('read', { path: 'a', on: new __TAURI__.core.Channel((it) => (heard = it)) }).then((it) => [heard, it])";
    assert_eq!(session.eval(heard), json!([7, 3]));
    session.ok(&["mock", "--command=note", "--remove"]);
    assert_eq!(session.eval("call('note', { text: 'a' })"), 1);
    assert_fails(&session.ask(&["mock", "--command=a", "--by=b"]), "usage", "a JSON object");

    session.ok(&["export", "--name=replays", "--output=exported_routes.rs"]);
    session.ok(&["stop"]);
    assert_export_passes(&project, "exported_routes", "");
}
