//! The keyboard, the focus, and the fields that `editors` leaves out.

use native_e2e::prelude::*;

use crate::Pages;
use crate::support::{assert_refused, assert_waits, recorded};

cases! {
    a_key_has_its_events_and_codes,
    what_a_key_puts_off_comes_before_the_next,
    a_cancelled_key_does_nothing,
    held_modifiers_count_until_they_come_up,
    a_held_key_lasts_through_a_drag,
    several_characters_are_held_at_once,
    the_keypad_and_the_modifiers_tell_their_place,
    webkit_gives_keys_their_old_identifiers,
    the_keyboard_refuses_what_makes_no_sense,
    text_is_inserted_at_the_caret_with_no_keys,
    editing_keys_have_their_effects,
    the_clipboard_and_paging_keys_work,
    typing_goes_on_in_shadow_roots_and_frames,
    focus_and_blur_move_the_focus_with_no_click,
    focus_reaches_what_only_the_keyboard_can,
    tab_walks_the_controls,
    fill_takes_each_kind_of_input,
    fill_waits_and_takes_the_focus_from_anywhere,
    fill_replaces_all_whatever_is_selected,
    select_waits_for_its_options,
    select_takes_what_a_locator_finds_or_nothing,
    edits_leave_a_shadow_root_and_may_leave_the_page,
}

const FIELD: &str = "<textarea id=it></textarea>";

async fn a_key_has_its_events_and_codes(pages: &Pages) -> Result {
    let script = "record('keydown keypress keyup', (it) => `${it.key} ${it.code} ${it.keyCode}`); record('input')";
    let app = pages.recording(FIELD, script).await?;
    let it = app.css("#it");
    it.press("a").await?;
    pages.saw(&["keydown a KeyA 65", "keypress a KeyA 97", "input", "keyup a KeyA 65"]).await?;
    pages
        .recording(FIELD, "record('keydown keyup', (it) => `${it.key} ${it.code} ${it.keyCode}`)")
        .await?;
    it.press("Escape").await?;
    pages.saw(&["keydown Escape Escape 27", "keyup Escape Escape 27"]).await?;

    let script = "onkeydown = (it) => { if (it.key.length === 1) seen.push(`${it.key} ${it.code} ${held(it)}`) }";
    pages.recording(FIELD, script).await?;
    it.type_keys("!^").await?;
    for keys in ["+", "Shift++", "Shift+3", "Mod+Shift+~"] {
        app.press(keys).await?;
    }
    let plus = "+ Equal shift";
    pages
        .saw(&[
            "! Digit1 shift",
            "^ Digit6 shift",
            plus,
            plus,
            "# Digit3 shift",
            "~ Backquote ctrl+shift",
        ])
        .await
}

/// Scripted keys are sent together.
async fn what_a_key_puts_off_comes_before_the_next(pages: &Pages) -> Result {
    if !pages.has_real_input() {
        return Ok(());
    }
    let script = "record('keydown keypress textInput input keyup');
        onkeydown = () => queueMicrotask(() => seen.push('later'))";
    pages.recording(FIELD, script).await?.css("#it").type_keys("ab").await?;
    pages.saw(&["keydown", "later", "keypress", "textInput", "input", "keyup"].repeat(2)).await
}

async fn a_cancelled_key_does_nothing(pages: &Pages) -> Result {
    let script = "onkeydown = ({ key, ctrlKey }) => key !== 'l' && !ctrlKey";
    let it = pages.recording(FIELD, script).await?.css("#it");
    it.type_keys("Hello").await?;
    for keys in ["Mod+A", "Meta", "Backspace"] {
        it.press(keys).await?;
    }
    assert_eq!(it.value().await?, "He");
    Ok(())
}

async fn held_modifiers_count_until_they_come_up(pages: &Pages) -> Result {
    let script = "record('keydown keyup', (it) => it.key); record('click', held);
        onkeydown = onkeyup = ({ key }) => key !== 'Alt'";
    let app = pages.recording(FIELD, script).await?;
    let (it, keyboard) = (app.css("#it"), app.keyboard());
    it.focus().await?;
    for key in ["Shift", "Control", "Alt", "Meta"] {
        keyboard.down(key).await?;
        pages.saw(&[&format!("keydown {key}")]).await?;
        keyboard.up(key).await?;
        pages.saw(&[&format!("keyup {key}")]).await?;
    }

    keyboard.down("Mod+Shift").await?;
    it.click().at(5, 5).await?;
    keyboard.up("Mod").await?;
    it.click().modifiers("Shift").at(25, 5).await?;
    it.click().at(45, 5).await?;
    let clicks = [
        "keydown Control",
        "keydown Shift",
        "click ctrl+shift",
        "keyup Control",
        "click shift",
        "click shift",
    ];
    pages.saw(&clicks).await?;

    it.type_keys("a1").await?;
    app.press("ArrowLeft").await?;
    keyboard.up("Shift").await?;
    it.type_keys("b").await?;
    assert_eq!(it.value().await?, "Ab");
    Ok(())
}

