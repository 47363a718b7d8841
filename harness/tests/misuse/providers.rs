use native_e2e::prelude::*;

native_e2e::main!();

#[real_provider("claude")]
fn not_a_test() {}

#[native_e2e]
#[real_provider]
fn no_name() {}

#[real_provider("Claude Code")]
#[native_e2e]
fn not_a_name() {}

#[native_e2e]
#[real_provider(claude)]
fn not_a_string() {}

#[native_e2e]
fn not_gated(_claude: Provider) {}
