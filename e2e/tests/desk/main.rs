//! Desk's end-to-end tests. They read as a tutorial, in the order of the modules below.

// The window, the commands behind it, and the database behind those.
mod agents;
// The app and its CLI on one home.
mod cli;
// Files that are there before the launch, and state that outlasts the app.
mod layout;
// Ways to launch, and what keeps tests apart.
mod world;
// A mock provider, and real ones that run only when they are opted in to.
mod providers;

native_e2e::main!();

/// An agent, as Desk's commands and its CLI give it.
#[derive(Debug, PartialEq, serde::Deserialize)]
struct Agent {
    id: u32,
    name: String,
    provider: String,
}
