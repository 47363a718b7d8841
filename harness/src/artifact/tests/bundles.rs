//! Made-up `.app` bundles, and the libraries that lie around an app that has none.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use proptest::prelude::*;

use super::support::{APP, Repo, assert_refused, text};
use crate::artifact::digest::Digests;
use crate::artifact::freeze::Plan;
use crate::artifact::tauri::Tauri;
use crate::artifact::{ArtifactError, FrozenPair, bundle, export, layout, manifest, prebuilt};
use crate::config::system::System::{Linux, MacOs, Windows};

const BUNDLE: [(&str, &str); 1] = [(APP, "My Desk.app")];
const INFO: &str = "My Desk.app/Contents/Info.plist";
const KIT: &str = "My Desk.app/Contents/Frameworks/Kit.framework";

fn info(executable: &str) -> String {
    format!(
        "<?xml version=\"1.0\"?>\r\n<plist><dict><key>CFBundleExecutable</key>\r\n\
         <string>{executable}</string></dict></plist>"
    )
}

fn framework(repo: &Repo, at: &str) {
    repo.program(&format!("{at}/Versions/A/Kit"), "kit");
    symlink("A", repo.path(&format!("{at}/Versions/Current"))).unwrap();
    symlink("Versions/Current/Kit", repo.path(&format!("{at}/Kit"))).unwrap();
}

fn bundled() -> Repo {
    let repo = Repo::new();
    repo.file("e2e/native-e2e.toml", "cli.package = 'desk-cli'");
    repo.file(INFO, &info("Desk &amp; Co"));
    repo.program("My Desk.app/Contents/MacOS/Desk & Co", "app");
    repo.program("My Desk.app/Contents/MacOS/A sidecar", "sidecar");
    repo.program("My Desk.app/Contents/Resources/bin/desk-cli", "cli");
    let private = repo.file("My Desk.app/Contents/Resources/key", "key");
    fs::set_permissions(private, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(repo.path("My Desk.app/Contents/Resources/fr.lproj")).unwrap();
    framework(&repo, KIT);
    repo
}

#[track_caller]
fn assert_whole(pair: &FrozenPair) {
    let (app, cli) = (&pair.app().path, &pair.cli().unwrap().path);
    assert!(app.ends_with("target/app/My Desk.app/Contents/MacOS/Desk & Co"), "{app:?}");
    let contents = app.ancestors().nth(2).unwrap();
    assert_eq!(*cli, contents.join("Resources/bin/desk-cli"));
    let kit = contents.join("Frameworks/Kit.framework/Kit");
    assert_eq!(fs::read_link(&kit).unwrap(), Path::new("Versions/Current/Kit"));
    assert!(text(&kit) == "kit" && kit.canonicalize().unwrap().starts_with(contents));
    let mode = |path| contents.join(path).metadata().unwrap().permissions().mode() & 0o777;
    let is_leased = app.iter().any(|folder| folder == "in-use");
    let modes = if is_leased { (0o755, 0o640) } else { (0o555, 0o440) };
    assert_eq!((mode("MacOS/A sidecar"), mode("Resources/key")), modes);
    assert!(contents.join("Resources/fr.lproj").is_dir() && contents.join("Info.plist").is_file());
}

#[test]
fn a_bundle_stays_whole_when_frozen_leased_exported_and_moved() {
    let repo = bundled();
    let pair = repo.prepare(&BUNDLE).unwrap();
    assert_whole(&pair);
    assert_whole(&pair.lease().unwrap().pair);
    let by_program = repo.prepare(&[(APP, "My Desk.app/Contents/MacOS/Desk & Co")]).unwrap();
    assert_eq!(by_program.dir(), pair.dir());

    for _ in 0..2 {
        assert_whole(&export(&pair, &repo.path("out")).unwrap());
    }
    let other = Repo::new();
    fs::rename(repo.path("out"), other.path("moved")).unwrap();
    for named in ["moved", "moved/target/app/My Desk.app"] {
        assert_whole(&other.prepare(&[(APP, named)]).unwrap());
    }
}

#[test]
fn a_binary_property_list_and_one_with_a_bom_name_the_program_too() {
    let repo = bundled();
    plist::Value::from_file(repo.path(INFO)).unwrap().to_file_binary(repo.path(INFO)).unwrap();
    assert_whole(&repo.prepare(&BUNDLE).unwrap());
    repo.file(INFO, &format!("\u{feff}{}", info("Desk &amp; Co")));
    assert_whole(&repo.prepare(&BUNDLE).unwrap());
}

#[test]
fn a_bundle_that_names_no_program_of_its_own_is_refused() {
    let repo = bundled();
    for broken in ["<plist><dict>".to_owned(), info(""), info("../Resources/bin/desk-cli")] {
        repo.file(INFO, &broken);
        assert_refused!(repo.prepare(&BUNDLE), ArtifactError::BadBundle { .. });
    }
    repo.file(INFO, &info("gone"));
    assert_refused!(repo.prepare(&BUNDLE), ArtifactError::Unusable { .. });
}

#[test]
fn no_link_leads_out_of_a_bundle_or_an_export() {
    let repo = bundled();
    export(&repo.prepare(&BUNDLE).unwrap(), &repo.path("out")).unwrap();
    let manifest = format!("out/{}", manifest::FILE_NAME);
    let good = text(repo.path(&manifest));
    for (from, to) in [("\"A\"", "\"/etc\""), ("Versions/A/Kit", "Versions/Current/Kit")] {
        repo.file(&manifest, &good.replace(from, to));
        assert_refused!(repo.prepare(&[(APP, "out")]), ArtifactError::BadManifest { .. });
    }
    symlink("../../e2e", repo.path("My Desk.app/Contents/out")).unwrap();
    assert_refused!(repo.prepare(&BUNDLE), ArtifactError::BadBundle { .. });
}

#[test]
fn an_unbundled_app_takes_the_libraries_that_tauri_put_around_it() {
    let (repo, mut digests) = (Repo::new(), Digests::default());
    repo.app("app", "{ bundle: { macOS: { frameworks: ['Kit'] } } }");
    let app = repo.program("target/debug/desk", "app");
    repo.file("target/debug/WebView2Loader.dll", "");
    framework(&repo, "target/Frameworks/Kit.framework");
    for system in [Linux, MacOs, Windows] {
        let tauri = Tauri::read(&repo.path("app"), system, None).unwrap();
        let files = prebuilt::beside(system, &app, tauri.as_ref(), None).unwrap();
        let mut plan = Plan::new(&app, "desk".as_ref(), files, &mut digests).unwrap();
        bundle::add_frameworks(&mut plan, system, &app, tauri.as_ref(), &mut digests).unwrap();
        let frozen = plan.write_to(&repo.path(system.name()), &mut digests).unwrap().app.path;
        let has = |path| frozen.parent().unwrap().join(path).is_file();
        assert_eq!(has("../Frameworks/Kit.framework/Kit"), system == MacOs);
        assert_eq!(has("WebView2Loader.dll"), system == Windows);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_link_that_is_taken_never_climbs_above_its_top(target in r"(/|\.|\.\./|a){0,7}") {
        let mut depth = 2;
        let stays = target.split('/').all(|part| {
            depth += match part { ".." => -1, "" | "." => 0, _ => 1 };
            depth >= 0
        });
        let is_taken = layout::link_stays_inside("a/b/link".as_ref(), target.as_ref());
        prop_assert!(!is_taken || stays && !target.starts_with('/'));
    }
}
