//! What a known failure excuses, and what fails a test whose body has ended well.

use crate::support::{Project, Ran, RunToEnd};

const KNOWN: &str = "... ignored (known failure: it is known)";

impl Ran {
    /// The message of one failed test.
    #[track_caller]
    fn failure_of(&self, test: &str) -> Ran {
        let after = self.stdout.split_once(&format!("::{test} ----\n"));
        let (_, after) = after.unwrap_or_else(|| panic!("{test} did not fail:\n{}", self.text()));
        let stdout = after.split("\n  report:").next().unwrap().to_owned();
        Ran { code: self.code, stdout, stderr: String::new() }
    }
}

/// The place of the line that ends with this comment.
fn marked(comment: &str) -> String {
    let mut lines = include_str!("../../src/bin/probe/unseen.rs").lines();
    let index = lines.position(|line| line.ends_with(&format!("// {comment}"))).unwrap();
    format!("probe/unseen.rs:{}: ", index + 1)
}

#[test]
fn a_known_failure_excuses_only_the_failure_that_it_names() {
    let project = Project::new();
    let mut probe = project.probe(&["excuses::asserts", "excuses::names_"]);
    // An unwrapped error then lists the test's function and file.
    let ran = probe.env("RUST_BACKTRACE", "1").ran();
    ran.says(&format!("asserts::named {KNOWN}")).says(&format!("names_a_note {KNOWN}"));
    ran.failure_of("asserts::other").says("it drops all cells").says(r#"with "wide cells""#);
    ran.failure_of("names_nothing").says(r#"add `with = "it drops \"wide\" cells"`"#);
    for by in ["error", "panic"] {
        ran.failure_of(&format!("names_its_own_file::{by}")).says("No such file");
    }
}

#[test]
fn no_known_failure_excuses_an_abort_or_a_hang() {
    let ran = Project::new().run(&["excuses::ends_its_process", "excuses::hangs"]);
    ran.failure_of("ends_its_process").says("SIGABRT").says("`fails(…)` never excuses");
    ran.failure_of("hangs").says("timed out after 300ms").says("`fails(…)` never excuses");
}

#[test]
fn no_known_failure_excuses_a_misuse_however_that_ends_the_test() {
    let ran = Project::new().run(&["excuses::misuses", "handles_a_misuse", "expects_any_panic"]);
    for by in ["error", "context", "unwrap", "text", "task", "file", "key", "path"] {
        ran.failure_of(&format!("misuses::{by}")).says("`fails(…)` never excuses");
    }
    ran.failure_of("expects_any_panic").says(r#"has no key "typo""#);
    ran.says(&format!("handles_a_misuse {KNOWN}"));
}

#[test]
fn naming_a_call_excuses_its_own_failure_and_not_a_crash_or_a_wrong_role() {
    let ran = Project::with_desk().run(&["excuses::greets"]);
    ran.failure_of("greets::role").says("is not an ARIA role");
    ran.failure_of("greets::crash").says("the app exited");
    ran.says(&format!("greets::time_out {KNOWN}"));
}

#[test]
fn a_known_failure_excuses_what_it_left_undone_and_nothing_else_that_went_wrong() {
    let ran = Project::new().run(&["excuses::stops_short", "fails_only_at_its_end"]);
    ran.failure_of("stops_short::a_panic").says("something else");
    ran.failure_of("stops_short::no_await").says("was never awaited");
    ran.failure_of("fails_only_at_its_end::no_await").says("was never awaited");
    for test in ["stops_short::nothing", "stops_short::the_same", "at_its_end::a_panic"] {
        ran.says(&format!("{test} {KNOWN}"));
    }
}

#[test]
fn a_call_that_was_never_awaited_fails_the_test_with_its_line() {
    let ran = Project::new().run(&["unseen::never_awaits", "abandons_an_expectation"]);
    for call in ["dropped", "forgotten", "wait", "command", "pty", "spawned", "deferred"] {
        let failure = ran.failure_of(&format!("never_awaits::{call}"));
        failure.says(&marked(call)).says("was never awaited").says("t.allow_error(");
    }
    for builder in ["mock", "launch", "browser", "fake", "fault"] {
        ran.failure_of(&format!("never_awaits::{builder}"))
            .says(&marked(builder))
            .says("was never");
    }
    ran.failure_of("abandons_an_expectation").says(&marked("abandoned"));
}

#[test]
fn an_expectation_with_no_await_fails_although_its_text_is_an_allowed_error() {
    let ran = Project::with_desk().run(&["expects_in_vain"]);
    ran.fails().says(&marked("expectation")).says(&marked("picture"));
}

#[test]
fn a_call_that_a_failure_cut_off_is_not_blamed() {
    let ran = Project::new().run(&["fails_before_it_awaits"]);
    ran.fails().says("No such file").omits("awaited");
}

#[test]
fn a_panic_in_a_task_or_on_a_thread_fails_the_test_with_its_line() {
    let ran = Project::new().run(&["unseen::asserts_aside"]);
    for on in ["task", "late_task", "thread", "cleanup"] {
        let failure = ran.failure_of(&format!("asserts_aside::{on}"));
        failure.says(&marked(on)).says("left: 2");
        failure.says(r#"t.allow_error("assertion `left == right` failed")"#);
    }
}

#[test]
fn the_text_that_a_failure_offers_allows_it_and_an_empty_one_is_refused() {
    let project = Project::new();
    for test in ["unseen::disk_is_full", "never_awaits::dropped"] {
        let ran = project.run(&[test]);
        let (_, offered) = ran.fails().note("hint").split_once("t.allow_error(").unwrap();
        project.configure(&format!("[run]\nallow-errors = [{}]", offered.trim_end_matches(");`")));
        project.run(&[test]).passes();
    }
    project.run(&["allows_anything"]).fails().says(&marked("anything")).says("would allow every");
    project.configure("[run]\nallow-errors = ['']");
    project.run(&["disk_is_full"]).fails().says("native-e2e.toml:4:").says("would allow every");
}

#[test]
fn an_expected_panic_does_not_spare_a_test_the_checks_at_its_end() {
    let ran = Project::new().run(&["panics_as_expected"]);
    ran.failure_of("panics_as_expected::a_panic").says("something else");
    ran.failure_of("panics_as_expected::no_await").says("was never awaited");
    ran.failure_of("panics_as_expected::a_fault").says("no request met this fault");
    ran.says("nothing ... ok").says("joined ... ok");
}
