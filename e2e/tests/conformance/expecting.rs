//! Expected texts, outlines and addresses, and scripts with arguments.

use std::collections::BTreeMap;

use native_e2e::ErrorKind;
use native_e2e::prelude::*;

use crate::Pages;
use crate::support::{assert_fails, assert_refused, assert_waits};
use crate::table::Cell;

cases! {
    a_text_is_matched_and_a_miss_shows_the_difference,
    values_attributes_and_options_take_matchers,
    a_lack_of_text_needs_an_element_that_could_show_it,
    a_list_has_exactly_its_texts_in_order,
    an_outline_contains_lines_in_order_and_in_place,
    an_outline_is_matched_uncut,
    the_address_and_the_title_are_waited_for,
    arguments_travel_as_data,
    elements_are_arguments,
    a_function_runs_in_its_elements_frame,
}

async fn a_text_is_matched_and_a_miss_shows_the_difference(pages: &Pages) -> Result {
    let long = format!("{}Total: 41 euros", "Lorem ipsum. ".repeat(50));
    let app = pages
        .show(&format!(
            "<p>11\n <b>items</b><i style='opacity: 0'> left</i></p><div>{long}</div><span></span>"
        ))
        .await?;
    let count = app.css("p");
    for wanted in ["1 item".into(), exactly("11  items"), pattern(r"^\d+ ITEMS$").any_case()] {
        count.expect_text(wanted).await?;
    }
    app.css("span").expect_text(exactly("")).await?;
    let plural = r#""11 items"; after "11 item" comes "s", and not the end"#;
    assert_waits(count.expect_text(exactly("11 item")), &[r#"exactly("11 item")"#, plural]).await;
    assert_waits(count.expect_text(pattern("left")), &[r#"with the text "11 items""#]).await;
    assert_waits(count.expect_text(exactly("")), &[r#"with the text "11 items""#]).await;
    let sum = r#"has "Total: 41 euros" in place of "Total: 42""#;
    assert_waits(app.css("div").expect_text("Total: 42"), &[sum]).await;
    assert_refused(app.css("table").expect_text(pattern("[")).await, &["regular expression"]);
    Ok(())
}

async fn values_attributes_and_options_take_matchers(pages: &Pages) -> Result {
    let app = pages
        .show(
            "<input id=name class='big red' value='Ada  L'><input id=pin type=password value=swordfish1>
             <select multiple><option value=de>German (DE)<option value=at>German (AT)<option value=fr>French</select>",
        )
        .await?;
    let (name, list) = (app.css("#name"), app.css("select"));
    name.expect_value(containing("A  l").any_case()).await?;
    name.expect_attr("class", pattern(r"\bred\b")).await?;
    assert_waits(name.expect_value("Ada L"), &[r#"after "Ada " comes " L", and not "L""#]).await;
    assert_waits(name.expect_attr("class", "big"), &[r#"comes " red", and not the end"#]).await;
    let guess = app.css("#pin").expect_value("swordfish2").timeout(Default::default()).await;
    let message = guess.unwrap_err().to_string();
    assert!(message.ends_with("with the value (a password)"), "{message}");

    list.select(pattern(r"\(AT\)")).await?;
    list.expect_value("at").await?;
    list.select_many([exactly("FRENCH").any_case(), pattern("^de$")]).await?;
    app.role("option", "").selected(true).expect_count(2).await?;
    list.select_many(&[]).await?;
    list.expect_value("").await?;
    let is_ambiguous = |cause: &ErrorKind| matches!(cause, ErrorKind::Ambiguous { count: 2, .. });
    assert_fails(list.select(containing("German")).await, is_ambiguous, &[]);
    Ok(())
}

async fn a_lack_of_text_needs_an_element_that_could_show_it(pages: &Pages) -> Result {
    let app = pages
        .show("<p onclick='this.innerText = ``'>Saving…</p><b hidden>Failed</b><i hidden></i><input value=Failed>")
        .await?;
    let status = app.css("p");
    status.expect_no_text("Failed").await?;
    status.expect_no_text(exactly("Saving")).await?;
    assert_waits(status.expect_no_text(pattern("^sav").any_case()), &[r#""Saving…""#]).await;
    status.click().await?;
    status.expect_no_text("Saving").await?;
    assert_waits(status.expect_no_text(exactly("")), &[r#"with the text """#]).await;
    assert_waits(app.css("b").expect_no_text("Saving"), &["hidden"]).await;
    assert_waits(app.css("i").expect_no_text("Saving"), &["hidden"]).await;
    assert_waits(app.css("table").expect_no_text("Saving"), &["no match"]).await;
    assert_refused(app.css("input").expect_no_text("Failed").await, &["`expect_value`"]);
    assert_refused(app.css("input").expect_text(exactly("")).await, &["`expect_value`"]);
    assert_refused(status.expect_no_text("").await, &["no text to look for"]);
    Ok(())
}

async fn a_list_has_exactly_its_texts_in_order(pages: &Pages) -> Result {
    let app = pages.show("<p>Ada <b>L.</b><p><p> Grace\n H.</p><div hidden><p>Alan</div>").await?;
    let (all, shown) = (app.css("p"), app.css("body > p"));
    shown.expect_texts(["Ada L.", "", "Grace H."]).await?;
    all.visible().expect_texts([containing("Ada"), pattern("h.$").any_case()]).await?;
    app.css("table").expect_texts([""; 0]).await?;
    for (list, wanted, difference) in [
        (&shown, &["Ada", "", "Grace H."][..], r#"nth(0) should have "Ada", and has "Ada L.""#),
        (&shown, &["Grace H.", "", "Ada L."], r#"3 matches: ["Ada L.", "", "Grace H."]"#),
        (&shown, &["Ada L.", ""], "nth(2) is one too many"),
        (&shown, &["Ada L.", "", "Grace H.", "Alan"], r#""Alan" is missing"#),
        (&shown, &[], "3 matches"),
        (&all, &["Ada L.", "", "Grace H.", ""], r#"nth(3) is hidden, with the text "Alan""#),
    ] {
        assert_waits(list.expect_texts(wanted), &[difference]).await;
    }
    Ok(())
}

async fn an_outline_contains_lines_in_order_and_in_place(pages: &Pages) -> Result {
    let app = pages
        .show(
            "<main><h1>Say \"hi\"</h1><ul><li>One<li>Two<ul><li>Three</ul></ul><input aria-label=PIN type=password value=swordfish3>
             <fieldset><legend>Sync</legend><label><input type=checkbox checked data-testid='a ]'>On start</label></fieldset></main>",
        )
        .await?;
    let main = app.role("main", "");
    app.expect_snapshot(&app.snapshot().await?).await?;
    for lines in [
        r#"- heading "Say \"hi\"" [level=1]"#,
        "\r\n\t- main\r\n\t\t- listitem: \"Three\"\r\n\t\t- checkbox [checked] [ref=e9]\r\n",
        "- listitem\n- listitem\n  - text: \"Two\"\n  - list:",
        "- textbox \"PIN\": (a password)",
    ] {
        main.expect_snapshot(lines).await?;
    }
    for (lines, why) in [
        (r#"- heading "Say""#, r#"the closest is: - heading "Say \"hi\"" [level=1]"#),
        ("- heading [level=2]", "it lacks: - heading [level=2]"),
        ("- checkbox\n- heading", "it lacks: - heading"),
        ("- group\n  - listitem", r#"after - group "Sync" it lacks: - listitem"#),
        ("- list\n- list", "it lacks: - list"),
        (r#"- textbox: "swordfish3""#, "(a password)"),
    ] {
        assert_waits(main.expect_snapshot(lines), &[why, "the outline:"]).await;
    }
    for (lines, why) in
        [(" \n", "no lines"), ("button", "not a line"), ("- buton", "not an ARIA role")]
    {
        assert_refused(main.expect_snapshot(lines).await, &[why]);
    }
    Ok(())
}

async fn an_outline_is_matched_uncut(pages: &Pages) -> Result {
    let long = "word ".repeat(60) + "end";
    let items: String = (0..1200).map(|number| format!("<li>Row {number}")).collect();
    let app = pages.show(&format!("<p>{long}</p><ul>{items}</ul>")).await?;
    app.expect_snapshot(&format!("- paragraph: {long:?}\n- listitem: \"Row 1199\"")).await?;
    app.expect_snapshot(&app.css("p").snapshot().await?).await?;
    assert_waits(app.css("p").expect_snapshot(&format!("- paragraph: \"{long}s\"")), &["it lacks"])
        .await;
    Ok(())
}

async fn the_address_and_the_title_are_waited_for(pages: &Pages) -> Result {
    let next = pages.url("<title> Second\n page </title>");
    let app = pages.show(&format!("<title>First</title><a href='{next}?q=1#top'>Next</a>")).await?;
    app.expect_title("First").await?;
    app.role("link", "Next").click().await?;
    assert!(app.expect_title("First").timeout(Default::default()).await.is_err());
    app.expect_title("Second page").await?;
    app.expect_title(pattern("^second").any_case()).await?;
    let route = &next[next.find("/pages").unwrap()..];
    app.expect_url(format!("{next}?q=1#top")).await?;
    app.expect_url(format!("{route}?q=1#top")).await?;
    app.expect_url(pattern(r"^http:.*\?q=\d")).await?;
    assert_waits(app.expect_url(route), &[r#"comes "?q=1#top", and not the end"#]).await;
    assert_waits(app.expect_title("Second"), &[r#"the title "Second page""#]).await;
    Ok(())
}

async fn arguments_travel_as_data(pages: &Pages) -> Result {
    let app = pages.show("").await?;
    let all = "(...all) => all";
    let text = "'\"`${x}</script>\\\u{2028}\0🦀";
    assert_eq!(app.eval_with::<u32>("async (a, b) => a + b // the sum", (1, 2)).await?, 3);
    assert_eq!(app.eval_with::<Value>(all, text).await?, json!([text]));
    assert_eq!(app.eval_with::<Value>(all, ()).await?, json!([]));
    assert_eq!(app.eval_with::<Value>(all, None::<u8>).await?, json!([null]));
    assert_eq!(app.eval_with::<Value>(all, [1, 2]).await?, json!([[1, 2]]));
    let pair = &([1], (2, 3));
    assert_eq!(app.eval_with::<Value>(all, pair).await?, json!([[1], [2, 3]]));
    let odd = json!({ "__proto__": { "a": 1 }, "element-6066-11e4-a52e-4f735466cecf": "b" });
    assert_eq!(app.eval_with::<Value>("(it) => it", &odd).await?, odd);

    assert_refused(app.eval_with::<()>("(a, b) => a", [1, 2]).await, &["takes 2", "a tuple"]);
    assert_refused(app.eval_with::<()>("document.title", 1).await, &["not a function"]);
    assert_refused(app.eval_with::<()>(all, BTreeMap::from([((1, 2), 3)])).await, &["not JSON"]);
    let threw = |cause: &ErrorKind| matches!(cause, ErrorKind::Script { .. });
    assert_fails(app.eval_with::<()>("(it) => it.a.b", json!({})).await, threw, &["TypeError"]);
    Ok(())
}

async fn elements_are_arguments(pages: &Pages) -> Result {
    let app = pages
        .show(
            "<h1>Title</h1><p>1</p><p>2</p><button onclick='this.after(new Image())'>Add</button>",
        )
        .await?;
    let (title, last) = (app.css("h1"), app.css("p").last());
    assert!(title.eval::<bool>("(it) => it === document.querySelector('h1')").await?);
    let nested = (&title, json!({ "in": [0, last] }));
    let both = "(a, b) => a.tagName + b.in[1].textContent";
    assert_eq!(app.eval_with::<String>(both, nested).await?, "H12");

    // It runs once, and only when the element has come.
    let counted = "(it) => (window.runs = (window.runs ?? 0) + 1) + it.tagName";
    assert_waits(app.eval_with::<String>(counted, app.css("img")), &["css=img: no match"]).await;
    assert_waits(app.css("img").eval::<String>(counted), &["no match"]).await;
    app.role("button", "Add").click().await?;
    assert_eq!(app.css("img").eval::<String>(counted).await?, "1IMG");
    let is_ambiguous = |cause: &ErrorKind| matches!(cause, ErrorKind::Ambiguous { .. });
    assert_fails(app.css("p").eval::<String>(counted).await, is_ambiguous, &[]);
    assert_fails(app.eval_with::<String>(counted, app.css("p")).await, is_ambiguous, &[]);
    Ok(())
}

async fn a_function_runs_in_its_elements_frame(pages: &Pages) -> Result {
    let inner = pages.url("<p>Inside</p>");
    let app = pages.show(&format!("<iframe sandbox=allow-scripts src='{inner}'></iframe>")).await?;
    let inside = app.css("iframe").css("p");
    let answer = inside.eval::<String>("(it) => it.textContent + ' ' + self.origin").await;
    if let Some(answer) = Cell::at("frames of other origins", pages.engine).judge(answer)? {
        assert_eq!(answer, "Inside null");
    }
    assert_refused(app.css("iframe").expect_no_text("Inside").await, &["an element inside it"]);
    assert_refused(app.eval_with::<()>("(it) => {}", inside).await, &["another origin"]);
    Ok(())
}
