//! The stand-in with a frontend, whose app tells every input that it was built from.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{answer, edit, probe, stand_in};
use crate::support::{Project, Ran, RunToEnd};

/// It keeps times as `cp -a` does, and counts its runs in the mailbox. What the mailbox's `during`
/// does happens after it has read its inputs.
const BUNDLER: &str = r#"
printf . >> "$PROBE_MAILBOX/hooks"
rm -rf dist && mkdir dist .bundler 2>/dev/null
for file in $(find -L src node_modules -type f | sort) .env.local settings.json; do
    [ -f $file ] && printf '%s:%s ' $file "$(cat $file)"
done > dist/bundle.txt
printf '%s' "$FLAVOUR$COLOUR" >> dist/bundle.txt
touch -d 2001-01-01 dist/bundle.txt
cp -p public/logo.txt dist
date +%N > .bundler/cache
if [ -f "$PROBE_MAILBOX/during" ]; then sh "$PROBE_MAILBOX/during" && rm "$PROBE_MAILBOX/during"; fi
"#;

const APP: &str = r##"mod parts;
fn main() {
    let frontend = [include_str!("../../dist/bundle.txt"), include_str!("../../dist/logo.txt")];
    let resources = std::fs::read_dir(std::env::current_exe().unwrap().with_file_name("data"));
    let read = |file: std::fs::DirEntry| std::fs::read_to_string(file.path()).unwrap();
    let mut resources: Vec<_> = resources.unwrap().flatten().map(read).collect();
    resources.sort();
    let (rust, resources) = ([parts::TEXT, outside::TEXT, outside::FAR].join(" "), resources.join(" "));
    print!(r#""made of": "{} {rust} {resources}""#, frontend.join(" "));
}"##;

pub fn rust(text: &str) -> String {
    format!("pub const TEXT: &str = {text:?};")
}

pub fn backdate(path: &Path) {
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    File::open(path).unwrap().set_modified(long_ago).unwrap();
}

pub struct Web {
    pub project: Project,
}

impl Web {
    /// A path dependency, a file that it includes, and a linked package lie outside the repository.
    pub fn new() -> Self {
        let project = stand_in::project();
        let far =
            "pub const FAR: &str = include_str!(\"../../far.txt\");\nmod text;\npub use text::*;";
        for (path, text) in [
            (".gitignore", "dist\nnode_modules\n.bundler\n*.local\nsettings.json\ntarget\n"),
            ("e2e/Cargo.toml", "[dev-dependencies]\nnative-e2e = '*'"),
            (".env.local", "env"),
            ("settings.json", "settings"),
            ("bundle.sh", BUNDLER),
            ("src/main.ts", "main"),
            ("src/ui/button.ts", "button"),
            ("public/logo.txt", "logo"),
            ("node_modules/left-pad/index.js", "pad"),
            ("src-tauri/src/main.rs", APP),
            ("src-tauri/src/parts/mod.rs", &rust("part")),
            ("src-tauri/data/sample.txt", "sample"),
            ("../linked/index.js", "linked"),
            ("../far.txt", "far"),
            ("../outside/Cargo.toml", "[package]\nname = 'outside'\nedition = '2024'"),
            ("../outside/src/lib.rs", far),
            ("../outside/src/text.rs", &rust("outside")),
        ] {
            project.write(path, text);
        }
        symlink("../../linked", project.root.join("node_modules/linked")).unwrap();
        let outside = "[dependencies]\noutside = { path = '../../outside' }";
        edit(&project, "src-tauri/Cargo.toml", "[dependencies]", outside);
        let (config, hook) =
            ("src-tauri/tauri.conf.json", r#"sh bundle.sh", "frontendDist": "../dist"#);
        edit(&project, config, "echo >> builds.log", hook);
        edit(&project, config, r#""bin/*""#, r#""bin/*", "data/*""#);
        let web = Self { project };
        web.configure("");
        web
    }

    /// `build` starts inside `[build]`.
    pub fn configure(&self, build: &str) {
        let red = "[variant.red]\nenv = { COLOUR = 'red' }";
        self.project.configure(&format!("{}[build]\n{build}\n{red}", stand_in::CLI_TABLE));
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.project.root.join(path)
    }

    pub fn hooks(&self) -> usize {
        fs::read(self.project.mailbox().join("hooks")).map_or(0, |dots| dots.len())
    }

    /// Has the next hook run this script, as a person might while they wait for it.
    pub fn during_the_next_build(&self, script: &str) {
        fs::write(self.project.mailbox().join("during"), script).unwrap();
    }

    /// Runs `plain` or `red`. Returns what the app was made of.
    #[track_caller]
    pub fn run_with(&self, test: &str, variables: &[(&str, &str)]) -> (String, Ran) {
        let ran = probe(&self.project, &[test]).envs(variables.iter().copied()).ran();
        ran.passes();
        (answer(&self.project, test)["made of"].as_str().unwrap().into(), ran)
    }

    #[track_caller]
    pub fn run(&self) -> (String, Ran) {
        self.run_with("plain", &[])
    }

    /// The next run builds for this reason and has this text in its app, and the one after it builds nothing.
    #[track_caller]
    pub fn builds(&self, reason: &str, text: &str) -> Ran {
        let (made_of, ran) = self.run();
        ran.says(&format!("building src-tauri, because {reason}"))
            .says(&format!("s, because {reason}"));
        assert!(made_of.contains(text), "no {text:?} in {made_of:?}");
        self.builds_nothing("plain");
        ran
    }

    #[track_caller]
    pub fn builds_nothing(&self, test: &str) {
        let hooks = self.hooks();
        self.run_with(test, &[]).1.omits("native-e2e:");
        assert_eq!(self.hooks(), hooks);
    }

    /// The hook and Cargo, as the person runs them.
    pub fn build_by_hand(&self, flavour: &str) {
        let mut hook = self.project.command("sh");
        hook.arg("bundle.sh").env("FLAVOUR", flavour).ran().passes();
        stand_in::cargo_build(&self.project).arg("--features=tauri/custom-protocol").ran().passes();
    }
}
