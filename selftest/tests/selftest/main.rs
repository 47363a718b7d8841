//! native-e2e from the outside: each test makes a small project, runs the `probe` suite in it, and
//! checks what was printed, what is on disk and what is still running.

mod apps;
mod background;
mod gate;
mod homes;
mod ports;
mod processes;
mod runner;
mod sandbox;
mod soak;
mod support;
