//! What a run prints, in libtest's formats. libtest-mimic's own printer has no place for a passing
//! test's output, and in JSON says that a test has started only once it has ended.

mod json;
mod text;

use std::io::Write;
use std::time::Duration;

use libtest_mimic::Conclusion;

use super::args::Args;
use crate::runner::definition::Entry;
use crate::runner::parent::execute::Finished;
use crate::runner::parent::verdict::Verdict;

pub(in crate::runner) trait Printer: Send + Sync {
    /// `ignored` says why a plain run would leave a test out.
    fn list(&self, entries: &[Entry], ignored: &dyn Fn(&Entry) -> Option<String>);
    fn suite_started(&self, count: usize);
    fn started(&self, name: &str);
    fn ended(&self, name: &str, finished: &Finished);
    fn suite_ended(&self, conclusion: &Conclusion, took: Duration);
}

/// With `announce`, a test's line is begun before it runs.
pub(in crate::runner) fn for_args(args: &Args, announce: bool) -> Box<dyn Printer> {
    if args.wants_json() { Box::new(json::Json) } else { Box::new(text::Text::new(args, announce)) }
}

pub(in crate::runner) fn print(text: &str) {
    // A reader that has gone, such as `head`, must not stop tests from being cleaned up.
    let mut stdout = std::io::stdout().lock();
    let _ = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
}
