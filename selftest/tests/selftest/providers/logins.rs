//! No test costs a person their login, however it ends.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use super::{acme, everything};
use crate::background::{Background, signal};
use crate::nextest::nextest;
use crate::support::{Project, Ran, RunToEnd, desk_config};
use crate::tools::wait_for;

const TOKEN: &str = "CANARY-token";

/// Someone who is logged in to a provider that renews its login by renaming.
struct Person {
    project: Project,
    home: PathBuf,
}

impl Person {
    fn new() -> Self {
        Self::with(acme(""))
    }

    fn with(project: Project) -> Self {
        let name = r#"Zoë's "home"  $HOME `id` \ [家]*"#;
        project.script("bin/acme-login", include_str!("acme-login.sh"));
        project.write(&format!("{name}/.acme/auth.json"), TOKEN);
        fs::write(project.mailbox().join("token"), TOKEN).unwrap();
        Self { home: project.root.join(name), project }
    }

    fn types(&self, command: Command) -> Command {
        let mut command = self.project.equip(command);
        command.env("HOME", &self.home);
        command
    }

    fn probe(&self, args: &[&str]) -> Command {
        self.types(self.project.probe(args))
    }

    fn shell(&self, line: &str) -> Ran {
        self.types(self.project.command("sh")).args(["-c", line]).ran()
    }

    fn store(&self) -> PathBuf {
        self.home.join(".local/state/native-e2e/logins")
    }

    /// Cleans up as people do, and then pastes the command that was `printed`.
    #[track_caller]
    fn recovers_by(&self, printed: &str) {
        self.shell("acme-login check").fails().says("logged out");
        self.shell(r#"rm -rf target .tmp "$TMPDIR"/native-e2e-*"#).passes();
        self.shell(command("put back", printed)).passes();
        self.shell("acme-login check").passes();
    }
}

#[track_caller]
fn command<'a>(label: &str, printed: &'a str) -> &'a str {
    let found = printed.lines().find_map(|it| it.trim().strip_prefix(label)?.strip_prefix(':'));
    found.unwrap_or_else(|| panic!("no {label:?} in:\n{printed}"))
}

#[test]
fn a_renewal_fails_the_test_and_the_printed_command_logs_the_person_in() {
    let person = Person::new();
    for ending in ["pass", "twice", "panic", "abort", "time_out"] {
        let before = fs::read(person.home.join(".acme/auth.json")).unwrap();
        let ran = person.probe(&["--exact", &format!("logins::renews::acme_{ending}")]).ran();
        ran.fails().says("0 passed; 1 failed").says("was replaced in a test's home");
        assert_eq!(fs::read(person.home.join(".acme/auth.json")).unwrap(), before);
        let elsewhere = everything(&person.project.last_run()) + &everything(&ran.home());
        assert!(!elsewhere.contains(TOKEN));
        person.recovers_by(&ran.stdout);
        assert_eq!(person.home.join(".acme/auth.json").metadata().unwrap().mode() & 0o077, 0);
    }
    assert_eq!(person.store().metadata().unwrap().mode() & 0o077, 0);
    person.probe(&["replies::acme"]).ran().passes().omits("warning");
    assert_eq!(everything(&person.store()), "");
}

#[test]
fn no_attribute_excuses_a_renewal() {
    for test in ["logins::excused_as_known", "logins::excused_by_a_panic"] {
        let person = Person::new();
        person.recovers_by(&person.probe(&[test]).ran().fails().stdout);
    }
}

#[test]
fn a_dead_login_blocks_later_tests_and_runs_until_it_is_put_back() {
    let person = Person::new();
    let both = ["renews::acme_pass", "renews::acme_twice"];
    for runner in [person.project.probe(&both), nextest(&person.project, &both)] {
        let before = fs::read_to_string(person.project.mailbox().join("token")).unwrap();
        let ran = person.types(runner).ran();
        ran.fails().says("2 failed").says("is blocked, and was sent nothing").omits("logged out");
        let after = fs::read_to_string(person.project.mailbox().join("token")).unwrap();
        assert!(after.len() - before.len() <= 2);

        person.shell("rm -r target").passes();
        person.probe(&["outcomes::passes"]).ran().passes().says("put back:");
        let later = person.probe(&["replies::acme"]).ran();
        person.recovers_by(&later.fails().says("missing: a working login").stdout);
        person.probe(&["replies::acme"]).ran().passes();
    }
}

