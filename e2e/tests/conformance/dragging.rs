//! The mouse by itself, drags and the wheel.

use std::time::Duration;

use native_e2e::ErrorKind::Timeout;
use native_e2e::prelude::*;

use crate::Pages;
use crate::support::{assert_fails, assert_refused, assert_waits, recorded};

cases! {
    a_press_and_a_release_make_a_click,
    the_mouse_goes_where_it_is_told,
    the_mouse_refuses_what_makes_no_sense,
    the_mouse_drags_in_a_frame,
    the_mouse_selects_text,
    the_mouse_moves_a_slider,
    a_drag_has_a_start_an_end_and_modifiers,
    a_drag_can_wait_before_it_moves,
    a_drag_in_steps_carries_its_data,
    the_page_decides_whether_a_drag_drops,
    a_drag_crosses_frames,
    a_failure_lets_go_of_everything,
    letting_go_after_a_failure_clicks_nothing,
    a_dialog_keeps_nothing_down,
    the_wheel_tells_its_place_and_modifiers,
    an_element_is_scrolled_into_view,
    a_list_is_searched_both_ways,
    a_list_that_loads_more_is_followed,
    a_log_that_follows_its_end_is_given_up,
    nothing_stays_down_for_the_next_launch,
}

const PAD: &str = "<div id=pad style='width: 400px; height: 300px; user-select: none; -webkit-user-select: none'></div>";

/// A card for HTML's drag and drop, and a tray that takes it.
const CARD: &str = "<div id=card draggable=true style='height: 60px'
    ondragstart='event.dataTransfer.setData(`text/plain`, `Ada`); event.dataTransfer.setData(`x/card`, 7)'>Card</div>";
const TRAY: &str = "<div id=tray style='height: 90px' ondragenter='return false' ondragover='return false'
    ondrop='top.seen.push(`dropped ${event.dataTransfer.getData(`x/card`)}`); return false'>Tray</div>";

async fn a_press_and_a_release_make_a_click(pages: &Pages) -> Result {
    let script =
        "record('mousedown mouseup click', (it) => `${place(it)} ${it.button} ${it.buttons}`)";
    let mouse = pages.recording(PAD, script).await?.mouse();
    mouse.move_to(50.1, 60.9).await?;
    mouse.down().await?;
    pages.saw(&["mousedown 50,60 0 1"]).await?;
    mouse.up().await?;
    pages.saw(&["mouseup 50,60 0 0", "click 50,60 0 0"]).await?;

    mouse.move_to(90, 20).await?;
    mouse.down().middle().await?;
    mouse.move_to(120, 40).await?;
    mouse.up().await?;
    pages.saw(&["mousedown 90,20 1 4", "mouseup 120,40 1 0"]).await
}

async fn the_mouse_goes_where_it_is_told(pages: &Pages) -> Result {
    let frame = "<iframe srcdoc='<p id=inner onmouseenter=top.seen.push(id)>a</p>'></iframe>";
    let app = pages.recording(&format!("{PAD}{frame}"), "").await?;
    let mouse = app.mouse();
    mouse.move_to(10, 10).await?;
    app.eval::<()>("record('pointermove', (it) => `${place(it)} ${it.buttons} ${it.pressure}`)")
        .await?;
    for step in 1..=3 {
        mouse.move_to(100 * step, 50 * step).await?;
    }
    pages
        .saw(&["pointermove 100,50 0 0", "pointermove 200,100 0 0", "pointermove 300,150 0 0"])
        .await?;
    mouse.down().await?;
    recorded(app).await?;
    mouse.move_to(320, 170).await?;
    let mut moved = recorded(app).await?;
    moved.dedup();
    assert_eq!(moved, ["pointermove 320,170 1 0.5"]);
    mouse.up().await?;

    app.css("#inner").hover().await?;
    assert_eq!(recorded(app).await?.last().unwrap(), "inner");
    app.eval::<()>("void (pad.onmouseenter = () => seen.push('back'))").await?;
    mouse.move_to(30, 30).await?;
    assert!(recorded(app).await?.contains(&"back".into()));
    Ok(())
}

