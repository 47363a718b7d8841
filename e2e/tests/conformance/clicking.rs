//! Clicks, with each of their options.

use std::time::Duration;

use native_e2e::ErrorKind::Timeout;
use native_e2e::prelude::*;

use crate::Pages;
use crate::support::{assert_fails, assert_refused, assert_waits, recorded};

cases! {
    one_pixel_is_enough_wherever_it_lies,
    what_is_far_off_or_oddly_drawn_is_reached,
    a_click_waits_and_never_comes_late,
    a_click_stays_with_the_element_that_hovering_renames,
    a_point_is_counted_from_the_elements_corner,
    modifiers_are_down_for_one_call,
    each_button_has_its_own_events,
    a_series_is_counted_and_selects_text,
    a_held_click_is_a_long_press,
    force_skips_only_the_waiting,
    a_bad_option_is_refused_before_any_input,
    check_clicks_only_to_change_the_state,
    check_says_why_it_cannot,
    check_goes_by_the_state_once_it_can_click,
    checks_side_by_side_each_wait_for_their_own_control,
    a_checkbox_or_its_label_has_each_event_once,
    a_click_outlasts_what_the_page_takes_away,
    an_element_is_tried_without_a_click,
    the_page_is_scrolled_only_if_it_must_be,
    a_click_follows_one_that_opened_a_list,
    each_listener_of_a_real_click_has_its_own_turn,
}

const BUTTON: &str = "<button id=it style='width: 200px; height: 80px'>Save</button>";

async fn one_pixel_is_enough_wherever_it_lies(pages: &Pages) -> Result {
    let corners =
        [(20.0, 10.0), (40.5, 10.5), (60.2, 10.7), (80.7, 10.1), (100.7, 10.5), (120.1, 10.2)];
    let dots = corners.iter().enumerate().map(|(number, (x, y))| {
        format!("<div id=d{number} style='position: absolute; left: {x}px; top: {y}px; width: 1px; height: 1px'></div>")
    });
    let app = pages.recording(&String::from_iter(dots), "record('click', id)").await?;
    for number in 0..corners.len() {
        app.css(&format!("#d{number}")).click().await?;
        pages.saw(&[&format!("click d{number}")]).await?;
    }
    Ok(())
}

async fn what_is_far_off_or_oddly_drawn_is_reached(pages: &Pages) -> Result {
    let gap = "<div style='height: 2000px'></div>";
    let framed = |style: &str| {
        pages.url(&format!(
            "<button id=it style='{style}' onclick='top.seen.push(`click it`)'>Go</button>"
        ))
    };
    let turned = |url: &str| {
        format!(
            "<iframe src={url} style='margin: 20px; border: 6px solid; transform: rotate(10deg) scale(0.9)'></iframe>"
        )
    };
    for body in [
        "<svg width=90 height=90><circle id=it cx=45 cy=45 r=30 /></svg>".into(),
        "<style>#it::before { content: 'q' }</style><span id=it></span>".into(),
        "<span id=it><i style='position: absolute; top: -900px'>gone</i><b>here</b></span>".into(),
        "<div role=button id=box onclick='seen[0] = `click it`'><i id=it style='pointer-events: none'>Go</i></div>".into(),
        "<p id=it style='display: inline-block'><template shadowrootmode=open><button><slot></slot></button></template><b>Go</b></p>".into(),
        "<div id=it disabled>A div cannot be disabled</div>".into(),
        "<button id=it onpointerup='seen.push(`click it`); this.remove()'>Go</button>".into(),
        format!("{gap}<span id=it>text</span>"),
        format!("{gap}<div id=it style='display: contents'>text</div>"),
        format!("{gap}<div id=it style='display: contents'><p>child</p></div>"),
        format!("<style>html {{ scroll-behavior: smooth }}</style>{gap}{BUTTON}{gap}"),
        format!(
            "<b style='position: absolute; width: 100%; height: 260px; background: red; z-index: 1'></b>
             <div style='height: 360px; overflow: auto'>{gap}{BUTTON}{gap}</div>"
        ),
        format!(
            "<div style='display: flex; width: 150px; overflow-x: scroll'>{}<button id=it>Go</button></div>",
            "<button style='flex: none'>Another</button>".repeat(4)
        ),
        format!("{gap}<iframe src={}></iframe>", framed("margin-top: 900px")),
        format!("{gap}<iframe src={}></iframe>", framed("position: fixed; right: 0")),
        turned(&pages.url(&turned(&framed("")))),
        format!("<iframe srcdoc='<frameset><frame src={}></frameset>'></iframe>", framed("")),
    ] {
        let app = pages.recording(&body, "record('click', id)").await?;
        app.css("#it").click().await.map_err(|error| error.context(body.clone()))?;
        assert_eq!(recorded(app).await?, ["click it"], "{body}");
    }
    Ok(())
}

