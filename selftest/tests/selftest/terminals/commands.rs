//! `record`, `replay` and `bench`.

use std::fs;

use serde_json::Value;

use super::{fixture, project, terminal};
use crate::support::{Project, RunToEnd};

fn json(project: &Project, name: &str) -> Value {
    fs::read_to_string(project.root.join(name)).unwrap().parse().unwrap()
}

#[test]
fn each_committed_recording_has_the_checkpoints_of_its_script_which_still_records() {
    let project = project();
    let scripts = fixture("").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let scripts: Vec<_> = scripts.filter(|path| path.extension().unwrap() == "toml").collect();
    assert_eq!(scripts.len(), 9);
    for script in scripts {
        let mut record =
            terminal(&project, &["record", script.to_str().unwrap(), "--out", "fresh.json"]);
        record.ran().passes();
        terminal(&project, &["replay", "fresh.json"]).ran().passes().says("met ");

        let fresh = json(&project, "fresh.json");
        let committed: Value =
            fs::read_to_string(script.with_extension("json")).unwrap().parse().unwrap();
        let checkpoints = |file: &Value| {
            let events = file["events"].as_array().unwrap().iter();
            events.map(|it| it["expected"].clone()).filter(|it| !it.is_null()).collect::<Vec<_>>()
        };
        assert_eq!(checkpoints(&fresh), checkpoints(&committed), "{script:?}");
        assert!(fresh["source"]["kind"] == "pty" || fresh == committed, "{script:?}");
    }
    project.assert_nothing_is_left();
}

#[test]
fn a_recorded_program_has_nothing_of_the_persons() {
    let project = project();
    let home = project.write("home/.tmux.conf", "").parent().unwrap().to_owned();
    let command =
        r#"["sh", "-c", 'ls ~/.tmux.conf 2>/dev/null || echo "[$OWN]" "${TMUX_TMPDIR##*/}"']"#;
    let steps = "{ checkpoint = { name = 'alone', rows = { 0 = '[] run' } } }";
    project.write("own.toml", &format!("command = {command}\nstep = [{steps}]"));
    terminal(&project, &["record", "own.toml"])
        .env("HOME", home)
        .env("OWN", "mine")
        .ran()
        .passes()
        .says("Recorded own.json");
}

#[test]
fn a_recording_masks_a_secret_variable_and_keeps_its_layout() {
    let project = project();
    let record = |expected: &str| {
        let command = r#"["sh", "-c", 'echo "[$API_KEY]"; echo end']"#;
        let steps = format!("{{ checkpoint = {{ name = 'said', rows = {{ {expected} }} }} }}");
        let env = "env = { API_KEY = 'CANARY-1234' }";
        project.write("key.toml", &format!("command = {command}\n{env}\nstep = [{steps}]"));
        terminal(&project, &["record", "key.toml"]).ran()
    };
    record("0 = '[CANARY-1234]'").fails().says("a checkpoint holds a variable's secret");
    record("1 = 'end'").passes();
    let mut recording = json(&project, "key.json");
    let last = recording["events"].as_array_mut().unwrap().last_mut().unwrap();
    last["expected"]["rows"]["0"] = "[***********]".into();
    project.write("key.json", &recording.to_string());
    terminal(&project, &["replay", "key.json"]).ran().passes().says("met ");
}

#[test]
fn a_script_that_is_not_met_or_is_wrong_says_where_and_replaces_nothing() {
    let project = project();
    let old = fs::read_to_string(fixture("wide.json")).unwrap();
    project.write("echo.json", &old);
    let record = |steps: &str, out: &str| {
        project.write(
            "echo.toml",
            &format!("\u{feff}command = ['echo', 'hi']\r\nstep = [{steps}]\r\n"),
        );
        terminal(&project, &["record", "echo.toml", "--out", out]).ran()
    };
    let missed = "{ exit = 0 }, { checkpoint = { name = 'said', rows = { 0 = 'ho' } } }";
    record(missed, "echo.json")
        .fails()
        .says("step 2: the checkpoint \"said\" is not met")
        .says("- \"ho\"")
        .says("+ \"hi\"")
        .omits(".rs:");
    record("{ checkpoint = { name = 'x', row = 1 } }", "echo.json")
        .fails()
        .says("step 1: unknown field `row`");
    record("{ output = 'x' }", "echo.json").fails().says("step 1: `output` is for");
    record(&missed.replace("'ho'", "'hi'"), "echo.toml").fails().says("is not a recording");
    assert_eq!(fs::read_to_string(project.root.join("echo.json")).unwrap(), old);
    project.assert_nothing_is_left();
}

