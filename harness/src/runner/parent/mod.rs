//! The runner's own side of a test: it starts the worker, keeps the clock and gives the verdict.

mod capture;
pub(super) mod debugger;
mod dispatcher;
pub(super) mod execute;
pub(super) mod interrupt;
mod leftovers;
mod plan;
mod process;
pub(super) mod reporter;
pub(super) mod suite;
pub(super) mod verdict;
