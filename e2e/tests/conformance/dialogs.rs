//! The page's `alert`, `confirm` and `prompt`.

use std::fmt::Debug;
use std::path::PathBuf;
use std::time::Duration;

use native_e2e::axum::{Router, response::Html, routing::get};
use native_e2e::prelude::*;
use native_e2e::{ErrorKind, NativeDialog};

use crate::Pages;
use crate::support::{assert_fails, assert_refused, assert_waits};
use crate::table::Cell;

/// Desk has `tauri-plugin-dialog`, which replaces two of the three in the top document. So these
/// pages take a frame's.
const OWN_DIALOGS: &str = "<iframe hidden></iframe><p id=said style='height: 3em'></p><script>
    for (const name of ['alert', 'confirm']) window[name] = frames[0][name].bind(frames[0]);
    window.say = (answer) => said.append(`[${JSON.stringify(answer)}]`);
    </script>";

pub async fn cases(t: &Test, pages: &Pages) -> Result {
    t.step("each answer reaches the page");
    answers(pages).await?;
    t.step("one that is in the way is quoted, and stays");
    in_the_way(pages).await?;
    t.step("several in a row");
    in_a_row(pages).await?;
    t.step("keys that open one");
    keys(pages).await?;
    t.step("in the middle of an action");
    midway(pages).await?;
    t.step("a page or a frame that opens one as it loads");
    loading(t, pages).await?;
    t.step("a page that asks before it is left");
    leaving(pages).await?;
    if Cell::at("several windows", pages.engine).yes {
        t.step("in a second window");
        second_window(pages).await?;
    }
    // Its plugin opens no session until the page has run a script for it.
    if pages.engine != "embedded" {
        t.step("as the app starts");
        at_start_up(t, pages).await?;
    }
    Ok(())
}

async fn show<'a>(pages: &'a Pages, body: &str) -> Result<&'a App> {
    pages.show(&format!("{OWN_DIALOGS}{body}")).await
}

async fn dialog(app: &App, message: &str) -> Result<NativeDialog> {
    let dialog = app.native_dialog().await?;
    assert_eq!(dialog.message(), message);
    Ok(dialog)
}

/// Checks all that the page has said since this was last called.
async fn said(app: &App, all: &str) -> Result {
    app.css("#said").expect_text(all).await?;
    assert_eq!(
        app.eval::<String>("said.removeChild((said.normalize(), said.firstChild)).data").await?,
        all
    );
    Ok(())
}

#[track_caller]
fn assert_blocked<T: Debug>(result: Result<T>, message: &str) {
    let texts = [&format!("{message:?}"), "app.native_dialog()"];
    assert_fails(result, |cause| matches!(cause, ErrorKind::DialogOpen { .. }), &texts);
}

