//! The benchmarks, which `./dev bench` runs. Each is a test that prints a table, and fails if a
//! ratio is over its limit.

mod building;
mod chart;
mod console;
mod deciding;
mod growth;
mod measure;
mod page;
mod peers;
mod pty;
mod scale;
mod sessions;
mod suites;

native_e2e::main!();
