//! The test's programs, fake programs and ports.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::net::TcpListener;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use native_e2e::ErrorKind::{Misuse, ProgramExited, Timeout};
use native_e2e::prelude::*;

use crate::support::assert_fails;

const AWKWARD: [&str; 6] = ["", "two words", "'\"\\", "$(touch made)`touch made`", "a\nb", "-n"];

#[native_e2e]
async fn the_app_and_the_commands_share_a_home_a_bus_and_fakes(t: &Test) -> Result {
    // Our own services are never the fake ones.
    let daemon = t.fake_bin("dbus-daemon").exit(1).install()?;
    let app = t.launch().await?;
    assert_eq!(daemon.calls()?, []);

    t.step("a fake reaches an app that already runs");
    let git = t.fake_bin("git").stdout("main\n").exit(3).install()?;
    let answer: (i32, String) = app.invoke("run_git", json!({ "args": AWKWARD })).await?;
    assert_eq!(answer, (3, "main\n".into()));
    assert_eq!(git.calls()?[0].args, AWKWARD);

    t.step("one home");
    let status: Value = t.cli(["status"]).json().await?;
    assert_eq!(status["pid"], app.pid());
    let home = t.command("printenv").args(["HOME"]).success().await?.stdout;
    assert_eq!(home.trim_end(), t.home().path().as_os_str());

    t.step("one bus, and a private one");
    let environment = std::fs::read_to_string(format!("/proc/{}/environ", app.pid()))?;
    let bus = t.command("printenv").args(["DBUS_SESSION_BUS_ADDRESS"]).success().await?.stdout;
    assert!(environment.contains(&format!("DBUS_SESSION_BUS_ADDRESS={}\0", bus.trim_end())));
    assert!(bus.contains(&std::env::var("XDG_RUNTIME_DIR")?));
    let monitor = t.command("dbus-monitor").args(["--session"]).spawn().await?;
    monitor.wait_output("NameLost").await?;
    let signal = ["--session", "--type=signal", "/desk", "dev.desk.Test.Hello"];
    t.command("dbus-send").args(signal).success().await?;
    monitor.wait_output("member=Hello").await
}

