//! What no WebDriver reaches: dialogs, menus, the clipboard and the desktop.

use native_e2e::NativeDialog;
use native_e2e::prelude::*;

use crate::support::{assert_fails, assert_refused, assert_waits};
use crate::windows::{desk, expect_news, open};

async fn show(app: &App, command: &str, args: Value) -> Result<NativeDialog> {
    app.invoke::<()>(command, args).await?;
    app.native_dialog().await
}

#[native_e2e]
async fn the_file_picker_gives_the_app_exactly_the_path(t: &Test) -> Result {
    const FILE: &str = "Mes données/résumé 100% 🦀";
    // Neighbours, for the picker to complete the name with.
    for name in [FILE, &format!("{FILE}.bak"), "Mes données 2/other"] {
        t.home().file(name).write("")?;
    }
    let home = t.home().path();
    let picked = |name: &str| format!("picked {}", home.join(name).display());
    let app = desk(t).launch().await?;

    app.role("button", "Import").click().await?;
    let picker = app.native_dialog().await?;
    assert_eq!((picker.title(), picker.buttons()), ("Où ça?", vec!["Cancel", "Open"]));
    picker.choose(home.join(FILE)).await?;
    // No key has strayed into the page, here or below.
    expect_news(&app, &[&picked(FILE)]).await?;
    assert_refused(picker.choose(FILE).await, &["has closed"]);

    let other = Some(home.join("Mes données 2/other"));
    for (kind, suggest, name) in [
        ("open", &other, FILE),
        ("folder", &None, "Mes données"),
        ("save", &None, "Mes données/tout neuf.txt"),
        ("save", &other, FILE),
    ] {
        t.step(format!("{kind} {name}"));
        show(&app, "pick", json!({ "kind": kind, "suggest": suggest })).await?.choose(name).await?;
        expect_news(&app, &[&picked(name)]).await?;
    }

    t.step("a path that the picker refuses");
    let picker = show(&app, "pick", json!({ "kind": "save" })).await?;
    assert_refused(picker.choose("a\0b").await, &["NUL"]);
    assert_refused(picker.choose("nowhere/new.txt").await, &["refused", "nowhere"]);
    picker.cancel().await?;
    assert!(!app.log().contains("Gtk-"), "{}", app.log());
    expect_news(&app, &["picked nothing"]).await
}

