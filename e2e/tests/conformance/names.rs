//! Accessible names and states, as the ARIA and accname specifications give them.

use native_e2e::prelude::*;

use crate::Pages;
use crate::support::{assert_refused, assert_waits};

pub async fn cases(t: &Test, pages: &Pages) -> Result {
    t.step("every role with a checked state has it read");
    checked_states(pages).await?;
    t.step("a hidden option is not found by role");
    hidden_options(pages).await?;
    t.step("aria-disabled reaches only controls and their content");
    disabled_states(pages).await?;
    t.step("hidden text is left out of a name, and visible text inside it is not");
    assert_names(pages, HIDDEN_TEXT).await?;
    t.step("a control in a label gives its value");
    assert_names(pages, EMBEDDED_CONTROLS).await?;
    t.step("a slot has no aria-label");
    assert_names(pages, SLOTS).await?;
    t.step("each element gives its text once");
    assert_names(pages, REFERENCES).await?;
    t.step("aria-owns moves an element to its owner");
    assert_names(pages, OWNERS).await?;
    owned_elements(pages).await?;
    t.step("thousands of owners are named in one search");
    many_owners(pages).await
}

/// Shows `body`, and checks that each element with `data-is="ROLE:NAME"` is found by those.
async fn assert_names(pages: &Pages, body: &str) -> Result {
    let app = pages.show(body).await?;
    let cases: Vec<_> = body.split("data-is=\"").skip(1).collect();
    assert!(!cases.is_empty());
    let mut missed = Vec::new();
    for rest in cases {
        let (case, _) = rest.split_once('"').unwrap();
        let (role, name) = case.split_once(':').unwrap();
        let found = app.role(role, name);
        if found.count().await? != 1 || found.attr("data-is").await?.as_deref() != Some(case) {
            missed.push(case);
        }
    }
    assert!(missed.is_empty(), "{missed:?} not found in\n{}", app.snapshot().await?);
    Ok(())
}

const HIDDEN_TEXT: &str = r#"
    <style>
      .new::after { content: " (new)"; visibility: hidden }
      .lit::before { content: "Lit "; visibility: visible }
      .keys::after { content: " " attr(data-keys) }
      .unseen { visibility: hidden }
    </style>
    <button class=new data-is="button:Inbox">Inbox</button>
    <button class=keys data-keys=F2 data-is="button:Rename F2">Rename</button>
    <button data-is="button:Lit lamp"><span class="unseen lit">dark</span>lamp</button>
    <h2 data-is="heading:Plan for May">Plan
      <span class=unseen aria-label=Draft>draft <b style="visibility: visible">for May</b></span></h2>
    <h2 data-is="heading:Costs">Costs
      <span aria-hidden=true class=unseen><b style="visibility: visible">in June</b></span></h2>
    <button aria-labelledby=tip data-is="button:Tip (new)"></button>
    <span id=tip class="unseen new">Tip</span>
    <a href=# data-is="link:Home"><img role=none title=Ornament> Home</a>"#;

const EMBEDDED_CONTROLS: &str = r#"
    <label><input type=checkbox data-is="checkbox:Keep 30 days"> Keep
      <div role=listbox aria-label=Days data-is="listbox:Days">
        <div role=option>7</div>
        <div role=group><div role=option aria-selected=true>30</div></div>
      </div> days</label>
    <label><input type=checkbox data-is="checkbox:Sync Mon Fri"> Sync
      <div role=listbox aria-multiselectable=true>
        <div role=option aria-selected=true>Mon</div>
        <div role=option aria-selected=false>Wed</div>
        <div role=option aria-selected=true aria-label=Fri>F</div>
      </div></label>
    <label><input type=checkbox data-is="checkbox:Notify"> Notify
      <div role=listbox><div role=option>Ada</div></div></label>
    <label><input type=checkbox data-is="checkbox:Sort by date"> Sort by
      <div role=combobox aria-owns=orders></div></label>
    <div role=listbox id=orders>
      <div role=option>size</div><div role=option aria-selected=true>date</div></div>
    <label><input type=checkbox data-is="checkbox:Send to Bo"> Send to
      <div role=combobox><input value=Bo><div role=listbox><div role=option>Bob</div></div></div></label>
    <label><input type=checkbox data-is="checkbox:Unlock with"> Unlock with
      <div role=combobox><input type=password value=hunter2></div></label>"#;

