//! Filling, selecting and typing.

use native_e2e::prelude::*;

use crate::support::{assert_refused, assert_waits, failure, lab, recorded};

const EVERY_SCRIPT: &str = "Zoë 中文 שלום हिन्दी e\u{301} 👩‍👩‍👧 ❤️ <b>&amp;";

#[native_e2e]
async fn fill_gives_exactly_the_text_or_says_why_not(t: &Test) -> Result {
    let app = lab(t, "locators/fields").await?;

    t.step("every kind of field");
    for (label, text) in [
        ("Text", EVERY_SCRIPT),
        ("Text", "  two  spaces\t"),
        ("Text", ""),
        ("Text", ""),
        ("Short", "abc"),
        ("Password", "hunter2"),
        ("Email", "ada@example.org"),
        ("Number", "-1.5e3"),
        ("Number", ""),
        ("Date", "2031-12-24"),
        ("Time", "18:30"),
        ("Moment", "2031-12-24T18:30"),
        ("Colour", "#1a2b3c"),
        ("Volume", "7"),
        ("Notes", "\n  <one> &amp;\n\n\ttwo 🦀\n"),
        ("Notes", "\n"),
        ("Editor", EVERY_SCRIPT),
        ("Editor", " one  <b>\n\ntwo\n"),
        ("Editor", ""),
        ("Managed", "its own edit"),
        ("Shadow field", "new"),
        ("Shadow editor", "new"),
    ] {
        app.label(label).fill(text).await?;
        assert_eq!(app.label(label).value().await?, text, "{label}");
    }
    for (label, text) in [("Controlled", "Ada"), ("Controlled date", "2031-12-24")] {
        app.label(label).fill(text).await?;
        app.label(label).expect_attr("data-state", text).await?;
    }
    app.text("Notes").fill("through\r\nits label").await?;
    app.label("Notes").expect_value("through\nits label").await?;

    t.step("a long text is one real edit");
    recorded(&app).await?;
    let long = "A line of a long text.\n".repeat(1000);
    app.label("Notes").fill(&long).await?;
    assert_eq!(recorded(&app).await?, ["input"]);
    assert!(app.label("Notes").value().await? == long);

    t.step("what a field cannot hold leaves it as it was");
    for (label, text, cause) in [
        ("Short", "abcd", "maxlength=3"),
        ("Text", "a\nb", "holds one line"),
        ("Number", "seven", r#"cannot hold "seven""#),
        ("Date", "24.12.2031", "write it like 2031-12-24"),
        ("Volume", "11", r#"would make it "10""#),
        ("Colour", "no colour", "write it like #1a2b3c"),
        ("Stubborn", "a", "the page refused the text"),
        ("Theme", "Dark", "use `select`"),
    ] {
        let before = app.label(label).value().await?;
        assert_refused(app.label(label).fill(text).await, &[cause]);
        assert_eq!(app.label(label).value().await?, before, "{label}");
    }
    assert_waits(app.label("Fixed").fill("a"), &["read-only"]).await;
    assert_waits(app.label("Restless").fill("a"), &["does not take the focus"]).await;
    assert_eq!(app.label("Next").value().await?, "");
    let mismatch = app.label("Password").expect_value("").timeout(Default::default()).await;
    assert!(failure(mismatch).to_string().ends_with("with the value (a password)"));

    t.step("select");
    let theme = app.label("Theme");
    recorded(&app).await?;
    theme.select("Dark").await?;
    assert_eq!(recorded(&app).await?, ["input (scripted)", "change (scripted)"]);
    assert_eq!(theme.value().await?, "d");
    theme.select("l").await?;
    theme.expect_text("Light").await?;
    assert_waits(theme.select("Drak"), &[r#"no option "Drak"; it has: "Dark""#]).await;
    assert_waits(theme.select("Sepia"), &["is disabled"]).await;
    assert_refused(theme.select_many(&["l", "d"]).await, &["takes one option"]);
    assert_refused(app.label("Text").select("a").await, &["is not a <select>"]);
    app.label("Days").select_many(&["Saturday", "Sunday"]).await?;
    app.label("Days").expect_text("Saturday, Sunday").await?;
    assert_eq!(app.label("Days").css(":checked").count().await?, 2);
    Ok(())
}

#[native_e2e]
async fn keys_are_real_and_give_the_exact_value(t: &Test) -> Result {
    let app = lab(t, "locators/fields").await?;
    let (text, next, notes) = (app.label("Text"), app.label("Next"), app.label("Notes"));

    t.step("typing goes after what is there");
    text.type_keys("a!").await?;
    assert_eq!(text.value().await?, "olda!");
    assert_eq!(recorded(&app).await?, ["a", "input", "Shift", "Shift+!", "input"]);

    t.step("Tab really moves the focus");
    app.press("Tab").await?;
    next.expect_focused().await?;
    app.press("Shift+Tab").await?;
    text.expect_focused().await?;

    t.step("capitals, symbols and accents");
    let all: String = (' '..='~').chain("ÉéßñÅ€жЖ".chars()).chain(EVERY_SCRIPT.chars()).collect();
    next.type_keys(&all).await?;
    assert_eq!(next.value().await?, all);

    t.step("editing keys and shortcuts");
    notes.press("Mod+A").await?;
    notes.type_keys("one\r\ntwo").await?;
    for key in ["Backspace", "Home", "Delete", "ArrowUp", "End", "Space", "Shift+x"] {
        notes.press(key).await?;
    }
    assert_eq!(notes.value().await?, "one X\nw");
    recorded(&app).await?;
    for key in ["Mod+Shift+O", "Escape", "F2"] {
        app.press(key).await?;
    }
    assert_eq!(
        recorded(&app).await?,
        ["Control", "Control+Shift", "Control+Shift+O", "Escape", "F2"]
    );
    app.label("Editor").type_keys("!").await?;
    app.label("Editor").expect_value("old text\nand more!").await?;
    app.label("Shadow field").type_keys("er").await?;
    app.label("Shadow field").expect_value("older").await?;

    t.step("what is no key presses nothing");
    recorded(&app).await?;
    assert_refused(app.press("Mod+Escpae").await, &["did you mean `Escape`?"]);
    assert_refused(text.type_keys("ab\u{e003}").await, &["U+E003"]);
    assert_waits(app.css("#restless").press("a"), &["does not take the focus"]).await;
    assert_eq!(recorded(&app).await?, [""; 0]);

    t.step("typing that is given up stops, with Shift let go");
    let password = app.label("Password");
    tokio::select! {
        typed = password.type_keys(&"A".repeat(100_000)) => panic!("it ended: {typed:?}"),
        begun = app.eval::<()>("new Promise((done) => addEventListener('input', () => done()))") => begun?,
    }
    text.fill("").await?;
    text.type_keys("quiet").await?;
    assert_eq!(text.value().await?, "quiet");
    Ok(())
}