#[test]
fn replay_names_a_missed_checkpoint_a_bad_event_and_a_missing_package() {
    let project = Project::new();
    let good = fs::read_to_string(fixture("history.json")).unwrap();
    let replay = |text: &str, more: &[&str]| {
        project.write("r.json", text);
        terminal(&project, &["replay", "r.json"]).args(more).ran()
    };
    replay(&good.replace("\"four\"", "\"fore\""), &[])
        .fails()
        .says("the checkpoint \"scrolled\" is not met")
        .says("row 0\n - \"fore\"\n + \"four\"");
    replay(&good.replacen("\"checkpoint\"", "\"check\"", 1), &["--browser", "firefox"])
        .fails()
        .says("r.json cannot be used: event 1: the type \"check\"");
    replay(&good, &["--core", "ghostty"]).fails().says("npm install --save-dev @wterm/dom");
}

#[test]
fn replay_checks_the_dom_in_a_browser() {
    let (project, file) = (project(), fixture("styles.json"));
    let mut replay = terminal(&project, &["replay", file.to_str().unwrap(), "--browser", "webkit"]);
    replay.ran().passes().says("met styled (15 compared)").omits("unchecked");
    project.assert_nothing_is_left();
}

#[test]
fn bench_measures_each_case_and_keeps_those_that_fail() {
    let project = project();
    project.write("bin/chromedriver", "#!/bin/sh\nexit 9");
    project.command("chmod").args(["+x", "bin/chromedriver"]).ran().passes();
    let path = format!("{}:{}", project.root.join("bin").display(), std::env::var("PATH").unwrap());
    let cases = ["bench", "--core", "xterm", "--browser", "webkit,chromium", "--workload", "ansi"];
    terminal(&project, &cases).env("PATH", path).ran().fails().says("1 of 2 cases passed");

    let report = json(&project, "terminal-bench.json");
    assert_eq!(
        (&report["version"], &report["packages"]["@xterm/xterm"]),
        (&1.into(), &"6.0.0".into())
    );
    let [passed, failed] = [0, 1].map(|index| &report["cases"][index]);
    assert!(
        failed["error"].as_str().unwrap().contains("chromedriver") && failed["measured"].is_null()
    );
    let (measured, timings) = (&passed["measured"], &passed["measured"]["timings"]);
    assert_eq!((&measured["chunks"], &timings["write"]["count"]), (&65.into(), &65.into()));
    for name in ["core", "render", "frame_interval", "task_delay"] {
        let [p50, p95, p99, max] =
            ["p50", "p95", "p99", "max"].map(|it| timings[name][it].as_f64().unwrap());
        assert!([p50, p95, p99, max].is_sorted(), "{timings}");
    }
    let last = &measured["resources"][2];
    assert!(
        last["js_heap_bytes"].is_null() && last["wasm_bytes"].is_null() && last["dom_rows"] == 24,
        "{last}"
    );

    project.write("notes.json", "{}");
    terminal(&project, &["bench", "--out", "notes.json"]).ran().fails().says("is not a report");
}

#[test]
#[ignore = "./dev full runs it"]
fn bench_passes_on_every_core_and_browser_but_for_the_known_failures() {
    let project = project();
    let ran = terminal(&project, &["bench", "--browser", "chromium,firefox,webkit"]).ran();
    println!("{}", ran.fails().says("21 of 27 cases passed").stdout);
    for browser in ["chromium", "firefox", "webkit"] {
        let differs = |workload: &str, first: &str| {
            let missed = r#"FAILED: the checkpoint "the final rows" is not met"#;
            format!("{browser} ghostty {workload} 1 {missed}\n differs: {first}\n")
        };
        // @wterm/dom 0.3.4 stops following the output when a scrollback shrinks, as Ghostty's does.
        ran.says(&differs("plain", "rendered row 0"));
        // In @wterm/ghostty 0.5.0, old text shows in new rows once there have been many styles.
        ran.says(&differs("ansi", "row 23"));
    }
    let stress = ["bench", "--profile", "stress", "--core", "ghostty", "--workload", "redraw"];
    println!("{}", terminal(&project, &stress).ran().passes().stdout);
    // A failed case keeps its home, as a failed test does.
    assert_eq!((project.processes(), project.sandboxes().len()), (Vec::new(), 6));
}
