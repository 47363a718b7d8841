use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{BLANK, DRAWS_NOTHING, THROWN, THROWS_AT_START, VERSION, read};
use crate::support::{Project, Ran, RunToEnd, copy_program, repository};

/// A repository with a copy of the stock app in `place`, and no tests.
pub(super) fn stock(place: &str) -> Project {
    let project = Project::new();
    fs::remove_dir_all(project.root.join("e2e")).unwrap();
    let dir = project.root.join(place);
    fs::create_dir_all(&dir).unwrap();
    let mut copy = project.command("cp");
    copy.args(["-r", "build.js", "package.json", "src", "src-tauri"]).arg(dir);
    copy.current_dir(repository().join("fixtures/stock")).ran().passes();
    project
}

/// The same versions in the same target directories, so that little is compiled again.
pub(super) fn build_beside_ours(project: &Project) {
    fs::copy(repository().join("Cargo.lock"), project.root.join("e2e/Cargo.lock")).unwrap();
    let apps = repository().join("fixtures/target");
    project.write("src-tauri/.cargo/config.toml", &format!("build.target-dir = {apps:?}"));
    let ours = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let written =
        fs::read_to_string(project.root.join("e2e/.cargo/config.toml")).unwrap_or_default();
    let as_ours = "profile.dev.package.'*'.debug = 'line-tables-only'";
    project.write(
        "e2e/.cargo/config.toml",
        &format!("build.target-dir = {ours:?}\n{as_ours}\n{written}"),
    );
}

/// Gives the crate of the app `name` the target that 0.1.0 wrote, and takes away what that did not.
pub(super) fn as_in_0_1_0(project: &Project, name: &str) {
    let dir = project.root.join("e2e");
    fs::rename(dir.join(format!("tests/{name}-e2e/main.rs")), dir.join("tests/app.rs")).unwrap();
    let [new, old] = [&format!("{name}-e2e"), "app"].map(|it| format!("[[test]]\nname = {it:?}"));
    project.write("e2e/Cargo.toml", &read(dir.join("Cargo.toml")).replace(&new, &old));
    let settings = read(dir.join(".cargo/config.toml"));
    project.write("e2e/.cargo/config.toml", settings.split("[env]").next().unwrap());
}

pub(super) fn cargo_test(project: &Project, args: &[&str]) -> Ran {
    project.command("cargo").arg("test").args(args).current_dir(project.root.join("e2e")).ran()
}

/// Takes the app out of its own workspace, and into one at the root.
fn with_workspace(project: &Project, app: &str, members: &str) {
    let manifest = format!("{app}/Cargo.toml");
    project.write(&manifest, &read(project.root.join(&manifest)).replace("[workspace]", ""));
    project.write("Cargo.toml", &format!("[workspace]\nresolver = '3'\n{members}\n"));
}

fn metadata(project: &Project, dir: &str) -> Value {
    let mut cargo = project.command("cargo");
    cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(project.root.join(dir));
    serde_json::from_str(&cargo.ran().passes().stdout).unwrap()
}

fn path(value: &Value) -> PathBuf {
    Path::new(value.as_str().unwrap()).canonicalize().unwrap()
}

