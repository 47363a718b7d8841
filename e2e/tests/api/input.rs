//! The mouse: what an action waits for, where it scrolls, and what the page gets.

use native_e2e::ErrorKind::Timeout;
use native_e2e::prelude::*;

use crate::support::{assert_fails, assert_refused, assert_waits, lab, recorded};

#[native_e2e]
async fn a_click_waits_until_it_can_land_and_happens_once(t: &Test) -> Result {
    let app = lab(t, "locators/mouse").await?;

    t.step("each condition is named, and waited for");
    app.eval::<()>("sliding.classList.add('sliding')").await?;
    for (id, seen, remedy) in [
        ("late", "1 match, hidden", "late.hidden = false"),
        ("off", "1 match, visible, disabled", "off.disabled = false"),
        ("sliding", "1 match, visible, enabled, moving", "sliding.className = ''"),
        ("ghost", "with pointer-events: none", "ghost.className = ''"),
        ("under", r#"covered by <span id="veil" class="veil">"#, "veil.remove()"),
    ] {
        let button = app.css(&format!("#{id}"));
        assert_waits(button.click(), &[seen]).await;
        let delay = if id == "late" { 500 } else { 50 };
        app.eval::<u32>(&format!("setTimeout(() => {remedy}, {delay})")).await?;
        button.click().await?;
        assert_eq!(recorded(&app).await?, [format!("click {id}")]);
    }

    t.step("a press that meets something else has no effect");
    assert_waits(app.css("#shy").click(), &[r#"the mouse met <button id="trap""#]).await;
    assert_eq!(recorded(&app).await?, [""; 0]);
    app.eval::<()>("trap.remove()").await?;
    app.css("#shy").click().await?;
    assert_eq!(recorded(&app).await?, ["click shy"]);

    t.step("nor has one whose frame goes as the mouse comes");
    app.eval::<()>("showFleetingFrame()").await?;
    app.role("button", "Fleeting").click().await?;
    assert_eq!(recorded(&app).await?, ["click fleeting"]);

    t.step("clicks in a row are no double click, even side by side");
    let plain = app.css("#plain");
    plain.click().await?;
    tokio::try_join!(plain.click(), plain.click())?;
    assert_eq!(recorded(&app).await?, ["click plain"; 3]);

    t.step("awkward shapes and places");
    for (locator, id) in [
        (app.text("caption"), "plain"),
        (app.role("button", "Slotted"), "host"),
        (app.role("link", "a link"), "wrapped"),
        (app.role("button", "Deep"), "deep"),
        (app.role("button", "Beneath"), "beneath"),
        (app.role("button", "Far"), "far"),
        (app.role("button", "Late"), "late"),
    ] {
        locator.click().await?;
        assert_eq!(recorded(&app).await?, [format!("click {id}")]);
    }
    app.role("checkbox", "Styled").click().await?;
    app.role("checkbox", "Styled").expect_checked(true).await?;

    t.step("dispatch reaches what the mouse cannot, and says that it is scripted");
    recorded(&app).await?;
    app.css("#bin").dispatch("click", json!({ "ctrlKey": true })).await?;
    app.css("#bin").dispatch("made-up", json!({ "detail": [1] })).await?;
    assert_eq!(recorded(&app).await?, ["click bin Control scripted", "made-up [1]"]);
    assert_refused(plain.dispatch("click", "hard").await, &["must be an object"]);

    for factor in [1.5, 0.8] {
        t.step(format!("a page that is zoomed to {factor}"));
        app.invoke::<()>("set_zoom", json!({ "factor": factor })).await?;
        let zoomed = format!("Math.abs(outerWidth / innerWidth - {factor}) < 0.01");
        let wait = format!("new Promise((done) => setInterval(() => {zoomed} && done(), 10))");
        app.eval::<()>(&wait).await?;
        app.css("#under").click().await?;
        app.css("#far").right_click().await?;
        assert_eq!(recorded(&app).await?, ["click under", "contextmenu far"]);
    }
    Ok(())
}

#[native_e2e]
async fn the_other_gestures_are_real_and_leave_no_button_held(t: &Test) -> Result {
    let app = lab(t, "locators/mouse").await?;
    let (plain, knob, card) = (app.css("#plain"), app.css("#knob"), app.css("#card"));

    t.step("hover");
    app.css("#tipped").hover().await?;
    app.role("tooltip", "A tip").expect_visible().await?;
    app.css("#off").hover().await?;
    app.role("tooltip", "").expect_hidden().await?;

    t.step("right and double clicks");
    plain.right_click().await?;
    app.css("#slow").double_click().await?;
    plain.click().await?;
    assert_eq!(
        recorded(&app).await?,
        ["contextmenu plain", "click slow", "click slow", "dblclick slow", "click plain"]
    );

    t.step("the wheel");
    for (turn, reached) in [(120, 120), (120, 240), (-40, 200)] {
        app.css("#log").wheel(0, turn).await?;
        assert_eq!(app.eval::<i32>("log.scrollTop").await?, reached);
    }

    t.step("a drag that follows the pointer");
    let dragged = async || -> Result<Vec<String>> {
        Ok(recorded(&app).await?.into_iter().filter(|seen| !seen.starts_with("click")).collect())
    };
    knob.drag_to(&app.css("#zone")).await?;
    assert_eq!(dragged().await?, ["knob slid to zone"]);

    t.step("a drag that fails, or is given up, ends where it began");
    let nowhere = app.css("#nowhere");
    let failed = knob.drag_to(&nowhere).await;
    assert_fails(failed, |cause| matches!(cause, Timeout { .. }), &["where to drop: no match"]);
    app.css("body").expect_attr("data-knob", "knob").await?;
    app.eval::<bool>("delete document.body.dataset.knob").await?;
    tokio::select! {
        ended = knob.drag_to(&nowhere) => panic!("it ended: {ended:?}"),
        pressed = app.css("#knob:active").expect_visible() => pressed?,
    }
    app.css("body").expect_attr("data-knob", "knob").await?;
    recorded(&app).await?;
    plain.click().await?;
    assert_eq!(recorded(&app).await?, ["click plain"]);

    t.step("HTML's drag and drop");
    card.drag_to(&app.css("#wall")).await?;
    assert_eq!(dragged().await?, ["dragend"]);
    for place in ["zone", "cellar"] {
        card.drag_to(&app.css(&format!("#{place}"))).await?;
        assert_eq!(dragged().await?, [&format!("the card dropped in {place}"), "dragend"]);
    }
    app.eval::<bool>("bin.hidden = true").await?;
    card.drag_to(&app.css("#bin")).await?;
    assert_eq!(dragged().await?[0], "the card dropped in bin");
    plain.click().await?;
    assert_eq!(recorded(&app).await?, ["click plain"]);
    Ok(())
}

#[native_e2e]
async fn locators_reach_into_frames_of_any_origin(t: &Test) -> Result {
    let app = lab(t, "locators/mouse").await?;

    t.step("a frame of the page's own origin is searched with the page");
    app.label("Remark").fill("own").await?;
    assert_eq!(
        app.eval::<String>("own.contentDocument.querySelector('input').value").await?,
        "own"
    );
    assert_waits(app.text("Absent").click(), &[r#"<iframe id="foreign"> has another origin"#])
        .await;

    for id in ["own", "foreign"] {
        t.step(format!("the {id} frame"));
        let frame = app.css(&format!("#{id}"));
        let (remark, agree) = (frame.label("Remark"), frame.role("checkbox", "Agree"));
        remark.fill(id).await?;
        app.css("#far").hover().await?;
        agree.click().await?;
        agree.expect_checked(true).await?;
        app.css("#plain").click().await?;
        remark.type_keys("!").await?;
        remark.expect_focused().await?;
        assert_eq!(remark.value().await?, format!("{id}!"));
        agree.double_click().await?;

        let (outer, inner) = (frame.rect().await?, frame.css("html").rect().await?);
        assert_eq!(inner.x, outer.x + 18.0, "its border and its padding");
    }
    let across = app.css("#knob").drag_to(&app.css("#foreign").label("Remark")).await;
    assert_refused(across, &["different windows or origins"]);
    Ok(())
}

#[native_e2e]
async fn the_mouse_copes_with_what_leaves_the_page(t: &Test) -> Result {
    let app = lab(t, "locators/mouse").await?;

    t.step("a drag that carries no data cannot be dropped, by a person either");
    app.eval::<bool>("wall.draggable = true").await?;
    let empty = app.css("#wall").drag_to(&app.css("#zone")).await;
    assert_fails(empty, |cause| matches!(cause, Timeout { .. }), &["setData"]);

    t.step("a click that replaces the page");
    app.eval::<String>("wrapped.href = 'fields.html'").await?;
    app.role("link", "a link").click().await?;

    t.step("a right click that opens WebKit's own menu");
    app.label("Text").right_click().await?;
    let menu = app.native_menu().await?;
    assert_waits(app.keyboard().insert_text("a"), &["a native menu"]).await;
    menu.choose("Select All").await?;
    app.label("Text").type_keys("new").await?;
    app.label("Text").expect_value("new").await?;

    t.step("a click that opens a list");
    app.label("Theme").click().await?;
    app.label("Theme").select("Dark").await?;
    app.label("Theme").expect_value("d").await
}

#[native_e2e]
#[should_panic(expected = "with the button down")]
async fn a_test_that_fails_holds_nothing_down_for_its_cleanups(t: &Test) {
    let app = lab(t, "locators/mouse").await.unwrap();
    let later = app.clone();
    t.defer(async move || {
        later.css("#plain").click().await?;
        assert_eq!(recorded(&later).await?, ["click plain"]);
        Ok(())
    });
    app.keyboard().down("Control").await.unwrap();
    app.css("#plain").hover().await.unwrap();
    app.mouse().down().await.unwrap();
    panic!("with the button down");
}
