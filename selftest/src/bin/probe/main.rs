//! Tests that the self-tests run and watch. Many are meant to fail.

mod apps;
mod artifacts;
mod crashes;
mod engines;
mod excuses;
// Exactly as `verify export` wrote it.
#[rustfmt::skip]
mod exported;
#[rustfmt::skip]
mod exported_dialogs;
#[rustfmt::skip]
mod exported_input;
#[rustfmt::skip]
mod exported_routes;
mod fixtures;
mod flags;
mod gated;
mod guard;
mod input;
mod interrupted;
#[path = "../../../../e2e/tests/api/kills.rs"]
mod kills;
mod logins;
mod mocks;
mod options;
mod outcomes;
mod ownership;
mod paid;
mod pauses;
mod reports;
mod routes;
mod runners;
mod secrets;
mod terminals;
mod uncaught;
mod unseen;
mod windows;
mod world;

native_e2e::main!();

/// A folder outside the sandbox, in which a probe leaves word for the self-test that runs it.
fn mailbox() -> std::path::PathBuf {
    std::env::var_os("PROBE_MAILBOX").expect("the self-test passes this in").into()
}
