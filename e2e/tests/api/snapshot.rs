//! The outline of a page.

use native_e2e::prelude::*;

use crate::support::lab;

#[native_e2e]
async fn the_outline_has_what_a_screen_reader_gets_and_no_password(t: &Test) -> Result {
    let app = lab(t, "locators/outline").await?;
    app.label("Name").type_keys("!").await?;
    let outline = app.snapshot().await?;
    assert!(!outline.contains("hunter2"), "{outline}");
    insta::assert_snapshot!("account", outline);

    t.step("a part, and a frame of another origin");
    let foreign = app.css("iframe[sandbox]").role("checkbox", "");
    insta::assert_snapshot!(foreign.snapshot().await?, @r#"- checkbox "Agree""#);

    t.step("a modal dialog is all that there is");
    app.eval::<()>("document.querySelector('dialog').showModal()").await?;
    insta::assert_snapshot!(app.snapshot().await?, @r#"
    - dialog "Sure?"
      - button "Yes" [focused]
    "#);

    t.step("a page with too much says what is left out");
    let lists = "`<ul>${`<li>${'long '.repeat(50)}`.repeat(50)}</ul>`.repeat(30)";
    app.eval::<()>(&format!("void (document.body.innerHTML = {lists})")).await?;
    let outline = app.snapshot().await?;
    let lines: Vec<_> = outline.lines().collect();
    assert_eq!(lines[999], format!("  - listitem: \"{}…\"", "long ".repeat(40)));
    assert_eq!(lines[1000..], ["  - … 20 more left out", "- … 510 more left out"]);
    Ok(())
}
