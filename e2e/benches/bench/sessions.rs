//! What a command costs beyond starting the program and asking the driver.

use std::process::Command;

use native_e2e::prelude::*;

use crate::measure::{at_most, contender, medians};
use crate::suites::program;

#[native_e2e(timeout = "10m")]
async fn a_command_on_a_running_session(t: &Test, app: App) -> Result {
    let program = program()?;
    let desk = std::fs::read_link(format!("/proc/{}/exe", app.pid()))?;
    // The session gets a Desk of its own, laid out as Cargo leaves one.
    let built = t.home().path().join("target/debug");
    std::fs::create_dir(t.home().path().join("target"))?;
    t.command("cp").args(["-r".as_ref(), desk.parent().unwrap(), &built]).success().await?;
    let start =
        t.command(&program).args(["verify", "start", "--ready", "[data-testid=shell]", "--app"]);
    let started: Value = start.args([built.join("desk")]).json().await?;
    let session = started["session"].as_str().unwrap();

    // Not through the harness, whose own cost would be on both sides and flatter the ratio.
    let run = async |args: &[&str]| {
        let output = Command::new(&program).args(args).output()?;
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        Ok(())
    };
    let verify =
        async |args: &[&str]| run(&[&["verify"], args, &["--session", session]].concat()).await;
    let driver = app.raw().await?;
    let [version, round_trip, text, eval, wait, console] = medians(
        200,
        [
            contender("native-e2e --version", || run(&["--version"])),
            contender("the driver's round trip", || async {
                Ok(driver.execute("return document.title", Vec::new()).await.map(drop)?)
            }),
            contender("verify text", || verify(&["text", "--selector", "h1"])),
            contender("verify eval", || verify(&["eval", "--value", "document.title"])),
            contender("verify wait-for", || verify(&["wait-for", "--selector", "test_id=empty"])),
            contender("verify console", || verify(&["console"])),
        ],
    )
    .await?;
    verify(&["stop"]).await?;

    let floor = version + round_trip;
    let ratios = [
        ("text / (version + round trip)", text / floor),
        ("eval / (version + round trip)", eval / floor),
        ("wait-for / (version + round trip)", wait / floor),
        ("console / (version + round trip)", console / floor),
    ];
    at_most(3.0, &ratios);
    Ok(())
}
