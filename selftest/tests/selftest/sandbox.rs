//! What is inside a test's world, and what is kept out.

use std::path::Path;

use serde_json::Value;

use crate::support::{Project, Ran, RunToEnd};
use crate::tools::around_the_probe;

fn describe(project: &Project, env: &[(&str, &str)]) -> Value {
    project.probe(&["describes_itself"]).envs(env.iter().copied()).ran().passes();
    project.assert_nothing_is_left();
    serde_json::from_slice(&std::fs::read(project.mailbox().join("world.json")).unwrap()).unwrap()
}

#[test]
fn every_folder_is_private() {
    let project = Project::new();
    let person = [
        ("HOME", "/home/pat"),
        ("XDG_CONFIG_HOME", "/home/pat/cfg"),
        ("XDG_DATA_DIRS", "/home/pat/flatpak:/usr/share"),
    ];
    let world = describe(&project, &person);
    let home = Path::new(world["home"].as_str().unwrap());
    assert!(home.starts_with(project.temp()));
    assert_eq!(world["mode"], 0o700);
    for env in [&world["body"], &world["programs"]] {
        assert_eq!(env["HOME"], world["home"]);
        assert_eq!(env["XDG_DATA_DIRS"], "/usr/share");
        for name in [
            "XDG_CONFIG_HOME",
            "XDG_CACHE_HOME",
            "XDG_DATA_HOME",
            "XDG_STATE_HOME",
            "XDG_RUNTIME_DIR",
            "TMPDIR",
        ] {
            assert!(
                Path::new(env[name].as_str().unwrap()).starts_with(home.parent().unwrap()),
                "{name}"
            );
        }
    }
}

#[test]
fn only_listed_variables_get_in() {
    let project = Project::new();
    project.configure("set = { APP_HOME = '{home}/app' }");
    let kept_out = [
        "AWS_SECRET_ACCESS_KEY",
        "CARGO_REGISTRY_TOKEN",
        "SSH_AUTH_SOCK",
        "DISPLAY",
        "WAYLAND_DISPLAY",
    ];
    let mut env = kept_out.map(|name| (name, "the person's")).to_vec();
    env.extend([
        ("DBUS_SESSION_BUS_ADDRESS", "the person's"),
        ("INSTA_UPDATE", "no"),
        ("TZ", "Asia/Tokyo"),
    ]);
    let world = describe(&project, &env);

    assert!(!world.to_string().contains("the person's"), "{world:#}");
    assert_eq!(world["programs"]["APP_HOME"], format!("{}/app", world["home"].as_str().unwrap()));
    assert_eq!(world["programs"]["TZ"], "Asia/Tokyo");
    assert_eq!(world["body"]["INSTA_UPDATE"], "no");
    assert_eq!(world["programs"]["INSTA_UPDATE"], Value::Null);
}

#[test]
fn the_bus_starts_no_services() {
    // The one name is the bus's own.
    assert_eq!(describe(&Project::new(), &[])["services"], 1);
}

#[test]
fn a_long_temporary_folder_leaves_room_for_sockets() {
    let project = Project::new();
    let long = project.temp().join("x".repeat(120));
    std::fs::create_dir(&long).unwrap();
    project.probe(&["describes_itself"]).env("TMPDIR", &long).ran().passes();
}

#[test]
fn programs_do_not_load_libraries_from_the_target_directory() {
    let project = Project::new();
    let path = format!("{}:/opt/own", project.root.join("target/debug/deps").display());
    let mut probe = project.probe(&["shows_the_library_path", "--show-output"]);
    let ran = probe.env("LD_LIBRARY_PATH", &path).ran();
    ran.passes().says(&format!("programs get /opt/own\nthe body gets {path}"));
}

/// Runs a test while `folder` is a disk of its own with these limits. The mount is in a namespace
/// of the run's, so it takes no root, and goes with the run.
fn on_a_small_disk(project: &Project, folder: &Path, limits: &str) -> Ran {
    std::fs::create_dir_all(folder).unwrap();
    let script =
        r#"mount -t tmpfs -o "$0" small "$1" && exec "$PROBE" --exact world::does_nothing"#;
    let mut unshare = around_the_probe(project, "unshare");
    let ran =
        unshare.args(["--map-root-user", "--mount", "sh", "-c", script, limits]).arg(folder).ran();
    let needs = "this test needs user namespaces, in which it may mount a tmpfs";
    assert!(ran.stdout.contains("running 1 test"), "{needs}:\n{}", ran.text());
    ran
}

/// Gives the disk more and more room, so that each write in turn is the one that fails.
fn assert_a_full_disk_is_named(project: &Project, full: &Path, other: &Path) {
    for (limit, step) in [("size", 4096), ("nr_inodes", 1)] {
        let runs =
            (1..100).map(|n| on_a_small_disk(project, full, &format!("{limit}={}", n * step)));
        let failures: Vec<_> = runs.take_while(|ran| ran.code != Some(0)).collect();
        assert!((1..99).contains(&failures.len()), "{} failures by {limit}", failures.len());
        for ran in failures {
            let text = ran.text();
            let mut blames = text.lines().filter(|line| line.contains("No space left on device"));
            let is_right = |line: &str| {
                line.contains(full.to_str().unwrap()) && !line.contains(other.to_str().unwrap())
            };
            assert!(blames.next().is_some_and(is_right) && blames.all(is_right), "{text}");
        }
    }
    assert_eq!(project.processes(), [""; 0]);
}

#[test]
fn a_full_target_folder_is_named() {
    let project = Project::new();
    assert_a_full_disk_is_named(&project, &project.root.join("target"), &project.temp());
}

#[test]
fn a_full_temporary_folder_is_named() {
    let project = Project::new();
    assert_a_full_disk_is_named(&project, &project.temp(), &project.root.join("target"));
}

#[test]
fn root_is_the_repository_even_if_its_name_has_braces() {
    let mut project = Project::new();
    let moved = project.root.with_file_name("{home} {root}");
    std::fs::rename(&project.root, &moved).unwrap();
    project.root = moved;
    let root = project.root.to_str().unwrap();
    project.configure("set = { BOTH = '{root}/data:{home}' }");
    let world = describe(&project, &[]);
    assert_eq!(
        world["programs"]["BOTH"],
        format!("{root}/data:{}", world["home"].as_str().unwrap())
    );

    project.script("e2e/app", "printf 'given %s' \"$1\" > \"$1\"; exit 3");
    project.configure(
        "[app]\nargs = ['{root}/app.log']\nlogs = ['{root}/app.log']\n[build]\n\
         command = ['sh', '-c', 'cp \"$FROM\" \"$0\"', '{root}/built']\n\
         env = { FROM = '{root}/e2e/app' }\nartifact = '{root}/built'",
    );
    let ran = project.run(&["--exact", "apps::launches"]);
    let evidence = Path::new(ran.fails().note("report")).parent().unwrap();
    let files = std::fs::read_dir(evidence).unwrap().map(|it| it.unwrap().path());
    let kept: Vec<_> = files.flat_map(std::fs::read_to_string).collect();
    assert!(kept.contains(&format!("given {root}/app.log")), "{}", ran.text());
}
