//! Tests of the provider `acme`, whose program is a script that the self-test puts on `PATH`.

use std::fs;
use std::io::Write;
use std::time::Duration;

use native_e2e::prelude::*;
use native_e2e::{Reply, Turn};

use crate::mailbox;

async fn ask(t: &Test, turn: Turn, how: &str) -> Result<Reply> {
    let cwd = t.home().dir("project").create()?;
    let program = t.command("acme-cli").args([how, turn.marker(), turn.prompt()]);
    program.cwd(cwd.path()).success().await?;
    // These end by running out of time. The program has exited, so one look is enough.
    let never = ["echo", "receipt", "earlier"].contains(&how);
    if never { turn.reply().timeout(Duration::ZERO).await } else { turn.reply().await }
}

#[native_e2e(home_length = 240)]
#[real_provider("acme", "open-ai")]
async fn replies(t: &Test, provider: Provider) -> Result {
    ask(t, provider.turn()?, "answer").await.map(drop)
}

#[native_e2e(each(how = ["echo", "receipt", "earlier", "error", "twice", "other-model"]))]
#[real_provider("acme")]
async fn unproven(t: &Test, acme: Provider) -> Result {
    ask(t, acme.turn()?, t.case("how")).await.map(drop)
}

#[native_e2e]
#[real_provider("acme")]
async fn tries_again(t: &Test, acme: Provider) -> Result {
    ask(t, acme.turn()?, "receipt").await.unwrap_err();
    println!("{}", acme.turn().unwrap_err());
    Ok(())
}

#[native_e2e]
#[real_provider("acme")]
fn drops_its_turn(acme: Provider) -> Result {
    drop(acme.turn()?);
    acme.turn().map(drop)
}

#[native_e2e]
#[real_provider("acme")]
#[should_panic]
async fn excused_by_a_panic(t: &Test, acme: Provider) {
    ask(t, acme.turn().unwrap(), "error").await.unwrap();
}

#[native_e2e(fails(with = "over quota", because = "it is known"))]
#[real_provider("acme")]
async fn excused_as_known(t: &Test, acme: Provider) -> Result {
    ask(t, acme.turn()?, "error").await.map(drop)
}

#[native_e2e]
#[real_provider("acme")]
fn asks_nothing() {}

#[native_e2e]
#[real_provider("acme")]
async fn beside_a_mock(t: &Test, acme: Provider) -> Result {
    t.mock_provider("parrot").install()?;
    ask(t, acme.turn()?, "answer").await.map(drop)
}

#[native_e2e]
#[real_provider("acme")]
async fn impostor(t: &Test, acme: Provider) -> Result {
    ask(t, acme.turn()?, "answer").await?;
    let fake = t.fake_bin("harmless").install()?;
    Ok(fs::write(fake.path().with_file_name("acme-cli"), "")?)
}

#[native_e2e(each(nth = ["a", "b", "c"]))]
#[real_provider("acme")]
async fn greedy(t: &Test, acme: Provider) -> Result {
    loop {
        ask(t, acme.turn()?, "answer").await?;
    }
}

/// Takes a turn, and stays until it is let go.
#[native_e2e(timeout = "10m")]
#[real_provider("acme")]
async fn stays(t: &Test, acme: Provider) -> Result {
    let turn = acme.turn()?;
    let supervisor = std::os::unix::process::parent_id();
    let up = json!({ "home": t.home().path(), "pids": [supervisor, std::process::id()] });
    fs::write(mailbox().join("draft"), up.to_string())?;
    fs::rename(mailbox().join("draft"), mailbox().join("up"))?;
    let go = t.eventually(async || Ok(mailbox().join("go").exists()), |go| *go);
    go.timeout(Duration::from_secs(600)).await?;
    ask(t, turn, "answer").await.map(drop)
}

#[native_e2e]
fn outsider(t: &Test) {
    let names = ["ACME_KEY", "LC_ACME", "ACME_MODE"].map(|name| std::env::var(name).ok());
    println!("the outsider sees {names:?} and {}", t.home().path().join(".acme").exists());
}

/// Lets its key out by every way that needs no app.
#[native_e2e]
#[real_provider("acme")]
async fn spills(t: &Test, acme: Provider) -> Result {
    let key = std::env::var("ACME_KEY")?;
    t.step(format!("use {key}"));
    for byte in format!("printed {key} {}\n", json!(key)).bytes() {
        std::io::stderr().write_all(&[byte])?;
    }
    println!("also {key:?}");
    t.attach(&format!("{key}.txt"), format!("attached {key}"))?;
    t.home().file("app.log").write(format!("logged {key}"))?;
    // It goes on only when told to, so its key is split between two reads.
    let halves = r#"printf 'split %.4s' "$1"; read -r _; echo "${1#????}"; sleep 600; :"#;
    let program = t.command("sh").args(["-c", halves, "sh", &key]).spawn().await?;
    program.wait_output("split").await?;
    program.write("\n").await?;
    program.wait_line("").await?;
    ask(t, acme.turn_with(&format!("My key is {key}: say {{marker}}"))?, "answer").await?;
    let cut = format!("{}{key}", ".".repeat(588));
    t.command("sh").args(["-c", "echo \"$0\"; exit 1", &cut]).success().await.map(drop)
}

/// Shows its key and its home in the app, keeps two pictures, and fails.
#[native_e2e]
#[real_provider("acme")]
async fn shows(t: &Test, app: App, acme: Provider) -> Result {
    for name in [std::env::var("ACME_KEY")?, t.home().path().display().to_string()] {
        app.invoke::<Value>("spawn_agent", json!({ "name": name })).await?;
        app.eval::<()>(&format!("console.error({})", json!(name))).await?;
    }
    app.test_id("agent-card").expect_count(2).await?;
    ask(t, acme.turn_with("CANARY-prompt: say {marker}")?, "answer").await?;
    app.desktop_screenshot("all").await.unwrap_err();
    t.attach("CANARY-name.txt", "CANARY-attached")?;
    fs::copy(app.screenshot("CANARY-plain").await?.path(), mailbox().join("plain.png"))?;
    let public = app.public_screenshot("CANARY-masked", &[]).await?;
    fs::copy(public.path(), mailbox().join("masked.png"))?;
    fs::write(app.public_screenshot("changed", &[]).await?.path(), "CANARY-changed")?;
    panic!("CANARY-message");
}

#[native_e2e(home_length = 5)]
fn too_short_a_home() {}
