//! A probe that keeps running while a self-test acts on it.

use std::fs;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{Project, Ran};

/// Looks until there is something, or `within` has passed.
pub fn wait_for<T>(within: Duration, mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        // Read first, so that the last look begins after the time is up.
        let late = started.elapsed() > within;
        match look() {
            None if !late => std::thread::sleep(Duration::from_millis(10)),
            found => return found,
        }
    }
}

/// In a process group of its own, as a shell starts a job. Dropping it kills the runner.
pub struct Background(Option<Child>);

impl Background {
    pub fn start(command: &mut Command) -> Self {
        Self(Some(
            command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(),
        ))
    }

    pub fn pid(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    /// Waits for a file in the mailbox. There is no limit, because a build may come first.
    pub fn word(&mut self, project: &Project, name: &str) -> String {
        let read = || fs::read_to_string(project.mailbox().join(name)).ok();
        let child = self.0.as_mut().unwrap();
        let found = wait_for(Duration::MAX, || {
            read().map(Some).or(child.try_wait().unwrap().map(|_| read()))
        });
        found.flatten().unwrap_or_else(|| {
            panic!("the probe ended without {name:?}:\n{}", self.finish().text())
        })
    }

    /// Reads its standard error up to the end of `text`, and no further.
    pub fn read_until(&mut self, text: &str) {
        let stderr = self.0.as_mut().unwrap().stderr.as_mut().unwrap();
        let (mut read, mut byte) = (Vec::new(), [0]);
        while !read.ends_with(text.as_bytes()) {
            let more = stderr.read_exact(&mut byte);
            more.unwrap_or_else(|_| panic!("no {text:?} in:\n{}", String::from_utf8_lossy(&read)));
            read.extend(byte);
        }
    }

    /// What a probe that stays says of itself.
    pub fn up(&mut self, project: &Project) -> Value {
        serde_json::from_str(&self.word(project, "up")).unwrap()
    }

    pub fn let_go(&mut self, project: &Project) -> Ran {
        fs::write(project.mailbox().join("go"), "").unwrap();
        self.finish()
    }

    pub fn finish(&mut self) -> Ran {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// `target` is a pid, or a process group with `-` before it.
pub fn signal(name: &str, target: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", "kill -s \"$0\" -- \"$1\"", name, target])
            .status()
            .unwrap()
            .success()
    );
}
