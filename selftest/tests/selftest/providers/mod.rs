//! Real providers, with a script for a provider's CLI.

mod logins;
mod matrix;
mod secrets;
mod spending;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::Project;

/// It has something for JSON, `Debug` and a URL to escape.
const KEY: &str = "zq7X-Wv81Kp/3\"Rt9+mB5nH2cJd4";

const TRANSCRIPT: &str = r#"
[provider.acme.transcript]
files = "{home}/.acme/chats/*.jsonl"
request = { when = { "/kind" = "user" }, at = ["/parts/*/text"] }
reply = { when = { "/kind" = "model" }, at = ["/parts/*/text"] }
error = { when = { "/kind" = "error" }, at = ["/parts/*/text"] }
session = { at = ["/chat"] }
model = { at = ["/model"] }
cwd = { at = ["/cwd"] }
"#;

impl Project {
    /// `before` starts inside `[env]`, and `more` inside `[provider.acme]`.
    fn with_acme(self, before: &str, more: &str) -> Self {
        self.script("bin/acme-cli", include_str!("acme-cli.sh"));
        self.write("own home/.acme/auth.json", "CANARY-login");
        let table = "program = 'acme-cli'\npass = ['ACME_KEY']\nneeds = ['model']";
        let login = "login = ['~/.acme/auth.json']";
        self.configure(&format!("{before}\n[provider.acme]\n{table}\n{login}\n{more}{TRANSCRIPT}"));
        self
    }

    fn reconfigure(&self, old: &str, new: &str) {
        let text = fs::read_to_string(self.root.join("e2e/native-e2e.toml")).unwrap();
        assert!(text.contains(old));
        self.write("e2e/native-e2e.toml", &text.replace(old, new));
    }

    /// Opts in, and gives all that the table asks for. Cargo and rustup keep their own homes.
    fn equip(&self, mut command: Command) -> Command {
        let own = PathBuf::from(std::env::var_os("HOME").unwrap());
        for (name, usual) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            command.env(name, std::env::var_os(name).unwrap_or(own.join(usual).into()));
        }
        let path =
            format!("{}:{}", self.root.join("bin").display(), std::env::var("PATH").unwrap());
        command.env("PATH", path).env("HOME", self.root.join("own home")).env("ACME_KEY", KEY);
        command.env("NATIVE_E2E_REAL_ACME", "1").env("NATIVE_E2E_ACME_MODEL", "small");
        command
    }

    fn paid(&self, args: &[&str]) -> Command {
        self.equip(self.probe(args))
    }

    /// How the provider's program was called.
    fn calls(&self) -> Vec<String> {
        let calls = fs::read_to_string(self.mailbox().join("calls")).unwrap_or_default();
        calls.lines().map(str::to_owned).collect()
    }

    pub fn last_run(&self) -> PathBuf {
        self.root.join("target/native-e2e/last").canonicalize().unwrap()
    }
}

fn acme(more: &str) -> Project {
    Project::new().with_acme("", more)
}

fn report(run: &Path) -> Value {
    fs::read_to_string(run.join("run.json")).unwrap().parse().unwrap()
}

/// The first cell of the test `paid::name`.
#[track_caller]
fn cell(run: &Path, name: &str) -> Value {
    let cells = report(run)["matrix"].take();
    let found = cells.as_array().unwrap().iter().find(|it| it["name"] == format!("paid::{name}"));
    found.unwrap_or_else(|| panic!("no {name} in {cells:#}")).clone()
}

/// The name and the bytes of every file below `dir`.
pub fn everything(dir: &Path) -> String {
    let read = |entry: fs::DirEntry| {
        let contents = match entry.file_type().unwrap().is_dir() {
            true => everything(&entry.path()),
            false => String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned(),
        };
        format!("\n{}\n{contents}", entry.file_name().display())
    };
    fs::read_dir(dir).unwrap().flatten().map(read).collect()
}

#[track_caller]
fn assert_no_key_in(text: &str) {
    for piece in (0..=KEY.len() - 8).map(|at| &KEY[at..at + 8]) {
        let found = text.lines().find(|line| line.contains(piece));
        assert!(found.is_none(), "{piece} is in {:.900}", found.unwrap());
    }
}