#[native_e2e]
async fn a_message_dialog_is_read_and_answered(t: &Test) -> Result {
    let app = desk(t).launch().await?;
    assert_waits(app.native_dialog(), &["no native dialog"]).await;

    let question = show(&app, "ask", json!({ "buttons": "YesNo" })).await?;
    assert_eq!(question.title(), "Remove 🦀");
    assert_eq!(question.message(), "Remove Zoë?\nThat is final.");
    assert_eq!(question.buttons(), ["No", "Yes"]);
    assert_refused(question.click("OK").await, &[r#"there are ["No", "Yes"]"#]);
    assert_refused(question.choose("file").await, &["not a file picker"]);

    t.step("it keeps input from the page, and a time-out names it");
    assert_waits(app.css("#count").click(), &[r#"blocking:  the native dialog "Remove 🦀""#]).await;
    question.click(exactly("YES").any_case()).await?;
    expect_news(&app, &["answered Yes"]).await?;

    let custom = json!({ "YesNoCancelCustom": ["Garder", "Jeter", "Annuler"] });
    for (buttons, button, answer) in [
        (json!("YesNo"), Some("No"), "No"),
        (json!("Ok"), Some("OK"), "Ok"),
        (json!("OkCancel"), None, "Cancel"),
        (custom, Some("Jeter"), r#"Custom("Jeter")"#),
    ] {
        let dialog = show(&app, "ask", json!({ "buttons": buttons })).await?;
        button.map_or_else(|| dialog.cancel(), |label| dialog.click(label)).await?;
        expect_news(&app, &[&format!("answered {answer}")]).await?;
    }
    assert!(!app.log().contains("WARNING"), "{}", app.log());
    Ok(())
}

#[native_e2e]
async fn the_desktops_picture_has_the_window_where_it_is(t: &Test) -> Result {
    let app = desk(t).launch().await?;
    app.eval::<Value>("document.body.style.background = '#c01040'").await?;
    let rect = app.rect().await?;
    let (x, y) = (rect.x as usize + 20, (rect.y as u32 + rect.height) as usize - 20);
    let colours = async || {
        let picture = app.desktop_screenshot("red").await?;
        let mut reader = png::Decoder::new(std::io::Cursor::new(picture.png())).read_info()?;
        let mut pixels = vec![0; 1920 * 1080 * 3];
        assert_eq!(reader.next_frame(&mut pixels)?.buffer_size(), pixels.len());
        Ok([0, y * 1920 + x].map(|pixel| pixels.as_chunks().0[pixel]))
    };
    let shown = t.eventually(colours, |seen| *seen == [[0; 3], [0xc0, 0x10, 0x40]]);
    shown.timeout(std::time::Duration::from_secs(30)).await.map(drop)
}

#[native_e2e]
async fn a_context_menu_is_read_and_chosen_from(t: &Test) -> Result {
    let app = desk(t).launch().await?;
    let open = async || {
        app.css("#agent").right_click().await?;
        app.native_menu().await
    };
    let menu = open().await?;
    let items = menu.items();
    let seen: Vec<_> = items
        .iter()
        .map(|it| (it.label.as_str(), it.enabled, it.checked, it.items.len()))
        .collect();
    let expected = [
        ("Renommer l’agent…", true, false, 0),
        ("Delete", false, false, 0),
        ("Pinned", true, true, 0),
        ("Share", true, false, 2),
    ];
    assert_eq!(seen, expected);
    let unexpected = |cause: &_| matches!(cause, native_e2e::ErrorKind::Unexpected { .. });
    assert_fails(menu.choose("Delete").await, unexpected, &["disabled"]);
    assert_refused(menu.choose("Share").await, &[r#"["Link", "By mail"]"#]);
    assert_refused(menu.choose("Nope").await, &["Pinned"]);
    assert_waits(app.css("#count").click(), &["blocking:  a native menu"]).await;
    menu.choose(pattern("^Renommer l.agent…$")).await?;
    expect_news(&app, &["menu: rename"]).await?;
    assert_refused(menu.cancel().await, &["has closed"]);

    open().await?.cancel().await?;
    open().await?.choose_nested(["Share", "By mail"]).await?;
    expect_news(&app, &["menu: mail"]).await?;

    t.step("WebKit's own menu");
    app.set_clipboard("from the menu").await?;
    app.label("Notes").right_click().await?;
    app.native_menu().await?.choose("Paste").await?;
    app.label("Notes").expect_value("from the menu").await
}

#[native_e2e]
async fn a_shortcut_reaches_the_menu_or_the_page_once(t: &Test) -> Result {
    let app = desk(t).launch().await?;
    app.press("Mod+Shift+O").await?;
    expect_news(&app, &["key O"]).await?;

    app.invoke::<()>("add_menu_bar", ()).await?;
    let side = open(&app, "side", json!({})).await?;
    for (keys, news) in [
        ("Mod+Shift+O", "menu: open"),
        ("F5", "menu: refresh"),
        ("Alt+,", "menu: options"),
        ("Meta+j", "menu: jump"),
        ("Mod+Shift+P", "key P"),
        ("é", "key é"),
    ] {
        // The other window has no menu, and has the keyboard until it is taken from it.
        side.press("F5").await?;
        app.press(keys).await?;
        expect_news(&app, &[news]).await?;
        expect_news(&side, &["key F5"]).await?;
    }
    app.label("Notes").press("Mod+Shift+O").await?;
    expect_news(&app, &["menu: open"]).await?;

    t.step("a slow page has had all of the keys by the time the call returns");
    let slow = "void (window.ups = 0, onkeydown = onkeyup = ({ type }) => { \
                for (const end = Date.now() + 30; Date.now() < end; ); ups += type === 'keyup' })";
    app.eval::<()>(slow).await?;
    app.press("Mod+Alt+Shift+K").await?;
    assert_eq!(app.eval::<u32>("ups").await?, 4);

    t.step("Meta");
    app.eval::<()>("void (onkeydown = (key) => (window.meta = [key.metaKey, key.altKey]))").await?;
    app.press("Meta+k").await?;
    assert_eq!(app.eval::<[bool; 2]>("meta").await?, [true, false]);
    app.press("Alt+k").await?;
    assert_eq!(app.eval::<[bool; 2]>("meta").await?, [false, true]);

    t.step("a key may close its window, or end the app");
    side.css("#done").press("Enter").await?;
    side.wait_closed().await?;
    let exit = app.wait_exit();
    app.css("#done").press("Enter").await?;
    assert!(exit.await?.success());
    Ok(())
}

#[native_e2e]
async fn the_clipboard_carries_any_text_both_ways(t: &Test) -> Result {
    let app = desk(t).launch().await?;
    assert_eq!(app.clipboard().await?, "");
    let notes = app.label("Notes");
    let text = "Zoë 🦀 日本語 עברית\n\ttwo lines";
    app.set_clipboard(text).await?;
    notes.press("Mod+V").await?;
    notes.expect_value(text).await?;
    notes.fill("the app’s own 🦀").await?;
    notes.press("Mod+A").await?;
    notes.press("Mod+C").await?;
    assert_eq!(app.clipboard().await?, "the app’s own 🦀");

    t.step("a text that the display carries in pieces");
    let large: String = (0..150_000).map(|number| format!("{number}🦀\n")).collect();
    // The page only passes it on: laying it out would take seconds.
    let relay = "void (onpaste = (e) => (e.preventDefault(), window.kept = e.clipboardData.getData('text')), \
                 oncopy = (e) => (e.preventDefault(), e.clipboardData.setData('text/plain', kept + '!')))";
    app.eval::<()>(relay).await?;
    app.set_clipboard(&large).await?;
    notes.press("Mod+V").await?;
    t.eventually(|| app.eval::<bool>("'kept' in window"), |pasted| *pasted).await?;
    notes.press("Mod+C").await?;
    assert!(app.clipboard().await? == large + "!");

    t.step("more than one request holds, too much, and nothing");
    let huge = "é".repeat(9 << 20);
    app.set_clipboard(&huge).await?;
    assert!(app.clipboard().await? == huge);
    assert_refused(app.set_clipboard(huge.repeat(4)).await, &["64 MiB"]);
    app.set_clipboard("").await?;
    assert_eq!(app.clipboard().await?, "");
    Ok(())
}
