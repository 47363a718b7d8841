//! libtest's command line as people and IDEs type it, which is more than libtest-mimic takes.

use std::ffi::OsString;
use std::num::NonZeroUsize;

use anstream::{AutoStream, ColorChoice};
use libtest_mimic::{Arguments, ColorSetting, FormatSetting};

use super::printer::print;
use crate::config::vars::Vars;
use crate::error::{IoContext, Result};
use crate::runner::definition::Entry;

/// The options whose value may be the next word, which is then no filter.
const TAKE_A_VALUE: [&str; 6] =
    ["--test-threads", "--logfile", "--skip", "--color", "--format", "-Z"];

pub(in crate::runner) struct Args {
    /// Everything but the filters.
    pub mimic: Arguments,
    pub colour: bool,
    pub report_time: bool,
    exclude_should_panic: bool,
    filters: Vec<String>,
}

impl Args {
    /// Prints the usage and exits if the words are wrong.
    pub(in crate::runner) fn parse(words: &[OsString], vars: &Vars) -> Result<Self> {
        let mut words = words.iter().map(|word| word.to_string_lossy().into_owned());
        let (mut options, mut filters) = (Vec::from_iter(words.next()), Vec::new());
        // An IDE adds these to what a person has typed, so each may come twice.
        let mut switches = std::collections::BTreeSet::new();
        while let Some(word) = words.next() {
            match word.as_str() {
                "--" => filters.extend(words.by_ref()),
                "-h" | "--help" => {
                    print(include_str!("usage.txt"));
                    std::process::exit(0);
                }
                "--no-capture" => drop(switches.insert("--nocapture".to_owned())),
                "-q" => drop(switches.insert("--quiet".to_owned())),
                option if TAKE_A_VALUE.contains(&option) => {
                    options.extend([Some(word), words.next()].into_iter().flatten())
                }
                option if option.starts_with('-') && option.contains('=') => options.push(word),
                option if option.starts_with('-') => drop(switches.insert(word)),
                _ => filters.push(word),
            }
        }

        let [quiet, report_time, exclude_should_panic] =
            ["--quiet", "--report-time", "--exclude-should-panic"]
                .map(|ours| switches.remove(ours));
        // Before the options, so that one whose value is missing cannot take a switch for it.
        options.splice(1..1, switches);
        let mut mimic = Arguments::from_iter(options);
        // `cargo test -q` passes it on, whatever format follows.
        mimic.format = mimic.format.or(quiet.then_some(FormatSetting::Terse));
        mimic.nocapture |= vars.ambient("RUST_TEST_NOCAPTURE").is_some_and(|value| value != "0");
        if let Some(value) =
            vars.ambient("RUST_TEST_THREADS").filter(|_| mimic.test_threads.is_none())
        {
            let count = value.to_string_lossy().parse::<NonZeroUsize>();
            let count = count.map_err(|_| {
                anyhow::anyhow!("RUST_TEST_THREADS is {value:?}, but must be a number above 0")
            })?;
            mimic.test_threads = Some(count.get());
        }
        anyhow::ensure!(mimic.test_threads != Some(0), "--test-threads must be a number above 0");
        if let Some(path) = mimic.logfile.as_ref().filter(|_| !mimic.list) {
            // libtest-mimic would panic.
            std::fs::File::create(path).could_not("write", path)?;
        }
        let colour = match mimic.color.unwrap_or_default() {
            ColorSetting::Auto => AutoStream::choice(&std::io::stdout()) != ColorChoice::Never,
            setting => setting == ColorSetting::Always,
        };
        Ok(Self { mimic, colour, report_time, exclude_should_panic, filters })
    }

    /// The one name that can be selected, if there is one.
    pub(in crate::runner) fn only(&self) -> Option<&str> {
        match &self.filters[..] {
            [name] if self.mimic.exact => Some(name),
            _ => None,
        }
    }

    pub(in crate::runner) fn selects(&self, entry: &Entry) -> bool {
        let name = &entry.name;
        let matches = |filter: &String| {
            if self.mimic.exact { name == filter } else { name.contains(filter.as_str()) }
        };
        (self.filters.is_empty() || self.filters.iter().any(matches))
            && !self.mimic.skip.iter().any(matches)
            && !(self.exclude_should_panic && entry.definition.should_panic.is_some())
    }

    pub(in crate::runner) fn wants_json(&self) -> bool {
        self.mimic.format == Some(FormatSetting::Json)
    }
}
