//! `PATH` holds a stand-in package manager, and never the system's.

use super::{installed, read, sudo};
use crate::support::{Project, Ran, RunToEnd};

/// A machine without Xvfb, whose `apt-get install` does `install`.
fn machine(install: &str) -> Project {
    let project = Project::new();
    project.path_without(&["Xvfb"]);
    project.script("bin/sudo", "exec \"$@\"");
    let log = "echo \"$*\" >> \"$PROBE_MAILBOX/apt\"";
    project.script("bin/apt-get", &format!("{log}\n[ $1 = update ] || {{ {install}; }}"));
    project
}

fn setup(project: &Project) -> Ran {
    project.program(&["setup"]).env("PATH", project.root.join("bin")).ran()
}

#[test]
fn installs_only_what_is_missing_and_then_has_nothing_to_do() {
    let project = machine(&format!("{:?} -s {:?} bin", installed("ln"), installed("Xvfb")));
    let install = "install -y --no-install-recommends xvfb";
    setup(&project)
        .passes()
        .says(&format!("$ {0}apt-get update && {0}apt-get {install}\n", sudo()));
    setup(&project).passes().says("No package is missing");
    assert_eq!(read(project.mailbox().join("apt")), format!("update\n{install}\n"));
}

#[test]
fn fails_if_the_package_manager_does() {
    let project = machine("echo no such package >&2; exit 100");
    setup(&project).fails().says("no such package").says("failed (exit status: 100)");
}

#[test]
fn fails_if_a_program_is_still_missing_afterwards() {
    setup(&machine("true")).fails().says("still not found: Xvfb");
}
