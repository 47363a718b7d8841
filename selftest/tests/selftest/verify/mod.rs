//! Sessions, used as an agent uses them.

mod dialogs;
mod driving;
mod input;
mod lives;
mod mcp;
mod pauses;
mod profiling;
mod routes;
mod secrets;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::background::wait_for;
use crate::support::{Project, RunToEnd, desk_config, repository};

/// The program and the probe share its target directory, as they do in a real project.
fn desk_project() -> Project {
    let project = Project::new();
    project.configure(&(desk_config() + "[run]\nmax-apps = 1\naction-timeout = '30s'"));
    project
}

/// What a command printed. The exit status must say the same.
#[track_caller]
fn answer(command: &mut Command) -> Value {
    let ran = command.ran();
    let answer: Value = ran.stdout.parse().unwrap_or_else(|_| panic!("{}", ran.text()));
    assert_eq!(answer["ok"], ran.code == Some(0), "{}", ran.text());
    answer
}

#[track_caller]
fn assert_fails(answer: &Value, kind: &str, part: &str) {
    let message = answer["error"]["message"].as_str().unwrap_or_default();
    assert!(answer["error"]["kind"] == kind && message.contains(part), "{answer:#}");
    assert!(!message.contains("harness/src"), "{answer:#}");
}

/// Stopped when it is dropped, so that a failed test leaves none.
struct Session<'a> {
    project: &'a Project,
    told: Value,
}

impl<'a> Session<'a> {
    #[track_caller]
    fn start(project: &'a Project, args: &[&str]) -> Self {
        Self::of(project, answer(project.program(&["verify", "start"]).args(args)))
    }

    #[track_caller]
    fn of(project: &'a Project, told: Value) -> Self {
        assert!(told["session"].is_string(), "{told:#}");
        Self { project, told }
    }

    fn path(&self, key: &str) -> PathBuf {
        self.told[key].as_str().unwrap().into()
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = self.project.program(&["verify", words[0], "--session"]);
        command.arg(self.path("session")).args(&words[1..]);
        command
    }

    #[track_caller]
    fn ask(&self, words: &[&str]) -> Value {
        answer(&mut self.command(words))
    }

    #[track_caller]
    fn ok(&self, words: &[&str]) -> Value {
        let answer = self.ask(words);
        assert_eq!(answer["ok"], true, "{words:?}: {answer:#}");
        answer
    }

    #[track_caller]
    fn eval(&self, code: &str) -> Value {
        self.ok(&["eval", "--value", code])["value"].take()
    }

    /// The ref on the last line of a new snapshot that has `part`.
    #[track_caller]
    fn find(&self, part: &str) -> String {
        let snapshot = self.ok(&["snapshot"]);
        let mut lines = snapshot["outline"].as_array().unwrap().iter().flat_map(Value::as_str);
        let line =
            lines.rfind(|line| line.contains(part)).unwrap_or_else(|| panic!("{snapshot:#}"));
        ref_on(line)
    }

    fn file(&self) -> Value {
        fs::read_to_string(self.path("session")).unwrap().parse().unwrap()
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let _ = self.command(&["stop"]).output();
    }
}

fn ref_on(line: &str) -> String {
    line.split_once("[ref=").unwrap().1.split_once(']').unwrap().0.to_owned()
}

/// Every file in `folder`, as one text.
fn all_in(folder: &Path) -> String {
    let files = fs::read_dir(folder).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
    files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}

/// Runs the test that a session wrote to `MODULE.rs`. The probe suite has it as a module, which
/// proves that it compiles.
#[track_caller]
fn assert_export_passes(project: &Project, module: &str, password: &str) {
    let [exported, compiled] = [&project.root, &repository().join("selftest/src/bin/probe")]
        .map(|folder| fs::read_to_string(folder.join(format!("{module}.rs"))).unwrap());
    assert!(exported == compiled, "the probe's {module}.rs should be:\n{exported}");
    let config = fs::read_to_string(project.root.join("e2e/native-e2e.toml")).unwrap();
    project.write("e2e/native-e2e.toml", &config.replace("PROBE_MAILBOX", "TEST_PASSWORD"));
    let mut probe = project.probe(&[&format!("{module}::replays")]);
    probe.env("TEST_PASSWORD", password).ran().passes().says("1 passed");
}

/// For an ending that nobody waits for.
#[track_caller]
fn assert_all_processes_end(project: &Project) {
    wait_for(Duration::from_secs(60), || project.processes().is_empty().then_some(()));
    assert_eq!(project.processes(), [""; 0]);
}