#[native_e2e]
async fn a_fake_records_each_call_exactly_and_answers_as_told(t: &Test) -> Result {
    let name = "my tool; $(touch made)";
    let text = AWKWARD.concat();
    let tool = t.fake_bin(name).when(["say"]).stdout(&*text).stderr("careful").install()?;
    t.fake_bin(name).when(["say", "no"]).exit(255).install()?;
    t.fake_bin(name).when(["read"]).read_stdin().install()?;

    let mut args: Vec<OsString> = ["say"].iter().chain(&AWKWARD).map(Into::into).collect();
    args.push(OsString::from_vec(vec![0xff, 0xfe]));
    // Its input stays open, and it does not wait for that.
    let said = t.command(name).args(&args).cwd("Music").spawn().await?;
    said.wait_output("careful").await?;
    assert_eq!(said.wait().await?.stdout, text);
    assert_eq!(t.command(name).args(["say", "no"]).output().await?.status.code(), Some(255));
    t.command(tool.path()).args(["read"]).stdin(*b"\0\xff\n").success().await?;
    let unknown = std::process::Command::new(name).arg("--list").output()?;
    assert_eq!(unknown.status.code(), Some(127));
    assert!(String::from_utf8(unknown.stderr)?.contains(r#"no `when` fits ["--list"]"#));

    let calls = tool.calls()?;
    assert_eq!((&calls[0].args, &*calls[0].cwd), (&args, t.home().dir("Music").path()));
    assert_eq!((&*calls[2].stdin, calls.len()), (&b"\0\xff\n"[..], 4));
    assert!(t.home().dir("Music").list()?.is_empty());

    t.step("calls at the same time");
    let many = t.fake_bin("many").install()?;
    let script = r#"for i in 1 2 3 4 5 6 7 8; do many $i "$0" & done; wait"#;
    t.command("sh").args(["-c", script, &"x".repeat(20_000)]).success().await?;
    assert_eq!(many.calls()?.iter().map(|call| &call.args[0]).collect::<BTreeSet<_>>().len(), 8);

    t.fake_bin("marked").stdout("\u{feff}[1]\r\n").install()?;
    assert_eq!(t.command("marked").json::<[u8; 1]>().await?, [1]);
    for name in ["", "..", "../up", "a/b", "a/"] {
        let refused = t.fake_bin(name).install();
        assert_fails(refused, |cause| matches!(cause, Misuse { .. }), &["commands.rs"]);
    }
    Ok(())
}

#[native_e2e]
async fn a_spawned_program_can_be_talked_to_and_ended(t: &Test) -> Result {
    let shell = |script: &str| t.command("sh").args(["-c", script]).spawn();
    let echo = shell(r#"while printf '> ' >&2; read -r line; do echo "got $line"; done; exit 4"#);
    let echo = echo.await?;
    for word in ["één", "twee"] {
        echo.wait_output("> ").await?;
        echo.write(format!("{word}\n")).await?;
        assert_eq!(echo.wait_line("got").await?, format!("got {word}"));
    }
    let again = echo.wait_output("got").timeout(Duration::from_millis(50)).await;
    assert_fails(again, |cause| matches!(cause, Timeout { .. }), &["commands.rs", "got twee"]);
    let output = echo.wait().await?;
    assert_eq!((output.status.code(), &*output.stderr), (Some(4), "> > > "));
    assert_eq!((echo.stdout(), echo.stderr()), (output.stdout, output.stderr));
    let exited = |cause: &_| matches!(cause, ProgramExited { .. });
    assert_fails(echo.wait_output("never").timeout(Duration::MAX).await, exited, &["status: 4"]);
    assert_fails(echo.write("late").await, exited, &["status: 4"]);

    t.step("a line is returned only once it is whole");
    let cat = t.command("cat").spawn().await?;
    cat.write("port 12").await?;
    assert!(cat.wait_line("port").timeout(Duration::from_millis(50)).await.is_err());
    cat.write("34\r\n").await?;
    assert_eq!(cat.wait_line("port").await?, "port 1234");
    cat.write("done twice\ndone").await?;
    cat.wait_output(pattern("twice$")).await?;
    for line in [exactly("done"), pattern("^done$")] {
        assert!(cat.wait_output(line).timeout(Duration::from_millis(50)).await.is_err());
    }
    cat.write("\r\nin 5 ms\nIn 12 ms\n").await?;
    cat.wait_output(exactly("done")).await?;
    assert_eq!(cat.wait_line(pattern(r"^in \d\d").any_case()).await?, "In 12 ms");
    cat.write("Name: ").await?;
    cat.wait_output(pattern("^Name:.*")).await?;
    let bad = cat.wait_output(pattern("(")).timeout(Duration::MAX).await;
    assert_fails(bad, |cause| matches!(cause, Misuse { .. }), &["regular expression"]);
    assert_eq!(
        t.command("sleep").args(["600"]).spawn().await?.terminate().await?.status.signal(),
        Some(15)
    );

    t.step("kill takes the children too");
    let parent = shell("sleep 600 & echo $$ $!; wait").await?;
    let pids = parent.wait_line(" ").await?;
    let child = pids.strip_prefix(&format!("{} ", parent.pid())).unwrap();
    assert_eq!(parent.kill().await?.status.signal(), Some(9));
    t.eventually(async || Ok(std::fs::exists(format!("/proc/{child}"))?), |alive| !alive).await?;

    t.step("more input than a pipe holds, and more output than is kept");
    let input = "é".repeat(300_000);
    assert!(t.command("cat").stdin(&*input).success().await?.stdout == input);
    let flood = t.command("yes").output().await;
    assert_fails(flood, |cause| matches!(cause, Misuse { .. }), &["more than 64 MiB"]);
    Ok(())
}

#[native_e2e]
fn a_free_port_is_free_never_excluded_and_given_once(t: &Test) -> Result {
    let ports: BTreeSet<u16> = (0..20).map(|_| t.free_port(0..30_000)).collect::<Result<_>>()?;
    assert!(ports.len() == 20 && ports.iter().all(|port| *port >= 30_000));

    let refuses = |port: u16| {
        let only_that = t.free_port((0..=u16::MAX).filter(|other| *other != port));
        assert_fails(only_that, |cause| matches!(cause, Misuse { .. }), &["in use or excluded"]);
    };
    let port = t.free_port([])?;
    refuses(port);
    TcpListener::bind(("127.0.0.1", port))?;

    // Below the ports above, and one that no call was given.
    let in_use = (20_000..30_000).find_map(|port| TcpListener::bind(("127.0.0.1", port)).ok());
    refuses(in_use.as_ref().unwrap().local_addr()?.port());
    Ok(())
}
