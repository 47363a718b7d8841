//! The runner's side of a running test: it keeps the clock, and answers the test's requests.

use std::io::IsTerminal;
use std::path::Path;
use std::time::{Duration, Instant};

use super::suite::Suite;
use crate::artifact::{FrozenPair, Lease};
use crate::context::Permit;
use crate::error::{Result, hint, note};
use crate::os::Duplex;
use crate::process::supervisor::Supervised;
use crate::run::lock::Lock;
use crate::runner::builtin::Kind;
use crate::runner::definition::Entry;
use crate::runner::messages::{self, Ending, Plan, Received, Receiver, ToRunner, ToTest};

/// How long a test that is out of time has to keep its evidence.
const LAST_WORDS: Duration = Duration::from_secs(8);

pub(super) struct Dispatcher<'a> {
    suite: &'a Suite,
    entry: &'a Entry,
    /// Given up before the turn, so that the next test finds this copy free and needs no other.
    lease: Option<Lease>,
    /// Held until the test's processes are gone, which is after its last message.
    turn: Option<Lock>,
    /// Spent on building, freezing and queueing, which are no part of the test's time.
    pub waited: Duration,
    /// What went wrong after the body.
    pub afterwards: Vec<String>,
}

impl<'a> Dispatcher<'a> {
    pub(super) fn new(suite: &'a Suite, entry: &'a Entry) -> Self {
        Self {
            suite,
            entry,
            turn: None,
            lease: None,
            waited: Duration::ZERO,
            afterwards: Vec::new(),
        }
    }

    fn pair(&mut self) -> Result<FrozenPair> {
        let lease = match self.lease.take() {
            Some(lease) => lease,
            None => self.suite.pair(self.entry.definition.variant)?.lease()?,
        };
        Ok(self.lease.insert(lease).pair.clone())
    }

    fn permit(&mut self) -> Result<Permit> {
        let variant = self.entry.definition.variant;
        // Nobody should wait for a build to hear that a program is missing.
        let driver = self.suite.driver(variant)?;
        // No turn is held during a build, and no copy of the app while waiting for a turn.
        self.suite.pair(variant)?;
        self.take_turn()?;
        Ok(Permit { driver, pair: self.pair()? })
    }

