//! Tests that leave things running, or stay up so that a self-test can look at them.

use std::process::{Command, Stdio};

use native_e2e::prelude::*;

use crate::mailbox;

pub fn wait_for(name: &str) {
    while !mailbox().join(name).exists() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}

/// Says where its home is, in one step, and stays until it is told to go.
pub fn stay(t: &Test) -> Result {
    let (supervisor, pid) = (std::os::unix::process::parent_id(), std::process::id());
    let word = json!({ "home": t.home().path(), "supervisor": supervisor, "pid": pid });
    std::fs::write(mailbox().join("up.new"), word.to_string())?;
    std::fs::rename(mailbox().join("up.new"), mailbox().join("up"))?;
    wait_for("go");
    Ok(())
}

/// The hardest kind to find: in a session of its own, with no environment and no parent, deaf to
/// TERM, and always starting new children.
fn start_daemon() -> Result {
    let script = r#"trap '' TERM HUP INT; : > daemon; while :; do /bin/sleep 0.2; done"#;
    let mut daemon = Command::new("setsid");
    daemon.args(["--fork", "env", "-i", "/bin/sh", "-c", script]).current_dir(mailbox());
    daemon.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
    wait_for("daemon");
    Ok(())
}

#[native_e2e(timeout = "3s", each(ending = ["pass", "panic", "time-out"]))]
fn leaks(t: &Test) -> Result {
    start_daemon()?;
    match t.case("ending") {
        "panic" => panic!("with the daemon running"),
        "time-out" => wait_for("never"),
        _ => {}
    }
    Ok(())
}

#[native_e2e]
fn stays_with_an_app(t: &Test, _app: App) -> Result {
    start_daemon()?;
    stay(t)
}

#[native_e2e]
fn stays_alone(t: &Test) -> Result {
    t.home().file("state.txt").write("mine")?;
    stay(t)
}

/// The child of this process that has this name.
fn child(name: &str) -> Result<String> {
    for thread in std::fs::read_dir("/proc/self/task")? {
        for child in std::fs::read_to_string(thread?.path().join("children"))?.split_whitespace() {
            if std::fs::read_to_string(format!("/proc/{child}/comm"))?.trim() == name {
                return Ok(child.into());
            }
        }
    }
    panic!("this test has no {name}");
}

fn signal(name: &str, pid: &str) -> Result {
    assert!(Command::new("sh").args(["-c", "kill -s $0 $1", name, pid]).status()?.success());
    Ok(())
}

/// Sends the signal in the mailbox to the program that is named there.
#[native_e2e]
async fn signals_a_service(t: &Test, app: App) -> Result {
    let number = t.command("printenv").args(["DISPLAY"]).success().await?.stdout;
    std::fs::write(mailbox().join("display"), number.trim())?;
    let order = std::fs::read_to_string(mailbox().join("order"))?;
    let (name, program) = order.split_once(' ').unwrap();
    signal(name, &child(program)?)?;
    loop {
        app.focus().await?;
        app.css("#name").click().await?;
    }
}

#[native_e2e(timeout = "3s", each(who = ["supervisor", "itself"]))]
fn stops(t: &Test) -> Result {
    let pid = match t.case("who") {
        "supervisor" => std::os::unix::process::parent_id(),
        _ => std::process::id(),
    };
    signal("STOP", &pid.to_string())?;
    wait_for("never");
    Ok(())
}

#[native_e2e]
async fn signals_end_a_program(t: &Test) -> Result {
    for name in ["HUP", "INT", "TERM"] {
        let ended = t.command("sh").args(["-c", "kill -$0 $$; echo alive", name]).output().await?;
        assert_eq!(ended.stdout, "", "after {name}");
    }
    Ok(())
}

#[native_e2e]
async fn echoes_arguments(t: &Test) -> Result {
    let lists: Vec<Vec<String>> =
        serde_json::from_slice(&std::fs::read(mailbox().join("arguments.json"))?)?;
    for list in lists {
        let echoed =
            t.command("sh").args([mailbox().join("echo.sh")]).args(&list).success().await?.stdout;
        assert_eq!(echoed.split_terminator('\0').collect::<Vec<_>>(), list);
    }
    Ok(())
}

#[native_e2e(each(a = ["a", "b", "c", "d", "e"], b = ["1", "2", "3", "4", "5"], c = ["v", "w", "x", "y", "z"]))]
async fn soak(t: &Test, app: App) -> Result {
    let name = ["a", "b", "c"].map(|key| t.case(key)).concat();
    app.css("#name").fill(&name).await?;
    app.role("button", "Spawn").click().await?;
    app.test_id("agent-card").expect_text(&name).await
}
