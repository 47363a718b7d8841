//! Which elements each locator finds.

use native_e2e::prelude::*;
use native_e2e::{ErrorKind, Locator};

use crate::Pages;
use crate::support::{assert_fails, assert_refused, assert_waits};
use crate::table::Cell;

cases! {
    css_is_the_browsers_own,
    an_xpath_starts_where_the_search_is,
    a_chain_searches_inside_and_lists_each_element_once,
    a_text_is_found_whole_in_part_or_by_pattern,
    signs_in_a_text_are_only_text,
    labels_and_attributes_take_matchers,
    a_role_takes_a_matcher_and_skips_what_is_hidden,
    a_description_narrows_a_role,
    states_narrow_a_role,
    a_locator_narrows_another,
    locators_join,
    shadow_roots_are_searched,
    frames_are_searched_as_they_come_and_go,
    a_search_outlasts_a_navigation,
    a_frame_of_another_origin_is_joined_only_with_itself,
    what_can_never_match_is_refused,
    a_miss_says_which_step_dropped_what,
}

/// Checks the ids of all that each locator finds, in order.
async fn assert_finds<const N: usize>(table: [(Locator, &str); N]) -> Result {
    for (locator, expected) in table {
        let mut ids = Vec::new();
        for each in locator.all().await? {
            ids.push(each.attr("id").await?.unwrap_or("?".into()));
        }
        assert_eq!(ids.join(" "), expected, "{locator}");
    }
    Ok(())
}

async fn css_is_the_browsers_own(pages: &Pages) -> Result {
    let app = pages
        .show(
            r#"<ul id=7up><li id=a class=odd data-note='x, y'>a<li id=b data-note='[ > ]'><i id=i>b</i>
               <li id=c class=odd><ul id=sub><li id=d>d</ul></ul><p id=End>end"#,
        )
        .await?;
    let list = app.css("body > ul");
    assert_finds([
        (app.css("p ,#c,#a"), "a c End"),
        (app.css("ul>li  >  i"), "i"),
        (app.css("[data-note='x, y'], [data-note*=' > ']"), "a b"),
        (app.css(r"#\37 up"), "7up"),
        (app.css("#end"), ""),
        (app.css("#c *"), "sub d"),
        (app.css("li:nth-child( 2n + 1 )"), "a c d"),
        (app.css("li:nth-child(2 of :is(.odd))"), "c"),
        (app.css("li:not( .odd , #d )"), "b"),
        (app.css("#a ~ li"), "b c"),
        (app.css("#a + li"), "b"),
        (app.css("li:has(> i, ul)"), "b c"),
        (list.css("ul"), "sub"),
        (list.css(":scope > li"), "a b c"),
        (app.css("li").css(":scope.odd li"), "d"),
    ])
    .await
}

async fn an_xpath_starts_where_the_search_is(pages: &Pages) -> Result {
    let inner = pages.url("<p id=framed>f");
    let app = pages
        .show(&format!(
            "<p id=a title='|/'>a</p><div id=box><p id=b>b</p><i id=i></i><p id=c>c</p></div><i id=j></i><iframe src={inner}></iframe>"
        ))
        .await?;
    let (all, boxed) = (app.css("body > *"), app.css("#box"));
    app.css("#framed").expect_visible().await?;
    assert_finds([
        (app.xpath("//p"), "a b c"),
        (app.xpath("/html/body/p"), "a"),
        (app.xpath("//i | //p[@title='|/']"), "a i j"),
        (app.xpath("(//p)[last()]"), "c"),
        (boxed.xpath("./p"), "b c"),
        (boxed.xpath("/p[2]"), "c"),
        (boxed.xpath("(//p)[1]|//i"), "b i"),
        (boxed.xpath("p[count(//i) = 2]"), "b c"),
        (boxed.css("p").xpath(".."), "box"),
        (app.css("i").xpath("preceding-sibling::*[1]"), "box b"),
        (all.has(&app.xpath("i")), "box"),
        (app.css("iframe").xpath("//p"), "framed"),
    ])
    .await?;
    assert_refused(app.xpath("//p/@id").count().await, &["no element"]);
    Ok(())
}

