//! One test's way, from its turn to the removal of its world.

use std::time::Duration;

use super::conductor::Conductor;
use super::definition::Entry;
use super::interrupt::Shield;
use super::link::{Ending, Plan};
use super::process::{self, Ran};
use super::record::Record;
use super::remains::{Remains, Worth};
use super::suite::Suite;
use super::verdict::{self, Verdict};
use super::{paid, plan};
use crate::error::{Result, note};
use crate::journal;
use crate::os::Environment;
use crate::process::tools::find_program;
use crate::provider::book::Book;
use crate::provider::grant::Grant;
use crate::provider::names;
use crate::report::failure::Failure;
use crate::report::story;
use crate::run::Run;
use crate::run::files::short_hash;
use crate::run::lock::Lock;

pub(super) struct Finished {
    pub verdict: Verdict,
    /// What the test printed, if that was captured.
    pub output: String,
    /// Without the build, and the waits for turns.
    pub took: Duration,
}

pub(super) fn execute(suite: &Suite, entry: &Entry, mut record: Record) -> Finished {
    let (verdict, output) = run(suite, entry, &mut record)
        .unwrap_or_else(|error| (Verdict::Failed(error.to_string()), String::new()));
    Finished { took: record.took(), verdict: record.judged(verdict), output }
}

fn run(suite: &Suite, entry: &Entry, record: &mut Record) -> Result<(Verdict, String)> {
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
    if !entry.takes_turns() {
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
    record: &mut Record,
    shield: &mut Shield,
) -> Result<(Verdict, String)> {
    let file = &suite.config.file;
    let timeout = entry.definition.timeout.unwrap_or(file.run.test_timeout.0);
    let mut conductor = Conductor::new(suite, entry);
    let known_at_first = plan.secrets.count();
    let ran = process::run(suite, &mut conductor, &plan, env, timeout, shield);
    let mut afterwards = std::mem::take(&mut conductor.afterwards);
    record.leave_out(conductor.waited);
    let pair = conductor.finish();

    let Plan { world, evidence, grant, real_names, secrets, .. } = plan;
    if secrets.count() > known_at_first {
        let failed = journal::redact(&evidence, &secrets).err();
        afterwards.extend(failed.map(|error| format!("its evidence may hold secrets: {error}")));
    }
    let remains = Remains::new(world, evidence);
    let Remains { world, evidence, replaced_logins } = &remains;
    let replaced_logins = Vec::from_iter(replaced_logins.iter().map(ToString::to_string));
    afterwards.extend(replaced_logins.clone());
    let impostor = names::refuse_impostors(&real_names, world).err();
    afterwards.extend(impostor.map(|error| error.to_string()));
    let book = Book::read(evidence);
    let is_blocked = matches!(ran, Err(_) | Ok(Ran { ending: Some(Ending::Unequipped(_)), .. }));
    record.spoke(&book, &world.home, is_blocked);
    let Ran { ending, status, output } = match ran {
        Ok(ran) => ran,
        // The test never got to its app, so its world holds nothing to look at.
        Err(error) => {
            remains.settle(Worth::Nothing, &book, record)?;
            let logins = note("and then", replaced_logins.join("\n"));
            anyhow::bail!(secrets.hidden(format!("{error}{logins}")));
        }
    };

    let entries = journal::read(evidence);
    record.used(pair, &entries);
    let verdict = match ending {
        Some(Ending::Returned) if grant.is_some_and(|it| it.preflight_only) => Verdict::Spared,
        ending => verdict::judge(entry, ending, status, timeout, &entries, &secrets).given(&book),
    };
    let failure = Failure {
        entries: &entries,
        evidence,
        world,
        logs: &file.app.logs,
        root: &suite.config.root,
        printed: &output,
        secrets: &secrets,
    };
    let has_more = entry.leaves_logs() || story::own_attachments(&entries).next().is_some();
    let (verdict, worth) = match verdict.and(afterwards).hiding(&secrets) {
        Verdict::Failed(headline) if entry.may_leave_a_world() => {
            (Verdict::Failed(failure.keep_and_describe(headline)), Worth::EvidenceAndWorld)
        }
        Verdict::KnownFailure { because, message } => {
            let message = failure.keep_and_describe(message);
            (Verdict::KnownFailure { because, message }, Worth::Evidence)
        }
        verdict => (verdict, if has_more { Worth::Evidence } else { Worth::Nothing }),
    };
    remains.settle(worth, &book, record)?;
    Ok((verdict, output))
}
