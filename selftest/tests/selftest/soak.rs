//! The long runs. `./dev full` runs them.

use std::collections::BTreeSet;
use std::time::Instant;

use crate::background::Background;
use crate::support::{Project, desk_config};

fn display_sockets() -> BTreeSet<std::ffi::OsString> {
    std::fs::read_dir("/tmp/.X11-unix")
        .into_iter()
        .flatten()
        .map(|socket| socket.unwrap().file_name())
        .collect()
}

#[test]
#[ignore = "takes minutes, and wants the machine to itself"]
fn four_runs_at_once_launch_500_apps_and_leave_nothing() {
    let projects = [(); 4].map(|()| Project::with_desk());
    projects[0].run(&["apps::launches"]).passes();
    let (sockets, started) = (display_sockets(), Instant::now());
    let runs = projects.each_ref().map(|project| {
        // The runs share a target directory, and with it the places for apps.
        project.configure(&format!("{}[run]\nmax-apps = 8", desk_config()));
        Background::start(&mut project.probe(&["ownership::soak", "--test-threads", "2"]))
    });
    for (mut run, project) in runs.into_iter().zip(&projects) {
        run.finish().passes().says("125 passed; 0 failed");
        project.assert_nothing_is_left();
    }
    assert_eq!(display_sockets().difference(&sockets).count(), 0);
    println!("500 launches in {:.0?}", started.elapsed());
}
