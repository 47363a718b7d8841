//! What the system tells the app, and a launch with empty web storage.

use std::io::Cursor;
use std::sync::{Arc, Mutex};

use native_e2e::axum::http::{HeaderMap, HeaderValue};
use native_e2e::axum::{Router, routing::get};
use native_e2e::prelude::*;

use crate::init_scripts::{close_window, open_window};
use crate::support::assert_refused;
use crate::table::Cell;
use crate::{Pages, told};

/// What a document or a worker makes of the language and the time zone.
const FORMATS: &str =
    "[navigator.language, Intl.NumberFormat().resolvedOptions().locale.slice(0, 2),
    Intl.DateTimeFormat().resolvedOptions().timeZone,
    new Date(0).getHours(), (1234.5).toLocaleString(), new Date(0).toLocaleDateString()].join(' ')";

const IN_GERMAN: &str = "de-DE de Asia/Tokyo 9 1.234,5 1.1.1970";

/// The table's row, on an app that was launched with none of them.
pub async fn are_plain_by_default(t: &Test, app: &mut App, cell: Cell) -> Result {
    cell.always();
    if Cell::at("eval under a strict CSP", cell.engine).yes {
        let plain = "[matchMedia('(prefers-color-scheme: light)').matches, devicePixelRatio]";
        assert_eq!(app.eval::<Value>(plain).await?, json!([true, 1]));
        let formats = "new Intl.NumberFormat(navigator.language).format(7)";
        assert!(!app.eval::<String>(formats).await?.is_empty());
    }
    let launch = || crate::launcher(t, cell.engine);
    assert_refused(launch().await?.scale(0).launch().await, &["scale cannot be 0"]);
    assert_refused(launch().await?.locale("german").launch().await, &["like de-DE"]);
    assert_refused(launch().await?.timezone("Mars/Olympus").launch().await, &["Mars/Olympus"]);
    if cell.engine == "chromium" {
        let own_home = t.app().env("HOME", t.home().file("icelandic").path());
        assert_refused(own_home.locale("is-IS").launch().await, &["no translation for is-IS"]);
    }
    Ok(())
}

pub async fn with_a_fresh_profile(t: &Test, engine: &'static str) -> Result {
    let launch = crate::launcher(t, engine).await?.fresh_profile();
    let launch = launch.dark().locale("de-DE").timezone("Asia/Tokyo").scale(2);
    let mut pages = Pages::of(t, engine, launch).await?;
    cases(t, &pages).await?;
    t.step("requests name the language");
    requests_name_the_language(t, &pages).await?;
    web_sockets_name_the_language(t, &pages).await?;

    t.step("web storage is emptied, and the app's files stay");
    let script = "(async () => {
        const found = [localStorage.length, document.cookie, (await indexedDB.databases()).length];
        localStorage.a = document.cookie = 'a=1; max-age=1000';
        await new Promise((done) => (indexedDB.open('a').onsuccess = done));
        return found;
    })()";
    assert_eq!(pages.app.eval::<Value>(script).await?, json!([0, "", 0]));
    assert_eq!(pages.app.eval::<Value>(script).await?, json!([1, "a=1", 1]));
    let own = t.home().file(".local/share/dev.native-e2e.desk/storage/own.txt");
    own.write("kept")?;
    pages.app = pages.app.relaunch().await?;
    t.step("the app's Rust side and native widgets agree");
    the_rest_of_the_app_agrees(&pages).await?;
    pages.enter().await?;
    assert_eq!(pages.app.eval::<Value>(script).await?, json!([0, "", 0]));
    assert!(own.path().exists());
    Ok(())
}

cases! {
    styles_take_their_dark_colours,
    pages_and_workers_have_the_language_and_the_zone,
    a_later_window_has_them_too,
    the_sharper_picture_is_chosen,
    every_kind_of_click_lands,
    the_mouse_lands_on_the_very_pixel,
    a_drag_is_exact_to_the_pixel,
    sizes_are_the_pages_and_pictures_the_screens,
}

async fn styles_take_their_dark_colours(pages: &Pages) -> Result {
    let page = "<style>@media (prefers-color-scheme: dark) { #day { display: none } }</style><p id=day>Day<p>Night";
    pages.show(page).await?.css("p").visible().expect_texts(["Night"]).await
}

async fn pages_and_workers_have_the_language_and_the_zone(pages: &Pages) -> Result {
    assert_eq!(pages.app.eval::<String>(FORMATS).await?, IN_GERMAN);
    let in_a_worker = "(code) => new Promise((done) => {
        new Worker(URL.createObjectURL(new Blob([`postMessage(${code})`]))).onmessage = ({ data }) => done(data);
    })";
    assert_eq!(pages.app.eval_with::<String>(in_a_worker, FORMATS).await?, IN_GERMAN);
    Ok(())
}

async fn a_later_window_has_them_too(pages: &Pages) -> Result {
    let Some(window) = open_window(pages, "later", "").await? else { return Ok(()) };
    assert_eq!(window.eval::<String>(FORMATS).await?, IN_GERMAN);
    let looks = "[matchMedia('(prefers-color-scheme: dark)').matches, devicePixelRatio]";
    assert_eq!(window.eval::<Value>(looks).await?, json!([true, 2]));
    close_window(pages, &window).await
}

async fn the_sharper_picture_is_chosen(pages: &Pages) -> Result {
    let (plain, sharp) = (pages.url(""), pages.url(""));
    let app = pages.show(&format!("<img srcset='{plain} 1x, {sharp} 2x'>")).await?;
    assert_eq!(
        app.eval::<(u32, String)>("[devicePixelRatio, document.images[0].currentSrc]").await?,
        (2, sharp)
    );
    Ok(())
}

