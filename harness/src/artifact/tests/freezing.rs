//! Frozen copies: making, keeping, exporting and pruning them.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

use super::support::{APP, Repo, assert_refused, listing, text};
use crate::artifact::digest::Digests;
use crate::artifact::error::PathProblem;
use crate::artifact::freeze::{Plan, freeze};
use crate::artifact::manifest::{self, Manifest};
use crate::artifact::recipe::Recipe;
use crate::artifact::record::LastBuild;
use crate::artifact::{ArtifactError, FrozenPair, export, prepare};
use crate::os::{ProcessId, this_process};

const PREBUILT: [(&str, &str); 1] = [(APP, "usr/bin/desk")];

fn prebuilt() -> Repo {
    let repo = Repo::new();
    repo.app(
        "app",
        r#"{ "identifier": "dev.desk", "app": { "appDirectoriesOverride": "$HOME/d" } }"#,
    );
    repo.program("usr/bin/desk", "abc");
    repo.file("usr/lib/Desk/motd.txt", "hello");
    repo
}

fn plan(repo: &Repo, digests: &mut Digests) -> Plan {
    Plan::new(&repo.path("usr/bin/desk"), "desk".as_ref(), Default::default(), digests).unwrap()
}

#[test]
fn a_frozen_app_is_a_read_only_copy_where_tauri_finds_its_resources() {
    let repo = prebuilt();
    let (config, run) = (repo.config(&PREBUILT), repo.live_run());
    let app = prepare(&config, &run, None).unwrap().app;
    assert!(app.sha256.starts_with("ba7816bf8f01cfea") && app.size == 3);
    assert_eq!(app.path.metadata().unwrap().mode() & 0o777, 0o555);
    assert!(
        app.path.ends_with("target/app/desk") && app.path.with_file_name(".cargo-lock").exists()
    );
    assert_eq!(text(app.path.with_file_name("motd.txt")), "hello");

    fs::write(repo.path("usr/bin/desk"), "new").unwrap();
    assert_eq!(text(prepare(&config, &run, None).unwrap().app.path), "abc");
    assert_eq!(text(repo.prepare(&PREBUILT).unwrap().app.path), "new");
}

#[test]
fn a_failure_is_remembered_for_the_run() {
    let repo = prebuilt();
    repo.file("app/tauri.conf.json", "{");
    let (config, run) = (repo.config(&PREBUILT), repo.live_run());
    let first = prepare(&config, &run, None).unwrap_err().to_string();
    repo.file("app/tauri.conf.json", "{}");
    assert_eq!(prepare(&config, &run, None).unwrap_err().to_string(), first);
    repo.prepare(&PREBUILT).unwrap();
}

#[test]
fn freezing_again_keeps_what_is_right_and_mends_the_rest() {
    let repo = prebuilt();
    let pair = repo.prepare(&PREBUILT).unwrap();
    // Held open, so that a new copy could not get the same number.
    let first = fs::File::open(&pair.app.path).unwrap();
    let motd = pair.app.path.with_file_name("motd.txt");
    for damage in [None, Some("hel")] {
        fs::remove_file(&motd).unwrap();
        fs::remove_file(pair.dir.join(manifest::FILE_NAME)).unwrap();
        damage.inspect(|text| fs::write(&motd, text).unwrap());
        let again = repo.prepare(&PREBUILT).unwrap();
        assert_eq!(again.app.path.metadata().unwrap().ino(), first.metadata().unwrap().ino());
        assert_eq!(text(&motd), "hello");
    }
}

#[test]
fn a_source_that_changes_during_the_freeze_leaves_no_pair() {
    let (repo, mut digests) = (prebuilt(), Digests::default());
    let plan = plan(&repo, &mut digests);
    repo.program("usr/bin/desk", "another build");
    assert_refused!(plan.write_to(&repo.path("out"), &mut digests), ArtifactError::Changed { .. });
    assert!(!Manifest::is_in(&repo.path("out")) && !repo.path("out/target/app/desk").exists());
}

#[test]
fn a_large_file_is_copied_while_it_is_hashed_and_leaves_no_spare_copy() {
    let (repo, large) = (prebuilt(), "large".repeat(1 << 20));
    let scratch = repo.file("scratch/other", "").with_file_name("");
    let copies = || fs::read_dir(&scratch).unwrap().count() - 1;
    // The second time its bytes are frozen already.
    for spare in [0, 1] {
        repo.program("usr/bin/desk", &large);
        let mut digests = Digests::default().copying_to(&scratch);
        let plan = plan(&repo, &mut digests);
        assert_eq!(copies(), 1);
        let app = freeze(&plan, &repo.path("state"), &mut digests).unwrap().app.path;
        assert!(text(&app) == large && app.metadata().unwrap().mode() & 0o777 == 0o555);
        assert_eq!(copies(), spare);
    }
    assert_eq!(copies(), 0);
}