async fn a_chain_searches_inside_and_lists_each_element_once(pages: &Pages) -> Result {
    let app = pages
        .show(
            "<div id=outer data-testid=box><p id=a>a</p><div id=inner data-testid=box><p id=b>b</p><p id=c>c</p></div></div>
             <p id=d data-testid='say \"d\"'>d</p>",
        )
        .await?;
    let boxes = app.test_id("box");
    assert_finds([
        (boxes.css("p"), "a b c"),
        (boxes.test_id("box"), "inner"),
        (boxes.first(), "outer"),
        (boxes.last().css("p").first(), "b"),
        (boxes.css("p").nth(2), "c"),
        (boxes.nth(2), ""),
        (app.test_id("say \"d\""), "d"),
        (app.test_id(pattern("^(b.x|say)")), "outer inner d"),
        (app.test_id(exactly("BOX").any_case()).last(), "inner"),
    ])
    .await?;
    let is_ambiguous = |cause: &ErrorKind| matches!(cause, ErrorKind::Ambiguous { count: 3, .. });
    assert_fails(boxes.css("p").expect_visible().await, is_ambiguous, &[r#"<p id="b">"#]);
    Ok(())
}

async fn a_text_is_found_whole_in_part_or_by_pattern(pages: &Pages) -> Result {
    let app = pages
        .show(
            "<title>Tea</title><style>.Tea {}</style><script>let Tea</script>
             <p id=tea>\n Tea </p><p id=green>Green&nbsp;tea<!-- hot -->, \n <b id=two>2 cups</b></p>
             <div id=empty></div><input id=send type=submit value='Send it'><p id=crab>🦀É</p>
             <p id=partly>Sold<span style='opacity: 0'> out</span></p>",
        )
        .await?;
    assert_finds([
        (app.text("Tea"), "tea"),
        (app.text(containing("TEA").any_case()), "tea green"),
        (app.text(exactly("tea").any_case()), "tea"),
        (app.exact_text(containing("cup")), "two"),
        (app.text("Green   tea, 2"), "green"),
        (app.text(exactly("Green tea, 2 cups")), "green"),
        (app.text(exactly("Green tea")), ""),
        (app.text(pattern(r"\d cups?$")), "two"),
        (app.text(pattern(r"(?<=tea, )\d")), "green"),
        (app.text(pattern(r"^.\p{Lu}$")), "crab"),
        (app.text(pattern("^send").any_case()), "send"),
        (app.text(pattern("Sold.out")), ""),
        (app.css("#green").text("Green"), "green"),
        (app.css("p").with_text(pattern("^green.*cups$").any_case()), "green"),
        (app.css("p").with_text(exactly("Sold")), "partly"),
        (app.css("p").without_text(pattern("[Tt]ea")), "crab partly"),
        (app.css("p").without_text("out").last(), "partly"),
        (app.css("div").without_text(pattern(".")), "empty"),
    ])
    .await?;
    // No search may go by what an earlier one has read.
    let app = pages.show("<p id=a>One</p><p id=b onclick='a.innerText = `Two`'>Two</p>").await?;
    app.text("Two").dispatch("click", ()).await?;
    assert_finds([(app.text("Two"), "a b"), (app.text("One"), "")]).await
}

async fn signs_in_a_text_are_only_text(pages: &Pages) -> Result {
    let text = r#"it's "a" >> (b)\ [c]? $1.*"#;
    let html = text.replace('"', "&quot;");
    let app = pages
        .show(&format!(
            r#"<label id=label for=field>{html}</label><input id=field placeholder="{html}" title="{html}">
               <img id=picture alt="{html}"><button id=button aria-label="{html}">x</button>"#
        ))
        .await?;
    for wanted in
        [text.into(), exactly(text.to_uppercase()).any_case(), pattern(r#"'s "a" >> \(b\)\\ "#)]
    {
        assert_finds([
            (app.text(&wanted), "label"),
            (app.css("label").with_text(&wanted), "label"),
            (app.label(&wanted), "field button"),
            (app.placeholder(&wanted), "field"),
            (app.title(&wanted), "field"),
            (app.alt_text(&wanted), "picture"),
            (app.role("button", &wanted), "button"),
        ])
        .await?;
    }
    assert_finds([(app.text(containing("it.s").any_case()), "")]).await
}

async fn labels_and_attributes_take_matchers(pages: &Pages) -> Result {
    let app = pages
        .show(
            "<label for=a>Home <i>town</i></label><input id=a aria-label placeholder='Your\n town'><label for=a>Origin</label>
             <label>Pick <button id=b>x</button><input></label>
             <label for=c>Street <input placeholder='Your street' hidden></label><input id=c title=Street>
             <p id=zip>Postcode</p><label>Other <input id=d aria-label=Code aria-labelledby=zip></label>
             <img id=e alt='A town'><img id=f alt='A town hall' title='Town hall'>",
        )
        .await?;
    assert_finds([
        (app.label("Home town"), "a"),
        (app.label("town"), ""),
        (app.label(containing("ME TO").any_case()), "a"),
        (app.label("Origin"), "a"),
        (app.label(pattern("^Pick")), "b"),
        (app.label(containing("Street")), "c"),
        (app.label("Postcode"), "d"),
        (app.placeholder("Your town"), "a"),
        (app.placeholder(pattern("^Your")), "a"),
        (app.alt_text("A town"), "e"),
        (app.alt_text(containing("town")), "e f"),
        (app.title("Town"), ""),
        (app.css("body").title(pattern("t").any_case()), "c f"),
    ])
    .await
}

async fn a_role_takes_a_matcher_and_skips_what_is_hidden(pages: &Pages) -> Result {
    let app = pages
        .show(
            "<button id=save> Save\n all </button><button id=bare></button>
             <button hidden>Save</button><button aria-hidden=true>Save</button>
             <div style='visibility: hidden'><button>Save</button><button id=shown style='visibility: visible'>save</button></div>
             <details><summary id=more>More</summary><input></details><output id=sum aria-label=Sum>3</output>
             <select id=one><option id=tab>\tA\n b</select><select id=many multiple></select>",
        )
        .await?;
    let buttons = app.role("button", "");
    assert_finds([
        (buttons.clone(), "save bare shown more"),
        (app.role("button", " Save  all"), "save"),
        (app.role("button", "Save"), ""),
        (app.role("button", containing("Save")), "save"),
        (app.role("button", pattern("^SAVE").any_case()), "save shown"),
        (app.role("button", exactly("")), "bare"),
        (buttons.role("button", ""), ""),
        (app.role("textbox", ""), ""),
        (app.role("status", "Sum"), "sum"),
        (app.role("option", "A b"), "tab"),
        (app.role("combobox", "").or(&app.role("listbox", "")), "one many"),
    ])
    .await
}

async fn a_description_narrows_a_role(pages: &Pages) -> Result {
    let app = pages
        .show(
            "<button id=a aria-description='As  a\n draft' title=Unsaid>Save</button>
             <button id=b aria-describedby='why gone when' aria-description=Unsaid>Save</button>
             <button id=c title='As a copy'>Save</button><button id=d title='As it is'></button>
             <p id=why>As <b>final</b></p><p id=when hidden>for good</p>",
        )
        .await?;
    let buttons = app.role("button", "");
    assert_finds([
        (buttons.with_description(" a   draft"), "a"),
        (buttons.with_description(exactly("As final for good")), "b"),
        (buttons.with_description(exactly("copy")), ""),
        (buttons.with_description(pattern("^As")), "a b c"),
        (buttons.with_description("Unsaid"), ""),
    ])
    .await?;
    assert_waits(buttons.with_description("As a cop.").expect_visible(), &[r#"are: "As a copy""#])
        .await;
    Ok(())
}

async fn states_narrow_a_role(pages: &Pages) -> Result {
    let app = pages
        .show(
            "<input id=off type=checkbox><input id=on type=checkbox checked><input id=some type=checkbox>
             <p id=yes role=checkbox aria-checked=true>a<p id=unsaid role=checkbox>b</p>
             <select><option id=first>1<option id=second selected>2</select><p id=tab role=tab aria-selected=true>c
             <p id=leaf role=treeitem>d<p id=open role=treeitem aria-expanded=true aria-level=2>e
             <p id=shut role=treeitem aria-expanded=false>f</p>
             <button id=plain>g</button><button id=down aria-pressed=true>h</button><button id=half aria-pressed=mixed>i</button>
             <fieldset disabled><legend><button id=free>j</button></legend><button id=locked>k</button></fieldset>
             <h1 id=h1>l</h1><h3 id=h3>m</h3><h3 id=h5 aria-level=5>n</h3><script>some.indeterminate = true</script>",
        )
        .await?;
    let role = |role| app.role(role, "");
    assert_finds([
        (role("checkbox").checked(true), "on yes"),
        (role("checkbox").checked(false), "off unsaid"),
        (role("checkbox").and(&app.css(":indeterminate")), "some"),
        (app.css("button").checked(false), ""),
        (role("option").selected(true), "second"),
        (role("option").selected(false), "first"),
        (role("tab").selected(true), "tab"),
        (role("treeitem").expanded(true), "open"),
        (role("treeitem").expanded(false), "shut"),
        (role("treeitem").level(2), "open"),
        (role("button").pressed(true), "down"),
        (role("button").pressed(false), "plain free locked"),
        (role("button").and(&app.css(":disabled")), "locked"),
        (role("heading").level(3), "h3"),
        (role("heading").level(5), "h5"),
    ])
    .await
}

async fn a_locator_narrows_another(pages: &Pages) -> Result {
    let app = pages
        .show(
            "<ul id=list><li id=ada><b>Ada</b> <input type=checkbox checked><li id=bob>Bob <input type=checkbox>
               <ul id=sub><li id=cy><b>Cy</b><b>Young</b></ul><li id=dee style='opacity: 0'>Dee
             <li id=eve style='display: contents'><b>Eve</b><li id=flo style='display: contents'></ul>",
        )
        .await?;
    let (items, bold) = (app.css("li"), app.css("b"));
    assert_finds([
        (items.has(&app.role("checkbox", "").checked(true)), "ada"),
        (items.has(&bold), "ada bob cy eve"),
        (items.has(&items), "bob"),
        (items.has(&app.text("Bob")), "bob"),
        (items.has(&app.css(":scope > b")), "ada cy eve"),
        (items.has(&bold.nth(1)), "bob cy"),
        (items.has(&items.css("b")), "bob"),
        (items.has(&items.has(&bold.with_text("Young"))), "bob"),
        (items.has(&app.text("Ada").or(&app.text("Eve"))), "ada eve"),
        (items.has_not(&bold), "dee flo"),
        (items.has(&bold).without_text("Cy"), "ada eve"),
        (items.visible(), "ada bob cy eve"),
        (items.hidden(), "dee flo"),
    ])
    .await
}

async fn locators_join(pages: &Pages) -> Result {
    let app = pages.show("<p id=a><i id=i>1</i></p><b id=b>2</b><p id=c><b id=d>3</b></p>").await?;
    let (p, b, none) = (app.css("p"), app.css("b"), app.css("table"));
    assert_finds([
        (b.or(&p), "a b c d"),
        (p.or(&p), "a c"),
        (none.css("td").or(&none).or(&b), "b d"),
        (p.or(&none).last(), "c"),
        (b.or(&p).first().css("i"), "i"),
        (p.css("b").or(&p.css("i")), "i d"),
        (b.and(&app.text("3")), "d"),
        (b.and(&p), ""),
    ])
    .await
}

async fn shadow_roots_are_searched(pages: &Pages) -> Result {
    let app = pages
        .show(
            "<div id=host><button id=light>Go</button><button id=unslotted slot=none>Go</button></div><p id=after>Go</p>
             <script>host.attachShadow({ mode: 'open' }).innerHTML =
               '<button id=dark title=Dark>Go</button><section id=wrap><slot></slot></section>'</script>",
        )
        .await?;
    assert_finds([
        (app.css("button"), "dark light unslotted"),
        (app.css("#host > button"), "light unslotted"),
        (app.role("button", "Go"), "dark light"),
        (app.text(pattern("^Go$")), "dark light after"),
        (app.css("div").has(&app.title("Dark")), "host"),
        (app.css("section").has(&app.css("#light")), "wrap"),
    ])
    .await
}

async fn frames_are_searched_as_they_come_and_go(pages: &Pages) -> Result {
    let inner =
        pages.url("<button id=deep onclick='top.log.append(`pressed`)' title=Deep>Go</button>");
    let outer = pages.url(&format!("<p id=mid>Middle</p><iframe id=in src='{inner}'></iframe>"));
    let app = pages
        .show(&format!(
            "<p id=log>Log: </p><button onclick='box.innerHTML = `<iframe id=out src={outer}></iframe>`'>Load</button>
             <button onclick='box.innerHTML = ``'>Drop</button><div id=box></div>"
        ))
        .await?;
    let deep = app.css("#out").css("iframe").role("button", "Go");
    assert_eq!(deep.count().await?, 0);
    deep.expect_hidden().await?;
    for pressed in ["pressed", "pressedpressed"] {
        app.role("button", "Load").click().await?;
        deep.click().await?;
        app.css("#log").expect_text(exactly(format!("Log: {pressed}"))).await?;
    }
    assert_finds([
        (app.title("Deep").or(&app.text("Middle")), "mid deep"),
        (app.css("iframe").has(&app.text("Middle")), "out"),
        (app.css("iframe").last().css("button"), "deep"),
    ])
    .await?;
    app.role("button", "Drop").click().await?;
    deep.expect_count(0).await
}

async fn a_search_outlasts_a_navigation(pages: &Pages) -> Result {
    let last = pages.url("<button onclick='this.innerText = `Done`'>Go</button>");
    let passing =
        pages.url(&format!("<script>setTimeout(() => location = '{last}', 100)</script>"));
    let framed = pages.url(&format!("<iframe src='{passing}'></iframe><iframe></iframe>"));
    let app = pages.show(&format!("<a href='{framed}'>Next</a>")).await?;
    app.role("link", "Next").click().await?;
    assert_eq!(app.css("table").count().await?, 0);
    let button = app.css("iframe").first().css("button");
    button.click().await?;
    button.expect_text("Done").await
}

async fn a_frame_of_another_origin_is_joined_only_with_itself(pages: &Pages) -> Result {
    let inner = pages.url("<p id=a><b>1</b></p><i id=b>2</i>");
    let app = pages
        .show(&format!("<iframe sandbox=allow-scripts src='{inner}'></iframe><p>3</p>"))
        .await?;
    let frame = app.css("iframe");
    let loaded = frame.css("i").expect_visible().await;
    if Cell::at("frames of other origins", pages.engine).judge(loaded)?.is_none() {
        return Ok(());
    }
    assert_finds([
        (frame.css("i").or(&frame.css("p")), "a b"),
        (frame.css("*").has(&app.css("b")).and(&frame.css("p")), "a"),
    ])
    .await?;
    assert_refused(frame.css("i").or(&app.css("p")).count().await, &["another origin"]);
    assert_refused(app.css("p").or(&frame.css("i")).count().await, &["another origin"]);
    assert_refused(frame.has(&app.css("i")).count().await, &["another origin"]);
    Ok(())
}

async fn what_can_never_match_is_refused(pages: &Pages) -> Result {
    let app = pages.show("<div role=alert>Disk full</div>").await?;
    let none = app.css("table");
    for (locator, why) in [
        (app.text(pattern("(")), "not a JavaScript regular expression"),
        (none.has(&app.role("button", pattern("a**"))), "not a JavaScript regular expression"),
        (none.or(&app.css("p >")), "not a CSS selector"),
        (none.xpath("//p[@id"), r#""//p[@id" is not an XPath"#),
        (none.xpath("count(//p)"), "not an XPath that selects elements"),
        (none.without_text(containing(" ")), "no text to look for"),
        (app.placeholder(""), "no text to look for"),
        (app.role("button", pattern("")), "no text to look for"),
        (app.role("button", "").with_text("a").checked(true), "the role button is never checked"),
        (app.role("link", "").first().pressed(false), "the role link is never pressed"),
        (app.role("heading", "").level(0), "counted from 1"),
        (none.first().visible().nth(1), "at most one element"),
        (app.role("alert", pattern("full$")), r#"with_text(pattern("full$"))"#),
        (none.or(&app.role("alert", "Disk full")), "takes none from its text"),
    ] {
        assert_refused(locator.expect_hidden().await, &[why]);
    }
    Ok(())
}

async fn a_miss_says_which_step_dropped_what(pages: &Pages) -> Result {
    let app = pages
        .show("<p id=row><input type=checkbox title=Done><input placeholder=Search><b hidden title=Late></b></p>")
        .await?;
    let row = app.css("p");
    for (locator, why) in [
        (app.placeholder("search"), r#"others have the placeholder: "Search""#),
        (app.title("Late"), "<b> has that title, but is hidden"),
        (app.role("checkbox", "").checked(true), r#"<input type="checkbox"> has the states []"#),
        (
            row.has(&app.title("Gone")),
            r#"inside <p id="row"> there is no match; others have the title"#,
        ),
        (row.has_not(&app.css("b")), r#"<p id="row"> has a match inside it"#),
        (app.css("b").visible(), "<b> is hidden: it is not displayed"),
        (row.hidden(), r#"<p id="row"> is visible"#),
        (row.and(&app.css("b")), "the second has only other elements"),
        (
            app.css("i").or(&app.title("Late")),
            "; for the other locator, no match; <b> has that title",
        ),
    ] {
        assert_waits(locator.expect_visible(), &[why]).await;
    }
    Ok(())
}
