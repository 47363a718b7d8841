//! What a run records, however it is run and however it ends.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::browser::Browser;
use super::{last_run, outcomes, page, run_json};
use crate::background::{Background, signal, wait_for};
use crate::nextest::nextest;
use crate::support::{Project, RunToEnd};
use crate::tools::cargo_test;

#[tokio::test]
async fn every_outcome_is_recorded_and_shown_worst_first() {
    let project = Project::new();
    let filters = ["reports::attaches", "options::known", "options::ignored", "needs_a_missing"];
    project.run(&filters).fails();
    let report = run_json(&last_run(&project));
    assert_eq!(report["version"], 1);
    assert_eq!(
        outcomes(&report),
        [
            "options::ignored ignored",
            "options::known::broken known_failure",
            "options::known::mended failed",
            "options::known::sound passed",
            "options::needs_a_missing_program failed",
            "reports::attaches passed",
        ]
    );

    let browser = Browser::start().await;
    browser.open(&page(&last_run(&project))).await;
    let headline = "2 failed, 1 known failure, 2 passed, 1 ignored";
    assert_eq!(
        browser.texts("h1, .badge").await,
        [headline, "failed", "failed", "known failure", "passed", "passed", "ignored"]
    );
    let gists = browser.texts(".gist").await.join("\n");
    for text in ["`no-such-editor` was not found", "it drops wide cells", "too slow"] {
        assert!(gists.contains(text), "{gists}");
    }
    browser.click("[data-outcome='known failure'] > summary").await;
    assert!(browser.texts(".message").await[0].contains("left != right"));

    browser.unfold().await;
    let files = browser.texts("[data-outcome=passed] .file").await;
    assert!(files[0].ends_with("<svg onload='broken = 1'/>"), "{files:?}");
    assert!(files[2].contains("no room here for its 9.0 MiB; see reports.attaches/"), "{files:?}");
    let download = browser.eval("document.querySelector('[download=\"state.bin\"]').href").await;
    assert_eq!(download, "data:application/octet-stream;base64,/wA=");
}

#[test]
fn a_run_names_its_commit_its_host_and_what_it_ran() {
    let project = Project::new();
    project.configure("[build]\ncommand = ['cp', '/bin/true', 'app']\nartifact = 'app'");
    let git = |args: &str| {
        let mut git = project.command("git");
        git.args(["-c", "user.name=Ada", "-c", "user.email=ada@example.invalid"]);
        git.args(args.split(' ')).ran().passes().stdout.trim().to_owned()
    };
    git("init -b trunk");
    git("add e2e");
    git("commit --no-gpg-sign -m first");
    let commit = |dirty| json!({ "id": git("rev-parse HEAD"), "branch": "trunk", "dirty": dirty });

    project.run(&["apps::launches"]).fails();
    let run = &run_json(&last_run(&project))["runs"][0];
    assert_eq!(run["commit"], commit(false));
    assert_eq!(run["host"]["name"], project.command("uname").arg("-n").ran().stdout.trim());
    assert_eq!(run["versions"]["native-e2e"], "0.1.0");
    let hash = project.command("sha256sum").arg("/bin/true").ran().stdout;
    assert_eq!(run["artifacts"][0]["sha256"], hash[..64]);

    project.configure("");
    project.run(&["outcomes::passes"]).passes();
    assert_eq!(run_json(&last_run(&project))["runs"][0]["commit"], commit(true));
}

#[test]
fn listing_or_choosing_no_test_records_nothing() {
    let project = Project::new();
    project.run(&["--list"]).passes();
    project.run(&["no such test"]).passes();
    assert!(!project.root.join("target").exists());
}

