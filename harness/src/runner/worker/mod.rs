//! The inside of a test's process: the body on the main thread, and our I/O on another.

mod panics;
mod unseen;

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::Context as _;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{Notify, oneshot, watch};

use self::panics::Panics;
use self::unseen::Checks;
use crate::app::monitor;
use crate::app::screenshot::keep_all_evidence;
use crate::artifact::FrozenPair;
use crate::config::vars::Watch;
use crate::context::{Boxed, Host, Permit, TestContext};
use crate::error::{Error, ErrorKind, Result, note, panic_text};
use crate::journal::{Event, Journal};
use crate::os::Duplex;
use crate::provider::Provider;
use crate::report::processes;
use crate::runner::builtin::{Builtin, Perform};
use crate::runner::definition::{self, Entry, Invocation};
use crate::runner::messages::{self, Ending, Plan, Received, Receiver, ToRunner, ToTest};
use crate::runner::problem::Problem;
use crate::sandbox::Sandbox;
use crate::secrets::Secret;
use crate::test::Test;
use crate::test::cleanup::Cleanups;

/// The argument that makes the test binary a worker.
pub(super) const FLAG: &str = "--native-e2e-worker";

/// Users compile us unoptimised, and nested futures then need more than the usual 2 MiB.
const IO_STACK: usize = 32 << 20;

/// The runner, as the test's process sees it.
struct Runner {
    link: Mutex<Duplex>,
    pair: watch::Sender<Option<FrozenPair>>,
    permit: watch::Sender<Option<Permit>>,
    turn: watch::Sender<Option<()>>,
    time_up: Notify,
    close: Notify,
    interrupt: Notify,
    halted: Arc<AtomicBool>,
    /// How many secrets it has been told and has not yet answered for.
    unhidden: (Mutex<usize>, Condvar),
}

impl Runner {
    /// If the runner is gone, our supervisor is about to end us.
    fn tell(&self, message: &ToRunner) {
        let _ = messages::send(&self.link.lock().unwrap(), message);
    }

    fn ask<T: Clone + Send + Sync + 'static>(
        &self,
        question: &ToRunner,
        answer: &watch::Sender<Option<T>>,
    ) -> Boxed<T> {
        let mut answer = answer.subscribe();
        self.tell(question);
        Box::pin(async move {
            let given = answer.wait_for(Option::is_some).await.ok().and_then(|given| given.clone());
            given.expect("the context that asks keeps the runner alive")
        })
    }

    /// Waits for the answer, or what we print next could reach the runner first. A runner that is
    /// building, or waiting for a person, is waited for only once.
    fn share(&self, secret: Secret) {
        let mut unhidden = self.unhidden.0.lock().unwrap();
        *unhidden += 1;
        let patience = Duration::from_secs(if *unhidden == 1 { 2 } else { 0 });
        drop(unhidden);
        self.tell(&ToRunner::Secret(secret));
        let (unhidden, answered) = (self.unhidden.0.lock().unwrap(), &self.unhidden.1);
        drop(answered.wait_timeout_while(unhidden, patience, |count| *count > 0));
    }

    fn listen(&self, mut receiver: Receiver) {
        while let Received::Message(message) = receiver.next(None) {
            match message {
                ToTest::Pair(pair) => drop(self.pair.send_replace(Some(pair))),
                ToTest::Permit(permit) => drop(self.permit.send_replace(Some(permit))),
                ToTest::Turn => drop(self.turn.send_replace(Some(()))),
                ToTest::Hidden => {
                    *self.unhidden.0.lock().unwrap() -= 1;
                    self.unhidden.1.notify_all();
                }
                ToTest::TimeUp => self.time_up.notify_one(),
                ToTest::Interrupt => {
                    self.halted.store(true, Ordering::Relaxed);
                    self.interrupt.notify_one();
                }
                ToTest::Close => self.close.notify_one(),
                ToTest::Goodbye => return,
            }
        }
        // Only under a debugger are we still here: the runner has given up on this test.
        self.time_up.notify_one();
    }
}

impl Host for Arc<Runner> {
    fn pair(&self) -> Boxed<FrozenPair> {
        self.ask(&ToRunner::NeedPair, &self.pair)
    }

    fn permit(&self) -> Boxed<Permit> {
        self.ask(&ToRunner::NeedPermit, &self.permit)
    }

    fn turn(&self) -> Boxed<()> {
        self.ask(&ToRunner::NeedTurn, &self.turn)
    }

    fn paused(&self, session: &Path) {
        self.tell(&ToRunner::Paused(session.to_owned()));
    }

    fn resumed(&self) {
        self.tell(&ToRunner::Resumed);
    }
}

