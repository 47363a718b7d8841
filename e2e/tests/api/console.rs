//! What a page logs and throws.

use native_e2e::ConsoleLevel::{Error, Warning};
use native_e2e::Window;
use native_e2e::prelude::*;

use crate::support::lab;

const AT_START: [&str; 4] = [
    r#"log: first 1 {a: "b", list: [true, null]} (lab/console.js:2)"#,
    "warning: Ada has 5% left (lab/console.js:3)",
    "error: TypeError: agent is undefined (lab/console.js:5)",
    "error: Unhandled Promise Rejection: RangeError: nobody waits for this (lab/console.js:4)",
];

async fn lines(window: &Window) -> Result<Vec<String>> {
    Ok(window.console().await?.iter().map(ToString::to_string).collect())
}

#[native_e2e]
async fn each_window_has_its_own_console_from_its_first_script_on(t: &Test) -> Result {
    let app = lab(t, "console").await?;
    assert_eq!(lines(&app).await?, AT_START);

    t.step("the test's own calls and mistakes leave no trace");
    app.listen::<Value>("noted").await?;
    app.invoke::<usize>("note", json!({ "text": "ours" })).await?;
    app.invoke::<()>("missing", ()).await.unwrap_err();
    app.eval::<()>("Promise.reject(new Error('ours'))").await.unwrap_err();
    app.eval::<()>("not valid").await.unwrap_err();
    assert_eq!(lines(&app).await?, AT_START);

    t.step("a reload adds to it");
    app.reload().await?;
    assert_eq!(lines(&app).await?, AT_START.repeat(2));

    t.step("a later window, also once it has closed");
    app.invoke::<()>("open_guest", json!({ "page": "console" })).await?;
    let guest = app.window("guest").await?;
    guest.eval::<()>("console.info('goodbye')").await?;
    guest.close().await?;
    assert_eq!(lines(&guest).await?, [&AT_START[..], &["info: goodbye"]].concat());

    t.step("after the exit");
    app.quit().await?;
    assert_eq!(lines(&app).await?, AT_START.repeat(2));
    Ok(())
}

#[native_e2e]
async fn awkward_messages_are_readable_and_a_flood_is_cut(t: &Test, app: App) -> Result {
    assert_eq!(app.console().await?, []);
    let awkward = r#"(() => {
        for (let i = 0; i < 3; i++) console.debug("again");
        console.clear();
        console.log("half " + "😀"[0], undefined, NaN, 10n, new Map([["k", 1]]), new Error("inner"));
        console.assert(false, "no agents");
        console.log("é".repeat(1e6));
        return new Promise((resolve) => {
            addEventListener("unhandledrejection", () => resolve());
            __TAURI__.core.invoke("spawn_agent", { name: "" });
        });
    })()"#;
    app.eval::<()>(awkward).await?;
    let texts: Vec<_> = app.console().await?.into_iter().map(|message| message.text).collect();
    assert_eq!(texts[..3], ["again"; 3]);
    assert_eq!(texts[3], "half \u{FFFD} undefined NaN 10n Map {\"k\" => 1} Error: inner");
    assert_eq!(texts[4], "Assertion failed: no agents");
    assert!(texts[5].len() < 70_000 && texts[5].ends_with("é… (2000000 bytes in all)"));
    assert!(
        texts[6].starts_with(r#"Unhandled Promise Rejection: {"code":"empty_name""#),
        "{}",
        texts[6]
    );

    t.step("a flood");
    let flood =
        "{ for (let i = 0; i < 400; i++) console[i == 200 ? 'error' : 'log'](i, '#'.repeat(1e4)) }";
    let patient = std::time::Duration::from_secs(50);
    app.eval::<()>(&format!("(() => {flood})()")).timeout(patient).await?;
    let messages = app.console().timeout(patient).await?.split_off(texts.len());
    assert!(
        messages[0].text.starts_with("0 #") && messages.last().unwrap().text.starts_with("399 #")
    );
    assert!(messages.iter().map(|message| message.text.len()).sum::<usize>() < 2 << 20);
    let grave: Vec<_> = messages.iter().filter(|message| message.level >= Warning).collect();
    let notice = format!("[… {} messages cut here, 1 of them errors …]", 401 - messages.len());
    assert_eq!((grave.len(), grave[0].level, &grave[0].text), (1, Error, &notice));
    Ok(())
}
