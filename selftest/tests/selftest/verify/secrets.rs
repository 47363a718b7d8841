//! What a session is given in confidence.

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
