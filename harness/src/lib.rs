//! End-to-end tests for real desktop apps, written as ordinary Rust functions.
//!
//! Every test gets its own process, home, display, session bus and ports, and runs a frozen copy
//! of the unmodified app. For a page with no native side, a browser tool such as Playwright fits
//! better; for the logic behind a command, a unit test does.
//!
//! # A first test
//!
//! Put a test crate beside the Tauri app, as `native-e2e init` does, with a test target that uses
//! our runner:
//!
//! ```toml
//! [dev-dependencies]
//! native-e2e = { version = "0.1", default-features = false }
//!
//! [[test]]
//! name = "my-app-e2e"
//! harness = false
//! ```
//!
//! Then write `tests/my-app-e2e/main.rs`, and run `cargo test`. The app is found, built and launched for you.
//!
//! ```no_run
//! use native_e2e::prelude::*;
//!
//! native_e2e::main!();
//!
//! #[native_e2e]
//! async fn greets(app: App) -> Result {
//!     app.css("#name").fill("Ada").await?;
//!     app.role("button", "Greet").click().await?;
//!     app.test_id("greeting").expect_text("Hello, Ada").await
//! }
//! ```
//!
//! A [`Locator`] waits by itself, so a test needs no sleeps.
//!
//! # Before the launch, and after the exit
//!
//! A test that takes a [`Test`] instead decides when the app starts:
//!
//! ```no_run
//! # use native_e2e::prelude::*;
//! #[native_e2e(timeout = "2m")]
//! async fn cli_sees_what_the_app_saved(t: &Test) -> Result {
//!     t.home().file("desk/layout.json").write("{ broken")?;
//!     let app = t.app().env("DESK_MOCK_DELAY_MS", "50").launch().await?;
//!     let agent: Value = app.invoke("spawn_agent", json!({ "name": "ada" })).await?;
//!     app.quit().await?;
//!     let listed: Vec<Value> = t.cli(["agent", "list"]).json().await?;
//!     assert_eq!(listed, [agent]);
//!     Ok(())
//! }
//! ```
//!
//! [`macro@native_e2e`] lists a test's options, [`FromTest`] adds parameters of your own, and
//! [`macro@real_provider`] keeps tests that cost money from running by accident.
//!
//! # Features
//!
//! All are on by default. A test crate builds faster with only those that it uses.
//!
//! | Feature | Gives |
//! |---|---|
//! | `devtools` | [`Window::devtools`], and [`performance`] reports |
//! | `http` | [`Test::http`] and [`Test::fault_proxy`] |
//! | `pause` | [`Test::pause`]; turns `devtools` on |
//! | `raw` | [`Window::raw`], a fantoccini client |
//! | `sqlite` | [`File::sqlite`] |
//! | `terminal` | [`Test::pty`], the module `terminal`, and `native-e2e terminal` |
//! | `cli` | the `native-e2e` program; turns `pause` on |
//! | `mcp` | `native-e2e mcp`; turns `cli` on |
#![warn(missing_docs)]

// First, because its macros reach only the modules that follow.
#[macro_use]
mod output;

mod app;
mod artifact;
#[cfg(feature = "cli")]
mod commands;
mod config;
mod context;
mod desktop;
#[cfg(feature = "devtools")]
mod devtools;
mod engine;
mod error;
mod fixture;
mod journal;
mod matcher;
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only `commands` starts daemons"))]
mod os;
mod paths;
mod process;
mod protocol;
mod provider;
mod report;
mod run;
mod runner;
mod sandbox;
mod secrets;
#[cfg(feature = "terminal")]
pub mod terminal;
mod test;
#[cfg(feature = "pause")]
mod verify;
mod wait;

#[cfg(feature = "http")]
pub use axum;
#[cfg(feature = "raw")]
pub use fantoccini;
pub use native_e2e_macros::{main, native_e2e, native_e2e as test, real_provider};

pub use crate::app::App;
pub use crate::app::clock::Clock;
#[cfg(feature = "devtools")]
pub use crate::app::devtools::DevTools;
pub use crate::app::launch::Launch;
pub use crate::app::launch::lifecycle::SecondInstance;
pub use crate::app::locator::Locator;
pub use crate::app::locator::devices::{Keyboard, Mouse};
pub use crate::app::locator::read::Rect;
pub use crate::app::monitor::console::{ConsoleLevel, ConsoleMessage};
pub use crate::app::native::dialog::NativeDialog;
pub use crate::app::native::menu::{MenuItem, NativeMenu};
pub use crate::app::network::requests::PageRequest;
pub use crate::app::network::route::Route;
pub use crate::app::screenshot::Screenshot;
pub use crate::app::screenshot::expect::ExpectScreenshot;
pub use crate::app::tauri::events::Events;
pub use crate::app::tauri::handler::{MockCall, MockChannel};
pub use crate::app::tauri::ipc::IpcCall;
pub use crate::app::window::Window;
pub use crate::app::window::geometry::WindowRect;
pub use crate::context::action::Action;
#[cfg(feature = "devtools")]
pub use crate::devtools::DevToolsTarget;
#[cfg(feature = "devtools")]
pub use crate::devtools::log::{DevToolsEvent, DevToolsEvents};
pub use crate::error::{DriverError, Error, ErrorKind, Result};
pub use crate::fixture::fake_bin::{FakeBin, FakeBinBuilder, FakeCall};
#[cfg(feature = "http")]
pub use crate::fixture::http::{
    fault::{Choice, Fault},
    proxy::FaultProxy,
    request::HttpRequest,
    server::HttpServer,
};
pub use crate::matcher::{Matcher, Matchers, containing, exactly, pattern};
pub use crate::provider::Provider;
pub use crate::provider::mock::{MockProvider, MockProviderBuilder};
pub use crate::provider::transcript::{Role, Said, Transcript};
pub use crate::provider::turn::{Reply, Turn};
pub use crate::test::Test;
pub use crate::test::command::{Command, Output};
pub use crate::test::file::File;
pub use crate::test::home::{Dir, Home};
pub use crate::test::parameter::FromTest;
pub use crate::test::process::Process;
pub use crate::test::waiting::Wait;

/// What [`DevTools::performance_stop`] gives.
#[cfg(feature = "devtools")]
pub mod performance {
    pub use crate::devtools::report::{
        Call, Cpu, Files, Function, LongTask, Message, Metrics, Place, Report, Request, Requests,
    };
}

/// What nearly every test file needs.
pub mod prelude {
    // Not `test`: a glob import of it would clash with the built-in attribute.
    pub use serde_json::{Value, json};

    pub use crate::{
        App, Provider, Result, Route, Test, containing, exactly, native_e2e, pattern, real_provider,
    };
}

/// For the macros. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use inventory::submit;

    #[cfg(feature = "cli")]
    pub use crate::commands::main as program;
    pub use crate::runner::built_from::BuiltFrom;
    pub use crate::runner::definition::{
        Case, Definition, Invocation, KnownFailure, TestResult, wrong_harness,
    };
    pub use crate::runner::main;
}

/// The settings of every property test, so that each run tries the same cases.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(4);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