#[test]
fn the_new_crate_passes_cargo_test_unless_the_app_throws_or_is_blank() {
    let project = stock("");
    project
        .program(&["init", "--path"])
        .arg(repository())
        .ran()
        .passes()
        .says("cd e2e && cargo test");

    build_beside_ours(&project);
    let ran = cargo_test(&project, &[]);
    ran.passes().says("test launches ... ok").omits("warning");

    // The same test on other pages, in a shell that needs no build.
    for (body, said) in [(THROWS_AT_START, THROWN), (DRAWS_NOTHING, BLANK)] {
        project.show_in_shell(body);
        let ran = cargo_test(&project, &[]);
        ran.fails().says("test launches ... FAILED").says(said);
    }

    let calls = "fn calls(t: &native_e2e::Test, window: &native_e2e::Window) {
        window.devtools();
        window.raw();
        window.terminal(\"\");
        t.pause();
        t.fault_proxy(\"\");
        t.home().file(\"\").sqlite::<u8>(\"\", ());
    }";
    project.write("e2e/tests/lean.rs", calls);
    let ran = cargo_test(&project, &["--test", "lean"]);
    for feature in ["devtools", "http", "pause", "raw", "sqlite", "terminal"] {
        ran.fails().says(&format!("add `features = [{feature:?}]`"));
    }
}

#[test]
fn git_ignores_the_new_target_folder() {
    let project = stock("");
    project.program(&["init"]).ran().passes();
    project.command("git").arg("init").ran().passes();
    project.write("e2e/target/file", "");
    project.command("git").args(["check-ignore", "e2e/target/file"]).ran().passes();
}

#[test]
fn cargo_accepts_the_crate_under_any_workspace_which_is_not_edited() {
    for (members, root) in [
        ("members = ['my app/src-tauri']", "my app/e2e"),
        ("members = ['my app/src-tauri', 'my app/e*']", ""),
        ("members = ['my app/src-tauri', 'my app/e*']\nexclude = ['my app/e2e']", "my app/e2e"),
    ] {
        let project = stock("my app");
        with_workspace(&project, "my app/src-tauri", members);
        let before = read(project.root.join("Cargo.toml"));
        project.program(&["init"]).ran().passes().says("cd 'my app/e2e' &&");
        assert_eq!(
            path(&metadata(&project, "my app/e2e")["workspace_root"]),
            project.root.join(root)
        );
        metadata(&project, "my app/src-tauri");
        assert_eq!(read(project.root.join("Cargo.toml")), before);
    }
}

#[test]
fn a_relative_path_starts_where_it_was_typed() {
    let project = stock("");
    let odd = "a \"quoted\" folder's name";
    project
        .write(&format!("{odd}/harness/Cargo.toml"), "[package]\nname = 'native-e2e'\n[workspace]");
    project.write(&format!("{odd}/harness/src/lib.rs"), "");
    let mut init = project.program(&["init", "--path", &format!("../{odd}")]);
    init.current_dir(project.root.join("src-tauri")).ran().passes().says("path = \"../a ");
    let dependency = &metadata(&project, "e2e")["packages"][0]["dependencies"][0];
    assert_eq!(path(&dependency["path"]), project.root.join(odd).join("harness"));
    assert_eq!(dependency["uses_default_features"], false);
}

#[test]
fn a_git_url_reaches_cargo_as_given() {
    let project = stock("");
    let url = "file:///srv/native-e2e.git";
    project.program(&["init", "--git", url]).ran().passes();
    let source = &metadata(&project, "e2e")["packages"][0]["dependencies"][0]["source"];
    assert_eq!(*source, format!("git+{url}"));
}

/// Runs `init` as if `cargo install` had taken the program from `source`.
fn init_installed_from(project: &Project, source: &str) -> Ran {
    let list = format!(
        "[v1]\n'native-e2e-extra {VERSION} (git+file:///srv/extra#1)' = ['extra']\n\
         'native-e2e {VERSION} ({source})' = ['native-e2e']"
    );
    let program = project.write("tools/.crates.toml", &list).with_file_name("bin/native-e2e");
    fs::create_dir_all(program.parent().unwrap()).unwrap();
    copy_program(env!("CARGO_BIN_EXE_program").as_ref(), &program);
    project.command(program).arg("init").ran()
}

#[test]
fn a_program_from_git_names_its_commit_and_no_credentials() {
    for (installed, written) in [
        ("file:///srv/kit.git#0a1b", "file:///srv/kit.git"),
        ("https://token:word@git.invalid/kit?branch=next#0a1b", "https://git.invalid/kit"),
        ("ssh://git@git.invalid/kit?tag=v1#0a1b", "ssh://git@git.invalid/kit"),
    ] {
        let project = stock("");
        let ran = init_installed_from(&project, &format!("git+{installed}"));
        ran.passes().omits("token");
        let source = &metadata(&project, "e2e")["packages"][0]["dependencies"][0]["source"];
        assert_eq!(*source, format!("git+{written}?rev=0a1b"));
    }
}

#[test]
fn a_program_from_another_registry_asks_for_its_name() {
    let (project, index) = (stock(""), "file:///srv/index");
    let ran = init_installed_from(&project, &format!("registry+{index}"));
    ran.fails().says("came from a registry").says("--registry NAME");

    project.program(&["init", "--registry", "ours"]).ran().passes();
    project.write(".cargo/config.toml", &format!("registries.ours.index = '{index}'"));
    let dependency = &metadata(&project, "e2e")["packages"][0]["dependencies"][0];
    assert_eq!([&dependency["registry"], &dependency["req"]], [index, &format!("^{VERSION}")]);
}

#[test]
fn a_program_from_a_checkout_names_that() {
    let (project, harness) = (stock(""), repository().join("harness"));
    init_installed_from(&project, &format!("path+file://{}", harness.display())).passes();
    let dependency = &metadata(&project, "e2e")["packages"][0]["dependencies"][0];
    assert_eq!(path(&dependency["path"]), harness.canonicalize().unwrap());
}

#[test]
fn a_refusal_writes_nothing() {
    let project = stock("");
    let new = project.root.join("e2e");
    project.program(&["init", "--path", "src"]).ran().fails().says("has no native-e2e crate");
    project
        .program(&["init", "--path", ".", "--git", "x"])
        .ran()
        .fails()
        .says("cannot be used with");
    project
        .program(&["init", "--dir"])
        .arg(project.mailbox())
        .ran()
        .fails()
        .says("found no Tauri app");
    assert!(!new.exists());

    let theirs = project.write("e2e/Cargo.toml", "theirs");
    project.program(&["init", "--dir", "e2e"]).ran().fails().says("is taken");
    assert_eq!((read(theirs), fs::read_dir(new).unwrap().count()), ("theirs".into(), 1));

    for (dir, said) in [
        (".hidden/checks", "would not find"),
        ("node_modules/checks", "would not find"),
        ("a/b/c/d/e", "would not find"),
        ("a/../e2e", "has `..`"),
    ] {
        project.program(&["init", "--dir", dir]).ran().fails().says(said);
        assert!(!project.root.join(dir.split('/').next().unwrap()).exists(), "{dir}");
    }
}

/// Each command that looks for the test crate reads the settings in `dir`.
fn assert_is_found(project: &Project, dir: &str) {
    let settings = format!("{dir}/native-e2e.toml");
    project.write(&settings, "found = true");
    for words in [
        &["doctor", "--dry-run"][..],
        &["freeze", "--out", "out"],
        &["report"],
        &["verify", "list"],
        &["verify", "start"],
    ] {
        project.program(words).ran().fails().says(&format!("{settings}:1:1"));
    }
}

#[test]
fn a_taken_folder_is_left_alone_and_a_second_run_finds_the_crate() {
    let project = stock("");
    let theirs = project.write("e2e/playwright.config.ts", "theirs");
    symlink("nowhere", project.root.join("native-e2e")).unwrap();
    project.program(&["init"]).ran().passes().says("cd native-e2e-2 && cargo test");
    assert_eq!(fs::read_dir(theirs.parent().unwrap()).unwrap().count(), 1);

    let package = &metadata(&project, "native-e2e-2")["packages"][0];
    assert_eq!([&package["name"], &package["targets"][0]["name"]], ["stock-app-e2e"; 2]);

    let edited = project.write("native-e2e-2/tests/stock-app-e2e/main.rs", "edited");
    for from in ["", "e2e", "src-tauri/src", "native-e2e-2/tests"] {
        let ran = project.program(&["init"]).current_dir(project.root.join(from)).ran();
        ran.passes().says("native-e2e-2; nothing was written");
    }
    assert!(read(edited) == "edited" && !project.root.join("native-e2e-3").exists());
    assert_is_found(&project, "native-e2e-2");
}

#[test]
fn dir_names_a_new_or_empty_folder_or_else_the_app() {
    let project = stock("apps/one");
    project.write("apps/two/src-tauri/tauri.conf.json", "{}");
    project.write("apps/two/src-tauri/Cargo.toml", "[package]\nname = 'app'");
    project.program(&["init", "--dir", "checks"]).ran().fails().says("found 2 Tauri apps");

    let init =
        |words: &[&str]| project.program(words).current_dir(project.root.join("apps/one")).ran();
    let words = ["init", "--dir", "../../tests/my checks"];
    init(&words).passes().says("cd '../../tests/my checks' &&").says("package: stock-app-e2e");
    init(&words).passes().says("nothing was written");
    init(&["init"]).passes().says("my checks; nothing was written");
    let settings = read(project.root.join("tests/my checks/native-e2e.toml"));
    assert!(settings.contains("\"../../apps/one/src-tauri/Cargo.toml\""), "{settings}");
    assert_is_found(&project, "tests/my checks");
    project.write("tests/my checks/native-e2e.toml", &settings);

    let ran = project.program(&["init", "--dir", "apps/two"]).ran();
    ran.passes().says("cd apps/two/e2e &&").says("package: two-e2e");
    fs::create_dir(project.root.join("apps/two/more")).unwrap();
    let ran = project.program(&["init", "--dir", "apps/two/more"]).ran();
    ran.passes().says("cd apps/two/more &&").says("package: two-e2e-2");
}
