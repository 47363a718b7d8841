//! native-e2e from the outside: each test makes a small project, runs the `probe` suite in it, and
//! checks what was printed, what is on disk and what is still running.

mod apps;
mod artifacts;
mod background;
mod commands;
mod crashes;
mod engines;
mod features;
mod fixtures;
mod flags;
mod gate;
mod guard;
mod homes;
mod ide;
mod input;
mod interrupts;
mod mocks;
mod nextest;
mod orphans;
mod ports;
mod processes;
mod providers;
mod reports;
mod runner;
mod sandbox;
mod secrets;
mod soak;
mod support;
mod tauri_driver;
mod terminals;
mod tools;
mod uncaught;
mod verdicts;
mod verify;
mod watch;
mod windows;
