//! `cargo test`, with libtest's flags as people type them.

use std::fs;

use serde_json::Value;

use crate::support::{Project, Ran, RunToEnd, repository};
use crate::tools::cargo_test;

/// What two runners must agree on: all but the times, the failure's own text, and the number of
/// tests that were filtered out.
fn outline(ran: &Ran) -> (Option<i32>, Vec<&str>) {
    let kept = [
        "running",
        "test ",
        "ok",
        "successes:",
        "failures:",
        "    flags::",
        "flags::",
        "printed by a",
    ];
    let lines = ran.stdout.lines().filter(|line| {
        kept.iter().any(|start| line.starts_with(start))
            || line.ends_with("benchmarks")
            || (!line.is_empty() && line.chars().all(|mark| ".i".contains(mark)))
    });
    (ran.code, lines.map(|line| line.split(" measured").next().unwrap()).collect())
}

#[test]
fn flags_choose_and_print_what_they_do_in_libtest() {
    let project = Project::new();
    let source = repository().join("selftest/src/bin/probe/flags.rs");
    project.write("twin.rs", &format!("#[path = {source:?}] mod flags;"));
    project.command("rustc").args(["--test", "--edition=2024", "twin.rs"]).ran().passes();

    for line in [
        "flags::",
        "flags::apple flags::slow flags::apple_pie",
        "--exact flags::apple flags::broken",
        "flags::apple --exact --nocapture --include-ignored",
        "flags::apple --no-capture",
        "flags::apple flags::broken --show-output",
        "flags:: --skip pie --skip=broken",
        "--exact flags::apple flags::apple_pie --skip flags::apple",
        "flags:: --ignored",
        "flags:: --include-ignored --exclude-should-panic -Z unstable-options",
        "flags:: --skip broken -q",
        "flags:: --skip broken --format terse",
        "flags::apple --quiet --format=pretty --color never",
        "flags::apple --bench",
        "no-such-test",
        "-- flags::apple --exact",
        "flags:: --list",
        "flags:: --list -q",
        "flags:: --list --format terse --ignored",
        "flags::slow --list --format pretty",
        "no-such-test --list",
    ] {
        let args: Vec<_> = line.split(' ').collect();
        let ours = project.probe(&args).env("RUST_TEST_THREADS", "1").ran();
        let mut twin = project.command(project.root.join("twin"));
        twin.env("RUSTC_BOOTSTRAP", "1");
        let mut theirs = twin.args(&args).env("RUST_TEST_THREADS", "1").ran();
        theirs.stdout = theirs.stdout.replace(" - should panic", "");
        assert_eq!(outline(&ours), outline(&theirs), "{line}");
    }
}

#[test]
fn an_empty_filter_chooses_everything() {
    let project = Project::new();
    let all = project.run(&["--list"]);
    assert_eq!(project.run(&["", "--list"]).passes().says("flags::apple: test").stdout, all.stdout);
}

#[test]
fn a_switch_may_come_twice() {
    let args =
        ["flags::apple", "--exact", "--exact", "--nocapture", "--no-capture", "-q", "--quiet"];
    Project::new().run(&args).passes().says("printed by apple\n.").says("1 passed");
}

#[test]
fn the_thread_count_comes_from_the_flag_and_then_the_variable() {
    let project = Project::new();
    // These two pass only side by side.
    project.probe(&["options::meet"]).env("RUST_TEST_THREADS", "2").ran().passes();
    let project = Project::new();
    project
        .probe(&["options::meet", "--test-threads=2"])
        .env("RUST_TEST_THREADS", "1")
        .ran()
        .passes();
}

#[test]
fn bad_flags_are_named_and_nothing_runs() {
    let project = Project::new();
    let refused = |args: &[&str]| {
        let ran = project.run(&[&["flags::apple"], args].concat());
        ran.fails().omits("running").omits("panicked");
        ran
    };
    refused(&["--no-such-flag"]).says("--no-such-flag");
    refused(&["--exact", "--skip"]).says("--skip");
    refused(&["--test-threads", "0"]).says("--test-threads must be a number above 0");
    refused(&["--logfile", "no/such/folder"]).says("no/such/folder");
    let ran = project.probe(&["flags::apple"]).env("RUST_TEST_THREADS", "many").ran();
    ran.fails().says("RUST_TEST_THREADS is \"many\"");
}

#[test]
fn help_colour_time_and_the_log_file_work() {
    let project = Project::new();
    project.run(&["--help"]).passes().says("--no-capture show output as it comes");
    let ran =
        project.run(&["flags::apple_pie", "--color=always", "--report-time", "--logfile", "log"]);
    ran.passes().says("apple_pie ... \x1b[32mok\x1b[0m <");
    assert!(fs::read_to_string(project.root.join("e2e/log")).unwrap().contains("apple_pie"));
}

#[test]
fn a_list_in_json_has_places_and_says_what_is_ignored() {
    let ran =
        Project::new().run(&["flags::slow", "--list", "-Zunstable-options", "--format", "json"]);
    let events: Vec<Value> =
        ran.passes().stdout.lines().map(|line| line.parse().unwrap()).collect();
    let [_, test, end] = &events[..] else { panic!("{events:?}") };
    assert_eq!([&test["event"], &test["name"]], ["discovered", "flags::slow"]);
    assert_eq!([&end["tests"], &end["ignored"]], [1, 1]);
    let source =
        fs::read_to_string(repository().join(test["source_path"].as_str().unwrap())).unwrap();
    let line = test["start_line"].as_u64().unwrap() as usize;
    assert_eq!(source.lines().nth(line - 1), Some("fn slow() {"));
}

#[test]
fn listing_touches_nothing() {
    let project = Project::new();
    project.configure("[build]\ncommand = ['touch', 'built']\nartifact = 'built'");
    let tree = || project.command("find").args([".", "-printf", "%p %T@\n"]).ran().stdout;
    let before = tree();
    for format in ["pretty", "terse", "json"] {
        let mut list = project.probe(&["--list", "--format", format]);
        list.env("NATIVE_E2E_HOME", project.temp().join("native-e2e-home"));
        list.env("NATIVE_E2E_WATCH", "1").env("NATIVE_E2E_APP", "missing");
        list.ran().passes().says("apps::launches");
    }
    assert_eq!(tree(), before);
    project.assert_nothing_is_left();
}

#[test]
fn the_binaries_of_one_cargo_test_are_one_run() {
    let project = Project::new();
    let home = project.temp().join("native-e2e-home");
    let homes_after = |args: &[&str]| {
        cargo_test(&project, args).env("NATIVE_E2E_HOME", &home).ran().passes().omits("stale");
        ["plain", "plain-2"].map(|name| home.join(name).is_dir())
    };
    // Only another run clears the folder.
    assert_eq!(homes_after(&["--test=shapes", "--test=second", "plain"]), [true, true]);
    assert_eq!(homes_after(&["--test=second"]), [true, false]);
}

#[test]
fn forgetting_harness_false_gives_a_message_that_says_so() {
    let ran = cargo_test(&Project::new(), &["--test=forgotten"]).ran();
    ran.fails().says("[[test]]\nname = \"forgotten\"\nharness = false").says("0 passed; 1 failed");
}