#[test]
fn a_relinked_output_is_not_hashed_again() {
    let (repo, mut digests) = (Repo::new(), Digests::default());
    let (compiled, output) = (repo.file("deps/desk-1", "app"), repo.path("desk"));
    fs::hard_link(&compiled, &output).unwrap();
    digests.remember(&output, "known");
    digests.save(&repo.root);

    fs::remove_file(&output).unwrap();
    fs::hard_link(&compiled, &output).unwrap();
    let mut digests = Digests::load(&repo.root);
    assert!(digests.holds(&output, "known"));
    fs::File::open(&output).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert!(!digests.holds(&output, "known"));
}

#[test]
fn an_export_runs_after_a_move_with_no_sources_and_serves_its_variants() {
    let (repo, mut digests) = (prebuilt(), Digests::default());
    export(&repo.prepare(&PREBUILT).unwrap(), &repo.path("out")).unwrap();
    repo.program("usr/bin/desk", "terminal build");
    let mut variant = plan(&repo, &mut digests);
    variant.manifest.variant = Some("terminal".into());
    export(&freeze(&variant, &repo.path("x"), &mut digests).unwrap(), &repo.path("out")).unwrap();

    let other = Repo::new();
    other.file("e2e/native-e2e.toml", "[variant.terminal]\n[variant.slow]");
    fs::rename(repo.path("out"), other.path("moved")).unwrap();
    // CI uploads leave out hidden files.
    fs::remove_file(other.path("moved/target/app/.cargo-lock")).unwrap();
    for named in ["moved", "moved/target/app/desk"] {
        let ask = |variant| prepare(&other.config(&[(APP, named)]), &other.live_run(), variant);
        let pair = ask(None).unwrap();
        assert_eq!(listing(&pair), ["desk", "motd.txt"]);
        assert_eq!(pair.identifier(), Some("dev.desk"));
        assert_eq!(pair.app_directories().unwrap(), "$HOME/d");
        assert_eq!(text(ask(Some("terminal")).unwrap().app.path), "terminal build");
        assert_refused!(ask(Some("slow")), ArtifactError::WrongVariant { .. });
    }
    let only_variant = other.prepare(&[(APP, "moved/variants/terminal")]);
    assert_refused!(only_variant, ArtifactError::WrongVariant { .. });
}

#[test]
fn a_damaged_or_newer_export_is_refused() {
    let repo = prebuilt();
    export(&repo.prepare(&PREBUILT).unwrap(), &repo.path("out")).unwrap();
    repo.file("out/target/app/motd.txt", "HELLO");
    assert_refused!(
        repo.prepare(&[(APP, "out")]),
        ArtifactError::Unusable { flaw: PathProblem::Altered, .. }
    );

    let manifest = format!("out/{}", manifest::FILE_NAME);
    let good = text(repo.path(&manifest));
    for (from, to) in [("\"version\": 2", "\"version\": 3"), ("target/app/motd", "../motd")] {
        repo.file(&manifest, &good.replace(from, to));
        assert_refused!(repo.prepare(&[(APP, "out")]), ArtifactError::BadManifest { .. });
    }
}

#[test]
fn an_export_replaces_only_what_an_export_wrote() {
    let repo = prebuilt();
    let again = || export(&repo.prepare(&PREBUILT).unwrap(), &repo.path("out"));
    let theirs = repo.file("out/target/app/motd.txt", "theirs");
    let notes = repo.file("out/notes.txt", "notes");
    assert_refused!(again(), ArtifactError::Occupied { .. });
    assert!(text(&theirs) == "theirs" && !repo.path("out/target/app/desk").exists());

    fs::remove_file(&theirs).unwrap();
    again().unwrap();
    repo.program("usr/bin/desk", "second build");
    fs::remove_file(repo.path("usr/lib/Desk/motd.txt")).unwrap();
    assert_eq!(text(again().unwrap().app.path), "second build");
    assert!(!theirs.exists() && notes.exists());
}

#[test]
fn pruning_spares_live_runs_the_last_build_and_strangers() {
    let repo = prebuilt();
    let config = repo.config(&PREBUILT);
    let ended = ProcessId { start: 0, ..this_process().id };
    let freeze_in = |run, text: &str| -> FrozenPair {
        repo.program("usr/bin/desk", text);
        prepare(&config, &run, None).unwrap()
    };
    let in_use = freeze_in(repo.live_run(), "in use");
    let last = freeze_in(repo.run(ended), "last build");
    let recipe = Recipe::new(&config, None, config.build(None).unwrap()).unwrap();
    LastBuild::write(&repo.run(ended), &config, &recipe, &last).unwrap();
    let stranger = repo.file("state/native-e2e/frozen/notes/x", "");
    let interrupted = repo.file("state/native-e2e/frozen/0123456789abcdef/target/app/desk", "");

    let old = ["1", "2", "3", "4"].map(|text| freeze_in(repo.run(ended), text));
    freeze_in(repo.live_run(), "newest");
    assert_eq!(old.iter().filter(|pair| pair.dir.exists()).count(), 2);
    assert!(in_use.app.path.exists() && stranger.exists() && !interrupted.exists());
    assert_eq!(repo.prepare(&[("NATIVE_E2E_SKIP_BUILD", "1")]).unwrap().app.path, last.app.path);
}
