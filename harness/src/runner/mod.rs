//! The front door for tests: lists and gates them, and runs each in a process of its own.

mod args;
mod capture;
pub(crate) mod check;
mod conductor;
pub(crate) mod definition;
mod events;
mod execute;
mod link;
mod suite;
mod verdict;
mod worker;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use self::args::Args;
use self::definition::Entry;
use self::execute::{Finished, execute};
use self::suite::Suite;
use self::verdict::Verdict;
use crate::config::Config;
use crate::error::Result;
use crate::provider::Provider;
use crate::sandbox::{platform, supervisor};

/// What `main!()` calls.
pub fn main(package: &'static str, manifest_dir: &str) -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    supervisor::run_if_asked(&words)
        .or_else(|| work_if_asked(&words))
        .unwrap_or_else(|| exit_code(run(package, manifest_dir, &words)))
}

/// Does a worker's job, if that is what this process was started for.
pub(crate) fn work_if_asked(words: &[OsString]) -> Option<ExitCode> {
    words.get(1).filter(|flag| *flag == worker::FLAG)?;
    let worked = platform::take_link().map_err(Into::into).and_then(worker::run);
    Some(exit_code(worked.map(|()| ExitCode::SUCCESS)))
}

fn exit_code(outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(101)
    })
}

struct Runner {
    suite: Suite,
    args: Args,
    /// What passing tests printed, for `--show-output`.
    successes: Mutex<BTreeMap<String, String>>,
}

fn run(package: &'static str, manifest_dir: &str, words: &[OsString]) -> Result<ExitCode> {
    let started = Instant::now();
    let ambient: BTreeMap<_, _> = std::env::vars_os().collect();
    // A nextest archive runs somewhere other than where it was built, and says where. A variable
    // that is left over from another package's Cargo does not count.
    let var = |name: &str| ambient.get(std::ffi::OsStr::new(name));
    let told = var("CARGO_MANIFEST_DIR")
        .filter(|_| var("CARGO_PKG_NAME").is_none_or(|name| name == package));
    let dir = told.map_or_else(|| manifest_dir.into(), PathBuf::from);
    let config = Config::load(&dir, ambient)?;
    let args = Args::parse(words, &config.vars)?;

    let debugged = platform::is_being_debugged();
    let one_at_a_time = debugged || config.vars.watch.is_some();
    let capture = !args.mimic.nocapture && !one_at_a_time;
    let runner = Arc::new(Runner {
        suite: Suite::new(config, package, capture, debugged),
        args,
        successes: Mutex::default(),
    });
    let given = &runner.args.mimic;

    let mut entries: Vec<_> = definition::entries().collect();
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    let total = entries.len();
    entries.retain(|entry| {
        runner.args.selects(&entry.name) && (!given.ignored || runner.is_listed_as_ignored(entry))
    });
    let count = entries.len();
    let json = runner.args.wants_json() && !given.list;
    if json {
        events::suite_started(count);
    }

    // We choose, and say why a test is ignored, ourselves. libtest-mimic is told just enough to
    // count the rest as filtered out.
    let mut trials: Vec<_> = entries.into_iter().map(|entry| runner.clone().trial(entry)).collect();
    trials.extend((count..total).map(|_| Trial::test("", || Ok(()))));
    let mimic = Arguments {
        exact: true,
        skip: vec![String::new()],
        ignored: false,
        test_threads: if one_at_a_time { Some(1) } else { given.test_threads },
        logfile: if json { Some(platform::NOWHERE.into()) } else { given.logfile.clone() },
        ..given.clone()
    };
    let conclusion = libtest_mimic::run(&mimic, trials);

    if json {
        events::suite_ended(&conclusion, started.elapsed());
    } else {
        runner.show_successes();
    }
    Ok(conclusion.exit_code())
}

impl Runner {
    fn provider(&self, entry: &Entry) -> Result<Option<Provider>, String> {
        entry
            .case
            .provider
            .map(|name| Provider::opted_in(name, &self.suite.config.vars))
            .transpose()
    }

    fn is_listed_as_ignored(&self, entry: &Entry) -> bool {
        entry.definition.ignore.is_some() || self.provider(entry).is_err()
    }

    fn trial(self: Arc<Self>, entry: Entry) -> Trial {
        Trial::ignorable_test(entry.name.clone(), move || {
            let json = self.args.wants_json();
            if json {
                events::started(&entry.name);
            }
            let (completion, text) = self.attempt(&entry);
            match &completion {
                Ok(Completion::Ignored { reason }) if json => {
                    events::ignored(&entry.name, reason.as_deref().unwrap_or_default())
                }
                _ if json => events::ended(&entry.name, completion.is_ok(), &text),
                Ok(_) if self.args.mimic.show_output && !text.is_empty() => {
                    self.successes.lock().unwrap().insert(entry.name, text);
                }
                _ => {}
            }
            completion
        })
    }

    /// The outcome, and all that there is to read about it.
    fn attempt(&self, entry: &Entry) -> (Result<Completion, Failed>, String) {
        let ignored = |reason: &str| {
            let reason = Some(reason.to_owned()).filter(|reason| !reason.is_empty());
            (Ok(Completion::Ignored { reason }), String::new())
        };
        let failed = |text: String| (Err(Failed::from(&text)), text);
        let under_nextest = self.suite.config.vars.ambient("NEXTEST_RUN_ID").is_some();
        let provider = match self.provider(entry) {
            Ok(provider) => provider,
            // nextest skips what we list as ignored. Here it was forced, and would show a skip as a pass.
            Err(reason) if under_nextest => {
                return failed(format!("this test uses a real provider, and {reason}"));
            }
            // `--include-ignored` is no opt-in: IDEs pass it every time.
            Err(reason) => return ignored(&reason),
        };
        let forced = self.args.mimic.ignored || self.args.mimic.include_ignored;
        if let Some(reason) = entry.definition.ignore.filter(|_| !forced) {
            return ignored(reason);
        }

        let Finished { verdict, output } = execute(&self.suite, entry, provider);
        match verdict {
            Verdict::Passed => (Ok(Completion::Completed), output),
            Verdict::KnownFailure(because) => ignored(&format!("known failure: {because}")),
            Verdict::Failed(message) if output.trim().is_empty() => failed(message),
            Verdict::Failed(message) => {
                failed(format!("{message}\n\nthe test printed:\n{}", output.trim_end()))
            }
        }
    }

    fn show_successes(&self) {
        let successes = self.successes.lock().unwrap();
        if !successes.is_empty() {
            println!("successes:\n");
        }
        for (name, output) in successes.iter() {
            println!("---- {name} stdout ----\n{output}");
        }
    }
}