async fn a_held_key_lasts_through_a_drag(pages: &Pages) -> Result {
    let script = "record('keydown keyup', (it) => it.code); record('pointerdown pointerup')";
    let app = pages.recording("<canvas></canvas>", script).await?;
    app.keyboard().down("Space").await?;
    app.css("canvas").drag_by(40, 0).await?;
    app.keyboard().up("Space").await?;
    pages.saw(&["keydown Space", "pointerdown", "pointerup", "keyup Space"]).await
}

async fn several_characters_are_held_at_once(pages: &Pages) -> Result {
    let app = pages.recording(FIELD, "record('keydown keyup', (it) => it.code)").await?;
    let (it, keyboard) = (app.css("#it"), app.keyboard());
    it.focus().await?;
    keyboard.down("w+d").await?;
    app.press("a").await?;
    keyboard.up("w+d").await?;
    let codes =
        ["keydown KeyW", "keydown KeyD", "keydown KeyA", "keyup KeyA", "keyup KeyD", "keyup KeyW"];
    pages.saw(&codes).await?;
    it.type_keys("W wd").await?;
    it.expect_value("wdaW wd").await
}

async fn the_keypad_and_the_modifiers_tell_their_place(pages: &Pages) -> Result {
    let app = pages.recording(FIELD, "record('keydown', (it) => `${it.key} ${it.code}`)").await?;
    let it = app.css("#it");
    for keys in ["Numpad5", "NumpadSubtract", "NumpadEnter", "Enter", "5"] {
        it.press(keys).await?;
    }
    // WebKit's driver has only one Enter, and this engine does not use the display's keyboard.
    let enter = if pages.engine == "tauri-driver" {
        "keydown Enter Enter"
    } else {
        "keydown Enter NumpadEnter"
    };
    let keypad = ["keydown 5 Numpad5", "keydown - NumpadSubtract", enter];
    pages.saw(&[&keypad[..], &["keydown Enter Enter", "keydown 5 Digit5"]].concat()).await?;
    it.expect_value("5-\n\n5").await?;

    pages.recording(FIELD, "record('keydown', (it) => `${it.location} ${held(it)}`)").await?;
    for keys in ["5", "Control", "Meta", "NumpadSubtract"] {
        it.press(keys).await?;
    }
    pages.saw(&["keydown 0", "keydown 1 ctrl", "keydown 1 meta", "keydown 3"]).await
}

async fn webkit_gives_keys_their_old_identifiers(pages: &Pages) -> Result {
    if !["webkitgtk", "tauri-driver", "webkit"].contains(&pages.engine) {
        return Ok(());
    }
    let it =
        pages.recording(FIELD, "record('keydown', (it) => it.keyIdentifier)").await?.css("#it");
    for keys in ["ArrowUp", "Backspace", "a", "F2"] {
        it.press(keys).await?;
    }
    pages.saw(&["keydown Up", "keydown U+0008", "keydown U+0041", "keydown F2"]).await
}

async fn the_keyboard_refuses_what_makes_no_sense(pages: &Pages) -> Result {
    let app = pages.recording(FIELD, "record('keydown keyup', (it) => it.key)").await?;
    let keyboard = app.keyboard();
    assert_refused(keyboard.up("Shift").await, &["is not down"]);
    assert_refused(keyboard.down("Shfit").await, &["did you mean `Shift`?"]);
    assert_refused(keyboard.down("a+A").await, &["twice"]);
    assert_refused(keyboard.insert_text("").await, &["no text"]);
    assert_waits(keyboard.insert_text("a"), &["takes no text"]).await;
    pages.saw(&[]).await?;
    for call in [keyboard.down("x"), app.press("x")] {
        keyboard.down("x").await?;
        assert_refused(call.await, &["already down"]);
    }
    app.css("#it").focus().await?;
    pages.saw(&["keydown x", "keyup x", "keydown x", "keyup x"]).await
}

