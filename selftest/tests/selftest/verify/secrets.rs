//! What a session is given in confidence.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Session, all_in, assert_fails, desk_project};

const PAGE: &str = "void (document.body.innerHTML = '<input type=password id=a><input type=password id=b>', \
    oninput = ({ target }) => console.log(`got ${target.value}`), console.log('early CANARY-typed1'))";

#[test]
fn no_answer_log_or_step_has_a_secret() {
    let project = desk_project();
    let session = Session::start(&project, &["--env", "APP_TOKEN=CANARY-variable2"]);
    // Before anything says that it is one.
    session.eval(PAGE);
    session.ok(&["performance-start"]);
    session.ok(&["fill", "--selector", "#a", "--value", "CANARY-typed1"]);
    session.ok(&["click", "--selector", "#b"]);
    for key in ["Q", "Z", "X", "J", "Q"] {
        session.ok(&["press", "--value", key]);
    }
    let expect = ["wait-for", "--selector", "#a", "--value", "CANARY-wanted3", "--timeout", "900"];
    let wrong = session.ask(&expect);
    assert_fails(&wrong, "timeout", r#"the value "[redacted]""#);
    assert_eq!(session.eval("document.querySelector('#a').value"), "[redacted]");
    let answers = [wrong, session.ok(&["console"]), session.ok(&["performance-stop"])];
    assert_eq!(answers[1]["messages"][0]["text"], "early [redacted]");
    let export = session.ok(&["export", "--name", "replays"]).to_string();
    assert!(export.contains("TEST_PASSWORD_5") && export.contains("early [redacted]"), "{export}");
    session.ok(&["stop"]);

    let kept = all_in(&session.path("logs")) + &all_in(session.path("session").parent().unwrap());
    assert!(kept.contains("got [redacted]"));
    let all = format!("{kept}{export}{answers:?}");
    for canary in ["CANARY", "QZXJ", r#""Z""#, r#""Z\""#] {
        let found =
            all.find(canary).map(|at| &all[all.floor_char_boundary(at.saturating_sub(200))..]);
        assert!(found.is_none(), "{canary} got out: {:.400}", found.unwrap());
    }
}

#[test]
fn a_password_that_is_a_word_of_ours_breaks_no_answer_report_or_export() {
    let project = desk_project();
    let session = Session::start(&project, &[]);
    session.eval("void (document.body.innerHTML = '<input id=u><input type=password id=p><button>Go</button>', console.error('boom'))");
    session.ok(&["fill", "--selector", "#u", "--value", "postgres"]);
    for word in
        "postgres native click await button text error main timeout version 45000".split(' ')
    {
        session.ok(&["fill", "--selector", "#p", "--value", word]);
    }
    session.ok(&["click", "--selector", "role=button \"Go\"", "--timeout", "45000"]);
    session.eval("'a click'");

    let path = |answer: &Value, name: &str| PathBuf::from(answer[name].as_str().unwrap());
    assert!(path(&session.ok(&["screenshot"]), "screenshot").is_file());
    assert_eq!(path(&session.ok(&["status"]), "logs"), session.path("logs"));
    assert_eq!(session.ok(&["snapshot"])["window"], "main");
    let message = &session.ok(&["console"])["messages"][0];
    assert_eq!([&message["level"], &message["text"]], ["error", "boom"]);
    assert_fails(
        &session.ask(&["click", "--selector", "#no", "--timeout", "900"]),
        "timeout",
        "#no",
    );
    assert_eq!(session.eval("({ postgres: 'postgres' })"), json!({ "[redacted]": "[redacted]" }));
    session.ok(&["performance-start"]);
    let file = path(&session.ok(&["performance-stop"]), "report");
    let report: Value = fs::read_to_string(&file).unwrap().parse().unwrap();
    assert!(report["version"].is_number() && path(&report["files"], "report") == file, "{report}");

    let export = session.ok(&["export", "--name", "replays"]);
    for step in [
        r##"app.css("#u").fill(secret("TEST_PASSWORD").as_str()).await?;"##,
        r#"app.role("button", "Go").click().timeout(std::time::Duration::from_millis(45000)).await?;"#,
        r#"app.eval::<Value>("'a [redacted]'").await?;"#,
    ] {
        assert!(export["test"].as_str().unwrap().contains(step), "{step} in {export:#}");
    }
}
