//! What is inside a test's world, and what is kept out.

use std::path::Path;

use serde_json::Value;

use crate::support::{Project, RunToEnd};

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
