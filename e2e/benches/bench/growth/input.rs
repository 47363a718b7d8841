use std::cell::Cell;

use native_e2e::prelude::*;

use super::time;

const TOP: &str = "<canvas id=pad width=600></canvas><input id=name><input id=box type=checkbox>
    <input id=picker type=file hidden><label id=attach for=picker>Attach</label><p id=end>End</p>";

#[native_e2e(timeout = "30m")]
async fn input(t: &Test, app: App) -> Result {
    t.home().file("a.txt").write("Dear Ada")?;
    let (pad, name, end) = (app.css("#pad"), app.css("#name"), app.css("#end"));
    let (mouse, keyboard) = (app.mouse(), app.keyboard());
    let turns = Cell::new(0);
    let turn = || turns.replace(turns.get() + 1);
    // A press in the place of the last would wait, so as not to make a double click.
    let across = || 5 + 20 * (turn() % 25);
    let is_even = || turn() % 2 == 0;
    let calls: &[super::Call] = &[
        ("hover, to compare with", &|_| pad.hover()),
        ("click at", &|_| pad.click().at(across(), 9)),
        ("click with modifiers", &|_| pad.click().at(across(), 9).modifiers("Shift")),
        ("click, middle", &|_| pad.click().at(across(), 9).middle()),
        ("click, three times", &|_| pad.click().at(across(), 9).times(3)),
        ("click by force", &|_| pad.click().at(across(), 9).force()),
        ("drag_to", &|_| pad.drag_to(&pad).from(across(), 9).at(9, 99)),
        ("drag_by", &|_| pad.drag_by(40, 0).from(across(), 9)),
        ("mouse move_to", &|_| mouse.move_to(across(), 60)),
        // Each call is made four times for each page, so these pairs end as they began.
        ("mouse down, up", &|_| if is_even() { mouse.down() } else { mouse.up() }),
        ("keyboard down, up", &|_| {
            if is_even() { keyboard.down("Shift") } else { keyboard.up("Shift") }
        }),
        ("check, uncheck", &|_| {
            if is_even() { app.css("#box").check() } else { app.css("#box").uncheck() }
        }),
        ("blur, focus", &|_| if is_even() { name.blur() } else { name.focus() }),
        ("insert_text", &|_| keyboard.insert_text("a")),
        ("set_files", &|_| app.css("#attach").set_files(["a.txt"])),
        ("drop_files", &|_| pad.drop_files(["a.txt"])),
        ("scroll_into_view", &|_| {
            if is_even() { app.css("li").last().scroll_into_view() } else { end.scroll_into_view() }
        }),
        ("scroll_until", &|_| {
            app.css("#rows").scroll_until(&if is_even() {
                app.css("li").last()
            } else {
                end.clone()
            })
        }),
    ];
    time(&app, TOP, calls).await
}
