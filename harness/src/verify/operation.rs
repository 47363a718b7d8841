//! What a controller can be asked. The shell's commands and the MCP tools are both made from
//! [`Operation`], whose doc comments are their help.

use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::clock::ClockChange;
use super::input::{Click, Drag, DropFiles, Files, Keyboard, Mouse, Pointing, Scroll};
use super::mocks::Mocking;
use super::routes::Routing;
use super::selector::Selector;
use super::waiting::WaitFor;
use crate::error::{Error, IoContext};
use crate::matcher::{Kind, Matcher};

/// In bytes.
pub(crate) const LARGEST_REQUEST: usize = 8 << 20;

/// Where a [`Request`] is posted.
pub(crate) const PATH: &str = "/command";

#[derive(Deserialize, Serialize)]
pub(crate) struct Request {
    pub operation: Operation,
    pub window: Option<String>,
    pub timeout: Option<Duration>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::Subcommand))]
pub(crate) enum Operation {
    /// Outline the page: its route, and each element's role, name, state, test id and ref
    ///
    /// An outline has about 1,000 lines at most, and 100 for one list, and marks where it leaves
    /// some out. Use `--selector` to see a part, and `nth=` or `with_text=` to reach a long list's
    /// later items.
    ///
    /// A frame of another origin is not in the outline. Search inside it, as in `e36 > body`, and
    /// put the same frame before the refs that you get. Refs from another window need its
    /// `--window`.
    Snapshot(Anywhere),
    /// Read the text that an element or the page shows, and a field's value
    ///
    /// It gives 20,000 characters at most.
    Text(Anywhere),
    /// Click an element with the real mouse, once it can be clicked
    Click(Click),
    /// Move the mouse over an element
    Hover(Pointing),
    /// Drag an element to another, or by a distance
    Drag(Drag),
    /// Scroll an element into view, or turn the wheel over it
    Scroll(Scroll),
    /// Click a checkbox, a radio button or a switch unless it is checked
    Check(Pointing),
    /// Click a checkbox or a switch if it is checked
    Uncheck(Pointing),
    /// Give an element the focus, with no click
    Focus(Element),
    /// Take the focus from an element
    Blur(Element),
    /// Move the mouse, press its button or let go of that, with no element to aim at
    ///
    /// An action that fails lets go of the button and of all keys.
    Mouse(Mouse),
    /// Hold keys, let go of them, or insert a text wherever the focus is
    ///
    /// An action that fails lets go of all keys and of the mouse's button.
    Keyboard(Keyboard),
    /// Choose files for a file input, or for the one that an element opens. With no path, empty it
    SetFiles(Files),
    /// Drop files on an element, as from a file manager
    DropFiles(DropFiles),
    /// Press a key for each character of the value, for a page that reacts to keys
    Type(Entry),
    /// Replace a field's text with the value
    Fill(Entry),
    /// Choose the option of a `<select>` whose label or value is the value
    Select(Select),
    /// Press a key or a shortcut, in an element or wherever the focus is
    Press(Press),
    /// Wait until an element is visible, or has a text, a value, a state, a count or an outline, or
    /// until the page has an address or a title
    WaitFor(WaitFor),
    /// Wait until a window is shown, is hidden, or draws something
    WaitForWindow(WaitForWindow),
    /// Wait for a native dialog or a page's alert, confirm or prompt, in any window, and read it.
    /// Answer it with a button, a prompt's text as the value, a picker's path, or cancel
    ///
    /// With no answer, the dialog stays open. A page's dialog always has the buttons `Cancel` and
    /// `OK`. While one is open, commands that need the page fail with `dialog-open`. Behind a
    /// native dialog, input waits and then times out.
    Dialog(Dialog),
    /// Take a picture of the page, or of an element
    Screenshot(Screenshot),
    /// Call a Tauri command, with the value as its JSON arguments
    Invoke(Invoke),
    /// Answer the page's calls of a Tauri command with the value as JSON, in the backend's place
    ///
    /// An exported test fails if the page never calls the command.
    Mock(Mocking),
    /// Answer the requests for an address, in the network's place
    ///
    /// The latest route that matches answers. For a page's first requests, see `start --route`.
    /// An exported test fails if no request meets the route.
    Route(Routing),
    /// List the requests that the app's pages have made, with method, url, headers, body and status
    Requests(Latest),
    /// Evaluate the value as a JavaScript expression in the page, and await it
    Eval(Eval),
    /// Read what the page has logged, and thrown and not caught
    Console(Console),
    /// Read what the app's process has printed
    Log(Latest),
    /// Load the page again, and wait until it is ready
    Reload,
    /// Move, pause, resume or set the pages' clock, in a session that was started with `--clock`
    Clock(ClockChange),
    /// Run the app's own CLI on the session's home
    Cli(Cli),
    /// Use the engine's DevTools protocol. The value is JSON with an "action": "targets"; "command"
    /// with "method", "params" and "sessionId"; "events" with "after" and "limit"; "wait-event"
    /// with "method" and "after"; or "detach". All but the first take a "target"
    ///
    /// It also works while the page is paused at a breakpoint. The answer has `targets`, a
    /// command's `result`, one `event`, or `events` with `next`, `latest` and `lost`. A protocol
    /// command that has timed out may still run. These commands are not exported.
    Devtools(Devtools),
    /// Start to record CPU time, long tasks, requests, IPC calls and the console
    PerformanceStart(Recorded),
    /// End the recording, write its report and a .cpuprofile, and name the top costs
    PerformanceStop(PerformanceStop),
    /// Check that the app answers, and list its windows
    Status,
    /// End the session and all its processes, or let a paused test go on
    ///
    /// It cancels open dialogs so that the app can quit, except in a paused test, and kills an app
    /// that does not quit in time. It returns when no process is left, and can be repeated.
    Stop,
    /// Bring the steps on disk up to date, for `export` to read
    #[cfg_attr(feature = "cli", command(skip))]
    Flush,
}

