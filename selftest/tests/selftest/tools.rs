//! Running the probe and the sample under other people's programs.

use std::io::{BufRead, BufReader, PipeReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::background;
use crate::support::{Project, Ran, repository};

/// `program`, with the probe's path in `$PROBE` and all that the probe needs around it.
pub fn around_the_probe(project: &Project, program: &str) -> Command {
    let mut command = project.command(program);
    command.env("PROBE", project.probe(&[]).get_program());
    command.env("CARGO_MANIFEST_DIR", project.root.join("e2e"));
    command
}

/// Makes Cargo choose the features that it chose for `./dev check`, so the harness is not compiled again.
pub const SAME_BUILD: [&str; 2] = ["--workspace", "--locked"];

pub fn cargo_test(project: &Project, args: &[&str]) -> Command {
    let mut command = project.command(env!("CARGO"));
    command.current_dir(repository()).arg("test").args(SAME_BUILD).args(args);
    command
}

#[track_caller]
pub fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    let met = background::wait_for(Duration::from_secs(120), || condition().then_some(()));
    assert!(met.is_some(), "gave up waiting for {what}");
}

/// A program whose output is read while it runs.
pub struct Live {
    child: Child,
    output: BufReader<PipeReader>,
    pub printed: String,
}

impl Live {
    /// Its input is a pipe that stays open, so a read from it would block.
    pub fn start(mut command: Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        let child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self { child, output: BufReader::new(reader), printed: String::new() }
    }

    /// The next line that holds `text`.
    #[track_caller]
    pub fn line_with(&mut self, text: &str) -> String {
        loop {
            let start = self.printed.len();
            let count = self.output.read_line(&mut self.printed).unwrap();
            assert!(count > 0, "expected {text:?} in:\n{}", self.printed);
            if self.printed[start..].contains(text) {
                return self.printed[start..].to_owned();
            }
        }
    }

    pub fn press_enter(&mut self) {
        self.child.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    }

    pub fn finish(mut self) -> Ran {
        while self.output.read_line(&mut self.printed).unwrap() > 0 {}
        let code = self.child.wait().unwrap().code();
        Ran { code, stdout: std::mem::take(&mut self.printed), stderr: String::new() }
    }
}

impl Drop for Live {
    /// With TERM, which lets an X server remove its socket, and nextest end its tests.
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            background::signal("TERM", &self.child.id().to_string());
            let _ = self.child.wait();
        }
    }
}