const SLOTS: &str = r#"
    <div role=button data-is="button:Open notes">
      <template shadowrootmode=open>Open <slot aria-label=Slot></slot></template>notes</div>
    <div role=button data-is="button:Close all"><template shadowrootmode=open>Close
      <slot aria-label=Slot>all</slot></template></div>"#;

const REFERENCES: &str = r#"
    <h2 data-is="heading:Ada wrote today">
      <a href=# aria-labelledby=face>profile</a>
      <a href=# data-is="link:wrote Ada today">wrote <img id=face alt=Ada> today</a></h2>
    <h2 data-is="heading:Report Delete"><span id=file>Report</span>
      <button id=bin aria-label=Delete aria-labelledby="bin file" data-is="button:Delete Report"></button></h2>
    <h2 id=title data-is="heading:Setup">Setup <a href=# aria-labelledby=title></a></h2>
    <h2 data-is="heading:Done"><input type=checkbox id=done><label for=done>Done</label></h2>
    <label for=code><span aria-labelledby=pin></span></label><i id=pin>PIN</i>
    <input id=code data-is="textbox:PIN">
    <label for=size>Size</label><i id=unit>in pixels</i>
    <input id=size aria-labelledby="size unit" data-is="textbox:Size in pixels">
    <label id=theme for=pick>Theme</label>
    <button id=pick aria-labelledby="theme pick" data-is="button:Theme Dark">Dark</button>
    <button id=ping aria-labelledby=pong data-is="button:Pong">Ping</button>
    <button id=pong aria-labelledby=ping data-is="button:Ping">Pong</button>
    <label for=one>One <input type=checkbox id=two data-is="checkbox:Two One"></label>
    <label for=two>Two <input type=checkbox id=one data-is="checkbox:One Two"></label>"#;

const OWNERS: &str = r#"
    <button aria-owns="now missing all" data-is="button:Save now all">Save</button>
    <h2 data-is="heading:Left">Left <i id=all>all</i><i id=now>now</i></h2>
    <button aria-owns=all data-is="button:Second">Second</button>
    <h2 aria-owns=head data-is="heading:Tail Head"><i id=head>Head</i> Tail</h2>
    <h2 data-is="heading:Stays"><i hidden aria-owns=stays></i>
      <i aria-hidden=true aria-owns=stays></i><i id=stays>Stays</i></h2>
    <button aria-owns="gone mute freed" data-is="button:Take this">Take</button>
    <p hidden><i id=gone>gone</i></p><i id=mute aria-hidden=true>mute</i>
    <p aria-hidden=true><i id=freed>this</i></p>
    <div role=button id=egg aria-owns="egg hen" data-is="button:Egg Hen">Egg</div>
    <div role=button id=hen aria-owns=egg data-is="button:Hen">Hen</div>
    <div id=around>Around <button aria-owns=around data-is="button:Inside">Inside</button></div>
    <div role=button data-is="button:Shadow twin"><template shadowrootmode=open>
      <i id=now>twin</i><i aria-owns=now>Shadow</i></template></div>
    <button aria-owns=menu data-is="button:File">File</button>
    <div role=menu id=menu><div role=menuitem data-is="menuitem:Recent">Recent
      <div role=menu><div role=menuitem>a.txt</div></div></div></div>
    <div role=tree>
      <div role=treeitem aria-owns=branch data-is="treeitem:src">src</div>
      <div role=group id=branch><div role=treeitem data-is="treeitem:app">app
        <div role=group><div role=treeitem>main.rs</div></div></div></div></div>"#;

async fn owned_elements(pages: &Pages) -> Result {
    let body = "<div role=toolbar aria-owns=bold></div>
        <div aria-hidden=true><button id=bold>Bold</button><button>Italic</button></div>";
    let app = pages.show(body).await?;
    app.role("button", "Bold").expect_visible().await?;
    assert_waits(app.role("button", "Italic").click(), &["under aria-hidden"]).await;
    Ok(())
}

