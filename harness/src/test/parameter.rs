//! How a test's parameters are supplied.

use super::Test;
use crate::app::App;
use crate::error::{Error, Result};
use crate::provider::Provider;

/// A type that a test can take as a parameter, by value or by reference.
///
/// Parameters are supplied from left to right, before the body runs.
///
/// ```no_run
/// use native_e2e::{FromTest, prelude::*};
///
/// /// The app, with one agent already in it.
/// struct Staffed(App);
///
/// impl FromTest for Staffed {
///     async fn from_test(t: &Test) -> Result<Self> {
///         let app = t.launch().await?;
///         app.invoke::<Value>("spawn_agent", json!({ "name": "ada" })).await?;
///         Ok(Self(app))
///     }
/// }
///
/// #[native_e2e]
/// async fn counts(Staffed(app): Staffed) -> Result {
///     app.test_id("agent-count").expect_text("1 agent").await
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "a test cannot take `{Self}` as a parameter",
    label = "native-e2e does not know how to supply this",
    note = "take `App`, `&Test` or `Provider`, or implement `FromTest` for a type of your own"
)]
pub trait FromTest: Sized {
    #[doc(hidden)]
    const IS_REAL_PROVIDER: bool = false;

    /// Makes the value. An error fails the test.
    fn from_test(t: &Test) -> impl Future<Output = Result<Self>>;
}

impl FromTest for Test {
    async fn from_test(t: &Test) -> Result<Self> {
        Ok(t.clone())
    }
}

impl FromTest for App {
    #[track_caller]
    fn from_test(t: &Test) -> impl Future<Output = Result<Self>> {
        t.launch()
    }
}

impl FromTest for Provider {
    const IS_REAL_PROVIDER: bool = true;

    async fn from_test(t: &Test) -> Result<Self> {
        let ungated =
            || Error::misuse("this test has no provider", "add `#[real_provider(\"name\")]`");
        Ok(t.provider.clone().ok_or_else(ungated)?)
    }
}