    fn off_the_clock<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let began = Instant::now();
        let result = work(self);
        self.waited += began.elapsed();
        result
    }

    fn take_turn(&mut self) -> Result {
        if self.turn.is_none() && self.entry.kind() != Kind::Session {
            self.turn = Some(self.suite.turn_to_launch()?);
        }
        Ok(())
    }

    /// Gives up the test's turn. Returns what it was given to run.
    pub(super) fn finish(self) -> Option<FrozenPair> {
        self.lease.as_ref().map(|lease| lease.pair.clone())
    }

    /// Returns `None` if the test's process went without a word. An error means that the test
    /// could not be given what it asked for. Under a debugger there is no `process`.
    pub(super) fn dispatch(
        &mut self,
        link: &Duplex,
        process: Option<&Supervised>,
        plan: &Plan,
        timeout: Duration,
    ) -> Result<Option<Ending>> {
        let mut receiver = Receiver::new(link)?;
        // A process that cannot be written to has ended, and the next read says so.
        let _ = messages::send(link, plan);
        let error = match self.listen(link, process, &mut receiver, plan, timeout, false) {
            Err(error) => error,
            ending => return ending,
        };
        // The test is over, but may have deferred something before it asked.
        let _ = messages::send(link, &ToTest::TimeUp);
        // A cleanup that asks again is refused too, and must not cost the others their turn.
        let time = time_for_a_cleanup(plan);
        while self.listen(link, process, &mut receiver, plan, time, true).is_err() {}
        Err(anyhow::anyhow!("{error}{}", note("and then", self.afterwards.join("\n"))))
    }

    fn listen(
        &mut self,
        link: &Duplex,
        process: Option<&Supervised>,
        receiver: &mut Receiver,
        plan: &Plan,
        timeout: Duration,
        mut out_of_time: bool,
    ) -> Result<Option<Ending>> {
        let mut remaining = Some(timeout).filter(|_| !self.suite.debugged);
        let mut pauses = 0_usize;
        loop {
            // The clock runs only while we listen: never while we build, queue or wait for a person.
            let listening = Instant::now();
            let is_running = pauses == 0 || out_of_time;
            let heard = receiver.next(remaining.filter(|_| is_running));
            if is_running {
                remaining = remaining.map(|time| time.saturating_sub(listening.elapsed()));
            }
            let answer = match heard {
                Received::Closed | Received::Nothing | Received::Message(ToRunner::Ended(_))
                    if out_of_time =>
                {
                    return Ok(Some(Ending::TimedOut));
                }
                Received::Closed => return Ok(None),
                Received::Message(ToRunner::Ended(ending)) => {
                    let _ = messages::send(link, &ToTest::Goodbye);
                    return Ok(Some(ending));
                }
                Received::Nothing => {
                    (out_of_time, remaining) = (true, Some(LAST_WORDS));
                    // The test's process may be waiting for one of them, deaf to all else.
                    for stopped in process.into_iter().flat_map(Supervised::resume_stopped) {
                        self.afterwards.push(format!("{stopped} was stopped by a signal"));
                    }
                    ToTest::TimeUp
                }
                Received::Message(ToRunner::NeedPair) => {
                    ToTest::Pair(self.off_the_clock(Self::pair)?)
                }
                Received::Message(ToRunner::NeedPermit) => {
                    ToTest::Permit(self.off_the_clock(Self::permit)?)
                }
                Received::Message(ToRunner::NeedTurn) => {
                    self.off_the_clock(Self::take_turn).map(|()| ToTest::Turn)?
                }
                Received::Message(ToRunner::Secret(secret)) => {
                    plan.secrets.add(secret);
                    ToTest::Hidden
                }
                Received::Message(ToRunner::Step(name)) => {
                    eprintln!("  step: {}", plan.secrets.hidden(name));
                    let pause = plan.watch.map(|watch| watch.step_delay).unwrap_or_default();
                    remaining = remaining.map(|time| time + pause);
                    continue;
                }
                Received::Message(ToRunner::Paused(session)) => {
                    pauses += 1;
                    match &self.suite.on_session {
                        Some(tell) => tell(&session),
                        None => announce_pause(&self.entry.name, &session),
                    }
                    continue;
                }
                Received::Message(ToRunner::Resumed) => {
                    pauses = pauses.saturating_sub(1);
                    continue;
                }
                Received::Message(ToRunner::CleaningUp) => {
                    remaining = remaining.map(|_| time_for_a_cleanup(plan));
                    continue;
                }
                Received::Message(ToRunner::Afterwards(problem)) => {
                    self.afterwards.push(problem);
                    continue;
                }
                Received::Message(ToRunner::Holding(problem)) => {
                    wait_for_enter(&self.entry.name, problem.map(|it| plan.secrets.hidden(it)));
                    remaining = remaining.map(|time| time.max(LAST_WORDS));
                    ToTest::Close
                }
            };
            let _ = messages::send(link, &answer);
        }
    }
}

/// The test's process keeps the limit itself, and then needs time to say so.
fn time_for_a_cleanup(plan: &Plan) -> Duration {
    plan.settings.limits.launch_timeout.0.saturating_add(LAST_WORDS)
}

fn announce_pause(test: &str, session: &Path) {
    let look = "native-e2e verify snapshot --session SESSION; `verify stop` lets it go on";
    eprintln!("{test} is paused{}{}", note("session", session.display()), hint(look));
}

/// With no terminal there is nobody to press it.
fn wait_for_enter(test: &str, problem: Option<String>) {
    let stdin = std::io::stdin();
    if stdin.is_terminal() {
        // The report comes only after Enter, and by then there is nothing left to look at.
        if let Some(problem) = problem {
            eprintln!("  {problem}");
        }
        eprintln!("  {test} has ended; press Enter to close its app");
        let _ = stdin.read_line(&mut String::new());
    }
}
