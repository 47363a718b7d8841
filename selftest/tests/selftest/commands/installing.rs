//! A newcomer's way, outside the checkout: `cargo install`, `native-e2e init`, `cargo test`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::init::stock;
use super::{VERSION, read};
use crate::support::{Project, RunToEnd, repository};

/// In the order of publishing.
const CRATES: [&str; 2] = ["native-e2e-macros", "native-e2e"];

/// Cargo, with a folder in the default registry's place. That holds the locked dependencies, and can
/// take our packages as well. It lasts, with what was compiled from it, from one test to the next.
struct Cargo {
    project: Project,
    dir: PathBuf,
    _turn: File,
}

impl Cargo {
    fn new() -> Self {
        let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("installing");
        fs::create_dir_all(&dir).unwrap();
        let turn = File::create(dir.join("lock")).unwrap();
        turn.lock().unwrap();
        let (registry, target) = (dir.join("registry"), dir.join("target"));
        let settings = format!(
            "source.crates-io.replace-with = 'folder'\nsource.folder.directory = {registry:?}\n\
             build.target-dir = {target:?}\nprofile.dev.debug = 0\nprofile.dev.incremental = false\n"
        );
        fs::write(dir.join("config.toml"), settings).unwrap();
        let cargo = Self { project: stock(""), dir, _turn: turn };

        // This also removes our packages of last time.
        let mut vendor = cargo.project.command("cargo");
        vendor.args(["vendor", "--locked", "--versioned-dirs", "--respect-source-config"]);
        vendor.arg(registry).current_dir(repository()).ran().passes();
        // Cargo takes it that a registry's package never changes.
        for name in CRATES {
            cargo.on_our_crate("clean", name).ran().passes();
        }
        cargo
    }

    fn plain(&self) -> Command {
        let mut cargo = self.project.command("cargo");
        cargo.env_remove("CARGO_TARGET_DIR").env_remove("CARGO_BUILD_TARGET_DIR");
        cargo
    }

    fn command(&self, verb: &str) -> Command {
        let mut cargo = self.plain();
        cargo.args([verb, "--config"]).arg(self.dir.join("config.toml"));
        cargo
    }

    fn on_our_crate(&self, verb: &str, name: &str) -> Command {
        let mut cargo = self.command(verb);
        cargo.args(["--locked", "--package", name]).current_dir(repository());
        cargo
    }

    /// Packages a crate, unpacks it into the registry, and gives its files.
    fn publish(&self, name: &str) -> BTreeSet<String> {
        let mut cargo = self.on_our_crate("package", name);
        cargo.args(["--allow-dirty", "--registry=crates-io"]).ran().passes();
        let top = format!("{name}-{VERSION}");
        let package = self.dir.join(format!("target/package/{top}.crate"));
        let mut tar = self.project.command("tar");
        let unpacked = tar.arg("-xvf").arg(&package).current_dir(self.dir.join("registry")).ran();
        let sum = self.project.command("sha256sum").arg(package).ran();
        let sums = format!(r#"{{"files":{{}},"package":"{}"}}"#, &sum.passes().stdout[..64]);
        fs::write(self.dir.join("registry").join(&top).join(".cargo-checksum.json"), sums).unwrap();
        unpacked.passes().stdout.lines().map(|path| path[top.len() + 1..].to_owned()).collect()
    }

    /// Installs the program from `source`, and tests the stock project with the crate that it
    /// adds. Returns that crate's lock file.
    fn install_init_and_test(&self, source: &[&str]) -> String {
        let (project, root) = (&self.project, self.project.mailbox());
        let mut install = self.command("install");
        install.args(["--locked", "--debug", "--root"]).arg(&root).args(source).arg("native-e2e");
        install.ran().passes();
        project.command(root.join("bin/native-e2e")).arg("init").ran().passes();

        project.write("e2e/.cargo/config.toml", &read(self.dir.join("config.toml")));
        let fixtures = repository().join("fixtures/target");
        project.write("src-tauri/.cargo/config.toml", &format!("build.target-dir = {fixtures:?}"));
        let ran = self.plain().arg("test").current_dir(project.root.join("e2e")).ran();
        ran.passes().says("test launches ... ok").omits("warning");
        read(project.root.join("e2e/Cargo.lock"))
    }
}

/// Where a lock file takes both of our crates from.
fn source(lock: &str) -> &str {
    let [macros, library] = CRATES.map(|name| {
        let start = format!("name = \"{name}\"\nversion = \"{VERSION}\"\nsource = \"");
        let (_, rest) = lock.split_once(&start).unwrap_or_else(|| panic!("no {start} in {lock}"));
        rest.split('"').next().unwrap()
    });
    assert_eq!(library, macros);
    library
}

#[test]
#[ignore = "compiles the harness three times, and all that it depends on"]
fn from_the_packaged_crates() {
    let cargo = Cargo::new();
    for name in CRATES {
        let mut files = cargo.publish(name);
        for file in ["LICENSE-APACHE", "LICENSE-MIT", "README.md"] {
            let packaged = cargo.dir.join(format!("registry/{name}-{VERSION}/{file}"));
            assert_eq!(read(packaged), read(repository().join(file)), "{file} of {name}");
            files.remove(file);
        }
        files.retain(|file| {
            !["src/", "preload/", "build.rs", "Cargo.", ".cargo_"]
                .iter()
                .any(|it| file.starts_with(it))
        });
        assert_eq!(files, BTreeSet::new(), "needless in {name}");
    }
    assert!(source(&cargo.install_init_and_test(&[])).starts_with("registry+"));
}

#[test]
#[ignore = "compiles the harness twice, and all that it depends on"]
fn from_a_git_url() {
    let cargo = Cargo::new();
    // Always in one place, since Cargo keeps a copy for each URL.
    let clone = cargo.dir.join("native-e2e.git");
    let _ = fs::remove_dir_all(&clone);
    let git = || cargo.project.command("git");
    git().args(["clone", "--bare"]).args([repository(), &clone]).ran().passes();
    let head = git().args(["rev-parse", "HEAD"]).current_dir(&clone).ran();

    let url = format!("file://{}", clone.display());
    let lock = cargo.install_init_and_test(&["--git", &url]);
    let (from, commit) = source(&lock).split_once('#').unwrap();
    assert!(from.starts_with("git+file://") && from.contains("/native-e2e.git?rev="), "{from}");
    assert_eq!(commit, head.passes().stdout.trim());
}
