//! Prebuilt apps: what is refused, what is taken along, and which CLI goes with them.

use super::support::{APP, CLI, Repo, assert_refused, listing, text};
use crate::artifact::error::PathProblem;
use crate::artifact::{ArtifactError, check_overrides, pair, prebuilt, prepare};
use crate::config::file::Cli;
use crate::config::system::System::{Linux, MacOs, Windows};
use crate::config::vars::Setting;
use crate::os::symlink;

const BUILT: (&str, &str) = (APP, "target/debug/desk");

/// A Cargo output folder whose app packages its CLI.
fn built() -> Repo {
    let repo = Repo::new();
    repo.file(
        "e2e/native-e2e.toml",
        "cli = { package = 'desk-cli', stage = '../app/resources/bin/desk-cli' }",
    );
    repo.file("target/debug/.cargo-lock", "");
    repo.program("target/debug/desk", "app");
    repo.program("target/debug/resources/bin/desk-cli", "cli");
    repo
}

#[test]
fn an_unusable_app_is_refused_under_the_name_it_was_given() {
    let repo = Repo::new();
    repo.file("e2e/native-e2e.toml", "rename.NATIVE_E2E_APP = 'DESK_APP'");
    repo.program("empty", "");
    repo.file("plain", "text");
    let cases = [
        ("gone", PathProblem::Missing),
        ("empty", PathProblem::Empty),
        ("e2e", PathProblem::Directory),
        ("plain", PathProblem::NotExecutable),
    ];
    for (path, flaw) in cases {
        let message = check_overrides(&repo.config(&[("DESK_APP", path)])).unwrap_err().to_string();
        let expected = format!("DESK_APP names {}, which {flaw}", repo.path(path).display());
        assert!(message.starts_with(&expected), "{message}");
    }
}

#[test]
fn nothing_falls_back_to_building() {
    let repo = built();
    repo.app("app", "{}");
    let alone = repo.prepare(&[(CLI, "target/debug/resources/bin/desk-cli")]);
    assert_refused!(alone, ArtifactError::CliAlone { .. });
    let skipped = repo.prepare(&[("NATIVE_E2E_SKIP_BUILD", "1")]);
    assert_refused!(skipped, ArtifactError::NoLastBuild { .. });
}

#[test]
fn the_cli_must_have_the_platforms_name() {
    let cli = Cli { package: "desk-cli".into(), stage: None };
    let accepts = |platform, name: &str| {
        pair::check_name(
            platform,
            Some(&cli),
            &Setting { variable: CLI.into(), value: name.into() },
        )
        .is_ok()
    };
    assert!(
        accepts(Linux, "desk-cli")
            && accepts(MacOs, "desk-cli")
            && accepts(Windows, "desk-cli.exe")
    );
    assert!(
        !accepts(Linux, "desk-cli.exe") && !accepts(Windows, "desk-cli") && !accepts(Linux, "desk")
    );

    let stage = format!("bin/desk-{}-unknown-linux-gnu", std::env::consts::ARCH);
    assert_eq!(pair::name(Linux, &Cli { stage: Some(stage.into()), ..cli }), "desk");
}

#[test]
fn each_platforms_layout_gives_up_its_resources_and_sidecars() {
    let cases = [
        (Linux, "usr/bin/desk", "usr/lib/Desk Pro", true),
        (Windows, "Desk/desk.exe", "Desk", false),
    ];
    for (platform, app, resources, has_sidecar) in cases {
        let repo = Repo::new();
        let app = repo.program(app, "app");
        std::fs::write(app.with_file_name("neighbour"), "").unwrap();
        let motd = repo.file(&format!("{resources}/resources/motd.txt"), "");
        let cli = repo.file(&format!("{resources}/bin/cli"), "");
        let found = prebuilt::beside(platform, &app, None, Some("cli")).unwrap();
        let has = |path| found.values().any(|found| *found == path);
        assert!(has(motd) && has(cli), "{found:?}");
        assert_eq!(has(app.with_file_name("neighbour")), has_sidecar, "{platform:?}");
    }
}

