use native_e2e::prelude::*;

use super::time;

#[native_e2e(timeout = "30m")]
async fn finding_and_expecting(app: App) -> Result {
    let (items, last) = (app.css("li"), |rows| format!("Row {rows}"));
    let texts = |rows| (1..=rows).map(|number| containing(format!("Row {number}")));
    let checked = app.role("checkbox", "").checked(true);
    let calls: &[super::Call] = &[
        ("css, to compare with", &|_| app.css("h1").expect_count(1)),
        ("text by pattern", &|_| app.text(pattern("^Tas.s$")).expect_count(1)),
        ("role by pattern", &|_| app.role("checkbox", pattern("w 1$")).expect_count(1)),
        ("title", &|rows| app.title(last(rows)).expect_count(1)),
        ("has", &|rows| items.has(&app.title(last(rows))).expect_count(1)),
        ("has, with a chain", &|rows| items.has(&app.css("label").css("*")).expect_count(rows)),
        ("has_not a state", &|rows| items.has_not(&checked).expect_count(rows)),
        ("without_text", &|_| items.without_text("Row").expect_count(0)),
        ("or", &|rows| items.or(&app.css("h1")).expect_count(rows + 1)),
        ("and", &|rows| items.and(&app.css("ul > *")).expect_count(rows)),
        ("visible", &|rows| items.visible().expect_count(rows)),
        ("hidden", &|_| items.hidden().expect_count(0)),
        ("xpath", &|rows| app.xpath("//li").expect_count(rows)),
        ("xpath, from each row", &|rows| app.css("label").xpath("..").expect_count(rows)),
        ("with_description", &|_| app.css("i").with_description("Error").expect_count(0)),
        ("expect_no_text", &|_| app.css("#rows").expect_no_text("Error")),
        ("expect_texts", &|rows| items.expect_texts(texts(rows))),
        ("expect_snapshot", &|rows| app.expect_snapshot(&format!("- checkbox {:?}", last(rows)))),
        ("expect_url", &|_| app.expect_url("/")),
        ("eval_with", &|_| app.eval_with("(a, b) => {}", (1, "two"))),
        ("eval on a locator", &|_| app.css("h1").eval("(it) => {}")),
    ];
    time(&app, "<h1>Tasks</h1>", calls).await
}
