//! An action that returns `Ok` happened, once, to the element that was named.

use native_e2e::ErrorKind::ActionInterrupted;
use native_e2e::prelude::*;

use crate::Pages;
use crate::support::{assert_fails, assert_waits, recorded};

cases! {
    a_click_finds_a_free_point,
    enter_acts_once,
    a_click_never_goes_to_a_control_inside,
    a_click_that_is_spoilt_before_anything_happened_is_aimed_again,
    a_press_that_the_page_acts_on_is_a_click,
    a_click_that_is_spoilt_after_the_page_reacted_fails,
    a_press_whose_answer_is_put_off_is_not_repeated,
    a_wrapper_stands_for_its_only_control,
    a_double_click_reaches_its_element_twice,
    keys_reach_the_element_or_nothing,
    a_zoomed_element_is_measured_in_the_windows_pixels,
}

/// Records each click, with the nearest id around its target.
const RECORDER: &str = "<script>
    var seen = [], take = () => seen.splice(0), twin = (old) => old.replaceWith(old.cloneNode(true));
    var note = ({ type, target }) => void seen.push(`${type} ${target.closest('[id]')?.id}`);
    for (const type of ['click', 'dblclick']) addEventListener(type, note);
</script>";

async fn show<'a>(pages: &'a Pages, body: &str) -> Result<&'a App> {
    pages.show(&format!("{RECORDER}{body}")).await
}

