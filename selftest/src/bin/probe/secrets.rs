//! Tests that give secrets away by every route, and then fail.

use std::time::Duration;

use native_e2e::axum::Router;
use native_e2e::axum::response::Html;
use native_e2e::axum::routing::get;
use native_e2e::prelude::*;

use crate::mailbox;

const BRIEFLY: Duration = Duration::from_millis(300);

/// The self-test makes them up, so that it knows what to look for.
fn canary(route: &str) -> String {
    std::fs::read_to_string(mailbox().join(route)).expect("the self-test has planted it")
}

/// A page that tells whatever is entered to its console and to a command, in each encoding.
async fn open_form(t: &Test, preset: &str) -> Result<App> {
    let app = t.app().env("LAUNCH_TOKEN", canary("launch")).launch().await?;
    let page = r#"preset => {
        const field = (id) => `<input type=password id=${id}>`;
        document.body.innerHTML = 'fill type press keys paste preset script shown'.split(' ').map(field).join('')
            + `<input id=user>${field('tabbed')}<button id=show>Show</button><div id=host></div><iframe></iframe><p></p>`;
        const find = (selector) => document.querySelector(selector);
        const [shadow, frame] = [find('#host').attachShadow({ mode: 'open' }), find('iframe').contentDocument];
        shadow.innerHTML = field('shadow');
        frame.body.innerHTML = field('framed');
        find('#show').onclick = () => (find('#shown').type = 'text');
        window.tell = (id, text) => {
            const html = Object.assign(document.createElement('b'), { textContent: text }).innerHTML;
            console.log(`${id} is ${text}`);
            console.log(encodeURIComponent(text), html, JSON.stringify(JSON.stringify(text)));
            __TAURI_INTERNALS__.invoke('note', { text: { [id]: text } });
            find('p').textContent = `last: ${text}`;
        };
        const hear = (event) => tell(event.composedPath()[0].id, event.composedPath()[0].value);
        [document, frame].forEach((it) => it.addEventListener('input', hear));
        tell('preset', (find('#preset').value = preset));
    }"#;
    app.eval::<()>(&format!("({page})({})", json!(preset))).await?;
    Ok(app)
}

#[native_e2e(timeout = "3m")]
async fn fields(t: &Test) -> Result {
    t.step(format!("before it is known: {}", canary("fill")));
    t.attach(&format!("{}.txt", canary("fill")), format!("attached {}", canary("fill")))?;
    let app = open_form(t, &canary("preset")).await?;
    app.devtools().performance_start().await?;

    app.css("#fill").fill(&canary("fill")).await?;
    app.css("#type").type_keys(&canary("type")).await?;
    app.css("#user").type_keys(&format!("ada\t{}", canary("tabbed"))).await?;
    for key in canary("press").chars() {
        app.css("#press").press(&key.to_string()).await?;
    }
    app.css("#keys").click().await?;
    for key in canary("keys").chars() {
        app.press(&key.to_string()).await?;
    }
    app.set_clipboard(canary("paste")).await?;
    app.css("#paste").press("Mod+v").await?;
    app.css("#paste").expect_value(canary("paste")).await?;
    app.css("#host").css("#shadow").fill(&canary("shadow")).await?;
    app.css("iframe").css("#framed").fill(&canary("framed")).await?;
    let script = "tell('script', document.querySelector('#script').value = TEXT)";
    app.eval::<()>(&script.replace("TEXT", &json!(canary("script")).to_string())).await?;
    app.css("#show").click().await?;
    app.css("#shown").fill(&canary("shown")).await?;

    // What the test reads is as it was.
    let held = app.css("#preset").value().await?;
    assert!(held == canary("preset"));
    assert!(app.console().await?.iter().any(|it| it.text == format!("preset is {held}")));
    println!("read {held}");

    let wrong = app.css("#fill").expect_value(canary("expected")).timeout(BRIEFLY).await;
    let lost = app.css("#gone").expect_value(canary("unfound")).timeout(BRIEFLY).await;
    eprintln!("{}\n{}", wrong.unwrap_err(), lost.unwrap_err());
    app.label("Passphrase").fill(&canary("unfilled")).timeout(BRIEFLY).await.unwrap_err();
    println!("unfilled {}", canary("unfilled"));
    // Cut by the journal's limit for a command's arguments.
    let long = format!("{}{}", "x".repeat(578), canary("fill"));
    app.eval::<()>(&format!("tell('cut', {})", json!(long))).await?;
    app.devtools().performance_stop(mailbox().join("kept/fields.json")).await?;
    assert_eq!(app.css("#type").value().await?, "");
    Ok(())
}

