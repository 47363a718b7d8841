//! One request to a provider, and the wait for its reply.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::proof::{self, Finding};
use super::transcript::{JsonLines, Transcript};
use super::turn_log::{self, Folder, Line, State};
use super::{Provider, Shared};
use crate::context::action::Action;
use crate::error::{Error, ErrorKind, IoContext, excerpt};
use crate::journal::clip;
use crate::sandbox::dirs::units;
use crate::wait::{Deadline, Seen};

/// Each look reads the whole transcript.
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

/// A prompt to send through the app, once. [`Provider::turn`] makes one.
///
/// A test that leaves a real provider's turn without a proven reply fails.
///
/// That holds even if the test catches the error. After a turn that failed, timed out or was
/// dropped, the test gets no other.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # use std::time::Duration;
/// # async fn example(app: App, claude: Provider) -> Result {
/// let turn = claude.turn()?;
/// println!("waiting to hear {}", turn.marker());
/// app.invoke::<()>("send", json!({ "prompt": turn.prompt() })).await?;
/// let reply = turn.reply().timeout(Duration::from_secs(90)).await?;
/// println!("{} said {:?} in {}", reply.model, reply.text, reply.session);
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "it is uncertain until `reply` has been awaited"]
pub struct Turn {
    provider: Provider,
    record: turn_log::Turn,
    /// Whether its provider has it in its list yet.
    pub(super) is_counted: bool,
}

/// What a provider wrote in answer to a [`Turn`]. It holds that turn's marker.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reply {
    /// Its parts, with a line break between them.
    pub text: String,
    /// The provider's own name for the conversation.
    pub session: String,
    /// The model, as the provider names it.
    pub model: String,
    /// The provider's working directory, if its transcript says.
    pub cwd: Option<PathBuf>,
}

impl Turn {
    pub(super) fn begin(provider: &Provider, earlier: usize, prompt: &str) -> Result<Self, Error> {
        let marker = proof::fresh_marker().could_not("make a marker for", provider.name())?;
        let record = turn_log::Turn {
            provider: provider.name().to_owned(),
            number: earlier + 1,
            began: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            request: prompt.replace("{marker}", &marker),
            marker,
            ..Default::default()
        };
        let turn = Self { provider: provider.clone(), record, is_counted: false };
        turn.write()?;
        let journal = &provider.0.context.sandbox.journal;
        journal.note(format!("{turn} is about to be sent: {}", turn.prompt()));
        Ok(turn)
    }

    /// The text to send.
    pub fn prompt(&self) -> &str {
        &self.record.request
    }

    /// What the prompt asks to hear. No other turn has it.
    pub fn marker(&self) -> &str {
        &self.record.marker
    }

    /// Waits, as long as for a launch, until the provider's own transcript shows this request and
    /// then a reply with the marker. `[provider.NAME.transcript]` says how to read that.
    ///
    /// The transcript must have exactly one request with the marker. The reply must follow in that
    /// session, before any other request or error, and have the marker outside any copy of the
    /// prompt. It must also name its model. If you asked for a model, that name must contain yours,
    /// without any `vendor/`.
    ///
    /// In the table, `files` is a glob below `{home}/`. Each line of those files is JSON, and
    /// together they may have 64 MiB. Every other key takes the texts `at` some JSON pointers from
    /// the lines that match its `when`, and a `*` stands for every item of an array. `request` and
    /// `reply` are what the model was asked and what it wrote, and the optional `error` says that
    /// it could not answer. `session`, `model` and the optional `cwd` each hold until the file
    /// gives another.
    #[track_caller]
    pub fn reply(self) -> Action<Reply> {
        let Shared { context, grant, .. } = &*self.provider.0;
        let transcript = JsonLines {
            provider: grant.name.clone(),
            format: grant.table.transcript.clone(),
            home: context.sandbox.dirs.home.clone(),
        };
        self.reply_from(transcript)
    }

    /// As [`reply`](Self::reply), for a provider whose transcript or output you read yourself. See
    /// [`Transcript`].
    #[track_caller]
    pub fn reply_from(self, transcript: impl Transcript) -> Action<Reply> {
        let (context, what) =
            (self.provider.0.context.clone(), format!("wait for the reply to {self}"));
        context.slow_action(what, |deadline| self.wait(transcript, deadline))
    }

