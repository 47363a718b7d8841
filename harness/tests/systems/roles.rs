//! The programs that the tests start.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

pub const FLAG: &str = "--role";

/// The arguments that make this binary the supervisor of the program that follows them.
pub const SUPERVISOR: [&str; 2] = ["--native-e2e-supervisor", r#"{"is_worker":false}"#];

pub fn program() -> PathBuf {
    std::env::current_exe().unwrap()
}

/// `t.command` makes its program a group's leader, and one of those cannot begin the session that
/// a supervisor needs. The runner starts its own inside its group.
#[cfg(unix)]
pub fn lead_no_group_as_a_supervisor() {
    use rustix::process::{getpgid, getpgrp, getpid, getppid, setpgid};
    if std::env::args().nth(1).is_some_and(|it| it == SUPERVISOR[0]) && getpgrp() == getpid() {
        setpgid(None, Some(getpgid(getppid()).unwrap())).unwrap();
    }
}

pub fn play_if_asked() -> Option<ExitCode> {
    let words: Vec<_> = std::env::args().collect();
    let [_, flag, role, args @ ..] = &words[..] else { return None };
    match (flag == FLAG).then_some(role.as_str())? {
        "echo" => println!("{}", serde_json::json!(args)),
        "exit" => std::process::exit(args[0].parse().unwrap()),
        "greet" => {
            println!("who?");
            println!("hello {}", std::io::stdin().lines().next().unwrap().unwrap());
            std::process::exit(3);
        }
        "orphan" => start("hold", args[0].as_ref()).spawn().map(drop).unwrap(),
        "hold" => {
            let lock = File::create(Path::new(&args[0]).join("lock")).unwrap();
            lock.lock().unwrap();
            fs::write(Path::new(&args[0]).join("held"), "").unwrap();
            // It ends by itself, so that a failure of these tests leaves nothing for long.
            std::thread::sleep(Duration::from_secs(300));
        }
        "abandon" => {
            leave_an_orphan(args[0].as_ref());
            println!("done");
            std::thread::sleep(Duration::from_secs(300));
        }
        other => panic!("no role {other}"),
    }
    Some(ExitCode::SUCCESS)
}

fn start(role: &str, folder: &Path) -> Command {
    let mut command = Command::new(program());
    command.args([FLAG, role]).arg(folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// Leaves a process whose parent has gone. It holds a lock in `folder` for as long as it lives.
pub fn leave_an_orphan(folder: &Path) {
    assert!(start("orphan", folder).status().unwrap().success());
    while !folder.join("held").exists() {
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn orphan_lives(folder: &Path) -> bool {
    File::open(folder.join("lock")).unwrap().try_lock().is_err()
}