async fn the_mouse_refuses_what_makes_no_sense(pages: &Pages) -> Result {
    let app = pages.recording(PAD, "record('mousedown mouseup')").await?;
    let (mouse, pad) = (app.mouse(), app.css("#pad"));
    assert_refused(mouse.up().await, &["no mouse button is down"]);
    assert_refused(mouse.move_to(-1, 5).await, &["would go to (-1, 5)"]);
    assert_refused(mouse.move_to(f64::INFINITY, 5).await, &["not a pair of numbers"]);
    assert_refused(pad.drag_by(90_000, 0).await, &["would go to"]);
    pages.saw(&[]).await?;
    for call in [mouse.down(), pad.click()] {
        pad.hover().await?;
        mouse.down().await?;
        assert_refused(call.await, &["already down"]);
    }
    pad.hover().await?;
    pages.saw(&["mousedown", "mouseup", "mousedown", "mouseup"]).await
}

async fn the_mouse_drags_in_a_frame(pages: &Pages) -> Result {
    let tell =
        "onmousedown = onmouseup = (it) => void top.seen.push(`${it.type} ${top.place(it)}`)";
    let frame = pages.url(&format!("<script>{tell}</script>"));
    let body = format!("<iframe style='border: 10px solid' src={frame}></iframe>");
    let mouse = pages.recording(&body, "record('mousedown mouseup')").await?.mouse();
    mouse.move_to(30, 30).await?;
    mouse.down().await?;
    mouse.move_to(60, 60).await?;
    mouse.up().await?;
    pages.saw(&["mousedown 20,20", "mouseup 50,50"]).await
}

async fn the_mouse_selects_text(pages: &Pages) -> Result {
    if !pages.has_real_drags() {
        return Ok(());
    }
    let app = pages.recording("<p style='width: 400px'>Dear Ada</p>", "").await?;
    app.css("p").drag_by(380, 0).from(1, 8).await?;
    assert_eq!(app.eval::<String>("getSelection().toString()").await?, "Dear Ada");
    Ok(())
}

async fn the_mouse_moves_a_slider(pages: &Pages) -> Result {
    let body = "<input type=range value=0 max=4 style='width: 216px; height: 20px'>";
    let slider =
        pages.recording(body, "record('change', (it) => it.target.value)").await?.css("input");
    slider.drag_by(100, 0).from(8, 10).await?;
    slider.click().at(205, 10).await?;
    pages.saw(&["change 2", "change 4"]).await
}

async fn a_drag_has_a_start_an_end_and_modifiers(pages: &Pages) -> Result {
    let script = "record('pointerdown pointerup', (it) => `${place(it)} ${held(it)}`);
        var stops = new Set(); onpointermove = (it) => void (it.buttons && stops.add(place(it)))";
    let app =
        pages.recording(&format!("{PAD}<div id=end style='height: 50px'></div>"), script).await?;
    let pad = app.css("#pad");
    pad.drag_to(&app.css("#end")).from(34, 7).at(10, 20).modifiers("Shift").await?;
    pages.saw(&["pointerdown 34,7 shift", "pointerup 10,320 shift"]).await?;
    assert!(app.eval::<u32>("stops.size").await? > 3);
    pad.drag_by(120, -30).await?;
    pad.drag_by(-2.0, 0.0).from(50, 50).await?;
    pages
        .saw(&["pointerdown 200,150", "pointerup 320,120", "pointerdown 50,50", "pointerup 48,50"])
        .await
}

async fn a_drag_can_wait_before_it_moves(pages: &Pages) -> Result {
    let script = "let since; onpointerdown = () => void (since = performance.now());
        onpointermove = () => { if (since) seen.push(`waited ${performance.now() - since >= 250}`); since = 0 }";
    let app = pages.recording(&format!("{PAD}<p id=end>End</p>"), script).await?;
    app.css("#pad").drag_to(&app.css("#end")).hold(Duration::from_millis(300)).await?;
    pages.saw(&["waited true"]).await
}