/// Clicks `#it`, or the caption in it, on each page.
async fn click_each(pages: &Pages, bodies: &[&str], wanted: &[&str]) -> Result {
    let mut wrong = Vec::new();
    for body in bodies {
        let app = show(pages, body).await?;
        let clicked =
            app.css(if body.contains("caption") { ".caption" } else { "#it" }).click().await;
        let mut seen = recorded(app).await?;
        seen.retain(|event| event != "click undefined" || wanted.contains(&"click it"));
        if clicked.is_err() || seen != wanted {
            wrong.push(format!("{body}: {clicked:?}, {seen:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    Ok(())
}

async fn a_click_finds_a_free_point(pages: &Pages) -> Result {
    let framed = "<button id=it onclick=parent.note(event) style=margin:60px>x</button>";
    let bodies = [
        "<div style='display: flex; width: 300px; overflow-x: auto'>
           <div id=it style='flex: 0 0 200px; height: 36px'>One</div><div style='flex: 0 0 900px'></div></div>",
        "<button id=it style='width: 200px; height: 100px'></button>
         <b id=badge style='position: absolute; left: 78px; top: 38px; width: 60px; height: 40px'>3</b>",
        "<button id=it style='position: absolute; inset: 0; width: 300px; height: 200px'></button>
         <b id=lid style='position: absolute; inset: 0; width: 300px; height: 194px'></b>",
        "<button id=it style='width: 200px; height: 200px; clip-path: polygon(0 0, 40% 0, 0 40%)'></button>",
        "<style>@keyframes pulse { 50% { transform: scale(1.04) } }</style>
         <button id=it style='animation: pulse 1s infinite'>Buy</button>",
        "<button id=it>Buy</button><script>(function bob(now) {
           it.style.translate = `0 ${3 * Math.sin(now / 99)}px`; requestAnimationFrame(bob) })(0)</script>",
        "<style>body { zoom: 1.1 }</style><button id=it style='margin: 350px 600px'>x</button>",
        "<style>html { zoom: 0.6 }</style><button id=it style='margin: 3000px 600px'>x</button>",
        "<div style='zoom: 2'><p style='zoom: 1.5; margin: 70px'><button id=it>x</button></div>",
        "<button id=it style='margin: 150px; width: 200px; height: 8px; rotate: 45deg'></button>",
        &format!("<iframe style='margin: 99px; transform: rotate(120deg) scale(0.8)' srcdoc='{framed}'></iframe>"),
        &format!("<div style='zoom: 1.5; scale: -1 1'><iframe style='margin: 50px' srcdoc='{framed}'></iframe></div>"),
        "<a id=it href=#><span><i class=caption style='pointer-events: none'>Open</i></span></a>",
        "<div id=it role=link><p style='pointer-events: none'><i class=caption>Open</i></p></div>",
        "<svg><line id=it x1=10 x2=200 y1=100 y2=100 stroke=blue stroke-width=8 /></svg>",
        "<svg><path id=it d='M10 10 H290 V140' stroke=blue stroke-width=3 fill=none /></svg>",
        "<div id=it style='height: 0'><p style='position: absolute'>Open</p></div>",
    ];
    click_each(pages, &bodies, &["click it"]).await
}

async fn a_click_never_goes_to_a_control_inside(pages: &Pages) -> Result {
    let shrinking = |close: &str| {
        format!(
            "<div id=it role=tab style='position: relative; width: 200px; height: 30px'
               onpointermove='style.width = `110px`'>Notes
             <{close} id=close style='position: absolute; right: 0; width: 20px; height: 30px'>x</{close}></div>"
        )
    };
    let bodies = [
        &shrinking("button"),
        &shrinking("span"),
        "<div id=it style='text-align: center'><button id=delete>Delete</button></div>",
        "<div id=it style='text-align: center'><input id=rename></div>",
        "<style>#delete { display: none } #it.hot #delete { display: inline }</style>
         <div id=it onpointermove='className = `hot`' style='text-align: center; height: 20px'>
           <a href=# id=delete>Delete</a></div>",
    ];
    click_each(pages, &bodies, &["click it"]).await?;

    let app = show(pages, "<div id=it style='position: relative'>Note<button id=delete style='position: absolute; inset: 0; width: 100%'>x</button></div>").await?;
    assert_waits(app.css("#it").click(), &[r#"<button id="delete">, a control inside it"#]).await;
    assert_eq!(recorded(app).await?, [""; 0]);

    Ok(())
}

async fn a_wrapper_stands_for_its_only_control(pages: &Pages) -> Result {
    let branch = "<li role=treeitem>Leaf".repeat(8);
    let bodies = [
        "<span id=it style='display: inline-block; padding: 8px'><button id=own>Save</button></span>",
        "<li id=it role=menuitem style='width: 400px; text-align: center'><a id=own href=#>Settings</a>",
        "<style>a::after { content: ''; position: absolute; inset: 0 }</style>
         <div id=it style='position: relative'><h3><a id=own href=#>Title</a></h3>Some text</div>",
        &format!("<li id=it role=treeitem><div id=own>src</div><ul role=group>{branch}</ul>"),
    ];
    click_each(pages, &bodies, &["click own"]).await?;
    for body in [
        "<span id=it><button disabled>Save</button></span>",
        "<label id=it><input type=checkbox disabled> Accept</label>",
    ] {
        assert_waits(show(pages, body).await?.css("#it").click(), &["is disabled"]).await;
    }

    let slider =
        "<p><input type=range value=5 style='position: absolute; clip: rect(0, 0, 0, 0)'>Volume";
    let slider = show(pages, slider).await?.role("slider", "");
    slider.fill("60").await?;
    slider.press("Tab").await?;
    slider.expect_value("60").await?;

    let app = show(pages, "<div id=it style='padding: 9px'><div id=text contenteditable style='height: 90px'></div></div>").await?;
    app.css("#it").click().await?;
    app.css("#text").expect_focused().await
}

async fn a_click_that_is_spoilt_before_anything_happened_is_aimed_again(pages: &Pages) -> Result {
    let on_blur = |change: &str| {
        format!(
            "<input onblur='onblur = null; {change}'><div id=row><button id=it>Save</button></div>
             <script>document.querySelector('input').focus()</script>"
        )
    };
    let bodies = [
        &*on_blur("twin(it)"),
        &on_blur("twin(row)"),
        &on_blur("row.style.paddingTop = `60px`"),
        &on_blur("it.disabled = true; setTimeout(() => it.disabled = false, 200)"),
        "<button id=it onpointermove='removeAttribute(`onpointermove`); twin(this)'>Save</button>",
        "<button id=it onpointermove='onpointermove = null; disabled = true; setTimeout(() => disabled = false, 200)'>Save</button>",
    ];
    click_each(pages, &bodies, &["click it"]).await
}

async fn a_press_that_the_page_acts_on_is_a_click(pages: &Pages) -> Result {
    let bodies = [
        // A menu that opens on the press, and makes the rest of the page deaf.
        "<button id=it onpointerdown='event.preventDefault(); seen.push(`acted`);
           document.body.style.pointerEvents = `none`'>File</button>",
        "<button id=it aria-expanded=false onmousedown='ariaExpanded = true; seen.push(`acted`);
           document.body.style.pointerEvents = `none`'>File</button>",
        "<li id=it onmousedown='event.preventDefault(); seen.push(`acted`); this.remove()'>Zürich</li>",
        "<li id=it role=option onmousedown='seen.push(`acted`); this.remove()'>Zürich</li>",
    ];
    click_each(pages, &bodies, &["acted"]).await
}

async fn a_click_that_is_spoilt_after_the_page_reacted_fails(pages: &Pages) -> Result {
    for (change, what) in [
        ("this.remove()", "removed it"),
        ("twin(this)", "replaced it"),
        ("disabled = true", "disabled it"),
        ("style.marginTop = `90px`", "moved it"),
    ] {
        let body = format!(
            "<div id=row><button id=it onmousedown='note(event); {change}'>Save</button><p>.</div>"
        );
        let app = show(pages, &body).await?;
        let clicked = app.css("#it").click().await;
        assert_fails(
            clicked,
            |cause| matches!(cause, ActionInterrupted { .. }),
            &["got the press", what],
        );
        assert_eq!(recorded(app).await?, ["mousedown it"], "{change}");
    }
    Ok(())
}

/// Whether the click or the timer comes first is chance, and either is right.
async fn a_press_whose_answer_is_put_off_is_not_repeated(pages: &Pages) -> Result {
    for change in
        ["this.parentNode.remove()", "this.parentNode.before(document.createElement(`p`), `row`)"]
    {
        let row = format!(
            "<p><button onmousedown='seen.push(`press`); setTimeout(() => {change})'>Delete</button></p>"
        );
        let app = show(pages, &row.repeat(3)).await?;
        let clicked = app.role("button", "Delete").nth(0).click().await;
        let wanted = if clicked.is_ok() { &["press", "click undefined"][..] } else { &["press"] };
        if clicked.is_err() {
            assert_fails(
                clicked,
                |cause| matches!(cause, ActionInterrupted { .. }),
                &["got the press"],
            );
        }
        assert_eq!(recorded(app).await?, wanted, "{change}");
    }
    Ok(())
}

async fn a_double_click_reaches_its_element_twice(pages: &Pages) -> Result {
    let app =
        show(pages, "<p id=it onclick='event.detail === 1 && twin(this)'>notes.txt</p>").await?;
    app.css("#it").double_click().await?;
    assert_eq!(recorded(app).await?, ["click it", "click it", "dblclick it"]);

    let app = show(pages, "<p id=it onclick='this.remove()'>notes.txt</p><p id=next>todo.txt</p>")
        .await?;
    let clicked = app.css("#it").double_click().await;
    assert_fails(
        clicked,
        |cause| matches!(cause, ActionInterrupted { .. }),
        &["first click", "removed it"],
    );
    assert_eq!(recorded(app).await?, ["click it"]);
    Ok(())
}

async fn keys_reach_the_element_or_nothing(pages: &Pages) -> Result {
    let body = "<input id=it><input id=other><script>
        it.onfocus = () => { it.onfocus = null; queueMicrotask(() => other.focus()) }</script>";
    let app = show(pages, body).await?;
    app.css("#it").type_keys("Ada").await?;
    assert_eq!(app.eval::<[String; 2]>("[it.value, other.value]").await?, ["Ada", ""]);

    let app = show(pages, "<input id=it oninput='value.length === 2 && twin(this)'>").await?;
    let typed = app.css("#it").type_keys("Grace").await;
    assert_fails(
        typed,
        |cause| matches!(cause, ActionInterrupted { .. }),
        &["2 keys", "replaced it"],
    );

    let digit = "<input maxlength=1 oninput='nextSibling?.focus()'>";
    let app = show(pages, &format!("<p>{}</p>", digit.repeat(3))).await?;
    app.css("input").nth(0).type_keys("427").await?;
    app.css("input").last().expect_value("7").await
}

async fn a_zoomed_element_is_measured_in_the_windows_pixels(pages: &Pages) -> Result {
    let body = "<style>body { zoom: 2; margin: 0 }</style><div style='margin: 10px; width: 30px; height: 20px'></div>";
    let rect = pages.show(body).await?.css("div").rect().await?;
    assert_eq!([rect.x, rect.y, rect.width, rect.height], [20.0, 20.0, 60.0, 40.0]);
    Ok(())
}

async fn enter_acts_once(pages: &Pages) -> Result {
    let form = "<form onsubmit='event.preventDefault(), out.append(`sent`)'><input id=it>";
    for (body, done) in [
        (
            format!("{form}<button onclick='out.append(`pushed, `)'>Go</button></form>"),
            "pushed, sent",
        ),
        (format!("{form}</form>"), "sent"),
        ("<button id=it onclick='out.append(`pushed`)'>Go</button>".into(), "pushed"),
        ("<a id=it href=# onclick='out.append(`followed`)'>Go</a>".into(), "followed"),
    ] {
        let app = pages.show(&format!("{body}<p id=out></p>")).await?;
        app.css("#it").press("Enter").await?;
        app.css("#out").expect_text(done).await?;
        assert_eq!(app.css("#out").text_content().await?, done);
    }
    Ok(())
}