/// Each time, the field is empty or gone before we next ask the page.
#[native_e2e(timeout = "2m")]
async fn sent_at_once(t: &Test, app: App) -> Result {
    let form = "<form action=/done><input type=password name=p><button>Go</button></form>
        <script>onsubmit = ({ target }) => !window.stay || (target.reset(), false)</script>";
    let server = t.http(Router::new().fallback(async move || Html(form))).await?;
    let raw = app.raw().await?;
    raw.goto(&server.url("/")).await?;
    app.css("input").expect_visible().await?;
    let send = "void (stay = true, document.forms[0].p.value = TEXT, document.forms[0].requestSubmit(), delete window.stay)";
    app.eval::<()>(&send.replace("TEXT", &json!(canary("script")).to_string())).await?;
    let field = raw.find(native_e2e::fantoccini::Locator::Css("input")).await?;
    field.send_keys(&format!("{}\u{e007}", canary("keys"))).await?;
    raw.wait().for_element(native_e2e::fantoccini::Locator::Css("input:not(:focus)")).await?;
    panic!("sent {} and {}", canary("script"), canary("keys"));
}

#[native_e2e]
async fn variables(t: &Test) -> Result {
    let echo = r#"echo "passed $PASSED_TOKEN, set $SET_PASSWORD, own $OWN_KEY, url $DB_URL"
                  echo "layout $KEYBOARD_LAYOUT, switch $USE_TOKEN"; printf %s "$OWN_KEY" | base64"#;
    let shell = |route| t.command("sh").args(["-c", echo]).env("OWN_KEY", canary(route));
    let said = shell("command").success().await?.stdout;
    assert!(said.contains(&canary("passed")) && said.contains(&canary("command")));
    println!("{said}");
    t.pty(shell("pty")).spawn().await?.expect_text("switch").await?;
    t.home().file("app.log").write(format!("logged {said}"))?;
    panic!("it said {said:?}");
}

#[native_e2e(timeout = "2m")]
async fn headers(t: &Test) -> Result {
    let cookie = [("set-cookie", format!("sid={}; Path=/", canary("set-cookie")))];
    let server = t.http(Router::new().route("/", get(async || (cookie, "hello")))).await?;
    let proxy = t.fault_proxy(server.url("")).await?;
    let app = t.launch().await?;
    app.devtools().performance_start().await?;
    let fetch = |url: String, route| {
        let options =
            json!({ "headers": { "Authorization": format!("Bearer {}", canary(route)) } });
        format!("fetch({url:?}, {options}).then((it) => it.status, String)")
    };
    assert_eq!(app.eval::<Value>(&fetch(proxy.url("/"), "bearer")).await?, 200);
    // It is known only once the report has been written.
    app.eval::<()>(&format!("console.error({:?})", canary("cookie"))).await?;
    app.devtools().performance_stop(mailbox().join("kept/headers.json")).await?;

    // Only the monitor learns of these: the page's policy stops them, and nothing is recording.
    let send = "(first, second, request = new XMLHttpRequest()) => {
        fetch('/own', { headers: { authorization: `Bearer ${first}` } }).catch(() => {});
        request.open('GET', '/own');
        request.setRequestHeader('Authorization', `Bearer ${second}`);
        request.send();
        console.error(`the page sent ${first} and ${second}`);
    }";
    app.eval_with::<()>(send, (canary("fetch"), canary("xhr"))).await?;

    let (cookie, login) = (canary("cookie"), canary("proxy"));
    let head = format!("Cookie: a=b; sid={cookie}\r\nProxy-Authorization: Token {login}");
    let mut socket = std::net::TcpStream::connect(("127.0.0.1", proxy.port()))?;
    let request = format!("GET / HTTP/1.1\r\nHost: here\r\n{head}\r\n\r\n");
    std::io::Write::write_all(&mut socket, request.as_bytes())?;
    println!("{}", std::io::read_to_string(socket)?);
    let headers: Vec<_> = server.requests().into_iter().map(|it| it.headers).collect();
    assert!(headers[1]["cookie"].to_str()?.contains(&cookie));
    panic!("it got {headers:?}");
}

/// The test's process goes without a word.
#[native_e2e]
async fn goes_silently(t: &Test) -> Result {
    t.step(format!("early {}", canary("command")));
    t.command("true").env("API_KEY", canary("command")).success().await?;
    std::process::abort()
}

#[native_e2e(fails(with = "refused hunter2-of-old", because = "it names a password"))]
async fn known_failure(t: &Test) -> Result {
    use_weak_passwords(t).await
}

#[native_e2e(fails(because = "it does not say which"))]
async fn unnamed_failure(t: &Test) -> Result {
    use_weak_passwords(t).await
}

async fn use_weak_passwords(t: &Test) -> Result {
    let app = open_form(t, "").await?;
    t.allow_error("threw hunter2-of-old");
    app.css("#fill").fill("hunter2-of-old").await?;
    app.eval::<()>("void setTimeout(() => { throw Error('threw hunter2-of-old') })").await?;
    app.css("#type").fill("password").await?;
    app.css("#keys").fill("correct horse battery").await?;
    panic!("refused hunter2-of-old: the password is not correct, says the horse");
}
