//! Watch mode, with an Xvfb of our own as the person's desktop.

use std::collections::BTreeSet;
use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Project, RunToEnd};
use crate::tools::{Live, around_the_probe, wait_for};

struct Desktop {
    name: String,
    _server: Live,
    /// Keeps the display's number from everyone else who takes theirs from a port.
    _port: TcpListener,
    folder: TempDir,
}

impl Desktop {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let authority = folder.path().join("authority");
        fs::write(&authority, b"\xff\xff\0\0\0\0\0\x12MIT-MAGIC-COOKIE-1\0\x10the person's own")
            .unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap();
        let number = (port.local_addr().unwrap().port() - 6000).to_string();
        let name = format!(":{number}");
        let mut command = Command::new("Xvfb");
        command.args([&name, "-displayfd", "1", "-nolisten", "tcp", "-noreset"]);
        command.args(["-screen", "0", "1920x1080x24", "-auth"]).arg(authority);
        command.arg("-fbdir").arg(folder.path());
        let mut server = Live::start(command);
        server.line_with(&number);
        Self { name, _server: server, _port: port, folder }
    }

    fn watch(&self, mut command: Command) -> Command {
        command.env("DISPLAY", &self.name).env("XAUTHORITY", self.folder.path().join("authority"));
        command.env("NATIVE_E2E_WATCH", "1").env("NATIVE_E2E_STEP_DELAY_MS", "0");
        command
    }

    /// An empty desktop has one colour, and a page with text has hundreds.
    fn shows_a_page(&self) -> bool {
        let dump = fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let pixels = &dump[dump.len() - 1920 * 1080 * 4..];
        pixels.chunks(4).step_by(7).collect::<BTreeSet<_>>().len() > 50
    }
}

fn in_a_terminal(project: &Project, args: &str) -> Command {
    let mut script = around_the_probe(project, "script");
    script.env("SHELL", "/bin/sh").env("NO_COLOR", "1");
    script.args(["-qefc", &format!("exec \"$PROBE\" {args}"), "/dev/null"]);
    script
}

#[test]
fn each_app_is_shown_in_turn_and_stays_open_until_enter() {
    let (project, desktop) = (Project::with_desk(), Desktop::start());
    assert!(!desktop.shows_a_page());
    let mut run =
        Live::start(desktop.watch(in_a_terminal(&project, "runners::watched --test-threads=2")));
    for side in ["left", "right"] {
        run.line_with(&format!("watching runners::watched::{side}"));
        run.line_with("step: name the agent");
        run.line_with("step: spawn it");
        if side == "right" {
            run.line_with("only the left one passes");
        }
        run.line_with("press Enter");
        wait_for("the app to be on the desktop", || desktop.shows_a_page());

        let seen: Value =
            fs::read_to_string(project.mailbox().join(side)).unwrap().parse().unwrap();
        assert!(Path::new(&format!("/proc/{}/exe", seen["pid"])).exists());
        assert_eq!(project.mailbox().join("right").exists(), side == "right");
        let environment = seen["app"].to_string();
        assert!(environment.contains("\"DISPLAY=:"), "{environment}");
        assert!(!environment.contains(&format!("\"DISPLAY={}\"", desktop.name)), "{environment}");
        assert!(!environment.contains(desktop.folder.path().to_str().unwrap()), "{environment}");
        assert_eq!(seen["body"], Value::Null);
        run.press_enter();
    }
    run.finish().fails().says("1 passed; 1 failed");
    assert_eq!(project.processes(), [""; 0]);
    wait_for("the window to go", || !desktop.shows_a_page());
}

#[test]
fn nothing_waits_for_enter_without_a_terminal_or_when_told_not_to() {
    let (project, desktop) = (Project::with_desk(), Desktop::start());
    let mut told = in_a_terminal(&project, "apps::launches");
    told.env("NATIVE_E2E_KEEP_OPEN", "0");
    for command in [project.probe(&["apps::launches"]), told] {
        Live::start(desktop.watch(command)).finish().passes().says("1 passed").omits("Enter");
        project.assert_nothing_is_left();
    }
}

#[test]
fn each_step_pauses_off_the_clock() {
    let (project, desktop) = (Project::new(), Desktop::start());
    let mut command = desktop.watch(project.probe(&["runners::paced"]));
    // Together they are longer than the test's time-out.
    let ran = command.env("NATIVE_E2E_STEP_DELAY_MS", "1100").ran();
    let paused =
        ran.passes().says("step: one\n step: two").stdout.split("paused for ").nth(1).unwrap();
    assert!(paused.split(' ').next().unwrap().parse::<u32>().unwrap() >= 2200);
}

#[test]
fn without_a_desktop_it_says_so_and_starts_nothing() {
    let project = Project::new();
    let ran = project.probe(&["apps::launches"]).env("NATIVE_E2E_WATCH", "1").ran();
    ran.fails().says("NATIVE_E2E_WATCH shows the test in a window, but DISPLAY is not set");
    project.assert_nothing_is_left();
}

#[test]
fn a_desktop_that_refuses_us_is_named_as_the_cause() {
    let (project, desktop) = (Project::with_desk(), Desktop::start());
    let mut command = desktop.watch(project.probe(&["apps::launches"]));
    command
        .env("XAUTHORITY", project.root.join("none"))
        .ran()
        .fails()
        .says("cannot open host display");
}