    async fn wait(
        mut self,
        transcript: impl Transcript,
        deadline: Deadline,
    ) -> Result<Reply, Error> {
        // First, so that a wait which the test abandons is followed by no other turn either.
        self.stands(State::Unanswered);
        let (transcript, latest) = (Arc::new(Mutex::new(transcript)), Mutex::new(None));
        let look = || async {
            let transcript = transcript.clone();
            let read = tokio::task::spawn_blocking(move || transcript.lock().unwrap().read()).await;
            let said = match read.map_err(|it| ErrorKind::Callback { problem: it.to_string() })? {
                Ok(said) => said,
                // A file that is not there yet, or half written.
                Err(error) => match error.downcast::<Error>() {
                    Ok(ours) if matches!(ours.kind(), ErrorKind::Misuse { .. }) => {
                        return Err(ours);
                    }
                    Ok(ours) => return Ok(Seen::Waiting(ours.kind().to_string())),
                    Err(other) => return Ok(Seen::Waiting(excerpt(format_args!("{other:#}")))),
                },
            };
            let (finding, reply) = proof::judge(&self.record, self.provider.model(), &said);
            *latest.lock().unwrap() = reply;
            match finding {
                Finding::Proven => Ok(Seen::Ready(())),
                Finding::NotYet(seen) => Ok(Seen::Waiting(seen)),
                Finding::Failed(problem) => Err(ErrorKind::TurnFailed { problem }.into()),
            }
        };
        let outcome = deadline.poll_every(BETWEEN_LOOKS, look).await;
        let reply = latest.into_inner().unwrap();
        self.stands(match outcome.as_ref().map_err(Error::kind) {
            Ok(()) => State::Proven,
            Err(ErrorKind::TurnFailed { .. }) => State::Failed,
            Err(_) if reply.as_ref().is_some_and(|reply| !reply.text.is_empty()) => State::Failed,
            Err(_) => State::Unanswered,
        });
        self.record.problem = outcome.as_ref().err().map(Error::to_string);
        if let Some(Reply { text, session, model, cwd }) = reply.clone() {
            let known = |text: String| Some(text).filter(|text| !text.is_empty());
            self.record.cwd = cwd.map(|cwd| self.folder(&cwd));
            let record = &mut self.record;
            (record.reply, record.session, record.model) =
                (known(text), known(session), known(model));
        }
        self.write()?;
        outcome.map(|()| reply.expect("a proof has a reply"))
    }

    fn stands(&mut self, state: State) {
        self.record.state = state;
        self.provider.0.turns.lock().unwrap()[self.record.number - 1] = state;
    }

    fn folder(&self, path: &Path) -> Folder {
        let home = &*self.provider.0.context.sandbox.dirs.home;
        let bases = [("{home}", Some(home)), ("{workspace}", self.provider.workspace())];
        let inside = bases.into_iter().find_map(|(name, base)| {
            let rest = path.strip_prefix(base?).ok()?;
            Some(Path::new(name).iter().chain(rest).collect::<PathBuf>())
        });
        Folder { path: inside.as_deref().unwrap_or(path).display().to_string(), units: units(path) }
    }

    fn write(&self) -> Result<(), Error> {
        let Shared { context, is_real: true, .. } = &*self.provider.0 else { return Ok(()) };
        let (journal, mut record) = (&context.sandbox.journal, self.record.clone());
        let turn_log::Turn { request, problem, session, model, reply, cwd, .. } = &mut record;
        let texts = [problem, session, model, reply].into_iter().flatten();
        for text in texts.chain([request]).chain(cwd.as_mut().map(|cwd| &mut cwd.path)) {
            journal.secrets().hide(text);
            clip(text);
        }
        turn_log::append(journal.dir(), &Line::Turn(record.into()))
    }
}

impl Drop for Turn {
    /// Nothing can prove it now, and it may have been sent: another turn would be its replay.
    fn drop(&mut self) {
        if self.is_counted && self.record.state == State::Sent {
            self.stands(State::Unanswered);
        }
    }
}

impl std::fmt::Display for Turn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "turn {} of {}", self.record.number, self.record.provider)
    }
}
