use serde_json::json;

use super::{Session, assert_export_passes, assert_fails, desk_project};

const PASSWORD: &str = "correct horse";

const PAGE: &str = "void (document.head.replaceChildren(), document.body.innerHTML = '<canvas></canvas><p>End</p><input type=checkbox><input type=file>\
    <input type=password aria-label=PIN><textarea></textarea><select multiple><option>a<option>b</select>' + `<ul>${'<li>x'.repeat(90)}<li>Last</ul>`, window.seen = [], \
    onpointerdown = onpointerup = (it) => seen.push([it.button, it.offsetX, it.shiftKey].join()))";

#[test]
fn a_session_works_the_mouse_and_the_keyboard_and_exports_that() {
    let project = desk_project();
    let session = Session::start(&project, &[]);
    let run = |line: &str| session.ok(&line.split(' ').collect::<Vec<_>>());
    let refuse = |line: &str, part: &str| {
        assert_fails(&session.ask(&line.split(' ').collect::<Vec<_>>()), "usage", part)
    };
    session.eval(PAGE);

    run("click --selector canvas --at 5,6 --middle --modifiers Shift --hold 10 --force");
    run("drag --selector canvas --from 30,6 --by -20,0");
    run("hover --selector canvas --at 50,6");
    run("keyboard --down Shift");
    run("mouse --down");
    run("keyboard --up Shift");
    run("mouse --up");
    let seen = ["1,5,true", "1,5,true", "0,30,false", "0,10,false", "0,50,true", "0,50,false"];
    assert_eq!(session.eval("seen"), json!(seen));
    run("mouse --move-to 1.5,2");
    run(&format!("drag --selector canvas --to {} --at 1,1 --hold 5ms", session.find("End")));
    run("click --selector p --times 3");
    refuse("click --selector p --at 5", "two numbers");
    refuse("click --selector p --right --middle", "cannot be used with");
    refuse("drag --selector p", "--to");
    refuse("scroll --selector p --force", "no option `force`");
    run("keyboard --down Alt");
    refuse("mouse --up", "no mouse button is down");

    run("check --selector [type=checkbox]");
    run("wait-for --selector [type=checkbox] --state checked");
    run("uncheck --selector [type=checkbox]");
    run("wait-for --selector [type=checkbox] --state unchecked");
    run("select --selector select --value a --also b");
    run("wait-for --selector option:checked --count 2");
    run("type --selector textarea --value Zo");
    run("keyboard --insert-text ë");
    run("wait-for --selector textarea --value Zoë");
    run("focus --selector label=PIN");
    session.ok(&["keyboard", "--insert-text", PASSWORD]);
    run("blur --selector label=PIN");
    run("set-files --selector [type=file] --path .desk/state.db");
    let state =
        "[document.activeElement.tagName, document.querySelector('[type=file]').files[0].name]";
    assert_eq!(session.eval(state), json!(["BODY", "state.db"]));
    run("drop-files --selector canvas --path .desk/state.db --at 3,4");
    run("scroll --selector ul --until text=Last");
    run("scroll --selector canvas");
    run("scroll --selector canvas --by 0,-40");

    run("stop");
    run("export --name replays --output exported_input.rs");
    assert_export_passes(&project, "exported_input", PASSWORD);
}
