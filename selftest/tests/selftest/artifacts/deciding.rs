//! When a run builds, and when it runs the frozen app that it has.

use std::fs;

use super::web::{Web, backdate, rust};
use super::{answer, edit, frozen_dir, probe};
use crate::background::Background;
use crate::support::RunToEnd;

const PART: &str = "src-tauri/src/parts/mod.rs";

fn built() -> Web {
    let web = Web::new();
    web.builds("it has not been built with these settings", "src/main.ts:main");
    web
}

#[test]
fn nothing_is_built_for_what_the_build_does_not_read() {
    let web = Web::new();
    web.project.write("examples/demo/src-tauri/Cargo.toml", "");
    web.run();
    web.run_with("red", &[]).1.says("building src-tauri, variant `red`");
    let unread = [
        "e2e/tests/app.rs",
        "e2e/src/lib.rs",
        ".idea/workspace.xml",
        "debug.log",
        "examples/demo/src-tauri/gen/schemas/acl-manifests.json",
        "node_modules/.vite/deps.js",
    ];
    for path in unread {
        web.project.write(path, "");
    }
    web.project.write("src/main.ts", "main");
    backdate(&web.path(PART));
    web.build_by_hand("for the dev server");
    for test in ["plain", "red", "plain"] {
        web.builds_nothing(test);
    }
    web.run_with("plain", &[("KITTY_PID", "7"), ("TERM", "dumb")]).1.omits("building");

    let path = web.project.script("../shims/cargo", "exit 1");
    let search = format!("{}:{}", path.parent().unwrap().display(), std::env::var("PATH").unwrap());
    probe(&web.project, &["plain"])
        .env("PATH", &search)
        .ran()
        .fails()
        .says("because the program `cargo` changed");
}

#[test]
fn each_input_reaches_the_app_though_its_time_is_old() {
    let web = built();
    for (path, text) in [
        ("src/main.ts", "niam".into()),
        ("public/logo.txt", "ogol".into()),
        (".env.local", "vne".into()),
        ("settings.json", "other".into()),
        ("node_modules/left-pad/index.js", "dap".into()),
        ("../linked/index.js", "deknil".into()),
        ("src-tauri/data/sample.txt", "elpmas".into()),
        (PART, rust("trap")),
        ("../outside/src/text.rs", rust("edistuo")),
        ("../far.txt", "raf".into()),
    ] {
        backdate(&web.project.write(path, &text));
        let named = web.path(path.trim_end_matches("/index.js")).canonicalize().unwrap();
        let named = named.strip_prefix(&web.project.root).unwrap_or(&named).display().to_string();
        web.builds(&named, text.split('"').nth(1).unwrap_or(&text));
    }
    web.project.write("src/new.ts", "new");
    web.builds("src/new.ts is new", "src/new.ts:new");
    fs::remove_file(web.path("src/main.ts")).unwrap();
    web.builds("src/main.ts was removed", "deknil src/new.ts");
}

#[test]
fn a_first_build_is_not_misled_by_what_cargo_has_from_before() {
    let web = Web::new();
    web.project.write("src-tauri/bin/tool", "");
    web.build_by_hand("");
    for path in [PART, "../outside/src/text.rs"] {
        backdate(&web.project.write(path, &rust("restored")));
    }
    web.builds("it has not been built", "restored restored");
}

#[test]
fn two_checkouts_that_share_a_target_directory_each_get_their_own_app() {
    let [first, second] = [Web::new(), Web::new()];
    second.project.write(PART, &rust("second"));
    let shared = first.project.mailbox().join("target");
    let variables = [("CARGO_TARGET_DIR", shared.to_str().unwrap())];
    for round in ["one", "two"] {
        for (web, own) in [(&first, " part "), (&second, " second ")] {
            web.project.write("README.md", round);
            assert!(web.run_with("plain", &variables).0.contains(own), "{own} in round {round}");
        }
    }
}