async fn a_click_waits_and_never_comes_late(pages: &Pages) -> Result {
    let app = pages
        .recording(
            "<button id=veiled style='visibility: hidden'>a</button><p id=box hidden><button id=inner>b</button></p>
             <input id=field disabled><select id=list disabled onmousedown='return false'><option>c</select>
             <label id=label style='pointer-events: none'>d</label>
             <button id=away style='position: fixed; top: 200px; left: -300px; transition: left 0.1s'>e</button>",
            "record('mousedown', id)",
        )
        .await?;
    for (id, seen, remedy) in [
        ("veiled", "hidden", "veiled.style.visibility = ''"),
        ("inner", "hidden", "box.hidden = false"),
        ("field", "disabled", "field.disabled = false"),
        ("list", "disabled", "list.disabled = false"),
        ("label", "pointer-events: none", "label.style.pointerEvents = ''"),
        ("away", "outside the window", "away.style.left = '20px'"),
    ] {
        let element = app.css(&format!("#{id}"));
        assert_waits(element.click(), &[seen]).await;
        tokio::try_join!(element.click(), app.eval::<Value>(remedy))?;
        pages.saw(&[&format!("mousedown {id}")]).await?;
    }
    Ok(())
}

async fn a_click_stays_with_the_element_that_hovering_renames(pages: &Pages) -> Result {
    let swap = "onpointerover='textContent = `Wait`; other.textContent = `Send`'";
    let body = format!(
        "<p style='margin: 300px'><button id=it style='width: 90px' {swap}>Send</button><button id=other>Wait</button>"
    );
    pages.recording(&body, "record('click', id)").await?.text("Send").click().await?;
    pages.saw(&["click it"]).await
}

