//! Asks Cargo what a package is, has it built, and takes the executable's path from its answer.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::semver::Version;
use cargo_metadata::{Message, Metadata, Package};

use super::process::{Shell, Stream};
use super::{ArtifactError, Result};
use crate::config::vars::Vars;
use crate::error::ErrorKind;

/// The first errors are the ones to read; the log has the rest.
const SHOWN_ERRORS: usize = 5;

/// How Cargo's lines begin when there is work to wait for.
const PROGRESS: [&str; 5] = ["Blocking ", "Compiling ", "Downloading ", "Updating ", "info: "];

pub(super) struct Cargo<'a> {
    program: PathBuf,
    shell: &'a Shell,
}

/// The machine, in Cargo's words.
pub(super) struct Host {
    pub triple: String,
    pub os_version: String,
}

/// What Cargo's builds have read.
#[derive(Default)]
pub(super) struct Trace {
    /// The folders of the packages that come by a path, and whether each needed no compiling.
    pub packages: BTreeMap<PathBuf, bool>,
    pub files: Vec<PathBuf>,
    /// Those that build scripts have it watch.
    pub variables: BTreeSet<String>,
}

impl<'a> Cargo<'a> {
    pub(super) fn find(shell: &'a Shell, vars: &Vars) -> Result<Self> {
        // `CARGO` is one toolchain's own program. Only rustup's, on PATH, heeds a toolchain file.
        let program = which::which_in("cargo", shell.env.get(OsStr::new("PATH")), "/")
            .ok()
            .or(vars.ambient("CARGO").map(PathBuf::from))
            .ok_or_else(|| ErrorKind::MissingProgram {
                program: "cargo".to_owned(),
                fix: format!(
                    "install Rust, or name a built app in {}",
                    vars.name("NATIVE_E2E_APP")
                ),
            })
            .map_err(crate::error::Error::from)?;
        Ok(Self { program, shell })
    }

    /// The members of the workspace that `dir` is in.
    pub(super) fn metadata(&self, dir: &Path) -> Result<Metadata> {
        let json = self.ask(dir, &["metadata", "--no-deps", "--format-version=1"])?;
        serde_json::from_str(&json).map_err(|error| ArtifactError::CargoOutput {
            command: "cargo metadata",
            problem: error.to_string(),
        })
    }

