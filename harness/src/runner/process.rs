//! Runs a planned test in a process: one of its own, or under a debugger this one.

use std::process::ExitStatus;
use std::thread;
use std::time::Duration;

use super::capture::Capture;
use super::conductor::Conductor;
use super::link::{Ending, Plan};
use super::suite::Suite;
use super::{debugger, worker};
use crate::error::Result;
use crate::sandbox::env::Environment;
use crate::sandbox::platform::{self, Link};
use crate::sandbox::supervisor::{self, Orders, Supervised};

/// How the test's process went.
pub(super) struct Ran {
    /// `None` if it went without a word.
    pub ending: Option<Ending>,
    pub status: ExitStatus,
    pub output: String,
}

/// Returns once all of the test's processes have ended. An error means that it could not be
/// started, or given what it asked for.
pub(super) fn run(
    suite: &Suite,
    conductor: &mut Conductor,
    plan: &Plan,
    env: &Environment,
    timeout: Duration,
) -> Result<Ran> {
    let ran = match suite.debugged {
        true => in_this_process(conductor, plan, env, timeout),
        false => in_own_process(suite, conductor, plan, env, timeout),
    };
    // From here, because what a passing test prints is not shown.
    for change in plan.settings.references.changes(&plan.evidence) {
        eprintln!("native-e2e: {change}");
    }
    ran
}

fn in_own_process(
    suite: &Suite,
    conductor: &mut Conductor,
    plan: &Plan,
    env: &Environment,
    timeout: Duration,
) -> Result<Ran> {
    let orders = Orders { is_worker: true, scratch: Some(plan.world.root.clone()) };
    let mut command = supervisor::command(platform::own_program(), &orders);
    // The name is for a person who looks at the process list.
    command.args([worker::FLAG, &plan.name]).env_clear().envs(env);
    let (secrets, mut printed) = (plan.secrets(), Vec::new());
    if suite.capture {
        let (reader, writer) = std::io::pipe()?;
        command.stdout(writer.try_clone()?).stderr(writer);
        printed.push(Capture::start(reader, &secrets, None));
    } else if !secrets.is_empty() {
        let (out, err) = (std::io::pipe()?, std::io::pipe()?);
        command.stdout(out.1).stderr(err.1);
        printed.push(Capture::start(out.0, &secrets, Some(Box::new(std::io::stdout()))));
        printed.push(Capture::start(err.0, &secrets, Some(Box::new(std::io::stderr()))));
    }
    let mut process = Supervised::spawn(command)?;
    let ending = conductor.conduct(&process.link, Some(&process), plan, timeout);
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
    let status = process.wait()?;
    let output = printed.into_iter().map(Capture::finish).collect();
    Ok(Ran { ending: ending?, status, output })
}

/// A debugger follows the process that it launched, so that is where a breakpoint can be hit.
fn in_this_process(
    conductor: &mut Conductor,
    plan: &Plan,
    env: &Environment,
    timeout: Duration,
) -> Result<Ran> {
    platform::adopt_orphans()?;
    platform::replace_environment(env);
    debugger::start_janitor(&plan.world.root)?;
    let (ours, theirs) = Link::pair()?;
    let ending = thread::scope(|scope| {
        let conducted = scope.spawn(move || conductor.conduct(&ours, None, plan, timeout));
        worker::run(theirs).and_then(|()| conducted.join().expect("the conductor does not panic"))
    });
    supervisor::end_unsupervised();
    Ok(Ran { ending: ending?, status: ExitStatus::default(), output: String::new() })
}