/// Runs the test that the runner names over `link`.
pub(super) fn run(link: Duplex, perform: Option<Perform>) -> Result {
    let mut receiver = Receiver::new(&link)?;
    let Received::Message(plan) = receiver.next::<Plan>(None) else {
        anyhow::bail!("the runner sent no test")
    };
    let named = || definition::named(&plan.name).next();
    let entry = plan.builtin.clone().map(Builtin::entry).or_else(named).context("no such test")?;
    let (pair, permit, turn, time_up, close, interrupt, halted, unhidden) = Default::default();
    let link = Mutex::new(link);
    let runner =
        Arc::new(Runner { link, pair, permit, turn, time_up, close, interrupt, halted, unhidden });

    let io = runtime()?;
    let journal = Journal::create(&plan.evidence, &plan.secrets)?;
    let telling = runner.clone();
    plan.secrets.on_add(move |secret| telling.share(secret));
    let env = plan.environment();
    let sandbox = Sandbox::new(plan.dirs, env, plan.host_display, plan.open_ports, journal);
    let context = TestContext::new(sandbox, plan.settings, io.handle().clone(), runner.clone());
    let on_step = {
        let runner = runner.clone();
        move |name: &str| {
            if let Some(watch) = plan.watch {
                runner.tell(&ToRunner::Step(name.to_owned()));
                thread::sleep(watch.step_delay);
            }
        }
    };
    let test = Test {
        context: context.clone(),
        case: entry.case.values,
        provider: plan.grant.map(|grant| Provider::real(&context, grant)),
        real_names: plan.real_names,
        on_step: Arc::new(on_step),
        cleanups: Cleanups::default(),
    };
    let halted = runner.halted.clone();
    let builtin = perform.zip(plan.builtin.map(|builtin| builtin.job));
    let invocation = Invocation { test, builtin, runtime: runtime()?, halted };

    let ((ended, ending), panics) = (oneshot::channel(), Panics::default());
    let (runner, context, cleanups) = (&runner, &context, &invocation.test.cleanups);
    let (entry, panics, watch, supervised) = (&entry, &panics, plan.watch, plan.supervised);
    let running = Running { runner, entry, context, cleanups, panics, watch, supervised };
    panics.listen_during(|| {
        thread::scope(|scope| {
            scope.spawn(move || runner.listen(receiver));
            let see_through = move || {
                context.pending.ignore_this_thread();
                io.block_on(running.unless_interrupted(ending))
            };
            let started =
                thread::Builder::new().stack_size(IO_STACK).spawn_scoped(scope, see_through);
            started.expect("a test's process can start a thread");
            let ending =
                preflight(&invocation).unwrap_or_else(|| run_body(entry, &invocation, panics));
            let _ = ended.send(ending);
            invocation.block_on(cleanups.finished());
        })
    });
    // Tasks that the body left behind must not keep the test alive.
    invocation.runtime.shutdown_background();
    Ok(())
}

fn runtime() -> std::io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

struct Running<'a> {
    runner: &'a Runner,
    entry: &'a Entry,
    context: &'a TestContext,
    cleanups: &'a Cleanups,
    panics: &'a Panics,
    watch: Option<Watch>,
    supervised: bool,
}

