//! Every cause of a failure, with its message.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use serde_json::Value;

use super::text::{excerpt, hint, note};

/// The cause of an [`Error`](super::Error).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum ErrorKind {
    /// A condition did not come true in time.
    #[error("timed out after {}{}", humantime::format_duration(*after), note("last seen", last_seen))]
    Timeout { after: Duration, last_seen: String },

    /// A locator that must name one element names several.
    #[error(
        "it matches {count} elements{}{}",
        note("matches", matches.join("\n")),
        hint("narrow the locator until it matches one")
    )]
    Ambiguous { count: usize, matches: Vec<String> },

    /// A session's ref no longer names the element that a snapshot gave it to.
    #[error(
        "the ref e{id} is stale: {why}{}",
        hint("take a new snapshot; a ref from another window needs `--window`")
    )]
    StaleRef { id: u32, why: String },

    /// A script threw in the page.
    #[error("the page threw {message}")]
    Script { message: String },

    /// A page threw errors that nothing caught, and that the test neither read nor allowed.
    #[error("the page threw, and nothing caught it{}{}", note("uncaught", errors.join("\n")), hint(fix))]
    Uncaught { errors: Vec<String>, fix: String },

    /// A dialog is in the way of a call, or was still open at the test's end.
    #[error("{dialog} is open{}", hint(fix))]
    DialogOpen { dialog: String, fix: String },

    /// A page no longer answers, as when its script is in an endless loop.
    #[error("the page in the window {label:?} is frozen{}", note("seen", seen))]
    PageFrozen { label: String, seen: String },

    /// A part of an action has happened, and the page then kept the rest from reaching the element.
    #[error("{problem}")]
    ActionInterrupted { problem: String },

    /// A Tauri command answered with an error.
    #[error("the app answered with the error {}", excerpt(error))]
    Rejected { error: Value },

    /// The app has no such Tauri command.
    #[error(
        "the app has no command {command:?}{}{}",
        note("it said", answer),
        hint("check the name, and that `generate_handler!` or a registered plugin has it")
    )]
    UnknownCommand { command: String, answer: String },

    /// The app's capabilities do not let this window call a command.
    #[error(
        "this window lacks the permission `{permission}`{}{}",
        note("it said", answer.replace("\n\n", "\n")),
        hint("grant it in a file under `capabilities/` that names this window, and deny it in none")
    )]
    Forbidden { permission: String, answer: String },

    /// A test ended, and one of its mocks had never been called.
    #[error(
        "it was never called{}{}",
        note("called", excerpt(called.join(", "))),
        hint("check the name; a command that is called at start-up needs `t.app().mock_invoke(…)`")
    )]
    UnusedMock { command: String, called: Vec<String> },

    /// A test ended, and no request had met one of its routes.
    #[error(
        "no request met it{}{}",
        note("requested", excerpt(requested.join(", "))),
        hint(fix)
    )]
    UnusedRoute { requested: Vec<String>, fix: &'static str },

    /// A window's page started before the launch's mocks were in place.
    #[error(
        "the window {window:?} started before it was in place, so the real command may have run{}",
        hint(EMBEDDED_IS_LATE)
    )]
    MockTooLate { window: String },

    /// A page started without the launch's init scripts, clock and routes.
    #[error(
        "a page in the window {window:?} started before the launch's init scripts, clock and routes were in place{}",
        hint(EMBEDDED_IS_LATE)
    )]
    InitTooLate { window: String },

    /// The webview's inspector refused a command, or could not be reached.
    #[error("the inspector failed: {problem}")]
    Inspector { problem: String },

    /// A page was closed or replaced while a call needed it.
    #[error("the page has gone")]
    PageGone,

    /// A value does not have the type that the test asked for.
    #[error("the value is not a `{into}`: {source}{}", note("value", excerpt(value)))]
    Decode { into: &'static str, value: String, source: serde_json::Error },

    /// The app ended while the test still needed it.
    #[error("the app exited ({status}){}{}", note("panic", panic), note("output", output))]
    AppExited { status: ExitStatus, panic: String, output: String },

    /// The process that was launched has exited with success, and left the app running as another.
    #[error(
        "the app forked, and the process that was launched has exited{}{}",
        note("running", running),
        hint(fix)
    )]
    AppForked { running: String, fix: String },

    /// The test's display server, window manager or session bus has ended. The test fails at
    /// once, and cannot handle this error.
    #[error("the test's {service} died ({status}){}", note("output", output))]
    ServiceDied { service: &'static str, status: ExitStatus, output: String },

    /// A thread of the app panicked, and the app lives on. A command that it served never answers.
    #[error("the app panicked{}", note("panic", panic))]
    AppPanicked { panic: String },

    /// The process that renders the app's page died, and the app lives on.
    #[error("the app's web process crashed{}", note("output", output))]
    PageCrashed { output: String },

    /// A window was used after it had closed.
    #[error(
        "the window {label:?} has closed{}",
        hint(
            "`app.window(label)` waits for a new one, and `[app] window` says which is the main one"
        )
    )]
    WindowClosed { label: String },

    /// The app shows its dev server's address instead of its own files.
    #[error(
        "the app was built for the dev server, and loads {url} instead of its own files{}",
        hint(
            "build it with `cargo build --features tauri/custom-protocol` or `tauri build --debug`"
        )
    )]
    DevServerBuild { url: String },

    /// Nothing shows that the app or its CLI would keep to the test's home, so it was not started.
    #[error("not started, since it could write into your real profile: {problem}{}", hint(fix))]
    NotIsolated { problem: String, fix: String },

    /// The main window shows an error page.
    #[error("the window could not load {url}{}", note("it shows", shown))]
    PageFailed { url: String, shown: String },

    /// A program ended with a failure, or before it was ready.
    #[error("`{program}` exited ({status}){}", note("output", output))]
    ProgramExited { program: String, status: ExitStatus, output: String },

    /// A program is not installed.
    #[error("`{program}` was not found on PATH{}", hint(fix))]
    MissingProgram { program: String, fix: String },

    /// A process that this test did not start listens on a port that was meant for one of ours.
    #[error(
        "port {port} was reserved for `{program}`, but another process listens on it{}",
        hint("that process was left alone; find it with `ss -ltnp`")
    )]
    PortNotOurs { port: u16, program: String },

    /// The app or its driver did not load the library that keeps others from its port.
    #[error(
        "`{program}` has opened port {port} to every user of this machine{}{}",
        note(
            "cause",
            "it ignored LD_PRELOAD, as a statically linked program, a snap or a Flatpak does"
        ),
        hint(
            "use a dynamically linked build, or set NATIVE_E2E_OPEN_PORTS=1 if nobody else uses this machine"
        )
    )]
    PortUnguarded { port: u16, program: String },

    /// The app serves no WebDriver, as the `embedded` engine needs it to.
    #[error(
        "the app does not run `tauri-plugin-webdriver`{}{}",
        note("seen", seen),
        hint(ADD_THE_PLUGIN)
    )]
    MissingPlugin { seen: String },

    /// The driver would not open a session.
    #[error("the driver refused the session: {source}{}", note("asked for", capabilities))]
    SessionRefused { capabilities: Value, source: super::DriverError },

    /// chromedriver is for another major version of Chromium than the app has.
    #[error(
        "the app has Chromium {app}, but chromedriver is version {driver}{}",
        hint(
            "name a driver of the app's major version in NATIVE_E2E_WEBDRIVER; for Electron, the npm package `electron-chromedriver` has it"
        )
    )]
    DriverMismatch { app: String, driver: String },

    /// msedgedriver is for another build of WebView2 than the app has.
    #[error(
        "the app has WebView2 {runtime}, but msedgedriver is version {driver}{}",
        hint(
            "`native-e2e setup` fetches the driver for the installed runtime; NATIVE_E2E_WEBDRIVER names any other"
        )
    )]
    EdgeDriverMismatch { runtime: String, driver: String },

    /// The driver that `tauri-driver` started has ended before it was ready.
    #[error("the driver behind tauri-driver, {}, exited{}", program.display(), note("output", output))]
    NativeDriverExited { program: PathBuf, output: String },

    /// The tests run as an administrator, and WebView2 could then not be kept from the person's profile.
    #[error(
        "this process is elevated, and WebView2 {runtime} then ignores the variables that give it a test's profile and a debugging port{}",
        hint(
            "run the tests without an administrator's rights; WebView2 does this from version 150 on"
        )
    )]
    Elevated { runtime: String },

    /// WebView2 uses, or was about to use, another profile than the launch's own.
    #[error(
        "WebView2 was given another profile than this launch's{}{}{}",
        note("expected", expected),
        note("found", found),
        hint(
            "look for `--user-data-dir` in the app's browser arguments, and for code that sets WEBVIEW2_USER_DATA_FOLDER"
        )
    )]
    WrongProfile { expected: String, found: String },

    /// The app's engine has no way to do this.
    #[error(
        "the `{engine}` engine lacks this capability: {capability}{}",
        hint("the table in the manual's page \"Engines\" says what each engine can do")
    )]
    Unsupported { engine: &'static str, capability: &'static str },

    /// The driver refused a command, or could not be reached.
    #[error("the driver answered: {0}")]
    Driver(#[from] super::DriverError),

    /// The driver cannot or will not use the mouse or the keyboard.
    #[error(
        "the driver refused real input: {answer}{}",
        hint(
            "use a driver that supports WebDriver's actions; only `dispatch` sends scripted events"
        )
    )]
    InputRefused { answer: String },

    /// The test's private display refused a request, or could not be reached.
    #[error("the display answered: {0}")]
    Display(Box<dyn std::error::Error + Send + Sync>),

    /// The page did not come to look like its stored picture.
    #[error("{difference}{}{}", note("stored", reference.display()), hint(fix))]
    ScreenshotDiffers { reference: PathBuf, difference: String, fix: String },

    /// There is no stored picture to compare the page with.
    #[error("there is no stored picture yet{}{}", note("expected", reference.display()), hint(fix))]
    ScreenshotMissing { reference: PathBuf, fix: String },

    /// An npm package that a terminal page needs is not installed.
    #[error(
        "no `node_modules` in or above {} has {package}{}",
        dir.display(),
        hint(format_args!("npm install --save-dev {package}"))
    )]
    MissingPackage { package: &'static str, dir: PathBuf },

    /// The page does not expose its terminal.
    #[error(
        "the build lacks the terminal's debug hook, or its pane is not open{}{}",
        note("last seen", seen),
        hint(
            "a bundler decides this when it builds the frontend: set its flag in `[build] env` or a variant's `env`"
        )
    )]
    MissingHook { seen: String },

    /// A file is not a terminal recording, or a script for one, that we can use.
    #[error("{} cannot be used: {problem}", path.display())]
    BadRecording { path: PathBuf, problem: String },

    /// A terminal is not as a recording's checkpoint says.
    #[error("the checkpoint {name:?} is not met{}", note("differs", differences.join("\n")))]
    CheckpointMissed { name: String, differences: Vec<String> },

    /// The rendering lab found something wrong. Each finding begins with its state.
    #[error("the terminal does not pass its audits{}", note("found", findings.join("\n")))]
    AuditFailed { findings: Vec<String> },

    /// A condition that had to hold for a while did not.
    #[error("it was false after {}{}", humantime::format_duration(*after), note("last seen", last_seen))]
    DidNotHold { after: Duration, last_seen: String },

    /// A cleanup or an HTTP handler of the test's own failed.
    #[error("{problem}")]
    Callback { problem: String },

    /// SQLite refused a database or a query.
    #[error("SQLite answered: {message}{}", note("query", sql))]
    Sqlite { message: String, sql: String },

    /// A provider was opted in to, and lacks something that its table asks for.
    #[error("the provider `{provider}` is blocked, and was sent nothing{}", note("missing", missing.join("\n")))]
    ProviderBlocked { provider: String, missing: Vec<String> },

    /// A turn would go over a budget, or follow one that was lost.
    #[error("{problem}")]
    TurnRefused { problem: String },

    /// A provider's transcript shows that a turn cannot be proven.
    #[error("{problem}")]
    TurnFailed { problem: String },

    /// The operating system refused something.
    #[error("could not {verb} {}: {source}", path.display())]
    Io { verb: &'static str, path: PathBuf, source: io::Error },

    /// The app or its driver has done something that the call cannot go on from.
    #[error("{problem}{}", hint(fix))]
    Unexpected { problem: String, fix: String },

    /// The test asked for something that cannot work.
    #[error("{problem}{}", hint(fix))]
    Misuse { problem: String, fix: String },
}