async fn answers(pages: &Pages) -> Result {
    let body = r#"<button onclick="say(alert('Saved\nas “Zoë” 🦀') ?? 'seen')">Save</button>
        <button onclick="say(confirm('Erase it?'))">Erase</button>
        <button onclick="say(prompt('Your name?', 'Grace'))">Rename</button>"#;
    let app = show(pages, body).await?;
    assert_waits(app.native_dialog(), &["no native dialog"]).await;
    let open = async |button, message| {
        app.role("button", button).click().await?;
        dialog(app, message).await
    };

    open("Save", "Saved\nas “Zoë” 🦀").await?.click("OK").await?;
    let question = open("Erase", "Erase it?").await?;
    assert_refused(question.click("Yes").await, &[r#"["Cancel", "OK"]"#]);
    assert_refused(question.answer("Ada").await, &["Erase it?", "not a prompt"]);
    assert_refused(question.choose("file").await, &["not a file picker"]);
    question.click("OK").await?;
    open("Erase", "Erase it?").await?.click("Cancel").await?;
    open("Erase", "Erase it?").await?.cancel().await?;
    said(app, r#"["seen"][true][false][false]"#).await?;

    let prompt = open("Rename", "Your name?").await?;
    assert_refused(prompt.answer("two\nlines").await, &["one line"]);
    prompt.answer("Zoë \"🦀\" </script>").await?;
    open("Rename", "Your name?").await?.click("OK").await?;
    open("Rename", "Your name?").await?.answer("").await?;
    open("Rename", "Your name?").await?.cancel().await?;
    said(app, r#"["Zoë \"🦀\" </script>"]["Grace"][""][null]"#).await
}

async fn in_the_way(pages: &Pages) -> Result {
    let body = r#"<button onclick="say('clicked')">Other</button> <input aria-label=Name>"#;
    let app = show(pages, body).await?;
    assert_blocked(app.eval::<()>("say(confirm('Erase it?'))").await, "Erase it?");
    assert_blocked(app.eval::<()>("say('evaluated')").await, "Erase it?");
    assert_blocked(app.role("button", "Other").click().await, "Erase it?");
    assert_blocked(app.label("Name").fill("Ada").await, "Erase it?");
    assert_blocked(app.css("#absent").expect_hidden().await, "Erase it?");
    assert_blocked(app.press("Enter").await, "Erase it?");
    assert_blocked(app.press("Escape").await, "Erase it?");
    if Cell::at("several windows", pages.engine).yes {
        assert_blocked(app.screenshot("blocked").await, "Erase it?");
        assert_blocked(app.close().await, "Erase it?");
    }
    dialog(app, "Erase it?").await?.click("OK").await?;
    // None of the calls that failed has happened since.
    said(app, "[true]").await?;
    assert_eq!(app.label("Name").value().await?, "");
    Ok(())
}

async fn in_a_row(pages: &Pages) -> Result {
    let body = r#"<button onclick="say([confirm('Sure?'), confirm('Sure?'), prompt('Why?')])">Erase</button>"#;
    let app = show(pages, body).await?;
    app.role("button", "Erase").click().await?;
    let (first, twin) = (dialog(app, "Sure?").await?, dialog(app, "Sure?").await?);
    first.click("OK").await?;
    let second = dialog(app, "Sure?").await?;
    assert_refused(first.click("OK").await, &["has closed"]);
    assert_refused(twin.click("OK").await, &["has closed"]);
    second.cancel().await?;
    dialog(app, "Why?").await?.answer("Old").await?;
    said(app, r#"[[true,false,"Old"]]"#).await
}

async fn keys(pages: &Pages) -> Result {
    let body = r#"<input aria-label=Name
        onkeydown="if (event.key === 'Enter') event.preventDefault(), say(confirm(`Send ${value}?`))">
        <button onclick="say(event.shiftKey)">Other</button>"#;
    let app = show(pages, body).await?;
    app.label("Name").type_keys("ab\n").await?;
    dialog(app, "Send ab?").await?.click("OK").await?;
    app.label("Name").press("Shift+Enter").await?;
    dialog(app, "Send ab?").await?.cancel().await?;
    // Shift is not left held.
    app.role("button", "Other").click().await?;
    said(app, "[true][false][false]").await?;

    // Scripted keys wait for the answer. The driver's are cut short, and the call says so.
    let typed = app.label("Name").type_keys("\ncd").await;
    match Cell::at("real input", pages.engine).yes {
        true => assert_blocked(typed, "Send ab?"),
        false => typed?,
    }
    dialog(app, "Send ab?").await?.click("OK").await?;
    said(app, "[true]").await
}

async fn midway(pages: &Pages) -> Result {
    let body = r#"<button onmousedown="say(confirm('Pressed?'))" onmouseup="say('up')">Press</button>
        <input aria-label=Name oninput="say(confirm(`Keep ${value}?`))">
        <select aria-label=Size onchange="say(confirm(`Take ${value}?`))"><option>S<option>L</select>
        <p onmousemove="onmousemove = null, say(event.buttons)">Rest</p>"#;
    let app = show(pages, body).await?;
    let calls = [
        (app.role("button", "Press").click(), "Pressed?", r#"[true]["up"]"#),
        (app.label("Name").fill("Ada"), "Keep Ada?", "[true]"),
        (app.label("Size").select("L"), "Take L?", "[true]"),
    ];
    for (call, message, effect) in calls {
        call.await?;
        dialog(app, message).await?.click("OK").await?;
        said(app, effect).await?;
    }
    // No button is left held.
    app.text("Rest").hover().await?;
    said(app, "[0]").await
}

async fn loading(t: &Test, pages: &Pages) -> Result {
    let asks = pages.url(&format!("{OWN_DIALOGS}<script>say(prompt('Who is it?'))</script>"));
    let app = show(pages, &format!("<a href='{asks}'>Next</a>")).await?;
    app.role("link", "Next").click().await?;
    dialog(app, "Who is it?").await?.answer("Ada").await?;
    said(app, r#"["Ada"]"#).await?;
    app.reload().await?;
    dialog(app, "Who is it?").await?.answer("Grace").await?;
    said(app, r#"["Grace"]"#).await?;

    let frame = "<script>parent.postMessage(confirm('In a frame?'), '*')</script>";
    let elsewhere = t.http(Router::new().route("/", get(Html(frame)))).await?;
    let mut addresses = vec![pages.url(frame)];
    if Cell::at("frames of other origins", pages.engine).yes {
        addresses.push(elsewhere.url("/"));
    }
    for src in addresses {
        let body = format!(
            "<script>onmessage = ({{ data }}) => say(data)</script>
            <button onclick=\"this.after(Object.assign(document.createElement('iframe'), {{ src: '{src}' }}))\">Embed</button>"
        );
        show(pages, &body).await?.role("button", "Embed").click().await?;
        dialog(app, "In a frame?").await?.click("OK").await?;
        said(app, "[true]").await?;
    }
    Ok(())
}

async fn leaving(pages: &Pages) -> Result {
    let next = pages.url("<h1>Left</h1>");
    let body = format!(
        "<script>onbeforeunload = (event) => (sessionStorage.asked = 'yes', event.preventDefault())</script>
        <input aria-label=Name> <a href='{next}'>Leave</a>"
    );
    let app = pages.show(&body).await?;
    app.label("Name").type_keys("a").await?;
    app.role("link", "Leave").click().await?;
    app.role("heading", "Left").expect_visible().await?;
    assert_eq!(app.eval::<String>("sessionStorage.asked").await?, "yes");
    Ok(())
}

async fn second_window(pages: &Pages) -> Result {
    let body = "<script>document.write(`<h1>${prompt('Who is there?')}</h1>`)</script>
        <button onclick=\"this.append(prompt('And now?'))\">Ask</button>";
    let (app, url) = (&pages.app, pages.url(body));
    if Cell::at("Tauri IPC", pages.engine).yes {
        // Only the app's own page may call its commands.
        let _may_go_first = app.eval::<()>("history.go(1 - history.length)").await;
        app.role("button", "Visit").expect_visible().await?;
        let config = json!({ "config": { "label": "side", "url": url } });
        let open = format!("void __TAURI__.core.invoke('open_window', {config})");
        app.eval::<()>(&open).await?;
    } else {
        let body =
            format!("<button onclick=\"window.open('{url}', 'side', 'popup')\">Open</button>");
        pages.show(&body).await?.role("button", "Open").click().await?;
    }
    assert_blocked(app.window("side").await, "Who is there?");
    dialog(app, "Who is there?").await?.answer("Ada").await?;
    let side = app.window("side").await?;
    side.role("heading", "Ada").expect_visible().await?;

    side.role("button", "Ask").click().await?;
    // Whether the other window is held up too depends on the engine.
    if let Err(error) = app.css("body").expect_count(1).await {
        assert_blocked::<()>(Err(error), "And now?");
    }
    dialog(app, "And now?").await?.answer(" again").await?;
    side.role("button", "Ask again").expect_visible().await
}

async fn at_start_up(t: &Test, pages: &Pages) -> Result {
    pages.app.kill().await?;
    let url = pages.url("<script>document.write(`<h1>${prompt('Password?')}</h1>`)</script>");
    let proxy = t.fault_proxy(url.split_once("/pages").unwrap().0).await?;
    let path = &url[url.find("/pages").unwrap()..];
    let (held, url) = (proxy.next(path).hold(), proxy.url(path));
    let launch = match Cell::at("Tauri IPC", pages.engine).yes {
        true => t.app().env("DESK_WINDOWS", json!([{ "url": url }]).to_string()).ready("h1"),
        false => t.browser(pages.engine, &url),
    };
    let let_it_load = async {
        // Chromium tells only a client that was there first, and ours is before the driver starts.
        if pages.engine == "chromium" {
            let has_started = async || Ok(has_a_child("chromedriver"));
            t.eventually(has_started, |&yes| yes).timeout(Duration::from_secs(60)).await?;
        }
        held.release();
        Ok(())
    };
    let (app, ()) = tokio::try_join!(launch.launch(), let_it_load)?;
    assert_blocked(app.css("h1").expect_visible().await, "Password?");
    dialog(&app, "Password?").await?.answer("open sesame").await?;
    app.role("heading", "open sesame").expect_visible().await
}

fn has_a_child(name: &str) -> bool {
    let read = |path: PathBuf| std::fs::read_to_string(path).unwrap_or_default();
    let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let children: String = threads.map(|thread| read(thread.path().join("children"))).collect();
    children.split_whitespace().any(|pid| read(format!("/proc/{pid}/comm").into()).trim() == name)
}

/// For an engine on which something would give up waiting within `time`.
pub async fn waits_for_the_test(t: &Test, engine: &'static str, time: Duration) -> Result {
    let pages = Pages::open(t, engine).await?;
    let app = show(&pages, r#"<button onclick="say(confirm('Erase it?'))">Erase</button>"#).await?;
    app.role("button", "Erase").click().await?;
    let question = dialog(app, "Erase it?").await?;
    tokio::time::sleep(time).await;
    question.cancel().await?;
    said(app, "[false]").await
}
