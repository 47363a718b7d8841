//! Tests that leave something for a report to show.

use std::io::Write;
use std::time::Duration;

use native_e2e::prelude::*;

use crate::mailbox;

/// The app's own standard error.
fn stderr_of(app: &App) -> std::io::Result<std::fs::File> {
    std::fs::File::options().write(true).open(format!("/proc/{}/fd/2", app.pid()))
}

/// Puts the text in the mailbox's `hostile` wherever text can go.
#[native_e2e]
async fn says_hostile_things(t: &Test) -> Result {
    let hostile = std::fs::read_to_string(mailbox().join("hostile"))?;
    let app = t.launch().await?;
    t.step(format!("step {hostile}"));
    println!("printed {hostile}");
    stderr_of(&app)?.write_all(format!("\x1b[31moutput\x1b[0m {hostile}\n").as_bytes())?;
    t.home().file("desk.log").write(format!("logged {hostile}"))?;
    app.screenshot(&format!("picture {hostile}")).await?;
    let page = "(text => {
        const add = (tag, parent = document.body) => parent.appendChild(document.createElement(tag));
        Object.assign(add('p'), { textContent: `shown ${text}`, title: text });
        const shadow = add('div').attachShadow({ mode: 'open' });
        add('input', shadow).value = ['typed', 'in', 'shadow'].join(' ');
        Object.assign(add('input', shadow), { type: 'password', value: 'hunter' + 2, defaultValue: 'hunter' + 1 });
        Object.assign(add('input'), { autocomplete: 'current-password', value: 'hunter' + 3 });
        console.error(`thrown ${text}`);
    })";
    app.eval::<()>(&format!("{page}({})", json!(hostile))).await?;
    t.command("sh").args(["-c", "setsid sleep 654 >/dev/null 2>&1 &"]).success().await?;
    app.invoke::<()>("ask", json!({ "buttons": "YesNo" })).await?;
    let _open = app.native_dialog().await?;
    app.test_id(format!("failed {hostile}")).click().timeout(Duration::from_millis(100)).await
}

/// Has the app print 1 GiB with no line end, and then 64 MiB of lines.
#[native_e2e(timeout = "10m")]
async fn app_prints_a_gibibyte(app: App) -> Result {
    let mut stderr = stderr_of(&app)?;
    write!(stderr, "first words ")?;
    for (count, block) in [(1024, "=".repeat(1 << 20)), (64, "one more line..\n".repeat(1 << 16))] {
        (0..count).try_for_each(|_| stderr.write_all(block.as_bytes()))?;
    }
    writeln!(stderr, "last words")?;
    app.test_id("empty").expect_text("No agents yet").await?;
    while !app.log().contains("last words") {
        std::thread::yield_now();
    }
    std::fs::copy("/proc/self/status", mailbox().join("status"))?;
    panic!("after the flood");
}

#[native_e2e]
fn passes_when_retried(t: &Test) {
    t.step("the first try");
    assert_eq!(std::env::var("NEXTEST_ATTEMPT").unwrap(), "2");
}

#[native_e2e]
fn never_ends(t: &Test) -> Result {
    t.step("about to hang");
    std::fs::write(mailbox().join("hanging"), "")?;
    loop {
        std::thread::park();
    }
}

/// Two looks at a square of the colour in the mailbox, under one name.
#[native_e2e]
async fn looks_as_stored(app: App) -> Result {
    let colour = std::fs::read_to_string(mailbox().join("colour"))?;
    let style =
        format!("position: fixed; inset: 0; width: 80px; height: 60px; background: {colour}");
    let square =
        "Object.assign(document.body.appendChild(document.createElement('div')), { id: 'square' })";
    app.eval::<Value>(&format!("{square}.style.cssText = {style:?}")).await?;
    let square = app.css("#square");
    let patience = Duration::from_secs(if colour == "red" { 0 } else { 20 });
    square.expect_screenshot("a square").timeout(patience).await?;
    app.eval::<Value>("square.style.background = 'white'").await?;
    assert!(square.expect_screenshot("a square").timeout(Duration::ZERO).await.is_err());
    Ok(())
}

#[native_e2e(each(
    tens = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"],
    ones = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"]
))]
#[ignore = "only its place in a report matters"]
fn crowd() {}

#[native_e2e]
fn attaches(t: &Test) -> Result {
    t.attach("drawing.svg", "<svg onload='broken = 1'/>")?;
    t.attach("state.bin", [0xff, 0])?;
    t.attach("huge.txt", vec![b'x'; 9 << 20]).map(drop)
}
