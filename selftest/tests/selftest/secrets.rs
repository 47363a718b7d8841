//! Canaries are planted by every route, and looked for in all that a run prints or keeps.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::providers::everything;
use crate::support::{Project, Ran, RunToEnd, desk_config};

const FIELDS: &str = "fill type tabbed press keys paste shadow framed script shown preset";
const UNSEEN: &str = "expected unfound unfilled launch";
const VARIABLES: &str = "passed set command pty";
const HEADERS: &str = "bearer cookie set-cookie proxy url fetch xhr";

/// Letters that no other text has in a row, around what each encoding must escape.
fn canary(route: &str) -> String {
    let all = routes();
    let letter = char::from(b'a' + all.iter().position(|it| *it == route).unwrap() as u8);
    let middle = if HEADERS.split(' ').any(|it| it == route) { "-_-" } else { "<\"&" };
    format!("{letter}Qz{letter}7{middle}{letter}Xj{letter}9W")
}

fn routes() -> Vec<&'static str> {
    [FIELDS, UNSEEN, VARIABLES, HEADERS].iter().flat_map(|list| list.split(' ')).collect()
}

fn plant(project: &Project, app: &str) {
    for route in routes() {
        fs::write(project.mailbox().join(route), canary(route)).unwrap();
    }
    let config = format!(
        "[env]\npass = ['PROBE_MAILBOX', 'PASSED_TOKEN']\n[env.set]\nSET_PASSWORD = '{}'\n\
         DB_URL = 'db://ada:{}@here'\nKEYBOARD_LAYOUT = 'dvorak'\nUSE_TOKEN = 'true'\n{app}",
        canary("set"),
        canary("url"),
    );
    project.write("e2e/native-e2e.toml", &config);
}

fn run(project: &Project, args: &[&str]) -> Ran {
    project.probe(args).env("PASSED_TOKEN", canary("passed")).ran()
}

/// The folder of the run that has this failure.
fn kept_by(ran: &Ran) -> String {
    everything(Path::new(ran.fails().note("report")).ancestors().nth(2).unwrap())
}

#[track_caller]
fn assert_no_canary_in(text: &str) {
    // A picture in a page is noise, in which any five letters turn up.
    let pictures = text.split("data:image/png;base64,").enumerate();
    let text: String =
        pictures.map(|(at, it)| if at == 0 { it } else { it.split_once('"').unwrap().1 }).collect();
    for route in routes() {
        let canary = canary(route);
        // No escape changes its two ends, and the first is also what a few keys leave.
        let ends = [canary[..5].to_owned(), canary[8..].to_owned()];
        let base64 = (0..3).map(|skipped| BASE64_STANDARD.encode(&canary[skipped..][..9]));
        for piece in ends.into_iter().chain(base64) {
            if let Some(at) = text.find(&piece) {
                let around = text.floor_char_boundary(at.saturating_sub(200));
                panic!("{route} got out, as {piece}: {:.400}", &text[around..]);
            }
        }
    }
}

#[test]
fn what_a_password_field_is_given_is_nowhere() {
    let project = Project::with_desk();
    plant(&project, &desk_config());
    let ran = run(&project, &["secrets::fields"]);
    ran.fails().says(r#"left: "[redacted]""#).says("read [redacted]").says("unfilled [redacted]");
    ran.says(r#"#fill to have the value "[redacted]""#);
    let (kept, recorded) = (kept_by(&ran), everything(&project.mailbox().join("kept")));
    assert_no_canary_in(&(ran.text() + &kept + &recorded));
    for field in FIELDS.split(' ') {
        assert!(kept.contains(&format!("{field} is [redacted]")), "{field} was not planted");
    }
    for shown in ["attached [redacted]", "known: [redacted]", "x[redacted]…", "user is ada"] {
        assert!(kept.contains(shown), "{shown}");
    }
    assert!(recorded.contains("fill is [redacted]"));
    // Nor can it be put together from the keys.
    for key in canary("press").chars().chain(canary("keys").chars()) {
        let pressed = json!(format!("press {:?}", key.to_string())).to_string();
        assert!(!kept.contains(pressed.trim_end_matches('"')), "{pressed}");
    }
}

#[test]
fn a_password_that_a_script_or_raw_sends_at_once_is_nowhere() {
    let project = Project::with_desk();
    plant(&project, &desk_config());
    let ran = run(&project, &["secrets::sent_at_once"]);
    ran.fails().says("sent [redacted] and [redacted]");
    assert_no_canary_in(&(ran.text() + &kept_by(&ran)));
}

#[test]
fn a_secret_variable_is_nowhere_however_output_is_taken() {
    let project = Project::new();
    plant(&project, "[app]\nlogs = ['app.log']");
    let json = ["-Zunstable-options", "--format=json"];
    for args in [&[][..], &["--no-capture"], &json] {
        let ran =
            run(&project, &[&["secrets::variables", "secrets::goes_silently"], args].concat());
        let said =
            "passed [redacted], set [redacted], own [redacted], url db://ada:[redacted]@here";
        ran.fails().says(said).says("layout dvorak, switch true").says("early [redacted]");
        let kept = everything(&project.last_run());
        assert!(kept.contains(&format!("logged {said}")));
        assert_no_canary_in(&(ran.text() + &kept));
    }
}

#[test]
fn credentials_in_headers_are_nowhere() {
    let project = Project::with_desk();
    plant(&project, &desk_config());
    let ran = run(&project, &["secrets::headers"]);
    ran.fails().says("Bearer [redacted]").says("Token [redacted]").says("sid=[redacted]; Path=/");
    ran.says("the page sent [redacted] and [redacted]");
    let recorded = everything(&project.mailbox().join("kept"));
    assert!(recorded.contains(r#""Authorization":"[redacted]""#));
    assert_no_canary_in(&(ran.text() + &kept_by(&ran) + &recorded));
}

#[test]
fn hiding_changes_no_verdict_and_no_ordinary_word() {
    let project = Project::with_desk();
    plant(&project, &desk_config());
    run(&project, &["secrets::known_failure"]).passes().says("known failure: it names a password");
    let ran = run(&project, &["secrets::unnamed_failure"]);
    ran.fails().omits("hunter2").says(r#"add `with = "refused"`"#);
    ran.says("refused [redacted]: the password is not correct, says the horse");
}