async fn text_is_inserted_at_the_caret_with_no_keys(pages: &Pages) -> Result {
    let body =
        "<input id=line value=ad><div id=rich contenteditable>ad</div><input id=fixed readonly>";
    let app = pages.recording(body, "record('keydown keypress keyup input')").await?;
    for id in ["#line", "#rich"] {
        app.css(id).press("ArrowLeft").await?;
        recorded(app).await?;
        app.keyboard().insert_text("嗨 🦀").await?;
        pages.saw(&["input"]).await?;
        app.css(id).expect_value("a嗨 🦀d").await?;
    }
    app.css("#fixed").focus().await?;
    assert_waits(app.keyboard().insert_text("a"), &["read-only"]).await;
    Ok(())
}

async fn editing_keys_have_their_effects(pages: &Pages) -> Result {
    let app = pages
        .recording(
            "<textarea id=area></textarea><div id=rich contenteditable></div><button id=push>Go</button>
             <dialog id=box><div id=inner contenteditable>a</div></dialog>",
            "record('click', id)",
        )
        .await?;
    for id in ["#area", "#rich"] {
        let field = app.css(id);
        field.type_keys("one two").await?;
        for keys in ["Mod+Shift+ArrowLeft", "x", "Mod+Home", "y"] {
            field.press(keys).await?;
        }
        field.expect_value("yone x").await?;
        field.press("Mod+A").await?;
        field.press("Backspace").await?;
        field.expect_value("").await?;
        // WebKitGTK leaves these two shortcuts to the app.
        if !["webkitgtk", "tauri-driver", "webkit"].contains(&pages.engine) {
            field.press("Mod+Z").await?;
            field.expect_value(pattern(".")).await?;
            field.press("Mod+Shift+Z").await?;
            field.expect_value("").await?;
        }
    }
    app.css("#push").press("Space").await?;
    pages.saw(&["click push"]).await?;
    app.eval::<()>("box.showModal()").await?;
    app.css("#inner").press("Escape").await?;
    app.css("#box").expect_hidden().await
}

/// A script can imitate none of these.
async fn the_clipboard_and_paging_keys_work(pages: &Pages) -> Result {
    if !pages.has_real_input() {
        return Ok(());
    }
    let app = pages
        .recording("<div id=it contenteditable>123</div><p style='height: 3000px'>", "")
        .await?;
    let it = app.css("#it");
    for (presses, text) in
        [("Mod+A Mod+C End Mod+V", "123123"), ("Mod+A Mod+X", ""), ("Mod+V", "123123")]
    {
        for keys in presses.split(' ') {
            it.press(keys).await?;
        }
        it.expect_value(text).await?;
    }
    it.blur().await?;
    app.css("p").click().await?;
    app.press("PageDown").await?;
    app.eval("new Promise((done) => setInterval(() => scrollY > 0 && done(), 10))").await
}

async fn typing_goes_on_in_shadow_roots_and_frames(pages: &Pages) -> Result {
    let script = "host.attachShadow({ mode: 'open' }).innerHTML =
        '<input id=line><div id=rich contenteditable></div><div id=nested contenteditable><p><b>a</b></p></div>'";
    let app = pages
        .recording("<div id=host></div><iframe srcdoc='<input id=framed>'></iframe>", script)
        .await?;
    for (id, before) in [("#line", ""), ("#rich", ""), ("#nested", "a"), ("#framed", "")] {
        app.css(id).type_keys("b").await?;
        app.css(id).type_keys("c🦀").await?;
        app.css(id).expect_value(format!("{before}bc🦀")).await?;
    }
    Ok(())
}

async fn focus_and_blur_move_the_focus_with_no_click(pages: &Pages) -> Result {
    let app = pages
        .recording(
            "<div id=one tabindex=0>a</div><label id=label>Two <input id=two type=email value=old></label>
             <p id=plain>b</p><input id=off disabled><input id=box type=checkbox>",
            "record('focusin focusout change mousedown', id)",
        )
        .await?;
    let (one, two) = (app.css("#one"), app.css("#two"));
    one.focus().await?;
    one.expect_focused().await?;
    app.css("#label").focus().await?;
    pages.saw(&["focusin one", "focusout one", "focusin two"]).await?;

    assert_waits(app.css("#plain").focus(), &["does not take the focus"]).await;
    assert_waits(app.css("#plain").type_keys("x"), &["does not take the focus"]).await;
    assert_waits(app.css("#off").focus(), &["disabled"]).await;
    one.blur().await?;
    app.press("!").await?;
    two.expect_value("old!").await?;
    two.blur().await?;
    pages.saw(&["change two", "focusout two"]).await?;

    app.css("#box").click().await?;
    app.press("Space").await?;
    app.css("#box").expect_checked(false).await
}