async fn every_kind_of_click_lands(pages: &Pages) -> Result {
    let page = "<p id=news></p><style>div { position: fixed; right: 9px; width: 20px; height: 20px; background: red }</style>
        <div id=card style='bottom: 9px' draggable=true></div><div id=tray style='top: 60px'></div><script>
        for (const type of ['click', 'dblclick', 'contextmenu', 'drop']) addEventListener(type, (event) => {
            event.preventDefault();
            news.append(`[${type} ${event.target.id}]`);
        });
        ondragstart = ({ dataTransfer }) => dataTransfer.setData('text/plain', 'card');
        ondragover = (event) => event.preventDefault();
        </script>";
    let app = pages.show(page).await?;
    let (card, tray) = (app.css("#card"), app.css("#tray"));
    card.click().await?;
    card.right_click().await?;
    tray.double_click().await?;
    card.drag_to(&tray).await?;
    for news in ["click card", "contextmenu card", "dblclick tray", "drop tray"] {
        told(app, news).await?;
    }
    Ok(())
}

async fn the_mouse_lands_on_the_very_pixel(pages: &Pages) -> Result {
    let mouse = pages.recording("", "record('mousedown mouseup', place)").await?.mouse();
    mouse.move_to(50, 60).await?;
    mouse.down().await?;
    mouse.move_to(71, 81).await?;
    mouse.up().await?;
    pages.saw(&["mousedown 50,60", "mouseup 71,81"]).await
}

async fn a_drag_is_exact_to_the_pixel(pages: &Pages) -> Result {
    let pad = "<div style='height: 200px'></div>";
    let app = pages.recording(pad, "record('mousedown mouseup', place)").await?;
    app.css("div").drag_by(33, 7).from(51, 31).await?;
    pages.saw(&["mousedown 51,31", "mouseup 84,38"]).await
}

async fn sizes_are_the_pages_and_pictures_the_screens(pages: &Pages) -> Result {
    if !Cell::at("screenshots", pages.engine).yes {
        return Ok(());
    }
    let square = "<div style='position: fixed; left: 500px; top: 300px; width: 40px; height: 30px; background: red'></div>";
    let app = pages.show(square).await?;
    app.resize(700, 500).await?;
    assert_eq!(app.eval::<[u32; 2]>("[innerWidth, innerHeight]").await?, [700, 500]);
    let whole = app.screenshot("page").await?;
    assert_eq!(
        png::Decoder::new(Cursor::new(whole.png())).read_info()?.info().size(),
        (1400, 1000)
    );
    let part = app.css("div").screenshot("square").await?;
    let mut reader = png::Decoder::new(Cursor::new(part.png())).read_info()?;
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels)?;
    assert_eq!((frame.width, frame.height), (80, 60));
    assert!(pixels.chunks(frame.color_type.samples()).all(|pixel| pixel[..3] == [255, 0, 0]));
    if !Cell::at("clipboard and desktop", pages.engine).yes {
        return Ok(());
    }
    app.maximize().await?;
    // Chromium rounds both edges outwards.
    assert!((1920..=1921).contains(&app.rect().await?.width));
    app.restore().await
}

async fn requests_name_the_language(t: &Test, pages: &Pages) -> Result {
    let echo = async |headers: HeaderMap| {
        ([("access-control-allow-origin", "*")], headers["accept-language"].as_bytes().to_vec())
    };
    let url = t.http(Router::new().route("/", get(echo))).await?.url("/");
    let ask = "async (url, headers) => (await fetch(url, { headers })).text()";
    let usual: String = pages.app.eval_with(ask, (&url, json!({}))).await?;
    assert!(usual.to_lowercase().starts_with("de-de"), "{usual}");
    assert_eq!(
        pages.app.eval_with::<String>(ask, (&url, json!({ "Accept-Language": "fr" }))).await?,
        "fr"
    );
    Ok(())
}

async fn web_sockets_name_the_language(t: &Test, pages: &Pages) -> Result {
    let named = Arc::<Mutex<Vec<Option<HeaderValue>>>>::default();
    let all = named.clone();
    let refuse = async move |headers: HeaderMap| {
        all.lock().unwrap().push(headers.get("accept-language").cloned())
    };
    let url = t.http(Router::new().route("/", get(refuse))).await?.url("/").replace("http", "ws");
    let connect = "async (url) => {
        await new Promise((done) => (new WebSocket(url).onclose = done));
        const code = 'onmessage = ({ data }) => (new WebSocket(data).onclose = () => postMessage(0))';
        const worker = new Worker(URL.createObjectURL(new Blob([code])));
        await new Promise((done) => ((worker.onmessage = done), worker.postMessage(url)));
    }";
    pages.app.eval_with::<()>(connect, url).await?;
    let named = named.lock().unwrap();
    let is_german = |it: &&HeaderValue| it.as_bytes().to_ascii_lowercase().starts_with(b"de-de");
    assert_eq!(named.iter().flatten().filter(is_german).count(), 2, "{named:?}");
    Ok(())
}

async fn the_rest_of_the_app_agrees(Pages { app, engine, .. }: &Pages) -> Result {
    if Cell::at("Tauri IPC", engine).yes {
        assert_eq!(app.invoke::<String>("plugin:window|theme", json!({})).await?, "dark");
        assert_eq!(app.invoke::<f64>("plugin:window|scale_factor", json!({})).await?, 2.0);
    }
    if Cell::at("native dialogs and menus", engine).yes {
        let date = ["-c", "alias.date=!date -d @0 '+%A %H'", "date"];
        let (_, said): (i32, String) = app.invoke("run_git", json!({ "args": date })).await?;
        assert_eq!(said, "Donnerstag 09\n");
        app.role("button", "Ask").click().await?;
        app.native_dialog().await?.click("Nein").await?;
    }
    Ok(())
}