#[cfg(feature = "cli")]
pub(super) const SELECTOR: &str = "CSS, a snapshot's ref such as e12, or role=button \"Save\", test_id=ID, \
                        label=TEXT or text=TEXT; ` > ` searches inside the part before it";

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Element {
    #[cfg_attr(feature = "cli", arg(long, help = SELECTOR))]
    pub selector: Selector,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Anywhere {
    #[cfg_attr(feature = "cli", arg(long, help = SELECTOR))]
    pub selector: Option<Selector>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Input {
    /// The text, exactly
    #[cfg_attr(feature = "cli", arg(long, allow_hyphen_values = true))]
    value: Option<String>,
    /// Take the value from this file, such as /dev/stdin, without its last line break
    #[cfg_attr(feature = "cli", arg(long, conflicts_with = "value"))]
    #[serde(skip)]
    file: Option<PathBuf>,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Entry {
    #[cfg_attr(feature = "cli", arg(long, help = SELECTOR))]
    pub selector: Selector,
    #[cfg_attr(feature = "cli", command(flatten))]
    pub input: Input,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Press {
    #[cfg_attr(feature = "cli", arg(long, help = SELECTOR))]
    pub selector: Option<Selector>,
    /// Such as Enter, Escape or Mod+Shift+O
    #[cfg_attr(feature = "cli", arg(long, alias = "key", allow_hyphen_values = true))]
    pub value: String,
}

/// How a command's text is matched, where a plain string will not do.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Matching {
    /// Match the whole text, a part of it, or a JavaScript regular expression
    #[cfg_attr(feature = "cli", arg(id = "match", long = "match"))]
    pub kind: Option<Kind>,
    /// Take upper and lower case for the same
    #[cfg_attr(feature = "cli", arg(long))]
    any_case: bool,
}

impl Matching {
    /// `plain` is what a plain string means to the command.
    pub(super) fn of(&self, text: &str, plain: Kind) -> Matcher {
        let kind = self.kind.or(self.any_case.then_some(plain));
        Matcher { kind, text: text.to_owned(), any_case: self.any_case }
    }
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Select {
    #[cfg_attr(feature = "cli", command(flatten))]
    pub entry: Entry,
    /// Choose this option too, in a `<select multiple>`. Give it once for each
    #[cfg_attr(feature = "cli", arg(long, value_name = "OPTION", allow_hyphen_values = true))]
    pub also: Vec<String>,
    #[cfg_attr(feature = "cli", command(flatten))]
    pub matching: Matching,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Eval {
    #[cfg_attr(feature = "cli", command(flatten))]
    pub input: Input,
    /// The value is a function: call it with this element first
    #[cfg_attr(feature = "cli", arg(long))]
    pub selector: Option<Selector>,
    /// The value is a function: call it with the items of this JSON array
    #[cfg_attr(feature = "cli", arg(long, value_name = "JSON"))]
    pub args: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct WaitForWindow {
    /// A minimized window counts as hidden
    #[cfg_attr(feature = "cli", arg(long, default_value = "shown"))]
    pub state: WindowState,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum WindowState {
    Shown,
    Hidden,
    NotBlank,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(group(
    clap::ArgGroup::new("answer").args(["button", "cancel", "path", "value", "file"])
)))]
pub(crate) struct Dialog {
    /// Press the button that has exactly this label
    #[cfg_attr(feature = "cli", arg(long, value_name = "LABEL", allow_hyphen_values = true))]
    pub button: Option<String>,
    #[cfg_attr(feature = "cli", command(flatten))]
    pub matching: Matching,
    /// Close it with no answer
    #[cfg_attr(feature = "cli", arg(long))]
    pub cancel: bool,
    /// Give a file picker this path. A relative one starts at the session's home
    #[cfg_attr(feature = "cli", arg(long))]
    pub path: Option<String>,
    #[cfg_attr(feature = "cli", command(flatten))]
    pub input: Input,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Screenshot {
    #[cfg_attr(feature = "cli", arg(long, help = SELECTOR))]
    pub selector: Option<Selector>,
    /// Where to write the PNG [default: with the session's logs]
    #[cfg_attr(feature = "cli", arg(long))]
    pub output: Option<PathBuf>,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Invoke {
    /// The command's name
    #[cfg_attr(feature = "cli", arg(long))]
    pub command: String,
    #[cfg_attr(feature = "cli", command(flatten))]
    pub input: Input,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Console {
    /// Only errors
    #[cfg_attr(feature = "cli", arg(long))]
    pub errors: bool,
    #[cfg_attr(feature = "cli", command(flatten))]
    pub latest: Latest,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Latest {
    /// How many of the latest to give
    #[cfg_attr(feature = "cli", arg(long, default_value_t = 100))]
    pub limit: usize,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Cli {
    /// Its arguments
    #[cfg_attr(feature = "cli", arg(last = true))]
    pub args: Vec<String>,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Devtools {
    #[cfg_attr(feature = "cli", command(flatten))]
    pub input: Input,
    /// Write the answer to this file instead
    #[cfg_attr(feature = "cli", arg(long))]
    pub output: Option<PathBuf>,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Recorded {
    /// A DevTools target's id [default: the window's page]
    #[cfg_attr(feature = "cli", arg(long))]
    pub target: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct PerformanceStop {
    #[cfg_attr(feature = "cli", command(flatten))]
    pub recorded: Recorded,
    /// Where to write the report [default: beside the session file]
    #[cfg_attr(feature = "cli", arg(long))]
    pub output: Option<PathBuf>,
}

impl Operation {
    /// Settles what depends on the caller's folder and files, which the controller does not have.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) fn localize(&mut self) -> Result<(), Error> {
        match self {
            Self::Fill(Entry { input, .. })
            | Self::Type(Entry { input, .. })
            | Self::Select(Select { entry: Entry { input, .. }, .. })
            | Self::Invoke(Invoke { input, .. })
            | Self::Mock(Mocking { input, .. })
            | Self::Dialog(Dialog { input, .. })
            | Self::Eval(Eval { input, .. }) => input.load(),
            Self::Screenshot(Screenshot { output: Some(path), .. })
            | Self::PerformanceStop(PerformanceStop { output: Some(path), .. }) => {
                make_absolute(path)
            }
            Self::Devtools(Devtools { input, output }) => {
                output.iter_mut().try_for_each(make_absolute).and_then(|()| input.load())
            }
            _ => Ok(()),
        }
    }
}

/// A bare number is milliseconds.
#[cfg(feature = "cli")]
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    let milliseconds = text.parse::<u32>().map(|count| Duration::from_millis(count.into()));
    milliseconds.or_else(|_| humantime::parse_duration(text)).map_err(|error| error.to_string())
}

fn make_absolute(path: &mut PathBuf) -> Result<(), Error> {
    *path = std::path::absolute(&*path).could_not("find", &*path)?;
    Ok(())
}

impl Input {
    fn load(&mut self) -> Result<(), Error> {
        let Some(path) = self.file.take() else { return Ok(()) };
        let mut bytes = Vec::new();
        let file = std::fs::File::open(&path).could_not("open", &path)?;
        file.take(LARGEST_REQUEST as u64 + 1).read_to_end(&mut bytes).could_not("read", &path)?;
        check_size(bytes.len())?;
        let text =
            str::from_utf8(&bytes).map_err(std::io::Error::other).could_not("read", &path)?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        self.value = Some(text.strip_suffix('\n').unwrap_or(&text).to_owned());
        Ok(())
    }

    pub(super) fn given(&self) -> Option<&str> {
        self.value.as_deref()
    }

    pub(super) fn required(&self) -> Result<&str, Error> {
        self.given().ok_or_else(|| Error::misuse("there is no value", "give `--value` or `--file`"))
    }
}

pub(crate) fn check_size(bytes: usize) -> Result<(), Error> {
    if bytes <= LARGEST_REQUEST {
        return Ok(());
    }
    Err(Error::misuse(format_args!("the command is over {} MiB", LARGEST_REQUEST >> 20), ""))
}
