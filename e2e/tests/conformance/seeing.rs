//! What counts as visible, and expectations that could never fail.

use std::time::Duration;

use native_e2e::prelude::*;

use crate::Pages;
use crate::support::{assert_refused, assert_waits};
use crate::table::Cell;

cases! {
    what_nobody_could_see_is_hidden,
    what_somebody_could_see_is_visible,
    what_is_fading_in_is_not_hidden,
    hidden_parts_are_no_part_of_a_text,
    a_transparent_control_is_hidden_and_can_be_used,
    what_is_drawn_behind_a_modal_dialog_is_not_hidden,
    an_expectation_that_cannot_fail_is_refused,
    a_function_is_no_value,
}

/// In each, `@` is an element with the text "Saved".
const HIDDEN: &[&str] = &[
    "<div style='max-height: 0; overflow: hidden'>@</div>",
    "<div style='display: grid; grid-template-rows: 0fr'><div style='overflow: hidden'>@</div></div>",
    "<div style='width: 0; overflow: auto'>@</div>",
    "<div style='height: 0; contain: paint'>@</div>",
    "<div style='opacity: 0'><div>@</div></div>",
    "<div style='filter: opacity(0)'>@</div>",
    "<div style='transform: scale(0)'>@</div>",
    "<div style='font-size: 0'>@</div>",
    "<div style='clip-path: inset(50%)'>@</div>",
    "<div style='clip-path: circle(0)'>@</div>",
    "<div style='clip-path: polygon(0 0, 100% 0, 100% 0, 0 0)'>@</div>",
    "<div style='position: absolute; clip: rect(0, 0, 0, 0)'>@</div>",
    "<div style='position: absolute; width: 1px; height: 1px; overflow: hidden'>@</div>",
    "<div style='position: absolute; left: -9999px'>@</div>",
    "<div style='position: fixed; right: 0; transform: translateX(100%)'>@</div>",
    "<div style='width: 200px; overflow: hidden'><div style='translate: 200px'>@</div></div>",
    "<div style='overflow: auto; position: relative'><div style='position: absolute; top: -90px'>@</div>x</div>",
    "<div style='height: 0; overflow: hidden; transform: scale(1)'><div style='position: fixed'>@</div></div>",
    "<div style='height: 0; overflow: hidden'><div style='height: 50px; overflow: auto'>@</div></div>",
    "<div style='zoom: 2; height: 40px; overflow: hidden'><div style='zoom: 0.5; padding-top: 90px'>@</div></div>",
    "<style>body { overflow: hidden }</style><div style='margin-top: 5000px'>@</div>",
    "<div style='opacity: 0'><iframe srcdoc='@'></iframe></div>",
    "<div style='height: 0; overflow: hidden'><iframe srcdoc='@'></iframe></div>",
];

const VISIBLE: &[&str] = &[
    "<div role=dialog id=it style='width: 0; height: 0'><div style='position: fixed; inset: 0'>Saved</div></div>",
    "<div id=it style='height: 0'>Saved</div>",
    "<div id=it><div style='float: left'>Saved</div></div>",
    "<div id=it style='display: contents'>Saved</div>",
    "<div id=it style='visibility: hidden'><b style='visibility: visible'>Saved</b></div>",
    "<div style='opacity: 0.3'>@</div>",
    "<div style='margin: 5000px; width: 99px'>@</div>",
    "<div style='height: 50px; overflow: auto'><div style='margin-top: 5000px'>@</div></div>",
    "<div dir=rtl style='width: 99px; overflow: auto'><div style='margin-right: 5000px; width: 99px'>@</div></div>",
    "<div style='height: 50px; overflow: auto; display: flex; flex-direction: column-reverse'><div style='flex: 0 0 5000px'></div>@</div>",
    "<style>body { overflow: auto; height: 50px }</style><div style='padding-top: 5000px'>@</div>",
    "<div style='height: 0; overflow: hidden'><div style='position: absolute'>@</div></div>",
    "<div style='height: 0; overflow: hidden; position: relative'><div style='position: fixed; top: 0'>@</div></div>",
    "<div style='height: 0; overflow-x: clip'>@</div>",
    "<span style='overflow: hidden'>@</span>",
    "<div style='width: 25px; overflow: hidden; text-overflow: ellipsis'>@</div>",
    "<div style='clip-path: inset(0 10% round 4px)'><center>@</center></div>",
    "<div style='margin-top: 5000px; content-visibility: auto'>@</div>",
    "<div style='zoom: 2; height: 40px; overflow: hidden'><div style='zoom: 0.5; padding-top: 50px'>@</div></div>",
    "<div style='color: transparent; background: linear-gradient(red, blue); background-clip: text'>@</div>",
    "<div style='opacity: 0; scale: 0; overflow: hidden'><dialog>@</dialog></div><script>document.querySelector('dialog').showModal()</script>",
    "<svg><text id=it y=20>Saved</text></svg>",
    "<style>body { overflow: hidden }</style><div role=dialog>Sure?</div><div style='margin-top: 5000px'>@</div>",
    "<div style='margin-top: 5000px'><iframe srcdoc='<div style=height:900px></div>@'></iframe></div>",
];

