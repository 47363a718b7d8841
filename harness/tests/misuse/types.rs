use native_e2e::prelude::*;

native_e2e::main!();

#[native_e2e]
async fn unknown_parameter(_app: App, _port: u16) {}

#[native_e2e]
async fn wrong_return_type() -> u32 {
    0
}
