//! What runs in each document besides the monitor, ahead of the page's own scripts.

use super::pristine;

/// The frame is the one from which the pristine scope borrows originals.
const IS_A_PAGES: &str = "window.name !== 'native-e2e spare'";

/// Runs the test's scripts, which it is given as functions, once in each document.
const RUN: &str = include_str!("init.js");

/// Statements. Both are empty for a launch with no init script, clock or route.
#[derive(Clone, Default)]
pub(crate) struct InitScripts {
    before: String,
    after: String,
}

impl InitScripts {
    /// `own` is a script of ours with the statement that starts it, and `tests` are the test's.
    pub(crate) fn new(own: Option<(&str, &str)>, tests: &[String]) -> Self {
        if own.is_none() && tests.is_empty() {
            return Self::default();
        }
        let (source, start) = own.unwrap_or_default();
        let mark = "Reflect.defineProperty(window, 'native-e2e init', { value: new WeakSet() });";
        let before = pristine::script("", &[source], &format!("{mark}{start}"));
        let functions: Vec<_> = tests.iter().map(|script| as_a_function(script)).collect();
        // Outside the pristine scope and strict mode, as if the page had them.
        let run =
            format!("(() => {{ {RUN} return runInitScripts; }})()([{}])", functions.join(","));
        let [before, after] = [before, run].map(|code| format!("if ({IS_A_PAGES}) {code};\n"));
        Self { before, after }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.before.is_empty()
    }

    /// The test's scripts come last, so that the monitor sees what they log, throw and call.
    pub(super) fn around(&self, monitor: &str) -> String {
        format!("{}{monitor};\n{}", self.before, self.after)
    }
}

/// It is part of our source, because a page's policy usually forbids evaluating a string.
pub(crate) fn as_a_function(script: &str) -> String {
    format!("function () {{ {script}\n}}")
}
