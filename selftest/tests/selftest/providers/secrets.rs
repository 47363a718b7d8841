//! A provider's variables and login reach its own tests, and nothing that is written or printed.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{KEY, acme, assert_no_key_in, cell, everything};
use crate::background::{Background, signal};
use crate::nextest::nextest;
use crate::support::{Project, RunToEnd, desk_config};
use crate::tools::wait_for;

fn assert_the_login_is_whole(project: &Project) {
    let source = project.root.join("own home/.acme/auth.json");
    assert_eq!(fs::read_to_string(source).unwrap(), "CANARY-login");
}

#[test]
fn an_exported_key_reaches_no_other_test_and_no_build() {
    let build = "[build]\ncommand = ['sh', '-c', 'echo key=$ACME_KEY.; exit 1']\nartifact = 'app'";
    let more = "pass-if-set = ['LC_ACME']\nset = { ACME_MODE = 'on' }\n";
    let project = Project::new().with_acme(build, more);
    project.reconfigure(r#""PROBE_MAILBOX""#, "'PROBE_MAILBOX', 'ACME_KEY'");

    for opt_in in ["0", "1"] {
        let mut command = project.paid(&["paid::outsider", "replies::acme", "--show-output"]);
        let ran = command.env("NATIVE_E2E_REAL_ACME", opt_in).env("LC_ACME", "also its own").ran();
        ran.passes().says("the outsider sees [None, None, None] and false");
        assert_eq!(project.calls().len().to_string(), opt_in);
    }
    project.paid(&["paid::shows"]).ran().fails().says("key=.");
    assert_eq!(cell(&project.last_run(), "shows")["status"], "blocked");
}

#[test]
fn a_key_is_in_no_output_and_no_evidence() {
    let project = Project::new().with_acme("[app]\nlogs = ['app.log']", "");
    let json = ["-Zunstable-options", "--format=json"];
    for args in [&[][..], &["--no-capture"], &json] {
        let ran = project.paid(&["paid::spills"]).args(args).ran();
        ran.fails().says("printed [redacted]").says("also").says("step: use [redacted]");
        assert_no_key_in(&ran.says("...[redacted]…").text());
        let kept = everything(&project.last_run());
        assert_no_key_in(&kept);
        for way in ["attached", "logged", "split", "My key is", "sh"] {
            assert!(kept.contains(&format!("{way} [redacted]")), "{way}");
        }
        assert!(!kept.contains(&format!("split {}", &KEY[..4])));
    }
    let ran = project.equip(nextest(&project, &["--profile=ci", "paid::spills"])).ran();
    let junit = everything(&project.root.join("e2e/target/nextest/ci"));
    assert!(junit.contains("printed [redacted]"));
    assert_no_key_in(&(junit + &ran.fails().text()));
}

#[test]
fn a_login_is_taken_out_of_a_kept_home() {
    let project = acme("");
    project.paid(&["replies::acme"]).ran().passes();
    project.assert_nothing_is_left();

    let home = project.paid(&["acme_error"]).ran().fails().home();
    assert!(home.join(".acme/chats").is_dir() && !home.join(".acme/auth.json").is_symlink());
    assert_the_login_is_whole(&project);
}

#[test]
fn a_kill_leaves_the_turn_uncertain_and_no_login() {
    for supervisor_too in [false, true] {
        let project = acme("");
        let mut command = project.paid(&["paid::stays"]);
        command.env("NATIVE_E2E_HOME", project.temp().join("native-e2e-homes"));
        let mut run = Background::start(&mut command);
        let up = run.up(&project);
        let home = PathBuf::from(up["home"].as_str().unwrap());
        let login = home.join(".acme/auth.json");
        assert_eq!(login.read_link().unwrap(), project.root.join("own home/.acme/auth.json"));
        fs::write(home.join(".acme/mine"), "a person's").unwrap();

        let below = up["pids"].as_array().unwrap().iter().filter(|_| supervisor_too);
        let pids: Vec<_> = below.map(Value::to_string).chain([run.pid().to_string()]).collect();
        // Stopped first, so that none of them gets to clean up after another.
        for name in ["STOP", "KILL"] {
            pids.iter().rev().for_each(|pid| signal(name, pid));
        }
        run.finish();
        wait_for("its processes to end", || project.processes().is_empty());
        let killed = project.last_run();
        assert_eq!(login.is_symlink(), supervisor_too);
        project.run(&["paid::outsider"]).passes();
        assert!(!login.is_symlink() && home.join(".acme/mine").is_file());
        assert_the_login_is_whole(&project);

        assert_eq!(cell(&killed, "stays")["status"], "uncertain");
        let mut accept = project.program(&["report", "--accept"]);
        accept.arg(&killed).env("NATIVE_E2E_ALLOW_PARTIAL", "1").ran().fails().says("uncertain");
        assert!(fs::read_to_string(killed.join("index.html")).unwrap().contains("Repeat after me"));
    }
}

fn has_a_masked_row(png: &Path) -> bool {
    let png = std::io::BufReader::new(fs::File::open(png).unwrap());
    let mut reader = png::Decoder::new(png).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    pixels.chunks_exact(4 * 16).any(|run| run == [255, 0, 255, 255].repeat(16))
}

#[test]
fn no_canary_gets_into_the_public_copy() {
    let project = Project::with_desk().with_acme(&desk_config(), "");
    let ran = project.paid(&["paid::shows", "paid::replies::acme"]).ran();
    assert_no_key_in(&ran.fails().says("console: [redacted]").text());
    // The runs of other self-tests push old ones out of the shared target directory.
    let (shared, run) =
        (Path::new(ran.note("report")).ancestors().nth(2), &project.root.join("run"));
    project.command("cp").arg("-r").args(shared).arg(run).ran().passes();
    let private = everything(run);
    assert_no_key_in(&private);
    assert!(private.contains("<h2>[redacted]</h2>"));
    assert!(has_a_masked_row(&project.mailbox().join("plain.png")));

    let publish = || project.program(&["report", "--public", "public"]).arg(run).ran();
    publish().passes().says("1 of the screenshots were left out");
    publish().fails().says("public is not empty");
    let copy = project.root.join("public");
    let public = everything(&copy);
    assert_no_key_in(&public);
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    let planted = "prompt reply session name attached plain masked changed message".split(' ');
    let paths = [project.temp().display().to_string(), format!("\"{}\"", host.trim())];
    for canary in planted.map(|what| format!("CANARY-{what}")).chain(paths) {
        assert!(private.contains(&canary), "{canary} was not planted");
        assert!(!public.contains(&canary), "{canary} got out");
    }
    assert!(!public.contains("CANARY") && !public.contains("/tmp"));
    assert!(!public.contains(cell(run, "shows")["turns"][0]["marker"].as_str().unwrap()));

    let picture = |folder: fs::DirEntry| fs::read(folder.path().join("1-screenshot.png")).ok();
    let pictures: Vec<_> = fs::read_dir(&copy).unwrap().flatten().filter_map(picture).collect();
    assert!(pictures == [fs::read(project.mailbox().join("masked.png")).unwrap()]);
    assert_eq!(public.matches("<img ").count(), 1);
    let cell = cell(&copy, "replies::acme");
    let turn = &cell["turns"][0];
    assert_eq!([&cell["status"], &turn["model"]], ["passed_for_real", "acme-small-1"]);
    assert_eq!(turn["cwd"]["path"], "{home}/project");
    assert!(turn["session"].as_str().unwrap().starts_with("sha256:"));
}

#[test]
fn a_session_borrows_a_login_and_answers_without_the_key() {
    let project = Project::new().with_acme(&desk_config(), "");
    let verify = |args: &[&str]| {
        let mut command = project.equip(project.program(&["verify"]));
        command.args(args);
        command
    };
    let home = project.root.join("lent");
    let start = ["start", "--provider", "acme", "--idle", "2m", "--home", home.to_str().unwrap()];
    verify(&start).env_remove("NATIVE_E2E_REAL_ACME").ran().fails().says("needs NATIVE_E2E_REAL");
    verify(&["start", "--provider", "acne"]).ran().fails().says("did you mean `acme`?");

    let provider = r#"DESK_PROVIDER=["sh","-c","echo $ACME_KEY; wc -c <$HOME/.acme/auth.json"]"#;
    let started = verify(&start).args(["--env", provider]).ran();
    let started: Value = started.passes().stdout.parse().unwrap();
    let ask = |args: &[&str]| {
        let ran = verify(args).args(["--session", started["session"].as_str().unwrap()]).ran();
        assert_no_key_in(&ran.text());
        ran
    };
    let call = |command, args| format!("__TAURI_INTERNALS__.invoke('{command}', {args})");
    ask(&["eval", "--value", &call("spawn_agent", "{ name: 'ada' }")]).passes();
    let sent = ask(&["eval", "--value", &call("send_prompt", "{ name: 'ada', prompt: 'hi' }")]);
    sent.passes().says(r"[redacted]\n12");
    ask(&["snapshot"]).passes();
    ask(&["stop"]).passes();

    wait_for("the session to end", || project.processes().is_empty());
    assert!(home.join(".acme").is_dir() && !home.join(".acme/auth.json").is_symlink());
    let logs = everything(Path::new(started["logs"].as_str().unwrap()));
    assert!(logs.contains("[redacted]"));
    assert_no_key_in(&logs);
    assert_the_login_is_whole(&project);
}