#[test]
fn a_shared_prefix_gives_only_the_apps_own_folder() {
    let repo = Repo::new();
    repo.program("usr/bin/my-app", "app");
    repo.files(&["usr/bin/other", "usr/lib/My App/motd.txt", "usr/lib/other/data"]);
    assert_eq!(listing(&repo.prepare(&[(APP, "usr/bin/my-app")]).unwrap()), ["motd.txt", "my-app"]);
}

#[test]
fn a_lone_executable_takes_nothing_along() {
    let repo = Repo::new();
    repo.program("downloads/My App", "app");
    repo.files(&["downloads/taxes.pdf", "downloads/resources/x"]);
    assert_eq!(listing(&repo.prepare(&[(APP, "downloads/My App")]).unwrap()), ["My App"]);
}

#[test]
fn compiler_output_stays_behind_even_through_a_link() {
    let repo = built();
    for name in
        ["desk.d", "deps/x", ".fingerprint/x", "libx.rlib", "desk-cli", "desk-cli.d", "tool"]
    {
        repo.file(&format!("target/debug/{name}"), name);
    }
    symlink(&repo.path(BUILT.1), &repo.path("link")).unwrap();
    let pair = repo.prepare(&[(APP, "link")]).unwrap();
    assert_eq!(listing(&pair), ["desk", "resources/bin/desk-cli", "tool"]);
    assert_eq!((text(&pair.cli().unwrap().path), pair.identifier()), ("cli".into(), None));

    repo.app(
        "app",
        r#"{ "identifier": "dev.desk", "bundle": { "resources": ["resources/**/*"] } }"#,
    );
    let pair = repo.prepare(&[BUILT]).unwrap();
    assert_eq!(listing(&pair), ["desk", "resources/bin/desk-cli"]);
    assert_eq!(pair.identifier(), Some("dev.desk"));
}

#[test]
fn a_given_cli_must_be_the_packaged_one() {
    let repo = built();
    repo.program("other/desk-cli", "cli");
    repo.prepare(&[BUILT, (CLI, "other/desk-cli")]).unwrap();
    repo.program("other/desk-cli", "CLI");
    let other = repo.prepare(&[BUILT, (CLI, "other/desk-cli")]);
    assert_refused!(other, ArtifactError::CliMismatch { .. });
}

#[test]
fn packaged_copies_must_be_present_regular_and_equal() {
    let repo = built();
    let direct = repo.program("target/debug/bin/desk-cli", "cli");
    assert!(repo.prepare(&[BUILT]).unwrap().cli().unwrap().path.ends_with("app/bin/desk-cli"));

    repo.program("target/debug/bin/desk-cli", "old");
    assert_refused!(repo.prepare(&[BUILT]), ArtifactError::CliConflict { .. });

    let nested = repo.path("target/debug/resources/bin/desk-cli");
    std::fs::remove_file(&direct).unwrap();
    symlink(&nested, &direct).unwrap();
    assert_refused!(
        repo.prepare(&[BUILT]),
        ArtifactError::Unusable { flaw: PathProblem::NotRegular, .. }
    );

    std::fs::remove_file(direct).unwrap();
    std::fs::rename(nested, repo.path("desk-cli")).unwrap();
    assert_refused!(
        repo.prepare(&[BUILT, (CLI, "desk-cli")]),
        ArtifactError::CliNotPackaged { .. }
    );
}

#[test]
fn an_unpackaged_cli_comes_without_its_neighbours() {
    let repo = Repo::new();
    repo.file("e2e/native-e2e.toml", "cli.package = 'desk-cli'");
    repo.program("desk", "app");
    repo.program("tools/desk-cli", "cli");
    repo.files(&["tools/libx.so", "tools/resources/x"]);
    assert_refused!(repo.prepare(&[(APP, "desk")]), ArtifactError::CliNotPackaged { .. });
    let pair = repo.prepare(&[(APP, "desk"), (CLI, "tools/desk-cli")]).unwrap();
    assert_eq!(listing(&pair), ["cli/desk-cli", "desk"]);
}

#[test]
fn a_bare_executable_serves_no_variant() {
    let repo = Repo::new();
    repo.file("e2e/native-e2e.toml", "[variant.terminal]");
    repo.program("desk", "app");
    let asked = prepare(&repo.config(&[(APP, "desk")]), &repo.live_run(), Some("terminal"));
    assert_refused!(asked, ArtifactError::WrongVariant { .. });
}
