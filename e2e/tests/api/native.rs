//! What no WebDriver reaches: dialogs, menus, the clipboard and the desktop.

use native_e2e::ErrorKind::{Misuse, Timeout};
use native_e2e::prelude::*;
use native_e2e::{ErrorKind, NativeDialog};

use crate::support::assert_fails;
use crate::windows::{BRIEFLY, desk, expect_news};

fn misuse(cause: &ErrorKind) -> bool {
    matches!(cause, Misuse { .. })
}

fn timed_out(cause: &ErrorKind) -> bool {
    matches!(cause, Timeout { .. })
}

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
    assert_fails(picker.choose(FILE).await, misuse, &["has closed"]);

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
    assert_fails(picker.choose("a\0b").await, misuse, &["NUL"]);
    assert_fails(picker.choose("nowhere/new.txt").await, misuse, &["refused", "nowhere"]);
    picker.cancel().await?;
    assert!(!app.log().contains("Gtk-"), "{}", app.log());
    expect_news(&app, &["picked nothing"]).await
}

#[native_e2e]
async fn a_message_dialog_is_read_and_answered(t: &Test) -> Result {
    let app = desk(t).launch().await?;
    assert_fails(app.native_dialog().timeout(BRIEFLY).await, timed_out, &["no native dialog"]);

    let question = show(&app, "ask", json!({ "buttons": "YesNo" })).await?;
    assert_eq!(question.title(), "Remove 🦀");
    assert_eq!(question.message(), "Remove Zoë?\nThat is final.");
    assert_eq!(question.buttons(), ["No", "Yes"]);
    assert_fails(question.click("OK").await, misuse, &[r#"there are ["No", "Yes"]"#]);
    assert_fails(question.choose("file").await, misuse, &["not a file picker"]);

    t.step("it keeps input from the page, and a time-out names it");
    let blocked = app.css("#count").click().timeout(BRIEFLY).await;
    assert_fails(blocked, timed_out, &[r#"blocking:  the native dialog "Remove 🦀""#]);
    question.click("Yes").await?;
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
    // Nothing tells when a frame has reached the display.
    loop {
        let picture = app.desktop_screenshot("red").await?;
        let mut reader = png::Decoder::new(std::io::Cursor::new(picture.png())).read_info()?;
        let mut pixels = vec![0; 1920 * 1080 * 3];
        assert_eq!(reader.next_frame(&mut pixels)?.buffer_size(), pixels.len());
        assert_eq!(pixels[..3], [0, 0, 0]);
        if pixels[(y * 1920 + x) * 3..].starts_with(&[0xc0, 0x10, 0x40]) {
            return Ok(());
        }
    }
}

#[native_e2e]
async fn a_context_menu_is_read_and_chosen_from(t: &Test) -> Result {
    let app = desk(t).launch().await?;
    let open = async || {
        app.eval::<()>("void __TAURI__.core.invoke('context_menu')").await?;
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
    assert_fails(menu.choose("Delete").await, misuse, &["disabled"]);
    assert_fails(menu.choose("Share").await, misuse, &[r#"["Link", "By mail"]"#]);
    assert_fails(menu.choose("Nope").await, misuse, &["Pinned"]);
    let blocked = app.css("#count").click().timeout(BRIEFLY).await;
    assert_fails(blocked, timed_out, &["blocking:  a native menu"]);
    menu.choose("Renommer l’agent…").await?;
    expect_news(&app, &["menu: rename"]).await?;
    assert_fails(menu.cancel().await, misuse, &["has closed"]);

    open().await?.cancel().await?;
    open().await?.choose_nested(["Share", "By mail"]).await?;
    expect_news(&app, &["menu: mail"]).await
}
