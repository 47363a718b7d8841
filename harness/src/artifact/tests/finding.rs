//! The app, its configuration, its resources and its build's environment.

use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::json;

use super::support::{Repo, assert_refused};
use crate::artifact::digest::Digests;
use crate::artifact::discover::find_app;
use crate::artifact::frontend::{Snapshot, expire_if_incomplete};
use crate::artifact::tauri::{self, Hook, Tauri};
use crate::artifact::{ArtifactError, discover, environment, resources};
use crate::config::system::System::{self, Linux, MacOs, Windows};

#[test]
fn the_nearest_app_wins_and_generated_folders_are_skipped() {
    let repo = Repo::new();
    for dir in ["target/x", "node_modules/x", ".cache/x", "a/b/c/d/e", "../outside"] {
        repo.app(dir, "{}");
    }
    repo.file("docs/tauri.conf.json", "{}");
    assert_refused!(find_app(&repo.config(&[])), ArtifactError::NoApp { .. });

    let far = repo.app("apps/desktop/src-tauri", "{}");
    assert_eq!(find_app(&repo.config(&[])).unwrap(), far);
    let near = repo.app("e2e/app", "{}");
    assert_eq!(find_app(&repo.config(&[])).unwrap(), near);
}

#[test]
fn several_apps_are_listed_until_one_is_named() {
    let repo = Repo::new();
    let one = repo.app("one", "{}");
    repo.files(&["two/Cargo.toml", "two/Tauri.toml"]);
    let message = find_app(&repo.config(&[])).unwrap_err().to_string();
    assert!(message.contains("one/Cargo.toml") && message.contains("two/Cargo.toml"), "{message}");

    repo.file("e2e/native-e2e.toml", "app.manifest = '../one/Cargo.toml'");
    assert_eq!(find_app(&repo.config(&[])).unwrap(), one);
    repo.file("e2e/native-e2e.toml", "app.manifest = '../three/Cargo.toml'");
    assert_refused!(find_app(&repo.config(&[])), ArtifactError::Unusable { .. });
}

#[test]
fn hooks_run_beside_the_nearest_package_json() {
    let repo = Repo::new();
    repo.app("desk/src-tauri", "{}");
    let found = || discover::frontend_dir(&repo.path("desk/src-tauri"), &repo.root);
    assert_eq!(found(), repo.path("desk"));
    for dir in [".", "desk/web", "desk"] {
        repo.file(&format!("{dir}/package.json"), "{}");
        assert_eq!(found(), repo.path(dir));
    }
}

fn read(repo: &Repo, platform: System, vars: &[(&str, &str)]) -> Tauri {
    let config = repo.config(vars);
    let patch = tauri::patch(&config.vars, &config.file.build).unwrap();
    Tauri::read(&repo.path("app"), platform, patch.as_ref()).unwrap().unwrap()
}

