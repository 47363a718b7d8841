//! Deciding whether to build, in projects whose files lie or move in less usual ways.

use std::fs;
use std::os::unix::fs::symlink;

use super::web::{Web, backdate, rust};
use super::{edit, probe};
use crate::background::Background;

const TAURI: &str = "src-tauri/tauri.conf.json";

#[track_caller]
fn runs(web: &Web, text: &str) {
    let (made_of, _) = web.run();
    assert!(made_of.contains(text), "no {text:?} in {made_of:?}");
    web.builds_nothing("plain");
}

fn rename(web: &Web, from: &str, to: &str) {
    fs::rename(web.path(from), web.path(to)).unwrap();
}

fn link(web: &Web, path: &str, target: &str) {
    let _ = fs::remove_file(web.path(path));
    symlink(target, web.path(path)).unwrap();
}

/// Has the hook bundle these files too.
fn also_bundle(web: &Web, files: &str) {
    edit(&web.project, "bundle.sh", " .env.local ", &format!(" {files} .env.local "));
}

#[test]
fn a_source_counts_though_it_is_named_like_an_output() {
    let web = Web::new();
    web.run();
    for path in ["src/gen/schemas/user.ts", "src/ui/sample.log", "src-tauri/data/sample.log"] {
        web.project.write(path, &format!("<{path}>"));
        runs(&web, &format!("<{path}>"));
    }
    web.project.write("logs/today.log", "");
    web.builds_nothing("plain");
}

#[test]
fn a_variable_counts_though_it_begins_like_the_terminals() {
    let web = Web::new();
    edit(&web.project, "bundle.sh", "$FLAVOUR", "$TERMS_URL");
    web.run();
    assert!(web.run_with("plain", &[("TERMS_URL", "/legal")]).0.contains("/legal"));
}