async fn a_point_is_counted_from_the_elements_corner(pages: &Pages) -> Result {
    let offset = "record('click', (event) => {
        const { x, y } = it.getBoundingClientRect();
        return `${id(event)} ${Math.round(event.clientX - x)},${Math.round(event.clientY - y)}` })";
    let large = "<div id=it style='width: 2000px; height: 2000px'></div>";
    for (body, x, y) in [
        ("<div id=it style='margin: 30px; border: 8px solid; height: 60px'></div>", 20, 10),
        ("<div id=it style='font-size: 12px; border: 2em solid; height: 60px'></div>", 0, 0),
        (large, 1900, 1910),
        (
            &format!("<div style='width: 200px; height: 200px; overflow: auto'>{large}</div>"),
            1900,
            1910,
        ),
    ] {
        pages.recording(body, offset).await?.css("#it").click().at(x, y).await?;
        pages.saw(&[&format!("click it {x},{y}")]).await?;
    }

    let app = pages
        .recording(
            "<div id=it style='position: relative; width: 200px; height: 40px'>
               <button id=close style='position: absolute; right: 0; width: 40px; height: 40px'>x</button></div>
             <b id=lid style='position: absolute; top: 0; width: 20px; height: 20px'></b>
             <div style='height: 2000px'></div><div id=bare style='display: contents'><p>text</p></div>",
            "record('click', id)",
        )
        .await?;
    let it = app.css("#it");
    assert_waits(it.click().at(5, 5), &[r#"covered by <b id="lid">"#]).await;
    assert_waits(it.click().at(200, 5), &["too small", "200 by 40"]).await;
    it.click().at(180.5, 20).await?;
    app.css("#bare").click().at(5, 5).await?;
    pages.saw(&["click close", "click bare"]).await
}

async fn modifiers_are_down_for_one_call(pages: &Pages) -> Result {
    let script = "record('click dblclick contextmenu', held); oncontextmenu = () => false;
        onkeydown = onkeyup = ({ key }) => key !== 'Alt'";
    let app = pages.recording(BUTTON, script).await?;
    let it = app.css("#it");
    for (keys, wanted) in [
        ("Shift", "shift"),
        ("Mod", "ctrl"),
        ("Alt", "alt"),
        ("Meta", "meta"),
        ("Mod+Shift", "ctrl+shift"),
    ] {
        // Each in its own place, or it would wait so as not to make a double click.
        it.click().modifiers(keys).at(10 + 12 * wanted.len() as u32, 8 * keys.len() as u32).await?;
        pages.saw(&[&format!("click {wanted}")]).await?;
    }
    it.click().at(5, 5).await?;
    it.double_click().modifiers("Shift").await?;
    it.right_click().modifiers("Mod+Alt").at(20, 70).await?;
    it.right_click().at(40, 70).await?;
    pages
        .saw(&[
            "click",
            "click shift",
            "click shift",
            "dblclick shift",
            "contextmenu alt+ctrl",
            "contextmenu",
        ])
        .await?;

    app.eval::<()>("record('keydown keyup', ({ key }) => key)").await?;
    it.click().modifiers("Shift").at(190, 70).await?;
    pages.saw(&["keydown Shift", "click shift", "keyup Shift"]).await
}

async fn each_button_has_its_own_events(pages: &Pages) -> Result {
    let script = "record('mousedown mouseup', (it) => `${it.button} ${it.buttons}`); oncontextmenu = () => false;
        record('pointerdown', (it) => `${it.pointerType} ${it.pressure}`);
        onpointerup = ({ pressure }) => void (pressure && seen.push('still pressed')); record('click contextmenu');
        onauxclick = ({ button }) => void (button === 1 && seen.push('auxclick'))";
    let it = pages.recording(BUTTON, script).await?.css("#it");
    it.click().middle().at(10, 10).await?;
    pages.saw(&["pointerdown mouse 0.5", "mousedown 1 4", "mouseup 1 0", "auxclick"]).await?;
    it.right_click().at(40, 10).await?;
    pages.saw(&["pointerdown mouse 0.5", "mousedown 2 2", "contextmenu", "mouseup 2 0"]).await?;

    // What a handler of the press puts off has happened by the release.
    it.eval::<()>("(it) => { it.onmousedown = () => queueMicrotask(() => seen.push('later')) }")
        .await?;
    it.click().await?;
    pages.saw(&["pointerdown mouse 0.5", "mousedown 0 1", "later", "mouseup 0 0", "click"]).await
}

async fn a_series_is_counted_and_selects_text(pages: &Pages) -> Result {
    let app = pages
        .recording(
            "<p>Before</p><p id=it>Dear Ada, thank you</p><p>After</p><textarea id=area>one two three</textarea>",
            "record('click', ({ detail }) => detail); record('dblclick')",
        )
        .await?;
    let selected = || app.eval::<String>("getSelection().toString().trim()");
    app.css("#it").click().times(2).at(10, 8).await?;
    pages.saw(&["click 1", "click 2", "dblclick"]).await?;
    assert_eq!(selected().await?, "Dear");
    app.css("#it").click().times(3).at(60, 8).await?;
    pages.saw(&["click 1", "click 2", "dblclick", "click 3"]).await?;
    assert_eq!(selected().await?, "Dear Ada, thank you");
    app.css("#area").click().times(3).at(20, 8).await?;
    assert_eq!(app.eval::<[u32; 2]>("[area.selectionStart, area.selectionEnd]").await?, [0, 13]);
    Ok(())
}

async fn a_held_click_is_a_long_press(pages: &Pages) -> Result {
    let script = "let since; onpointerdown = () => void (since = performance.now());
        record('pointerup', () => performance.now() - since >= 150); record('click')";
    let it = pages.recording(BUTTON, script).await?.css("#it");
    it.click().hold(Duration::from_millis(200)).await?;
    pages.saw(&["pointerup true", "click"]).await
}

async fn force_skips_only_the_waiting(pages: &Pages) -> Result {
    let app = pages
        .recording(
            "<style>@keyframes creep { to { translate: 20px } } button { width: 200px; height: 50px; display: block }</style>
             <button id=off disabled>a</button><button id=marked aria-disabled=true>b</button>
             <button id=slow style='animation: creep 100s'>c</button><input id=unseen hidden>
             <button id=under>d</button><b id=lid style='position: absolute; top: 150px; width: 300px; height: 50px'></b>
             <button id=away style='position: fixed; left: -300px'>e</button>
             <iframe style='rotate: 20deg; margin: 40px' srcdoc='<button id=framed onclick=top.seen.push(id)>f</button>'></iframe>",
            "record('click', id)",
        )
        .await?;
    assert_waits(app.css("#slow").click(), &["moving"]).await;
    for id in ["#off", "#marked", "#slow", "#framed"] {
        app.css(id).click().force().await?;
    }
    pages.saw(&["click marked", "click slow", "framed"]).await?;

    for (id, why) in
        [("#unseen", "hidden"), ("#under", "covered by"), ("#away", "outside the window")]
    {
        let clicked = app.css(id).click().force().timeout(Duration::MAX).await;
        assert_fails(clicked, |cause| matches!(cause, Timeout { .. }), &[why]);
    }
    pages.saw(&[]).await?;
    app.mouse().move_to(100, 175).await?;
    app.mouse().down().await?;
    app.mouse().up().await?;
    pages.saw(&["click lid"]).await
}

async fn a_bad_option_is_refused_before_any_input(pages: &Pages) -> Result {
    let app = pages.recording(BUTTON, "record('mousedown keydown')").await?;
    let it = app.css("#it");
    for (call, cause) in [
        (it.click().modifiers("Shift+a"), "no modifier"),
        (it.click().modifiers("Shfit"), "did you mean `Shift`?"),
        (it.click().modifiers(""), "lacks a key"),
        (it.click().at(-1, 0), "outside the element"),
        (it.click().at(f64::NAN, 0), "not a pair of numbers"),
        (it.click().times(0), "from 1 to 10"),
        (it.click().times(2).hold(Duration::ZERO), "cannot be held"),
        (it.click().from(1, 1), "no option `from`"),
        (it.hover().middle(), "it takes `modifiers`, `at`, `force`, `timeout`"),
        (it.expect_visible().force(), "no option `force`"),
    ] {
        assert_refused(call.await, &[cause]);
    }
    pages.saw(&[]).await
}

async fn check_clicks_only_to_change_the_state(pages: &Pages) -> Result {
    let flip = "onclick='ariaChecked = ariaChecked !== `true`'";
    let roles =
        ["checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio", "option", "treeitem"];
    let marked = roles
        .map(|role| format!("<div id={role} role={role} aria-checked=false {flip}>{role}</div>"));
    let app = pages
        .recording(
            &format!(
                "{}<input id=box type=checkbox><input id=one type=radio name=r checked><input id=two type=radio name=r>
                 <div role=button><input id=nested type=checkbox></div>
                 <label id=label style='display: block; width: 200px; text-align: center'><input id=tiny type=checkbox
                   style='width: 0; height: 0; margin: 0'><a href=# onclick='return false'>Terms</a></label>
                 <div id=late role=switch onclick='setTimeout(() => ariaChecked = true, 50)'>late</div>
                 <input id=done type=checkbox onchange='this.remove()'>",
                marked.concat()
            ),
            "record('click', id)",
        )
        .await?;
    for id in roles.iter().chain(&["box", "nested"]) {
        let control = app.css(&format!("#{id}"));
        control.uncheck().await?;
        control.check().await?;
        control.check().await?;
        control.expect_checked(true).timeout(Duration::ZERO).await?;
        pages.saw(&[&format!("click {id}")]).await?;
    }
    for id in roles.iter().chain(&["box"]) {
        let control = app.css(&format!("#{id}"));
        control.uncheck().await?;
        control.expect_checked(false).timeout(Duration::ZERO).await?;
    }
    app.css("#two").check().await?;
    app.css("#label").check().at(5, 5).await?;
    app.css("#late").check().await?;
    app.css("#done").check().await?;
    let states = "[one.checked, two.checked, tiny.checked, late.ariaChecked]";
    assert_eq!(app.eval::<Value>(states).await?, json!([false, true, true, "true"]));
    Ok(())
}

async fn check_says_why_it_cannot(pages: &Pages) -> Result {
    let app = pages
        .recording(
            "<div id=plain>a</div><div id=button role=button>b</div><input id=radio type=radio checked>
             <input id=stuck type=checkbox onclick='return false'><input id=off type=checkbox disabled>",
            "record('click', id)",
        )
        .await?;
    assert_refused(app.css("#plain").check().await, &["is no checkbox"]);
    assert_refused(app.css("#button").uncheck().await, &["is no checkbox"]);
    assert_refused(app.css("#radio").uncheck().await, &["check another one"]);
    assert_waits(app.css("#off").check(), &["disabled"]).await;
    assert_waits(app.css("#stuck").check(), &["it was clicked, and is unchecked"]).await;
    pages.saw(&["click stuck"]).await
}

async fn check_goes_by_the_state_once_it_can_click(pages: &Pages) -> Result {
    // It is far down, so the first scroll tells that the call has seen it unchecked.
    let body = "<div style='height: 2000px'></div><input id=box type=checkbox style='pointer-events: none'>";
    let script =
        "record('click'); onscroll = () => { box.checked = true; box.style.pointerEvents = '' }";
    pages.recording(body, script).await?.css("#box").check().await?;
    pages.saw(&[]).await
}

async fn checks_side_by_side_each_wait_for_their_own_control(pages: &Pages) -> Result {
    let app = pages
        .show(
            "<p id=slow role=switch aria-checked=true onclick='next.disabled = false'>Slow</p>
             <input id=next type=checkbox disabled onchange='setTimeout(() => slow.ariaChecked = false, 50)'>",
        )
        .await?;
    tokio::try_join!(app.css("#slow").uncheck(), app.css("#next").check())?;
    app.css("#slow").expect_checked(false).timeout(Duration::ZERO).await
}

async fn a_checkbox_or_its_label_has_each_event_once(pages: &Pages) -> Result {
    let app = pages
        .recording(
            "<input id=box type=checkbox><label id=label for=box>Agree</label>
             <label id=around>Name <input id=none style='width: 0; height: 0; padding: 0; border: 0'></label>",
            "record('mousedown mouseup click input change', id)",
        )
        .await?;
    app.css("#box").click().await?;
    pages.saw(&["mousedown box", "mouseup box", "click box", "input box", "change box"]).await?;
    app.css("#label").click().await?;
    let on_label = ["mousedown label", "mouseup label", "click label"];
    pages.saw(&[on_label, ["click box", "input box", "change box"]].concat()).await?;
    app.css("#box").expect_checked(false).await?;
    app.css("#around").click().await?;
    pages.saw(&["mousedown around", "mouseup around", "click around", "click none"]).await
}

async fn a_click_outlasts_what_the_page_takes_away(pages: &Pages) -> Result {
    let creeping =
        "<style>@keyframes creep { to { translate: 20px } } #it { animation: creep 100s }</style>";
    let app = pages
        .recording(&format!("{creeping}{BUTTON}"), "record('click', (it) => it.target.title)")
        .await?;
    let redraw = async {
        for _ in 0..2 {
            assert_waits(app.css("#it").hover(), &["1 match"]).await;
            app.eval::<()>("it.replaceWith(it.cloneNode(true))").await?;
        }
        app.eval::<()>("void (it.title = 'still', it.style.animation = 'none')").await
    };
    tokio::try_join!(app.css("#it").click(), redraw)?;
    pages.saw(&["click still"]).await?;

    let script = "record('click'); it.onpointermove = () => it.style.marginLeft = it.style.marginLeft ? '' : '300px'";
    let app = pages.recording(BUTTON, script).await?;
    assert_waits(app.css("#it").click(), &["1 match"]).await;
    pages.saw(&[]).await?;

    let frame = "<iframe style='margin: 200px 0' srcdoc='<button onpointermove=frameElement.remove()>Go</button>'></iframe>";
    let app = pages.recording(frame, "record('click')").await?;
    let clicked = app.css("button").click().timeout(Duration::from_millis(200)).await;
    assert_fails(clicked, |cause| matches!(cause, Timeout { .. }), &[]);
    pages.saw(&[]).await
}

/// A test learns in this way that a click could land.
async fn an_element_is_tried_without_a_click(pages: &Pages) -> Result {
    let body = "<input id=box type=checkbox disabled style='margin: 2000px 0'>
        <div id=lid style='position: fixed; inset: 0'><p id=part style='height: 100%; margin: 0'></div>";
    let app = pages.recording(body, "record('mousedown click')").await?;
    let it = app.css("#box");
    assert_waits(it.hover(), &[r#"covered by <p id="part""#]).await;
    assert_waits(it.expect_enabled(), &["disabled"]).await;
    tokio::try_join!(
        it.hover(),
        it.expect_enabled(),
        app.eval::<()>("(box.disabled = false, lid.remove())")
    )?;
    it.expect_checked(false).await?;
    pages.saw(&[]).await
}

async fn the_page_is_scrolled_only_if_it_must_be(pages: &Pages) -> Result {
    let body = format!(
        "<div id=list style='height: 100px; overflow: auto'><p style='height: 150px'></p><button id=inner>a</button></div>
         {BUTTON}<p style='height: 2000px'></p><button id=far>b</button>"
    );
    let app = pages.recording(&body, "record('click', id)").await?;
    let [inner, far] = [app.css("#inner").rect().await?, app.css("#far").rect().await?];
    app.css("#it").click().await?;
    assert_refused(app.mouse().move_to(far.x, far.y).await, &["would go to"]);
    app.mouse().move_to(inner.x + 5.0, inner.y + 5.0).await?;
    assert_eq!(app.eval::<[i32; 2]>("[scrollY, list.scrollTop]").await?, [0, 0]);
    app.css("#inner").click().await?;
    pages.saw(&["click it", "click inner"]).await
}

async fn a_click_follows_one_that_opened_a_list(pages: &Pages) -> Result {
    // There the list is a native menu, which blocks the page until it is answered.
    if pages.engine == "firefox" {
        return Ok(());
    }
    let options = "<option>A rather long option".repeat(6);
    let body = format!("<select>{options}</select><br>{BUTTON}<input id=day type=date>");
    let app = pages.recording(&body, "it.onclick = () => void seen.push('click')").await?;
    app.css("select").click().await?;
    app.css("#it").click().await?;
    app.css("#day").click().await?;
    app.css("#day").fill("2031-12-24").await?;
    app.css("#day").expect_value("2031-12-24").await?;
    app.css("#it").click().await?;
    pages.saw(&["click", "click"]).await
}

async fn each_listener_of_a_real_click_has_its_own_turn(pages: &Pages) -> Result {
    if !pages.has_real_input() {
        return Ok(());
    }
    let script = "it.onclick = onclick = () => { seen.push('click'); queueMicrotask(() => seen.push('later')) }";
    pages.recording(BUTTON, script).await?.css("#it").click().await?;
    pages.saw(&["click", "later"].repeat(2)).await
}
