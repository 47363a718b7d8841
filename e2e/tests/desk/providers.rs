use std::time::Duration;

use native_e2e::prelude::*;
use native_e2e::terminal::Screen;
use native_e2e::{Dir, Role, Said, Transcript};

/// Desk with one agent, whose prompts go to `command` as its last argument.
async fn desk(t: &Test, command: Value) -> Result<App> {
    let app = t.app().env("DESK_PROVIDER", command.to_string()).launch().await?;
    app.invoke::<Value>("spawn_agent", json!({ "name": "ada" })).await?;
    Ok(app)
}

async fn send(app: &App, prompt: &str) -> Result {
    app.role("textbox", "Prompt for ada").fill(prompt).await?;
    app.role("button", "Send to ada").click().await
}

// A mock is free and does as its script says, so it can show what a real provider seldom does.
// The matrix has it as "fixture only".
#[native_e2e]
async fn a_slow_reply_and_a_failure_both_show(t: &Test) -> Result {
    let script = t.mock_provider("parrot").hold().reply("Sure: {marker}").fail("Over quota", 3);
    let parrot = script.install()?;
    let app = desk(t, json!(["parrot", "-p"])).await?;
    app.test_id("provider").expect_text("parrot").await?;

    let turn = parrot.provider().turn()?;
    send(&app, turn.prompt()).await?;
    parrot.started().await?;
    app.test_id("reply").expect_count(0).await?;
    parrot.release()?;
    let reply = turn.reply().await?;
    app.test_id("reply").expect_text(&reply.text).await?;

    send(&app, "And again?").await?;
    app.role("alert", "").expect_text("Over quota").await
}

// Ignored unless NATIVE_E2E_REAL_CLAUDE=1; `--include-ignored` is not enough. Only this test gets
// CLAUDE_CODE_OAUTH_TOKEN, and `native-e2e.toml` says where the transcript is that proves the reply.
#[native_e2e(timeout = "3m")]
#[real_provider("claude")]
async fn claude_replies(t: &Test, claude: Provider) -> Result {
    let app = desk(t, json!(["claude", "--model", claude.model(), "-p"])).await?;
    let turn = claude.turn()?;
    send(&app, turn.prompt()).await?;
    let reply = turn.reply().timeout(Duration::from_secs(120)).await?;
    app.test_id("reply").expect_text(&reply.text).timeout(Duration::from_secs(30)).await
}

// `./dev provider` runs this one: a real model behind a real CLI, on this machine and for free.
#[native_e2e(timeout = "3m")]
#[real_provider("local")]
async fn a_local_model_replies(t: &Test, local: Provider) -> Result {
    let app = desk(t, llama(&local, &["--single-turn", "--prompt"])).await?;

    let turn = local.turn()?;
    send(&app, turn.prompt()).await?;
    let printed = LlamaOutput(t.home().dir("desk/sessions"));
    let reply = turn.reply_from(printed).timeout(Duration::from_secs(120)).await?;
    println!("{} wrote: {}", reply.model, reply.text);
    app.test_id("reply").expect_text(&reply.text).await?;
    app.public_screenshot("the model's reply", &[]).await.map(drop)
}

// And this one: the same model in Desk's terminal pane, under the rendering lab.
#[native_e2e(variant = "terminal", timeout = "5m")]
#[real_provider("local")]
async fn a_local_models_reply_stays_whole_in_the_terminal(t: &Test, local: Provider) -> Result {
    let log = t.home().file("panes/pane.log");
    log.write("")?;
    let launch = t.app().env("DESK_TERMINAL", llama(&local, &["--color", "off"]).to_string());
    let app = launch.env("DESK_TERMINAL_LOG", log.path()).launch().await?;
    let terminal = app.terminal("deskDebug.terminal");
    let lab = terminal.lab().mask_private_rows();
    lab.start().await?;
    let is_at_its_prompt = |screen: &Screen| screen.text().ends_with("\n>");
    terminal.wait_for(is_at_its_prompt).timeout(Duration::from_secs(60)).await?;

    let turn = local.turn()?;
    let marker = turn.marker().to_owned();
    terminal.type_keys(&format!("{}\n", turn.prompt())).await?;
    turn.reply_from(LlamaOutput(t.home().dir("panes"))).timeout(Duration::from_secs(120)).await?;
    let before = terminal.wait_for(is_at_its_prompt).await?;
    assert!(before.text().matches(&marker).count() >= 2, "{before}");
    lab.tour().await?;
    assert_eq!(terminal.screen().await?.text(), before.text());
    Ok(())
}

fn llama(local: &Provider, more: &[&str]) -> Value {
    let model = ["llama-cli", "--model", local.model().expect("its table needs one")];
    let options = ["--simple-io", "--temp", "0", "-n", "48", "-c", "512", "-t", "1"];
    json!([&model[..], &options, more].concat())
}

/// `llama-cli` keeps no transcript. It prints its model, the prompt after `> `, the reply and then
/// its timings, and Desk keeps that in one file for each process.
struct LlamaOutput(Dir);

impl Transcript for LlamaOutput {
    fn read(&mut self) -> Result<Vec<Said>> {
        let entries = |session: &str, printed: &str| {
            let (banner, rest) = printed.split_once("\n> ")?;
            let model = banner.lines().find_map(|line| line.strip_prefix("model"))?;
            let (request, rest) = rest.split_once('\n')?;
            let (reply, _) = rest.split_once("\n[ Prompt:")?;
            let reply = Said::new(Role::Reply, session, reply.trim());
            let model = model.trim_start_matches([' ', ':']);
            Some([Said::new(Role::Request, session, request), reply.model(model)])
        };
        let mut said = Vec::new();
        for file in self.0.list()? {
            let printed = self.0.file(&file).text()?.replace("\r\n", "\n");
            said.extend(entries(file.trim_end_matches(".log"), &printed).into_iter().flatten());
        }
        Ok(said)
    }
}
