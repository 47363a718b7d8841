//! The front door for agents and people: a controller that takes commands for one running app.
//!
//! It runs in a test's process, be that a paused test of the user's or the one test of ours that
//! `native-e2e verify start` runs. `commands/verify` is the other end.

#[cfg(feature = "cli")]
pub(crate) mod answers;
mod clock;
mod controller;
mod devtools;
mod dialog;
pub(crate) mod export;
pub(crate) mod failure;
mod input;
mod mocks;
pub(crate) mod operation;
mod pause;
mod perform;
mod routes;
mod selector;
pub(crate) mod session;
#[cfg(feature = "cli")]
pub(crate) mod started;
#[cfg(feature = "cli")]
pub(crate) mod surroundings;
mod waiting;
#[cfg(feature = "cli")]
pub(crate) mod words;
