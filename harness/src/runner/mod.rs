//! The front door for tests: lists and gates them, and runs each in a process of its own.

pub(crate) mod built_from;
pub(crate) mod builtin;
pub(crate) mod definition;
mod libtest;
mod messages;
mod parent;
mod problem;
mod providers;
mod worker;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use self::built_from::BuiltFrom;
use self::definition::Entry;
use self::libtest::args::Args;
use self::libtest::printer::{self, Printer};
use self::parent::execute::{Finished, execute};
use self::parent::reporter::TestReporter;
use self::parent::suite::Suite;
use self::parent::verdict::Verdict;
use self::parent::{debugger, interrupt};
use self::providers::{cells, paid};
use crate::config::Config;
use crate::engine::tauri_driver::stand_in;
use crate::error::{Result, hint};
use crate::fixture::fake_bin;
use crate::os;
use crate::process::supervisor;
use crate::provider::{mock, opt_in};
use crate::sandbox::dirs;

/// What `main!()` calls.
pub fn main(built: &BuiltFrom) -> ExitCode {
    let words = crate::os::programs::arguments();
    let work = |words: &[_]| work_if_asked(words, None);
    supervisor::run_if_asked(&words, work, dirs::hold, dirs::remove)
        .or_else(|| debugger::run_if_asked(&words))
        .or_else(|| fake_bin::run_if_asked(&words))
        .or_else(|| mock::program::run_if_asked(&words))
        .or_else(stand_in::run_if_asked)
        .or_else(|| work(&words))
        .unwrap_or_else(|| exit_code(run(built, &words)))
}

/// Does a worker's job, if that is what this process was started for.
pub(crate) fn work_if_asked(
    words: &[OsString],
    perform: Option<builtin::Perform>,
) -> Option<ExitCode> {
    words.get(1).filter(|flag| *flag == worker::FLAG)?;
    let worked = os::take_link().map_err(Into::into).and_then(|link| worker::run(link, perform));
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
    printer: Box<dyn Printer>,
}

fn run(built: &BuiltFrom, words: &[OsString]) -> Result<ExitCode> {
    let (started, package) = (Instant::now(), built.package);
    let ambient: BTreeMap<_, _> = std::env::vars_os().collect();
    // A nextest archive runs somewhere other than where it was built, and says where. A variable
    // that is left over from another package's Cargo does not count.
    let var = |name: &str| ambient.get(std::ffi::OsStr::new(name));
    let told = var("CARGO_MANIFEST_DIR")
        .filter(|_| var("CARGO_PKG_NAME").is_none_or(|name| name == package));
    let dir = told.map_or_else(|| built.dir.into(), PathBuf::from);
    let config = Config::load(&dir, ambient)?;
    built.check(&config.dir)?;
    let args = Args::parse(words, &config.vars)?;
    for warning in opt_in::strangers(&paid::known(&config), &config.vars)? {
        eprintln!("warning: {warning}");
    }

    let debugged = os::is_being_debugged();
    let one_at_a_time = debugged || config.vars.watch.is_some();
    let capture = !args.mimic.nocapture && !one_at_a_time;
    // The steps of watch mode need lines of their own.
    let announce = args.mimic.test_threads == Some(1) && !one_at_a_time;
    let runner = Arc::new(Runner {
        suite: Suite::new(config, package, capture, debugged),
        printer: printer::for_args(&args, announce),
        args,
    });
    let given = &runner.args.mimic;

    let mut entries: Vec<_> = match runner.args.only() {
        Some(name) => definition::named(name).collect(),
        None => definition::entries().collect(),
    };
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    // The compiler lets this through where the tests are inside functions.
    if let Some([one, other]) = entries.windows(2).find(|pair| pair[0].name == pair[1].name) {
        let [here, there] = [one, other].map(|it| (it.definition.file, it.definition.line));
        let places = format!("{}:{} and {}:{}", here.0, here.1, there.0, there.1);
        anyhow::bail!("two tests are named `{}`: {places}", one.name);
    }
    // nextest goes by an earlier listing, and would show a test that we left out as passed.
    let only_ignored = given.ignored && (given.list || !runner.is_under_nextest());
    entries.retain(|entry| {
        runner.args.selects(entry) && (!only_ignored || runner.why_ignored(entry).is_some())
    });
    if given.list {
        cells::after_listing(&runner.suite);
        runner.printer.list(&entries, &|entry| runner.why_ignored(entry));
        return Ok(ExitCode::SUCCESS);
    }
    // Under a debugger the key is the debugger's, and a test has no process of its own to wind down.
    if !debugged {
        interrupt::listen()?;
    }
    let count = entries.len();
    runner.printer.suite_started(count);

    // We choose and print; libtest-mimic schedules and counts.
    let trials = entries.into_iter().map(|entry| runner.clone().trial(entry)).collect();
    let mimic = Arguments {
        test_threads: if one_at_a_time || count == 1 { Some(1) } else { given.test_threads },
        logfile: given.logfile.clone().or_else(|| Some(os::NOWHERE.into())),
        ..Arguments::default()
    };
    let mut conclusion = libtest_mimic::run(&mimic, trials);
    if count == 0 {
        cells::after_choosing_nothing(&runner.suite);
    }
    conclusion.num_filtered_out = (definition::count() - count) as u64;
    runner.printer.suite_ended(&conclusion, started.elapsed());
    Ok(conclusion.exit_code())
}

