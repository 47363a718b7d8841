//! libtest's `pretty` and `terse` formats.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use libtest_mimic::{Conclusion, FormatSetting};

use super::{Args, Entry, Finished, Printer, Verdict, print};

const RED: u8 = 31;
const GREEN: u8 = 32;
const YELLOW: u8 = 33;

/// What there is to read about each test.
type Section = Mutex<BTreeMap<String, String>>;

pub(super) struct Text {
    terse: bool,
    announce: bool,
    colour: bool,
    report_time: bool,
    /// Kept only for `--show-output`.
    successes: Option<Section>,
    failures: Section,
}

impl Text {
    pub(super) fn new(args: &Args, announce: bool) -> Self {
        let terse = args.mimic.format == Some(FormatSetting::Terse);
        Self {
            terse,
            announce: announce && !terse,
            colour: args.colour,
            report_time: args.report_time,
            successes: args.mimic.show_output.then(Section::default),
            failures: Section::default(),
        }
    }

    fn paint(&self, text: &str, colour: u8) -> String {
        if self.colour { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.to_owned() }
    }
}

impl Printer for Text {
    fn list(&self, entries: &[Entry], _: &dyn Fn(&Entry) -> Option<String>) {
        entries.iter().for_each(|entry| print(&format!("{}: test\n", entry.name)));
        // nextest asks for `terse`, and takes any other line for an error.
        if !self.terse {
            let gap = if entries.is_empty() { "" } else { "\n" };
            print(&format!("{gap}{}, 0 benchmarks\n", tests(entries.len())));
        }
    }

    fn suite_started(&self, count: usize) {
        print(&format!("\nrunning {}\n", tests(count)));
    }

    fn started(&self, name: &str) {
        if self.announce {
            print(&format!("test {name} ... "));
        }
    }

    fn ended(&self, name: &str, finished: &Finished) {
        let (text, took) = (finished.details(), finished.took);
        let (mark, word, colour, kept) = match finished.verdict {
            Verdict::Passed => (".", "ok".into(), GREEN, self.successes.as_ref().zip(Some(text))),
            Verdict::Failed(_) => ("F", "FAILED".into(), RED, Some((&self.failures, text))),
            _ if text.is_empty() => ("i", "ignored".into(), YELLOW, None),
            _ => ("i", format!("ignored ({text})"), YELLOW, None),
        };
        if let Some((section, text)) = kept {
            section.lock().unwrap().insert(name.to_owned(), text);
        }
        if self.terse {
            return print(&self.paint(mark, colour));
        }
        let start = if self.announce { String::new() } else { format!("test {name} ... ") };
        let time =
            if self.report_time { format!(" <{:.3}s>", took.as_secs_f64()) } else { String::new() };
        print(&format!("{start}{}{time}\n", self.paint(&word, colour)));
    }

    fn suite_ended(&self, conclusion: &Conclusion, took: Duration) {
        if let Some(successes) = &self.successes {
            print_section("successes", " stdout", successes);
        }
        let result = if conclusion.has_failed() {
            print_section("failures", "", &self.failures);
            self.paint("FAILED", RED)
        } else {
            self.paint("ok", GREEN)
        };
        let Conclusion { num_passed, num_failed, num_ignored, num_filtered_out, .. } = conclusion;
        print(&format!(
            "\ntest result: {result}. {num_passed} passed; {num_failed} failed; {num_ignored} ignored; \
             0 measured; {num_filtered_out} filtered out; finished in {:.2}s\n\n",
            took.as_secs_f64()
        ));
    }
}

fn print_section(title: &str, after_name: &str, section: &Section) {
    let section = section.lock().unwrap();
    print(&format!("\n{title}:\n"));
    for (name, text) in section.iter().filter(|(_, text)| !text.is_empty()) {
        print(&format!("\n---- {name}{after_name} ----\n{}\n", text.trim_end()));
    }
    print(&format!("\n{title}:\n"));
    section.keys().for_each(|name| print(&format!("    {name}\n")));
}

fn tests(count: usize) -> String {
    format!("{count} test{}", if count == 1 { "" } else { "s" })
}