async fn focus_reaches_what_only_the_keyboard_can(pages: &Pages) -> Result {
    let app = pages
        .recording(
            "<a id=left href=# style='position: absolute; left: -9999px'>Skip</a>
             <a id=above href=# style='position: absolute; top: -40px'>Skip</a>
             <a id=clipped href=# style='position: absolute; clip: rect(0, 0, 0, 0)'>Skip</a>
             <p><input id=under><b style='position: fixed; inset: 0'></b>",
            "record('focusin', id)",
        )
        .await?;
    for id in ["#left", "#above", "#clipped"] {
        app.css(id).focus().await?;
    }
    assert_waits(app.css("#under").focus(), &["covered by"]).await;
    pages.saw(&["focusin left", "focusin above", "focusin clipped"]).await
}

async fn tab_walks_the_controls(pages: &Pages) -> Result {
    let body = "<input id=a><input disabled><button id=b>b</button><p>text</p><input id=c>";
    let app = pages.recording(body, "record('focusin', id)").await?;
    app.css("#a").focus().await?;
    for keys in ["Tab", "Tab", "Shift+Tab", "Shift+Tab"] {
        app.press(keys).await?;
    }
    pages.saw(&["focusin a", "focusin b", "focusin c", "focusin b", "focusin a"]).await
}

async fn fill_takes_each_kind_of_input(pages: &Pages) -> Result {
    let kinds = "search tel url unknown color month week time datetime-local button checkbox file image radio reset submit";
    let fields = kinds.split(' ').map(|kind| format!("<input id={kind} type={kind} alt=Go>"));
    let app = pages.show(&format!("{}<p id=text>a</p>", String::from_iter(fields))).await?;
    let field = |kind: &str| app.css(&format!("#{kind}"));
    for kind in ["search", "tel", "url", "unknown"] {
        field(kind).fill("some text").await?;
        field(kind).expect_value("some text").await?;
    }
    field("color").fill("#AABB0C").await?;
    field("color").expect_value("#aabb0c").await?;
    for (kind, text) in [
        ("month", "2031-12"),
        ("week", "2031-W50"),
        ("time", "18:30"),
        ("datetime-local", "2031-12-24T18:30"),
    ] {
        field(kind).fill(text).await?;
        field(kind).expect_value(text).await?;
        // Where an engine lacks the kind, it makes a text field.
        if field(kind).eval::<String>("(it) => it.type").await? == kind {
            assert_refused(field(kind).fill("25:99").await, &["write it like"]);
        }
    }
    for kind in ["button", "checkbox", "file", "image", "radio", "reset", "submit", "text"] {
        assert_refused(field(kind).fill("a").await, &["is not a text field"]);
    }
    Ok(())
}

async fn fill_waits_and_takes_the_focus_from_anywhere(pages: &Pages) -> Result {
    let app = pages
        .show(
            "<input id=off disabled><input id=locked readonly><input id=unseen hidden>
             <input id=fixed style='position: fixed; bottom: 0'><iframe srcdoc='<input id=framed>'></iframe>",
        )
        .await?;
    for (id, seen, remedy) in [
        ("#off", "disabled", "off.disabled = false"),
        ("#locked", "read-only", "locked.readOnly = false"),
        ("#unseen", "hidden", "unseen.hidden = false"),
    ] {
        assert_waits(app.css(id).fill("early"), &[seen]).await;
        tokio::try_join!(app.css(id).fill("a"), app.eval::<bool>(remedy))?;
        app.css(id).expect_value("a").await?;
    }
    app.css("#framed").focus().await?;
    app.css("#fixed").fill("b").await?;
    assert_eq!([app.css("#fixed").value().await?, app.css("#framed").value().await?], ["b", ""]);

    pages.show("<body contenteditable>old").await?.css("body").fill("new").await?;
    app.css("body").expect_value("new").await
}

