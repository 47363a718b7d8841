//! One suite for every engine. The table in `docs/reference/engines.md` is its oracle: each row is
//! checked on each engine, for the behaviour where the cell says yes and for the refusal where it
//! says no.

/// A topic's `cases`, with each as a step.
macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        pub async fn cases(t: &Test, pages: &Pages) -> Result {
            $(
                t.step(stringify!($case));
                $case(pages).await?;
            )*
            Ok(())
        }
    };
}

mod acting;
mod clicking;
mod clock;
mod dialogs;
mod disturbed;
mod dragging;
mod editors;
mod embedding;
mod expecting;
mod files;
mod finding;
mod hostile;
mod init_scripts;
mod input;
mod leaving;
mod mocking;
mod names;
mod page;
mod pages;
mod particulars;
mod recording;
mod routing;
mod seeing;
#[path = "../api/support.rs"]
#[allow(dead_code, reason = "the `api` target uses the rest")]
mod support;
mod system;
mod table;
mod typing;
mod uncaught;
mod windows;

use native_e2e::Launch;
use native_e2e::axum::{Router, extract::Path, routing::get};
use native_e2e::prelude::*;

use self::pages::Pages;
use self::table::Cell;

native_e2e::main!();

/// One test for each module of cases, which bring their own pages.
macro_rules! topics {
    ($options:tt $engine:literal: $($topic:ident)*) => { $(topics!($topic $options $engine);)* };
    ($topic:ident [$($option:tt)*] $engine:literal) => {
        #[native_e2e($($option)* timeout = "3m")]
        async fn $topic(t: &Test) -> Result {
            super::$topic::cases(t, &super::Pages::open(t, $engine).await?).await
        }
    };
}

macro_rules! engines {
    ($($name:ident = $engine:literal $(in $variant:literal)?,)*) => {
        const ENGINES: &[&str] = &[$($engine),*];
        $(mod $name {
            use native_e2e::prelude::*;

            #[native_e2e($(variant = $variant,)? timeout = "3m")]
            async fn routing(t: &Test) -> Result {
                super::routing::everything(t, $engine).await
            }

            #[native_e2e($(variant = $variant,)? timeout = "3m")]
            async fn does_what_the_table_says(t: &Test) -> Result {
                super::conform(t, $engine).await
            }

            #[native_e2e($(variant = $variant,)? timeout = "3m")]
            async fn init_scripts_and_the_clock(t: &Test) -> Result {
                super::init_scripts::with_the_clock(t, $engine).await
            }

            #[native_e2e($(variant = $variant,)? timeout = "3m")]
            async fn system_settings_and_a_fresh_profile(t: &Test) -> Result {
                super::system::with_a_fresh_profile(t, $engine).await
            }

            topics!([$(variant = $variant,)?] $engine: acting dialogs disturbed editors expecting finding hostile leaving mocking names seeing uncaught);
            topics!([$(variant = $variant,)?] $engine: clicking dragging files typing);
        })*
    };
}

engines! {
    webkitgtk = "webkitgtk" in "webkitgtk",
    tauri_driver = "tauri-driver" in "tauri-driver",
    embedded = "embedded" in "embedded",
    chromium = "chromium" in "chromium",
    channel = "channel" in "channel",
    firefox = "firefox",
    webkit = "webkit",
}

/// A browser is served the pages that `fixtures/shell` has as files.
async fn launcher(t: &Test, engine: &str) -> Result<Launch> {
    if !["firefox", "webkit"].contains(&engine) {
        return Ok(t.app());
    }
    let file = async |Path(name): Path<String>| {
        let kind = name.rsplit('.').next().unwrap().replace("js", "javascript");
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/shell/resources/app");
        let text = std::fs::read(format!("{folder}/{name}")).unwrap_or_default();
        ([("content-type", format!("text/{kind}"))], text)
    };
    let server = t.http(Router::new().route("/{name}", get(file))).await?;
    Ok(t.browser(engine, &server.url("/index.html")))
}

/// In the table's order, on one app.
macro_rules! rows {
    ($($row:literal => $check:path,)*) => {
        const ROWS: &[&str] = &[$($row),*];
        async fn conform(t: &Test, engine: &'static str) -> Result {
            let mut app = launcher(t, engine).await?.launch().await?;
            $(
                t.step($row);
                $check(t, &mut app, Cell::at($row, engine)).await?;
            )*
            Ok(())
        }
    };
}

rows! {
    "locators" => page::locators,
    "console" => page::console,
    "mouse and keyboard" => input::mouse_and_keyboard,
    "real input" => input::real_input,
    "frames of other origins" => page::foreign_frames,
    "eval under a strict CSP" => page::eval,
    "response markers" => page::markers,
    "Tauri IPC" => page::ipc,
    "init scripts and the clock" => clock::needs_its_launch,
    "system settings" => system::are_plain_by_default,
    "routes" => routing::routes_row,
    "reloading" => page::reloading,
    "screenshots" => windows::screenshots,
    "window size and state" => windows::geometry,
    "several windows" => windows::several,
    "native dialogs and menus" => windows::native,
    "clipboard and desktop" => windows::desktop,
    "WebDriver client" => page::raw,
    "DevTools" => page::devtools,
    "quitting and relaunching" => windows::relaunching,
    "lasting web storage" => windows::storage,
    "offline" => routing::offline_row,
    "crash reports" => windows::crash,
}

#[native_e2e]
fn the_table_has_exactly_the_suites_rows_and_engines() {
    assert_eq!((table::rows(), table::engines()), (ROWS.to_vec(), ENGINES.to_vec()));
}

/// Follows the link to the side page. A frame shows that too, so finding its parts proves nothing.
async fn leave(app: &App) -> Result {
    let link = app.role("link", "Leave");
    link.click().await?;
    link.expect_count(0).await
}

/// Waits until the page has told of `news`.
#[track_caller]
fn told(app: &App, news: &str) -> native_e2e::Action<()> {
    app.css("#news").expect_text(format!("[{news}]"))
}
