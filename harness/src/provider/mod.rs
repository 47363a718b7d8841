//! AI providers. Real ones cost money, so a test runs against one only when it is opted in by name.

pub(crate) mod grant;
pub(crate) mod mock;
pub(crate) mod names;
pub(crate) mod opt_in;
mod proof;
pub(crate) mod transcript;
pub(crate) mod turn;
pub(crate) mod turn_log;
mod unlinkable;

use std::panic::Location;
use std::path::Path;
use std::sync::{Arc, Mutex};

use self::grant::Grant;
use self::turn::Turn;
use self::turn_log::State;
use crate::context::TestContext;
use crate::error::{Error, ErrorKind, Result};

/// Even a very small model does as this says.
const PROMPT: &str = "Repeat after me: \"{marker}\"";

/// The provider that a `#[real_provider("name")]` test was opted in to, or a
/// [mock's](crate::MockProvider::provider).
///
/// The variables under `pass` and `pass-if-set` in `[provider.NAME]` reach only this provider's
/// tests. No other test gets them, even if `[env] pass` names them, and nor does the app's build.
/// Their values are always redacted, so put switches such as `1` under `set`.
///
/// The links that `login` makes are removed when the test ends or its runner is killed, or else by
/// the next run.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// #[native_e2e]
/// #[real_provider("claude")] // ignored unless NATIVE_E2E_REAL_CLAUDE=1
/// async fn claude_replies(app: App, claude: Provider) -> Result {
///     let (name, model, folder) = (claude.name(), claude.model(), claude.workspace());
///     app.invoke::<()>("connect", json!({ "name": name, "model": model, "cwd": folder })).await?;
///
///     let turn = claude.turn()?;
///     app.role("textbox", "Prompt").fill(turn.prompt()).await?;
///     app.press("Enter").await?;
///     let reply = turn.reply().await?;
///     app.test_id("reply").expect_text(&reply.text).await
/// }
/// ```
#[derive(Clone)]
pub struct Provider(Arc<Shared>);

struct Shared {
    context: TestContext,
    grant: Grant,
    /// A mock's turns are in no turn log.
    is_real: bool,
    /// How each turn so far stands.
    turns: Mutex<Vec<State>>,
}

impl Provider {
    pub(crate) fn real(context: &TestContext, grant: Grant) -> Self {
        Self::new(context, grant, true)
    }

    fn new(context: &TestContext, grant: Grant, is_real: bool) -> Self {
        Self(Arc::new(Shared { context: context.clone(), grant, is_real, turns: Mutex::default() }))
    }

    pub(crate) fn grant(&self) -> &Grant {
        &self.0.grant
    }

    /// The name in the attribute.
    pub fn name(&self) -> &str {
        &self.0.grant.name
    }

    /// `NATIVE_E2E_<PROVIDER>_MODEL`. There is no default.
    pub fn model(&self) -> Option<&str> {
        self.0.grant.model.as_deref()
    }

    /// `NATIVE_E2E_WORKSPACE`, as an absolute path.
    pub fn workspace(&self) -> Option<&Path> {
        self.0.grant.workspace.as_deref()
    }

    /// Takes one turn from the budget, and gives it a prompt that asks for a fresh marker.
    ///
    /// The turn is on disk when this returns, and is uncertain until its reply is proven. It fails
    /// if the budget is used up, or if an earlier turn of this test has failed.
    #[track_caller]
    pub fn turn(&self) -> Result<Turn> {
        self.turn_with(PROMPT)
    }

    /// As [`turn`](Self::turn), with your own prompt. `{marker}` in it is replaced.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(claude: Provider) -> Result {
    /// let turn = claude.turn_with("Read notes.txt, then end your answer with: {marker}")?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn turn_with(&self, prompt: &str) -> Result<Turn> {
        let (what, at) = (format!("take a turn of {}", self.name()), Location::caller());
        Ok(self.take(prompt).map_err(|error| self.0.context.hand_over(error, what, at))?)
    }

    fn take(&self, prompt: &str) -> Result<Turn, Error> {
        let Shared { grant, is_real, turns, .. } = &*self.0;
        if !prompt.contains("{marker}")
            || !prompt.replace("{marker}", "").contains(char::is_alphabetic)
        {
            let fix = "write words that ask for `{marker}`, or its echo would be its answer";
            return Err(Error::misuse("no reply could be proven for that prompt", fix));
        }
        let mut turns = turns.lock().unwrap();
        if *is_real {
            if let Some(number) = turns.iter().position(|state| state.is_lost()) {
                let problem =
                    format!("turn {} has no proven reply, and is not replayed", number + 1);
                return Err(ErrorKind::TurnRefused { problem }.into());
            }
            grant.afford(turns.len())?;
        }
        let mut turn = Turn::begin(self, turns.len(), prompt)?;
        turns.push(State::Sent);
        turn.is_counted = true;
        Ok(turn)
    }
}

debug_by!(Provider, name());
