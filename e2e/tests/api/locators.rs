//! Finding elements, reading them, and what is said when there is none or more than one.

use std::time::Duration;

use native_e2e::prelude::*;
use native_e2e::{ErrorKind, Locator, Rect};

use crate::support::{assert_fails, assert_refused, assert_waits, lab};

async fn id_of(locator: Locator) -> Result<String> {
    Ok(locator.attr("id").await?.unwrap_or_default())
}

#[native_e2e]
async fn elements_are_found_as_people_know_them(t: &Test) -> Result {
    let app = lab(t, "locators/find").await?;

    t.step("by role and name");
    for (role, name, id) in [
        ("banner", "", "banner"),
        ("heading", "Things to find", "title"),
        ("navigation", "Places", "nav"),
        ("link", "Home", "home"),
        ("link", "", "home"),
        ("region", "Names", "names"),
        ("button", "Save", "save"),
        ("button", " Save as… ", "save-as"),
        ("button", "Close", "close"),
        ("button", "Print", "icon"),
        ("button", "Next page", "generated"),
        ("button", "Two lines", "blocks"),
        ("button", "Settings", "titled"),
        ("button", "Zoom", "drawn"),
        ("button", "Delete notes.txt", "both"),
        ("button", "Kept", "kept"),
        ("button", "Submit", "submit"),
        ("button", "More", "more"),
        ("switch", "Wi-Fi", "fallback"),
        ("textbox", "City", "city"),
        ("checkbox", "Flash 3 times", "flash"),
        ("combobox", "Size", "size"),
        ("option", "Small", "small"),
        ("searchbox", "Search", "query"),
        ("group", "Billing", "billing"),
        ("table", "People", "people"),
        ("table", "", "people"),
        ("columnheader", "Who", "who"),
        ("rowheader", "Ada", "ada"),
        ("row", "Ada Edit", "ada-row"),
    ] {
        assert_eq!(id_of(app.role(role, name)).await?, id, "{role} {name:?}");
    }
    for (role, name) in [("button", "Undo"), ("button", "Inside"), ("cell", "Layout")] {
        assert_eq!(app.role(role, name).count().await?, 0, "{role} {name:?}");
    }

    t.step("by label, text and test id, in chains, and through a shadow root");
    for (locator, id) in [
        (app.label("City"), "city"),
        (app.label("Size"), "size"),
        (app.label("Count"), "times"),
        (app.label("Names"), "names"),
        (app.text("Hello, world"), "mixed"),
        (app.text("wor"), "bold"),
        (app.text("Submit"), "submit"),
        (app.exact_text("Save"), "save"),
        (app.test_id("mixed"), "mixed"),
        (app.css("main").test_id("mixed").exact_text("wor"), "bold"),
        (app.role("row", "").with_text("Grace").role("button", "Edit"), "edit-grace"),
        (app.role("button", "Edit").nth(0), "edit-ada"),
        (app.role("table", "").text("Edit").last(), "edit-grace"),
        (app.role("group", "Card").label("Nickname"), "nick"),
        (app.role("group", "Card").role("button", ""), "slotted"),
        (app.css("fancy-card").css("input"), "nick"),
        (app.css("fancy-card > i"), "unslotted"),
    ] {
        assert_eq!(id_of(locator.clone()).await?, id, "{locator}");
    }
    assert_eq!(app.css("ul").css("li").count().await?, 3);
    assert_eq!(app.css("#tree").css(":scope > li").count().await?, 2);
    for unseen in ["in secret", "Folded away", "Lost"] {
        assert_eq!(app.text(unseen).count().await?, 0, "{unseen}");
    }

    t.step("several matches are listed");
    assert_fails(
        app.role("button", "Edit").click().await,
        |cause| matches!(cause, ErrorKind::Ambiguous { count: 2, .. }),
        &[r#"<button id="edit-ada"> "Edit""#, r#"<button id="edit-grace"> "Edit""#],
    );

    t.step("no match says what there is");
    for (locator, seen) in [
        (app.role("button", "save"), r#"others with the role button: "Save", "Save as…""#),
        (app.role("button", "Undo"), "<button> would match, but is hidden"),
        (app.role("button", "Redo"), "would match, but is under aria-hidden"),
        (app.role("button", "Home"), "that name belongs to the role link"),
        (app.role("slider", ""), "nothing shown has the role slider"),
        (app.label("Ciyt"), r#"other labels: "City""#),
        (app.text("in secret"), "<span> has that text, but is hidden"),
        (app.text("grace"), r#"other texts: "Grace""#),
        (app.test_id("mixd"), r#"other test ids: "mixed""#),
        (app.css("li").nth(3), "no match for part 2 of 2; 3 to choose from"),
        (
            app.css("tr").with_text("Grace H").css("td"),
            r#"part 2 of 3; the candidates show: "Grace Edit""#,
        ),
    ] {
        assert_waits(locator.click(), &[seen]).await;
    }
    assert_refused(app.role("buton", "").count().await, &[r#"did you mean "button""#]);
    assert_refused(app.css("p:has-text('a')").count().await, &["is not a CSS selector"]);
    assert_refused(app.text(" ").count().await, &["no text to look for"]);

    t.step("a modal dialog hides the rest from a role");
    app.eval::<()>("document.querySelector('dialog').showModal()").await?;
    assert_eq!(id_of(app.role("button", "Save")).await?, "really-save");
    assert_waits(app.role("button", "Close").click(), &["behind a modal dialog"]).await;
    Ok(())
}

#[native_e2e]
async fn reading_and_expecting_tell_what_is_there(t: &Test) -> Result {
    let app = lab(t, "locators/find").await?;
    let (mixed, city, square) = (app.test_id("mixed"), app.label("City"), app.css("#box"));

    t.step("read");
    assert!(mixed.text_content().await?.ends_with("  world in secret"));
    assert_eq!(mixed.attr("title").await?, None);
    assert_eq!(city.value().await?, "Köln");
    assert_eq!(square.rect().await?, Rect { x: 700.0, y: 20.0, width: 30.5, height: 40.0 });
    assert_eq!(square.style("color").await?, "rgb(255, 0, 0)");
    assert_eq!(square.style("--accent").await?, "teal");
    assert_refused(square.style("fontSize").await, &["is not a CSS property"]);
    assert_refused(square.value().await, &["is not a field"]);
    assert_refused(square.expect_checked(false).await, &["has no checked state"]);

    t.step("what holds");
    mixed.expect_visible().await?;
    mixed.expect_text("Hello,\n world").await?;
    app.css("#file").expect_hidden().await?;
    app.css("#absent").expect_hidden().await?;
    app.label("IBAN").expect_disabled().await?;
    app.role("switch", "").expect_checked(true).await?;
    app.role("checkbox", "").expect_checked(false).await?;

    t.step("what does not");
    assert_waits(app.css("#file").expect_visible(), &["1 match, hidden"]).await;
    assert_waits(app.css("#file").expect_text("notes"), &["hidden, with the text"]).await;
    assert_waits(mixed.expect_hidden(), &["1 match, visible"]).await;
    assert_waits(mixed.expect_text("secret"), &[r#"with the text "Hello, world""#]).await;
    assert_waits(app.label("IBAN").expect_enabled(), &["1 match, disabled"]).await;
    assert_waits(city.expect_disabled(), &["1 match, enabled"]).await;
    assert_waits(city.expect_focused(), &["the focus is on <body>"]).await;
    assert_waits(city.expect_value("Kö"), &[r#"with the value "Köln""#]).await;
    assert_waits(city.expect_attr("id", "cit"), &[r#"with id="city""#]).await;
    assert_waits(city.expect_attr("title", ""), &["without it; it has id, value"]).await;
    assert_waits(app.css("li").expect_count(2), &["3 matches"]).await;
    assert_waits(app.role("switch", "").expect_checked(false), &["1 match, checked"]).await;

    t.step("what comes true later, across a reload");
    let waiting = tokio::spawn(app.css("#box[title]").expect_attr("title", "later"));
    app.eval::<()>(
        "void (document.querySelector('#tree').remove(), setTimeout(() => location.reload(), 50))",
    )
    .await?;
    app.css("li").expect_count(3).await?;
    square.expect_visible().await?;
    app.eval::<String>("document.querySelector('#box').title = 'later'").await?;
    waiting.await?
}

#[native_e2e]
async fn a_hostile_string_stays_text_and_a_huge_page_is_searched(t: &Test) -> Result {
    let app = lab(t, "locators/find").await?;
    for text in [
        r#""]; window.broken = 1; //"#,
        "'); window.broken = 1; ('",
        "`${window.broken = 1}`",
        "</script><img src=x onerror='window.broken = 1'>",
        r"\ \\ \u0041 $& .* [a-z]+ (",
        "__proto__",
        "a, * >> :not(b)",
        "שלום \u{2028} 🦀",
    ] {
        t.step(text);
        let add = format!(
            "(text => {{
                document.body.innerHTML = '<button id=it></button><textarea></textarea><select><option>a<option></select>';
                const [button, field, list] = document.body.children;
                button.textContent = button.dataset.testid = field.ariaLabel = list[1].text = text;
            }})({})",
            json!(text)
        );
        app.eval::<()>(&add).await?;
        let button = app.role("button", text);
        for locator in [app.text(text), app.test_id(text), button.with_text(text)] {
            assert_eq!(id_of(locator).await?, "it");
        }
        button.expect_attr("data-testid", text).await?;
        assert_eq!(button.attr(text).await?, None);
        app.css("select").select(text).await?;
        let lines = format!("{text}\n{text}");
        app.label(text).fill(&lines).await?;
        assert_eq!(app.label(text).value().await?, lines);
        assert_refused(app.role(text, "").count().await, &["is not an ARIA role"]);
    }
    assert_eq!(app.eval::<Value>("window.broken").await?, Value::Null);

    // A search that went over the page again for each element would take many minutes.
    t.step("50,000 elements");
    let patient = Duration::from_secs(30);
    let rows = "Array.from({ length: 10000 }, (_, n) => `<div role=row><label for=f${n}>Field ${n}.</label>\
                <output id=f${n}>0</output><a href=#${n}><b>Link ${n}.</b></a></div>`).join('')";
    app.eval::<()>(&format!("void (document.body.innerHTML = {rows})")).timeout(patient).await?;
    for locator in [
        app.role("status", "Field 9999."),
        app.label("Field 9999."),
        app.text("Link 9999."),
        app.css("*").css("div").with_text("Link 9999.").role("link", ""),
    ] {
        assert_eq!(locator.count().timeout(patient).await?, 1, "{locator}");
    }
    assert_fails(
        app.role("link", "").click().timeout(patient).await,
        |cause| matches!(cause, ErrorKind::Ambiguous { count: 10000, .. }),
        &["and 9990 more"],
    );

    t.step("their outline is bounded");
    let outline = app.snapshot().timeout(patient).await?;
    assert_eq!(outline.lines().count(), 401);
    assert_eq!(outline.lines().last(), Some("- … 39600 more left out"));
    Ok(())
}

#[native_e2e(variant = "other-test-id")]
async fn a_setting_names_the_attribute_of_test_ids(t: &Test) -> Result {
    let app = lab(t, "windows").await?;
    let page = "(html) => { document.body.innerHTML = html }";
    app.eval_with::<()>(page, "<p data-testid=it>Old</p><p data-qa=it>New</p>").await?;
    app.test_id("it").expect_text("New").await?;
    assert_eq!(app.eval_with::<String>("(it) => it.innerText", app.test_id("it")).await?, "New");
    assert_eq!(app.snapshot().await?.matches("[test_id=it]: \"New\"").count(), 1);
    Ok(())
}

#[native_e2e]
async fn a_locator_of_another_window_is_no_part_and_no_argument(t: &Test) -> Result {
    let app = lab(t, "windows").await?;
    let side = json!({ "config": { "label": "side", "url": "lab/windows.html" } });
    app.invoke::<()>("open_window", side).await?;
    let (ours, theirs) = (app.css("body"), app.window("side").await?.css("button"));
    assert_refused(ours.has(&ours.or(&theirs)).count().await, &["different windows"]);
    assert_refused(app.eval_with::<()>("(it) => {}", theirs).await, &["another window"]);
    Ok(())
}