/// A search of the page for each element would take minutes.
async fn many_owners(pages: &Pages) -> Result {
    let row = |n| format!("<p><a href=# aria-owns=n{n}>Note</a><i id=n{n}>{n}</i>");
    let app = pages.show(&(0..5000).map(row).collect::<String>()).await?;
    app.role("link", "Note 4999").expect_count(1).timeout(std::time::Duration::from_secs(30)).await
}

async fn checked_states(pages: &Pages) -> Result {
    let body = "
        <div role=option aria-checked=true aria-selected=false>Ticked</div>
        <div role=option aria-checked=false>Clear</div>
        <div role=option>Bare</div>
        <div role=option aria-selected=true>Selected</div>
        <div role=treeitem aria-checked=TRUE>Leaf</div>
        <div role=treeitem aria-checked=mixed>Branch</div>
        <div role=menuitemcheckbox aria-checked=true>Wrap</div>
        <div role=switch aria-checked=mixed>Sound</div>
        <div role=button aria-checked=true>Go</div>";
    let app = pages.show(body).await?;
    for (role, name, checked) in [
        ("option", "Ticked", true),
        ("option", "Clear", false),
        ("option", "Bare", false),
        ("treeitem", "Leaf", true),
        ("menuitemcheckbox", "Wrap", true),
        ("switch", "Sound", false),
    ] {
        app.role(role, name).expect_checked(checked).await?;
        assert_waits(app.role(role, name).expect_checked(!checked), &["checked"]).await;
    }
    assert_waits(app.role("treeitem", "Branch").expect_checked(false), &["mixed"]).await;
    assert_refused(app.role("option", "Selected").expect_checked(false).await, &["option"]);
    assert_refused(app.role("button", "Go").expect_checked(true).await, &["button"]);
    assert_eq!(app.role("option", "Ticked").snapshot().await?, r#"- option "Ticked" [checked]"#);
    Ok(())
}

async fn hidden_options(pages: &Pages) -> Result {
    let options = "<option>Shown<option style='display: none'>Styled<option hidden>Marked
        <option style='visibility: hidden'>Blank
        <optgroup label=Old style='display: none'><option>Grouped</optgroup>";
    let body = format!("<select>{options}</select><select size=5>{options}</select>");
    let app = pages.show(&body).await?;
    app.role("option", "Shown").expect_count(2).await?;
    assert_eq!(app.role("option", "").count().await?, 2);
    assert_eq!(app.role("group", "").count().await?, 0);
    assert_eq!(app.role("listbox", "").snapshot().await?, "- listbox\n  - option \"Shown\"");
    Ok(())
}

async fn disabled_states(pages: &Pages) -> Result {
    let body = "
        <div role=group aria-disabled=true tabindex=-1>
          <h2>Billing</h2><table><tr><td>Total</table>
          <button><b>Pay</b></button><a href=#>Terms</a><div tabindex=0>Card</div>
          <div role=listbox><div role=option>Yearly</div></div>
          <div><template shadowrootmode=open><button>Deep</button></template></div>
        </div>
        <div role=menuitem aria-disabled=TRUE><span>Undo</span></div>
        <a aria-disabled=true><span>Next</span></a>
        <div role=row aria-disabled=true><span>Locked</span></div>
        <button disabled><span>Print</span></button>
        <fieldset disabled><legend><button>Edit</button></legend><a href=#>Help</a></fieldset>";
    let app = pages.show(body).await?;
    for text in ["Billing", "Total", "Edit", "Help"] {
        app.text(text).expect_enabled().await?;
    }
    app.role("heading", "Billing").click().await?;
    for text in ["Pay", "Terms", "Card", "Yearly", "Deep", "Undo", "Next", "Locked", "Print"] {
        app.text(text).expect_disabled().await?;
    }
    app.role("group", "").with_text("Billing").expect_disabled().await?;
    assert_waits(app.text("Undo").click(), &["disabled"]).await;
    assert_eq!(app.role("link", "Terms").snapshot().await?, r#"- link "Terms" [disabled]"#);
    assert_eq!(app.role("heading", "").snapshot().await?, r#"- heading "Billing" [level=2]"#);
    Ok(())
}