#[test]
fn a_file_that_is_edited_during_a_build_is_built_by_the_next_run() {
    let web = built();
    for (round, path) in
        ["src/main.ts", ".env.local", "settings.json", "src/main.ts"].into_iter().enumerate()
    {
        web.project.write("README.md", &round.to_string());
        web.during_the_next_build(&format!(
            "printf late{round} > {path}; touch -d 2001-01-01 {path}"
        ));
        assert!(!web.run().0.contains(&format!("late{round}")));
        web.builds(
            &format!("{path} changed during the last build"),
            &format!("{path}:late{round}"),
        );
    }

    // The hook reads what is there for a moment, as between `git stash` and `git stash pop`.
    web.project.write(
        "src-tauri/build.rs",
        r#"fn main() { std::fs::rename("../../kept", "../src/main.ts").ok(); }"#,
    );
    edit(
        &web.project,
        "bundle.sh",
        "rm -rf",
        "[ -f ../stash ] && mv src/main.ts ../kept && mv ../stash src/main.ts\nrm -rf",
    );
    web.project.write("../stash", "stashed");
    assert!(web.run().0.contains("src/main.ts:stashed"));
    web.builds("src/main.ts changed during the last build", "src/main.ts:late3");
}

#[test]
fn a_variable_counts_if_the_project_or_a_tool_may_read_it() {
    let web = built();
    let (made_of, ran) = web.run_with("plain", &[("FLAVOUR", "mint")]);
    ran.says("because $FLAVOUR changed");
    assert!(made_of.contains("mint"));
    // Each of the two fingerprints has its frozen app.
    assert!(!web.run().0.contains("mint"));
    web.run_with("plain", &[("FLAVOUR", "mint")]).1.omits("building");
    web.builds_nothing("plain");
    web.project.write("node_modules/@sentry/cli/index.js", "");
    web.run();
    for name in ["VITE_API", "RUSTFLAGS", "SENTRY_RELEASE"] {
        web.run_with("plain", &[(name, "")]).1.says(&format!("because ${name} changed"));
    }

    web.configure("inputs = ['$TERM_KIND']\nignore = ['$VITE_*']");
    web.run();
    web.run_with("plain", &[("VITE_OTHER", "1")]).1.omits("building");
    web.run_with("plain", &[("TERM_KIND", "1")]).1.says("because $TERM_KIND changed");
}

#[test]
fn an_updated_toolchain_counts() {
    let web = Web::new();
    // The real toolchains, and one more, which nothing runs.
    let rustc = web.project.write("../rustup/toolchains/other/bin/rustc", "1.0");
    let home = web.path("../rustup").canonicalize().unwrap();
    let link = r#"real=${RUSTUP_HOME:-$HOME/.rustup}; cp "$real/settings.toml" .; ln -s "$real"/toolchains/* toolchains"#;
    web.project.command("sh").args(["-c", link]).current_dir(&home).ran();
    let run = || web.run_with("plain", &[("RUSTUP_HOME", home.to_str().unwrap())]).1;
    run();
    run().omits("building");
    fs::write(rustc, "1.1").unwrap();
    run().says("toolchains/other/bin/rustc changed");
}

#[test]
fn a_commit_counts_only_if_a_script_asks_for_it() {
    let web = Web::new();
    let git = |args: &[&str]| {
        let mut git = web.project.command("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.test"])
            .args(args)
            .ran()
            .passes();
    };
    let commit = || git(&["commit", "--allow-empty", "--message=More"]);
    git(&["init"]);
    web.run();
    commit();
    web.builds_nothing("plain");
    web.project.write("version.sh", "git rev-parse HEAD");
    web.run();
    commit();
    web.builds("the commit changed", "");
    git(&["tag", "v1"]);
    web.builds("the commit changed", "");
}