impl Runner {
    /// It knows only a test's exit code, so it shows one that we ignore as passed.
    fn is_under_nextest(&self) -> bool {
        self.suite.config.vars.ambient("NEXTEST_RUN_ID").is_some()
    }

    fn opted_in(&self, entry: &Entry) -> Result<(), String> {
        entry.case.provider.map_or(Ok(()), |name| opt_in::check(name, &self.suite.config.vars))
    }

    fn why_ignored(&self, entry: &Entry) -> Option<String> {
        self.opted_in(entry).err().or(entry.definition.ignore.map(str::to_owned))
    }

    fn trial(self: Arc<Self>, entry: Entry) -> Trial {
        Trial::ignorable_test(entry.name.clone(), move || {
            self.printer.started(&entry.name);
            // A bug of ours must fail this test aloud: libtest-mimic would only count it.
            let finished =
                catch_unwind(AssertUnwindSafe(|| self.attempt(&entry))).unwrap_or_else(|_| {
                    Verdict::Failed("native-e2e itself panicked; see above".into()).into()
                });
            self.printer.ended(&entry.name, &finished);
            match &finished.verdict {
                Verdict::Passed => Ok(Completion::Completed),
                Verdict::Ignored(_) | Verdict::KnownFailure { .. } => Ok(Completion::ignored()),
                Verdict::Failed(_) => Err(Failed::from(finished.details())),
            }
        })
    }

    fn attempt(&self, entry: &Entry) -> Finished {
        if self.args.mimic.bench {
            return Verdict::Ignored(String::new()).into();
        }
        let record = TestReporter::new(&self.suite, entry);
        match self.opted_in(entry) {
            Ok(()) => {}
            // nextest skips what we list as ignored. Here it was forced, and would show a skip as a pass.
            Err(reason) if self.is_under_nextest() => {
                let message = format!("this test uses a real provider, and {reason}");
                return Verdict::Failed(record.refused(message)).into();
            }
            // `--include-ignored` is no opt-in: IDEs pass it every time.
            Err(reason) => return record.judged(Verdict::Ignored(reason)).into(),
        }
        let forced = self.args.mimic.ignored || self.args.mimic.include_ignored;
        if let Some(reason) = entry.definition.ignore.filter(|_| !forced) {
            return record.judged(Verdict::Ignored(reason.into())).into();
        }

        if entry.case.provider.is_some()
            && let Some(message) = paid::repeat(&self.suite, entry, record.attempt())
        {
            return Verdict::Failed(record.refused(message)).into();
        }

        let mut finished = execute(&self.suite, entry, record);
        if let Verdict::Ignored(reason) = &finished.verdict
            && self.is_under_nextest()
        {
            let how = hint("`cargo test` shows it as ignored, and fails only if a preflight does");
            let message = format!("{reason}, and nextest can show that only as a failure{how}");
            (finished.verdict, finished.output) = (Verdict::Failed(message), String::new());
        }
        finished
    }
}