#[test]
fn the_binaries_of_one_cargo_test_share_a_report() {
    let project = Project::new();
    let args = ["--test", "shapes", "--test", "second", "--", "--exact", "plain"];
    let cargo = cargo_test(&project, &args).stdout(std::process::Stdio::null()).spawn().unwrap();
    let pid = cargo.id();
    assert!(cargo.wait_with_output().unwrap().status.success());

    // Other self-tests run in this target directory too, so the last run may be theirs.
    let runs = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("native-e2e/runs");
    let is_ours = |dir: &std::path::PathBuf| {
        let owner = fs::read_to_string(dir.join("owner.json")).unwrap_or_default();
        owner.parse::<serde_json::Value>().is_ok_and(|owner| owner["pid"] == pid)
    };
    let mut dirs = fs::read_dir(runs).unwrap().map(|entry| entry.unwrap().path());
    let report = run_json(&dirs.find(is_ours).unwrap());
    assert_eq!(outcomes(&report), ["plain passed"; 2]);
    assert_eq!([0, 1].map(|index| &report["tests"][index]["target"]), ["second", "shapes"]);
}

#[test]
fn nextest_s_processes_share_a_report_in_which_the_last_attempt_counts() {
    let project = Project::new();
    let args = ["--retries=1", "passes_when_retried", "outcomes::panics", "options::meet"];
    nextest(&project, &args).ran().fails().says("1 flaky");
    let report = run_json(&last_run(&project));
    assert_eq!(
        outcomes(&report),
        [
            "options::meet::left passed",
            "options::meet::right passed",
            "outcomes::panics failed",
            "outcomes::panics retried",
            "reports::passes_when_retried passed",
            "reports::passes_when_retried retried",
        ]
    );
    assert!(report["runs"][0]["versions"]["nextest"].is_string());
    let page = page(&last_run(&project));
    assert!(
        page.contains("<h1>1 failed, 2 retried, 3 passed</h1>") && page.contains("the first try")
    );
    assert_eq!(page.matches(r#"class="test""#).count(), 6);
}

#[test]
fn a_test_that_was_killed_stays_unfinished_and_keeps_its_timeline() {
    let project = Project::new();
    let args = ["outcomes::passes", "reports::never_ends", "--test-threads=1"];
    let mut run = Background::start(&mut project.probe(&args));
    run.word(&project, "hanging");
    let (dir, expected) =
        (last_run(&project), ["outcomes::passes passed", "reports::never_ends unfinished"]);
    let page = || page(&dir);
    let live = page();
    project.program(&["report"]).ran().passes().says("1 unfinished, 1 passed");
    assert_eq!(page(), live, "the page of a live run is left to it");

    signal("KILL", &run.pid().to_string());
    run.finish();
    assert_eq!(outcomes(&run_json(&dir)), expected);
    assert!(page().contains("<h1>1 unfinished, 1 passed</h1>"));
    project.program(&["report"]).ran().passes();
    assert!(page().contains("about to hang") && page().contains("It was killed"));
    let is_gone = || project.processes().is_empty().then_some(());
    wait_for(std::time::Duration::from_secs(60), is_gone).unwrap();
}

#[test]
fn recording_a_test_reads_and_writes_no_more_after_many_others() {
    let project = Project::new();
    // The shell's counts take in those of the child that it has waited for.
    let traffic = |filters: &[&str]| {
        let mut shell = crate::tools::around_the_probe(&project, "sh");
        shell.args(["-c", r#""$PROBE" "$@" >/dev/null; cat /proc/$$/io"#, "sh"]).args(filters);
        let ran = shell.env("NEXTEST_RUN_ID", "one run").ran();
        ["rchar", "wchar"].map(|key| ran.note(key).parse::<u64>().unwrap()).iter().sum::<u64>()
    };
    traffic(&["options::ignored"]);
    let early = traffic(&["options::ignored"]);
    traffic(&["reports::crowd"]);
    assert_eq!(run_json(&last_run(&project))["totals"]["ignored"], 102);
    let late = traffic(&["options::ignored"]);
    assert!(late < early + 1000, "{early} bytes, then {late}");
}