#[test]
fn the_hook_is_skipped_for_rust_only_where_it_reads_none() {
    let web = built();
    let edit_rust = |text: &str| {
        let hooks = web.hooks();
        web.project.write(PART, &rust(text));
        let ran = web.builds(&format!("{PART} changed"), text);
        (web.hooks() > hooks, ran)
    };
    let (has_run, ran) = edit_rust("one");
    assert!(!has_run);
    ran.says("skipping `sh bundle.sh`, which reads no Rust");

    // Its output is another variant's now.
    web.run_with("red", &[]);
    assert!(edit_rust("two").0 && !web.run().0.contains("red"));
    assert!(!edit_rust("three").0);

    let bundler = fs::read_to_string(web.path("bundle.sh")).unwrap();
    let by_time = format!("[ {PART} -nt ../made ] && touch ../made; true");
    for (round, reader) in
        ["cat src-tauri/src/ma''in.rs", "ls src-tauri/src", &by_time].into_iter().enumerate()
    {
        web.project.write("bundle.sh", &format!("{bundler}{reader}"));
        web.run();
        assert!(edit_rust(&format!("read{round}")).0, "{reader}");
    }
}

#[test]
fn what_a_build_writes_does_not_cause_the_next_one() {
    let web = Web::new();
    let writes = "mkdir -p gen; echo $COLOUR > gen/ignored.ts; echo same > routes.gen.ts; date +%N > build.log";
    edit(&web.project, "bundle.sh", "date +%N", &format!("{writes}\ndate +%N"));
    edit(&web.project, ".gitignore", "dist", "dist\ngen");
    // Git does not ignore this one, so it takes a second sight to be sure who wrote it.
    web.run();
    web.builds("routes.gen.ts changed during the last build", "");
    web.run_with("red", &[]);
    web.project.write("src/main.ts", "edited");
    for test in ["plain", "red"] {
        web.run_with(test, &[]).1.says("because src/main.ts changed");
    }
    for test in ["plain", "red"] {
        web.builds_nothing(test);
    }
    web.project.write("routes.gen.ts", "by hand");
    web.run().1.says("because routes.gen.ts changed");
}

#[test]
fn inputs_and_ignore_adjust_the_set() {
    let web = Web::new();
    web.configure(
        "inputs = ['../../shared/*.json', '../docs/help.md']\nignore = ['../docs', '**/*.txt~']",
    );
    probe(&web.project, &["plain"])
        .ran()
        .fails()
        .says("`[build] inputs` names")
        .says("shared, which does not exist");
    for path in ["../shared/a.json", "docs/help.md"] {
        web.project.write(path, "");
    }
    web.run();
    for path in ["../shared/a.txt", "docs/guide/intro.md", "public/logo.txt~"] {
        web.project.write(path, "");
    }
    web.builds_nothing("plain");
    let shared = web.project.write("../shared/b.json", "").canonicalize().unwrap();
    web.builds(&format!("{} is new", shared.display()), "");
    web.project.write("docs/help.md", "Help");
    web.builds("docs/help.md changed", "");

    web.configure("ignore = ['../src/[']");
    probe(&web.project, &["plain"]).ran().fails().says("native-e2e.toml:").says("is not a glob");
}

#[test]
fn a_frozen_copy_that_was_altered_is_built_again() {
    let web = built();
    probe(&web.project, &["plain"]).ran().passes();
    let sample = frozen_dir(&answer(&web.project, "plain")).join("target/app/data/sample.txt");
    fs::remove_file(sample).unwrap();
    web.builds("its frozen copy is gone", "sample");
}

#[test]
fn a_run_that_needs_no_build_waits_for_none() {
    let web = built();
    // It stays in its hook until the end of this test.
    web.during_the_next_build(
        "cd \"$PROBE_MAILBOX\"; touch building; until [ -f go ]; do sleep 0.05; done",
    );
    let mut other = Background::start(&mut probe(&web.project, &["red"]));
    other.word(&web.project, "building");
    web.run_with("plain", &[("NATIVE_E2E_SKIP_BUILD", "1")]).1.omits("waiting");
    web.run().1.omits("waiting");
    other.let_go(&web.project).passes();
}
