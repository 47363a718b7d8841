//! The two drivers of the engine `tauri-driver`, from the outside.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::process::Command;

use crate::background::Background;
use crate::support::{Project, RunToEnd, desk_config};

pub fn project() -> Project {
    let project = Project::with_desk();
    project.configure(&desk_config().replace("[app]\n", "[app]\nengine = 'tauri-driver'\n"));
    project
}

/// A launch whose native driver is this shell script.
fn launch_with_driver(project: &Project, script: &str) -> Command {
    let mut probe = project.probe(&["apps::launches"]);
    probe.env("NATIVE_E2E_WEBDRIVER", project.script("driver", script));
    probe
}

#[test]
fn a_native_driver_that_listens_late_is_waited_for_and_nothing_is_left() {
    let project = project();
    launch_with_driver(&project, "sleep 1; WebKitWebDriver \"$@\"; exit").ran().passes();
    project.assert_nothing_is_left();
}

#[test]
fn a_native_driver_that_exits_is_reported_with_its_output() {
    let project = project();
    let ran = launch_with_driver(&project, "echo 'no licence for this' >&2; exit 3").ran();
    ran.fails().says("the driver behind tauri-driver").says("output: no licence for this");
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn a_stranger_on_either_port_is_left_alone_and_never_spoken_to() {
    let tell = |port| {
        format!("cd \"$PROBE_MAILBOX\"; printf %s {port} > new; mv new port; exec sleep 600")
    };
    for is_native in [true, false] {
        let project = project();
        let mut launch = launch_with_driver(&project, &tell("${1#--port=}"));
        if !is_native {
            let front = project.script("bin/tauri-driver", &tell("$2"));
            let path = std::env::var("PATH").unwrap();
            launch.env("PATH", format!("{}:{path}", front.parent().unwrap().display()));
        }
        let mut run = Background::start(&mut launch);
        let port = run.word(&project, "port");
        let stranger = TcpListener::bind(format!("127.0.0.1:{port}")).unwrap();

        run.finish().fails().says(&format!("port {port} was reserved for `tauri-driver`, but"));
        stranger.set_nonblocking(true).unwrap();
        assert_eq!(stranger.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }
}

#[test]
fn setup_installs_it_only_for_its_engine_and_the_doctor_starts_both_drivers() {
    let project = project();
    let real = Command::new("sh").args(["-c", "command -v tauri-driver"]).ran().stdout;
    let tools = ["WebKitWebDriver", "Xvfb", "openbox", "dbus-daemon", "sh", "echo", "ln"];
    let path = project.path_with(tools);
    project
        .script("bin/cargo", &format!("echo \"cargo was told: $*\"; ln -s {:?} bin", real.trim()));
    let app = project.script("app", "exit 3");
    let run =
        |args: &[&str]| project.program(args).env("PATH", &path).env("NATIVE_E2E_APP", &app).ran();
    let install = "install --locked tauri-driver@2.1.0";

    project.configure("");
    run(&["setup"]).passes().says("No package is missing");
    project.configure("[app]\nengine = 'tauri-driver'");
    project.probe(&["apps::launches"]).env("PATH", &path).ran().fails().says(install);
    run(&["doctor"]).fails().says("FAILED driver not found: tauri-driver").says(install);
    run(&["setup"]).passes().says(&format!("cargo was told: {install}")).omits("apt-get");
    run(&["doctor"])
        .fails()
        .says("WebKitWebDriver behind tauri-driver")
        .says("FAILED launch the app exited (exit status: 3)");
    assert_eq!(project.processes(), [""; 0]);
}