    pub(super) fn host(&self, dir: &Path) -> Result<Host> {
        let text = self.ask(dir, &["--version", "--verbose"])?;
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name));
        let triple = field("host: ").ok_or_else(|| ArtifactError::CargoOutput {
            command: "cargo --version --verbose",
            problem: "it names no host".to_owned(),
        })?;
        // As in "os: Debian 12.0.0 [64-bit]", from the library that the Tauri CLI asks too.
        let mut os = field("os: ").unwrap_or_default().split(' ');
        let version = os.find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        Ok(Host { triple: triple.to_owned(), os_version: version.unwrap_or("Unknown").to_owned() })
    }

    /// The version of Tauri that the package in `dir` is built with, if it uses Tauri.
    pub(super) fn tauri_version(&self, dir: &Path) -> Result<Option<Version>> {
        let tree = self.ask(dir, &["tree", "--edges=normal", "--prefix=none"])?;
        let version = |line: &str| line.strip_prefix("tauri v")?.split(' ').next()?.parse().ok();
        Ok(tree.lines().find_map(version))
    }

    /// Builds the package's executable. In its own folder, so that its Cargo settings count.
    pub(super) fn build(
        &self,
        package: &Package,
        profile: Option<&str>,
        features: &[String],
        trace: &mut Trace,
    ) -> Result<PathBuf> {
        let binary = main_binary(package)?;
        let features = features.join(",");
        let mut args = vec!["build", "--package", &package.name, "--bin", binary];
        args.extend(profile.into_iter().flat_map(|profile| ["--profile", profile]));
        if !features.is_empty() {
            args.extend(["--features", &features]);
        }
        let title = format!("cargo {}", args.join(" "));
        args.push("--message-format=json");

        let (mut executable, mut errors) = (None, Vec::new());
        let manifest = package.manifest_path.as_std_path();
        let dir = manifest.parent().unwrap_or(manifest);
        let mut result = self.shell.run(&title, &self.words(&args), dir, &[], |stream, line| {
            if stream == Stream::Err {
                if PROGRESS.iter().any(|start| line.trim_start().starts_with(start)) {
                    eprintln!("{line}");
                }
                return Some(line);
            }
            match serde_json::from_str(&line) {
                Ok(Message::CompilerArtifact(made)) => {
                    if made.package_id.repr.contains("path+file:") {
                        let dir = made.manifest_path.parent().unwrap_or(&made.manifest_path);
                        *trace.packages.entry(dir.into()).or_default() |= made.fresh;
                    }
                    if made.package_id == package.id && made.target.is_bin() {
                        executable = made.executable;
                    }
                }
                Ok(Message::CompilerMessage(said)) => {
                    let text = said.message.rendered.unwrap_or(said.message.message);
                    self.shell.log(&text);
                    if matches!(said.message.level, DiagnosticLevel::Error | DiagnosticLevel::Ice) {
                        errors.push(self.shell.secrets.hidden(text));
                    }
                }
                Ok(Message::BuildScriptExecuted(script)) => {
                    let said = fs::read_to_string(script.out_dir.with_file_name("output"));
                    let watched = said.iter().flat_map(|said| said.lines()).filter_map(|line| {
                        line.strip_prefix("cargo:")?
                            .trim_start_matches(':')
                            .strip_prefix("rerun-if-env-changed=")
                    });
                    trace.variables.extend(watched.map(str::to_owned));
                }
                Ok(_) => {}
                // A procedural macro's own output.
                Err(_) => return Some(line),
            }
            None
        });
        // Without errors from the compiler, the cause is a build script or Cargo, at the output's end.
        if let Err(ArtifactError::Failed { output, .. }) = &mut result
            && !errors.is_empty()
        {
            *output = summary(&errors);
        }
        result?;
        executable.map(PathBuf::from).ok_or_else(|| ArtifactError::CargoOutput {
            command: "cargo build",
            problem: format!("it names no executable for `{binary}`"),
        })
    }

    fn ask(&self, dir: &Path, args: &[&str]) -> Result<String> {
        let mut answer = String::new();
        let title = format!("cargo {}", args.join(" "));
        self.shell.run(&title, &self.words(args), dir, &[], |stream, line| {
            if stream == Stream::Out {
                answer.extend([&line, "\n"]);
                return None;
            }
            // rustup may be fetching the app's toolchain.
            if line.starts_with("info: ") {
                eprintln!("{line}");
            }
            Some(line)
        })?;
        Ok(answer)
    }

    fn words(&self, args: &[&str]) -> Vec<OsString> {
        // CI often forces colour, which would end up in failure messages.
        let args = ["--color=never"].iter().chain(args).map(OsString::from);
        std::iter::once(self.program.clone().into()).chain(args).collect()
    }
}

/// The files of this machine's own packages that `executable` was built from, if Cargo built it.
/// The list holds whoever built it, and whenever.
pub(super) fn inputs_of(executable: &Path) -> Vec<PathBuf> {
    let rule = fs::read_to_string(executable.with_extension("d")).unwrap_or_default();
    // As in `output: input input`, where a space within a path follows a backslash.
    let rule = rule.lines().next().unwrap_or_default().replace("\\ ", "\0");
    rule.split(' ').skip(1).map(|path| path.replace('\0', " ").into()).collect()
}

/// The binary that `cargo run` would pick, or failing that, the one that looks like the main one.
fn main_binary(package: &Package) -> Result<&str> {
    let binaries: Vec<_> = package.targets.iter().filter(|target| target.is_bin()).collect();
    let only = binaries.first().filter(|_| binaries.len() == 1);
    let likely = only
        .or_else(|| binaries.iter().find(|binary| binary.name == *package.name))
        .or_else(|| binaries.iter().find(|binary| binary.src_path.ends_with("src/main.rs")));
    package.default_run.as_deref().or(likely.map(|binary| &*binary.name)).ok_or_else(|| {
        ArtifactError::NoBinary {
            manifest: package.manifest_path.clone().into(),
            binaries: binaries.iter().map(|binary| binary.name.clone()).collect(),
        }
    })
}

fn summary(errors: &[String]) -> String {
    // A linker error quotes its whole command line.
    let lines = errors.iter().take(SHOWN_ERRORS).flat_map(|error| error.trim_end().lines());
    let mut lines: Vec<_> = lines.map(crate::error::excerpt).collect();
    if errors.len() > SHOWN_ERRORS {
        lines.push(format!("… and {} more errors", errors.len() - SHOWN_ERRORS));
    }
    lines.join("\n")
}