/// Whether each of the four that share the definition takes the element for visible.
async fn opinions(pages: &Pages, body: &str) -> Result<[bool; 4]> {
    let app = pages.show(&body.replace('@', "<p id=it>Saved</p>")).await?;
    let it = app.css("#it");
    it.expect_count(1).await?;
    Ok([
        it.expect_visible().timeout(Duration::ZERO).await.is_ok(),
        it.expect_hidden().timeout(Duration::ZERO).await.is_err(),
        it.expect_text("Saved").timeout(Duration::ZERO).await.is_ok(),
        app.snapshot().await?.contains("Saved"),
    ])
}

async fn judge_all(pages: &Pages, bodies: &[&str], visible: bool) -> Result {
    let mut wrong = Vec::new();
    for body in bodies {
        let opinions = opinions(pages, body).await?;
        if opinions != [visible; 4] {
            wrong.push(format!("{opinions:?} {body}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    Ok(())
}

async fn what_nobody_could_see_is_hidden(pages: &Pages) -> Result {
    judge_all(pages, HIDDEN, false).await?;
    let body = "<div id=fold style='height: 0; overflow: hidden'><p>Saved</p></div>
        <div id=fade style='opacity: 0'><p>Sent</p>
          <iframe sandbox=allow-scripts srcdoc='<p>Far</p>'></iframe></div>";
    let app = pages.show(body).await?;
    assert_waits(app.text("Saved").expect_visible(), &[r#"cut off by <div id="fold">"#]).await;
    assert_waits(app.text("Sent").expect_text("Sent"), &[r#"<div id="fade"> is transparent"#])
        .await;
    if Cell::at("frames of other origins", pages.engine).yes {
        let far = app.css("iframe").text("Far");
        far.expect_count(1).await?;
        assert_waits(far.expect_visible(), &["is transparent"]).await;
        assert_waits(far.expect_text("Far"), &["is transparent"]).await;
        far.expect_hidden().await?;
    }
    Ok(())
}

async fn what_somebody_could_see_is_visible(pages: &Pages) -> Result {
    judge_all(pages, VISIBLE, true).await
}

async fn what_is_fading_in_is_not_hidden(pages: &Pages) -> Result {
    let body = "<p role=alert style='opacity: 0; transition: opacity 1s 60s'>Save failed</p>
        <button onclick='this.previousElementSibling.style.opacity = 1'>Save</button>";
    let app = pages.show(body).await?;
    app.role("alert", "").expect_hidden().await?;
    app.role("button", "Save").click().await?;
    assert_waits(app.role("alert", "").expect_hidden(), &["in a transition"]).await;
    Ok(())
}

async fn hidden_parts_are_no_part_of_a_text(pages: &Pages) -> Result {
    let body = "<div role=status>Draft <b style='opacity: 0'>Saved</b>
        <i style='color: transparent'>Sent</i> one
        <div style='height: 0; overflow: hidden'>Failed</div></div>";
    let status = pages.show(body).await?.role("status", "");
    status.expect_text("Draft one").await?;
    for unseen in ["Saved", "Sent", "Failed"] {
        assert_waits(status.expect_text(unseen), &[r#"with the text "Draft one""#]).await;
        assert_eq!(status.with_text(unseen).count().await?, 0, "{unseen}");
    }
    assert_eq!(status.snapshot().await?, r#"- status: "Draft one""#);
    Ok(())
}

async fn a_transparent_control_is_hidden_and_can_be_used(pages: &Pages) -> Result {
    let body = "<style>button { opacity: 0 } li:hover button { opacity: 1 }</style>
        <label><input type=checkbox style='opacity: 0; width: 0; height: 0'> Pinned</label>
        <li style='margin-top: 300px'>Note <button onclick='this.parentNode.remove()'>Delete</button>";
    let app = pages.show(body).await?;
    let (pinned, delete) =
        (app.role("checkbox", "Pinned"), app.role("button", "").with_text("Delete"));
    pinned.click().await?;
    pinned.expect_checked(true).await?;
    delete.expect_hidden().await?;
    let outline = app.snapshot().await?;
    assert!(outline.contains(r#"checkbox "Pinned" [checked]"#), "{outline}");
    assert!(!outline.contains("Delete"), "{outline}");
    delete.click().await?;
    app.text("Note").expect_count(0).await
}

async fn what_is_drawn_behind_a_modal_dialog_is_not_hidden(pages: &Pages) -> Result {
    for (body, obstacle) in [
        (
            "@<dialog>Sure?</dialog><script>document.querySelector('dialog').showModal()</script>",
            "behind a modal dialog",
        ),
        ("<div aria-hidden=true>@</div>", "under aria-hidden"),
        ("<div inert>@</div>", "inert"),
    ] {
        let app = pages.show(&body.replace('@', "<nav><button>Save</button></nav>")).await?;
        let save = app.role("navigation", "").role("button", "Save");
        assert_waits(save.expect_hidden(), &["visible", obstacle]).await;
        assert_waits(save.expect_count(0), &["visible", obstacle]).await;
        app.eval::<u32>("document.querySelector('nav').style.opacity = 0").await?;
        save.expect_hidden().await?;
    }
    Ok(())
}

async fn an_expectation_that_cannot_fail_is_refused(pages: &Pages) -> Result {
    let app = pages.show("<p>Disk full</p><div role=alert>Save failed</div>").await?;
    for empty in ["", " \n"] {
        assert_refused(app.css("p").expect_text(empty).await, &["no text"]);
    }
    let absent = app.css("#absent");
    for (locator, problem) in [
        (absent.css("p:has-text('a')"), "is not a CSS selector"),
        (absent.css("p::before"), "pseudo-element"),
        (absent.role("buton", ""), r#"did you mean "button""#),
        (absent.text(""), "no text"),
        (absent.label(" "), "no text"),
        (absent.with_text(""), "no text"),
        (app.css("p").last().nth(1), "at most one"),
        (app.role("alert", "Save failed"), r#".with_text("Save failed")"#),
    ] {
        assert_refused(locator.expect_hidden().await, &[problem]);
        assert_refused(locator.expect_count(0).await, &[problem]);
        assert_refused(locator.count().await, &[problem]);
    }
    assert_waits(app.role("alert", "Save failed").expect_visible(), &["with_text"]).await;
    app.role("alert", "Saved").expect_hidden().await?;
    app.css(r"[title='a::b'], .a\:before").expect_hidden().await
}

async fn a_function_is_no_value(pages: &Pages) -> Result {
    let app = pages.show("").await?;
    for function in ["() => 1", "async function () {}", "Promise.resolve(() => 1)"] {
        assert_refused(app.eval::<Value>(function).await, &["gives a function"]);
    }
    assert_eq!(app.eval::<u8>("(() => 1)()").await?, 1);
    Ok(())
}
