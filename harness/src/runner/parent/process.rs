//! Runs a planned test in a process: one of its own, or under a debugger this one.

use std::process::ExitStatus;
use std::thread;
use std::time::Duration;

use super::capture::Capture;
use super::debugger;
use super::dispatcher::Dispatcher;
use super::interrupt::Shield;
use super::suite::Suite;
use crate::error::Result;
use crate::os::{self, Duplex, Environment, LentStderr};
use crate::process::supervisor::{self, Options, Supervised};
use crate::runner::messages::{Ending, Plan};
use crate::runner::worker;

/// How the test's process went.
pub(super) struct WorkerExit {
    /// `None` if it went without a word.
    pub ending: Option<Ending>,
    pub status: ExitStatus,
    pub output: String,
}

/// Returns once all of the test's processes have ended. An error means that it could not be
/// started, or given what it asked for.
pub(super) fn run(
    suite: &Suite,
    dispatcher: &mut Dispatcher,
    plan: &Plan,
    env: &Environment,
    timeout: Duration,
    shield: &mut Shield,
) -> Result<WorkerExit> {
    let ran = match suite.debugged {
        true => in_this_process(dispatcher, plan, env, timeout),
        false => in_own_process(suite, dispatcher, plan, env, timeout, shield),
    };
    // From here, because what a passing test prints is not shown.
    for change in plan.settings.references.changes(&plan.evidence) {
        eprintln!("native-e2e: {change}");
    }
    ran
}

fn in_own_process(
    suite: &Suite,
    dispatcher: &mut Dispatcher,
    plan: &Plan,
    env: &Environment,
    timeout: Duration,
    shield: &mut Shield,
) -> Result<WorkerExit> {
    // If we are killed, it is the supervisor who must say how to put a renewed login back. Whoever
    // starts a session waits until its standard error is let go of, so that is not lent.
    let has_a_login = plan.grant.as_ref().is_some_and(|grant| !grant.table.login.is_empty());
    let stderr = (has_a_login && suite.on_session.is_none()).then(LentStderr::new).flatten();
    let scratch = Some(plan.dirs.root.clone());
    let options =
        Options { is_worker: true, scratch, stderr: stderr.as_ref().map(LentStderr::number) };
    let mut command = supervisor::command(os::own_program(), &options);
    stderr.into_iter().for_each(|stderr| stderr.pass_to(&mut command));
    // The name is for a person who looks at the process list.
    command.args([worker::FLAG, &plan.name]).env_clear().envs(env);
    let (secrets, mut printed) = (&plan.secrets, Vec::new());
    if suite.capture {
        let (reader, writer) = std::io::pipe()?;
        command.stdout(writer.try_clone()?).stderr(writer);
        printed.push(Capture::start(reader, secrets, None));
    } else if plan.builtin.is_none() || !secrets.is_empty() {
        // A test may meet a secret at any time. What our own checks print is known.
        let (out, err) = (std::io::pipe()?, std::io::pipe()?);
        command.stdout(out.1).stderr(err.1);
        printed.push(Capture::start(out.0, secrets, Some(Box::new(std::io::stdout()))));
        printed.push(Capture::start(err.0, secrets, Some(Box::new(std::io::stderr()))));
    }
    let mut process = Supervised::spawn(command)?;
    let (ending, status) = shield.lowered(plan, &mut process, |process| {
        let ending = dispatcher.dispatch(&process.link, Some(process), plan, timeout);
        stop_after(&ending, process);
        (ending, process.wait())
    })?;
    let output = printed.into_iter().map(Capture::finish).collect();
    Ok(WorkerExit { status: status?, ending: ending?, output })
}

fn stop_after(ending: &Result<Option<Ending>>, process: &Supervised) {
    match ending {
        // Coverage tools write their data as the process exits, so it is given the chance.
        Ok(Some(
            Ending::Returned | Ending::Failed(_) | Ending::Unequipped(_) | Ending::Panicked { .. },
        )) => {
            process.stop_unless_ended_within(Duration::from_secs(5));
        }
        Ok(None) => {}
        Ok(Some(Ending::TimedOut | Ending::Interrupted(_))) | Err(_) => process.stop(),
    }
}

/// A debugger follows the process that it launched, so that is where a breakpoint can be hit.
fn in_this_process(
    dispatcher: &mut Dispatcher,
    plan: &Plan,
    env: &Environment,
    timeout: Duration,
) -> Result<WorkerExit> {
    os::adopt_orphans()?;
    os::replace_environment(env);
    debugger::start_janitor(&plan.dirs.root)?;
    let (ours, theirs) = Duplex::pair()?;
    let ending = thread::scope(|scope| {
        let conducted = scope.spawn(move || dispatcher.dispatch(&ours, None, plan, timeout));
        worker::run(theirs, None)
            .and_then(|()| conducted.join().expect("the dispatcher does not panic"))
    });
    supervisor::end_unsupervised();
    Ok(WorkerExit { ending: ending?, status: ExitStatus::default(), output: String::new() })
}
