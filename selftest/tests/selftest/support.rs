//! Small projects, and running the probe suite in them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use tempfile::TempDir;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A repository with a test crate in `e2e`, and a temporary folder of its own.
pub struct Project {
    folder: TempDir,
    pub root: PathBuf,
    probe: PathBuf,
}

impl Project {
    /// With no app, and a target directory that nothing else uses.
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("st-").tempdir_in("/tmp").unwrap();
        // Every self-test doubles as a test of paths with spaces and accents.
        let root = folder.path().join("mon dépôt");
        // Outside the project, where other tests' links to it would count as changes.
        let tools = folder.path().join("mes outils à moi");
        let project = Self { probe: tools.join("probe"), root, folder };
        for dir in [project.root.join(".git"), project.temp(), project.mailbox(), tools] {
            fs::create_dir_all(dir).unwrap();
        }
        copy_program(Path::new(env!("CARGO_BIN_EXE_probe")), &project.probe);
        project.configure("");
        project
    }

    /// With Desk as its app. These share a target directory, so that Desk is frozen only once.
    pub fn with_desk() -> Self {
        static SHARED: OnceLock<PathBuf> = OnceLock::new();
        let probe = SHARED.get_or_init(|| {
            let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("selftest");
            fs::create_dir_all(&target).unwrap();
            fs::write(target.join(".rustc_info.json"), "").unwrap();
            let fresh = target.join(format!("probe.{}", std::process::id()));
            copy_program(Path::new(env!("CARGO_BIN_EXE_probe")), &fresh);
            fs::rename(&fresh, target.join("probe")).unwrap();
            // Renaming does nothing where both names are already one file.
            let _ = fs::remove_file(fresh);
            target.join("probe")
        });
        let project = Self { probe: probe.clone(), ..Self::new() };
        project.configure(&desk_config());
        project
    }

    /// Writes `native-e2e.toml`. `text` starts inside `[env]`.
    pub fn configure(&self, text: &str) {
        self.write("e2e/native-e2e.toml", &format!("[env]\npass = [\"PROBE_MAILBOX\"]\n{text}"));
    }

    pub fn write(&self, path: &str, text: &str) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// The probe's `TMPDIR`, where its sandboxes go.
    pub fn temp(&self) -> PathBuf {
        self.folder.path().join("té mp")
    }

    pub fn mailbox(&self) -> PathBuf {
        self.folder.path().join("mailbox")
    }

    /// The probe, as Cargo would start it in this project.
    pub fn probe(&self, args: &[&str]) -> Command {
        let mut command = self.command(&self.probe);
        command
            .args(args)
            .env("CARGO_MANIFEST_DIR", self.root.join("e2e"))
            .current_dir(self.root.join("e2e"));
        command
    }

    /// Any program, with nothing of the runner that runs the self-tests.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let outer = [
            "NATIVE_E2E_",
            "NEXTEST",
            "CARGO_PKG_",
            "CARGO_MANIFEST_",
            "RUST_TEST_",
            "RUST_BACKTRACE",
            "DISPLAY",
            "WAYLAND_DISPLAY",
        ];
        for (name, _) in std::env::vars_os() {
            if outer.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.env("TMPDIR", self.temp()).env("PROBE_MAILBOX", self.mailbox());
        command.current_dir(&self.root).stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.probe(args).ran()
    }

    /// What is in the temporary folder.
    pub fn sandboxes(&self) -> Vec<PathBuf> {
        fs::read_dir(self.temp()).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    /// The `/proc` folders of the live processes that work in this project, or have it in their
    /// environment.
    pub fn process_dirs(&self) -> impl Iterator<Item = PathBuf> {
        let folder = self.folder.path();
        let belongs = move |process: &PathBuf| {
            let environment = fs::read(process.join("environ")).unwrap_or_default();
            String::from_utf8_lossy(&environment).contains(folder.to_str().unwrap())
                || process.join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(folder))
        };
        fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path()).filter(belongs)
    }

    /// Their command lines.
    pub fn processes(&self) -> Vec<String> {
        let lines = self
            .process_dirs()
            .map(|process| fs::read(process.join("cmdline")).unwrap_or_default());
        lines.map(|line| String::from_utf8_lossy(&line).replace('\0', " ")).collect()
    }

    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        assert_eq!(self.processes(), [""; 0]);
        assert_eq!(self.sandboxes(), Vec::<PathBuf>::new());
    }
}

/// The configuration that makes Desk a project's app.
pub fn desk_config() -> String {
    let desk = repository().join("fixtures/desk/src-tauri");
    format!(
        "[app]\nmanifest = {:?}\nready = '[data-testid=shell]'\n[cli]\npackage = 'desk-cli'\nstage = {:?}\n",
        desk.join("Cargo.toml"),
        desk.join("resources/bin/desk-cli")
    )
}

/// Never written by this process: a child that another test is starting would inherit the open
/// file, and the system refuses to run a program that is open for writing.
pub fn copy_program(from: &Path, to: &Path) {
    if fs::hard_link(from, to).is_err() {
        assert!(Command::new("cp").arg(from).arg(to).status().unwrap().success());
    }
}

/// A program that has ended.
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub trait RunToEnd {
    fn ran(&mut self) -> Ran;
}

impl RunToEnd for Command {
    fn ran(&mut self) -> Ran {
        self.output().unwrap().into()
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Ran {
    /// Both streams, with the runs of spaces that line columns up made single.
    pub fn text(&self) -> String {
        let both = format!("{}{}", self.stdout, self.stderr);
        both.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn passes(&self) -> &Self {
        assert_eq!(self.code, Some(0), "{}", self.text());
        self
    }

    #[track_caller]
    pub fn fails(&self) -> &Self {
        assert!(self.code.is_some_and(|code| code != 0), "{:?}\n{}", self.code, self.text());
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.text().contains(text), "expected {text:?} in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn omits(&self, text: &str) -> &Self {
        assert!(!self.text().contains(text), "did not expect {text:?} in:\n{}", self.text());
        self
    }

    /// The home that the first failed test left, as its run's `run.json` has it.
    #[track_caller]
    pub fn home(&self) -> PathBuf {
        let evidence = Path::new(self.note("report")).parent().unwrap();
        let report: serde_json::Value =
            fs::read_to_string(evidence.with_file_name("run.json")).unwrap().parse().unwrap();
        let mut tests = report["tests"].as_array().unwrap().iter();
        let test =
            tests.find(|test| test["evidence"].as_str().is_some_and(|it| evidence.ends_with(it)));
        test.unwrap()["home"].as_str().unwrap().into()
    }

    /// The text of a failure's `label:` line.
    #[track_caller]
    pub fn note(&self, label: &str) -> &str {
        let found = self
            .stdout
            .lines()
            .find_map(|line| line.trim_start().strip_prefix(label)?.strip_prefix(':'));
        found.unwrap_or_else(|| panic!("no {label:?} in:\n{}", self.text())).trim()
    }
}