async fn a_drag_in_steps_carries_its_data(pages: &Pages) -> Result {
    let script = "record('mousedown dragstart drop dragend', id);
        tray.addEventListener('dragenter', () => seen.push('entered'), { once: true });
        tray.addEventListener('dragover', () => seen.push('over'), { once: true })";
    let app = pages.recording(&format!("{CARD}{TRAY}"), script).await?;
    let (card, tray, mouse) = (app.css("#card"), app.css("#tray"), app.mouse());
    card.hover().await?;
    mouse.down().await?;
    tray.hover().await?;
    pages.saw(&["mousedown card", "dragstart card", "entered", "over"]).await?;
    mouse.up().await?;
    pages.saw(&["drop tray", "dropped 7", "dragend card"]).await?;

    card.hover().at(20, 20).await?;
    mouse.down().await?;
    mouse.move_to(40, 100).await?;
    app.press("Escape").await?;
    mouse.up().await?;
    pages.saw(&["mousedown card", "dragstart card", "dragend card"]).await
}

async fn the_page_decides_whether_a_drag_drops(pages: &Pages) -> Result {
    let effects = |allowed: &str, asked: &str| {
        format!(
            "ondragstart = (it) => void (it.dataTransfer.effectAllowed = '{allowed}');
             ondragover = (it) => void (it.dataTransfer.dropEffect = '{asked}')"
        )
    };
    let mut table = vec![
        ("ondragstart = () => false".to_owned(), false),
        ("addEventListener('dragstart', () => {}, true)".into(), true),
        ("tray.addEventListener('dragenter', () => card.remove())".into(), true),
    ];
    if pages.has_real_drags() {
        table.extend([(effects("move", "move"), true), (effects("copy", "move"), false)]);
    }
    for (script, drops) in table {
        let app = pages
            .recording(&format!("<div style='height: 60px'>{CARD}</div>{TRAY}"), &script)
            .await?;
        let dragged = app.css("#card").drag_to(&app.css("#tray")).await;
        dragged.map_err(|error| error.context(script.clone()))?;
        assert_eq!(recorded(app).await? == ["dropped 7"], drops, "{script}");
    }
    Ok(())
}

async fn a_drag_crosses_frames(pages: &Pages) -> Result {
    let frame = |body: &str| format!("<iframe height=200 src={}></iframe>", pages.url(body));
    for body in
        [frame(&format!("{CARD}{TRAY}")), CARD.to_owned() + &frame(TRAY), frame(CARD) + TRAY]
    {
        let app = pages.recording(&body, "").await?;
        app.css("#card").drag_to(&app.css("#tray")).await.map_err(|it| it.context(body.clone()))?;
        assert_eq!(recorded(app).await?, ["dropped 7"], "{body}");
    }
    let app = pages.recording(&format!("{CARD}{TRAY}"), "").await?;
    app.eval::<()>("tray.insertAdjacentHTML('afterend', '<iframe src=/stalled></iframe>')").await?;
    app.css("#card").drag_to(&app.css("#tray")).await?;
    pages.saw(&["dropped 7"]).await
}

