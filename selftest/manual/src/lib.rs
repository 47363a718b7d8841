//! The Rust examples of `README.md` and `docs/guide`, which `build.rs` collects. They are compiled
//! and never run, since they drive apps that the reader has.
#![cfg(not(test))]
#![allow(dead_code, unused_imports, reason = "an example may show a helper that nothing calls")]

include!(concat!(env!("OUT_DIR"), "/pages.rs"));
