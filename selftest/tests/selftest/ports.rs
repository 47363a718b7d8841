//! Whose listener a run talks to, and who can reach its own.

use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::process::Command;

use crate::background::Background;
use crate::support::{Project, RunToEnd};

impl Project {
    /// Its processes' TCP listeners and UDP sockets: each address as `/proc` spells it, and its port.
    pub fn listeners(&self) -> Vec<(String, u16)> {
        let open = self
            .process_dirs()
            .flat_map(|process| fs::read_dir(process.join("fd")).into_iter().flatten().flatten());
        let ours: Vec<_> = open.filter_map(|file| file.path().read_link().ok()).collect();
        let mut found = Vec::new();
        for table in ["tcp", "tcp6", "udp", "udp6"] {
            for line in fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default().lines()
            {
                let fields: Vec<_> = line.split_whitespace().collect();
                let listens = fields[3] == "0A" || table.starts_with("udp");
                if listens && ours.contains(&format!("socket:[{}]", fields[9]).into()) {
                    let (address, port) = fields[1].split_once(':').unwrap();
                    found.push((address.to_owned(), u16::from_str_radix(port, 16).unwrap()));
                }
            }
        }
        found
    }
}

/// A launch whose driver is this shell script.
fn launch_with_driver(project: &Project, script: &str) -> Command {
    let source = project.write("driver.sh", &format!("#!/bin/sh\n{script}\n"));
    // Made by another process, for the reason given at `copy_program`.
    project.command("install").arg(source).arg("driver").ran().passes();
    let mut probe = project.probe(&["apps::launches"]);
    probe.env("NATIVE_E2E_WEBDRIVER", "driver");
    probe
}

#[test]
fn a_driver_that_binds_late_and_in_a_child_is_waited_for() {
    let project = Project::with_desk();
    launch_with_driver(&project, "sleep 2; WebKitWebDriver \"$@\"; exit").ran().passes();
    project.assert_nothing_is_left();
}

#[test]
fn a_driver_that_exits_before_binding_is_reported_with_its_output() {
    let project = Project::with_desk();
    let ran = launch_with_driver(&project, "echo 'no licence for this' >&2; exit 3").ran();
    ran.fails()
        .says("launch failed: `driver` exited (exit status: 3)")
        .says("output: no licence for this");
}

#[test]
fn capabilities_that_the_driver_refuses_are_printed_with_its_answer() {
    let project = Project::with_desk();
    let driver = env!("CARGO_BIN_EXE_refuser");
    let ran = project.probe(&["apps::launches"]).env("NATIVE_E2E_WEBDRIVER", driver).ran();
    ran.fails().says("the driver refused the session").says("Failed to match capabilities");
    assert!(ran.note("asked for").contains(r#""pageLoadStrategy":"none""#));
}

#[test]
fn a_stranger_on_our_port_is_left_alone_and_never_spoken_to() {
    let project = Project::with_desk();
    let tell_port =
        "cd \"$PROBE_MAILBOX\"; printf %s \"${1#--port=}\" > new; mv new port; exec sleep 600";
    let mut run = Background::start(&mut launch_with_driver(&project, tell_port));
    let port = run.word(&project, "port");
    let stranger = TcpListener::bind(format!("127.0.0.1:{port}")).unwrap();

    run.finish()
        .fails()
        .says(&format!("port {port} was reserved for `driver`, but another process listens on it"));
    stranger.set_nonblocking(true).unwrap();
    assert_eq!(stranger.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_driver_that_is_not_there_names_its_variable() {
    let project = Project::with_desk();
    let ran = project.probe(&["apps::launches"]).env("NATIVE_E2E_WEBDRIVER", "tools/driver").ran();
    ran.fails()
        .says("NATIVE_E2E_WEBDRIVER names")
        .says("mon dépôt/tools/driver, which is not an executable file");
}

#[test]
fn the_display_wants_its_cookie_and_every_listener_is_on_loopback() {
    let project = Project::with_desk();
    let mut run = Background::start(&mut project.probe(&["stays_with_an_app"]));
    run.up(&project);

    let server = project.processes().into_iter().find(|line| line.contains("Xvfb")).unwrap();
    let number = server.split(' ').find_map(|word| word.strip_prefix(':')).unwrap();
    let mut display = UnixStream::connect(format!("/tmp/.X11-unix/X{number}")).unwrap();
    // A little-endian client of X 11.0 that offers no authorisation; a first byte of 0 refuses it.
    display.write_all(b"l\0\x0b\0\0\0\0\0\0\0\0\0").unwrap();
    let mut answer = Vec::new();
    display.read_to_end(&mut answer).unwrap();
    assert!(answer[0] == 0 && String::from_utf8_lossy(&answer).contains("Authorization required"));

    let addresses: Vec<_> = project.listeners().into_iter().map(|(address, _)| address).collect();
    // The inspector, WebKit's automation and the driver.
    assert_eq!(addresses, vec![format!("{:08X}", u32::from_ne_bytes([127, 0, 0, 1])); 3]);
    run.let_go(&project).passes();
}
