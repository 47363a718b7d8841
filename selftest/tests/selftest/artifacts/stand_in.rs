//! A project that Cargo builds in a moment, with the shape of a Tauri app.

use std::fs;
use std::process::Command;

use crate::support::Project;

pub const SOURCE: &str = "src-tauri/source.txt";

/// The app tells what it was built from. Its build script watches what a runner's variables would
/// change, as those of real dependencies do.
const APP: &str = r##"fn main() {
    let (source, colour) = (include_str!("../source.txt"), option_env!("COLOUR").unwrap_or("none"));
    let (embeds, extra) = (tauri::EMBEDS, cfg!(feature = "extra"));
    print!(r#""source": "{source}", "colour": "{colour}", "embeds": {embeds}, "extra": {extra}"#);
}"##;

const BUILD_SCRIPT: &str = r#"fn main() {
    for name in ["CARGO_MANIFEST_DIR", "CARGO_PKG_NAME", "OUT_DIR", "RUSTC_BOOTSTRAP", "NEXTEST", "NEXTEST_RUN_ID"] {
        println!("cargo:rerun-if-env-changed={name}");
    }
}"#;

/// The CLI asks the app that packages it, so one answer covers both.
const CLI: &str = r##"fn main() {
    let path = std::env::current_exe().unwrap();
    let app = std::process::Command::new(path.with_file_name("../app")).output().unwrap();
    let (app, cli) = (String::from_utf8(app.stdout).unwrap(), include_str!("../../source.txt"));
    print!(r#"{{{app}, "cli": "{cli}", "path": "{}"}}"#, path.display());
}"##;

const MANIFEST: &str = "
[package]
name = 'app'
edition = '2024'
[features]
extra = []
[dependencies]
tauri = { path = 'tauri' }
[workspace]
members = ['cli']
[profile.dev]
debug = 0
incremental = false
";

pub const CLI_TABLE: &str = "[cli]\npackage = 'tool'\nstage = '../src-tauri/bin/tool'\n";

pub fn project() -> Project {
    let project = Project::new();
    let package = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    let tauri = r#"{
        "identifier": "dev.native-e2e.stand-in",
        "build": { "beforeBuildCommand": "echo >> builds.log" },
        "bundle": { "resources": ["bin/*"] }
    }"#;
    for (path, text) in [
        ("Cargo.toml", MANIFEST),
        ("tauri.conf.json", tauri),
        ("source.txt", "first"),
        ("build.rs", BUILD_SCRIPT),
        ("src/main.rs", APP),
        ("cli/Cargo.toml", &package("tool")),
        ("cli/src/main.rs", CLI),
        ("tauri/Cargo.toml", &(package("tauri") + "[features]\ncustom-protocol = []")),
        ("tauri/src/lib.rs", r#"pub const EMBEDS: bool = cfg!(feature = "custom-protocol");"#),
    ] {
        project.write(&format!("src-tauri/{path}"), text);
    }
    project.configure(CLI_TABLE);
    project
}

/// How many builds have started.
pub fn builds(project: &Project) -> usize {
    fs::read(project.root.join("builds.log")).map_or(0, |log| log.len())
}

/// The person's own `cargo build`.
pub fn cargo_build(project: &Project) -> Command {
    let mut cargo = project.command("cargo");
    cargo.args(["build", "--workspace", "--target-dir=target"]);
    cargo.current_dir(project.root.join("src-tauri"));
    cargo
}
