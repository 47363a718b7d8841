//! A provider that answers from a script: the test's side of it.

pub(crate) mod program;

use std::panic::Location;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use self::program::{Logged, Script, Step};
use super::Provider;
use super::grant::Grant;
use super::turn_log::{self, Line};
use crate::config::provider::Name;
use crate::context::TestContext;
use crate::context::action::Action;
use crate::context::pending::Pending;
use crate::error::{Error, IoContext, Result};
use crate::fixture::script::{RealNames, install_script, script_path};
use crate::run::files::write_json;
use crate::wait::Seen;

/// In the test's home, where a real provider keeps its transcripts too.
const FOLDER: &str = ".native-e2e-mocks";

/// The script of a [`MockProvider`]. [`Test::mock_provider`](crate::Test::mock_provider) makes one.
///
/// Each prompt takes the script's next steps, up to a [`reply`](Self::reply) or a
/// [`fail`](Self::fail), however often the program is started.
///
/// A prompt after the script's end makes the program fail. Neither a mock nor a fake program can
/// have the name of a real provider, or of its `program`.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # use std::time::Duration;
/// # fn example(t: &Test) -> Result {
/// let mock = t.mock_provider("parrot")
///     .hold().ready("parrot is ready")
///     .reply("You said {prompt}")
///     .delay(Duration::from_millis(200)).reply("{marker}")
///     .fail("rate limit reached", 3)
///     .install()?;
/// # Ok(()) }
/// ```
#[must_use = "there is no such program until `install` is called"]
pub struct MockProviderBuilder {
    context: TestContext,
    name: String,
    script: Script,
    /// The pauses that no answer follows yet.
    pending: Vec<Step>,
    installation: Pending,
}

impl MockProviderBuilder {
    #[track_caller]
    pub(crate) fn new(context: &TestContext, name: &str, real_names: RealNames) -> Self {
        let script = Script { real_names, ..Script::default() };
        let installation = context.pending.add(&format!("mock {name:?}"), "installed");
        Self {
            context: context.clone(),
            name: name.to_owned(),
            script,
            pending: Vec::new(),
            installation,
        }
    }

    /// Makes this line the program's start-up signal: each start takes the pauses that come before
    /// this call, and then prints it.
    pub fn ready(mut self, line: impl Into<String>) -> Self {
        self.script.start.append(&mut self.pending);
        self.script.start.push(Step::Print(line.into()));
        self
    }

    /// Pauses for this long.
    pub fn delay(mut self, time: Duration) -> Self {
        self.pending.push(Step::Delay(time));
        self
    }

    /// Pauses until the test calls [`MockProvider::release`].
    pub fn hold(mut self) -> Self {
        self.script.holds += 1;
        self.pending.push(Step::Hold(self.script.holds));
        self
    }

    /// Answers a prompt with this line. `{prompt}` and a [`Turn`](crate::Turn)'s `{marker}` in it
    /// are replaced.
    pub fn reply(self, text: impl Into<String>) -> Self {
        self.answer(Step::Reply(text.into()))
    }

    /// Answers a prompt by printing this on standard error, and exiting with `code`.
    pub fn fail(self, message: impl Into<String>, code: u8) -> Self {
        self.answer(Step::Fail(message.into(), code))
    }

    fn answer(mut self, last: Step) -> Self {
        self.pending.push(last);
        self.script.answers.push(std::mem::take(&mut self.pending));
        self
    }

    /// Puts the program on `PATH`. From here on, nothing that this test proves counts as real.
    #[track_caller]
    pub fn install(mut self) -> Result<MockProvider> {
        let (what, at) = (format!("mock {:?}", self.name), Location::caller());
        self.installation.settle();
        let context = self.context.clone();
        Ok(self.write().map_err(|error| context.hand_over(error, what, at))?)
    }