const ADD_THE_PLUGIN: &str = r#"add these; the plugin's 0.2.3 goes with Tauri 2.10 to 2.12
Cargo.toml, [dependencies]: tauri-plugin-webdriver = { version = "0.2.3", optional = true }
Cargo.toml, [features]:     webdriver = ["dep:tauri-plugin-webdriver"]
the app's builder:          #[cfg(feature = "webdriver")]
                            let builder = builder.plugin(tauri_plugin_webdriver::init());
native-e2e.toml, [build]:   features = ["tauri/custom-protocol", "webdriver"]"#;

pub(crate) const EMBEDDED_IS_LATE: &str = "on the `embedded` engine the app must run the script in NATIVE_E2E_CHANNEL, as the manual's page \"Engines\" shows";

impl ErrorKind {
    /// In a launch, these say nothing of the app's behaviour: the test never got to it.
    pub(crate) fn is_lack_of_equipment(&self) -> bool {
        matches!(
            self,
            Self::DevServerBuild { .. }
                | Self::ProgramExited { .. }
                | Self::MissingProgram { .. }
                | Self::MissingPlugin { .. }
                | Self::PortNotOurs { .. }
                | Self::PortUnguarded { .. }
                | Self::SessionRefused { .. }
                | Self::DriverMismatch { .. }
                | Self::EdgeDriverMismatch { .. }
                | Self::NativeDriverExited { .. }
                | Self::Display(_)
        )
    }
}
