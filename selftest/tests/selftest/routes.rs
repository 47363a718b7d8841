//! A route that did not do its job fails the test, and the report says what `offline` has stopped.

use std::fs;
use std::path::Path;

use crate::engines::{with_channel, with_plugin};
use crate::support::{Project, desk_config};

#[test]
fn a_route_or_a_closure_that_did_not_do_its_job_fails_its_test() {
    let ran = Project::with_desk().run(&["routes::l", "routes::asks"]);
    ran.fails().says(r#"probe/routes.rs:6: route "**/rates" failed: no request met it"#);
    assert!(ran.note("requested").starts_with("tauri://localhost/rates?…, "), "{}", ran.text());
    ran.says(r#"probe/routes.rs:28: route "/rates" failed: could not read"#);
    ran.says(r#"the argument "onEvent" is no channel; the call has {"text":"a"}"#);
    ran.says("the answer has raw bytes inside it").says("0 passed; 4 failed");
}

#[test]
fn a_request_that_gets_past_a_route_fails_the_test_though_another_has_met_that() {
    for project in [Project::with_desk(), with_channel()] {
        let ran = project.run(&["has_an_image_get_past_a_route"]);
        ran.fails().says(r#"route "**/new.png" failed: http://"#).says("/new.png got past it");
    }
}

#[test]
fn offline_in_the_configuration_stops_a_request_and_the_journal_names_it() {
    let project = Project::with_desk();
    project.configure(&desk_config().replace("[app]\n", "[app]\noffline = true\n"));
    let ran = project.run(&["is_offline_by_its_configuration"]);
    ran.fails().says("on purpose");
    let journal = Path::new(ran.note("report")).with_file_name("journal.jsonl");
    let journal = fs::read_to_string(journal).unwrap();
    let line = "GET https://far.shop.test/news?… has failed: the app is offline";
    assert!(journal.contains(line), "{journal}");
}

#[test]
fn an_embedded_window_that_gets_ahead_of_a_later_route_fails_the_test() {
    let ran = with_plugin().run(&["opens_a_window_that_outruns_its_route"]);
    ran.fails().says(r#"route "**/side.html" failed: a new window or origin asked for http://"#);
}