    fn write(self) -> Result<MockProvider, Error> {
        let Self { context, name, script, pending, .. } = self;
        script.real_names.refuse(&name)?;
        let Name(name) = name.try_into().map_err(|problem| Error::misuse(problem, ""))?;
        if !pending.is_empty() {
            let fix = "end it with `reply`, `fail` or `ready`";
            return Err(Error::misuse("its script ends with a pause", fix));
        }
        let dirs = &context.sandbox.dirs;
        let (dir, path) = (dirs.home.join(FOLDER).join(&name), script_path(dirs, &name));
        if dir.exists() {
            return Err(Error::misuse("this test already has that mock", "give it one script"));
        }
        turn_log::append(context.sandbox.journal.dir(), &Line::Mock(name.clone()))?;
        std::fs::create_dir_all(&dir).could_not("create", &dir)?;
        write_json(&dir.join(program::SCRIPT), &script)?;
        install_script(&path, program::FLAG, &dir).could_not("write", &path)?;

        let text = |role| json!({ "when": { "/role": role }, "at": ["/text"] });
        let mut grant = Grant::of_a_mock(&name);
        grant.table.transcript = serde_json::from_value(json!({
            "files": format!("{{home}}/{FOLDER}/{name}/{}", program::LOG),
            "request": text("request"),
            "reply": text("reply"),
            "error": text("error"),
            "session": { "at": ["/session"] },
            "model": { "at": ["/model"] },
        }))
        .expect("it is a format");
        Ok(MockProvider { provider: Provider::new(&context, grant, false), dir, path })
    }
}

/// A scripted provider, which is a program on `PATH` until the test ends. With `-p PROMPT` or
/// `--prompt PROMPT` it answers that and exits; otherwise each line of its input is a prompt.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # async fn example(t: &Test) -> Result {
/// let mock = t.mock_provider("parrot").hold().reply("{marker}").install()?;
/// let app = t.app().env("PROVIDER", mock.path()).launch().await?;
/// mock.started().await?;
///
/// let turn = mock.provider().turn()?;
/// app.invoke::<()>("send", json!({ "prompt": turn.prompt() })).await?;
/// app.test_id("spinner").expect_visible().await?;
/// mock.release()?;
/// turn.reply().await?;
/// assert_eq!(mock.prompts()?.len(), 1);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct MockProvider {
    provider: Provider,
    dir: PathBuf,
    path: PathBuf,
}

impl MockProvider {
    /// The program's absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For turns, and for code that a real provider's test shares. It has no budget, and a turn
    /// that fails does not fail the test.
    pub fn provider(&self) -> &Provider {
        &self.provider
    }

    /// Waits until the program has been started, and has given its start-up signal.
    #[track_caller]
    pub fn started(&self) -> Action<()> {
        let (mock, what) = (self.clone(), format!("wait for {} to start", self.provider.name()));
        self.provider.0.context.slow_action(what, |deadline| async move {
            let look = || async {
                Ok(match mock.logged("ready")?.is_empty() {
                    true => Seen::Waiting("it has not started".into()),
                    false => Seen::Ready(()),
                })
            };
            deadline.poll(look).await
        })
    }

    /// Ends the script's next [`hold`](MockProviderBuilder::hold), now or when it is reached.
    #[track_caller]
    pub fn release(&self) -> Result {
        let (logged, at) = (Logged::new("release", ""), Location::caller());
        let written = program::log(&self.dir, &logged).could_not("write in", &self.dir);
        Ok(written.map(drop).map_err(|error| error.during("release the mock", at))?)
    }

    /// Every prompt so far, oldest first. A prompt is recorded before it is answered.
    #[track_caller]
    pub fn prompts(&self) -> Result<Vec<String>> {
        let at = Location::caller();
        Ok(self.logged("request").map_err(|error| error.during("prompts", at))?)
    }

    fn logged(&self, role: &str) -> Result<Vec<String>, Error> {
        program::logged(&self.dir, role).could_not("read in", &self.dir)
    }
}