async fn a_failure_lets_go_of_everything(pages: &Pages) -> Result {
    let script = "record('pointerdown pointerup', (it) => `${place(it)} ${held(it)}`); var ups = []; onkeyup = ({ key }) => void ups.push(key)";
    let app = pages.recording(PAD, script).await?;
    let (pad, nothing) = (app.css("#pad"), app.css("#nothing"));
    assert_waits(pad.drag_to(&nothing).modifiers("Shift").from(30, 30), &["where to drop"]).await;
    pad.hover().at(60, 60).await?;
    pages.saw(&["pointerdown 30,30 shift", "pointerup 30,30"]).await?;

    for failing in [nothing.click(), nothing.fill("a")] {
        app.keyboard().down("Mod").await?;
        pad.hover().at(60, 60).await?;
        app.mouse().down().await?;
        app.mouse().move_to(90, 90).await?;
        assert_waits(failing, &["no match"]).await;
        pad.hover().await?;
        pages.saw(&["pointerdown 60,60 ctrl", "pointerup 60,60"]).await?;
    }
    assert_eq!(app.eval::<Vec<String>>("ups").await?, ["Shift", "Control", "Control"]);
    pad.click().await?;
    pages.saw(&["pointerdown 200,150", "pointerup 200,150"]).await
}

async fn letting_go_after_a_failure_clicks_nothing(pages: &Pages) -> Result {
    let app = pages.recording(PAD, "pad.onclick = (it) => void seen.push(place(it))").await?;
    let (pad, nothing) = (app.css("#pad"), app.css("#nothing"));
    assert_waits(pad.drag_to(&nothing).from(130, 30), &["where to drop"]).await;
    pad.hover().at(160, 60).await?;
    app.mouse().down().await?;
    assert_waits(nothing.hover(), &["no match"]).await;
    pad.click().at(190, 90).await?;
    pages.saw(&["190,90"]).await
}

async fn a_dialog_keeps_nothing_down(pages: &Pages) -> Result {
    let script = "onpointerup = () => { onpointerup = null; prompt('Where to?') }";
    let pad = pages.app.css("#pad");
    for call in [pad.click().at(20, 20), pad.drag_by(30, 0).from(60, 20)] {
        let app = pages.recording(PAD, script).await?;
        call.modifiers("Mod+Shift").await?;
        app.native_dialog().await?.click("OK").await?;
        app.eval::<()>("record('mousedown mouseup', (it) => `${it.buttons} ${held(it)}`)").await?;
        pad.click().await?;
        let seen = recorded(app).await?;
        assert!(seen.ends_with(&["mousedown 1".into(), "mouseup 0".into()]), "{seen:?}");
    }
    Ok(())
}

async fn the_wheel_tells_its_place_and_modifiers(pages: &Pages) -> Result {
    let app = pages
        .recording(
            "<svg id=map width=200 height=100 style='display: block' onwheel='return false'></svg>
             <div style='width: 3000px; height: 3000px'></div>",
            "map.addEventListener('wheel', (it) =>
               seen.push(`${place(it)} ${Math.sign(it.deltaX)} ${Math.sign(it.deltaY)} ${held(it)}`.trim()))",
        )
        .await?;
    let map = app.css("#map");
    map.wheel(0, 100).at(50, 60).await?;
    // That browser keeps Control and the wheel for its own zoom.
    let key = if pages.engine == "webkit" { "alt" } else { "ctrl" };
    map.wheel(0, -100).modifiers(key).await?;
    map.wheel(100, 0).await?;
    pages.saw(&["50,60 0 1", &format!("100,50 0 -1 {key}"), "100,50 1 0"]).await?;
    assert_eq!(app.eval::<[i32; 2]>("[scrollX, scrollY]").await?, [0, 0]);

    pages
        .show("<div style='width: 3000px; height: 3000px'></div>")
        .await?
        .css("div")
        .wheel(100, 0)
        .await?;
    assert_eq!(app.eval::<[i32; 2]>("[scrollX, scrollY]").await?, [100, 0]);
    Ok(())
}

