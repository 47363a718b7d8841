//! Sessions whose app asks, throws, hides or freezes.

use std::fs;

use serde_json::json;

use super::{Session, all_in, assert_export_passes, assert_fails, desk_project};

const PASSWORD: &str = "open sesame";

/// Desk has `tauri-plugin-dialog`, which leaves only `prompt` to the page.
const PAGE: &str = "void (document.body.innerHTML = '<button>Rename</button><p>said</p>', \
    window.say = (it) => document.querySelector('p').append(` [${it}]`), \
    document.querySelector('button').onclick = () => say(prompt('Your name?', 'Grace')))";

#[test]
fn a_session_answers_dialogs_and_its_export_passes_although_the_page_threw() {
    let project = desk_project();
    let session = Session::start(&project, &[]);
    assert_fails(&session.ask(&["dialog", "--timeout", "50"]), "timeout", "no native dialog");
    session.eval(PAGE);
    let rename = ["click", "--selector", "button"];
    session.ok(&rename);
    let blocked = session.ask(&["snapshot"]);
    assert_fails(&blocked, "dialog-open", "Your name?");
    assert_fails(&blocked, "dialog-open", "`verify dialog`");
    assert!(!blocked.to_string().contains(".await"), "{blocked:#}");
    assert_fails(&session.ask(&["eval", "--value", "say('refused')"]), "dialog-open", "Your name?");
    let shown =
        json!({ "ok": true, "title": "", "message": "Your name?", "buttons": ["Cancel", "OK"] });
    assert_eq!(session.ok(&["dialog"]), shown);
    assert_fails(&session.ask(&["dialog", "--button", "Yes"]), "usage", r#"["Cancel", "OK"]"#);
    assert_fails(&session.ask(&["dialog", "--path", "a"]), "usage", "`--button LABEL`");
    assert_fails(&session.ask(&["dialog", "--cancel", "--value", "a"]), "usage", "cannot be used");
    assert_eq!(session.ok(&["dialog", "--value", "-Zoë \"Z\""]), shown);
    for answer in [&["dialog", "--button", "OK", "--timeout", "1m"][..], &["dialog", "--cancel"]] {
        session.ok(&rename);
        session.ok(answer);
    }
    session.ok(&["wait-for", "--text", "said [-Zoë \"Z\"] [Grace] [null]"]);

    // An `eval` that opens one fails, and is a step all the same.
    let asks = session.ask(&["eval", "--value", "window.word = prompt('Password?')"]);
    assert_fails(&asks, "dialog-open", "Password?");
    let file = project.write("password.txt", PASSWORD);
    session.ok(&["dialog", "--file", file.to_str().unwrap()]);

    // One error is read in the console, and the other is still unread at the export.
    session.eval("void setTimeout(() => { say('wrong'); throw new Error(`wrong: ${word}`) })");
    session.ok(&["wait-for", "--text", "[wrong]"]);
    assert!(session.ok(&["console", "--errors"]).to_string().contains("wrong: [redacted]"));
    session.eval("void setTimeout(() => { say('late'); throw new RangeError('too late') })");
    session.ok(&["wait-for", "--text", "[late]"]);
    assert!(session.ok(&["export"])["test"].to_string().contains("RangeError: too late"));

    session.ok(&["invoke", "--command", "ask", "--value", r#"{"buttons":"YesNo"}"#]);
    let question = session.ok(&["dialog"]);
    assert_eq!(question["title"], "Remove 🦀");
    assert_eq!(question["buttons"], json!(["No", "Yes"]));
    let behind = session.ask(&[&rename[..], &["--timeout", "50"]].concat());
    assert_fails(&behind, "timeout", "`verify dialog`");
    session.ok(&["dialog", "--button", "Yes"]);
    session.ok(&["invoke", "--command", "pick", "--value", r#"{"kind":"save"}"#]);
    session.ok(&["dialog", "--path", session.path("home").join("new.txt").to_str().unwrap()]);

    let side = r#"{"config": {"label": "side", "url": "lab/windows.html", "visible": false}}"#;
    session.ok(&["invoke", "--command", "open_window", "--value", side]);
    session.ok(&["wait-for-window", "--window", "side", "--state", "hidden"]);
    let unseen = session.ask(&["wait-for-window", "--window", "side", "--timeout", "50"]);
    assert_fails(&unseen, "timeout", "to be shown");
    session.ok(&["wait-for-window"]);
    session.ok(&["wait-for-window", "--state", "not-blank"]);

    session.ok(&rename);
    assert_eq!(session.ok(&["stop"])["state"], "stopped");
    project.assert_nothing_is_left();
    let kept = all_in(&session.path("logs")) + &all_in(session.path("session").parent().unwrap());
    assert!(!kept.contains(PASSWORD));
    session.ok(&["export", "--name", "replays", "--output", "exported_dialogs.rs"]);
    assert_export_passes(&project, "exported_dialogs", PASSWORD);
}

#[test]
fn a_session_stops_behind_a_native_dialog_endless_prompts_or_a_frozen_page() {
    let project = desk_project();
    let home = project.root.join("kept");
    let start = || Session::start(&project, &["--home", home.to_str().unwrap()]);
    let stop = |session: Session| {
        let stopped = session.ok(&["stop"]);
        assert_eq!(stopped["state"], "stopped", "{stopped:#}");
        project.assert_nothing_is_left();
    };

    let session = start();
    session.eval("localStorage.setItem('draft', 'kept')");
    session.ok(&["invoke", "--command", "ask", "--value", r#"{"buttons":"YesNo"}"#]);
    session.ok(&["dialog"]);
    stop(session);

    let session = start();
    assert_eq!(session.eval("localStorage.getItem('draft')"), "kept");
    let endless = session.ask(&["eval", "--value", "(() => { for (;;) prompt('Again?') })()"]);
    assert_fails(&endless, "dialog-open", "Again?");
    stop(session);

    // The wait for an app that cannot quit is as long as an action's.
    let config = fs::read_to_string(project.root.join("e2e/native-e2e.toml")).unwrap();
    project.write("e2e/native-e2e.toml", &config.replace("'30s'", "'2s'"));
    let session = start();
    let eval = |code, time| session.ask(&["eval", "--value", code, "--timeout", time]);
    assert_eq!(eval("1", "1m")["value"], 1);
    assert_fails(&eval("(() => { for (;;); })()", "1s"), "timeout", "answer");
    stop(session);
}

#[test]
fn an_interrupted_action_and_a_blank_page_that_threw_have_kinds_of_their_own() {
    let project = desk_project();
    let session = Session::start(&project, &[]);
    session.eval(
        "void (document.body.innerHTML = '<button>Go</button>', \
         onmousedown = () => { document.body.replaceChildren(); throw new Error('gone') })",
    );
    assert_fails(&session.ask(&["click", "--selector", "button"]), "interrupted", "button");
    let blank = session.ask(&["wait-for-window", "--state", "not-blank"]);
    assert_fails(&blank, "script", "Error: gone");
    assert!(!blank.to_string().contains("allow_error"), "{blank:#}");
    assert_eq!(session.ok(&["stop"])["state"], "stopped");
}
