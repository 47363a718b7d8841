use native_e2e::prelude::*;

#[native_e2e]
async fn replays(t: &Test) -> Result {
    let secret = |name: &str| std::env::var(name).unwrap_or_else(|_| panic!("set {name}, and list it under `[env] pass` in native-e2e.toml"));
    let app = t.app().env("DESK_MOCK_DELAY_MS", "1").init_script(r#"window.early = "yes""#).clock("now").dark().locale("de-DE").timezone("Asia/Tokyo").scale(2).fresh_profile().launch().await?;
    app.clock().pause().await?;
    app.clock().set_fixed("2030-01-01T00:00:00Z").await?;
    app.clock().set("2031-12-24T17:00:00Z").await?;
    app.clock().advance(std::time::Duration::from_millis(3600000)).await?;
    app.clock().jump(std::time::Duration::from_millis(3600000)).await?;
    app.eval::<Value>("[early, new Date().toLocaleString(), devicePixelRatio, matchMedia('(prefers-color-scheme: dark)').matches]").await?;
    app.clock().resume().await?;
    app.role("textbox", "Agent name").fill("Ada").await?;
    app.role("button", "Spawn").click().await?;
    app.test_id("agent-card").expect_count(1).await?;
    app.role("textbox", "Agent name").fill("-\"#\\ é\u{202e}").await?;
    app.role("button", "Spawn").click().await?;
    app.test_id("agent-card").expect_count(2).await?;
    app.test_id("agent-card").with_text("Ada").role("textbox", "").fill(r#"say "hi""#).await?;
    app.press("Enter").await?;
    app.test_id("reply").expect_visible().await?;
    app.test_id("reply").expect_text("hi").await?;
    app.role("button", "Remove Ada").click().await?;
    app.role("heading", "Ada").expect_hidden().await?;
    app.invoke::<Value>("spawn_agent", r#"{"name":"Bobé","unused":5000000000}"#.parse::<Value>()?).await?;
    t.cli(["agent", "list"]).success().await?;
    app.reload().await?;
    app.eval::<Value>("void (document.body.innerHTML = '<input type=password aria-label=PIN><select><option>a<option>b</select>'\n+ ['x', 'y'].map((it) => `<section data-testid=row><h2>${it}</h2><button>Go</button></section>`).join(''),\noninput = ({ target: { value } }) => console.log(JSON.stringify({ value }), value))").await?;
    app.role("textbox", "PIN").fill(&secret("TEST_PASSWORD")).await?;
    app.label("PIN").expect_value(secret("TEST_PASSWORD")).await?;
    app.role("combobox", "").select("b").await?;
    app.test_id("row").with_text("y").role("button", "Go").click().await?;
    app.text("x").hover().await?;
    app.test_id("row").has(&app.role("heading", pattern("X|Y").any_case()).level(2)).visible().expect_texts(["x Go", "y Go"]).await?;
    app.css("body").expect_no_text(pattern("^x$")).await?;
    app.css("body").expect_snapshot("- heading \"x\"\n- heading \"y\"").await?;
    app.expect_title(exactly("DESK").any_case()).await?;
    app.expect_url(containing("localhost")).await?;
    app.role("heading", "y").eval::<Value>("(it) => it.tagName").await?;
    app.eval_with::<Value>("(it, more) => it.innerText + more[0]", (app.role("heading", "y"),json!([1]),)).await?;
    app.text("x").double_click().await?;
    app.invoke::<Value>("open_window", json!({"config":{"label":"side","url":"lab/windows.html"}})).await?;
    app.window("side").await?.role("button", "Count").click().await?;
    app.window("side").await?.css("body").expect_text("clicked with focus").await?;
    Ok(())
}