impl Running<'_> {
    /// After Ctrl-C only the cleanups are left to do. Our exit has the supervisor end the rest.
    async fn unless_interrupted(self, body: oneshot::Receiver<Ending>) {
        let Self { runner, context, cleanups, .. } = self;
        let mut usual = Box::pin(self.see_through(body));
        tokio::select! {
            biased;
            () = runner.interrupt.notified() => {}
            () = &mut usual => return,
        }
        if cleanups.have_begun() {
            usual.await;
        } else {
            drop(usual);
            cleanups.run(context, || runner.tell(&ToRunner::CleaningUp)).await;
            context.sandbox.journal.close();
        }
        std::process::exit(1);
    }

    /// The I/O thread's own job. The body may never return, so everything after it happens here.
    async fn see_through(self, body: oneshot::Receiver<Ending>) {
        let Self { runner, entry, context, cleanups, panics, watch, supervised } = self;
        let mut ending = self.ending(body).await;
        let checks = Checks::after(&ending, entry, context, panics);
        let mut unseen = match &checks {
            Some(checks) => checks.before_cleanups(cleanups).await,
            None => Vec::new(),
        };
        let checks = checks.filter(|_| unseen.iter().all(|problem| self.is_known(problem)));
        self.blame(&mut ending, &mut unseen);

        if !matches!(ending, Ending::Returned) {
            monitor::keep_last_words(context).await;
            context.sandbox.journal.record(Event::Failed);
            processes::keep(&context.sandbox.journal, supervised);
            keep_all_evidence(context).await;
            context.running_apps().iter().for_each(|app| app.abandon_input());
        }
        if watch.is_some_and(|watch| watch.keep_open) && !context.running_apps().is_empty() {
            runner.tell(&ToRunner::Holding(ending.problem()));
            runner.close.notified().await;
        }
        let failed = cleanups.run(context, || runner.tell(&ToRunner::CleaningUp)).await;
        if let Some(checks) = checks.filter(|_| failed.is_empty()) {
            unseen.extend(checks.after_cleanups());
            self.blame(&mut ending, &mut unseen);
        }
        let unseen = unseen.into_iter().map(|problem| problem.message);
        for problem in unseen.chain(failed.iter().map(Error::to_string)) {
            runner.tell(&ToRunner::Afterwards(problem));
        }
        context.sandbox.journal.close();
        runner.tell(&ToRunner::Ended(ending));
    }

    /// Waits for the body to end, or for something to end the test in its place.
    async fn ending(&self, body: oneshot::Receiver<Ending>) -> Ending {
        let Self { runner, context, .. } = self;
        let ending = tokio::select! {
            ending = body => ending.unwrap_or(Ending::TimedOut),
            () = runner.time_up.notified() => Ending::TimedOut,
            fault = context.failed() => Ending::Interrupted(Problem::of(&fault, context)),
        };
        // A test that expects to panic must not pass on the strength of a crash either.
        let fault = context.last_fault().await.map(|fault| Problem::of(&fault, context));
        let ending = match (fault, ending) {
            (Some(fault), Ending::Returned | Ending::Panicked { .. }) => Ending::Interrupted(fault),
            // The body's own error is then most likely a consequence.
            (Some(fault), Ending::Failed(consequence)) => {
                Ending::Interrupted(fault.framed("", &note("and then", consequence.message)))
            }
            (_, ending) => ending,
        };
        match ending.problem() {
            Some(problem)
                if context.unequipped.load(Ordering::Relaxed) && ending.is_the_bodys() =>
            {
                Ending::Unequipped(problem)
            }
            _ => ending,
        }
    }

    fn is_known(&self, problem: &Problem) -> bool {
        self.entry.case.fails.is_some_and(|known| known.names(problem))
    }

    /// If the body ended as it should, makes the first of the `unseen` problems the test's failure.
    /// Leaves there only those that fail the test whatever its ending means.
    fn blame(&self, ending: &mut Ending, unseen: &mut Vec<Problem>) {
        if !unseen.is_empty() && self.entry.problem_with(ending).is_none() {
            *ending = Ending::Failed(unseen.remove(0));
        }
        unseen.retain(|problem| !self.is_known(problem));
    }
}

/// Returns the test's ending, if its body is not to run.
fn preflight(invocation: &Invocation) -> Option<Ending> {
    let test = &invocation.test;
    let grant = test.provider.as_ref()?.grant();
    if let Some(words) = grant.preflight(&test.context.sandbox.dirs, &test.context.settings.root)
        && let Err(error) = invocation.block_on(test.command(&words[0]).args(&words[1..]).success())
    {
        let cause = error.downcast_ref().map_or(error.to_string(), Error::without_place);
        let headline = format!("the provider `{}` is blocked, and was sent nothing", grant.name);
        return Some(Ending::Unequipped(headline + &note("preflight", cause)));
    }
    grant.preflight_only.then_some(Ending::Returned)
}

fn run_body(entry: &Entry, invocation: &Invocation, panics: &Panics) -> Ending {
    let (definition, context) = (entry.definition, &invocation.test.context);
    let ending = match panic::catch_unwind(AssertUnwindSafe(|| (definition.body)(invocation))) {
        Ok(Ok(())) => Ending::Returned,
        Ok(Err(error)) => {
            let cause = error.downcast_ref::<Error>().map(Error::kind);
            cause.inspect(|cause| context.incidents.note(None, cause));
            let problem = Problem::traced(format!("{error:#}"), context);
            match cause {
                Some(ErrorKind::MissingProgram { .. }) => Ending::Unequipped(problem.message),
                Some(_) => Ending::Failed(problem),
                // Someone else's error does not know its line; the function's is the next best.
                None => Ending::Failed(problem.framed(&entry.place(), "")),
            }
        }
        Err(payload) => {
            let panic = Problem::traced(panic_text(&*payload).to_owned(), context);
            Ending::Panicked { panic, at: panics.place() }
        }
    };
    context.pending.body_has_ended();
    // A task that was spawned after the body's last `await` has not run yet, and may hold a check.
    if entry.problem_with(&ending).is_none() {
        invocation.block_on(tokio::task::yield_now());
    }
    ending
}
