//! File inputs, and files that are dropped.

use std::time::{Duration, UNIX_EPOCH};

use native_e2e::prelude::*;

use crate::Pages;
use crate::support::{assert_refused, assert_waits, failure, recorded};
use crate::table::Cell;

/// More than a script is sent at once.
const LARGE: usize = 2_500_000;

const ODD_NAME: &str = "Zoë's #1 100%.png";

pub async fn cases(t: &Test, pages: &Pages) -> Result {
    let home = t.home();
    home.file("a.txt").write("Dear Ada")?;
    home.file(format!("My files/{ODD_NAME}")).write("")?;
    home.file("large").write(Vec::from_iter((0..LARGE).map(|at| (at % 251) as u8)))?;
    let written = std::fs::File::options().write(true).open(home.file("a.txt").path())?;
    written.set_modified(UNIX_EPOCH + Duration::from_secs(1_700_000_000))?;

    t.step("an input gets the files");
    an_input_gets_the_files(t, pages).await?;
    t.step("any way to an input will do");
    any_way_to_an_input_will_do(pages).await?;
    t.step("what cannot be chosen is refused");
    what_cannot_be_chosen_is_refused(pages).await?;
    t.step("files are dropped from outside");
    files_are_dropped_from_outside(t, pages).await
}

async fn an_input_gets_the_files(t: &Test, pages: &Pages) -> Result {
    let script = "record('input change', ({ target }) => [...target.files].map((it) => it.name))";
    let input = pages.recording("<input type=file multiple>", script).await?.css("input");
    input.set_files(["a.txt", &format!("My files/../My files/{ODD_NAME}")]).await?;
    pages.saw(&[&format!("input a.txt,{ODD_NAME}"), &format!("change a.txt,{ODD_NAME}")]).await?;
    let facts =
        "async ({ files: [a, b] }) => [await a.text(), a.type, a.lastModified, b.size, b.type]";
    let wanted = json!(["Dear Ada", "text/plain", 1_700_000_000_000_u64, 0, "image/png"]);
    assert_eq!(input.eval::<Value>(facts).await?, wanted);

    for _ in 0..2 {
        input.set_files([t.home().file("large").path()]).await?;
        pages.saw(&["input large", "change large"]).await?;
    }
    let whole = "async ({ files }) => new Uint8Array(await files[0].arrayBuffer()).filter((it, at) => it === at % 251).length";
    assert_eq!(input.eval::<usize>(whole).await?, LARGE);
    if pages.engine == "chromium" {
        pages
            .app
            .eval_with::<()>("(url) => void open(url, 'side', 'popup')", pages.url(""))
            .await?;
        pages.app.window("side").await?.close().await?;
        input.set_files(["a.txt"]).await?;
        pages.saw(&["input a.txt", "change a.txt"]).await?;
    }
    input.set_files([""; 0]).await?;
    pages.saw(&["input", "change"]).await
}

async fn any_way_to_an_input_will_do(pages: &Pages) -> Result {
    let tell = "top.seen.push(this.files[0].name)";
    let input = format!("<input id=picker type=file hidden onchange={tell}>");
    let loose = format!(
        "Object.assign(document.createElement(`input`), {{ type: `file`, onchange() {{ {tell} }} }})"
    );
    for body in [
        format!("<input id=it type=file hidden onchange={tell}>"),
        format!("<label id=it>Attach {input}</label>"),
        format!("<button id=it onclick='picker.click()'>Attach</button>{input}"),
        format!(
            "<button id=it onclick='setTimeout(() => picker.showPicker(), 50)'>Attach</button>{input}"
        ),
        format!("<button id=it onclick='{loose}.click()'>Attach</button>"),
        format!(
            "<iframe srcdoc='<button id=it onclick=picker.click()>Attach</button>{input}'></iframe>"
        ),
        format!(
            "<div><template shadowrootmode=open><input id=it type=file oninput={tell}></template></div>"
        ),
        format!("<input id=it type=file onchange='{tell}; this.remove()'>"),
        format!("<input id=it type=file onchange='{tell}; value = ``'>"),
    ] {
        let app = pages.recording(&body, "const { click } = HTMLInputElement.prototype; var isAsBefore = () => HTMLInputElement.prototype.click === click").await?;
        app.css("#it").set_files(["a.txt"]).await.map_err(|error| error.context(body.clone()))?;
        let after = "[take(), isAsBefore(), document.documentElement.children.length]";
        assert_eq!(app.eval::<Value>(after).await?, json!([["a.txt"], true, 2]), "{body}");
    }

    let app = pages.recording("<input id=it type=file disabled>", "record('change')").await?;
    let redraw = "setTimeout(() => it.outerHTML = '<input id=it type=file>', 100)";
    tokio::try_join!(app.css("#it").set_files(["a.txt"]), app.eval::<u32>(redraw))?;
    pages.saw(&["change"]).await?;

    if Cell::at("frames of other origins", pages.engine).yes {
        let inner = "<input type=file onchange=document.body.append(files[0].name)>";
        let app = pages
            .show(&format!("<iframe sandbox=allow-scripts srcdoc='{inner}'></iframe>"))
            .await?;
        app.css("iframe").css("input").set_files(["a.txt"]).await?;
        app.css("iframe").css("body").expect_text("a.txt").await?;
    }
    Ok(())
}