async fn fill_replaces_all_whatever_is_selected(pages: &Pages) -> Result {
    let app = pages
        .recording(
            "<input id=line value=old><div id=rich contenteditable>one <b id=part>two</b> three</div>
             <div id=jumpy contenteditable onfocus='getSelection().rangeCount && getSelection().collapseToEnd()'>old</div>",
            "line.setSelectionRange(1, 2); getSelection().selectAllChildren(part)",
        )
        .await?;
    for id in ["#rich", "#line", "#jumpy"] {
        app.css(id).fill("new").await?;
        assert_eq!(app.css(id).value().await?, "new");
    }
    Ok(())
}

async fn select_takes_what_a_locator_finds_or_nothing(pages: &Pages) -> Result {
    let body =
        "<select multiple><option value=r selected>Red<option value=g label=Green>Green</select>";
    let list = pages.recording(body, "record('input change')").await?.css("select");
    let option = |label: &str| list.css(&format!("[value=g][label={label}]")).text_content();
    assert_waits(option("Red"), &["no match"]).await;
    list.select(option("Green").await?).await?;
    list.css(":checked").expect_attr("value", "g").await?;
    list.select_many(&[""; 0]).await?;
    list.css(":checked").expect_count(0).await?;
    pages.saw(&["input", "change"].repeat(2)).await
}

async fn select_waits_for_its_options(pages: &Pages) -> Result {
    let app = pages
        .recording(
            "<select id=list disabled><option>a<option value=s>  Two&nbsp;\n words <option id=off disabled>c
               <optgroup id=group disabled><option>d</optgroup></select><select id=many multiple><option>a</select>",
            "onchange = (event) => void seen.push(event.target.value)",
        )
        .await?;
    let list = app.css("#list");
    let swap = "list.outerHTML = '<select id=list><option>a<option>f</select>'";
    for (option, seen, remedy) in [
        ("Two words", "disabled", "list.disabled = false"),
        ("c", "is disabled", "off.disabled = false"),
        ("d", "is disabled", "group.disabled = false"),
        ("e", "no option", "list.add(new Option('e'))"),
        ("f", "no option", swap),
    ] {
        assert_waits(list.select(option), &[seen]).await;
        tokio::try_join!(list.select(option), app.eval::<Value>(remedy))?;
    }
    let by_place = async { list.select(list.css("option").nth(2).text_content().await?).await };
    tokio::try_join!(by_place, list.eval::<()>("(list) => list.add(new Option('g'))"))?;
    pages.saw(&["s", "c", "d", "e", "f", "g"]).await?;

    let many = app.css("#many");
    assert_waits(many.select_many(&["a", "b"]), &["no option"]).await;
    tokio::try_join!(many.select_many(&["a", "b"]), app.eval::<()>("many.add(new Option('b'))"))?;
    many.expect_text("a, b").await
}

async fn edits_leave_a_shadow_root_and_may_leave_the_page(pages: &Pages) -> Result {
    let fields =
        "<input id=line><input id=day type=date><select id=list><option>a<option>b</select>";
    let edit = |id: &str| match id {
        "list" => pages.app.css("#list").select("b"),
        _ => pages.app.css(&format!("#{id}")).fill("2031-12-24"),
    };
    let script = format!(
        "host.attachShadow({{ mode: 'open' }}).innerHTML = '{fields}'; record('input change', id); Event = null"
    );
    pages.recording("<div id=host></div>", &script).await?;
    for id in ["line", "day", "list"] {
        edit(id).await?;
        pages.saw(&[&format!("input {id}")]).await?;
    }

    let kinds = [
        ("color", "#aaaaaa"),
        ("time", "13:15"),
        ("range", "42"),
        ("datetime-local", "2031-12-24T13:15:30"),
        ("month", "2031-12"),
        ("week", "2031-W50"),
    ];
    for (kind, text) in kinds {
        let swap = "(kind) => void (host.shadowRoot.innerHTML = `<input id=it type=${kind}>`)";
        pages.app.eval_with::<()>(swap, kind).await?;
        pages.app.css("#it").fill(text).await?;
        pages.saw(&["input it"]).await?;
    }

    let script = format!("oninput = () => location.replace('{}')", pages.url("<h1>Next</h1>"));
    for id in ["line", "list"] {
        pages.recording(fields, &script).await?;
        edit(id).await?;
        pages.app.role("heading", "Next").expect_visible().await?;
    }
    Ok(())
}
