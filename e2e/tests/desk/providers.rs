use native_e2e::prelude::*;

// Listed as ignored unless NATIVE_E2E_REAL_CLAUDE=1; `--include-ignored` is not enough. Only this
// test is given ANTHROPIC_API_KEY, as `native-e2e.toml` says.
#[native_e2e(requires = "claude", timeout = "2m")]
#[real_provider("claude")]
async fn claude_replies(t: &Test, claude: Provider) -> Result {
    let model = claude.model().expect("set NATIVE_E2E_CLAUDE_MODEL: there is no default");
    let ask =
        t.command("claude").args(["--model", model, "--print", "What is 6 times 7? Digits only."]);
    assert!(ask.success().await?.stdout.contains("42"));
    Ok(())
}
