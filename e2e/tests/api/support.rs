use std::fmt::Debug;

use native_e2e::prelude::*;
use native_e2e::{Action, Error, ErrorKind};

/// Desk, showing `ui/lab/PAGE.html`.
#[track_caller]
#[allow(dead_code)]
pub fn lab(t: &Test, page: &str) -> Action<App> {
    t.app().args(["--lab", page]).ready("body").launch()
}

/// Our error, out of a call that must have failed.
#[track_caller]
pub fn failure<T: Debug>(result: Result<T>) -> Error {
    result.expect_err("this call should fail").downcast().expect("with an error of ours")
}

/// Checks that a call failed for a `cause`, and that its message has all of `texts`.
#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, cause: fn(&ErrorKind) -> bool, texts: &[&str]) {
    let error = failure(result);
    let message = error.to_string();
    assert!(cause(error.kind()) && texts.iter().all(|text| message.contains(text)), "{message}");
}