async fn an_element_is_scrolled_into_view(pages: &Pages) -> Result {
    let gap = "<div style='height: 2000px'></div>";
    let body = format!(
        "{gap}<div style='height: 100px; overflow: auto'>{gap}<button id=it disabled>a</button>{gap}</div>{gap}<p hidden>b</p>"
    );
    let app = pages.recording(&body, "record('mousedown focusin')").await?;
    let it = app.css("#it");
    it.scroll_into_view().await?;
    let is_on_top = "(it) => { const { x, y } = it.getBoundingClientRect(); return document.elementFromPoint(x + 5, y + 5) === it }";
    assert!(it.eval::<bool>(is_on_top).await?);
    let before = it.rect().await?.y;
    it.scroll_into_view().await?;
    assert_eq!(it.rect().await?.y, before);
    assert_waits(app.css("p").scroll_into_view(), &["hidden"]).await;
    pages.saw(&[]).await
}

/// It draws only the rows in view, of `count`.
const LIST: &str = "<div id=list style='height: 300px; overflow: auto'><div id=rows style='position: relative'></div></div>
    <div style='height: 2000px'></div><script>
    var count = 40, draw = () => {
      const first = Math.floor(list.scrollTop / 30), drawn = Math.min(11, count - first);
      rows.style.height = `${count * 30}px`;
      rows.innerHTML = Array.from({ length: drawn }, (_, at) =>
        `<div style='position: absolute; top: ${(first + at) * 30}px; height: 30px'>Row ${first + at + 1}</div>`).join('');
    };
    draw(); list.onscroll = draw</script>";

async fn a_list_is_searched_both_ways(pages: &Pages) -> Result {
    let app = pages.recording(LIST, "record('click', (it) => it.target.textContent)").await?;
    let list = app.css("#list");
    for name in ["Row 33", "Row 2"] {
        list.scroll_until(&app.exact_text(name)).await?;
        app.exact_text(name).click().await?;
    }
    pages.saw(&["click Row 33", "click Row 2"]).await?;
    assert_eq!(app.eval::<i32>("scrollY").await?, 0);

    app.eval::<()>("(window.count = 5, draw(), list.nextSibling.nextSibling.remove())").await?;
    assert_waits(list.scroll_until(&app.text("Row 41")), &["the list is at its end", "no match"])
        .await;
    Ok(())
}

async fn a_list_that_loads_more_is_followed(pages: &Pages) -> Result {
    let script = "count = 15; let loading; (function redraw() { draw(); requestAnimationFrame(redraw) })();
        list.addEventListener('scroll', () => {
          if (list.scrollTop + 305 > list.scrollHeight) loading ??= setTimeout(() => (count += 5, loading = null, draw()), 80) })";
    let app = pages.recording(LIST, script).await?;
    app.css("#list").scroll_until(&app.text("Row 24")).await?;
    app.text("Row 24").expect_visible().timeout(Duration::ZERO).await
}

async fn a_log_that_follows_its_end_is_given_up(pages: &Pages) -> Result {
    let body = "<pre id=log style='height: 100px; overflow: auto'></pre>";
    let script = "log.append('line\\n'.repeat(9)); let hasLeft;
        (function grow() {
          if (log.scrollTop + 102 < log.scrollHeight) hasLeft ||= true;
          else if (hasLeft) (log.append('line\\n'), log.scrollTop = 1e6);
          requestAnimationFrame(grow);
        })()";
    let app = pages.recording(body, script).await?;
    let search = app.css("#log").scroll_until(&app.text("Done"));
    let ended = search.timeout(Duration::from_millis(300)).await;
    assert_fails(ended, |cause| matches!(cause, Timeout { .. }), &["what to find: no match"]);
    Ok(())
}

/// The display, which outlasts the app, is the same on every engine.
async fn nothing_stays_down_for_the_next_launch(pages: &Pages) -> Result {
    if pages.engine != "webkitgtk" {
        return Ok(());
    }
    pages.show(PAD).await?.css("#pad").hover().await?;
    pages.app.keyboard().down("Shift").await?;
    pages.app.mouse().down().await?;
    let app = pages.app.relaunch().await?;
    app.css("#card").drag_to(&app.css("#tray")).await?;
    crate::told(&app, "dropped the card").await?;
    app.label("Name").press("a").await?;
    app.label("Name").expect_value("a").await
}