#[test]
fn a_new_resource_counts_wherever_its_folder_is() {
    let web = Web::new();
    let resources =
        r#"{ "bin/*": "bin", "../../shared": "data", "../target/extra/*.txt": "data" }"#;
    edit(&web.project, TAURI, r#"["bin/*", "data/*"]"#, resources);
    for path in ["../shared/a.txt", "target/extra/b.txt", "target/CACHEDIR.TAG"] {
        web.project.write(path, "old");
    }
    web.run();
    for path in ["../shared/c.txt", "target/extra/d.txt"] {
        web.project.write(path, &format!("<{path}>"));
        runs(&web, &format!("<{path}>"));
    }
}

#[test]
fn a_frontend_in_a_project_of_its_own_counts() {
    let script = "mkdir -p dist; cat page.txt > dist/page.txt";
    let placed = format!(r#"{{ "script": "{script}", "cwd": "../../site" }}"#);
    for hook in [placed, format!(r#""cd ../site; {script}""#)] {
        let web = Web::new();
        edit(&web.project, TAURI, r#""sh bundle.sh""#, &hook);
        edit(&web.project, TAURI, "../dist", "../../site/dist");
        for file in ["bundle", "logo"] {
            let from = format!("dist/{file}.txt");
            edit(&web.project, "src-tauri/src/main.rs", &from, "../site/dist/page.txt");
        }
        web.project.write("../site/package.json", "{}");
        for text in ["spring", "autumn"] {
            web.project.write("../site/page.txt", text);
            runs(&web, text);
        }
    }
}

#[test]
fn without_git_the_workspace_around_the_project_counts() {
    let web = Web::new();
    fs::remove_dir_all(web.path(".git")).unwrap();
    also_bundle(&web, "../base.json");
    web.project.write("../pnpm-workspace.yaml", "");
    // The rest of what lies there is this test's own.
    let mailbox = web.project.mailbox();
    web.configure(&format!(
        "ignore = ['{}', '../../mes outils*', '{}']",
        mailbox.display(),
        web.project.temp().display()
    ));
    for text in ["spring", "autumn"] {
        web.project.write("../base.json", text);
        runs(&web, text);
    }
}

#[test]
fn a_link_to_rust_can_be_pointed_at_another() {
    let web = Web::new();
    for name in ["spring", "autumn"] {
        web.project.write(&format!("src-tauri/{name}/mod.rs"), &rust(name));
    }
    web.run();
    fs::remove_dir_all(web.path("src-tauri/src/parts")).unwrap();
    for name in ["spring", "autumn", "spring"] {
        link(&web, "src-tauri/src/parts", &format!("../{name}"));
        runs(&web, name);
    }
    fs::remove_file(web.path("src-tauri/src/parts")).unwrap();
    web.project.write("src-tauri/src/parts/mod.rs", &rust("no link"));
    runs(&web, "no link");
    for name in ["autumn", "spring"] {
        link(&web, "src-tauri/src/parts/mod.rs", &format!("../../{name}/mod.rs"));
        runs(&web, name);
    }
}

#[test]
fn a_link_outside_the_repository_can_be_pointed_at_another_package() {
    let web = Web::new();
    for path in ["Cargo.toml", "src/lib.rs"] {
        let text = fs::read_to_string(web.path("../outside").join(path)).unwrap();
        web.project.write(&format!("../newer/{path}"), &text);
    }
    web.project.write("../newer/src/text.rs", &rust("newer"));
    rename(&web, "../outside", "../older");
    for (target, text) in [("older", "outside"), ("newer", "newer"), ("older", "outside")] {
        link(&web, "../outside", target);
        runs(&web, text);
    }
}

#[test]
fn a_folder_that_is_put_back_after_a_killed_build_is_compiled_again() {
    let web = Web::new();
    let stays = r#"cargo build --features tauri/custom-protocol --manifest-path ../src-tauri/Cargo.toml
        cd "$PROBE_MAILBOX"; [ -f stay ] || exit 0
        touch building; while [ -f stay ]; do sleep 0.05; done"#;
    web.project.write("e2e/make.sh", stays);
    web.configure("command = ['sh', 'make.sh']\nartifact = '../src-tauri/target/debug/app'");
    web.run();
    rename(&web, "src-tauri/src/parts", "../kept");
    web.project.write("src-tauri/src/parts/mod.rs", &rust("trial"));
    let stay = web.project.mailbox().join("stay");
    fs::write(&stay, "").unwrap();
    let mut run = Background::start(&mut probe(&web.project, &["plain"]));
    run.word(&web.project, "building");
    drop(run);
    fs::remove_file(stay).unwrap();

    fs::remove_dir_all(web.path("src-tauri/src/parts")).unwrap();
    rename(&web, "../kept", "src-tauri/src/parts");
    web.project.write("README.md", "");
    runs(&web, " part ");
}

#[test]
fn a_hook_that_reads_rust_outside_the_repository_is_not_skipped() {
    let web = Web::new();
    edit(
        &web.project,
        "bundle.sh",
        "touch -d",
        "cat ../outside/src/t*.rs | wc -c >> dist/logo\ntouch -d",
    );
    web.run();
    let hooks = web.hooks();
    web.project.write("../outside/src/text.rs", &rust("longer than it was"));
    web.run();
    assert_eq!(web.hooks(), hooks + 1);
}

#[test]
fn the_first_build_with_new_settings_sees_an_old_file_outside_the_repository() {
    let web = Web::new();
    web.run();
    backdate(&web.project.write("../far.txt", "restored"));
    web.configure("env = { OTHER = '1' }");
    runs(&web, "restored");
}

#[test]
fn an_ignored_file_that_is_edited_while_cargo_runs_is_no_output() {
    let web = Web::new();
    fs::remove_file(web.path("settings.json")).unwrap();
    let saves = r#"fn main() { std::fs::rename("../../saved", "../settings.json").ok(); }"#;
    let save_during_a_build = |text: &str| {
        web.project.write("../saved", text);
        web.project.write("src-tauri/build.rs", &format!("{saves} // {text}"));
        web.run();
    };
    save_during_a_build("created");
    runs(&web, "settings.json:created");
    save_during_a_build("once");
    save_during_a_build("twice");
    runs(&web, "settings.json:twice");
}

#[test]
fn a_bundlers_cache_needs_no_gitignore() {
    let web = Web::new();
    fs::remove_file(web.path(".gitignore")).unwrap();
    web.project.write(".git/info/exclude", ".bundler");
    let next = "mkdir -p .next; date +%N > .next/BUILD_ID\ndate +%N";
    edit(&web.project, "bundle.sh", "date +%N", next);
    web.run();
    web.builds_nothing("plain");
}

#[test]
fn another_test_crates_tests_are_not_built() {
    let web = Web::new();
    web.project.write("smoke/Cargo.toml", "[dev-dependencies]\nnative-e2e = '*'");
    web.project.write("smoke/native-e2e.toml", "");
    web.run();
    web.project.write("smoke/tests/smoke/main.rs", "");
    web.builds_nothing("plain");
}