async fn what_cannot_be_chosen_is_refused(pages: &Pages) -> Result {
    let app = pages
        .recording(
            "<input id=one type=file><input id=folder type=file webkitdirectory><input id=off type=file disabled>
             <input id=text><button>Idle</button>",
            "record('change')",
        )
        .await?;
    let one = app.css("#one");
    assert!(failure(one.set_files(["absent.txt"]).await).to_string().contains("could not find"));
    assert_refused(one.set_files(["My files"]).await, &["is not a file"]);
    assert_refused(one.set_files(["a.txt", "large"]).await, &["takes one file, not 2"]);
    assert_refused(app.css("#folder").set_files(["a.txt"]).await, &["takes a folder"]);
    assert_refused(app.css("#text").set_files(["a.txt"]).await, &["is not a file input"]);
    assert_waits(app.css("#off").set_files(["a.txt"]), &["disabled"]).await;
    assert_waits(app.css("button").set_files(["a.txt"]), &["opened no file input"]).await;
    pages.saw(&[]).await
}

async fn files_are_dropped_from_outside(t: &Test, pages: &Pages) -> Result {
    let (files, cell) = (
        ["a.txt", &format!("My files/{ODD_NAME}")],
        Cell::at("clipboard and desktop", pages.engine),
    );
    let is_tauri = Cell::at("Tauri IPC", pages.engine).yes;
    if cell.yes && is_tauri {
        // Tauri takes the drop from the page, and tells only its own pages of it.
        let app = pages.app.relaunch().await?;
        let drops = app.listen::<Value>("tauri://drag-drop").await?;
        app.css("#tray").drop_files(files).at(5, 7).await?;
        let (drop, tray) = (drops.next().await?, app.css("#tray").rect().await?);
        assert_eq!(drop["paths"], json!(files.map(|it| t.home().path().join(it))));
        let x = drop["position"]["x"].as_f64().unwrap();
        assert!((x - tray.x - 5.0).abs() <= 1.0, "{drop} in {tray:?}");
        return Ok(());
    }

    let script = "ondragenter = ondragover = ondrop = () => false; var dropped;
        record('drop', (it) => `${place(it)} ${(dropped = [...it.dataTransfer.files]).map(({ name }) => name)}`)";
    let zone = pages.recording("<div style='height: 200px'></div>", script).await?.css("div");
    if cell.judge(zone.drop_files(files).at(30, 40).await)?.is_some() {
        let seen = recorded(&pages.app).await?;
        // Recent releases of WebKitGTK keep the files from the page.
        if pages.engine != "webkit" || seen != ["drop 30,40"] {
            assert_eq!(seen, [format!("drop 30,40 a.txt,{ODD_NAME}")]);
            assert_eq!(pages.app.eval::<String>("dropped[0].text()").await?, "Dear Ada");
        }
        assert_refused(zone.drop_files([""; 0]).await, &["no file to drop"]);
        assert!(failure(zone.drop_files(["absent"]).await).to_string().contains("could not find"));
    }
    Ok(())
}