#[test]
fn platform_file_then_variable_then_our_table_are_laid_over_the_config() {
    let repo = Repo::new();
    repo.app(
        "app",
        "{ identifier: 'base', productName: 'P', /* JSON5 */ build: { beforeBuildCommand: 'x' } }",
    );
    repo.file("app/tauri.linux.conf.json", r#"{ "identifier": "linux" }"#);
    repo.file("app/Tauri.windows.toml", "identifier = 'windows'");
    for (platform, identifier) in [(Linux, "linux"), (Windows, "windows"), (MacOs, "base")] {
        assert_eq!(read(&repo, platform, &[]).identifier.unwrap(), identifier);
    }

    let vars =
        [("TAURI_CONFIG", r#"{ "identifier": "set", "build": { "beforeBuildCommand": null } }"#)];
    assert_eq!(read(&repo, Linux, &vars).identifier.unwrap(), "set");
    repo.file(
        "e2e/native-e2e.toml",
        "build.tauri-config = { identifier = 'ours', build.features = [] }",
    );
    let merged = read(&repo, Linux, &vars);
    assert_eq!(merged.identifier.unwrap(), "ours");
    assert_eq!(merged.product_name.unwrap(), "P");
    assert_eq!(merged.build.before_build_command, None);
}

#[test]
fn toml_is_read_in_its_own_spelling() {
    let repo = Repo::new();
    repo.file("app/Tauri.toml", "build.before-build-command = { script = 'make', cwd = '../ui' }");
    let hook = Hook::Placed { script: "make".into(), cwd: Some("../ui".into()) };
    assert_eq!(read(&repo, Linux, &[]).build.before_build_command, Some(hook));
}

#[test]
fn resources_get_the_places_that_tauri_gives_them() {
    let repo = Repo::new();
    repo.files(&["app/a.txt", "app/data/b.md", "app/data/deep/c.md", "shared/d.js"]);
    let cases = [
        (json!(["./a.txt", "data"]), vec!["a.txt", "data/b.md", "data/deep/c.md"]),
        (json!(["data/*"]), vec!["data/b.md"]),
        (json!(["data/**/*"]), vec!["data/b.md", "data/deep/c.md"]),
        (json!(["../shared/"]), vec!["_up_/shared/d.js"]),
        (json!(["../shared/*.js"]), vec!["_up_/shared/d.js"]),
        (json!({ "a.txt": "x/y.txt", "../shared/d.js": "" }), vec!["d.js", "x/y.txt"]),
        (json!({ "data/": "docs/" }), vec!["docs/b.md", "docs/deep/c.md"]),
        (json!({ "data": "" }), vec!["b.md", "deep/c.md"]),
        (json!({ "data/**/*.md": "../flat" }), vec!["_up_/flat/b.md", "_up_/flat/c.md"]),
    ];
    for (index, (declared, places)) in cases.into_iter().enumerate() {
        repo.app("app", &json!({ "bundle": { "resources": declared } }).to_string());
        let tauri = read(&repo, Linux, &[]);
        let places: Vec<_> = places.into_iter().map(PathBuf::from).collect();
        let found = resources::from_sources(&tauri).unwrap();
        assert_eq!(found.into_keys().collect::<Vec<_>>(), places, "{declared}");

        let out = format!("out{index}");
        repo.file(&format!("{out}/unrelated"), "");
        for place in &places {
            repo.file(&format!("{out}/{}", place.display()), "");
        }
        let (found, absent) = resources::from_output(&tauri, &repo.path(&out)).unwrap();
        assert_eq!((found.into_keys().collect(), absent), (places, vec![]), "{declared}");
    }

    for missing in ["gone.txt", "data/*.png"] {
        repo.app("app", &json!({ "bundle": { "resources": [missing] } }).to_string());
        let found = resources::from_sources(&read(&repo, Linux, &[]));
        assert_refused!(found, ArtifactError::MissingResource { .. });
    }
}

#[test]
fn sidecars_lose_their_triple() {
    let repo = Repo::new();
    repo.app("app", r#"{ "bundle": { "externalBin": ["bin/tool"] } }"#);
    repo.files(&["app/bin/tool-a-b-c", "app/bin/tool-a-b-c.exe"]);
    let tauri = read(&repo, Linux, &[]);
    for (platform, ending) in [(Linux, ""), (MacOs, ""), (Windows, ".exe")] {
        let found = resources::sidecars(&tauri, platform, &["target", "a-b-c"]).unwrap();
        let source = repo.path(&format!("app/bin/tool-a-b-c{ending}"));
        assert_eq!(found[Path::new(&format!("tool{ending}"))], source);
    }
    let other = resources::sidecars(&tauri, Linux, &["x-y-z"]);
    assert_refused!(other, ArtifactError::MissingResource { .. });
}

#[test]
fn a_build_sees_the_same_environment_under_every_runner() {
    let repo = Repo::new();
    let own = [("PWD", "/here"), ("CARGO_TARGET_DIR", "out"), ("RUSTFLAGS", "-g")];
    let scrubbed = |added: &[(&str, &str)]| {
        environment::scrubbed(&repo.config(&[&own, added].concat()), Path::new("/here/out"))
    };
    let plain = scrubbed(&[("LD_LIBRARY_PATH", "/opt/lib")]);
    let nextest = scrubbed(&[
        ("LD_LIBRARY_PATH", "/here/out/debug/deps:/rust/lib/rustlib/x/lib:/opt/lib"),
        ("CARGO_PKG_NAME", "e2e"),
        ("NEXTEST_RUN_ID", "1"),
        ("RUSTC_BOOTSTRAP", "1"),
        ("RUSTUP_TOOLCHAIN", "stable"),
    ]);
    assert_eq!(plain, nextest);
    assert_eq!(plain[OsStr::new("CARGO_TARGET_DIR")], "/here/out");
    assert_eq!(plain[OsStr::new("RUSTFLAGS")], "-g");
}

fn backdated(path: PathBuf) -> PathBuf {
    File::open(&path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    path
}

fn is_backdated(path: &Path) -> bool {
    path.metadata().unwrap().modified().unwrap() == SystemTime::UNIX_EPOCH
}

#[test]
fn only_frontend_files_with_new_bytes_look_new_to_cargo() {
    let (repo, mut digests) = (Repo::new(), Digests::default());
    let [same, edited] = ["dist/same", "dist/edited"].map(|it| backdated(repo.file(it, "1")));
    let dist = [repo.path("dist")];
    let snapshot = Snapshot::take(&dist, &mut digests);
    repo.file("dist/same", "1");
    backdated(repo.file("dist/edited", "22"));
    snapshot.correct_times(&mut digests).unwrap();
    assert!(is_backdated(&same) && !is_backdated(&edited));
}

#[test]
fn a_new_frontend_file_expires_the_app_but_no_source() {
    let repo = Repo::new();
    let asset = format!("target/debug/build/app-1/out/assets/{}.html", "a".repeat(64));
    let inputs = ["ui/index.html", &asset].map(|it| backdated(repo.file(it, "")));
    let listed = inputs.each_ref().map(|it| it.display().to_string().replace(' ', "\\ "));
    repo.file("target/debug/app.d", &format!("app: {}\n", listed.join(" ")));
    let check =
        || expire_if_incomplete(&repo.path("target/debug/app"), &[repo.path("ui")]).unwrap();

    assert_eq!(check(), None);
    assert!(is_backdated(&inputs[1]));
    let new = repo.file("ui/new.js", "");
    assert_eq!(check(), Some(new));
    assert!(is_backdated(&inputs[0]) && !is_backdated(&inputs[1]));
}