#[test]
fn a_person_who_has_logged_in_again_can_discard_the_kept_file() {
    let person = Person::new();
    let ran = person.probe(&["acme_pass"]).ran();
    person.shell(r#"echo again | tee "$PROBE_MAILBOX/token" > ~/.acme/auth.json"#).passes();
    person.shell(command("discard", &ran.fails().stdout)).passes();
    person.probe(&["replies::acme"]).ran().passes();
    person.shell("acme-login check").passes();
}

#[test]
fn a_renewal_outlasts_ctrl_c_and_a_killed_runner() {
    for (name, kept_home) in [("INT", false), ("KILL", false), ("INT", true), ("KILL", true)] {
        let person = Person::new();
        let mut probe = person.probe(&["logins::renews_and_stays"]);
        probe.envs(kept_home.then_some(("NATIVE_E2E_HOME", ".tmp/native-e2e")));
        let mut run = Background::start(&mut probe);
        run.up(&person.project);
        signal(name, &format!("-{}", run.pid()));
        let ran = run.finish();
        wait_for("its processes to end", || person.project.processes().is_empty());
        person.project.assert_nothing_is_left();
        person.recovers_by(&ran.stderr);
    }
}

#[test]
fn the_next_run_rescues_a_renewal_whose_supervisor_was_killed_too() {
    let person = Person::new();
    let mut run = Background::start(&mut person.probe(&["logins::renews_and_stays"]));
    let up = run.up(&person.project);
    // It would have to wait for its turn, and has no need to.
    person.probe(&["replies::acme"]).ran().fails().says("end the test or session that has it");

    let pids = [run.pid().to_string(), up["supervisor"].to_string(), up["pid"].to_string()];
    for name in ["STOP", "KILL"] {
        pids.iter().rev().for_each(|pid| signal(name, pid));
    }
    run.finish();
    wait_for("its processes to end", || person.project.processes().is_empty());
    person.shell("rm -r target").passes();
    let next = person.probe(&["outcomes::passes"]).ran();
    person.project.assert_nothing_is_left();
    person.recovers_by(&next.passes().stderr);
}

#[test]
fn a_session_says_how_to_put_its_renewal_back() {
    let person = Person::with(Project::new().with_acme(&desk_config(), ""));
    let verify = |args: &[&str]| person.types(person.project.program(&["verify"])).args(args).ran();
    let lent = person.project.root.join("lent");
    let provider = r#"DESK_PROVIDER=["sh","-c","acme-login renew; echo done"]"#;
    let start = ["start", "--provider", "acme", "--env", provider, "--home"];
    let started = verify(&[&start[..], &[lent.to_str().unwrap()]].concat());
    let started: Value = started.passes().stdout.parse().unwrap();
    let session = started["session"].as_str().unwrap();
    for call in ["'spawn_agent', { name: 'ada' }", "'send_prompt', { name: 'ada', prompt: 'hi' }"] {
        let script = format!("__TAURI_INTERNALS__.invoke({call})");
        verify(&["eval", "--value", &script, "--session", session]).passes();
    }
    let stopped = verify(&["stop", "--session", session]);
    assert_eq!(stopped.stdout.parse::<Value>().unwrap()["state"], "failed");
    assert!(!lent.join(".acme/auth.json").exists());
    person.recovers_by(&stopped.stderr);
}

#[test]
fn a_linked_folder_takes_a_renewal_by_itself_and_is_put_back_if_it_is_replaced() {
    let person = Person::new();
    person.project.reconfigure("~/.acme/auth.json", "~/.acme");
    fs::write(person.home.join(".acme/settings"), "").unwrap();
    person.probe(&["acme_pass"]).ran().passes();
    person.shell("acme-login check").passes();

    person.recovers_by(&person.probe(&["acme_new_folder"]).ran().fails().stdout);
    assert!(person.home.join(".acme/settings").exists());
    person.probe(&["acme_pass"]).ran().passes();
}

#[test]
fn nothing_is_lent_if_a_renewal_could_not_be_kept() {
    let person = Person::new();
    fs::write(person.home.join(".local"), "").unwrap();
    person.probe(&["acme_pass"]).ran().fails().says("could not make room for a renewed login");
    person.shell("acme-login check").passes();
    person.project.assert_nothing_is_left();
}

#[test]
fn claude_codes_login_is_refused_under_any_name_and_other_tests_run() {
    let project = acme("set = { CLAUDE_CONFIG_DIR = '{home}/set' }\n");
    let home = project.root.join("own home");
    let run_with = |login: &str| {
        project.reconfigure("~/.acme/auth.json", login);
        let mut probe = project.paid(&["asks_nothing", "outcomes::passes"]);
        let ran = probe.env("CLAUDE_CONFIG_DIR", home.join("moved")).ran();
        project.reconfigure(&format!("'{login}'"), "'~/.acme/auth.json'");
        ran
    };
    let refuses = |login: &str| {
        run_with(login).fails().says("1 passed; 1 failed").says("claude setup-token");
        project.assert_nothing_is_left();
    };
    // As on macOS, where there is no such file.
    run_with("~/.claude/.credentials.json").says("missing: CLAUDE_CODE_OAUTH_TOKEN");

    let file = project.write("own home/dotfiles/ai/.credentials.json", "");
    project.write("own home/.claude-work/.credentials.json", "");
    symlink("dotfiles/ai", home.join(".claude")).unwrap();
    symlink(&file, home.join("soft")).unwrap();
    fs::hard_link(&file, home.join("hard")).unwrap();
    let names = [".claude//./.credentials.json", ".Claude/.CREDENTIALS.json", "soft", "hard"];
    let folders = [".claude", ".claude/", "dotfiles", ".claude-work", "moved"];
    let moved =
        ["dotfiles/ai", ".claude-work", "moved", "set"].map(|it| format!("{it}/.credentials.json"));
    for name in names.into_iter().chain(folders).chain(moved.iter().map(|it| &**it)) {
        refuses(&format!("~/{name}"));
    }
    assert!(!home.join(".local").exists());

    for other in [".claude/settings.json", ".codex/.credentials.json"] {
        project.write(&format!("own home/{other}"), "");
        run_with(&format!("~/{other}")).passes();
    }
}

#[test]
fn a_lent_login_takes_the_place_of_a_seeded_one() {
    let person = Person::with(
        Project::new().with_acme("[home]\ncopy = 'home'", "preflight = ['sh', '{root}/check']"),
    );
    person.project.write("check", "acme-login check && test -f \"$HOME/.acme/settings\"");
    person.project.write("e2e/home/.acme/auth.json", "a stand-in");
    person.project.write("e2e/home/.acme/settings", "");
    person.probe(&["--exact", "paid::replies::acme"]).ran().passes().says("1 passed");
    assert_eq!(fs::read_to_string(person.home.join(".acme/auth.json")).unwrap(), TOKEN);
}
