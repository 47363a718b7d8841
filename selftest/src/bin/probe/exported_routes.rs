use native_e2e::prelude::*;

#[native_e2e]
async fn replays(t: &Test) -> Result {
    let app = t.app().route("https://api.shop.test/*", Route::json(json!({"EUR":2}))).mock_invoke("note", json!(42)).offline().args(["--no-csp", "--lab", "ipc"]).ready("body").launch().await?;
    app.test_id("start").expect_text("value 42").await?;
    app.eval::<Value>("void (ask = (url, init) => fetch(url, init).then(async (it) => `${it.status} ${await it.text()}`, () => 'failed'), call = (...values) => __TAURI__.core.invoke(...values).then((it) => it.byteLength ?? it, (error) => `!${error}`))").await?;
    app.route(pattern("rates$"), Route::text("busy").with_status(429).header("Retry-After", "1").delay(std::time::Duration::from_millis(5)).times(1)).await?;
    app.eval::<Value>("ask('https://api.shop.test/rates', { method: 'POST', body: 'a', headers: { authorization: 'Bearer ' + 'hunter2'.repeat(2) } })").await?;
    app.eval::<Value>("ask('https://api.shop.test/rates')").await?;
    app.unroute("https://api.shop.test/*").await?;
    app.eval::<Value>("ask('https://api.shop.test/rates')").await?;
    app.mock_invoke_with("save", { let answers = [json!(1), json!(2)]; let mut turns = 0..1; move |call| { call.delay(std::time::Duration::from_millis(5)); Err(answers[turns.next().unwrap_or(1)].clone()) } }).await?;
    app.eval::<Value>("Promise.all([call('save'), call('save'), call('save')])").await?;
    app.mock_invoke_with("read", { let answers = [json!({"a":"xyz"})]; let messages = [json!(7)]; move |call| { messages.iter().for_each(|it| call.channel("on").send(it)); Ok(call.bytes(answers[0][call.args["path"].as_str().unwrap_or_default()].as_str().unwrap_or_default())) } }).await?;
    app.eval::<Value>("call('read', { path: 'a', on: new __TAURI__.core.Channel((it) => (heard = it)) }).then((it) => [heard, it])").await?;
    app.unmock_invoke("note").await?;
    app.eval::<Value>("call('note', { text: 'a' })").await?;
    Ok(())
}
