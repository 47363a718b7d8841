//! How sessions begin and end, and where they live.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::Duration;

use super::{Session, answer, assert_all_processes_end, assert_fails, desk_project};
use crate::background::{Background, signal, wait_for};
use crate::support::{Project, RunToEnd, repository};

#[test]
fn a_given_home_is_reused_by_one_session_at_a_time_also_outside_any_project() {
    let project = desk_project();
    let dirs = project.write("kept/.config/user-dirs.dirs", "# mine");
    let (home, alias) = (project.root.join("kept"), project.root.join("alias"));
    symlink(&home, &alias).unwrap();
    let start = |home: &std::path::Path| {
        let mut command = project.program(&["verify", "start", "--home"]);
        command.arg(home);
        command
    };
    assert_fails(&answer(&mut start("kept".as_ref())), "usage", "not an absolute path");
    for own in [&home, &home.join(".config")] {
        assert_fails(&answer(start(&alias).env("HOME", own)), "usage", "your own");
    }

    let first = Session::of(&project, answer(&mut start(&home)));
    assert_fails(&answer(&mut start(&alias)), "usage", "in use by another session");
    first.ok(&["invoke", "--command", "spawn_agent", "--value", r#"{"name":"Ada"}"#]);
    first.eval("localStorage.setItem('draft', 'kept')");
    let app = fs::read_link(format!("/proc/{}/exe", first.ok(&["status"])["app_pid"])).unwrap();
    let built = project.root.join("target/debug");
    project.command("cp").arg("-r").arg(app.parent().unwrap()).arg(&built).ran().passes();
    first.ok(&["stop"]);

    // tauri#15934: an app that knows nothing of us, inspected from a shell.
    let (nowhere, cache) = (project.mailbox(), project.root.join("cache"));
    let mut outside = start(&home);
    outside.current_dir(&nowhere).env("XDG_CACHE_HOME", &cache);
    assert_fails(&answer(&mut outside), "usage", "give `--app PATH`");
    outside.arg("--app").arg(built.join("desk")).args(["--", "--lab", "console"]);
    let second = Session::of(&project, answer(&mut outside));
    assert!(second.path("session").starts_with(&cache));
    assert_eq!(second.ok(&["snapshot"])["route"], "/lab/console.html");
    let console = second.ok(&["console", "--errors"]).to_string();
    assert!(console.contains("agent is undefined") && !console.contains("Ada has"), "{console}");
    assert_eq!(second.ok(&["invoke", "--command", "list_agents"])["value"][0]["name"], "Ada");
    assert_eq!(second.eval("localStorage.getItem('draft')"), "kept");
    let picture = fs::read(second.ok(&["screenshot"])["screenshot"].as_str().unwrap()).unwrap();
    assert!(picture.starts_with(b"\x89PNG"));

    signal("KILL", &second.file()["keeper"]["pid"].to_string());
    assert_all_processes_end(&project);
    assert_fails(&second.ask(&["status"]), "unavailable", "it was killed");
    project.assert_nothing_is_left();
    assert_eq!(fs::read_to_string(dirs).unwrap(), "# mine");
    assert_eq!(fs::read_dir(nowhere).unwrap().count(), 0);
}

#[test]
fn of_two_sessions_the_idle_one_ends_itself_and_the_other_tells_of_its_crash() {
    let project = desk_project();
    let busy = Session::start(&project, &[]);
    let idle = Session::start(&project, &["--idle", "200ms"]);
    assert_ne!(busy.path("home"), idle.path("home"));
    wait_for(Duration::MAX, || (idle.file()["state"] != "running").then_some(()));
    assert_fails(&idle.ask(&["text"]), "unavailable", "no command for too long");
    let listed = answer(&mut project.program(&["verify", "list"]));
    assert_eq!(listed["sessions"].as_array().unwrap().len(), 1);
    assert_eq!(listed["sessions"][0]["session"], busy.told["session"]);

    let app = busy.ok(&["status"])["app_pid"].to_string();
    fs::write(format!("/proc/{app}/fd/2"), "last words\n").unwrap();
    signal("KILL", &app);
    assert_fails(&busy.ask(&["snapshot"]), "unavailable", "the app exited (signal: 9");
    assert_eq!(busy.ok(&["stop"])["state"], "failed");
    assert!(fs::read_to_string(busy.path("logs").join("app.log")).unwrap().contains("last words"));
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn a_start_that_fails_or_is_given_up_leaves_no_process() {
    let project = Project::new();
    let app = project.script("app", "echo no window today >&2; exit 3");
    let failed = answer(project.program(&["verify", "start", "--app"]).arg(app));
    assert_fails(&failed, "failed", "no window today");
    assert_fails(&failed, "failed", "logs:");
    assert_eq!(project.processes(), [""; 0]);
    let wrong = ["verify", "stop", "--session", "app"];
    assert_fails(&answer(&mut project.program(&wrong)), "usage", "is not a session file");

    project.script("e2e/build", ": > \"$PROBE_MAILBOX/building\"; exec sleep 600");
    project.configure("[build]\ncommand = ['./build']\nartifact = 'built'");
    let mut start = Background::start(&mut project.program(&["verify", "start"]));
    start.word(&project, "building");
    signal("KILL", &start.pid().to_string());
    start.finish().says("running `./build`");
    assert_all_processes_end(&project);
}

#[test]
fn a_session_runs_on_the_engine_that_it_is_given_or_on_its_variant_s() {
    let (project, shell) = (Project::new(), repository().join("fixtures/shell/shell"));
    let variant = format!("[variant.shell]\nartifact = {shell:?}\napp = {{ engine = 'chromium' }}");
    project.configure(&(variant + "\n[run]\naction-timeout = '30s'"));
    // Chromium ignores an `--app` with accents in it, as the frozen copy's path has here.
    let page =
        format!("--app=file://{}", shell.with_file_name("resources/app/index.html").display());
    let given = ["--engine", "chromium", "--app", shell.to_str().unwrap()];
    for (args, attribute) in
        [(&given[..], "#[native_e2e]"), (&["--variant", "shell"], "(variant = \"shell\")]")]
    {
        let session = Session::start(&project, &[args, &["--", &page]].concat());
        session.ok(&["fill", "--selector", &session.find(r#"textbox "Name""#), "--value", "Ada"]);
        session.ok(&["press", "--value", "Enter"]);
        session.ok(&["wait-for", "--selector", "#saved", "--text", "Ada"]);
        assert!(session.ok(&["export"])["test"].as_str().unwrap().contains(attribute));
        assert_eq!(session.ok(&["stop"])["state"], "stopped");
    }
    project.assert_nothing_is_left();
}

#[test]
fn a_session_runs_on_the_channel_and_its_export_keeps_a_long_time_out() {
    let project = Project::with_desk();
    let session = Session::start(&project, &["--engine", "channel"]);
    assert_eq!(session.ok(&["status"])["windows"].as_array().unwrap().len(), 1);
    session.ok(&["wait-for", "--selector", "test_id=empty", "--timeout", "2m"]);
    let test = session.ok(&["export"])["test"].as_str().unwrap().to_owned();
    for part in [r#"(timeout = "180s")"#, "from_millis(120000)).await?;", "`[app] engine`"] {
        assert!(test.contains(part), "{test}");
    }
    session.ok(&["stop"]);
}
