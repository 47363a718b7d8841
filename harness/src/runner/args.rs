//! libtest's command line as people and IDEs type it, which is more than libtest-mimic takes.

use std::ffi::OsString;
use std::num::NonZeroUsize;

use libtest_mimic::{Arguments, FormatSetting};

use crate::config::vars::Vars;
use crate::error::Result;

/// The options whose value may be the next word, which is then no filter.
const TAKE_A_VALUE: [&str; 6] =
    ["--test-threads", "--logfile", "--skip", "--color", "--format", "-Z"];

pub(super) struct Args {
    /// Everything but the filters.
    pub mimic: Arguments,
    filters: Vec<String>,
}

impl Args {
    /// Prints the usage and exits if the words are wrong.
    pub(super) fn parse(words: &[OsString], vars: &Vars) -> Result<Self> {
        let mut words = words.iter().map(|word| word.to_string_lossy().into_owned());
        let (mut options, mut filters) = (Vec::from_iter(words.next()), Vec::new());
        while let Some(word) = words.next() {
            match word.as_str() {
                "--" => filters.extend(words.by_ref()),
                // Either spelling, and as often as a person and an IDE add it.
                "--no-capture" | "--nocapture"
                    if options.iter().any(|seen| seen == "--nocapture") => {}
                "--no-capture" => options.push("--nocapture".into()),
                option if TAKE_A_VALUE.contains(&option) => {
                    options.extend([Some(word), words.next()].into_iter().flatten())
                }
                option if option.starts_with('-') => options.push(word),
                _ => filters.push(word),
            }
        }

        let mut mimic = Arguments::from_iter(options);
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
        Ok(Self { mimic, filters })
    }

    pub(super) fn selects(&self, name: &str) -> bool {
        let matches = |filter: &String| {
            if self.mimic.exact { name == filter } else { name.contains(filter.as_str()) }
        };
        (self.filters.is_empty() || self.filters.iter().any(matches))
            && !self.mimic.skip.iter().any(matches)
    }

    pub(super) fn wants_json(&self) -> bool {
        self.mimic.format == Some(FormatSetting::Json)
    }
}
