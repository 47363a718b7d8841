//! Fields and editable elements that no library is behind.

use std::fmt::Debug;

use native_e2e::ErrorKind;
use native_e2e::prelude::*;

use super::{AWKWARD, lines};
use crate::pages::Pages;
use crate::support::{assert_fails, assert_refused, assert_waits};

pub async fn cases(t: &Test, pages: &Pages) -> Result {
    editable_elements(t, pages).await?;
    unknown_editors(t, pages).await?;
    interference(t, pages).await?;
    hidden_options(t, pages).await
}

async fn editable_elements(t: &Test, pages: &Pages) -> Result {
    t.step("an editable element takes any text");
    let page = r#"
        <div contenteditable aria-label=Normal><p>old <b>text</b></p><p>and more</p></div>
        <div contenteditable aria-label=Preserving style="white-space: pre-wrap">old</div>
        <div contenteditable=plaintext-only aria-label=Plain style="white-space: pre-wrap"></div>
        <textarea aria-label=Area>old</textarea>
        <div contenteditable aria-label=Tall style="height: 100px; overflow: auto; padding: 20px">old</div>
        <div contenteditable hidden id=unseen>one<p>two</p></div>
        <div contenteditable aria-label=Trimming oninput="this.textContent = this.textContent.trim()">old</div>
        <div contenteditable aria-label=Managed id=managed>old</div>
        <div contenteditable aria-label=Resetting onfocus="requestAnimationFrame(() => getSelection().collapse(this, 0))">old</div>
        <script>
          managed.addEventListener("beforeinput", (event) => {
            event.preventDefault();
            setTimeout(() => (managed.textContent = managed.dataset.model = event.data), 50);
          });
        </script>"#;
    let app = pages.show(page).await?;
    for label in ["Normal", "Preserving", "Plain", "Area"] {
        for text in ["a\n\n", " one  line\t "].iter().chain(AWKWARD) {
            app.label(label).fill(text).await?;
            assert_eq!(app.label(label).value().await?, *text, "{label}");
        }
    }
    app.label("Tall").fill(&lines("new", 200)).await?;
    assert_eq!(app.label("Tall").value().await?, lines("new", 200));
    assert_eq!(app.css("#unseen").value().await?, "one\ntwo");

    t.step("white space counts");
    assert_waits(app.label("Trimming").fill(" a "), &["the text was sent", r#""a""#]).await;

    t.step("an editor that makes its own edits is told of the text");
    app.label("Managed").fill("new").await?;
    assert_eq!(app.label("Managed").attr("data-model").await?.as_deref(), Some("new"));

    t.step("an editor that puts its caret back when it gets the focus");
    app.label("Resetting").fill("new").await?;
    assert_eq!(app.label("Resetting").value().await?, "new");
    Ok(())
}

async fn unknown_editors(t: &Test, pages: &Pages) -> Result {
    t.step("an unknown editor that draws a part of its text is refused");
    let drawn = "<div>line</div>".repeat(8);
    let scroller = "<div style='height: 100px; overflow: auto'>";
    let page = format!(
        "{scroller}<div contenteditable aria-label=Spacer>{drawn}<div style='height: 60px'></div></div></div>
        {scroller}<div contenteditable aria-label=Padded style='padding-bottom: 9000px'>{drawn}</div></div>
        {scroller}<div style='height: 9000px'><div contenteditable aria-label=Sized>{drawn}</div></div></div>
        <textarea aria-label=Proxy style='position: absolute; width: 1px; opacity: 0'>line</textarea>"
    );
    let app = pages.show(&page).await?;
    for label in ["Spacer", "Padded", "Sized", "Proxy"] {
        let editor = app.label(label);
        assert_refused(editor.value().await, &["only a part"]);
        assert_refused(editor.expect_value("line").await, &["only a part"]);
        assert_refused(editor.fill("new").await, &["only a part"]);
        assert!(editor.text_content().await?.starts_with("line"), "{label}");
    }
    let outline = app.label("Padded").snapshot().await?;
    assert!(outline.contains("(cannot be read whole)") && !outline.contains("line"), "{outline}");
    Ok(())
}

#[track_caller]
fn assert_interrupted<T: Debug>(result: Result<T>, texts: &[&str]) {
    assert_fails(result, |cause| matches!(cause, ErrorKind::ActionInterrupted { .. }), texts);
}

async fn interference(t: &Test, pages: &Pages) -> Result {
    let options = "<option>a<option>b";
    let page = format!(
        r#"<script>
          var events = [];
          for (const type of ["input", "change"]) {{
            addEventListener(type, (event) => events.push(`${{type}} ${{event.target.ariaLabel}}`), true);
          }}
          function renew(field) {{
            const copy = field.cloneNode(true);
            copy.removeAttribute("onfocus");
            field.replaceWith(copy);
          }}
        </script>
        <input aria-label=Text onfocus="queueMicrotask(() => renew(this))">
        <input aria-label=Date type=date onfocus="renew(this)">
        <select aria-label=List onfocus="renew(this)">{options}</select>
        <select aria-label=Refilled onfocus="this.innerHTML = '{options}'">{options}</select>
        <input aria-label=Locked onfocus="this.readOnly = true">
        <input aria-label="Disabled date" type=date onfocus="this.disabled = true">
        <select aria-label="Disabled list" onfocus="this.disabled = true">{options}</select>
        <select aria-label=Forgetful oninput="renew(this)">{options}</select>
        <input aria-label=Vanishing oninput="this.remove()">
        <div contenteditable aria-label=Removed onbeforeinput="this.remove()">old</div>
        <div contenteditable aria-label=Robbed onbeforeinput="other.focus()">old</div>
        <input aria-label=Other id=other>"#
    );
    let app = pages.show(&page).await?;
    let events = || app.eval::<Vec<String>>("events.splice(0)");

    t.step("a field that the page replaces on focus is aimed at again");
    app.label("Date").fill("2031-12-24").await?;
    app.label("List").select("b").await?;
    app.label("Refilled").select("b").await?;
    app.label("Text").fill("b").await?;
    let once =
        ["Date", "List", "Refilled"].map(|it| [format!("input {it}"), format!("change {it}")]);
    assert_eq!(events().await?, [once.as_flattened(), &["input Text".into()]].concat());
    for (label, value) in [("Date", "2031-12-24"), ("List", "b"), ("Refilled", "b"), ("Text", "b")]
    {
        assert_eq!(app.label(label).value().await?, value, "{label}");
    }

    t.step("a field that the page locks on focus gets nothing");
    assert_waits(app.label("Locked").fill("a"), &["read-only"]).await;
    assert_waits(app.label("Disabled date").fill("2031-12-24"), &["disabled"]).await;
    assert_waits(app.label("Disabled list").select("b"), &["disabled"]).await;
    assert!(!events().await?.iter().any(|event| event.starts_with("input")));

    t.step("a field may go once it has the text");
    app.label("Vanishing").fill("a").await?;

    t.step("what the page cuts short is an error");
    assert_interrupted(app.label("Forgetful").select("b").await, &["removed", "`change`"]);
    assert_interrupted(app.label("Removed").fill("new").await, &["removed"]);
    assert_interrupted(app.label("Robbed").fill("new").await, &["focus", r#"id="other""#]);
    assert_eq!(app.label("Other").value().await?, "");
    Ok(())
}

async fn hidden_options(t: &Test, pages: &Pages) -> Result {
    t.step("an option that nobody can see is not chosen");
    let page = r#"<select aria-label=List>
          <option>First<option style="display: none">Styled<option hidden>Marked
          <optgroup hidden><option>Grouped</optgroup>
          <option hidden value=unseen>Twice<option value=seen>Twice
        </select>"#;
    let list = pages.show(page).await?.label("List");
    for option in ["Styled", "Marked", "Grouped"] {
        assert_waits(list.select(option), &["is hidden"]).await;
    }
    assert_eq!(list.value().await?, "First");
    list.select("Twice").await?;
    assert_eq!(list.value().await?, "seen");
    Ok(())
}
