//! What a test leaves behind for a person to read.
//!
//! A run is a [`model::Report`], and one test's journal is a [`trace::Trace`]. `run.json` is the
//! first as it stands, and [`html`] draws from those two alone.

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
