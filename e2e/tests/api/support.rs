use std::fmt::Debug;
use std::time::Duration;

use native_e2e::prelude::*;
use native_e2e::{Action, Error, ErrorKind};

/// Desk, showing `ui/lab/PAGE.html`.
#[track_caller]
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

/// Checks that a call is not ready at its first look, and that it says all of `texts` about that.
pub async fn assert_waits<T: Debug + Send + 'static>(call: Action<T>, texts: &[&str]) {
    let result = call.timeout(Duration::ZERO).await;
    assert!(result.is_err(), "a call should have waited, with {texts:?}");
    assert_fails(result, |cause| matches!(cause, ErrorKind::Timeout { .. }), texts);
}

/// Checks that a call is refused as one that cannot work, with all of `texts`.
#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T>, texts: &[&str]) {
    assert_fails(result, |cause| matches!(cause, ErrorKind::Misuse { .. }), texts);
}

/// What a page in `lab/locators` has recorded since this was last called.
#[track_caller]
pub fn recorded(app: &App) -> Action<Vec<String>> {
    app.eval("take()")
}
