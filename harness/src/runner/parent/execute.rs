//! One test's way, from its turn to the removal of its sandbox.

use std::time::Duration;

use super::dispatcher::Dispatcher;
use super::interrupt::Shield;
use super::leftovers::{Keep, Leftovers};
use super::plan;
use super::process::{self, WorkerExit};
use super::reporter::TestReporter;
use super::suite::Suite;
use super::verdict::{self, Verdict};
use crate::error::{Result, note};
use crate::journal;
use crate::os::Environment;
use crate::process::tools::find_program;
use crate::provider::grant::Grant;
use crate::provider::names;
use crate::provider::turn_log::TurnLog;
use crate::report::failure::Failure;
use crate::report::trace;
use crate::run::Run;
use crate::run::files::short_hash;
use crate::run::lock::Lock;
use crate::runner::builtin::Kind;
use crate::runner::definition::Entry;
use crate::runner::messages::{Ending, Plan};
use crate::runner::providers::paid;

pub(in crate::runner) struct Finished {
    pub verdict: Verdict,
    /// What the test printed, if that was captured.
    pub output: String,
    /// Without the build, and the waits for turns.
    pub took: Duration,
}

impl Finished {
    /// What a pass printed, all that there is to read about a failure, or why it was ignored.
    pub(in crate::runner) fn details(&self) -> String {
        match &self.verdict {
            Verdict::Passed => self.output.clone(),
            Verdict::Ignored(reason) => reason.clone(),
            Verdict::KnownFailure { because, .. } => format!("known failure: {because}"),
            Verdict::Failed(message) if self.output.trim().is_empty() => message.clone(),
            Verdict::Failed(message) => {
                format!("{message}\n\nthe test printed:\n{}", self.output.trim_end())
            }
        }
    }
}

/// For a test that did not run.
impl From<Verdict> for Finished {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, output: String::new(), took: Duration::ZERO }
    }
}

pub(in crate::runner) fn execute(
    suite: &Suite,
    entry: &Entry,
    mut record: TestReporter,
) -> Finished {
    let (verdict, output) = run(suite, entry, &mut record)
        .unwrap_or_else(|error| (Verdict::Failed(error.to_string()), String::new()));
    Finished { took: record.took(), verdict: record.judged(verdict), output }
}

fn run(suite: &Suite, entry: &Entry, record: &mut TestReporter) -> Result<(Verdict, String)> {
    let mut grant = check_needs(suite, entry)?;
    let _turns = wait_for_turns(suite, entry, grant.as_mut(), &suite.joined()?.run)?;
    if suite.config.vars.watch.is_some() {
        eprintln!("watching {}", entry.name);
    }
    let mut shield = Shield::raise();
    let (plan, env) = plan::make(suite, entry, grant, record)?;
    carry_out(suite, entry, plan, &env, record, &mut shield)
}

/// Refuses a test that cannot run, before it waits or has a home.
fn check_needs(suite: &Suite, entry: &Entry) -> Result<Option<Grant>> {
    let (config, definition) = (&suite.config, entry.definition);
    config.build(definition.variant)?;
    let grant = entry.provider().map(|name| Grant::check(name, config)).transpose()?;
    for program in definition.requires {
        find_program(
            program.as_ref(),
            config.vars.ambient("PATH"),
            &config.dir,
            "this test requires it: install it",
        )?;
    }
    suite.check_prebuilt(definition.variant)?;
    Ok(grant)
}

/// Always in this order, and before the turn to launch, so that no two tests wait for each other.
fn wait_for_turns(
    suite: &Suite,
    entry: &Entry,
    grant: Option<&mut Grant>,
    run: &Run,
) -> Result<[Option<Lock>; 3]> {
    if entry.kind() == Kind::Session {
        return Ok(Default::default());
    }
    let serial = |group: &str| run.lock(&format!("serial-{}", short_hash(group.as_bytes())));
    Ok([
        suite.config.vars.watch.map(|_| run.lock("watch")).transpose()?,
        entry.definition.serial.map(serial).transpose()?,
        grant.map(|grant| paid::wait_for_turn(entry, grant, run)).transpose()?,
    ])
}

fn carry_out(
    suite: &Suite,
    entry: &Entry,
    plan: Plan,
    env: &Environment,
    record: &mut TestReporter,
    shield: &mut Shield,
) -> Result<(Verdict, String)> {
    let file = &suite.config.file;
    let timeout = entry.definition.timeout.unwrap_or(file.run.test_timeout.0);
    let mut dispatcher = Dispatcher::new(suite, entry);
    let known_at_first = plan.secrets.count();
    let ran = process::run(suite, &mut dispatcher, &plan, env, timeout, shield);
    let mut afterwards = std::mem::take(&mut dispatcher.afterwards);
    record.leave_out(dispatcher.waited);
    let pair = dispatcher.finish();

    let Plan { dirs, evidence, grant, real_names, secrets, .. } = plan;
    if secrets.count() > known_at_first {
        let failed = journal::redact(&evidence, &secrets).err();
        afterwards.extend(failed.map(|error| format!("its evidence may hold secrets: {error}")));
    }
    let leftovers = Leftovers::new(dirs, evidence);
    let Leftovers { dirs, evidence, replaced_logins } = &leftovers;
    let replaced_logins = Vec::from_iter(replaced_logins.iter().map(ToString::to_string));
    afterwards.extend(replaced_logins.clone());
    let impostor = names::refuse_impostors(&real_names, dirs).err();
    afterwards.extend(impostor.map(|error| error.to_string()));
    let turn_log = TurnLog::read(evidence);
    let is_blocked =
        matches!(ran, Err(_) | Ok(WorkerExit { ending: Some(Ending::Unequipped(_)), .. }));
    record.spoke(&turn_log, &dirs.home, is_blocked);
    let WorkerExit { ending, status, output } = match ran {
        Ok(ran) => ran,
        // The test never got to its app, so its sandbox holds nothing to look at.
        Err(error) => {
            leftovers.settle(Keep::Nothing, &turn_log, record)?;
            let logins = note("and then", replaced_logins.join("\n"));
            anyhow::bail!(secrets.hidden(format!("{error}{logins}")));
        }
    };

    let entries = journal::read(evidence);
    record.used(pair, &entries);
    let verdict = match ending {
        Some(Ending::Returned) if grant.is_some_and(|it| it.preflight_only) => {
            Verdict::Ignored(paid::SPARED.into())
        }
        ending => {
            verdict::judge(entry, ending, status, timeout, &entries, &secrets).given(&turn_log)
        }
    };
    let failure = Failure {
        entries: &entries,
        evidence,
        dirs,
        logs: &file.app.logs,
        root: &suite.config.root,
        printed: &output,
        secrets: &secrets,
    };
    let has_more =
        entry.kind() == Kind::Session || trace::own_attachments(&entries).next().is_some();
    let (verdict, keep) = match verdict.and(afterwards).hiding(&secrets) {
        Verdict::Failed(headline) if entry.kind() != Kind::Probe => {
            (Verdict::Failed(failure.keep_and_describe(headline)), Keep::EvidenceAndHome)
        }
        Verdict::KnownFailure { because, message } => {
            let message = failure.keep_and_describe(message);
            (Verdict::KnownFailure { because, message }, Keep::Evidence)
        }
        verdict => (verdict, if has_more { Keep::Evidence } else { Keep::Nothing }),
    };
    leftovers.settle(keep, &turn_log, record)?;
    Ok((verdict, output))
}
