//! What a test leaves behind for a person to read.
//!
//! A run is a [`model::Report`], and one test's journal is a [`trace::Trace`]. `run.json` is the
//! first as it stands, and [`html`] draws from those two alone.
//!
//! The page is a single file with no scripts, and its times leave out the build and the wait for a
//! turn. It keeps this much evidence, and says where it has left some out:
//!
//! - the first and last 1 MiB of each program's output, the console, Tauri's commands, and what the
//!   test prints;
//! - 256 KiB of one entry in the timeline, and the last 1 MiB of a file in `[app] logs`;
//! - 500,000 characters of a window's DOM, which includes open shadow roots, same-origin frames and
//!   the values of fields, except passwords and hidden inputs;
//! - attachments of up to 8 MiB each and 32 MiB per test, while the rest stay beside the page.
//!
//! A run that is refused because of its environment variables or its home has no report. A
//! `run.json` is not read if it has an unknown version or is over 256 MiB.

pub(crate) mod failure;
mod html;
pub(crate) mod matrix;
#[cfg(feature = "cli")]
pub(crate) mod merge;
pub(crate) mod model;
pub(crate) mod origin;
pub(crate) mod processes;
#[cfg(feature = "cli")]
pub(crate) mod public;
#[cfg(feature = "cli")]
pub(crate) mod stored;
mod text;
pub(crate) mod trace;
pub(crate) mod writer;

/// In a run's folder.
const JSON: &str = "run.json";

/// In the folder of a run that has a provider matrix.
const MATRIX: &str = "matrix.md";

/// In a run's folder, and in a failed test's.
const PAGE: &str = "index.html";

/// In the folder that all runs share: a link to the run that began last.
pub(crate) const LAST: &str = "last";
