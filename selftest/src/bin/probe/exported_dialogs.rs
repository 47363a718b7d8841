use native_e2e::prelude::*;

#[native_e2e(timeout = "180s")]
async fn replays(t: &Test) -> Result {
    // The page threw in the session. Remove each line once its error is fixed.
    t.allow_error("Error: wrong:");
    t.allow_error("RangeError: too late");
    let secret = |name: &str| std::env::var(name).unwrap_or_else(|_| panic!("set {name}, and list it under `[env] pass` in native-e2e.toml"));
    let app = t.launch().await?;
    app.eval::<Value>("void (document.body.innerHTML = '<button>Rename</button><p>said</p>', window.say = (it) => document.querySelector('p').append(` [${it}]`), document.querySelector('button').onclick = () => say(prompt('Your name?', 'Grace')))").await?;
    app.css("button").click().await?;
    app.native_dialog().await?.answer(r#"-Zoë "Z""#).await?;
    app.css("button").click().await?;
    let dialog = app.native_dialog().timeout(std::time::Duration::from_millis(60000)).await?;
    dialog.click("OK").timeout(std::time::Duration::from_millis(60000)).await?;
    app.css("button").click().await?;
    app.native_dialog().await?.cancel().await?;
    app.css("body").expect_text(r#"said [-Zoë "Z"] [Grace] [null]"#).await?;
    let _opens_a_dialog = app.eval::<Value>("window.word = prompt('Password?')").await;
    app.native_dialog().await?.answer(&secret("TEST_PASSWORD")).await?;
    app.eval::<Value>("void setTimeout(() => { say('wrong'); throw new Error(`wrong: ${word}`) })").await?;
    app.css("body").expect_text("[wrong]").await?;
    app.eval::<Value>("void setTimeout(() => { say('late'); throw new RangeError('too late') })").await?;
    app.css("body").expect_text("[late]").await?;
    app.invoke::<Value>("ask", json!({"buttons":"YesNo"})).await?;
    app.native_dialog().await?.click("Yes").await?;
    app.invoke::<Value>("pick", json!({"kind":"save"})).await?;
    app.native_dialog().await?.choose("new.txt").await?;
    app.invoke::<Value>("open_window", json!({"config":{"label":"side","url":"lab/windows.html","visible":false}})).await?;
    app.window("side").await?.expect_hidden().await?;
    app.expect_shown().await?;
    app.expect_not_blank().await?;
    app.css("button").click().await?;
    app.native_dialog().await?.cancel().await?;
    Ok(())
}
